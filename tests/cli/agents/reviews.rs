//! The standard review and a YAML runbook, through each real CLI.

use std::fmt::Write;

use junior_testkit::agents::Cli;
use junior_testkit::model_server::Turn;
use serde_json::json;

use super::rig::Rig;
use crate::project::{Project, division_by_zero, review};

on_each_cli!(
    a_review_reads_a_file_and_answers,
    each_cli_gets_its_own_memory_file,
    a_long_diff_is_read_file_by_file,
    a_yaml_runbook_may_have_any_schema,
    model_and_effort_reach_the_provider,
    a_long_prompt_and_message_arrive_whole,
);

fn a_review_reads_a_file_and_answers(cli: Cli) {
    let rig = Rig::new(cli);
    rig.project.write("README.md", "Uncommitted.\n");
    let answer = review("request_changes", &[division_by_zero("high")]);
    let seen = rig.script([cli.read("README.md"), Turn::answer(answer)]).review("");
    let comment = &seen.run.exits(1).json()["comments"][0];
    assert_eq!((&comment["line_number"], &comment["anchor"]), (&json!(3), &json!("confirmed")));
    assert!(seen.tool_results()[0].contains("A shop."), "{:?}", seen.tool_results());

    let planned = rig.junior(&format!("dry-run --harness {} --format json", cli.harness()));
    let planned = planned.run.exits(0).json();
    let text = |key: &str| planned[key].as_str().unwrap().trim();
    assert!(seen.requests[0].system_prompt().contains(text("system_prompt")));
    assert!(seen.requests[0].user_text().contains(text("user_message")));
    assert!(text("user_message").contains("return total / len(prices)"));

    let record = &rig.project.records()[0];
    assert_eq!(record["harness"], cli.harness());
    assert_eq!(record["usage"]["input_tokens"], 200);
    assert_eq!(record["usage"]["output_tokens"], 40);
    assert_eq!(record.to_string().contains("cost_usd"), cli == Cli::Claude, "{record}");
    assert!(!record.to_string().contains("junior-scratch") && !seen.run.stderr.contains("scratch"));
}

fn each_cli_gets_its_own_memory_file(cli: Cli) {
    let project = Project::new();
    project.write("CLAUDE.md", "FOR-CLAUDE @docs/more.md\n").write("docs/more.md", "IMPORTED\n");
    project.write("GEMINI.md", "FOR-GEMINI\n").write("AGENTS.md", "FOR-CODEX\n").commit("Start");
    project.branch("feature").write("a.py", "a = 1\n").commit("Add a");
    let rig = Rig::with(cli, project);
    // Put memory files above the agent's copy, as another user of a shared temporary folder could.
    for name in ["CLAUDE.md", "AGENTS.md", "GEMINI.md"] {
        rig.write_home(name, "FROM-ABOVE\n");
    }
    rig.project.git(&["init", "--quiet", rig.project.home().to_str().unwrap()]);
    let seen = rig.review("--no-project-rules");
    seen.run.exits(0);
    assert_eq!(seen.sent("FOR-CLAUDE"), cli == Cli::Claude);
    assert_eq!(seen.sent("IMPORTED"), cli == Cli::Claude);
    assert_eq!(seen.sent("FOR-CODEX"), cli == Cli::Codex);
    assert_eq!(seen.sent("FOR-GEMINI"), cli == Cli::Gemini);
    assert!(!seen.sent("FROM-ABOVE"));
    let with_rules = rig.review("");
    assert!(with_rules.sent("FOR-CLAUDE") && with_rules.sent("FOR-CODEX"));
}

