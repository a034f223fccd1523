//! The last word of a run, and what to do next.

use std::fmt;

use nodejoin_roll::{Census, Group, Life, Node, Outcome, Reason, Record};
use nodejoin_roll_driver::{Update, UpdateStatus};
use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "event", rename = "end")]
pub(crate) struct Ending<'a> {
    group: &'a str,
    version: u64,
    #[serde(flatten)]
    outcome: Outcome,
    instances: Option<Census>,
    advice: Vec<String>,
}

impl<'a> Ending<'a> {
    /// `command` reaches the group again.
    pub(crate) fn new(
        record: &'a Record,
        outcome: Outcome,
        command: &str,
        last_look: Option<(&Group, &[Node])>,
    ) -> Self {
        let instances = last_look.map(|(group, nodes)| Census::of(group, nodes, &record.target));
        let look = last_look.map(|(group, _)| group).zip(instances.as_ref());
        let advice = match &outcome {
            Outcome::Done => after_success(record),
            Outcome::Restored(reason) => {
                look.map(|look| after_restore(record, reason, command, look)).unwrap_or_default()
            }
            Outcome::Stopped(reason) => after_stop(reason, command, look.map(|(group, _)| group)),
        };
        Self { group: &record.group, version: record.target.version, outcome, instances, advice }
    }
}

fn after_success(record: &Record) -> Vec<String> {
    let (before, now) = (&record.original.pointer.version, &record.aim.version);
    let advice = format!("The group now names version {now}, not {before}. Set that wherever the group is declared.");
    (before != now).then_some(advice).into_iter().collect()
}

fn after_restore(record: &Record, reason: &Reason, command: &str, (group, census): (&Group, &Census)) -> Vec<String> {
    let target = record.target.version;
    let mut advice = vec![format!("Instances now: {} old, {} on version {target}.", census.old, census.new)];
    let still_launches_it = reason.blames_target() && group.launches == record.target;
    if still_launches_it {
        let through = match group.shape.pointer.version.as_str() {
            alias @ ("$Latest" | "$Default") => format!("follows {alias}, which is"),
            _ => "still names".to_owned(),
        };
        advice.push(format!("The group {through} version {target}, so its next scale-out will fail too."));
    }
    advice.extend(census.last_good_version.and_then(|good| match (still_launches_it, census.new) {
        (true, _) => Some(format!("To pin the last good version: {command} --to-version {good}")),
        (false, 1..) => Some(format!("To take the new ones back: {command} --to-version {good}")),
        (false, 0) => None,
    }));
    advice
}

fn after_stop(reason: &Reason, command: &str, group: Option<&Group>) -> Vec<String> {
    let mut advice = Vec::new();
    let live = |group: &Group| group.instances.iter().filter(|instance| instance.life != Life::Leaving).count();
    if group.is_some_and(|group| live(group) > group.shape.desired) {
        advice.push("The group wants fewer instances than it has, so they stay protected from scale-in.".to_owned());
    }
    match reason {
        Reason::Retargeted { .. } => advice.push("The group no longer launches this roll's target.".to_owned()),
        Reason::Changed { .. } => advice.push("To keep that change and resume, run the same command again.".to_owned()),
        _ => advice.push("To resume, run the same command again.".to_owned()),
    }
    advice.push(format!("To end the roll and restore the group: {command} --abort"));
    advice
}

impl fmt::Display for Ending<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, version, .. } = self;
        match &self.outcome {
            Outcome::Done => write!(f, "Done: every instance of {group} is on version {version} and Ready.")?,
            Outcome::Restored(reason) => write!(f, "Restored {group}: {reason}.")?,
            Outcome::Stopped(reason) => write!(f, "Stopped: {reason}.")?,
        }
        self.advice.iter().try_for_each(|line| write!(f, "\n{line}"))
    }
}

/// The same for an update of EKS's.
#[derive(Serialize)]
#[serde(tag = "event", rename = "update-end")]
pub(crate) struct UpdateEnding<'a> {
    update: &'a str,
    outcome: &'static str,
    errors: Vec<String>,
    #[serde(skip)]
    headline: &'static str,
}

impl<'a> UpdateEnding<'a> {
    pub(crate) fn new(update: &'a Update) -> Self {
        let (outcome, headline) = match update.status {
            UpdateStatus::Successful => ("done", "Done: EKS reports that the update succeeded."),
            UpdateStatus::Failed => ("failed", "EKS's update failed."),
            UpdateStatus::InProgress => ("running", "EKS goes on with the update. The same command watches it again."),
        };
        let errors = update.errors.iter().map(|error| format!("{}: {}", error.code, error.message)).collect();
        Self { update: &update.id, outcome, errors, headline }
    }
}

impl fmt::Display for UpdateEnding<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.headline)?;
        self.errors.iter().try_for_each(|error| write!(f, "\n{error}"))
    }
}
