//! Everything that launches nodes: managed groups, Auto Scaling groups, instances, Auto Mode and Fargate.

use std::collections::BTreeMap;

use foldhash::HashMap;
use nodejoin_core::{REDACTED, SubjectKind};
use nodejoin_host::{Context, KubernetesVersion, decode_user_data, judge_user_data};
use nodejoin_infra::image::Image;
use nodejoin_infra::model::{Cluster, Id, Launch, Origin, Part, Pool, PoolKind, Presence, Tool};

use super::installer::{Tags, installer};
use super::launch::{Images, image_id, profile, user_data};
use super::{Lowering, implied, index};
use crate::references::{template_ids, template_version};
use crate::{Item, Standing, Value};

struct Sources<'w> {
    templates: HashMap<String, Item<'w>>,
    only_template: Option<Item<'w>>,
    images: Images<'w>,
}

impl<'w> Lowering<'w> {
    pub(super) fn pools(&mut self) {
        let templates = self.all(&["aws_launch_template", "aws_launch_configuration"]);
        let sources = Sources {
            only_template: if let [only] = templates[..] { Some(only).filter(|_| self.lacks_sources) } else { None },
            templates: index(templates, &["id", "name"]),
            images: Images::of(self),
        };
        for item in self.all(&["aws_eks_node_group"]) {
            let pool = self.managed_group(item, &sources);
            self.model.pools.push(pool);
        }
        for item in self.all(&["aws_autoscaling_group", "aws_instance"]) {
            let pool = self.own_instances(item, &sources);
            self.model.pools.extend(pool);
        }
        for item in self
            .all(&["aws_eks_cluster"])
            .into_iter()
            .filter(|item| item.get("compute_config").block().get("enabled") == Value::Bool(true))
        {
            self.auto_mode(item);
        }
        for item in self.all(&["aws_eks_fargate_profile"]) {
            let cluster = self.cluster(item, &item.get("cluster_name"));
            self.model.pools.push(bare_pool(item, PoolKind::Fargate, cluster));
        }
    }

