//! A hash of all that a snapshot holds.

use junior_base::{Digest, Result};

use super::{DiskFile, Snapshot, SnapshotSource};
use crate::git::NO_RECORDS;
use crate::{Revision, path_bytes};

/// The largest file whose content is hashed. For a larger one, only the size and modification time
/// are hashed, for speed.
const MAX_HASHED_BYTES: usize = 8 << 20;

impl Snapshot {
    /// Returns a hash that changes whenever any file does. Each call reads the index and the files
    /// on disk again, so comparing two results detects changes made in between.
    pub fn fingerprint(&self) -> Result<String> {
        let digest = Digest::new();
        let (mut digest, on_disk) = match (&self.0.origin, self.revision()) {
            (SnapshotSource::Saved(saved), _) => {
                let below = saved.fallback.as_ref().map(Self::fingerprint).transpose()?;
                let digest = digest.part(below.unwrap_or_default());
                let files = saved.files.iter();
                (
                    files.fold(digest, |digest, (path, text)| digest.part(path).part(&**text)),
                    Vec::new(),
                )
            }
            (SnapshotSource::Folder(_), _) => {
                (digest, self.list()?.into_iter().map(|entry| entry.path).collect())
            }
            (SnapshotSource::Repository(repository), Revision::WorkingTree) => {
                let git = repository.git();
                let index = git.call(&["ls-files", "-z", "--stage"]).start()?;
                let args =
                    ["ls-files", "-z", "--modified", "--others", "--exclude-standard", NO_RECORDS];
                let dirty = repository.git_for_working_tree().call(&args).run()?;
                (digest.part(index.output()?), path_bytes::fields(&dirty).collect())
            }
            _ => {
                let digest = self.list()?.iter().fold(digest, |digest, entry| {
                    digest.part(&entry.path).part(&entry.id).part(entry.kind.mode())
                });
                (digest, Vec::new())
            }
        };
        let mut locator = self.locator();
        for path in on_disk {
            digest = match locator.locate(&path)? {
                Some(file) => digest.part(&path).part(file.kind().mode()).part(substance(&file)?),
                None => digest.part(&path).part("gone"),
            };
        }
        Ok(digest.hex())
    }
}

fn substance(file: &DiskFile) -> Result<Vec<u8>> {
    if file.size() <= MAX_HASHED_BYTES as u64 {
        return file.read_up_to(MAX_HASHED_BYTES);
    }
    Ok(format!("{} {:?}", file.size(), file.metadata.modified().ok()).into_bytes())
}
