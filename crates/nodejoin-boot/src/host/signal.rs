//! Tells CloudFormation or a lifecycle hook how the boot ended, once.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nodejoin_cloud::own::{self, Listener};

use super::{RUNTIME_FOLDER, say, write_atomically};
use crate::Error;
use crate::steps::{Pace, Setback, persist};

/// Whoever waits for the signal has a time-out of its own, so there is no use in trying for ever.
const DEADLINE: Duration = Duration::from_mins(5);

pub(crate) fn send(listener: &Listener, is_ready: bool) -> Result<(), Error> {
    let receipt = receipt(listener);
    let outcome = persist(DEADLINE, Pace::BackingOff, |left| {
        let instance = own::instance_id(left)?;
        // An image that was made from a node has that node's receipt.
        if fs::read_to_string(&receipt).is_ok_and(|told| told == instance) {
            return Ok(());
        }
        match own::report(listener, &instance, is_ready, left) {
            Ok(()) => {
                say(&format!("told {listener} that the node {}", if is_ready { "joined" } else { "did not join" }));
            }
            // As after a reboot, or when a group grows outside a stack's update.
            Err(error) if error.is_unawaited() => say(&format!("{listener} does not wait for this node: {error}")),
            Err(error) => return Err(Setback::from(error)),
        }
        if let Err(error) = write_atomically(&receipt, instance.as_bytes(), 0o644) {
            say(&error.to_string());
        }
        Ok(())
    });
    outcome.map_err(|error| Error::Unable(format!("{listener} was not told: {error}")))
}

/// A stack hears of an instance once. A launch hook waits again when the instance leaves a warm pool.
fn receipt(listener: &Listener) -> PathBuf {
    match listener {
        Listener::Stack { .. } => "/var/lib/nodejoin/told-stack".into(),
        Listener::LifecycleHook(_) => Path::new(RUNTIME_FOLDER).join("told-hook"),
    }
}
