//! What rules find: faults, each with a remedy in no tool's language, and gaps in the input.

use std::ops::RangeInclusive;

use nodejoin_core::Cause;

use crate::model::{Direction, Origin, Presence, Protocol};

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

    pub(crate) fn involving(mut self, origin: &Origin) -> Self {
        self.involves.push(origin.clone());
        self
    }
}

/// How to mend a fault. The reader that owns the fault's site words it, and finds the line.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant's comment covers its fields")]
pub enum Remedy {
    /// Give the site, a route table, a route to `destination`. `via` is a gateway that would do.
    AddRoute { destination: String, via: Option<Gateway> },
    /// Associate the site, a subnet, with a table that leads out, such as `table`.
    AssociateTable { table: Origin },
    /// Put the site, a NAT gateway, in a public subnet, such as `subnet`.
    MoveNat { subnet: Option<Origin> },
    /// Give `vpc` an interface endpoint for `service` in `subnets`.
    AddInterfaceEndpoint { service: String, region: String, vpc: Origin, subnets: Vec<Origin> },
    /// Give `vpc` a gateway endpoint for S3 on `table`.
    AddS3Gateway { region: String, vpc: Origin, table: Origin },
    /// Attach the site, a gateway endpoint, to `table`.
    AttachEndpoint { table: Origin },
    /// Add a rule to the site, a security group.
    OpenGroup { opening: Opening },
    /// Add a rule to the site, an ACL, numbered below `before`.
    OpenAcl { opening: Opening, before: Option<u32> },
    /// Allow `actions` to the site, a role.
    Allow { actions: Vec<&'static str> },
    /// Let the role `launcher` use the site, a key.
    ShareKey { launcher: String },
    /// Give `role` an access entry of type `kind` in the site, a cluster.
    AddAccessEntry { role: Origin, kind: &'static str },
    /// Install the add-on `name` in the site, a cluster.
    AddAddon { name: &'static str },
    /// Switch on one of the site's settings.
    Enable(Setting),
    /// Change one of the site's settings, as the sentence says.
    Change(Setting, String),
}

/// The target of a route.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "named as AWS names them")]
pub enum Gateway {
    Internet,
    Nat(Origin),
    Transit(Origin),
}

/// Traffic to let through.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "named as AWS names them")]
pub struct Opening {
    pub direction: Direction,
    pub protocol: Protocol,
    pub ports: RangeInclusive<u16>,
    pub cidr: String,
}

/// A setting that a fault lies in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as AWS names them")]
pub enum Setting {
    /// The thing as a whole.
    Whole,
    DnsSupport,
    DnsHostnames,
    DnsServers,
    PublicAddress,
    Ipv6Address,
    PrivateDns,
    PrivateEndpoint,
    Subnets,
    Cidr,
    ServiceCidr,
    Policy,
    Trust,
    Boundary,
    EntryType,
    InstanceProfile,
    InstanceType,
    Image,
    UserData,
    Metadata,
    Volumes,
    Tags,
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
