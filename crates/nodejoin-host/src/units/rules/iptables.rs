//! iptables exits at once when another program holds its lock, unless it is told to wait.

use nodejoin_core::{Cause, symbolic};

use super::Judge;
use crate::judgement::quote;
use crate::shell::{Machine, Script, Started};
use crate::units::unit::Unit;
use crate::{Edit, Files, Place, Problem};

const PROGRAMS: [&str; 4] = ["iptables", "ip6tables", "iptables-legacy", "ip6tables-legacy"];

impl Judge<'_> {
    pub(super) fn lock(&self, unit: &Unit<'_>) -> Option<Problem> {
        let mut commands = unit.start_commands();
        commands.retain(|(command, _)| {
            let mut machine = Machine::default();
            machine.run(&Script { text: command.as_script(), line: 1 });
            !self.system.has_nftables && machine.started.iter().any(gives_up)
        });
        let (_, first) = commands.first()?;
        let lines = commands.iter().flat_map(|(_, directive)| {
            (directive.place.line..=directive.last_line).map(|line| Place { line, ..directive.place.clone() })
        });
        let who = quote(unit.name);
        Some(problem(&who, "its start fails", lines, self.sources).of(unit, &first.place))
    }
}

pub(crate) fn gives_up(started: &Started) -> bool {
    let takes_no_lock = |word: &String| ["-V", "--version", "-h", "--help"].contains(&word.as_str());
    // A variable before the first option may hold the flag.
    let is_known =
        started.arguments.first().is_some_and(|first| !first.starts_with('$') && !symbolic::has_holes(first));
    PROGRAMS.contains(&started.name.as_str())
        && is_known
        && !started.arguments.iter().any(|word| is_wait(word) || takes_no_lock(word))
}

fn is_wait(word: &str) -> bool {
    word.starts_with("-w") || word == "--wait" || word.starts_with("--wait=")
}

pub(crate) fn problem(who: &str, effect: &str, lines: impl Iterator<Item = Place>, sources: &Files) -> Problem {
    let mut edits: Vec<_> = lines
        .filter_map(|place| {
            let line = place.text_in(sources)?.trim();
            Some(with_wait(line)).filter(|mended| mended != line).map(|mended| Edit::new(&place, line, &mended))
        })
        .collect();
    edits.dedup();
    Problem::warning(
        Cause::IptablesLock,
        format!("{who} runs iptables without -w, so {effect} whenever another program holds the xtables lock"),
        "Add -w to each iptables command, which then waits for the lock.",
    )
    .edited(edits)
}

/// `line` with `-w` after each iptables that is followed by an option and does not have it.
fn with_wait(line: &str) -> String {
    let mut mended = String::new();
    let mut rest = line;
    while let Some((word, after)) = rest.split_once(' ') {
        let name = word.rsplit(['/', '=', '\'', '"', ';', '(']).next().unwrap_or(word);
        let command = after.split([';', '&', '|']).next().unwrap_or(after).trim_start();
        let lacks_it = command.starts_with(['-', '\\']) && !command.split_whitespace().any(is_wait);
        mended.extend([word, if PROGRAMS.contains(&name) && lacks_it { " -w " } else { " " }]);
        rest = after;
    }
    mended + rest
}
