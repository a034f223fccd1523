//! Walks one need from one subnet, hop by hop, there and back.

mod address;
mod api_server;
mod aws;
mod filter;
mod routing;
mod transit;

use nodejoin_core::Cause;

use self::address::Address;
use crate::fault::{Fault, Findings, Gap, Wanted};
use crate::model::{Endpoint, Id, Model, NatGateway, Origin, Pool, Protocol, Subnet, Vpc};
use crate::needs::Service;
use crate::remedy::{Remedy, Setting};

const NO_HOSTNAMES: &str = "its private address does not resolve, as DNS hostnames are off";

/// What became of one walk.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trace {
    pub(crate) hops: Vec<String>,
    pub(crate) found: Findings,
    /// How the traffic leaves, if it gets that far.
    pub(crate) exit: Option<Exit>,
    /// Blockers, unless the VPC has an endpoint that is not in the input.
    pub(crate) likely: Vec<Fault>,
    lacks_route: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Exit {
    /// To the internet, under the address of this NAT gateway or else the node's own.
    Internet(Option<Id<NatGateway>>),
    Endpoint(Id<Endpoint>),
}

/// From best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Outcome {
    Open,
    Unknown,
    Blocked,
}

impl Trace {
    pub(crate) fn outcome(&self) -> Outcome {
        match (self.found.is_blocked(), self.found.gaps.is_empty()) {
            (true, _) => Outcome::Blocked,
            (false, true) => Outcome::Open,
            (false, false) => Outcome::Unknown,
        }
    }

    /// Takes back the blockers if there is a `gap`, since what it hides may lead around them.
    pub(crate) fn doubt_blockers_if(&mut self, gap: Option<Gap>) {
        if let Some(gap) = gap.filter(|_| self.found.is_blocked()) {
            self.found.faults.retain(|fault| !fault.is_blocker);
            self.found.gaps.push(gap);
        }
    }

    /// Whether it is blocked for want of any route out of the node's VPC.
    fn has_no_way_out(&self) -> bool {
        self.lacks_route && self.found.is_blocked()
    }
}

/// A walk under way. It goes on past a blocker or a gap where it can, so that one run finds every blocker.
struct Walk<'m> {
    model: &'m Model,
    pool: &'m Pool,
    subnet: &'m Subnet,
    region: &'m str,
    service: Service,
    /// The name of what is being reached, with its protocol and port.
    goal: (String, Protocol, u16),
    trace: Trace,
}

pub(crate) fn trace(model: &Model, pool: &Pool, subnet: Id<Subnet>, service: Service) -> Trace {
    let subnet = &model.subnets[subnet];
    let cluster = &model.clusters[pool.cluster];
    let region = cluster.region.as_deref().unwrap_or("REGION");
    let port = match service {
        Service::ApiServer => cluster.endpoint.port,
        Service::KopsController => Some(3988),
        _ => None,
    };
    let goal = (service.host(region), Protocol::Tcp, port.unwrap_or(443));
    let mut walk = Walk { model, pool, subnet, region, service, goal, trace: Trace::default() };
    walk.hop(&subnet.origin);
    if !walk.can_see(&subnet.origin, "subnet") {
        return walk.trace;
    }
    let resolver = walk.resolver();
    match (service.endpoint(), service) {
        (Some(name), _) => walk.reach_aws(name, resolver),
        (None, Service::Public(..)) => walk.reach_internet(Address::Internet),
        (None, Service::Mirror(_)) => {
            walk.reach_internet(Address::Internet);
            let note = format!("whether the nodes of {} reach {} without the internet", pool.origin.name, walk.goal.0);
            walk.trace.doubt_blockers_if(Some(Gap::new(Wanted::Trial, note)));
        }
        (None, _) => walk.reach_api_server(resolver),
    }
    walk.trace
}

/// Whose answers a node gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Resolver {
    /// Amazon's, with the VPC's private zones.
    Private,
    /// Amazon's, but the VPC's DNS hostnames are off, and with them its private zones.
    WithoutHostnames,
    /// One on the internet.
    Public,
}

