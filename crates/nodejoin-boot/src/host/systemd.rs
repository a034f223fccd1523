//! systemd, through `systemctl`, whose options here are all in version 219.

use std::process::Command;

use crate::Error;
use crate::decide::units::{PROPERTIES, Unit};

pub(crate) fn systemctl(arguments: &[&str]) -> Result<String, Error> {
    let output = Command::new("systemctl").args(arguments).output().map_err(Error::cannot("run", "systemctl"))?;
    if !output.status.success() {
        let complaint = String::from_utf8_lossy(&output.stderr);
        let verb = arguments.first().unwrap_or(&"");
        return Err(Error::Unable(format!("systemctl {verb}: {}", complaint.lines().next().unwrap_or("it failed"))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

/// One unit for each name, whether or not it exists.
pub(crate) fn show(names: &[String]) -> Result<Vec<Unit>, Error> {
    let mut arguments = vec!["show", "--property", PROPERTIES, "--"];
    arguments.extend(names.iter().map(String::as_str));
    let units: Vec<_> = systemctl(&arguments)?.split_terminator("\n\n").map(Unit::parse).collect();
    if units.len() != names.len() {
        return Err(Error::Unable(format!("systemctl does not show one unit for each of {}", names.join(", "))));
    }
    Ok(units)
}

/// `start` does nothing to a unit that has come up meanwhile. `reset-failed` lifts the start limit.
pub(crate) fn revive(unit: &str) -> Result<(), Error> {
    // It fails for an inactive unit that systemd has unloaded, which has no limit left to lift.
    let _ = systemctl(&["reset-failed", "--", unit]);
    systemctl(&["start", "--no-block", "--job-mode=fail", "--", unit]).map(drop)
}

/// The line that `systemctl status` shows.
pub(crate) fn set_status(status: &str) {
    // It is a courtesy, and there is no one to tell when run by hand.
    let _ = sd_notify::notify(&[sd_notify::NotifyState::Status(status)]);
}
