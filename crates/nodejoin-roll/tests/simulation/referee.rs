//! Judges each call and each ending against the true state of the cloud, which the roll never sees.
//!
//! A node can fail between the roll's last look and its call, and no order of steps prevents that. So losses from
//! outside since that look are added back before the count is compared with the floor. Nothing else is excused.

use std::time::Duration;

use nodejoin_roll::{Call, Group, Mark, Outcome, Owner, PodState, Reason};

use crate::cloud::{Cloud, Host};
use crate::scenario::{OLD, TARGET, Target};

#[derive(Default)]
pub(crate) struct Referee {
    /// The Ready, schedulable nodes at the start. It falls only with a smaller size that someone else set.
    pub(crate) floor: usize,
    /// The moment that the roll's last reading of the group showed.
    pub(crate) basis: Duration,
    /// When serving nodes were lost by no action of the roll.
    pub(crate) losses: Vec<Duration>,
    /// When an instance was last lost, or the group changed from outside.
    pub(crate) upset: Option<Duration>,
    /// If the group's next scale-in is the roll's doing, the basis of that call.
    pub(crate) lowered_by_us: Option<Duration>,
    /// Whether anyone else has changed the group.
    pub(crate) meddled: bool,
    pub(crate) violations: Vec<String>,
}

impl Cloud {
    pub(crate) fn require(&mut self, holds: bool, violation: impl FnOnce() -> String) {
        if !holds {
            self.referee.violations.push(violation());
        }
    }

    /// The invariant.
    pub(crate) fn judge_removal(&mut self, index: usize, basis: Duration, action: &str) {
        let host = &self.hosts[index];
        if !host.serves() || host.turned_at >= Some(basis) {
            return;
        }
        let (id, left, floor) = (host.instance.id.clone(), self.serving() - 1, self.referee.floor);
        let unseen = self.referee.losses.iter().filter(|&&at| at >= basis).count();
        self.require(left + unseen >= floor, || format!("below the floor: {action} {id}, leaving {left} of {floor}"));
    }

    pub(crate) fn judge(&mut self, call: &Call) {
        let basis = self.referee.basis;
        let (index, action) = match call {
            Call::Cordon(node) => (self.host_of_node(node), "cordoned"),
            Call::Terminate { instance, .. } => (self.host_of_instance(instance), "terminated"),
            Call::Evict(pod) => return self.require(pod.owner == Owner::Controller, || format!("evicted {}", pod.uid)),
            _ => return,
        };
        let Some(index) = index else { return };
        self.judge_removal(index, basis, action);
        let host = &self.hosts[index];
        let undrained = host.pods.iter().any(|pod| pod.owner != Owner::Node && pod.state == PodState::Staying)
            && host.turned_at < Some(basis);
        let hopeless = !matches!(self.scenario.target, Target::Joins | Target::FailsInOneZone);
        let original = host.node.as_ref().is_some_and(|node| node.created == 0) && host.version() == Some(OLD);
        let upset = self.referee.upset.is_some();
        self.require(action == "cordoned" || !undrained, || "terminated a node that was not drained".into());
        self.require(!(hopeless && original) || upset, || format!("{action} an old node, though no canary passed"));
    }

    /// `start` is the group before the roll.
    pub(crate) fn judge_ending(&mut self, outcome: &Outcome, start: &Group) {
        self.judge_holds(outcome, start);
        let basis = Some(self.referee.basis);
        let (mut expected, meddled) = (start.shape.clone(), self.referee.meddled);
        match outcome {
            Outcome::Done => {
                let sound =
                    |host: &Host| host.version() == Some(TARGET) && (host.is_ready() || host.turned_at >= basis);
                let done = self.live().all(sound) && self.live().count() == self.shape.desired;
                self.require(done || self.referee.upset >= basis, || "said done too soon".into());
                if !self.scenario.follows_latest {
                    expected.pointer.version = TARGET.to_string();
                }
            }
            Outcome::Restored(_) => {
                let fits = self.live().count() <= self.shape.desired;
                self.require(fits || self.referee.upset >= basis, || "left an instance too many".into());
            }
            Outcome::Stopped(Reason::Changed { changes } | Reason::Retargeted { changes }) => {
                return self.require(meddled, || format!("blamed someone else for {changes:?}"));
            }
            Outcome::Stopped(_) => return,
        }
        let shape = self.shape.clone();
        self.require(shape == expected || meddled, || format!("left {shape:?}, not {expected:?}"));
    }

    fn judge_holds(&mut self, outcome: &Outcome, start: &Group) {
        let marked = |host: &Host| host.node.as_ref().is_some_and(|n| n.cordon != Mark::Unset || n.pin != Mark::Unset);
        self.tags.sort();
        let released = self.tags == start.tags && self.suspended == start.suspended && !self.live().any(marked);
        self.require(released, || format!("kept a hold after {outcome:?}"));
        let was_protected = |host: &Host| {
            let before = start.instances.iter().find(|instance| instance.id == host.instance.id);
            before.map_or(start.protects_new && host.instance.protected, |instance| instance.protected)
        };
        let as_before = self.live().all(|host| host.instance.protected == was_protected(host));
        // A group with more instances than it wants is left protected, on purpose.
        let overfull = self.live().count() > self.shape.desired || self.referee.upset >= Some(self.referee.basis);
        let excused = matches!(outcome, Outcome::Stopped(_)) && overfull;
        self.require(as_before || excused, || format!("changed the protection after {outcome:?}"));
    }
}
