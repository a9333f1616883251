//! Azure DevOps Services and Server. Each push to a pull request is an iteration, and an inline
//! comment is tied to one.

mod conversation;
mod hook;
mod issues;
mod replies;
mod site;
mod status;

use junior_base::Failure;
use junior_http::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeResult};
use crate::forge::{
    Forge, InlineComment, OpenRequest, PullRequestDetails, PullRequestSnapshot, PullRequestState,
    ReviewedCommits,
};
use crate::position::{LineChange, Position};
use crate::site::{ForgeSite, RequestRef};
use crate::thread::Thread;
use crate::urls::encoded;
use replies::{
    AzureList, AzureName, AzurePull, AzureThread, ChangeEntry, ConnectionData, ForkSource,
    Iteration, IterationChanges,
};
use site::split_project;

/// The newest version that Azure DevOps Server 2020 knows.
const VERSION: &str = "api-version=6.0";

/// The Azure DevOps implementation of the forge traits.
pub(super) struct Azure;

impl Forge for Azure {
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        if client.account.api == client.account.server {
            let failure = Failure::usage("the token can be checked only in an organization");
            let hint = "set `AZURE_DEVOPS_URL`, such as `https://dev.azure.com/ORGANIZATION`";
            return Err(failure.hint(hint).into());
        }
        Ok(Some(client.get_as::<ConnectionData>("/_apis/connectionData")?.authenticated_user.id))
    }

    /// Takes the commits from the last iteration. The commits in the pull request's own fields are
    /// those of its last trial merge, which lags behind a push.
    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails> {
        let (pull, (labels, iterations)) = client.pool.both(
            || client.get_as::<AzurePull>(&request(at, "")),
            || {
                client.pool.both(
                    || list::<AzureName>(client, &request(at, "/labels")),
                    || list::<Iteration>(client, &request(at, "/iterations")),
                )
            },
        );
        let pull = pull?;
        let last = iterations?.into_iter().max_by_key(|iteration| iteration.id);
        let last = last.ok_or_else(|| client.unexpected("any iteration of the pull request"))?;
        let fork_url = pull.fork_source.as_ref().and_then(|fork| fork_url(at, fork));
        let head_ref = pull.fork_source.map_or(pull.source_ref_name, |fork| fork.name);
        let author = pull.created_by.unwrap_or_default();
        Ok(PullRequestDetails {
            author_is_bot: author.is_bot(),
            author: author.id,
            author_login: author.unique_name,
            is_draft: pull.is_draft == Some(true),
            title: pull.title,
            description: pull.description.unwrap_or_default(),
            labels: labels?.into_iter().map(|label| label.name).collect(),
            state: match pull.status.as_str() {
                "completed" => PullRequestState::Merged,
                "abandoned" => PullRequestState::Closed,
                _ => PullRequestState::Open,
            },
            source_branch: branch_of(&head_ref),
            target_branch: branch_of(&pull.target_ref_name),
            default_branch: None,
            head: last.head.hash.0,
            head_ref: format!("refs/heads/{}", branch_of(&head_ref)),
            fork_url,
            target: last.base.map(|base| base.hash.0),
            project: None,
        })
    }

    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>> {
        let source = encoded(&format!("refs/heads/{branch}"));
        let criteria =
            format!("searchCriteria.status=active&searchCriteria.sourceRefName={source}");
        let open = list::<AzurePull>(client, &format!("{}?{VERSION}&{criteria}", requests(at)))?;
        let own = open.into_iter().filter(|pull| pull.fork_source.is_none());
        let read = |pull: AzurePull| OpenRequest {
            number: pull.pull_request_id,
            target_branch: branch_of(&pull.target_ref_name),
        };
        Ok(own.map(read).collect())
    }

    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>> {
        let threads = list::<AzureThread>(client, &request(at, "/threads"))?;
        Ok(threads.into_iter().filter_map(AzureThread::into_thread).collect())
    }

    fn pin(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &PullRequestSnapshot,
        reviewed: ReviewedCommits,
    ) -> ForgeResult<ReviewedCommits> {
        let diff_version = iteration_of(client, at, &reviewed.head)?.ok_or_else(|| {
            ForgeError::no_inline_comments(
                "Azure DevOps has no diff of the commit that was reviewed",
            )
        })?;
        let path = request(at, &format!("/iterations/{diff_version}/changes"));
        let changes = pages(0, |skip| {
            let page: IterationChanges =
                client.get_as(&format!("{path}&$top=2000&$skip={skip}"))?;
            Ok((page.change_entries, page.next_skip.filter(|&next| next > skip)))
        })?;
        let file_ids = changes.into_iter().filter_map(ChangeEntry::path_and_id).collect();
        Ok(ReviewedCommits { diff_version, file_ids, ..reviewed })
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
        for InlineComment { position, body } in comments {
            let mut thread = new_thread(body);
            thread["status"] = "active".into();
            thread["threadContext"] = lines(position);
            // Naming the same iteration twice selects its diff against the merge base.
            let mut context = json!({ "iterationContext": {
                "firstComparingIteration": pin.diff_version,
                "secondComparingIteration": pin.diff_version,
            } });
            if let Some(&id) = pin.file_ids.get(&position.path) {
                context["changeTrackingId"] = id.into();
            }
            thread["pullRequestThreadContext"] = context;
            client.write(Method::POST, &request(at, "/threads"), &thread)?;
        }
        Ok(())
    }

    /// Posts a thread with no status, because a policy may forbid merging while a thread is active.
    fn comment(&self, client: &ForgeClient, at: RequestRef, body: &str) -> ForgeResult<()> {
        client.write(Method::POST, &request(at, "/threads"), &new_thread(body)).map(drop)
    }

    fn edit(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        thread: &Thread,
        body: &str,
    ) -> ForgeResult<()> {
        client.write(Method::PATCH, &own_path(at, thread), &json!({ "content": body })).map(drop)
    }

    /// Deletes the comment. Azure DevOps removes a thread when its last comment is deleted.
    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        client.write(Method::DELETE, &own_path(at, thread), &Value::Null).map(drop)
    }

    fn resolve(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let path = request(at, &format!("/threads/{}", thread.root.id));
        client.write(Method::PATCH, &path, &json!({ "status": "fixed" })).map(drop)
    }
}

