//! A file that `junior init` adds to a project. It never replaces one that is there.

use std::fs::File;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result, read_at_most, text};
use serde::Serialize;

/// A file to add, and what to tell the user about it.
pub(super) struct ProjectFile {
    pub path: PathBuf,
    pub text: &'static str,
    /// What the user must still do once it is written.
    pub next_step: Option<String>,
    /// What the user can do if a file of their own is in its place.
    pub if_taken: String,
}

/// What became of one [`ProjectFile`].
#[derive(Serialize)]
pub(super) struct FileReport {
    /// The file's path, relative to the repository's root if it is inside it.
    pub path: String,
    pub status: FileStatus,
    pub next_step: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum FileStatus {
    Created,
    /// The file that is there already runs junior.
    Present,
    /// Another file is there, and was left alone.
    Kept,
}

impl ProjectFile {
    pub(super) fn create(self, root: &Path) -> Result<FileReport> {
        let (status, next_step) = if runs_junior(&self.path) {
            (FileStatus::Present, None)
        } else if self.path.symlink_metadata().is_ok() {
            (FileStatus::Kept, Some(self.if_taken))
        } else {
            self.write().map_err(|cause| Failure::io("write", &self.path, &cause))?;
            (FileStatus::Created, self.next_step)
        };
        let path = self.path.strip_prefix(root).unwrap_or(&self.path).display().to_string();
        Ok(FileReport { path, status, next_step })
    }

    /// Creates the file with default permissions, and makes it executable if it is a script.
    fn write(&self) -> io::Result<()> {
        std::fs::create_dir_all(self.path.parent().unwrap_or(&self.path))?;
        let mut options = File::options();
        #[cfg(unix)]
        if self.text.starts_with("#!") {
            std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o777);
        }
        let mut file = options.write(true).create_new(true).open(&self.path)?;
        file.write_all(self.text.as_bytes()).inspect_err(|_| drop(std::fs::remove_file(&self.path)))
    }
}

/// Whether a line of this file that is not a comment runs junior, or uses its GitHub action.
pub(super) fn runs_junior(path: &Path) -> bool {
    let runs = |line: &str| {
        !line.trim_start().starts_with('#')
            && ["junior run", "/junior@"].iter().any(|sign| line.contains(sign))
    };
    path.is_file()
        && read_at_most(path, 1).is_ok_and(|bytes| text::decode(&bytes).lines().any(runs))
}

/// `root` joined with `relative`, unless a link in the project leads that path out of it.
pub(super) fn inside(root: &Path, relative: &str) -> Result<PathBuf> {
    let path = root.join(relative);
    let folder = path.ancestors().skip(1).find_map(|folder| folder.canonicalize().ok());
    if folder.zip(root.canonicalize().ok()).is_some_and(|(folder, root)| folder.starts_with(root)) {
        return Ok(path);
    }
    Err(Failure::usage(format!("a link leads `{relative}` out of the project"))
        .hint("remove the link, or copy the file from junior's `examples/` yourself"))
}
