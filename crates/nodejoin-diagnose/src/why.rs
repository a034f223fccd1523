//! `why` for a snapshot: each instance that is no node, by its logs and by its configuration.

use nodejoin_core::{Report, Text, Verdict};
use nodejoin_logs::Rules;
use nodejoin_resources::snapshot::Snapshot;

use crate::contrast::add_contrasts;
use crate::fleet::Fleet;
use crate::inquiry::{Inquiry, Patience};
use crate::member::Standing;
use crate::tally::Tally;
use crate::witness;

const MOST_COMMANDS: usize = 4;

/// If one of these fails, there may be instances that nobody has seen.
const LISTINGS: [&str; 5] = [
    "autoscaling:DescribeAutoScalingGroups",
    "ec2:DescribeInstances",
    "eks:DescribeNodegroup",
    "eks:ListNodegroups",
    "kubernetes:nodeclaims",
];

/// Which instances did not join, and why.
pub fn why(snapshot: &Snapshot, rules: &Rules, patience: Patience) -> Report {
    let fleet = Fleet::of(snapshot);
    let inquiry = Inquiry::new(snapshot, &fleet, patience);
    let (mut tally, mut nodes, mut next) = (Tally::default(), Vec::new(), Vec::new());
    for member in &fleet.members {
        let logs = (member.standing != Standing::Ready).then(|| witness::hear(snapshot, member, rules)).flatten();
        let node = inquiry.judge(member, logs.as_ref(), &mut tally);
        let commands = logs.into_iter().flat_map(|logs| logs.next).filter(|_| !node.remaining.is_empty());
        // What these would gather has been.
        next.extend(commands.filter(|command| !command.ends_with("| nodejoin why -")));
        nodes.push(node);
    }
    add_contrasts(&fleet, &mut nodes);
    let mut unchecked: Vec<_> = snapshot.failures().map(|(_, note)| note).collect();
    unchecked.extend(unread_consoles(snapshot, &fleet));
    if nodes.is_empty() {
        unchecked.push("everything: no instance is meant to be a node at the moment".to_owned());
    }
    let is_whole = snapshot.scope.instance.is_some() || !LISTINGS.iter().any(|call| snapshot.has_failed(call));
    let best = if is_whole && !nodes.is_empty() { Verdict::Pass } else { Verdict::Undetermined };
    if nodes.iter().any(|node| node.verdict == Verdict::Undetermined) {
        next.splice(..0, crate::check::to_connect(snapshot));
        unchecked.extend(inquiry.configuration.unchecked.iter().map(ToString::to_string));
    }
    Report {
        schema: Report::SCHEMA,
        verdict: nodes.iter().map(|node| node.verdict).fold(best, Verdict::max),
        findings: tally.into_findings(),
        nodes,
        unchecked: unchecked.iter().map(|note| Text::new(note)).collect(),
        next: (0..next.len())
            .filter(|&at| !next[..at].contains(&next[at]))
            .take(MOST_COMMANDS)
            .map(|at| next[at].clone())
            .collect(),
        paths: Vec::new(),
    }
}

fn unread_consoles(snapshot: &Snapshot, fleet: &Fleet<'_>) -> Option<String> {
    let suspects =
        fleet.members.iter().filter(|member| member.standing != Standing::Ready && member.instance.is_object());
    let unread = suspects.filter(|member| snapshot.answer("ec2:GetConsoleOutput", &member.name).is_none()).count();
    (unread > 0).then(|| {
        format!("the console output of {unread} more instances: --nodegroup, --asg or --instance reads theirs")
    })
}