    /// The template that `reference` names, or what to call it if the input does not have that version of it.
    fn template(&self, pool: Item<'_>, reference: &Value, sources: &Sources<'w>) -> Result<Item<'w>, Origin> {
        let id = template_ids(reference);
        let listed = template_version(reference).and_then(|version| sources.templates.get(&version));
        let found = listed.or_else(|| id.iter().find_map(|id| sources.templates.get(id.text()?))).copied();
        let id = id.into_iter().find(Value::is_set).unwrap_or(Value::Unknown);
        let template = found
            .or(sources.only_template.filter(|_| id == Value::Unknown))
            .ok_or_else(|| self.link(pool, &id).stand_in())?;
        match superseded_version(reference, template) {
            Some(version) => {
                Err(Origin { name: format!("{} (version {version})", template.name), presence: Presence::Outside })
            }
            None => Ok(template),
        }
    }

    fn managed_group(&mut self, item: Item<'w>, sources: &Sources<'w>) -> Pool {
        let cluster = self.cluster(item, &item.get("cluster_name"));
        let template =
            item.get("launch_template").list().first().map(|reference| self.template(item, reference, sources));
        let mut launch = match &template {
            Some(Ok(template)) => self.launch(*template, &sources.images),
            Some(Err(origin)) => self.unseen_launch(origin.clone()),
            None => self.default_launch(item),
        };
        if launch.groups.is_empty() {
            launch.groups = vec![self.cluster_group(cluster)];
        }
        let template = template.and_then(Result::ok);
        let custom_image = template.map(image_id).filter(Value::is_set);
        let version =
            item.get("version").text().and_then(KubernetesVersion::parse).or(self.model.clusters[cluster].version);
        let default_image =
            if version.is_some_and(|version| version.minor < 30) { "AL2_x86_64" } else { "AL2023_x86_64_STANDARD" };
        let image = match &custom_image {
            Some(id) => sources.images.image(id),
            None => Image {
                kubernetes: version,
                ..Image::from_name(
                    item.get("ami_type").or(|| Value::String(default_image.into())).text().unwrap_or("CUSTOM"),
                )
            },
        };
        let types =
            item.get("instance_types").or(|| template.map_or(Value::Null, |template| template.get("instance_type")));
        Pool {
            subnets: self.subnet_list(item, &item.get("subnet_ids")),
            role: Some(self.role(item, &item.get("node_role_arn"))),
            size: item.get("scaling_config").block().get("desired_size").number().unwrap_or(0),
            instance_types: names(
                &types.or(|| if launch.origin.is_known() { Value::String("t3.medium".into()) } else { Value::Null }),
            ),
            image,
            launch,
            ..bare_pool(item, PoolKind::Managed { names_image: custom_image.is_some() }, cluster)
        }
    }

    /// `None` unless the instances are meant to be nodes of a cluster.
    fn own_instances(&mut self, item: Item<'w>, sources: &Sources<'w>) -> Option<Pool> {
        let mixed = item.get("mixed_instances_policy").block().get("launch_template").block();
        let template = self.own_template(item, &mixed, sources);
        let image = template.as_ref().map(|template| sources.images.image(&image_id(*template))).unwrap_or_default();
        let tags = Tags::of(item, template.as_ref().ok().copied());
        let user_data = template.as_ref().ok().and_then(|template| user_data(*template).0);
        let may_be_node = user_data.is_none() && tags.may_hide_cluster() && !self.of_kind("aws_eks_cluster").is_empty();
        let user_data = user_data.unwrap_or_default();
        let (cluster, installer) = match tags.maker() {
            // Cluster API also makes nodes for EKS, from EKS's images.
            Some((tool, name, role)) if image.family.is_none() || tool != Tool::ClusterApi => {
                let installer = installer(tool, role, &user_data)?;
                (self.self_hosted_cluster(item, name), Some(installer))
            }
            _ => match self.cluster_to_join(item, &user_data, &image, tags.cluster()) {
                Some(cluster) => (cluster, None),
                None if may_be_node => return Some(self.unseen_pool(item)),
                None => {
                    self.model.parts.extend(unfamiliar_nodes(item, &tags, &user_data));
                    return None;
                }
            },
        };
        let subnets =
            self.subnet_list(item, &item.get("vpc_zone_identifier").or(|| item.get("subnet_id")).or(|| Value::Unknown));
        let (mut launch, role) = match &template {
            Ok(template) => (
                self.launch(*template, &sources.images),
                Some(profile(*template)).filter(Value::is_set).map(|name| self.profile_role(*template, &name)),
            ),
            Err(origin) => (self.unseen_launch(origin.clone()), None),
        };
        launch.installer = installer;
        if launch.groups.is_empty() {
            launch.groups.extend(
                subnets.iter().find_map(|&subnet| Some(self.defaults.get(&self.model.subnets[subnet].vpc)?.group)),
            );
        }
        let kind = if item.kind() == "aws_instance" {
            PoolKind::Instance
        } else {
            PoolKind::Group { has_cluster_tag: tags.cluster().is_some() || tags.may_hide_cluster() }
        };
        let size = item.get("desired_capacity").or(|| item.get("min_size")).number().unwrap_or(1);
        Some(Pool {
            subnets,
            role,
            size,
            instance_types: own_types(&mixed, template.ok()),
            image,
            launch,
            ..bare_pool(item, kind, cluster)
        })
    }

    /// Whatever holds the settings of a group's or an instance's launch.
    fn own_template(&self, item: Item<'w>, mixed: &Value, sources: &Sources<'w>) -> Result<Item<'w>, Origin> {
        let reference = item.get("launch_template").or(|| mixed.get("launch_template_specification")).block();
        if reference.is_set() {
            self.template(item, &reference, sources)
        } else if item.kind() == "aws_instance" || item.get("image_id").is_set() {
            Ok(item)
        } else {
            let by_name = BTreeMap::from([("name".to_owned(), item.get("launch_configuration"))]);
            self.template(item, &Value::Map(by_name.into()), sources)
        }
    }

    /// A group that may be one of nodes. It can neither pass nor fail.
    fn unseen_pool(&mut self, item: Item<'_>) -> Pool {
        let origin = Origin { presence: Presence::Lost, ..item.origin() };
        let cluster = self.model.clusters.add(Cluster { origin: origin.clone(), ..Cluster::default() });
        Pool {
            launch: self.unseen_launch(origin),
            ..bare_pool(item, PoolKind::Group { has_cluster_tag: true }, cluster)
        }
    }

    fn cluster_to_join(
        &mut self,
        item: Item<'_>,
        user_data: &[u8],
        image: &Image,
        tagged: Option<&str>,
    ) -> Option<Id<Cluster>> {
        let bootstrap = judge_user_data(user_data, &Context::default()).bootstrap;
        let is_eks_node = image.family.or(bootstrap.family).is_some();
        let names = || tagged.into_iter().chain(bootstrap.cluster_name.as_deref());
        let only_cluster =
            if let [only] = self.of_kind("aws_eks_cluster") { self.clusters.get(&only.symbol("id")) } else { None };
        match names().find_map(|name| self.clusters.get(name)) {
            // A bastion may carry the cluster's tag too.
            Some(cluster) => (is_eks_node || item.kind() != "aws_instance").then_some(cluster),
            None if !is_eks_node => None,
            None if only_cluster.is_some() => only_cluster,
            None => {
                let name = names().next();
                let id = self.cluster(item, &name.map_or(Value::Unknown, |name| Value::String(name.into())));
                let is_secret = |name| self.secrets.within(user_data).iter().any(|secret| secret.contains(name));
                if tagged.is_none() && name.is_some_and(is_secret) {
                    let cluster = &mut self.model.clusters[id];
                    (cluster.origin.name, cluster.name) = (REDACTED.to_owned(), None);
                }
                Some(id)
            }
        }
    }

    /// The built-in node pools of Auto Mode use the cluster's subnets and its own security group.
    fn auto_mode(&mut self, item: Item<'_>) {
        let Some(cluster) = self.clusters.get(&item.symbol("id")) else { return };
        let role = Some(item.get("compute_config").block().get("node_role_arn"))
            .filter(Value::is_set)
            .map(|arn| self.role(item, &arn));
        let launch = Launch { origin: item.origin(), groups: vec![self.cluster_group(cluster)], ..Launch::default() };
        let subnets = self.model.clusters[cluster].endpoint.subnets.clone();
        let origin = implied(&item.origin(), "Auto Mode");
        self.model.pools.push(Pool { origin, subnets, role, launch, ..bare_pool(item, PoolKind::AutoMode, cluster) });
    }
}

