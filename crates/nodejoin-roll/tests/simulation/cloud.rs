//! A model of one Auto Scaling group and its nodes. Where AWS's behaviour is not documented, it does the worse thing.

use std::collections::BTreeSet;
use std::time::Duration;

use fastrand::Rng;
use nodejoin_roll::{Group, Instance, Launch, Life, Mark, Node, Owner, Pod, PodState, Pointer, Shape, Tag};

use crate::referee::Referee;
use crate::scenario::{OLD, Scenario, TARGET, Target, Workload, ZONES};

const TEMPLATE: &str = "lt-1";

pub(crate) struct Cloud {
    pub(crate) scenario: Scenario,
    pub(crate) rng: Rng,
    pub(crate) now: Duration,
    pub(crate) shape: Shape,
    pub(crate) latest: u64,
    pub(crate) suspended: BTreeSet<String>,
    pub(crate) tags: Vec<Tag>,
    pub(crate) hosts: Vec<Host>,
    pub(crate) referee: Referee,
    pub(crate) launched: usize,
}

/// An instance, with its node and pods.
pub(crate) struct Host {
    pub(crate) instance: Instance,
    pub(crate) node: Option<Node>,
    pub(crate) pods: Vec<Pod>,
    pub(crate) fate: Target,
    /// When it next gets on in life: into service, or out of the list.
    pub(crate) moves_at: Duration,
    /// When its node next changes by itself.
    pub(crate) turns_at: Option<Duration>,
    /// When its node last appeared or changed its readiness.
    pub(crate) turned_at: Option<Duration>,
}

impl Host {
    pub(crate) fn is_live(&self) -> bool {
        self.instance.life != Life::Leaving
    }

    pub(crate) fn is_ready(&self) -> bool {
        self.node.as_ref().is_some_and(|node| node.ready_since.is_some())
    }

    pub(crate) fn serves(&self) -> bool {
        self.is_live() && self.is_ready() && self.node.as_ref().is_some_and(|node| node.cordon == Mark::Unset)
    }

    pub(crate) fn version(&self) -> Option<u64> {
        self.instance.launch.as_ref().map(|launch| launch.version)
    }
}

impl Cloud {
    pub(crate) fn new(scenario: Scenario, rng: Rng) -> Self {
        let size = scenario.size;
        let pointer = Pointer { template: TEMPLATE.into(), version: OLD.to_string() };
        let tag =
            |key: &str| Tag { key: format!("k8s.io/cluster-autoscaler/{key}"), value: "1".into(), propagates: true };
        let mut cloud = Self {
            shape: Shape { min: 1, max: size, desired: size, pointer, subnets: String::new(), types: String::new() },
            latest: TARGET,
            suspended: BTreeSet::new(),
            tags: vec![tag("enabled"), tag("node-template/label/size")],
            hosts: Vec::new(),
            referee: Referee::default(),
            now: Duration::ZERO,
            launched: 0,
            scenario,
            rng,
        };
        for index in 0..size {
            cloud.launch();
            cloud.hosts[index].instance.life = Life::InService;
            cloud.hosts[index].instance.protected = cloud.rng.u8(..8) == 0;
            cloud.hosts[index].turns_at = None;
            if index >= cloud.scenario.duds {
                cloud.turn(index);
            }
        }
        if cloud.scenario.follows_latest {
            cloud.shape.pointer.version = "$Latest".into();
        }
        cloud.now = Duration::from_hours(1);
        cloud.referee.floor = cloud.serving();
        cloud
    }

    pub(crate) fn group(&self) -> Group {
        Group {
            name: "workers".into(),
            shape: self.shape.clone(),
            launches: self.launches(),
            zones: ZONES.map(String::from).into(),
            instances: self.hosts.iter().map(|host| host.instance.clone()).collect(),
            suspended: self.suspended.clone(),
            tags: self.tags.clone(),
            protects_new: self.scenario.protects_new,
        }
    }

