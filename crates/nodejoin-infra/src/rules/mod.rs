//! The rules, which know nothing of any tool. Each adds what it finds about one pool.

mod identity;
mod karpenter;
mod launch;
mod layers;
mod parts;
mod paths;
mod permissions;
mod plugin;
mod self_hosted;
mod trust;
mod user_data;
mod volume_key;

use nodejoin_core::{Stage, SubjectKind};
use nodejoin_host::Bootstrap;

pub(crate) use self::paths::Path;
use crate::fault::{Fault, Findings, Gap, Wanted};
use crate::model::{Cluster, Model, Origin, Pool, PoolKind};
use crate::needs::needs;

/// What the rules say of one pool, or of a part that stands alone.
pub(crate) struct Assessment {
    pub(crate) subject: Origin,
    pub(crate) kind: SubjectKind,
    /// Those that the input has a say in.
    pub(crate) stages: Vec<Stage>,
    pub(crate) found: Findings,
    pub(crate) paths: Vec<Path>,
}

/// One pool under judgement.
struct Judge<'m> {
    model: &'m Model,
    pool: &'m Pool,
    cluster: &'m Cluster,
    bootstrap: Bootstrap,
    found: Findings,
}

pub(crate) fn assess(model: &Model) -> Vec<Assessment> {
    let demand = launch::demand(model);
    let managed_roles = identity::managed_roles(model);
    let assess_pool = |pool| {
        let mut judge = Judge::new(model, pool);
        if pool.kind == PoolKind::Fargate {
            judge
                .found
                .assumptions
                .push(format!("{}: Fargate has no instances that could fail to join", pool.origin.name));
            return judge.conclude(Vec::new());
        }
        if let Some(installer) = pool.launch.installer.as_ref().filter(|_| judge.cluster.is_self_hosted) {
            judge.bootstrap.uses_proxy = installer.uses_proxy;
            judge.launch(&demand);
            judge.self_hosted(installer);
        } else if pool.kind.is_users_instance() {
            judge.user_data();
            judge.launch(&demand);
            judge.identity(&managed_roles);
            judge.network_plugin();
        } else {
            judge.found.assumptions.push(format!(
                "{}: in Auto Mode EKS provides the image, the bootstrap and the network plugin",
                pool.origin.name
            ));
        }
        let needs = needs(pool, judge.cluster, &judge.bootstrap);
        judge.node_role_trust(&needs);
        let paths = judge.paths(&needs);
        judge.conclude(paths)
    };
    let mut assessments = model.pools.iter().map(assess_pool).collect();
    parts::add(&model.parts, &mut assessments);
    assessments
}

impl<'m> Judge<'m> {
    fn new(model: &'m Model, pool: &'m Pool) -> Self {
        let bootstrap = Bootstrap { family: pool.image.family, ..Bootstrap::default() };
        Self { model, pool, cluster: &model.clusters[pool.cluster], bootstrap, found: Findings::default() }
    }

    fn conclude(mut self, paths: Vec<Path>) -> Assessment {
        let subject = self.pool.origin.clone();
        let stages =
            if self.pool.kind == PoolKind::Karpenter { self.stages_in_sight() } else { Stage::JOIN_PATH.to_vec() };
        Assessment { subject, kind: SubjectKind::Pool, stages, found: self.found, paths }
    }

    fn fault(&mut self, fault: Fault) {
        self.found.faults.push(fault);
    }

    fn doubt(&mut self, wants: Wanted, note: String) {
        self.found.gaps.push(Gap::new(wants, note));
    }
}
