use std::fmt::Write;
use std::process::ExitCode;

use anyhow::anyhow;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use nodejoin_core::{Report, Text};
use nodejoin_input::{Limits, Problem, walk};
use nodejoin_logs::Investigation;

use crate::cli::{ReportFormat, Why};
use crate::config::Config;
use crate::output::{self, Question};

/// Less than this is read before a bar could be seen.
const LONG_INPUT: u64 = 16 << 20;

pub(crate) fn run(arguments: &Why) -> anyhow::Result<ExitCode> {
    #[cfg(all(unix, feature = "cloud"))]
    if arguments.local {
        return print(&nodejoin_boot::diagnose()?, arguments);
    }
    let rules = Config::load(&arguments.config)?.rules()?;
    let mut investigation = Investigation::new(&rules).for_page(arguments.format == ReportFormat::Html);
    let problems = walk(&arguments.paths, Limits::default(), &mut investigation, progress_bar()?);
    let mut report = investigation.conclude().ok_or_else(|| nothing_readable(&problems))?;
    report.unchecked.extend(problems.iter().map(|problem| Text::new(&problem.to_string())));
    print(&report, arguments)
}

fn print(report: &Report, arguments: &Why) -> anyhow::Result<ExitCode> {
    output::report(report, Question::Why, arguments.format)?;
    Ok(super::exit_code(report.verdict))
}

/// The bar draws only on a terminal, and clears itself when the closure is dropped.
fn progress_bar() -> anyhow::Result<impl FnMut(u64, Option<u64>)> {
    let with_total = ProgressStyle::with_template("reading {wide_bar} {bytes}/{total_bytes}")?;
    let without_total = ProgressStyle::with_template("reading {bytes}")?;
    let mut bar = None;
    Ok(move |done, total: Option<u64>| {
        if done >= LONG_INPUT {
            let style = if total.is_some() { &with_total } else { &without_total };
            let start =
                || ProgressBar::new(total.unwrap_or(0)).with_style(style.clone()).with_finish(ProgressFinish::AndClear);
            bar.get_or_insert_with(start).set_position(done);
        }
    })
}

fn nothing_readable(problems: &[Problem]) -> anyhow::Error {
    let mut message = String::from(if problems.is_empty() {
        "nothing to judge: the input is empty"
    } else {
        "nothing could be read"
    });
    for problem in problems {
        let _ = write!(message, "\n  {}", Text::new(&problem.to_string()));
    }
    anyhow!(message)
}
