//! Bitbucket Cloud. It keeps no git ref for a pull request, and it abbreviates commit hashes.

mod conversation;
mod hook;
mod replies;
mod site;
mod status;

use junior_http::Method;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::{
    Forge, InlineComment, OpenRequest, PullRequestDetails, PullRequestSnapshot, PullRequestState,
    ReviewedCommits,
};
use crate::issues::ForgeIssues;
use crate::position::{LineChange, Position};
use crate::site::{ForgeSite, RequestRef};
use crate::thread::Thread;
use crate::urls::encoded;
use replies::{CloudAccount, CloudComment, CloudCommit, CloudEndpoint, CloudPage, CloudPull};

const DRAFT: &str = "This draft only tells the reviewer its own account, and is deleted at once.";

/// The Bitbucket Cloud implementation of the forge traits.
pub(super) struct BitbucketCloud;

/// On Bitbucket Cloud, junior reads issues only from Jira.
impl ForgeIssues for BitbucketCloud {}

impl Forge for BitbucketCloud {
    /// Returns `None` for an access token, which has an account but may not request `/user`.
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        match client.get_as::<CloudAccount>("/user") {
            Err(error) if error.is_forbidden() => Ok(None),
            account => Ok(Some(account?.uuid.unwrap_or_default())),
        }
    }

    fn identity_from_draft(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<String> {
        let draft = json!({ "content": { "raw": DRAFT }, "pending": true });
        // Nobody else can see a draft, so it is harmless if a retry posts two or the delete fails.
        let draft: CloudComment = client
            .with_retries(|| client.read(&client.write(Method::POST, &comments(at), &draft)?))?;
        let path = format!("{}/{}", comments(at), draft.id);
        client.with_retries(|| client.write(Method::DELETE, &path, &Value::Null)).ok();
        Ok(draft.user.and_then(|user| user.uuid).unwrap_or_default())
    }

    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails> {
        let pull: CloudPull = client.get_as(&request(at))?;
        let (source, destination) = (&pull.source, &pull.destination);
        let fork =
            source.project().filter(|&it| Some(it) != destination.project() && self.is_project(it));
        let head = match (whole_hash(client, at.project, source), fork) {
            (Err(error), Some(fork)) if error.cause == ForgeErrorKind::Missing => {
                whole_hash(client, fork, source)
            }
            (head, _) => head,
        }?;
        let state = match pull.state.as_str() {
            "MERGED" => PullRequestState::Merged,
            "DECLINED" | "SUPERSEDED" => PullRequestState::Closed,
            _ => PullRequestState::Open,
        };
        // Until the merge, the change can be compared with the target's tip. After it, the tip
        // contains the head, so the target commit that the pull request recorded is used.
        let is_merged = state == PullRequestState::Merged;
        let target = is_merged.then(|| whole_hash(client, at.project, destination)).transpose()?;
        let author = pull.author.unwrap_or_default();
        Ok(PullRequestDetails {
            author: author.uuid.unwrap_or_default(),
            author_login: author.nickname.or(author.display_name),
            author_is_bot: author.kind.as_deref() == Some("app_user"),
            is_draft: pull.draft == Some(true),
            title: pull.title,
            description: pull.description.unwrap_or_default(),
            labels: Vec::new(),
            state,
            source_branch: source.branch.name.clone(),
            target_branch: destination.branch.name.clone(),
            default_branch: None,
            head,
            head_ref: format!("refs/heads/{}", source.branch.name),
            fork_url: fork.map(|project| self.git_url(RequestRef { project, ..at })),
            target,
            project: destination.project().map(str::to_owned),
        })
    }

    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>> {
        let filter = encoded(&format!("state=\"OPEN\" AND source.branch.name={}", json!(branch)));
        let path = format!("/repositories/{}/pullrequests?q={filter}&pagelen=50", at.project);
        let is_own = |pull: &CloudPull| {
            pull.source.branch.name == branch && pull.source.project() == pull.destination.project()
        };
        let own = list::<CloudPull>(client, &path)?.into_iter().filter(is_own);
        Ok(own
            .map(|it| OpenRequest { number: it.id, target_branch: it.destination.branch.name })
            .collect())
    }

    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>> {
        Ok(replies::threads(list(client, &(comments(at) + "?pagelen=100"))?))
    }

    fn pin(
        &self,
        _: &ForgeClient,
        _: RequestRef,
        _: &PullRequestSnapshot,
        reviewed: ReviewedCommits,
    ) -> ForgeResult<ReviewedCommits> {
        if reviewed.is_current {
            return Ok(reviewed);
        }
        Err(ForgeError::no_inline_comments(
            "the head has moved, and Bitbucket Cloud cannot pin a comment to an earlier commit",
        ))
    }

    /// Offers a suggestion only on a single line. Bitbucket does not document what a suggestion on
    /// a range replaces.
    fn suggestion_fence(&self, position: &Position, _: &ReviewedCommits) -> Option<String> {
        (!position.is_range()).then(|| "suggestion".into())
    }

    fn post(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        _: &ReviewedCommits,
        inline: &[InlineComment],
    ) -> ForgeResult<()> {
        for InlineComment { position, body } in inline {
            // Send only one side's line. If it gets both, Bitbucket drops the new side's.
            let side = if position.last.kind == LineChange::Removed { "from" } else { "to" };
            let mut anchor = json!({ "path": position.path, side: position.last.number() });
            if position.is_range() {
                anchor[format!("start_{side}")] = position.first.number().into();
            }
            let comment = json!({ "content": { "raw": body }, "inline": anchor });
            client.write(Method::POST, &comments(at), &comment)?;
        }
        Ok(())
    }

    fn comment(&self, client: &ForgeClient, at: RequestRef, body: &str) -> ForgeResult<()> {
        client.write(Method::POST, &comments(at), &json!({ "content": { "raw": body } })).map(drop)
    }

    fn edit(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        thread: &Thread,
        body: &str,
    ) -> ForgeResult<()> {
        let change = json!({ "content": { "raw": body } });
        client.write(Method::PUT, &own_path(at, thread), &change).map(drop)
    }

    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        client.write(Method::DELETE, &own_path(at, thread), &Value::Null).map(drop)
    }

    /// Treats a conflict as success, because it means that the thread is already resolved.
    fn resolve(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        match client.write(Method::POST, &(own_path(at, thread) + "/resolve"), &Value::Null) {
            Err(error) if error.cause != ForgeErrorKind::Conflict => Err(error),
            _ => Ok(()),
        }
    }
}

