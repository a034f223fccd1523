//! Follows each machine of one file through its changes of name, and keeps its last boot.

use std::rc::Rc;

use foldhash::HashSet;

use super::segment::{Opening, Segment};
use super::{Entry, names};
use crate::rules::{Meaning, Role, Speaker, Step, clue};
use crate::time::WallTime;

/// What one file shows of one machine's last boot.
#[derive(Clone, Debug)]
pub(crate) struct Track {
    pub(super) path: Rc<str>,
    /// The names in its lines' headers, the latest last.
    pub(super) hosts: Vec<String>,
    /// A name in the headers of lines that may be another machine's.
    pub(super) doubtful_host: Option<String>,
    /// `kubectl` printed it; the machine itself did not.
    pub(super) is_listed: bool,
    pub(super) entries: Vec<Entry>,
    pub(super) speakers: HashSet<Speaker>,
    /// Its first and last time, if it has a boot from the start.
    pub(super) boot: Option<(WallTime, WallTime)>,
    pub(super) had_earlier_boots: bool,
    pub(super) earlier_boots_ended: Option<WallTime>,
}

impl Track {
    fn new(path: &Rc<str>, segments: Vec<Segment>) -> Self {
        let is_whole_boot = segments.iter().any(|segment| segment.opening.is_some());
        let named = |is_sure| segments.iter().filter(move |own| (own.host_is_node || is_whole_boot) == is_sure);
        let hosts = named(true).filter_map(|segment| segment.host.clone()).collect();
        let doubtful_host = named(false).rev().find_map(|segment| segment.host.clone());
        let opens_boot = segments.first().is_some_and(|segment| segment.opening.is_some());
        let began = segments.iter().find_map(|segment| segment.span?.first.stamp.wall);
        let boot = began.zip(ended(&segments)).filter(|_| opens_boot);
        let (mut entries, mut speakers) = (Vec::new(), HashSet::default());
        for segment in segments {
            entries.extend(segment.entries);
            speakers.extend(segment.speakers);
        }
        let path = path.clone();
        Self {
            path,
            hosts,
            doubtful_host,
            is_listed: false,
            entries,
            speakers,
            boot,
            had_earlier_boots: false,
            earlier_boots_ended: None,
        }
    }

    pub(super) fn listed(path: &Rc<str>, segment: Segment) -> Self {
        Self { is_listed: true, hosts: segment.host.iter().cloned().collect(), ..Self::new(path, vec![segment]) }
    }

    /// The name that the machine gives itself within its messages.
    pub(super) fn mentioned_name(&self) -> Option<&str> {
        let own = |entry: &&Entry| entry.observation.is_clue(clue::HOSTNAME) || entry.speaker.is(Role::Kubelet);
        self.entries
            .iter()
            .rev()
            .filter(own)
            .filter_map(|entry| entry.name("node"))
            .find(|name| !names::is_placeholder(name))
    }

    /// Whether it looks at nodes from outside, and so may bear on any of them. So may lines of unknown origin.
    pub(super) fn is_from_cluster(&self) -> bool {
        let is_outside = |entry: &Entry| entry.speaker.is(Role::Controller) || entry.speaker == Speaker::Unknown;
        let mut telling = self.entries.iter().filter(|entry| bears_on_join(entry)).peekable();
        let is_outside = match telling.peek() {
            Some(_) => telling.all(is_outside),
            None => {
                self.speakers.iter().any(|speaker| speaker.is(Role::Controller))
                    || !self.speakers.iter().any(Speaker::is_on_node)
            }
        };
        is_outside && names::machine_folder(&self.path).is_none()
    }
}

/// Whether `entry` shows trouble, or progress that only a joining machine makes.
pub(super) fn bears_on_join(entry: &Entry) -> bool {
    let is_strangers_call = entry.observation.meaning().is_none() && matches!(entry.speaker, Speaker::Stranger(_));
    (entry.observation.is_trouble() && !is_strangers_call)
        || entry.speaker.is(Role::Kubelet)
        || matches!(entry.observation.meaning(), Some(Meaning::Milestone(step)) if step.implies(Step::Bootstrap))
}

