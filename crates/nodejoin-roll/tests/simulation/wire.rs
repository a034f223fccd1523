//! The way from a run to the cloud, on which all goes wrong that can: the simulation's `Port`.

use std::collections::VecDeque;
use std::time::Duration;

use nodejoin_roll::{Call, Event, Group, Intent, Lease, Node, Pod, Port, READ_LAG, Reason, Trouble};

use crate::cloud::Cloud;
use crate::scenario::Mistake;

/// Far more than any roll needs. Past it, the roll is taken to go on for ever.
const REQUESTS_FOR_EACH_NODE: usize = 20_000;

pub(crate) struct Wire {
    pub(crate) cloud: Cloud,
    /// The group before the roll.
    pub(crate) start: Group,
    pub(crate) lease: Option<Lease>,
    pub(crate) process: Process,
    pub(crate) tally: Tally,
    pub(crate) events: Vec<Event>,
    /// For each diagnosis, whether its instance still ran.
    pub(crate) diagnoses: Vec<bool>,
    /// What a stale reading may show.
    history: VecDeque<(Duration, Group)>,
    /// Calls that a [`Mistake`] holds back.
    postponed: Vec<Call>,
}

#[derive(Default)]
pub(crate) struct Process {
    pub(crate) name: String,
    pub(crate) crashed: bool,
    pub(crate) interrupted: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub(crate) requests: usize,
    pub(crate) runs: usize,
    pub(crate) crashes: usize,
}

impl Wire {
    pub(crate) fn new(cloud: Cloud) -> Self {
        Self {
            start: cloud.group(),
            cloud,
            lease: None,
            process: Process::default(),
            tally: Tally::default(),
            events: Vec::new(),
            diagnoses: Vec::new(),
            history: VecDeque::new(),
            postponed: Vec::new(),
        }
    }

    fn chance(&mut self, chance: f64) -> bool {
        self.cloud.rng.f64() < chance
    }

    fn request<T>(&mut self, serve: impl FnOnce(&mut Self) -> Result<T, Trouble>) -> Result<T, Trouble> {
        let faults = self.cloud.scenario.faults;
        if !self.process.crashed && self.chance(faults.crash) {
            self.process.crashed = true;
            self.tally.crashes += 1;
        }
        if self.process.crashed {
            return Err(Trouble::Lasting("the process is dead".into()));
        }
        self.tally.requests += 1;
        assert!(self.tally.requests < REQUESTS_FOR_EACH_NODE * self.cloud.scenario.size, "the roll does not end");
        self.process.interrupted |= self.chance(faults.interrupt);
        let latency = Duration::from_millis(self.cloud.rng.u64(20..300));
        self.cloud.pass(latency);
        if self.chance(faults.throttle) {
            return Err(Trouble::Passing("throttled".into()));
        }
        let reply = serve(self);
        if self.chance(faults.lost_reply) { Err(Trouble::Passing("timed out".into())) } else { reply }
    }

    /// A read, before which the process may sleep for so long that another takes over.
    fn read<T>(&mut self, serve: impl FnOnce(&mut Self) -> T) -> Result<T, Trouble> {
        if !self.process.crashed && self.chance(self.cloud.scenario.faults.freeze) {
            let frozen = std::mem::take(&mut self.process);
            let intent = if self.cloud.rng.bool() { Intent::Resume } else { Intent::Abort };
            let basis = self.cloud.referee.basis;
            self.attempt(intent).ok();
            (self.process, self.cloud.referee.basis) = (frozen, basis);
        }
        self.request(|wire| Ok(serve(wire)))
    }

    fn remember(&mut self) {
        let now = self.cloud.now;
        self.history.retain(|(at, _)| *at + READ_LAG > now);
        self.history.push_back((now, self.cloud.group()));
    }

    fn swap(&mut self, expected: &Lease, next: Option<Lease>) -> Result<(), Trouble> {
        if self.lease.as_ref().and_then(|lease| lease.revision.as_ref()) != expected.revision.as_ref() {
            return Err(Trouble::Passing("conflict".into()));
        }
        self.lease = next;
        Ok(())
    }

