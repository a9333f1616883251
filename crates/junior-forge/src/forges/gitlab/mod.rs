//! GitLab, hosted or self-managed. Each inline comment is posted as a separate discussion. Draft
//! notes could be published in one batch, but GitLab does not validate their positions, and one bad
//! draft blocks all later ones.

mod conversation;
mod hook;
mod issues;
mod position;
mod replies;
mod site;
mod status;

use junior_http::Method;
use serde::de::DeserializeOwned;
use serde_json::json;

use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeResult};
use crate::forge::{
    CommitHash, Forge, InlineComment, OpenRequest, PullRequestDetails, PullRequestSnapshot,
    ReviewedCommits,
};
use crate::position::Position;
use crate::site::RequestRef;
use crate::thread::Thread;
use crate::urls::encoded;
use replies::{
    DiffVersion, GitLabDiscussion, GitLabNote, GitLabUser, ListedMergeRequest, MergeRequest,
    TokenScopes,
};

const PAGE: usize = 100;

/// The GitLab implementation of the forge traits.
pub(super) struct GitLab;

impl Forge for GitLab {
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        Ok(Some(client.get_as::<GitLabUser>("/user")?.username))
    }

    /// Passes if the scopes cannot be read, which is the case for an OAuth token or an old server.
    fn check_scopes(&self, client: &ForgeClient) -> ForgeResult<()> {
        let Ok(TokenScopes { scopes }) = client.get_as("/personal_access_tokens/self") else {
            return Ok(());
        };
        let has = |scope: &str| scopes.iter().any(|own| own == scope);
        if has("read_api") && !has("api") {
            return Err(ForgeError::forbidden(client.account, true, "its scope is `read_api`"));
        }
        Ok(())
    }

    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails> {
        Ok(client.get_as::<MergeRequest>(&request(at))?.into())
    }

    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>> {
        let query = format!("state=opened&per_page={PAGE}&source_branch={}", encoded(branch));
        let path = format!("/projects/{}/merge_requests?{query}", encoded(at.project));
        let open: Vec<ListedMergeRequest> = client.get_as(&path)?;
        Ok(open.into_iter().filter_map(ListedMergeRequest::unless_from_fork).collect())
    }

    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>> {
        let discussions: Vec<GitLabDiscussion> = if client.account.has_job_token() {
            let alone = |note| GitLabDiscussion { id: String::new(), notes: vec![note] };
            list::<GitLabNote>(client, &(request(at) + "/notes"))?.into_iter().map(alone).collect()
        } else {
            list(client, &(request(at) + "/discussions"))?
        };
        Ok(discussions.into_iter().filter_map(GitLabDiscussion::into_thread).collect())
    }

    fn pin(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        reviewed: ReviewedCommits,
    ) -> ForgeResult<ReviewedCommits> {
        let versions: Vec<DiffVersion> = list(client, &(request(at) + "/versions"))?;
        let pin = versions.into_iter().find_map(|version| {
            (version.head? == reviewed.head).then_some(())?;
            let base = CommitHash::if_whole(version.base)?;
            let start = CommitHash::if_whole(version.start)?;
            Some(ReviewedCommits { base, start, ..reviewed.clone() })
        });
        pin.ok_or_else(|| {
            ForgeError::no_inline_comments("GitLab has no diff of the commit that was reviewed")
        })
    }

    fn suggestion_fence(&self, position: &Position, _: &ReviewedCommits) -> Option<String> {
        position::fence(position)
    }

    fn post(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        pin: &ReviewedCommits,
        comments: &[InlineComment],
    ) -> ForgeResult<()> {
        for InlineComment { position, body } in comments {
            let discussion = json!({ "body": body, "position": position::json(position, pin) });
            client.write(Method::POST, &(request(at) + "/discussions"), &discussion)?;
        }
        Ok(())
    }

    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let path = format!("{}/notes/{}", request(at), thread.root.id);
        client.write(Method::DELETE, &path, &serde_json::Value::Null).map(drop)
    }

    fn comment(&self, client: &ForgeClient, at: RequestRef, body: &str) -> ForgeResult<()> {
        client.write(Method::POST, &(request(at) + "/notes"), &json!({ "body": body })).map(drop)
    }

    fn edit(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        thread: &Thread,
        body: &str,
    ) -> ForgeResult<()> {
        let path = format!("{}/notes/{}", request(at), thread.root.id);
        client.write(Method::PUT, &path, &json!({ "body": body })).map(drop)
    }

    fn resolve(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let path = format!("{}/discussions/{}", request(at), encoded(&thread.handle));
        client.write(Method::PUT, &path, &json!({ "resolved": true })).map(drop)
    }
}

fn request(at: RequestRef) -> String {
    format!("/projects/{}/merge_requests/{}", encoded(at.project), at.number)
}

/// Reads every page of a list. If a proxy has dropped the `x-next-page` header, a full page is
/// taken to mean that another follows.
fn list<T: DeserializeOwned>(client: &ForgeClient, path: &str) -> ForgeResult<Vec<T>> {
    pages(1, |page| {
        let response = client.get(&format!("{path}?per_page={PAGE}&page={page}"))?;
        let items: Vec<T> = client.read(&response)?;
        let named = response.header("x-next-page").map(|next| !next.trim().is_empty());
        let has_more = named.unwrap_or(items.len() >= PAGE);
        Ok((items, has_more.then_some(page + 1)))
    })
}
