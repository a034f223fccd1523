//! Single rolls whose every detail is known.

use std::collections::BTreeSet;

use nodejoin_roll::{Error, Event, Intent, Life, Mark, Outcome, Reason, Refusal, Tag, begin};

use crate::calls::BUDGET;
use crate::cloud::{Cloud, Host};
use crate::scenario::{OLD, Scenario, TARGET, Target, Workload, ZONES};
use crate::wire::Wire;

fn start(wire: &mut Wire) -> Outcome {
    let outcome = wire.attempt(Intent::Begin(Box::new(wire.plan())));
    assert_eq!(wire.cloud.referee.violations, [""; 0]);
    outcome.expect("nothing crashes")
}

fn versions(wire: &Wire) -> Vec<u64> {
    wire.cloud.live().filter_map(Host::version).collect()
}

fn position(wire: &Wire, test: impl Fn(&Event) -> bool) -> usize {
    wire.events.iter().position(test).expect("the event was told")
}

#[test]
fn a_canary_that_never_joins_is_diagnosed_alive_and_costs_no_old_node() {
    let mut wire = Wire::of(Scenario { target: Target::NeverJoins, duds: 1, ..Scenario::calm(3, 2) }, 1);
    assert_eq!(start(&mut wire), Outcome::Restored(Reason::NotJoined { instance: "i-4".into() }));
    assert_eq!((versions(&wire), wire.cloud.launched, &wire.diagnoses), (vec![OLD; 3], 4, &vec![true]));
    assert_eq!(wire.lease, None);
}

#[test]
fn a_canary_goes_to_each_zone_if_their_paths_differ() {
    for seed in 0..20 {
        let scenario = Scenario { target: Target::FailsInOneZone, canary_in_each_zone: true, ..Scenario::calm(8, 1) };
        let mut wire = Wire::of(scenario, seed);
        assert!(matches!(start(&mut wire), Outcome::Restored(Reason::NotJoined { .. })));
        assert_eq!(versions(&wire), [OLD; 8]);
    }
}

#[test]
fn instances_that_never_joined_go_once_the_canary_has_passed() {
    let mut wire = Wire::of(Scenario { duds: 3, ..Scenario::calm(4, 1) }, 1);
    assert_eq!(start(&mut wire), Outcome::Done);
    let passed = position(&wire, |event| matches!(event, Event::CanaryPassed { .. }));
    let ended = ["i-1", "i-2", "i-3"].map(|id| position(&wire, |e| *e == Event::Terminated { instance: id.into() }));
    assert!(passed < ended[0] && ended[2] == ended[0] + 2, "{:?}", wire.events);
}

#[test]
fn the_zones_end_balanced_and_no_instance_is_wasted() {
    for seed in 0..20 {
        let mut wire = Wire::of(Scenario::calm(9, 2), seed);
        assert_eq!(start(&mut wire), Outcome::Done);
        let sizes = ZONES.map(|zone| wire.cloud.live().filter(|host| host.instance.zone == zone).count());
        let moves = wire.events.iter().filter(|&event| *event == Event::Balancing).count();
        assert_eq!((sizes, wire.cloud.launched), ([3; 3], 18 + moves), "seed {seed}");
    }
}

#[test]
fn a_budget_stops_the_roll_by_name_and_the_roll_resumes_once_it_allows() {
    let mut wire = Wire::of(Scenario { workload: Workload::BlockingBudget, ..Scenario::calm(2, 1) }, 1);
    let Outcome::Stopped(Reason::DrainBlocked { pods, .. }) = start(&mut wire) else { panic!("{:?}", wire.events) };
    assert_eq!(pods.iter().map(|pod| pod.why.as_str()).collect::<Vec<_>>(), [BUDGET]);
    wire.cloud.scenario.workload = Workload::Evictable;
    assert_eq!(wire.attempt(Intent::Resume), Ok(Outcome::Done));
    assert_eq!(versions(&wire), [TARGET; 2]);
}