fn request(at: RequestRef) -> String {
    format!("/repositories/{}/pullrequests/{}", at.project, at.number)
}

fn comments(at: RequestRef) -> String {
    request(at) + "/comments"
}

fn own_path(at: RequestRef, thread: &Thread) -> String {
    format!("{}/{}", comments(at), thread.root.id)
}

fn whole_hash(client: &ForgeClient, project: &str, end: &CloudEndpoint) -> ForgeResult<String> {
    let short = &end.commit.as_ref().ok_or_else(|| client.unexpected("a commit"))?.hash;
    let path = format!("/repositories/{project}/commit/{}", encoded(short));
    let whole = client.get_as::<CloudCommit>(&path)?.hash.0;
    // The endpoint also accepts a branch name, and anybody who can push could name a branch after
    // the short hash.
    if whole.starts_with(short) {
        Ok(whole)
    } else {
        Err(client.unexpected("the commit asked for"))
    }
}

/// Reads every page of a list. `path` must already have a query string.
fn list<T: DeserializeOwned>(client: &ForgeClient, path: &str) -> ForgeResult<Vec<T>> {
    pages(1, |number| {
        let page: CloudPage<T> = client.get_as(&format!("{path}&page={number}"))?;
        Ok((page.values, page.next.map(|_| number + 1)))
    })
}
