//! What systemd did: which unit a fault brought down, and whether the kubelet was left dead.

use std::cmp::Ordering;

use nodejoin_core::Cause;

use super::trouble::{Fault, Symptom, Trouble};
use crate::rules::{Meaning, Role, Speaker, Step, UnitEvent};
use crate::timeline::Entry;

/// systemd reports a unit's failure within this many records of the unit's last words.
const NEARBY: u64 = 10;

const FOR_GOOD: &str = "For good, run a step that can fail as the kubelet's `ExecStartPre=`, under `Restart=always`.";

/// A unit, by its name or, as older systemd and the console give it, by its description.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Unit<'t> {
    Kubelet,
    Runtime(&'t str),
    Other(&'t str),
}

impl<'t> Unit<'t> {
    fn of(entry: &'t Entry) -> Option<Self> {
        let name = entry.name("unit")?;
        let stem = name.trim_end_matches(".service");
        Some(match stem.to_ascii_lowercase().as_str() {
            "kubelet"
            | "kubernetes kubelet"
            | "kubernetes kubelet server"
            | "kubelet: the kubernetes node agent"
            | "kubelet via hyperkube aci"
            | "snap.kubelet-eks.daemon"
            | "service for snap application kubelet-eks.daemon" => Self::Kubelet,
            "containerd" | "containerd container runtime" => Self::Runtime("containerd"),
            "docker" | "docker application container engine" => Self::Runtime("docker"),
            "crio" | "container runtime interface for oci (cri-o)" => Self::Runtime("crio"),
            _ => Self::Other(stem),
        })
    }

    fn runs(self, speaker: &Speaker) -> bool {
        match self {
            Self::Kubelet => speaker.is(Role::Kubelet),
            Self::Runtime(name) | Self::Other(name) => {
                speaker.name().is_some_and(|own| own.trim_end_matches(".sh") == name)
            }
        }
    }
}

/// The name by which the user knows the unit of a unit event.
pub(super) fn unit_name(entry: &Entry) -> &str {
    entry.name("unit").unwrap_or("a unit")
}

pub(super) fn has_unit_name(entry: &Entry) -> bool {
    !unit_name(entry).contains(' ') && unit_name(entry).contains('.')
}

#[derive(Clone, Copy)]
struct Event<'t> {
    unit: Unit<'t>,
    what: UnitEvent,
    entry: &'t Entry,
}

pub(super) struct Units<'t>(Vec<Event<'t>>);

impl<'t> Units<'t> {
    pub(super) fn of(entries: &[&'t Entry]) -> Self {
        let event = |&entry: &&'t Entry| match entry.observation.meaning()? {
            Meaning::Unit(what) => Some(Event { unit: Unit::of(entry)?, what: *what, entry }),
            _ => None,
        };
        Self(entries.iter().filter_map(event).collect())
    }

