//! The review agents, through their real CLIs, publishing to each kind of forge.

use junior_testkit::agents::Cli;
use junior_testkit::forge::{Brand, Token};
use junior_testkit::repo::Repo;
use serde_json::{Value, json};

use super::scene::{Scene, ZERO, holds};

const QUOTE: &str = "mean = total / len(prices)";

/// Checks that the agent's review is published on each forge. `answer` must have one blocking
/// finding, with a wrong line number.
fn publishes(cli: Cli, runbook: &str, answer: &Value, severity: &str) {
    for brand in [Brand::GitHub, Brand::GitLab, Brand::Bitbucket, Brand::Gitea] {
        let scene = Scene::new(brand);
        scene.answers(answer.clone());
        let runner = scene.enter(Repo::without_git());
        let variables = cli.set_up(runner.home(), &scene.model).into_iter();
        let runner = variables.fold(runner, |runner, (name, value)| runner.env(name, value));
        let runner = ["HARNESS", "MODEL", "JUNIOR_BASE_URL"]
            .into_iter()
            .fold(runner, |runner, name| runner.env(name, ""));
        let run =
            runner.junior(&format!("run --runbook {runbook} --pr {} --publish", scene.forge.url()));
        run.exits(1).says("1 new inline comment");
        assert_eq!(scene.places(), ["cart.py:10"]);
        holds(&scene.inline()[0].body, &[severity, ZERO], &[]);
        holds(&scene.summary(), &["changes requested", "1 open finding", "`cart.py:10`"], &[]);
        holds(&scene.message(), &[&scene.forge.url()], &[&scene.forge.token(Token::Writer)]);

        runner.junior("publish").says("0 new inline comments, 1 posted before");
    }
}

#[test]
#[ignore = "live: needs Claude Code and Gitea"]
fn claude_review_publishes() {
    let answer = json!({
        "findings": [{
            "file": "cart.py", "line": 8, "end_line": null, "quote": QUOTE,
            "description": ZERO, "reasoning": "No guard.", "severity": "important",
        }],
        "summary": { "important": 1, "nit": 0, "pre_existing": 0 },
    });
    publishes(Cli::Claude, "claude_review", &answer, "HIGH");
}

#[test]
#[ignore = "live: needs Codex and Gitea"]
fn codex_review_publishes() {
    let location =
        json!({ "absolute_file_path": "cart.py", "line_range": { "start": 8, "end": 8 } });
    let answer = json!({
        "findings": [{
            "code_location": location, "quote": QUOTE, "title": "[P0] No guard", "body": ZERO,
            "priority": 0, "confidence_score": 0.9,
        }],
        "overall_explanation": "It crashes.", "overall_correctness": "incorrect",
        "overall_confidence_score": 0.9,
    });
    publishes(Cli::Codex, "codex_review", &answer, "CRITICAL");
}
