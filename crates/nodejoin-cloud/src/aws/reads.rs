//! All that `why`, `check` and `snapshot` ask of AWS.

use super::{AUTO_SCALING, CLOUD_TRAIL, EC2, EKS, IAM, KMS, LOGS, Read};

macro_rules! reads {
    ($($name:ident = $read:expr;)*) => {
        $(#[doc = concat!("`", stringify!($read), "`")] pub const $name: Read = $read;)*

        /// Every one of them, which is what the IAM policy in the docs allows.
        pub const ALL: &[Read] = &[$($name),*];
    };
}

reads! {
    GROUPS = AUTO_SCALING.read("DescribeAutoScalingGroups");
    LAUNCH_CONFIGURATIONS = AUTO_SCALING.read("DescribeLaunchConfigurations");
    ACTIVITIES = AUTO_SCALING.read("DescribeScalingActivities").up_to(20);

    TRAIL = CLOUD_TRAIL.read("LookupEvents").up_to(100);

    DHCP_OPTIONS = EC2.read("DescribeDhcpOptions");
    IMAGES = EC2.read("DescribeImages");
    INSTANCE_ATTRIBUTE = EC2.read("DescribeInstanceAttribute");
    INSTANCES = EC2.read("DescribeInstances");
    TEMPLATE_VERSIONS = EC2.read("DescribeLaunchTemplateVersions");
    NAT_GATEWAYS = EC2.read("DescribeNatGateways");
    NETWORK_ACLS = EC2.read("DescribeNetworkAcls");
    PREFIX_LISTS = EC2.read("DescribePrefixLists");
    ROUTE_TABLES = EC2.read("DescribeRouteTables");
    SECURITY_GROUPS = EC2.read("DescribeSecurityGroups");
    SUBNETS = EC2.read("DescribeSubnets");
    VPC_ATTRIBUTE = EC2.read("DescribeVpcAttribute");
    ENDPOINTS = EC2.read("DescribeVpcEndpoints");
    VPCS = EC2.read("DescribeVpcs");
    CONSOLE = EC2.read("GetConsoleOutput");
    DEFAULT_VOLUME_KEY = EC2.read("GetEbsDefaultKmsKeyId");
    DEFAULT_ENCRYPTION = EC2.read("GetEbsEncryptionByDefault");

    ACCESS_ENTRY = EKS.read("DescribeAccessEntry").at("/clusters/{clusterName}/access-entries/{principalArn}");
    ADDON = EKS.read("DescribeAddon").at("/clusters/{clusterName}/addons/{addonName}");
    CLUSTER = EKS.read("DescribeCluster").at("/clusters/{name}");
    NODE_GROUP = EKS.read("DescribeNodegroup").at("/clusters/{clusterName}/node-groups/{nodegroupName}");
    NODE_GROUPS = EKS.read("ListNodegroups").at("/clusters/{clusterName}/node-groups");
    POD_IDENTITIES = EKS.read("ListPodIdentityAssociations").at("/clusters/{clusterName}/pod-identity-associations");
    POD_IDENTITY = EKS.read("DescribePodIdentityAssociation").at("/clusters/{clusterName}/pod-identity-associations/{associationId}");

    INSTANCE_PROFILE = IAM.read("GetInstanceProfile");
    POLICY = IAM.read("GetPolicy");
    POLICY_VERSION = IAM.read("GetPolicyVersion");
    ROLE = IAM.read("GetRole");
    INLINE_POLICY = IAM.read("GetRolePolicy");
    ATTACHED_POLICIES = IAM.read("ListAttachedRolePolicies");
    INLINE_POLICIES = IAM.read("ListRolePolicies");

    KEY = KMS.read("DescribeKey");
    KEY_POLICY = KMS.read("GetKeyPolicy");
    GRANTS = KMS.read("ListGrants");

    LOG_EVENTS = LOGS.read("FilterLogEvents").up_to(200);
}
