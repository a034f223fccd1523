//! `boot run`: looks, revives, announces, and ends when the node is Ready or the deadline is over.

use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{fs, thread};

use nodejoin_core::{Text, Verdict};
use nodejoin_logs::{Outlook, State};

use crate::decide::alarm::Alarm;
use crate::decide::readiness::Readiness;
use crate::decide::revival::Revival;
use crate::host::{RUNTIME_FOLDER, announce, say, signal, systemd, uptime, write_atomically};
use crate::watch::{Sight, Watch, with_watch};
use crate::{Error, Settings};

const TICK: Duration = Duration::from_secs(1);

/// Watches over the boot. The verdict is `Fail` only if the deadline ended with a cause.
pub fn run(settings: &Settings) -> Result<Verdict, Error> {
    let outcome = see_through(settings, start());
    // Whoever starts the agent again gets a whole deadline.
    let _ = fs::remove_file(start_file());
    outcome
}

fn see_through(settings: &Settings, started: Duration) -> Result<Verdict, Error> {
    let Sight { outlook, readiness, trouble, .. } =
        with_watch(settings.kubelet_unit.as_deref(), |watch| Ok(watch_over(watch, settings, started)))?;
    let is_ready = readiness == Readiness::Ready;
    let unanswered = || Error::Unable("it registered, but the API server does not answer the agent".to_owned());
    // The node may well be Ready, and a report of failure would end it.
    if let Some(trouble) = trouble.or((readiness == Readiness::Unknown).then(unanswered)).filter(|_| !is_ready) {
        announce::trouble(&format!("cannot tell whether the node joined: {trouble}"));
        return Err(trouble);
    }
    let (state, verdict, status) = match outlook.root {
        _ if is_ready => (State::Ready, Verdict::Pass, "the node is Ready".to_owned()),
        Some(_) => (State::Failed, Verdict::Fail, format!("gave up at {}", status(&outlook))),
        None => (State::Failed, Verdict::Undetermined, format!("gave up at {}", status(&outlook))),
    };
    show(&status);
    announce::verdict(&outlook.notice(state, uptime()));
    let outcomes: Vec<_> = settings.listeners().map(|listener| signal::send(&listener, is_ready)).collect();
    outcomes
        .iter()
        .filter_map(|outcome| outcome.as_ref().err())
        .for_each(|error| announce::trouble(&error.to_string()));
    outcomes.into_iter().collect::<Result<(), _>>().map(|()| verdict)
}

fn watch_over(mut watch: Watch<'_, '_>, settings: &Settings, started: Duration) -> Sight {
    let (mut alarm, mut revival) = (Alarm::new(started, settings.patience), Revival::default());
    let mut shown = String::new();
    loop {
        let is_last = uptime() >= started + settings.deadline;
        let sight = if is_last { watch.look_closely() } else { watch.look() };
        if sight.readiness == Readiness::Ready || is_last {
            return sight;
        }
        if revival.is_due(uptime(), !sight.given_up.is_empty(), fastrand::f64()) {
            revive(&sight.given_up, revival.tries());
        }
        if let Some(state) = alarm.look(uptime(), sight.outlook.root, revival.tries() > 0) {
            announce::verdict(&sight.outlook.notice(state, uptime()));
        }
        let status = sight.trouble.map_or_else(|| status(&sight.outlook), |trouble| trouble.to_string());
        if status != shown {
            show(&status);
            shown = status;
        }
        thread::sleep(TICK);
    }
}

fn revive(units: &[String], attempt: u32) {
    say(&format!("reviving {} (try {attempt})", units.join(", ")));
    for error in units.iter().filter_map(|unit| systemd::revive(unit).err()) {
        say(&error.to_string());
    }
}

fn status(outlook: &Outlook) -> String {
    let root = outlook.finding().map(|root| format!("; {} [{}]", root.message, root.cause));
    format!("{}{}", outlook.stage(), root.unwrap_or_default())
}

fn show(status: &str) {
    systemd::set_status(&Text::new(status));
    say(status);
}

/// When the agent started. One that is killed and comes back keeps its deadline.
fn start() -> Duration {
    let earlier = fs::read_to_string(start_file()).ok().and_then(|seconds| seconds.parse().ok());
    let started = earlier.map_or_else(uptime, Duration::from_secs).min(uptime());
    if let Err(error) = write_atomically(&start_file(), started.as_secs().to_string().as_bytes(), 0o644) {
        say(&error.to_string());
    }
    started
}

fn start_file() -> PathBuf {
    Path::new(RUNTIME_FOLDER).join("started")
}
