//! Security groups and network ACLs.

use ipnet::{IpNet, Ipv4Net};
use nodejoin_infra::model::{
    AclRule, Direction, GroupRule, Id, NetworkAcl, Peer, Presence, Protocol, SecurityGroup, Traffic,
};

use super::Lowering;
use super::registry::Link;
use crate::{Item, Value};

const DIRECTIONS: [(&str, Direction); 2] = [("ingress", Direction::Ingress), ("egress", Direction::Egress)];

fn anywhere() -> Peer {
    Peer::Cidr(IpNet::V4(Ipv4Net::default()))
}

/// The rules of a VPC's default group, and of a cluster's own.
pub(super) fn open_to_itself(group: Id<SecurityGroup>) -> Vec<GroupRule> {
    let peers = [(Direction::Ingress, Peer::Group(group)), (Direction::Egress, anywhere())];
    peers.map(|(direction, peer)| GroupRule { traffic: Traffic::all(direction), peer }).into()
}

pub(super) fn allow_everything() -> Vec<AclRule> {
    DIRECTIONS
        .map(|(_, direction)| AclRule { number: 100, allows: true, traffic: Traffic::all(direction), peer: anywhere() })
        .into()
}

const OTHER_PROTOCOLS: [&str; 8] = ["ah", "esp", "gre", "icmp", "icmpv6", "igmp", "sctp", "vrrp"];

/// `None` if it is not known.
fn traffic(direction: Direction, get: &dyn Fn(&str) -> Value) -> Option<Traffic> {
    let protocol = get("protocol").or(|| get("ip_protocol"));
    let number = protocol.number::<i32>().map(|number| number.to_string());
    let protocol = match number.as_deref().or(protocol.known_text())?.to_lowercase().as_str() {
        "-1" | "all" => return Some(Traffic::all(direction)),
        "6" | "tcp" => Protocol::Tcp,
        "17" | "udp" => Protocol::Udp,
        // Any other name may be a misspelling of those.
        name if number.is_none() && !OTHER_PROTOCOLS.contains(&name) => return None,
        _ => return Some(Traffic { protocol: Protocol::Other, ..Traffic::all(direction) }),
    };
    Some(Traffic { direction, protocol, ports: get("from_port").number()?..=get("to_port").number()? })
}

fn cidr(value: &Value) -> Peer {
    value.cidr().map_or(Peer::Unknown, Peer::Cidr)
}

