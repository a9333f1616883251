//! The response types of GitHub's REST API, with only the fields that junior reads. Gitea's
//! responses have the same shapes.

use serde::Deserialize;

use crate::forge::{CommitHash, OpenRequest, PullRequestDetails, PullRequestState};
use crate::thread::Comment;

#[derive(Deserialize)]
pub(in crate::forges) struct GitHubUser {
    pub(in crate::forges) login: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

impl GitHubUser {
    fn is_bot(&self) -> bool {
        self.kind.as_deref() == Some("Bot")
    }
}

/// The account's login, or an empty string if the account was deleted.
fn login(user: Option<GitHubUser>) -> String {
    user.map(|user| user.login).unwrap_or_default()
}

#[derive(Deserialize)]
pub(in crate::forges) struct GitHubPull {
    number: u64,
    user: Option<GitHubUser>,
    draft: Option<bool>,
    title: String,
    body: Option<String>,
    labels: Option<Vec<GitHubLabel>>,
    state: String,
    merged: bool,
    head: GitHubHead,
    base: GitHubBranch,
}

/// A pull request in a list, which has fewer fields.
#[derive(Deserialize)]
pub(in crate::forges) struct GitHubListedPull {
    number: u64,
    head: GitHubBranch,
    base: GitHubBranch,
}

#[derive(Deserialize)]
struct GitHubLabel {
    name: String,
}

#[derive(Deserialize)]
struct GitHubHead {
    #[serde(rename = "ref")]
    name: String,
    sha: CommitHash,
}

#[derive(Deserialize)]
struct GitHubBranch {
    #[serde(rename = "ref")]
    name: String,
    sha: Option<String>,
    /// `None` once a fork is deleted.
    repo: Option<GitHubRepository>,
}

#[derive(Deserialize)]
struct GitHubRepository {
    full_name: String,
    archived: Option<bool>,
    default_branch: Option<String>,
}

impl From<GitHubPull> for PullRequestDetails {
    fn from(pull: GitHubPull) -> Self {
        let repository = pull.base.repo;
        let is_archived = repository.as_ref().is_some_and(|repo| repo.archived == Some(true));
        Self {
            author_is_bot: pull.user.as_ref().is_some_and(GitHubUser::is_bot),
            author: login(pull.user),
            author_login: None,
            is_draft: pull.draft == Some(true),
            title: pull.title,
            description: pull.body.unwrap_or_default(),
            labels: pull.labels.into_iter().flatten().map(|label| label.name).collect(),
            state: match pull.state.as_str() {
                _ if pull.merged => PullRequestState::Merged,
                "closed" => PullRequestState::Closed,
                _ if is_archived => PullRequestState::Archived,
                _ => PullRequestState::Open,
            },
            source_branch: pull.head.name,
            target_branch: pull.base.name,
            default_branch: repository.as_ref().and_then(|repo| repo.default_branch.clone()),
            head: pull.head.sha.0,
            head_ref: format!("refs/pull/{}/head", pull.number),
            fork_url: None,
            target: CommitHash::if_whole(pull.base.sha),
            // Keep the current name: a renamed repository accepts its old name for reads only.
            project: repository.map(|repo| repo.full_name),
        }
    }
}

impl GitHubListedPull {
    /// Converts the pull request if its source is `branch` in the target repository, not in a fork.
    pub(in crate::forges) fn if_from(self, branch: &str) -> Option<OpenRequest> {
        let is_own = self.head.repo?.full_name == self.base.repo?.full_name;
        (is_own && self.head.name == branch)
            .then_some(OpenRequest { number: self.number, target_branch: self.base.name })
    }
}

/// A comment of any kind.
#[derive(Deserialize)]
pub(in crate::forges) struct GitHubComment {
    pub(in crate::forges) id: u64,
    user: Option<GitHubUser>,
    pub(in crate::forges) body: String,
    created_at: String,
}

impl From<GitHubComment> for Comment {
    fn from(GitHubComment { id, user, body, created_at }: GitHubComment) -> Self {
        let is_bot = user.as_ref().is_some_and(GitHubUser::is_bot);
        Self { id: id.into(), author: login(user), is_bot, body, created_at, ..Self::default() }
    }
}

/// A comment on some lines of the diff, or a reply to one.
#[derive(Deserialize)]
pub(super) struct GitHubInlineComment {
    #[serde(flatten)]
    pub(super) comment: GitHubComment,
    pub(super) node_id: String,
    pub(super) pull_request_review_id: Option<u64>,
    pub(super) in_reply_to_id: Option<u64>,
    pub(super) path: String,
    /// `None` once its line has changed.
    pub(super) line: Option<u32>,
    pub(super) original_line: Option<u32>,
    pub(super) original_commit_id: Option<String>,
    pub(super) side: Option<String>,
}

#[derive(Deserialize)]
pub(in crate::forges) struct GitHubReview {
    pub(in crate::forges) id: u64,
    user: Option<GitHubUser>,
    body: Option<String>,
    state: String,
    submitted_at: Option<String>,
}

impl GitHubReview {
    /// Whether the review has not been submitted yet. Only its author can see a pending review.
    pub(in crate::forges) fn is_pending(&self) -> bool {
        self.state == "PENDING"
    }

    /// The review's own text.
    pub(in crate::forges) fn text(&self) -> Comment {
        Comment {
            id: self.id.into(),
            author: self.user.as_ref().map(|user| user.login.clone()).unwrap_or_default(),
            is_bot: self.user.as_ref().is_some_and(GitHubUser::is_bot),
            is_review: true,
            body: self.body.clone().unwrap_or_default(),
            created_at: self.submitted_at.clone().unwrap_or_default(),
            ..Comment::default()
        }
    }
}
