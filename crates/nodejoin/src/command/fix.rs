//! `check --fix` and `--diff`: the edits that the rules offer, as changes to files.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::Path;

use anyhow::Context;
use nodejoin_core::{Report, Text};
use nodejoin_host::{Edit, Files, Image, Problem};
use nodejoin_manifests::Input;
use similar::TextDiff;
use tempfile::NamedTempFile;

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(super) struct Mending {
    before: Files,
    after: Files,
    /// The files that start with a byte-order mark, which their texts lack.
    marked: BTreeSet<String>,
    mended: Vec<Problem>,
}

impl Mending {
    /// Mends only what `report` shows, and only in files that are stored as plain UTF-8.
    pub(super) fn of_inputs(inputs: &[Input], report: &Report) -> Self {
        let inputs = || inputs.iter().filter(|input| input.is_claimed());
        let starting_with = |mark: &str| -> BTreeSet<_> {
            let fits = |input: &&Input| input.bytes.strip_prefix(mark.as_bytes()) == Some(input.text.as_bytes());
            inputs().filter(fits).map(|input| input.name.clone()).collect()
        };
        let (plain, marked) = (starting_with(""), starting_with(BYTE_ORDER_MARK));
        // A link may lead out of what the user has named.
        let is_writable = |file: &str| (plain.contains(file) || marked.contains(file)) && !Path::new(file).is_symlink();
        let can_apply = |edit: &Edit| edit.new_name().map_or_else(|| is_writable(edit.file()), is_free);
        let before: Files = inputs().map(|input| (input.name.clone(), input.text.clone())).collect();
        let mut after = before.clone();
        let mended = nodejoin_host::mend_units(&mut after, |problem| {
            is_reported(problem, report) && problem.edits.iter().all(can_apply)
        });
        Self { before, after, marked, mended }
    }

    /// An image's files have their links resolved already.
    pub(super) fn of_image(image: &Image, report: &Report) -> Self {
        let is_exact =
            |file: &str| image.texts.get(file).is_some_and(|text| !text.contains(char::REPLACEMENT_CHARACTER));
        let can_apply = |edit: &Edit| edit.new_name().map_or_else(|| is_exact(edit.file()), is_free);
        let (after, mended) = image.mend(|problem| is_reported(problem, report) && problem.edits.iter().all(can_apply));
        Self { before: image.texts.clone(), after, marked: BTreeSet::new(), mended }
    }

    fn changes(&self) -> impl Iterator<Item = (&str, String, String)> {
        self.before.iter().filter_map(|(name, old)| {
            let new = self.after.get(name).filter(|new| *new != old)?;
            let mark = if self.marked.contains(name) { BYTE_ORDER_MARK } else { "" };
            Some((name.as_str(), format!("{mark}{old}"), format!("{mark}{new}")))
        })
    }

    fn renames(&self) -> impl Iterator<Item = (&str, &str)> {
        self.mended.iter().flat_map(|problem| &problem.edits).filter_map(|edit| Some((edit.file(), edit.new_name()?)))
    }

    pub(super) fn write(&self) -> anyhow::Result<()> {
        for (name, _, text) in self.changes() {
            replace(Path::new(name), &text).with_context(|| format!("cannot write {name}"))?;
        }
        for (old, new) in self.renames() {
            let make_folder = Path::new(new).parent().map_or(Ok(()), fs::create_dir_all);
            make_folder.and_then(|()| fs::rename(old, new)).with_context(|| format!("cannot move {old} to {new}"))?;
        }
        let notes = self.mended.iter().map(|problem| format!("mended in {}: {}", problem.file, problem.message));
        let closing = if self.mended.is_empty() {
            "nothing was changed"
        } else {
            "on a running node, `systemctl daemon-reload` makes this take effect"
        };
        for note in notes.chain([closing.to_owned()]) {
            writeln!(io::stderr(), "{}", Text::new(&note))?;
        }
        Ok(())
    }

    pub(super) fn diff(&self, out: &mut dyn Write) -> io::Result<()> {
        for (old, new) in self.renames() {
            writeln!(out, "{}", Text::new(&format!("# move the link {old} to {new}")))?;
        }
        for (name, old, new) in self.changes() {
            // One line of context keeps the neighbours of a secret, such as the lines of a key, out of the output.
            let diff = TextDiff::from_lines(&old, &new).unified_diff().context_radius(1).header(name, name).to_string();
            for line in diff.split_terminator('\n') {
                let (line, end) = line.strip_suffix('\r').map_or((line, "\n"), |line| (line, "\r\n"));
                let safe = Text::new(line);
                // Tabs must survive for the patch to apply.
                write!(out, "{}{end}", if *safe == line.replace('\t', " ") { line } else { &safe })?;
            }
        }
        Ok(())
    }
}

/// Whether a link can be moved to `name` without passing through another link.
fn is_free(name: &str) -> bool {
    Path::new(name).parent().is_some_and(|folder| !folder.is_symlink())
}

fn is_reported(problem: &Problem, report: &Report) -> bool {
    let findings = report.findings.iter().filter(|finding| finding.cause == problem.cause);
    findings.flat_map(|finding| &finding.evidence).any(|evidence| evidence.file == Text::new(&problem.file))
}

/// Gives `path` its new content all at once, and keeps its mode and owner.
fn replace(path: &Path, text: &str) -> io::Result<()> {
    let metadata = path.metadata()?;
    let mut new = NamedTempFile::new_in(path.parent().unwrap_or(Path::new(".")))?;
    new.write_all(text.as_bytes())?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        fchown(new.as_file(), Some(metadata.uid()), Some(metadata.gid()))?;
    }
    new.as_file().set_permissions(metadata.permissions())?;
    new.as_file().sync_all()?;
    new.persist(path).map(drop).map_err(|error| error.error)
}
