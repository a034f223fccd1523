//! The roll of an Auto Scaling group.

use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use nodejoin_cloud::live::Kubernetes;
use nodejoin_core::Verdict;
use nodejoin_roll::{Census, Error, Event, Intent, Lease, Outcome, Port, Reason, Record, holdouts};
use nodejoin_roll_driver::{Driver, Observer};

use super::{Job, run_id};
use crate::output::roll::{Ending, Notice, Plan, Status};

impl Observer for Job<'_> {
    fn tell(&mut self, event: &Event) {
        self.printer.progress(event);
    }

    fn failed(&mut self, failure: &Reason) {
        // Why a group ends an instance as it starts is in the group's activities.
        self.diagnose(failure.instance().filter(|_| !matches!(failure, Reason::EndedEarly { .. })));
    }
}

type Cloud<'a> = Driver<'a, Job<'a>>;

pub(super) fn run(job: Job, name: &str) -> anyhow::Result<Verdict> {
    let Job { arguments, session, printer, .. } = job;
    let client = session.kubernetes(&arguments.kube, Duration::from_secs(arguments.aws.call_timeout))?;
    let job = Job { kubernetes: Kubernetes::Given(&client), ..job };
    let mut cloud = Driver::new(session, name, client.clone(), job);
    match cloud.lease().context("nothing was changed")? {
        Some(lease) => go_on(job, &mut cloud, &lease),
        None if arguments.status || arguments.abort => {
            // A misspelt name must not pass for a group at rest.
            cloud.group()?;
            printer.block(&Notice::NoRoll { group: name.to_owned() });
            Ok(Verdict::Pass)
        }
        None => begin(job, &mut cloud, name),
    }
}

fn begin(job: Job, cloud: &mut Cloud, name: &str) -> anyhow::Result<Verdict> {
    let (arguments, options) = (job.arguments, job.arguments.options());
    let (group, nodes) = (cloud.group()?, cloud.nodes()?);
    let version = arguments.to_version.map(|version| cloud.version(&group, &version.to_string())).transpose()?;
    let record = nodejoin_roll::begin(&group, &nodes, version, cloud.canary_zones(&group));
    let record = record.with_context(|| format!("{name} cannot be rolled"))?;
    if let Some(obstacle) = cloud.obstacle()? {
        bail!("{name} cannot be rolled: {obstacle}");
    }
    let census = Census::of(&group, &nodes, &record.target);
    if census.old == 0 && census.new_ready == group.shape.desired && record.aim == group.shape.pointer {
        job.printer.block(&Notice::UpToDate { group: name.to_owned(), version: record.target.version });
        return Ok(Verdict::Pass);
    }
    if !job.passes_check(Some(record.target.version))? {
        return Ok(Verdict::Fail);
    }
    job.printer.block(&Plan::new(&record, &census, &options));
    let pods = holdouts(&cloud.pods_of_all(&census.old_nodes)?, options.eviction);
    if !pods.is_empty() {
        job.printer.block(&Notice::Undrainable { pods });
        return Ok(Verdict::Fail);
    }
    if !job.may_act("Start?")? {
        return Ok(Verdict::Pass);
    }
    work(job, cloud, &record, Intent::Begin(Box::new(record.clone())))
}

fn go_on(job: Job, cloud: &mut Cloud, lease: &Lease) -> anyhow::Result<Verdict> {
    let (arguments, record) = (job.arguments, &lease.record);
    let target = record.target.version;
    ensure!(
        arguments.to_version.is_none_or(|version| version == target),
        "a roll to version {target} is unfinished: resume it without --to-version, or end it with --abort"
    );
    job.printer.block(&Status::new(lease, Census::of(&cloud.group()?, &cloud.nodes()?, &record.target)));
    let (question, intent) =
        if arguments.abort { ("Restore the group?", Intent::Abort) } else { ("Resume?", Intent::Resume) };
    if arguments.status || !job.may_act(question)? {
        return Ok(Verdict::Undetermined);
    }
    work(job, cloud, record, intent)
}

fn work(job: Job, cloud: &mut Cloud, record: &Record, intent: Intent) -> anyhow::Result<Verdict> {
    let user = std::env::var("USER").unwrap_or_else(|_| "nodejoin".to_owned());
    let holder = format!("{user}/{}", run_id());
    let outcome = nodejoin_roll::run(cloud, &holder, intent, job.arguments.options()).map_err(|error| match error {
        Error::Trouble(trouble) => {
            anyhow!("{trouble}\nThe roll may be unfinished: --status tells, and --abort restores.")
        }
        error => error.into(),
    })?;
    let verdict = match &outcome {
        Outcome::Done => Verdict::Pass,
        Outcome::Restored(_) if job.arguments.abort => Verdict::Pass,
        Outcome::Stopped(Reason::Interrupted) => Verdict::Undetermined,
        Outcome::Restored(_) | Outcome::Stopped(_) => Verdict::Fail,
    };
    // The outcome stands even if this last look fails.
    let last_look = cloud.group().ok().zip(cloud.nodes().ok());
    let last_look = last_look.as_ref().map(|(group, nodes)| (group, &nodes[..]));
    job.printer.block(&Ending::new(record, outcome, &job.arguments.command(&record.group), last_look));
    Ok(verdict)
}
