//! Snapshots and Terraform's files among the inputs of `why` and `check`, each known by how it starts.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, ensure};
use nodejoin_input::{File, Visitor, as_text, peek, read_within};
use nodejoin_resources::snapshot::Snapshot;

const MOST_BYTES: u64 = 256 << 20;

/// Enough for the keys that lead a document.
const HEAD: usize = 256;

/// Where its keys have been sorted, the version is near its end, and it starts with a call to one of these.
const FIRST_SERVICES: [&str; 3] = ["autoscaling", "cloudtrail", "ec2"];

fn is_snapshot(head: &[u8]) -> bool {
    let head: String = String::from_utf8_lossy(head).split_whitespace().collect();
    let has_answers = |service| head.contains(&format!("\"answers\":{{\"{service}:"));
    head.starts_with('{') && (head.contains("\"nodejoin_snapshot\"") || FIRST_SERVICES.iter().any(has_answers))
}

fn parse(bytes: &[u8]) -> anyhow::Result<Snapshot> {
    #[derive(serde::Deserialize)]
    struct Versioned {
        nodejoin_snapshot: u32,
    }

    // The parser's own message may quote the file.
    let damaged =
        |error: serde_json::Error| anyhow::anyhow!("the snapshot is cut short or damaged at line {}", error.line());
    let version = serde_json::from_slice::<Versioned>(bytes).map_err(damaged)?.nodejoin_snapshot;
    ensure!(version == Snapshot::VERSION, "a snapshot of version {version}, which needs a newer nodejoin");
    serde_json::from_slice(bytes).map_err(damaged)
}

fn keep_one(slot: &mut Option<Snapshot>, name: &str, text: impl Read) -> anyhow::Result<()> {
    let snapshot =
        read_within(text, MOST_BYTES).map_err(Into::into).and_then(|bytes| parse(&bytes)).context(name.to_owned())?;
    ensure!(slot.replace(snapshot).is_none(), "{name}: a second snapshot; give one at a time");
    Ok(())
}

/// Takes the snapshot out of the `files` that were named.
pub(super) fn take_snapshot(files: &mut Vec<File>) -> anyhow::Result<Option<Snapshot>> {
    let (mut snapshot, mut others) = (None, Vec::new());
    for file in files.drain(..) {
        if file.depth == 0 && is_snapshot(&file.head(HEAD)) {
            keep_one(&mut snapshot, &file.name(), as_text(&*file.bytes(MOST_BYTES).context(file.name())?))?;
        } else {
            others.push(file);
        }
    }
    *files = others;
    Ok(snapshot)
}

/// Whether `path` is a plan or a state.
pub(super) fn is_terraform(path: &Path) -> bool {
    let Some(file) = path.is_file().then(|| std::fs::File::open(path).ok()).flatten() else { return false };
    let head = String::from_utf8_lossy(&peek(as_text(file), HEAD).0).into_owned();
    let is_json = head.trim_start().starts_with('{') && head.contains("\"terraform_version\"");
    is_json || (head.starts_with("PK") && head.contains("tfplan"))
}

/// Keeps a snapshot from being read as a log, wherever it turns up.
pub(super) struct Sorter<'v, V> {
    pub(super) logs: &'v mut V,
    pub(super) snapshot: anyhow::Result<Option<Snapshot>>,
}

impl<V: Visitor> Visitor for Sorter<'_, V> {
    fn file(&mut self, name: &str, bytes: &mut dyn Read) -> io::Result<()> {
        let (head, mut bytes) = peek(bytes, HEAD);
        if !is_snapshot(&peek(as_text(&head[..]), HEAD).0) {
            return self.logs.file(name, &mut bytes);
        }
        if let Ok(slot) = &mut self.snapshot
            && let Err(error) = keep_one(slot, name, as_text(bytes))
        {
            self.snapshot = Err(error);
        }
        Ok(())
    }
}
