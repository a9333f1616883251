//! The system prompt and the user message, the size budget and masking.

use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::{Value, json};

use crate::project::{Project, approval};

fn source(name: &str, lines: usize) -> String {
    (0..lines).map(|line| format!("{name}_{line} = compute({line})\n")).collect::<Vec<_>>().concat()
}

fn left_out(result: &Value) -> Vec<&str> {
    result["not_reviewed"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| file["path"].as_str().unwrap())
        .collect()
}

#[test]
fn dry_run_shows_exactly_what_run_sends() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    std::fs::write(project.home().join("style.md"), "---\nname: style\n---\nMind the style.\n")
        .unwrap();
    let flags = "--prompt First. --prompt builtin:security --prompt-file ~/style.md --context ticket=SHOP-12";

    let shown = project.junior(&format!("dry-run --format json {flags}")).exits(0).json();
    let text = project.junior(&format!("dry-run {flags}"));
    assert!(server.requests().is_empty() && project.records().is_empty());

    project.junior(&format!("run {flags}")).exits(0);
    let sent = &server.requests()[0];
    assert_eq!(shown["system_prompt"], sent.system_prompt());
    assert_eq!(shown["user_message"], sent.user_text());
    assert_eq!(Some(&shown["schema"]), sent.schema());
    text.exits(0)
        .prints(&sent.system_prompt())
        .prints(&sent.user_text())
        .prints("added")
        .prints("about ");

    let prompt = sent.system_prompt();
    let order = [
        "You are a senior",
        "First.",
        "Look hardest at security",
        "Mind the style.",
        "## How to review",
    ];
    assert!(order.map(|part| prompt.find(part).unwrap()).is_sorted());
    assert!(!prompt.contains("name: "));
}

#[test]
fn the_message_of_a_small_branch() {
    let project = Project::with_change().env("CI_MERGE_REQUEST_TITLE", "A cart");
    project.write("AGENTS.md", "Never inlined.").write(".git/info/exclude", "AGENTS.md\n");
    let shown = project
        .junior("dry-run --format json --harness api --model ollama:m --context ticket=SHOP-12");
    insta::assert_snapshot!(shown.exits(0).json()["user_message"].as_str().unwrap());
}

#[test]
fn the_system_prompt_is_the_same_for_any_change() {
    let project = Project::with_change().env("MODEL", "ollama:m");
    let branch = project.junior("dry-run --format json").json();
    project.write("other.py", "x = 1\n");
    let uncommitted = project.junior("dry-run --format json --source uncommitted").json();
    assert_ne!(branch["user_message"], uncommitted["user_message"]);
    assert_eq!(branch["system_prompt"], uncommitted["system_prompt"]);
}

#[test]
fn a_large_lock_file_does_not_crowd_out_the_source() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    project
        .write("package-lock.json", source("locked", 22_000))
        .write("src/pay.py", "paid = True\n")
        .commit("Pay");
    let run = project.junior("run");
    run.exits(0).says("not reviewed (lock file): `package-lock.json`");
    assert_eq!(
        (left_out(&run.json()), &run.json()["recommendation"]),
        (vec!["package-lock.json"], &json!("approve"))
    );
    let message = server.requests()[0].user_text();
    assert!(message.contains("+paid = True") && !message.contains("locked_1"));
}

#[test]
fn a_review_that_was_cut_never_approves_and_names_the_rest() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    let names: Vec<String> = (0..10).map(|number| format!("module{number}")).collect();
    for name in &names {
        project.write(format!("{name}.py"), source(name, 1800));
    }
    project.commit("Add half a megabyte");

    let run = project.junior("run");
    run.exits(0).says("`--max-parts 4` would cover it, at about ");
    let (result, message) = (run.json(), server.requests()[0].user_text());
    assert_eq!(result["recommendation"], "comment");
    assert!(message.contains("truncated") && message.len() < 203_000);
    for name in &names {
        let (was_sent, path) = (message.contains(&format!("+{name}_1799 ")), format!("{name}.py"));
        assert_ne!(was_sent, left_out(&result).contains(&path.as_str()), "{name}");
        assert_ne!(was_sent, run.stderr.contains(&path), "{name}");
    }
    project.junior("run --fail-on-incomplete").exits(1);
    project.junior("run --publish").exits(0).prints("module9.py");
    assert_eq!(
        project.junior("run --fail-on-incomplete --max-parts 4").exits(0).json()["recommendation"],
        "approve"
    );
}

