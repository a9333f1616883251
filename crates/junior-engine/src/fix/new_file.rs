//! Files that a fix adds to the working tree, and removing them again.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use junior_base::text::is_unprintable;
use junior_base::{Digest, Failure, Result};
use serde::{Deserialize, Serialize};

use super::work_file::{WorkFile, place_in};

/// A path in the project that has been checked to be free and safe for a new file.
pub(super) struct NewFile {
    name: String,
    path: PathBuf,
    /// How many of the folders above it do not exist yet.
    missing_folders: usize,
}

/// What the undo file keeps about a file that a fix added.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct CreatedFile {
    pub path: String,
    /// A hash of what was written. A file that has been edited since is not removed.
    digest: String,
    /// How many folders were made for it.
    folders: usize,
}

/// Whether a new file can have this relative path on every system.
pub(super) fn is_plain_name(name: &str) -> bool {
    // Windows drops a dot or space at the end of a name, and knows `.git` as `git~1` too.
    let is_odd = |part: &str| {
        part.is_empty() || part.ends_with(['.', ' ']) || part.eq_ignore_ascii_case("git~1")
    };
    let is_odd_char = |c: char| c.is_control() || is_unprintable(c) || matches!(c, '\\' | ':');
    !name.split('/').any(is_odd) && !name.contains(is_odd_char)
}

impl NewFile {
    pub(super) fn at(root: &Path, name: &str) -> Result<Self> {
        let refuse =
            |why: &str| Failure::usage(format!("`{name}` {why}")).hint("nothing was changed");
        let path = place_in(root, name)?;
        if !is_plain_name(name) {
            return Err(refuse("is not a plain relative path"));
        }
        if path.exists() {
            return Err(refuse("exists already"));
        }
        let folders = || path.ancestors().skip(1).take_while(|folder| *folder != root);
        if folders().any(|folder| folder.is_file() || folder.join(".git").exists()) {
            return Err(refuse("lies below a file, or in another repository"));
        }
        let missing_folders = folders().filter(|folder| !folder.exists()).count();
        Ok(Self { name: name.to_owned(), path, missing_folders })
    }

    /// Returns the undo entry for creating this file with `bytes`.
    pub(super) fn undo_entry(&self, bytes: &[u8]) -> CreatedFile {
        let digest = Digest::new().part(bytes).hex();
        CreatedFile { path: self.name.clone(), digest, folders: self.missing_folders }
    }

    /// Creates the file. Fails if it exists, and removes a partly written file after an error.
    pub(super) fn write(&self, bytes: &[u8]) -> Result<()> {
        let failed = |error| Failure::io("write", &self.path, &error);
        self.path.parent().map_or(Ok(()), fs::create_dir_all).map_err(failed)?;
        let written = File::create_new(&self.path).map_err(failed)?.write_all(bytes);
        written.map_err(failed).inspect_err(|_| drop(fs::remove_file(&self.path)))
    }
}

impl CreatedFile {
    /// Whether the file is still there. It fails if the file has been edited.
    pub(super) fn is_present(&self, root: &Path) -> Result<bool> {
        if !place_in(root, &self.path)?.exists() {
            return Ok(false);
        }
        let file = WorkFile::open(root, &self.path)?;
        if Digest::new().part(file.source.bytes()).hex() == self.digest {
            return Ok(true);
        }
        Err(Failure::usage(format!("`{}` has changed since the fix added it", self.path))
            .hint("nothing was changed; move that file away, and try again"))
    }

    /// Removes the file, and those of its folders that were made for it and are empty now.
    pub(super) fn remove(&self, root: &Path) -> Result<()> {
        let path = root.join(&self.path);
        fs::remove_file(&path).map_err(|error| Failure::io("remove", &path, &error))?;
        for folder in path.ancestors().skip(1).take(self.folders) {
            let _ = fs::remove_dir(folder);
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_file_stays_in_the_project_and_replaces_nothing() {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir_all(root.path().join("vendor/.git")).unwrap();
        fs::write(root.path().join("file"), "").unwrap();
        let mut names = vec!["../a", "/a", ".git/a", ".git./a", "GIT~1/a", "a//b", "a/", "a\nb"];
        names.extend(["a/./b", "file", "file/a", "vendor", "vendor/a"]);
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink("nowhere", root.path().join("link")).unwrap();
            names.extend(["link", "link/a"]);
        }
        for name in names {
            assert!(NewFile::at(root.path(), name).is_err(), "{name}");
        }
        assert_eq!(NewFile::at(root.path(), "a/b/c").unwrap().missing_folders, 2);
    }
}
