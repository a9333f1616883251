//! The response types of Bitbucket Cloud, with only the fields that junior reads.

use std::collections::HashMap;

use serde::Deserialize;

use crate::forge::CommitHash;
use crate::thread::{Comment, Thread};

/// One page of a list.
#[derive(Deserialize)]
pub(super) struct CloudPage<T> {
    pub(super) values: Vec<T>,
    /// The next page's URL. It is never followed, and only shows that there is another page.
    pub(super) next: Option<String>,
}

/// An account. It is identified by `uuid`, because anybody can take any display name.
#[derive(Deserialize)]
pub(super) struct CloudAccount {
    /// `None` once the account is deleted.
    pub(super) uuid: Option<String>,
    display_name: Option<String>,
    /// The Atlassian id, by which a comment mentions the account.
    pub(super) account_id: Option<String>,
    #[serde(rename = "type")]
    kind: Option<String>,
}

#[derive(Deserialize)]
pub(super) struct CloudPull {
    pub(super) id: u64,
    pub(super) author: Option<PullAuthor>,
    pub(super) draft: Option<bool>,
    pub(super) title: String,
    pub(super) description: Option<String>,
    pub(super) state: String,
    pub(super) source: CloudEndpoint,
    pub(super) destination: CloudEndpoint,
}

#[derive(Default, Deserialize)]
pub(super) struct PullAuthor {
    pub(super) uuid: Option<String>,
    /// An app or an access token has only a display name.
    pub(super) nickname: Option<String>,
    pub(super) display_name: Option<String>,
    #[serde(rename = "type")]
    pub(super) kind: Option<String>,
}

/// The source or the destination of a pull request.
#[derive(Deserialize)]
pub(super) struct CloudEndpoint {
    pub(super) branch: CloudBranch,
    pub(super) commit: Option<ShortCommit>,
    /// `None` once a fork is deleted.
    repository: Option<CloudRepository>,
}

impl CloudEndpoint {
    pub(super) fn project(&self) -> Option<&str> {
        self.repository.as_ref().map(|repository| repository.full_name.as_str())
    }
}

#[derive(Deserialize)]
pub(super) struct CloudBranch {
    pub(super) name: String,
}

#[derive(Deserialize)]
pub(super) struct ShortCommit {
    /// The first twelve digits.
    pub(super) hash: String,
}

#[derive(Deserialize)]
pub(super) struct CloudCommit {
    pub(super) hash: CommitHash,
}

#[derive(Deserialize)]
struct CloudRepository {
    full_name: String,
}

/// A comment or a reply. The API lists both in one flat list.
#[derive(Deserialize)]
pub(super) struct CloudComment {
    pub(super) id: u64,
    pub(super) user: Option<CloudAccount>,
    content: CloudContent,
    created_on: String,
    deleted: bool,
    /// Whether the comment is part of a pending review, which only its author can see.
    pending: Option<bool>,
    parent: Option<ParentComment>,
    inline: Option<CloudAnchor>,
    resolution: Option<Resolution>,
}

#[derive(Deserialize)]
struct CloudContent {
    raw: Option<String>,
}

#[derive(Deserialize)]
struct ParentComment {
    id: u64,
}

#[derive(Deserialize)]
struct CloudAnchor {
    path: String,
    /// The line on the new side.
    to: Option<u32>,
    /// The line on the old side.
    from: Option<u32>,
    outdated: Option<bool>,
}

/// Marks a thread as resolved. In a list of comments it may be `{}`, with no user.
#[derive(Deserialize)]
struct Resolution {
    user: Option<CloudAccount>,
}

/// Gathers a flat list of comments and replies into threads. The replies to a deleted comment become
/// a thread of their own.
pub(super) fn threads(mut comments: Vec<CloudComment>) -> Vec<Thread> {
    comments.retain(|comment| !comment.deleted && comment.pending != Some(true));
    comments.sort_by_key(|comment| comment.id);
    comments.dedup_by_key(|comment| comment.id);
    let (mut threads, mut thread_of) = (Vec::<Thread>::new(), HashMap::<u64, usize>::new());
    for CloudComment { id, user, content, created_on, parent, inline, resolution, .. } in comments {
        let is_bot = user.as_ref().is_some_and(|it| it.kind.as_deref() == Some("app_user"));
        let mention_id = user.as_ref().and_then(|it| it.account_id.clone());
        let (author, display_name) = user.map_or((None, None), |it| (it.uuid, it.display_name));
        let comment = Comment {
            id: id.into(),
            author: author.unwrap_or_default(),
            display_name,
            mention_id,
            is_bot,
            body: content.raw.unwrap_or_default(),
            created_at: created_on,
            ..Comment::default()
        };
        let parent = parent.and_then(|parent| thread_of.get(&parent.id).copied());
        thread_of.insert(id, parent.unwrap_or(threads.len()));
        match parent {
            Some(index) => threads[index].replies.push(comment),
            None => threads.push(Thread {
                line: inline.as_ref().and_then(|at| at.to.or(at.from)),
                origin: (inline.as_ref())
                    .map(|at| crate::LineOrigin {
                        is_lost: at.outdated == Some(true),
                        ..crate::LineOrigin::new(at.to.is_none() && at.from.is_some(), None)
                    })
                    .unwrap_or_default(),
                path: inline.map(|at| at.path),
                is_resolved: resolution.is_some(),
                resolved_by: resolution.and_then(|resolution| resolution.user?.uuid),
                ..Thread::general(comment)
            }),
        }
    }
    threads
}
