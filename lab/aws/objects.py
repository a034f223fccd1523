"""Objects in the real API server. No kubelet or controller runs, so each stays as it is made."""

import base64
import json
from collections.abc import Iterator
from contextlib import contextmanager

from fake_aws import ACCOUNT, REGION, Json
from harness import Lab
from nodelab import run, wait_for

DEFINITIONS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"


def node(instance: str, status: str = "True", **ready: str) -> Json:
    return {
        "metadata": {"name": instance},
        "spec": {"providerID": f"aws:///{REGION}a/{instance}"},
        "status": {"conditions": [{"type": "Ready", "status": status} | ready]},
    }


def register(lab: Lab, *instances: str) -> None:
    """As Ready."""
    for instance in instances:
        lab.cluster.api("POST", "/api/v1/nodes", node(instance))


def install_vpc_cni(lab: Lab) -> None:
    """As EKS does in every cluster."""
    metadata, labels = {"name": "aws-node"}, {"k8s-app": "aws-node"}
    pod = {"metadata": {"labels": labels}, "spec": {"containers": [{"name": "aws-node", "image": "cni"}]}}
    daemon_set = {"metadata": metadata, "spec": {"selector": {"matchLabels": labels}, "template": pod}}
    lab.cluster.api("POST", "/apis/apps/v1/namespaces/kube-system/daemonsets", daemon_set)
    lab.cluster.api("POST", "/api/v1/namespaces/kube-system/serviceaccounts", {"metadata": metadata})


def request_certificate(lab: Lab, name: str) -> None:
    """As a kubelet with a bootstrap token does."""
    key = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-keyout", str(lab.folder / "node.key"))
    request = run("openssl", "req", "-new", *key, "-subj", "/O=system:nodes/CN=system:node:a")
    spec = {
        "request": base64.b64encode(request.encode()).decode(),
        "signerName": "kubernetes.io/kube-apiserver-client-kubelet",
        "usages": ["digital signature", "client auth"],
    }
    kind = {"apiVersion": "certificates.k8s.io/v1", "kind": "CertificateSigningRequest"}
    user = ("--as=system:bootstrap:abcdef", "--as-group=system:masters")
    lab.cluster.kubectl("create", "-f", "-", *user, stdin=json.dumps(kind | {"metadata": {"name": name}, "spec": spec}))


@contextmanager
def aws_auth(lab: Lab, role: str) -> Iterator[None]:
    """Maps a role as a node's, for the length of the block."""
    user = "system:node:{{EC2PrivateDNSName}}"
    roles = [{"rolearn": f"arn:aws:iam::{ACCOUNT}:role/{role}", "username": user, "groups": ["system:nodes"]}]
    maps = "/api/v1/namespaces/kube-system/configmaps"
    lab.cluster.api("POST", maps, {"metadata": {"name": "aws-auth"}, "data": {"mapRoles": json.dumps(roles)}})
    try:
        yield
    finally:
        lab.cluster.api("DELETE", f"{maps}/aws-auth")


@contextmanager
def custom_resources(lab: Lab, group: str, kind: str) -> Iterator[None]:
    """Defines a kind that takes any fields, for the length of the block."""
    plural = kind.lower() + ("es" if kind.endswith("s") else "s")
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    version = {"name": "v1", "served": True, "storage": True, "schema": schema}
    spec = {"group": group, "scope": "Cluster", "names": {"kind": kind, "plural": plural}, "versions": [version]}
    lab.cluster.api("POST", DEFINITIONS, {"metadata": {"name": f"{plural}.{group}"}, "spec": spec})
    paths = (f"/apis/{group}", f"/apis/{group}/v1/{plural}")
    wait_for(kind, lambda: all(lab.cluster.request("GET", path)[0] == 200 for path in paths))
    try:
        yield
    finally:
        lab.cluster.api("DELETE", f"{DEFINITIONS}/{plural}.{group}")
        wait_for(f"the end of {kind}", lambda: lab.cluster.request("GET", paths[1])[0] == 404)
