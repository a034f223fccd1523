//! A model of networks, roles, clusters and pools, and the rules that say whether nodes will join. No I/O.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod fault;
pub mod image;
pub mod model;
mod needs;
mod policy;
mod reach;
mod remedy;
mod report;
mod rules;

pub use fault::Wanted;
pub use policy::account_ids;
pub use remedy::{Gateway, Opening, Remedy, Setting, node_policies};
pub use report::{Dialect, Ignore, check, paths};
