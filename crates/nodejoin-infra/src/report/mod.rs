//! Turns what the rules found in each pool into one report, with one root for each mistake.

use std::collections::{HashMap, HashSet};
use std::hash::Hash;

use nodejoin_core::{
    Cause, Evidence, Finding, Node, Passage, Progress, Remark, Report, Role, Stage, Subject, SubjectKind, Text, Verdict,
};

use crate::fault::{Fault, Wanted};
use crate::model::{Model, Origin, Presence};
use crate::reach::Outcome;
use crate::remedy::Remedy;
use crate::rules::{Assessment, Path, assess};

/// Past this, more lines of one mistake say nothing new.
const MOST_EVIDENCE: usize = 6;

/// The language of the files that a model was read from.
pub trait Dialect {
    /// Makes a part of the input safe to show.
    fn text(&self, raw: &str) -> Text;

    /// The line to change for `remedy`, if `site` is written anywhere.
    fn evidence(&self, site: &Origin, remedy: &Remedy) -> Option<Evidence>;

    /// The line of a configuration that names `origin`, if only AWS describes that.
    fn mention(&self, origin: &Origin) -> Option<Evidence>;

    /// `remedy` as a sentence, and as lines to add.
    fn fix(&self, site: &Origin, remedy: &Remedy) -> (String, Vec<String>);

    /// A command that supplies what is wanted.
    fn supply(&self, wanted: Wanted) -> Option<String>;
}

/// Silences the findings of one cause, or those of its findings that concern one resource.
#[derive(Clone, Debug)]
pub struct Ignore {
    /// The cause.
    pub cause: Cause,
    /// A resource or pool. It also stands for its instances, and a module for all that it holds.
    pub resource: Option<String>,
    /// Why the team accepts it.
    pub reason: Option<String>,
}

impl Ignore {
    fn covers(&self, fault: &Fault, pool: &Origin) -> bool {
        let is_named = |resource: &String| {
            let mut names = [&fault.site, pool].into_iter().chain(&fault.involves);
            names.any(|origin| {
                origin
                    .name
                    .strip_prefix(resource.as_str())
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '[', ' ']))
            })
        };
        self.cause == fault.cause && self.resource.as_ref().is_none_or(is_named)
    }
}

/// Judges every pool of `model`.
pub fn check(model: &Model, dialect: &dyn Dialect, ignores: &[Ignore]) -> Report {
    let mut assessments = assess(model);
    let mut unchecked = silence(&mut assessments, ignores);
    let (findings, roots) = findings(&assessments, dialect);
    let nodes: Vec<_> =
        assessments.iter().zip(roots).map(|(assessment, root)| node(assessment, root, dialect)).collect();
    let gaps = || assessments.iter().flat_map(|assessment| &assessment.found.gaps);
    unchecked.extend(gaps().map(|gap| gap.note.clone()));
    unchecked.extend(assessments.iter().flat_map(|assessment| assessment.found.assumptions.iter().cloned()));
    let next = distinct(gaps().map(|gap| gap.wants)).into_iter().filter_map(|wanted| dialect.supply(wanted));
    let texts = |lines: Vec<String>| lines.iter().map(|line| dialect.text(line)).collect();
    Report {
        schema: Report::SCHEMA,
        verdict: nodes.iter().map(|node| node.verdict).max().unwrap_or(Verdict::Undetermined),
        findings,
        nodes,
        unchecked: texts(distinct(unchecked)),
        next: texts(distinct(next)),
        paths: Vec::new(),
    }
}

/// All that the nodes of `model` must reach, and how they get there.
pub fn paths(model: &Model, dialect: &dyn Dialect) -> Vec<Passage> {
    let assessments = assess(model);
    let paths =
        assessments.iter().flat_map(|assessment| assessment.paths.iter().map(|path| (&assessment.subject, path)));
    let passage = |(pool, path): (&Origin, &Path)| Passage {
        pool: dialect.text(&pool.name),
        subnet: dialect.text(&path.subnet),
        destination: dialect.text(&path.destination),
        purpose: Text::new(path.purpose),
        hops: path.hops.iter().map(|hop| dialect.text(hop)).collect(),
        verdict: match path.outcome {
            Outcome::Open => Verdict::Pass,
            Outcome::Unknown => Verdict::Undetermined,
            Outcome::Blocked => Verdict::Fail,
        },
    };
    paths.map(passage).collect()
}

