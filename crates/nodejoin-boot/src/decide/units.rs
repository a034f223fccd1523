//! The kubelet's unit and those that it depends on, and which of them systemd has given up on.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::jobs::{Job, Jobs};

/// What [`Unit::parse`] reads.
pub(crate) const PROPERTIES: &str =
    "Id,LoadState,ActiveState,Result,Job,MainPID,ExecMainExitTimestampMonotonic,Requires,Requisite,BindsTo,Wants";

const CLOUD_INIT: [&str; 3] = ["cloud-init", "cloud-config.", "cloud-final."];

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Unit {
    pub(crate) name: String,
    /// It exists, parses and is not masked.
    pub(crate) is_loaded: bool,
    /// As `systemctl is-active` prints it.
    pub(crate) state: String,
    /// It is active, or ran to a good end.
    pub(crate) has_succeeded: bool,
    pub(crate) main_pid: Option<u32>,
    has_job: bool,
    /// All that its start also starts.
    dependencies: Vec<String>,
    /// Those without which it cannot start.
    requirements: Vec<String>,
    bound_to: Vec<String>,
}

impl Unit {
    /// Reads one unit's paragraph of `systemctl show`.
    pub(crate) fn parse(paragraph: &str) -> Self {
        let properties: HashMap<_, _> = paragraph.lines().filter_map(|line| line.split_once('=')).collect();
        let get = |name| properties.get(name).copied().unwrap_or_default();
        let is_set = |name| !matches!(get(name), "" | "0");
        let (name, state) = (get("Id"), get("ActiveState"));
        // What a target merely wants is the rest of the machine.
        let wants = if kind(name) == "target" { "" } else { get("Wants") };
        let requirements = [get("Requires"), get("Requisite"), get("BindsTo")].map(names).concat();
        Self {
            name: name.to_owned(),
            is_loaded: get("LoadState") == "loaded",
            state: state.to_owned(),
            has_succeeded: state == "active"
                || (state == "inactive" && get("Result") == "success" && is_set("ExecMainExitTimestampMonotonic")),
            main_pid: get("MainPID").parse().ok().filter(|pid| *pid != 0),
            has_job: is_set("Job"),
            dependencies: [requirements.clone(), names(wants)].concat(),
            requirements,
            bound_to: names(get("BindsTo")),
        }
    }

    pub(crate) fn is_down(&self) -> bool {
        self.state != "active" && self.main_pid.is_none()
    }

    fn is_given_up(&self, jobs: &Jobs) -> bool {
        let is_dead = match self.state.as_str() {
            "failed" => true,
            "inactive" => matches!(self.last_job(jobs), Some(Job::Failed | Job::DependencyFailed)),
            _ => false,
        };
        is_dead && self.is_loaded && !self.has_job
    }

    /// A unit that is stopped may end up failed, so the job decides.
    fn was_stopped(&self, jobs: &Jobs) -> bool {
        self.last_job(jobs) == Some(Job::Stop) && self.state != "active"
    }

    fn last_job(&self, jobs: &Jobs) -> Option<Job> {
        jobs.last(&self.name, &self.bound_to)
    }

    /// cloud-init runs user data once. Started again, it would skip what failed and succeed.
    fn is_failed_user_data(&self, jobs: &Jobs) -> bool {
        CLOUD_INIT.iter().any(|start| self.name.starts_with(start)) && self.is_given_up(jobs)
    }
}

fn names(list: &str) -> Vec<String> {
    list.split_whitespace().map(unquoted).filter(|name| !matches!(kind(name), "slice" | "device")).collect()
}

/// Newer systemd quotes a name that has a backslash.
fn unquoted(name: &str) -> String {
    name.trim_matches('"').replace(r"\\", r"\")
}

fn kind(name: &str) -> &str {
    name.rsplit('.').next().unwrap_or_default()
}

/// A kubelet's unit and all that it depends on.
#[derive(Debug, Default)]
pub(crate) struct Units {
    kubelets: Vec<String>,
    /// By the name under which each was asked for, which may be an alias.
    all: BTreeMap<String, Unit>,
}

impl Units {
    /// `kubelets` are the names that the kubelet's unit may have. `show` gives one unit for each name.
    pub(crate) fn gather<E>(
        kubelets: &[String],
        mut show: impl FnMut(&[String]) -> Result<Vec<Unit>, E>,
    ) -> Result<Self, E> {
        let (mut all, mut wanted) = (BTreeMap::new(), kubelets.to_vec());
        while !wanted.is_empty() {
            let units = show(&wanted)?;
            let next: BTreeSet<_> = units.iter().flat_map(|unit| unit.dependencies.clone()).collect();
            all.extend(wanted.into_iter().zip(units));
            wanted = next.into_iter().filter(|name| !all.contains_key(name)).collect();
        }
        Ok(Self { kubelets: kubelets.to_vec(), all })
    }

    /// Of several, one that runs.
    pub(crate) fn kubelet(&self) -> Option<&Unit> {
        let units = self.kubelets.iter().filter_map(|name| self.all.get(name));
        units.filter(|unit| unit.is_loaded).min_by_key(|unit| unit.is_down())
    }

    /// The units that nothing will start again, though nobody meant them to stay down.
    pub(crate) fn given_up(&self, jobs: &Jobs) -> BTreeSet<&str> {
        // Starting a unit starts all that it depends on, so one such unit among those is reason to leave it.
        let must_stay_down = |unit: &Unit| unit.was_stopped(jobs) || unit.is_failed_user_data(jobs);
        let is_left_alone = |unit| self.with_dependencies(unit).any(must_stay_down) || self.must_wait(unit, jobs);
        let on_path = self.kubelet().into_iter().flat_map(|kubelet| self.with_dependencies(kubelet));
        on_path.filter(|unit| unit.is_given_up(jobs) && !is_left_alone(unit)).map(|unit| unit.name.as_str()).collect()
    }

    /// Each start runs again the one-shots that do not stay active. So a unit with such a one waits for what failed it.
    fn must_wait(&self, unit: &Unit, jobs: &Jobs) -> bool {
        let is_bystander = |unit: &Unit| unit.last_job(jobs) == Some(Job::DependencyFailed);
        let is_not_up_yet = |unit: &Unit| unit.has_job || (unit.is_given_up(jobs) && !is_bystander(unit));
        is_bystander(unit)
            && self.with_dependencies(unit).skip(1).any(|unit| unit.has_succeeded && unit.is_down())
            && self.closure(unit, |unit| &unit.requirements).any(is_not_up_yet)
    }

    fn with_dependencies<'u>(&'u self, unit: &'u Unit) -> impl Iterator<Item = &'u Unit> {
        self.closure(unit, |unit| &unit.dependencies)
    }

    /// `unit`, and then all that `next` leads to.
    fn closure<'u>(&'u self, unit: &'u Unit, next: fn(&Unit) -> &[String]) -> impl Iterator<Item = &'u Unit> {
        let (mut pending, mut seen) = (vec![unit], BTreeSet::from([&unit.name]));
        std::iter::from_fn(move || {
            let unit = pending.pop()?;
            let dependencies = next(unit).iter().filter_map(|name| self.all.get(name));
            pending.extend(dependencies.filter(|dependency| seen.insert(&dependency.name)));
            Some(unit)
        })
    }
}

#[cfg(test)]
mod tests;
