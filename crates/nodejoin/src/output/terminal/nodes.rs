//! The report of `why`: the nodes that ended alike, and how.

use std::io::{self, Write};

use nodejoin_core::{Node, Report, Verdict};

use super::{closing, evidence, headline, labelled, root, stages};
use crate::output::layout::{LABEL, wrapped};

// The JSON has all of each.
const MOST_NAMES: usize = 6;
const MOST_CAUSES: usize = 8;

pub(crate) fn report(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for (index, nodes) in groups(report).iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        group(out, report, nodes)?;
    }
    closing(out, report)
}

/// The nodes that ended alike, the worst first.
fn groups(report: &Report) -> Vec<Vec<&Node>> {
    let mut groups: Vec<Vec<&Node>> = Vec::new();
    for node in &report.nodes {
        let is_alike = |other: &Node| {
            (other.verdict, &other.root, &other.remaining) == (node.verdict, &node.root, &node.remaining)
        };
        match groups.iter_mut().find(|group| is_alike(group[0])) {
            Some(group) => group.push(node),
            None => groups.push(vec![node]),
        }
    }
    groups.sort_by_key(|group| std::cmp::Reverse((group[0].verdict, group.len())));
    groups
}

fn group(out: &mut dyn Write, report: &Report, nodes: &[&Node]) -> io::Result<()> {
    let node = nodes[0];
    let who = names(nodes);
    let sentence = match node.verdict {
        Verdict::Pass => format!("{who} joined"),
        Verdict::Undetermined => format!("undetermined: the input shows neither that {who} joined nor why not"),
        Verdict::Fail => format!("{who} did not join"),
    };
    headline(out, node.verdict, &sentence)?;
    stages(out, node)?;
    for remark in &node.seen {
        writeln!(out)?;
        labelled(out, "seen", &remark.message)?;
        evidence(out, &remark.evidence)?;
    }
    if !node.remaining.is_empty() {
        remaining(out, node)?;
    }
    report
        .findings
        .iter()
        .filter(|finding| Some(&finding.id) == node.root.as_ref())
        .try_for_each(|found| root(out, report, found))
}

fn names(nodes: &[&Node]) -> String {
    let names: Vec<_> =
        nodes.iter().take(MOST_NAMES).map(|node| node.name.as_deref().unwrap_or("one without a name")).collect();
    match nodes {
        [only] => only.name.as_deref().unwrap_or("the node").to_owned(),
        _ if nodes.len() > MOST_NAMES => format!("{} nodes ({}, …)", nodes.len(), names.join(", ")),
        _ => format!("{} nodes ({})", nodes.len(), names.join(", ")),
    }
}

fn remaining(out: &mut dyn Write, node: &Node) -> io::Result<()> {
    if node.remaining.len() > MOST_CAUSES {
        let mut stages: Vec<_> = node.remaining.iter().map(|cause| cause.stage()).collect();
        stages.sort();
        stages.dedup();
        let stages = stages.iter().map(|stage| stage.name()).collect::<Vec<_>>().join(", ");
        writeln!(out)?;
        return wrapped(
            out,
            &format!("{LABEL}{} causes remain{LABEL:#} ", node.remaining.len()),
            "  ",
            &format!("in: {stages}"),
        );
    }
    writeln!(out, "\n{LABEL}Causes that remain:{LABEL:#}")?;
    let width = node.remaining.iter().map(|cause| cause.id().len()).max().unwrap_or(0);
    node.remaining.iter().try_for_each(|cause| writeln!(out, "  {cause:width$}  {}", cause.manual().title))
}
