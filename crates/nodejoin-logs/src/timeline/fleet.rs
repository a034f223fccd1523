//! Decides which tracks, from all files, are one node's.

use std::collections::hash_map::Entry as Slot;

use foldhash::HashMap;

use super::track::bears_on_join;
use super::{Entry, Timeline, Track, names};
use crate::rules::{Meaning, Step, clue};
use crate::time::{Elapsed, WallTime};

/// The tracks of one node.
#[derive(Default)]
struct Machine {
    /// The most telling first.
    names: Vec<String>,
    tracks: Vec<Track>,
}

impl Machine {
    fn is_called(&self, name: &str) -> bool {
        let key = names::key(name);
        self.names.iter().any(|own| names::key(own) == key)
    }

    fn cannot_be(&self, name: &str) -> bool {
        !self.is_called(name) && self.names.iter().any(|own| names::conflict(own, name))
    }

    fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.tracks.iter().flat_map(|track| &track.entries)
    }

    fn is_only_listed(&self) -> bool {
        self.tracks.iter().all(|track| track.is_listed)
    }

    fn looks_ready(&self) -> bool {
        self.entries().any(|entry| matches!(entry.observation.meaning(), Some(Meaning::Milestone(Step::Ready))))
            && !self.entries().any(|entry| entry.observation.is_clue(clue::NOT_READY))
    }
}

/// One timeline for each node that the tracks tell of, and always at least one.
pub(crate) fn by_node(tracks: Vec<Track>) -> Vec<Timeline> {
    let mut fleet = Fleet::default();
    let (listed, logged): (Vec<_>, Vec<_>) = tracks.into_iter().partition(|track| track.is_listed);
    let (hosted, hostless): (Vec<_>, Vec<_>) = logged.into_iter().partition(|track| !track.hosts.is_empty());
    let (from_cluster, mut hostless): (Vec<_>, Vec<_>) = hostless.into_iter().partition(Track::is_from_cluster);
    // Those that name their machine go first, so that the others find it.
    hostless.sort_by_key(|track| track.mentioned_name().is_none());
    for track in hosted {
        fleet.add_hosted(track);
    }
    for track in hostless {
        fleet.add_hostless(track);
    }
    fleet.drop_strangers();
    fleet.add_listed(listed);
    fleet.share(from_cluster);
    fleet.machines.into_iter().map(timeline).collect()
}

#[derive(Default)]
struct Fleet {
    machines: Vec<Machine>,
}

impl Fleet {
    fn add(&mut self, machine: Option<usize>, names: impl IntoIterator<Item = String>, track: Track) {
        let index = machine.unwrap_or_else(|| {
            self.machines.push(Machine::default());
            self.machines.len() - 1
        });
        let machine = &mut self.machines[index];
        for name in names {
            if !machine.is_called(&name) {
                machine.names.push(name);
            }
        }
        machine.tracks.push(track);
    }

    fn named(&self, name: &str) -> Option<usize> {
        self.machines.iter().position(|machine| machine.is_called(name))
    }

    /// The machine whose folder, as a collector named it, holds `track`.
    fn owner_of_folder(&self, track: &Track) -> Option<usize> {
        let (folder, name) = names::machine_folder(&track.path)?;
        let is_there = |machine: &Machine| machine.tracks.iter().any(|own| own.path.starts_with(folder));
        self.machines.iter().position(is_there).or_else(|| self.named(name))
    }

    fn add_hosted(&mut self, track: Track) {
        let mut names: Vec<_> = track.hosts.iter().rev().cloned().collect();
        // The first name may be the image builder's, which a whole fleet shares.
        let machine = self.named(&names[0]).or_else(|| {
            let alias = names
                .iter()
                .skip(1)
                .map(String::as_str)
                .chain(track.mentioned_name())
                .find_map(|name| self.named(name));
            alias.or_else(|| self.owner_of_folder(&track)).filter(|&index| !self.machines[index].cannot_be(&names[0]))
        });
        let latest = names[0].clone();
        names.extend(track.mentioned_name().map(str::to_owned));
        names.retain(|name| !names::conflict(name, &latest));
        self.add(machine, names, track);
    }

    /// A file without host names is the machine's that it mentions, or that of the nearest files around it.
    fn add_hostless(&mut self, track: Track) {
        let mentioned = track.mentioned_name().map(str::to_owned);
        let folder_name = names::machine_folder(&track.path).map(|(_, name)| name.to_owned());
        let machine = (self.owner_of_folder(&track))
            .or_else(|| self.named(mentioned.as_ref()?))
            .or_else(|| self.named(track.doubtful_host.as_ref()?))
            .or_else(|| self.only_neighbour(&track, mentioned.as_deref()).filter(|_| folder_name.is_none()));
        let fallback = track.doubtful_host.clone().filter(|_| machine.is_none());
        self.add(machine, mentioned.into_iter().chain(fallback).chain(folder_name), track);
    }

