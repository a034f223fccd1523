//! How a run ends. These types are stored and printed as JSON: add to them, never change them.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::Change;

/// How a run ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "outcome", content = "reason", rename_all = "kebab-case")]
pub enum Outcome {
    /// Every instance is on the target and Ready.
    Done,
    /// The roll is over, and the group has its sizes and template version back.
    Restored(Reason),
    /// The roll waits to be resumed or aborted.
    Stopped(Reason),
}

/// Why a roll did not get done.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[allow(missing_docs, reason = "the messages below say what each variant and field means")]
pub enum Reason {
    Aborted,
    Interrupted,
    NotLaunched,
    NotJoined { instance: String },
    NotReady { instance: String, node: String },
    EndedEarly { instance: String },
    DrainBlocked { node: String, pods: Vec<Holdout> },
    Changed { changes: Vec<Change> },
    Retargeted { changes: Vec<Change> },
    Stalled { working: usize, floor: usize },
    Refused { error: String },
}

/// A pod that keeps its node from being drained.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Holdout {
    /// Its namespace and name.
    pub pod: String,
    /// What keeps it there. A disruption budget is named in the API server's words.
    pub why: String,
}

impl Reason {
    /// Whether the new instances are at fault.
    pub fn blames_target(&self) -> bool {
        matches!(self, Self::NotLaunched) || self.instance().is_some()
    }

    /// The new instance that failed.
    pub fn instance(&self) -> Option<&str> {
        match self {
            Self::NotJoined { instance } | Self::NotReady { instance, .. } | Self::EndedEarly { instance } => {
                Some(instance)
            }
            _ => None,
        }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Aborted => write!(f, "the roll was aborted"),
            Self::Interrupted => write!(f, "the roll was interrupted"),
            Self::NotLaunched => write!(f, "the group did not launch the instances that it was asked for"),
            Self::NotJoined { instance } => write!(f, "{instance} did not join the cluster in time"),
            Self::NotReady { instance, node } => {
                write!(f, "{instance} joined as {node}, but did not get and stay Ready")
            }
            Self::EndedEarly { instance } => {
                write!(f, "new instances keep ending before they are Ready, last {instance}")
            }
            Self::DrainBlocked { node, pods } => write!(f, "{node} cannot be drained: {}", list(pods)),
            Self::Changed { changes } | Self::Retargeted { changes } => {
                write!(f, "someone else changed the group's {}", list(changes))
            }
            Self::Stalled { working, floor } => {
                write!(
                    f,
                    "no node could be removed for too long: {working} are Ready and schedulable, and {floor} must stay"
                )
            }
            Self::Refused { error } => write!(f, "{error}"),
        }
    }
}

impl fmt::Display for Holdout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({})", self.pod, self.why)
    }
}

/// The first few, and how many more there are.
pub(crate) fn list(items: &[impl ToString]) -> String {
    const SHOWN: usize = 6;
    let more = (items.len() > SHOWN).then(|| format!("and {} more", items.len() - SHOWN));
    items.iter().take(SHOWN).map(ToString::to_string).chain(more).collect::<Vec<_>>().join(", ")
}
