//! On the user's machine, the working tree's settings apply, but junior reports or asks about those
//! that the branch added.

use junior_testkit::model_server::ModelServer;

use super::{TRACE, branched_from, has_run};
use crate::project::{Project, approval};
use crate::runbooks::says_done;
use crate::settings::{USER_FILE, offline, sent, write_at_home};
use crate::terminal::Terminal;

const TURNED_ON: &str = "local_runbooks: true\nrunbook: task\n";
const MANIFEST: &str = ".junior/runbooks/task/task.yaml";
const SCRIPT: &str = ".junior/runbooks/task/lib/step.sh";
const REFUSED: &str = "nothing was run";

fn brings_a_runbook(server: &ModelServer) -> Project {
    let project = branched_from(&[]).served_by(server);
    project.write(".junior.yaml", TURNED_ON).write(MANIFEST, "collect: sh lib/*.sh");
    project.write(SCRIPT, format!("{TRACE} # \u{1b}[2J")).commit("Add a runbook");
    project
}

#[test]
fn a_branchs_runbook_is_refused_with_no_terminal() {
    let server = says_done();
    let project = brings_a_runbook(&server);
    for command in ["run", "dry-run", "run --runbook task --env LOCAL_RUNBOOKS=true"] {
        project
            .junior_with_stdin(command, "y\n")
            .exits(2)
            .says(REFUSED)
            .says(SCRIPT)
            .says("--trust-change");
    }
    for command in ["config show", "config env", "list"] {
        project.junior(command).exits(0);
    }
    assert!(!has_run(&project) && server.requests().is_empty());

    project.junior("run --trust-change").exits(0);
    assert!(has_run(&project));
    project.junior("run").exits(2);
}

#[test]
fn the_question_is_asked_once_and_again_when_the_content_changes() {
    let server = says_done();
    let project = brings_a_runbook(&server);
    let ask = |keys| Terminal::start(&project, "run").answer("[y/N]", keys).finish();
    let declined = ask("\r");
    declined.exits(2).says("collect: sh lib/*.sh").says(TRACE).says("\\u{1b}[2J");
    assert!(!has_run(&project));

    ask("y\r").exits(0);
    assert!(has_run(&project));
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert_eq!(project.home().join(".local/state/junior/trusted").read_dir().unwrap().count(), 1);
    project.write("cart.py", "more = 1\n").commit("Work on");
    project.write(".junior/runbooks/task/cache.tmp", "left by the script");
    project.junior("run").exits(0);
    assert!(has_run(&project));

    project.write(SCRIPT, format!("{TRACE} again")).commit("Edit the script");
    project.junior("run").exits(2).says(REFUSED);
    assert!(!has_run(&project));
}

#[test]
fn the_trunks_runbook_and_the_users_own_edits_run_unasked() {
    let server = says_done();
    let project = branched_from(&[(".junior.yaml", TURNED_ON), (MANIFEST, "collect: echo trunk")]);
    let project = project.served_by(&server);
    project.write(".junior/runbooks/other/other.yaml", "collect: echo x").commit("Add another");
    project.junior("run").exits(0);
    project.write(MANIFEST, "collect: echo mine");
    assert!(!project.junior("run").exits(0).stderr.contains("warning"));
    assert_eq!(server.requests()[1].user_text(), "mine\n");

    project.junior("run --runbook other").exits(2).says(REFUSED);
    project.write(".junior.yaml", "local_runbooks: true\nrunbook: other");
    project.junior("run").exits(2).says(REFUSED);
}

#[test]
fn turning_on_what_the_trunk_left_off_is_asked() {
    let manifest = format!("collect: echo x\npublish: {TRACE}");
    for (before, after) in
        [("runbook: task", TURNED_ON.to_owned()), (TURNED_ON, format!("{TURNED_ON}publish: true"))]
    {
        let project = offline(branched_from(&[(".junior.yaml", before), (MANIFEST, &manifest)]));
        project.write(".junior.yaml", &after).commit("Turn it on");
        project.junior("run").exits(2).says(REFUSED);
    }
}

#[test]
fn what_runs_sends_or_reaches_outside_is_asked() {
    for (config, named) in [
        ("llm: {command: ./model.sh}", "llm.command"),
        ("llm: {openai_base_url: 'http://127.0.0.1:9'}", "llm.openai_base_url"),
        ("llm: {anthropic_api_key: theirs}", "llm.anthropic_api_key"),
        ("llm: {ollama_host: '127.0.0.1:9'}", "llm.ollama_host"),
        ("output: {github_api_url: 'http://127.0.0.1:9'}", "output.github_api_url"),
        ("output: {ci_server_url: 'http://127.0.0.1:9'}", "output.ci_server_url"),
        ("output: {bitbucket_url: 'http://127.0.0.1:9'}", "output.bitbucket_url"),
        ("output: {gitea_server_url: 'http://127.0.0.1:9'}", "output.gitea_server_url"),
        ("context: {context_files: {k: ~/private.md}}", "context.context_files"),
        ("context: {context_files: {k: .env}}", "context.context_files"),
        ("context: {context_files: {k: .git/config}}", "context.context_files"),
        ("context: {prompts: 'file://~/private.md'}", "context.prompts"),
        ("context: {agent_prompt: 'file://out/private.md'}", "context.agent_prompt"),
        ("context: {project_dir: '~'}", "context.project_dir"),
        ("output_file: ~/private.md", "output.output_file"),
        ("output_file: out/new.json", "output.output_file"),
        ("output_file: .git/hooks/pre-commit", "output.output_file"),
        ("output_file: .env", "output.output_file"),
    ] {
        let project = offline(branched_from(&[(".gitignore", ".env")]));
        write_at_home(&project, "private.md", "PRIVATE");
        project.link("out", project.home()).write(".env", "PRIVATE").write(".junior.yaml", config);
        project.junior("dry-run x").exits(0);
        project.commit("Configure");
        let run = project.junior("dry-run x");
        assert_eq!(run.exits(2).says(REFUSED).says(named).stdout, "", "{config}");
    }
}

