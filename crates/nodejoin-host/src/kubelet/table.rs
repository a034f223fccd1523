//! What real kubelets answered to each flag, feature gate and cloud provider. See `scripts/kubelet-tables.py`.

use std::collections::HashMap;
use std::sync::LazyLock;

use crate::KubernetesVersion;

static TABLE: LazyLock<Table> = LazyLock::new(|| Table::parse(include_str!("../../data/kubelet.tsv")));

/// Removals in versions that the table has no column for, dated from Kubernetes' changelog.
const REMOVALS: [(u16, &str); 3] = [
    (
        26,
        "--add-dir-header --alsologtostderr --log-backtrace-at --log-dir --log-file --log-file-max-size --logtostderr \
         --one-output --skip-headers --skip-log-headers --stderrthreshold",
    ),
    (27, "--container-runtime --master-service-namespace aws"),
    (35, "--pod-infra-container-image"),
];

/// Removals before the table's oldest version, dated likewise.
const EARLY_REMOVALS: [(u16, &str); 3] =
    [(8, "--api-servers"), (10, "--require-kubeconfig"), (15, "--allow-privileged")];

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Kind {
    Flag,
    Gate,
    Provider,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Accepted,
    /// A feature gate that accepts only this value.
    Locked(bool),
    Rejected,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Row {
    name: &'static str,
    /// One character for each of the table's versions.
    cells: &'static str,
}

#[derive(Default)]
struct Table {
    versions: Vec<KubernetesVersion>,
    rows: HashMap<Kind, HashMap<&'static str, Row>>,
}

impl Table {
    fn parse(text: &'static str) -> Self {
        let mut table = Self::default();
        for line in text.lines() {
            let fields: Vec<_> = line.split('\t').collect();
            let (kind, name, cells) = match fields[..] {
                ["versions", ref versions @ ..] => {
                    table.versions = versions.iter().copied().filter_map(KubernetesVersion::parse).collect();
                    continue;
                }
                ["flag", name, cells] => (Kind::Flag, name, cells),
                ["gate", name, cells] => (Kind::Gate, name, cells),
                ["provider", name, cells] => (Kind::Provider, name, cells),
                _ => continue,
            };
            table.rows.entry(kind).or_default().insert(name, Row { name, cells });
        }
        table
    }
}

/// Whether `version` lies between the table's oldest and newest.
pub(super) fn covers(version: KubernetesVersion) -> bool {
    TABLE.versions.first().zip(TABLE.versions.last()).is_some_and(|(first, last)| (*first..=*last).contains(&version))
}

/// Whether `version` is older than all that were tried.
pub(super) fn starts_after(version: KubernetesVersion) -> bool {
    TABLE.versions.first().is_some_and(|&first| version < first)
}

/// Whether such a version is known to lack `flag`.
pub(super) fn had_dropped(version: KubernetesVersion, flag: &str) -> bool {
    EARLY_REMOVALS.iter().any(|&(minor, name)| name == flag && version.minor >= minor)
}

impl Row {
    pub(super) fn find(kind: Kind, name: &str) -> Option<Self> {
        TABLE.rows.get(&kind)?.get(name).copied()
    }

    pub(super) fn takes_value(self) -> bool {
        self.cells.contains('v')
    }

    /// What `version` answers. One that was not tried is known only if its neighbours on both sides agree.
    pub(super) fn answer(self, version: KubernetesVersion) -> Option<Answer> {
        let (_, older) = self.answers().filter(|&(tried, _)| tried <= version).last()?;
        let newer = self.answers().find(|&(tried, _)| tried >= version).map(|(_, answer)| answer);
        match self.removal() {
            Some(removal) if version >= removal => Some(Answer::Rejected),
            Some(_) => Some(older),
            None => newer.filter(|&newer| newer == older),
        }
    }

    /// The first version that is known to have dropped this for good.
    pub(super) fn gone_by(self) -> Option<KubernetesVersion> {
        let final_refusals = || {
            self.answers().collect::<Vec<_>>().into_iter().rev().take_while(|&(_, answer)| answer == Answer::Rejected)
        };
        self.removal().or_else(|| final_refusals().last().map(|(version, _)| version))
    }

    fn removal(self) -> Option<KubernetesVersion> {
        let &(minor, _) = REMOVALS.iter().find(|(_, names)| names.split_whitespace().any(|name| name == self.name))?;
        Some(KubernetesVersion { minor })
    }

    fn answers(self) -> impl Iterator<Item = (KubernetesVersion, Answer)> {
        TABLE.versions.iter().copied().zip(self.cells.chars().map(|cell| match cell {
            '-' => Answer::Rejected,
            't' => Answer::Locked(true),
            'f' => Answer::Locked(false),
            _ => Answer::Accepted,
        }))
    }
}
