//! `why` and `check` on the saved snapshot, as it is and with its replies changed.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Outcome, check_files, gzip, nodejoin, repository, run_among, utf16, why};

const TIME_OUT: &str = "nodeadm[1620]: operation error EC2: DescribeInstances, Post \"https://ec2.us-east-1.amazonaws.com/\": dial tcp 52.46.0.1:443: i/o timeout\n";

/// Version 1 of the format. Two instances of `batch` have no route out, and the three of `web` are Ready.
struct Sample(Value);

impl Sample {
    fn new() -> Self {
        Self(serde_json::from_slice(&Self::bytes()).unwrap())
    }

    fn bytes() -> Vec<u8> {
        fs::read(repository().join("examples/snapshot.json")).unwrap()
    }

    fn each_reply(&mut self, call: &str, mut change: impl FnMut(&mut Value)) {
        self.0["answers"][call].as_object_mut().unwrap().values_mut().for_each(|answer| change(&mut answer["reply"]));
    }

    fn each_instance(&mut self, group: &str, mut change: impl FnMut(&mut Value)) {
        self.each_reply("ec2:DescribeInstances", |reply| {
            let instances = reply["Reservations"][0]["Instances"].as_array_mut().unwrap().iter_mut();
            instances.filter(|own| own["Tags"].to_string().contains(group)).for_each(&mut change);
        });
    }

    fn with_consoles(mut self, output: &str) -> Self {
        self.each_reply("ec2:GetConsoleOutput", |reply| reply["Output"] = output.into());
        self
    }

    /// The instances of `batch` started this many minutes before the snapshot.
    fn aged(mut self, minutes: i64) -> Self {
        let launched = self.0["taken_at"].as_i64().unwrap() - minutes * 60;
        self.each_instance("batch", |instance| instance["LaunchTime"] = launched.into());
        self
    }

    fn without_kubernetes(mut self) -> Self {
        self.0["answers"].as_object_mut().unwrap().retain(|call, _| !call.starts_with("kubernetes"));
        self.0["answers"]["kubernetes"] = json!({"": {"failed": "no usable kubeconfig"}});
        self
    }

    /// The id of the route table whose subnet is `web`'s, and of its NAT gateway.
    fn way_out(&self) -> (Value, Value) {
        let reply = self.0["answers"]["ec2:DescribeRouteTables"].as_object().unwrap().values().next().unwrap();
        let nat = |table: &Value| {
            table["Routes"].as_array().unwrap().iter().find_map(|route| route.get("NatGatewayId").cloned())
        };
        reply["reply"]["RouteTables"]
            .as_array()
            .unwrap()
            .iter()
            .find_map(|own| Some((own["RouteTableId"].clone(), nat(own)?)))
            .unwrap()
    }

    /// With its version first, as the tool writes it.
    fn text(&self) -> String {
        let mut rest = self.0.clone();
        let version = rest.as_object_mut().unwrap().remove("nodejoin_snapshot").unwrap();
        format!("{{\"nodejoin_snapshot\": {version}, {}", &rest.to_string()[1..])
    }

    fn why(&self) -> Outcome {
        why(&[("snapshot.json", self.text())])
    }
}

fn files_of(finding: &Value) -> Vec<&str> {
    let files = finding["evidence"].as_array().unwrap().iter().map(|line| line["file"].as_str().unwrap());
    files.map(|file| file.split(' ').next().unwrap()).take(2).collect()
}

#[test]
fn both_engines_make_one_finding() {
    let report = Sample::new().why().json();
    let roots: Vec<_> = report["findings"].as_array().unwrap().iter().filter(|own| own["role"] == "root").collect();
    assert_eq!((roots.len(), &roots[0]["cause"]), (1, &json!("network.aws-api")));
    assert_eq!(files_of(roots[0]), ["ec2:GetConsoleOutput", "ec2:DescribeRouteTables"]);
}

#[test]
fn it_is_read_however_it_was_saved() {
    let text = String::from_utf8(Sample::bytes()).unwrap();
    for bytes in [utf16(&text), text.replace('\n', "\r\n").into_bytes()] {
        assert_eq!(why(&[("a", &bytes)]).answer(), "network.aws-api");
        assert_eq!(check_files(&[("a", &bytes)], &["a"]).answer(), "network.aws-api");
    }
    assert_eq!(Outcome::of(nodejoin().args(["why", "-"]), &gzip(text.as_bytes())).status, 1);
}

