//! The way out of a VPC: route tables, internet gateways and NAT.

use std::ops::RangeInclusive;

use ipnet::IpNet;

use super::address::{Address, Coverage, choose};
use super::filter::NAT_PORTS;
use super::{Exit, Walk};
use crate::fault::Wanted;
use crate::model::{
    Direction, Id, NatGateway, NatPlacement, Origin, Peer, PublicAccessBlock, Route, RouteTable, Subnet, Target,
};
use crate::remedy::{Gateway, Remedy, Setting};

/// A path with more hops than this goes in circles.
const MOST_HOPS: usize = 24;

/// A packet on its way out.
#[derive(Clone)]
pub(super) struct Packet<'m> {
    pub(super) to: Address<'m>,
    /// The subnet of its source address: the node's, or that of the last NAT gateway.
    pub(super) from: &'m Subnet,
    pub(super) ports: RangeInclusive<u16>,
    nat: Option<Id<NatGateway>>,
    /// The transit gateway that brought it into this VPC.
    pub(super) came_by: Option<&'m Origin>,
}

impl<'m> Walk<'m> {
    pub(super) fn reach_internet(&mut self, to: Address<'m>) {
        self.pass_groups(&self.pool.launch.groups, &self.pool.origin.name, Direction::Egress, to);
        let packet = Packet { to, from: self.subnet, ports: self.node_ports(), nat: None, came_by: None };
        self.leave(self.subnet, &packet);
    }

    pub(super) fn leave(&mut self, subnet: &'m Subnet, packet: &Packet<'m>) {
        self.pass_acl(subnet, Direction::Egress, packet.to, &packet.ports);
        self.each_table(subnet, |walk, table| {
            walk.hop(&table.origin);
            match walk.route(table, packet.to) {
                Some(Some(route)) => walk.take(route, subnet, table, packet),
                Some(None) => walk.no_way_out(subnet, table, packet),
                None => {}
            }
        });
    }

    pub(super) fn each_table(&mut self, subnet: &Subnet, mut go: impl FnMut(&mut Self, &'m RouteTable)) {
        let branches = self.branches(&subnet.tables, |walk, &table| go(walk, &walk.model.tables[table]));
        self.follow_whichever(branches, || format!("which route table {} has", subnet.origin.name));
    }

    /// The route to `to`, if the table has one. `None` if that is not known, which is then noted.
    #[expect(clippy::option_option, reason = "unknown, absent, present")]
    pub(super) fn route(&mut self, table: &'m RouteTable, to: Address<'_>) -> Option<Option<&'m Route>> {
        if !self.can_see(&table.origin, "route table") {
            return None;
        }
        if let Some(stray) =
            self.model.stray_routes.iter().find(|route| to.covered_by(&route.destination) >= Coverage::Maybe)
        {
            self.doubt(Wanted::Sources, format!("which route table {} is in", stray.origin.name));
            return None;
        }
        let route = choose(to, table.routes.iter().map(|route| (&route.destination, route))).ok();
        if route.is_none() {
            self.doubt(Wanted::Trial, format!("which route of {} leads to {}", table.origin.name, self.goal.0));
        }
        route
    }

    fn take(&mut self, route: &'m Route, subnet: &'m Subnet, table: &RouteTable, packet: &Packet<'m>) {
        let dead_end = |walk: &mut Self, reason: String| {
            let advice = "Point the route at a NAT gateway, or at a transit gateway that leads to one.".to_owned();
            walk.block(&route.origin, &reason, Remedy::Change(Setting::Whole, advice));
        };
        match &route.target {
            _ if self.trace.hops.len() > MOST_HOPS => dead_end(self, "the routes go in a circle".to_owned()),
            Target::InternetGateway => self.through_internet_gateway(subnet, route, packet),
            Target::Nat(nat) if packet.nat == Some(*nat) => {
                self.nat_is_not_public(*nat, "whose route leads back to it");
            }
            Target::Nat(nat) => self.through_nat(*nat, subnet, packet),
            Target::Transit(gateway) => self.through_transit(gateway, subnet, packet),
            Target::GatewayEndpoint(id) => {
                let endpoint = &self.model.endpoints[*id];
                self.hop(&endpoint.origin);
                if packet.from.vpc == endpoint.vpc {
                    self.trace.exit = Some(Exit::Endpoint(*id));
                } else {
                    let reason = format!(
                        "{} takes the traffic in {}, and serves no other VPC",
                        endpoint.origin.name, table.origin.name
                    );
                    self.block(&endpoint.origin, &reason, self.s3_gateway());
                }
            }
            Target::Peering(peering) => {
                dead_end(self, format!("{} gives no use of the other VPC's gateways", peering.name));
            }
            Target::Blackhole | Target::Local => {
                dead_end(self, format!("the route in {} leads nowhere", table.origin.name));
            }
            Target::Opaque(beyond) => {
                self.hop(beyond);
                self.doubt(
                    beyond.wanted(),
                    format!("what becomes of traffic that {} sends to {}", table.origin.name, beyond.name),
                );
            }
        }
    }

