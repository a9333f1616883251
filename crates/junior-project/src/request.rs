//! What a caller gives this crate: where to load settings from, and a way to reach the user.

use std::path::PathBuf;

use junior_base::{Environment, Result};
use junior_settings::{ConfigSource, Overrides};

/// The command line and environment that settings are loaded for.
#[derive(Debug, Clone, Default)]
pub struct ConfigRequest {
    /// The environment, with the `--env` pairs in it.
    pub env: Environment,
    /// The folder that relative paths are resolved against.
    pub cwd: PathBuf,
    /// The settings that were given as flags.
    pub overrides: Overrides,
    /// The value of `--config`.
    pub config: Option<ConfigSource>,
    /// Whether `--trust-change` was given.
    pub trust_change: bool,
}

/// Carries messages and questions to the user.
pub trait Reporter {
    /// Something that the user should act on.
    fn warn(&self, text: &str);

    /// Something that only `--verbose` shows.
    fn detail(&self, text: &str);

    /// Asks the user a yes-or-no question. Returns `None` if there is nobody to ask, and fails if
    /// the run was cancelled.
    fn confirm(&self, question: TrustQuestion) -> Result<Option<bool>>;
}

/// Asks whether to obey something risky that the commits under review added.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct TrustQuestion {
    /// The values and files that the user must see in order to answer.
    pub details: String,
    pub prompt: String,
}
