//! A revision's listing, indexed for following a path one name at a time.

use std::cell::OnceCell;
use std::collections::{BTreeSet, HashMap};
use std::sync::Arc;

use junior_base::Result;
use junior_change::{Repository, Revision, Snapshot, TreeEntry};

/// The sorted list of a revision's files, with lookups by path and by folder.
pub(crate) struct TreeIndex {
    pub snapshot: Snapshot,
    /// Sorted by path.
    entries: Arc<[TreeEntry]>,
    /// Maps each lower-case path to the indices of the entries that match it when case is ignored.
    folded: OnceCell<HashMap<String, Vec<usize>>>,
}

impl TreeIndex {
    pub(crate) fn of(repository: &Repository, revision: Revision) -> Result<Self> {
        Self::new(repository.snapshot(revision))
    }

    pub(crate) fn new(snapshot: Snapshot) -> Result<Self> {
        Ok(Self { entries: snapshot.entries()?, snapshot, folded: OnceCell::new() })
    }

    pub(crate) fn entry(&self, path: &str) -> Option<&TreeEntry> {
        let found = self.entries.binary_search_by(|entry| entry.path.as_str().cmp(path));
        found.ok().map(|index| &self.entries[index])
    }

    pub(crate) fn has_folder(&self, path: &str) -> bool {
        self.below(path).next().is_some()
    }

    /// The names directly in a folder.
    pub(crate) fn names(&self, folder: &str) -> BTreeSet<&str> {
        self.below(folder).filter_map(|rest| rest.split('/').next()).collect()
    }

    /// The entries that a checkout may have put at `path` or at a folder above it. Case is ignored,
    /// as it is by the file systems of macOS and Windows.
    pub(crate) fn entries_covering(&self, path: &str) -> Vec<&TreeEntry> {
        let folded = self.folded.get_or_init(|| {
            let mut folded: HashMap<_, Vec<_>> = HashMap::new();
            for (index, entry) in self.entries.iter().enumerate() {
                folded.entry(entry.path.to_lowercase()).or_default().push(index);
            }
            folded
        });
        let path = path.to_lowercase();
        let ends = path.match_indices('/').map(|(end, _)| end).chain([path.len()]);
        let indices = ends.filter_map(|end| folded.get(&path[..end])).flatten();
        indices.map(|&index| &self.entries[index]).collect()
    }

    /// The paths under `folder`, relative to it.
    pub(crate) fn below(&self, folder: &str) -> impl Iterator<Item = &str> {
        let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
        let start = self.entries.partition_point(|entry| entry.path < prefix);
        self.entries[start..].iter().map_while(move |entry| entry.path.strip_prefix(&prefix))
    }
}
