//! Replaces the instances of an Auto Scaling group without losing the working ones.
//!
//! The invariant: by no action of ours does the number of Ready, schedulable nodes fall below what it was at the
//! start, and a roll is done only when every instance is on the target and Ready.
//!
//! `machine` decides, from what was last seen and the stored [`Record`]. [`run`] carries its steps out through a
//! [`Port`], which is AWS and Kubernetes in the product and a simulation in the tests.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod event;
mod lease;
mod machine;
mod options;
mod outcome;
mod plan;
mod port;
mod record;
mod run;
mod shape;
mod world;

pub use event::Event;
pub use lease::{LEASE_TERM, Lease};
pub use options::{Eviction, Options, Surge};
pub use outcome::{Holdout, Outcome, Reason};
pub use plan::{Census, Refusal, begin, holdouts};
pub use port::{CALL_LIMIT, Call, Port, READ_LAG, Trouble};
pub use record::{Phase, Record, UnreadableRecord};
pub use run::{Error, Intent, run};
pub use shape::{Change, Pointer, Shape};
pub use world::{Group, Instance, Launch, Life, Mark, Node, Owner, Pod, PodState, Tag};
