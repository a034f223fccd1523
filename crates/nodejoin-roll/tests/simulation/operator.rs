//! The person at the keyboard, who starts a roll and comes back to it until it is over.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use nodejoin_roll::{Error, Intent, Outcome, Port, Reason, Record, begin, run};

use crate::cloud::Cloud;
use crate::scenario::{Scenario, TARGET, ZONES};
use crate::wire::{Process, Wire};

/// How often a roll that stops by itself is tried again.
const RETRIES: usize = 3;

impl Wire {
    pub(crate) fn of(scenario: Scenario, seed: u64) -> Self {
        Self::new(Cloud::new(scenario, Rng::with_seed(seed)))
    }

    pub(crate) fn plan(&self) -> Record {
        let cloud = &self.cloud;
        let zones = ZONES.into_iter().filter(|_| cloud.scenario.canary_in_each_zone).map(String::from);
        begin(&cloud.group(), &cloud.nodes(), Some(TARGET), zones.collect::<BTreeSet<_>>())
            .expect("the group can be rolled")
    }

    /// One run, in a new process.
    pub(crate) fn attempt(&mut self, intent: Intent) -> Result<Outcome, Error> {
        self.tally.runs += 1;
        let name = format!("run-{}", self.tally.runs);
        self.process = Process { name: name.clone(), ..Process::default() };
        let options = self.cloud.scenario.options;
        let ending = run(self, &name, intent, options);
        match &ending {
            Ok(outcome) => self.cloud.judge_ending(outcome, &self.start),
            Err(Error::Trouble(trouble)) => self.cloud.require(self.process.crashed, || format!("gave up: {trouble}")),
            Err(Error::NoRoll | Error::Busy(_) | Error::LeaseLost) => {}
        }
        ending
    }

    /// Runs until the roll is over, or has stopped once too often. None if no process lived to report the end.
    pub(crate) fn see_through(&mut self) -> Option<Outcome> {
        let mut intent = Intent::Begin(Box::new(self.plan()));
        let mut stops = 0;
        loop {
            match self.attempt(intent.clone()) {
                Ok(outcome @ (Outcome::Done | Outcome::Restored(_))) => return Some(outcome),
                Ok(Outcome::Stopped(Reason::Interrupted)) => {}
                Ok(outcome) if stops == RETRIES => return Some(outcome),
                Ok(_) => stops += 1,
                // It died before it had created the lease.
                Err(_) if self.lease.is_none() && self.events.is_empty() => continue,
                Err(_) if self.lease.is_none() => return None,
                Err(_) => {}
            }
            let pause = Duration::from_secs(self.cloud.rng.u64(1..20));
            self.sleep(pause);
            intent = if self.cloud.rng.u8(..8) == 0 { Intent::Abort } else { Intent::Resume };
        }
    }
}
