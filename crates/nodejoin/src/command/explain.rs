use std::process::ExitCode;

use anyhow::anyhow;
use nodejoin_core::Cause;

use crate::cli::{Explain, ManualFormat};
use crate::output::{self, json, manual, markdown};

pub(crate) fn run(arguments: &Explain) -> anyhow::Result<ExitCode> {
    let cause = arguments.cause.as_deref().map(|id| id.parse::<Cause>().map_err(|_| unknown(id))).transpose()?;
    let causes = cause.as_ref().map_or(Cause::ALL, std::slice::from_ref);
    output::print(|out| match (arguments.format, cause) {
        (ManualFormat::Text, Some(cause)) => manual::page(out, cause),
        (ManualFormat::Text, None) => manual::index(out),
        (ManualFormat::Markdown, Some(cause)) => markdown::manual::page(out, cause),
        (ManualFormat::Markdown, None) => markdown::manual::catalogue(out),
        (ManualFormat::Json, _) => json::catalogue(out, causes),
    })?;
    Ok(ExitCode::SUCCESS)
}

fn unknown(id: &str) -> anyhow::Error {
    let wanted = id.to_lowercase();
    let word = wanted.rsplit('.').next().unwrap_or_default();
    let similar: Vec<_> =
        Cause::ALL.iter().map(|cause| cause.id()).filter(|known| word.len() > 2 && known.contains(word)).collect();
    if similar.is_empty() {
        anyhow!("there is no cause `{id}`; `nodejoin explain` lists them")
    } else {
        anyhow!("there is no cause `{id}`; did you mean {}?", similar.join(" or "))
    }
}
