//! Reads working-tree files that have a clean filter in the form that git would store.
//!
//! On disk such a file may be a decrypted secret (git-crypt) or a huge data file (Git LFS). Code
//! that reads the working tree gets the ciphertext or the pointer, never the bytes on disk.

use std::collections::HashSet;
use std::path::Path;

use junior_base::Result;

use super::{DiskLocator, Snapshot};
use crate::content::{SNIFFED_BYTES, is_binary};
use crate::git::NO_RECORDS;
use crate::{Change, Repository, Revision, path_bytes};

/// Matches every path for which the `filter` attribute is given.
const WITH_FILTER: &str = ":(exclude,attr:!filter)";

/// The filtered files of a working tree.
pub(super) struct FilteredFiles {
    paths: HashSet<String>,
    /// A temporary index in which those files are staged.
    stored: Snapshot,
}

impl FilteredFiles {
    /// Runs the filters of the files that differ from the index. `None` if no file has a filter.
    pub(super) fn stage(repository: &Repository) -> Result<Option<Self>> {
        if !repository.config().has_filters() {
            return Ok(None);
        }
        let git = repository.git_for_working_tree().with_variable("GIT_LITERAL_PATHSPECS", "0");
        let args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", NO_RECORDS];
        let listing = git.call(&args).args(["--", WITH_FILTER]).run()?;
        let mut locator = DiskLocator::new(repository.root());
        let (mut paths, mut names) = (HashSet::new(), Vec::new());
        for name in listing.split_inclusive(|&byte| byte == 0) {
            let path = path_bytes::to_string(name.strip_suffix(b"\0").unwrap_or(name));
            if locator.locate(&path)?.is_some() && paths.insert(path) {
                names.extend_from_slice(name);
            }
        }
        if paths.is_empty() {
            return Ok(None);
        }
        let overlay = repository.overlay()?;
        let args = ["update-index", "--add", "--replace", "-z", "--stdin"];
        overlay.git_for_working_tree().call(&args).input(names).run()?;
        Ok(Some(Self { paths, stored: overlay.snapshot(Revision::Index) }))
    }

    /// The snapshot to read `path` from, if it has a filter.
    pub(super) fn holder(&self, path: &str) -> Option<&Snapshot> {
        self.paths.contains(path).then_some(&self.stored)
    }

    /// Writes the filtered files that `keep` accepts into `folder`.
    pub(super) fn export(&self, folder: &Path, keep: &dyn Fn(&str) -> bool) -> Result<()> {
        self.stored.export(folder, &|path| self.paths.contains(path) && keep(path))
    }
}

impl Snapshot {
    /// Moves the files that this working tree's filters encrypt to a piped change's unreadable
    /// list, because `git diff` shows such files decrypted.
    pub fn withhold_encrypted(&self, change: &mut Change) -> Result<()> {
        let mut encrypted = HashSet::new();
        for file in change.files.iter().filter(|file| !file.hunks.is_empty()) {
            for path in [&file.path, file.path_before()] {
                let Some(stored) = self.behind_filter(path)? else { continue };
                if stored.start(path, SNIFFED_BYTES)?.is_some_and(|it| is_binary(&it.bytes)) {
                    encrypted.insert(file.path.clone());
                }
            }
        }
        let reason = "git stores it encrypted";
        change.set_aside(|file| encrypted.contains(&file.path).then(|| reason.to_owned()));
        Ok(())
    }
}
