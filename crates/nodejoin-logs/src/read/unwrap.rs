//! Puts back together the lines that a terminal, a pager or a mail program wrapped.

use std::ops::RangeInclusive;

use super::header::opens_record;
use super::journal;
use super::lines::{LONGEST_LINE, without_colour};

const SCREEN_WIDTHS: RangeInclusive<usize> = 40..=400;
const PROSE_WIDTHS: RangeInclusive<usize> = 40..=200;

/// How a file was wrapped, and at which column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Wrap {
    /// Anywhere, as a terminal does.
    Hard(usize),
    /// Between words.
    Words(usize),
}

impl Wrap {
    /// No line of a wrapped file is wider than the screen, and those that fill it go on without a header.
    fn detect(sample: &[u8]) -> Option<Self> {
        let sample = without_colour(sample);
        let lines: Vec<_> = sample.split(|&byte| byte == b'\n').map(without_returns).collect();
        let screen = lines.iter().map(|line| width(line)).max().filter(|width| SCREEN_WIDTHS.contains(width))?;
        let breaks: Vec<_> = (lines.iter().zip(&lines[1..]))
            .filter(|(line, next)| !is_table_row(line) && may_go_on(line, next) && overflows(line, next, screen))
            .collect();
        let full = breaks.iter().filter(|(line, _)| width(line) == screen).count();
        let mid_sentence =
            breaks.iter().filter(|(_, next)| !matches!(next[0], b'A'..=b'Z' | b'[' | b' ' | b'\t')).count();
        // Only by chance does a wrapped line end in the last column. The same long line, repeated, always does.
        let widest: Vec<_> = lines.iter().filter(|line| width(line) == screen).collect();
        let is_one_line = widest.len() > 1 && widest.iter().all(|line| line == &widest[0]) && breaks.len() == full;
        if is_one_line || widest.len() - full > breaks.len() {
            return None;
        }
        // The widest line of any file is "full", so a single break needs another sign.
        let is_hard = match breaks[..] {
            [(line, _)] => full == 1 && (screen % 10 == 0 || screen == 132 || line.starts_with(b"{")),
            _ => full * 4 > breaks.len() * 3,
        };
        let is_prose = match breaks[..] {
            [] => false,
            [(line, _)] => mid_sentence == 1 && opens_record(line) && lines.len() <= 4,
            _ => mid_sentence * 2 > breaks.len(),
        };
        if is_hard {
            Some(Self::Hard(screen))
        } else {
            (is_prose && PROSE_WIDTHS.contains(&screen)).then_some(Self::Words(screen))
        }
    }

    /// What was lost between `line` and `next`, if they are one line.
    fn seam(self, line: &[u8], next: &[u8]) -> Option<&'static [u8]> {
        match self {
            _ if !may_go_on(line, next) => None,
            Self::Hard(screen) if width(line) == screen => Some(b""),
            // Copying from a terminal drops a space in the last column.
            Self::Hard(screen) => (width(line) + 1 == screen && !line.ends_with(b" ")).then_some(b" "),
            Self::Words(screen) if overflows(line, next, screen) => {
                let last_word = line.rsplit(|&byte| byte == b' ').next().unwrap_or_default();
                let word_was_split = width(line) == screen && width(last_word) + width(first_word(next)) > screen;
                Some(if word_was_split || matches!(line, [.., b' '] | [.., b'a'..=b'z', b'-']) { b"" } else { b" " })
            }
            Self::Words(_) => None,
        }
    }
}

fn without_returns(mut line: &[u8]) -> &[u8] {
    while let [rest @ .., b'\r'] = line {
        line = rest;
    }
    line
}

/// In characters: UTF-8's continuation bytes take no column.
fn width(line: &[u8]) -> usize {
    line.iter().filter(|&&byte| byte & 0xc0 != 0x80).count()
}

fn first_word(line: &[u8]) -> &[u8] {
    line.split(|&byte| byte == b' ').next().unwrap_or_default()
}

fn overflows(line: &[u8], next: &[u8], screen: usize) -> bool {
    width(line) + 1 + width(first_word(next)) > screen
}

