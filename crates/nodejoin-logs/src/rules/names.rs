use serde::Deserialize;

/// The user's own names in a line: its unit, flag, host, action, role.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Names(Vec<(String, String)>);

impl Names {
    /// Bounds memory: a capture can take in a whole line.
    const LONGEST: usize = 300;

    pub(crate) fn get(&self, name: &str) -> Option<&str> {
        self.iter().find(|(key, _)| *key == name).map(|(_, value)| value)
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|(name, value)| (name.as_str(), value.as_str()))
    }

    /// Sets `name` unless it is set.
    pub(crate) fn fill(&mut self, name: &str, value: &str) {
        if !value.is_empty() && self.get(name).is_none() {
            self.0.push((name.to_owned(), value[..value.floor_char_boundary(Self::LONGEST)].to_owned()));
        }
    }

    /// Withholds the values that lie within a secret of `line`. Cut out of it, they would no longer look like one.
    pub(crate) fn without_secrets_of(&self, line: &str) -> Self {
        if self.0.is_empty() {
            return Self::default();
        }
        let safe_line = nodejoin_core::redact(line);
        let safe = |value: &str| match nodejoin_core::redact(value) {
            redacted if safe_line.contains(&redacted) || !line.contains(value) => redacted,
            _ => nodejoin_core::REDACTED.to_owned(),
        };
        Self(self.0.iter().map(|(name, value)| (name.clone(), safe(value))).collect())
    }
}

/// A sentence with `{name}` holes. A part in `[[ ]]` is left out unless all its names are known.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(transparent)]
pub(crate) struct Template(String);

impl From<&str> for Template {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Template {
    pub(crate) fn render(&self, names: &Names) -> String {
        let mut text = String::new();
        let mut rest = self.0.as_str();
        while let Some((before, after)) = rest.split_once("[[")
            && let Some((optional, after)) = after.split_once("]]")
        {
            text += &fill(before, names).0;
            if let (filled, true) = fill(optional, names) {
                text += &filled;
            }
            rest = after;
        }
        text + &fill(rest, names).0
    }
}

/// The text with its holes filled, and whether all could be. An unknown name shows as a placeholder in capitals.
fn fill(template: &str, names: &Names) -> (String, bool) {
    let mut pieces = template.split('{');
    let (mut text, mut complete) = (pieces.next().unwrap_or_default().to_owned(), true);
    for piece in pieces {
        let is_name = |name: &str| !name.is_empty() && name.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'_'));
        match piece.split_once('}').filter(|(name, _)| is_name(name)) {
            Some((name, after)) => {
                complete &= names.get(name).is_some();
                text += &names.get(name).map_or_else(|| name.to_uppercase(), str::to_owned);
                text += after;
            }
            None => text.extend(["{", piece]),
        }
    }
    (text, complete)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn optional_parts_need_all_their_names() {
        let mut names = Names::default();
        names.fill("flag", "--{unit}");
        let template = Template("drop {flag}[[ from {unit}]][[ ({flag})]] on {node}, as in {.status}".into());
        assert_eq!(template.render(&names), "drop --{unit} (--{unit}) on NODE, as in {.status}");
    }

    #[test]
    fn a_capture_from_within_a_secret_is_withheld() {
        let mut names = Names::default();
        names.fill("value", "hunter2");
        names.fill("flag", "--password");
        let names = names.without_secrets_of("bad flag --password=hunter2");
        assert_eq!((names.get("value"), names.get("flag")), (Some("[redacted]"), Some("--password")));
    }
}
