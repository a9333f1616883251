//! A file's text before and after a change.

use std::ops::RangeInclusive;
use std::sync::Arc;

use junior_base::Result;
use serde::{Deserialize, Serialize};

/// Which version of a changed file is meant.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    /// After the change.
    #[default]
    New,
    /// Before the change. Deleted code is on this side.
    Old,
}

/// Gives access to whole files on both sides of a change. Paths are relative to the project and use
/// `/`.
pub trait Contents: Send + Sync {
    /// The file's text, or `None` where there is no such file. A link's text is its target's name.
    fn read(&self, side: Side, path: &str) -> Result<Option<Arc<str>>>;

    /// The text to write over `lines` of the file, as it is after the change, so that they read as
    /// `replacement`. `None` if writing it would damage the file, as in UTF-16 or a notebook.
    fn storable(
        &self,
        _path: &str,
        _lines: RangeInclusive<u32>,
        replacement: &str,
    ) -> Option<String> {
        Some(replacement.to_owned())
    }
}