#[test]
fn a_newer_or_damaged_one_is_refused() {
    let text = String::from_utf8(Sample::bytes()).unwrap();
    for (text, said) in
        [(text.replace("snapshot\": 1", "snapshot\": 2"), "newer nodejoin"), (text[..9000].to_owned(), "cut short")]
    {
        for outcome in [why(&[("a", &text)]), check_files(&[("a", &text)], &["a"])] {
            assert!(outcome.status == 2 && outcome.stderr.contains(said), "{}", outcome.stderr);
        }
    }
}

#[test]
fn a_booting_instance_fails_only_on_what_is_certain() {
    let unauthorized = crate::support::UNAUTHORIZED;
    for (minutes, console, answer) in [
        (1, "", "undetermined"),
        (1, unauthorized, "undetermined"),
        (1, TIME_OUT, "network.aws-api"),
        (10, "", "network.aws-api"),
        (10, unauthorized, "register.unauthorized"),
    ] {
        assert_eq!(Sample::new().aged(minutes).with_consoles(console).why().answer(), answer, "{minutes} {console}");
    }
}

#[test]
fn a_blocker_is_not_blamed_for_an_instance_that_may_have_joined_before_it() {
    let silent = |minutes| Sample::new().with_consoles("").without_kubernetes().aged(minutes).why().answer();
    assert_eq!([silent(30), silent(600)], ["network.aws-api", "undetermined"]);
}

#[test]
fn an_instance_that_was_scaled_in_is_no_failure_and_one_that_ec2_ended_is() {
    for (code, answer) in [("Client.UserInitiatedShutdown", "pass"), ("Client.InternalError", "launch.volume-key")] {
        let mut sample = Sample::new().with_consoles("");
        let reason = json!({"Code": code, "Message": format!("{code}: ended")});
        sample.each_instance("batch", |own| {
            (own["State"]["Name"], own["StateReason"]) = ("terminated".into(), reason.clone());
        });
        assert_eq!(sample.why().answer(), answer);
    }
}

#[test]
fn a_plan_fails_only_on_the_blockers_that_it_adds() {
    let sample = Sample::new();
    let (table, nat) = sample.way_out();
    let route =
        json!({"id": "r-1", "route_table_id": table, "destination_cidr_block": "0.0.0.0/0", "nat_gateway_id": nat});
    for (action, after, answer) in [("no-op", &route, "pass"), ("delete", &Value::Null, "network.aws-api")] {
        let resource = json!({"address": "aws_route.out", "mode": "managed", "type": "aws_route", "name": "out"});
        let (mut prior, mut change) = (resource.clone(), resource);
        (prior["values"], change["change"]) =
            (route.clone(), json!({"actions": [action], "before": route, "after": after}));
        let plan = json!({
            "format_version": "1.2",
            "terraform_version": "1.15.5",
            "planned_values": {},
            "prior_state": {"values": {"root_module": {"resources": [prior]}}},
            "resource_changes": [change],
        });
        let outcome = check_files(
            &[("plan.json", plan.to_string()), ("account.json", sample.text())],
            &["plan.json", "account.json"],
        );
        assert_eq!(outcome.answer(), answer);
        assert!(outcome.stdout.contains("so it is without this change too"));
    }
}

#[test]
fn logs_are_joined_with_a_plan_that_accounts_for_them() {
    let plan = repository().join("examples/terraform/plan.json");
    let with_plan =
        |log: &str| run_among(&[("log", log)], &["why", "--format", "json", "log", plan.to_str().unwrap()]).json();
    let joined = with_plan(TIME_OUT);
    assert!(joined["findings"][0]["message"].as_str().unwrap().contains("has no endpoint for ec2"));
    assert!(matches!(files_of(&joined["findings"][0])[..], ["log", source] if source.ends_with("main.tf")));
    // The missing endpoint is another service's.
    let apart = with_plan(&TIME_OUT.replace("EC2: DescribeInstances", "KMS: Decrypt").replace("ec2.", "kms."));
    assert_eq!((files_of(&apart["findings"][0]), &apart["findings"][1]["role"]), (vec!["log"], &json!("warning")));
    assert_eq!(Outcome::of(nodejoin().arg("why").arg(&plan), b"").status, 2);
}
