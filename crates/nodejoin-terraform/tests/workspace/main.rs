//! Reads plans that are made up here, with their sources, through the workspace's interface.
#![expect(clippy::unwrap_used, reason = "a test's helpers fail it by panicking")]

mod changes;
mod damage;
mod evaluation;
mod expressions;
mod fixture;
mod reading;
mod without_sources;
