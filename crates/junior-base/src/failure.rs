//! The project's error type. Errors are classified by who can fix them.

use std::fmt;
use std::io;
use std::path::Path;

pub type Result<T, E = Failure> = std::result::Result<T, E>;

/// What went wrong, and what to try next.
///
/// A message is in lower case, has no full stop, and puts literals in backticks.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Failure {
    pub kind: FailureKind,
    pub message: String,
    pub hint: Option<String>,
}

/// Who can fix a [`Failure`], which decides the exit status.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FailureKind {
    /// The command line or the settings are wrong.
    Usage,
    /// Git, the model, the forge or the disk failed.
    External,
    /// The user stopped the run.
    Cancelled,
    /// A model call was handed to an outside agent, which has not answered yet. This is not a
    /// fault: repeating the run continues it once the answer exists.
    Waiting,
}

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Usage, message.into())
    }

    pub fn external(message: impl Into<String>) -> Self {
        Self::new(FailureKind::External, message.into())
    }

    pub fn cancelled() -> Self {
        Self::new(FailureKind::Cancelled, "interrupted".into())
    }

    pub fn waiting(message: impl Into<String>) -> Self {
        Self::new(FailureKind::Waiting, message.into())
    }

    /// Merges the `Waiting` failures among `failures` into one, whose message has each distinct
    /// line of theirs. Returns `None` if there are none.
    pub fn all_waiting<'a>(failures: impl IntoIterator<Item = &'a Self>) -> Option<Self> {
        let mut waiting = failures.into_iter().filter(|failure| failure.is_waiting());
        let mut all = waiting.next()?.clone();
        for line in waiting.flat_map(|failure| failure.message.lines()) {
            if !all.message.lines().any(|named| named == line) {
                all.message.extend(["\n", line]);
            }
        }
        Some(all)
    }

    /// A failed file operation; `action` is a verb such as "write".
    pub fn io(action: &str, path: &Path, cause: &io::Error) -> Self {
        let failure = Self::external(format!("cannot {action} `{}`: {cause}", path.display()));
        match cause.kind() {
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => {
                failure.hint("free some disk space and try again")
            }
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
                failure.hint("check the permissions of that path")
            }
            _ => failure.hint("check that path"),
        }
    }

    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self
    }

    /// Adds a line to the hint.
    pub fn also(self, more: impl fmt::Display) -> Self {
        let hint =
            self.hint.as_ref().map_or_else(|| more.to_string(), |hint| format!("{hint}\n{more}"));
        self.hint(hint)
    }

    /// Prefixes the message with what was being done. A cancellation is left unchanged.
    pub fn context(mut self, doing: impl fmt::Display) -> Self {
        if !self.is_cancelled() {
            self.message = format!("{doing}: {}", self.message);
        }
        self
    }

    pub fn is_cancelled(&self) -> bool {
        self.kind == FailureKind::Cancelled
    }

    pub fn is_waiting(&self) -> bool {
        self.kind == FailureKind::Waiting
    }

    pub fn exit_status(&self) -> u8 {
        match self.kind {
            FailureKind::Usage => 2,
            FailureKind::External | FailureKind::Waiting => 3,
            FailureKind::Cancelled => 130,
        }
    }

    fn new(kind: FailureKind, message: String) -> Self {
        Self { kind, message, hint: None }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Failure {}
