//! The response types of Azure DevOps, with only the fields that junior reads.

use serde::Deserialize;

use crate::forge::CommitHash;
use crate::thread::{Comment, Thread};

/// The wrapper around every list in a response.
#[derive(Deserialize)]
pub(super) struct AzureList<T> {
    pub(super) value: Vec<T>,
}

/// The response that names the token's account.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ConnectionData {
    pub(super) authenticated_user: AzureIdentity,
}

/// An account. It is identified by `id`, because anybody can take any display name.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AzureIdentity {
    pub(super) id: String,
    display_name: Option<String>,
    /// The name with which the account signs in.
    pub(super) unique_name: Option<String>,
    descriptor: Option<String>,
}

impl AzureIdentity {
    /// Whether the account is a service or a service principal, as the descriptor's prefix shows.
    pub(super) fn is_bot(&self) -> bool {
        let kind = self.descriptor.as_ref().and_then(|it| it.split('.').next());
        matches!(kind, Some("svc" | "s2s" | "aadsp"))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AzurePull {
    pub(super) pull_request_id: u64,
    pub(super) created_by: Option<AzureIdentity>,
    pub(super) is_draft: Option<bool>,
    pub(super) title: String,
    pub(super) description: Option<String>,
    pub(super) status: String,
    pub(super) source_ref_name: String,
    pub(super) target_ref_name: String,
    pub(super) fork_source: Option<ForkSource>,
}

#[derive(Deserialize)]
pub(super) struct ForkSource {
    /// The branch's whole ref in the fork.
    pub(super) name: String,
    pub(super) repository: AzureRepository,
}

#[derive(Deserialize)]
pub(super) struct AzureRepository {
    pub(super) name: String,
    pub(super) project: Option<AzureName>,
}

/// A label or a project.
#[derive(Deserialize)]
pub(super) struct AzureName {
    pub(super) name: String,
}

/// The pull request after one push.
#[derive(Deserialize)]
pub(super) struct Iteration {
    pub(super) id: u64,
    #[serde(rename = "sourceRefCommit")]
    pub(super) head: AzureCommit,
    #[serde(rename = "commonRefCommit")]
    pub(super) base: Option<AzureCommit>,
}

#[derive(Deserialize)]
pub(super) struct AzureCommit {
    #[serde(rename = "commitId")]
    pub(super) hash: CommitHash,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct IterationChanges {
    pub(super) change_entries: Vec<ChangeEntry>,
    /// Zero or missing on the last page.
    pub(super) next_skip: Option<u64>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ChangeEntry {
    change_tracking_id: u64,
    item: ChangedItem,
    original_path: Option<String>,
}

#[derive(Deserialize)]
struct ChangedItem {
    /// A deleted file may have only its original path.
    path: Option<String>,
}

impl ChangeEntry {
    pub(super) fn path_and_id(self) -> Option<(String, u64)> {
        Some((relative(&self.item.path.or(self.original_path)?), self.change_tracking_id))
    }
}

/// A comment thread, on some lines or on the whole pull request.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct AzureThread {
    id: u64,
    comments: Vec<AzureComment>,
    status: Option<String>,
    thread_context: Option<ThreadContext>,
    is_deleted: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct AzureComment {
    /// The comment's number within its thread, from 1.
    id: u64,
    author: Option<AzureIdentity>,
    /// `None` once it is deleted.
    content: Option<String>,
    published_date: String,
    comment_type: Option<String>,
    is_deleted: Option<bool>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadContext {
    file_path: Option<String>,
    right_file_end: Option<CommentPosition>,
    left_file_end: Option<CommentPosition>,
}

#[derive(Deserialize)]
struct CommentPosition {
    line: u32,
}

impl AzureThread {
    /// Converts the thread, without system comments and deleted ones. Comment ids are unique only
    /// within a thread, so the first comment takes the thread's id, and its own id goes in
    /// `handle`.
    pub(super) fn into_thread(self) -> Option<Thread> {
        let is_said = |comment: &AzureComment| {
            comment.is_deleted != Some(true) && comment.comment_type.as_deref() != Some("system")
        };
        let mut comments = self.comments.into_iter().filter(is_said).map(Comment::from);
        let first = comments.next().filter(|_| self.is_deleted != Some(true))?;
        let is_old_side = (self.thread_context.as_ref())
            .is_some_and(|at| at.right_file_end.is_none() && at.left_file_end.is_some());
        let (path, end) = (self.thread_context)
            .map_or((None, None), |at| (at.file_path, at.right_file_end.or(at.left_file_end)));
        Some(Thread {
            replies: comments.collect(),
            path: path.as_deref().map(relative),
            line: end.map(|end| end.line),
            origin: crate::LineOrigin::new(is_old_side, None),
            is_resolved: matches!(
                self.status.as_deref(),
                Some("fixed" | "wontFix" | "closed" | "byDesign")
            ),
            handle: first.id.to_string(),
            ..Thread::general(Comment { id: self.id.into(), ..first })
        })
    }
}

impl From<AzureComment> for Comment {
    fn from(comment: AzureComment) -> Self {
        let is_bot = comment.author.as_ref().is_some_and(AzureIdentity::is_bot);
        let (author, display_name) =
            comment.author.map(|it| (it.id, it.display_name)).unwrap_or_default();
        Self {
            id: comment.id.into(),
            author,
            display_name,
            is_bot,
            body: comment.content.unwrap_or_default(),
            created_at: comment.published_date,
            ..Self::default()
        }
    }
}

/// Removes the slash with which the API begins each path.
fn relative(path: &str) -> String {
    path.trim_start_matches('/').to_owned()
}
