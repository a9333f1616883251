//! A layer: the values from one source of settings, which is a file, the environment or the flags.

use std::fmt;

use serde_json::Value;

use crate::table::Setting;

/// The values from one source of settings, and the warnings from reading it.
#[derive(Clone, Default)]
pub struct Layer {
    pub(crate) entries: Vec<Entry>,
    pub(crate) warnings: Vec<String>,
    /// Whether the layer comes from a file in the repository.
    pub(crate) is_project: bool,
}

/// One setting's value in a layer, and where it was set.
#[derive(Clone)]
pub(crate) struct Entry {
    pub setting: &'static Setting,
    pub value: Value,
    pub origin: Origin,
}

/// Where a value came from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Origin {
    Flag(&'static str),
    Variable(String),
    File { name: String, line: usize },
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag(long) => write!(f, "--{long}"),
            Self::Variable(name) => write!(f, "${name}"),
            Self::File { name, line } => write!(f, "{name}:{line}"),
        }
    }
}

/// Prints only the keys, because the values may hold credentials.
impl fmt::Debug for Layer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.entries.iter().map(|entry| entry.setting.key)).finish()
    }
}
