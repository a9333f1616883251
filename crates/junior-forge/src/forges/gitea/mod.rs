//! Gitea and Forgejo. They do not validate an inline comment's position: a comment with a wrong
//! position is stored and never shown.

mod conversation;
mod hook;
mod issues;
mod site;
mod status;

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use junior_base::Failure;
use junior_http::Method;
use serde::Deserialize;
use serde_json::{Value, json};

use super::github::replies::{
    GitHubComment, GitHubListedPull, GitHubPull, GitHubReview, GitHubUser,
};
use super::github::{issue_comments, pull};
use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::{
    CommitHash, Forge, InlineComment, OpenRequest, PullRequestDetails, PullRequestSnapshot,
    PullRequestState, ReviewedCommits,
};
use crate::position::{LineChange, Position};
use crate::site::RequestRef;
use crate::thread::{BATCH_BODY, CommentId, Thread};
use crate::wrapper::has_marker;

/// How long to wait for a pending review of junior's to be submitted, in case a concurrent run is
/// still sending it.
const TIME_TO_SUBMIT: Duration = Duration::from_secs(3);

/// The Gitea and Forgejo implementation of the forge traits.
pub(super) struct Gitea;

#[derive(Deserialize)]
struct GiteaPull {
    #[serde(flatten)]
    pull: GitHubPull,
    merge_base: Option<String>,
}

#[derive(Deserialize)]
struct GiteaReview {
    #[serde(flatten)]
    review: GitHubReview,
    comments_count: u64,
    /// The head that its comments' lines are counted in.
    commit_id: Option<String>,
}

#[derive(Deserialize)]
struct GiteaInlineComment {
    #[serde(flatten)]
    comment: GitHubComment,
    path: String,
    /// The line on the new side, or zero.
    position: u32,
    /// The line on the old side, or zero.
    original_position: u32,
    resolver: Option<GitHubUser>,
    /// The comment's URL on the server's public address. A runner inside the network may reach the
    /// server at another address.
    html_url: Option<String>,
}

impl Forge for Gitea {
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        Ok(Some(client.get_as::<GitHubUser>("/user")?.login))
    }

    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails> {
        let GiteaPull { pull, merge_base } = client.get_as(&pull(at))?;
        let mut details = PullRequestDetails::from(pull);
        if details.state == PullRequestState::Merged {
            // The target's tip now contains the head, so compare with the merge base instead.
            details.target = CommitHash::if_whole(merge_base);
        }
        Ok(details)
    }

    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>> {
        let open = pages(1, |page| {
            let path = format!("/repos/{}/pulls?state=open&limit=50&page={page}", at.project);
            let pulls: Vec<GitHubListedPull> = client.get_as(&path)?;
            let next = (!pulls.is_empty()).then_some(page + 1);
            Ok((pulls, next))
        })?;
        Ok(open.into_iter().filter_map(|pull| pull.if_from(branch)).collect())
    }

    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>> {
        let (general, in_reviews) = client.pool.both(
            // This list ignores paging: each page holds everything.
            || client.get_as::<Vec<GitHubComment>>(&issue_comments(at)),
            || client.pool.each(&reviews(client, at)?, |review| review_threads(client, at, review)),
        );
        let general = general?.into_iter().map(|comment| Thread::general(comment.into()));
        Ok(general.chain(in_reviews?.into_iter().flatten()).collect())
    }

    /// Checks for a pending review, because Gitea would merge it into the new one. A pending review
    /// of junior's was left by a failed request, and is deleted. If it holds a person's drafts, no
    /// inline comments are posted, so that the drafts are neither sent nor lost.
    fn pin(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        now: &PullRequestSnapshot,
        reviewed: ReviewedCommits,
    ) -> ForgeResult<ReviewedCommits> {
        if !reviewed.is_current {
            return Err(ForgeError::no_inline_comments(
                "the head has moved, and Gitea cannot pin a comment to an earlier commit",
            ));
        }
        let drafts = (now.discussion.threads.iter())
            .filter(|thread| thread.draft_of.is_some() && now.discussion.is_mine(&thread.root));
        let is_a_persons =
            |thread: &Thread| thread.path.is_some() && !has_marker(&thread.root.body);
        if drafts.clone().any(is_a_persons) {
            return Err(ForgeError::no_inline_comments("the token's account has a pending review"));
        }
        let unsent: BTreeSet<_> = drafts.filter_map(|thread| thread.draft_of.as_ref()).collect();
        if unsent.is_empty() {
            return Ok(reviewed);
        }
        // Gitea also marks a review as pending while it stores the comments, so this review may
        // belong to a concurrent run. Wait, and check again.
        client.hooks.cancel.sleep(TIME_TO_SUBMIT)?;
        let pending = reviews(client, at)?.into_iter().filter(|it| it.review.is_pending());
        let pending: BTreeSet<CommentId> = pending.map(|it| it.review.id.into()).collect();
        for review in unsent {
            if !pending.contains(review) {
                let failure =
                    Failure::external("another run is posting a review").hint("try again");
                return Err(ForgeError::new(ForgeErrorKind::Conflict, failure));
            }
            client.write(
                Method::DELETE,
                &format!("{}/reviews/{review}", pull(at)),
                &Value::Null,
            )?;
        }
        Ok(reviewed)
    }

    fn suggestion_fence(&self, _: &Position, _: &ReviewedCommits) -> Option<String> {
        None
    }

    fn post(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        pin: &ReviewedCommits,
        comments: &[InlineComment],
    ) -> ForgeResult<()> {
        let review = json!({
            "event": "COMMENT",
            "commit_id": pin.head,
            "body": BATCH_BODY,
            "comments": comments.iter().map(inline).collect::<Vec<_>>(),
        });
        client.write(Method::POST, &(pull(at) + "/reviews"), &review).map(drop)
    }

    /// Deletes the comment, and also its review if that has no other comments.
    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let path = format!("/repos/{}/issues/comments/{}", at.project, thread.root.id);
        client.write(Method::DELETE, &path, &Value::Null)?;
        if thread.path.is_none() {
            return Ok(());
        }
        let review = format!("{}/reviews/{}", pull(at), thread.handle);
        if client.get_as::<Vec<GiteaInlineComment>>(&format!("{review}/comments"))?.is_empty() {
            client.write(Method::DELETE, &review, &Value::Null)?;
        }
        Ok(())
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
        let path = format!("/repos/{}/issues/comments/{}", at.project, thread.root.id);
        client.write(Method::PATCH, &path, &json!({ "body": body })).map(drop)
    }

    /// The endpoint exists only in Gitea 1.26 and later.
    fn resolve(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let path = format!("/repos/{}/pulls/comments/{}/resolve", at.project, thread.root.id);
        client.write(Method::POST, &path, &Value::Null).map(drop)
    }
}

