//! A fake Bitbucket Cloud, which accepts a repository's access token or a person's API token.

use serde_json::{Value, json};

use super::{
    Api, FORK, Note, PROJECT, REQUEST_AUTHOR, State, basic_user, fault_in, line, number, page,
};
use crate::forge::{Author, Layout, Place, Token, is_write};
use crate::http::{Request, Response};

pub(in crate::forge) const API: Api = Api {
    layout: Layout {
        page: "/{project}/pull-requests/1",
        git: "/{project}.git",
        server: ("BITBUCKET_CLOUD_URL", ""),
        token: "BITBUCKET_CLOUD_TOKEN",
    },
    head_ref: "refs/heads/feature",
    is_lazy: false,
    serve,
    converse: super::conversation::on_bitbucket_cloud,
    mention: "@{id-of-junior}",
};

const BOT: &str = "junior";

fn serve(state: &mut State, request: &Request, token: Option<Token>) -> Response {
    let user = basic_user(request);
    let Some(token) = token.filter(|_| user.as_ref().is_none_or(|user| user.contains('@'))) else {
        return error(401, "Token is invalid, expired, or not supported for this endpoint.");
    };
    let path: Vec<&str> = request.path.split('/').skip(3).collect();
    let (project, rest) = match path[..] {
        ["user"] if user.is_some() => return Response::json(200, &account(BOT)),
        ["user"] => {
            return error(403, "This API is not accessible by this authentication mechanism");
        }
        ["repositories", workspace, name, ref rest @ ..] => (format!("{workspace}/{name}"), rest),
        _ => return error(404, "Resource not found"),
    };
    if is_write(request) && (token == Token::Reader || state.is_archived) {
        return error(403, "Your credentials lack one or more required privilege scopes.");
    }
    match (request.method.as_str(), rest) {
        ("GET", ["commit", short]) if project == source(state) => {
            match state.versions.iter().find(|version| version.head.starts_with(short)) {
                Some(version) => {
                    Response::json(200, &json!({ "type": "commit", "hash": version.head }))
                }
                None => error(404, "Commit not found"),
            }
        }
        ("POST", ["commit", commit, "statuses", "build"]) if project == source(state) => {
            super::statuses::bitbucket_cloud(state, commit, &request.json())
        }
        _ if project != PROJECT => error(404, "Repository not found"),
        ("GET", ["pullrequests"]) => open_requests(state, request),
        ("GET", ["pullrequests", "1"]) => {
            Response::json(200, &pull(state, 1, (source(state), "feature"), &state.target))
        }
        ("GET", ["pullrequests", "1", "comments"]) => list(
            state.notes.iter().chain(&state.deleted).map(|note| comment(state, note)).collect(),
            request,
        ),
        ("POST", ["pullrequests", "1", "comments"]) => post(state, &request.json()),
        (method, ["pullrequests", "1", "comments", id, rest @ ..]) => {
            change(state, (method, id, rest), &request.json(), token)
        }
        _ => error(404, "Resource not found"),
    }
}

fn source(state: &State) -> &'static str {
    if state.is_from_fork { FORK } else { PROJECT }
}

fn pull(state: &State, id: u64, (project, branch): (&str, &str), target: &str) -> Value {
    let end = |project: &str, branch: &str, commit: &str| {
        json!({
            "branch": { "name": branch },
            "commit": { "hash": commit[..12] },
            "repository": { "type": "repository", "full_name": project },
        })
    };
    let mut author = account(REQUEST_AUTHOR);
    if state.is_by_bot {
        author["type"] = "app_user".into();
    } else {
        author["nickname"] = REQUEST_AUTHOR.into();
    }
    json!({
        "type": "pullrequest",
        "id": id,
        "author": author,
        "title": state.title,
        "draft": state.is_draft,
        "description": state.description,
        "state": if state.is_closed { "DECLINED" } else { "OPEN" },
        "source": end(project, branch, &state.current().head),
        "destination": end(PROJECT, target, &state.current().start),
    })
}

fn open_requests(state: &State, request: &Request) -> Response {
    let filter = request.param("q").unwrap_or_default();
    let branch = filter.split_once("source.branch.name=").map(|(_, name)| name.trim_matches('"'));
    let branch = branch.unwrap_or_default();
    let listed = |(id, target)| pull(state, id, (PROJECT, branch), target);
    list(state.others_from(branch).into_iter().map(listed).collect(), request)
}

