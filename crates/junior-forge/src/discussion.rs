//! A pull request's whole discussion, in a form that is the same for every forge.

use junior_review::Remark;

use crate::thread::{BATCH_BODY, Comment, Thread};

/// Every thread on a pull request, and the account under which junior comments.
#[derive(Debug, Clone, Default)]
pub struct Discussion {
    /// The token's account. If it is `None`, no comment counts as junior's and no marker is
    /// trusted.
    pub(crate) me: Option<String>,
    pub(crate) threads: Vec<Thread>,
}

impl Discussion {
    /// The comments for the model to read, oldest first, without our markers.
    pub fn remarks(&self) -> Vec<Remark> {
        let is_said =
            |thread: &&Thread| thread.draft_of.is_none() && thread.root.body != BATCH_BODY;
        let seen = self.threads.iter().filter(is_said);
        let mut remarks: Vec<Remark> = seen
            .flat_map(|thread| thread.comments().map(|comment| thread.remark(comment)))
            .filter(|remark| !remark.body.is_empty())
            .collect();
        remarks.sort_by_cached_key(|remark| remark.created_at.parse::<jiff::Timestamp>().ok());
        remarks
    }

    pub(crate) fn is_mine(&self, comment: &Comment) -> bool {
        self.me.as_ref().is_some_and(|me| me.eq_ignore_ascii_case(&comment.author))
    }
}
