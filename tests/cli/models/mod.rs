//! Runs with more than one model: fallbacks, a model for each stage, and several reviewers. And the
//! language that they write in.

mod fallback;
mod language;
mod providers;
mod reviewers;

use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};
use serde_json::{Value, json};

/// An overload error that never clears. Its `retry-after` is 0, so the retries take no time.
fn overloaded() -> Turn {
    Turn::error(529, "Overloaded").header("retry-after", "0")
}

fn out_of_quota() -> Turn {
    Turn::error(429, "insufficient_quota")
}

fn too_long() -> Turn {
    Turn::error(400, "This model's maximum context length is 8192 tokens")
}

/// The model of each request so far.
fn asked(server: &ModelServer) -> Vec<String> {
    server.requests().iter().map(|request| request.model().to_owned()).collect()
}

/// Whether the request's schema has this field.
pub(crate) fn wants(request: &ModelRequest, field: &str) -> bool {
    request.schema().unwrap()["properties"].get(field).is_some()
}

/// The ids of the findings that a ranking or verification request lists.
pub(crate) fn listed_ids(request: &ModelRequest) -> Vec<String> {
    request.user_text().lines().filter_map(|it| it.strip_prefix("id: ").map(Into::into)).collect()
}

/// An answer that gives the same verdict for each listed finding.
fn verdicts(request: &ModelRequest, verdict: &str) -> Turn {
    let rule = |id: &String| json!({"id": id, "verdict": verdict, "reason": "I traced it."});
    Turn::answer(json!({"verdicts": listed_ids(request).iter().map(rule).collect::<Vec<_>>()}))
}

/// Each model of a record, as its name, its stages and its tokens.
fn shares(record: &Value) -> Value {
    let share = |it: &Value| json!([it["model"], it["stages"], it["usage"]["total_tokens"]]);
    record["models"].as_array().unwrap().iter().map(share).collect()
}
