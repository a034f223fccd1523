//! What runs on the node: user data, the bootstrap that it starts, and the kubelet's settings. No I/O.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod family;

pub use family::{Family, KubernetesVersion};
