//! A private temporary folder. It is removed when the run ends, or by a later run if this one is
//! killed.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::{Environment, Failure, Result};

const PREFIX: &str = "junior-scratch-";
/// The name of a file that stays locked while the folder is in use. The operating system releases
/// the lock when the process dies.
const LOCK: &str = "lock";
/// The age at which a folder with no lock file counts as abandoned. Another run may be creating or
/// removing a younger one.
const ABANDONED_AFTER: Duration = Duration::from_hours(1);

/// An empty folder that only the user can enter. Dropping it removes it.
#[derive(Debug)]
pub struct Scratch {
    root: PathBuf,
    inside: PathBuf,
    lock: Option<File>,
}

impl Scratch {
    /// Makes a folder called `name`, and sweeps away those that killed runs left behind.
    pub fn new(name: &str, env: &Environment) -> Result<Self> {
        let parent = temporary_folder(env);
        sweep(&parent);
        Self::create(&parent, name).map_err(|cause| {
            let failure = Failure::io("make a temporary folder in", &parent, &cause);
            match cause.kind() {
                io::ErrorKind::StorageFull => failure,
                _ => failure.hint("set `TMPDIR` to a folder that you can write to"),
            }
        })
    }

    /// Removes the folders that killed runs left behind.
    pub fn remove_abandoned(env: &Environment) {
        sweep(&temporary_folder(env));
    }

    /// The folder's absolute path. On Unix, symbolic links are resolved, so the path equals the
    /// working directory that a program started in the folder reports.
    pub fn path(&self) -> &Path {
        &self.inside
    }

    fn create(parent: &Path, name: &str) -> io::Result<Self> {
        // On Windows the canonical form starts with `\\?\`, which few programs accept.
        let parent = if cfg!(windows) { parent.to_owned() } else { parent.canonicalize()? };
        let mut builder = tempfile::Builder::new();
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let root = builder.prefix(PREFIX).tempdir_in(parent)?.keep();
        let mut scratch = Self { inside: root.join(name), root, lock: None };
        fs::create_dir(&scratch.inside)?;
        // Lock the file before giving it its final name. Otherwise another run could find it
        // unlocked and delete the folder.
        let unnamed = scratch.root.join("unlocked");
        let lock = File::create(&unnamed)?;
        if lock.try_lock().is_ok() {
            fs::rename(unnamed, scratch.root.join(LOCK))?;
            scratch.lock = Some(lock);
        }
        Ok(scratch)
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Remove the lock file last, so that the next run recognises the folder as abandoned if
        // this one is killed during the clean-up.
        remove(&self.inside);
        self.lock = None;
        remove(&self.root);
    }
}

fn temporary_folder(env: &Environment) -> PathBuf {
    let keys: &[&str] = if cfg!(windows) { &["TMP", "TEMP"] } else { &["TMPDIR"] };
    let named = keys.iter().filter_map(|key| env.path(key)).find(|path| path.is_absolute());
    named.unwrap_or_else(|| if cfg!(unix) { "/tmp".into() } else { std::env::temp_dir() })
}

fn sweep(parent: &Path) {
    for entry in fs::read_dir(parent).into_iter().flatten().flatten() {
        let is_ours = entry.file_name().to_str().is_some_and(|name| name.starts_with(PREFIX))
            && entry.file_type().is_ok_and(|kind| kind.is_dir());
        if is_ours && is_abandoned(&entry.path()) {
            remove(&entry.path());
        }
    }
}

fn is_abandoned(root: &Path) -> bool {
    let lock = root.join(LOCK);
    if lock.symlink_metadata().is_ok_and(|file| file.is_file()) {
        return File::open(lock).is_ok_and(|file| file.try_lock().is_ok());
    }
    let age = root.metadata().and_then(|folder| folder.modified()).map(|time| time.elapsed());
    matches!(age, Ok(Ok(age)) if age > ABANDONED_AFTER)
}

fn remove(folder: &Path) {
    // A command that an agent ran may have left folders that cannot be written, as Go does.
    #[cfg(unix)]
    if fs::remove_dir_all(folder).is_err() {
        make_writable(folder);
    }
    let _ = fs::remove_dir_all(folder);
}

#[cfg(unix)]
fn make_writable(root: &Path) {
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        if folder.symlink_metadata().is_ok_and(|found| found.is_dir()) {
            let _ =
                fs::set_permissions(&folder, std::os::unix::fs::PermissionsExt::from_mode(0o700));
            pending.extend(fs::read_dir(folder).into_iter().flatten().flatten().map(|e| e.path()));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parent() -> (tempfile::TempDir, Environment) {
        let parent = tempfile::tempdir().unwrap();
        let env = Environment::from_iter([("TMPDIR", parent.path()), ("TMP", parent.path())]);
        (parent, env)
    }

    #[test]
    fn dropping_removes_everything() {
        let (parent, env) = parent();
        let scratch = Scratch::new("project", &env).unwrap();
        fs::write(scratch.path().join("file"), "text").unwrap();
        drop(scratch);
        assert_eq!(fs::read_dir(parent.path()).unwrap().count(), 0);
    }

    #[test]
    fn a_sweep_takes_the_dead_and_spares_the_living() {
        let (parent, env) = parent();
        let living = Scratch::new("project", &env).unwrap();
        let [dead, half_made, foreign] =
            ["junior-scratch-dead", "junior-scratch-new", "other"].map(|n| parent.path().join(n));
        for folder in [&dead, &half_made, &foreign] {
            fs::create_dir_all(folder.join("project")).unwrap();
        }
        fs::write(dead.join(LOCK), "").unwrap();
        fs::write(foreign.join(LOCK), "").unwrap();
        Scratch::new("project", &env).unwrap();
        assert!(!dead.exists());
        assert!(living.path().exists() && half_made.exists() && foreign.exists());
    }

    #[test]
    fn a_missing_parent_is_named() {
        let (parent, env) = parent();
        drop(parent);
        let failure = Scratch::new("project", &env).unwrap_err();
        assert!(failure.message.starts_with("cannot make a temporary folder in"), "{failure}");
    }
}
