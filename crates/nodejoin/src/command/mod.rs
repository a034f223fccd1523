//! One file for each command: it wires readers to rules and rules to output.

pub(crate) mod explain;
pub(crate) mod why;
