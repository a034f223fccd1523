//! All that a roll must remember to be resumed or undone from another machine.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Launch, Pointer, Reason, Shape, Tag};

/// The stored state of a roll. It is saved before the calls that it describes.
///
/// It lists no progress: which instances are old, and which nodes we cordoned, is read from them each time.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Record {
    pub(crate) schema: u32,
    /// The group's name.
    pub group: String,
    /// What every instance is to run.
    pub target: Launch,
    /// How the group names the target, during the roll and after it.
    pub aim: Pointer,
    /// How far the roll is.
    pub phase: Phase,
    /// Why the last run stopped, if it could say.
    pub stopped: Option<Reason>,
    /// The number of Ready, schedulable nodes that must stay.
    pub floor: usize,
    /// The settings to go back to.
    pub original: Shape,
    /// The settings as we left them.
    pub(crate) shape: Shape,
    /// The settings after calls whose fate is not known yet.
    pub(crate) intended: Option<Shape>,
    /// How many canaries have been asked for.
    pub canaries: usize,
    /// The zones that each need one. Empty if any will do.
    pub canary_zones: BTreeSet<String>,
    /// How many instances have been moved between zones.
    pub(crate) moves: usize,
    /// When the last node before the roll registered.
    pub(crate) newest_node: Option<i64>,
    /// The scaling processes that we suspend.
    pub processes: Vec<String>,
    /// The cluster autoscaler's tags, which we remove.
    pub tags: Vec<Tag>,
    pub(crate) protection: Protection,
}

/// How far a roll is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Phase {
    /// The target is on trial, and no old node is touched.
    Canary,
    /// Old nodes go as new ones prove themselves.
    Replacing,
    /// One more instance is launched, to take the place of one in a zone that has too many.
    Balancing,
    /// The group is being put back.
    Restoring(Reason),
}

/// Which instances would be protected from scale-in without us.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Protection {
    pub(crate) usual: bool,
    pub(crate) exceptions: BTreeSet<String>,
}

impl Protection {
    pub(crate) fn covers(&self, instance: &str) -> bool {
        self.usual != self.exceptions.contains(instance)
    }
}

/// A stored record that cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum UnreadableRecord {
    /// Acting on a part of it could leave the group half restored.
    #[error("a later nodejoin wrote it, in format {0}; finish the roll with that version")]
    Later(u32),
    /// It was edited.
    #[error("it is damaged: {0}")]
    Damaged(#[from] serde_json::Error),
}

impl Record {
    pub(crate) const SCHEMA: u32 = 1;

    /// Reads what [`Record::to_json`] wrote.
    pub fn from_json(text: &str) -> Result<Self, UnreadableRecord> {
        #[derive(Deserialize)]
        struct Header {
            schema: u32,
        }
        match serde_json::from_str::<Header>(text)?.schema {
            ..=Self::SCHEMA => Ok(serde_json::from_str(text)?),
            later => Err(UnreadableRecord::Later(later)),
        }
    }

    /// The stored form.
    pub fn to_json(&self) -> String {
        serde_json::to_string(self).expect("a record has only strings for keys")
    }

    pub(crate) fn is_restoring(&self) -> bool {
        matches!(self.phase, Phase::Restoring(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const SAMPLE: &str = include_str!("../tests/record-1.json");

    #[test]
    fn the_first_format_opens_and_is_written_alike() {
        let record = Record::from_json(SAMPLE).unwrap();
        assert_eq!((record.target.version, record.floor, record.original.desired), (2, 3, 3));
        let value = |text: &str| serde_json::from_str::<serde_json::Value>(text).unwrap();
        assert_eq!(value(&record.to_json()), value(SAMPLE));
    }

    #[test]
    fn a_later_or_damaged_record_is_refused() {
        assert!(matches!(Record::from_json(r#"{"schema": 2}"#), Err(UnreadableRecord::Later(2))));
        assert!(matches!(Record::from_json(r#"{"schema": 1}"#), Err(UnreadableRecord::Damaged(_))));
    }
}