#[test]
fn a_size_set_from_outside_is_told_first_and_then_kept() {
    let mut wire = Wire::of(Scenario { workload: Workload::BlockingBudget, ..Scenario::calm(3, 1) }, 1);
    start(&mut wire);
    wire.cloud.scenario.workload = Workload::Evictable;
    (wire.cloud.shape.desired, wire.cloud.shape.max, wire.cloud.referee.meddled) = (6, 9, true);
    let Ok(Outcome::Stopped(reason)) = wire.attempt(Intent::Resume) else { panic!("{:?}", wire.events) };
    let told = "someone else changed the group's desired capacity from 4 to 6, maximum size from 4 to 9";
    assert_eq!(reason.to_string(), told);
    assert_eq!(wire.attempt(Intent::Resume), Ok(Outcome::Done));
    assert_eq!((versions(&wire), wire.cloud.shape.max), (vec![TARGET; 6], 9));
}

#[test]
fn a_second_roll_cannot_begin() {
    let mut wire = Wire::of(Scenario { workload: Workload::Unmanaged, ..Scenario::calm(2, 1) }, 1);
    let second = Intent::Begin(Box::new(wire.plan()));
    start(&mut wire);
    wire.lease.as_mut().expect("the roll is unfinished").holder = Some("alice".into());
    assert_eq!(wire.attempt(second), Err(Error::Busy("alice".into())));
}

#[test]
fn someone_elses_cordon_and_pin_stay() {
    let mut wire = Wire::of(Scenario { target: Target::NeverReady, ..Scenario::calm(3, 1) }, 1);
    let node = wire.cloud.hosts[0].node.as_mut().expect("it joined");
    (node.cordon, node.pin) = (Mark::Theirs, Mark::Theirs);
    wire.cloud.referee.floor = 2;
    assert!(matches!(wire.attempt(Intent::Begin(Box::new(wire.plan()))), Ok(Outcome::Restored(_))));
    let node = &wire.cloud.nodes()[0];
    assert_eq!((node.cordon, node.pin), (Mark::Theirs, Mark::Theirs));
}

#[test]
fn groups_that_must_not_be_rolled_are_refused() {
    let refusal = |change: &dyn Fn(&mut Cloud)| {
        let mut cloud = Wire::of(Scenario::calm(2, 1), 1).cloud;
        change(&mut cloud);
        begin(&cloud.group(), &cloud.nodes(), None, BTreeSet::new()).err()
    };
    let tagged = |key: &str, value: &str| {
        refusal(&|cloud| cloud.tags.push(Tag { key: key.into(), value: value.into(), propagates: true }))
    };
    let node = |change: fn(&mut nodejoin_roll::Node)| refusal(&|cloud| cloud.hosts[0].node.iter_mut().for_each(change));
    assert_eq!(tagged("k8s.io/role/node", "1"), None);
    for (key, value) in [("k8s.io/role/control-plane", "1"), ("k8s.io/role/master", "1"), ("kube-aws:role", "etcd")] {
        assert!(matches!(tagged(key, value), Some(Refusal::ControlPlane(_))), "{key}");
    }
    assert!(matches!(tagged("eks:nodegroup-name", "blue"), Some(Refusal::Managed { .. })));
    assert!(matches!(node(|node| node.control_plane = true), Some(Refusal::ControlPlane(_))));
    assert!(matches!(node(|node| node.instance = None), Some(Refusal::Unmatched { .. })));
    assert!(matches!(refusal(&|cloud| cloud.shape.desired = 1), Some(Refusal::ScalingIn { .. })));
    assert!(matches!(refusal(&|cloud| cloud.hosts[0].instance.life = Life::Standby), Some(Refusal::Standby(_))));
    assert_eq!(refusal(&|cloud| cloud.suspended.extend(["Launch".into()])), Some(Refusal::Suspended("Launch")));
}
