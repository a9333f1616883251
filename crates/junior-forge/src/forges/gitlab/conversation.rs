//! Replies, reactions and permissions on GitLab.

use junior_http::Method;
use serde::Deserialize;
use serde_json::json;

use super::{GitLab, request};
use crate::client::ForgeClient;
use crate::conversation::{Access, ForgeConversation, Inquiry, LISTED_REQUESTS, RequestFilter};
use crate::error::ForgeErrorKind;
use crate::error::ForgeResult;
use crate::forge::PullRequestSnapshot;
use crate::site::RequestRef;
use crate::urls::encoded;

/// The least access level that may push.
const DEVELOPER: u32 = 30;

#[derive(Deserialize)]
struct GitLabProfile {
    id: u64,
    /// Present when one user is requested by id, and absent in a list.
    bot: Option<bool>,
}

#[derive(Deserialize)]
struct ProjectMember {
    access_level: u32,
}

#[derive(Deserialize)]
struct NumberedMergeRequest {
    iid: u64,
}

impl ForgeConversation for GitLab {
    fn reply_suggestion_fence(&self) -> Option<&'static str> {
        Some("suggestion:-0+0")
    }

    fn access(&self, client: &ForgeClient, at: RequestRef, account: &str) -> ForgeResult<Access> {
        let found: Vec<GitLabProfile> =
            client.get_as(&format!("/users?username={}", encoded(account)))?;
        let Some(&GitLabProfile { id, .. }) = found.first() else { return Ok(Access::Read) };
        if client.get_as::<GitLabProfile>(&format!("/users/{id}"))?.bot == Some(true) {
            return Ok(Access::Bot);
        }
        match client.get_as(&format!("/projects/{}/members/all/{id}", encoded(at.project))) {
            Ok(ProjectMember { access_level }) => Ok(Access::of(access_level >= DEVELOPER)),
            Err(error) if error.cause == ForgeErrorKind::Missing => Ok(Access::Read),
            Err(error) => Err(error),
        }
    }

    fn react(&self, client: &ForgeClient, at: RequestRef, to: &Inquiry) -> ForgeResult<()> {
        let path = format!("{}/notes/{}/award_emoji", request(at), to.comment.id);
        client.write(Method::POST, &path, &json!({ "name": "eyes" })).map(drop)
    }

    fn reply(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        to: &Inquiry,
        body: &str,
    ) -> ForgeResult<()> {
        let path = format!("{}/discussions/{}/notes", request(at), encoded(&to.thread.handle));
        client.write(Method::POST, &path, &json!({ "body": body })).map(drop)
    }

    fn newest_requests(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        which: RequestFilter,
        page: usize,
    ) -> ForgeResult<Vec<u64>> {
        let state = if which == RequestFilter::Open { "opened" } else { "all" };
        let query = format!("state={state}&per_page={LISTED_REQUESTS}&page={}", page + 1);
        let path = format!("/projects/{}/merge_requests?{query}", encoded(at.project));
        Ok(client
            .get_as::<Vec<NumberedMergeRequest>>(&path)?
            .into_iter()
            .map(|it| it.iid)
            .collect())
    }
}
