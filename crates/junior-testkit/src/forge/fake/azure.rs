//! A fake Azure DevOps Server 2020, with the collection `main`.

use serde_json::{Value, json};

use super::repository::Version;
use super::{Api, Note, REQUEST_AUTHOR, State, basic_user, fault_in, line, number};
use crate::forge::{Author, LABEL, Layout, Place, Token, is_write};
use crate::http::{Request, Response};

pub(in crate::forge) const API: Api = Api {
    layout: Layout {
        page: "/main/{owner}/_git/{name}/pullrequest/1",
        git: "/main/{owner}/_git/{name}",
        server: ("AZURE_DEVOPS_URL", "/main"),
        token: "AZURE_DEVOPS_TOKEN",
    },
    head_ref: "refs/heads/feature",
    is_lazy: false,
    serve,
    converse: super::conversation::on_azure,
    mention: "@<GUID-OF-BUILD-SERVICE>",
};

const BOT: &str = "build-service";
const FORBIDDEN: &str = "TF401027: You need the Git 'PullRequestContribute' permission.";

fn serve(state: &mut State, request: &Request, token: Option<Token>) -> Response {
    // Accept the job's token only as a bearer token, and any other only as a password.
    let Some(token) = token.filter(|&it| (it == Token::Job) == basic_user(request).is_none())
    else {
        return match request.header("x-tfs-fedauthredirect") {
            Some("Suppress") => error(401, "TF400813: The user is not authorized."),
            _ => Response::text(203, "<html>Sign in</html>"),
        };
    };
    let path: Vec<&str> = request.path.split('/').skip(1).collect();
    let rest = match path[..] {
        ["main", "_apis", "connectionData"] => {
            return Response::json(
                200,
                &json!({ "authenticatedUser": { "id": identity(BOT)["id"] } }),
            );
        }
        ["main", "shop", "_apis", "wit", "workitems", id] => {
            return super::issues::azure(state, id);
        }
        ["main", "shop", "_apis", "git", "repositories", "cart", "pullRequests", ref rest @ ..] => {
            rest
        }
        _ => return error(404, "TF401019: The Git repository does not exist."),
    };
    let wanted = if rest == ["1", "statuses"] { "6.0-preview.1" } else { "6.0" };
    if request.param("api-version").as_deref() != Some(wanted) {
        return error(400, "The requested REST API version is out of range for this server.");
    }
    if is_write(request) && (token == Token::Reader || state.is_archived) {
        return error(403, FORBIDDEN);
    }
    match (request.method.as_str(), rest) {
        ("GET", []) => {
            let source = request.param("searchCriteria.sourceRefName").unwrap_or_default();
            let branch = source.strip_prefix("refs/heads/").unwrap_or_default();
            let listed = |(id, target)| pull(state, id, branch, target);
            list(&state.others_from(branch).into_iter().map(listed).collect::<Vec<_>>())
        }
        ("GET", ["1"]) => Response::json(200, &pull(state, 1, "feature", &state.target)),
        ("GET", ["1", "labels"]) => list(&[json!({ "name": LABEL, "active": true })]),
        ("GET", ["1", "iterations"]) => {
            list(&(1..).zip(&state.versions).map(iteration).collect::<Vec<_>>())
        }
        ("GET", ["1", "iterations", id, "changes"]) => match version(state, id.parse().ok()) {
            Some(version) => changes(version, request),
            None => error(404, "The iteration does not exist."),
        },
        ("POST", ["1", "statuses"]) => super::statuses::azure(state, &request.json()),
        ("GET", ["1", "workitems"]) => list(&super::issues::azure_links(state)),
        ("GET", ["1", "threads"]) => threads(state),
        ("POST", ["1", "threads"]) => {
            post(state, &request.json()).unwrap_or_else(|why| error(400, &why))
        }
        (method, ["1", "threads", id, rest @ ..]) => {
            change(state, (method, id, rest), &request.json(), token)
        }
        _ => error(404, "TF401180: The requested pull request was not found."),
    }
}

/// A pull request's JSON. Its last trial merge is always of the first push, as if each later push
/// had a conflict.
pub(super) fn pull(state: &State, id: u64, source: &str, target: &str) -> Value {
    let mut json = json!({
        "pullRequestId": id,
        "createdBy": identity(REQUEST_AUTHOR),
        "title": state.title,
        "isDraft": state.is_draft,
        "description": state.description,
        "status": if state.is_closed { "abandoned" } else { "active" },
        "sourceRefName": format!("refs/heads/{source}"),
        "targetRefName": format!("refs/heads/{target}"),
        "lastMergeSourceCommit": { "commitId": state.versions[0].head },
    });
    json["createdBy"]["uniqueName"] = REQUEST_AUTHOR.into();
    json["createdBy"]["descriptor"] =
        if state.is_by_bot { "svc.YnVpbGQ" } else { "aad.cGVyc29u" }.into();
    if state.is_from_fork && id == 1 {
        let repository = json!({ "name": "cart", "project": { "name": "guest" } });
        json["forkSource"] = json!({ "name": json["sourceRefName"], "repository": repository });
    }
    json
}

fn iteration((id, version): (u64, &Version)) -> Value {
    json!({
        "id": id,
        "sourceRefCommit": { "commitId": version.head },
        "targetRefCommit": { "commitId": version.start },
        "commonRefCommit": { "commitId": version.base },
    })
}

pub(super) fn version(state: &State, iteration: Option<u64>) -> Option<&Version> {
    state.versions.get(usize::try_from(iteration?).ok()?.checked_sub(1)?)
}

