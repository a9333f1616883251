//! Runs the `git` program, configured to give the same output for every user and to run no hooks.

mod batch;
mod config;
mod discover;
mod pipes;
mod process;
mod remote;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use junior_base::{Cancel, Environment};

pub(crate) use self::batch::{GitObject, ObjectReader};
pub(crate) use self::config::GitConfig;
pub(crate) use self::discover::{
    DiscoveredRepository, RepositoryLayout, discover, initialise, open_bare,
};
pub(crate) use self::process::{GitCommand, RunningGit};
pub use self::remote::Remote;

/// Settings that affect even git's plumbing commands. Every command overrides them with these
/// values.
const PINNED: [&str; 11] = [
    "attr.tree=",
    "core.abbrev=7",
    "core.bigFileThreshold=50m",
    "core.fsmonitor=",
    "core.hooksPath=/dev/null",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.splitIndex=false",
    "diff.suppressBlankEmpty=false",
    "gc.auto=0",
    "maintenance.auto=false",
];

/// An option that keeps junior's records out of `ls-files --others`. Their folder has its own
/// `.gitignore`, but that is missing while another run is creating the folder, or if the Python
/// Junior created it.
pub(crate) const NO_RECORDS: &str = "--exclude=**/.junior/output/";

/// Prefixes of the environment variables that change git's output or redirect it. These variables
/// are removed.
const DISTURBING: [&str; 10] = [
    "GIT_ATTR_SOURCE",
    "GIT_DIFF_",
    "GIT_EXTERNAL_DIFF",
    "GIT_FLUSH",
    "GIT_GLOB_PATHSPECS",
    "GIT_GRAFT_FILE",
    "GIT_ICASE_PATHSPECS",
    "GIT_NOGLOB_PATHSPECS",
    "GIT_REDIRECT_",
    "GIT_TRACE",
];

/// How to start git for one repository: the program, its folder and its environment.
#[derive(Clone)]
pub(crate) struct Git {
    program: PathBuf,
    folder: PathBuf,
    env: Environment,
    cancel: Cancel,
    /// Whether the attributes files of the user and the system count, beside the repository's.
    reads_all_attributes: bool,
}

impl Git {
    fn new(program: PathBuf, folder: &Path, env: &Environment, cancel: &Cancel) -> Self {
        let env = env
            .clone()
            .without(|name| {
                name == "GIT_CONFIG" || DISTURBING.iter().any(|start| name.starts_with(start))
            })
            .with("GIT_LITERAL_PATHSPECS", "1")
            .with("GIT_NO_REPLACE_OBJECTS", "1")
            .with("GIT_OPTIONAL_LOCKS", "0")
            .with("GIT_TERMINAL_PROMPT", "0")
            .with("LC_ALL", "C");
        Self {
            program,
            folder: folder.to_owned(),
            env,
            cancel: cancel.clone(),
            reads_all_attributes: false,
        }
    }

    /// Prepares a git command. `args` starts with the subcommand.
    pub(crate) fn call(&self, args: &[&str]) -> GitCommand {
        self.call_with(&[], args)
    }

    /// Like [`Self::call`], with extra git settings. Their values are passed in environment
    /// variables through `--config-env`, because other users cannot read a credential there, and
    /// because `-c` does not allow `=` in a key.
    pub(crate) fn call_with(&self, settings: &[(String, String)], args: &[&str]) -> GitCommand {
        let mut command = self.env.command(&self.program);
        command.current_dir(&self.folder);
        for setting in PINNED {
            command.args(["-c", setting]);
        }
        if !self.reads_all_attributes {
            command.args(["-c", "core.attributesFile=/dev/null"]).env("GIT_ATTR_NOSYSTEM", "1");
        }
        for (index, (key, value)) in settings.iter().enumerate() {
            if value.is_empty() && !key.contains('=') {
                command.args(["-c", &format!("{key}=")]);
            } else {
                let variable = format!("JUNIOR_GIT_VALUE_{index}");
                command.arg(format!("--config-env={key}={variable}")).env(variable, value);
            }
        }
        command.args(args);
        GitCommand::new(command, args[0], &self.cancel)
    }

    pub(crate) fn with_variable(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.env = self.env.with(name, value.as_ref());
        self
    }

    pub(crate) fn with_cancel(self, cancel: &Cancel) -> Self {
        Self { cancel: cancel.clone(), ..self }
    }

    /// Also reads the user's and the system's attributes files, which may assign a filter to a
    /// file.
    pub(crate) fn with_all_attributes(self) -> Self {
        Self { reads_all_attributes: true, ..self }
    }

    /// Returns a `Git` that sees no working tree and no index, and so reads no `.gitattributes`
    /// file.
    pub(crate) fn without_attributes(&self, layout: &RepositoryLayout) -> Self {
        Self { folder: layout.git_dir.clone(), ..self.clone() }
            .with_variable("GIT_WORK_TREE", &layout.git_dir)
            .with_variable("GIT_INDEX_FILE", layout.git_dir.join("no-such-index"))
    }

    pub(crate) fn env(&self) -> &Environment {
        &self.env
    }

    pub(crate) fn cancel(&self) -> &Cancel {
        &self.cancel
    }
}