    fn no_way_out(&mut self, subnet: &Subnet, table: &RouteTable, packet: &Packet<'_>) {
        if let Some(nat) = packet.nat {
            return self.nat_is_not_public(nat, "which has no route to an internet gateway");
        }
        let has_ipv6_route = table
            .routes
            .iter()
            .any(|route| matches!(route.destination, Peer::Cidr(IpNet::V6(range)) if range.prefix_len() == 0));
        if has_ipv6_route && subnet.assigns_ipv6 != Some(false) && packet.came_by.is_none() {
            let note = format!(
                "whether {} answers over IPv6, the only way out of {}; most AWS names do not",
                self.goal.0, table.origin.name
            );
            return self.doubt(Wanted::Trial, note);
        }
        self.trace.hops.push(format!("no route to {}", self.goal.0));
        self.trace.lacks_route = packet.came_by.is_none();
        let model = self.model;
        let nat = model.vpcs[subnet.vpc].nats.iter().copied().find(|&nat| !model.nats[nat].is_private);
        if table.is_main
            && let Some(nat) = nat
        {
            let leads_out = |table: &&RouteTable| table.routes.iter().any(|route| route.target == Target::Nat(nat));
            let other = model.tables.ids().map(|id| &model.tables[id]).find(leads_out);
            if let Some(other) = other {
                let reason = format!(
                    "{} has no route table of its own, and the main one has no default route",
                    subnet.origin.name
                );
                self.block(&subnet.origin, &reason, Remedy::AssociateTable { table: other.origin.clone() });
                return;
            }
        }
        let via = nat.map(|nat| Gateway::Nat(model.nats[nat].origin.clone()));
        let remedy = Remedy::AddRoute { destination: "0.0.0.0/0".to_owned(), via };
        let fault = self.block(&table.origin, &format!("{} has no default route", table.origin.name), remedy);
        fault.involves.extend(table.is_main.then(|| model.vpcs[subnet.vpc].origin.clone()));
    }

    fn through_internet_gateway(&mut self, subnet: &Subnet, route: &Route, packet: &Packet<'_>) {
        self.trace.hops.push("internet gateway".to_owned());
        let has_own_address = self.pool.launch.public_address.or(self.subnet.assigns_public_address);
        match (packet.nat.map(|nat| &self.model.nats[nat]), has_own_address) {
            (Some(nat), _) if nat.is_private => {
                let advice = "Make it a public NAT gateway, with an Elastic IP.".to_owned();
                let reason = format!("{} is private, and an internet gateway drops its traffic", nat.origin.name);
                self.block(&nat.origin, &reason, Remedy::Change(Setting::Whole, advice));
            }
            _ if packet.from.vpc != subnet.vpc => {
                let advice = "Send the transit gateway's subnets to a NAT gateway.".to_owned();
                self.block(
                    &route.origin,
                    "an internet gateway carries no traffic from another VPC",
                    Remedy::Change(Setting::Whole, advice),
                );
            }
            (None, Some(false)) => {
                let site = if self.pool.launch.public_address.is_some() {
                    &self.pool.launch.origin
                } else {
                    &self.subnet.origin
                };
                let reason = "their route leads to an internet gateway, but they get no public address";
                // Every subnet of a pool is usually made alike.
                self.block(site, reason, Remedy::Enable(Setting::PublicAddress)).mistake =
                    format!("{} {reason}", route.origin.name);
            }
            (None, None) => self
                .doubt(Wanted::Sources, format!("whether nodes in {} get a public address", self.subnet.origin.name)),
            (Some(_), _) | (None, Some(true)) => self.exit_to_internet(subnet, packet.nat),
        }
    }

