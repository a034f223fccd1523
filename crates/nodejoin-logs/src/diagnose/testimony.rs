//! The verdict that `nodejoin boot` left on a console. It saw the whole journal, of which a console shows little.

use nodejoin_core::{Cause, Finding, Node, Progress, Remark, Role, Stage, Subject, SubjectKind, Text, Verdict};

use super::node::{Diagnosis, Link};
use super::undecided;
use crate::notice::{State, Testimony};
use crate::rules::Step;

/// The agent's word, unless the input knows better.
pub(super) fn that_stands<'t>(diagnosis: &Diagnosis<'t>) -> Option<&'t Testimony> {
    let testimony = diagnosis.timeline.testimony.as_ref()?;
    let (notice, reached) = (&testimony.notice, diagnosis.progress.furthest());
    let is_overtaken = reached == Step::Ready || (reached >= Step::Kubelet && reached > notice.reached);
    let own_root_stands = |root: &Link<'_>| match notice.state {
        // The agent asks the API server, since a kubelet does not always log that it is Ready.
        State::Ready => false,
        _ if testimony.is_in_journal => true,
        // A machine that went down took the agent with it.
        State::Trying => root.fault().blocks <= Step::Boot,
        State::Stuck | State::Failed => notice.cause.is_none(),
    };
    (!(is_overtaken || diagnosis.root().is_some_and(own_root_stands))).then_some(testimony)
}

/// The node, and its findings with the root first.
pub(super) fn judge(testimony: &Testimony, diagnosis: &Diagnosis<'_>) -> (Node, Vec<Finding>) {
    let notice = &testimony.notice;
    let root = notice.cause.filter(|_| matches!(notice.state, State::Stuck | State::Failed));
    let progress = |stage: Stage| match root.map(Cause::stage) {
        Some(failed) if failed == stage => Progress::Failed,
        Some(failed) if failed < stage => Progress::Unknown,
        _ if notice.reached.implies(Step::proving(stage)) => Progress::Passed,
        _ => Progress::Unknown,
    };
    let mut node = Node {
        name: diagnosis.timeline.name.as_deref().map(Text::new),
        verdict: Verdict::Fail,
        root: root.map(|cause| cause.to_string()),
        stages: Stage::JOIN_PATH.map(|stage| (stage, progress(stage))).into(),
        seen: Vec::new(),
        remaining: Vec::new(),
        timeline: Vec::new(),
    };
    if let Some(cause) = root {
        let findings = findings(cause, testimony, node.name.as_ref());
        return (node, findings);
    }
    let (verdict, sentence) = match notice.state {
        State::Ready => (Verdict::Pass, "nodejoin boot saw the node become Ready"),
        State::Trying => (Verdict::Undetermined, "nodejoin boot is still trying"),
        State::Stuck | State::Failed => (Verdict::Undetermined, "nodejoin boot gave up without finding a cause"),
    };
    let message = notice.detail.message.as_ref().map_or(sentence.to_owned(), |last| format!("{sentence}: {last}"));
    node.verdict = verdict;
    node.seen.push(Remark { message: Text::new(&message), evidence: testimony.evidence.clone() });
    if verdict == Verdict::Undetermined {
        node.remaining.extend(notice.cause.iter().chain(&notice.detail.remaining));
        if node.remaining.is_empty() {
            node.remaining = undecided::ahead(|step| notice.reached.implies(step));
        }
    }
    (node, Vec::new())
}

fn findings(cause: Cause, testimony: &Testimony, node: Option<&Text>) -> Vec<Finding> {
    let detail = &testimony.notice.detail;
    let node = node.map(|name| Subject { kind: SubjectKind::Node, name: name.clone() });
    let from_catalogue = |cause: Cause| Finding {
        id: cause.to_string(),
        cause,
        role: Role::Root,
        caused_by: None,
        subjects: node.iter().cloned().collect(),
        message: Text::new(&cause.manual().title),
        fix: Text::new(&cause.manual().fix),
        evidence: vec![testimony.evidence.clone()],
        effects: Vec::new(),
        path: Vec::new(),
        edit: Vec::new(),
    };
    let mut root = from_catalogue(cause);
    root.message = detail.message.as_deref().map_or(root.message, Text::new);
    root.fix = detail.fix.as_deref().map_or(root.fix, Text::new);
    root.subjects.extend(detail.unit.iter().map(|unit| Subject { kind: SubjectKind::Unit, name: Text::new(unit) }));
    let consequences = detail.consequences.iter().map(|&consequence| Finding {
        id: format!("{cause}/{consequence}"),
        role: Role::Consequence,
        caused_by: Some(cause.to_string()),
        ..from_catalogue(consequence)
    });
    [root].into_iter().chain(consequences).collect()
}
