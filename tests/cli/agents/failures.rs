//! Each way a real CLI fails has its own message and next step, and none is an approval.

use junior_testkit::agents::{Cli, DUMMY_KEY};
use junior_testkit::http::{Response, wait_until};
use junior_testkit::live;
use junior_testkit::model_server::Turn;
use serde_json::json;

use super::rig::{Rig, leftovers};
use crate::project::{Run, approval};

on_each_cli!(
    a_refused_login_is_named_and_not_retried_for_long,
    no_login_is_named,
    no_quota_is_named,
    prose_is_not_an_answer,
    an_answer_inside_prose_is_read,
    half_an_answer_is_not_one,
    an_interrupt_ends_the_cli,
);

fn a_refused_login_is_named_and_not_retried_for_long(cli: Cli) {
    let rig = Rig::new(cli);
    let seen = rig.script([Turn::error(401, &format!("Incorrect key {DUMMY_KEY}"))]).review("");
    seen.run.exits(3).says("its login was refused").says("401").says("hint: run `");
    assert!(seen.requests.len() <= 3 && seen.run.stdout.is_empty(), "{}", seen.run);
    // pi's key is in pi's own file, which junior does not read.
    assert!(cli == Cli::Pi || !seen.run.stderr.contains(DUMMY_KEY), "{}", seen.run);
}

fn no_login_is_named(cli: Cli) {
    Rig::logged_out(cli).review("").run.exits(3).says("is not logged in").says("hint: run `");
}

fn no_quota_is_named(cli: Cli) {
    let refusal = match cli {
        Cli::Claude => {
            Turn::error(400, "Your credit balance is too low to access the Anthropic API")
        }
        Cli::Gemini => {
            let violation = json!({"quotaId": "GenerateRequestsPerDayPerProjectPerModel"});
            let detail = json!({"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [violation]});
            let error = json!({"code": 429, "message": "You exceeded your current quota", "details": [detail]});
            Turn::raw(Response::json(429, &json!({"error": error})))
        }
        Cli::Codex | Cli::Pi => {
            let (code, message) = ("insufficient_quota", "You exceeded your current quota");
            let error = json!({"error": {"type": code, "code": code, "message": message}});
            Turn::raw(Response::json(429, &error))
        }
    };
    Rig::new(cli)
        .script([refusal])
        .review("")
        .run
        .exits(3)
        .says("is out of quota")
        .says("top it up");
}

fn prose_is_not_an_answer(cli: Cli) {
    let rig = Rig::new(cli);
    let seen = rig.script([Turn::text("Looks good to me.")]).review("");
    seen.run.exits(3).says("answer is not valid").says("JSON");
    assert_eq!(seen.run.stdout, "");
    let kept = std::fs::read_dir(rig.project.path().join(".junior/output")).unwrap();
    let mut kept =
        kept.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap_or_default());
    assert!(kept.any(|text| text.contains("Looks good to me.")));
}

fn an_answer_inside_prose_is_read(cli: Cli) {
    let prose = Turn::text(&format!("Here it is:\n```json\n{}\n```", approval()));
    let seen = Rig::new(cli).script([prose]).review("");
    assert_eq!(seen.run.exits(0).json()["recommendation"], "approve");
}

fn half_an_answer_is_not_one(cli: Cli) {
    let rig = Rig::new(cli);
    if cli == Cli::Codex {
        rig.configure_codex("", "stream_max_retries = 0");
    }
    let seen = rig.script([Turn::cut_short(r#"{"recommendation": "approve", "su"#)]).review("");
    assert_eq!(seen.run.exits(3).says("cut its answer short").stdout, "");
}

fn an_interrupt_ends_the_cli(cli: Cli) {
    let rig = Rig::new(cli);
    rig.script([Turn::hang()]);
    let junior = rig.project.spawn(&format!("run --harness {}", cli.harness()));
    wait_until("the model is called", || !rig.server.requests().is_empty());
    junior_testkit::agents::processes::signal(junior.id(), "INT");
    Run::from(junior.wait_with_output().unwrap()).exits(130);
    wait_until("the CLI hangs up", || rig.server.http().open_connections() == 0);
    assert_eq!(leftovers(&rig.project), [""; 0]);
}

#[test]
#[ignore = "live: needs Codex"]
fn a_message_past_the_cli_s_limit_is_refused_before_it_starts() {
    let rig = Rig::new(Cli::Codex);
    let notes = rig.write_home("notes.md", &"word ".repeat(110_000));
    let seen = rig.review(&format!("--context-file a={notes} --context-file b={notes}"));
    seen.run.exits(2).says("Codex takes at most 1,048,576");
    assert!(seen.requests.is_empty());
}

#[test]
#[ignore = "live: needs Codex"]
fn a_sandbox_that_cannot_start_is_not_a_review() {
    let rig = Rig::new(Cli::Codex);
    // Behind a wrapper, junior cannot tell where Codex is installed, so the sandbox lacks Codex's
    // helper.
    std::fs::remove_file(rig.project.home().join("bin/codex")).unwrap();
    let wrapper = format!("exec {} \"$@\"", live::tool("agents/bin/codex").display());
    super::rig::install_script(&rig.project, "codex", &wrapper);
    let seen = rig.asking([Cli::Codex.read("cart.py")]).review("");
    assert_eq!(seen.run.exits(3).says("cannot start its sandbox").stdout, "");
}

#[test]
#[ignore = "live: needs an old Claude Code"]
fn an_old_cli_is_refused() {
    let rig = Rig::new(Cli::Claude);
    let program = rig.project.home().join("bin/claude");
    std::fs::remove_file(&program).unwrap();
    std::os::unix::fs::symlink(live::tool("agents/old/bin/claude"), program).unwrap();
    let seen = rig.review("");
    seen.run.exits(2).says("is too old: junior needs").says("@anthropic-ai/claude-code@latest");
    assert!(seen.requests.is_empty());
}
