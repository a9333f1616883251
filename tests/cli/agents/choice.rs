//! Which harness a run takes, and the settings that each refuses.

use junior_testkit::agents::Cli;
use junior_testkit::model_server::ModelServer;
use serde_json::json;

use super::rig::{Rig, without_clis};
use crate::project::{Project, approval};

fn bare() -> Project {
    without_clis(Project::with_change())
}

#[test]
fn with_nothing_ready_a_run_lists_the_ways_to_a_model() {
    let project = bare();
    let run = project.junior("run");
    run.exits(2).says("no harness is ready").says("Claude Code, Codex or pi");
    run.says("OPENAI_API_KEY").says("ollama:").says("--harness local").says("junior doctor");
    project.junior("dry-run").exits(0).says("no harness is ready").prints("def average");
}

#[test]
fn a_key_chooses_the_api_and_stderr_says_so() {
    let server = ModelServer::answering(approval());
    let base_url = server.url() + "/v1/responses";
    let project = bare().env("OPENAI_API_KEY", "dummy-key").env("OPENAI_BASE_URL", base_url);
    project.junior("run").exits(0).says("using the `api` harness");
    for alias in ["pydantic", "deepagents", "API"] {
        let run = project.junior(&format!("run --harness {alias}"));
        assert!(!run.exits(0).stderr.contains("using the"), "{run}");
    }
    let models: Vec<_> = server.requests().iter().map(|it| it.model().to_owned()).collect();
    assert_eq!(models[1], "gpt-5.4-mini");
    assert!(models[0] != models[1] && models[0] == models[2], "{models:?}");
}

#[test]
fn a_missing_cli_says_how_to_install_it_and_a_dry_run_needs_none() {
    let project = bare();
    for cli in Cli::ALL {
        let (harness, program) = (cli.harness(), cli.program());
        let run = project.junior(&format!("run --harness {harness}"));
        run.exits(2).says(&format!("no `{program}` on `PATH`")).says("npm install -g");
        let planned = project.junior(&format!("dry-run --harness {harness} --format json"));
        assert_eq!(planned.exits(0).json()["plan"]["command"][0], program);
    }
}

#[test]
fn a_setting_that_a_harness_lacks_is_refused_with_what_it_takes() {
    let project = bare().env("JUNIOR_COMMAND", "true");
    for (flags, lacks, takes) in [
        ("--harness claudecode --fast", "no fast mode", "`low`, `medium`, `high`, `xhigh`, `max`"),
        ("--runbook claude_review --fast", "no fast mode", "`codex` has `--fast`"),
        ("--runbook codex_review --effort off", "no effort `off`", "`minimal`, `low`"),
        ("--harness pi --effort ultra", "no effort `ultra`", "`off`, `minimal`"),
        ("--harness gemini --effort max", "no effort `max`", "`minimal`, `low`"),
        ("--harness gemini --model vertex:m", "cannot reach the model", "--harness api"),
        ("--harness pi --fast", "no fast mode", "`--effort`"),
        ("--harness command --effort low", "no effort `low`", "only `--model`"),
        ("--harness local --fast", "no fast mode", "only `--model`"),
        ("--harness codex --model anthropic:opus", "cannot reach the model", "--harness api"),
        ("--harness pi --model=--tools", "is not a model's name", "`--model`"),
        ("--runbook claude_review --harness codex", "always runs on `claudecode`", "leave out"),
    ] {
        for command in ["run", "dry-run"] {
            project.junior(&format!("{command} {flags}")).exits(2).says(lacks).says(takes);
        }
    }
}

#[test]
fn a_review_agent_overrides_the_default_harness() {
    let run = bare().env("HARNESS", "pi").junior("dry-run --runbook codex_review --format json");
    assert_eq!(run.exits(0).says("always runs on `codex`").json()["plan"]["harness"], "codex");
}

#[test]
#[ignore = "live: needs the agent CLIs"]
fn the_first_cli_that_is_logged_in_is_chosen() {
    let mut rig = Rig::logged_out(Cli::Claude);
    for cli in [Cli::Codex, Cli::Pi] {
        cli.install(rig.project.home(), &rig.server);
    }
    // Unset the base URL, because with it the `api` harness would be ready and be chosen.
    rig = rig.env("ANTHROPIC_BASE_URL", "").env("PI_OFFLINE", "1").env("PI_TELEMETRY", "0");
    let run = rig.junior("run").run;
    run.exits(2).says("Claude Code is not logged in; Codex is not logged in; pi is not logged in");

    for cli in Cli::ALL.into_iter().rev() {
        for (name, value) in cli.set_up(rig.project.home(), &rig.server) {
            rig = rig.env(name.to_str().unwrap(), value.to_str().unwrap());
        }
        rig.junior("run").run.exits(0).says(&format!("using the `{}` harness", cli.harness()));
        let planned = rig.junior("dry-run --format json").run.exits(0).json();
        assert_eq!(planned["plan"]["harness"], json!(cli.harness()));
    }
    rig.junior("run --model anthropic:m").run.exits(0).says("the model names a provider");
}

#[cfg(feature = "local")]
#[test]
#[ignore = "live: needs a model"]
fn a_model_on_disk_is_chosen_outside_ci_only_with_real_model() {
    let project = bare().env("MODEL", junior_testkit::live::tool("model/smol"));
    let planned = project.junior("dry-run --format json");
    assert_eq!(
        planned.exits(0).says("using the `local` harness").json()["plan"]["harness"],
        "local"
    );
    project.env("CI", "true").junior("run").exits(2).says("no harness is ready");
}
