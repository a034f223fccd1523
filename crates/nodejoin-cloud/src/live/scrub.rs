//! Cuts a reply down to what is judged, and takes its secrets out, before it is kept.

use std::io::{Read, Write};
use std::sync::LazyLock;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use nodejoin_core::symbolic::UNKNOWN;
use nodejoin_core::{REDACTED, redact, redact_encoded};
use nodejoin_resources::snapshot::{list, text};
use regex::{Captures, Regex};
use serde_json::{Value, json};

const INSTANCE: &[&str] = &[
    "IamInstanceProfile.Arn",
    "ImageId",
    "InstanceId",
    "InstanceType",
    "LaunchTime",
    "MetadataOptions.HttpEndpoint",
    "Placement.AvailabilityZone",
    "Platform",
    "PrivateDnsName",
    "PublicIpAddress",
    "SecurityGroups.GroupId",
    "State.Name",
    "StateReason",
    "SubnetId",
    "Tags",
];

/// How the tags, labels and annotations that are judged start. The others may hold anything.
const KEYS: [&str; 12] = [
    "KubernetesCluster",
    "alpha.eksctl.io/",
    "aws:autoscaling:",
    "aws:ec2launchtemplate:",
    "eks.amazonaws.com/",
    "eks:",
    "k8s.io/role/",
    "karpenter.sh/",
    "kops.k8s.io/",
    "kube-aws:",
    "kubernetes.io/cluster/",
    "sigs.k8s.io/",
];

/// Far more than the 16 KB of any real user data unpack to.
const MOST_UNPACKED: u64 = 1 << 20;
const MOST_WRAPPINGS: u8 = 6;

/// Keeps `TOKEN=$(...)` from looking like a secret: it is none, and half a command would break the script.
const SHIELD: &str = "\u{e00f}";

/// Runs of base64 on one line or several, as in a MIME part or a file of a cloud-config.
static ENCODED: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[A-Za-z0-9+/]{40,}(?:\r?\n *[A-Za-z0-9+/]{40,})*(?:\r?\n *[A-Za-z0-9+/]+=*(?m:\r?$))?=*")
        .expect("the tests compile this pattern")
});

/// Only the values at these dotted `paths`, which lead through lists.
pub(super) fn pick(json: &Value, paths: &[&str]) -> Value {
    match json {
        Value::Array(items) => items.iter().map(|item| pick(item, paths)).collect(),
        Value::Object(fields) => {
            let field = |(name, value): (&String, &Value)| {
                let rest: Vec<_> = paths.iter().filter_map(|path| path.strip_prefix(name)?.strip_prefix('.')).collect();
                let value = if paths.contains(&&**name) {
                    Some(value.clone())
                } else {
                    (!rest.is_empty()).then(|| pick(value, &rest))
                };
                Some((name.clone(), value?))
            };
            fields.iter().filter_map(field).collect()
        }
        _ => Value::Null,
    }
}

pub(super) fn reply(call: &str, mut reply: Value) -> Value {
    match call {
        "ec2:DescribeInstances" => {
            let instances =
                list(&reply["Reservations"]).flat_map(|own| list(&own["Instances"])).map(|own| pick(own, INSTANCE));
            reply = json!({"Reservations": [{"Instances": instances.collect::<Value>()}]});
        }
        "ec2:GetConsoleOutput" => {
            reply["Output"] = String::from_utf8_lossy(
                &BASE64_STANDARD
                    .decode(text(&reply["Output"]).split_whitespace().collect::<String>())
                    .unwrap_or_default(),
            )
            .into();
        }
        "cloudtrail:LookupEvents" => {
            let events =
                list(&reply["Events"]).filter_map(|event| serde_json::from_str(text(&event["CloudTrailEvent"])).ok());
            let events = events.map(|event| pick(&event, &["eventTime", "eventName", "errorCode", "errorMessage"]));
            reply = json!({"Events": events.collect::<Value>()});
        }
        // Karpenter selects these by any tag.
        "ec2:DescribeSubnets" | "ec2:DescribeSecurityGroups" | "ec2:DescribeImages" => {
            drop_descriptions(&mut reply);
            walk(&mut reply, is_no_secret);
            return reply;
        }
        // `pick` has left only their selectors and settings.
        "kubernetes:ec2nodeclasses" | "kubernetes:nodepools" => {
            for own in reply["items"]
                .as_array_mut()
                .into_iter()
                .flatten()
                .filter_map(|class| class.pointer_mut("/spec/userData"))
            {
                *own = String::from_utf8_lossy(&script(text(own).as_bytes(), 0)).into();
            }
            return reply;
        }
        _ => {}
    }
    walk(&mut reply, |key, value| is_judged(key) && is_no_secret("", value));
    reply
}

