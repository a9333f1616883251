//! Bitbucket Data Center.

mod conversation;
mod hook;
mod replies;
mod site;
mod status;

use junior_http::{Method, Response};
use serde_json::{Value, json};

use crate::client::{ForgeClient, pages};
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::{
    Forge, InlineComment, OpenRequest, PullRequestDetails, PullRequestSnapshot, ReviewedCommits,
};
use crate::issues::ForgeIssues;
use crate::position::{LineChange, LinePosition, Position};
use crate::site::RequestRef;
use crate::thread::{Comment, Thread};
use crate::urls::{decoded, encoded};
use replies::{
    DataCenterComment, DataCenterPage, DataCenterPull, PullRequestActivity, ServerProperties,
};

/// The first version with comments on several lines.
const RANGES_SINCE: [u32; 2] = [9, 3];
const ABOUT: &str = "/application-properties";

/// The Bitbucket Data Center implementation of the forge traits.
pub(super) struct Bitbucket;

/// Bitbucket has no issue tracker. Its users keep their issues in Jira.
impl ForgeIssues for Bitbucket {}

impl Forge for Bitbucket {
    /// Reads the account from a header that every response has. No endpoint returns the current
    /// user.
    fn identity(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        Ok(Some(decoded(client.get(ABOUT)?.header("x-ausername").unwrap_or_default())))
    }

    fn details(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<PullRequestDetails> {
        Ok(client.get_as::<DataCenterPull>(&request(at))?.into())
    }

    fn open_requests_from(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        branch: &str,
    ) -> ForgeResult<Vec<OpenRequest>> {
        let from = encoded(&format!("refs/heads/{branch}"));
        let path = format!("{}?state=OPEN&direction=OUTGOING&limit=100&at={from}", requests(at));
        let open: DataCenterPage<DataCenterPull> = client.get_as(&path)?;
        Ok(open.values.into_iter().filter_map(DataCenterPull::unless_from_fork).collect())
    }

    /// Requests the pull request's changes. Bitbucket updates the ref, and fetches a fork's
    /// commits, only when somebody does that.
    fn refresh_head_ref(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<()> {
        client.get(&(request(at) + "/changes?limit=1")).map(drop)
    }

    /// Reads the comments from the activity feed, because the comments endpoint lists only one
    /// file's comments at a time.
    fn threads(&self, client: &ForgeClient, at: RequestRef) -> ForgeResult<Vec<Thread>> {
        let activities = pages(0, |start| {
            let page: DataCenterPage<PullRequestActivity> =
                client.get_as(&format!("{}/activities?limit=100&start={start}", request(at)))?;
            Ok((page.values, page.next_page_start.filter(|_| !page.is_last_page)))
        })?;
        Ok(replies::threads(activities))
    }

    fn pin(
        &self,
        client: &ForgeClient,
        _: RequestRef,
        _: &PullRequestSnapshot,
        reviewed: ReviewedCommits,
    ) -> ForgeResult<ReviewedCommits> {
        let ServerProperties { version } = client.get_as(ABOUT)?;
        let version: Vec<u32> = version.split('.').map_while(|part| part.parse().ok()).collect();
        Ok(ReviewedCommits { has_ranges: version[..] >= RANGES_SINCE[..], ..reviewed })
    }

    /// Offers no suggestion for a range if the server has no multi-line comments, because the
    /// suggestion would replace only the last line.
    fn suggestion_fence(&self, position: &Position, pin: &ReviewedCommits) -> Option<String> {
        (pin.has_ranges || !position.is_range()).then(|| "suggestion".into())
    }

    fn post(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        pin: &ReviewedCommits,
        comments: &[InlineComment],
    ) -> ForgeResult<()> {
        for InlineComment { position, body } in comments {
            let comment = json!({ "text": body, "anchor": anchor(position, pin) });
            let sent = client.write(Method::POST, &(request(at) + "/comments"), &comment);
            sent.map_err(|error| match error.cause {
                ForgeErrorKind::Missing | ForgeErrorKind::Conflict => {
                    ForgeError::new(ForgeErrorKind::Invalid, error.failure)
                }
                _ => error,
            })?;
        }
        Ok(())
    }

    fn delete(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let Comment { id, version, .. } = &thread.root;
        let path = format!("{}/comments/{id}?version={version}", request(at));
        client.write(Method::DELETE, &path, &Value::Null).map(drop)
    }

    fn comment(&self, client: &ForgeClient, at: RequestRef, body: &str) -> ForgeResult<()> {
        client.write(Method::POST, &(request(at) + "/comments"), &json!({ "text": body })).map(drop)
    }

    fn edit(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        thread: &Thread,
        body: &str,
    ) -> ForgeResult<()> {
        update(client, at, &thread.root, json!({ "text": body })).map(drop)
    }

    /// Resolves the thread and checks the result, because an older server that cannot resolve
    /// threads silently ignores the field.
    fn resolve(&self, client: &ForgeClient, at: RequestRef, thread: &Thread) -> ForgeResult<()> {
        let updated = update(client, at, &thread.root, json!({ "threadResolved": true }))?;
        if client.read::<DataCenterComment>(&updated)?.is_resolved() {
            return Ok(());
        }
        Err(ForgeError::new(
            ForgeErrorKind::Missing,
            client.unexpected("a resolved thread").failure,
        ))
    }
}

fn requests(at: RequestRef) -> String {
    let (key, name) = at.owner_and_name();
    format!("/projects/{key}/repos/{name}/pull-requests")
}

fn request(at: RequestRef) -> String {
    format!("{}/{}", requests(at), at.number)
}

fn update(
    client: &ForgeClient,
    at: RequestRef,
    comment: &Comment,
    mut fields: Value,
) -> ForgeResult<Response> {
    fields["version"] = comment.version.into();
    let path = format!("{}/comments/{}", request(at), comment.id);
    client.write(Method::PUT, &path, &fields)
}

fn anchor(position: &Position, pin: &ReviewedCommits) -> Value {
    let line_type = |at_line: LinePosition| match at_line.kind {
        LineChange::Added => "ADDED",
        LineChange::Context => "CONTEXT",
        LineChange::Removed => "REMOVED",
    };
    let Position { first, last, .. } = *position;
    let (file_type, span) =
        if last.kind == LineChange::Removed { ("FROM", "src") } else { ("TO", "dst") };
    let mut anchor = json!({
        "path": position.path,
        "line": last.number(),
        "lineType": line_type(last),
        "fileType": file_type,
        "diffType": if pin.is_current { "EFFECTIVE" } else { "RANGE" },
    });
    if position.old_path != position.path {
        anchor["srcPath"] = position.old_path.as_str().into();
    }
    if !pin.is_current {
        anchor["fromHash"] = pin.base.as_str().into();
        anchor["toHash"] = pin.head.as_str().into();
    }
    if pin.has_ranges && position.is_range() {
        anchor["multilineMarker"] =
            json!({ "startLine": first.number(), "startLineType": line_type(first) });
        anchor["multilineSpan"] = json!({
            format!("{span}SpanStart"): first.number(),
            format!("{span}SpanEnd"): last.number(),
        });
    }
    anchor
}