    fn all(&self, what: UnitEvent) -> impl Iterator<Item = Event<'t>> {
        self.0.iter().copied().filter(move |event| event.what == what)
    }

    fn followed_by(&self, event: Event<'_>, what: UnitEvent) -> bool {
        self.all(what).any(|later| later.unit == event.unit && later.entry.ended_after(event.entry))
    }

    /// Whether the unit's failure is the last that is known of it. Older systemd names a unit when it fails but only
    /// describes it when it starts; the description is in the failure's next line.
    fn stays_down(&self, failure: Event<'_>) -> bool {
        let is_same = |other: &Event<'_>| {
            let gap = other.entry.records_after(failure.entry).or(failure.entry.records_after(other.entry));
            other.unit == failure.unit
                || (gap.is_some_and(|gap| gap <= 2) && has_unit_name(other.entry) != has_unit_name(failure.entry))
        };
        let failures = || self.all(UnitEvent::Failed).filter(is_same);
        let is_recovery = |start: Event<'_>| {
            start.entry.ended_after(failure.entry)
                && failures().any(|named| named.unit == start.unit)
                && !failures().any(|failed| failed.entry.ended_after(start.entry))
        };
        !self.all(UnitEvent::Started).any(is_recovery)
    }

    pub(super) fn kubelet_died_after(&self, entry: &Entry) -> bool {
        let mut failures = self.all(UnitEvent::Failed).filter(|failure| failure.unit == Unit::Kubelet);
        failures.any(|failure| {
            failure.entry.ended_after(entry) && (failure.entry.evidence.count > 1 || self.stays_down(failure))
        })
    }

    /// Whether `failure` is that of the kubelet, the runtime, or a unit that took either down.
    pub(super) fn stops_kubelet(&self, failure: &Entry) -> bool {
        let is_essential = |unit| !matches!(unit, Unit::Other(_));
        let mut dependants = self.all(UnitEvent::DependencyFailed).filter(|dependant| is_essential(dependant.unit));
        Unit::of(failure).is_some_and(is_essential)
            || dependants.any(|dependant| dependant.entry.records_after(failure).is_some_and(|gap| gap <= NEARBY))
    }

    /// The failure of the unit in which `fault` was said.
    pub(super) fn failure_over(&self, fault: &Entry) -> Option<&'t Entry> {
        let has_own_unit =
            matches!(fault.speaker.role(), Some(Role::Kubelet | Role::Os | Role::Controller | Role::ControlPlane));
        let gap = |failure: &Event<'_>| match failure.entry.records_after(fault) {
            _ if failure.unit.runs(&fault.speaker) => Some(0),
            gap => gap.filter(|gap| (1..=NEARBY).contains(gap) && !has_own_unit),
        };
        let failures = self.all(UnitEvent::Failed).filter_map(|failure| Some((gap(&failure)?, failure.entry)));
        failures.min_by_key(|(gap, failure)| (!has_unit_name(failure), *gap)).map(|(_, failure)| failure)
    }

    /// Whether the unit in which `fault` was said succeeded later. For the kubelet and the runtime "Started" shows only
    /// that the process was executed, so their own milestones decide.
    pub(super) fn recovered_from(&self, fault: &Fault<'_>) -> bool {
        let is_step = |event: &Event<'_>| matches!(event.unit, Unit::Other(_));
        match self.0.iter().find(|event| fault.failed_unit.is_some_and(|failure| std::ptr::eq(failure, event.entry))) {
            Some(failure) => fault.cause != Cause::DependencyDead && is_step(failure) && !self.stays_down(*failure),
            None => (self.all(UnitEvent::Started).filter(is_step)).any(|start| {
                start.unit.runs(&fault.entry.speaker) && fault.is_call() && start.entry.ended_after(fault.entry)
            }),
        }
    }

    pub(super) fn troubles(&self) -> Vec<Trouble<'t>> {
        let mut troubles = Vec::new();
        for &event in &self.0 {
            let was_retried =
                || self.followed_by(event, UnitEvent::Started) || self.followed_by(event, UnitEvent::Starting);
            match (event.unit, event.what) {
                (Unit::Kubelet, UnitEvent::DependencyFailed) if !was_retried() => {
                    troubles.push(self.dead_kubelet(event.entry));
                }
                (Unit::Kubelet, UnitEvent::StartLimit) if !was_retried() => {
                    troubles
                        .push(kubelet_symptom(event.entry, "the kubelet failed too often, and systemd gave up on it"));
                }
                (Unit::Kubelet, UnitEvent::Failed) => {
                    troubles.push(kubelet_symptom(event.entry, "the kubelet's unit failed"));
                }
                (Unit::Runtime(name), UnitEvent::Failed) if self.stays_down(event) => {
                    troubles.push(Trouble::Fault(Fault {
                        is_wrapper: true,
                        fix: Some(format!("Read why with `journalctl -b -u {name}`.")),
                        ..Fault::new(
                            event.entry,
                            Cause::Runtime,
                            Step::Kubelet,
                            format!("{name}.service failed and stayed down"),
                        )
                    }));
                }
                _ => {}
            }
        }
        troubles
    }

    /// systemd never retries a start job whose dependency failed, even once the dependency has recovered.
    fn dead_kubelet(&self, entry: &'t Entry) -> Trouble<'t> {
        let before = self.all(UnitEvent::Failed).filter(|failure| failure.unit != Unit::Kubelet);
        let before = before
            .filter_map(|failure| Some((entry.records_after(failure.entry).filter(|gap| *gap <= NEARBY)?, failure)));
        let required =
            before.min_by_key(|(gap, failure)| (!has_unit_name(failure.entry), *gap)).map(|(_, failure)| failure);
        // Only the first and last of a unit's failures are kept, and a runtime that restarts has many between them.
        let is_failing_runtime = |failure: &Event<'_>| {
            matches!(failure.unit, Unit::Runtime(_))
                && failure.entry.began_relative_to(entry).is_some_and(Ordering::is_lt)
        };
        let required = required.or_else(|| self.all(UnitEvent::Failed).find(is_failing_runtime));
        let (message, fix) = match required.map(|failure| (unit_name(failure.entry), self.stays_down(failure))) {
            Some((name, false)) => (
                format!(
                    "{name} failed and then recovered, but the kubelet requires it and systemd did not try the kubelet again"
                ),
                format!("Run `systemctl restart kubelet` now. {FOR_GOOD}"),
            ),
            Some((name, true)) => (
                format!("the kubelet requires {name}, which failed, and systemd will not try the kubelet again"),
                format!("Once {name} works, run `systemctl restart kubelet`. {FOR_GOOD}"),
            ),
            None => (
                "a unit that the kubelet requires failed, and systemd will not try the kubelet again".to_owned(),
                format!("Find it with `systemctl --failed`, and restart it and the kubelet. {FOR_GOOD}"),
            ),
        };
        Trouble::Fault(Fault {
            is_wrapper: true,
            fix: Some(fix),
            failed_unit: required.map(|failure| failure.entry),
            ..Fault::new(entry, Cause::DependencyDead, Step::Kubelet, message)
        })
    }
}

fn kubelet_symptom<'t>(entry: &'t Entry, message: &str) -> Trouble<'t> {
    use Cause::{HostSetup, ImageMissing, IptablesLock, KubeletConfig, Registry, Runtime, ScriptFailed};
    Trouble::Symptom(Symptom {
        entry,
        causes: vec![KubeletConfig, HostSetup, Runtime, IptablesLock, ScriptFailed, Registry, ImageMissing],
        blocks: Step::Kubelet,
        message: message.to_owned(),
        next: Some("journalctl -b -u kubelet --no-pager".to_owned()),
    })
}
