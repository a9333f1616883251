//! The point from which an incremental review starts.

use std::collections::BTreeSet;

use junior_base::Digest;
use serde::{Deserialize, Serialize};

use super::ReviewedCode;
use crate::{Recommendation, Review};

/// What had been read of a pull request at one of its commits.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Baseline {
    pub head: String,
    /// The merge base and the target branch at the time. The baseline is invalid if either changes.
    pub base: String,
    pub target: String,
    /// Short hashes of the changed paths that no model had read, whether skipped or cut. A hash
    /// collision only makes a file be read again.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    unread: BTreeSet<String>,
    /// Whether the verdict was an approval, which a rerun with nothing new repeats.
    pub approved: bool,
}

impl Baseline {
    /// The baseline for the next review. `None` if this review has no reliable coverage, or was not
    /// made of the pull request's own commit.
    pub fn after(review: &Review, code: ReviewedCode<'_>) -> Option<Self> {
        let coverage = review.coverage.as_ref().filter(|it| !it.is_unreliable)?;
        let unread = (code.change.files.iter())
            .filter(|file| !coverage.read.contains_key(&file.path))
            .filter(|file| !coverage.read_earlier.contains(&file.path))
            .flat_map(|file| [file.path.as_str(), file.path_before()]);
        (!code.is_borrowed).then(|| Self {
            head: code.head.into(),
            base: code.base.into(),
            target: code.target.into(),
            unread: unread.map(short_hash).collect(),
            approved: review.recommendation == Recommendation::Approve,
        })
    }

    pub fn left_unread(&self, path: &str) -> bool {
        self.left_any_unread() && self.unread.contains(&short_hash(path))
    }

    pub fn left_any_unread(&self) -> bool {
        !self.unread.is_empty()
    }
}

fn short_hash(path: &str) -> String {
    let mut hash = Digest::new().part(path).hex();
    hash.truncate(5);
    hash
}
