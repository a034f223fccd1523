"""Stages an account in moto, with a layer for what moto fakes or lacks: consoles, activities, images and ages."""

import base64
import gzip
import json
from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from functools import cached_property

from fake_aws import ACCOUNT, REGION, Call, Json
from fake_aws.eks import CERTIFICATE
from fake_aws.parameters import digest
from harness import HERE, Lab
from nodelab import ADDRESS

AL2023 = "amazon-eks-node-al2023-x86_64-standard-1.34-v20260101"
NODE_POLICIES = ("AmazonEKSWorkerNodePolicy", "AmazonEC2ContainerRegistryPullOnly", "AmazonEKS_CNI_Policy")
PROFILE = {"Arn": f"arn:aws:iam::{ACCOUNT}:instance-profile/nodes"}
LAUNCHER = f"arn:aws:iam::{ACCOUNT}:role/aws-service-role/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling"

# As nodeadm writes it. The lab's nodes have no nodeadm, so this is not from one of their boots.
EC2_TIMES_OUT = "".join(
    f"[ {30 * n:3}.123456] nodeadm[1620]: SDK 2026/03/05 10:0{n}:00 DEBUG retrying request EC2/DescribeInstances, attempt {n}\n"
    for n in range(2, 8)
)


def console(name: str) -> str:
    return gzip.decompress((HERE / "consoles" / f"{name}.txt.gz").read_bytes()).decode(errors="replace")


def policy(**statement: object) -> str:
    return json.dumps({"Version": "2012-10-17", "Statement": [{"Effect": "Allow"} | statement]})


def values_of(call: Call, name: str) -> list[str]:
    return [value for own in call.params.get("Filters", []) if own["Name"] == name for value in own["Values"]]


def ago(minutes: float) -> datetime:
    return datetime.now(UTC) - timedelta(minutes=minutes)


