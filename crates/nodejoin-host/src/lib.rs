//! What runs on the node: user data, the bootstrap that it starts, and the kubelet's settings. No I/O.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod bootstrap;
mod family;
mod judge;
mod judgement;
mod kubelet;
mod mend;
mod proxy;
mod read;
mod shell;
mod units;

pub use family::{Family, KubernetesVersion};
pub use judge::judge_user_data;
pub use judgement::{Bootstrap, Context, Judgement, Problem};
pub use mend::{Edit, Files, Place, mend_units};
pub use units::{UnitsJudgement, is_unit_input, judge_units};
