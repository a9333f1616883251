//! The project's files on both sides of a change.

use std::ops::RangeInclusive;
use std::sync::Arc;

use junior_base::Result;
use junior_change::{Contents, Side, Snapshot};

/// The project before and after a change.
#[derive(Debug, Clone)]
pub struct Files {
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Files {
    /// Builds a pair whose `before` side is empty, for a run that has no base revision.
    pub fn only(after: Snapshot) -> Self {
        Self { before: Snapshot::empty(), after }
    }
}

impl Contents for Files {
    fn read(&self, side: Side, path: &str) -> Result<Option<Arc<str>>> {
        match side {
            Side::New => self.after.read(path),
            Side::Old => self.before.read(path),
        }
    }

    fn storable(
        &self,
        path: &str,
        lines: RangeInclusive<u32>,
        replacement: &str,
    ) -> Option<String> {
        self.after.storable(path, lines, replacement)
    }
}
