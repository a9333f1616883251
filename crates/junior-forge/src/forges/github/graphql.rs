//! The GitHub calls that exist only in its GraphQL API.

use std::collections::HashMap;

use junior_base::Failure;
use junior_http::Request;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::replies::GitHubUser;
use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult, explanation, speaks_of_a_rate_limit};
use crate::site::RequestRef;

const VIEWER: &str = "query { viewer { login } }";

const THREADS: &str = "query($owner: String!, $name: String!, $number: Int!, $after: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    reviewThreads(first: 100, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved resolvedBy { login } viewerCanResolve comments(first: 1) { nodes { id } } }
    }
  } }
}";

const RESOLVE: &str =
    "mutation($thread: ID!) { resolveReviewThread(input: {threadId: $thread}) { thread { id } } }";

const TRANSIENT_FAULTS: [&str; 2] = ["Something went wrong", "respond to your request in time"];

/// The state of a review thread, which the REST API does not give.
#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct ReviewThread {
    pub(super) id: String,
    pub(super) is_resolved: bool,
    pub(super) resolved_by: Option<GitHubUser>,
    pub(super) viewer_can_resolve: bool,
    comments: FirstComment,
}

#[derive(Default, Deserialize)]
struct FirstComment {
    nodes: Vec<NodeId>,
}

#[derive(Deserialize)]
struct NodeId {
    id: String,
}

#[derive(Deserialize)]
struct ViewerData {
    viewer: GitHubUser,
}

#[derive(Deserialize)]
struct ThreadsData {
    repository: RepositoryNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct RepositoryNode {
    pull_request: PullRequestNode,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PullRequestNode {
    review_threads: ThreadPage,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ThreadPage {
    page_info: PageInfo,
    nodes: Vec<ReviewThread>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

#[derive(Deserialize)]
struct GraphqlData<T> {
    data: T,
}

/// The errors in a GraphQL response. They are parsed first, because after an error `data` is partly
/// or wholly null.
#[derive(Deserialize)]
struct GraphqlErrors {
    errors: Option<Vec<GraphqlError>>,
}

#[derive(Deserialize)]
struct GraphqlError {
    #[serde(rename = "type")]
    kind: Option<String>,
}

pub(super) fn viewer(client: &ForgeClient) -> ForgeResult<String> {
    let data: ViewerData = client.with_retries(|| send(client, VIEWER, &json!({})))?;
    Ok(data.viewer.login)
}

/// Each thread's state, keyed by its first comment's node id. Empty if there is no token, because
/// GraphQL requires one.
pub(super) fn thread_states(
    client: &ForgeClient,
    at: RequestRef,
) -> ForgeResult<HashMap<String, ReviewThread>> {
    if client.account.token.is_none() {
        return Ok(HashMap::new());
    }
    let (owner, name) = at.owner_and_name();
    let threads = pages(None::<String>, |after| {
        let variables =
            json!({ "owner": owner, "name": name, "number": at.number, "after": after });
        let data: ThreadsData = client.with_retries(|| send(client, THREADS, &variables))?;
        let ThreadPage { page_info, nodes } = data.repository.pull_request.review_threads;
        Ok((nodes, page_info.has_next_page.then_some(page_info.end_cursor)))
    })?;
    let keyed = |mut thread: ReviewThread| Some((thread.comments.nodes.pop()?.id, thread));
    Ok(threads.into_iter().filter_map(keyed).collect())
}

pub(super) fn resolve(client: &ForgeClient, thread: &str) -> ForgeResult<()> {
    send::<IgnoredAny>(client, RESOLVE, &json!({ "thread": thread })).map(drop)
}

/// Sends a GraphQL request and checks the body for errors, which GraphQL reports with status 200.
pub(super) fn send<T: DeserializeOwned>(
    client: &ForgeClient,
    query: &str,
    variables: &Value,
) -> ForgeResult<T> {
    let (account, is_write) = (client.account, query.starts_with("mutation"));
    let url = format!("{}/graphql", account.api.strip_suffix("/v3").unwrap_or(&account.api));
    let request = Request::post(url).json(&json!({ "query": query, "variables": variables }));
    let response = client.send(request, is_write)?;
    let GraphqlErrors { errors } = client.read(&response)?;
    let Some(error) = errors.into_iter().flatten().next() else {
        return Ok(client.read::<GraphqlData<T>>(&response)?.data);
    };
    let said = explanation(&response, account);
    let plain = |cause| {
        let failure = Failure::external(format!("GitHub answered: {said}"));
        ForgeError::new(cause, failure.hint("try again later"))
    };
    let kind = error.kind.as_deref().unwrap_or_default();
    // A secondary rate limit and a server fault have no `type`, so they are recognised by their
    // text.
    Err(if kind.starts_with("RATE_LIMIT") || speaks_of_a_rate_limit(&said) {
        ForgeError::rate_limit(&response, account, &said)
    } else if matches!(kind, "FORBIDDEN" | "INSUFFICIENT_SCOPES") {
        ForgeError::forbidden(account, is_write, &said)
    } else if TRANSIENT_FAULTS.iter().any(|sign| said.contains(sign)) {
        plain(ForgeErrorKind::Transient(None))
    } else {
        plain(ForgeErrorKind::Invalid)
    })
}
