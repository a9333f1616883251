//! A failing server or a broken answer gives exit 3, never an approval, and no paid answer is lost.

use junior_testkit::http::{ClosedPort, Response};
use junior_testkit::model_server::{ModelServer, Turn};

use super::{failed, kept_answer, run_against};
use crate::project::{Project, approval};

#[test]
fn a_broken_answer_twice_is_one_repair_and_then_a_failure() {
    let broken = r#"{"summary": "a "b" c"}"#;
    let (project, server, run) = run_against([Turn::text(broken)]);
    failed(&project, &run).says("not valid");
    assert_eq!(server.requests().len(), 2);
    assert_eq!(kept_answer(&project, &run).matches(broken).count(), 2);
}

#[test]
fn a_mended_answer_counts_both_calls() {
    let (project, server, run) =
        run_against([Turn::text("{\"summary\": 1}"), Turn::answer(approval())]);
    run.exits(0).says("sending it back");
    assert!(server.requests()[1].user_text().contains("could not be used"));
    assert_eq!(project.records()[0]["usage"]["total_tokens"], 240);
}

#[test]
fn an_answer_inside_prose_is_read() {
    let (_project, server, run) =
        run_against([Turn::text(&format!("Sure!\n```json\n{}\n```", approval()))]);
    run.exits(0).prints("Reviewed.");
    assert_eq!(server.requests().len(), 1);
}

#[test]
fn half_an_approval_or_a_refusal_is_kept_and_not_believed() {
    let half = r#"{"recommendation": "approve", "summary": "Fine", "comments": ["#;
    for (turn, text, why) in [
        (Turn::cut_short(half), half, "cut short"),
        (Turn::refusal("Not this."), "Not this.", "refused to answer"),
    ] {
        let (project, server, run) = run_against([turn]);
        failed(&project, &run).says(why);
        assert!(kept_answer(&project, &run).contains(text));
        assert_eq!(server.requests().len(), 1);
    }
}

#[test]
fn a_bad_key_is_not_tried_again_nor_shown() {
    let server = ModelServer::answering(approval()).requiring_key("the-right-key");
    let project = Project::with_change().env("ANTHROPIC_BASE_URL", server.url());
    let project = project.env("ANTHROPIC_API_KEY", "an-old-key-of-ours");
    let run = project.junior("run --harness api");
    failed(&project, &run).says("refused the API key").says("`ANTHROPIC_API_KEY`");
    assert!(!run.stderr.contains("an-old-key") && server.requests().len() == 1, "{run}");
}

#[test]
fn a_rate_limit_is_waited_out() {
    let limit = Turn::status(429).header("retry-after-ms", "10");
    let (_project, _server, run) = run_against([limit, Turn::answer(approval())]);
    run.exits(0).says("HTTP 429").says("trying again");
}

#[test]
fn a_server_that_is_down_is_named() {
    let down = ClosedPort::hold();
    let project = Project::with_change().env("OLLAMA_HOST", down.url());
    failed(&project, &project.junior("run --model ollama:m"))
        .says("cannot reach")
        .says("`ollama serve`");
}

#[test]
fn a_server_that_hangs_meets_the_timeout() {
    let server = ModelServer::scripted([Turn::hang()]);
    let project = Project::with_change().served_by(&server).env("TIMEOUT", "1");
    failed(&project, &project.junior("run")).says("no answer within 1 s").says("`TIMEOUT`");
}

#[test]
fn a_server_that_answers_nonsense_is_quoted() {
    let (project, _server, run) = run_against([Turn::raw(Response::text(200, "<h1>Sign in</h1>"))]);
    failed(&project, &run).says("<h1>Sign in</h1>").says("base URL");
}

#[test]
fn ollama_never_cuts_a_long_diff() {
    let run_with = |window| {
        let server = ModelServer::answering(approval()).with_window(window);
        let project = Project::with_change().env("OLLAMA_HOST", server.url());
        project.write("long.py", "total = total + price\n".repeat(2000)).commit("Add up");
        (project.junior("run --model ollama:m"), server.requests().pop().unwrap().body)
    };
    let (run, sent) = run_with(131_072);
    run.exits(0);
    assert!(sent["options"]["num_ctx"].as_u64() >= Some(16_384) && sent["truncate"] == false);
    run_with(8192).0.exits(3).says("too long for the model").says("`max_diff_chars`");
}

#[cfg(unix)]
#[test]
fn ctrl_c_ends_a_call_that_hangs() {
    let server = ModelServer::scripted([Turn::hang()]);
    let project = Project::with_change().served_by(&server);
    let child = project.spawn("run");
    junior_testkit::http::wait_until("the call arrives", || !server.requests().is_empty());
    let kill = format!("kill -INT {}", child.id());
    assert!(project.program("sh").args(["-c", &kill]).status().unwrap().success());
    let run = crate::project::Run::from(child.wait_with_output().unwrap());
    run.exits(130).says("interrupted");
    assert!(run.stdout.is_empty() && project.records().is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn a_30_mib_answer_is_kept_under_a_memory_cap_of_1_gib() {
    let half = r#"{"choices": [{"finish_reason": "stop", "message": {"content": "{\"summary\": ["#;
    let body = format!(r#"{half}{}0]}}"}}}}]}}"#, "0,".repeat(15 << 20));
    let server = ModelServer::scripted([Turn::raw(Response::text(200, &body))]);
    let project = Project::with_change().served_by(&server);
    let capped = ["-c", r#"ulimit -v 1048576 && exec "$0" run"#, env!("CARGO_BIN_EXE_junior")];
    let run = crate::project::Run::from(project.program("sh").args(capped).output().unwrap());
    failed(&project, &run).says("over the limit of 4 MiB");
    assert!(kept_answer(&project, &run).len() > 30 << 20 && server.requests().len() == 1);
}
