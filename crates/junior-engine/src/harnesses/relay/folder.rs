//! The relay folder: where its files go, and how it stays out of the change under review.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result, text};

const REQUEST_ENDING: &str = ".request.json";
const ANSWER_ENDING: &str = ".answer.json";
const REVISIONS: &str = "junior-revisions";
const GITIGNORE: &str = ".gitignore";
/// The prefix of the temporary files that `write_atomic` creates.
const TEMPORARY_PREFIX: &str = ".tmp";

/// The folder that `--relay-dir` names, known to exist.
pub(super) struct RelayFolder(PathBuf);

impl RelayFolder {
    /// Opens an existing folder. A missing one is not created, because after a typo in its name
    /// every call would be asked again.
    pub(super) fn open(path: Option<&Path>) -> Result<Self> {
        let path = path.ok_or_else(|| {
            Failure::usage("the `relay` harness has no folder")
                .hint("name one with `--relay-dir` or `JUNIOR_RELAY_DIR`")
        })?;
        fs::read_dir(path).map_err(|cause| unusable(path, &cause))?;
        Ok(Self(path.to_owned()))
    }

    pub(super) fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn request_file(&self, key: &str) -> PathBuf {
        self.0.join(format!("{key}{REQUEST_ENDING}"))
    }

    pub(super) fn answer_file(&self, key: &str) -> PathBuf {
        self.0.join(format!("{key}{ANSWER_ENDING}"))
    }

    pub(super) fn revision_folder(&self, revision: &str) -> PathBuf {
        self.0.join(REVISIONS).join(revision)
    }

    /// Checks that the folder can be written, and hides it from git. Otherwise the next run would
    /// review the requests as new files, and so ask something else.
    pub(super) fn prepare(&self) -> Result<()> {
        let ready = tempfile::tempfile_in(&self.0).and_then(|_| self.hide_from_git());
        if ready.map_err(|cause| unusable(&self.0, &cause))? {
            return Ok(());
        }
        Err(Failure::usage(format!(
            "the relay folder `{}` has a `{GITIGNORE}` that does not hide junior's files",
            self.0.display()
        ))
        .hint("name an empty folder with `--relay-dir`"))
    }

    /// Returns whether git now ignores the relay's files. Never edits the user's own `.gitignore`.
    fn hide_from_git(&self) -> io::Result<bool> {
        let real = self.0.canonicalize()?;
        if !real.ancestors().any(|folder| folder.join(".git").exists()) {
            return Ok(true);
        }
        let own_files = format!(
            "/{GITIGNORE}\n/*{REQUEST_ENDING}\n/*{ANSWER_ENDING}\n/{REVISIONS}/\n/{TEMPORARY_PREFIX}*\n"
        );
        // `*` also hides an agent's notes, but in a shared folder it would hide the user's new code.
        let rules = if self.holds_only_relay_files()? { "*\n" } else { &own_files };
        let path = self.0.join(GITIGNORE);
        match junior_base::write_new(&path, rules.as_bytes()) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => {
                let present = text::decode(&fs::read(&path)?);
                Ok(present.contains(&own_files) || present.lines().any(|line| line == "*"))
            }
            written => written.map(|()| true),
        }
    }

    fn holds_only_relay_files(&self) -> io::Result<bool> {
        let is_ours = |name: &str| {
            [REQUEST_ENDING, ANSWER_ENDING].iter().any(|ending| name.ends_with(ending))
                || name == REVISIONS
                || name.starts_with(TEMPORARY_PREFIX)
        };
        Ok(fs::read_dir(&self.0)?.flatten().all(|it| is_ours(&it.file_name().to_string_lossy())))
    }
}

fn unusable(path: &Path, cause: &io::Error) -> Failure {
    let (problem, hint) = match cause.kind() {
        ErrorKind::NotFound => ("does not exist".into(), "create it, or check `--relay-dir`"),
        ErrorKind::NotADirectory => ("is not a folder".into(), "check `--relay-dir`"),
        _ => (format!("cannot be used: {cause}"), "name a folder that you can write to"),
    };
    Failure::usage(format!("the relay folder `{}` {problem}", path.display())).hint(hint)
}
