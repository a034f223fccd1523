"""Serves moto on loopback, and fills the gaps that would stop Terraform or put false faults in a state.

Usage: fake_aws.py PORT
"""

import base64
import hashlib
import json
import os
import re
import sys
from collections.abc import Iterable
from typing import Any
from wsgiref.types import StartResponse, WSGIEnvironment

from moto.ec2.models import ec2_backends, vpcs
from moto.moto_server.werkzeug_app import DomainDispatcherApplication, create_backend_app
from werkzeug import Request, Response, run_simple

Json = dict[str, Any]

ACCOUNT = os.environ["MOTO_ACCOUNT_ID"]
CERTIFICATE = base64.b64encode(b"-----BEGIN CERTIFICATE-----\nbGFi\n-----END CERTIFICATE-----\n").decode()
ADDON_VERSION = "v1.20.0-eksbuild.1"

# For each of EKS's collections: the key that wraps an item in an answer, and the field that names it.
COLLECTIONS = {
    "clusters": ("cluster", "name"),
    "node-groups": ("nodegroup", "nodegroupName"),
    "addons": ("addon", "addonName"),
    "access-entries": ("accessEntry", "principalArn"),
}

moto = DomainDispatcherApplication(create_backend_app)
eks_answers: dict[str, Json] = {}


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def answer(body: Json) -> Response:
    return Response(json.dumps(body), content_type="application/json")


def refusal(code: str, status: int) -> Response:
    return Response("{}", status, {"x-amzn-errortype": code}, content_type="application/json")


def complete_cluster(cluster: Json, region: str) -> Json:
    name, vpc = cluster["name"], cluster["resourcesVpcConfig"]
    host = digest(name)[:32].upper()
    ec2: Any = ec2_backends[ACCOUNT][region]
    vpc_id = ec2.get_subnet(vpc["subnetIds"][0]).vpc_id
    group = ec2.create_security_group(f"eks-cluster-sg-{name}", "Made by EKS", vpc_id=vpc_id)
    return cluster | {
        "arn": f"arn:aws:eks:{region}:{ACCOUNT}:cluster/{name}",
        "endpoint": f"https://{host}.gr7.{region}.eks.amazonaws.com",
        "certificateAuthority": {"data": CERTIFICATE},
        "identity": {"oidc": {"issuer": f"https://oidc.eks.{region}.amazonaws.com/id/{host}"}},
        "accessConfig": {"authenticationMode": "CONFIG_MAP"} | cluster.get("accessConfig", {}),
        "kubernetesNetworkConfig": {"ipFamily": "ipv4", "serviceIpv4Cidr": "172.20.0.0/16"}
        | cluster.get("kubernetesNetworkConfig", {}),
        "resourcesVpcConfig": {"publicAccessCidrs": ["0.0.0.0/0"]}
        | vpc
        | {"vpcId": vpc_id, "clusterSecurityGroupId": group.id},
    }


def complete_member(collection: str, member: Json, cluster: Json) -> Json:
    defaults: dict[str, Json] = {
        "node-groups": {"version": cluster["version"], "capacityType": "ON_DEMAND"},
        "addons": {"addonVersion": ADDON_VERSION},
        "access-entries": {"type": "STANDARD"},
    }
    return defaults[collection] | member | {"clusterName": cluster["name"]}


def eks(request: Request, region: str) -> Response:
    """Keeps what it is told. moto's EKS has no add-ons or access entries, and invents versions and images."""
    path, collection = request.path, request.path.rpartition("/")[2]
    if path == "/addons/supported-versions":
        version = {"addonVersion": ADDON_VERSION, "compatibilities": [{"defaultVersion": True}]}
        return answer({"addons": [{"addonName": request.args["addonName"], "addonVersions": [version]}]})
    if request.method == "GET":
        return answer(eks_answers[path]) if path in eks_answers else refusal("ResourceNotFoundException", 404)
    if request.method != "POST" or collection not in COLLECTIONS:
        return refusal("InvalidRequestException", 400)
    item = request.get_json(force=True) | {"status": "ACTIVE", "createdAt": 0, "modifiedAt": 0}
    if collection == "clusters":
        item = complete_cluster(item, region)
    else:
        item = complete_member(collection, item, eks_answers[path.rpartition("/")[0]]["cluster"])
    wrapper, name_field = COLLECTIONS[collection]
    eks_answers[f"{path}/{item[name_field]}"] = {wrapper: item}
    return answer({wrapper: item})


def public_parameter(name: str, region: str) -> Response:
    """moto lacks the parameters under which AWS publishes its images."""
    value = f"ami-0{digest(name)[:16]}" if name.endswith("image_id") else "1.34.1-20260101"
    arn = f"arn:aws:ssm:{region}::parameter{name}"
    return answer({"Parameter": {"Name": name, "ARN": arn, "Type": "String", "Value": value, "Version": 1}})


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    request = Request(environ)
    scope = re.search(r"/([\w-]+)/([\w-]+)/aws4_request", request.headers.get("Authorization", ""))
    if scope and scope[2] == "eks":
        return eks(request, scope[1])(environ, start_response)
    if scope and request.headers.get("X-Amz-Target") == "AmazonSSM.GetParameter":
        return public_parameter(request.get_json(force=True)["Name"], scope[1])(environ, start_response)
    body: Iterable[bytes] = moto(environ, start_response)
    return body


if __name__ == "__main__":
    # moto gives endpoints addresses outside their VPC. Given none, an interface takes one from its subnet.
    vars(vpcs)["random_private_ip"] = lambda: None
    # One request at a time: moto's backends take no locks, and Terraform calls in parallel.
    run_simple("127.0.0.1", int(sys.argv[1]), application)
