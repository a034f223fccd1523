//! The command line. Commands, flags and exit statuses are public: they may be added to, never changed.

use std::path::PathBuf;

use clap::{Args, Parser, Subcommand, ValueEnum};

/// Says why a Kubernetes node on AWS did not join its cluster.
#[derive(Parser)]
#[command(version)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub(crate) command: Command,
}

#[derive(Subcommand)]
pub(crate) enum Command {
    /// Name the root cause from a failed node's logs
    #[command(after_help = WHY_HELP)]
    Why(Why),
    /// List the causes, or show the manual page of one
    #[command(after_help = EXPLAIN_HELP)]
    Explain(Explain),
}

const WHY_HELP: &str = "\
Examples:
  nodejoin why eks_i-0123456789abcdef0_2026-12-01_0900-UTC_0.7.9.tar.gz
  journalctl -b | nodejoin why -
  aws ec2 get-console-output --instance-id i-0123456789abcdef0 --latest | nodejoin why -

Exit status: 0 the node became Ready, 1 a cause was found, 2 nothing could be read, 3 undetermined";

const EXPLAIN_HELP: &str = "\
Examples:
  nodejoin explain
  nodejoin explain register.unauthorized";

#[derive(Args)]
pub(crate) struct Why {
    /// Logs, bundles or folders, in any form; - reads standard input
    #[arg(required = true, value_name = "PATH")]
    pub(crate) paths: Vec<PathBuf>,
    /// How to print the report
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: ReportFormat,
}

#[derive(Args)]
pub(crate) struct Explain {
    /// A cause's id, such as network.dns
    pub(crate) cause: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: ManualFormat,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum ReportFormat {
    #[default]
    Text,
    Json,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum ManualFormat {
    #[default]
    Text,
    Json,
    Markdown,
}
