//! Carries out a roll on AWS and Kubernetes. What to do is decided in `nodejoin-roll`.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod cluster;
mod describe;
mod driver;
mod group;
mod lease;
mod node_group;
mod objects;
mod session;
mod trouble;

pub use driver::{Driver, Observer};
pub use node_group::{NodeGroup, Update, UpdateError, UpdateStatus};
pub use session::Session;