fn ended(segments: &[Segment]) -> Option<WallTime> {
    segments.iter().rev().find_map(|segment| segment.span?.last.stamp.wall)
}

pub(super) fn last_boots(path: &Rc<str>, mut segments: Vec<Segment>) -> Vec<Track> {
    forget_passers_by(&mut segments);
    let mut machines: Vec<Vec<Segment>> = Vec::new();
    let mut previous = 0;
    for segment in segments.into_iter().filter(|segment| segment.span.is_some()) {
        let key = segment.host.as_deref().map(names::key);
        let has_name = |machine: &Vec<Segment>| {
            key.is_some() && machine.iter().any(|own| own.host.as_deref().map(names::key) == key)
        };
        let is_renamed = || {
            machines
                .get(previous)
                .and_then(|own| own.iter().rfind(|last| last.host.is_some()).or(own.last()))
                .filter(|last| goes_on_as(last, &segment))
                .map(|_| previous)
        };
        previous = machines.iter().rposition(has_name).or_else(is_renamed).unwrap_or(machines.len());
        match machines.get_mut(previous) {
            Some(machine) => machine.push(segment),
            None => machines.push(vec![segment]),
        }
    }
    machines.into_iter().map(|machine| last_boot(path, machine)).collect()
}

/// Lines without a host are filed under the last host seen. If that one is no node, they go back to one that is.
fn forget_passers_by(segments: &mut [Segment]) {
    let key = |segment: &Segment| segment.host.as_deref().map(names::key);
    let is_sure = |segment: &&Segment| segment.host_is_node || segment.opening.is_some();
    let nodes: HashSet<_> = segments.iter().filter(is_sure).filter_map(key).collect();
    let mut doubtful = None;
    for segment in segments.iter_mut().filter(|segment| key(segment).is_some_and(|key| !nodes.contains(&key))) {
        // With no node in the file, the first name is the best there is.
        if !nodes.is_empty() || *doubtful.get_or_insert(key(segment)) != key(segment) {
            segment.host = None;
        }
    }
}

/// Whether `next` is the machine of `last` under another name, and not the next machine of a paste or a merged log.
fn goes_on_as(last: &Segment, next: &Segment) -> bool {
    let Some((old, new)) = last.host.as_ref().zip(next.host.as_ref()) else { return true };
    let interleave = last.span.zip(next.span).is_some_and(|(last, next)| last.last.record > next.first.record);
    match next.opening {
        Some(Opening::Reboot) => true,
        Some(Opening::FirstLine) => false,
        // An image boots under its builder's name.
        None => !interleave && !last.ran_kubelet() && (last.opening.is_some() || !names::conflict(old, new)),
    }
}

fn last_boot(path: &Rc<str>, mut segments: Vec<Segment>) -> Track {
    let start_of_last =
        |segments: &[Segment]| segments.iter().rposition(|segment| segment.opening.is_some()).unwrap_or(0);
    let mut start = start_of_last(&segments);
    // A machine that panics and restarts is cut off in the middle of yet another attempt.
    let before = start_of_last(&segments[..start]);
    let entries = |range: std::ops::Range<usize>| segments[range].iter().flat_map(|segment| &segment.entries);
    let stops_boot = |entry: &Entry| matches!(entry.observation.meaning(), Some(Meaning::Fault(fault)) if fault.blocks == Step::Boot);
    let got_further = |entry: &Entry| {
        bears_on_join(entry) || matches!(entry.observation.meaning(), Some(Meaning::Milestone(Step::Boot)))
    };
    if entries(before..start).any(stops_boot) && !entries(start..segments.len()).any(got_further) {
        segments.truncate(start);
        start = before;
    }
    let mut track = Track::new(path, segments.split_off(start));
    if track.hosts.is_empty() {
        track.hosts.extend(segments.iter().rev().find_map(|segment| segment.host.clone()));
    }
    track.had_earlier_boots = segments.iter().any(|segment| !segment.entries.is_empty());
    track.earlier_boots_ended = ended(&segments);
    track
}
