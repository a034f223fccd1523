//! Plans and states with their sources, seen as resources whose attributes can be asked for.

pub(crate) mod address;
mod binary;
pub(crate) mod configuration;
pub(crate) mod document;
mod error;
pub(crate) mod files;
mod format;
mod gather;
mod plan;
mod resource;
mod sensitive;
pub(crate) mod sources;
mod state;
mod value;

use std::collections::BTreeSet;
use std::path::PathBuf;

use document::Document;
pub use error::{Problem, ReadError};
pub use resource::{Place, Resource};
pub use value::Value;

/// All the plans and states that were given.
pub struct Workspace {
    documents: Vec<Document>,
    other_json: Vec<(String, serde_json::Value)>,
}

impl Workspace {
    /// Reads files, the files directly in folders, and standard input for `-`. Each is recognised by its content.
    pub fn read(paths: &[PathBuf]) -> Result<Self, ReadError> {
        gather::read(paths)
    }

    /// Every managed and data instance that exists after the apply, in a fixed order.
    pub fn resources(&self) -> impl Iterator<Item = Resource<'_>> {
        self.documents.iter().enumerate().flat_map(|(number, document)| {
            let instances = document.instances.iter().enumerate();
            instances.map(move |(position, instance)| Resource { document, number, instance, position })
        })
    }

    /// The name and content of each JSON file that is neither a plan nor a state.
    pub fn other_json(&self) -> &[(String, serde_json::Value)] {
        &self.other_json
    }

    /// The addresses of the plans' modules whose HCL is missing or does not match. The root's is empty.
    pub fn lacks_sources(&self) -> Vec<String> {
        let plans = self.documents.iter().filter(|document| document.is_plan());
        plans.flat_map(Document::modules_without_sources).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// The values of sensitive variables, and the strings that plans and states mark as sensitive.
    pub fn sensitive_strings(&self) -> Vec<String> {
        self.documents.iter().flat_map(sensitive::strings).collect::<BTreeSet<_>>().into_iter().collect()
    }
}
