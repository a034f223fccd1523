//! The docs show what the binary prints.

use std::fs;

use crate::support::{Outcome, nodejoin, repository};

#[test]
fn the_list_of_causes_is_current() {
    let generated = Outcome::of(nodejoin().args(["explain", "--format", "markdown"]), b"").stdout;
    let written = fs::read_to_string(repository().join("docs/causes.md")).unwrap();
    assert!(written == generated, "run: cargo run -- explain --format markdown > docs/causes.md");
}

#[cfg(feature = "cloud")]
#[test]
fn the_iam_policy_allows_the_calls_and_no_more() {
    let page = fs::read_to_string(repository().join("docs/aws.md")).unwrap();
    let policy: serde_json::Value =
        serde_json::from_str(page.split_once("```json").unwrap().1.split_once("```").unwrap().0).unwrap();
    let mut calls: Vec<_> = nodejoin_cloud::aws::reads::ALL.iter().map(nodejoin_cloud::aws::Read::name).collect();
    calls.sort();
    assert_eq!(policy["Statement"][0]["Action"], serde_json::json!(calls));
}

#[test]
fn the_transcript_of_a_snapshot_is_current() {
    let page = fs::read_to_string(repository().join("docs/aws.md")).unwrap();
    let transcript = page.split_once("$ nodejoin why examples/snapshot.json\n").unwrap().1.split_once("```").unwrap().0;
    assert!(Outcome::of(nodejoin().args(["why", "examples/snapshot.json"]), b"").stdout.starts_with(transcript));
}

#[test]
fn the_readmes_transcript_is_current() {
    let readme = fs::read_to_string(repository().join("README.md")).unwrap();
    let transcript = readme.split_once("$ cargo run --release -- ").unwrap().1.split_once("```").unwrap().0;
    let (arguments, output) = transcript.split_once('\n').unwrap();
    assert_eq!(Outcome::of(nodejoin().args(arguments.split(' ')), b"").stdout, output);
}
