//! The arguments of `roll`.

use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{ArgGroup, Args, ValueEnum};
use nodejoin_cloud::aws::AwsOptions;
use nodejoin_cloud::kubernetes::KubeOptions;
use nodejoin_roll::{Eviction, Options, Surge};

pub(super) const HELP: &str = "\
Examples:
  nodejoin roll --asg workers --to-version 7
  nodejoin roll --asg workers --surge 10% --delete-emptydir-data --yes --format json
  nodejoin roll --asg workers --status
  nodejoin roll --cluster prod --nodegroup blue --to-version 7

Ctrl-C pauses. The same command resumes, from any machine.

Exit status: 0 done, 1 refused by the check, failed or stopped, 2 could not do the job, 3 unfinished";

const DAY: u64 = 24 * 60 * 60;

/// What EKS decides for a managed node group.
const NOT_FOR_EKS: [&str; 8] =
    ["abort", "surge", "ready_timeout", "steady", "drain_timeout", "force", "delete_emptydir_data", "asg"];

#[derive(Args)]
#[command(group = ArgGroup::new("subject").required(true).args(["asg", "nodegroup"]))]
#[allow(clippy::struct_excessive_bools, reason = "they are flags")]
pub(crate) struct Roll {
    /// An Auto Scaling group of workers
    #[arg(long, value_name = "NAME")]
    pub(crate) asg: Option<String>,
    /// The EKS cluster of --nodegroup
    #[arg(long, value_name = "NAME", conflicts_with = "asg")]
    pub(crate) cluster: Option<String>,
    /// An EKS managed node group, which EKS's own update replaces
    #[arg(long, value_name = "NAME", requires = "cluster", conflicts_with_all = NOT_FOR_EKS)]
    pub(crate) nodegroup: Option<String>,
    /// The launch template version to move to, in place of the one that the group launches
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    pub(crate) to_version: Option<u64>,
    /// Act without asking
    #[arg(long, short)]
    pub(crate) yes: bool,
    /// Check and print the plan, and change nothing
    #[arg(long, conflicts_with_all = ["yes", "status"])]
    pub(crate) dry_run: bool,
    /// Tell whether a roll is unfinished, and how far it is
    #[arg(long, conflicts_with_all = ["abort", "to_version"])]
    pub(crate) status: bool,
    /// End an unfinished roll, and restore the group's sizes and template version
    #[arg(long, conflicts_with = "to_version")]
    pub(crate) abort: bool,
    /// How to print progress
    #[arg(long, value_enum, default_value_t)]
    pub(crate) format: EventFormat,
    /// Leave out the check, and let the canary decide
    #[arg(long)]
    pub(crate) skip_check: bool,
    /// Also evict pods that no controller would start again
    #[arg(long, help_heading = "Draining")]
    force: bool,
    /// Also evict pods whose emptyDir volumes are lost with them
    #[arg(long, help_heading = "Draining")]
    delete_emptydir_data: bool,
    /// How long one node may take to drain
    #[arg(long, value_name = "SECONDS", default_value_t = 900, value_parser = seconds(1, DAY), help_heading = "Draining")]
    drain_timeout: u64,
    /// How many nodes to replace at a time, or which share of the group
    #[arg(long, value_name = "N|N%", default_value = "1", help_heading = "Pace")]
    surge: Surge,
    /// How long a new instance may take to become a Ready node
    #[arg(long, value_name = "SECONDS", default_value_t = 900, value_parser = seconds(1, DAY), help_heading = "Pace")]
    ready_timeout: u64,
    /// How long it must stay Ready before an old node goes
    #[arg(long, value_name = "SECONDS", default_value_t = 60, value_parser = seconds(0, DAY), help_heading = "Pace")]
    steady: u64,
    /// The pause between two looks at the group
    #[arg(long, value_name = "SECONDS", default_value_t = 5, value_parser = seconds(1, 20), help_heading = "Pace")]
    interval: u64,
    #[command(flatten)]
    pub(crate) aws: AwsOptions,
    #[command(flatten)]
    pub(crate) kube: KubeOptions,
}

#[derive(Clone, Copy, Default, ValueEnum)]
pub(crate) enum EventFormat {
    /// For people
    #[default]
    Text,
    /// One event on each line
    Json,
}

fn seconds(least: u64, most: u64) -> RangedU64ValueParser {
    clap::value_parser!(u64).range(least..=most)
}

impl Roll {
    /// The command that reaches `group` in the same account and cluster.
    pub(crate) fn command(&self, group: &str) -> String {
        let kubeconfig = self.kube.kubeconfig.as_ref().map(|path| path.to_string_lossy());
        let options = [
            ("--asg", Some(group)),
            ("--profile", self.aws.profile.as_deref()),
            ("--region", self.aws.region.as_deref()),
            ("--kubeconfig", kubeconfig.as_deref()),
            ("--context", self.kube.context.as_deref()),
        ];
        let words = options.into_iter().filter_map(|(name, value)| Some([name, value?])).flatten();
        shlex::try_join(["nodejoin", "roll"].into_iter().chain(words)).unwrap_or_default()
    }

    pub(crate) fn options(&self) -> Options {
        Options {
            surge: self.surge,
            ready_timeout: Duration::from_secs(self.ready_timeout),
            steady: Duration::from_secs(self.steady),
            drain_timeout: Duration::from_secs(self.drain_timeout),
            interval: Duration::from_secs(self.interval),
            eviction: Eviction { unmanaged: self.force, local_data: self.delete_emptydir_data },
        }
    }
}
