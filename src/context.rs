//! The context that every command receives.

use std::path::PathBuf;

use junior_base::{Cancel, Environment, Failure, Result};
use junior_engine::{Host, Launch};
use junior_settings::{ConfigSource, Overrides};

use crate::cli::Global;
use crate::console::Console;

/// The process's environment, the console, the cancellation flag and the global flags.
pub(crate) struct Context {
    pub env: Environment,
    pub console: Console,
    pub cancel: Cancel,
    /// The value of `log_level` that `--verbose` or `--quiet` stands for.
    pub log_level: Option<&'static str>,
    config: Option<PathBuf>,
}

impl Context {
    pub(crate) fn new(global: &Global, cancel: Cancel) -> Self {
        let env = Environment::from_process();
        Self {
            console: Console::new(global, &env, cancel.clone()),
            env,
            cancel,
            log_level: global.verbose.then_some("debug").or(global.quiet.then_some("warning")),
            config: global.config.clone(),
        }
    }

    pub(crate) fn host(&self) -> Host<'_> {
        Host { frontend: &self.console, cancel: &self.cancel }
    }

    pub(crate) fn config_is_on_stdin(&self) -> bool {
        self.config.as_ref().is_some_and(|config| config.as_os_str() == "-")
    }

    /// Builds a [`Launch`] from the global flags and `overrides`. With `--config -`, this reads
    /// stdin.
    pub(crate) fn launch(&self, overrides: Overrides) -> Result<Launch> {
        let cwd = std::env::current_dir().map_err(|error| {
            Failure::usage(format!("the current folder cannot be used: {error}"))
                .hint("change to one that exists")
        })?;
        let open = |path: PathBuf| self.cancel.detach(move || ConfigSource::open(&path))?;
        let config = self.config.clone().map(open).transpose()?;
        Ok(Launch {
            env: overrides.environment(self.env.clone()),
            cwd,
            overrides,
            config,
            ..Launch::default()
        })
    }
}
