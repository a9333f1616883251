//! The ways to say which change is meant.

use serde::{Deserialize, Serialize};

/// Which two states of a repository are compared: the `--source` setting.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Source {
    /// Compares with the base commit if one is given. Otherwise uses the branch if it has changes,
    /// and the uncommitted work if it has none.
    #[default]
    Auto,
    /// The index against HEAD.
    Staged,
    /// The working tree against the index, with untracked files.
    Unstaged,
    /// The working tree against HEAD, with untracked files.
    Uncommitted,
    /// HEAD against its first parent.
    Commit,
    /// HEAD against its merge base with the target.
    Branch,
    /// The working tree against that merge base, with untracked files.
    SinceBase,
}

impl Source {
    pub const ALL: [Self; 7] = [
        Self::Auto,
        Self::Staged,
        Self::Unstaged,
        Self::Uncommitted,
        Self::Commit,
        Self::Branch,
        Self::SinceBase,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Auto => "auto",
            Self::Staged => "staged",
            Self::Unstaged => "unstaged",
            Self::Uncommitted => "uncommitted",
            Self::Commit => "commit",
            Self::Branch => "branch",
            Self::SinceBase => "since-base",
        }
    }
}
