//! Remembers the first small files that are read from git. A review reads a file with findings
//! several times, and each read would otherwise be a round trip to git.

use std::collections::HashMap;

use super::FileStart;

/// The most bytes of paths and contents that one snapshot remembers.
pub(super) const MAX_CACHED_BYTES: usize = 1 << 20;

/// Whole files by their path, and `None` for each path that is known to be no file.
#[derive(Default)]
pub(super) struct ReadCache {
    files: HashMap<String, Option<Vec<u8>>>,
    bytes: usize,
}

impl ReadCache {
    /// What is remembered of `path`, with at most `limit` bytes of its content.
    #[expect(clippy::option_option, reason = "a path may be unknown, or known to be no file")]
    pub(super) fn get(&self, path: &str, limit: usize) -> Option<Option<FileStart>> {
        Some(self.files.get(path)?.as_ref().map(|whole| FileStart {
            size: whole.len() as u64,
            bytes: whole[..whole.len().min(limit)].to_vec(),
        }))
    }

    /// Remembers the result of a read, if it is the whole file and there is room for it.
    pub(super) fn insert(&mut self, path: &str, file: Option<&FileStart>) {
        let total = self.bytes + path.len() + file.map_or(0, |file| file.bytes.len());
        if total <= MAX_CACHED_BYTES && file.is_none_or(|it| it.size == it.bytes.len() as u64) {
            self.files.insert(path.to_owned(), file.map(|file| file.bytes.clone()));
            self.bytes = total;
        }
    }
}
