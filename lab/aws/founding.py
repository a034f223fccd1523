"""Four of the five founding failures, each from a name alone. The fifth is Terraform's, in configurations.py."""

from account import Account, console
from harness import REPOSITORY, Lab, expect_match
from objects import register

REPORTS = REPOSITORY / "crates/nodejoin/tests/reports"
EVERYTHING = ["AmazonEC2FullAccess"]


def kops_on_m5(lab: Lab) -> None:
    account, name = Account(lab), "shop.k8s.local"
    account.role("nodes", EVERYTHING)
    account.template("nodes", "k8s-1.8-debian-jessie-amd64-hvm-ebs-2018-02-08", "#!/bin/bash\n# nodeup\n")
    tags = {"KubernetesCluster": name, "kops.k8s.io/instancegroup": "nodes", "k8s.io/role/node": "1"}
    for instance in account.group("nodes.shop", account.private, 2, tags):
        account.consoles[instance] = console("no-nvme-driver")
    answer = lab.ask_both_ways("why", "--cluster", name).has("fail", "boot.image-driver")
    expect_match(answer.cites("GetConsoleOutput", "DescribeInstances").roots[0]["message"], r"m5\.large")
    lab.ask("check", "--asg", "nodes.shop").has("fail", "boot.image-driver")


def kube_aws_one_shot(lab: Lab) -> None:
    account = Account(lab)
    account.role("nodes", EVERYTHING)
    launch = {"ImageId": account.image("CoreOS-stable-hvm"), "InstanceType": "m3.medium", "IamInstanceProfile": "nodes"}
    account.scaling.create_launch_configuration(LaunchConfigurationName="workers", **launch)
    tags = {"KubernetesCluster": "shop"}
    failed, joined = account.group("workers", account.private, 2, tags, LaunchConfigurationName="workers")
    account.consoles[failed] = console("failed-one-shot")
    register(lab, joined)
    lab.ask_both_ways("why", "--cluster", "shop").has("fail", "services.dependency-dead").cites(failed)


def cluster_api_script(lab: Lab) -> None:
    account = Account(lab)
    account.role("nodes", EVERYTHING)
    tags = {
        "sigs.k8s.io/cluster-api-provider-aws/cluster/shop": "owned",
        "sigs.k8s.io/cluster-api-provider-aws/role": "node",
    }
    launched = account.ec2.run_instances(
        ImageId=account.image("capa-ami-centos-7-1.18.2-00"),
        InstanceType="t3.large",
        SubnetId=account.private,
        IamInstanceProfile={"Name": "nodes"},
        MinCount=1,
        MaxCount=1,
        TagSpecifications=[{"ResourceType": "instance", "Tags": [{"Key": k, "Value": v} for k, v in tags.items()]}],
    )
    instance = launched["Instances"][0]["InstanceId"]
    account.consoles[instance] = (REPORTS / "founding-capa-centos/input/cloud-init.log").read_text()
    lab.ask_both_ways("why", "--cluster", "shop").has("fail", "userdata.script-failed")
    lab.ask("why", "--instance", instance).has("fail", "userdata.script-failed")


def eks_ami_iptables(lab: Lab) -> None:
    """The group has no tag: its user data names the cluster."""
    account = Account(lab)
    groups = [account.eks()["resourcesVpcConfig"]["clusterSecurityGroupId"]]
    script = "#!/bin/bash\n/etc/eks/bootstrap.sh shop\n"
    account.template("nodes", "amazon-eks-node-1.32-v20250101", script, SecurityGroupIds=groups)
    (instance,) = account.group("workers", account.private, 1, {})
    account.consoles[instance] = (REPORTS / "founding-eks-ami-iptables/input/journal.log").read_text()
    lab.ask_both_ways("why", "--asg", "workers").has("fail", "services.iptables-lock")
    expect_match(lab.snapshot("--asg", "workers").read_text(), '"cluster": "shop"')


SCENARIOS = [kops_on_m5, kube_aws_one_shot, cluster_api_script, eks_ami_iptables]
