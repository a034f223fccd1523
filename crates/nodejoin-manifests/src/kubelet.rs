//! A kubelet's settings, each judged at its own line.

use nodejoin_core::Cause;
use nodejoin_host::{KubernetesVersion, judge_kubelet_flag};
use nodejoin_infra::model::Flaw;

use crate::field::Field;

/// The flaws of `--name=value`, which `field` asks for.
pub(crate) fn flag(field: Field<'_>, name: &str, value: &str, version: Option<KubernetesVersion>) -> Vec<Flaw> {
    let problems = judge_kubelet_flag(&format!("--{}", name.trim_start_matches('-')), value, version).into_iter();
    problems.map(|problem| Flaw::of(problem, field.place())).collect()
}

/// Each flag's name and value, from a map or from a list of `name` and `value`.
pub(crate) fn arguments(field: Field<'_>) -> impl Iterator<Item = (&str, Field<'_>)> {
    field.entries().chain(field.items().map(|item| (item.at("name").spelling(), item.at("value"))))
}

pub(crate) fn flags(field: Field<'_>, version: Option<KubernetesVersion>) -> Vec<Flaw> {
    arguments(field).flat_map(|(name, value)| flag(value, name, &value.value().unwrap_or_default(), version)).collect()
}

/// One entry of a map of `feature-gates` or `node-labels`.
pub(crate) fn pair(name: &str, (key, value): (&str, Field<'_>), version: Option<KubernetesVersion>) -> Vec<Flaw> {
    let pair = format!("{}={}", crate::with_holes(key), value.value().unwrap_or_default());
    flag(value, name, &pair, version)
}

/// The kubelet's refusals of feature gates as the API server's, which has the same list.
pub(crate) fn as_api_servers(flaws: Vec<Flaw>) -> impl Iterator<Item = Flaw> {
    flaws.into_iter().filter(|flaw| flaw.is_blocker).map(|flaw| Flaw {
        cause: Cause::ApiDown,
        message: flaw.message.replace("the kubelet", "the API server"),
        fix: flaw.fix.replace("the kubelet", "the API server"),
        ..flaw
    })
}