impl<'m> Walk<'m> {
    fn vpc(&self) -> &'m Vpc {
        &self.model.vpcs[self.subnet.vpc]
    }

    fn node(&self) -> Address<'m> {
        Address::within(self.subnet, &self.pool.launch.groups)
    }

    fn hop(&mut self, origin: &Origin) {
        self.trace.hops.push(origin.name.clone());
    }

    fn doubt(&mut self, wants: Wanted, note: String) {
        self.trace.found.gaps.push(Gap::new(wants, note));
    }

    /// Notes the gap if `origin` is a stand-in.
    fn can_see(&mut self, origin: &Origin, what: &str) -> bool {
        if !origin.is_known() {
            self.trace.found.gaps.push(Gap::of(origin, what, Wanted::Network));
        }
        origin.is_known()
    }

    /// `reason` must not name the goal or the node's subnet unless the mistake is theirs alone: equal reasons at one
    /// site are one mistake.
    fn block(&mut self, site: &Origin, reason: &str, remedy: Remedy) -> &mut Fault {
        let message = format!("nodes cannot reach {}: {reason}", self.goal.0);
        let mut fault = Fault::blocker(self.service.cause(), site, message, remedy).involving(&self.subnet.origin);
        fault.mistake = format!("{} {reason}", site.name);
        fault.path.clone_from(&self.trace.hops);
        self.trace.found.faults.push_mut(fault)
    }

    /// Walks on from here without adding to this walk.
    fn branch(&self, go: impl FnOnce(&mut Self)) -> Trace {
        let trace = Trace { hops: self.trace.hops.clone(), ..Trace::default() };
        let mut walk = Self { trace, goal: self.goal.clone(), ..*self };
        go(&mut walk);
        walk.trace
    }

    fn branches<T>(&self, options: impl IntoIterator<Item = T>, mut go: impl FnMut(&mut Self, T)) -> Vec<Trace> {
        options.into_iter().map(|option| self.branch(|walk| go(walk, option))).collect()
    }

    fn follow(&mut self, branch: Trace) {
        (self.trace.hops, self.trace.exit, self.trace.lacks_route) = (branch.hops, branch.exit, branch.lacks_route);
        self.trace.found.append(branch.found);
    }

    /// Traffic takes one of `branches`, and the input does not say which: they must agree.
    fn follow_whichever(&mut self, mut branches: Vec<Trace>, lost: impl FnOnce() -> String) {
        let agree = branches.windows(2).all(|pair| pair[0].outcome() == pair[1].outcome());
        if agree && !branches.is_empty() {
            self.follow(branches.swap_remove(0));
        } else {
            self.doubt(Wanted::Sources, lost());
        }
    }

    /// A client tries each address of a name, so one open branch is enough.
    fn follow_best(&mut self, branches: Vec<Trace>) {
        if let Some(best) = branches.into_iter().min_by_key(Trace::outcome) {
            self.follow(best);
        }
    }

    fn resolver(&mut self) -> Resolver {
        let vpc = self.vpc();
        if let Some((options, servers)) = &vpc.own_resolvers {
            if servers.iter().all(|server| server.is_some_and(address::is_public)) {
                self.reach_public_resolver();
                return Resolver::Public;
            }
            self.doubt(
                Wanted::Trial,
                format!("whether the DNS servers of {} resolve AWS's and the VPC's names", options.name),
            );
        } else if vpc.dns_support == Some(false) {
            self.block_dns("DNS support is off", Setting::DnsSupport);
        } else if vpc.dns_hostnames == Some(false) {
            let is_self_hosted = self.model.clusters[self.pool.cluster].is_self_hosted;
            let why = if is_self_hosted { "nodes are known by them" } else { "AWS says that EKS nodes need them" };
            let message = format!("DNS hostnames are off in {}, and {why}", vpc.origin.name);
            let warning = Fault::warning(Cause::Dns, &vpc.origin, message, Remedy::Enable(Setting::DnsHostnames));
            // Where a path turns out to depend on them, its blocker takes this one's place.
            self.trace
                .found
                .faults
                .push(Fault { mistake: format!("{0} {NO_HOSTNAMES} in {0}", vpc.origin.name), ..warning });
            return Resolver::WithoutHostnames;
        } else if vpc.dns_support.is_none() || vpc.dns_hostnames.is_none() {
            self.trace.found.assumptions.push(format!("the DNS attributes of {}, taken to be on", vpc.origin.name));
        }
        Resolver::Private
    }

    fn reach_public_resolver(&mut self) {
        let mut branch = self.branch(|walk| {
            walk.goal = ("their DNS servers".to_owned(), Protocol::Udp, 53);
            walk.reach_internet(Address::Internet);
        });
        branch.found.faults.iter_mut().for_each(|fault| fault.cause = Cause::Dns);
        self.trace.found.append(branch.found);
    }

    /// Blames the reason why `resolver` does not give the private address that would have worked.
    fn blame_resolver(&mut self, resolver: Resolver) {
        match &self.vpc().own_resolvers {
            Some((options, _)) if resolver == Resolver::Public => {
                let remedy = Remedy::Change(
                    Setting::DnsServers,
                    "Use AmazonProvidedDNS, or servers that forward to it.".to_owned(),
                );
                self.block(
                    options,
                    &format!("the public DNS servers of {} do not know its private address", options.name),
                    remedy,
                )
                .cause = Cause::Dns;
            }
            _ => self.block_dns(NO_HOSTNAMES, Setting::DnsHostnames),
        }
    }

    fn block_dns(&mut self, reason: &str, setting: Setting) {
        let vpc = &self.vpc().origin;
        self.block(vpc, &format!("{reason} in {}", vpc.name), Remedy::Enable(setting)).cause = Cause::Dns;
    }
}
