"""5,000 instances, 200 of them failing for three reasons."""

import http.client
import json
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from account import EC2_TIMES_OUT, PROFILE, Account, console, values_of
from fake_aws import Call, Json
from harness import Lab, expect, expect_match
from nodelab import ADDRESS
from nodelab.cluster import ADMIN_TOKEN, PORT
from objects import node

SIZES = {"healthy": 4800, "cut-off": 90, "old-image": 70, "large": 40}
MOST_CALLS = 300
FIELDS = ("ImageId", "InstanceType", "SubnetId", "State", "SecurityGroups", "Tags", "Placement")


def register_all(lab: Lab, instances: list[str]) -> None:
    """Over one connection, since a handshake costs more than a Node."""
    context = ssl.create_default_context(cafile=lab.cluster.pki / "ca.crt")
    headers = {"Authorization": f"Bearer {ADMIN_TOKEN}", "Content-Type": "application/json"}
    with closing(http.client.HTTPSConnection(ADDRESS, PORT, context=context)) as connection:
        for instance in instances:
            connection.request("POST", "/api/v1/nodes", json.dumps(node(instance)), headers)
            response = connection.getresponse()
            response.read()
            assert response.status == 201


def a_large_fleet(lab: Lab) -> None:
    """moto launches one instance for each group, and a layer passes off copies of it as the rest."""
    account = Account(lab)
    account.eks_template("nodes", account.eks())
    originals: dict[str, str] = {}
    fleet: dict[str, list[Json]] = {}
    for number, (name, size) in enumerate(SIZES.items()):
        (original,) = account.group(name, account.cut_off[0] if name == "cut-off" else account.private, 1)
        described = account.ec2.describe_instances(InstanceIds=[original])["Reservations"][0]["Instances"][0]
        own = {field: described[field] for field in FIELDS} | {
            "LaunchTime": account.launched,
            "IamInstanceProfile": PROFILE,
        }
        own |= {"old-image": {"ImageId": account.image("custom-2019")}, "large": {"InstanceType": "m5.metal"}}.get(
            name, {}
        )
        fleet[name] = [own | {"InstanceId": f"i-{number:x}{copy:016x}"} for copy in range(size)]
        originals[name] = original
    ids = {name: [instance["InstanceId"] for instance in instances] for name, instances in fleet.items()}
    consoles = {"cut-off": EC2_TIMES_OUT, "old-image": console("no-nvme-driver"), "large": console("failed-one-shot")}
    account.consoles = {instance: text for name, text in consoles.items() for instance in ids[name]}
    user_data = account.ec2.describe_instance_attribute(InstanceId=originals["healthy"], Attribute="userData")[
        "UserData"
    ]

    def multiplied(call: Call) -> Json | None:
        if call.name == "ec2:DescribeInstanceAttribute":
            return {"UserData": user_data}
        if call.name == "ec2:DescribeInstances":
            start, size = int(call.params.get("NextToken", 0)), call.params["MaxResults"]
            rest = [own for instances in fleet.values() for own in instances if values_of(call, "tag-key")][start:]
            more = {"NextToken": str(start + size)} if len(rest) > size else {}
            return {"Reservations": [{"Instances": rest[:size]}]} | more
        if call.name == "autoscaling:DescribeAutoScalingGroups":
            reply = call.onward()
            for group in reply["AutoScalingGroups"]:
                members = [
                    {"InstanceId": own, "LifecycleState": "InService"} for own in ids[group["AutoScalingGroupName"]]
                ]
                group |= {"Instances": members, "DesiredCapacity": len(members)}
            return reply
        return None

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda share: register_all(lab, ids["healthy"][share::4]), range(4)))
    lab.aws.calls.clear()
    with lab.under(multiplied):
        answer = lab.ask("why", "--cluster", "shop", "--call-timeout", "200")
    causes = {"cut-off": "network.aws-api", "old-image": "boot.image-driver", "large": "services.dependency-dead"}
    answer.has("fail", *causes.values())
    right = {instance: causes.get(name, "pass") for name, instances in ids.items() for instance in instances}
    expect(answer.outcomes == right, True, "that every instance is in its group")
    seen = {own["name"]: str(own["seen"]) for own in answer.report["nodes"]}
    for name, difference in {"cut-off": account.cut_off[0], "old-image": "the image ami-", "large": "m5.metal"}.items():
        expect_match(seen[ids[name][0]], f"unlike the Ready nodes.*{difference}")
    # The Nodes come in pages of 500, and a handful of other objects by one call each.
    print(f"     {len(lab.aws.calls)} calls to AWS")
    expect(len(lab.aws.calls) + 20 <= MOST_CALLS, True, f"that {len(lab.aws.calls)} calls to AWS are few enough")


SCENARIOS = [a_large_fleet]
