//! The API server, as the kubelet's kubeconfig leads to it.

use std::path::{Path, PathBuf};
use std::time::Duration;

use k8s_openapi::api::core::v1::Node;
use kube::Api;
use kube::config::Kubeconfig;
use reqwest::Url;

use crate::block_on;
use crate::kubernetes::KubeOptions;

/// Whether the Node is Ready in the boot that has this id. `None` if there is no answer, or no such Node.
pub fn is_ready(kubeconfig: PathBuf, name: &str, boot_id: &str, limit: Duration) -> Option<bool> {
    let ask = async {
        let client = KubeOptions { kubeconfig: Some(kubeconfig), context: None }.connect(None, limit).await.ok()?;
        let status = Api::<Node>::all(client).get(name).await.ok()?.status.unwrap_or_default();
        // Until the kubelet first reports, a Node has the state of the last boot, or of the last machine of its name.
        let is_current = status.node_info.is_some_and(|info| info.boot_id == boot_id);
        Some(is_current && status.conditions.iter().flatten().any(|it| it.type_ == "Ready" && it.status == "True"))
    };
    block_on(ask).ok()?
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
