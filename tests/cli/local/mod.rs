//! The `local` harness through the binary: what it does before it has a model, and real runs.

pub(crate) mod live;

use junior_testkit::http::{ClosedPort, Response, Server};
use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use crate::project::{Project, approval};

/// The sizes of a Llama model with 135 million parameters.
fn config(model_type: &str, window: u32) -> String {
    json!({
        "model_type": model_type, "vocab_size": 49152, "hidden_size": 576, "intermediate_size": 1536,
        "num_hidden_layers": 30, "num_attention_heads": 9, "max_position_embeddings": window,
    })
    .to_string()
}

/// A folder in the project's home with a `config.json`, and nothing in its other files.
fn hollow_model(project: &Project, config: &str) -> &'static str {
    let folder = project.home().join("model");
    std::fs::create_dir_all(&folder).unwrap();
    for (name, text) in [("config.json", config), ("tokenizer.json", ""), ("model.safetensors", "")]
    {
        std::fs::write(folder.join(name), text).unwrap();
    }
    "--harness local --model ~/model"
}

#[test]
fn a_dry_run_of_the_default_model_asks_the_hub_nothing() {
    let hub = Server::start(|_| Response::empty(404));
    let project = Project::with_change().env("HF_ENDPOINT", hub.url());
    project.junior("dry-run --harness local").exits(0).prints("Qwen3-4B-Instruct");
    assert_eq!(hub.connections(), 0);
}

#[test]
fn the_diff_budget_follows_the_window() {
    let project = Project::with_change();
    let lines: Vec<String> = (0..800).map(|at| format!("value_{at} = compute({at})\n")).collect();
    project.write("large.py", lines.concat()).commit("Add a large file");
    let holds_the_end = |window| {
        let model = hollow_model(&project, &config("llama", window));
        let preview = project.junior(&format!("dry-run --format json {model}")).exits(0).json();
        preview["user_message"].as_str().unwrap().contains("compute(799)")
    };
    assert!(holds_the_end(32_768) && !holds_the_end(8192));
}

#[test]
fn a_reviewer_or_a_fallback_is_planned_for_its_own_window() {
    let server = ModelServer::replying(|request| match request.model() {
        "m" => Turn::error(429, "insufficient_quota"),
        _ => Turn::answer(approval()),
    });
    let project = Project::with_change().served_by(&server);
    let lines: Vec<String> = (0..800).map(|at| format!("value_{at} = compute({at})\n")).collect();
    project.write("large.py", lines.concat()).commit("Add a large file");
    hollow_model(&project, &config("llama", 8192));
    let preview = project.junior("dry-run --format json --reviewer local:~/model").exits(0).json();
    let files = [0, 1].map(|index| &preview["plan"]["calls"][index]["files"]);
    assert_eq!(json!(files), json!([["cart.py", "large.py"], ["cart.py"]]));

    // The first window would cut the change, and the second has no room for any of it.
    for window in [8192, 1024] {
        let model = hollow_model(&project, &config("llama", window));
        let run = project.junior(&format!("run {model} --fallback-model api:b --format json"));
        run.exits(0).says("had too small a window, so `b` was asked");
        assert_eq!(run.json()["recommendation"], "approve");
        assert_eq!(project.records().last().unwrap()["harness"], "api");
    }
    let run = project.junior("run --fallback-model local:~/model --fallback-model b");
    run.exits(0).says("passing over the fallback").says("no room").says("answered by `b`");
}

#[test]
fn a_model_that_is_missing_unsupported_or_damaged_is_named() {
    let project = Project::with_change();
    project.junior("run --harness local --model ./nowhere").exits(2).says("there is no model at");
    let model = hollow_model(&project, &config("gpt2", 1024));
    project.junior(&format!("run {model}")).exits(2).says("its architecture is `gpt2`");
    let model = hollow_model(&project, &config("llama", 8192));
    project.junior(&format!("run {model}")).exits(3).says("is damaged: `tokenizer.json`");
}

#[test]
fn a_model_that_cannot_be_downloaded_is_a_failure_and_no_review() {
    let down = ClosedPort::hold();
    let project = Project::with_change().env("HF_ENDPOINT", down.url());
    let run = project.junior("run --harness local");
    run.exits(3).says("cannot download `unsloth/Qwen3-4B-Instruct-2507-GGUF`").says("hint:");
    assert_eq!(run.stdout, "");

    let offline = project.env("HF_HUB_OFFLINE", "1");
    offline
        .junior("run --harness local --model owner/name")
        .exits(3)
        .says("`HF_HUB_OFFLINE` is set");
}
