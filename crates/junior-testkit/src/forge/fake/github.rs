//! A fake GitHub Enterprise Server, which treats tokens as those of an Actions job.

use serde_json::{Value, json};

use super::repository::Version;
use super::{Api, Note, PROJECT, REQUEST_AUTHOR, State, fault_in, line, numbered_page, page};
use crate::forge::{LABEL, Layout, Place, Token, is_write};
use crate::http::{Request, Response};

pub(in crate::forge) const API: Api = Api {
    layout: Layout {
        page: "/{project}/pull/1",
        git: "/{project}.git",
        server: ("GITHUB_API_URL", "/api/v3"),
        token: "GITHUB_TOKEN",
    },
    head_ref: "refs/pull/1/head",
    is_lazy: false,
    serve,
    converse: super::conversation::on_github,
    mention: "@github-actions",
};

const BOT: &str = "github-actions[bot]";
const FORBIDDEN: &str = "Resource not accessible by integration";
const LONGEST: usize = 65_536;

fn serve(state: &mut State, request: &Request, token: Option<Token>) -> Response {
    let Some(token) = token else {
        let is_signed = request.header("authorization").is_some();
        return if is_signed { error(401, "Bad credentials") } else { error(404, "Not Found") };
    };
    if request.header("user-agent").is_none() {
        return error(403, "Please make sure your request has a User-Agent header");
    }
    let path = match request.path.as_str() {
        "/api/graphql" => return graphql(state, &request.json(), token),
        "/api/v3/user" => return error(403, FORBIDDEN),
        "/api/v3/" => return Response::json(200, &json!({ "user_url": "/users/{user}" })),
        "/api/v3/rate_limit" => return error(404, "Rate limiting is not enabled."),
        path => path.strip_prefix(&format!("/api/v3/repos/{PROJECT}/")).unwrap_or_default(),
    };
    if is_write(request) && token == Token::Reader {
        return error(403, FORBIDDEN);
    }
    if is_write(request) && state.is_archived {
        return error(403, "Repository was archived so is read-only.");
    }
    let body = request.json();
    let listing = |state: &State, is_review: bool, is_inline: bool| {
        let is_listed =
            |note: &&Note| note.is_review == is_review && note.comment.place.is_some() == is_inline;
        list(state.notes.iter().filter(is_listed).map(comment).collect(), request)
    };
    match (request.method.as_str(), path.split('/').collect::<Vec<_>>().as_slice()) {
        (_, ["statuses" | "check-runs", ..] | ["commits", _, "check-runs"]) => {
            super::statuses::github(state, request, path, token)
        }
        ("GET", ["issues", id]) => super::issues::github(state, id),
        ("GET", ["pulls"]) => open_pulls(state, request),
        ("GET", ["pulls", "1"]) => pull(state, request),
        ("GET", ["issues", "1", "comments"]) => listing(state, false, false),
        ("GET", ["pulls", "1", "comments"]) => listing(state, false, true),
        ("GET", ["pulls", "1", "reviews"]) => listing(state, true, false),
        ("POST", ["pulls", "1", "reviews"]) => {
            review(state, &body).unwrap_or_else(|why| invalid(&why))
        }
        ("POST", ["issues", "1", "comments"]) => match text(&body) {
            Ok(text) => Response::json(201, &comment(state.add(text, None))),
            Err(why) => invalid(&why),
        },
        ("DELETE", [_, "comments", id]) if state.delete(id) => Response::empty(204),
        ("PATCH", [kind, "comments", id]) => {
            let is_of_kind = |note: &&mut Note| note.comment.place.is_some() == (*kind == "pulls");
            match (state.note(id).filter(is_of_kind), text(&body)) {
                (None, _) => error(404, "Not Found"),
                (_, Err(why)) => invalid(&why),
                (Some(note), Ok(text)) => {
                    note.comment.body = text.into();
                    Response::json(200, &comment(note))
                }
            }
        }
        _ => error(404, "Not Found"),
    }
}

fn pull(state: &State, request: &Request) -> Response {
    let version = state.current();
    if request.header("accept").is_some_and(|kind| kind.contains("diff"))
        && version.files.len() > 300
    {
        return error(406, "Sorry, the diff exceeded the maximum number of files (300).");
    }
    let repository =
        json!({ "full_name": PROJECT, "archived": state.is_archived, "default_branch": "main" });
    let pull = json!({
        "number": 1,
        "user": { "login": REQUEST_AUTHOR, "type": if state.is_by_bot { "Bot" } else { "User" } },
        "title": state.title,
        "draft": state.is_draft,
        "body": state.description,
        "labels": [{ "name": LABEL }],
        "state": if state.is_closed { "closed" } else { "open" },
        "merged": false,
        "head": { "ref": "feature", "sha": version.head },
        "base": { "ref": state.target, "sha": version.start, "repo": repository },
    });
    Response::json(200, &pull)
}

fn open_pulls(state: &State, request: &Request) -> Response {
    let head = request.param("head").unwrap_or_default();
    let branch = head.strip_prefix("shop:").unwrap_or_default();
    let end = |branch: &str| json!({ "ref": branch, "repo": { "full_name": PROJECT } });
    let pull =
        |(number, target)| json!({ "number": number, "head": end(branch), "base": end(target) });
    list(state.others_from(branch).into_iter().map(pull).collect(), request)
}

