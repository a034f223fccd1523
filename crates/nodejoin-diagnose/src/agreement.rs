//! Whether a fault in the logs and one in the configuration are the same, and the one finding that they then make.

use nodejoin_core::{Cause, Finding, Remark, Report, Role};
use nodejoin_logs::roots_of;

/// The services that a message can name.
const SERVICES: [&str; 9] = ["ec2", "ecr", "s3", "sts", "eks", "eks-auth", "kms", "ssm", "secretsmanager"];

/// A root, and all that follows from it, each after what it follows from.
pub(crate) fn chain(report: &Report, root: &Finding) -> Vec<Finding> {
    let rest = report.consequences(root).flat_map(|consequence| chain(report, consequence));
    [root.clone()].into_iter().chain(rest).collect()
}

/// Whether `proved`, a chain from the configuration, accounts for `seen`, the root in the logs.
pub(crate) fn accounts_for(proved: &[Finding], seen: &Finding) -> bool {
    let is_same = |proved: &Finding| {
        let (theirs, ours) = (services(proved), services(seen));
        // A missing `sts` endpoint does not explain a time-out at EC2.
        let names_services =
            matches!(seen.cause, Cause::AwsApi | Cause::IamDenied) && !theirs.is_empty() && !ours.is_empty();
        proved.cause == seen.cause && (!names_services || ours.iter().any(|service| theirs.contains(service)))
    };
    let stops_plugin =
        |cause| matches!(cause, Cause::AwsApi | Cause::IamDenied | Cause::NoCredentials | Cause::Registry);
    let is_deeper = |proved: &Finding| {
        proved.role != Role::Warning
            && (roots_of(seen.cause).contains(&proved.cause)
                || (seen.cause == Cause::CniFailing && stops_plugin(proved.cause)))
    };
    proved.iter().any(is_same) || proved.first().is_some_and(is_deeper)
}

fn services(finding: &Finding) -> Vec<&'static str> {
    let sentences = [&finding.message].into_iter().chain(finding.effects.iter().map(|effect| &effect.message));
    let text =
        sentences.map(|sentence| sentence.to_lowercase().replace("ec2.internal", "")).collect::<Vec<_>>().join(" ");
    let words: Vec<_> =
        text.split(|letter: char| !letter.is_ascii_alphanumeric() && !matches!(letter, '-' | '_')).collect();
    SERVICES.into_iter().filter(|service| words.contains(service)).collect()
}

/// The configuration says what is wrong and how to mend it, and the logs show that it is what stopped the node.
pub(crate) fn merge(mut proved: Vec<Finding>, mut seen: Vec<Finding>) -> Vec<Finding> {
    let (Some(root), Some(witness)) = (proved.first_mut(), seen.first().cloned()) else { return proved };
    root.role = Role::Root;
    // One line of each kind comes first, since a terminal shows no more.
    let mut lines = witness.evidence.into_iter();
    root.evidence.splice(..0, lines.next());
    root.evidence.extend(lines);
    root.subjects.extend(witness.subjects);
    if witness.cause == root.cause {
        let told =
            root.evidence.first().map(|evidence| Remark { message: witness.message, evidence: evidence.clone() });
        root.effects.splice(..0, told);
        seen.remove(0);
    }
    let parent = root.id.clone();
    seen.retain(|finding| proved.iter().all(|known| known.cause != finding.cause));
    proved.extend(seen.into_iter().map(|finding| Finding {
        id: format!("{parent}/{}", finding.cause),
        role: Role::Consequence,
        caused_by: Some(parent.clone()),
        ..finding
    }));
    proved
}
