//! Matches instances to nodes, and follows each new one until it has proved itself or failed.

use std::collections::{HashMap, HashSet};
use std::time::Duration;

use crate::world::{World, by_instance};
use crate::{Event, Instance, Launch, Life, Mark, Node, Options, Reason};

/// Auto Scaling lists an instance within seconds of being asked, so there is no need to wait as for a boot.
const LAUNCH_TIMEOUT: Duration = Duration::from_mins(5);

/// One or two may be lost to the spot market.
const EARLY_ENDS: usize = 3;

/// An instance that counts towards the desired capacity.
pub(super) struct Member<'a> {
    pub(super) instance: &'a Instance,
    pub(super) node: Option<&'a Node>,
    /// Whether it is on the target.
    pub(super) new: bool,
    /// Whether it is new, in service, and has been Ready for long enough.
    pub(super) proven: bool,
}

impl Member<'_> {
    pub(super) fn works(&self) -> bool {
        self.node.is_some_and(Node::works)
    }

    pub(super) fn cordon(&self) -> Mark {
        self.node.map_or(Mark::Unset, |node| node.cordon)
    }
}

pub(super) type Fleet<'a> = [Member<'a>];

pub(super) fn count<'a>(fleet: &Fleet<'a>, test: impl Fn(&Member<'a>) -> bool) -> usize {
    fleet.iter().filter(|member| test(member)).count()
}

/// What earlier looks have shown.
#[derive(Default)]
pub(super) struct Watch {
    trials: HashMap<String, Trial>,
    /// Instances known to be leaving, whatever a stale reading says.
    gone: HashSet<String>,
    /// The new instances that ended unproven since one was last proven.
    early_ends: Vec<String>,
    /// Since when the group has been short of instances and launched none.
    short_since: Option<Duration>,
    told: Option<Event>,
}

struct Trial {
    /// When it was first seen, or last seen proven.
    since: Duration,
    joined: bool,
    passed: bool,
    /// The node's own mark of its Ready spell, and when we first saw that.
    spell: Option<(i64, Duration)>,
}

impl Watch {
    pub(super) fn survey<'a>(
        &mut self,
        world: &'a World,
        target: &Launch,
        steady: Duration,
        events: &mut Vec<Event>,
    ) -> Vec<Member<'a>> {
        let nodes = by_instance(&world.nodes);
        let mut fleet = Vec::with_capacity(world.group.instances.len());
        for instance in &world.group.instances {
            if instance.life == Life::Leaving {
                self.note_end(&instance.id);
            } else if instance.life != Life::Standby && !self.gone.contains(&instance.id) {
                let node = nodes.get(instance.id.as_str()).copied();
                let new = instance.launch.as_ref() == Some(target);
                let proven = new && self.follow(instance, node, world, steady, events);
                fleet.push(Member { instance, node, new, proven });
            }
        }
        self.short_since = (fleet.len() < world.group.shape.desired).then(|| self.short_since.unwrap_or(world.at));
        let progress = Event::Progress { ready: count(&fleet, |m| m.proven), old: count(&fleet, |m| !m.new) };
        if self.told.as_ref() != Some(&progress) {
            events.push(self.told.insert(progress).clone());
        }
        fleet
    }

    /// Whether a new instance is proven now.
    fn follow(
        &mut self,
        instance: &Instance,
        node: Option<&Node>,
        world: &World,
        steady: Duration,
        events: &mut Vec<Event>,
    ) -> bool {
        let now = world.at;
        let id = || instance.id.clone();
        let Some(trial) = self.trials.get_mut(&instance.id) else {
            if node.is_none() {
                events.push(Event::Launched { instance: id(), zone: instance.zone.clone() });
            }
            self.short_since = None;
            self.trials.insert(id(), Trial { since: now, joined: node.is_some(), passed: false, spell: None });
            return self.follow(instance, node, world, steady, events);
        };
        trial.spell = node.and_then(|node| node.ready_since).map(|mark| match trial.spell {
            Some((known, seen)) if known == mark => (mark, seen),
            _ => (mark, world.ended),
        });
        let Some(node) = node else { return false };
        if !std::mem::replace(&mut trial.joined, true) {
            events.push(Event::Joined { instance: id(), node: node.name.clone() });
        }
        let proven = instance.life == Life::InService && trial.spell.is_some_and(|(_, seen)| now >= seen + steady);
        if proven {
            trial.since = now;
            if !std::mem::replace(&mut trial.passed, true) {
                self.early_ends.clear();
                events.push(Event::Ready { instance: id(), node: node.name.clone() });
            }
        }
        proven
    }

    fn note_end(&mut self, instance: &str) {
        if self.trials.get(instance).is_some_and(|trial| !trial.passed) {
            self.early_ends.push(instance.to_owned());
        }
        self.forget(instance);
    }

    pub(super) fn forget(&mut self, instance: &str) {
        self.trials.remove(instance);
        self.gone.insert(instance.to_owned());
    }

    /// What shows that the target does not work.
    pub(super) fn failure(&self, fleet: &Fleet, now: Duration, options: &Options) -> Option<Reason> {
        let overdue = |member: &&Member| {
            self.trials.get(&member.instance.id).is_some_and(|trial| {
                // One that got Ready in time is given the time to stay so.
                let grace = if trial.spell.is_some() { options.steady } else { Duration::ZERO };
                now > trial.since + options.ready_timeout + grace
            })
        };
        if let Some(member) = fleet.iter().filter(|member| !member.proven).find(overdue) {
            let instance = member.instance.id.clone();
            return Some(match member.node {
                Some(node) => Reason::NotReady { instance, node: node.name.clone() },
                None => Reason::NotJoined { instance },
            });
        }
        if let Some(instance) = self.early_ends.get(EARLY_ENDS - 1) {
            return Some(Reason::EndedEarly { instance: instance.clone() });
        }
        let patience = options.ready_timeout.min(LAUNCH_TIMEOUT);
        self.short_since.is_some_and(|since| now > since + patience).then_some(Reason::NotLaunched)
    }
}