    pub(crate) fn nodes(&self) -> Vec<Node> {
        self.hosts.iter().filter_map(|host| host.node.clone()).collect()
    }

    pub(crate) fn launches(&self) -> Launch {
        Launch { template: TEMPLATE.into(), version: self.shape.pointer.version.parse().unwrap_or(self.latest) }
    }

    pub(crate) fn live(&self) -> impl Iterator<Item = &Host> {
        self.hosts.iter().filter(|host| host.is_live())
    }

    pub(crate) fn serving(&self) -> usize {
        self.hosts.iter().filter(|host| host.serves()).count()
    }

    pub(crate) fn after(&mut self, seconds: std::ops::Range<u64>) -> Duration {
        self.now + Duration::from_secs(self.rng.u64(seconds))
    }

    /// Into the emptiest zone, as Auto Scaling does.
    pub(crate) fn launch(&mut self) {
        let launch = self.launches();
        let mut zones = ZONES;
        self.rng.shuffle(&mut zones);
        zones.sort_by_cached_key(|&zone| self.live().filter(|host| host.instance.zone == zone).count());
        let fate = match self.scenario.target {
            _ if launch.version != TARGET => Target::Joins,
            Target::CannotLaunch => return,
            Target::FailsInOneZone if zones[0] == ZONES[2] => Target::NeverJoins,
            Target::FailsInOneZone => Target::Joins,
            fate => fate,
        };
        self.launched += 1;
        let instance = Instance {
            id: format!("i-{}", self.launched),
            zone: zones[0].into(),
            launch: Some(launch),
            life: Life::Pending,
            protected: false,
        };
        let moves_at = self.after(2..25);
        let turns_at = matches!(fate, Target::Joins | Target::Flaps | Target::NeverReady).then(|| self.after(10..60));
        self.hosts.push(Host { instance, node: None, pods: Vec::new(), fate, moves_at, turns_at, turned_at: None });
    }

    /// A node registers, or its readiness flips.
    pub(crate) fn turn(&mut self, index: usize) {
        if self.hosts[index].serves() {
            self.referee.losses.push(self.now);
        }
        let (now, soon, later) = (self.now, self.after(2..15), self.after(3..50));
        let stamp = i64::try_from(now.as_millis()).expect("a roll ends");
        let workload = self.scenario.workload;
        let host = &mut self.hosts[index];
        let ready = !host.is_ready() && host.fate != Target::NeverReady;
        if host.node.is_none() {
            host.pods = pods(&host.instance, workload);
        }
        let node = host.node.get_or_insert_with(|| Node {
            name: format!("node-{}", host.instance.id),
            instance: Some(host.instance.id.clone()),
            created: stamp,
            ready_since: None,
            cordon: Mark::Unset,
            pin: Mark::Unset,
            control_plane: false,
        });
        node.ready_since = ready.then_some(stamp);
        host.turned_at = Some(now);
        host.turns_at = match host.fate {
            Target::Flaps => Some(soon),
            Target::Joins if !ready => Some(later),
            _ => None,
        };
    }

    /// Its node stays Ready until it is out of the list.
    pub(crate) fn end(&mut self, index: usize) {
        self.hosts[index].moves_at = self.after(5..40);
        self.hosts[index].instance.life = Life::Leaving;
    }
}

fn pods(instance: &Instance, workload: Workload) -> Vec<Pod> {
    let old = instance.launch.as_ref().is_some_and(|launch| launch.version == OLD);
    let owner = if old && workload == Workload::Unmanaged { Owner::Nobody } else { Owner::Controller };
    let pod = |(name, owner)| Pod {
        namespace: instance.id.clone(),
        name: String::from(name),
        uid: format!("{}/{name}", instance.id),
        owner,
        state: PodState::Staying,
        local_data: owner == Owner::Node,
        tolerates_cordon: owner == Owner::Node,
    };
    [("daemon", Owner::Node), ("web", Owner::Controller), ("job", owner)].map(pod).into()
}
