//! One resource, from Terraform or from saved AWS output, and typed readings of its values.

use ipnet::IpNet;
use nodejoin_core::symbolic::{has_holes, symbol};
use nodejoin_infra::model::Origin;

use super::described::Described;
use crate::workspace::{Place, Resource, Value};

#[derive(Clone, Copy)]
pub(crate) struct Item<'w> {
    /// Its address, made unique among all inputs.
    pub(crate) name: &'w str,
    pub(super) source: Source<'w>,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'w> {
    Terraform(Resource<'w>),
    Described(&'w Described),
}

impl<'w> Item<'w> {
    pub(crate) fn kind(self) -> &'w str {
        match self.source {
            Source::Terraform(resource) => resource.kind(),
            Source::Described(described) => described.kind,
        }
    }

    pub(crate) fn resource(self) -> Option<Resource<'w>> {
        if let Source::Terraform(resource) = self.source { Some(resource) } else { None }
    }

    pub(super) fn is_data(self) -> bool {
        self.resource().is_some_and(Resource::is_data)
    }

    pub(super) fn is_new(self) -> bool {
        self.resource().is_some_and(Resource::is_new)
    }

    pub(super) fn origin(self) -> Origin {
        Origin::described(self.name)
    }

    pub(super) fn get(self, attribute: &str) -> Value {
        match self.source {
            Source::Terraform(resource) => resource.get(attribute),
            Source::Described(described) => described.attributes.get(attribute),
        }
    }

    /// What other resources hold when they refer to `attribute`: its value, or else its symbol.
    pub(super) fn handle(self, attribute: &str) -> String {
        self.get(attribute).text().map_or_else(|| self.symbol(attribute), str::to_owned)
    }

    pub(super) fn symbol(self, attribute: &str) -> String {
        symbol(self.resource().map_or(self.name, Resource::address), attribute)
    }

    /// The handles and symbols of `attributes`. A name that is itself made of holes goes by both.
    pub(super) fn keys(self, attributes: &[&str]) -> Vec<String> {
        attributes.iter().flat_map(|attribute| [self.handle(attribute), self.symbol(attribute)]).collect()
    }

    pub(crate) fn locate(self, attribute: Option<&str>) -> Place {
        match self.source {
            Source::Terraform(resource) => resource.locate(attribute),
            Source::Described(described) => {
                Place { file: described.file.clone(), line: None, text: self.name.to_owned() }
            }
        }
    }
}

impl Value {
    /// A string that is not empty, with or without holes. States spell "not set" as the empty string.
    pub(super) fn text(&self) -> Option<&str> {
        self.as_str().filter(|text| !text.is_empty())
    }

    pub(super) fn known_text(&self) -> Option<&str> {
        self.text().filter(|text| !has_holes(text))
    }

    pub(super) fn is_set(&self) -> bool {
        match self {
            Self::Null => false,
            Self::String(text) => !text.is_empty(),
            Self::List(items) => !items.is_empty(),
            _ => true,
        }
    }

    /// `None` if it is not known. Some arguments take their booleans as strings.
    pub(super) fn flag(&self, default: bool) -> Option<bool> {
        match self {
            Self::Bool(flag) => Some(*flag),
            _ if !self.is_set() => Some(default),
            _ => self.text()?.parse().ok(),
        }
    }

    pub(super) fn number<T: std::str::FromStr>(&self) -> Option<T> {
        match self {
            Self::Number(number) => number.to_string().parse().ok(),
            _ => self.text()?.parse().ok(),
        }
    }

    pub(super) fn cidr(&self) -> Option<IpNet> {
        self.text()?.parse().ok()
    }

    /// The items of a list, or a lone value. A list that is not known is one unknown item.
    pub(super) fn list(&self) -> &[Self] {
        match self {
            Self::List(items) => items,
            _ if self.is_set() => std::slice::from_ref(self),
            _ => &[],
        }
    }

    /// A nested block that is written at most once.
    pub(super) fn block(&self) -> Self {
        self.list().first().cloned().unwrap_or(Self::Null)
    }

    /// This value, or if it is not set, the other.
    pub(super) fn or(self, other: impl FnOnce() -> Self) -> Self {
        if self.is_set() { self } else { other() }
    }
}
