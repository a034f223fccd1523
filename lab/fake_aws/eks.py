"""An EKS that keeps what it is told. moto's has no add-ons or access entries, and invents versions and images."""

import base64
import re
from datetime import UTC, datetime
from typing import Any

from moto.ec2.models import ec2_backends

from .call import Call, Json, Refusal
from .parameters import digest

CERTIFICATE = base64.b64encode(b"-----BEGIN CERTIFICATE-----\nbGFi\n-----END CERTIFICATE-----\n").decode()
ADDON_VERSION = "v1.20.0-eksbuild.1"

# For each kind of thing, the field that names one.
NAMES = {"cluster": "name", "nodegroup": "nodegroupName", "addon": "addonName", "accessEntry": "principalArn"}


class Eks:
    def __init__(self, account: str) -> None:
        self.account = account
        # By kind, cluster and name, as they are described. A suite may change them.
        self.items: dict[tuple[str, str, str], Json] = {}

    def __call__(self, call: Call) -> Json:
        if call.action == "DescribeAddonVersions":
            version = {"addonVersion": ADDON_VERSION, "compatibilities": [{"defaultVersion": True}]}
            return {"addons": [{"addonName": call.params["addonName"], "addonVersions": [version]}]}
        if call.action == "ListPodIdentityAssociations":
            return {"associations": []}
        verb, noun = re.sub(r"(?<=.)[A-Z]", lambda first: f" {first[0].lower()}", call.action, count=1).split()
        kind = re.sub("s$", "", noun.replace("Entries", "Entry"))
        if kind not in NAMES or verb not in ("Create", "Describe", "List", "Delete"):
            raise Refusal("InvalidRequestException", message=f"The lab has no {call.name}.")
        cluster = call.params.get("clusterName") or call.params.get("name", "")
        if kind != "cluster" and ("cluster", cluster, cluster) not in self.items:
            raise Refusal("ResourceNotFoundException", 404, f"No cluster found for name: {cluster}.")
        if verb == "List":
            return {noun: [key[2] for key in self.items if key[0] == kind and cluster in ("", key[1])]}
        key = (kind, cluster, call.params[NAMES[kind]])
        if verb == "Create":
            self.items[key] = self.create(call, kind)
        if key not in self.items:
            raise Refusal("ResourceNotFoundException", 404, f"No {kind} found for name: {key[2]}.")
        item = self.items.pop(key) if verb == "Delete" else self.items[key]
        return {kind: item} if kind in call.operation.output_shape.members else {}

    def create(self, call: Call, kind: str) -> Json:
        now = datetime.now(UTC)
        item: Json = call.params | {"status": "ACTIVE", "createdAt": now, "modifiedAt": now}
        if kind == "cluster":
            item = self.complete_cluster(item, call.region)
        else:
            cluster = self.items["cluster", item["clusterName"], item["clusterName"]]
            defaults: dict[str, Json] = {
                "nodegroup": {"version": cluster["version"], "capacityType": "ON_DEMAND"},
                "addon": {"addonVersion": ADDON_VERSION},
                "accessEntry": {"type": "STANDARD"},
            }
            item = defaults[kind] | item
            if kind == "nodegroup" and "API" in cluster["accessConfig"]["authenticationMode"]:
                entry = {"clusterName": cluster["name"], "principalArn": item["nodeRole"], "createdAt": now}
                self.items.setdefault(("accessEntry", cluster["name"], item["nodeRole"]), entry | {"type": "EC2_LINUX"})
        described = call.operation.output_shape.members[kind].members
        return {name: value for name, value in item.items() if name in described}

    def complete_cluster(self, cluster: Json, region: str) -> Json:
        name, vpc = cluster["name"], cluster["resourcesVpcConfig"]
        host = digest(name)[:32].upper()
        ec2: Any = ec2_backends[self.account][region]
        vpc_id = ec2.get_subnet(vpc["subnetIds"][0]).vpc_id
        group = ec2.create_security_group(f"eks-cluster-sg-{name}", "Made by EKS", vpc_id=vpc_id)
        rule: Json = {"ip_protocol": "-1", "from_port": None, "to_port": None, "ip_ranges": []}
        ec2.authorize_security_group_ingress(group.id, **rule, source_groups=[{"GroupId": group.id}], vpc_id=vpc_id)
        return cluster | {
            "arn": f"arn:aws:eks:{region}:{self.account}:cluster/{name}",
            "endpoint": f"https://{host}.gr7.{region}.eks.amazonaws.com",
            "certificateAuthority": {"data": CERTIFICATE},
            "identity": {"oidc": {"issuer": f"https://oidc.eks.{region}.amazonaws.com/id/{host}"}},
            "accessConfig": {"authenticationMode": "CONFIG_MAP"} | cluster.get("accessConfig", {}),
            "kubernetesNetworkConfig": {"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16"}
            | cluster.get("kubernetesNetworkConfig", {}),
            "resourcesVpcConfig": {"publicAccessCidrs": ["0.0.0.0/0"], "endpointPublicAccess": True}
            | {"endpointPrivateAccess": False}
            | vpc
            | {"vpcId": vpc_id, "clusterSecurityGroupId": group.id},
        }
