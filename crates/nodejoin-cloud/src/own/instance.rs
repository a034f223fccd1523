//! Instance metadata, KMS, and those that wait for a boot to end.

use std::time::Duration;
use std::{env, fmt};

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use serde_json::{Value, json};

use crate::aws::{self, AUTO_SCALING, AwsOptions, CLOUD_FORMATION, ErrorKind, KMS, Read, Write, Writer};
use crate::{block_on, root_cause};

const DECRYPT: Write = KMS.write("Decrypt").idempotent();
const SIGNAL: Write = CLOUD_FORMATION.write("SignalResource").idempotent();
const COMPLETE: Write = AUTO_SCALING.write("CompleteLifecycleAction").idempotent();
const MEMBERSHIP: Read = AUTO_SCALING.read("DescribeAutoScalingInstances");

/// In seconds. Short, so that the end of an outage is noticed soon.
const CALL_TIMEOUT: u64 = 6;

/// Why one try failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A call failed.
    #[error(transparent)]
    Call(#[from] aws::Error),
    /// Something did not answer, or not yet as it should.
    #[error("{0}")]
    NoAnswer(String),
    /// The environment forbids asking for the instance's id.
    #[error("AWS_EC2_METADATA_DISABLED is set, so the instance's id cannot be had")]
    MetadataDisabled,
}

impl Error {
    /// Whether a later try could succeed. A new role or grant takes some seconds to work.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Call(error) => !matches!(error.kind, ErrorKind::Rejected | ErrorKind::NotFound),
            Self::NoAnswer(_) => true,
            Self::MetadataDisabled => false,
        }
    }

    /// Whether the stack or hook answered that it expects no word of this instance.
    pub fn is_unawaited(&self) -> bool {
        let says_so = |message: &str| {
            ["No active Lifecycle Action", "cannot be signaled"].iter().any(|words| message.contains(words))
        };
        matches!(self, Self::Call(error) if says_so(&error.message))
    }
}

/// Who waits to hear how a boot ended.
#[derive(Clone, Debug)]
pub enum Listener {
    /// A resource with a creation or update policy.
    Stack {
        /// The stack's name or id.
        stack: String,
        /// The resource's logical id.
        resource: String,
    },
    /// A launch hook of the instance's group, by name.
    LifecycleHook(String),
}

impl fmt::Display for Listener {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Stack { stack, resource } => write!(f, "{resource} of the stack {stack}"),
            Self::LifecycleHook(hook) => write!(f, "the lifecycle hook {hook}"),
        }
    }
}

/// From instance metadata.
pub fn instance_id(limit: Duration) -> Result<String, Error> {
    // The SDK's providers heed this, but its client does not.
    if env::var("AWS_EC2_METADATA_DISABLED").is_ok_and(|value| value.eq_ignore_ascii_case("true")) {
        return Err(Error::MetadataDisabled);
    }
    one_try("instance metadata", limit, async {
        let id = aws_config::imds::Client::builder().build().get("/latest/meta-data/instance-id").await;
        id.map(String::from).map_err(|error| Error::NoAnswer(format!("instance metadata: {}", root_cause(&error))))
    })
}

/// A symmetric key needs no id: the ciphertext names it.
pub fn decrypt(ciphertext: &[u8], limit: Duration) -> Result<Vec<u8>, Error> {
    one_try("kms:Decrypt", limit, async {
        let reply = connect().await?.write(&DECRYPT, &json!({"CiphertextBlob": STANDARD.encode(ciphertext)})).await?;
        let plaintext = reply["Plaintext"].as_str().and_then(|base64| STANDARD.decode(base64).ok());
        plaintext.ok_or_else(|| Error::NoAnswer("kms:Decrypt: the reply is not AWS's".to_owned()))
    })
}

/// Says whether `instance` joined.
pub fn report(listener: &Listener, instance: &str, has_joined: bool, limit: Duration) -> Result<(), Error> {
    one_try("AWS", limit, async {
        let aws = connect().await?;
        match listener {
            Listener::Stack { stack, resource } => {
                let status = if has_joined { "SUCCESS" } else { "FAILURE" };
                let signal =
                    json!({"StackName": stack, "LogicalResourceId": resource, "UniqueId": instance, "Status": status});
                aws.write(&SIGNAL, &signal).await?
            }
            Listener::LifecycleHook(hook) => {
                let action = json!({
                    "AutoScalingGroupName": group_of(&aws, instance).await?,
                    "LifecycleHookName": hook,
                    "InstanceId": instance,
                    "LifecycleActionResult": if has_joined { "CONTINUE" } else { "ABANDON" },
                });
                aws.write(&COMPLETE, &action).await?
            }
        };
        Ok(())
    })
}

/// User data cannot name the group, which refers to its launch template.
async fn group_of(aws: &Writer, instance: &str) -> Result<Value, Error> {
    let reply = aws.read(&MEMBERSHIP, &json!({"InstanceIds": [instance]})).await?;
    let name = reply.pointer("/AutoScalingInstances/0/AutoScalingGroupName").cloned();
    name.ok_or_else(|| Error::NoAnswer(format!("{instance} is in no Auto Scaling group")))
}

async fn connect() -> Result<Writer, aws::Error> {
    Writer::connect(&AwsOptions { call_timeout: CALL_TIMEOUT, ..AwsOptions::default() }).await
}

fn one_try<T>(whom: &str, limit: Duration, work: impl Future<Output = Result<T, Error>>) -> Result<T, Error> {
    let outcome = block_on(async { tokio::time::timeout(limit, work).await });
    let outcome = outcome.map_err(|error| Error::NoAnswer(format!("cannot call {whom}: {error}")))?;
    outcome.map_err(|_| Error::NoAnswer(format!("{whom}: no reply in time")))?
}
