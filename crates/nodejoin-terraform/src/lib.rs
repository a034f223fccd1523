//! Reads Terraform's and OpenTofu's plans, states and sources into the model of `nodejoin-infra`.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod hcl;
pub mod workspace;
