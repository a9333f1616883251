//! Falling back to a real agent CLI, and from one.

use junior_testkit::agents::Cli;
use junior_testkit::model_server::{ModelServer, Turn};

use super::rig::Rig;

on_each_cli!(it_takes_over_from_an_api_once_it_is_logged_in);

fn it_takes_over_from_an_api_once_it_is_logged_in(cli: Cli) {
    let main = ModelServer::scripted([Turn::error(429, "insufficient_quota")]);
    let command = format!("run --harness api --model m --fallback-model {}", cli.harness());
    let logged_out = Rig::logged_out(cli).env("JUNIOR_BASE_URL", &main.url());
    logged_out.junior(&command).run.exits(2).says("the fallback model").says("is not logged in");
    assert!(main.requests().is_empty());

    let rig = Rig::new(cli).env("JUNIOR_BASE_URL", &main.url());
    assert_eq!(rig.junior(&command).run.exits(0).json()["recommendation"], "approve");
    assert_eq!(rig.project.records()[0]["harness"], cli.harness());
}

#[test]
#[ignore = "live: needs Claude Code"]
fn an_api_takes_over_a_review_agent_that_is_out_of_credit_and_gets_the_diff() {
    let other = ModelServer::answering(serde_json::json!({"findings": []}));
    let rig = Rig::new(Cli::Claude).env("OLLAMA_HOST", &other.url());
    rig.script([Turn::error(400, "Your credit balance is too low")]);
    let seen = rig.junior("run --runbook claude_review --fallback-model ollama:b");
    seen.run.exits(0).says("answered by `ollama:b`");
    assert!(other.requests()[0].user_text().contains("+def average(prices):"));
}
