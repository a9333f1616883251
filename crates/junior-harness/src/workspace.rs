//! The files that a model may look at.

use std::path::Path;
use std::sync::Arc;

use junior_base::{Cancel, Digest, Result, Scratch};

/// The reviewed revision. Paths are relative to the project and use `/`; a path that is not in
/// [`Workspace::files`] does not exist. Text comes back with its secrets masked.
pub trait Workspace: Sync {
    fn files(&self) -> Result<Arc<[String]>>;

    fn read(&self, path: &str) -> Result<Option<String>>;

    /// The file as it was before the change. A renamed file answers to its old and its new name.
    /// `None` if the change added the file, or if the earlier revision is not at hand.
    fn read_before(&self, _path: &str) -> Result<Option<String>> {
        Ok(None)
    }

    /// At most `limit` lines that match a regular expression, in the file or folder `under`
    /// (empty for the whole project). A bad pattern is a usage failure. A model can write a very
    /// slow pattern, so the search returns as soon as `cancel` is raised.
    fn search(
        &self,
        pattern: &str,
        under: &str,
        limit: usize,
        cancel: &Cancel,
    ) -> Result<Vec<Match>>;

    /// A hexadecimal hash that changes whenever the contents of [`Workspace::copy`] would change.
    fn fingerprint(&self) -> Result<String> {
        let digest = self.files()?.iter().try_fold(Digest::new(), |digest, path| {
            self.read(path).map(|text| digest.part(path).part(text.unwrap_or_default()))
        });
        digest.map(Digest::hex)
    }

    /// A throwaway copy for an agent CLI to work in.
    fn copy(&self) -> Result<Arc<dyn AgentCopy>>;
}

/// One line that [`Workspace::search`] found.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Match {
    pub path: String,
    pub line: u32,
    pub text: String,
}

/// A temporary copy of the project, which is removed when its last handle is dropped.
pub trait AgentCopy: Send + Sync {
    fn path(&self) -> &Path;
}

impl AgentCopy for Scratch {
    fn path(&self) -> &Path {
        Scratch::path(self)
    }
}
