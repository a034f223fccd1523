use std::ffi::OsString;
use std::path::Path;
use std::process::{Child, Command, ExitStatus};
use std::time::{Duration, Instant};
use std::{io, thread};

use super::{Pace, Setback, persist};
use crate::Error;

const POLL: Duration = Duration::from_millis(20);
/// How much longer than the last run the next may be expected to take.
const SPARE: Duration = Duration::from_secs(1);

/// Runs `command` until it succeeds. One run may take `timeout` at most.
pub fn retry(command: &[OsString], deadline: Duration, timeout: Option<Duration>) -> Result<(), Error> {
    let (program, arguments) = command.split_first().ok_or_else(|| Error::Unable("no command was given".to_owned()))?;
    // Its arguments may hold secrets, so only its name is ever shown.
    let name = Path::new(program).file_name().unwrap_or(program).display();
    let mut last_end: Option<(String, Duration)> = None;
    persist(deadline, Pace::BackingOff, |left| {
        // A run that is sure to be killed halfway does more harm than none.
        if let Some((reason, _)) = last_end.as_ref().filter(|(_, took)| left < *took + SPARE) {
            return Err(Setback::Passing(reason.clone()));
        }
        let (start, limit) = (Instant::now(), timeout.unwrap_or(left).min(left));
        let child = Command::new(program).args(arguments).spawn().map_err(Error::cannot("run", program))?;
        let reason = match finish(child, limit).map_err(Error::cannot("wait for", program))? {
            Some(status) if status.success() => return Ok(()),
            Some(status) => last_end.insert((format!("{name} ended with {status}"), start.elapsed())).0.clone(),
            // A run that the deadline cut short says less than the one before it.
            None => match last_end.take() {
                Some((reason, _)) if limit == left => reason,
                _ => format!("{name} did not end in time"),
            },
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