fn drop_descriptions(json: &mut Value) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(drop_descriptions),
        Value::Object(fields) => {
            fields.remove("Description");
            fields.values_mut().for_each(drop_descriptions);
        }
        _ => {}
    }
}

fn is_judged(key: &str) -> bool {
    KEYS.iter().any(|start| key.starts_with(start))
}

fn is_no_secret(key: &str, value: &str) -> bool {
    !redact(&format!("{key}={value}")).contains(REDACTED)
}

fn walk(json: &mut Value, keeps_tag: fn(&str, &str) -> bool) {
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| walk(item, keeps_tag)),
        Value::Object(fields) => fields.retain(|name, value| {
            match (&**name, value) {
                ("configurationValues" | "connectorConfig", _) => return false,
                ("Tags", Value::Array(tags)) => tags.retain(|tag| keeps_tag(text(&tag["Key"]), text(&tag["Value"]))),
                ("tags" | "labels" | "annotations", Value::Object(tags)) => {
                    tags.retain(|key, value| keeps_tag(key, text(value)));
                }
                ("UserData", Value::String(encoded)) => *encoded = user_data(encoded),
                ("UserData", Value::Object(own)) => own.values_mut().for_each(|own| *own = user_data(text(own)).into()),
                (
                    "Output" | "log" | "message" | "Message" | "StatusMessage" | "errorMessage" | "Description"
                    | "VersionDescription" | "Cause",
                    Value::String(prose),
                ) => {
                    *prose = lines(&redact_encoded(prose));
                }
                (_, value) => walk(value, keeps_tag),
            }
            true
        }),
        _ => {}
    }
}

