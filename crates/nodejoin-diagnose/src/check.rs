//! `check` where a snapshot is among the inputs.

use nodejoin_core::{Finding, Progress, Report, Role, Stage, SubjectKind, Text, Verdict};
use nodejoin_infra::Dialect;
use nodejoin_resources::snapshot::Snapshot;
use nodejoin_resources::{Inventory, Saved};

use crate::Account;
use crate::tally::forget_failure;

/// These tell of instances that have been launched, and nothing of the next one.
const OF_THE_PAST: [&str; 11] = [
    "autoscaling:DescribeScalingActivities",
    "cloudtrail:LookupEvents",
    "ec2:DescribeInstanceAttribute",
    "ec2:DescribeInstances",
    "ec2:GetConsoleOutput",
    "kubernetes:certificatesigningrequests",
    "kubernetes:logs",
    "kubernetes:nodeclaims",
    "kubernetes:nodes",
    "kubernetes:pods",
    "logs:FilterLogEvents",
];

/// Whether the next node of each pool would join.
pub fn check(snapshot: &Snapshot) -> Report {
    let account = Account::of(snapshot, &[]);
    let mut report = account.check(&[]);
    account.temper(&mut report, None);
    report
}

impl Account<'_> {
    /// Tempers a `report` on this account by what could not be gathered, and, if it is of an `overlay` of other
    /// inputs, by what was wrong without them.
    pub fn temper(&self, report: &mut Report, overlay: Option<&Inventory<'_>>) {
        if let Some(inventory) = overlay {
            keep_added(report, &self.check(&[]), self.snapshot, inventory);
        }
        qualify(report, self.snapshot, &self.saved);
        // A call that failed may have been about a value that those inputs mark as secret.
        if let Some(dialect) = overlay.map(Inventory::dialect) {
            report.unchecked.iter_mut().for_each(|note| *note = dialect.text(note));
        }
    }
}

/// Names the calls that failed. What they would have shown may block a node, so no pool passes.
fn qualify(report: &mut Report, snapshot: &Snapshot, saved: &Saved<'_>) {
    if ["ec2:DescribeLaunchTemplateVersions", "autoscaling:DescribeLaunchConfigurations"]
        .iter()
        .any(|call| snapshot.has_failed(call))
    {
        demote(report, |root| {
            matches!(root.cause.stage(), Stage::Network | Stage::Api)
                .then_some("unless user data that could not be read sets a proxy")
        });
    }
    let failures: Vec<_> = snapshot.failures().filter(|(call, _)| !OF_THE_PAST.contains(call)).collect();
    // Without a connection to Kubernetes, the rules that need it say so themselves.
    let lacks_answers = failures.iter().any(|(call, _)| *call != "kubernetes");
    let doubts = saved.doubts();
    if lacks_answers || !doubts.is_empty() {
        for pool in report.nodes.iter_mut().filter(|pool| pool.verdict == Verdict::Pass) {
            pool.verdict = Verdict::Undetermined;
            pool.stages.values_mut().for_each(|progress| *progress = Progress::Unknown);
        }
        report.verdict = report.verdict.max(Verdict::Undetermined);
    }
    // The advice for files, to save AWS's output by hand, would meet the same refusals.
    report.next.retain(|command| !command.contains("describe-"));
    if report.verdict == Verdict::Undetermined {
        report.next.splice(..0, to_connect(snapshot));
    }
    let notes = failures.into_iter().map(|(_, note)| note).chain(doubts);
    report.unchecked.splice(..0, notes.map(|note| Text::new(&note)));
}

/// The command that gives a connection to Kubernetes, if there was none.
pub(crate) fn to_connect(snapshot: &Snapshot) -> Option<Text> {
    let (cluster, _) = snapshot.replies("eks:DescribeCluster").next().filter(|_| snapshot.has_failed("kubernetes"))?;
    let word = |name: &str| name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte));
    let command =
        format!("aws eks update-kubeconfig --name {cluster} --region {}  # and run this again", snapshot.region);
    (word(cluster) && word(&snapshot.region)).then(|| Text::new(&command))
}

/// For a plan over a live cluster: makes warnings of the blockers that `before`, the cluster alone, has too.
fn keep_added(report: &mut Report, before: &Report, snapshot: &Snapshot, inventory: &Inventory<'_>) {
    let mut renamings: Vec<_> = inventory.renamings().collect();
    renamings.sort_by_key(|(listed, _)| std::cmp::Reverse(listed.len()));
    let renamed =
        |text: &str| renamings.iter().fold(text.to_owned(), |text, (listed, planned)| text.replace(listed, planned));
    let pools = |finding: &Finding| -> Vec<_> {
        finding
            .subjects
            .iter()
            .filter(|subject| subject.kind == SubjectKind::Pool)
            .map(|pool| renamed(&pool.name))
            .collect()
    };
    let was_there = |now: &Finding| {
        let mut alike =
            before.findings.iter().filter(|old| old.role == Role::Root && renamed(&old.message) == *now.message);
        alike.any(|old| pools(now).iter().all(|pool| pools(old).contains(pool)))
    };
    // A plan's VPC counts as whole, though the parts that other states add to it were not all listed.
    let is_partial =
        snapshot.failures().any(|(call, _)| call.starts_with("ec2:Describe") && !OF_THE_PAST.contains(&call));
    demote(report, |root| match root.cause.stage() {
        _ if was_there(root) => Some("so it is without this change too"),
        Stage::Network | Stage::Api if is_partial => Some("unless what could not be listed leads around it"),
        _ => None,
    });
}

/// Makes a warning of each root that `reason` has a reason for.
fn demote(report: &mut Report, reason: impl Fn(&Finding) -> Option<&'static str>) {
    let mut demoted = Vec::new();
    for finding in report.findings.iter_mut().filter(|finding| finding.role == Role::Root) {
        let Some(reason) = reason(finding) else { continue };
        (finding.role, finding.message) = (Role::Warning, Text::new(&format!("{} ({reason})", finding.message)));
        demoted.push(finding.id.clone());
    }
    report.findings.retain(|finding| finding.caused_by.as_ref().is_none_or(|root| !demoted.contains(root)));
    report.findings.sort_by_key(|finding| finding.role);
    for pool in report.nodes.iter_mut().filter(|pool| pool.root.as_ref().is_some_and(|root| demoted.contains(root))) {
        let is_own = |finding: &&Finding| {
            finding.role != Role::Warning && finding.subjects.iter().any(|own| Some(&own.name) == pool.name.as_ref())
        };
        pool.root = report.findings.iter().find(is_own).map(|own| own.caused_by.as_ref().unwrap_or(&own.id).clone());
        if pool.root.is_none() {
            // No stage of a pool is passed while anything about it is unknown.
            let is_known = pool.stages.values().any(|progress| *progress == Progress::Passed);
            pool.verdict = if is_known { Verdict::Pass } else { Verdict::Undetermined };
            forget_failure(pool);
        }
    }
    report.verdict = report.nodes.iter().map(|pool| pool.verdict).max().unwrap_or(Verdict::Undetermined);
}
