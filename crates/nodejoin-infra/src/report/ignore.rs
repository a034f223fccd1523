//! Mistakes that the user has accepted.

use std::collections::HashSet;

use nodejoin_core::Cause;

use crate::fault::Fault;
use crate::model::Origin;
use crate::rules::Assessment;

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

/// Drops each mistake that an ignore covers, with all that follows from it, and says which.
pub(super) fn silence(assessments: &mut [Assessment], ignores: &[Ignore]) -> Vec<String> {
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
