//! What the roll's calls do to the cloud.

use nodejoin_roll::{Call, Life, Mark, Node, Pod, PodState, Shape, Trouble};

use crate::cloud::Cloud;
use crate::scenario::{OLD, Workload};

pub(crate) const BUDGET: &str = "The disruption budget web needs 3 healthy pods and has 3 currently";

impl Cloud {
    pub(crate) fn apply(&mut self, call: &Call) -> Result<(), Trouble> {
        self.judge(call);
        match call {
            Call::Suspend(processes) => self.suspended.extend(processes.iter().cloned()),
            Call::Resume(processes) => self.suspended.retain(|process| !processes.contains(process)),
            Call::Untag(tags) => self.tags.retain(|tag| !tags.contains(tag)),
            Call::Tag(tags) => self.tags.extend(tags.iter().cloned()),
            Call::Protect(instances) => self.protect(instances, true)?,
            Call::Unprotect(instances) => self.protect(instances, false)?,
            Call::Reshape { from, to } => self.reshape(from, to)?,
            Call::Terminate { instance, shrink } => self.terminate(instance, *shrink)?,
            Call::Pin(node) => self.node(node)?.pin = Mark::Ours,
            Call::Unpin(node) => self.node(node)?.pin = Mark::Unset,
            Call::Cordon(node) => self.node(node)?.cordon = Mark::Ours,
            Call::Uncordon(node) => self.node(node)?.cordon = Mark::Unset,
            Call::Evict(pod) => self.evict(pod)?,
        }
        Ok(())
    }

    pub(crate) fn host_of_instance(&self, id: &str) -> Option<usize> {
        self.hosts.iter().position(|host| host.instance.id == id)
    }

    pub(crate) fn host_of_node(&self, name: &str) -> Option<usize> {
        self.hosts.iter().position(|host| host.node.as_ref().is_some_and(|node| node.name == name))
    }

    fn node(&mut self, name: &str) -> Result<&mut Node, Trouble> {
        let node = self.host_of_node(name).and_then(|index| self.hosts[index].node.as_mut());
        node.ok_or_else(|| invalid("no such node"))
    }

    fn protect(&mut self, instances: &[String], protected: bool) -> Result<(), Trouble> {
        assert!(instances.len() <= 50);
        let in_service =
            |id: &String| self.host_of_instance(id).filter(|&i| self.hosts[i].instance.life == Life::InService);
        let indices: Option<Vec<_>> = instances.iter().map(in_service).collect();
        for index in indices.ok_or_else(|| invalid("an instance is not in service"))? {
            self.hosts[index].instance.protected = protected;
        }
        Ok(())
    }

    fn reshape(&mut self, from: &Shape, to: &Shape) -> Result<(), Trouble> {
        let mut shape = self.shape.clone();
        if from.pointer != to.pointer {
            shape.pointer.clone_from(&to.pointer);
        }
        if from.max != to.max {
            shape.max = to.max;
            shape.desired = shape.desired.min(to.max);
        }
        if from.desired != to.desired {
            shape.desired = to.desired;
        }
        if !(shape.min..=shape.max).contains(&shape.desired) {
            return Err(invalid("the desired capacity is not between the minimum and the maximum"));
        }
        if shape.desired < self.shape.desired {
            self.referee.lowered_by_us = Some(self.referee.basis);
        }
        self.shape = shape;
        Ok(())
    }

    /// An instance that is already leaving shrinks the group once more.
    fn terminate(&mut self, instance: &str, shrink: bool) -> Result<(), Trouble> {
        let index = self.host_of_instance(instance).ok_or_else(|| invalid("no managed instance found"))?;
        if shrink {
            if self.shape.desired == self.shape.min {
                return Err(invalid("that would violate the minimum size"));
            }
            if !self.hosts[index].is_live() && self.live().count() == self.shape.desired {
                self.referee.lowered_by_us = Some(self.referee.basis);
            }
            self.shape.desired -= 1;
        }
        self.end(index);
        Ok(())
    }

    fn evict(&mut self, pod: &Pod) -> Result<(), Trouble> {
        let Some(index) = self.host_of_instance(&pod.namespace) else { return Ok(()) };
        let refused = match self.scenario.workload {
            Workload::TightBudget => self.rng.u8(..3) == 0,
            Workload::BlockingBudget => self.hosts[index].version() == Some(OLD),
            Workload::Evictable | Workload::Unmanaged => false,
        };
        if refused && pod.name == "web" {
            return Err(Trouble::Budget(BUDGET.into()));
        }
        for evicted in self.hosts[index].pods.iter_mut().filter(|other| other.uid == pod.uid) {
            evicted.state = PodState::Terminating;
        }
        Ok(())
    }
}

fn invalid(why: &str) -> Trouble {
    Trouble::Passing(why.into())
}
