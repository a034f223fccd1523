//! A class's selectors as terms: each an `id`, or a `name` and `tags` that must all match.

use nodejoin_infra::model::Place;
use nodejoin_yaml::Node;
use serde_json::{Map, Value as Json, json};

use super::class::Class;
use crate::generated::value;

#[derive(Clone, Copy)]
pub(super) enum Selector {
    Subnet,
    Group,
    Image,
}

impl Class<'_> {
    pub(super) fn selector_key(&self, selector: Selector) -> String {
        let what = match selector {
            Selector::Subnet => "subnet",
            Selector::Group => "securityGroup",
            Selector::Image => "ami",
        };
        format!("{what}Selector{}", if self.is_alpha() { "" } else { "Terms" })
    }

    /// The line of its first term.
    pub(super) fn selector_place(&self, selector: Selector) -> Place {
        let key = self.selector_key(selector);
        self.at(&key).items().first().map_or_else(|| self.place(&key), |term| self.object.input.place(term.line))
    }

    pub(super) fn terms(&self, selector: Selector) -> Vec<Json> {
        let written = self.at(&self.selector_key(selector));
        if self.is_alpha() { alpha_terms(written) } else { written.items().iter().map(term).collect() }
    }
}

fn term(term: &Node) -> Json {
    let name = value(term.get("name")).or_else(|| value(term.get("ssmParameter")));
    json!({"id": value(term.get("id")), "name": name, "tags": tags(term.get("tags"))})
}

/// The first API has one map of tags, in which a few keys mean something else.
fn alpha_terms(selector: &Node) -> Vec<Json> {
    match value(selector.get("aws::ids")).or_else(|| value(selector.get("aws-ids"))) {
        Some(ids) => ids.split(',').map(|id| json!({"id": id.trim()})).collect(),
        None if selector.is_set() => vec![json!({"name": value(selector.get("aws::name")), "tags": tags(selector)})],
        None => Vec::new(),
    }
}

fn tags(tags: &Node) -> Map<String, Json> {
    let own = tags.entries().filter(|(key, _)| !key.starts_with("aws::"));
    own.map(|(key, wanted)| (crate::with_holes(key), value(wanted).into())).collect()
}