#[test]
fn with_every_file_left_out_no_model_is_called_and_nothing_is_approved() {
    let server = ModelServer::answering(approval());
    let result =
        Project::with_change().served_by(&server).junior("run --exclude '*.py'").exits(0).json();
    assert_eq!(
        (left_out(&result), &result["recommendation"]),
        (vec!["cart.py"], &json!("comment"))
    );
    assert!(server.requests().is_empty());
}

#[test]
fn secrets_reach_neither_the_model_nor_the_disk() {
    let token = ["ghp", "_", &"A1b2C3d4E5f6".repeat(3)].concat();
    let own_key = "an-unremarkable-key-of-ours";
    let server = ModelServer::scripted([
        Turn::tools([
            ("read_file", json!({"path": "keys.py"})),
            ("grep", json!({"pattern": "postgres|OURS"})),
        ]),
        Turn::answer(
            json!({"comments": [], "summary": format!("{token} {own_key}"), "recommendation": "comment"}),
        ),
    ]);
    let project = Project::with_change().served_by(&server).env("ANTHROPIC_API_KEY", own_key);
    let keys = format!(
        "TOKEN = \"{token}\"\nDB = \"postgres://shop:hunter2pw@db/shop\"\nOURS = [\"{own_key}\"]\nlast = 1\n"
    );
    project.write("keys.py", keys).commit(&format!("Use {token}"));

    let run = project.junior(&format!("run -v --context note={token} --prompt {token}"));
    run.exits(0);
    project.junior("dry-run -o saved.json").exits(0);
    let sent = server.requests().last().unwrap().body.to_string();
    assert!(
        sent.contains("+TOKEN = ") && sent.contains("github-token") && sent.contains("@db/shop")
    );
    assert_eq!(server.requests().last().unwrap().tool_results().len(), 2);
    for text in
        [sent, run.to_string(), project.records()[0].to_string(), project.read("saved.json")]
    {
        assert!(
            [token.as_str(), "hunter2pw", own_key].iter().all(|secret| !text.contains(secret)),
            "{text}"
        );
    }
}

#[test]
fn input_that_is_no_diff_is_reviewed_as_text_anywhere() {
    let server = ModelServer::answering(approval());
    let project = Project::from(junior_testkit::repo::Repo::without_git()).served_by(&server);
    project.junior("run 'eval(request.body)'").exits(0).says("as text: 1 line");
    assert!(server.requests()[0].user_text().contains("```untrusted\neval(request.body)\n```"));
    project.junior("run").exits(2).says("is not in a git repository").says("hint:");
}

#[test]
fn a_missing_prompt_file_is_named() {
    Project::with_change()
        .junior("dry-run --prompt-file nowhere.md")
        .exits(2)
        .says("nowhere.md")
        .says("hint:");
}

/// Counts the rules, schema, tool definitions and framing, with the tokenizer of OpenAI's current
/// models.
#[test]
fn a_review_adds_under_2000_tokens_to_the_users_own() {
    let tokenizer = tiktoken_rs::o200k_base().unwrap();
    let count = |text: &str| tokenizer.encode_ordinary(text).len();
    for profile in ["focused", "thorough"] {
        let server = ModelServer::answering(approval());
        let project = Project::with_change().served_by(&server);
        project.junior(&format!("run --profile {profile}")).exits(0);
        let sent = &server.requests()[0];
        assert_eq!(sent.tools().len(), 3);

        let (schema, tools) = (sent.schema().unwrap().to_string(), sent.body["tools"].to_string());
        let parts =
            [sent.system_prompt(), schema, tools, sent.user_text()].map(|part| count(&part));
        let added = parts.iter().sum::<usize>() - count(crate::project::CART);
        assert!((500..2000).contains(&added), "{added} tokens, of {parts:?}");
        println!("{profile}: {added} tokens, of {parts:?}");
    }
}