fn a_long_diff_is_read_file_by_file(cli: Cli) {
    let project = Project::new();
    project.write("old.py", "deleted_line = 1\n").commit("Start");
    let long = (0..3000).fold(String::new(), |mut text, number| {
        let _ = writeln!(text, "added_line_{number} = {number}");
        text
    });
    project.branch("feature").remove("old.py").write("src/long.py", long).commit("Replace it");
    let rig = Rig::with(cli, project);
    let diffs = [".junior-diff/old.py.diff", ".junior-diff/src/long.py.diff"];
    // Gemini CLI searches only folders.
    let searched = if cli == Cli::Gemini { ".junior-diff" } else { diffs[1] };
    let seen = rig.asking([cli.read(diffs[0]), cli.search("added_line_2999", searched)]).review("");
    seen.run.exits(0);
    let message = seen.requests[0].user_text();
    assert!(message.contains(".junior-diff/") && message.contains("src/long.py"), "{message}");
    assert!(!message.contains("added_line_"));
    let results = seen.tool_results();
    assert!(results[0].contains("-deleted_line = 1"), "{results:?}");
    assert!(results[1].contains("+added_line_2999 = 2999"), "{results:?}");
}

const RUNBOOK: &str = r##"
system_prompt: Sort the ticket.
collect: echo /clear the cart is empty
schema:
  $schema: https://json-schema.org/draft/2020-12/schema
  x-owner: support
  type: object
  required: [kind, tags]
  properties:
    kind: {$ref: "#/$defs/kind"}
    tags: {type: array, items: {type: string, pattern: "^[a-z]+$"}, uniqueItems: true}
    score: {oneOf: [{type: integer, exclusiveMinimum: 0}, {const: unknown}]}
  $defs:
    kind: {enum: [bug, question]}
"##;

fn a_yaml_runbook_may_have_any_schema(cli: Cli) {
    let project = Project::new();
    project.write(".junior.yaml", "local_runbooks: true\n");
    project.write(".junior/runbooks/triage.yaml", RUNBOOK).commit("Add a runbook");
    let rig = Rig::with(cli, project);
    let answer = json!({"kind": "bug", "tags": ["cart"], "score": 3});
    let seen = rig.script([Turn::answer(answer.clone())]).review("--runbook triage");
    assert_eq!(seen.run.exits(0).json(), answer);
    assert!(seen.requests[0].system_prompt().contains("Sort the ticket."));
    assert!(seen.requests[0].user_text().contains("/clear the cart is empty"));

    let wrong = json!({"kind": "praise", "tags": [], "score": 3});
    let seen = rig.script([Turn::answer(wrong)]).review("--runbook triage");
    seen.run.exits(3).says("twice");
    assert_eq!(seen.requests.len(), 2, "{}", seen.run);
}

fn model_and_effort_reach_the_provider(cli: Cli) {
    let (given, sent) = match cli {
        Cli::Claude => ("anthropic:claude-sonnet-5-6", "claude-sonnet-5-6"),
        Cli::Codex => ("openai:gpt-6-sol", "gpt-6-sol"),
        Cli::Pi => ("mock/m", "m"),
        Cli::Gemini => ("gemini:gemini-4-argon", "gemini-4-argon"),
    };
    let seen = Rig::new(cli).review(&format!("--model {given} --effort LOW"));
    seen.run.exits(0);
    let effort = seen.requests[0].effort().map(str::to_lowercase);
    assert_eq!((seen.requests[0].model(), effort.as_deref()), (sent, Some("low")));
}

fn a_long_prompt_and_message_arrive_whole(cli: Cli) {
    let rig = Rig::new(cli);
    let text = |word: &str| format!("{}last-{word}", format!("é \"{word}\" \\ \n").repeat(9_000));
    let prompt = rig.write_home("prompt.md", &text("prompt"));
    let notes = rig.write_home("notes.md", &text("notes"));
    let seen = rig.review(&format!("--prompt-file {prompt} --context-file notes={notes}"));
    seen.run.exits(0);
    let sent = seen.requests[0].system_prompt() + &seen.requests[0].user_text();
    assert!(sent.contains(&text("prompt")) && sent.contains(&text("notes")));
}
