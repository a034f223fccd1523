//! What rules find: faults, each with a remedy in no tool's language, and gaps in the input.

use nodejoin_core::Cause;

use crate::Remedy;
use crate::model::{Flaw, Origin, Presence};

/// One mistake, as one pool meets it.
#[derive(Clone, Debug)]
pub(crate) struct Fault {
    pub(crate) cause: Cause,
    /// Otherwise it is a warning.
    pub(crate) is_blocker: bool,
    pub(crate) message: String,
    /// What to change.
    pub(crate) site: Origin,
    pub(crate) remedy: Remedy,
    /// Equal for faults that one change mends.
    pub(crate) mistake: String,
    /// What else it concerns.
    pub(crate) involves: Vec<Origin>,
    /// The hops up to the one that stops the traffic.
    pub(crate) path: Vec<String>,
}

impl Fault {
    pub(crate) fn blocker(cause: Cause, site: &Origin, message: String, remedy: Remedy) -> Self {
        let mistake = format!("{cause} {} {message}", site.name);
        Self {
            cause,
            is_blocker: true,
            message,
            site: site.clone(),
            remedy,
            mistake,
            involves: Vec::new(),
            path: Vec::new(),
        }
    }

    pub(crate) fn warning(cause: Cause, site: &Origin, message: String, remedy: Remedy) -> Self {
        Self { is_blocker: false, ..Self::blocker(cause, site, message, remedy) }
    }

    pub(crate) fn of(flaw: &Flaw, site: &Origin) -> Self {
        let Flaw { cause, is_blocker, message, place, fix, edit } = flaw.clone();
        let mistake = format!("{cause} {place:?} {message}");
        Self {
            is_blocker,
            mistake,
            ..Self::blocker(cause, site, message, Remedy::Rewrite { place, advice: fix, edit })
        }
    }

    pub(crate) fn involving(mut self, origin: &Origin) -> Self {
        self.involves.push(origin.clone());
        self
    }
}

/// Something that the input does not show.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Gap {
    /// What could not be judged, and why.
    pub(crate) note: String,
    /// What would close it.
    pub(crate) wants: Wanted,
}

/// What would close a gap.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Wanted {
    /// The existing network.
    Network,
    /// An existing cluster, role, key or template, which another configuration manages.
    OtherState,
    /// What the links between resources can be worked out from.
    Sources,
    /// No input that is read can tell; only a boot can.
    Trial,
}

impl Gap {
    pub(crate) fn new(wants: Wanted, note: String) -> Self {
        Self { note, wants }
    }

    /// The gap that a stand-in leaves. `what` is its kind, and `wants` what would describe it.
    pub(crate) fn of(origin: &Origin, what: &str, wants: Wanted) -> Self {
        match origin.presence {
            Presence::Lost => Self::new(Wanted::Sources, format!("which {what} {} refers to", origin.name)),
            _ => Self::new(wants, format!("the {what} {}, which is not in the input", origin.name)),
        }
    }
}

impl Origin {
    /// What would tell more of a part of the network.
    pub(crate) fn wanted(&self) -> Wanted {
        match self.presence {
            Presence::Lost => Wanted::Sources,
            Presence::Outside => Wanted::OtherState,
            Presence::Described | Presence::Implied => Wanted::Trial,
        }
    }
}

/// All that the rules find for one pool.
#[derive(Clone, Debug, Default)]
pub(crate) struct Findings {
    pub(crate) faults: Vec<Fault>,
    /// These leave the verdict undetermined.
    pub(crate) gaps: Vec<Gap>,
    /// These were taken to be as AWS makes them by default.
    pub(crate) assumptions: Vec<String>,
}

impl Findings {
    pub(crate) fn is_blocked(&self) -> bool {
        self.faults.iter().any(|fault| fault.is_blocker)
    }

    pub(crate) fn append(&mut self, other: Self) {
        self.faults.extend(other.faults);
        self.gaps.extend(other.gaps);
        self.assumptions.extend(other.assumptions);
    }
}
