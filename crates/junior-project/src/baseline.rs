//! Looks up attributes and files in the trusted revision, to decide which changed files are
//! skipped.

use std::cell::OnceCell;
use std::collections::HashMap;
use std::sync::Arc;

use junior_base::Result;
use junior_change::{ReviewAttributes, Snapshot};
use junior_review::compose::TrustedFiles;

use crate::Trust;

type AttributesByPath<'a> = HashMap<&'a str, ReviewAttributes>;

/// Answers questions about the project as it was before the change, such as whether a file was
/// marked as generated.
///
/// On the user's machine, finding the trusted revision runs git, so that is put off until a changed
/// file looks generated.
pub struct TrustedMarks<'a> {
    trust: &'a Trust,
    before: &'a Snapshot,
    after: &'a Snapshot,
    /// The attributes that can be read without finding the trusted revision. On the user's machine
    /// they come from the change itself, so an attribute that skips a file must be confirmed
    /// against the trusted revision.
    claimed: AttributesByPath<'a>,
    confirmed: OnceCell<AttributesByPath<'a>>,
    snapshot: OnceCell<Snapshot>,
}

impl<'a> TrustedMarks<'a> {
    /// `before` and `after` are the two sides of a change, and `paths` are the files that it touches.
    pub fn new(
        trust: &'a Trust,
        paths: impl IntoIterator<Item = &'a str>,
        before: &'a Snapshot,
        after: &'a Snapshot,
    ) -> Result<Self> {
        let claimed = trust.revision().unwrap_or(after).review_attributes(paths)?;
        let (confirmed, snapshot) = Default::default();
        Ok(Self { trust, before, after, claimed, confirmed, snapshot })
    }

    fn snapshot(&self) -> Result<&Snapshot> {
        if let Some(snapshot) = self.snapshot.get() {
            return Ok(snapshot);
        }
        let snapshot = self.trust.baseline(self.before, self.after)?;
        Ok(self.snapshot.get_or_init(|| snapshot))
    }

    fn confirmed(&self) -> Result<&AttributesByPath<'a>> {
        if let Some(confirmed) = self.confirmed.get() {
            return Ok(confirmed);
        }
        let confirmed = self.snapshot()?.review_attributes(self.claimed.keys().copied())?;
        Ok(self.confirmed.get_or_init(|| confirmed))
    }
}

impl TrustedFiles for TrustedMarks<'_> {
    fn attributes(&self, path: &str) -> Result<ReviewAttributes> {
        let claimed = self.claimed.get(path).copied().unwrap_or_default();
        let ReviewAttributes { generated, vendored, no_diff } = claimed;
        // Opting a file in can only widen the review, so it needs no confirmation.
        if !claimed.hides_file() {
            return Ok(claimed);
        }
        let confirmed = self.confirmed()?.get(path).copied().unwrap_or_default();
        let checked = |claim, trusted| if claim == Some(true) { trusted } else { claim };
        Ok(ReviewAttributes {
            generated: checked(generated, confirmed.generated),
            vendored: checked(vendored, confirmed.vendored),
            no_diff: checked(no_diff, confirmed.no_diff),
        })
    }

    fn has_file(&self, path: &str) -> Result<bool> {
        Ok(self.snapshot()?.files()?.binary_search_by(|file| file.as_str().cmp(path)).is_ok())
    }

    fn has_folder(&self, path: &str) -> Result<bool> {
        let (files, prefix) = (self.snapshot()?.files()?, format!("{path}/"));
        let first = files.get(files.partition_point(|file| *file < prefix));
        Ok(first.is_some_and(|file| file.starts_with(&prefix)))
    }

    fn read(&self, path: &str) -> Result<Option<Arc<str>>> {
        self.snapshot()?.read(path)
    }
}
