//! A fake self-managed GitLab.

use serde_json::{Value, json};

use super::{Api, Note, PROJECT, REQUEST_AUTHOR, State, fault_in, line, numbered_page};
use crate::forge::{LABEL, Layout, Place, Token, is_write};
use crate::http::{Request, Response};

pub(in crate::forge) const API: Api = Api {
    layout: Layout {
        page: "/{project}/-/merge_requests/1",
        git: "/{project}.git",
        server: ("CI_SERVER_URL", ""),
        token: "GITLAB_TOKEN",
    },
    head_ref: "refs/merge-requests/1/head",
    is_lazy: false,
    serve,
    converse: super::conversation::on_gitlab,
    mention: "@project_42_bot",
};

const BOT: &str = "project_42_bot";

fn serve(state: &mut State, request: &Request, token: Option<Token>) -> Response {
    let is_signed = request.header("private-token").or(request.header("job-token")).is_some();
    let Some(token) =
        token.filter(|&token| (token == Token::Job) == request.header("job-token").is_some())
    else {
        return if is_signed {
            error(401, "401 Unauthorized")
        } else {
            error(404, "404 Project Not Found")
        };
    };
    let path: Vec<&str> = request.path.split('/').skip(3).collect();
    let (method, rest) = match (request.method.as_str(), path.as_slice()) {
        (method, ["projects", "42" | "shop%2Fcart", "merge_requests", "1", rest @ ..]) => {
            (method, rest)
        }
        ("GET", ["projects", "42" | "shop%2Fcart", "merge_requests"]) => {
            return open_requests(state, request);
        }
        _ if token == Token::Job => return error(401, "401 Unauthorized"),
        ("POST", ["projects", "42", "statuses", commit]) => {
            return super::statuses::gitlab(state, commit, &request.json(), token);
        }
        ("GET", ["user"]) => return Response::json(200, &json!({ "username": BOT })),
        ("GET", ["personal_access_tokens", "self"]) => {
            let scope = if token == Token::Reader { "read_api" } else { "api" };
            return Response::json(200, &json!({ "scopes": [scope] }));
        }
        _ => return error(404, "404 Not found"),
    };
    if token == Token::Job && !matches!((method, rest), ("GET", [] | ["notes"])) {
        return error(401, "401 Unauthorized");
    }
    if token == Token::Reader && is_write(request) {
        return Response::json(403, &json!({ "error": "insufficient_scope" }));
    }
    if state.is_archived && is_write(request) {
        return error(403, "403 Forbidden");
    }
    match (method, rest) {
        ("GET", []) => merge_request(state),
        ("GET", ["notes"]) => list(notes(state), request),
        ("GET", ["discussions"]) => list(discussions(state), request),
        ("GET", ["closes_issues"]) => list(super::issues::gitlab(state), request),
        ("GET", ["versions"]) => {
            let versions = state.versions.iter().rev().map(|version| {
                json!({
                    "base_commit_sha": version.base,
                    "start_commit_sha": version.start,
                    "head_commit_sha": version.head,
                })
            });
            list(versions.collect(), request)
        }
        ("PUT", ["discussions", _]) if token != Token::Writer => error(403, "403 Forbidden"),
        ("PUT", ["discussions", id]) => match id.strip_prefix('d').and_then(|id| state.note(id)) {
            Some(note) => {
                note.comment.is_resolved = request.json()["resolved"] == true;
                Response::json(200, &json!({ "id": id }))
            }
            None => error(404, "404 Discussion Not Found"),
        },
        ("DELETE", ["notes", id]) if state.delete(id) => Response::empty(204),
        ("POST", ["notes" | "discussions"]) | ("PUT", ["notes", _]) => {
            write(state, &request.json(), rest.get(1).copied())
                .unwrap_or_else(|why| error(400, &why))
        }
        _ => error(404, "404 Not found"),
    }
}

fn merge_request(state: &State) -> Response {
    let version = state.current();
    let json = json!({
        "iid": 1,
        "author": { "username": if state.is_by_bot { "group_7_bot_5e1f" } else { REQUEST_AUTHOR } },
        "title": state.title,
        "draft": state.is_draft,
        "source_project_id": 42,
        "target_project_id": 42,
        "head_pipeline": { "id": 7, "project_id": 42, "sha": version.head, "ref": "refs/merge-requests/1/head" },
        "description": state.description,
        "labels": [LABEL],
        "state": if state.is_closed { "closed" } else { "opened" },
        "source_branch": "feature",
        "target_branch": state.target,
        "sha": version.head,
        "diff_refs": { "base_sha": version.base, "start_sha": version.start, "head_sha": version.head },
        "references": { "full": format!("{PROJECT}!1") },
    });
    Response::json(200, &json)
}

