//! The API server, as the kubelet's kubeconfig leads to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use kube::config::Kubeconfig;
use kube::{Api, Client};
use reqwest::Url;

use crate::block_on;
use crate::kubernetes::KubeOptions;

/// What the API server says of a Node in one boot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// Its kubelet has reported so in this boot.
    Ready,
    /// It has not.
    NotReady,
    /// There is no Node of that name.
    Absent,
}

/// What the kubelet reaches the API server with.
pub struct Credentials {
    /// Its kubeconfig.
    pub kubeconfig: PathBuf,
    /// Its variables, on which the program that signs its tokens may count.
    pub environment: Vec<(String, String)>,
}

impl Credentials {
    /// `None` if there is no answer.
    pub fn standing(self, name: &str, boot_id: &str, limit: Duration) -> Option<Standing> {
        let ask = async {
            let node = Api::<Node>::all(self.connect(limit).await?).get_opt(name).await.ok()?;
            let Some(status) = node.map(|node| node.status.unwrap_or_default()) else { return Some(Standing::Absent) };
            // Until the kubelet first reports, a Node has the state of the last boot, or of the last machine of its name.
            let is_current = status.node_info.is_some_and(|info| info.boot_id == boot_id);
            let is_ready = status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True");
            Some(if is_current && is_ready { Standing::Ready } else { Standing::NotReady })
        };
        block_on(ask).ok()?
    }

    async fn connect(self, limit: Duration) -> Option<Client> {
        let options = KubeOptions { kubeconfig: Some(self.kubeconfig), context: None };
        let mut config = options.config(None, limit).await.ok()?;
        if let Some(plugin) = &mut config.auth_info.exec {
            let variable = |(name, value)| [("name".to_owned(), name), ("value".to_owned(), value)].into();
            // The kubeconfig's own come last, and so win.
            plugin.env.get_or_insert_default().splice(..0, self.environment.into_iter().map(variable));
        }
        Client::try_from(config).ok()
    }
}

/// Where a kubeconfig's API server is.
#[derive(Clone, Debug)]
pub struct ApiServer {
    /// A name or an address.
    pub host: String,
    /// Its port.
    pub port: u16,
}

impl ApiServer {
    /// `None` unless the file has one cluster, which is reached without a proxy.
    pub fn of(kubeconfig: &Path) -> Option<Self> {
        let [named] = &Kubeconfig::read_from(kubeconfig).ok()?.clusters[..] else { return None };
        let cluster = named.cluster.as_ref().filter(|cluster| cluster.proxy_url.is_none())?;
        let url = Url::parse(cluster.server.as_ref()?).ok()?;
        Some(Self { host: url.host_str()?.to_owned(), port: url.port_or_known_default()? })
    }

    /// The `Date` of its reply. A wrong clock would fail its certificate, so that goes unchecked; no credentials are sent.
    pub fn date(&self, limit: Duration) -> Option<String> {
        let ask = async {
            let http = reqwest::Client::builder().tls_danger_accept_invalid_certs(true).no_proxy().timeout(limit);
            let http = http.redirect(reqwest::redirect::Policy::none()).build().ok()?;
            let reply = http.head(format!("https://{}:{}/version", self.host, self.port)).send().await.ok()?;
            Some(reply.headers().get(reqwest::header::DATE)?.to_str().ok()?.to_owned())
        };
        block_on(ask).ok()?
    }
}