/// Creates a review. As on GitHub, one bad comment fails it all, and the error does not say which.
fn review(state: &mut State, body: &Value) -> Result<Response, String> {
    let version = (state.version(&body["commit_id"]))
        .ok_or("The commitOID is not part of the pull request")?;
    assert_eq!(body["event"], "COMMENT", "any other event leaves it pending, or is a verdict");
    let own_text = text(body)?;
    let comments = body["comments"].as_array().into_iter().flatten();
    let placed = comments.map(|comment| Ok((text(comment)?, place(version, comment)?)));
    for (text, place) in placed.collect::<Result<Vec<_>, String>>()? {
        state.add(text, Some(place));
    }
    let note = state.add(own_text, None);
    note.is_review = true;
    Ok(Response::json(200, &comment(note)))
}

fn place(version: &Version, comment: &Value) -> Result<Place, String> {
    let file = version.file(&comment["path"]).ok_or("Path could not be resolved")?;
    let row = |number: &str, side: &str| {
        let number = line(&comment[number]).ok_or("Line is required")?;
        let is_left = comment[side] == "LEFT";
        let on_side = |old, new| if is_left { old } else { new };
        (file.rows.iter().position(|row| on_side(row.old, row.new) == Some(number)))
            .ok_or("Line could not be resolved")
    };
    let last = row("line", "side")?;
    if !comment["start_line"].is_null() {
        let first = row("start_line", "start_side")?;
        if first >= last {
            return Err("start_line must precede the end line".into());
        }
        if file.rows[first].hunk != file.rows[last].hunk {
            return Err("start_line must be part of the same hunk as the line".into());
        }
    }
    Ok(Place {
        path: file.path.clone(),
        line: line(&comment["line"]).unwrap(),
        is_old_side: comment["side"] == "LEFT",
        commit: version.head.clone(),
        raw: comment.clone(),
    })
}

fn graphql(state: &mut State, body: &Value, token: Token) -> Response {
    let (query, variables) = (body["query"].as_str().unwrap_or_default(), &body["variables"]);
    let refuse =
        |kind: &str, message: &str| json!({ "errors": [{ "type": kind, "message": message }] });
    let answer = if query.contains("resolveReviewThread") {
        let id = variables["thread"].as_str().and_then(|id| id.strip_prefix("PRRT_"));
        match state.note(id.unwrap_or_default()) {
            _ if token != Token::Writer => refuse("FORBIDDEN", FORBIDDEN),
            None => refuse("NOT_FOUND", "Could not resolve to a node"),
            Some(note) => {
                note.comment.is_resolved = true;
                json!({ "data": { "resolveReviewThread": { "thread": { "id": variables["thread"] } } } })
            }
        }
    } else if query.contains("closingIssuesReferences") {
        super::issues::github_links(state)
    } else if query.contains("reviewThreads") {
        let named = format!("{}/{}#{}", variables["owner"], variables["name"], variables["number"]);
        if named.replace('"', "") == format!("{PROJECT}#1") {
            let threads = threads(state, variables["after"].as_str(), token);
            json!({ "data": { "repository": { "pullRequest": { "reviewThreads": threads } } } })
        } else {
            refuse("NOT_FOUND", "Could not resolve to a PullRequest")
        }
    } else {
        json!({ "data": { "viewer": { "login": BOT } } })
    };
    Response::json(200, &answer)
}

fn threads(state: &State, after: Option<&str>, token: Token) -> Value {
    let inline = state.roots().filter(|note| note.comment.place.is_some());
    let nodes = inline.map(|note| {
        let comment = &note.comment;
        json!({
            "id": format!("PRRT_{}", comment.id),
            "isResolved": comment.is_resolved,
            "resolvedBy": note.resolver(BOT).map(|login| json!({ "login": login })),
            "viewerCanResolve": token == Token::Writer && !comment.is_resolved,
            "comments": { "nodes": [{ "id": format!("PRRC_{}", comment.id) }] },
        })
    });
    let start = after.map_or(0, |cursor| cursor.parse().unwrap());
    let (nodes, has_more) = page(nodes.collect(), start, 100);
    json!({ "nodes": nodes, "pageInfo": { "hasNextPage": has_more, "endCursor": (start + 100).to_string() } })
}

pub(super) fn comment(note: &Note) -> Value {
    let mut json = json!({
        "id": note.comment.id,
        "node_id": format!("PRRC_{}", note.comment.id),
        "user": { "login": note.login(BOT), "type": if note.is_by_scanner() { "Bot" } else { "User" } },
        "body": note.comment.body,
    });
    json[if note.is_review { "submitted_at" } else { "created_at" }] = note.created_at().into();
    if note.is_review {
        json["state"] = "COMMENTED".into();
    }
    if let Some(root) = note.in_thread.root {
        json["in_reply_to_id"] = root.into();
    }
    if let Some(place) = &note.comment.place {
        json["path"] = place.path.as_str().into();
        json["original_line"] = place.line.into();
        json["original_commit_id"] = place.commit.as_str().into();
        json["side"] = if place.is_old_side { "LEFT" } else { "RIGHT" }.into();
    }
    json
}

fn list(items: Vec<Value>, request: &Request) -> Response {
    let (items, next) = numbered_page(items, request, 30);
    let response = Response::json(200, &items);
    match next {
        Some(next) => {
            response.header("link", format!("<{}?page={next}>; rel=\"next\"", request.path))
        }
        None => response,
    }
}

pub(super) fn text(holder: &Value) -> Result<&str, String> {
    match fault_in(&holder["body"], LONGEST) {
        Some(fault) => Err(format!("Body {fault}")),
        None => Ok(holder["body"].as_str().unwrap()),
    }
}

pub(super) fn invalid(why: &str) -> Response {
    Response::json(422, &json!({ "message": "Unprocessable Entity", "errors": [why] }))
}

pub(super) fn error(status: u16, message: &str) -> Response {
    Response::json(status, &json!({ "message": message }))
}
