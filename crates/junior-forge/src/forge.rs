//! The `Forge` trait, which lists the API calls that each forge implements, and its types.

use std::collections::HashMap;

use serde::Deserialize;

use crate::client::ForgeClient;
use crate::conversation::ForgeConversation;
use crate::discussion::Discussion;
use crate::error::ForgeResult;
use crate::issues::ForgeIssues;
use crate::position::Position;
use crate::site::{ForgeSite, RequestRef};
use crate::status::ForgeStatus;
use crate::thread::{Thread, is_bots_name};

/// The API calls of one forge. Writes are not retried here: the caller decides how to handle a
/// failure.
pub(crate) trait Forge: ForgeSite + ForgeConversation + ForgeStatus + ForgeIssues {
    /// The account under which the token's comments appear. `None` if the token may not ask.
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>>;

    /// Finds the token's account by posting a draft comment and deleting it. This is the fallback
    /// for when `identity` returns `None`.
    fn identity_from_draft(&self, client: &ForgeClient, _at: RequestRef) -> ForgeResult<String> {
        Err(client.unexpected("the name of the token's account"))
    }

    /// Fails if the forge reports that the token lacks the scope to write.
    fn check_scopes(&self, _client: &ForgeClient) -> ForgeResult<()> {
        Ok(())
    }

    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails>;

    /// The open pull requests from `branch` to another branch of the same repository.
    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>>;

    /// Brings [`PullRequestDetails::head_ref`] up to date, where the forge does that only on demand.
    fn refresh_head_ref(&self, _client: &ForgeClient, _at: RequestRef) -> ForgeResult<()> {
        Ok(())
    }

    /// Every comment that people can see, and the account's own drafts.
    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>>;

    /// Prepares for posting inline comments on the reviewed commits. Returns `reviewed`, with any
    /// forge-specific values that `post` needs filled in.
    fn pin(
        &self,
        _client: &ForgeClient,
        _at: RequestRef,
        _now: &PullRequestSnapshot,
        reviewed: ReviewedCommits,
    ) -> ForgeResult<ReviewedCommits> {
        Ok(reviewed)
    }

    /// The info string, such as `suggestion`, that makes a code block a one-click suggestion at
    /// `position`. `None` if the forge cannot offer one there.
    fn suggestion_fence(&self, position: &Position, pin: &ReviewedCommits) -> Option<String>;

    /// Posts inline comments, no more than the profile's `max_batch`.
    fn post(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        pin: &ReviewedCommits,
        comments: &[InlineComment],
    ) -> ForgeResult<()>;

    /// Posts a comment on the pull request as a whole.
    fn comment(&self, client: &ForgeClient, at: RequestRef, body: &str) -> ForgeResult<()>;

    /// Replaces the text of a thread's first comment.
    fn edit(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        thread: &Thread,
        body: &str,
    ) -> ForgeResult<()>;

    /// Deletes a thread of ours that has no replies.
    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()>;

    fn resolve(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()>;
}

/// A pull request as its forge describes it.
#[derive(Debug, Clone)]
pub struct PullRequestDetails {
    /// The account that opened it, named as in comments. Empty if that account was deleted.
    pub author: String,
    /// The account's readable name, on a forge where `author` is an id.
    pub author_login: Option<String>,
    /// The forge says that the account is an app's or a service's.
    pub author_is_bot: bool,
    pub is_draft: bool,
    pub title: String,
    pub description: String,
    pub labels: Vec<String>,
    pub state: PullRequestState,
    pub source_branch: String,
    pub target_branch: String,
    /// The default branch of the target's repository, where the forge names it.
    pub default_branch: Option<String>,
    pub head: String,
    /// A ref from which git can fetch the head.
    pub head_ref: String,
    /// The clone URL of the fork, if `head_ref` is in a fork. It is always on the same server.
    pub fork_url: Option<String>,
    /// The target's commit that the forge compares with, once it has worked that out.
    pub target: Option<String>,
    /// The repository's current path. The request may have named it by a number or an old name.
    pub(crate) project: Option<String>,
}

impl PullRequestDetails {
    /// The readable name of the author's account.
    pub fn author_name(&self) -> &str {
        self.author_login.as_ref().unwrap_or(&self.author)
    }

    pub fn is_by_bot(&self) -> bool {
        self.author_is_bot || is_bots_name(self.author_name())
    }
}

/// Whether a pull request can still take a review.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum PullRequestState {
    Open,
    Closed,
    Merged,
    /// The pull request is open, but its repository is archived and read-only.
    Archived,
}

/// Another open pull request of the same repository, such as the next one down a stack.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct OpenRequest {
    pub number: u64,
    pub target_branch: String,
}

/// The pull request at one moment.
pub(crate) struct PullRequestSnapshot {
    pub(crate) details: PullRequestDetails,
    pub(crate) discussion: Discussion,
}

/// The commits that inline comments are tied to.
#[derive(Debug, Clone, Default)]
pub(crate) struct ReviewedCommits {
    /// The merge base.
    pub(crate) base: String,
    pub(crate) head: String,
    /// The target's tip when `head` was pushed, for a forge that asks for it.
    pub(crate) start: String,
    /// Whether `head` is still the pull request's.
    pub(crate) is_current: bool,
    /// Whether the server takes comments on several lines.
    pub(crate) has_ranges: bool,
    /// The forge's number for the diff of `head`, if the forge requires one. `file_ids` likewise
    /// has its number for each file in that diff.
    pub(crate) diff_version: u64,
    pub(crate) file_ids: HashMap<String, u64>,
}

/// A comment on some lines, ready to be sent.
pub(crate) struct InlineComment<'a> {
    pub(crate) position: &'a Position,
    pub(crate) body: String,
}

/// A full commit hash in a forge's response. It is validated, because it is the only value from a
/// forge that is passed to git as a revision.
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct CommitHash(pub(crate) String);

impl CommitHash {
    /// Returns `text` if it is a full hash. Use it for a field that a forge may leave empty.
    pub(crate) fn if_whole(text: Option<String>) -> Option<String> {
        Some(Self::try_from(text?).ok()?.0)
    }
}

impl TryFrom<String> for CommitHash {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let is_hash = matches!(text.len(), 40 | 64) && text.bytes().all(|b| b.is_ascii_hexdigit());
        if is_hash { Ok(Self(text)) } else { Err("expected a commit's whole hash") }
    }
}
