//! What systemd was last asked to do with each unit. Only the journal knows: in `systemctl show`, a kubelet that a
//! dependency left dead looks like one that an operator stopped, or one that nobody has started yet.

use std::collections::HashMap;

use serde::Deserialize;

// From systemd's catalogue of messages, the same from version 219 on.
const STARTING: &str = "7d4958e842da4a758f6c1cdc7b36dcc5";
const STARTED: &str = "39f53479d3a045ac8e11786248231fbf";
const START_FAILED: &str = "be02cf6855d2428ba40df7e9d022f03d";
const STOPPING: &str = "de5b426a63be47a7b6ac3eaac82e2f6f";
const STOPPED: &str = "9d1aaa27d60140bd96365438aad20286";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Job {
    Start,
    /// It was to start, but a unit that it requires failed.
    DependencyFailed,
    Stop,
}

/// The fields of a journal entry that tell of a job.
#[derive(Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
struct Entry {
    #[serde(rename = "_PID")]
    pid: String,
    message_id: String,
    unit: String,
    #[serde(alias = "RESULT")]
    job_result: Option<String>,
}

#[derive(Default)]
pub(crate) struct Jobs(HashMap<String, Job>);

impl Jobs {
    /// Takes one line of `journalctl -o json`.
    pub(crate) fn note(&mut self, line: &[u8]) {
        let Some(entry) = serde_json::from_slice::<Entry>(line).ok().filter(|entry| entry.pid == "1") else { return };
        let job = match (entry.message_id.as_str(), entry.job_result.as_deref()) {
            (START_FAILED, Some("dependency")) => Job::DependencyFailed,
            (STARTING | STARTED | START_FAILED, _) => Job::Start,
            (STOPPING | STOPPED, _) => Job::Stop,
            _ => return,
        };
        self.0.insert(entry.unit, job);
    }

    pub(crate) fn last(&self, unit: &str) -> Option<Job> {
        self.0.get(unit).copied()
    }
}

#[cfg(test)]
impl<const N: usize> From<[(&str, Job); N]> for Jobs {
    fn from(jobs: [(&str, Job); N]) -> Self {
        Self(jobs.into_iter().map(|(unit, job)| (unit.to_owned(), job)).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_job_counts_in_old_and_new_systemd_and_only_from_systemd() {
        let mut jobs = Jobs::default();
        let mut after = |pid: u32, id: &str, result: &str| {
            jobs.note(format!(r#"{{"_PID":"{pid}","MESSAGE_ID":"{id}","UNIT":"a.service"{result}}}"#).as_bytes());
            jobs.last("a.service")
        };
        assert_eq!(after(1, START_FAILED, r#","JOB_RESULT":"dependency""#), Some(Job::DependencyFailed));
        assert_eq!(after(1, STOPPED, r#","JOB_RESULT":"done""#), Some(Job::Stop));
        assert_eq!(after(900, STARTING, ""), Some(Job::Stop));
        assert_eq!(after(1, START_FAILED, r#","RESULT":"dependency""#), Some(Job::DependencyFailed));
        assert_eq!(after(1, START_FAILED, r#","RESULT":"timeout""#), Some(Job::Start));
    }
}
