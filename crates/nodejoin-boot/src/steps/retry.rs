use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{Pace, Setback, persist};
use crate::Error;

const POLL: Duration = Duration::from_millis(20);

/// Runs `command` until it succeeds. One run may take `timeout` at most.
pub fn retry(command: &[OsString], deadline: Duration, timeout: Option<Duration>) -> Result<(), Error> {
    let (program, arguments) = command.split_first().ok_or_else(|| Error::Unable("no command was given".to_owned()))?;
    // Its arguments may hold secrets, so only its name is ever shown.
    let name = Path::new(program).file_name().unwrap_or(program).display();
    let mut last_end = None;
    persist(deadline, Pace::BackingOff, |left| {
        let child = Command::new(program).args(arguments).spawn().map_err(Error::cannot("run", program))?;
        let limit = timeout.unwrap_or(left).min(left);
        let reason = match finish(child, limit).map_err(Error::cannot("wait for", program))? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => last_end.insert(format!("{name} ended with {status}")).clone(),
            // A run that the deadline cut short says less than the one before it.
            None => last_end.take().filter(|_| limit == left).unwrap_or(format!("{name} did not end in time")),
        };
        Err(Setback::Passing(reason))
    })
}

/// `None` if it had to be killed.
fn finish(mut child: Child, limit: Duration) -> io::Result<Option<ExitStatus>> {
    let start = Instant::now();
    while start.elapsed() < limit {
        if let Some(status) = child.try_wait()? {
            return Ok(Some(status));
        }
        thread::sleep(POLL);
    }
    child.kill()?;
    Ok(Some(child.wait()?).filter(ExitStatus::success))
}
