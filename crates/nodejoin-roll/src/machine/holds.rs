//! Keeps everything else from removing nodes while the roll works, and lets go afterwards.
//!
//! A group's size has no compare-and-swap. Any size that we set may turn out lower than the number of instances, and
//! the group then ends whichever it likes, the oldest template first. Scale-in protection leaves it only those that
//! serve nobody.

use std::collections::HashSet;

use super::fleet::{Fleet, Member};
use crate::{Call, Group, Life, Mark, Record};

/// Auto Scaling's limit for one call.
const PROTECTION_BATCH: usize = 50;

/// What this run has been told that it holds. Readings are not proof, since they may predate a release.
#[derive(Default)]
pub(super) struct Holds {
    suspended: bool,
    untagged: bool,
    protected: HashSet<String>,
}

impl Holds {
    /// The calls that are missing before the group may be changed.
    pub(super) fn missing(&self, record: &Record, fleet: &Fleet) -> Vec<Call> {
        let mut calls = Vec::new();
        if !self.suspended && !record.processes.is_empty() {
            calls.push(Call::Suspend(record.processes.clone()));
        }
        if !self.untagged && !record.tags.is_empty() {
            calls.push(Call::Untag(record.tags.clone()));
        }
        let exposed =
            |member: &Member| (!member.new || member.works()) && !self.protected.contains(&member.instance.id);
        calls.extend(batches(fleet, exposed, Call::Protect));
        let unpinned = fleet.iter().filter_map(|member| member.node).filter(|node| node.pin == Mark::Unset);
        calls.extend(unpinned.map(|node| Call::Pin(node.name.clone())));
        calls
    }

    pub(super) fn made(&mut self, call: &Call) {
        match call {
            Call::Suspend(_) => self.suspended = true,
            Call::Untag(_) => self.untagged = true,
            Call::Protect(instances) => self.protected.extend(instances.iter().cloned()),
            _ => {}
        }
    }

    /// The calls that give the group back. `group` must show all that we have done.
    pub(super) fn free_group(&mut self, record: &Record, group: &Group, fleet: &Fleet) -> Vec<Call> {
        *self = Self::default();
        let mut calls = Vec::new();
        // Otherwise the group would at once end some of them, undrained.
        if fleet.len() <= group.shape.desired {
            let ours = |member: &Member| member.instance.protected && !record.protection.covers(&member.instance.id);
            calls.extend(batches(fleet, ours, Call::Unprotect));
        }
        let is_missing = |key: &str| group.tags.iter().all(|tag| tag.key != key);
        let tags: Vec<_> = record.tags.iter().filter(|tag| is_missing(&tag.key)).cloned().collect();
        if !tags.is_empty() {
            calls.push(Call::Tag(tags));
        }
        if record.processes.iter().any(|process| group.suspended.contains(process)) {
            calls.push(Call::Resume(record.processes.clone()));
        }
        calls
    }
}

/// The calls that take our marks off the nodes.
pub(super) fn free_nodes(fleet: &Fleet) -> Vec<Call> {
    let nodes = || fleet.iter().filter_map(|member| member.node);
    let cordons = nodes().filter(|node| node.cordon == Mark::Ours).map(|node| Call::Uncordon(node.name.clone()));
    let pins = nodes().filter(|node| node.pin == Mark::Ours).map(|node| Call::Unpin(node.name.clone()));
    cordons.chain(pins).collect()
}

/// Protection can be set only on instances in service.
fn batches(fleet: &Fleet, wanted: impl Fn(&Member) -> bool, call: fn(Vec<String>) -> Call) -> Vec<Call> {
    let members = fleet.iter().filter(|member| member.instance.life == Life::InService && wanted(member));
    let instances: Vec<_> = members.map(|member| member.instance.id.clone()).collect();
    instances.chunks(PROTECTION_BATCH).map(|batch| call(batch.to_vec())).collect()
}
