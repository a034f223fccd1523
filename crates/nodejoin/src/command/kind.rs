//! The files that quote logs or scripts and are no logs, each known by how it starts.

/// Enough for the keys that lead a document, and for the headline of a report, in UTF-16 too.
pub(super) const HEAD: usize = 2048;

/// Room for a prompt, or for the lines of a CI wrapper, above a document.
const FIRST_LINES: usize = 5;

/// With its keys sorted, as by `jq -S`, a document has its version near the end and starts with one of these.
const SORTED_SNAPSHOT: [&str; 3] =
    [r#"{"answers":{"autoscaling:"#, r#"{"answers":{"cloudtrail:"#, r#"{"answers":{"ec2:"#];
const SORTED_TERRAFORM: [&str; 7] = [
    r#"{"action_invocations":"#,
    r#"{"applyable":"#,
    r#"{"check_results":"#,
    r#"{"checks":[{"address":"#,
    r#"{"configuration":{"provider_config":"#,
    r#"{"configuration":{"root_module":"#,
    r#"{"lineage":"#,
];

const JSON_REPORT: [&str; 2] = [r#"{"schema":1,"verdict":"#, r#"{"$schema":"https://docs.oasis-open.org/sarif/"#];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Snapshot,
    /// A plan or a state.
    Terraform,
    /// Of an earlier run, in any format.
    Report,
}

impl Kind {
    pub(super) fn of(head: &[u8]) -> Option<Self> {
        let head = String::from_utf8_lossy(head);
        let json = json(&head);
        let starts_as = |starts: &[&str]| starts.iter().any(|start| json.starts_with(start));
        if starts_as(&JSON_REPORT) || is_report_for_people(&head) {
            Some(Self::Report)
        } else if json.contains(r#""nodejoin_snapshot":"#) || starts_as(&SORTED_SNAPSHOT) {
            Some(Self::Snapshot)
        } else {
            let is_binary_plan = head.starts_with("PK\x03\x04") && head.contains("tfplan");
            let is_document = json.contains(r#""terraform_version":"#) || starts_as(&SORTED_TERRAFORM);
            (is_binary_plan || is_document).then_some(Self::Terraform)
        }
    }
}

/// The JSON that `head` starts with, without white space. Empty if there is none.
fn json(head: &str) -> String {
    let above = head.lines().take(FIRST_LINES).position(|line| line.trim_start().starts_with('{'));
    above.into_iter().flat_map(|above| head.lines().skip(above)).flat_map(str::split_whitespace).collect()
}

fn is_report_for_people(head: &str) -> bool {
    let is_row_of_stages = |line: &str| {
        let names = line.split_whitespace().step_by(2).map(|name| name.trim_start_matches('`'));
        names.take(3).eq(["launch", "boot", "userdata"])
    };
    let is_page = head.starts_with("<!doctype html>") && head.contains("<title>nodejoin: ");
    let is_annotation = ["::error title=", "::warning title=", "::notice title="].iter().any(|it| head.starts_with(it));
    is_page || is_annotation || head.lines().take(FIRST_LINES).any(is_row_of_stages)
}
