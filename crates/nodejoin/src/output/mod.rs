//! One file for each output format.

pub(crate) mod json;
mod layout;
pub(crate) mod manual;
pub(crate) mod markdown;
pub(crate) mod terminal;

use std::io::{self, Write};

use anyhow::Context;

/// Prints what `render` writes. Colour survives only on a terminal, and not under `NO_COLOR`.
pub(crate) fn print(render: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> anyhow::Result<()> {
    let mut text = Vec::new();
    render(&mut text)?;
    match anstream::stdout().write_all(&text) {
        // `head` has seen enough; the exit status still tells the verdict.
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome.context("cannot write to standard output"),
    }
}
