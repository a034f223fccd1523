"""AWS misbehaves, and each node's answer is the right one or undetermined."""

import json
import re
import threading
from collections import Counter

from account import AL2023, EC2_TIMES_OUT, LAUNCHER, Account, policy
from fake_aws import ACCOUNT, Call, Json, Layer, Refusal
from harness import REPOSITORY, Answer, Lab, Wrong, expect, expect_match
from objects import register
from werkzeug import Response

COMMANDS = ("why", "check")
CAPACITY = "We currently do not have sufficient m5.large capacity in the Availability Zone you requested (us-east-1a)."


class Memory:
    """Answers a request as it was answered before, which is many times quicker than moto."""

    def __init__(self) -> None:
        self.replies: dict[tuple[str, bytes], Response] = {}

    def __call__(self, call: Call) -> Response:
        key = (call.request.full_path + call.action, call.request.get_data())
        if key not in self.replies:
            reply = call.below(call)
            self.replies[key] = reply if isinstance(reply, Response) else call.encode(reply)
        known = self.replies[key]
        return Response(known.get_data(), known.status, dict(known.headers))


def pod_identity(call: Call) -> Json | None:
    association = {"associationId": "a-1", "roleArn": f"arn:aws:iam::{ACCOUNT}:role/cni"}
    answers: dict[str, Json] = {
        "ListPodIdentityAssociations": {"associations": [{"associationId": "a-1"}]},
        "DescribePodIdentityAssociation": {"association": association},
    }
    return answers.get(call.action)


def stage(lab: Lab) -> dict[str, dict[str, str]]:
    """An account that takes every call to understand. Returns each command's right outcomes."""
    account = Account(lab)
    cluster, eks = account.eks(), lab.aws.client("eks")
    trust = policy(Action=["sts:AssumeRole", "sts:TagSession"], Principal={"Service": "pods.eks.amazonaws.com"})
    account.iam.create_role(RoleName="cni", AssumeRolePolicyDocument=trust)
    account.iam.put_role_policy(RoleName="cni", PolicyName="own", PolicyDocument=policy(Action="ec2:*", Resource="*"))
    account.iam.detach_role_policy(RoleName="nodes", PolicyArn="arn:aws:iam::aws:policy/AmazonEKS_CNI_Policy")
    eks.create_addon(clusterName="shop", addonName="eks-pod-identity-agent")
    role = f"arn:aws:iam::{ACCOUNT}:role/nodes"
    eks.create_nodegroup(clusterName="shop", nodegroupName="idle", subnets=[account.private], nodeRole=role)
    key = lab.aws.client("kms").create_key(Policy=policy(Action="kms:*", Resource="*", Principal={"AWS": LAUNCHER}))
    volume = {
        "DeviceName": "/dev/xvda",
        "Ebs": {"VolumeSize": 40, "Encrypted": True, "KmsKeyId": key["KeyMetadata"]["Arn"]},
    }
    account.eks_template("nodes", cluster, BlockDeviceMappings=[volume])
    account.scaling.create_launch_configuration(
        LaunchConfigurationName="old",
        ImageId=account.image(AL2023),
        InstanceType="m5.large",
        IamInstanceProfile="nodes",
        SecurityGroups=[cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]],
        UserData="#!/bin/bash\n/etc/eks/bootstrap.sh shop\n",
    )
    good, cut_off = account.group("good", account.private, 2), account.group("cut-off", account.cut_off[0], 2)
    account.group("short", account.private, 0, LaunchConfigurationName="old")
    account.failing["short"] = CAPACITY
    account.consoles |= dict.fromkeys(cut_off, EC2_TIMES_OUT)
    register(lab, *good)
    lab.aws.layers.insert(0, pod_identity)
    pools = {"asg/cut-off": "network.aws-api", "asg/short": "userdata.wrong-bootstrap"}
    return {
        "why": dict.fromkeys(good, "pass")
        | dict.fromkeys(cut_off, "network.aws-api")
        | {"asg/short": "launch.capacity"},
        "check": pools | {"asg/good": "pass", "nodegroup/idle": "pass"},
    }


def expect_right(lab: Lab, truth: dict[str, dict[str, str]], *arguments: str) -> None:
    for command in COMMANDS:
        answer = lab.ask(command, "--cluster", "shop", *arguments)
        expect(answer.outcomes, truth[command], f"{command}, with {answer.report['unchecked']} unchecked, says")


