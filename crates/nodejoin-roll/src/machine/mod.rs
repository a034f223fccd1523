//! The decisions of a roll: from one look at the world, the next calls. No I/O and no clock.
//!
//! Each step is worked out afresh from the world and the [`Record`], so a crash needs no recovery of its own. All
//! else that the machine holds is timers and caution, and starts again with each run.

mod drain;
mod drift;
mod fleet;
mod holds;
mod phases;
mod victims;
mod work;

use std::time::Duration;

use self::drain::Drains;
use self::fleet::{Fleet, Watch};
use self::holds::Holds;
use crate::world::World;
use crate::{Call, Event, Options, Outcome, Phase, READ_LAG, Reason, Record, Trouble};

/// Calls to make in order, once the record is saved, and what follows if all succeed.
pub(crate) struct Step {
    pub(crate) calls: Vec<Call>,
    pub(crate) next: Next,
}

#[derive(PartialEq)]
pub(crate) enum Next {
    Look,
    Wait,
    Diagnose(Reason),
    Finish(Outcome),
}

impl Step {
    const WAIT: Self = Self { calls: Vec::new(), next: Next::Wait };

    fn act(calls: Vec<Call>) -> Self {
        Self { calls, next: Next::Look }
    }
}

pub(crate) struct Machine {
    record: Record,
    options: Options,
    watch: Watch,
    holds: Holds,
    drains: Drains,
    started: Duration,
    /// When the roll last came nearer to its end.
    progressed: Duration,
    /// When our last call to Auto Scaling ended. The run before may have made one just now.
    wrote: Duration,
    /// Why the last run stopped. The user has read that, and chosen to go on.
    accepted: Option<Reason>,
    events: Vec<Event>,
}

impl Machine {
    pub(crate) fn new(mut record: Record, options: Options, now: Duration) -> Self {
        Self {
            accepted: record.stopped.take(),
            record,
            options,
            watch: Watch::default(),
            holds: Holds::default(),
            drains: Drains::default(),
            started: now,
            progressed: now,
            wrote: now,
            events: Vec::new(),
        }
    }

    pub(crate) fn step(&mut self, world: &World) -> Step {
        let fleet = self.watch.survey(world, &self.record.target, self.options.steady, &mut self.events);
        if !self.reconcile(world) {
            return Step::WAIT;
        }
        let reason = match self.record.stopped.clone().map_or_else(|| self.work(world, &fleet), Err) {
            Ok(step) => return step,
            Err(reason) => reason,
        };
        self.stop(reason.clone());
        self.leave(world, &fleet, Outcome::Stopped(reason))
    }

    /// Gives back all that we hold, and ends the run.
    fn leave(&mut self, world: &World, fleet: &Fleet, outcome: Outcome) -> Step {
        self.drains = Drains::default();
        let mut calls = holds::free_nodes(fleet);
        // Until then a reading may not show all that there is to give back.
        if !self.is_quiet(world) {
            return Step { calls, next: Next::Wait };
        }
        calls.extend(self.holds.free_group(&self.record, &world.group, fleet));
        Step { calls, next: Next::Finish(outcome) }
    }

    /// Whether this look shows all that we have done to the group.
    fn is_quiet(&self, world: &World) -> bool {
        world.at >= self.wrote + READ_LAG
    }

    /// Notes a call's reply, and passes on the trouble that should end its batch.
    pub(crate) fn heard(&mut self, call: &Call, reply: Result<(), Trouble>, now: Duration) -> Result<(), Trouble> {
        if call.changes_group() {
            self.wrote = now;
        }
        match (call, reply) {
            (Call::Evict(pod), Err(Trouble::Budget(why))) => self.events.extend(self.drains.refused(pod, why)),
            (_, Err(trouble)) => return Err(trouble),
            (_, Ok(())) => {
                if let Call::Terminate { instance, .. } = call {
                    self.watch.forget(instance);
                    self.progressed = now;
                }
                self.holds.made(call);
                self.events.extend(call.event());
            }
        }
        Ok(())
    }

    /// Every call of the last step succeeded.
    pub(crate) fn all_made(&mut self, calls: &[Call]) {
        if calls.iter().any(Call::changes_group)
            && let Some(intended) = self.record.intended.take()
        {
            self.record.shape = intended;
        }
    }

    /// A call fails for good. That is an error only if the run was already trying to stop.
    pub(crate) fn refused(&mut self, trouble: Trouble) -> Result<(), Trouble> {
        let reason = Reason::Refused { error: trouble.to_string() };
        match (&self.record.stopped, &self.record.phase) {
            (Some(_), _) => return Err(trouble),
            (None, Phase::Canary) => self.restore(reason),
            (None, _) => self.stop(reason),
        }
        Ok(())
    }

    pub(crate) fn abort(&mut self) {
        self.restore(Reason::Aborted);
    }

    pub(crate) fn interrupt(&mut self) {
        self.stop(Reason::Interrupted);
    }

    fn restore(&mut self, reason: Reason) {
        self.record.phase = Phase::Restoring(reason.clone());
        self.events.push(Event::Restoring { reason });
    }

    fn stop(&mut self, reason: Reason) {
        if self.record.stopped.is_none() {
            self.record.stopped = Some(reason.clone());
            self.events.push(Event::Stopping { reason });
        }
    }

    pub(crate) fn record(&self) -> &Record {
        &self.record
    }

    /// The nodes whose pods the next look is to include.
    pub(crate) fn draining(&self) -> impl Iterator<Item = &str> {
        self.drains.cordoned()
    }

    pub(crate) fn events(&mut self) -> impl Iterator<Item = Event> {
        self.events.drain(..)
    }
}
