//! A fake Bitbucket Data Center 9.4.

use serde_json::{Value, json};

use super::repository::Row;
use super::{Api, Note, REQUEST_AUTHOR, State, fault_in, line, number, page};
use crate::forge::{Author, Layout, Place, Token, is_write};
use crate::http::{Request, Response};

pub(in crate::forge) const API: Api = Api {
    layout: Layout {
        page: "/projects/{owner}/repos/{name}/pull-requests/1",
        git: "/scm/{project}.git",
        server: ("BITBUCKET_URL", ""),
        token: "BITBUCKET_TOKEN",
    },
    head_ref: "refs/pull-requests/1/from",
    is_lazy: true,
    serve,
    converse: super::conversation::on_bitbucket,
    mention: "@\"access-token-user/2/7\"",
};

const BOT: &str = "access-token-user/2/7";
const FORBIDDEN: &str = "You are not permitted to access this resource";

fn serve(state: &mut State, request: &Request, token: Option<Token>) -> Response {
    match token {
        Some(token) => route(state, request, token).header("x-ausername", BOT.replace('/', "%2F")),
        None => error(401, "Authentication failed. Please check your credentials and try again."),
    }
}

fn route(state: &mut State, request: &Request, token: Token) -> Response {
    let path: Vec<&str> = request.path.split('/').skip(4).collect();
    let rest = match path.as_slice() {
        ["application-properties"] => return Response::json(200, &json!({ "version": "9.4.2" })),
        ["projects", "shop", "repos", "cart", "pull-requests", "1", rest @ ..] => rest,
        ["projects", "shop", "repos", "cart", "commits", commit, "builds"] => {
            return super::statuses::bitbucket(state, commit, &request.json());
        }
        ["projects", "shop", "repos", "cart", "pull-requests"] => {
            return open_requests(state, request);
        }
        _ => return error(404, "The pull request does not exist."),
    };
    if token == Token::Reader && is_write(request) {
        return error(401, FORBIDDEN);
    }
    if state.is_archived && is_write(request) {
        return error(409, "Comments cannot be changed in an archived repository.");
    }
    let body = request.json();
    if let Some(fault) = body.get("text").and_then(|text| fault_in(text, 32_767)) {
        return error(400, &format!("The comment {fault}"));
    }
    match (request.method.as_str(), rest) {
        ("GET", []) => pull_request(state),
        ("GET", ["activities"]) => activities(state, request),
        ("GET", ["changes"]) => {
            state.catch_up(API.head_ref);
            let first = state.current().files.iter().take(1);
            let values: Vec<Value> =
                first.map(|file| json!({ "path": { "toString": file.path } })).collect();
            Response::json(200, &json!({ "values": values, "isLastPage": true }))
        }
        ("GET", ["comments"]) => error(400, "The path query parameter is required."),
        ("POST", ["comments"]) => match body.get("anchor").map(|anchor| place(state, anchor)) {
            Some(None) => error(400, "The comment's anchor is not in the diff."),
            place => Response::json(
                201,
                &comment(state.add(body["text"].as_str().unwrap(), place.flatten())),
            ),
        },
        ("DELETE", ["comments", id]) => match state.note(id).map(|note| note.version.to_string()) {
            None => error(404, "The comment does not exist."),
            version if version != request.param("version") => error(409, "It is out of date."),
            Some(_) => {
                state.delete(id);
                Response::empty(204)
            }
        },
        ("PUT", ["comments", id]) => match state.note(id) {
            None => error(404, "The comment does not exist."),
            Some(note) if body["version"] != note.version => error(
                409,
                "You are attempting to modify a comment based on out-of-date information.",
            ),
            // Only a comment's author may update it, which includes resolving its thread.
            Some(note) if note.comment.author != Author::Bot => error(401, FORBIDDEN),
            Some(note) => {
                note.version += 1;
                note.comment.is_resolved =
                    body["threadResolved"].as_bool().unwrap_or(note.comment.is_resolved);
                if let Some(text) = body["text"].as_str() {
                    note.comment.body = text.into();
                }
                Response::json(200, &comment(note))
            }
        },
        _ => error(404, "No such resource."),
    }
}