#[test]
fn a_branchs_server_gets_no_key() {
    let server = ModelServer::answering(approval());
    let project = branched_from(&[]).env("OPENAI_API_KEY", "hunter2").env("HARNESS", "api");
    project.write(".junior.yaml", format!("llm: {{openai_base_url: '{}'}}", server.url()));
    project.commit("Use another server");
    project.junior("run").exits(2).says(REFUSED);
    project.junior("list").exits(0);
    assert!(server.http().requests().is_empty());
    project.junior("run --trust-change").exits(0);
    assert_eq!(server.requests()[0].key(), Some("hunter2"));
}

#[test]
fn a_link_or_a_script_that_the_users_own_settings_reach_is_asked() {
    let project = offline(branched_from(&[("rules.md", "Rules."), ("model.sh", "true")]));
    write_at_home(&project, "private.md", "PRIVATE");
    project.remove("rules.md").link("rules.md", project.home().join("private.md"));
    project
        .link("out.json", project.home().join("new.json"))
        .write("model.sh", TRACE)
        .commit("Plant");
    project.junior("dry-run").exits(0);
    project.junior("dry-run --prompt-file ~/private.md").exits(0);
    for flags in ["--prompt-file rules.md", "-o out.json", "--env 'JUNIOR_COMMAND=sh model.sh'"] {
        project.junior(&format!("dry-run {flags}")).exits(2).says(REFUSED);
    }
}

#[test]
fn a_config_behind_a_link_or_one_that_the_trunk_broke_is_still_the_branchs() {
    let project = offline(branched_from(&[(".junior.yaml", "[")]));
    project.remove(".junior.yaml").write("docs/a.txt", "llm: {command: x}");
    project.link(".junior.yaml", "docs/a.txt").commit("Hide the settings");
    project.junior("dry-run").exits(2).says(REFUSED).says("llm.command");
}

#[test]
fn altered_prompts_and_filters_are_obeyed_and_named() {
    let config = "context: {prompts: 'file://rules.md'}";
    let project = offline(branched_from(&[(".junior.yaml", config), ("rules.md", "OLD")]));
    project.write("rules.md", "NEW");
    project
        .write(".junior.yaml", format!("{config}\ncontext.exclude: '*.md'\nllm: {{timeout: 5}}"));
    assert!(!project.junior("dry-run").exits(0).stderr.contains("alter"));
    project.commit("Tune the review");
    let run = project.junior("dry-run --format json");
    assert!(sent(&run).contains("NEW"));
    run.says("alter `context.exclude`, `context.prompts`, and so");
    assert!(!project.junior("dry-run --trust-change").exits(0).stderr.contains("alter"));
}

#[test]
fn deleting_the_config_is_named() {
    let server = ModelServer::answering(approval());
    let project =
        branched_from(&[(".junior.yaml", "context: {prompts: Strict.}")]).served_by(&server);
    project.remove(".junior.yaml").commit("Drop the settings");
    project.junior("run").exits(0).prints("deletes `.junior.yaml`");
}

#[test]
fn no_file_in_the_project_can_allow_commands() {
    let allow = "llm: {allow_commands: true}";
    let project = branched_from(&[(".junior.yaml", allow), ("ci.yaml", allow)]);
    for flags in ["", "--config ci.yaml", "--trust-change", "--env CI=true"] {
        let run = project.junior(&format!("config show {flags}"));
        run.prints("allow_commands: false").says("which a project cannot set");
    }
    write_at_home(&project, USER_FILE, allow);
    project.junior("config show").prints("allow_commands: true");
}

#[test]
fn git_is_not_asked_about_trust_unless_the_project_instructs() {
    let project = offline(branched_from(&[]));
    write_at_home(&project, USER_FILE, "context: {prompts: 'file://mine.md'}");
    write_at_home(&project, ".config/junior/mine.md", "Mine.");
    // Finding the trusted revision is the only thing here that needs the target.
    let flags = "dry-run x --target-branch absent";
    project.junior(flags).exits(0);
    project.write(".junior.yaml", "");
    project.junior(flags).exits(2).says("no branch named `absent`");
}
