//! One instance of a resource: its attributes, and where they are written.

use super::Value;
use super::document::{Document, Instance};
use crate::hcl::Evaluator;

/// An instance of a resource or data source.
#[derive(Clone, Copy)]
pub struct Resource<'w> {
    pub(super) document: &'w Document,
    /// The document's position in the workspace.
    pub(super) number: usize,
    pub(super) instance: &'w Instance,
    /// The instance's position in the document.
    pub(super) position: usize,
}

/// A line of the input.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Place {
    /// The path as given or joined from it, with a binary plan's member after a `!`.
    pub file: String,
    /// Counted from one. A binary plan has no lines.
    pub line: Option<u64>,
    /// The line of HCL, trimmed, or else the resource's address.
    pub text: String,
}

impl<'w> Resource<'w> {
    /// Its whole address, such as `module.vpc.aws_subnet.private[0]`.
    pub fn address(self) -> &'w str {
        &self.instance.address
    }

    /// Its type, such as `aws_subnet`.
    pub fn kind(self) -> &'w str {
        &self.instance.kind
    }

    /// Whether it is a data source.
    pub fn is_data(self) -> bool {
        self.instance.is_data()
    }

    /// Whether its id is unknown: the plan creates or replaces it, or it is a data source that is read during apply.
    pub fn is_new(self) -> bool {
        self.instance.values.entry("id") == Some(&Value::Unknown)
    }

    /// Which plan or state it is from. Addresses, and so symbols, are unique only within one.
    pub fn document(self) -> usize {
        self.number
    }

    /// An attribute: the plan's or state's value where that is known, and elsewhere what the argument evaluates to.
    ///
    /// Another resource's attribute that only the apply will tell is a [symbol](nodejoin_core::symbolic::symbol).
    /// An argument that is not set is null, even where the provider will compute it.
    pub fn get(self, attribute: &str) -> Value {
        Evaluator::new(self.document).get(self.position, attribute)
    }

    /// The line of an argument or nested block if it is written, else of the resource's block, else of its JSON.
    ///
    /// A path such as `vpc_config.subnet_ids` or `ingress.1` leads as far into nested blocks as is written.
    pub fn locate(self, attribute: Option<&str>) -> Place {
        let in_sources = || {
            let module = self.document.source(&self.instance.module)?;
            let (text, offset) = module.resources.get(&self.instance.block)?.locate(attribute)?;
            Some(Place {
                file: text.name.clone(),
                line: Some(text.line_at(offset)),
                text: text.text_at(offset).to_owned(),
            })
        };
        in_sources().unwrap_or_else(|| Place {
            file: self.document.file.clone(),
            line: self.instance.line,
            text: self.instance.address.clone(),
        })
    }

    /// Its `region` attribute, its provider's, or that in its ARN.
    pub fn region(self) -> Option<String> {
        let named = |value: Value, field: usize| {
            value.as_str()?.split(':').nth(field).filter(|region| !region.is_empty()).map(str::to_owned)
        };
        named(self.instance.values.get("region"), 0)
            .or_else(|| named(Evaluator::new(self.document).provider_region(self.position)?, 0))
            .or_else(|| named(self.instance.values.get("arn"), 3))
    }
}
