//! All that a roll needs of the outside world.

use std::time::Duration;

use crate::{Event, Group, Lease, Node, Pod, Reason, Shape, Tag};

/// How long Auto Scaling is given to show a change in every reading. AWS promises no bound.
pub const READ_LAG: Duration = Duration::from_secs(15);

/// A [`Port::call`] must be given up after this long.
pub const CALL_LIMIT: Duration = Duration::from_secs(15);

/// One group, its cluster, a clock and a listener. Each fallible method is one request.
pub trait Port {
    /// The time since any fixed moment. It must go on while the machine sleeps.
    fn now(&self) -> Duration;
    /// Waits, but may return early when interrupted.
    fn sleep(&mut self, time: Duration);
    /// Whether the user has asked to pause.
    fn interrupted(&self) -> bool;
    /// Reads the group.
    fn group(&mut self) -> Result<Group, Trouble>;
    /// Reads the cluster's nodes.
    fn nodes(&mut self) -> Result<Vec<Node>, Trouble>;
    /// Reads one node's pods.
    fn pods(&mut self, node: &str) -> Result<Vec<Pod>, Trouble>;
    /// Changes something. After [`Trouble::Passing`] it may or may not have happened.
    fn call(&mut self, call: &Call) -> Result<(), Trouble>;
    /// Reads the group's lease.
    fn lease(&mut self) -> Result<Option<Lease>, Trouble>;
    /// Writes the lease if it is still at its revision, or creates one that has none. Gives the new revision.
    fn write_lease(&mut self, lease: &Lease) -> Result<String, Trouble>;
    /// Deletes the lease if it is still at its revision.
    fn delete_lease(&mut self, lease: &Lease) -> Result<(), Trouble>;
    /// Finds out why new instances failed, while they still exist.
    fn diagnose(&mut self, failure: &Reason);
    /// Reports progress.
    fn tell(&mut self, event: Event);
}

/// A request that failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Trouble {
    /// Throttling, a lost reply, a conflict, or an instance that has just gone.
    #[error("{0}")]
    Passing(String),
    /// Trying again will not help.
    #[error("{0}")]
    Lasting(String),
    /// The API server will not evict this pod now.
    #[error("{0}")]
    Budget(String),
}

/// A change to the group or the cluster.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Call {
    /// Suspends these scaling processes.
    Suspend(Vec<String>),
    /// Resumes them.
    Resume(Vec<String>),
    /// Removes these tags.
    Untag(Vec<Tag>),
    /// Puts them back.
    Tag(Vec<Tag>),
    /// Protects at most 50 instances from scale-in.
    Protect(Vec<String>),
    /// Ends their protection.
    Unprotect(Vec<String>),
    /// Sets those of the desired capacity, maximum size and template version that differ.
    Reshape {
        /// The settings as they are.
        from: Box<Shape>,
        /// As they are to be.
        to: Box<Shape>,
    },
    /// Terminates an instance.
    Terminate {
        /// Its id.
        instance: String,
        /// Whether the desired capacity falls by one, so that nothing replaces it.
        shrink: bool,
    },
    /// Tells the cluster autoscaler to leave a node.
    Pin(String),
    /// Takes that back.
    Unpin(String),
    /// Makes a node unschedulable.
    Cordon(String),
    /// Takes that back.
    Uncordon(String),
    /// Evicts a pod. It is no failure if the pod is gone.
    Evict(Pod),
}

impl Call {
    /// Whether readings of the group may take [`READ_LAG`] to show it.
    pub fn changes_group(&self) -> bool {
        !matches!(self, Self::Pin(_) | Self::Unpin(_) | Self::Cordon(_) | Self::Uncordon(_) | Self::Evict(_))
    }

    /// What there is to tell once it is made.
    pub(crate) fn event(&self) -> Option<Event> {
        let keys = |tags: &[Tag]| tags.iter().map(|tag| tag.key.clone()).collect();
        Some(match self {
            Self::Suspend(processes) => Event::Suspended { processes: processes.clone() },
            Self::Resume(processes) => Event::Resumed { processes: processes.clone() },
            Self::Untag(tags) => Event::Untagged { tags: keys(tags) },
            Self::Tag(tags) => Event::Tagged { tags: keys(tags) },
            Self::Reshape { to, .. } => {
                Event::Resized { desired: to.desired, max: to.max, version: to.pointer.version.clone() }
            }
            Self::Terminate { instance, .. } => Event::Terminated { instance: instance.clone() },
            Self::Cordon(node) => Event::Cordoned { node: node.clone() },
            Self::Uncordon(node) => Event::Uncordoned { node: node.clone() },
            Self::Evict(pod) => Event::Evicted { pod: pod.path() },
            Self::Protect(_) | Self::Unprotect(_) | Self::Pin(_) | Self::Unpin(_) => return None,
        })
    }
}
