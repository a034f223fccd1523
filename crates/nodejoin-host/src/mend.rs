//! Mends what has one safe answer, by changing as few lines as will do.

use std::collections::BTreeMap;

use crate::judge::past_limit;
use crate::units::{self, Directive};
use crate::{Problem, is_unit_input, judge_units};

/// Texts by their names.
pub type Files = BTreeMap<String, String>;

/// A line of one of some [`Files`].
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Place {
    /// Empty for user data that is in no file.
    pub(crate) file: String,
    /// Counted from 1.
    pub(crate) line: u64,
}

impl Place {
    pub(crate) fn text_in<'a>(&self, files: &'a Files) -> Option<&'a str> {
        files.get(&self.file)?.lines().nth(self.index()?)
    }

    fn index(&self) -> Option<usize> {
        usize::try_from(self.line).ok()?.checked_sub(1)
    }
}

/// A change to one file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub(crate) place: Place,
    change: Change,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Change {
    /// The start of the line. Each line of `to` gets that line's indentation.
    Start { from: String, to: String },
    /// The name of the file, which is a link.
    Name(String),
}

impl Edit {
    pub(crate) fn new(place: &Place, from: &str, to: &str) -> Self {
        Self { place: place.clone(), change: Change::Start { from: from.to_owned(), to: to.to_owned() } }
    }

    pub(crate) fn before(directive: &Directive, line: &str) -> Self {
        Self::new(&directive.place, &directive.key, &format!("{line}\n{}", directive.key))
    }

    pub(crate) fn under_service(header: &Place, line: &str) -> Self {
        Self::new(header, "[Service]", &format!("[Service]\n{line}"))
    }

    pub(crate) fn rename(place: &Place, name: String) -> Self {
        Self { place: place.clone(), change: Change::Name(name) }
    }

    /// The file that it changes.
    pub fn file(&self) -> &str {
        &self.place.file
    }

    /// The name that it gives that file, if it leaves the content alone.
    pub fn new_name(&self) -> Option<&str> {
        if let Change::Name(name) = &self.change { Some(name) } else { None }
    }

    /// The lines that it writes.
    pub fn new_lines(&self) -> Vec<&str> {
        match &self.change {
            Change::Start { from, to } => to.lines().filter(|line| line != from).collect(),
            Change::Name(_) => Vec::new(),
        }
    }

    /// Whether the line is as expected. In an encoded or escaped file it is not.
    pub(crate) fn fits(&self, files: &Files) -> bool {
        match &self.change {
            Change::Start { from, .. } => {
                self.place.text_in(files).is_some_and(|line| line.trim_start().starts_with(from))
            }
            Change::Name(_) => true,
        }
    }

    fn apply(&self, files: &mut Files) -> Option<()> {
        let mut text = files.remove(self.file())?;
        if let Change::Start { from, to } = &self.change {
            let start: usize = text.split_inclusive('\n').take(self.place.index()?).map(str::len).sum();
            let content = text[start..].trim_start();
            content.strip_prefix(from)?;
            let at = text.len() - content.len();
            // That of this line, or of the one above if this is the last and has none.
            let end = content.find('\n').map_or(start, |length| at + length + 1);
            let line_end = if text[..end].ends_with("\r\n") { "\r\n" } else { "\n" };
            let to = to.replace('\n', &format!("{line_end}{}", &text[start..at]));
            text.replace_range(at..at + from.len(), &to);
        }
        files.entry(self.new_name().unwrap_or(self.file()).to_owned()).or_insert(text);
        Some(())
    }
}

/// Mends units, alone or in user data, where `is_wanted` says so. Gives the problems that are gone.
pub fn mend_units(files: &mut Files, is_wanted: impl FnMut(&Problem) -> bool) -> Vec<Problem> {
    let judge = |files: &Files| {
        let others = files.iter().filter(|(name, text)| !is_unit_input(name, text));
        // The size counts, so that no edit takes user data past EC2's limit.
        let embedded = others.flat_map(|(name, text)| {
            units::judge_units_of_user_data(name, text).into_iter().chain(past_limit(text.len()))
        });
        embedded.chain(judge_units(files).problems).collect()
    };
    mend(files, judge, is_wanted)
}

/// Mends one problem at a time and judges again, since one edit moves the lines of the next, and may make way for it.
pub(crate) fn mend(
    files: &mut Files,
    judge: impl Fn(&Files) -> Vec<Problem>,
    mut is_wanted: impl FnMut(&Problem) -> bool,
) -> Vec<Problem> {
    let mut mended: Vec<Problem> = Vec::new();
    let mut problems = judge(files);
    let is_same = |one: &Problem, other: &Problem| one.message == other.message && one.file == other.file;
    let blockers = |problems: &[Problem]| problems.iter().filter(|problem| problem.is_blocker).count();
    loop {
        let is_open =
            |problem: &&Problem| !problem.edits.is_empty() && !mended.iter().any(|done| is_same(done, problem));
        let step = problems.iter().filter(is_open).filter(|problem| is_wanted(problem)).find_map(|problem| {
            let edited = edited(files, &problem.edits)?;
            let left = judge(&edited);
            let has_helped =
                !left.iter().any(|other| is_same(other, problem)) && blockers(&left) <= blockers(&problems);
            has_helped.then(|| (problem.clone(), edited, left))
        });
        let Some((problem, edited, left)) = step else { return mended };
        mended.push(problem);
        (*files, problems) = (edited, left);
    }
}

fn edited(files: &Files, edits: &[Edit]) -> Option<Files> {
    let (mut files, mut edits) = (files.clone(), edits.to_vec());
    edits.sort_by_key(|edit| edit.place.line);
    edits.iter().rev().try_for_each(|edit| edit.apply(&mut files))?;
    Some(files)
}
