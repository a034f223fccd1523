"""What real Terraform has applied gives the same causes as a plan, a state, a live account and a snapshot."""

import json
import shutil
from pathlib import Path

from account import AL2023, EC2_TIMES_OUT, Account
from fake_aws import ACCOUNT, Json
from fake_aws.parameters import digest
from harness import HERE, Lab, expect, expect_match
from objects import aws_auth, register
from terraform.cases import CASES

REGION = "eu-central-1"
IMAGE_PARAMETER = "/aws/service/eks/optimized-ami/1.34/amazon-linux-2023/x86_64/standard/recommended/image_id"


def applied(lab: Lab, name: str, cluster: str = "lab") -> tuple[Account, Path]:
    """Applies one of the Terraform suite's cases, holds all four forms to its causes, and returns its state."""
    case, account = next(case for case in CASES if case.name == name), Account(lab, REGION)
    account.images[f"ami-0{digest(IMAGE_PARAMETER)[:16]}"] = AL2023
    if name.startswith("nat"):
        account.profile = {"Arn": f"arn:aws:iam::{ACCOUNT}:instance-profile/lab-nodes"}
    directory = lab.bench.plan(name, case.source, case.variables)
    state = lab.bench.apply(directory)
    live = lab.ask_both_ways("check", "--cluster", cluster, "--kubeconfig", str(lab.cluster.kubeconfig))
    for answer in (lab.ask("check", directory / "plan.json"), lab.ask("check", state), live):
        answer.has("fail" if case.faults else "pass", *(root.cause for root in case.faults.values()))
    return account, state


def plan(lab: Lab, name: str, variables: Json, state: Path | None = None) -> Path:
    """Of a configuration in terraform/, from the `network` module's part of `state` if one is given."""
    if state:
        whole = json.loads(state.with_name("terraform.tfstate").read_text())
        whole["resources"] = [own for own in whole["resources"] if own.get("module") == "module.network"]
    shutil.rmtree(lab.folder / name, ignore_errors=True)
    return lab.bench.plan(name, HERE / "terraform" / name, variables, whole if state else None) / "plan.json"


def example(lab: Lab) -> None:
    # EKS writes this for a managed group.
    with aws_auth(lab, "demo-node"):
        _, state = applied(lab, "example", "demo")
    (lab.folder / "console.txt").write_text(EC2_TIMES_OUT)
    lab.ask("why", "console.txt", state).has("fail", "network.aws-api").cites("console.txt", "state.json")


def private_mended(lab: Lab) -> None:
    applied(lab, "private-0")


def private_and_founding_terraform(lab: Lab) -> None:
    """The volume key ends each instance as it launches. Once one boots, it meets the next of the five faults."""
    account, _ = applied(lab, "private-5")
    connection = ("--cluster", "lab", "--kubeconfig", str(lab.cluster.kubeconfig))
    cluster, managed = (lab.aws.eks.items[key] for key in (("cluster", "lab", "lab"), ("nodegroup", "lab", "workers")))
    account.iam.create_instance_profile(InstanceProfileName="nodes")
    account.iam.add_role_to_instance_profile(InstanceProfileName="nodes", RoleName="lab-node")
    account.eks_template("nodes", cluster)
    tags = {"kubernetes.io/cluster/lab": "owned", "eks:cluster-name": "lab", "eks:nodegroup-name": "workers"}
    account.group("eks-workers", managed["subnets"][0], 0, tags)
    account.failing["eks-workers"] = "Client.InternalError: Client error on launch"
    answer = lab.ask_both_ways("why", *connection).has("fail", "launch.volume-key")
    answer.cites("DescribeScalingActivities", "GetKeyPolicy")
    expect(sum(finding["role"] == "warning" for finding in answer.report["findings"]), 4, "the blockers that come next")

    account.failing.clear()
    account.scaling.set_desired_capacity(AutoScalingGroupName="eks-workers", DesiredCapacity=1)
    instance = account.scaling.describe_auto_scaling_instances()["AutoScalingInstances"][0]["InstanceId"]
    account.consoles[instance] = EC2_TIMES_OUT
    answer = (
        lab.ask_both_ways("why", *connection).has("fail", "network.aws-api").cites("GetConsoleOutput", "ec2:Describe")
    )
    expect_match(answer.roots[0]["message"], "no endpoint for ec2")


def nat_mended_and_a_plan_that_deletes_the_gateway(lab: Lab) -> None:
    _, state = applied(lab, "nat-0")
    connection = ("--cluster", "lab", "--kubeconfig", str(lab.cluster.kubeconfig))
    answer = lab.ask("check", plan(lab, "network", {"nat": False}, state), *connection)
    expect((answer.verdict, {root["cause"] for root in answer.roots}), ("fail", {"network.aws-api"}), "the answer")


def nat_and_a_plan_that_adds_no_blocker(lab: Lab) -> None:
    _, state = applied(lab, "nat-4")
    unchanged = plan(lab, "network", {"nat": True, "inbound_ports": [{"from": 443, "to": 443}]}, state)
    answer = lab.ask("check", unchanged, "--cluster", "lab", "--kubeconfig", lab.cluster.kubeconfig).has("pass")
    expect(len(answer.report["findings"]), 4, "the warnings of blockers that were there")


def plans_that_refer_to_the_account(lab: Lab) -> None:
    account = Account(lab)
    account.eks_template("nodes", account.eks())
    (subnet, table), nat = account.cut_off, account.nat
    nodes = plan(lab, "nodes", {"subnet": subnet, "template": "nodes"})
    expect(lab.run("check", nodes)[0] in (2, 3), True, "that the plan alone shows nothing")
    lab.ask("check", "--aws", nodes).has("fail", "network.aws-api")

    route = plan(lab, "route", {"nat_by_table": {table: nat}}).parent
    state = json.loads(lab.bench.apply(route).with_name("terraform.tfstate").read_text())
    lab.ask("check", "--aws", nodes).has("pass")
    register(lab, *account.group("workers", subnet, 1))
    lab.ask("check", "--cluster", "shop").has("pass")
    deletion = lab.bench.plan("deletion", HERE / "terraform/route", {"nat_by_table": {}}, state) / "plan.json"
    answer = lab.ask("check", deletion, "--cluster", "shop").has("fail", "network.aws-api")
    expect_match(answer.roots[0]["message"], f"{table} has no default route")
    lab.ask("check", deletion, lab.snapshot("--cluster", "shop")).has("fail", "network.aws-api")


SCENARIOS = [
    example,
    private_mended,
    private_and_founding_terraform,
    nat_mended_and_a_plan_that_deletes_the_gateway,
    nat_and_a_plan_that_adds_no_blocker,
    plans_that_refer_to_the_account,
]
