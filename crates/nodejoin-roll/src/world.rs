//! What can be seen of the group and the cluster.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::Shape;

/// One look at everything.
pub(crate) struct World {
    /// When the group was asked for.
    pub(crate) at: Duration,
    /// When the nodes had been read.
    pub(crate) ended: Duration,
    pub(crate) group: Group,
    pub(crate) nodes: Vec<Node>,
    /// By node, for those being drained. Read after the node was seen cordoned.
    pub(crate) pods: BTreeMap<String, Vec<Pod>>,
}

/// An Auto Scaling group. It may be up to [`crate::READ_LAG`] old, and older than an earlier reading.
#[derive(Clone, Debug)]
pub struct Group {
    /// Its name.
    pub name: String,
    /// Its settings.
    pub shape: Shape,
    /// What it would launch now, with `$Latest` or `$Default` resolved.
    pub launches: Launch,
    /// Its availability zones.
    pub zones: Vec<String>,
    /// Its instances.
    pub instances: Vec<Instance>,
    /// The scaling processes that are suspended.
    pub suspended: BTreeSet<String>,
    /// Its tags.
    pub tags: Vec<Tag>,
    /// Whether new instances are protected from scale-in.
    pub protects_new: bool,
}

/// One version of one launch template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    /// The template's id.
    pub template: String,
    /// The version's number.
    pub version: u64,
}

/// A tag of the group.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Tag {
    /// Its key.
    pub key: String,
    /// Its value.
    pub value: String,
    /// Whether instances inherit it.
    pub propagates: bool,
}

/// An instance of the group.
#[derive(Clone, Debug)]
pub struct Instance {
    /// Its id.
    pub id: String,
    /// Its availability zone.
    pub zone: String,
    /// What it was launched from, if that was a template.
    pub launch: Option<Launch>,
    /// Its lifecycle state.
    pub life: Life,
    /// Whether it is protected from scale-in.
    pub protected: bool,
}

/// Auto Scaling's lifecycle states, as far as they matter here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Life {
    /// Launching, or held by a launch hook.
    Pending,
    /// Running, which says nothing of joining.
    InService,
    /// Set aside by someone. It does not count towards the desired capacity.
    Standby,
    /// Terminating or detaching.
    Leaving,
}

/// A node of the cluster. Kubernetes reads are consistent, so it is never stale.
#[derive(Clone, Debug)]
pub struct Node {
    /// Its name.
    pub name: String,
    /// The end of its provider id, if it has one.
    pub instance: Option<String>,
    /// When it registered, in seconds by the API server's clock.
    pub created: i64,
    /// If it is Ready, since when by its own clock. A new value shows a lapse between two looks.
    pub ready_since: Option<i64>,
    /// Whether it is unschedulable.
    pub cordon: Mark,
    /// Whether the cluster autoscaler is told to leave it.
    pub pin: Mark,
    /// Whether its labels give it a role in the control plane or etcd.
    pub control_plane: bool,
}

impl Node {
    pub(crate) fn is_ready(&self) -> bool {
        self.ready_since.is_some()
    }

    /// Ready, and schedulable as soon as we want it to be.
    pub(crate) fn works(&self) -> bool {
        self.is_ready() && self.cordon != Mark::Theirs
    }
}

/// Who set something on a node. We undo only our own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// It is not set.
    Unset,
    /// A roll set it.
    Ours,
    /// Someone else did.
    Theirs,
}

/// A pod that has not finished.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pod {
    /// Its namespace.
    pub namespace: String,
    /// Its name, which a successor may take.
    pub name: String,
    /// Its identity.
    pub uid: String,
    /// What would replace it.
    pub owner: Owner,
    /// Whether it is on its way out.
    pub state: PodState,
    /// Whether it has an `emptyDir` volume.
    pub local_data: bool,
    /// Whether it can be scheduled on a cordoned node.
    pub tolerates_cordon: bool,
}

impl Pod {
    pub(crate) fn path(&self) -> String {
        format!("{}/{}", self.namespace, self.name)
    }
}

/// What a pod belongs to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Owner {
    /// A controller that starts it again elsewhere.
    Controller,
    /// Its node: a daemon or mirror pod.
    Node,
    /// Nothing, so it is lost when evicted.
    Nobody,
}

/// Whether a pod has been told to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PodState {
    /// It has not.
    Staying,
    /// It is shutting down.
    Terminating,
}

pub(crate) fn by_instance(nodes: &[Node]) -> BTreeMap<&str, &Node> {
    let mut found = BTreeMap::<&str, &Node>::new();
    for node in nodes {
        let Some(instance) = &node.instance else { continue };
        // An instance that registered again under another name leaves a dead node behind.
        let known = found.entry(instance).or_insert(node);
        if (node.is_ready(), node.created) > (known.is_ready(), known.created) {
            *known = node;
        }
    }
    found
}
