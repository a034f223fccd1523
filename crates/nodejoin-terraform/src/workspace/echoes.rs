//! A route table, role, group, ACL or endpoint also lists what separate resources have added to it. A plan that
//! removes or changes such a resource leaves that echo as it was, although the apply will not.

use std::rc::Rc;

use foldhash::HashMap;

use super::Value;
use super::document::Instance;

/// The names of a group rule's peers: in the group's block, and in the two kinds of separate rule.
const PEERS: [(&str, [&str; 2]); 3] = [
    ("cidr_blocks", ["cidr_blocks", "cidr_ipv4"]),
    ("prefix_list_ids", ["prefix_list_ids", "prefix_list_id"]),
    ("security_groups", ["source_security_group_id", "referenced_security_group_id"]),
];

/// Takes the echoes of `outgoing`, which are as they were before the plan, out of `planned`.
pub(super) fn withdraw<'a>(outgoing: impl Iterator<Item = &'a Instance>, planned: &mut [Instance]) {
    let mut by_owner: HashMap<_, Vec<_>> = HashMap::default();
    for old in outgoing {
        let Some((owner, list)) = echo_site(old) else { continue };
        if let Some(id) = old.values.entry(owner).and_then(Value::text) {
            by_owner.entry(id).or_default().push((list, old));
        }
    }
    for owner in planned {
        let Some(echoes) = owner.values.get("id").text().and_then(|id| by_owner.get(id)) else { continue };
        let Value::Map(attributes) = &mut owner.values else { continue };
        for (list, old) in echoes {
            if let Some(Value::List(items)) = Rc::make_mut(attributes).get_mut(*list) {
                *items = items.iter().filter_map(|item| without(item, old)).collect();
            }
        }
    }
}

/// The attribute that names the owner of `part`, and the owner's list that echoes it.
fn echo_site(part: &Instance) -> Option<(&'static str, &'static str)> {
    let direction = |is_egress| if is_egress { "egress" } else { "ingress" };
    Some(match part.kind.as_str() {
        "aws_route" => ("route_table_id", "route"),
        "aws_iam_role_policy" => ("role", "inline_policy"),
        "aws_iam_role_policy_attachment" => ("role", "managed_policy_arns"),
        "aws_network_acl_association" => ("network_acl_id", "subnet_ids"),
        "aws_network_acl_rule" => ("network_acl_id", direction(part.values.get("egress") == Value::Bool(true))),
        "aws_security_group_rule" => ("security_group_id", direction(part.values.get("type").text() == Some("egress"))),
        "aws_vpc_security_group_egress_rule" => ("security_group_id", "egress"),
        "aws_vpc_security_group_ingress_rule" => ("security_group_id", "ingress"),
        "aws_vpc_endpoint_route_table_association" => ("vpc_endpoint_id", "route_table_ids"),
        "aws_vpc_endpoint_security_group_association" => ("vpc_endpoint_id", "security_group_ids"),
        "aws_vpc_endpoint_subnet_association" => ("vpc_endpoint_id", "subnet_ids"),
        _ => return None,
    })
}

/// What is left of an item of the owner's list once `old` is gone.
fn without(item: &Value, old: &Instance) -> Option<Value> {
    let same = |own: &str, olds: &str| item.get(own).is_set() && item.get(own) == old.values.get(olds);
    let is_echo = match old.kind.as_str() {
        "aws_route" => {
            same("cidr_block", "destination_cidr_block")
                || same("ipv6_cidr_block", "destination_ipv6_cidr_block")
                || same("destination_prefix_list_id", "destination_prefix_list_id")
        }
        "aws_iam_role_policy" => same("name", "name"),
        "aws_network_acl_rule" => same("rule_no", "rule_number"),
        kind if kind.ends_with("_rule") => return Some(without_peers(item, &old.values)),
        _ => ["policy_arn", "route_table_id", "security_group_id", "subnet_id"]
            .iter()
            .any(|name| old.values.entry(name) == Some(item)),
    };
    (!is_echo).then(|| item.clone())
}

/// One block of a group holds the peers of all its rules for the same traffic.
fn without_peers(block: &Value, rule: &Value) -> Value {
    let mut block = block.clone();
    let (is_same, is_to_itself) = (traffic(&block) == traffic(rule), is_to_itself(rule));
    if let (Value::Map(fields), true) = (&mut block, is_same) {
        let fields = Rc::make_mut(fields);
        for (list, [first, second]) in PEERS {
            let gone = rule.get(first).or(|| rule.get(second));
            if let Some(Value::List(peers)) = fields.get_mut(list) {
                *peers = peers.iter().filter(|peer| !gone.list().contains(peer)).cloned().collect();
            }
        }
        if is_to_itself {
            fields.remove("self");
        }
    }
    block
}

fn is_to_itself(rule: &Value) -> bool {
    let peer = rule.get("source_security_group_id").or(|| rule.get("referenced_security_group_id"));
    rule.get("self") == Value::Bool(true) || peer == rule.get("security_group_id")
}

/// A rule's protocol and ports. Those for all protocols spell their ports in several ways.
fn traffic(rule: &Value) -> Option<[Value; 3]> {
    let protocol = rule.get("protocol").or(|| rule.get("ip_protocol"));
    (protocol.text() != Some("-1")).then(|| [protocol, rule.get("from_port"), rule.get("to_port")])
}
