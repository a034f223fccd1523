//! Reads Terraform's and OpenTofu's plans, states and sources into the model of `nodejoin-infra`.
//!
//! Internal: the public interface of `nodejoin` is its command line and its formats.

mod dialect;
mod hcl;
mod lower;
pub mod workspace;

use nodejoin_infra::Dialect;
use nodejoin_infra::model::Model;

use crate::dialect::Terraform;
use crate::lower::Inventory;
use crate::workspace::Workspace;

/// A workspace as the rules see it.
pub struct Configuration<'w> {
    workspace: &'w Workspace,
    inventory: Inventory<'w>,
}

impl<'w> Configuration<'w> {
    /// Takes stock of its resources.
    pub fn new(workspace: &'w Workspace) -> Self {
        Self { workspace, inventory: Inventory::new(workspace) }
    }

    /// What will exist after the apply.
    pub fn model(&self) -> Model {
        self.inventory.lower()
    }

    /// Finds lines and writes fixes for that model.
    pub fn dialect(&self) -> impl Dialect {
        Terraform::new(self.inventory.items(), self.workspace.sensitive_strings())
    }
}
