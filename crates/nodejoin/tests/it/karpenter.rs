//! `check` on Karpenter's node classes and pools.

use crate::aws_auth::AWS_AUTH;
use crate::eksctl::config;
use crate::support::check_files;
use crate::verdict::{changed, edit, image, judged};

const CLASS: &str = "\
apiVersion: karpenter.k8s.aws/v1
kind: EC2NodeClass
metadata:
  name: general
spec:
  role: nodes
  subnetSelectorTerms:
    - tags: {karpenter.sh/discovery: demo}
  securityGroupSelectorTerms:
    - tags: {karpenter.sh/discovery: demo}
  amiSelectorTerms:
    - alias: al2023@latest
";
const POOL: &str = "\
apiVersion: karpenter.sh/v1
kind: NodePool
metadata:
  name: general
spec:
  template:
    spec:
      nodeClassRef: {kind: EC2NodeClass, name: general}
      requirements:
        - {key: kubernetes.io/arch, operator: In, values: [arm64]}
";
const MIME: &str = "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=B\n\n--B\nContent-Type: text/x-shellscript\n\n#!/bin/bash\ntrue\n--B--";
const NODE_CONFIG: &str = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  kubelet:\n    flags: [--v=2]";

fn alone(text: &str) -> Vec<String> {
    judged(&[("karpenter.yaml", text)], &[])
}

fn with_user_data(alias: &str, user_data: &str) -> Vec<String> {
    alone(&format!("{}  userData: |\n    {}\n", changed(CLASS, "al2023", alias), user_data.replace('\n', "\n    ")))
}

#[test]
fn alone_it_leaves_the_rest_unchecked() {
    let report = check_files(&[("a.yaml", format!("{CLASS}---\n{POOL}"))], &["."]).json();
    assert_eq!(report["verdict"], "pass");
    assert!(report["unchecked"].to_string().contains("(network, iam, api, register, ready)"), "{report}");
    assert_eq!(alone(POOL), ["undetermined"]);
    let elsewhere = alone(&format!("{CLASS}---\n{}", changed(POOL, "name: general}", "name: other}")));
    assert_eq!(
        elsewhere,
        ["undetermined", "warning launch.bad-template at nodeClassRef: {kind: EC2NodeClass, name: other}"]
    );
}

#[test]
fn a_class_must_be_one_that_karpenter_can_use() {
    let disabled = format!("{CLASS}  metadataOptions:\n    httpEndpoint: disabled\n");
    assert_eq!(alone(&disabled), ["fail", "network.imds at httpEndpoint: disabled"]);
    assert_eq!(edit(&[("a.yaml", &disabled)]), "metadataOptions:\n  httpEndpoint: enabled");
    assert_eq!(alone(&changed(&disabled, "disabled", "off")), ["fail", "launch.bad-template at httpEndpoint: off"]);
    assert_eq!(alone(&changed(CLASS, "  role: nodes\n", "")), ["fail", "iam.no-credentials at spec:"]);
    assert_eq!(alone(&changed(CLASS, "@latest", "")), ["fail", "launch.bad-template at - alias: al2023"]);
    assert_eq!(
        alone(&changed(CLASS, "alias: al2023@latest", "id: ami-1")),
        ["fail", "launch.bad-template at amiSelectorTerms:"]
    );
    assert_eq!(alone(&format!("{CLASS}  amiFamily: AL2\n")), ["fail", "userdata.wrong-bootstrap at amiFamily: AL2"]);
}

#[test]
fn user_data_is_merged_as_karpenter_merges_it() {
    let (script, toml) = ("#!/bin/bash\nyum install -y jq", "[settings.kubernetes]\nmax-pods = 50");
    for (alias, text) in [
        ("al2023", script),
        ("al2023", MIME),
        ("al2023", NODE_CONFIG),
        ("al2", script),
        ("al2", MIME),
        ("bottlerocket", toml),
        ("bottlerocket", "[settings.kubernetes.node-taints]\noverwritten = \"a\""),
    ] {
        assert_eq!(with_user_data(alias, text), ["pass"], "{alias} {text}");
    }
    for (alias, text, expected) in [
        ("bottlerocket", script, "userdata.wrong-bootstrap at #!/bin/bash"),
        ("bottlerocket", &format!("{toml}\na/b = 1"), "userdata.unreadable at a/b = 1"),
        ("al2", &changed(MIME, "\n--B--", ""), "userdata.unreadable at true"),
        ("al2023", "#cloud-config\npackages: [jq]", "userdata.unreadable at #cloud-config"),
        (
            "al2023",
            &changed(NODE_CONFIG, "v=2", "node-labels=kubernetes.io/role=a"),
            "services.kubelet-config at flags: [--node-labels=kubernetes.io/role=a]",
        ),
    ] {
        assert_eq!(with_user_data(alias, text), ["fail", expected]);
    }
    assert_eq!(with_user_data("al2023", toml), ["pass", "warning userdata.wrong-bootstrap at [settings.kubernetes]"]);
    let call = with_user_data("al2023", "#!/bin/bash\n/etc/eks/bootstrap.sh demo");
    assert_eq!(call, ["pass", "warning userdata.wrong-bootstrap at /etc/eks/bootstrap.sh demo"]);
}

