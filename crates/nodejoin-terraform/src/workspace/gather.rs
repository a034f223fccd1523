//! Turns the paths that were given into documents, each with its sources.

use std::io::{self, Cursor, Read};
use std::path::{Path, PathBuf};

use foldhash::HashMap;

use super::binary::{self, BinaryPlan};
use super::document::Document;
use super::files::{self, MAX_DOCUMENT, Text};
use super::format::{self, Content};
use super::sources::{self, Sources};
use super::{Problem, ReadError, Workspace};

const STDIN: &str = "-";

#[derive(Default)]
struct Gathered {
    documents: Vec<Found>,
    binaries: Vec<BinaryPlan>,
    other_json: Vec<(String, serde_json::Value)>,
    /// The folders in which sources were seen.
    source_folders: Vec<PathBuf>,
    /// What to say of a folder's file if nothing better turns up.
    near_miss: Option<ReadError>,
    seen: Vec<PathBuf>,
}

struct Found {
    document: Document,
    folder: PathBuf,
    packed: Option<Sources>,
}

pub(super) fn read(paths: &[PathBuf]) -> Result<Workspace, ReadError> {
    let mut gathered = Gathered::default();
    for path in paths {
        if path == Path::new(STDIN) {
            gathered.add_given(path, io::stdin().lock())?;
        } else if path.is_dir() {
            gathered.add_folder(path)?;
        } else if sources::is_source(path) && path.is_file() {
            gathered.source_folders.push(files::folder_of(path));
        } else {
            gathered.add_given(path, files::open(path)?)?;
        }
    }
    gathered.decode_binaries()?;
    if gathered.documents.is_empty() {
        let problem = if gathered.source_folders.is_empty() { Problem::NothingReadable } else { Problem::OnlySources };
        let names: Vec<_> = paths.iter().map(|path| files::name_of(path)).collect();
        return Err(gathered.near_miss.unwrap_or_else(|| ReadError::new(&names.join(", "), problem)));
    }
    gathered.finish()
}

impl Gathered {
    fn add_given(&mut self, path: &Path, stream: impl Read) -> Result<(), ReadError> {
        match self.add(path, stream)? {
            Some(problem) => Err(ReadError::new(&files::name_of(path), problem)),
            None => Ok(()),
        }
    }

    fn add_folder(&mut self, folder: &Path) -> Result<(), ReadError> {
        for path in files::list(folder).map_err(|error| ReadError::new(&files::name_of(folder), error))? {
            let name = files::name_of(&path);
            if sources::is_source(&path) {
                self.source_folders.push(folder.to_owned());
            } else if !files::has_extension(&path, &["backup", "bak"]) && !name.ends_with(".tfvars.json") {
                // A folder holds much else, so only a file whose name promises a plan or state must be readable.
                let must_be_readable = files::has_extension(&path, &["json", "tfstate", "tfplan"])
                    || path.file_name().is_some_and(|name| name == "tfplan" || name == "plan.bin");
                match files::open(&path).and_then(|file| self.add(&path, file)) {
                    Err(error) if must_be_readable || matches!(error.problem, Problem::Errored) => return Err(error),
                    Ok(None | Some(Problem::NothingReadable)) | Err(_) => {}
                    Ok(Some(problem)) => self.near_miss = Some(ReadError::new(&name, problem)),
                }
            }
        }
        Ok(())
    }

    /// Takes in one file, or says why there is nothing in it to take.
    fn add(&mut self, path: &Path, stream: impl Read) -> Result<Option<Problem>, ReadError> {
        let identity = path.canonicalize().unwrap_or_else(|_| path.to_owned());
        if self.seen.contains(&identity) {
            return Ok(None);
        }
        self.seen.push(identity);
        let name = files::name_of(path);
        let bytes = files::read_bytes(&name, stream, MAX_DOCUMENT)?;
        if bytes.starts_with(binary::MAGIC) {
            let Some(plan) = BinaryPlan::read(path, Cursor::new(bytes))? else {
                return Ok(Some(Problem::NothingReadable));
            };
            self.binaries.push(plan);
            return Ok(None);
        }
        match format::parse(&Text::read(&name, Cursor::new(bytes), MAX_DOCUMENT)?)? {
            Content::Document(document) => {
                self.documents.push(Found { document: *document, folder: files::folder_of(path), packed: None });
            }
            Content::OtherJson(json) => self.other_json.push((name, json)),
            Content::Unusable(problem) => return Ok(Some(problem)),
        }
        Ok(None)
    }

    fn decode_binaries(&mut self) -> Result<(), ReadError> {
        for plan in std::mem::take(&mut self.binaries) {
            if let Some(twin) = self.documents.iter_mut().find(|found| plan.is_twin(&found.document, &found.folder)) {
                twin.packed = Some(plan.into_sources());
            } else if plan.path == Path::new(STDIN) {
                return Err(ReadError::new(STDIN, Problem::PipedBinary));
            } else {
                let (document, folder) = (plan.show()?, files::folder_of(&plan.path));
                self.documents.push(Found { document, folder, packed: Some(plan.into_sources()) });
            }
        }
        Ok(())
    }

    fn finish(mut self) -> Result<Workspace, ReadError> {
        self.documents.sort_by_key(|found| !found.document.is_plan());
        let mut kept: Vec<Found> = Vec::new();
        for found in self.documents {
            if found.document.is_plan() || !kept.iter().any(|earlier| earlier.supersedes(&found)) {
                kept.push(found);
            }
        }
        let attach = |Found { mut document, folder, packed }| {
            let elsewhere = self.source_folders.first().filter(|_| document.is_plan() && !sources::are_in(&folder));
            document.attach(packed.unwrap_or_else(|| Sources::in_folder(elsewhere.cloned().unwrap_or(folder))))?;
            Ok(document)
        };
        let documents = kept.into_iter().map(attach).collect::<Result<_, ReadError>>()?;
        Ok(Workspace { documents, other_json: self.other_json })
    }
}

impl Found {
    /// Whether `state` is of the same configuration. Separate ones may well share a few addresses.
    fn supersedes(&self, state: &Self) -> bool {
        let ids: HashMap<_, _> =
            self.document.instances.iter().map(|instance| (&instance.address, instance.values.entry("id"))).collect();
        let plan = self.document.plan.as_ref().filter(|_| self.folder == state.folder);
        let managed = || state.document.instances.iter().filter(|instance| !instance.is_data());
        let shared = managed().filter(|instance| match plan {
            Some(plan) => ids.contains_key(&instance.address) || plan.vacated.contains(&instance.address),
            None => ids.get(&instance.address) == Some(&instance.values.entry("id")),
        });
        shared.count() * 2 > managed().count()
    }
}
