//! The report of `check`: each pool, and then each mistake once.

use std::io::{self, Write};

use nodejoin_core::{Passage, Report, Role, Verdict};

use super::{closing, headline, root, stages};
use crate::output::layout::{BAD, FAINT, GOOD, STRONG, UNSURE};

/// The JSON has all of them.
const MOST_POOLS: usize = 8;

pub(crate) fn report(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut pools: Vec<_> = report.nodes.iter().collect();
    pools.sort_by_key(|pool| std::cmp::Reverse(pool.verdict));
    for pool in pools.iter().take(MOST_POOLS) {
        let name = pool.name.as_deref().unwrap_or_default();
        let sentence = match pool.verdict {
            Verdict::Pass => format!("nothing in the input keeps the nodes of {name} from joining"),
            Verdict::Undetermined => {
                format!("undetermined: the input does not show whether the nodes of {name} will join")
            }
            Verdict::Fail => format!("nodes of {name} will not join"),
        };
        headline(out, pool.verdict, &sentence)?;
        stages(out, pool)?;
    }
    if pools.len() > MOST_POOLS {
        writeln!(out, "and {} more pools, none worse", pools.len() - MOST_POOLS)?;
    }
    report
        .findings
        .iter()
        .filter(|finding| finding.role == Role::Root)
        .try_for_each(|finding| root(out, report, finding))?;
    report.paths.chunk_by(|one, other| one.pool == other.pool).try_for_each(|passages| paths(out, passages))?;
    closing(out, report)
}

fn paths(out: &mut dyn Write, passages: &[Passage]) -> io::Result<()> {
    writeln!(out, "\n{STRONG}What {} must reach:{STRONG:#}", passages[0].pool)?;
    for need in passages.chunk_by(|one, other| (&one.destination, &one.purpose) == (&other.destination, &other.purpose))
    {
        writeln!(out, "  {} {FAINT}to {}{FAINT:#}", need[0].destination, need[0].purpose)?;
        for passage in need {
            let (style, mark) = match passage.verdict {
                Verdict::Pass => (GOOD, '✓'),
                Verdict::Undetermined => (UNSURE, '?'),
                Verdict::Fail => (BAD, '✗'),
            };
            let hops: Vec<_> = passage.hops.iter().map(|hop| &**hop).collect();
            writeln!(out, "    {style}{mark}{style:#} {}", hops.join(" -> "))?;
        }
    }
    Ok(())
}