class Account:
    """Becomes a layer of the lab's AWS, until the scenario ends."""

    def __init__(self, lab: Lab, region: str = REGION) -> None:
        self.lab, self.region = lab, region
        self.ec2, self.iam, self.scaling = (lab.aws.client(name, region) for name in ("ec2", "iam", "autoscaling"))
        self.images: dict[str, str] = {}
        # By instance.
        self.consoles: dict[str, str] = {}
        self.changes: dict[str, Json] = {}
        self.trail: dict[str, list[Json]] = {}
        # By group, the message with which its launches fail.
        self.failing: dict[str, str] = {}
        self.authenticator: list[str] = []
        self.launched, self.profile = ago(20), PROFILE
        lab.aws.layers.insert(0, self)
        lab.variables["AWS_REGION"] = region

    def __call__(self, call: Call) -> Json | None:
        answer = getattr(self, f"on_{call.action}", None) if call.is_from_nodejoin else None
        reply: Json | None = answer(call) if answer else None
        return reply

    def on_GetConsoleOutput(self, call: Call) -> Json:
        instance = call.params["InstanceId"]
        return {"InstanceId": instance, "Output": base64.b64encode(self.consoles.get(instance, "").encode()).decode()}

    def on_DescribeImages(self, call: Call) -> Json:
        known = [image for image in values_of(call, "image-id") if image in self.images]
        return {"Images": [{"ImageId": image, "Name": self.images[image], "Architecture": "x86_64"} for image in known]}

    def on_DescribeInstances(self, call: Call) -> Json:
        reply = call.onward()
        for instance in (instance for own in reply["Reservations"] for instance in own["Instances"]):
            # moto leaves out the profile of a group's instances.
            instance.setdefault("IamInstanceProfile", self.profile)
            instance |= {"LaunchTime": self.launched} | self.changes.get(instance["InstanceId"], {})
        return reply

    def on_DescribeAutoScalingGroups(self, call: Call) -> Json:
        reply = call.onward()
        for group in reply["AutoScalingGroups"]:
            group["DesiredCapacity"] += group["AutoScalingGroupName"] in self.failing
        return reply

    def on_DescribeScalingActivities(self, call: Call) -> Json:
        group = call.params["AutoScalingGroupName"]
        activity = {
            "ActivityId": "1",
            "AutoScalingGroupName": group,
            "StartTime": self.launched,
            "StatusCode": "Failed",
        }
        return {"Activities": [activity | {"StatusMessage": self.failing[group]}] if group in self.failing else []}

    def on_LookupEvents(self, call: Call) -> Json:
        events = self.trail.get(call.params["LookupAttributes"][0]["AttributeValue"], [])
        return {"Events": [{"CloudTrailEvent": json.dumps(event)} for event in events]}

    def on_FilterLogEvents(self, call: Call) -> Json:
        return {"events": [{"message": line} for line in self.authenticator]}

    def image(self, name: str) -> str:
        image = f"ami-0{digest(name)[:16]}"
        self.images[image] = name
        return image

    @cached_property
    def vpc(self) -> str:
        vpc: str = self.ec2.create_vpc(CidrBlock="10.50.0.0/16")["Vpc"]["VpcId"]
        self.ec2.modify_vpc_attribute(VpcId=vpc, EnableDnsHostnames={"Value": True})
        options = self.ec2.create_dhcp_options(
            DhcpConfigurations=[{"Key": "domain-name-servers", "Values": ["AmazonProvidedDNS"]}]
        )
        self.ec2.associate_dhcp_options(VpcId=vpc, DhcpOptionsId=options["DhcpOptions"]["DhcpOptionsId"])
        return vpc

    def subnet(self, number: int, **default_route: str) -> tuple[str, str]:
        """With a route table of its own, which is returned too."""
        cidr, zone = f"10.50.{number * 32}.0/19", f"{self.region}a"
        subnet = self.ec2.create_subnet(VpcId=self.vpc, CidrBlock=cidr, AvailabilityZone=zone)["Subnet"]["SubnetId"]
        table = self.ec2.create_route_table(VpcId=self.vpc)["RouteTable"]["RouteTableId"]
        self.ec2.associate_route_table(RouteTableId=table, SubnetId=subnet)
        if default_route:
            self.ec2.create_route(RouteTableId=table, DestinationCidrBlock="0.0.0.0/0", **default_route)
        return subnet, table

    @cached_property
    def nat(self) -> str:
        gateway = self.ec2.create_internet_gateway()["InternetGateway"]["InternetGatewayId"]
        self.ec2.attach_internet_gateway(InternetGatewayId=gateway, VpcId=self.vpc)
        public, _ = self.subnet(0, GatewayId=gateway)
        address = self.ec2.allocate_address(Domain="vpc")["AllocationId"]
        return str(self.ec2.create_nat_gateway(SubnetId=public, AllocationId=address)["NatGateway"]["NatGatewayId"])

    @cached_property
    def private(self) -> str:
        """A subnet behind the NAT gateway."""
        return self.subnet(1, NatGatewayId=self.nat)[0]

    @cached_property
    def cut_off(self) -> tuple[str, str]:
        """A subnet with no way out, and its table."""
        return self.subnet(2)

    def role(self, name: str, policies: Sequence[str] = NODE_POLICIES) -> str:
        """With an instance profile of the same name."""
        trust = policy(Action="sts:AssumeRole", Principal={"Service": "ec2.amazonaws.com"})
        arn: str = self.iam.create_role(RoleName=name, AssumeRolePolicyDocument=trust)["Role"]["Arn"]
        for managed in policies:
            self.iam.attach_role_policy(RoleName=name, PolicyArn=f"arn:aws:iam::aws:policy/{managed}")
        self.iam.create_instance_profile(InstanceProfileName=name)
        self.iam.add_role_to_instance_profile(InstanceProfileName=name, RoleName=name)
        return arn

    def eks(self, mode: str = "API") -> Json:
        """The cluster `shop`, whose endpoint is the lab's API server, and the role `nodes`, which it knows."""
        eks, role = self.lab.aws.client("eks", self.region), self.role("nodes")
        eks.create_cluster(
            name="shop",
            version="1.34",
            roleArn=role,
            resourcesVpcConfig={"subnetIds": [self.private], "endpointPrivateAccess": True},
            accessConfig={"authenticationMode": mode},
            logging={"clusterLogging": [{"types": ["authenticator"], "enabled": True}]},
        )
        eks.create_access_entry(clusterName="shop", principalArn=role, type="EC2_LINUX")
        cluster = self.lab.aws.eks.items["cluster", "shop", "shop"]
        cluster["endpoint"] = f"https://{ADDRESS}:6443"
        return cluster

    def template(self, name: str, image: str, user_data: str, **settings: object) -> None:
        data = {"ImageId": self.image(image), "InstanceType": "m5.large", "IamInstanceProfile": {"Name": "nodes"}}
        encoded = {"UserData": base64.b64encode(user_data.encode()).decode()}
        self.ec2.create_launch_template(LaunchTemplateName=name, LaunchTemplateData=data | encoded | settings)

    def eks_template(self, name: str, cluster: Json, script: str = "true", **settings: object) -> None:
        fields = {"name": cluster["name"], "apiServerEndpoint": cluster["endpoint"], "cidr": "172.20.0.0/16"}
        spec = {"cluster": fields | {"certificateAuthority": CERTIFICATE}}
        config = json.dumps({"apiVersion": "node.eks.aws/v1alpha1", "kind": "NodeConfig", "spec": spec}, indent=1)
        parts = [("application/node.eks.aws", config), ("text/x-shellscript", f"#!/bin/bash\n{script}")]
        body = "".join(f"--B\nContent-Type: {kind}\n\n{text}\n" for kind, text in parts)
        user_data = f'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n\n{body}--B--\n'
        groups = [cluster["resourcesVpcConfig"]["clusterSecurityGroupId"]]
        self.template(name, AL2023, user_data, SecurityGroupIds=groups, **settings)

    def group(
        self, name: str, subnet: str, size: int, tags: dict[str, str] | None = None, **launch: object
    ) -> list[str]:
        """Returns its instances. Unless told otherwise it is of the cluster `shop`, with the template `nodes`."""
        tags = {"kubernetes.io/cluster/shop": "owned"} if tags is None else tags
        self.scaling.create_auto_scaling_group(
            AutoScalingGroupName=name,
            MinSize=0,
            MaxSize=9,
            DesiredCapacity=size,
            VPCZoneIdentifier=subnet,
            Tags=[{"Key": key, "Value": value, "PropagateAtLaunch": True} for key, value in tags.items()],
            **(launch or {"LaunchTemplate": {"LaunchTemplateName": "nodes", "Version": "$Latest"}}),
        )
        group = self.scaling.describe_auto_scaling_groups(AutoScalingGroupNames=[name])["AutoScalingGroups"][0]
        return [instance["InstanceId"] for instance in group["Instances"]]
