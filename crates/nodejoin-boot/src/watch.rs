//! Follows this machine along the join path.

use std::time::Duration;

use nodejoin_core::Verdict;
use nodejoin_logs::{Follower, Investigation, Outlook, Rules};

use crate::Error;
use crate::decide::backoff::pause;
use crate::decide::jobs::Jobs;
use crate::decide::readiness::{self, Logged, Readiness};
use crate::decide::units::{Unit, Units};
use crate::host::journal::{self, Journal};
use crate::host::kubelet::Kubelet;
use crate::host::{systemd, uptime};

const KUBELET_UNITS: [&str; 2] = ["kubelet.service", "snap.kubelet-eks.daemon.service"];

/// Files are read anew each time. A healthy boot is often over before the first.
const FILES_EVERY: Duration = Duration::from_secs(10);

// The API server is asked seldom, until the kubelet's log gives reason to.
const ASK_UNREGISTERED_EVERY: Duration = Duration::from_secs(30);
const ASK_REGISTERED_EVERY: Duration = Duration::from_secs(5);

pub(crate) struct Watch<'i, 'r> {
    rules: &'r Rules,
    kubelet_units: Vec<String>,
    journal: Journal,
    follower: Follower<'i, 'r>,
    jobs: Jobs,
    files: Investigation<'r>,
    /// `None` makes it due at once, as it does `asked`.
    files_read: Option<Duration>,
    asked: Option<Duration>,
    logged_ready_since: Option<Duration>,
}

/// The machine at one moment.
pub(crate) struct Sight {
    pub(crate) outlook: Outlook,
    pub(crate) kubelet: Option<Kubelet>,
    /// The units that systemd has given up on.
    pub(crate) given_up: Vec<String>,
    pub(crate) readiness: Readiness,
    /// Why a part of this is missing.
    pub(crate) trouble: Option<Error>,
}

/// Lends `work` a watch, which cannot own the rules that it borrows.
pub(crate) fn with_watch<T>(
    kubelet_unit: Option<&str>,
    work: impl FnOnce(Watch<'_, '_>) -> Result<T, Error>,
) -> Result<T, Error> {
    let rules = Rules::built_in().map_err(|error| Error::Unable(error.to_string()))?;
    let mut investigation = Investigation::new(&rules);
    work(Watch {
        rules: &rules,
        kubelet_units: kubelet_unit.map_or(KUBELET_UNITS.map(str::to_owned).into(), |unit| vec![unit.to_owned()]),
        journal: Journal::default(),
        follower: Follower::new(&mut investigation, "journal"),
        jobs: Jobs::default(),
        files: Investigation::new(&rules),
        files_read: Some(uptime()),
        asked: Some(uptime()),
        logged_ready_since: None,
    })
}

impl Watch<'_, '_> {
    /// Also reads the files and asks the API server, whether or not that is due.
    pub(crate) fn look_closely(&mut self) -> Sight {
        (self.files_read, self.asked) = (None, None);
        self.look()
    }

    pub(crate) fn look(&mut self) -> Sight {
        // Units come first: the journal then has the jobs that explain their states.
        let units = Units::gather(&self.kubelet_units, systemd::show);
        let journal = self.journal.read(|line| {
            self.jobs.note(line);
            self.follower.line(line);
        });
        if is_due(&mut self.files_read, FILES_EVERY) {
            self.files = Investigation::new(self.rules);
            journal::read_files(&mut self.files);
        }
        let outlook = self.follower.outlook(&self.files);
        let unit = units.as_ref().ok().and_then(Units::kubelet);
        let kubelet = unit.and_then(|unit| unit.main_pid).map(Kubelet::of);
        // Without the journal, a stopped unit cannot be told from a dead one.
        let given_up = units.iter().filter(|_| journal.is_ok()).flat_map(|units| units.given_up(&self.jobs));
        let given_up = given_up.map(str::to_owned).collect();
        let readiness = if unit.is_some_and(Unit::is_down) {
            Readiness::NotReady
        } else {
            self.readiness(&outlook, kubelet.as_ref())
        };
        Sight { outlook, kubelet, given_up, readiness, trouble: units.err().or(journal.err()) }
    }

    /// Unknown while it is not yet time to ask again.
    fn readiness(&mut self, outlook: &Outlook, kubelet: Option<&Kubelet>) -> Readiness {
        let logged = match outlook.report.verdict {
            Verdict::Pass => Logged::Ready,
            _ if outlook.is_registered() => Logged::Registered,
            _ => Logged::Unregistered,
        };
        let now = uptime();
        self.logged_ready_since = self.logged_ready_since.or(Some(now)).filter(|_| logged == Logged::Ready);
        let interval = match self.logged_ready_since {
            Some(since) if since == now => Duration::ZERO,
            Some(since) => pause(now.saturating_sub(since), fastrand::f64()),
            None if logged == Logged::Registered => ASK_REGISTERED_EVERY,
            None => ASK_UNREGISTERED_EVERY,
        };
        if !is_due(&mut self.asked, interval) {
            return Readiness::Unknown;
        }
        let name = outlook.node_name.as_deref();
        readiness::judge(kubelet.and_then(|kubelet| kubelet.standing(name)), logged, name.is_some())
    }
}

fn is_due(last: &mut Option<Duration>, interval: Duration) -> bool {
    let now = uptime();
    let is_due = last.is_none_or(|last| now >= last + interval);
    if is_due {
        *last = Some(now);
    }
    is_due
}
