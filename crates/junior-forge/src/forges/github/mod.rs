//! GitHub and GitHub Enterprise: REST for comments, GraphQL for threads and the token's account.

pub(super) mod actions;
pub(super) mod conversation;
mod graphql;
pub(super) mod hook;
pub(super) mod issues;
pub(super) mod replies;
pub(super) mod site;
pub(super) mod status;

use std::collections::HashMap;

use junior_http::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::{Forge, InlineComment, OpenRequest, PullRequestDetails, ReviewedCommits};
use crate::position::{LineChange, LinePosition, Position};
use crate::site::RequestRef;
use crate::thread::{BATCH_BODY, Thread};
use crate::urls::encoded;
use replies::{GitHubComment, GitHubInlineComment, GitHubListedPull, GitHubPull, GitHubReview};

/// The GitHub implementation of the forge traits.
pub(super) struct GitHub;

impl Forge for GitHub {
    /// Uses GraphQL, which every token may call. Actions and app tokens may not call `GET /user`.
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        graphql::viewer(client).map(Some)
    }

    /// Reads the scopes from a response header. Only a classic token lists them, so an empty header
    /// passes. The request goes to the API's root, because an Enterprise Server without rate limits
    /// has no `/rate_limit`.
    fn check_scopes(&self, client: &ForgeClient) -> ForgeResult<()> {
        let response = client.get("/").ok();
        let scopes = response.as_ref().and_then(|response| response.header("x-oauth-scopes"));
        let scopes = scopes.unwrap_or_default().trim();
        let is_enough = |scope: &str| matches!(scope.trim(), "repo" | "public_repo");
        if scopes.is_empty() || scopes.split(',').any(is_enough) {
            return Ok(());
        }
        Err(ForgeError::forbidden(client.account, true, "it has no `repo` scope"))
    }

    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails> {
        Ok(client.get_as::<GitHubPull>(&pull(at))?.into())
    }

    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>> {
        let head = encoded(&format!("{}:{branch}", at.owner_and_name().0));
        let open: Vec<GitHubListedPull> = client
            .get_as(&format!("/repos/{}/pulls?state=open&per_page=100&head={head}", at.project))?;
        Ok(open.into_iter().filter_map(|pull| pull.if_from(branch)).collect())
    }

    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>> {
        let ((general, reviews), (inline, states)) = client.pool.both(
            || {
                client.pool.both(
                    || list::<GitHubComment>(client, &issue_comments(at)),
                    || list::<GitHubReview>(client, &(pull(at) + "/reviews")),
                )
            },
            || {
                client.pool.both(
                    || list::<GitHubInlineComment>(client, &(pull(at) + "/comments")),
                    || graphql::thread_states(client, at),
                )
            },
        );
        let (general, reviews, inline, mut states) = (general?, reviews?, inline?, states?);
        // An account has one unsent review at most, and nobody else can see what is in it.
        let unsent = reviews.iter().find(|review| review.is_pending()).map(|review| review.id);
        let sent = reviews.iter().filter(|review| !review.is_pending()).map(GitHubReview::text);
        let mut threads: Vec<Thread> =
            general.into_iter().map(Into::into).chain(sent).map(Thread::general).collect();
        let mut roots: HashMap<u64, usize> = HashMap::new();
        for reply in inline {
            if unsent.is_some() && reply.pull_request_review_id == unsent {
                continue;
            }
            if let Some(&root) = reply.in_reply_to_id.and_then(|id| roots.get(&id)) {
                threads[root].replies.push(reply.comment.into());
                continue;
            }
            roots.insert(reply.comment.id, threads.len());
            let state = states.remove(&reply.node_id).unwrap_or_default();
            threads.push(Thread {
                path: Some(reply.path),
                line: reply.line.or(reply.original_line),
                origin: crate::LineOrigin::new(
                    reply.side.as_deref() == Some("LEFT"),
                    reply.original_commit_id.filter(|_| reply.line.is_none()),
                ),
                is_resolved: state.is_resolved,
                resolved_by: state.resolved_by.map(|user| user.login),
                is_locked_open: !state.viewer_can_resolve,
                handle: state.id,
                ..Thread::general(reply.comment.into())
            });
        }
        Ok(threads)
    }

    fn suggestion_fence(&self, _: &Position, _: &ReviewedCommits) -> Option<String> {
        Some("suggestion".into())
    }

    fn post(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        pin: &ReviewedCommits,
        comments: &[InlineComment],
    ) -> ForgeResult<()> {
        let review = json!({
            "commit_id": pin.head,
            "event": "COMMENT",
            "body": BATCH_BODY,
            "comments": comments.iter().map(inline).collect::<Vec<_>>(),
        });
        client.write(Method::POST, &(pull(at) + "/reviews"), &review).map(drop).map_err(|error| {
            let words = error.failure.message.to_lowercase();
            let is_about_all =
                words.contains("pending review") || (!pin.is_current && words.contains("commit"));
            match error.cause {
                ForgeErrorKind::Invalid if is_about_all => {
                    ForgeError::new(ForgeErrorKind::NoInlineComments, error.failure)
                }
                _ => error,
            }
        })
    }

    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        client.write(Method::DELETE, &own_path(at, thread), &Value::Null).map(drop)
    }

    fn comment(&self, client: &ForgeClient, at: RequestRef, body: &str) -> ForgeResult<()> {
        client.write(Method::POST, &issue_comments(at), &json!({ "body": body })).map(drop)
    }

    fn edit(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        thread: &Thread,
        body: &str,
    ) -> ForgeResult<()> {
        client.write(Method::PATCH, &own_path(at, thread), &json!({ "body": body })).map(drop)
    }

    fn resolve(&self, client: &ForgeClient, _: RequestRef, thread: &Thread) -> ForgeResult<()> {
        graphql::resolve(client, &thread.handle)
    }
}

pub(super) fn pull(at: RequestRef) -> String {
    format!("/repos/{}/pulls/{}", at.project, at.number)
}

pub(super) fn issue_comments(at: RequestRef) -> String {
    format!("/repos/{}/issues/{}/comments", at.project, at.number)
}

/// The API path for editing or deleting a thread's first comment.
fn own_path(at: RequestRef, thread: &Thread) -> String {
    let list = if thread.path.is_some() { "pulls" } else { "issues" };
    format!("/repos/{}/{list}/comments/{}", at.project, thread.root.id)
}

fn list<T: DeserializeOwned>(client: &ForgeClient, path: &str) -> ForgeResult<Vec<T>> {
    pages(1, |page| {
        let response = client.get(&format!("{path}?per_page=100&page={page}"))?;
        let has_more = response.header("link").is_some_and(|link| link.contains("rel=\"next\""));
        Ok((client.read(&response)?, has_more.then_some(page + 1)))
    })
}

fn inline(InlineComment { position, body }: &InlineComment) -> Value {
    let side =
        |at_line: LinePosition| if at_line.kind == LineChange::Removed { "LEFT" } else { "RIGHT" };
    let mut comment = json!({
        "path": position.path,
        "body": body,
        "line": position.last.number(),
        "side": side(position.last),
    });
    if position.is_range() {
        comment["start_line"] = position.first.number().into();
        comment["start_side"] = side(position.first).into();
    }
    comment
}
