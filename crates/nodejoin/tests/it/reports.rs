//! Output quoted in public bug reports, each with its label. `tests/reports/README.md` describes them.

use std::fs;
use std::path::Path;

use serde::Deserialize;

use crate::support::{Files, why};

#[derive(Deserialize)]
struct Label {
    verdict: String,
    or_verdict: Option<String>,
    causes: Vec<String>,
    #[serde(default)]
    mentions: Vec<String>,
}

/// Each report's name and files.
pub(crate) fn reports() -> Vec<(String, Files)> {
    let sorted = |folder: &Path| {
        let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths.into_iter().map(|path| (path.file_name().unwrap().display().to_string(), path))
    };
    let files =
        |report: &Path| sorted(&report.join("input")).map(|(name, path)| (name, fs::read(path).unwrap())).collect();
    sorted(Path::new("tests/reports"))
        .filter(|(_, path)| path.is_dir())
        .map(|(name, path)| (name, files(&path)))
        .collect()
}

#[test]
fn every_report_gets_its_label() {
    let mut mistakes = Vec::new();
    for (name, files) in reports() {
        let label: Label =
            toml::from_str(&fs::read_to_string(format!("tests/reports/{name}/case.toml")).unwrap()).unwrap();
        let outcome = why(&files);
        let (answer, findings) = (outcome.answer(), outcome.json()["findings"].to_string().to_lowercase());
        let unnamed: Vec<_> = label.mentions.iter().filter(|name| !findings.contains(&name.to_lowercase())).collect();
        let is_right = (label.causes.contains(&answer) || answer == label.verdict) && unnamed.is_empty();
        if !is_right && label.or_verdict != Some(answer.clone()) {
            mistakes
                .push(format!("{name}: {answer}, not {} {:?}; does not name {unnamed:?}", label.verdict, label.causes));
        }
    }
    assert!(mistakes.is_empty(), "{}", mistakes.join("\n"));
}
