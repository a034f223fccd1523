//! A report for a person: the answer first, on one screen.

use std::io::{self, Write};

use nodejoin_core::{Evidence, Finding, Node, Progress, Report, Role, Verdict};

use super::layout::{BAD, FAINT, GOOD, LABEL, STRONG, UNSURE, wrapped};

// The JSON has all of each.
const MOST_NAMES: usize = 6;
const MOST_EVIDENCE: usize = 2;
const MOST_CAUSES: usize = 8;
const MOST_UNCHECKED: usize = 8;

/// Labels are right-aligned to this width, and text hangs from there.
const MARGIN: &str = "       ";

pub(crate) fn report(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    for (index, nodes) in groups(report).iter().enumerate() {
        if index > 0 {
            writeln!(out)?;
        }
        group(out, report, nodes)?;
    }
    for warning in report.findings.iter().filter(|finding| finding.role == Role::Warning) {
        writeln!(out)?;
        wrapped(out, &format!("{UNSURE}warning[{}]{UNSURE:#}: ", warning.cause), MARGIN, &warning.message)?;
        warning.evidence.iter().take(1).try_for_each(|cited| evidence(out, cited))?;
    }
    if !report.next.is_empty() {
        writeln!(out, "\n{LABEL}To decide, gather this:{LABEL:#}")?;
        report.next.iter().try_for_each(|command| writeln!(out, "  {command}"))?;
    }
    if !report.unchecked.is_empty() {
        writeln!(out, "\n{LABEL}Not checked:{LABEL:#}")?;
        report.unchecked.iter().take(MOST_UNCHECKED).try_for_each(|note| wrapped(out, "  ", "    ", note))?;
        if report.unchecked.len() > MOST_UNCHECKED {
            writeln!(out, "  and {} more", report.unchecked.len() - MOST_UNCHECKED)?;
        }
    }
    Ok(())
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
    let (who, style) = (names(nodes), [GOOD, UNSURE, BAD][node.verdict as usize]);
    let headline = match node.verdict {
        Verdict::Pass => format!("{who} joined"),
        Verdict::Undetermined => format!("undetermined: the input shows neither that {who} joined nor why not"),
        Verdict::Fail => format!("{who} did not join"),
    };
    wrapped(out, "", "", &format!("{style}{headline}{style:#}"))?;
    let stages = node.stages.iter().map(|(stage, progress)| match progress {
        Progress::Passed => format!("{stage} {GOOD}✓{GOOD:#}"),
        Progress::Failed => format!("{BAD}{stage} ✗{BAD:#}"),
        Progress::Unknown => format!("{FAINT}{stage} ·{FAINT:#}"),
    });
    writeln!(out, "{}", stages.collect::<Vec<_>>().join("  "))?;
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

fn root(out: &mut dyn Write, report: &Report, finding: &Finding) -> io::Result<()> {
    writeln!(out)?;
    let message = format!("{STRONG}{}{STRONG:#}", finding.message);
    wrapped(out, &format!("{BAD}error[{}]{BAD:#}: ", finding.cause), MARGIN, &message)?;
    finding.evidence.iter().take(MOST_EVIDENCE).try_for_each(|cited| evidence(out, cited))?;
    let (own, later) = finding.effects.split_at(finding.effects.len().min(1));
    own.iter().try_for_each(|effect| labelled(out, "so", &effect.message))?;
    consequences(out, report, finding)?;
    later.iter().try_for_each(|effect| labelled(out, "so", &effect.message))?;
    labelled(out, "fix", &finding.fix)?;
    labelled(out, "more", &format!("nodejoin explain {}", finding.cause))
}

fn consequences(out: &mut dyn Write, report: &Report, finding: &Finding) -> io::Result<()> {
    report.consequences(finding).try_for_each(|consequence| {
        labelled(out, "so", &format!("{} {FAINT}[{}]{FAINT:#}", consequence.message, consequence.cause))?;
        consequences(out, report, consequence)
    })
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

fn evidence(out: &mut dyn Write, cited: &Evidence) -> io::Result<()> {
    let line = cited.line.map(|line| format!(":{line}")).unwrap_or_default();
    let repeats = if cited.count > 1 { format!(" {FAINT}({} times){FAINT:#}", cited.count) } else { String::new() };
    writeln!(out, "   {LABEL}-->{LABEL:#} {}{line}{repeats}", cited.file)?;
    let bar = format!("     {LABEL}|{LABEL:#} ");
    wrapped(out, &bar, &bar, &cited.excerpt)
}

fn labelled(out: &mut dyn Write, label: &str, text: &str) -> io::Result<()> {
    wrapped(out, &format!("{LABEL}{label:>5}:{LABEL:#} "), MARGIN, text)
}
