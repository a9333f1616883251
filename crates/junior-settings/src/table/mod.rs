//! The table of settings. The flags, the variables, `config show`, the JSON Schema and the
//! reference in the docs are all generated from its rows.

mod forges;
mod rows;

use std::sync::LazyLock;

use junior_forge::ForgeKind;

/// Every setting: our own rows, and then those of each forge.
pub(crate) static SETTINGS: LazyLock<Vec<Setting>> =
    LazyLock::new(|| rows::ROWS.iter().copied().chain(forges::rows()).collect());

/// Each built-in runbook's name, and what it does.
pub fn builtin_runbooks() -> impl Iterator<Item = (&'static str, &'static str)> {
    let forges = ForgeKind::ALL.map(|forge| (forge.runbook(), forge.runbook_help()));
    let local = ("local_review", "Review a change in this repository");
    std::iter::once(local).chain(forges).chain(OTHER_RUNBOOKS)
}

const OTHER_RUNBOOKS: [(&str, &str); 3] = [
    ("claude_review", "Let Claude Code explore the change and review it"),
    ("codex_review", "Let Codex explore the change and review it"),
    ("code_tour", "Explain a change stop by stop, with a QA checklist"),
];

/// Every name that `llm.harness` takes. The last two are aliases of `api`.
pub const HARNESSES: [&str; 10] = [
    "claudecode",
    "codex",
    "pi",
    "api",
    "local",
    "gemini",
    "command",
    "relay",
    "pydantic",
    "deepagents",
];

/// One row of the table: a setting's key, type, default, variables, flags and help.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Setting {
    /// The full key, including its group, such as `llm.model`.
    pub key: &'static str,
    /// Other keys that a file may use.
    pub aliases: &'static [&'static str],
    pub kind: Kind,
    /// The default value, written as a user would type it.
    pub default: Option<&'static str>,
    /// The variables that set it besides `JUNIOR_<NAME>`, highest precedence first.
    pub variables: &'static [&'static str],
    pub flags: &'static [Flag],
    pub help: &'static str,
    pub reach: Reach,
}

/// The type of a setting's value, which decides how it is parsed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Kind {
    Switch,
    Number {
        least: u64,
        most: u64,
    },
    Seconds,
    /// A number from 0 to 1.
    Fraction,
    Choice(&'static [&'static str]),
    /// One trimmed line.
    Word,
    Words,
    /// A list of phrases. A single string is split at commas and line breaks, but a list's items
    /// are kept whole.
    Phrases,
    /// Text that is kept exactly as written.
    Text,
    Secret,
    /// HTTP headers, whose values are secrets.
    Headers,
    Path,
    Paths,
    Globs,
    Prompt,
    Prompts,
    /// A map from runbook names to prompts.
    RunbookPrompts,
    /// A map from names to text.
    Notes,
    /// A map from names to file paths.
    Files,
    Rules,
    Ignore,
}

/// What a setting can affect, which decides how far a change under review is trusted to set it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    Harmless,
    /// It changes what the model is told, which files or findings are left out, or what blocks.
    Steers,
    RunsProgram,
    /// It decides where a credential or the code is sent.
    SendsCredential,
    /// The project's files cannot set it.
    UserOnly,
}

/// A command-line flag that sets a setting.
#[derive(Debug)]
pub(crate) struct Flag {
    pub long: &'static str,
    pub short: Option<char>,
    pub alias: Option<&'static str>,
    pub takes: Takes,
    pub heading: &'static str,
    /// Help text that replaces the setting's own. An empty string hides the flag.
    pub help: Option<&'static str>,
}

/// The argument that a flag takes.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Takes {
    /// The flag takes no argument, and sets the setting to this value.
    Nothing(bool),
    Value(&'static str),
    /// A file's path, for a setting that would read the value as text.
    File,
}

impl Setting {
    pub(crate) fn named(key: &str) -> Option<&'static Self> {
        SETTINGS.iter().find(|setting| setting.key == key || setting.aliases.contains(&key))
    }

    /// The key without its group.
    pub(crate) fn name(&self) -> &'static str {
        self.key.rsplit_once('.').map_or(self.key, |(_, name)| name)
    }

    /// `JUNIOR_<NAME>`, then the bare names.
    pub(crate) fn all_variables(&self) -> impl Iterator<Item = String> {
        let mut own = ["JUNIOR_", self.name()].concat();
        own.make_ascii_uppercase();
        std::iter::once(own).chain(self.variables.iter().map(|&name| name.to_owned()))
    }

    /// The setting's top-level alias, if it has one, such as `model` for `llm.model`.
    pub(crate) fn shorthand(&self) -> Option<&'static str> {
        self.aliases.iter().copied().find(|&alias| alias == self.name())
    }

    /// The setting that `key` was most likely meant to be: the same name in another group, else
    /// one spelt much like it.
    pub(crate) fn nearest(key: &str) -> Option<&'static str> {
        let name = key.rsplit_once('.').map_or(key, |(_, name)| name);
        let name = junior_base::text::nearest(name, SETTINGS.iter().map(Self::name))?;
        SETTINGS.iter().find(|setting| setting.name() == name).map(|setting| setting.key)
    }

    const fn new(key: &'static str, kind: Kind, reach: Reach, help: &'static str) -> Self {
        Self { key, aliases: &[], kind, default: None, variables: &[], flags: &[], help, reach }
    }

    const fn also(mut self, aliases: &'static [&'static str]) -> Self {
        self.aliases = aliases;
        self
    }

    const fn or(mut self, default: &'static str) -> Self {
        self.default = Some(default);
        self
    }

    const fn env(mut self, variables: &'static [&'static str]) -> Self {
        self.variables = variables;
        self
    }

    const fn flags(mut self, flags: &'static [Flag]) -> Self {
        self.flags = flags;
        self
    }
}

impl Kind {
    /// Whether the value has parts: its flag can be repeated, and its variable holds JSON.
    pub(crate) fn is_compound(self) -> bool {
        use Kind::{
            Files, Globs, Ignore, Notes, Paths, Phrases, Prompts, Rules, RunbookPrompts, Words,
        };
        matches!(
            self,
            Words
                | Phrases
                | RunbookPrompts
                | Paths
                | Globs
                | Prompts
                | Notes
                | Files
                | Rules
                | Ignore
        )
    }
}

impl Flag {
    pub(crate) fn is_hidden(&self) -> bool {
        self.help == Some("")
    }

    const fn new(heading: &'static str, long: &'static str, takes: Takes) -> Self {
        Self { long, short: None, alias: None, takes, heading, help: None }
    }

    const fn value(heading: &'static str, long: &'static str, name: &'static str) -> Self {
        Self::new(heading, long, Takes::Value(name))
    }

    const fn on(heading: &'static str, long: &'static str) -> Self {
        Self::new(heading, long, Takes::Nothing(true))
    }

    const fn off(heading: &'static str, long: &'static str) -> Self {
        Self::new(heading, long, Takes::Nothing(false)).hidden()
    }

    const fn short(mut self, short: char) -> Self {
        self.short = Some(short);
        self
    }

    const fn alias(mut self, alias: &'static str) -> Self {
        self.alias = Some(alias);
        self
    }

    const fn help(mut self, help: &'static str) -> Self {
        self.help = Some(help);
        self
    }

    const fn hidden(self) -> Self {
        self.help("")
    }
}
