//! From resources to the model. This is where the provider's argument names and defaults are known.

mod aws_auth;
mod cluster;
mod described;
mod endpoints;
mod filters;
mod iam;
mod item;
mod launch;
mod pools;
mod registry;
mod routes;
mod transit;
mod vpc;

use foldhash::{HashMap, HashSet};
use nodejoin_infra::model::{
    Cluster, Endpoint, Id, Key, Model, NatGateway, NetworkAcl, Origin, Presence, Role, RouteTable, SecurityGroup,
    Subnet, Vpc,
};

use self::described::Described;
pub(crate) use self::item::Item;
use self::item::Source;
use self::registry::{Link, Registry};
use crate::workspace::{Resource, Value, Workspace};

/// The resources of a workspace, with those of the AWS output beside it, each under a name of its own.
pub(crate) struct Inventory<'w> {
    workspace: &'w Workspace,
    names: Vec<String>,
    described: Vec<Described>,
}

impl<'w> Inventory<'w> {
    pub(crate) fn new(workspace: &'w Workspace) -> Self {
        let mut taken = HashSet::default();
        let name = |resource: Resource<'w>| match resource.address() {
            address if taken.insert(address) => address.to_owned(),
            address => format!("{address} ({})", resource.locate(None).file),
        };
        let described = workspace.other_json().iter().flat_map(|(file, json)| described::read(file, json)).collect();
        Self { workspace, names: workspace.resources().map(name).collect(), described }
    }

    /// Saved output comes first, so that where Terraform has the same thing, its version is the one found.
    pub(crate) fn items(&self) -> impl Iterator<Item = Item<'_>> {
        let described =
            self.described.iter().map(|described| Item { name: &described.name, source: Source::Described(described) });
        let resources = self.workspace.resources().zip(&self.names);
        described.chain(resources.map(|(resource, name)| Item { name, source: Source::Terraform(resource) }))
    }

    pub(crate) fn lower(&self) -> Model {
        let mut lowering =
            Lowering { lacks_sources: !self.workspace.lacks_sources().is_empty(), ..Lowering::default() };
        for item in self.items() {
            let by_kind = if item.is_data() { &mut lowering.data } else { &mut lowering.managed };
            by_kind.entry(item.kind()).or_default().push(item);
        }
        // Each step refers only to what earlier ones have made.
        lowering.vpcs();
        lowering.subnets();
        lowering.gateways();
        lowering.network_acls();
        lowering.security_groups();
        lowering.roles();
        lowering.keys();
        lowering.clusters();
        lowering.group_rules();
        lowering.route_tables();
        lowering.endpoints();
        lowering.transit();
        lowering.routes();
        lowering.pools();
        lowering.model
    }
}

#[derive(Default)]
struct Lowering<'w> {
    model: Model,
    managed: HashMap<&'w str, Vec<Item<'w>>>,
    data: HashMap<&'w str, Vec<Item<'w>>>,
    lacks_sources: bool,
    vpcs: Registry<Vpc>,
    defaults: HashMap<Id<Vpc>, Defaults>,
    subnets: Registry<Subnet>,
    tables: Registry<RouteTable>,
    nats: Registry<NatGateway>,
    endpoints: Registry<Endpoint>,
    groups: Registry<SecurityGroup>,
    acls: Registry<NetworkAcl>,
    roles: Registry<Role>,
    /// An instance profile's role.
    profiles: Registry<Role>,
    keys: Registry<Key>,
    clusters: Registry<Cluster>,
    cluster_groups: HashMap<Id<Cluster>, Id<SecurityGroup>>,
    /// Internet gateways and transit gateways, by id.
    gateways: HashMap<String, Item<'w>>,
    /// The services that prefix lists stand for, by id.
    prefix_lists: HashMap<String, String>,
}

/// What AWS makes with every VPC.
#[derive(Clone, Copy)]
struct Defaults {
    table: Id<RouteTable>,
    group: Id<SecurityGroup>,
    acl: Option<Id<NetworkAcl>>,
}

impl<'w> Lowering<'w> {
    /// The managed resources of these kinds.
    fn all(&self, kinds: &[&str]) -> Vec<Item<'w>> {
        kinds.iter().filter_map(|kind| self.managed.get(kind)).flatten().copied().collect()
    }

    fn data(&self, kind: &str) -> Vec<Item<'w>> {
        self.data.get(kind).cloned().unwrap_or_default()
    }

    fn link<'a>(&self, holder: Item<'a>, value: &'a Value) -> Link<'a> {
        Link { value, holder: holder.name, may_be_inferred: self.lacks_sources }
    }
}

/// Something that AWS makes along with `owner`. The dialect finds the owner by the start of the name.
fn implied(owner: &Origin, what: &str) -> Origin {
    let presence = if owner.is_known() { Presence::Implied } else { owner.presence };
    Origin {
        name: if presence == Presence::Lost { owner.name.clone() } else { format!("{} ({what})", owner.name) },
        presence,
    }
}

/// Each of `items` under the handles of its `attributes`.
fn index<'w>(items: impl IntoIterator<Item = Item<'w>>, attributes: &[&str]) -> HashMap<String, Item<'w>> {
    items.into_iter().flat_map(|item| item.keys(attributes).into_iter().map(move |key| (key, item))).collect()
}