    fn only_neighbour(&self, track: &Track, name: Option<&str>) -> Option<usize> {
        for folder in names::folders(&track.path) {
            let is_near = |machine: &Machine| machine.tracks.iter().any(|own| own.path.starts_with(folder));
            let near: Vec<_> = (0..).zip(&self.machines).filter(|(_, machine)| is_near(machine)).collect();
            let nodes: Vec<_> = near.iter().filter(|(_, machine)| machine.entries().any(bears_on_join)).collect();
            match (&near[..], &nodes[..]) {
                ([], _) => {}
                ([(index, machine)], _) | (_, [(index, machine)]) => {
                    return (!name.is_some_and(|name| machine.cannot_be(name))).then_some(*index);
                }
                _ => return near.iter().find(|(_, machine)| machine.names.is_empty()).map(|(index, _)| *index),
            }
        }
        None
    }

    /// A host that shows no sign of joining is no node, unless a collector took it for one or there is no other.
    fn drop_strangers(&mut self) {
        let is_node = |machine: &Machine| {
            machine.entries().any(bears_on_join)
                || machine.tracks.iter().any(|track| names::machine_folder(&track.path).is_some())
        };
        if self.machines.iter().any(is_node) {
            self.machines.retain(is_node);
        }
    }

    /// Logs without a name are taken to be those of a node that is listed as not Ready. That the listing has Ready
    /// nodes says nothing about them.
    fn add_listed(&mut self, listed: Vec<Track>) {
        let nameless = matches!(&self.machines[..], [only] if only.names.is_empty()).then_some(0);
        for track in listed {
            let is_not_ready = track.entries.iter().any(|entry| entry.observation.is_clue(clue::NOT_READY));
            let machine = track.hosts.iter().find_map(|name| self.named(name));
            let nameless = nameless.filter(|&index| is_not_ready && self.machines[index].names.is_empty());
            self.add(machine.or(nameless), track.hosts.clone(), track);
        }
    }

    /// What controllers and tools say bears on every node that is not Ready, except where it names another.
    fn share(&mut self, from_cluster: Vec<Track>) {
        let is_sole = matches!(&self.machines[..], [only] if !only.is_only_listed());
        let mut was_shared = false;
        for machine in self.machines.iter_mut().filter(|machine| is_sole || !machine.looks_ready()) {
            for mut track in from_cluster.iter().cloned() {
                track.entries.retain(|entry| !entry.name("node").is_some_and(|name| machine.cannot_be(name)));
                machine.tracks.push(track);
            }
            was_shared = true;
        }
        let shows_trouble =
            from_cluster.iter().flat_map(|track| &track.entries).any(|entry| entry.observation.is_trouble());
        if self.machines.is_empty() || (shows_trouble && !was_shared) {
            self.machines.push(Machine { names: Vec::new(), tracks: from_cluster });
        }
    }
}

/// When the boots before the last ended, as far as any one file or pair of files shows.
fn earlier_boots_ended(tracks: &[Track]) -> Option<WallTime> {
    let is_superseded = |end: &WallTime| {
        tracks.iter().filter_map(|track| track.boot).any(|(began, _)| began.since(*end) > Elapsed::ZERO)
    };
    let ends = tracks.iter().flat_map(|track| [track.earlier_boots_ended, track.boot.map(|(_, ended)| ended)]);
    ends.flatten()
        .filter(is_superseded)
        .reduce(|latest, end| if end.since(latest) > Elapsed::ZERO { end } else { latest })
}

fn timeline(machine: Machine) -> Timeline {
    let cut = earlier_boots_ended(&machine.tracks);
    let mut timeline = Timeline {
        name: machine.names.first().cloned(),
        had_earlier_boots: cut.is_some() || machine.tracks.iter().any(|track| track.had_earlier_boots),
        is_only_listed: machine.is_only_listed(),
        ..Timeline::default()
    };
    let mut index: HashMap<_, usize> = HashMap::default();
    for track in machine.tracks {
        let is_before_cut =
            |time: Option<WallTime>| time.zip(cut).is_some_and(|(time, cut)| time.since(cut) <= Elapsed::ZERO);
        if is_before_cut(track.boot.map(|(_, ended)| ended)) {
            continue;
        }
        timeline.speakers.extend(track.speakers);
        for entry in track.entries.into_iter().filter(|entry| !is_before_cut(entry.spans[0].last.stamp.wall)) {
            match index.entry((entry.observation.clone(), entry.speaker.clone())) {
                Slot::Occupied(slot) => Entry::merge(&mut timeline.entries[*slot.get()], entry),
                Slot::Vacant(slot) => {
                    slot.insert(timeline.entries.len());
                    timeline.entries.push(entry);
                }
            }
        }
    }
    timeline
}