/// Lists the pull request's reviews. A short page is not always the last: a server may limit the
/// page size, and it omits other people's pending reviews from a page but counts them in the total.
fn reviews(client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<GiteaReview>> {
    const PAGE: usize = 50;
    let mut seen = 0;
    pages(1, |page| {
        let response = client.get(&format!("{}/reviews?limit={PAGE}&page={page}", pull(at)))?;
        let reviews: Vec<GiteaReview> = client.read(&response)?;
        let total = response.header("x-total-count").and_then(|total| total.parse().ok());
        let length = reviews.len();
        seen += length;
        let has_more = match total {
            Some(total) => seen < total && (length > 0 || page * PAGE < total),
            None => length > 0,
        };
        Ok((reviews, has_more.then_some(page + 1)))
    })
}

/// Converts a review's own text and its inline comments to threads. Gitea resolves all the comments
/// on one line together, but reports that only on the first of them.
fn review_threads(
    client: &ForgeClient,
    at: RequestRef,
    GiteaReview { review, comments_count, commit_id }: &GiteaReview,
) -> ForgeResult<Vec<Thread>> {
    let draft_of = review.is_pending().then(|| review.id.into());
    let mut threads = vec![Thread { draft_of: draft_of.clone(), ..Thread::general(review.text()) }];
    if *comments_count == 0 {
        return Ok(threads);
    }
    let path = format!("{}/reviews/{}/comments", pull(at), review.id);
    let mut comments: Vec<GiteaInlineComment> = match client.get_as(&path) {
        // The review was deleted after it was listed.
        Err(error) if error.cause == ForgeErrorKind::Missing => return Ok(Vec::new()),
        comments => comments?,
    };
    comments.sort_by_key(|inline| inline.comment.id);
    let place = |at: &GiteaInlineComment| (at.path.clone(), at.position, at.original_position);
    let (mut first_resolvers, mut findings) = (HashMap::new(), HashMap::<_, usize>::new());
    for inline in comments.iter().filter(|inline| has_marker(&inline.comment.body)) {
        *findings.entry(place(inline)).or_default() += 1;
    }
    for inline in comments {
        let place = place(&inline);
        // With two findings on one line, resolving one thread would resolve the other too.
        let is_locked_open = findings.get(&place).is_some_and(|&count| count > 1);
        let own = inline.resolver.map(|user| user.login);
        let first = first_resolvers.entry(place).or_insert_with(|| own.clone());
        let resolved_by = own.or_else(|| first.clone());
        threads.push(Thread {
            path: Some(inline.path),
            url: inline.html_url,
            line: [inline.position, inline.original_position].into_iter().find(|&line| line > 0),
            origin: crate::LineOrigin::new(inline.position == 0, commit_id.clone()),
            is_resolved: resolved_by.is_some(),
            resolved_by,
            is_locked_open,
            handle: review.id.to_string(),
            draft_of: draft_of.clone(),
            ..Thread::general(inline.comment.into())
        });
    }
    Ok(threads)
}

/// The JSON for an inline comment. Gitea has no ranges, so the comment goes on the last line, and
/// Gitea shows the lines above it. The path is always the new one, even for a removed line, because
/// the Files Changed tab looks comments up by that path.
fn inline(InlineComment { position, body }: &InlineComment) -> Value {
    let side =
        if position.last.kind == LineChange::Removed { "old_position" } else { "new_position" };
    json!({ "path": position.path, "body": body, side: position.last.number() })
}
