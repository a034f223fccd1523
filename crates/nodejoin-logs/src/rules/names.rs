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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_capture_from_within_a_secret_is_withheld() {
        let mut names = Names::default();
        names.fill("value", "hunter2");
        names.fill("flag", "--password");
        let names = names.without_secrets_of("bad flag --password=hunter2");
        assert_eq!((names.get("value"), names.get("flag")), (Some("[redacted]"), Some("--password")));
    }
}
