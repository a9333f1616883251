//! `claude_review`, `codex_review` and `code_tour`, as the model server sees them.

use std::collections::HashSet;

use junior_testkit::agents::Cli;
use junior_testkit::forge::{Brand, Forge, Token};
use junior_testkit::model_server::{ModelRequest, Turn, Wire};
use serde_json::{Value, json};

use super::rig::{Rig, Seen};
use crate::project::Project;

// Gemini CLI is left out: it is slow to start, and its system prompt is replaced. `gemini.rs` runs
// one tour on it.
on_clis!(a_tour_runs_on_every_diff_type: claude Claude, codex Codex, pi Pi);
on_clis!(a_tour_s_message_ignores_the_model: claude Claude, codex Codex, pi Pi);

const SEPARATOR: &str = "\n\n---\n\n";
const QUOTE: &str = "return total / len(prices)";

/// A branch with a different file committed, staged and untracked, and its pull request.
fn layered(cli: Cli) -> (Rig, Forge) {
    let project = Project::with_change();
    project.write("last.py", "in_the_last_commit = 1\n").commit("Add more");
    let forge = Forge::start(Brand::GitHub, &project);
    project.write("staged.py", "in_the_index = 1\n").stage().write("loose.py", "on_disk = 1\n");
    let variables = forge.variables(Token::Writer).into_iter();
    (variables.fold(Rig::with(cli, project), |rig, (name, value)| rig.env(name, &value)), forge)
}

pub(crate) fn answer(runbook: &str) -> Value {
    match runbook {
        "claude_review" => json!({
            "findings": [{
                "file": "cart.py", "line": 1, "end_line": null, "quote": QUOTE,
                "description": "Divides by zero.", "reasoning": "No guard.", "severity": "nit",
            }],
            "summary": {"important": 0, "nit": 1, "pre_existing": 0},
        }),
        "codex_review" => json!({
            "findings": [{
                "code_location": {"absolute_file_path": "cart.py", "line_range": {"start": 1, "end": 1}},
                "quote": QUOTE, "title": "[P3] Divides by zero", "body": "No guard.",
                "priority": 3, "confidence_score": 0.9,
            }],
            "overall_explanation": "Fine.", "overall_correctness": "correct",
            "overall_confidence_score": 0.9,
        }),
        _ => json!({
            "title": "A cart", "greeting": "Hello.", "intent": "Sell.", "before": "None.",
            "after": "A cart.", "key_takeaways": [{"text": "It averages.", "severity": "info"}],
            "stops": [{
                "title": "Averages", "gist": "Divides.", "detail": "By the count.", "transition": "",
                "anchors": [{"file": "cart.py", "line": 1, "end_line": 1, "quote": QUOTE, "label": "Here"}],
            }],
            "qa_checklist": [{"question": "Is it ever empty?", "stop_indices": [0]}],
        }),
    }
}

/// The message that junior wrote, without the blocks that the CLI puts before it.
fn message(seen: &Seen) -> String {
    let texts = seen.requests[0].user_texts();
    let mut ours = texts.iter().filter(|text| text.contains(SEPARATOR));
    let message = ours.next().unwrap_or_else(|| panic!("{texts:?}")).trim_end().to_owned();
    assert_eq!(ours.next(), None);
    message
}

/// Checks that each line of the system prompt is one that the CLI also sends when it runs without
/// junior. Lines that describe its folder, tools and permissions are exempt.
#[track_caller]
fn assert_is_the_cli_s_own(ours: &ModelRequest, alone: &ModelRequest) {
    const SURROUNDINGS: [&str; 7] = [
        "/junior-scratch-",
        "x-anthropic-billing-header:",
        "- Is a git repository:",
        "Approval policy is currently never.",
        "- ls:",
        "- grep:",
        "- find:",
    ];
    let (ours, alone) = (ours.system_prompt(), alone.system_prompt());
    assert!(ours.lines().count() > 10, "{ours}");
    let own: HashSet<_> = alone.lines().collect();
    let is_foreign =
        |line: &&str| !own.contains(line) && !SURROUNDINGS.iter().any(|it| line.contains(it));
    assert_eq!(ours.lines().filter(is_foreign).collect::<Vec<_>>(), [""; 0]);
}

fn runs_on_every_diff_type(cli: Cli, runbook: &str) {
    let (rig, forge) = layered(cli);
    let pull_request = format!("--pr {}", forge.url());
    let mut static_prompts = HashSet::new();
    for (flags, named, file, absent) in [
        ("--source uncommitted", "uncommitted", "staged.py", "last.py"),
        ("--source staged", "the staged", "staged.py", "loose.py"),
        ("--source unstaged", "unstaged", "loose.py", "staged.py"),
        ("--source commit", "last commit", "last.py", "cart.py"),
        ("--source branch", "this branch", "cart.py", "staged.py"),
        ("--source since-base", "since base", "loose.py", "README.md"),
        (&pull_request, &forge.url(), "cart.py", "loose.py"),
    ] {
        let reads = [file, absent].map(|file| cli.read(&format!(".junior-diff/{file}.diff")));
        rig.script(reads.into_iter().chain([Turn::answer(answer(runbook))]));
        let seen = rig.review(&format!("--runbook {runbook} {flags}"));
        let result = seen.run.exits(0).json();
        let found = result.pointer("/findings/0").or(result.pointer("/stops/0/anchors/0"));
        assert_eq!(found.unwrap()["anchor"], "moved", "{flags}: {result}");

        let results = seen.tool_results();
        assert!(results[0].contains(&format!("+++ b/{file}")), "{flags}: {results:?}");
        assert!(!results[1].contains("+++"), "{flags}: {results:?}");
        let message = message(&seen);
        let (fixed, dynamic) = message.rsplit_once(SEPARATOR).unwrap();
        assert!(dynamic.contains(named) && dynamic.lines().count() <= 2, "{dynamic}");
        assert!(!message.contains("junior-scratch"));
        static_prompts.insert(fixed.to_owned());
    }
    assert_eq!(static_prompts.len(), 1);
}