fn open_requests(state: &State, request: &Request) -> Response {
    let branch = request.param("source_branch").unwrap_or_default();
    let listed = state.others_from(&branch).into_iter().map(|(number, target)| {
        json!({
            "iid": number,
            "source_branch": branch,
            "target_branch": target,
            "source_project_id": 42,
            "target_project_id": 42,
        })
    });
    list(listed.collect(), request)
}

fn write(state: &mut State, body: &Value, over: Option<&str>) -> Result<Response, String> {
    if let Some(fault) = fault_in(&body["body"], 1_000_000) {
        return Err(format!("400 Bad request - Note {{:note=>[\"{fault}\"]}}"));
    }
    let text = body["body"].as_str().unwrap();
    let place = body.get("position").map(|position| {
        place(state, position)
            .ok_or("400 Bad request - Note {:line_code=>[\"must be a valid line code\"]}")
    });
    let place = place.transpose()?;
    state.is_closed |= runs_close(text);
    Ok(match over.map(|id| state.note(id)) {
        None => Response::json(201, &note(state.add(text, place))),
        Some(None) => error(404, "404 Note Not Found"),
        Some(Some(edited)) => {
            edited.comment.body = text.into();
            Response::json(200, &note(edited))
        }
    })
}

/// Validates a comment's position. An added line must have only its new number, a removed line only
/// its old number, and an unchanged line both.
fn place(state: &State, position: &Value) -> Option<Place> {
    let version = state.version(&position["head_sha"])?;
    let file = version.file(&position["new_path"])?;
    let has_row = |at: &Value| {
        let lines = (line(&at["old_line"]), line(&at["new_line"]));
        file.rows.iter().any(|row| (row.old, row.new) == lines)
    };
    // As on GitLab 17.7, a range's end may have only `line_code` and `type`.
    let is_end = |at: &Value| {
        let code: Vec<&str> = at["line_code"].as_str().unwrap_or_default().split('_').collect();
        let [hash, old, new] = code[..] else { return false };
        let (old, new) = (old.parse().ok(), new.parse().ok());
        let lines = match at.get("type").map(Value::as_str) {
            Some(Some("new")) => (None, new),
            Some(Some("old")) => (old, None),
            Some(_) => return false,
            None => (old, new),
        };
        hash.len() == 40
            && at.as_object().unwrap().keys().all(|key| key == "line_code" || key == "type")
            && file.rows.iter().any(|row| (row.old, row.new) == lines)
    };
    let range = &position["line_range"];
    let is_valid = position["position_type"] == "text"
        && position["base_sha"] == version.base
        && position["start_sha"] == version.start
        && position["old_path"] == file.old_path
        && has_row(position)
        && (range.is_null() || (is_end(&range["start"]) && is_end(&range["end"])));
    is_valid.then(|| Place {
        path: file.path.clone(),
        line: line(&position["new_line"]).or(line(&position["old_line"])).unwrap(),
        is_old_side: position["new_line"].is_null(),
        commit: version.head.clone(),
        raw: position.clone(),
    })
}

/// Whether `text` would run the quick action `/close`: alone on a line, in upper or lower case, and
/// outside three-backtick fences.
pub(super) fn runs_close(text: &str) -> bool {
    let mut is_code = false;
    text.replace('\r', "").lines().any(|line| {
        is_code = if is_code { line != "```" } else { line.starts_with("```") };
        !is_code && line.trim_end().eq_ignore_ascii_case("/close")
    })
}

fn notes(state: &State) -> Vec<Value> {
    let system = json!({ "id": 1, "system": true, "body": "added 1 commit", "created_at": "2025-01-06T00:00:00Z", "author": { "username": "author" } });
    std::iter::once(system).chain(state.notes.iter().map(note)).collect()
}

fn discussions(state: &State) -> Vec<Value> {
    let system = notes(state).into_iter().take(1).collect();
    let thread = |root| std::iter::once(root).chain(state.replies(root)).map(note).collect();
    let all = std::iter::once(system).chain(state.roots().map(thread));
    all.map(|notes: Vec<Value>| json!({ "id": format!("d{}", notes[0]["id"]), "notes": notes }))
        .collect()
}

pub(super) fn note(note: &Note) -> Value {
    json!({
        "id": note.comment.id,
        "system": false,
        "author": { "username": note.login(BOT) },
        "body": note.comment.body,
        "created_at": note.created_at(),
        "position": note.comment.place.as_ref().map(|place| &place.raw),
        "resolved": note.comment.is_resolved,
        "resolved_by": note.resolver(BOT).map(|name| json!({ "username": name })),
    })
}

fn list(items: Vec<Value>, request: &Request) -> Response {
    let (items, next) = numbered_page(items, request, 20);
    let next = next.map(|next| next.to_string()).unwrap_or_default();
    Response::json(200, &items).header("x-next-page", next)
}

pub(super) fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "message": message }))
}
