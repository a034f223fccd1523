//! Logs together with a plan, a state or a snapshot, where nothing says which pool a node is in.

use nodejoin_core::{Finding, Node, Report, Role, SubjectKind, Verdict};

use crate::agreement::chain;
use crate::tally::{Case, Tally};

/// One answer from `logs`, the report of `why`, and `configuration`, that of `check`.
pub fn with_configuration(logs: Report, configuration: &Report) -> Report {
    let pools = |finding: &Finding| finding.subjects.iter().filter(|subject| subject.kind == SubjectKind::Pool).count();
    let faults = || configuration.findings.iter().filter(|finding| finding.role != Role::Consequence);
    let mut tally = Tally::default();
    let mut judge = |node: &Node| {
        if node.verdict == Verdict::Pass {
            return node.clone();
        }
        let mut case = Case::of(&logs, node);
        // With no fault of the node's own to go by, only a blocker of every pool is sure to be its pool's.
        let applies = |fault: &&Finding| {
            node.root.is_some() || (!node.seen.is_empty() && pools(fault) == configuration.nodes.len())
        };
        case.proved = faults().filter(applies).map(|fault| chain(configuration, fault)).collect();
        tally.judge(Case { has_failed: true, ..case })
    };
    let nodes: Vec<_> = logs.nodes.iter().map(&mut judge).collect();
    let mut findings = tally.into_findings();
    findings.extend(logs.findings.into_iter().filter(|finding| finding.role == Role::Warning));
    let is_open = nodes.iter().any(|node| node.verdict == Verdict::Undetermined);
    Report {
        verdict: nodes.iter().map(|node| node.verdict).max().unwrap_or(Verdict::Undetermined),
        findings,
        nodes,
        next: if is_open { logs.next } else { Vec::new() },
        ..logs
    }
}
