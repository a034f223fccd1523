//! Decides each node's root from both engines, and gathers the nodes that share one into one finding.

use std::cmp::Reverse;
use std::collections::HashMap;

use nodejoin_core::{Cause, Finding, Node, Progress, Remark, Report, Role, Stage, Subject, SubjectKind, Text, Verdict};
use nodejoin_logs::Nature;

use crate::agreement::{accounts_for, chain, merge};

const MOST_EVIDENCE: usize = 4;

/// All that bears on one node.
pub(crate) struct Case {
    /// As its logs leave it.
    pub(crate) node: Node,
    /// The root in its logs, and what follows from it.
    pub(crate) seen: Vec<Finding>,
    /// The same for each fault of its configuration, the earliest first.
    pub(crate) proved: Vec<Vec<Finding>>,
    /// Whether it has had time to get past a passing fault.
    pub(crate) is_overdue: bool,
    /// Whether it is known not to have joined under this configuration.
    pub(crate) has_failed: bool,
    /// Whether it may have got past what its logs show, and joined unseen.
    pub(crate) may_have_joined: bool,
}

impl Case {
    /// What `logs` say of `node`, which is one of theirs.
    pub(crate) fn of(logs: &Report, node: &Node) -> Self {
        let root = logs.findings.iter().find(|finding| Some(&finding.id) == node.root.as_ref());
        Self { seen: root.map(|root| chain(logs, root)).unwrap_or_default(), ..Self::new(node.clone()) }
    }

    /// With nothing known against `node`.
    pub(crate) fn new(node: Node) -> Self {
        Self { node, seen: Vec::new(), proved: Vec::new(), is_overdue: true, has_failed: false, may_have_joined: false }
    }

    /// Takes out the chain that stopped the node, and says whether both engines show it.
    fn decide(&mut self) -> Option<(Vec<Finding>, bool)> {
        if let Some(root) = self.seen.first() {
            let agreeing = self.proved.iter().enumerate().filter(|(_, proved)| accounts_for(proved, root));
            if let Some((at, _)) = agreeing.min_by_key(|(_, proved)| (proved[0].role, proved[0].cause != root.cause)) {
                let is_certain = self.is_overdue || self.proved[at][0].role == Role::Root;
                return is_certain.then(|| (merge(self.proved.remove(at), self.seen.clone()), true));
            }
            let is_certain = (self.is_overdue && !self.may_have_joined) || is_lasting(root.cause);
            return is_certain.then(|| (self.seen.clone(), false));
        }
        // Symptoms rule out the blockers that would have shown otherwise.
        let fits = |proved: &[Finding]| proved.iter().any(|own| self.node.remaining.contains(&own.cause));
        let is_certain = |root: &Finding| {
            root.role == Role::Root && (is_built_in(root.cause) || (self.has_failed && self.is_overdue))
        };
        let at = self.proved.iter().position(|proved| is_certain(&proved[0]) && fits(proved))?;
        let mut proved = self.proved.remove(at);
        proved[0].evidence.extend(self.node.seen.first().map(|symptom| symptom.evidence.clone()));
        Some((proved, false))
    }
}

/// Whether it lies in what the instance was launched with, which no later change can mend.
fn is_built_in(cause: Cause) -> bool {
    cause.stage() <= Stage::Userdata || cause == Cause::KubeletConfig
}

/// Whether a node that shows it will not get past it by trying again.
fn is_lasting(cause: Cause) -> bool {
    cause.stage() == Stage::Launch || Nature::of(cause) == Nature::Lasting
}

/// Leaves no stage of `node` marked as that of its root.
pub(crate) fn forget_failure(node: &mut Node) {
    for progress in node.stages.values_mut().filter(|progress| **progress == Progress::Failed) {
        *progress = Progress::Unknown;
    }
}

struct Entry {
    finding: Finding,
    has_both_kinds: bool,
    nodes: Vec<Subject>,
}

#[derive(Default)]
pub(crate) struct Tally {
    entries: Vec<Entry>,
    by_id: HashMap<String, usize>,
}

impl Tally {
    /// Returns the node with its verdict.
    pub(crate) fn judge(&mut self, mut case: Case) -> Node {
        let decided = case.decide();
        let Case { mut node, seen, proved, .. } = case;
        forget_failure(&mut node);
        for root in
            proved.into_iter().filter_map(|chain| chain.into_iter().next()).filter(|root| root.role == Role::Root)
        {
            let message = Text::new(&format!("this would stop it too: {}", root.message));
            self.add(
                Finding { id: format!("warning/{}", root.id), role: Role::Warning, message, ..root },
                false,
                &node,
            );
        }
        let Some((findings, has_both_kinds)) = decided else {
            if let Some((root, evidence)) = seen.first().and_then(|root| Some((root, root.evidence.first()?.clone()))) {
                node.seen.push(Remark { message: Text::new(&format!("so far: {}", root.message)), evidence });
            }
            return Node { verdict: Verdict::Undetermined, root: None, ..node };
        };
        let (root, stage) = (findings[0].id.clone(), findings[0].cause.stage());
        node.stages.insert(stage, Progress::Failed);
        for finding in findings {
            self.add(finding, has_both_kinds, &node);
        }
        Node { verdict: Verdict::Fail, root: Some(root), seen: Vec::new(), remaining: Vec::new(), ..node }
    }

    fn add(&mut self, mut finding: Finding, has_both_kinds: bool, node: &Node) {
        finding.subjects.retain(|subject| subject.kind != SubjectKind::Node);
        let at = *self.by_id.entry(finding.id.clone()).or_insert(self.entries.len());
        if at == self.entries.len() {
            self.entries.push(Entry { finding: finding.clone(), has_both_kinds, nodes: Vec::new() });
        }
        let entry = &mut self.entries[at];
        entry.nodes.extend(node.name.clone().map(|name| Subject { kind: SubjectKind::Node, name }));
        if has_both_kinds && !entry.has_both_kinds {
            (finding, entry.has_both_kinds) = (std::mem::replace(&mut entry.finding, finding), true);
        }
        let known = &mut entry.finding;
        finding.subjects.retain(|subject| !known.subjects.contains(subject));
        known.subjects.extend(finding.subjects);
        let line = finding
            .evidence
            .into_iter()
            .next()
            .filter(|line| known.evidence.len() < MOST_EVIDENCE && !known.evidence.contains(line));
        known.evidence.extend(line);
    }

    /// Roots first, those of the most nodes first.
    pub(crate) fn into_findings(mut self) -> Vec<Finding> {
        self.entries.retain(|entry| {
            entry
                .finding
                .id
                .strip_prefix("warning/")
                .is_none_or(|root| !root.contains(':') || !self.by_id.contains_key(root))
        });
        self.entries.sort_by_key(|entry| (entry.finding.role, Reverse(entry.nodes.len())));
        let finding = |Entry { mut finding, nodes, .. }| {
            finding.subjects.splice(..0, nodes);
            finding
        };
        self.entries.into_iter().map(finding).collect()
    }
}
