//! Takes the secrets out of logs and user data.
//!
//! User data is still to be judged, so each secret becomes a hole, which the rules take for a value that is not known.
//! All else stays as it is wrapped.

#[cfg(test)]
mod tests;

use std::io::{Read, Write};
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_PAD_INDIFFERENT as BASE64;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use nodejoin_core::symbolic::UNKNOWN;
use nodejoin_core::{REDACTED, redact, redact_encoded};
use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, percent_encode};
use regex::{Captures, Regex};

/// Far more than the 16 KB of any real user data unpack to.
const MOST_UNPACKED: usize = 1 << 20;
const MOST_WRAPPINGS: u8 = 12;

const GZIP: &[u8] = b"\x1f\x8b";
/// How zip, xz, bzip2 and zstd start. Nothing that is judged lies in them.
const UNOPENED: [&[u8]; 4] = [b"PK\x03\x04", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd"];

/// Keeps `TOKEN=$(...)` from looking like a secret: it is none, and half a command would break the script.
const SHIELD: &str = "\u{e00f}";
const EXPANSIONS: [&str; 6] = ["=$(", "=${", "=`", "=\"$(", "=\"${", "=\"`"];

/// The ways in which one text holds another, each with a group for what is held. They are searched for together, since
/// a part of one may look like another, and damaged.
static WRAPPINGS: LazyLock<Regex> = LazyLock::new(|| {
    let wrappings = r#"(?mRx)
          (?<string> " (?: [^"\\\n] | \\. )* " )
        | 'data: [^\s,"']* , (?<quoted_url> [^\s']+ )
        | data: [^\s,"']* , (?<url> [^\s"\\]+ )
        | (?<lines> (?: [A-Za-z0-9+/]{40,} \r?\n \x20* )+ [A-Za-z0-9+/]+ =* ) (?: \x20* $ | ["'] )
        | (?<word> [A-Za-z0-9+/]{10,} =* )"#;
    Regex::new(wrappings).expect("the tests compile this pattern")
});

/// Gives the text that takes the place of what is held, if that has a secret.
type Rewrap = fn(&str, u8) -> Option<String>;

const REWRAPS: [(&str, Rewrap); 5] = [
    ("string", string),
    ("quoted_url", url_content),
    ("url", url_content),
    ("lines", base64_run),
    ("word", base64_run),
];

/// A log or a message without its secrets, and with all its lines.
pub(super) fn in_prose(prose: &str) -> String {
    by_line(&redact_encoded(prose))
}

/// User data in base64, as EC2 gives it.
pub(super) fn in_user_data(encoded: &str) -> String {
    BASE64.encode(decode(encoded).map_or_else(|| UNKNOWN.into(), |bytes| clean(&bytes, 0).unwrap_or(bytes)))
}

/// User data as text.
pub(super) fn in_script(script: &str) -> String {
    clean_text(script, 0).unwrap_or_else(|| script.to_owned())
}

/// A quote that is never closed takes no more than its line.
fn by_line(text: &str) -> String {
    let mut is_in_key = false;
    let line = |line: &str| {
        let was_in_key = is_in_key;
        if line.contains("PRIVATE KEY") && line.contains("-----") {
            is_in_key = line.rfind("-----BEGIN") > line.rfind("-----END");
        }
        if was_in_key { REDACTED.to_owned() } else { redact(line) }
    };
    text.split('\n').map(line).collect::<Vec<_>>().join("\n")
}

/// `None` if `bytes` can stay as they are.
fn clean(bytes: &[u8], depth: u8) -> Option<Vec<u8>> {
    if let Some(start) = UNOPENED.iter().find(|start| bytes.starts_with(start)) {
        return Some(start.to_vec());
    }
    if !bytes.starts_with(GZIP) || depth > MOST_WRAPPINGS {
        return clean_text(&String::from_utf8_lossy(bytes), depth).map(String::into_bytes);
    }
    let mut unpacked = Vec::new();
    let outcome = MultiGzDecoder::new(bytes).take(MOST_UNPACKED as u64).read_to_end(&mut unpacked);
    match outcome {
        // What precedes the damage could still be unpacked. The first bytes alone show the rules that it is damaged.
        Err(_) => Some(GZIP.to_vec()),
        Ok(MOST_UNPACKED) => Some(UNKNOWN.into()),
        Ok(_) => {
            let mut packer = GzEncoder::new(Vec::new(), flate2::Compression::best());
            Some(packer.write_all(&clean(&unpacked, depth + 1)?).and_then(|()| packer.finish()).unwrap_or_default())
        }
    }
}

fn clean_text(original: &str, depth: u8) -> Option<String> {
    if depth > MOST_WRAPPINGS {
        return Some(UNKNOWN.to_owned());
    }
    let opened = WRAPPINGS.replace_all(original, |found: &Captures<'_>| {
        let whole = found.get_match();
        let rewrapped = REWRAPS.iter().find_map(|(group, rewrap)| {
            let held = found.name(group)?;
            let (before, after) = (&original[whole.start()..held.start()], &original[held.end()..whole.end()]);
            Some(format!("{before}{}{after}", rewrap(held.as_str(), depth + 1)?))
        });
        rewrapped.unwrap_or_else(|| whole.as_str().to_owned())
    });
    let shielded =
        EXPANSIONS.iter().fold(opened.into_owned(), |text, start| text.replace(start, &format!("{SHIELD}{start}")));
    Some(by_line(&shielded).replace(SHIELD, "").replace(REDACTED, UNKNOWN)).filter(|clean| clean != original)
}

/// A string of JSON, or of a language that is near enough.
fn string(quoted: &str, depth: u8) -> Option<String> {
    match serde_json::from_str::<String>(quoted) {
        Ok(text) => serde_json::to_string(&clean_text(&text, depth)?).ok(),
        Err(_) => Some(format!("\"{}\"", clean_text(&quoted[1..quoted.len() - 1], depth)?)),
    }
}

fn url_content(content: &str, depth: u8) -> Option<String> {
    if !content.contains('%') {
        return clean_text(content, depth);
    }
    let bytes: Vec<u8> = percent_decode_str(content).collect();
    Some(percent_encode(&clean(&bytes, depth)?, NON_ALPHANUMERIC).to_string())
}

fn base64_run(run: &str, depth: u8) -> Option<String> {
    if let Some(bytes) = decode(run) {
        return Some(BASE64.encode(clean(&bytes, depth)?));
    }
    // The word that ends a here-document looks like one more line.
    let (lines, end) = run.split_at(run.rfind('\n')?);
    Some(BASE64.encode(clean(&decode(lines)?, depth)?) + end)
}

fn decode(base64: &str) -> Option<Vec<u8>> {
    BASE64.decode(base64.split_whitespace().collect::<String>()).ok()
}