/// Lists an iteration's changed files. A page has two files, however many were requested.
fn changes(version: &Version, request: &Request) -> Response {
    let skip = number(request, "$skip").unwrap_or(0);
    let entries = (1..).zip(&version.files).skip(skip).take(2).map(|(id, file): (u64, _)| {
        json!({ "changeTrackingId": id, "item": { "path": format!("/{}", file.path) }, "changeType": "edit" })
    });
    let next = if skip + 2 < version.files.len() { skip + 2 } else { 0 };
    Response::json(200, &json!({ "changeEntries": entries.collect::<Vec<_>>(), "nextSkip": next }))
}

fn post(state: &mut State, body: &Value) -> Result<Response, String> {
    let content = &body["comments"][0]["content"];
    if let Some(fault) = fault_in(content, 150_000) {
        return Err(format!("The comment {fault}"));
    }
    let place =
        body.get("threadContext").map(|_| place(state, body).ok_or("Invalid thread context."));
    let place = place.transpose()?;
    assert_eq!(body["status"] == "active", place.is_some(), "an active summary can stop a merge");
    let note = state.add(content.as_str().unwrap(), place).clone();
    Ok(Response::json(200, &thread(state, &note)))
}

fn place(state: &State, body: &Value) -> Option<Place> {
    let (at, context) = (&body["threadContext"], &body["pullRequestThreadContext"]);
    let compared = &context["iterationContext"];
    let version = version(state, compared["secondComparingIteration"].as_u64())?;
    let index = usize::try_from(context["changeTrackingId"].as_u64()?).ok()?;
    let file = version.files.get(index.checked_sub(1)?)?;
    let is_old_side = at["rightFileEnd"].is_null();
    let side = if is_old_side { "left" } else { "right" };
    let (start, end) = (&at[format!("{side}FileStart")], &at[format!("{side}FileEnd")]);
    let last = line(&end["line"])?;
    let is_valid = compared["firstComparingIteration"] == compared["secondComparingIteration"]
        && at["filePath"] == format!("/{}", file.path)
        && line(&start["line"])? <= last
        && line(&start["offset"])? >= 1
        && file.rows.iter().any(|row| if is_old_side { row.old } else { row.new } == Some(last));
    let (path, commit) = (file.path.clone(), version.head.clone());
    is_valid.then(|| Place { path, line: last, is_old_side, commit, raw: at.clone() })
}

fn change(
    state: &mut State,
    (method, id, rest): (&str, &str, &[&str]),
    body: &Value,
    token: Token,
) -> Response {
    let Some(note) = state.note(id) else { return error(404, "The thread does not exist.") };
    match (method, rest) {
        ("PATCH", []) if token == Token::Commenter => return error(403, FORBIDDEN),
        ("PATCH", []) => note.comment.is_resolved = body["status"] == "fixed",
        _ if note.comment.author != Author::Bot => {
            return error(403, "Only its author may change a comment.");
        }
        ("PATCH", ["comments", "1"]) => {
            note.comment.body = body["content"].as_str().unwrap().into();
            return Response::json(200, &json!({ "id": 1, "content": note.comment.body }));
        }
        ("DELETE", ["comments", "1"]) => {
            state.delete(id);
            return Response::empty(200);
        }
        _ => return error(404, "The comment does not exist."),
    }
    let note = note.clone();
    Response::json(200, &thread(state, &note))
}

fn threads(state: &State) -> Response {
    let pushed = json!({
        "id": 1, "author": identity("system"), "content": "added 1 commit", "commentType": "system",
        "publishedDate": "2025-01-06T00:00:00Z",
    });
    let mut all = vec![json!({ "id": 1, "comments": [pushed], "threadContext": null })];
    let deleted = state.deleted.iter().filter(|note| note.in_thread.root.is_none());
    all.extend(state.roots().chain(deleted).map(|note| thread(state, note)));
    list(&all)
}

pub(super) fn comment(note: &Note, is_deleted: bool) -> Value {
    let mut comment = json!({
        "id": note.in_thread.index + 1,
        "parentCommentId": note.in_thread.index.min(1),
        "author": identity(note.login(BOT)),
        "publishedDate": note.created_at(),
        "commentType": "text",
    });
    if note.is_by_scanner() {
        comment["author"]["descriptor"] = "svc.c2Nhbm5lcg".into();
    }
    if is_deleted {
        comment["isDeleted"] = true.into();
    } else {
        comment["content"] = note.comment.body.as_str().into();
    }
    comment
}

fn thread(state: &State, note: &Note) -> Value {
    let comments = std::iter::once(note).chain(state.replies(note));
    json!({
        "id": note.comment.id,
        "comments": comments.map(|it| comment(it, state.is_deleted(it))).collect::<Vec<_>>(),
        "status": if note.comment.is_resolved { "fixed" } else { "active" },
        "threadContext": note.comment.place.as_ref().map(|place| &place.raw),
        "isDeleted": state.is_deleted(note),
    })
}

/// An account's JSON. Every account has the bot's display name, to test that junior relies on ids.
fn identity(name: &str) -> Value {
    json!({ "id": format!("guid-of-{name}"), "displayName": BOT })
}

pub(super) fn list(items: &[Value]) -> Response {
    Response::json(200, &json!({ "count": items.len(), "value": items }))
}

pub(super) fn error(status: u16, message: &str) -> Response {
    Response::json(
        status,
        &json!({ "message": message, "typeKey": "VssServiceException", "errorCode": 0 }),
    )
}