fn pull_request(state: &State) -> Response {
    let repository = json!({ "id": 1, "archived": state.is_archived });
    let json = json!({
        "id": 1,
        "author": { "user": { "name": REQUEST_AUTHOR, "type": if state.is_by_bot { "SERVICE" } else { "NORMAL" } } },
        "title": state.title,
        "draft": state.is_draft,
        "description": state.description,
        "state": if state.is_closed { "DECLINED" } else { "OPEN" },
        "fromRef": { "displayId": "feature", "latestCommit": state.current().head, "repository": { "id": 2 } },
        "toRef": { "displayId": state.target, "latestCommit": state.current().start, "repository": repository },
    });
    Response::json(200, &json)
}

/// Lists the pull requests from the branch `at`. The direction must be `OUTGOING`, or `at` would
/// name the target.
fn open_requests(state: &State, request: &Request) -> Response {
    assert_eq!(request.param("direction").as_deref(), Some("OUTGOING"));
    let at = request.param("at").unwrap_or_default();
    let branch = at.strip_prefix("refs/heads/").unwrap_or_default();
    let end = |branch: &str| json!({ "displayId": branch, "latestCommit": state.current().start, "repository": { "id": 1 } });
    let listed = |(id, target)| json!({ "id": id, "title": branch, "state": "OPEN", "fromRef": end(branch), "toRef": end(target) });
    let values: Vec<Value> = state.others_from(branch).into_iter().map(listed).collect();
    Response::json(200, &json!({ "values": values, "isLastPage": true }))
}

/// The activity feed: the comments, newest first, and some activities of other kinds.
fn activities(state: &State, request: &Request) -> Response {
    let commented = state.roots().rev().map(|note| {
        let mut thread = comment(note);
        thread["comments"] = state.replies(note).map(comment).collect();
        json!({
            "action": "COMMENTED",
            "commentAction": "ADDED",
            "comment": thread,
            "commentAnchor": note.comment.place.as_ref().map(|place| {
                let mut anchor = place.raw.clone();
                anchor["toHash"] = place.commit.as_str().into();
                anchor
            }),
        })
    });
    let all = commented.chain([json!({ "action": "RESCOPED" }), json!({ "action": "OPENED" })]);
    let start = number(request, "start").unwrap_or(0);
    let (values, has_more) = page(all.collect(), start, number(request, "limit").unwrap_or(25));
    let next = has_more.then_some(start + values.len());
    Response::json(
        200,
        &json!({ "values": values, "isLastPage": !has_more, "nextPageStart": next }),
    )
}

fn place(state: &State, anchor: &Value) -> Option<Place> {
    let version = match anchor["diffType"].as_str() {
        None | Some("EFFECTIVE") => state.current(),
        _ => {
            state.version(&anchor["toHash"]).filter(|version| anchor["fromHash"] == version.base)?
        }
    };
    let file = version.file(&anchor["path"])?;
    let row = |number: &Value, kind: &Value| {
        let (number, kind) = (line(number), kind.as_str());
        file.rows.iter().position(|&Row { old, new, .. }| match (kind, old, new) {
            (Some("ADDED"), None, at)
            | (Some("REMOVED"), at, None)
            | (Some("CONTEXT"), Some(_), at) => at.is_some() && at == number,
            _ => false,
        })
    };
    let (last, marker) = (row(&anchor["line"], &anchor["lineType"])?, &anchor["multilineMarker"]);
    let is_old_side = anchor["lineType"] == "REMOVED";
    let is_valid = anchor["fileType"] == if is_old_side { "FROM" } else { "TO" }
        && anchor["srcPath"].as_str().unwrap_or(&file.path) == file.old_path
        && (marker.is_null() || row(&marker["startLine"], &marker["startLineType"])? < last);
    is_valid.then(|| Place {
        path: file.path.clone(),
        line: line(&anchor["line"]).unwrap(),
        is_old_side,
        commit: version.head.clone(),
        raw: anchor.clone(),
    })
}

pub(super) fn comment(note: &Note) -> Value {
    json!({
        "id": note.comment.id,
        "version": note.version,
        "author": { "name": note.login(BOT), "type": if note.is_by_scanner() { "SERVICE" } else { "NORMAL" } },
        "text": note.comment.body,
        "createdDate": 1_736_154_000_000 + note.comment.id * 1000,
        "threadResolved": note.comment.is_resolved,
        "threadResolver": note.resolver(BOT).map(|name| json!({ "name": name })),
        "state": "OPEN",
        "comments": [],
    })
}

pub(super) fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "errors": [{ "message": message }] }))
}
