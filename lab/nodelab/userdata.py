"""Pieces of user data. `script(CNI, bootstrap(cluster, machine))` makes a node that becomes Ready."""

import base64
import hashlib
import json
import shlex
import ssl
from pathlib import Path, PurePosixPath

from nodelab.cluster import BOOTSTRAP_TOKEN, NAME, PORT, Cluster
from nodelab.machine import Machine
from nodelab.process import run

ENDPOINT = f"{NAME}:{PORT}"


def script(*commands: str) -> str:
    return "\n".join(["#!/bin/bash", "set -euo pipefail", *commands, ""])


def file(path: str, text: str) -> str:
    """A command that writes a file."""
    return f"mkdir -p {PurePosixPath(path).parent} && printf '%s\\n' {shlex.quote(text)} >{path}"


CNI = file(
    "/etc/cni/net.d/10-pods.conflist",
    json.dumps(
        {
            "cniVersion": "1.0.0",
            "name": "pods",
            "plugins": [{"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.244.0.0/24"}}],
        }
    ),
)


def bootstrap(
    cluster: Cluster,
    machine: Machine,
    *kubelet_flags: str,
    endpoint: str = ENDPOINT,
    authority: Path | None = None,
    token: str | None = None,
) -> str:
    """The command that joins a machine of Image.SCRIPT."""
    certificate = base64.b64encode((authority or cluster.pki / "ca.crt").read_bytes()).decode()
    identity = [
        f"--hostname-override={machine.name}",
        f"--node-ip={machine.address}",
        f"--provider-id={machine.provider_id}",
    ]
    arguments = [f"https://{endpoint}", certificate, token or machine.token, *identity, *kubelet_flags]
    return shlex.join(["/usr/local/sbin/node-bootstrap", *arguments])


def kubeadm_join(cluster: Cluster, machine: Machine, token: str = BOOTSTRAP_TOKEN, timeout: str = "5m") -> str:
    """The commands that join a machine of Image.KUBEADM. `timeout` is for finding the cluster."""
    key = run("openssl", "x509", "-in", cluster.pki / "ca.crt", "-pubkey", "-noout")
    digest = hashlib.sha256(ssl.PEM_cert_to_DER_cert(key.replace("PUBLIC KEY", "CERTIFICATE"))).hexdigest()
    configuration = {
        "apiVersion": "kubeadm.k8s.io/v1beta3",
        "kind": "JoinConfiguration",
        "nodeRegistration": {
            "name": machine.name,
            "kubeletExtraArgs": {"node-ip": machine.address, "provider-id": machine.provider_id},
            # It judges the host's kernel.
            "ignorePreflightErrors": ["SystemVerification"],
        },
        "patches": {"directory": "/etc/kubernetes/patches"},
        "discovery": {
            "timeout": timeout,
            "bootstrapToken": {"apiServerEndpoint": ENDPOINT, "token": token, "caCertHashes": [f"sha256:{digest}"]},
        },
    }
    path = "/run/kubeadm/join.yaml"
    return f"{file(path, json.dumps(configuration))}\nkubeadm join --config {path}"
