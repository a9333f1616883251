//! Replies, reactions and permissions on GitHub.

use junior_http::Method;
use serde::Deserialize;
use serde_json::json;

use super::{GitHub, pull};
use crate::client::ForgeClient;
use crate::conversation::{Access, ForgeConversation, Inquiry, LISTED_REQUESTS, RequestFilter};
use crate::discussion::Discussion;
use crate::error::ForgeErrorKind;
use crate::error::ForgeResult;
use crate::forge::Forge;
use crate::forge::PullRequestSnapshot;
use crate::site::RequestRef;
use crate::urls::encoded;

/// An account's permission on a repository. GitHub reports the role `maintain` as `write`, and
/// `triage` as `read`.
#[derive(Deserialize)]
struct CollaboratorPermission {
    permission: String,
}

#[derive(Deserialize)]
pub(in crate::forges) struct NumberedPull {
    pub(in crate::forges) number: u64,
}

impl ForgeConversation for GitHub {
    fn has_general_threads(&self) -> bool {
        false
    }

    /// An app posts as `name[bot]`, and people write `@name`.
    fn mentions(&self, _: &ForgeClient, me: &str, _: &Discussion) -> Vec<String> {
        vec![format!("@{me}"), format!("@{}", me.trim_end_matches("[bot]"))]
    }

    fn reply_suggestion_fence(&self) -> Option<&'static str> {
        Some("suggestion")
    }

    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
        match collaborator_access(client, at, account) {
            Err(error) if error.cause == ForgeErrorKind::Missing => Ok(Access::Read),
            access => access,
        }
    }

    fn react(&self, client: &ForgeClient, at: RequestRef, to: &Inquiry) -> ForgeResult<()> {
        add_eyes(client, at, if to.thread.path.is_some() { "pulls" } else { "issues" }, to)
    }

    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()> {
        if to.thread.path.is_none() {
            return self.comment(client, at, body);
        }
        reply_in_thread(client, at, to, body)
    }

    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>> {
        let state = if which == RequestFilter::Open { "open" } else { "all" };
        let query = format!("state={state}&per_page={LISTED_REQUESTS}&page={}", page + 1);
        let pulls: Vec<NumberedPull> =
            client.get_as(&format!("/repos/{}/pulls?{query}", at.project))?;
        Ok(pulls.into_iter().map(|pull| pull.number).collect())
    }
}

pub(in crate::forges) fn collaborator_access(
    client: &ForgeClient,
    at: RequestRef,
    account: &str,
) -> ForgeResult<Access> {
    let path = format!("/repos/{}/collaborators/{}/permission", at.project, encoded(account));
    let CollaboratorPermission { permission } = client.get_as(&path)?;
    Ok(Access::of(matches!(&*permission, "write" | "admin" | "owner")))
}

/// Adds the "eyes" reaction to a comment. `list` is `pulls` or `issues`, whichever endpoint has the
/// comment. Does nothing for a review's own text, which cannot take reactions.
pub(in crate::forges) fn add_eyes(
    client: &ForgeClient,
    at: RequestRef,
    list: &str,
    to: &Inquiry,
) -> ForgeResult<()> {
    if to.comment.is_review {
        return Ok(());
    }
    let path = format!("/repos/{}/{list}/comments/{}/reactions", at.project, to.comment.id);
    client.write(Method::POST, &path, &json!({ "content": "eyes" })).map(drop)
}

/// Posts a reply to the thread's first comment, the only one that the API accepts replies to.
pub(in crate::forges) fn reply_in_thread(
    client: &ForgeClient,
    at: RequestRef,
    to: &Inquiry,
    body: &str,
) -> ForgeResult<()> {
    let path = format!("{}/comments/{}/replies", pull(at), to.thread.root.id);
    client.write(Method::POST, &path, &json!({ "body": body })).map(drop)
}
