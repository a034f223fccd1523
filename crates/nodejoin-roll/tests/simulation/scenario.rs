//! What a seed decides: the group, the user's choices, and what goes wrong.

use std::num::NonZeroUsize;
use std::time::Duration;

use fastrand::Rng;
use nodejoin_roll::{Eviction, Options, Surge};

pub(crate) const OLD: u64 = 1;
pub(crate) const TARGET: u64 = 2;
pub(crate) const ZONES: [&str; 3] = ["a", "b", "c"];

#[derive(Clone, Debug)]
pub(crate) struct Scenario {
    pub(crate) size: usize,
    /// How many of the old instances never joined.
    pub(crate) duds: usize,
    pub(crate) target: Target,
    pub(crate) workload: Workload,
    /// Whether the group already launches the target, through `$Latest`.
    pub(crate) follows_latest: bool,
    pub(crate) protects_new: bool,
    pub(crate) canary_in_each_zone: bool,
    pub(crate) options: Options,
    pub(crate) faults: Faults,
    pub(crate) weather: Weather,
    pub(crate) mistake: Option<Mistake>,
}

/// What becomes of an instance of the target version.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Target {
    Joins,
    /// The founding case.
    NeverJoins,
    NeverReady,
    /// Ready, but never for long.
    Flaps,
    /// No instance appears.
    CannotLaunch,
    /// It is terminated as it starts, as with an unusable volume key.
    EndsAtOnce,
    /// It never joins in the last zone.
    FailsInOneZone,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Workload {
    Evictable,
    /// A budget often refuses, but not for ever.
    TightBudget,
    BlockingBudget,
    Unmanaged,
}

/// What befalls the roll itself, as chances for each request.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Faults {
    pub(crate) crash: f64,
    pub(crate) interrupt: f64,
    /// The laptop sleeps, and someone else takes over meanwhile.
    pub(crate) freeze: f64,
    pub(crate) throttle: f64,
    pub(crate) lost_reply: f64,
    pub(crate) stale_read: f64,
}

/// What befalls the group, as chances for each second.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Weather {
    pub(crate) spot_loss: f64,
    pub(crate) flap: f64,
    pub(crate) outside_change: f64,
}

/// A wrong order of steps, forced on the roll's calls to show that the simulation notices.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Mistake {
    CordonBeforeLaunch,
    TerminateBeforeDrain,
    ResizeBeforeProtecting,
}

impl Scenario {
    /// A sound target, and nothing goes wrong.
    pub(crate) fn calm(size: usize, surge: usize) -> Self {
        let options = Options {
            surge: Surge::Instances(NonZeroUsize::new(surge).expect("a surge is not zero")),
            ready_timeout: Duration::from_secs(150),
            steady: Duration::from_secs(20),
            drain_timeout: Duration::from_secs(200),
            interval: Duration::from_secs(8),
            eviction: Eviction::default(),
        };
        Self {
            size,
            duds: 0,
            target: Target::Joins,
            workload: Workload::Evictable,
            follows_latest: false,
            protects_new: false,
            canary_in_each_zone: false,
            options,
            faults: Faults::default(),
            weather: Weather::default(),
            mistake: None,
        }
    }

    pub(crate) fn random(rng: &mut Rng) -> Self {
        use Target::{CannotLaunch, EndsAtOnce, FailsInOneZone, Flaps, NeverJoins, NeverReady};
        use Workload::{BlockingBudget, TightBudget, Unmanaged};
        let calm = Self::calm(rng.usize(1..=6), rng.usize(1..=3));
        let mut up_to = |most: f64| if rng.bool() { rng.f64() * most } else { 0.0 };
        let faults = Faults {
            crash: up_to(0.02),
            interrupt: up_to(0.003),
            freeze: up_to(0.003),
            throttle: up_to(0.2),
            lost_reply: up_to(0.2),
            stale_read: up_to(1.0),
        };
        let weather = Weather { spot_loss: up_to(0.004), flap: up_to(0.01), outside_change: up_to(0.004) };
        let broken = [NeverJoins, NeverReady, Flaps, CannotLaunch, EndsAtOnce, FailsInOneZone];
        Self {
            duds: if rng.u8(..5) == 0 { rng.usize(1..=calm.size) } else { 0 },
            target: broken.get(rng.usize(..18)).copied().unwrap_or(calm.target),
            workload: [TightBudget, BlockingBudget, Unmanaged].get(rng.usize(..15)).copied().unwrap_or(calm.workload),
            follows_latest: rng.u8(..3) == 0,
            protects_new: rng.u8(..6) == 0,
            canary_in_each_zone: rng.u8(..4) == 0,
            faults,
            weather,
            ..calm
        }
    }
}
