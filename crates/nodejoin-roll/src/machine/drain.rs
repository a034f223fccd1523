//! Empties cordoned nodes by the rules of `kubectl drain --ignore-daemonsets`.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use crate::world::World;
use crate::{Call, Event, Holdout, Mark, Node, Options, Owner, Pod, PodState, Reason, holdouts};

#[derive(Default)]
pub(super) struct Drains {
    by_node: BTreeMap<String, Drain>,
    /// By pod, why the API server last refused to evict it.
    refusals: BTreeMap<String, String>,
}

struct Drain {
    since: Duration,
    /// Whether it has been seen cordoned. Only a list of its pods from after that is final.
    cordoned: bool,
    /// The pods that were there when the node was first seen cordoned.
    residents: Option<BTreeSet<String>>,
}

pub(super) enum Progress {
    Empty,
    /// Evictions to ask for. None, if pods are only shutting down.
    Evicting(Vec<Call>),
}

impl Drains {
    /// Makes these the nodes being drained.
    pub(super) fn set<'a>(&mut self, nodes: impl Iterator<Item = &'a Node>, now: Duration) {
        let mut known = std::mem::take(&mut self.by_node);
        for node in nodes {
            let drain = known.remove(&node.name).unwrap_or(Drain { since: now, cordoned: false, residents: None });
            self.by_node.insert(node.name.clone(), Drain { cordoned: node.cordon != Mark::Unset, ..drain });
        }
    }

    pub(super) fn cordoned(&self) -> impl Iterator<Item = &str> {
        self.by_node.iter().filter(|(_, drain)| drain.cordoned).map(|(node, _)| node.as_str())
    }

    pub(super) fn includes(&self, node: &str) -> bool {
        self.by_node.contains_key(node)
    }

    pub(super) fn progress(&mut self, node: &Node, world: &World, options: &Options) -> Result<Progress, Reason> {
        let (Some(drain), Some(pods)) = (self.by_node.get_mut(&node.name), world.pods.get(&node.name)) else {
            return Ok(Progress::Evicting(Vec::new()));
        };
        let residents = drain.residents.get_or_insert_with(|| pods.iter().map(|pod| pod.uid.clone()).collect());
        let must_go = |pod: &&Pod| {
            // It came back in spite of the cordon, and would again.
            let returned = pod.tolerates_cordon && !residents.contains(&pod.uid);
            // No kubelet is there to report that it has stopped.
            let stranded = pod.state == PodState::Terminating && !node.is_ready();
            pod.owner != Owner::Node && !returned && !stranded
        };
        let pods: Vec<_> = pods.iter().filter(must_go).collect();
        let mut blockers = holdouts(pods.iter().copied(), options.eviction);
        let staying = || pods.iter().filter(|pod| pod.state == PodState::Staying);
        // Every pod is asked at least once, so that a budget can be named.
        let all_asked = staying().all(|pod| self.refusals.contains_key(&pod.uid));
        if blockers.is_empty() && all_asked && world.at > drain.since + options.drain_timeout {
            blockers = pods.iter().map(|pod| self.holdout(pod)).collect();
        }
        if !blockers.is_empty() {
            return Err(Reason::DrainBlocked { node: node.name.clone(), pods: blockers });
        }
        if pods.is_empty() {
            return Ok(Progress::Empty);
        }
        Ok(Progress::Evicting(staying().map(|&pod| Call::Evict(pod.clone())).collect()))
    }

    fn holdout(&self, pod: &Pod) -> Holdout {
        let refusal = self.refusals.get(&pod.uid).filter(|_| pod.state == PodState::Staying);
        Holdout { pod: pod.path(), why: refusal.map_or("it is still shutting down", String::as_str).to_owned() }
    }

    /// Notes a refusal, and gives an event if it is news.
    pub(super) fn refused(&mut self, pod: &Pod, why: String) -> Option<Event> {
        let known = self.refusals.insert(pod.uid.clone(), why.clone());
        (known.as_ref() != Some(&why)).then(|| Event::EvictionRefused { pod: pod.path(), why })
    }
}
