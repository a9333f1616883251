//! Runs the fenced blocks of a page, in order.
//!
//! A `yaml` block is saved as the file that its first line names. An `sh` block is run, and must
//! exit 0. Each line of a `text` block must be in what the last `sh` block printed.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::Stdio;

use junior_testkit::serve::send;
use serde_json::{Value, json};

use super::scenes::Scene;
use crate::project::{Project, Run};
use crate::runbooks::{shell, shell_command};

pub(super) fn run_blocks(page: &str, scene: &Scene) {
    let page = scene.fill_in(page);
    let project = &scene.project;
    let mut last: Option<Run> = None;
    // Each block has its own shell, which first repeats the earlier blocks' `cd` and `export`.
    let mut earlier = String::new();
    for block in page.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            ("yaml", text) => {
                project.write(text.lines().next().unwrap().strip_prefix("# ").unwrap(), text);
            }
            ("sh", script) => {
                let run = last.insert(run_script(project, &format!("{earlier}{script}")));
                assert!(!run.exits(0).stdout.contains("warning: ignoring"), "{run}");
                let lasts = |line: &&str| line.starts_with("cd ") || line.starts_with("export ");
                earlier.extend(script.split_inclusive('\n').filter(lasts));
            }
            ("text", lines) => {
                for line in lines.lines() {
                    last.as_ref().unwrap().prints(line);
                }
            }
            (language, _) => panic!("a `{language}` block is not run"),
        }
    }
    assert!(last.is_some(), "the page has no command");
}

/// Runs a script with both of its streams in `stdout`, and ends the commands that wait for a user.
/// It approves on the page of `junior ui`. It asks `junior serve` for its health, and then stops it.
fn run_script(project: &Project, script: &str) -> Run {
    // The trap lets the shell outlive the signal that stops its command.
    let mut command = shell_command(project, &format!("exec 2>&1\ntrap : TERM\n{script}"));
    command.stdin(Stdio::null()).stdout(Stdio::piped()).process_group(0);
    let mut child = command.spawn().unwrap();
    let (mut stdout, mut answers) = (String::new(), Vec::new());
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let stop = || shell(project, &format!("kill -s TERM -- -{}", child.id()));
    for line in lines.map(Result::unwrap) {
        stdout.extend([&line, "\n"]);
        let log_entry: Value = serde_json::from_str(&line).unwrap_or_default();
        if let Some((_, address)) = line.split_once("the review page is at http://") {
            let status = approve(address);
            if status != Some(200) {
                stop();
            }
            answers.push(status);
        } else if let Some(address) = log_entry["address"].as_str() {
            answers.push(send(address, "GET /healthz", &[], b"").ok().map(|(status, _)| status));
            stop();
        }
    }
    let status = child.wait().unwrap().code().unwrap_or(-1);
    let run = Run { status, stdout, stderr: String::new() };
    assert!(answers.iter().all(|it| *it == Some(200)), "the servers answered {answers:?}\n{run}");
    run
}

/// Presses `Approve` on the page at `HOST/TOKEN/`, and returns the HTTP status.
fn approve(address: &str) -> Option<u16> {
    let (host, token) = address.trim_end_matches('/').split_once('/')?;
    let headers = [("Content-Type", "application/json".to_owned())];
    let body = json!({"ending": "approve", "undecided": true}).to_string();
    let answer = send(host, &format!("POST /{token}/api/finish"), &headers, body.as_bytes());
    answer.ok().map(|(status, _)| status)
}
