//! Files the observations of one file under their host and boot.

use std::collections::BTreeMap;
use std::io;
use std::rc::Rc;

use foldhash::HashMap;
use nodejoin_core::Text;

use super::entry::{Log, Moment};
use super::segment::{Line, Opening, Segment};
use super::{Surroundings, Track, boots, names};
use crate::notice::{Collector, Notice};
use crate::observe::{Heard, Listener, Observation, Observer, normalise};
use crate::read::{Header, Record, Sink};
use crate::rules::{Role, Speaker, clue};

/// The most hosts and boots that one file may hold.
const MOST_SEGMENTS: usize = 5000;

pub(crate) struct Recorder<'o, 'r> {
    listener: Listener<'o, 'r>,
    notices: Collector,
    path: Rc<str>,
    shown_path: Text,
    is_pod_log: bool,
    now: Moment,
    logged: Logged,
    listed: Listed,
    surroundings: Option<&'o mut Surroundings>,
}

impl<'o, 'r> Recorder<'o, 'r> {
    pub(crate) fn new(observer: &'o mut Observer<'r>, path: &str, file: usize) -> Self {
        Self {
            listener: Listener::new(observer),
            notices: Collector::new(),
            path: path.into(),
            shown_path: Text::new(path),
            is_pod_log: names::is_dumped_pod_log(path),
            now: Moment { log: Log { file, part: 0 }, ..Moment::default() },
            logged: Logged::default(),
            listed: Listed::default(),
            surroundings: None,
        }
    }

    pub(crate) fn keeping(self, surroundings: Option<&'o mut Surroundings>) -> Self {
        Self { surroundings: surroundings.map(Surroundings::start_file), ..self }
    }

    pub(crate) fn has_records(&self) -> bool {
        self.now.record > 0
    }

    pub(crate) fn check_limits(&self) -> io::Result<()> {
        if self.is_full() {
            return Err(io::Error::other(format!(
                "it holds more than {MOST_SEGMENTS} hosts and boots, which is the limit"
            )));
        }
        Ok(())
    }

    fn is_full(&self) -> bool {
        self.logged.segments.len() + self.listed.nodes.len() > MOST_SEGMENTS
    }

    pub(crate) fn tracks_so_far(&self) -> Vec<Track> {
        boots::last_of_each_machine(&self.path, self.logged.segments.clone())
    }

    fn file_notice(&mut self, notice: Notice, line: Option<u64>, record: &Record<'_>) {
        self.logged.turn_to(record.header.machine().or(notice.node.as_deref().map(str::as_bytes)));
        let segment = self.logged.current();
        segment.hear(&Speaker::Unknown, self.now);
        segment.add_notice(notice, &self.shown_path, line, record);
    }

    pub(crate) fn into_tracks(self) -> Vec<Track> {
        let mut tracks = boots::last_of_each_machine(&self.path, self.logged.segments);
        tracks.extend(self.listed.nodes.into_values().map(|segment| Track::listed(&self.path, segment)));
        tracks
    }
}

impl Sink for Recorder<'_, '_> {
    fn record(&mut self, record: &Record<'_>) {
        if record.text.trim_ascii().is_empty() || self.is_full() {
            return;
        }
        let in_pod;
        let record = if self.is_pod_log {
            in_pod = Record { header: Header { from_pod: true, ..record.header }, ..*record };
            &in_pod
        } else {
            record
        };
        if let Some(surroundings) = &mut self.surroundings {
            surroundings.pass(record);
        }
        self.now.record += 1;
        self.now.stamp = record.header.stamp;
        let (opens_notice, notice) = self.notices.take(record.line, record.text);
        if let Some((line, notice)) = notice {
            return self.file_notice(notice, line, record);
        } else if opens_notice {
            return;
        }
        let Heard { speaker, is_prompt, message, observations } = self.listener.hear(record);
        let line =
            Line { file: &self.shown_path, record: Record { message, ..*record }, speaker: &speaker, moment: self.now };
        if is_prompt || record.header.program.is_some() {
            self.listed.section = None;
        }
        self.logged.turn_to(record.header.machine());
        for observation in observations {
            self.logged.notice_boot(observation, record);
            let new = match self.listed.subject_of(observation) {
                Some(segment) => segment.add(observation, &line),
                None => self.logged.current().add(observation, &line),
            };
            if let Some((entry, surroundings)) = new.zip(self.surroundings.as_mut()) {
                surroundings.keep(entry);
            }
        }
        self.now.log.part = self.logged.retellings;
        let segment = self.logged.current();
        segment.hear(&speaker, self.now);
        segment.host_is_node |= record.header.instance.is_some()
            || (record.header.host.is_some() && !matches!(speaker.role(), None | Some(Role::Os | Role::Bystander)));
    }