#[test]
fn one_image_must_fit_one_instance_type() {
    let class = changed(CLASS, "alias: al2023@latest", "id: ami-1\n  amiFamily: AL2023");
    let x86 = image("amazon-eks-node-al2023-x86_64-standard-1.31-v20250123", "x86_64");
    let with = |pool: &str| judged(&[("class.yaml", &class), ("pool.yaml", pool), ("images.json", &x86)], &[]);
    assert_eq!(with(POOL), ["fail", "boot.image-arch at - {key: kubernetes.io/arch, operator: In, values: [arm64]}"]);
    assert_eq!(with(&changed(POOL, "arm64", "arm64, amd64")), ["pass"]);
    let families =
        changed(&changed(POOL, "kubernetes.io/arch", "karpenter.k8s.aws/instance-family"), "arm64", "m7g, c7g");
    assert_eq!(with(&families)[0], "fail");
    assert_eq!(with(&changed(&families, "c7g", "c7i")), ["pass"]);
}

#[test]
fn the_first_api_has_its_own_defaults() {
    let provisioner =
        "apiVersion: karpenter.sh/v1alpha5\nkind: Provisioner\nmetadata: {name: a}\nspec:\n  providerRef: {name: a}\n";
    let template = "apiVersion: karpenter.k8s.aws/v1alpha1\nkind: AWSNodeTemplate\nmetadata: {name: a}\nspec:\n  \
                    subnetSelector: {Name: a}\n  securityGroupSelector: {aws-ids: 'sg-1, sg-2'}\n";
    let with = |more: &str| alone(&format!("{provisioner}---\n{template}{more}"));
    assert_eq!(with(""), ["pass"]);
    assert_eq!(with("  amiSelector: {aws::name: amazon-eks-arm64-node-1.27-*}"), ["fail", "boot.image-arch at spec:"]);
    assert_eq!(
        with("  amiSelector: {aws::name: bottlerocket-aws-k8s-1.27-x86_64-*}"),
        ["fail", "userdata.wrong-bootstrap at spec:"]
    );
    assert_eq!(
        alone(&changed(
            provisioner,
            "providerRef: {name: a}",
            "provider: {subnetSelector: {a: b}, securityGroupSelector: {a: b}}"
        )),
        ["pass"]
    );
}

#[test]
fn it_joins_the_aws_auth_beside_it() {
    let with = |map: &str| judged(&[("class.yaml", CLASS), ("map.yaml", map)], &[]);
    assert_eq!(with(AWS_AUTH), ["pass"]);
    assert_eq!(with(&changed(AWS_AUTH, "- system:nodes", "- nodes")), ["fail", "register.unauthorized at groups:"]);
    let other = with(&changed(AWS_AUTH, "role/nodes", "role/others"));
    assert_eq!(other, ["undetermined", "warning register.unauthorized at mapRoles: |"]);
}

#[test]
fn it_selects_the_subnets_and_the_role_of_the_cluster_beside_it() {
    let class = changed(CLASS, "role: nodes", "role: eksctl-KarpenterNodeRole-demo");
    let with = |class: &str, settings: &str| {
        let settings = format!("  tags: {{karpenter.sh/discovery: demo}}\nkarpenter: {{version: 1.2.1}}\n{settings}");
        judged(&[("class.yaml", class), ("cluster.yaml", &config(&settings, "managedNodeGroups", ""))], &[])
    };
    assert_eq!(with(&class, ""), ["pass"]);
    assert_eq!(with(&class, "vpc:\n  nat:\n    gateway: Disable"), ["fail", "network.aws-api at gateway: Disable"]);
    let other = with(&changed(&class, "discovery: demo", "discovery: prod"), "");
    assert_eq!(other, ["fail", "launch.bad-template at - tags: {karpenter.sh/discovery: prod}"]);
    assert_eq!(with(CLASS, "")[0], "undetermined");
}