fn post(state: &mut State, body: &Value) -> Response {
    if let Some(fault) = fault_in(&body["content"]["raw"], 32_768) {
        return error(400, &format!("content {fault}"));
    }
    let place = body.get("inline").map(|inline| place(state, inline));
    state.add(body["content"]["raw"].as_str().unwrap(), place).is_draft = body["pending"] == true;
    Response::json(201, &comment(state, state.notes.last().unwrap()))
}

/// Reads an inline comment's position, and panics if it is not in the diff. The real Bitbucket
/// accepts any line and shows a wrong one without code, which must not let a test pass.
fn place(state: &State, inline: &Value) -> Place {
    let (version, is_old_side) = (state.current(), !inline["from"].is_null());
    let side = if is_old_side { "from" } else { "to" };
    let (last, first) = (line(&inline[side]), line(&inline[format!("start_{side}")]));
    let file = version.file(&inline["path"]).expect("a file of the diff");
    let is_shown =
        |at| file.rows.iter().any(|row| if is_old_side { row.old } else { row.new } == at);
    assert!(is_shown(last) && first < last && (first.is_none() || is_shown(first)), "{inline}");
    let (path, commit) = (file.path.clone(), version.head.clone());
    Place { path, line: last.unwrap(), is_old_side, commit, raw: inline.clone() }
}

fn change(
    state: &mut State,
    (method, id, rest): (&str, &str, &[&str]),
    body: &Value,
    token: Token,
) -> Response {
    let Some(note) = state.note(id) else { return error(404, "Comment not found") };
    match (method, rest) {
        ("POST", ["resolve"]) if token != Token::Writer || note.comment.place.is_none() => {
            error(403, "You cannot resolve this comment.")
        }
        ("POST", ["resolve"]) if note.comment.is_resolved => error(409, "Already resolved."),
        ("POST", ["resolve"]) => {
            note.comment.is_resolved = true;
            Response::json(200, &json!({ "type": "comment_resolution", "user": account(BOT) }))
        }
        _ if note.comment.author != Author::Bot => error(403, "It is not your comment."),
        ("PUT", []) => {
            note.comment.body = body["content"]["raw"].as_str().unwrap().into();
            let note = note.clone();
            Response::json(200, &comment(state, &note))
        }
        ("DELETE", []) => {
            state.delete(id);
            Response::empty(204)
        }
        _ => error(404, "Resource not found"),
    }
}

/// An account's JSON. Every account has the bot's display name, to test that junior relies on ids.
pub(super) fn account(name: &str) -> Value {
    let kind = if name == super::conversation::SCANNER { "app_user" } else { "user" };
    json!({ "type": kind, "uuid": format!("{{uuid-of-{name}}}"), "account_id": format!("id-of-{name}"), "display_name": BOT })
}

pub(super) fn comment(state: &State, note: &Note) -> Value {
    let is_deleted = state.is_deleted(note);
    let mut json = json!({
        "type": "pullrequest_comment",
        "id": note.comment.id,
        "user": account(note.login(BOT)),
        "content": { "raw": if is_deleted { "" } else { &note.comment.body }, "markup": "markdown" },
        "created_on": note.created_at(),
        "deleted": is_deleted,
        "pending": note.is_draft,
    });
    if let Some(root) = note.in_thread.root {
        json["parent"] = json!({ "type": "pullrequest_comment", "id": root });
    }
    if let Some(place) = &note.comment.place {
        json["inline"] = place.raw.clone();
    }
    if let Some(name) = note.resolver(BOT) {
        json["resolution"] = json!({ "type": "comment_resolution", "user": account(name) });
    }
    json
}

fn list(items: Vec<Value>, request: &Request) -> Response {
    let (size, at) =
        (number(request, "pagelen").unwrap_or(10), number(request, "page").unwrap_or(1));
    let (values, has_more) = page(items, (at - 1) * size, size);
    let mut json = json!({ "values": values, "page": at, "pagelen": size });
    if has_more {
        json["next"] = format!("{}?page={}", request.path, at + 1).into();
    }
    Response::json(200, &json)
}

pub(super) fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "type": "error", "error": { "message": message } }))
}
