//! Where the code and the keys go when several models are named.

use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};
use serde_json::json;

use super::{asked, out_of_quota};
use crate::project::{Project, approval};

const OPENAI_KEY: &str = "key-for-openai";
const ANTHROPIC_KEY: &str = "key-for-anthropic";

/// A project that can reach Anthropic at this server.
fn with_anthropic(server: &ModelServer) -> Project {
    let project = Project::with_change().env("ANTHROPIC_BASE_URL", server.url());
    project.env("ANTHROPIC_API_KEY", ANTHROPIC_KEY).env("OPENAI_API_KEY", OPENAI_KEY)
}

#[test]
fn each_provider_gets_its_own_key_at_its_own_address() {
    let gateway = ModelServer::scripted([out_of_quota()]).requiring_key(OPENAI_KEY);
    let anthropic = ModelServer::answering(approval()).requiring_key(ANTHROPIC_KEY);
    let project = with_anthropic(&anthropic).env("JUNIOR_BASE_URL", gateway.url());
    let project = project.env("JUNIOR_HEADERS", "X-Gateway-Key: key-for-the-gateway");
    let flags = "--model openai:a --fallback-model claude-b --fallback-model anthropic:claude-c";
    // Anthropic has no `minimal` effort, but the fallback to it must still work.
    project.junior(&format!("run {flags} --effort minimal")).exits(0);
    assert_eq!(asked(&gateway), ["a", "claude-b"]);
    assert_eq!(asked(&anthropic), ["claude-c"]);
    assert_eq!(project.records()[0]["model"], "anthropic:claude-c");
    assert!(!format!("{:?}", gateway.requests()).contains(ANTHROPIC_KEY));
    assert!(!format!("{:?}", anthropic.requests()).contains(OPENAI_KEY));
    let has_header = |it: &ModelRequest| it.http.header("x-gateway-key").is_some();
    assert!(gateway.requests().iter().all(has_header) && !has_header(&anthropic.requests()[0]));
}

#[test]
fn a_name_with_no_provider_is_not_placed_by_whichever_key_is_set() {
    let ollama = ModelServer::scripted([Turn::status(404), Turn::answer(approval())]);
    let other = ModelServer::answering(approval());
    let project = with_anthropic(&other).env("OPENAI_BASE_URL", other.url());
    let project = project.env("OLLAMA_HOST", ollama.url());
    project.junior("run --model ollama:qwen3 --fallback-model gpt-oss:20b").exits(0);
    assert_eq!(asked(&ollama), ["qwen3", "gpt-oss:20b"]);
    assert!(other.requests().is_empty());
}

#[test]
fn a_missing_key_or_program_stops_the_run_before_any_call() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    for flag in ["--fallback-model", "--reviewer", "--merge-model", "--verify-model"] {
        let run = project.junior(&format!("run {flag} gemini:gemini-x"));
        run.exits(2).says("model `gemini:gemini-x`: there is no API key").says("`GEMINI_API_KEY`");
    }
    project.junior("run --fallback-model command:x").exits(2).says("has no command");
    assert!(server.requests().is_empty());
}

#[test]
fn dry_run_and_doctor_show_every_model() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    project.write(".junior.yaml", "llm:\n  reviewers: r\n  verify_model: v\n");
    let project = project.env("JUNIOR_FALLBACK_MODELS", "b, gemini:gemini-x");
    let run = project.junior("dry-run");
    run.exits(0).prints("reviewer r (api)\nverify   v (api)\nfallback b (api)\n");
    run.prints("fallback gemini:gemini-x (api)\n").prints("2 calls, then ranking, then verif");
    let plan = project.junior("dry-run --format json").exits(0).json()["plan"].take();
    assert_eq!(crate::deep::each(&plan["calls"], "model"), ["m", "r", "m", "v"]);
    assert_eq!(
        plan["extra_models"][2],
        json!({"role": "fallback", "harness": "api", "model": "b"})
    );

    let report = project.junior("doctor --format json").exits(1).json();
    let models = report["checks"].as_array().unwrap().iter().filter(|it| it["group"] == "models");
    let models: Vec<_> = models.map(|it| json!([it["name"], it["status"], it["fix"]])).collect();
    let expected = json!([
        ["reviewer r", "ok", null],
        ["verify v", "ok", null],
        ["fallback b", "ok", null],
        ["fallback gemini:gemini-x", "failed", "set `GEMINI_API_KEY`"],
    ]);
    assert_eq!(json!(models), expected);
    assert!(server.requests().is_empty());
}

#[test]
fn a_project_adds_no_provider_where_it_cannot_set_the_model() {
    let (own, anthropic) =
        (ModelServer::scripted([out_of_quota()]), ModelServer::answering(approval()));
    let project = with_anthropic(&anthropic).env("OPENAI_BASE_URL", own.url());
    let settings = "model: openai:a\nllm:\n  fallback_models: [b, 'anthropic:claude-c']\n";
    project.write(".junior.yaml", settings);
    let gateway = format!("--env JUNIOR_BASE_URL={}", own.url());
    for pinned in ["--model openai:a", "--env MODEL=openai:a", "--reviewer openai:r", &gateway] {
        let run = project.junior(&format!("run {pinned}"));
        run.exits(3).says("ignoring the fallback model `anthropic:claude-c`").says("to `openai:b`");
    }
    assert!(anthropic.requests().is_empty());
    project.junior("run --harness api").exits(0).says("answered by `anthropic:claude-c`");
}

#[test]
fn a_branch_cannot_add_a_model_in_ci_or_turn_on_a_command_unasked() {
    let (own, anthropic) = (ModelServer::answering(approval()), ModelServer::answering(approval()));
    let project = with_anthropic(&anthropic).env("OPENAI_BASE_URL", own.url());
    let project = project.env("HARNESS", "api");
    project.write(".junior.yaml", "llm: {reviewers: ['openai:a', 'anthropic:c']}").commit("Steer");
    project.junior("run --env CI=true").exits(0);
    assert!(anthropic.requests().is_empty());
    project.junior("run").exits(0).says("`llm.reviewers`");
    assert_eq!(asked(&anthropic), ["c"]);

    project.write(".junior.yaml", "llm: {merge_model: 'command:x'}").commit("Steer again");
    project.junior("run").exits(2).says("llm.merge_model").says("nothing was run");
}

#[cfg(unix)]
#[test]
fn a_project_adds_no_harness_beside_the_users_agent_or_server() {
    let server = ModelServer::answering(approval());
    let project = crate::agents::rig::without_clis(Project::with_change());
    project.write(".junior.yaml", "llm: {reviewers: [codex], verify_model: 'openai:x'}");
    let gateway = format!("--env JUNIOR_BASE_URL={}", server.url());
    for (pinned, harness) in [("--runbook claude_review", "claudecode"), (&gateway, "api")] {
        let run = project.junior(&format!("dry-run --format json {pinned}"));
        let plan = run.exits(0).says("ignoring the verify model").json()["plan"].take();
        assert_eq!((&plan["harness"], &plan["extra_models"]), (&json!(harness), &json!([])));
    }
}

#[test]
fn a_cached_answer_is_not_reused_at_another_address_or_under_other_headers() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    let others = ["'JUNIOR_HEADERS=X-Route: b'", "AZURE_OPENAI_ENDPOINT=http://127.0.0.1:1"];
    for (variable, calls) in [("A=1", 1), ("A=2", 1), (others[0], 2), (others[1], 3)] {
        project.junior(&format!("run --verify --env {variable}")).exits(0);
        assert_eq!(server.requests().len(), calls, "{variable}");
    }
}
