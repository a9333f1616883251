//! The conversation on a pull request: the comments that wait for junior, and its replies.
//!
//! Each reply's marker names the comment that it answers and records the outcome. There is no other
//! state: a comment is answered, a finding is dismissed or reviews are paused only if such a reply
//! exists.

mod inquiry;
mod listing;
mod posting;
mod reply;
mod reply_state;
mod uptake;

pub use inquiry::Inquiry;
pub use reply::LastReview;
pub use reply_state::{FindingDismissal, ReplyOutcome, ReplyState};
pub use uptake::{FindingUptake, PostedFinding, RequestUptake};

use crate::client::ForgeClient;
use crate::discussion::Discussion;
use crate::error::{ForgeError, ForgeResult};
use crate::forge::PullRequestSnapshot;
use crate::site::RequestRef;
use crate::thread::{Comment, Thread};

/// The API calls that a forge provides for conversations. Writes are not retried here.
pub(crate) trait ForgeConversation {
    /// Whether a comment on the pull request as a whole can have replies.
    fn has_general_threads(&self) -> bool {
        true
    }

    /// Whether all the comments on a line form one thread. If so, a reply does not show which of
    /// the line's findings it is about.
    fn has_one_thread_per_line(&self) -> bool {
        false
    }

    /// Groups comments into the threads that people see, on a forge whose API lists them
    /// separately.
    fn conversations(&self, threads: Vec<Thread>) -> Vec<Thread> {
        threads
    }

    /// A key for the comment that is unique within the pull request and does not change on an edit.
    fn comment_key(&self, thread: &Thread, comment: &Comment) -> String {
        let list = match thread.path {
            Some(_) => "inline",
            None if comment.is_review => "review",
            None => "general",
        };
        format!("{list}-{}", comment.id)
    }

    /// The strings that mention the token's account, `me`, in a comment's source text.
    fn mentions(&self, _client: &ForgeClient, me: &str, _: &Discussion) -> Vec<String> {
        vec![format!("@{me}")]
    }

    /// The info string, such as `suggestion`, that makes a code block in a reply a one-click
    /// replacement for the thread's line. `None` if replies cannot hold suggestions.
    fn reply_suggestion_fence(&self) -> Option<&'static str> {
        None
    }

    /// What the account may do in the repository.
    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access>;

    /// Adds a reaction to show that the comment was seen. Does nothing if it cannot take reactions.
    fn react(&self, client: &ForgeClient, at: RequestRef, to: &Inquiry) -> ForgeResult<()>;

    /// Posts a reply in the comment's thread, or as near to it as the forge allows.
    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        now: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()>;

    /// Wraps one of a thread's replies as a `Thread`, so that it can be passed to `Forge::delete`.
    fn reply_as_thread(&self, thread: &Thread, reply: &Comment) -> Thread {
        Thread { path: thread.path.clone(), ..Thread::general(reply.clone()) }
    }

    /// One page of the repository's pull requests, the newest first. Pages are counted
    /// from 0 and hold up to [`LISTED_REQUESTS`].
    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>>;
}

/// Which pull requests are listed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum RequestFilter {
    Open,
    All,
}

/// The page size for listing pull requests. Every forge allows at least this many by default.
pub(crate) const LISTED_REQUESTS: usize = 50;

/// What the author of a comment may do in the repository.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Write,
    /// Anything less than write access.
    Read,
    /// The account is a bot.
    Bot,
    /// The forge does not give this token that information.
    Unknown,
}

impl Access {
    pub(crate) fn of(may_write: bool) -> Self {
        if may_write { Self::Write } else { Self::Read }
    }

    /// Handles a failed request for an account's access. A permanent refusal becomes `Unknown`. A
    /// temporary failure or a cancellation stays an error.
    pub(crate) fn after(error: ForgeError) -> ForgeResult<Self> {
        if error.is_transient() || error.failure.is_cancelled() {
            return Err(error);
        }
        Ok(Self::Unknown)
    }
}