impl Lowering<'_> {
    /// Terraform removes the rule that lets everything out, so a group starts with none.
    pub(super) fn security_groups(&mut self) {
        for item in self.all(&["aws_security_group"]) {
            let id = self.model.groups.add(SecurityGroup { origin: item.origin(), rules: Vec::new() });
            self.groups.enter(id, item, &["id"]);
        }
        for item in self.all(&["aws_default_security_group"]) {
            let vpc = self.vpc(item, &item.get("vpc_id"));
            let group = self.defaults[&vpc].group;
            self.model.groups[group] = SecurityGroup { origin: item.origin(), rules: Vec::new() };
            self.groups.alias(group, item.keys(&["id"]));
        }
    }

    pub(super) fn group_list(&mut self, holder: Item<'_>, list: &Value) -> Vec<Id<SecurityGroup>> {
        let mut resolve = |value| {
            // A list of groups may hold a cluster's own, which no resource creates.
            let link = Link { may_be_inferred: false, ..self.link(holder, value) };
            self.groups.resolve(&link, &mut self.model.groups, |origin| SecurityGroup { origin, rules: Vec::new() })
        };
        list.list().iter().map(&mut resolve).collect()
    }

    pub(super) fn group_rules(&mut self) {
        self.prefix_lists();
        for item in self.all(&[
            "aws_security_group_rule",
            "aws_vpc_security_group_ingress_rule",
            "aws_vpc_security_group_egress_rule",
        ]) {
            let is_egress = item.kind().contains("egress") || item.get("type").text() == Some("egress");
            let owner = item.get("security_group_id");
            let owner = self
                .group_list(item, &owner)
                .pop()
                .filter(|&group| self.model.groups[group].origin.presence != Presence::Lost);
            self.group_rule(item, owner, if is_egress { Direction::Egress } else { Direction::Ingress }, &|name| {
                item.get(name)
            });
        }
        for item in self.all(&["aws_security_group", "aws_default_security_group"]) {
            let group = self.groups.get(&item.symbol("id"));
            for (name, direction) in DIRECTIONS {
                // Without sources a group may hide `dynamic` rules, but the provider allows none beside separate ones.
                let mut separate = group.iter().flat_map(|&group| &self.model.groups[group].rules);
                let hides_none = self.lacks_sources && separate.any(|rule| rule.traffic.direction == direction);
                for block in item.get(name).list().iter().filter(|block| !hides_none || **block != Value::Unknown) {
                    self.group_rule(item, group, direction, &|name| block.get(name));
                }
            }
        }
    }

    /// The three ways to write a rule name its peers differently, and never alike with another meaning.
    fn group_rule(
        &mut self,
        item: Item<'_>,
        owner: Option<Id<SecurityGroup>>,
        direction: Direction,
        get: &dyn Fn(&str) -> Value,
    ) {
        let mut peers: Vec<_> = get("cidr_blocks").or(|| get("cidr_ipv4")).list().iter().map(cidr).collect();
        peers.extend(
            get("prefix_list_ids").or(|| get("prefix_list_id")).list().iter().map(|list| self.prefix_list(list)),
        );
        let groups =
            get("security_groups").or(|| get("source_security_group_id")).or(|| get("referenced_security_group_id"));
        peers.extend(self.group_list(item, &groups).into_iter().map(Peer::Group));
        if get("self").flag(false) != Some(false) {
            peers.push(owner.map_or(Peer::Unknown, Peer::Group));
        }
        let rules = match traffic(direction, get) {
            Some(traffic) => peers.into_iter().map(|peer| GroupRule { traffic: traffic.clone(), peer }).collect(),
            None => vec![GroupRule { traffic: Traffic::all(direction), peer: Peer::Unknown }],
        };
        owner.map_or(&mut self.model.stray_rules, |owner| &mut self.model.groups[owner].rules).extend(rules);
    }

    fn prefix_lists(&mut self) {
        let lists = [self.data("aws_prefix_list"), self.data("aws_ec2_managed_prefix_list")]
            .concat()
            .into_iter()
            .map(|list| (list, "name", "id"));
        for (item, name, id) in lists.chain(
            self.all(&["aws_vpc_endpoint"]).into_iter().map(|endpoint| (endpoint, "service_name", "prefix_list_id")),
        ) {
            if let Some(service) = item.get(name).known_text().and_then(super::endpoints::service) {
                self.prefix_lists.extend(item.keys(&[id]).into_iter().map(|key| (key, service.to_owned())));
            }
        }
    }

    pub(super) fn network_acls(&mut self) {
        let mut unplaced = Vec::new();
        for item in self.all(&["aws_default_network_acl", "aws_network_acl"]) {
            let blocks = DIRECTIONS.map(|(name, direction)| (item.get(name), direction));
            let rules = blocks.iter().flat_map(|(blocks, direction)| {
                blocks.list().iter().flat_map(|block| acl_rules(*direction, &|name| block.get(name)))
            });
            let acl = NetworkAcl { origin: item.origin(), rules: rules.collect() };
            if item.kind() == "aws_default_network_acl" {
                self.replace_default_acl(item, acl);
            } else {
                let id = self.acls.enter(self.model.acls.add(acl), item, &["id"]);
                unplaced.extend(self.place_acl(item, id, &item.get("subnet_ids")));
            }
        }
        for item in self.all(&["aws_network_acl_rule"]) {
            let direction =
                if item.get("egress").flag(false) == Some(true) { Direction::Egress } else { Direction::Ingress };
            match self.acls.find(&self.link(item, &item.get("network_acl_id"))) {
                Some(acl) => self.model.acls[acl].rules.extend(acl_rules(direction, &|name| item.get(name))),
                None if item.get("network_acl_id").known_text().is_some() => {}
                None => self
                    .acls
                    .new
                    .iter()
                    .for_each(|&acl| self.model.acls[acl].rules.extend(acl_rules(direction, &|_| Value::Unknown))),
            }
        }
        for item in self.all(&["aws_network_acl_association"]) {
            let value = item.get("network_acl_id");
            let link = self.link(item, &value);
            let acl = self.acls.resolve(&link, &mut self.model.acls, |origin| NetworkAcl { origin, rules: Vec::new() });
            unplaced.extend(self.place_acl(item, acl, &item.get("subnet_id")));
        }
        for id in self.model.subnets.ids() {
            let subnet = &mut self.model.subnets[id];
            if let Some(defaults) = self.defaults.get(&subnet.vpc).filter(|_| subnet.acls.is_empty()) {
                subnet.acls = defaults.acl.into_iter().chain(unplaced.iter().copied()).collect();
            }
        }
    }

    fn replace_default_acl(&mut self, item: Item<'_>, acl: NetworkAcl) {
        let vpc = self.vpc(item, &item.get("vpc_id").or(|| item.get("default_network_acl_id")));
        let Some(defaults) = self.defaults.get_mut(&vpc) else { return };
        let id = *defaults.acl.get_or_insert_with(|| self.model.acls.add(NetworkAcl::default()));
        self.model.acls[id] = acl;
        self.acls.alias(id, item.keys(&["id"]));
    }

    /// Gives `acl` back if it may belong to subnets that are not known.
    fn place_acl(&mut self, item: Item<'_>, acl: Id<NetworkAcl>, subnets: &Value) -> Option<Id<NetworkAcl>> {
        let mut is_unplaced = false;
        for value in subnets.list() {
            match self.subnets.find(&self.link(item, value)) {
                Some(subnet) => self.model.subnets[subnet].acls = vec![acl],
                None => is_unplaced |= value.known_text().is_none(),
            }
        }
        is_unplaced.then_some(acl)
    }
}

/// A rule that is not known may allow anything and may deny anything.
fn acl_rules(direction: Direction, get: &dyn Fn(&str) -> Value) -> Vec<AclRule> {
    let known = || {
        let allows = get("action").or(|| get("rule_action")).known_text()?.eq_ignore_ascii_case("allow");
        let number = get("rule_no").or(|| get("rule_number")).number()?;
        Some(AclRule { number, allows, traffic: traffic(direction, get)?, peer: cidr(&get("cidr_block")) })
    };
    match known() {
        _ if !get("cidr_block").is_set() => Vec::new(),
        Some(rule) => vec![rule],
        None => [true, false]
            .map(|allows| AclRule { number: 0, allows, traffic: Traffic::all(direction), peer: Peer::Unknown })
            .into(),
    }
}
