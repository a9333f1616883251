//! One run of a CLI, described as plain data so that `dry-run` can show what `run` executes.

use std::path::{Path, PathBuf};

use junior_base::text::grouped;
use junior_base::{Failure, Result};

use super::{AgentOptions, text_of};

/// The longest argument that is safe to pass. Linux allows 128 KiB for each, and Windows 8,191
/// characters for the whole line of an npm shim.
pub(super) const MAX_ARGUMENT_BYTES: usize = if cfg!(windows) { 5_000 } else { 120_000 };

/// Where and how a CLI is about to run.
pub(super) struct RunSetting<'a> {
    /// The run's options, with the model under the CLI's own name for it.
    pub(super) options: &'a AgentOptions,
    pub(super) program: Option<&'a Path>,
    pub(super) own_arguments: &'a [String],
    pub(super) copy: &'a Path,
    /// Where [`Invocation::files`] are written, out of the agent's reach.
    pub(super) files: &'a Path,
    /// The CLI's own temporary folder.
    pub(super) temporary: &'a Path,
}

/// The arguments, variables, stdin and files for one run of a CLI. It has no `Debug`, because the
/// variables and files may hold a login.
#[derive(Default)]
pub(super) struct Invocation {
    pub(super) arguments: Vec<String>,
    pub(super) variables: Vec<(String, String)>,
    pub(super) input: String,
    /// Files to write before the run, with their contents. A relative path is in
    /// [`RunSetting::files`].
    pub(super) files: Vec<(PathBuf, String)>,
    pub(super) warnings: Vec<String>,
}

impl Invocation {
    pub(super) fn args<S: Into<String>>(&mut self, arguments: impl IntoIterator<Item = S>) {
        self.arguments.extend(arguments.into_iter().map(Into::into));
    }

    pub(super) fn set<'a>(&mut self, variables: impl IntoIterator<Item = (&'a str, &'a str)>) {
        self.variables
            .extend(variables.into_iter().map(|(name, value)| (name.into(), value.into())));
    }

    pub(super) fn option(&mut self, flag: &str, value: Option<&str>) {
        self.args(value.into_iter().flat_map(|value| [flag, value]));
    }

    /// Passes `contents` in a file, whose path follows `flag`.
    pub(super) fn file(
        &mut self,
        flag: &str,
        setting: &RunSetting<'_>,
        name: &'static str,
        contents: String,
    ) {
        self.args([flag.to_owned(), text_of(&setting.files.join(name))]);
        self.files.push((name.into(), contents));
    }
}

/// Fails if the message is over the CLI's size limit, so that the CLI is not started in vain.
pub(super) fn ensure_fits(title: &str, size: usize, limit: usize, unit: &str) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    let (size, limit) = (grouped(size as u64), grouped(limit as u64));
    Err(Failure::usage(format!("the message has {size} {unit}, and {title} takes at most {limit}"))
        .hint("send less context or input, or use `--harness api`"))
}
