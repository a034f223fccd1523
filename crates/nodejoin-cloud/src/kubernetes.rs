//! The connection to Kubernetes.

use std::path::PathBuf;
use std::time::Duration;

use kube::config::{KubeConfigOptions, Kubeconfig};
use kube::{Client, Config};

use crate::root_cause;

/// How to reach Kubernetes.
#[derive(Clone, Debug, Default, clap::Args)]
pub struct KubeOptions {
    /// The kubeconfig to use, in place of the environment's
    #[arg(long, value_name = "FILE", help_heading = "Connection")]
    pub kubeconfig: Option<PathBuf>,
    /// The kubeconfig's context, in place of the one that leads to the cluster
    #[arg(long, value_name = "NAME", help_heading = "Connection")]
    pub context: Option<String>,
}

/// Why there is no connection.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// It is missing, or cannot be used.
    #[error("no usable kubeconfig: {0}")]
    Kubeconfig(String),
    /// It is for other clusters.
    #[error("no context of the kubeconfig leads to {0}: run `aws eks update-kubeconfig`, or give --context")]
    OtherCluster(String),
}

impl KubeOptions {
    /// A client that has sent nothing yet.
    ///
    /// The current context is often another cluster's. So if the cluster's `endpoint` is known, the context is one
    /// that leads there, unless the user chose a context or a file: a tunnel or a proxy has an address of its own.
    pub async fn connect(&self, endpoint: Option<&str>, timeout: Duration) -> Result<Client, Error> {
        let file = self.kubeconfig.as_ref().map_or_else(Kubeconfig::read, Kubeconfig::read_from);
        let mut config = match file {
            Ok(file) => {
                let options = KubeConfigOptions { context: self.context_in(&file, endpoint)?, ..Default::default() };
                Config::from_custom_kubeconfig(file, &options).await.map_err(|error| unusable(&error))?
            }
            Err(error) if self.is_chosen() => return Err(unusable(&error)),
            Err(error) => Config::incluster().map_err(|_| unusable(&error))?,
        };
        (config.connect_timeout, config.read_timeout) = (Some(timeout / 2), Some(timeout));
        Client::try_from(config).map_err(|error| unusable(&error))
    }

    /// Whether the user named a file or a context.
    pub fn is_chosen(&self) -> bool {
        self.kubeconfig.is_some() || self.context.is_some()
    }

    /// `None` is the current context.
    fn context_in(&self, file: &Kubeconfig, endpoint: Option<&str>) -> Result<Option<String>, Error> {
        let (None, Some(endpoint)) = (&self.context, endpoint) else { return Ok(self.context.clone()) };
        let leads_there = |cluster: &str| {
            let servers = file.clusters.iter().filter(|named| named.name == cluster);
            let mut servers = servers.filter_map(|named| named.cluster.as_ref()?.server.as_deref());
            servers.any(|server| server.trim_end_matches('/').eq_ignore_ascii_case(endpoint))
        };
        let fitting =
            file.contexts.iter().filter(|named| named.context.as_ref().is_some_and(|it| leads_there(&it.cluster)));
        match fitting.max_by_key(|named| file.current_context.as_ref() == Some(&named.name)) {
            Some(named) => Ok(Some(named.name.clone())),
            None if self.is_chosen() => Ok(None),
            None => Err(Error::OtherCluster(endpoint.to_owned())),
        }
    }
}

fn unusable(error: &(dyn std::error::Error + 'static)) -> Error {
    Error::Kubeconfig(root_cause(error))
}
