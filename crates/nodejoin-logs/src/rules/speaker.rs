use std::hash::{Hash, Hasher};
use std::rc::Rc;

use nodejoin_core::Platform;
use serde::Deserialize;

use super::Pattern;

/// A program that is known by name.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {
    pub(crate) name: String,
    pub(crate) role: Role,
    pub(crate) platform: Option<Platform>,
    /// Its syslog identifiers.
    #[serde(default, rename = "programs")]
    pub(crate) identifiers: Vec<String>,
    /// Text that only it prints.
    pub(crate) voice: Option<Pattern>,
    #[serde(default)]
    #[cfg_attr(not(test), expect(dead_code, reason = "the tests run them"))]
    pub(crate) examples: Vec<String>,
}

/// Names are unique among the rules.
impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// A program's part in the join.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Role {
    Os,
    UserData,
    Bootstrap,
    Runtime,
    Kubelet,
    ControlPlane,
    NetworkPlugin,
    /// Runs off the node.
    Controller,
    /// Not on the join path.
    Bystander,
}

/// Who wrote a line.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Speaker {
    Known(Rc<Program>),
    /// A syslog identifier that no rule knows.
    Stranger(Rc<str>),
    /// A container that has not given itself away.
    SomePod,
    /// A line without any sign of its origin.
    #[default]
    Unknown,
}

impl Speaker {
    pub(crate) fn role(&self) -> Option<Role> {
        match self {
            Self::Known(program) => Some(program.role),
            Self::SomePod => Some(Role::Bystander),
            Self::Stranger(_) | Self::Unknown => None,
        }
    }

    pub(crate) fn is(&self, role: Role) -> bool {
        self.role() == Some(role)
    }

    /// Whether it is known to run on a machine, as opposed to watching one.
    pub(crate) fn is_on_node(&self) -> bool {
        self.name().is_some() && !self.is(Role::Controller)
    }

    pub(crate) fn name(&self) -> Option<&str> {
        match self {
            Self::Known(program) => Some(&program.name),
            Self::Stranger(identifier) => Some(identifier),
            Self::SomePod | Self::Unknown => None,
        }
    }
}

/// An entry of a signature's `from`.
#[derive(Debug, Deserialize)]
#[serde(untagged)]
pub(crate) enum Audience {
    Role(Role),
    /// A program's name, or `unknown`.
    Name(String),
}

impl Audience {
    pub(crate) fn includes(&self, speaker: &Speaker) -> bool {
        match (self, speaker) {
            (Self::Role(role), _) => speaker.is(*role),
            (Self::Name(name), Speaker::Known(program)) => *name == program.name,
            (Self::Name(name), Speaker::Unknown) => name == "unknown",
            (Self::Name(_), Speaker::Stranger(_) | Speaker::SomePod) => false,
        }
    }
}
