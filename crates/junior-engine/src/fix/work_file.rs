//! Reads and replaces files of the working tree.

use std::io::{self, ErrorKind, Write};
use std::path::{Component, Path, PathBuf};

use junior_base::{Failure, Result, read_at_most};
use junior_review::fix::{AppliedFix, FixError, LineEdit, SourceFile};
use junior_review::track::ReviewedLines;
use tempfile::NamedTempFile;

const MAX_MEBIBYTES: u64 = 16;
const BY_HAND: &str = "make the edit by hand";

/// A file of the working tree, as it was when it was opened.
pub struct WorkFile {
    name: String,
    path: PathBuf,
    pub source: SourceFile,
}

impl WorkFile {
    /// `name` is relative to `root`, and may not lead out of it.
    pub fn open(root: &Path, name: &str) -> Result<Self> {
        let path = plain_path(root, name)?;
        let bytes = read_at_most(&path, MAX_MEBIBYTES)
            .map_err(|error| Failure::io("read", &path, &error))?;
        Ok(Self { name: name.to_owned(), path, source: SourceFile::new(bytes) })
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.path.metadata().is_ok_and(|file| file.permissions().readonly())
    }

    /// The edit that puts `replacement` in place of the reviewed lines.
    pub fn replace(&self, reviewed: &ReviewedLines, replacement: &str) -> Result<LineEdit> {
        self.source.replace(reviewed, replacement).map_err(|error| refusal(&self.name, error))
    }

    /// The file with these fixes taken back.
    pub fn without(&self, fixes: &[AppliedFix]) -> Result<SourceFile> {
        let mut edits: Vec<LineEdit> = Vec::new();
        for fix in fixes {
            let edit = self.source.revert(fix).ok();
            let edit = edit.filter(|edit| !edits.iter().any(|other| other.overlaps(edit)));
            edits.push(edit.ok_or_else(|| {
                Failure::usage(format!(
                    "that code in `{}` has changed since the fix was applied",
                    self.name
                ))
                .hint(format!("nothing was changed; {BY_HAND}"))
            })?);
        }
        Ok(self.source.apply(&self.name, &edits.iter().collect::<Vec<_>>()).0)
    }

    /// Writes `bytes` to a temporary file in the same folder and with the same permissions, ready
    /// to replace this file.
    fn stage(&self, bytes: &[u8]) -> io::Result<NamedTempFile> {
        let permissions = self.path.metadata()?.permissions();
        if permissions.readonly() {
            return Err(ErrorKind::PermissionDenied.into());
        }
        let mut file = NamedTempFile::new_in(self.path.with_file_name(""))?;
        file.write_all(bytes)?;
        file.as_file().set_permissions(permissions)?;
        Ok(file)
    }

    fn replace_with(&self, staged: NamedTempFile) -> io::Result<()> {
        staged.persist(&self.path).map(drop).map_err(|failed| failed.error)
    }
}

/// Gives each file its new bytes, or leaves them all as they were. A file that has changed since it
/// was opened is a failure.
pub fn write_all(files: &[(&WorkFile, &[u8])]) -> Result<()> {
    let failed = |file: &WorkFile, error| Failure::io("write", &file.path, &error);
    let mut staged = Vec::new();
    for &(file, bytes) in files {
        if !std::fs::read(&file.path).is_ok_and(|now| now == file.source.bytes()) {
            return Err(Failure::usage(format!("`{}` was edited in the meantime", file.name))
                .hint("nothing was changed; try again"));
        }
        // Close each file at once, so that a fix of many files does not run out of file handles.
        staged.push(file.stage(bytes).map_err(|error| failed(file, error))?.into_temp_path());
    }
    for (index, staged) in staged.into_iter().enumerate() {
        let file = files[index].0;
        if let Err(refused) = staged.persist(&file.path) {
            let mut failure = failed(file, refused.error);
            for (done, _) in &files[..index] {
                if done.stage(done.source.bytes()).and_then(|old| done.replace_with(old)).is_err() {
                    failure = failure.also(format!("`{}` keeps its new text", done.name));
                }
            }
            return Err(failure);
        }
    }
    Ok(())
}

/// Says why a replacement cannot go into the file `name`.
pub(super) fn refusal(name: &str, error: FixError) -> Failure {
    let message = match error {
        FixError::CodeChanged => format!("that code in `{name}` is no longer what was reviewed"),
        FixError::AlreadyApplied => format!("that fix is already in `{name}`"),
        FixError::NotUtf8 => format!("`{name}` is not in UTF-8"),
        FixError::HasMask => format!("that fix would write a mask over a secret in `{name}`"),
    };
    Failure::usage(message).hint(format!("nothing was changed; {BY_HAND}"))
}

/// Like [`place_in`], but also fails unless the file exists.
fn plain_path(root: &Path, name: &str) -> Result<PathBuf> {
    Some(place_in(root, name)?)
        .filter(|path| path.is_file())
        .ok_or_else(|| Failure::usage(format!("`{name}` is not in the working tree")).hint(BY_HAND))
}

/// Joins `name` to `root`. Fails if any component is a link, `..` or `.git`.
pub(super) fn place_in(root: &Path, name: &str) -> Result<PathBuf> {
    let refuse = |why: &str| Failure::usage(format!("`{name}` {why}")).hint(BY_HAND);
    let mut path = root.to_owned();
    for component in Path::new(name).components() {
        match component {
            Component::Normal(step) if !step.eq_ignore_ascii_case(".git") => path.push(step),
            _ => return Err(refuse("is not a file of the project")),
        }
        if path.is_symlink() {
            return Err(refuse("is a link, or lies behind one"));
        }
    }
    Ok(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_name_leads_out_of_the_project() {
        let root = tempfile::tempdir().unwrap();
        for name in ["../file", "/file", ".git/config", "a/.GIT/config"] {
            let failure = plain_path(root.path(), name).unwrap_err();
            assert_eq!(failure.message, format!("`{name}` is not a file of the project"));
        }
    }

    #[test]
    fn no_file_is_written_unless_all_can_be() {
        let spoilers: [fn(&Path); 2] = [
            |path| std::fs::write(path, "edited").unwrap(),
            |path| {
                let mut permissions = path.metadata().unwrap().permissions();
                permissions.set_readonly(true);
                std::fs::set_permissions(path, permissions).unwrap();
            },
        ];
        for spoil in spoilers {
            let root = tempfile::tempdir().unwrap();
            let [a, b] = ["a", "b"].map(|name| {
                std::fs::write(root.path().join(name), "old").unwrap();
                WorkFile::open(root.path(), name).unwrap()
            });
            spoil(&b.path);
            write_all(&[(&a, b"new"), (&b, b"new")]).unwrap_err();
            assert_eq!(std::fs::read(&a.path).unwrap(), b"old");
            assert_eq!(std::fs::read_dir(&root).unwrap().count(), 2);
        }
    }
}
