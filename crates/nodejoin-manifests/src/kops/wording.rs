//! Remedies as changes to a cluster or an instance group.

use nodejoin_infra::{Remedy, Setting};
use nodejoin_resources::Item;

pub(super) fn fix(item: Item<'_>, remedy: &Remedy) -> Option<(String, &'static str)> {
    let (advice, edit) = match remedy {
        Remedy::AddRoute { .. } | Remedy::AddInterfaceEndpoint { .. } | Remedy::AddS3Gateway { .. } => (
            "Let kops make a NAT gateway: give the subnet's zone a Utility subnet, and the subnet no egress. Or name an \
             existing gateway as its egress.",
            "subnets:\n- name: utility-<zone>\n  type: Utility\n  zone: <zone>\n  cidr: <a free range>",
        ),
        Remedy::MoveNat { .. } => ("Give the zone a Utility subnet that routes to an internet gateway.", ""),
        Remedy::AssociateTable { .. } => ("Remove `egress: External`, so that kops gives the subnet a route out.", ""),
        Remedy::Enable(Setting::PublicAddress) => (
            "Give the group public addresses and subnets of type Public, or move it to Private subnets that have a NAT \
             gateway.",
            "associatePublicIp: true",
        ),
        Remedy::Allow { .. } => ("Let the nodes pull from ECR.", "iam:\n  allowContainerRegistry: true"),
        Remedy::Change(Setting::InstanceType, _) if item.get("image_id").text()?.contains("-debian-jessie-") => (
            "Give the group a stretch image, which has the NVMe driver, or an older type such as m4.",
            "image: kope.io/k8s-<version>-debian-stretch-amd64-hvm-ebs-<date>",
        ),
        Remedy::Change(Setting::Volumes, advice) => (advice.as_str(), "rootVolumeSize: <GiB>"),
        _ => return None,
    };
    Some((advice.to_owned(), edit))
}
