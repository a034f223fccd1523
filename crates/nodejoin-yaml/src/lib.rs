//! YAML and JSON with lines and tags. Scalars stay as they are written, so `1.30` and `012345678901` keep their zeros.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod node;
mod parse;

pub use node::{Content, Node};
pub use parse::{Error, Problem, parse};
