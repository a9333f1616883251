//! Keeps a git mirror of each repository, within a limit on their total size.
//!
//! The engine fetches into a mirror. This module chooses each mirror's folder, and deletes the
//! least recently used mirrors. A job holds a shared lock on the file `NAME.use` beside its mirror,
//! so several instances can share the folder.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use junior_base::{Digest, Failure, Result};
use junior_forge::Address;
use parking_lot::Mutex;

use crate::database::repository_key;

/// The folder of mirrors, and the limit on its size.
pub(crate) struct MirrorCache {
    folder: PathBuf,
    max_bytes: u64,
    /// The mirrors that exceeded the limit by themselves. They are not made again, and their jobs
    /// fetch a few commits each time instead.
    too_large: Mutex<HashSet<PathBuf>>,
}

/// A mirror that cannot be deleted until this is dropped.
pub(crate) struct BorrowedMirror {
    pub folder: PathBuf,
    _lock: File,
}

impl MirrorCache {
    pub(crate) fn new(folder: PathBuf, max_bytes: u64) -> Result<Self> {
        fs::create_dir_all(&folder).map_err(|cause| Failure::io("make", &folder, &cause))?;
        Ok(Self { folder, max_bytes, too_large: Mutex::default() })
    }

    /// Locks the repository's mirror for a job. `None` if mirrors are off, or this one is too
    /// large.
    pub(crate) fn borrow(&self, address: &Address) -> Result<Option<BorrowedMirror>> {
        let name = Digest::new().part(repository_key(address)).hex();
        let folder = self.folder.join(&name[..32]).with_extension("git");
        if self.max_bytes == 0 || self.too_large.lock().contains(&folder) {
            return Ok(None);
        }
        let lock = use_file(&folder).and_then(|file| {
            file.lock_shared()?;
            file.set_modified(SystemTime::now()).map(|()| file)
        });
        let lock = lock.map_err(|cause| Failure::io("use", &folder, &cause))?;
        Ok(Some(BorrowedMirror { folder, _lock: lock }))
    }

    /// Deletes mirrors until the rest fit. One that is in use stays until its job ends.
    pub(crate) fn trim(&self) -> io::Result<()> {
        let mut too_large = self.too_large.lock();
        let mut mirrors = Vec::new();
        for entry in fs::read_dir(&self.folder)? {
            let folder = entry?.path();
            if folder.extension().is_some_and(|extension| extension == "git") {
                let (bytes, used) = (size_of(&folder), use_file(&folder)?.metadata()?.modified()?);
                mirrors.push((bytes <= self.max_bytes, used, bytes, folder));
            }
        }
        mirrors.sort();
        let mut total: u64 = mirrors.iter().map(|(_, _, bytes, _)| bytes).sum();
        let mut excess = total.saturating_sub(self.max_bytes);
        for (fits, _, bytes, folder) in mirrors {
            if excess == 0 {
                break;
            }
            let lock = use_file(&folder)?;
            let is_free = lock.try_lock().is_ok();
            if is_free {
                self.delete(&folder)?;
                total -= bytes;
            }
            if !fits {
                too_large.insert(folder);
            }
            // An oversized mirror is deleted once it is free, so no other need be deleted for it.
            if is_free || !fits {
                excess = excess.saturating_sub(bytes);
            }
        }
        metrics::gauge!("junior_mirror_bytes").set(total as f64);
        Ok(())
    }

    /// Deletes a mirror. It is renamed first, so that a killed process cannot leave half a mirror.
    fn delete(&self, mirror: &Path) -> io::Result<()> {
        let trash = self.folder.join("trash");
        fs::create_dir_all(&trash)?;
        let name = crate::random_id().map_err(io::Error::other)?;
        fs::rename(mirror, trash.join(name))?;
        fs::remove_dir_all(trash)
    }
}

fn use_file(mirror: &Path) -> io::Result<File> {
    let path = mirror.with_extension("use");
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// The total size of the files in `folder`. Files that cannot be read, or vanish, count as empty.
fn size_of(folder: &Path) -> u64 {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let size = |entry: fs::DirEntry| match entry.metadata() {
        Ok(found) if found.is_dir() => size_of(&entry.path()),
        found => found.map_or(0, |file| file.len()),
    };
    entries.map(size).sum()
}

#[cfg(test)]
mod tests {
    use junior_forge::ForgeKind;

    use super::*;

    fn borrow(cache: &MirrorCache, project: &str) -> Option<BorrowedMirror> {
        let (server, project) = ("https://forge".into(), project.into());
        cache.borrow(&Address { forge: ForgeKind::Gitea, server, project, number: 1 }).unwrap()
    }

    fn fill(cache: &MirrorCache, project: &str, bytes: usize) -> BorrowedMirror {
        let mirror = borrow(cache, project).unwrap();
        fs::create_dir_all(mirror.folder.join("objects")).unwrap();
        fs::write(mirror.folder.join("objects/pack"), vec![0; bytes]).unwrap();
        mirror
    }

    #[test]
    fn the_longest_unused_mirror_goes_first_and_one_in_use_stays() {
        let folder = tempfile::tempdir().unwrap();
        let cache = MirrorCache::new(folder.path().into(), 350).unwrap();
        let busy = fill(&cache, "a/busy", 100);
        let [first, second, third] = ["a/1", "a/2", "a/3"].map(|it| fill(&cache, it, 100).folder);
        drop(borrow(&cache, "A/1"));
        cache.trim().unwrap();
        let kept = [&busy.folder, &first, &second, &third].map(|folder| folder.exists());
        assert_eq!(kept, [true, true, false, true]);
    }

    #[test]
    fn a_mirror_over_the_whole_limit_costs_no_other_its_place_and_is_not_made_again() {
        let folder = tempfile::tempdir().unwrap();
        let cache = MirrorCache::new(folder.path().into(), 350).unwrap();
        let (small, large) = (fill(&cache, "a/small", 100).folder, fill(&cache, "a/large", 400));
        cache.trim().unwrap();
        assert!(small.exists() && large.folder.exists());
        let large = { large }.folder;
        cache.trim().unwrap();
        assert!(small.exists() && !large.exists());
        assert!(borrow(&cache, "a/large").is_none());
    }
}
