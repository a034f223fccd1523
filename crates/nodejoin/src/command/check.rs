use std::process::ExitCode;

use anyhow::ensure;
use nodejoin_core::{Report, Verdict};
use nodejoin_infra::model::NetworkPlugin;
use nodejoin_terraform::Configuration;
use nodejoin_terraform::workspace::Workspace;

use crate::cli::{Check, FailOn, PluginSource, ReportFormat};
use crate::output::{self, json, terminal};

pub(crate) fn run(arguments: &Check) -> anyhow::Result<ExitCode> {
    let workspace = Workspace::read(&arguments.inputs)?;
    let configuration = Configuration::new(&workspace);
    let mut model = configuration.model();
    ensure!(
        !model.pools.is_empty(),
        "nothing to check: the input has no EKS node group, Auto Scaling group of EKS nodes, Auto Mode or Fargate profile"
    );
    if arguments.network_plugin == PluginSource::External {
        model.clusters.ids().for_each(|cluster| model.clusters[cluster].network_plugin = NetworkPlugin::Other);
    }
    let dialect = configuration.dialect();
    let mut report = nodejoin_infra::check(&model, &dialect, &arguments.ignore);
    if arguments.paths {
        report.paths = nodejoin_infra::paths(&model, &dialect);
    }
    output::print(|out| match arguments.format {
        ReportFormat::Text => terminal::pools::report(out, &report),
        ReportFormat::Json => json::write(out, &report),
    })?;
    Ok(super::exit_code(counted_as(&report, arguments.fail_on)))
}

/// The verdict as the pipeline is to take it.
fn counted_as(report: &Report, fail_on: FailOn) -> Verdict {
    match (fail_on, report.verdict) {
        (FailOn::Never, _) | (FailOn::Blocker, Verdict::Undetermined) => Verdict::Pass,
        (FailOn::Warning, _) if !report.findings.is_empty() => Verdict::Fail,
        (_, verdict) => verdict,
    }
}
