//! Writes the persistent, read-only copy of a revision that a relay request refers to.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result, Secret, read_at_most};
use junior_harness::Call;
use junior_review::compose::DIFF_FOLDER;
use junior_review::mask::{mask, mask_known};

/// The subfolder that holds the project after the change.
pub(super) const AFTER: &str = "after";
/// The subfolder that holds the changed files as they were before.
pub(super) const BEFORE: &str = "before";

/// A larger file is data, and is copied without a search for secrets.
const MAX_MASKED_MEBIBYTES: u64 = 16;

/// Writes the call's revision to `target`, unless it is there already. It holds what an agent CLI's
/// copy holds, with secrets masked. The folder appears whole or not at all.
pub(super) fn export(target: &Path, call: &Call<'_>, credentials: &[Secret]) -> Result<()> {
    if target.join(AFTER).is_dir() {
        return Ok(());
    }
    let unwritten = |cause| Failure::io("write", target, &cause);
    let parent = target.parent().unwrap_or(target);
    fs::create_dir_all(parent).map_err(unwritten)?;
    let staged = tempfile::tempdir_in(parent).map_err(unwritten)?;
    let (after, before) = (staged.path().join(AFTER), staged.path().join(BEFORE));
    fs::create_dir(&after).and_then(|()| fs::create_dir(&before)).map_err(unwritten)?;

    let source = call.workspace.copy()?;
    let credentials: Vec<&str> = credentials.iter().map(Secret::expose).collect();
    for (path, kind) in entries(source.path()).map_err(unwritten)? {
        call.cancel.check()?;
        let (from, to) = (source.path().join(&path), after.join(&path));
        if kind.is_dir() {
            fs::create_dir(&to).map_err(unwritten)?;
        } else if kind.is_symlink() {
            copy_link(&from, &to).map_err(unwritten)?;
        } else {
            copy_masked(&from, &to, &credentials).map_err(unwritten)?;
            if let Some(changed) = changed_path(&path)
                && let Ok(Some(text)) = call.workspace.read_before(&changed)
            {
                write_read_only(&before.join(changed), &text).map_err(unwritten)?;
            }
        }
    }
    // Remove the remains of a copy that was partly deleted.
    if !target.join(AFTER).is_dir() {
        let _ = fs::remove_dir_all(target);
    }
    match fs::rename(staged.path(), target) {
        // Another run created the copy first.
        Err(_) if target.join(AFTER).is_dir() => Ok(()),
        renamed => renamed.map_err(unwritten),
    }
}

/// Everything under `root`, relative to it, with each folder before its content.
fn entries(root: &Path) -> io::Result<Vec<(PathBuf, fs::FileType)>> {
    let (mut found, mut pending) = (Vec::new(), vec![PathBuf::new()]);
    while let Some(folder) = pending.pop() {
        for entry in fs::read_dir(root.join(&folder))? {
            let entry = entry?;
            let (path, kind) = (folder.join(entry.file_name()), entry.file_type()?);
            pending.extend(kind.is_dir().then(|| path.clone()));
            found.push((path, kind));
        }
    }
    Ok(found)
}

/// Maps a diff's path to the changed file's: `.junior-diff/src/a.py.diff` gives `src/a.py`.
fn changed_path(diff: &Path) -> Option<String> {
    let parts: Option<Vec<_>> =
        diff.strip_prefix(DIFF_FOLDER).ok()?.iter().map(|part| part.to_str()).collect();
    parts?.join("/").strip_suffix(".diff").map(str::to_owned)
}

fn copy_masked(from: &Path, to: &Path, credentials: &[&str]) -> io::Result<()> {
    match read_at_most(from, MAX_MASKED_MEBIBYTES) {
        Ok(bytes) if !bytes.contains(&0) => {
            let text = String::from_utf8_lossy(&bytes);
            let masked = mask(&text);
            let masked = mask_known(&masked, credentials);
            if masked != text {
                return write_read_only(to, &masked);
            }
        }
        Err(cause) if cause.kind() != io::ErrorKind::FileTooLarge => return Err(cause),
        _ => {}
    }
    fs::copy(from, to)?;
    make_read_only(to)
}

fn write_read_only(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    fs::write(path, text)?;
    make_read_only(path)
}

/// Makes a file read-only. Folders stay writable, so that `rm -r` can delete the relay folder.
fn make_read_only(file: &Path) -> io::Result<()> {
    let mut permissions = file.metadata()?.permissions();
    permissions.set_readonly(true);
    fs::set_permissions(file, permissions)
}

/// Copies a link unchanged. That is safe, because the source has only links that stay inside it.
#[cfg(unix)]
fn copy_link(from: &Path, to: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(fs::read_link(from)?, to)
}

/// Always fails. The source has no links on this platform, so this is never needed.
#[cfg(not(unix))]
fn copy_link(_: &Path, _: &Path) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}
