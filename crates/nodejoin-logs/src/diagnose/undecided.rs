//! What can still be said of a node that shows neither a cause nor readiness.

use nodejoin_core::{Cause, Stage};

use super::node::Diagnosis;
use crate::rules::Step;

/// Up to this many causes, checking each is quicker than gathering more logs.
const FEW: usize = 4;

/// The causes that fit: those of the most telling symptom, or else all that lie ahead of the node.
pub(super) fn remaining(diagnosis: &Diagnosis<'_>) -> Vec<Cause> {
    let is_ahead = |cause: &Cause| match cause.stage() {
        Stage::Rollout => false,
        // Image pulls and the network plugin need these until the node is Ready.
        Stage::Network | Stage::Iam => true,
        stage => !diagnosis.progress.has_passed(Step::proving(stage)),
    };
    let ahead = || Cause::ALL.iter().copied().filter(is_ahead).collect::<Vec<_>>();
    match diagnosis.symptoms.first() {
        Some(symptom) if !symptom.causes.is_empty() => symptom.causes.clone(),
        _ => Some(ahead()).filter(|_| !diagnosis.progress.has_passed(Step::Ready)).unwrap_or_else(|| {
            Cause::ALL
                .iter()
                .copied()
                .filter(|cause| (Stage::Network..=Stage::Ready).contains(&cause.stage()))
                .collect()
        }),
    }
}

/// The commands that decide between `remaining`, the most decisive first.
pub(super) fn next(diagnosis: &Diagnosis<'_>, remaining: &[Cause]) -> Vec<String> {
    let mut commands: Vec<_> =
        diagnosis.symptoms.first().and_then(|symptom| symptom.next.clone()).into_iter().collect();
    if commands.is_empty() && remaining.len() <= FEW {
        commands.extend(remaining.iter().filter_map(|cause| Some(cause.manual().confirm.first()?.run.clone())));
    }
    let has_passed = |step| diagnosis.progress.has_passed(step);
    let gather: &[&str] = if has_passed(Step::Register) {
        &["kubectl describe node NODE", "kubectl get pods --all-namespaces -o wide --field-selector spec.nodeName=NODE"]
    } else if has_passed(Step::Boot) {
        &["sudo journalctl -b --no-pager | sudo nodejoin why - /var/log/cloud-init-output.log"]
    } else {
        &[
            "aws ec2 get-console-output --instance-id INSTANCE_ID --latest | nodejoin why -",
            "aws autoscaling describe-scaling-activities --auto-scaling-group-name ASG | nodejoin why -",
        ]
    };
    commands.extend(gather.iter().map(|&command| command.to_owned()));
    // A name from a log goes into a command only if a shell can make nothing else of it.
    let is_plain = |name: &&String| {
        name.starts_with(char::is_alphanumeric)
            && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-".contains(&byte))
    };
    match diagnosis.timeline.name.as_ref().filter(is_plain) {
        Some(id) if id.starts_with("i-") => {
            commands.iter().map(|command| command.replace("INSTANCE_ID", id.split('.').next().unwrap_or(id))).collect()
        }
        // The host name is often only the start of the node's name.
        Some(name) if name.contains('.') || diagnosis.timeline.is_only_listed => commands
            .iter()
            .map(|command| command.replace(" NODE", &format!(" {name}")).replace("=NODE", &format!("={name}")))
            .collect(),
        _ => commands,
    }
}