/// The version that `reference` means, if it is older than the latest one, which is all that `template` describes.
fn superseded_version(reference: &Value, template: Item<'_>) -> Option<u64> {
    let (version, default) = (reference.get("version"), template.get("default_version").number());
    let meant = if version.is_set() && version.text() != Some("$Default") { version.number() } else { default }?;
    // A plan that changes a template does not know the number of the version that it adds.
    let adds_version = default.is_some() && template.resource.standing() == Standing::Existing;
    template.get("latest_version").number().map_or(adds_version, |latest| meant < latest).then_some(meant)
}

/// Instances that join by means of which nothing is known, and so have no known needs.
fn unfamiliar_nodes(item: Item<'_>, tags: &Tags, user_data: &[u8]) -> Option<Part> {
    let script = decode_user_data(user_data).unwrap_or_default();
    let joins = ["kubelet", "kubeadm join", "kubeadm init"].into_iter().any(|word| script.contains(word));
    // A bastion may carry the cluster's tag too.
    let is_tagged = item.kind() != "aws_instance" && tags.are_of_nodes();
    let doubt = format!("how the instances of {} join: neither their image nor their bootstrap is known", item.name);
    (joins || is_tagged).then(|| Part { doubts: vec![doubt], ..Part::new(SubjectKind::Pool, item.name, &[]) })
}

fn bare_pool(item: Item<'_>, kind: PoolKind, cluster: Id<Cluster>) -> Pool {
    let (image, launch) = (Image::default(), Launch::default());
    Pool {
        origin: item.origin(),
        kind,
        cluster,
        subnets: Vec::new(),
        role: None,
        size: 0,
        instance_types: Vec::new(),
        image,
        launch,
    }
}

/// The types that a mixed instances policy chooses from, or else the template's.
fn own_types(mixed: &Value, template: Option<Item<'_>>) -> Vec<String> {
    let overrides = mixed.get("override");
    // An override may bring a template, and so an image, of its own.
    let plain = overrides.list().iter().filter(|block| !block.get("launch_template_specification").is_set());
    let types = Value::List(plain.map(|block| block.get("instance_type")).collect());
    names(&types.or(|| template.map_or(Value::Null, |template| template.get("instance_type"))))
}

fn names(list: &Value) -> Vec<String> {
    list.list().iter().filter_map(Value::known_text).map(str::to_owned).collect()
}
