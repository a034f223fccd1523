//! `check --fix` and `--diff` on files.
#![cfg(unix)]

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use tempfile::TempDir;

use crate::support::{Outcome, nodejoin};

const KUBELET: &str =
    "# ours\n[Service]\n\tExecStartPre=/sbin/iptables -F\nExecStart=/usr/bin/kubelet\nRestart=always\nRestartSec=5\n";
const STEP: &str = "[Unit]\nBefore=kubelet.service\n[Service]\nType=oneshot\nExecStart=/usr/bin/aws kms decrypt\n\
                    [Install]\nRequiredBy=kubelet.service\n";

fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, text) in files {
        fs::write(folder.path().join(name), text).unwrap();
    }
    folder
}

fn check(folder: &TempDir, arguments: &[&str]) -> Outcome {
    Outcome::of(nodejoin().args(["check", ".", "--fail-on", "warning"]).args(arguments).current_dir(folder), b"")
}

fn read(folder: &TempDir, name: &str) -> String {
    fs::read_to_string(folder.path().join(name)).unwrap()
}

#[test]
fn fix_keeps_marks_line_ends_and_modes_and_is_done_after_one_run() {
    let saved = format!("\u{feff}{}", KUBELET.replace('\n', "\r\n"));
    let folder = folder(&[("kubelet.service", &saved)]);
    let path = folder.path().join("kubelet.service");
    fs::set_permissions(&path, Permissions::from_mode(0o640)).unwrap();
    for note in ["mended in ./kubelet.service", "nothing was changed"] {
        let outcome = check(&folder, &["--fix"]);
        assert!(outcome.status == 0 && outcome.stderr.contains(note), "{}", outcome.stderr);
        assert_eq!(read(&folder, "kubelet.service"), saved.replace("iptables", "iptables -w"));
    }
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn diff_writes_nothing_and_shows_no_secret() {
    let text = KUBELET.replace("[Service]\n", "[Service]\nEnvironment=PASSWORD=hunter2\n");
    let folder = folder(&[("kubelet.service", &text)]);
    let outcome = check(&folder, &["--diff"]);
    let diff = "--- ./kubelet.service\n+++ ./kubelet.service\n@@ -3,3 +3,3 @@\n Environment=PASSWORD=[redacted]\n\
                -\tExecStartPre=/sbin/iptables -F\n+\tExecStartPre=/sbin/iptables -w -F\n ExecStart=/usr/bin/kubelet\n";
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, diff));
    assert_eq!(read(&folder, "kubelet.service"), text);
}

#[test]
fn an_installed_requirement_has_its_link_moved() {
    let folder = folder(&[("kubelet.service", KUBELET), ("step.service", STEP)]);
    let requires = folder.path().join("kubelet.service.requires");
    fs::create_dir(&requires).unwrap();
    symlink("../step.service", requires.join("step.service")).unwrap();
    assert_eq!(check(&folder, &["--fix"]).status, 0);
    assert_eq!(requires.read_dir().unwrap().count(), 0);
    assert!(read(&folder, "kubelet.service.wants/step.service").contains("WantedBy=kubelet.service"));
    assert!(read(&folder, "kubelet.service").contains("\tExecStartPre=/bin/systemctl start step.service\n\tExec"));
}

#[test]
fn links_and_ignored_causes_are_not_written() {
    let (outside, inside) = (folder(&[("kubelet.service", KUBELET)]), folder(&[]));
    symlink(outside.path().join("kubelet.service"), inside.path().join("kubelet.service")).unwrap();
    let outcome = check(&inside, &["--fix"]);
    assert!(outcome.status == 1 && outcome.stderr.contains("not mended: ./kubelet.service: it is a link"));
    assert_eq!(check(&outside, &["--fix", "--ignore", "services.iptables-lock"]).status, 0);
    assert_eq!(read(&outside, "kubelet.service"), KUBELET);
}

#[test]
fn a_link_to_nothing_masks_the_kubelet() {
    let folder = folder(&[]);
    symlink("/dev/null", folder.path().join("kubelet.service")).unwrap();
    assert_eq!(check(&folder, &["--format", "json"]).answer(), "services.dependency-dead");
}

#[test]
fn a_fix_whose_link_cannot_be_moved_changes_nothing() {
    for obstacle in ["kubelet.service.wants", "kubelet.service.wants/step.service"] {
        let folder = folder(&[("kubelet.service", KUBELET), ("step.service", STEP)]);
        let (requires, path) = (folder.path().join("kubelet.service.requires"), folder.path().join(obstacle));
        fs::create_dir(&requires).unwrap();
        symlink("../step.service", requires.join("step.service")).unwrap();
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "# ours\n").unwrap();
        assert!(check(&folder, &["--fix"]).stderr.contains("something is in the way"));
        assert_eq!([read(&folder, obstacle), read(&folder, "step.service")], ["# ours\n", STEP]);
    }
}

#[test]
fn the_headline_names_a_unit_as_what_it_is() {
    let outcome = check(&folder(&[("kubelet.service", "")]), &[]);
    assert!(outcome.stdout.starts_with("kubelet.service: nodes will not join\n"), "{}", outcome.stdout);
}