/// Line by line, so that a quote that is never closed takes no more than its line.
fn lines(prose: &str) -> String {
    let mut is_in_key = false;
    let line = |line: &str| {
        let was_in_key = is_in_key;
        is_in_key = if line.contains("PRIVATE KEY-----") { !line.contains("-----END") } else { was_in_key };
        if was_in_key { REDACTED.to_owned() } else { redact(line) }
    };
    prose.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

fn user_data(encoded: &str) -> String {
    let decoded = BASE64_STANDARD.decode(encoded.split_whitespace().collect::<String>());
    BASE64_STANDARD.encode(decoded.map_or_else(|_| UNKNOWN.into(), |bytes| script(&bytes, 0)))
}

/// Each secret becomes a hole, which the rules take for a value that is not known. All else stays as it is wrapped.
fn script(bytes: &[u8], depth: u8) -> Vec<u8> {
    if depth > MOST_WRAPPINGS {
        return UNKNOWN.into();
    }
    let mut unpacked = Vec::new();
    if MultiGzDecoder::new(bytes).take(MOST_UNPACKED).read_to_end(&mut unpacked).is_ok() && !bytes.is_empty() {
        let (clean, mut packer) =
            (script(&unpacked, depth + 1), GzEncoder::new(Vec::new(), flate2::Compression::best()));
        return if clean == unpacked {
            bytes.to_vec()
        } else {
            packer.write_all(&clean).and_then(|()| packer.finish()).unwrap_or_default()
        };
    }
    let original = String::from_utf8_lossy(bytes);
    let inner = ENCODED.replace_all(&original, |run: &Captures<'_>| {
        let decoded = BASE64_STANDARD.decode(run[0].split_whitespace().collect::<String>()).unwrap_or_default();
        let clean = script(&decoded, depth + 1);
        if clean == decoded { run[0].to_owned() } else { BASE64_STANDARD.encode(clean) }
    });
    let expansions = ["=$(", "=${", "=`", "=\"$(", "=\"${", "=\"`"];
    let shielded =
        expansions.iter().fold(inner.into_owned(), |text, start| text.replace(start, &format!("{SHIELD}{start}")));
    let clean = lines(&shielded).replace(SHIELD, "").replace(REDACTED, UNKNOWN);
    if clean == original { bytes.to_vec() } else { clean.into_bytes() }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn gzip(text: &str) -> Vec<u8> {
        let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::fast());
        packer.write_all(text.as_bytes()).unwrap();
        packer.finish().unwrap()
    }

    #[test]
    fn a_script_loses_its_secrets_and_keeps_its_commands() {
        let kept = "TOKEN=$(curl -X PUT http://imds/token)\nSECRET=\"$(cat /a)\"\n/etc/eks/bootstrap.sh lab\n";
        let clean = script(format!("DB_PASSWORD=hunter2\n{kept}").as_bytes(), 0);
        assert_eq!(String::from_utf8(clean).unwrap(), format!("DB_PASSWORD={UNKNOWN}\n{kept}"));
    }

    #[test]
    fn secrets_are_found_under_gzip_and_base64() {
        let file = BASE64_STANDARD.encode(gzip("# settings of an agent\nexport API_KEY=hunter2\n"));
        let clean = script(&gzip(&format!("#cloud-config\nwrite_files:\n- content: {file}\n  path: /a\n")), 0);
        let unpack = |bytes: &[u8]| std::io::read_to_string(MultiGzDecoder::new(bytes)).unwrap();
        let config = unpack(&clean);
        let (file, rest) = config.split_once("content: ").unwrap().1.split_once('\n').unwrap();
        assert_eq!(
            unpack(&BASE64_STANDARD.decode(file).unwrap()),
            format!("# settings of an agent\nexport API_KEY={UNKNOWN}\n")
        );
        assert_eq!(rest, "  path: /a\n");
    }

    #[test]
    fn a_console_loses_a_key_and_keeps_its_line_numbers() {
        let console = "a\n-----BEGIN EC PRIVATE KEY-----\nMHcCAQ\n-----END EC PRIVATE KEY-----\npassword: \"open\nb";
        let output = reply("ec2:GetConsoleOutput", json!({"Output": BASE64_STANDARD.encode(console)}));
        let lines: Vec<_> = text(&output["Output"]).lines().collect();
        assert_eq!((lines.len(), lines[2], lines[4], lines[5]), (6, REDACTED, "password: \"[redacted]", "b"));
    }

    #[test]
    fn a_rule_loses_its_description() {
        let group = |range| json!({"SecurityGroups": [{"IpPermissions": [{"IpRanges": [range]}]}]});
        let described = group(json!({"CidrIp": "10.0.0.0/8", "Description": "vendor, password hunter2"}));
        assert_eq!(reply("ec2:DescribeSecurityGroups", described), group(json!({"CidrIp": "10.0.0.0/8"})));
    }

    #[test]
    fn no_kind_of_reply_keeps_a_secret() {
        let encoded = BASE64_STANDARD.encode("#!/bin/sh\nexport PASSWORD=hunter2\n");
        let prose = format!("token  = \"hunter2\" https_proxy=bob:hunter2@proxy {encoded}");
        let tags = json!([{"Key": "eks:note", "Value": "password=hunter2"}]);
        let event = json!({"errorMessage": prose, "requestParameters": "hunter2"}).to_string();
        for (call, given) in [
            ("ec2:GetConsoleOutput", json!({"Output": BASE64_STANDARD.encode(&prose)})),
            ("ec2:DescribeSecurityGroups", json!({"SecurityGroups": [{"Description": prose, "Tags": tags}]})),
            ("autoscaling:DescribeScalingActivities", json!({"Activities": [{"StatusMessage": prose}]})),
            ("autoscaling:DescribeAutoScalingGroups", json!({"AutoScalingGroups": [{"Tags": tags}]})),
            ("cloudtrail:LookupEvents", json!({"Events": [{"CloudTrailEvent": event}]})),
            ("eks:DescribeAddon", json!({"addon": {"configurationValues": "hunter2"}})),
            ("logs:FilterLogEvents", json!({"events": [{"message": prose}]})),
            ("kubernetes:ec2nodeclasses", json!({"items": [{"spec": {"userData": prose}}]})),
        ] {
            let kept = reply(call, given).to_string();
            assert!(!kept.contains("hunter2") && !kept.contains(&encoded), "{call}: {kept}");
        }
    }

    #[test]
    fn only_the_tags_and_fields_that_are_judged_are_kept() {
        let tags = json!([{"Key": "db-password", "Value": "hunter2"}, {"Key": "eks:cluster-name", "Value": "lab"}]);
        let instance =
            json!({"InstanceId": "i-1", "KeyName": "alice", "State": {"Code": 16, "Name": "running"}, "Tags": tags});
        let kept = reply("ec2:DescribeInstances", json!({"Reservations": [{"Instances": [instance]}]}));
        assert_eq!(
            kept["Reservations"][0]["Instances"],
            json!([{"InstanceId": "i-1", "State": {"Name": "running"}, "Tags": [tags[1]]}])
        );
    }
}
