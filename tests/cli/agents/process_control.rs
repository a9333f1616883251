//! Agent CLIs that crash or hang. A script stands in, because a real CLI does not do that on
//! request.

use std::process::Child;

use junior_testkit::agents::processes::{await_exit, await_pids, signal};
use serde_json::json;

use super::rig::{install_script, leftovers, without_clis};
use crate::project::{Project, Run, approval};

const HANG: &str = r#"echo scrap >"$TMPDIR/scrap"; sleep 600 & echo $$ $! >"$HOME/pids"; wait"#;

fn with_claude(body: &str) -> Project {
    let project = without_clis(Project::with_change()).env("HARNESS", "claudecode");
    let version = r#"[ "$1" = --version ] && echo 99.0.0 && exit"#;
    install_script(&project, "claude", &format!("{version}\n{body}"));
    project
}

/// Starts a run, waits until it has reached the hanging CLI, and returns it with the CLI's process
/// ids.
fn hung(project: &Project) -> (Child, Vec<u32>) {
    let junior = project.spawn("run");
    let pids = await_pids(&project.home().join("pids"));
    assert!(!leftovers(project).is_empty());
    (junior, pids)
}

#[test]
fn a_timeout_ends_the_cli_and_its_children() {
    let project = with_claude(HANG).env("TIMEOUT", "2");
    project.junior("run").exits(3).says("Claude Code timed out after 2 s").says("llm.timeout");
    await_exit(&await_pids(&project.home().join("pids")));
    assert_eq!(leftovers(&project), [""; 0]);
}

#[test]
fn a_signal_ends_the_cli_and_its_children() {
    for name in ["INT", "TERM"] {
        let project = with_claude(HANG);
        let (junior, pids) = hung(&project);
        signal(junior.id(), name);
        let run = Run::from(junior.wait_with_output().unwrap());
        assert!(run.status >= 130 && run.stdout.is_empty(), "{run}");
        await_exit(&pids);
        assert_eq!(leftovers(&project), [""; 0]);
    }
}

#[test]
fn a_killed_run_leaves_no_child_and_the_next_sweeps_its_files() {
    let project = with_claude(HANG);
    let (mut junior, pids) = hung(&project);
    junior.kill().unwrap();
    junior.wait().unwrap();
    await_exit(&pids);
    assert!(!leftovers(&project).is_empty());

    install_script(&project, "claude", "exit 0");
    project.junior("run").exits(3).says("Claude Code ended without an answer");
    assert_eq!(leftovers(&project), [""; 0]);
}

#[test]
fn a_crash_is_named_with_its_last_words() {
    let project =
        with_claude(r#"echo '{"type": "resu'; echo "panic in $PWD/cart.py" >&2; exit 134"#);
    let run = project.junior("run");
    run.exits(3).says("Claude Code failed with exit status 134: panic in cart.py\n");
    run.says("hint: check that `claude` works by itself");
    with_claude("kill -s KILL $$").junior("run").exits(3).says("Claude Code was killed");
    assert_eq!(leftovers(&project), [""; 0]);
}

#[test]
fn an_answer_stands_though_the_cli_then_crashes() {
    let result = json!({"type": "result", "is_error": false, "structured_output": approval()});
    let run = with_claude(&format!("echo '{result}'; exit 139")).junior("run");
    assert_eq!(run.exits(0).json()["recommendation"], "approve");
}

#[test]
fn an_unreadable_event_is_an_error_and_an_earlier_message_is_not_the_answer() {
    let message = |item| json!({"type": "item.completed", "item": item});
    let draft = message(json!({"type": "agent_message", "text": approval().to_string()}));
    let (last, end) =
        (message(json!({"type": "agent_message"})), json!({"type": "turn.completed"}));
    let project = without_clis(Project::with_change());
    let script = format!(
        "case \"$*\" in --version) echo 9.0.0;; *'mcp list'*) echo '[]';; \
         *) echo '{draft}'; echo '{last}'; echo '{end}';; esac"
    );
    install_script(&project, "codex", &script);
    project.junior("run --harness codex").exits(3).says("cannot read: missing field `text`");
}

#[test]
fn a_cli_that_cannot_even_say_its_version_is_to_be_installed_again() {
    let project = without_clis(Project::with_change());
    install_script(&project, "pi", "echo 'SyntaxError: Unexpected token' >&2; exit 1");
    project.junior("run --harness pi").exits(3).says("SyntaxError").says("Node 22.19 or later");
}