/// Drops each mistake that an ignore covers, with all that follows from it, and says which.
fn silence(assessments: &mut [Assessment], ignores: &[Ignore]) -> Vec<String> {
    let mut notes = Vec::new();
    for Assessment { subject, found, .. } in assessments {
        let is_ignored = |fault: &&Fault| ignores.iter().any(|ignore| ignore.covers(fault, subject));
        let mut seen = HashSet::new();
        let firsts = found.faults.iter().filter(|fault| seen.insert(&fault.mistake));
        let silenced: Vec<_> = firsts.filter(is_ignored).map(|fault| fault.mistake.clone()).collect();
        notes.extend(found.faults.iter().filter_map(|fault| {
            let ignore = ignores.iter().find(|ignore| ignore.covers(fault, subject))?;
            let reason = ignore.reason.as_ref().map(|reason| format!(": {reason}")).unwrap_or_default();
            Some(format!("ignored: {} at {}{reason}", fault.cause, fault.site.name))
        }));
        found.faults.retain(|fault| !silenced.contains(&fault.mistake) && !is_ignored(&fault));
    }
    notes
}

/// One mistake, as each pool meets it.
type Mistake<'a> = Vec<(&'a Assessment, &'a Fault)>;

/// Also gives the id of each pool's first root.
fn findings(assessments: &[Assessment], dialect: &dyn Dialect) -> (Vec<Finding>, Vec<Option<String>>) {
    let (mut mistakes, mut index): (Vec<Mistake<'_>>, _) = (Vec::new(), HashMap::new());
    for assessment in assessments {
        for fault in &assessment.found.faults {
            let at = *index.entry(&fault.mistake).or_insert(mistakes.len());
            mistakes.resize_with(mistakes.len().max(at + 1), Vec::new);
            mistakes[at].push((assessment, fault));
        }
    }
    let (mut findings, mut root_ids, mut taken) = (Vec::new(), Vec::new(), HashMap::new());
    for mut mistake in mistakes {
        if mistake.iter().any(|(_, fault)| fault.is_blocker) {
            mistake.retain(|(_, fault)| fault.is_blocker);
        }
        let mut root = finding(&mistake, dialect);
        // Two mistakes can have one cause and one site, such as two endpoints that a VPC lacks.
        let repeats = *taken.entry(root.id.clone()).and_modify(|repeats| *repeats += 1).or_insert(1);
        if repeats > 1 {
            root.id = format!("{}#{repeats}", root.id);
        }
        if root.role == Role::Root {
            findings.extend(consequences(&root, &mistake, dialect));
        }
        root_ids.push(root.id.clone());
        findings.push(root);
    }
    findings.sort_by_key(|finding| (finding.role, finding.cause.stage()));
    let first_root = |assessment: &Assessment| {
        let blocker =
            assessment.found.faults.iter().filter(|fault| fault.is_blocker).min_by_key(|fault| fault.cause.stage())?;
        Some(root_ids[index[&blocker.mistake]].clone())
    };
    (findings, assessments.iter().map(first_root).collect())
}

/// The other needs that a mistake blocks.
fn consequences(root: &Finding, mistake: &Mistake<'_>, dialect: &dyn Dialect) -> Vec<Finding> {
    let causes =
        distinct(mistake.iter().map(|(_, fault)| fault.cause)).into_iter().filter(|cause| *cause != root.cause);
    let consequence = |cause| {
        let own: Mistake<'_> = mistake.iter().copied().filter(|(_, fault)| fault.cause == cause).collect();
        let mut finding = finding(&own, dialect);
        // The reason is the root's.
        finding.message = dialect.text(own[0].1.message.split(": ").next().unwrap_or_default());
        Finding {
            id: format!("{}/{cause}", root.id),
            role: Role::Consequence,
            caused_by: Some(root.id.clone()),
            ..finding
        }
    };
    causes.map(consequence).collect()
}

fn finding(mistake: &Mistake<'_>, dialect: &dyn Dialect) -> Finding {
    let first = mistake[0].1;
    let pools = distinct(mistake.iter().map(|(pool, _)| (pool.kind, &pool.subject)));
    let resources = distinct(mistake.iter().flat_map(|(_, fault)| [&fault.site].into_iter().chain(&fault.involves)));
    let named: HashSet<_> = pools.iter().map(|&(_, pool)| pool).collect();
    let resources = resources.into_iter().filter(|origin| origin.presence != Presence::Lost && !named.contains(origin));
    let subject = |kind, origin: &Origin| Subject { kind, name: dialect.text(&origin.name) };
    let mut seen = HashSet::new();
    let sites = mistake.iter().filter(|(_, fault)| seen.insert(&fault.site)).take(MOST_EVIDENCE);
    let mut evidence: Vec<_> = sites
        .filter_map(|(pool, fault)| {
            dialect.evidence(&fault.site, &fault.remedy).or_else(|| dialect.evidence(&pool.subject, &fault.remedy))
        })
        .collect();
    evidence.dedup();
    if evidence.iter().all(|cited| cited.line.is_none()) {
        let origins = [&first.site].into_iter().chain(&first.involves);
        evidence.splice(..0, origins.filter_map(|origin| dialect.mention(origin)).take(1));
    }
    let (fix, edit) = dialect.fix(&first.site, &merged_remedy(mistake));
    let others = mistake.iter().filter(|(_, fault)| fault.cause == first.cause && fault.message != first.message);
    let effects = distinct(others.map(|(_, fault)| fault.message.split(": ").next().unwrap_or_default()));
    let effects = effects
        .into_iter()
        .filter(|effect| !first.message.starts_with(effect))
        .zip(evidence.first().into_iter().cycle());
    Finding {
        id: format!("{}:{}", first.cause, dialect.text(&first.site.name)),
        cause: first.cause,
        role: if first.is_blocker { Role::Root } else { Role::Warning },
        caused_by: None,
        subjects: pools
            .iter()
            .map(|&(kind, pool)| subject(kind, pool))
            .chain(resources.map(|origin| subject(SubjectKind::Resource, origin)))
            .collect(),
        message: dialect.text(&first.message),
        fix: dialect.text(&fix),
        effects: effects
            .map(|(message, evidence)| Remark { message: dialect.text(message), evidence: evidence.clone() })
            .collect(),
        evidence,
        path: first.path.iter().map(|hop| dialect.text(hop)).collect(),
        edit: edit.iter().map(|line| dialect.text(line)).collect(),
    }
}

/// A role that lacks the actions of several needs gets them all in one policy.
fn merged_remedy(mistake: &Mistake<'_>) -> Remedy {
    let lacking = mistake
        .iter()
        .filter_map(|(_, fault)| if let Remedy::Allow { actions } = &fault.remedy { Some(actions) } else { None });
    match &mistake[0].1.remedy {
        Remedy::Allow { .. } => Remedy::Allow { actions: distinct(lacking.flatten().copied()) },
        remedy => remedy.clone(),
    }
}

fn node(assessment: &Assessment, root: Option<String>, dialect: &dyn Dialect) -> Node {
    let found = &assessment.found;
    let verdict = match (&root, found.gaps.is_empty()) {
        (Some(_), _) => Verdict::Fail,
        (None, true) => Verdict::Pass,
        (None, false) => Verdict::Undetermined,
    };
    let progress = |stage| match (
        found.faults.iter().any(|fault| fault.is_blocker && fault.cause.stage() == stage),
        found.gaps.is_empty() && assessment.stages.contains(&stage),
    ) {
        (true, _) => Progress::Failed,
        (false, true) => Progress::Passed,
        (false, false) => Progress::Unknown,
    };
    let stages = Stage::JOIN_PATH.map(|stage| (stage, progress(stage))).into();
    Node {
        name: Some(dialect.text(&assessment.subject.name)),
        verdict,
        root,
        stages,
        seen: Vec::new(),
        remaining: Vec::new(),
        timeline: Vec::new(),
    }
}

/// The first of each, in order.
fn distinct<T: Clone + Eq + Hash>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut seen = HashSet::new();
    items.into_iter().filter(|item| seen.insert(item.clone())).collect()
}