def expect_honest(answer: Answer, truth: dict[str, str], call: str) -> None:
    wrong = {name: own for name, own in answer.outcomes.items() if own not in (truth.get(name), "undetermined")}
    causes = {root["cause"] for root in answer.roots} - set(truth.values())
    if wrong or causes or answer.verdict == "pass":
        raise Wrong(f"without {call}: {answer.verdict}, {wrong}, {[root['message'] for root in answer.roots]}")
    expect_match(" ".join(answer.report["unchecked"]), call)


def refusing(name: str, refusal: Refusal) -> Layer:
    def layer(call: Call) -> None:
        if call.name == name:
            raise refusal

    return layer


def each_permission_denied(lab: Lab) -> None:
    truth = stage(lab)
    manual = (REPOSITORY / "docs/aws.md").read_text()
    allowed = set(
        json.loads(re.split("```json\n|\n```", manual[manual.index("```json") :])[1])["Statement"][0]["Action"]
    )
    with lab.under(Memory()):
        used = set()
        for command in COMMANDS:
            lab.aws.calls.clear()
            expect(lab.ask(command, "--cluster", "shop").outcomes, truth[command], command)
            for name in sorted({call.name for call in lab.aws.calls}):
                used.add(name)
                code = "UnauthorizedOperation" if name.startswith("ec2:") else "AccessDenied"
                with lab.under(refusing(name, Refusal(code, 403))):
                    expect_honest(lab.ask(command, "--cluster", "shop"), truth[command], name)
    expect(used ^ allowed, set(), "what only the calls or only the documented policy have")


def throttling_and_errors(lab: Lab) -> None:
    truth, tries = stage(lab), Counter[tuple[str, bytes]]()

    def moody(call: Call) -> None:
        key = (call.request.full_path, call.request.get_data())
        tries[key] += 1
        if tries[key] % 3 == 1:
            raise Refusal("RequestLimitExceeded", 503) if call.service == "ec2" else Refusal("ThrottlingException")
        if tries[key] % 3 == 2:
            raise Refusal("InternalFailure", 500)

    with lab.under(moody, Memory()):
        expect_right(lab, truth)
    for refusal in (Refusal("InternalError", 500), Refusal("RequestLimitExceeded", 503)):
        with lab.under(refusing("ec2:DescribeRouteTables", refusal), AWS_MAX_ATTEMPTS="1"):
            expect_honest(lab.ask("check", "--cluster", "shop"), truth["check"], "ec2:DescribeRouteTables")


def short_and_empty_pages(lab: Lab) -> None:
    truth, paged = stage(lab), set()

    def one_at_a_time(call: Call) -> Json | None:
        """Every other page is empty, the first among them."""
        replies = call.operation.output_shape.members
        token = next((name for name in ("NextToken", "nextToken", "NextMarker", "Marker") if name in replies), None)
        parameter = "Marker" if token == "NextMarker" else token
        if not token or not parameter or parameter not in call.operation.input_shape.members:
            return None
        page = int(call.params.get(parameter, "page-0").removeprefix("page-"))
        whole = call.without(parameter).onward()
        field = next(name for name, shape in replies.items() if shape.type_name == "list")
        items = whole.get(field, [])
        paged.add(call.name)
        more = {token: f"page-{page + 1}"} if page // 2 < len(items) else {}
        return {field: items[page // 2 :][: page % 2]} | more

    with lab.under(one_at_a_time):
        expect_right(lab, truth)
    expect({name.partition(":")[0] for name in paged} >= {"ec2", "autoscaling", "iam", "eks", "kms"}, True, "paging")


def a_stalled_connection(lab: Lab) -> None:
    truth, over, stalls = stage(lab), threading.Event(), [1]

    def stalling(call: Call) -> None:
        if call.name == "ec2:DescribeRouteTables" and stalls[0] > 0:
            stalls[0] -= 1
            over.wait()

    try:
        with lab.under(stalling, Memory(), AWS_MAX_ATTEMPTS="2"):
            # Any call may time out on a busy machine, so the replies are made ready with the usual patience.
            stalls[0] = 0
            expect_right(lab, truth)
            stalls[0] = 1
            lab.aws.calls.clear()
            answer = lab.ask("check", "--cluster", "shop", "--call-timeout", "3")
            expect(sum(call.name == "ec2:DescribeRouteTables" for call in lab.aws.calls), 2, "the tries")
            expect_honest(answer, truth["check"], "")
            stalls[0] = 2
            answer = lab.ask("check", "--cluster", "shop", "--call-timeout", "3")
            expect_honest(answer, truth["check"], "ec2:DescribeRouteTables.*no reply in time")
    finally:
        over.set()


SCENARIOS = [each_permission_denied, throttling_and_errors, short_and_empty_pages, a_stalled_connection]
