//! A model of networks, roles, clusters and pools, and the rules that say whether nodes will join. No I/O.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

pub mod image;
pub mod policy;
