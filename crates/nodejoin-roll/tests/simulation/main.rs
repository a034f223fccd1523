//! Rolls against a model of Auto Scaling and Kubernetes, through the same loop and machine as the product.
//!
//! `cargo test -p nodejoin-roll --test simulation -- --nocapture` prints the figures.
#![allow(clippy::print_stdout)]

mod calls;
mod cloud;
mod operator;
mod referee;
mod scenario;
mod stories;
mod weather;
mod wire;

use std::collections::BTreeMap;

use fastrand::Rng;
use nodejoin_roll::{Outcome, Reason};

use crate::scenario::{Mistake, Scenario, Target, Weather, Workload};
use crate::wire::Wire;

const ROLLS: u64 = 10_000;

fn roll(seed: u64, mistake: Option<Mistake>) -> (Wire, Option<Outcome>) {
    let mut wire = Wire::of(Scenario { mistake, ..Scenario::random(&mut Rng::with_seed(seed)) }, !seed);
    let outcome = wire.see_through();
    (wire, outcome)
}

fn kind(outcome: Option<&Outcome>) -> String {
    let Ok(json) = serde_json::to_value(outcome) else { unreachable!("an outcome is JSON") };
    let words = [&json["outcome"], &json["reason"]["kind"]].into_iter().filter_map(|word| word.as_str());
    outcome.map_or("ended by a run that died, or by a rival".into(), |_| words.collect::<Vec<_>>().join(": "))
}

#[test]
fn no_roll_breaks_the_invariant_and_every_roll_ends() {
    let mut endings = BTreeMap::<String, usize>::new();
    let (mut requests, mut crashes) = (0, 0);
    for seed in 0..ROLLS {
        let (Wire { cloud, tally, events, .. }, outcome) = roll(seed, None);
        let (scenario, violations) = (&cloud.scenario, &cloud.referee.violations);
        let story = || {
            format!("seed {seed}: {scenario:?}\n{}", events.iter().fold(String::new(), |all, e| format!("{all}{e}\n")))
        };
        assert!(violations.is_empty(), "{}\n{violations:?}", story());
        // Faults of the roll's own may delay it, but are no excuse for failing.
        let sound = (scenario.target, scenario.workload, scenario.weather)
            == (Target::Joins, Workload::Evictable, Weather::default());
        let excused = matches!(outcome, None | Some(Outcome::Done | Outcome::Restored(Reason::Aborted)));
        assert!(!sound || excused, "{}\n{outcome:?}", story());
        *endings.entry(kind(outcome.as_ref())).or_default() += 1;
        (requests, crashes) = (requests + tally.requests, crashes + tally.crashes);
    }
    println!("{ROLLS} rolls, {requests} requests, {crashes} crashes: {endings:#?}");
    let restored =
        ["aborted", "not-joined", "not-ready", "not-launched", "ended-early"].map(|why| format!("restored: {why}"));
    let stopped = ["drain-blocked", "changed", "retargeted"].map(|why| format!("stopped: {why}"));
    for ending in restored.iter().chain(&stopped).map(String::as_str).chain(["done"]) {
        assert!(endings.contains_key(ending), "no roll ended as {ending}");
    }
}

#[test]
fn a_wrong_order_of_steps_is_caught() {
    for (mistake, expected) in [
        (Mistake::CordonBeforeLaunch, "below the floor: cordoned"),
        (Mistake::TerminateBeforeDrain, "terminated a node that was not drained"),
        (Mistake::ResizeBeforeProtecting, "below the floor: a size that we set ended"),
    ] {
        let catches =
            |&seed: &u64| roll(seed, Some(mistake)).0.cloud.referee.violations.iter().any(|v| v.starts_with(expected));
        let seed = (0..ROLLS).find(catches);
        println!("{mistake:?} is caught by seed {seed:?}");
        assert!(seed.is_some(), "{mistake:?} went unnoticed");
    }
}

#[test]
fn requests_grow_no_faster_than_the_nodes() {
    let requests = |size| {
        let mut wire = Wire::of(Scenario::calm(size, 10), 1);
        assert_eq!(wire.see_through(), Some(Outcome::Done));
        assert_eq!(wire.cloud.referee.violations, [""; 0]);
        println!("{size} nodes: {} requests, {} for each", wire.tally.requests, wire.tally.requests / size);
        wire.tally.requests
    };
    let (hundred, thousand) = (requests(100), requests(1_000));
    assert!(thousand <= hundred * 10, "{hundred} requests for 100 nodes, but {thousand} for 1,000");
}
