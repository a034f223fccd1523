//! The loop: look, decide, save, act.

use std::collections::BTreeMap;
use std::time::Duration;

use crate::lease::{CALL_WINDOW, Tenure};
use crate::machine::{Machine, Next};
use crate::world::World;
use crate::{Call, Event, Options, Outcome, Port, Record, Trouble};

/// How many reads, or calls, may fail in a row.
const PATIENCE: u32 = 20;

/// What a run is to do.
#[derive(Clone, Debug)]
pub enum Intent {
    /// Start this roll.
    Begin(Box<Record>),
    /// Go on with the unfinished one.
    Resume,
    /// Undo the unfinished one.
    Abort,
}

/// A run that could not even stop in order. What it began is in the lease.
#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each variant means")]
pub enum Error {
    #[error("the group has no unfinished roll")]
    NoRoll,
    #[error("{0} is rolling this group")]
    Busy(String),
    #[error("another run took the roll over, or its lease was deleted")]
    LeaseLost,
    #[error(transparent)]
    Trouble(#[from] Trouble),
}

/// Works on a roll until it is done, restored or stopped. `holder` must be unique to this run.
pub fn run(port: &mut impl Port, holder: &str, intent: Intent, options: Options) -> Result<Outcome, Error> {
    let abort = matches!(intent, Intent::Abort);
    let mut tenure = match intent {
        Intent::Begin(record) => Tenure::create(port, holder, *record)?,
        Intent::Resume | Intent::Abort => Tenure::take(port, holder)?,
    };
    let mut machine = Machine::new(tenure.record().clone(), options, port.now());
    if abort {
        machine.abort();
    }
    let (mut failures, mut last_calls) = (0, Vec::new());
    loop {
        let world = look(port, &mut tenure, &machine, options.interval)?;

        if port.interrupted() {
            machine.interrupt();
        }
        let step = machine.step(&world);
        machine.events().for_each(|event| port.tell(event));
        if let Next::Diagnose(failure) = &step.next {
            port.diagnose(failure);
        }
        if step.calls.is_empty() && tenure.record() == machine.record() {
            tenure.renew(port)?;
        } else {
            tenure.save(port, machine.record())?;
        }
        match (act(port, &mut machine, &step.calls, world.ended + CALL_WINDOW, &mut failures), step.next) {
            (Ok(Made::All), Next::Finish(outcome)) => return finish(port, tenure, &machine, outcome),
            (Ok(Made::All), Next::Wait) => port.sleep(options.interval),
            // Something undoes our calls, such as a controller that removes annotations.
            (Ok(_), _) if step.calls == last_calls => port.sleep(options.interval),
            (Ok(_), _) => {}
            (Err(Trouble::Passing(error)), _) if failures < PATIENCE => {
                failures += 1;
                port.tell(Event::Retrying { error });
                port.sleep(backoff(options.interval, failures));
            }
            (Err(trouble), _) => {
                failures = 0;
                machine.refused(trouble)?;
            }
        }
        last_calls = step.calls;
    }
}

/// How much of a batch was made in time.
#[derive(PartialEq)]
enum Made {
    All,
    Part,
}

/// Stops at the first failure, since a later call may be safe only after an earlier one.
fn act(
    port: &mut impl Port,
    machine: &mut Machine,
    calls: &[Call],
    deadline: Duration,
    failures: &mut u32,
) -> Result<Made, Trouble> {
    for call in calls {
        if port.now() > deadline {
            return Ok(Made::Part);
        }
        let reply = port.call(call);
        let reply = machine.heard(call, reply, port.now());
        machine.events().for_each(|event| port.tell(event));
        reply?;
        *failures = 0;
    }
    machine.all_made(calls);
    Ok(Made::All)
}

fn finish(port: &mut impl Port, tenure: Tenure, machine: &Machine, outcome: Outcome) -> Result<Outcome, Error> {
    match outcome {
        Outcome::Stopped(_) => tenure.give_up(port, machine.record())?,
        Outcome::Done | Outcome::Restored(_) => tenure.delete(port)?,
    }
    Ok(outcome)
}

/// The nodes come last, since the invariant rests on how fresh they are.
fn look<P: Port>(port: &mut P, tenure: &mut Tenure, machine: &Machine, interval: Duration) -> Result<World, Error> {
    let mut pods = BTreeMap::new();
    for node in machine.draining() {
        pods.insert(node.to_owned(), read(port, tenure, interval, |port| port.pods(node))?);
    }
    let at = port.now();
    let group = read(port, tenure, interval, P::group)?;
    let nodes = read(port, tenure, interval, P::nodes)?;
    Ok(World { at, ended: port.now(), group, nodes, pods })
}

fn read<P: Port, T>(
    port: &mut P,
    tenure: &mut Tenure,
    interval: Duration,
    request: impl Fn(&mut P) -> Result<T, Trouble>,
) -> Result<T, Error> {
    for failures in 1..PATIENCE {
        match request(port) {
            Err(Trouble::Passing(error)) => port.tell(Event::Retrying { error }),
            result => return Ok(result?),
        }
        tenure.renew(port)?;
        port.sleep(backoff(interval, failures));
    }
    Ok(request(port)?)
}

/// Never so long that the lease would seem abandoned.
fn backoff(interval: Duration, failures: u32) -> Duration {
    (interval * failures).min(CALL_WINDOW)
}
