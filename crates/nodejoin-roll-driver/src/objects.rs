//! From Kubernetes's nodes and pods to the roll's.

use k8s_openapi::api::core::v1 as api;
use kube::ResourceExt;
use nodejoin_roll::{Mark, Node, Owner, Pod, PodState};

/// Our marks go on in the same patch as what they stand for, so no crash can part them.
pub(crate) const CORDONED: &str = "nodejoin/cordoned";
pub(crate) const PINNED: &str = "nodejoin/scale-down-disabled";
pub(crate) const SCALE_DOWN_DISABLED: &str = "cluster-autoscaler.kubernetes.io/scale-down-disabled";

const CONTROL_PLANE_ROLES: [&str; 4] = ["control-plane", "master", "etcd", "api-server"];

pub(crate) fn node(node: &api::Node) -> Node {
    let spec = node.spec.as_ref();
    let taints = || spec.and_then(|spec| spec.taints.as_ref()).into_iter().flatten();
    let mut conditions = node.status.as_ref().and_then(|status| status.conditions.as_ref()).into_iter().flatten();
    let ready = conditions.find(|condition| condition.type_ == "Ready" && condition.status == "True");
    let ready = ready.filter(|_| !taints().any(is_startup_taint));
    let mark = |is_set: bool, ours: &str| match (is_set, node.annotations().contains_key(ours)) {
        (false, _) => Mark::Unset,
        (true, true) => Mark::Ours,
        (true, false) => Mark::Theirs,
    };
    let cordon = if taints().any(|taint| taint.key == "ToBeDeletedByClusterAutoscaler") {
        Mark::Theirs
    } else {
        mark(spec.and_then(|spec| spec.unschedulable) == Some(true), CORDONED)
    };
    let instance = spec.and_then(|spec| spec.provider_id.as_deref()?.rsplit('/').next());
    let roles = node.labels().iter().filter_map(|(key, value)| match key.as_str() {
        "kubernetes.io/role" => Some(value.as_str()),
        key => key.strip_prefix("node-role.kubernetes.io/"),
    });
    Node {
        name: node.name_any(),
        instance: instance.filter(|id| !id.is_empty()).map(str::to_owned),
        created: node.creation_timestamp().map_or(0, |time| time.0.as_second()),
        ready_since: ready.map(|ready| ready.last_transition_time.as_ref().map_or(0, |time| time.0.as_second())),
        cordon,
        pin: mark(node.annotations().contains_key(SCALE_DOWN_DISABLED), PINNED),
        control_plane: roles.into_iter().any(|role| CONTROL_PLANE_ROLES.contains(&role)),
    }
}

/// A kubelet may report Ready while the cloud controller, the network or a storage driver still keeps pods away.
fn is_startup_taint(taint: &api::Taint) -> bool {
    let name = taint.key.rsplit('/').next();
    taint.effect != "PreferNoSchedule"
        && matches!(name, Some("uninitialized" | "network-unavailable" | "not-ready" | "agent-not-ready"))
}

pub(crate) fn pod(pod: &api::Pod) -> Pod {
    let spec = pod.spec.as_ref();
    let owner = match pod.owner_references().iter().find(|owner| owner.controller == Some(true)) {
        _ if pod.annotations().contains_key("kubernetes.io/config.mirror") => Owner::Node,
        Some(owner) if owner.kind == "DaemonSet" => Owner::Node,
        Some(_) => Owner::Controller,
        None => Owner::Nobody,
    };
    let mut volumes = spec.and_then(|spec| spec.volumes.as_ref()).into_iter().flatten();
    let mut tolerations = spec.and_then(|spec| spec.tolerations.as_ref()).into_iter().flatten();
    Pod {
        namespace: pod.namespace().unwrap_or_default(),
        name: pod.name_any(),
        uid: pod.uid().unwrap_or_default(),
        owner,
        state: if pod.metadata.deletion_timestamp.is_some() { PodState::Terminating } else { PodState::Staying },
        local_data: volumes.any(|volume| volume.empty_dir.is_some()),
        tolerates_cordon: tolerations.any(|toleration| {
            matches!(toleration.key.as_deref(), None | Some("" | "node.kubernetes.io/unschedulable"))
                && matches!(toleration.effect.as_deref(), None | Some("" | "NoSchedule"))
        }),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn ready_node(metadata: &Value, spec: &Value) -> Node {
        let status = json!({"conditions": [{"type": "Ready", "status": "True"}]});
        node(&from_value(json!({"metadata": metadata, "spec": spec, "status": status})).unwrap())
    }

    #[test]
    fn a_node_that_pods_cannot_use_yet_is_not_ready() {
        let is_ready = |key: &str| {
            ready_node(&json!({}), &json!({"taints": [{"key": key, "effect": "NoSchedule"}]})).ready_since.is_some()
        };
        let keys = ["node.cloudprovider.kubernetes.io/uninitialized", "node.cilium.io/agent-not-ready", "dedicated"];
        assert_eq!(keys.map(is_ready), [false, false, true]);
    }

    #[test]
    fn a_cordon_is_ours_only_with_our_mark() {
        let cordoned = json!({"unschedulable": true, "providerID": "aws:///us-east-1a/i-0abc"});
        let marked = json!({"annotations": {CORDONED: "true"}});
        assert_eq!(ready_node(&marked, &cordoned).cordon, Mark::Ours);
        assert_eq!(ready_node(&marked, &json!({})).cordon, Mark::Unset);
        let theirs = ready_node(&json!({}), &cordoned);
        assert_eq!((theirs.cordon, theirs.instance.as_deref()), (Mark::Theirs, Some("i-0abc")));
    }

    #[test]
    fn pods_are_sorted_as_kubectl_sorts_them() {
        let owner = |metadata: Value| pod(&from_value(json!({"metadata": metadata})).unwrap()).owner;
        let child_of = |kind: &str, controller: bool| {
            let owner =
                json!({"apiVersion": "apps/v1", "kind": kind, "name": "a", "uid": "1", "controller": controller});
            json!({"ownerReferences": [owner]})
        };
        assert_eq!(owner(child_of("ReplicaSet", true)), Owner::Controller);
        assert_eq!(owner(child_of("ReplicaSet", false)), Owner::Nobody);
        assert_eq!(owner(child_of("DaemonSet", true)), Owner::Node);
        assert_eq!(owner(json!({"annotations": {"kubernetes.io/config.mirror": "1"}})), Owner::Node);
    }
}