fn sends_one_message_whatever_the_settings(cli: Cli, runbook: &str) {
    let rig = Rig::new(cli);
    let alone = rig.script([Turn::text("Hello.")]).unguarded("Hello.").requests.remove(0);
    rig.script([Turn::answer(answer(runbook))]);
    let plain = rig.review(&format!("--runbook {runbook}"));
    let dry_run = format!("dry-run --format json --harness {} --runbook {runbook}", cli.harness());
    let planned = rig.junior(&dry_run).run.exits(0).json();
    assert_eq!(planned["user_message"], message(&plain));
    assert_eq!(planned["system_prompt"], Value::Null);
    assert_is_the_cli_s_own(&plain.requests[0], &alone);
    let last_argument = planned["plan"]["command"].as_array().unwrap().last().unwrap();
    assert_eq!(*last_argument == planned["user_message"], cli == Cli::Codex);

    let (flags, model) = match cli {
        Cli::Claude => ("--model claude-sonnet-5-6 --effort max", "claude-sonnet-5-6"),
        Cli::Codex => ("--model gpt-6-sol --effort max --fast", "gpt-6-sol"),
        Cli::Pi => ("--model mock/m --effort low", "m"),
        Cli::Gemini => unreachable!("its own system prompt is replaced"),
    };
    let tuned = rig.review(&format!("--runbook {runbook} {flags}"));
    tuned.run.exits(0);
    let (before, after) = (&plain.requests[0], &tuned.requests[0]);
    assert_eq!(message(&tuned), message(&plain));
    assert!(after.model() == model && after.effort() != before.effort(), "{}", after.body);
    if after.wire == Wire::Responses {
        assert_eq!(after.body["service_tier"], "priority");
        assert_eq!(
            (&before.body["service_tier"], after.schema()),
            (&Value::Null, Some(&planned["schema"]))
        );
    }
}

fn a_tour_runs_on_every_diff_type(cli: Cli) {
    runs_on_every_diff_type(cli, "code_tour");
}

fn a_tour_s_message_ignores_the_model(cli: Cli) {
    sends_one_message_whatever_the_settings(cli, "code_tour");
}

#[test]
#[ignore = "live: needs Claude Code"]
fn claude_review_runs_on_every_diff_type_with_one_message() {
    runs_on_every_diff_type(Cli::Claude, "claude_review");
    sends_one_message_whatever_the_settings(Cli::Claude, "claude_review");
}

#[test]
#[ignore = "live: needs Codex"]
fn codex_review_runs_on_every_diff_type_with_one_message() {
    runs_on_every_diff_type(Cli::Codex, "codex_review");
    sends_one_message_whatever_the_settings(Cli::Codex, "codex_review");
}

#[test]
#[ignore = "live: needs Claude Code and Codex"]
fn an_agent_s_finding_keeps_its_own_severity_and_is_published_and_blocks_as_ours() {
    for (cli, runbook, field, grade, ours) in [
        (Cli::Claude, "claude_review", "severity", json!("important"), "HIGH"),
        (Cli::Codex, "codex_review", "priority", json!(0), "CRITICAL"),
    ] {
        let (rig, forge) = layered(cli);
        let mut answer = answer(runbook);
        answer["findings"][0][field] = grade.clone();
        rig.script([Turn::answer(answer)]);
        rig.review(&format!("--runbook {runbook} --pr {} --publish", forge.url())).run.exits(1);
        assert_eq!(rig.project.records()[0]["output"]["findings"][0][field], grade);
        let comments = forge.comments();
        let inline = comments.iter().find(|comment| comment.place.is_some()).unwrap();
        let place = inline.place.as_ref().unwrap();
        assert_eq!((place.path.as_str(), place.line), ("cart.py", 3));
        assert!(inline.body.contains(ours) && inline.body.contains("by zero"), "{}", inline.body);
    }
}

#[test]
#[ignore = "live: needs Codex"]
fn a_message_too_long_for_an_argument_goes_by_stdin() {
    let rig = Rig::new(Cli::Codex);
    let notes = "word ".repeat(60_000) + "end";
    let file = rig.write_home("notes.md", &notes);
    rig.script([Turn::answer(answer("codex_review"))]);
    let seen = rig.review(&format!("--runbook codex_review --context-file notes={file}"));
    seen.run.exits(0);
    assert!(message(&seen).contains(&notes));
}
