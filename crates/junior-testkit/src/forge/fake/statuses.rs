//! Each fake's statuses, and GitHub's check runs.

use serde_json::{Value, json};

use super::{State, azure, bitbucket, bitbucket_cloud, github, gitlab};
use crate::forge::{Status, Token};
use crate::http::{Request, Response};

/// Serves GitHub's statuses and check runs. Only the writer's token, which stands for an app's, may
/// create a check run.
pub(super) fn github(state: &mut State, request: &Request, path: &str, token: Token) -> Response {
    let body = request.json();
    let path: Vec<&str> = path.split('/').collect();
    let run = |id: usize, status: &Status| {
        let progress = if status.state == "in_progress" { "in_progress" } else { "completed" };
        json!({ "id": id, "name": status.name, "head_sha": status.commit, "status": progress })
    };
    match (request.method.as_str(), &path[..]) {
        ("POST", ["statuses", commit]) => {
            let states = ["error", "failure", "pending", "success"];
            let fields = [&body["context"], &body["state"], &body["description"]];
            match store(state, commit, fields, &states, 140) {
                Ok(()) => Response::json(201, &json!({ "state": body["state"] })),
                Err(why) => github::invalid(why),
            }
        }
        ("GET", ["commits", commit, _]) => {
            let name = request.param("check_name");
            let mut runs = state.statuses.iter().enumerate().filter(|_| token == Token::Writer);
            let last =
                runs.rfind(|(_, it)| it.commit == *commit && Some(&it.name) == name.as_ref());
            let runs: Vec<Value> = last.map(|(id, status)| run(id, status)).into_iter().collect();
            Response::json(200, &json!({ "total_count": runs.len(), "check_runs": runs }))
        }
        _ if token != Token::Writer => {
            github::error(403, "You must authenticate via a GitHub App.")
        }
        (method, ["check-runs", id @ ..]) => {
            let over = id.first().and_then(|id| id.parse::<usize>().ok());
            let commit = match (method, over.and_then(|id| state.statuses.get(id))) {
                ("POST", None) => text(&body["head_sha"]),
                ("PATCH", Some(status)) => status.commit.clone(),
                _ => return github::error(404, "Not Found"),
            };
            let word = &body[if body["status"] == "completed" { "conclusion" } else { "status" }];
            let states = ["in_progress", "success", "failure", "cancelled", "neutral", "skipped"];
            let fields = [&body["name"], word, &body["output"]["title"]];
            if let Err(why) = store(state, &commit, fields, &states, 65_535) {
                return github::invalid(why);
            }
            let id = over.unwrap_or(state.statuses.len() - 1);
            if over.is_some() {
                state.statuses.swap_remove(id);
            }
            Response::json(if over.is_some() { 200 } else { 201 }, &run(id, &state.statuses[id]))
        }
        _ => github::error(404, "Not Found"),
    }
}

pub(super) fn gitlab(state: &mut State, commit: &str, body: &Value, token: Token) -> Response {
    if token != Token::Writer {
        return gitlab::error(403, "403 Forbidden");
    }
    let is_head = commit == state.current().head;
    assert_eq!(body["pipeline_id"] == 7, is_head, "a new pipeline would hide the tests' result");
    let last = state.statuses.iter().rfind(|status| status.commit == commit);
    if body["state"] == "running" && last.is_some_and(|status| status.state == "running") {
        return gitlab::error(400, "Cannot transition status via :run from :running");
    }
    let states = ["pending", "running", "success", "failed", "canceled", "skipped"];
    let fields = [&body["name"], &body["state"], &body["description"]];
    match store(state, commit, fields, &states, 255) {
        Ok(()) => Response::json(201, &json!({ "status": body["state"] })),
        Err(why) => gitlab::error(400, why),
    }
}

pub(super) fn bitbucket(state: &mut State, commit: &str, body: &Value) -> Response {
    let states = ["CANCELLED", "FAILED", "INPROGRESS", "SUCCESSFUL", "UNKNOWN"];
    let fields = [&body["key"], &body["state"], &body["description"]];
    if !body["url"].is_string() {
        return bitbucket::error(400, "A build status needs a URL.");
    }
    match store(state, commit, fields, &states, 255) {
        Ok(()) => Response::empty(204),
        Err(why) => bitbucket::error(400, why),
    }
}

pub(super) fn bitbucket_cloud(state: &mut State, commit: &str, body: &Value) -> Response {
    assert_eq!(body["refname"], "feature", "the pull request would not show it");
    let states = ["FAILED", "INPROGRESS", "STOPPED", "SUCCESSFUL"];
    let fields = [&body["key"], &body["state"], &body["description"]];
    match store(state, commit, fields, &states, 255) {
        Ok(()) => Response::json(201, body),
        Err(why) => bitbucket_cloud::error(400, why),
    }
}

pub(super) fn azure(state: &mut State, body: &Value) -> Response {
    let Some(version) = azure::version(state, body["iterationId"].as_u64()) else {
        return azure::error(404, "The iteration does not exist.");
    };
    let (commit, context) = (version.head.clone(), &body["context"]);
    let name = format!("{}/{}", text(&context["genre"]), text(&context["name"])).into();
    let states = ["notSet", "pending", "succeeded", "failed", "error", "notApplicable"];
    match store(state, &commit, [&name, &body["state"], &body["description"]], &states, 255) {
        Ok(()) => Response::json(200, body),
        Err(why) => azure::error(400, why),
    }
}

fn store(
    state: &mut State,
    commit: &str,
    fields: [&Value; 3],
    states: &[&str],
    max_description_chars: usize,
) -> Result<(), &'static str> {
    let [name, word, description] = fields.map(text);
    if state.version(&commit.into()).is_none() {
        return Err("No commit found for that hash");
    }
    if name.is_empty() || !states.contains(&word.as_str()) {
        return Err("The name or the state is not valid");
    }
    if description.chars().count() > max_description_chars {
        return Err("The description is too long");
    }
    state.statuses.push(Status { commit: commit.into(), name, state: word, description });
    Ok(())
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}
