//! The agent CLIs. Each has a module that says how to start it and how to read its events. The
//! other modules are shared.

mod claude;
mod codex;
mod error;
mod gemini;
mod harness;
mod invocation;
mod pi;
mod probe;
mod transcript;

use std::path::Path;
use std::time::Duration;

use junior_base::{Environment, Result, Secret};
use junior_harness::Request;

pub use harness::{AgentCli, Checkup};
use invocation::{Invocation, RunSetting};
use probe::{CliVersion, Probe};
use transcript::Transcript;

/// Gemini CLI, which the automatic choice tries after `api` and `local`. It shares `GEMINI_API_KEY`
/// with `api`, and installing it must not change where a user's code goes.
pub const GEMINI_CLI: &CliSpec = &gemini::CLI;

/// The CLIs that the automatic choice tries first, in its order.
pub const CLIS: [&CliSpec; 3] = [&claude::CLI, &codex::CLI, &pi::CLI];

/// Environment variables, as names and values.
type Variables = Vec<(String, String)>;

/// The description of one agent CLI: its names, its options, and the functions specific to it.
pub struct CliSpec {
    /// Its name for `--harness`.
    pub name: &'static str,
    pub title: &'static str,
    pub efforts: &'static [&'static str],
    pub has_fast_mode: bool,
    /// The variables that can stand in for a login.
    pub variables: &'static [&'static str],
    program: &'static str,
    /// The oldest supported version. Older ones lack a safety setting, and may silently ignore it.
    oldest: CliVersion,
    install: &'static str,
    log_in: &'static str,
    /// The CLI's name for a model given as `provider:name`, if it can reach that provider.
    model_of: fn(provider: &str, name: &str) -> Option<String>,
    /// How the user is logged in, if at all.
    login: fn(&Probe<'_>) -> Result<Option<String>>,
    /// The variables that pass one of junior's API keys to the CLI.
    key_variables: fn(&AgentOptions) -> Vec<(&'static str, String)>,
    /// Variables from the user's own setup of the CLI, which it would not find in a confined run.
    own_variables: fn(&Environment) -> Result<Variables>,
    /// Arguments that depend on the user's own setup of the CLI.
    own_arguments: fn(&Probe<'_>) -> Result<Vec<String>>,
    invocation: fn(&Request, &RunSetting<'_>) -> Result<Invocation>,
    /// Whether a failed request's HTTP status is the CLI's exit status, and not in its events.
    exits_with_http_status: bool,
    /// Reads one line of JSON. Fails if an event that matters lacks a field.
    on_event: fn(&[u8], &mut Transcript<'_>) -> serde_json::Result<()>,
}

/// The settings of a run on any of the CLIs.
#[derive(Debug, Clone, Default)]
pub struct AgentOptions {
    pub model: Option<String>,
    /// One of [`CliSpec::efforts`].
    pub effort: Option<String>,
    pub fast: bool,
    pub allow_commands: bool,
    pub timeout: Duration,
    /// The CLI's environment, from which forge tokens have already been removed.
    pub env: Environment,
    pub anthropic: Option<SpareKey>,
    pub openai: Option<SpareKey>,
    pub gemini: Option<SpareKey>,
}

/// An API key from junior's settings. A CLI gets it only if it has no login of its own, so that a
/// user with a subscription is not billed by the token.
#[derive(Debug, Clone)]
pub struct SpareKey {
    pub key: Secret,
    /// The server that the key is for, if not the provider's own.
    pub base_url: Option<String>,
}

fn text_of(path: &Path) -> String {
    path.to_string_lossy().into_owned()
}