    fn reboot(&mut self) {
        self.logged.open.clear();
        self.logged.mark = None;
        self.logged.start(None, Some(Opening::Reboot));
    }
}

/// The segments of the hosts that wrote the file.
#[derive(Default)]
struct Logged {
    segments: Vec<Segment>,
    /// For each host, the segment of its latest boot.
    open: HashMap<String, usize>,
    /// Lines without a host go where the last line went.
    current: usize,
    current_host: Vec<u8>,
    /// The latest segment's mark, unless a boot has started since.
    mark: Option<String>,
    /// How often a boot's mark came again, and with it another log of that boot.
    retellings: u8,
}

impl Logged {
    fn current(&mut self) -> &mut Segment {
        if self.segments.is_empty() {
            self.start(None, None);
        }
        &mut self.segments[self.current]
    }

    fn start(&mut self, host: Option<String>, opening: Option<Opening>) {
        self.current = self.segments.len();
        self.current_host.clear();
        if let Some(host) = &host {
            self.open.insert(names::key(host), self.current);
        }
        self.segments.push(Segment::new(host, opening));
    }

    fn turn_to(&mut self, host: Option<&[u8]>) {
        let Some(host) = host.filter(|host| *host != self.current_host) else { return };
        let name = String::from_utf8_lossy(host);
        let is_nameless = self.current().host.is_none();
        if names::is_placeholder(&name) {
            if !is_nameless {
                self.start(None, None);
            }
        } else if is_nameless {
            // What came before the machine had a name is its own.
            self.open.insert(names::key(&name), self.current);
            self.current().host = Some(name.into_owned());
        } else if let Some(&open) = self.open.get(&names::key(&name)) {
            self.current = open;
        } else {
            self.start(Some(name.into_owned()), None);
        }
        host.clone_into(&mut self.current_host);
    }

    fn notice_boot(&mut self, observation: &Observation, record: &Record<'_>) {
        if observation.is_clue(clue::BOOT_START) {
            self.mark = None;
            let is_fresh = self.current().entries.is_empty();
            self.open_boot(is_fresh);
        } else if observation.is_clue(clue::ONCE_A_BOOT) {
            let mark = boot_mark(observation, record);
            if self.segments.iter().any(|segment| segment.mark.as_ref() == Some(&mark)) {
                self.retellings = self.retellings.saturating_add(1);
            }
            if self.mark.replace(mark.clone()).is_some_and(|earlier| earlier != mark) {
                // Going back to `localhost` was the start of this boot.
                let is_fresh = self.current().host.is_none() && self.current().mark.is_none();
                self.open_boot(is_fresh);
            }
            self.current().mark = Some(mark);
        }
    }

    fn open_boot(&mut self, with_current_segment: bool) {
        if with_current_segment {
            self.current().opening.get_or_insert(Opening::FirstLine);
        } else {
            let host = self.current().host.clone();
            self.start(host, Some(Opening::FirstLine));
        }
    }
}

/// The start of a line that a boot prints once, through its date. The end may be cut, or run into another line.
fn boot_mark(observation: &Observation, record: &Record<'_>) -> String {
    const WORDS: usize = 11;
    let message = normalise(record.message);
    let start = message.get(observation.at..).unwrap_or_default();
    start.split_inclusive(' ').take(WORDS).flat_map(str::chars).take(200).collect()
}

/// The segments of the nodes that `kubectl` printed.
#[derive(Default)]
struct Listed {
    nodes: BTreeMap<String, Segment>,
    /// The node that the lines are now describing.
    section: Option<String>,
}

impl Listed {
    fn subject_of(&mut self, observation: &Observation) -> Option<&mut Segment> {
        if let Some(section) = observation.names.get("section") {
            self.section = Some(section.to_owned());
        }
        let name = observation.names.get("listed").or(self.section.as_deref())?;
        Some(self.nodes.entry(names::key(name)).or_insert_with(|| Segment::new(Some(name.to_owned()), None)))
    }
}
