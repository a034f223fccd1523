//! YAML and JSON with line numbers, read as leniently as the node's own parsers read them.

use saphyr::{MarkedYaml, Scalar, ScanError, YamlData, YamlLoader};
use saphyr_parser::{Event, Parser, SpannedEventReceiver};

use super::{SyntaxError, without_gaps};

const MAX_DEPTH: usize = 64;
const MAX_ALIASED_NODES: usize = 2000;

pub(crate) type Node = MarkedYaml<'static>;

/// The documents of `text`, without its gaps.
pub(crate) fn parse(text: &str) -> Result<Vec<Node>, SyntaxError> {
    let beyond_limits = |message: &str| SyntaxError { is_certain: false, ..SyntaxError::new(message, text, 0) };
    let mut loader = YamlLoader::<Node>::default();
    loader.allow_duplicate_keys(true);
    loader.alias_limit(MAX_ALIASED_NODES);
    let mut depth = 0_usize;
    let source: Vec<char> = without_gaps(text).lines().flat_map(indent_closer).flat_map(str::chars).collect();
    for event in Parser::new_from_iter(source.into_iter()) {
        let (event, span) = event.map_err(|error| syntax_error(&error, text))?;
        match event {
            Event::MappingStart(..) | Event::SequenceStart(..) => depth += 1,
            Event::MappingEnd | Event::SequenceEnd => depth = depth.saturating_sub(1),
            _ => {}
        }
        if depth > MAX_DEPTH {
            return Err(beyond_limits("it is nested too deeply"));
        }
        loader.on_event(event, span);
    }
    match loader.error() {
        Some(error) => Err(beyond_limits(error.info())),
        None => Ok(loader.into_documents()),
    }
}

/// A bracket that closes under its key is common, and valid in YAML 1.1. YAML 1.2 wants it indented.
fn indent_closer(line: &str) -> [&str; 3] {
    [if matches!(line.trim(), "]" | "}") { " " } else { "" }, line, "\n"]
}

fn syntax_error(error: &ScanError, text: &str) -> SyntaxError {
    let mut syntax = SyntaxError::new(error.info(), text, error.marker().line().saturating_sub(1));
    // YAML 1.2 wants brackets and quotes that span lines to be indented; the node's YAML 1.1 parsers do not.
    syntax.is_certain &= !error.info().contains("invalid indentation");
    syntax
}

/// The value under a path of keys, unless it is null.
pub(crate) fn get<'a>(node: &'a Node, path: &[&str]) -> Option<&'a Node> {
    let found =
        path.iter().try_fold(node, |node, key| entries(node).find(|(name, _)| name == key).map(|(_, value)| value));
    found.filter(|node| !node.data.is_null())
}

pub(crate) fn entries(node: &Node) -> impl Iterator<Item = (&str, &Node)> {
    node.data.as_mapping().into_iter().flatten().filter_map(|(key, value)| Some((key.data.as_str()?, value)))
}

pub(crate) fn items(node: &Node) -> impl Iterator<Item = &Node> {
    node.data.as_sequence().into_iter().flatten()
}

/// A scalar as text.
pub(crate) fn text(node: &Node) -> Option<String> {
    match &node.data {
        YamlData::Value(Scalar::String(text)) => Some(text.to_string()),
        YamlData::Value(Scalar::Boolean(value)) => Some(value.to_string()),
        YamlData::Value(Scalar::Integer(value)) => Some(value.to_string()),
        YamlData::Value(Scalar::FloatingPoint(value)) => Some(value.to_string()),
        _ => None,
    }
}

pub(crate) fn text_at(node: &Node, path: &[&str]) -> Option<String> {
    get(node, path).and_then(text)
}

/// The line of the user data that holds `node`, given the line on which its text starts.
pub(crate) fn line(node: &Node, start: u64) -> u64 {
    start + (node.span.start.line() as u64).saturating_sub(1)
}