fn requests(at: RequestRef) -> String {
    let [_, project, repository] = split_project(at.project).map(encoded);
    format!("/{project}/_apis/git/repositories/{repository}/pullRequests")
}

/// The path of the pull request, or of `part` of it, with the API's version.
fn request(at: RequestRef, part: &str) -> String {
    format!("{}/{}{part}?{VERSION}", requests(at), at.number)
}

fn own_path(at: RequestRef, thread: &Thread) -> String {
    request(at, &format!("/threads/{}/comments/{}", thread.root.id, thread.handle))
}

fn list<T: DeserializeOwned>(client: &ForgeClient, path: &str) -> ForgeResult<Vec<T>> {
    Ok(client.get_as::<AzureList<T>>(path)?.value)
}

/// The last iteration whose head is `commit`.
fn iteration_of(client: &ForgeClient, at: RequestRef, commit: &str) -> ForgeResult<Option<u64>> {
    let iterations = list::<Iteration>(client, &request(at, "/iterations"))?;
    Ok(iterations.iter().filter(|it| it.head.hash.0 == commit).map(|it| it.id).max())
}

fn branch_of(reference: &str) -> String {
    reference.strip_prefix("refs/heads/").unwrap_or(reference).to_owned()
}

/// Builds a fork's clone URL, in the same collection as the pull request. The URL in the response
/// is ignored, so that it cannot send the token to another server.
fn fork_url(at: RequestRef, ForkSource { repository, .. }: &ForkSource) -> Option<String> {
    let [collection, own_project, _] = split_project(at.project);
    let project = repository.project.as_ref().map_or(own_project, |project| &project.name);
    let project = &format!("{collection}/{project}/{}", repository.name);
    Azure.is_project(project).then(|| Azure.git_url(RequestRef { project, ..at }))
}

fn new_thread(body: &str) -> Value {
    json!({ "comments": [{ "parentCommentId": 0, "content": body, "commentType": "text" }] })
}

/// The `threadContext` for `position`. It spans whole lines, because a suggestion replaces exactly
/// the characters that its thread spans.
fn lines(position: &Position) -> Value {
    let side = if position.last.kind == LineChange::Removed { "left" } else { "right" };
    json!({
        "filePath": format!("/{}", position.path),
        format!("{side}FileStart"): { "line": position.first.number(), "offset": 1 },
        format!("{side}FileEnd"): { "line": position.last.number(), "offset": position.last_width + 1 },
    })
}
