//! Gives a model access to the reviewed files, and records what each call read, for the cache.

use std::sync::{Arc, OnceLock};

use junior_base::{Cancel, Digest, Environment, Result};
use junior_change::{Change, FileDiff, Snapshot};
use junior_harness::{AgentCopy, Match, Workspace};
use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::redact::Redactor;
use crate::{Files, harnesses};

/// What a model's tools and an agent's copy are made from.
#[derive(Clone, Copy)]
pub(crate) struct WorkspaceSource<'a> {
    pub change: &'a Change,
    /// Indices of the changed files that are under review.
    pub selected: &'a [usize],
    pub files: &'a Files,
    /// The revision from which an agent's instruction files come.
    pub trusted: Option<&'a Snapshot>,
    pub allows_commands: bool,
    pub redactor: &'a Redactor,
    pub env: &'a Environment,
    pub cancel: &'a Cancel,
}

/// The reviewed revision with its secrets masked, shared by all calls of a run.
pub(super) struct ModelWorkspace<'a> {
    pub(super) source: WorkspaceSource<'a>,
    shared_copy: OnceLock<Result<Arc<dyn AgentCopy>>>,
    copy_digest: OnceLock<Result<String>>,
}

/// One access that a model made to the project, such as reading a file or searching.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Look {
    Files,
    Read(String),
    ReadBefore(String),
    Search {
        pattern: String,
        under: String,
        limit: usize,
    },
    /// The model got a copy of the whole project, so it could have read any file.
    Copy,
}

impl<'a> ModelWorkspace<'a> {
    pub(super) fn new(source: WorkspaceSource<'a>) -> Self {
        Self { source, shared_copy: OnceLock::new(), copy_digest: OnceLock::new() }
    }

    /// Repeats the access, and returns a hash of its current result.
    pub(super) fn digest(&self, look: &Look) -> Result<String> {
        let digest = Digest::new();
        Ok(match look {
            Look::Files => self.files()?.iter().fold(digest, Digest::part).hex(),
            Look::Read(path) => self.read(path)?.iter().fold(digest, Digest::part).hex(),
            Look::ReadBefore(path) => {
                self.read_before(path)?.iter().fold(digest, Digest::part).hex()
            }
            Look::Search { pattern, under, limit } => {
                digest_of_matches(&self.search(pattern, under, *limit, self.source.cancel)?)
            }
            Look::Copy => self.copy_digest.get_or_init(|| self.digest_of_copy()).clone()?,
        })
    }

    fn digest_of_copy(&self) -> Result<String> {
        let mut digest = Digest::new().part(self.source.files.after.fingerprint()?);
        if let Some(trusted) = self.source.trusted {
            digest = digest.part(trusted.fingerprint()?);
        }
        let diffs = self.source.selected.iter().map(|&index| &self.source.change.files[index]);
        Ok(diffs.flat_map(FileDiff::pieces).fold(digest, Digest::part).hex())
    }

    fn make_copy(&self) -> Result<Arc<dyn AgentCopy>> {
        let WorkspaceSource { files, trusted, change, selected, redactor, env, cancel, .. } =
            self.source;
        harnesses::copy::make_masked(
            &files.after,
            trusted,
            change,
            selected,
            redactor.known(),
            env,
            cancel,
        )
    }
}

impl Workspace for ModelWorkspace<'_> {
    fn files(&self) -> Result<Arc<[String]>> {
        self.source.files.after.files()
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        Ok(self.source.files.after.read(path)?.map(|text| self.source.redactor.all(&text)))
    }

    fn read_before(&self, path: &str) -> Result<Option<String>> {
        let changed = self.source.change.files.iter().find(|file| file.path == path);
        let text = self.source.files.before.read(changed.map_or(path, FileDiff::path_before))?;
        Ok(text.map(|text| self.source.redactor.all(&text)))
    }

    /// Searches the files, and takes each matching line from the masked version of its whole file.
    /// A line of a private key can only be recognised by the lines around it.
    fn search(
        &self,
        pattern: &str,
        under: &str,
        limit: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Match>> {
        let found = self.source.files.after.search(pattern, under, limit, cancel)?;
        let mut matches = Vec::with_capacity(found.len());
        for in_one_file in found.chunk_by(|a, b| a.path == b.path) {
            let masked = self.read(&in_one_file[0].path)?.unwrap_or_default();
            let lines: Vec<&str> = masked.lines().collect();
            matches.extend(in_one_file.iter().filter_map(|found| {
                let text = lines.get((found.line as usize).checked_sub(1)?)?;
                Some(Match { path: found.path.clone(), line: found.line, text: (*text).to_owned() })
            }));
        }
        Ok(matches)
    }

    fn fingerprint(&self) -> Result<String> {
        self.digest(&Look::Copy)
    }

    /// Returns the agent's copy of the project. Calls share one copy, unless they may run commands,
    /// which could write to it.
    fn copy(&self) -> Result<Arc<dyn AgentCopy>> {
        if self.source.allows_commands {
            self.make_copy()
        } else {
            self.shared_copy.get_or_init(|| self.make_copy()).clone()
        }
    }
}

fn digest_of_matches(matches: &[Match]) -> String {
    let shown = |found: &Match| format!("{}:{}:{}", found.path, found.line, found.text);
    matches.iter().map(shown).fold(Digest::new(), Digest::part).hex()
}

/// Each access that a call made, with a hash of its result, or `None` if it failed.
pub(super) type Looks = Vec<(Look, Option<String>)>;

/// A [`ModelWorkspace`] for one call. It records each access if the answer will be cached.
pub(super) struct WatchedWorkspace<'a> {
    workspace: &'a ModelWorkspace<'a>,
    looks: Option<Mutex<Looks>>,
}

impl<'a> WatchedWorkspace<'a> {
    pub(super) fn new(workspace: &'a ModelWorkspace<'a>, for_cache: bool) -> Self {
        Self { workspace, looks: for_cache.then(Mutex::default) }
    }

    pub(super) fn into_looks(self) -> Looks {
        self.looks.map(Mutex::into_inner).unwrap_or_default()
    }

    fn note(&self, look: Look) {
        if let Some(looks) = &self.looks {
            let digest = self.workspace.digest(&look).ok();
            looks.lock().push((look, digest));
        }
    }
}

impl Workspace for WatchedWorkspace<'_> {
    fn files(&self) -> Result<Arc<[String]>> {
        self.note(Look::Files);
        self.workspace.files()
    }

    fn read(&self, path: &str) -> Result<Option<String>> {
        self.note(Look::Read(path.to_owned()));
        self.workspace.read(path)
    }

    fn read_before(&self, path: &str) -> Result<Option<String>> {
        self.note(Look::ReadBefore(path.to_owned()));
        self.workspace.read_before(path)
    }

    fn search(
        &self,
        pattern: &str,
        under: &str,
        limit: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Match>> {
        let found = self.workspace.search(pattern, under, limit, cancel);
        if let Some(looks) = &self.looks {
            let look = Look::Search { pattern: pattern.to_owned(), under: under.to_owned(), limit };
            looks.lock().push((look, found.as_deref().ok().map(digest_of_matches)));
        }
        found
    }

    fn fingerprint(&self) -> Result<String> {
        self.workspace.fingerprint()
    }

    fn copy(&self) -> Result<Arc<dyn AgentCopy>> {
        self.note(Look::Copy);
        self.workspace.copy()
    }
}
