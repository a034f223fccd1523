"""A real control plane, and nodes with real systemd, cloud-init and kubelet. Run a suite through `isolate`."""

from nodelab.cluster import Cluster, control_plane
from nodelab.machine import Image, Machine
from nodelab.node import Node, booted
from nodelab.process import ADDRESS, WORK, LabError, Timeout, daemon, run, wait_for

__all__ = [
    "ADDRESS",
    "WORK",
    "Cluster",
    "Image",
    "LabError",
    "Machine",
    "Node",
    "Timeout",
    "booted",
    "control_plane",
    "daemon",
    "run",
    "wait_for",
]
