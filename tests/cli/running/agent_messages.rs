//! What `dry-run` shows for the review agents and the tour. It needs no agent installed.

use junior_testkit::model_server::ModelServer;
use serde_json::{Value, json};

use crate::project::Project;

fn shown(project: &Project, flags: &str) -> Value {
    project.junior(&format!("dry-run --format json {flags}")).exits(0).json()
}

fn dynamic(shown: &Value) -> &str {
    shown["user_message"].as_str().unwrap().split_once("\n\n---\n\n").unwrap().1
}

#[test]
fn all_three_share_one_dynamic_prompt_and_set_no_system_prompt() {
    let project = Project::with_change();
    let runbooks = ["claude_review", "codex_review", "code_tour --harness pi"];
    let [claude, codex, tour] =
        runbooks.map(|name| shown(&project, &format!("--runbook {name} --context ticket=SHOP-1")));
    for each in [&claude, &codex, &tour] {
        assert_eq!((&each["system_prompt"], dynamic(each)), (&Value::Null, dynamic(&claude)));
    }
    insta::assert_snapshot!(dynamic(&claude), @r"
    The change is this branch, against its merge base with `main`.
    Its diff lies in `.junior-diff/`, one `<path>.diff` for each changed file, and the working directory holds the code after it.

    ### Additional Context
    #### ticket
    ```
    SHOP-1
    ```
    ");
    assert_ne!(claude["user_message"], codex["user_message"]);
    assert!(claude["plan"]["command"].as_array().unwrap().contains(&json!("--json-schema")));
    project
        .junior("dry-run --runbook codex_review --fast")
        .exits(0)
        .prints("--output-schema")
        .prints("service_tier");
}

#[test]
fn a_users_prompt_takes_the_place_of_the_static_one() {
    let project = Project::with_change().env("JUNIOR_AGENT_PROMPT", "Mine alone.");
    let shown = shown(&project, "--runbook claude_review --prompt 'And this.'");
    assert!(
        shown["user_message"].as_str().unwrap().starts_with("Mine alone.\n\nAnd this.\n\n---\n\n")
    );
}

#[test]
fn input_is_inlined_even_for_an_agent() {
    assert!(
        dynamic(&shown(&Project::with_change(), "--runbook claude_review 'x = eval(y)'"))
            .contains("x = eval(y)")
    );
}

fn tour(stops: &[Value]) -> Value {
    json!({
        "title": "A cart", "greeting": "Hello.", "intent": "Sell.", "before": "No cart.", "after": "A cart.",
        "key_takeaways": [], "stops": stops,
        "qa_checklist": [{"question": "Is an empty cart handled?", "stop_indices": [0]}],
    })
}

#[test]
fn a_tour_on_a_harness_that_reads_no_files_shows_the_real_code() {
    let place = json!({"file": "cart.py", "line": 90, "end_line": 90, "quote": "total = sum(prices)", "label": "Sum"});
    let stop = json!({"title": "Averages", "gist": "It adds.", "detail": "More.", "transition": "", "anchors": [place]});
    let server = ModelServer::answering(tour(&[stop]));
    let project = Project::with_change().served_by(&server);
    project.write("other.py", "x = 1\n").commit("Add another");

    let result = project.junior("tour --fail-on low").exits(0).says("reading `feature`").json();
    assert!(server.requests()[0].user_text().contains("+def average(prices):"));
    assert_eq!(result["stops"][0]["anchors"][0]["line"], 2);
    assert_eq!(result["unvisited"], json!(["other.py"]));
    for shown in ["tour --publish", "tour --format text", "runs show", "publish"] {
        project
            .junior(shown)
            .exits(0)
            .prints("total = sum(prices)")
            .prints("Is an empty cart handled?");
    }
    project.junior("tour --format sarif").exits(2).says("`json`, `markdown` or `text`");
    assert_eq!(server.requests().len(), 3);
}

#[test]
fn a_tour_with_no_stops_fails_and_its_answer_is_kept() {
    let server = ModelServer::answering(tour(&[]));
    Project::with_change().served_by(&server).junior("tour").exits(3).says("raw answer is kept in");
}
