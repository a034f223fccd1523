//! What a cloud-config writes and runs.

use nodejoin_core::symbolic;

use super::yaml::{self, Node};
use super::{Part, SyntaxError, has_gaps, unwrap};
use crate::shell::Script;

/// Modules that hand the node over to a program with instructions from elsewhere.
const DELEGATING_MODULES: [&str; 5] = ["ansible", "chef", "puppet", "salt_minion", "<<"];

#[derive(Debug, Default)]
pub(crate) struct CloudConfig {
    /// Paths and their contents.
    pub(crate) files: Vec<(String, Script)>,
    pub(crate) bootcmd: Script,
    pub(crate) runcmd: Script,
    /// Whether it may do more than the fields above show.
    pub(crate) is_partial: bool,
}

pub(crate) fn read(part: &Part) -> Result<CloudConfig, SyntaxError> {
    let documents = yaml::parse(&part.text)?;
    let Some(root) = documents.first() else { return Ok(CloudConfig::default()) };
    let files = yaml::get(root, &["write_files"]).into_iter().flat_map(yaml::items);
    let is_unseen = |(key, value): (&str, &Node)| {
        DELEGATING_MODULES.contains(&key) || (key == "write_files" && yaml::text(value).is_some())
    };
    Ok(CloudConfig {
        files: files.filter_map(|entry| file(entry, part.line)).collect(),
        bootcmd: script(yaml::get(root, &["bootcmd"]), part.line),
        runcmd: script(yaml::get(root, &["runcmd"]), part.line),
        is_partial: has_gaps(&part.text) || yaml::entries(root).any(is_unseen),
    })
}

fn file(entry: &Node, start: u64) -> Option<(String, Script)> {
    let content = yaml::get(entry, &["content"]);
    let text = content.and_then(yaml::text).and_then(|text| match yaml::text_at(entry, &["encoding"]) {
        Some(encoding) if encoding != "text/plain" => unwrap(text.as_bytes()).ok().map(|file| file.text),
        _ => Some(text),
    });
    let text = text.unwrap_or_else(|| symbolic::UNKNOWN.to_owned());
    // Content of several lines is a block, which starts below its `|`.
    let is_block = content.is_some_and(|node| node.span.end.line() > node.span.start.line());
    let line = yaml::line(content.unwrap_or(entry), start) + u64::from(is_block);
    Some((yaml::text_at(entry, &["path"])?, Script { text, line }))
}

/// cloud-init joins the commands into one script, so a variable carries from one to the next.
fn script(commands: Option<&Node>, start: u64) -> Script {
    let Some(commands) = commands else { return Script::default() };
    let lines: Vec<_> = yaml::text(commands).into_iter().chain(yaml::items(commands).map(command)).collect();
    Script { text: lines.join("\n"), line: yaml::line(commands, start) }
}

fn command(item: &Node) -> String {
    let from_words = || {
        let words: Vec<_> = yaml::items(item).filter_map(yaml::text).collect();
        shlex::try_join(words.iter().map(String::as_str)).ok().filter(|command| !command.is_empty())
    };
    yaml::text(item).or_else(from_words).unwrap_or_else(|| symbolic::UNKNOWN.to_owned())
}
