//! Configuration files, which unlike logs are read whole, and by several readers.

use std::borrow::Cow;
use std::collections::HashSet;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::Problem;
use crate::walk::{is_stdin, open};

/// The most that any reader takes.
const MOST_BYTES: u64 = 512 << 20;
const MOST_FILES: usize = 10_000;
const MOST_DEPTH: usize = 4;

/// A file that was named, or found in a folder that was.
#[derive(Debug)]
pub struct File {
    /// As given, or joined from that. `-` is standard input.
    pub path: PathBuf,
    /// 0 if it was named, 1 if it is directly in a folder that was, and so on.
    pub depth: usize,
    /// What came through a pipe, which cannot be read twice.
    piped: Option<Vec<u8>>,
}

impl File {
    /// Its path, as findings cite it.
    pub fn name(&self) -> String {
        self.path.to_string_lossy().into_owned()
    }

    /// The first `length` bytes of its text, or as many as can be read.
    pub fn head(&self, length: usize) -> Vec<u8> {
        let head = |stream: &mut dyn Read| crate::peek(crate::as_text(stream), length).0;
        match &self.piped {
            Some(bytes) => head(&mut &bytes[..]),
            None => fs::File::open(&self.path).map(|mut file| head(&mut file)).unwrap_or_default(),
        }
    }

    /// Its content, unless that is larger than `limit`.
    pub fn bytes(&self, limit: u64) -> io::Result<Cow<'_, [u8]>> {
        match &self.piped {
            Some(bytes) => within(bytes.len() as u64, limit).map(|()| bytes.into()),
            None => within(self.path.metadata()?.len(), limit).and_then(|()| fs::read(&self.path)).map(Cow::from),
        }
    }
}

/// The files that `paths` stand for, each once, in a fixed order. Hidden files and folders are left out.
pub fn files(paths: &[PathBuf]) -> Result<Vec<File>, Problem> {
    let mut files = Vec::new();
    for path in paths {
        let found = if !is_stdin(path) && path.is_dir() { in_folder(path) } else { named(path).map(|file| vec![file]) };
        files.extend(found.map_err(|error| Problem { name: path.to_string_lossy().into_owned(), error })?);
    }
    files.sort_by_key(|file| file.depth > 0);
    let mut seen = HashSet::new();
    // To systemd, a link in such a folder is a statement of its own, and no second name of a file.
    let is_dependency =
        |path: &Path| path.parent().and_then(Path::extension).is_some_and(|kind| kind == "requires" || kind == "wants");
    let identity = |path: &Path| {
        path.canonicalize().ok().filter(|_| !is_dependency(path) && !is_mask(path)).unwrap_or_else(|| path.into())
    };
    files.retain(|file| seen.insert(identity(&file.path)));
    Ok(files)
}

/// All of `stream`, unless that is more than `limit`.
pub fn read_within(stream: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(limit + 1).read_to_end(&mut bytes)?;
    within(bytes.len() as u64, limit).map(|()| bytes)
}

fn within(size: u64, limit: u64) -> io::Result<()> {
    let too_large =
        || io::Error::new(io::ErrorKind::FileTooLarge, format!("larger than the limit of {} MiB", limit >> 20));
    if size > limit { Err(too_large()) } else { Ok(()) }
}

fn named(path: &Path) -> io::Result<File> {
    let is_pipe = is_stdin(path) || !path.is_file();
    let piped = is_pipe.then(|| read_within(open(path)?, MOST_BYTES)).transpose()?;
    Ok(File { path: path.to_owned(), depth: 0, piped })
}

fn in_folder(folder: &Path) -> io::Result<Vec<File>> {
    let is_wanted = |entry: &DirEntry| {
        let name = entry.file_name().to_string_lossy();
        entry.depth() == 0 || !(name.starts_with('.') || name == "node_modules")
    };
    let mut files = Vec::new();
    for entry in WalkDir::new(folder).max_depth(MOST_DEPTH).sort_by_file_name().into_iter().filter_entry(is_wanted) {
        let entry = entry?;
        if entry.path().is_file() || is_mask(entry.path()) {
            files.push(File { depth: entry.depth(), path: entry.into_path(), piped: None });
        }
        if files.len() > MOST_FILES {
            return Err(io::Error::other(format!(
                "holds more than {MOST_FILES} files; name those that are to be checked"
            )));
        }
    }
    Ok(files)
}

/// systemd's way to switch a unit off. It reads as an empty file.
fn is_mask(path: &Path) -> bool {
    path.read_link().is_ok_and(|target| target == Path::new("/dev/null"))
}
