//! What is shown before the user is asked: the plan of a new roll, or the state of an unfinished one.

use std::collections::BTreeSet;
use std::fmt;

use nodejoin_roll::{Census, Launch, Lease, Options, Phase, Reason, Record, Shape};
use serde::Serialize;

#[derive(Serialize)]
#[serde(tag = "event", rename = "plan")]
pub(crate) struct Plan<'a> {
    group: &'a str,
    target: &'a Launch,
    settings: &'a Shape,
    /// The version that the group will name.
    version: &'a str,
    instances: &'a Census,
    floor: usize,
    canaries: usize,
    canary_zones: &'a BTreeSet<String>,
    surge: usize,
    steady: u64,
    processes: &'a [String],
    tags: Vec<&'a str>,
}

impl<'a> Plan<'a> {
    pub(crate) fn new(record: &'a Record, instances: &'a Census, options: &Options) -> Self {
        Self {
            group: &record.group,
            target: &record.target,
            settings: &record.original,
            version: &record.aim.version,
            instances,
            floor: record.floor,
            canaries: record.canaries,
            canary_zones: &record.canary_zones,
            surge: options.surge.of(record.original.desired).min(instances.old),
            steady: options.steady.as_secs(),
            processes: &record.processes,
            tags: record.tags.iter().map(|tag| tag.key.as_str()).collect(),
        }
    }

    fn steps(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { canaries, steady, surge, instances, .. } = self;
        match canaries {
            0 => return writeln!(f, "replace  nothing: wait until every instance is Ready"),
            1 => writeln!(f, "canary   one, which must stay Ready for {steady} s before any old node is touched")?,
            _ => writeln!(f, "canary   {canaries}, as the subnets' paths differ; each must stay Ready for {steady} s")?,
        }
        writeln!(f, "replace  {surge} at a time: launch, wait for Ready, cordon, drain, terminate")?;
        match instances.never_joined {
            0 => Ok(()),
            all if all == instances.old && instances.new_ready == 0 => {
                writeln!(
                    f,
                    "warning  no instance of the group is a node of this cluster: is the context the right one?"
                )
            }
            some => writeln!(f, "         {some} never joined, and will go as soon as the canary has passed"),
        }
    }
}

impl fmt::Display for Plan<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, target: Launch { template, version }, instances: Census { old, new, .. }, floor, .. } = self;
        writeln!(f, "Plan: move {old} of the {} instances of {group} to version {version} of {template}.", old + new)?;
        if self.version != self.settings.pointer.version {
            writeln!(f, "group    set its version from {} to {}", self.settings.pointer.version, self.version)?;
        }
        self.steps(f)?;
        writeln!(f, "keep     at least {floor} Ready and schedulable throughout")?;
        let processes = self.processes.iter().map(String::as_str);
        let held: Vec<_> = processes.chain(["scale-in", "the cluster autoscaler"]).collect();
        write!(f, "hold off {}", held.join(", "))
    }
}

#[derive(Serialize)]
#[serde(tag = "event", rename = "status")]
pub(crate) struct Status<'a> {
    group: &'a str,
    target: &'a Launch,
    phase: &'static str,
    holder: Option<&'a str>,
    restoring: Option<&'a Reason>,
    stopped: Option<&'a Reason>,
    instances: Census,
    floor: usize,
    original: &'a Shape,
}

impl<'a> Status<'a> {
    pub(crate) fn new(Lease { holder, record, .. }: &'a Lease, instances: Census) -> Self {
        let (phase, restoring) = match &record.phase {
            Phase::Canary => ("canary", None),
            Phase::Replacing | Phase::Balancing => ("replacing", None),
            Phase::Restoring(reason) => ("restoring", Some(reason)),
        };
        Self {
            group: &record.group,
            target: &record.target,
            phase,
            holder: holder.as_deref(),
            restoring,
            stopped: record.stopped.as_ref(),
            instances,
            floor: record.floor,
            original: &record.original,
        }
    }
}

impl fmt::Display for Status<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { group, target: Launch { template, version }, phase, instances, floor, original, .. } = self;
        writeln!(f, "The roll of {group} to version {version} of {template} is unfinished.")?;
        writeln!(f, "phase    {phase}{}", self.restoring.map(|reason| format!(": {reason}")).unwrap_or_default())?;
        if let Some(holder) = self.holder {
            writeln!(f, "held by  {holder}, which is at work or has died")?;
        }
        if let Some(reason) = self.stopped {
            writeln!(f, "stopped  {reason}")?;
        }
        let Census { new, new_ready, old, serving, .. } = instances;
        writeln!(f, "nodes    {old} old, {new} new ({new_ready} Ready); {serving} schedulable, and {floor} must stay")?;
        let Shape { desired, max, pointer, .. } = original;
        write!(f, "was      desired {desired}, maximum {max}, version {}", pointer.version)
    }
}
