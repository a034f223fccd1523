//! The order of a roll: hold, grow, prove, cordon, drain, terminate, shrink, let go.
//!
//! The group grows once. An old instance is then terminated without shrinking it, so that the group itself launches
//! the next successor, and only the last ones take the surge away again.

use super::drain::Progress;
use super::fleet::{Fleet, Member, count};
use super::{Machine, Next, Step, victims};
use crate::world::World;
use crate::{Call, Mark, Outcome, Phase, READ_LAG, Reason, Shape};

impl Machine {
    /// The next step, or the reason to stop.
    pub(super) fn work(&mut self, world: &World, fleet: &Fleet) -> Result<Step, Reason> {
        if let Some(failure) = self.failure(world, fleet) {
            self.restore(failure.clone());
            self.progressed = world.at;
            return Ok(Step { calls: Vec::new(), next: Next::Diagnose(failure) });
        }
        self.advance(world, fleet);
        let goal = self.goal(count(fleet, |member| !member.new));
        if let Some(outcome) = self.outcome(world, fleet, &goal) {
            return Ok(self.leave(world, fleet, outcome));
        }
        if self.is_stalled(world) {
            return Err(Reason::Stalled { working: count(fleet, Member::works), floor: self.record.floor });
        }
        let holds = self.holds.missing(&self.record, fleet);
        if !holds.is_empty() {
            return Ok(Step::act(holds));
        }
        let shape = &self.record.shape;
        // What is left of the surge was never launched, so there is no instance to shrink it by.
        if goal.desired == self.record.original.desired && fleet.len() <= goal.desired && *shape != goal {
            return Ok(self.reshape(goal));
        }
        if shape.pointer != goal.pointer || shape.desired < goal.desired {
            let desired = goal.desired.max(shape.desired);
            return Ok(self.reshape(Shape { desired, max: shape.max.max(desired), ..goal }));
        }
        // A resumed run has yet to see the new nodes prove themselves, and would uncordon for that reason alone.
        if self.record.phase == Phase::Replacing && world.at < self.started + self.options.steady {
            return Ok(Step::WAIT);
        }
        self.retire(world, fleet)
    }

    fn failure(&self, world: &World, fleet: &Fleet) -> Option<Reason> {
        if self.record.is_restoring() {
            return None;
        }
        // Instances may come and go too quickly to be seen.
        let no_canary = self.record.phase == Phase::Canary && self.is_stalled(world);
        self.watch.failure(fleet, world.at, &self.options).or(no_canary.then_some(Reason::NotLaunched))
    }

    /// Whether more time has passed than any one replacement may take.
    fn is_stalled(&self, world: &World) -> bool {
        let options = &self.options;
        world.at > self.progressed + (options.ready_timeout + options.steady + READ_LAG * 2) * 2 + options.drain_timeout
    }

    /// How the roll ends, if nothing is left to do.
    fn outcome(&self, world: &World, fleet: &Fleet, goal: &Shape) -> Option<Outcome> {
        match &self.record.phase {
            _ if self.record.shape != *goal || fleet.len() > goal.desired => None,
            Phase::Canary | Phase::Balancing => None,
            Phase::Replacing => (count(fleet, |member| member.proven) == goal.desired).then_some(Outcome::Done),
            Phase::Restoring(reason) => {
                (!fleet.iter().any(|member| self.is_dud(world, member))).then(|| Outcome::Restored(reason.clone()))
            }
        }
    }

    /// Whether a restore should swap this instance for one of the version that the group is back on.
    fn is_dud(&self, world: &World, member: &Member) -> bool {
        member.new && member.node.is_none() && world.group.launches != self.record.target
    }

    fn victims<'a>(&self, world: &World, fleet: &'a Fleet<'a>) -> Vec<&'a Member<'a>> {
        let record = &self.record;
        match record.phase {
            Phase::Canary | Phase::Balancing => Vec::new(),
            Phase::Replacing if fleet.iter().any(|member| !member.new) => {
                victims::replaced(fleet, record, self.surge())
            }
            Phase::Restoring(_) if fleet.len() <= record.original.desired => {
                fleet.iter().filter(|member| self.is_dud(world, member)).collect()
            }
            Phase::Replacing | Phase::Restoring(_) => victims::surplus(fleet, record),
        }
    }

    fn retire(&mut self, world: &World, fleet: &Fleet) -> Result<Step, Reason> {
        let victims = self.victims(world, fleet);
        let leaving = || victims.iter().filter_map(|victim| victim.node);
        self.drains.set(leaving(), world.at);
        // Uncordon first: the victims were chosen as if all other nodes were schedulable.
        let cordoned = fleet.iter().filter_map(|member| member.node).filter(|node| node.cordon == Mark::Ours);
        let spared = cordoned.filter(|node| !self.drains.includes(&node.name));
        let mut calls: Vec<_> = spared.map(|node| Call::Uncordon(node.name.clone())).collect();
        calls.extend(leaving().filter(|node| node.cordon == Mark::Unset).map(|node| Call::Cordon(node.name.clone())));
        if !calls.is_empty() {
            return Ok(Step::act(calls));
        }
        let mut empty = Vec::new();
        for &victim in &victims {
            match victim.node.map_or(Ok(Progress::Empty), |node| self.drains.progress(node, world, &self.options))? {
                Progress::Empty => empty.push(victim),
                Progress::Evicting(evictions) => calls.extend(evictions),
            }
        }
        Ok(if empty.is_empty() { Step { calls, next: Next::Wait } } else { self.terminate(fleet, &empty) })
    }

    fn terminate(&mut self, fleet: &Fleet, victims: &[&Member]) -> Step {
        let old = count(fleet, |member| !member.new) - victims.iter().filter(|victim| !victim.new).count();
        let shape = &self.record.shape;
        let shrinks = shape.desired.saturating_sub(self.goal(old).desired).min(victims.len());
        self.record.intended = Some(Shape { desired: shape.desired - shrinks, ..shape.clone() });
        let call = |(index, victim): (usize, &&Member)| Call::Terminate {
            instance: victim.instance.id.clone(),
            shrink: index < shrinks,
        };
        Step::act(victims.iter().enumerate().map(call).collect())
    }

    fn reshape(&mut self, to: Shape) -> Step {
        self.record.intended = Some(to.clone());
        Step::act(vec![Call::Reshape { from: Box::new(self.record.shape.clone()), to: Box::new(to) }])
    }
}
