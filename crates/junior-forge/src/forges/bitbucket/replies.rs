//! The response types of Bitbucket Data Center, with only the fields that junior reads.

use std::collections::HashSet;

use jiff::Timestamp;
use serde::Deserialize;

use crate::forge::{CommitHash, OpenRequest, PullRequestDetails, PullRequestState};
use crate::thread::{Comment, Thread};

/// One page of a list.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataCenterPage<T> {
    pub(super) values: Vec<T>,
    pub(super) is_last_page: bool,
    pub(super) next_page_start: Option<u64>,
}

#[derive(Deserialize)]
pub(super) struct ServerProperties {
    pub(super) version: String,
}

#[derive(Deserialize)]
struct DataCenterUser {
    name: String,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataCenterPull {
    id: u64,
    author: Option<Participant>,
    draft: Option<bool>,
    title: String,
    description: Option<String>,
    state: String,
    from_ref: DataCenterBranch,
    to_ref: DataCenterBranch,
}

#[derive(Deserialize)]
struct Participant {
    user: DataCenterUser,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct DataCenterBranch {
    display_id: String,
    latest_commit: CommitHash,
    repository: DataCenterRepository,
}

#[derive(Deserialize)]
struct DataCenterRepository {
    id: u64,
    archived: Option<bool>,
}

impl DataCenterPull {
    pub(super) fn unless_from_fork(self) -> Option<OpenRequest> {
        (self.from_ref.repository.id == self.to_ref.repository.id)
            .then_some(OpenRequest { number: self.id, target_branch: self.to_ref.display_id })
    }
}

impl From<DataCenterPull> for PullRequestDetails {
    fn from(pull: DataCenterPull) -> Self {
        let author = pull.author.map(|author| author.user);
        Self {
            author_is_bot: author.as_ref().is_some_and(|it| it.kind.as_deref() == Some("SERVICE")),
            author: author.map(|user| user.name).unwrap_or_default(),
            author_login: None,
            is_draft: pull.draft == Some(true),
            title: pull.title,
            description: pull.description.unwrap_or_default(),
            labels: Vec::new(),
            state: match pull.state.as_str() {
                "MERGED" => PullRequestState::Merged,
                "DECLINED" => PullRequestState::Closed,
                _ if pull.to_ref.repository.archived == Some(true) => PullRequestState::Archived,
                _ => PullRequestState::Open,
            },
            source_branch: pull.from_ref.display_id,
            target_branch: pull.to_ref.display_id,
            default_branch: None,
            head: pull.from_ref.latest_commit.0,
            head_ref: format!("refs/pull-requests/{}/from", pull.id),
            fork_url: None,
            target: Some(pull.to_ref.latest_commit.0),
            project: None,
        }
    }
}

/// One entry of a pull request's history.
#[derive(Deserialize)]
#[serde(tag = "action", rename_all = "UPPERCASE")]
pub(super) enum PullRequestActivity {
    Commented(CommentActivity),
    #[serde(other)]
    Other,
}

/// An entry in a pull request's history that is about a comment.
#[derive(Deserialize)]
#[serde(tag = "commentAction", rename_all = "UPPERCASE")]
pub(super) enum CommentActivity {
    Added {
        comment: Box<DataCenterComment>,
        /// The API's description has the anchor in the comment, and servers also send it here.
        #[serde(rename = "commentAnchor")]
        anchor: Option<CommentAnchor>,
    },
    Deleted {
        comment: Option<DeletedComment>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
pub(super) struct DeletedComment {
    id: u64,
}

/// A comment, with its replies nested in it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct DataCenterComment {
    id: u64,
    version: u64,
    author: Option<DataCenterUser>,
    text: String,
    /// In milliseconds since 1970.
    created_date: i64,
    state: Option<String>,
    anchor: Option<CommentAnchor>,
    thread_resolved: Option<bool>,
    thread_resolver: Option<DataCenterUser>,
    /// Who resolved it, if it was made a task.
    resolver: Option<DataCenterUser>,
    /// The replies, each of which may have replies of its own.
    #[serde(default)]
    comments: Vec<DataCenterComment>,
}

/// The file and line that an inline comment is on.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct CommentAnchor {
    path: Option<AnchorPath>,
    line: Option<u32>,
    line_type: Option<String>,
    to_hash: Option<String>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum AnchorPath {
    Text(String),
    Parts { components: Vec<String> },
}

impl DataCenterComment {
    /// Whether the comment's thread is resolved. A comment that was made a task shows that in
    /// `state`.
    pub(super) fn is_resolved(&self) -> bool {
        self.thread_resolved == Some(true) || self.state.as_deref() == Some("RESOLVED")
    }

    /// Whether the comment is published. A pending review's comments are listed only for their
    /// author.
    fn is_sent(&self) -> bool {
        self.state.as_deref() != Some("PENDING")
    }

    fn into_thread(mut self, anchor: Option<CommentAnchor>) -> Thread {
        let anchor = anchor.or(self.anchor.take());
        let (mut replies, mut unread) = (Vec::new(), std::mem::take(&mut self.comments));
        while let Some(mut reply) = unread.pop() {
            unread.append(&mut reply.comments);
            replies.extend(reply.is_sent().then(|| Comment::from(reply)));
        }
        replies.sort_by(|one, other| one.id.cmp(&other.id));
        Thread {
            replies,
            line: anchor.as_ref().and_then(|anchor| anchor.line).filter(|&line| line > 0),
            origin: (anchor.as_ref())
                .map(|at| {
                    crate::LineOrigin::new(
                        at.line_type.as_deref() == Some("REMOVED"),
                        at.to_hash.clone(),
                    )
                })
                .unwrap_or_default(),
            path: anchor.and_then(|anchor| anchor.path).map(|path| match path {
                AnchorPath::Text(text) => text,
                AnchorPath::Parts { components } => components.join("/"),
            }),
            is_resolved: self.is_resolved(),
            resolved_by: self.thread_resolver.take().or(self.resolver.take()).map(|user| user.name),
            ..Thread::general(self.into())
        }
    }
}

impl From<DataCenterComment> for Comment {
    fn from(comment: DataCenterComment) -> Self {
        let created = Timestamp::from_millisecond(comment.created_date);
        Self {
            id: comment.id.into(),
            version: comment.version,
            is_bot: comment.author.as_ref().is_some_and(|it| it.kind.as_deref() == Some("SERVICE")),
            author: comment.author.map(|user| user.name).unwrap_or_default(),
            body: comment.text,
            created_at: created.map(|at| at.to_string()).unwrap_or_default(),
            ..Self::default()
        }
    }
}

/// Builds the threads from a pull request's activities, which come newest first. Deleted and
/// unpublished comments are left out.
pub(super) fn threads(activities: Vec<PullRequestActivity>) -> Vec<Thread> {
    let (mut passed, mut threads) = (HashSet::new(), Vec::new());
    for activity in activities {
        match activity {
            PullRequestActivity::Commented(CommentActivity::Deleted { comment }) => {
                passed.extend(comment.map(|gone| gone.id));
            }
            // A new activity shifts the pages, so one may be listed twice.
            PullRequestActivity::Commented(CommentActivity::Added { comment, anchor })
                if comment.is_sent() && passed.insert(comment.id) =>
            {
                threads.push(comment.into_thread(anchor));
            }
            _ => {}
        }
    }
    threads.reverse();
    threads
}
