//! When one phase gives way to the next, and what each wants of the group.

use super::Machine;
use super::fleet::{Fleet, count};
use super::victims::zone_sizes;
use crate::world::World;
use crate::{Event, Phase, Shape};

impl Machine {
    /// The settings that the group should have while it has so many old instances.
    pub(super) fn goal(&self, old: usize) -> Shape {
        let (record, original) = (&self.record, &self.record.original);
        let desired = match record.phase {
            Phase::Canary => original.desired + record.canaries,
            Phase::Replacing => original.desired + self.surge().min(old),
            Phase::Balancing => original.desired + 1,
            Phase::Restoring(_) => return original.clone(),
        };
        Shape { desired, max: original.max.max(desired), pointer: record.aim.clone(), ..original.clone() }
    }

    pub(super) fn surge(&self) -> usize {
        self.options.surge.of(self.record.original.desired)
    }

    pub(super) fn advance(&mut self, world: &World, fleet: &Fleet) {
        let old = count(fleet, |member| !member.new);
        let wanted = self.goal(old).desired;
        let is_complete = fleet.len() >= wanted && fleet.iter().all(|member| member.proven || !member.new);
        match self.record.phase {
            Phase::Canary if old == 0 => self.record.phase = Phase::Replacing,
            Phase::Canary if is_complete && old < fleet.len() => self.judge_canaries(fleet, old),
            Phase::Replacing if is_complete && old == 0 && fleet.len() == wanted && self.is_lopsided(world, fleet) => {
                self.record.moves += 1;
                self.record.phase = Phase::Balancing;
                self.events.push(Event::Balancing);
            }
            Phase::Balancing if is_complete => self.record.phase = Phase::Replacing,
            _ => return,
        }
        self.progressed = world.at;
    }

    fn judge_canaries(&mut self, fleet: &Fleet, old: usize) {
        let record = &mut self.record;
        let is_untried = |zone: &&String| !fleet.iter().any(|member| member.new && member.instance.zone == **zone);
        let untried_zones: Vec<_> = record.canary_zones.iter().filter(is_untried).cloned().collect();
        // The group fills its emptiest zone first, so a balanced one reaches all n zones within 2n - 1 launches.
        if !untried_zones.is_empty() && record.canaries < old.min(2 * record.canary_zones.len() - 1) {
            record.canaries += 1;
        } else {
            record.phase = Phase::Replacing;
            self.events.push(Event::CanaryPassed { untried_zones });
        }
    }

    /// Whether rebalancing, once resumed, would end a node undrained. The last successors may land in any zone.
    fn is_lopsided(&self, world: &World, fleet: &Fleet) -> bool {
        let (zones, sizes) = (&world.group.zones, zone_sizes(fleet));
        let fewest = zones.iter().map(|zone| sizes.get(zone.as_str()).copied().unwrap_or(0)).min();
        self.record.processes.iter().any(|process| process == crate::plan::REBALANCING)
            // A zone may have no capacity to give.
            && self.record.moves < zones.len()
            && fewest.is_some_and(|fewest| sizes.values().any(|&size| size > fewest + 1))
    }
}
