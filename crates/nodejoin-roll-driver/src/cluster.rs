//! The roll's requests about nodes and pods.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1 as api;
use kube::api::{ListParams, Patch, PatchParams, PostParams};
use kube::core::Status;
use kube::{Api, Client};
use nodejoin_roll::{Node, Pod, Trouble};
use serde_json::{Value, json};

use crate::objects::{self, CORDONED, PINNED, SCALE_DOWN_DISABLED};
use crate::trouble::of_kubernetes;

const UNFINISHED: &str = "status.phase!=Succeeded,status.phase!=Failed";
const PODS_ON_A_PAGE: u32 = 500;

pub(crate) struct Cluster(pub(crate) Client);

impl Cluster {
    /// One request with no resource version, which the API server must answer with the latest state.
    pub(crate) async fn nodes(&self) -> Result<Vec<Node>, Trouble> {
        let nodes = Api::all(self.0.clone()).list(&ListParams::default()).await.map_err(of_kubernetes)?;
        Ok(nodes.iter().map(objects::node).collect())
    }

    pub(crate) async fn pods(&self, node: &str) -> Result<Vec<Pod>, Trouble> {
        let query = ListParams::default().fields(&format!("spec.nodeName={node},{UNFINISHED}"));
        let pods = Api::all(self.0.clone()).list(&query).await.map_err(of_kubernetes)?;
        Ok(pods.iter().map(objects::pod).collect())
    }

    pub(crate) async fn pods_of_all(&self, nodes: &BTreeSet<String>) -> Result<Vec<Pod>, Trouble> {
        let is_there = |pod: &&api::Pod| {
            pod.spec.as_ref().and_then(|spec| spec.node_name.as_ref()).is_some_and(|node| nodes.contains(node))
        };
        let mut query = ListParams::default().fields(UNFINISHED).limit(PODS_ON_A_PAGE);
        let mut pods = Vec::new();
        loop {
            let page = Api::all(self.0.clone()).list(&query).await.map_err(of_kubernetes)?;
            pods.extend(page.iter().filter(is_there).map(objects::pod));
            query.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if query.continue_token.is_none() {
                return Ok(pods);
            }
        }
    }

    pub(crate) async fn cordon(&self, node: &str, on: bool) -> Result<(), Trouble> {
        let annotations = json!({CORDONED: on.then_some("true")});
        self.patch(node, json!({"metadata": {"annotations": annotations}, "spec": {"unschedulable": on}})).await
    }

    pub(crate) async fn pin(&self, node: &str, on: bool) -> Result<(), Trouble> {
        let value = on.then_some("true");
        self.patch(node, json!({"metadata": {"annotations": {SCALE_DOWN_DISABLED: value, PINNED: value}}})).await
    }

    async fn patch(&self, node: &str, patch: Value) -> Result<(), Trouble> {
        let nodes = Api::<api::Node>::all(self.0.clone());
        nodes.patch(node, &PatchParams::default(), &Patch::Merge(patch)).await.map(drop).map_err(of_kubernetes)
    }

    pub(crate) async fn evict(&self, pod: &Pod) -> Result<(), Trouble> {
        let eviction = json!({
            "apiVersion": "policy/v1",
            "kind": "Eviction",
            "metadata": {"namespace": pod.namespace, "name": pod.name},
            // A stateful set's next pod has the same name, on another node.
            "deleteOptions": {"preconditions": {"uid": pod.uid}},
        });
        let pods = Api::<api::Pod>::namespaced(self.0.clone(), &pod.namespace);
        match pods.create_subresource::<_, Value>("eviction", &pod.name, &PostParams::default(), &eviction).await {
            Ok(_) => Ok(()),
            Err(kube::Error::Api(status)) if matches!(status.code, 404 | 409) => Ok(()),
            Err(kube::Error::Api(status)) if is_about_the_pod(&status) => Err(Trouble::Budget(reason(&status))),
            Err(error) => Err(of_kubernetes(error)),
        }
    }
}

/// A budget or a webhook says no (429), several budgets match (500), or the namespace is being deleted (403).
fn is_about_the_pod(status: &Status) -> bool {
    let has_causes = status.details.as_ref().is_some_and(|details| !details.causes.is_empty());
    matches!(status.code, 429 | 500) || (status.code == 403 && has_causes)
}

/// The budget's name is only in the causes.
fn reason(status: &Status) -> String {
    let cause = status.details.as_ref().and_then(|details| details.causes.first());
    cause.map_or(&status.message, |cause| &cause.message).clone()
}