    fn exit_to_internet(&mut self, subnet: &Subnet, nat: Option<Id<NatGateway>>) {
        match &self.model.vpcs[subnet.vpc].public_access_block {
            Some((origin, mode)) if *mode == PublicAccessBlock::Bidirectional || nat.is_none() => {
                let advice = "Exclude the VPC from the block, or block only ingress and go out through NAT.".to_owned();
                self.block(
                    origin,
                    &format!("{} blocks the internet gateway", origin.name),
                    Remedy::Change(Setting::Whole, advice),
                );
            }
            _ => self.trace.exit = Some(Exit::Internet(nat)),
        }
    }

    fn through_nat(&mut self, id: Id<NatGateway>, previous: &'m Subnet, packet: &Packet<'m>) {
        let nat = &self.model.nats[id];
        self.hop(&nat.origin);
        if !self.can_see(&nat.origin, "NAT gateway") {
            return;
        }
        match nat.placement {
            NatPlacement::Zonal(subnet) if self.model.subnets[subnet].origin.is_known() => {
                let subnet = &self.model.subnets[subnet];
                if !std::ptr::eq(subnet, previous) {
                    self.pass_acl(subnet, Direction::Ingress, Address::within(packet.from, &[]), &packet.ports);
                }
                if let Some(gateway) = packet.came_by {
                    self.route_back(subnet, gateway, packet);
                }
                self.leave(
                    subnet,
                    &Packet { to: packet.to, from: subnet, ports: NAT_PORTS, nat: Some(id), came_by: None },
                );
            }
            NatPlacement::Zonal(subnet) => drop(self.can_see(&self.model.subnets[subnet].origin, "subnet")),
            NatPlacement::Regional(vpc) if self.model.vpcs[vpc].has_internet_gateway == Some(false) => {
                let advice = "Attach an internet gateway to the VPC.".to_owned();
                self.block(
                    &nat.origin,
                    &format!("the VPC of {} has no internet gateway", nat.origin.name),
                    Remedy::Change(Setting::Whole, advice),
                );
            }
            NatPlacement::Regional(_) if packet.came_by.is_none() => self.exit_to_internet(previous, Some(id)),
            NatPlacement::Regional(_) => {
                self.doubt(Wanted::Trial, format!("whether {} routes replies back to the nodes' VPC", nat.origin.name));
            }
            NatPlacement::Unknown => self.doubt(Wanted::Sources, format!("where {} is", nat.origin.name)),
        }
    }

    fn nat_is_not_public(&mut self, id: Id<NatGateway>, why: &str) {
        let (model, nat) = (self.model, &self.model.nats[id]);
        let NatPlacement::Zonal(own) = nat.placement else { return };
        let own = &model.subnets[own];
        let is_public = |subnet: &&Subnet| {
            let mut routes = subnet.tables.iter().flat_map(|&table| &model.tables[table].routes);
            subnet.vpc == own.vpc && routes.any(|route| route.target == Target::InternetGateway)
        };
        let public = model.subnets.ids().map(|subnet| &model.subnets[subnet]).find(is_public);
        let remedy = Remedy::MoveNat { subnet: public.map(|subnet| subnet.origin.clone()) };
        let fault = self.block(&nat.origin, &format!("{} is in {}, {why}", nat.origin.name, own.origin.name), remedy);
        if public.is_none()
            && let [table] = own.tables[..]
        {
            // Then it is the table that is wrong, for all the NAT gateways that share it.
            let table = &model.tables[table].origin;
            (fault.site, fault.mistake) = (table.clone(), format!("{} leads to no internet gateway", table.name));
            fault.remedy = Remedy::AddRoute { destination: "0.0.0.0/0".to_owned(), via: Some(Gateway::Internet) };
            fault.involves.push(nat.origin.clone());
        }
    }
}
