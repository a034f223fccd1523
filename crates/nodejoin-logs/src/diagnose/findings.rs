//! Turns each node's chain into findings, one for all the nodes that share a cause.

use std::cmp::Reverse;

use nodejoin_core::{Evidence, Finding, Remark, Role, Subject, SubjectKind, Text};

use super::node::{Diagnosis, Link};
use super::push_new;
use super::trouble::{Fault, Symptom};
use super::units::{has_unit_name, unit_name};

const MOST_EVIDENCE: usize = 4;
const MOST_EFFECTS: usize = 2;

#[derive(Default)]
pub(super) struct Findings(Vec<Finding>);

impl Findings {
    /// Returns the id of the node's root finding.
    pub(super) fn add(&mut self, diagnosis: &Diagnosis<'_>) -> Option<String> {
        let mut ids: Vec<String> = Vec::new();
        for link in &diagnosis.chain {
            let finding = finding(diagnosis, link, link.parent.map(|parent| ids[parent].clone()));
            ids.push(finding.id.clone());
            self.push(finding);
        }
        diagnosis.root().and(ids.into_iter().next())
    }

    pub(super) fn push(&mut self, finding: Finding) {
        match self.0.iter_mut().find(|known| known.id == finding.id) {
            Some(known) => merge(known, finding),
            None => self.0.push(finding),
        }
    }

    pub(super) fn into_sorted(mut self) -> Vec<Finding> {
        let nodes =
            |finding: &Finding| finding.subjects.iter().filter(|subject| subject.kind == SubjectKind::Node).count();
        self.0.sort_by_key(|finding| (finding.role, Reverse(nodes(finding))));
        self.0
    }
}

fn finding(diagnosis: &Diagnosis<'_>, link: &Link<'_>, caused_by: Option<String>) -> Finding {
    let fault = link.fault();
    let cause = fault.cause;
    let failure = link.faults.iter().find_map(|fault| fault.failed_unit);
    let node = diagnosis.timeline.name.as_deref().or(fault.entry.name("node")).map(|name| (SubjectKind::Node, name));
    let unit = failure.filter(|failure| has_unit_name(failure)).map(|failure| (SubjectKind::Unit, unit_name(failure)));

    let mut evidence = Vec::new();
    for cited in
        link.faults.iter().filter(|other| fault.is_wrapper || !other.is_wrapper).map(|fault| &fault.entry.evidence)
    {
        // One line may stand in several files of a bundle, under different headers.
        let repeats = |known: &Evidence| known.text.ends_with(&*cited.text) || cited.text.ends_with(&*known.text);
        if evidence.len() < MOST_EVIDENCE && !evidence.iter().any(repeats) {
            evidence.push(cited.clone());
        }
    }
    let mut effects = Vec::new();
    if link.role == Role::Root {
        effects.extend(failure.filter(|failure| !fault.message.contains(unit_name(failure))).map(|failure| Remark {
            message: Text::new(&format!("{} failed", unit_name(failure))),
            evidence: failure.evidence.clone(),
        }));
        let follows = |symptom: &&Symptom<'_>| {
            let is_told = evidence.contains(&symptom.entry.evidence)
                || (failure.is_some() && symptom.entry.name("unit").is_some());
            !is_told && (symptom.causes.contains(&cause) || symptom.blocks > fault.blocks)
        };
        effects.extend(remarks(diagnosis.symptoms.iter().filter(follows), MOST_EFFECTS));
    }
    Finding {
        id: match (&caused_by, link.role) {
            (Some(parent), _) => format!("{parent}/{cause}"),
            (None, Role::Warning) => format!("warning/{cause}"),
            (None, _) => cause.to_string(),
        },
        cause,
        role: link.role,
        caused_by,
        subjects: node.into_iter().chain(unit).map(|(kind, name)| Subject { kind, name: Text::new(name) }).collect(),
        message: Text::new(&fault.message),
        fix: Text::new(&fix(diagnosis, fault)),
        evidence,
        effects,
        path: Vec::new(),
        edit: Vec::new(),
    }
}

/// A signature's own fix is whole. That of a failed call only has the names, and needs the catalogue's beside it.
fn fix(diagnosis: &Diagnosis<'_>, fault: &Fault<'_>) -> String {
    let manual = fault.cause.manual();
    let general = || (fault.fix.is_none() || fault.is_call()).then(|| manual.fix.clone());
    let parts: Vec<_> =
        fault.fix.clone().into_iter().chain(manual.fix_for(&diagnosis.platforms()).or_else(general)).collect();
    parts.join(" ")
}

/// Adds another node to a finding, with its own best line: its flag or host may differ from the first node's.
fn merge(known: &mut Finding, other: Finding) {
    other.subjects.into_iter().for_each(|subject| push_new(&mut known.subjects, subject));
    other.evidence.into_iter().take(1).for_each(|evidence| push_new(&mut known.evidence, evidence));
}

/// The first `most` symptoms that say different things about different lines.
pub(super) fn remarks<'a>(symptoms: impl Iterator<Item = &'a Symptom<'a>>, most: usize) -> Vec<Remark> {
    let mut remarks: Vec<Remark> = Vec::new();
    for symptom in symptoms {
        let remark = Remark { message: Text::new(&symptom.message), evidence: symptom.entry.evidence.clone() };
        if remarks.len() < most
            && !remarks.iter().any(|known| known.message == remark.message || known.evidence == remark.evidence)
        {
            remarks.push(remark);
        }
    }
    remarks
}
