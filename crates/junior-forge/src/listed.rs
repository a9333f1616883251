//! A pull request's threads, for a front end that shows them to a person.

use junior_change::Side;
use junior_review::Remark;
use junior_review::history::StoredFinding;

use crate::discussion::Discussion;
use crate::marker::Marker;
use crate::thread::{BATCH_BODY, Thread};

/// A thread that everybody can see, without our markers.
#[derive(Debug, Clone)]
pub struct ListedThread {
    /// The file that the thread is on. `None` for a thread on the whole pull request.
    pub path: Option<String>,
    pub line: Option<u32>,
    pub origin: LineOrigin,
    pub is_resolved: bool,
    /// The finding that we posted as its first comment.
    pub finding: Option<StoredFinding>,
    /// The thread's comments, oldest first. There is at least one.
    pub comments: Vec<Remark>,
}

/// The version of a file that a thread's line number refers to.
#[derive(Debug, Clone, Default)]
pub struct LineOrigin {
    pub side: Side,
    /// The pull request's head in that version. `None` if the number refers to the current head, or
    /// the forge does not say.
    pub head: Option<String>,
    /// Whether the forge reports that the line has changed, without saying which version it was in.
    pub is_lost: bool,
}

impl LineOrigin {
    pub(crate) fn new(is_old_side: bool, head: Option<String>) -> Self {
        let side = if is_old_side { Side::Old } else { Side::New };
        Self { side, head: crate::forge::CommitHash::if_whole(head), is_lost: false }
    }
}

impl Discussion {
    /// The threads, oldest first.
    pub fn listed(&self) -> Vec<ListedThread> {
        let is_said =
            |thread: &&Thread| thread.draft_of.is_none() && thread.root.body != BATCH_BODY;
        let threads = self.threads.iter().filter(is_said).map(|thread| self.list(thread));
        let mut threads: Vec<_> = threads.filter(|thread| !thread.comments.is_empty()).collect();
        threads.sort_by_cached_key(|it| it.comments[0].created_at.parse::<jiff::Timestamp>().ok());
        threads
    }

    fn list(&self, thread: &Thread) -> ListedThread {
        let comments = thread.comments().map(|comment| thread.remark(comment));
        ListedThread {
            path: thread.path.clone(),
            line: thread.line,
            origin: thread.origin.clone(),
            is_resolved: thread.is_resolved,
            finding: match Marker::read(&thread.root.body) {
                Some(Marker::Finding(stored)) if self.is_mine(&thread.root) => Some(stored),
                _ => None,
            },
            comments: comments.filter(|comment| !comment.body.is_empty()).collect(),
        }
    }
}