fn may_go_on(line: &[u8], next: &[u8]) -> bool {
    let repeats = line.get(..6).is_some_and(|start| next.starts_with(start));
    // An empty line, a JSON object, one of journalctl's remarks, or a prompt.
    let stands_alone = matches!(next, [] | [b'{', b'"', ..] | [b'-', b'-', b' ', b'A'..=b'Z', ..] | [b'$', b' ', ..]);
    !(stands_alone || repeats || opens_record(next) || journal::field(next).is_some())
}

/// The rows of a table are equally wide without being wrapped.
fn is_table_row(line: &[u8]) -> bool {
    let gaps = line.windows(3).filter(|bytes| matches!(bytes, [b'!'..=b'~', b' ', b' '] | [b'!'..=b'~', b'\t', _]));
    gaps.count() >= 3 || matches!(line, [.., b'|' | b'+'])
}

/// Passes lines on, holding back each until it is known to be whole.
pub(super) struct Unwrapper {
    wrap: Option<Wrap>,
    held: Vec<u8>,
    /// The number of the held line, and where its last piece starts.
    holding: Option<(u64, usize)>,
}

impl Unwrapper {
    pub(super) fn for_sample(sample: &[u8]) -> Self {
        Self { wrap: Wrap::detect(sample), held: Vec::new(), holding: None }
    }

    pub(super) fn push(&mut self, number: u64, line: &[u8], mut take: impl FnMut(u64, &[u8])) {
        let Some(wrap) = self.wrap else { return take(number, line) };
        if let Some((first, last_piece)) = self.holding
            && self.held.len() < LONGEST_LINE
            && let Some(seam) = wrap.seam(&self.held[last_piece..], line)
        {
            self.held.extend(seam);
            self.holding = Some((first, self.held.len()));
        } else {
            self.flush(take);
            self.holding = Some((number, 0));
        }
        self.held.extend(line);
    }

    pub(super) fn flush(&mut self, mut take: impl FnMut(u64, &[u8])) {
        if let Some((number, _)) = self.holding.take() {
            take(number, &self.held);
            self.held.clear();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn unwrapped(text: &str) -> Vec<String> {
        let mut lines = Vec::new();
        let mut take = |number, line: &[u8]| lines.push(format!("{number}:{}", String::from_utf8_lossy(line)));
        let mut unwrapper = Unwrapper::for_sample(text.as_bytes());
        for (number, line) in (1..).zip(text.lines()) {
            unwrapper.push(number, line.as_bytes(), &mut take);
        }
        unwrapper.flush(take);
        lines
    }

    #[test]
    fn a_terminals_breaks_are_undone() {
        let text = "Dec 25 09:20:17 node kubelet[1]: Unable to regis\n\
                    ter node with API server: Post to the API server\n \
                    failed\n\
                    Dec 25 09:20:18 node kubelet[1]: again";
        let whole =
            "1:Dec 25 09:20:17 node kubelet[1]: Unable to register node with API server: Post to the API server failed";
        assert_eq!(unwrapped(text), [whole, "4:Dec 25 09:20:18 node kubelet[1]: again"]);
    }

    #[test]
    fn breaks_between_words_are_undone() {
        let text =
            "Dec 25 09:20:17 node kubelet[1]: Unable to\nregister node with API server: Post to\nsomewhere failed";
        let whole =
            "1:Dec 25 09:20:17 node kubelet[1]: Unable to register node with API server: Post to somewhere failed";
        assert_eq!(unwrapped(text), [whole]);
    }

    #[test]
    fn tables_and_cut_lines_stay_apart() {
        for text in [
            "alpha   Ready      <none>   20m   v1.30.1-eks\nbravo   NotReady   <none>   20m   v1.30.1-eks\nend",
            "Dec 25 09:20:17 node kubelet[1]: Unable to regis\nDec 25 09:20:18 node kubelet[1]: Unable to regis",
            "The widest line of a file is not always wrapped\nand this is another",
        ] {
            assert_eq!(unwrapped(text).len(), text.lines().count(), "{text}");
        }
    }
}
