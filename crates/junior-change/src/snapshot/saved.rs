//! A snapshot of file contents held in memory, which can fall back to another snapshot.

use std::collections::BTreeMap;
use std::sync::Arc;

use junior_base::Result;

use super::listing::{self, TreeEntry};
use super::{FileStart, Snapshot, SnapshotSource};
use crate::Revision;

/// Saved file contents by path, and where to look for any other path.
#[derive(Default)]
pub(super) struct SavedFiles {
    pub(super) files: BTreeMap<String, Arc<str>>,
    pub(super) fallback: Option<Snapshot>,
}

impl Snapshot {
    pub fn empty() -> Self {
        Self::of(SnapshotSource::Saved(SavedFiles::default()), Revision::Empty)
    }

    /// Returns a snapshot that has `files`, and reads any other path from `fallback`. Paths outside
    /// the project are dropped.
    pub fn saved(mut files: BTreeMap<String, Arc<str>>, fallback: Option<Self>) -> Self {
        files.retain(|path, _| listing::is_safe(path));
        Self::of(SnapshotSource::Saved(SavedFiles { files, fallback }), Revision::Empty)
    }
}

impl SavedFiles {
    pub(super) fn start(&self, path: &str, limit: usize) -> Result<Option<FileStart>> {
        match (self.files.get(path), &self.fallback) {
            (Some(text), _) => {
                let bytes = text.as_bytes()[..text.len().min(limit)].to_vec();
                Ok(Some(FileStart { size: text.len() as u64, bytes }))
            }
            (None, Some(fallback)) => fallback.start(path, limit),
            (None, None) => Ok(None),
        }
    }

    pub(super) fn list(&self) -> Result<Vec<TreeEntry>> {
        let mut entries = listing::of_names(self.files.keys().cloned().collect());
        if let Some(fallback) = &self.fallback {
            entries.extend_from_slice(&fallback.entries()?);
        }
        Ok(listing::sorted(entries))
    }
}
