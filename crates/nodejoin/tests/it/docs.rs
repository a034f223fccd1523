//! The docs show what the binary prints.

use std::fs;

use crate::support::{Outcome, nodejoin, repository};

#[test]
fn the_list_of_causes_is_current() {
    let generated = Outcome::of(nodejoin().args(["explain", "--format", "markdown"]), b"").stdout;
    let written = fs::read_to_string(repository().join("docs/causes.md")).unwrap();
    assert!(written == generated, "run: cargo run -- explain --format markdown > docs/causes.md");
}

#[test]
fn the_readmes_transcript_is_current() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let transcript = readme.split_once("$ cargo run --release -- ").unwrap().1.split_once("```").unwrap().0;
    let (arguments, output) = transcript.split_once('\n').unwrap();
    assert_eq!(Outcome::of(nodejoin().args(arguments.split(' ')), b"").stdout, output);
}
