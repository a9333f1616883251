//! The input with which a front end starts a run.

use std::path::PathBuf;

use junior_base::Environment;
use junior_change::Snapshot;
use junior_settings::{ConfigSource, Overrides};

/// The flags, variables and input as a front end got them. [`crate::Job::resolve`] checks them.
#[derive(Debug, Clone, Default)]
pub struct Launch {
    pub env: Environment,
    /// The folder that relative paths are resolved against.
    pub cwd: PathBuf,
    /// The settings that were given as flags.
    pub overrides: Overrides,
    pub config: Option<ConfigSource>,
    /// Text or a diff to review in place of the git diff.
    pub input: Option<String>,
    /// The files that `input` is about, in place of the project's.
    pub files: Option<Snapshot>,
    /// A saved context to review in place of the git diff.
    pub from_file: Option<PathBuf>,
    /// A base and a head commit to review, in place of the source that the settings name.
    pub range: Option<(String, String)>,
    /// Files and folders to review whole, in place of any change.
    pub scan: Vec<PathBuf>,
    /// A pull request's URL or number.
    pub pull_request: Option<String>,
    /// Whether to read settings and rules from the change itself, and not from the trusted
    /// revision.
    pub trust_change: bool,
}