    fn make_mistake(&mut self, call: &Call) -> Result<(), Trouble> {
        let cloud = &mut self.cloud;
        match (cloud.scenario.mistake, call) {
            (Some(Mistake::CordonBeforeLaunch), Call::Reshape { from, to }) if to.desired > from.desired => {
                cloud.nodes().into_iter().take(1).try_for_each(|node| cloud.apply(&Call::Cordon(node.name)))?;
            }
            (Some(Mistake::TerminateBeforeDrain), Call::Evict(pod)) => {
                cloud.apply(&Call::Terminate { instance: pod.namespace.clone(), shrink: false })?;
            }
            (Some(Mistake::ResizeBeforeProtecting), Call::Protect(_)) => {
                self.postponed.push(call.clone());
                return Ok(());
            }
            (Some(Mistake::ResizeBeforeProtecting), Call::Resume(_)) => {
                self.postponed.drain(..).try_for_each(|call| cloud.apply(&call)).ok();
            }
            _ => {}
        }
        cloud.apply(call)
    }
}

impl Port for Wire {
    fn now(&self) -> Duration {
        self.cloud.now
    }

    fn sleep(&mut self, time: Duration) {
        self.cloud.pass(time);
    }

    fn interrupted(&self) -> bool {
        self.process.interrupted
    }

    fn group(&mut self) -> Result<Group, Trouble> {
        self.read(|wire| {
            wire.remember();
            let stale = wire.chance(wire.cloud.scenario.faults.stale_read);
            let index = if stale { wire.cloud.rng.usize(..wire.history.len()) } else { wire.history.len() - 1 };
            let (at, group) = wire.history[index].clone();
            wire.cloud.referee.basis = at;
            group
        })
    }

    fn nodes(&mut self) -> Result<Vec<Node>, Trouble> {
        self.read(|wire| wire.cloud.nodes())
    }

    fn pods(&mut self, node: &str) -> Result<Vec<Pod>, Trouble> {
        self.read(|Self { cloud, .. }| {
            cloud.host_of_node(node).map(|i| cloud.hosts[i].pods.clone()).unwrap_or_default()
        })
    }

    fn call(&mut self, call: &Call) -> Result<(), Trouble> {
        self.request(|wire| {
            let holds_lease =
                wire.lease.as_ref().is_some_and(|lease| lease.holder.as_ref() == Some(&wire.process.name));
            wire.cloud.require(holds_lease, || format!("{call:?} without the lease"));
            if call.changes_group() {
                wire.remember();
            }
            wire.make_mistake(call)
        })
    }

    fn lease(&mut self) -> Result<Option<Lease>, Trouble> {
        self.request(|wire| Ok(wire.lease.clone()))
    }

    fn write_lease(&mut self, lease: &Lease) -> Result<String, Trouble> {
        self.request(|wire| {
            let revision = wire.tally.requests.to_string();
            wire.swap(lease, Some(Lease { revision: Some(revision.clone()), ..lease.clone() })).map(|()| revision)
        })
    }

    fn delete_lease(&mut self, lease: &Lease) -> Result<(), Trouble> {
        self.request(|wire| wire.swap(lease, None))
    }

    fn diagnose(&mut self, failure: &Reason) {
        let host = failure.instance().and_then(|instance| self.cloud.host_of_instance(instance));
        self.diagnoses.push(host.is_some_and(|index| self.cloud.hosts[index].is_live()));
    }

    fn tell(&mut self, event: Event) {
        if let Event::Adopted { changes } = &event {
            let sizes = changes.iter().filter(|change| change.setting == "desired capacity");
            let referee = &mut self.cloud.referee;
            referee.floor = sizes.filter_map(|change| change.to.parse().ok()).fold(referee.floor, usize::min);
        }
        self.events.push(event);
    }
}
