//! The response types of GitLab's API, with only the fields that junior reads.

use serde::Deserialize;

use crate::forge::{CommitHash, OpenRequest, PullRequestDetails, PullRequestState};
use crate::thread::{Comment, Thread};

#[derive(Deserialize)]
pub(super) struct GitLabUser {
    pub(super) username: String,
}

#[derive(Deserialize)]
pub(super) struct TokenScopes {
    pub(super) scopes: Vec<String>,
}

#[derive(Deserialize)]
pub(super) struct MergeRequest {
    iid: u64,
    author: Option<GitLabUser>,
    draft: Option<bool>,
    title: String,
    description: Option<String>,
    labels: Vec<String>,
    state: String,
    source_branch: String,
    target_branch: String,
    sha: CommitHash,
    /// The commits of the diff. Just after a push, this is empty or still describes the previous
    /// head.
    diff_refs: Option<DiffRefs>,
    references: Option<MergeRequestNames>,
}

#[derive(Deserialize)]
struct DiffRefs {
    base_sha: Option<String>,
    head_sha: Option<String>,
}

#[derive(Deserialize)]
struct MergeRequestNames {
    /// Such as `group/name!7`.
    full: String,
}

impl From<MergeRequest> for PullRequestDetails {
    fn from(request: MergeRequest) -> Self {
        let head = request.sha.0;
        let refs = request.diff_refs.filter(|refs| refs.head_sha.as_ref() == Some(&head));
        let path = |names: MergeRequestNames| Some(names.full.rsplit_once('!')?.0.to_owned());
        let author = request.author.map(|user| user.username).unwrap_or_default();
        // A merge request does not say whether its author is a bot, but GitLab gives the accounts
        // of access tokens and services names in these patterns.
        let is_token = matches!(
            author.split('_').collect::<Vec<_>>()[..],
            ["project" | "group", _, "bot", ..] | ["service", "account", _, ..]
        );
        Self {
            author,
            author_login: None,
            author_is_bot: is_token,
            is_draft: request.draft == Some(true),
            title: request.title,
            description: request.description.unwrap_or_default(),
            labels: request.labels,
            state: match request.state.as_str() {
                "merged" => PullRequestState::Merged,
                "closed" => PullRequestState::Closed,
                _ => PullRequestState::Open,
            },
            source_branch: request.source_branch,
            target_branch: request.target_branch,
            default_branch: None,
            head,
            head_ref: format!("refs/merge-requests/{}/head", request.iid),
            fork_url: None,
            target: refs.and_then(|refs| CommitHash::if_whole(refs.base_sha)),
            project: request.references.and_then(path),
        }
    }
}

/// A merge request in a list, with the fields that show whether it comes from a fork.
#[derive(Deserialize)]
pub(super) struct ListedMergeRequest {
    iid: u64,
    target_branch: String,
    /// `None` once a fork is deleted.
    source_project_id: Option<u64>,
    target_project_id: u64,
}

impl ListedMergeRequest {
    pub(super) fn unless_from_fork(self) -> Option<OpenRequest> {
        (self.source_project_id == Some(self.target_project_id))
            .then_some(OpenRequest { number: self.iid, target_branch: self.target_branch })
    }
}

/// The merge request's diff after one push. An empty diff has no commits.
#[derive(Deserialize)]
pub(super) struct DiffVersion {
    #[serde(rename = "base_commit_sha")]
    pub(super) base: Option<String>,
    #[serde(rename = "start_commit_sha")]
    pub(super) start: Option<String>,
    #[serde(rename = "head_commit_sha")]
    pub(super) head: Option<String>,
}

/// A thread. GitLab calls a thread a discussion, and a comment a note.
#[derive(Deserialize)]
pub(super) struct GitLabDiscussion {
    pub(super) id: String,
    pub(super) notes: Vec<GitLabNote>,
}

#[derive(Deserialize)]
pub(super) struct GitLabNote {
    id: u64,
    author: Option<GitLabUser>,
    body: String,
    created_at: String,
    system: bool,
    internal: Option<bool>,
    /// What an older server calls `internal`.
    confidential: Option<bool>,
    position: Option<NotePosition>,
    resolved: Option<bool>,
    resolved_by: Option<GitLabUser>,
}

#[derive(Deserialize)]
struct NotePosition {
    new_path: Option<String>,
    new_line: Option<u32>,
    old_line: Option<u32>,
    head_sha: Option<String>,
}

impl GitLabDiscussion {
    /// Converts the thread, without system notes and internal notes. Only project members may see
    /// internal notes, and the review, which could quote them, is visible to everybody.
    pub(super) fn into_thread(self) -> Option<Thread> {
        let is_public = |note: &GitLabNote| {
            !note.system && note.internal != Some(true) && note.confidential != Some(true)
        };
        let mut notes = self.notes.into_iter().filter(is_public);
        let mut first = notes.next()?;
        let position = first.position.take();
        Some(Thread {
            replies: notes.map(Comment::from).collect(),
            line: position.as_ref().and_then(|at| at.new_line.or(at.old_line)),
            origin: (position.as_ref())
                .map(|at| {
                    crate::LineOrigin::new(
                        at.new_line.is_none() && at.old_line.is_some(),
                        at.head_sha.clone(),
                    )
                })
                .unwrap_or_default(),
            path: position.and_then(|at| at.new_path),
            is_resolved: first.resolved == Some(true),
            resolved_by: first.resolved_by.take().map(|user| user.username),
            handle: self.id,
            ..Thread::general(first.into())
        })
    }
}

impl From<GitLabNote> for Comment {
    fn from(GitLabNote { id, author, body, created_at, .. }: GitLabNote) -> Self {
        let author = author.map(|user| user.username).unwrap_or_default();
        Self { id: id.into(), author, body, created_at, ..Self::default() }
    }
}
