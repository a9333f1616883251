//! A bare repository that keeps pull requests' commits between runs, so that each run fetches only
//! what is new.

use std::fs::{self, File, TryLockError};
use std::path::Path;
use std::time::Duration;

use junior_base::{Cancel, Environment, Failure, Result};

use super::Repository;
use crate::git;

/// The file that is locked while a run fetches. It also tells a mirror from any other folder.
const LOCK: &str = "junior-mirror.lock";

/// An exclusive lock on a mirror, held while one run fetches into it. Other runs wait for the lock,
/// and can then reuse the fetched objects.
pub struct MirrorTurn {
    pub repository: Repository,
    _lock: File,
}

impl MirrorTurn {
    /// Locks and opens the mirror in `folder`, creating it if needed. `like` is the id of any
    /// commit that it will hold, whose length selects SHA-1 or SHA-256.
    pub fn take(folder: &Path, like: &str, env: &Environment, cancel: &Cancel) -> Result<Self> {
        let lock = lock(folder, cancel)?;
        // This file is written last. If a run is killed during the set-up, the next run repeats it.
        let ready = folder.join("junior-mirror.ready");
        if !ready.exists() {
            let made = git::initialise(folder, like.len() == 64, env, cancel)?;
            // Keep fetched objects as a pack, which is stored whole or not at all. With loose
            // objects, an interrupted fetch could leave a commit without its files.
            made.git.call(&["config", "fetch.unpackLimit", "1"]).run()?;
            fs::write(&ready, "").map_err(|cause| Failure::io("write", &ready, &cause))?;
        }
        let found = git::open_bare(folder, env, cancel)?;
        Ok(Self { repository: Repository::new(found, None), _lock: lock })
    }

    /// Creates a ref for each `(name, commit)`, runs `git gc --auto` and releases the lock. The
    /// refs let later fetches skip these commits.
    pub fn keep(self, commits: &[(&str, &str)]) -> Result<()> {
        let git = self.repository.git();
        let updates = commits.iter().map(|(name, id)| format!("update refs/junior/{name} {id}\n"));
        git.call(&["update-ref", "--stdin"])
            .input(updates.collect::<Vec<_>>().concat().into())
            .run()?;
        let settings = [("gc.auto", "6700"), ("gc.autoDetach", "false")];
        let settings = settings.map(|(key, value)| (key.to_owned(), value.to_owned()));
        git.call_with(&settings, &["gc", "--auto", "--quiet"]).run().map(drop)
    }
}

fn lock(folder: &Path, cancel: &Cancel) -> Result<File> {
    let (path, unusable) = (folder.join(LOCK), |cause| Failure::io("use", folder, &cause));
    fs::create_dir_all(folder).map_err(unusable)?;
    if fs::read_dir(folder).map_err(unusable)?.next().is_some() && !path.exists() {
        return Err(Failure::usage(format!(
            "`{}` is not one of junior's mirrors",
            folder.display()
        ))
        .hint("set `context.mirror_dir` to a new or empty folder"));
    }
    let file = File::create(&path).map_err(unusable)?;
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => cancel.sleep(Duration::from_millis(10))?,
            Err(TryLockError::Error(cause)) => return Err(unusable(cause)),
        }
    }
}
