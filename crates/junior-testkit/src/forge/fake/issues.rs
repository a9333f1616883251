//! Each fake's issues, all of which are linked to the pull request.

use serde_json::{Value, json};

use super::{PROJECT, State, azure, github};
use crate::http::Response;

pub(super) const FIRST: u64 = 21;

fn numbered(state: &State) -> impl Iterator<Item = (u64, &(String, String))> {
    (FIRST..).zip(&state.issues)
}

pub(super) fn github_links(state: &State) -> Value {
    let node =
        |(number, _)| json!({ "number": number, "repository": { "nameWithOwner": PROJECT } });
    let links = json!({ "nodes": numbered(state).map(node).collect::<Vec<_>>() });
    json!({ "data": { "repository": { "pullRequest": { "closingIssuesReferences": links } } } })
}

/// Serves an issue. As on GitHub, the pull request is also served as an issue.
pub(super) fn github(state: &State, id: &str) -> Response {
    let page = |kind: &str| format!("https://github.example/{PROJECT}/{kind}/{id}");
    let issue = match numbered(state).find(|(number, _)| id.parse() == Ok(*number)) {
        Some((_, (title, body))) => {
            json!({ "title": title, "body": body, "html_url": page("issues") })
        }
        None if id == "1" => {
            json!({ "title": state.title, "html_url": page("pull"), "pull_request": { "html_url": page("pull") } })
        }
        None => return github::error(404, "Not Found"),
    };
    Response::json(200, &issue)
}

pub(super) fn gitlab(state: &State) -> Vec<Value> {
    let issue = |(number, (title, body)): (u64, &(String, String))| {
        json!({
            "id": 9000 + number,
            "iid": number,
            "project_id": 42,
            "title": title,
            "description": body,
            "confidential": false,
            "web_url": format!("https://gitlab.example/{PROJECT}/-/issues/{number}"),
        })
    };
    numbered(state).map(issue).collect()
}

pub(super) fn azure_links(state: &State) -> Vec<Value> {
    numbered(state).map(|(number, _)| json!({ "id": number.to_string() })).collect()
}

pub(super) fn azure(state: &State, id: &str) -> Response {
    let Some((number, (title, body))) = numbered(state).find(|(it, _)| id.parse() == Ok(*it))
    else {
        return azure::error(404, "TF401232: The work item does not exist.");
    };
    let fields = json!({
        "System.TeamProject": "shop",
        "System.Title": title,
        "System.Description": format!("<div>{body}</div>"),
    });
    Response::json(200, &json!({ "id": number, "fields": fields }))
}
