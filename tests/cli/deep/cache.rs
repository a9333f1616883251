//! The cache of model calls.

use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::json;

use super::{file_in, its_fault, one_file_a_part};
use crate::project::Project;

/// Runs a review, and returns the numbers of the files that the model was asked about.
fn asked(project: &Project, server: &ModelServer, flags: &str) -> Vec<usize> {
    let before = server.requests().len();
    project.junior(&format!("run {flags}")).exits(0);
    let mut files: Vec<usize> = server.requests()[before..].iter().map(file_in).collect();
    files.sort_unstable();
    files.dedup();
    files
}

fn entries(project: &Project) -> Vec<std::path::PathBuf> {
    let entries =
        std::fs::read_dir(project.home().join(".cache/junior/calls")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().path()).filter(|path| path.extension().is_some()).collect()
}

#[test]
fn a_rerun_pays_only_for_what_changed() {
    let server = ModelServer::replying(|request| Turn::answer(its_fault(request)));
    let project = one_file_a_part(3, &server);
    let flags = "--source since-base --max-parts 3";
    assert_eq!(asked(&project, &server, flags), [0, 1, 2]);
    assert!(asked(&project, &server, flags).is_empty());
    let records = project.records();
    assert_eq!(
        (&records[0]["output"], &records[1]["usage"]["total_tokens"]),
        (&records[1]["output"], &json!(0))
    );

    project.write("f1.py", project.read("f1.py") + "more = 1\n");
    assert_eq!(asked(&project, &server, flags), [1]);
    for other in ["--no-cache", "--model other", "--effort low", "--prompt Other."] {
        assert_eq!(asked(&project, &server, &format!("{flags} {other}")), [0, 1, 2], "{other}");
    }
}

#[test]
fn a_plain_run_uses_no_cache() {
    let server = ModelServer::replying(|request| Turn::answer(its_fault(request)));
    let project = one_file_a_part(1, &server);
    assert_eq!([asked(&project, &server, ""), asked(&project, &server, "")], [[0], [0]]);
    assert!(entries(&project).is_empty());
}

#[test]
fn an_answer_lapses_when_a_file_that_the_model_read_changes() {
    let server =
        ModelServer::replying(|request| match (file_in(request), request.tool_results().len()) {
            (0, 0) => Turn::tool("read_file", json!({"path": "shared.py"})),
            _ => Turn::answer(its_fault(request)),
        });
    let project = one_file_a_part(2, &server);
    let diff = project.git(&["diff", "main"]);
    let project = project.env("INPUT_TEXT", diff);
    assert_eq!(asked(&project, &server, "--max-parts 2"), [0, 1]);
    assert!(asked(&project, &server, "--max-parts 2").is_empty());
    project.write("shared.py", "LIMIT = 2\n");
    assert_eq!(asked(&project, &server, "--max-parts 2"), [0]);
}

#[test]
fn a_damaged_entry_is_named_and_asked_again() {
    let server = ModelServer::replying(|request| Turn::answer(its_fault(request)));
    let project = one_file_a_part(3, &server);
    asked(&project, &server, "--max-parts 3");
    let entries = entries(&project);
    project.write(&entries[0], "{\"answer\":");
    project.write(&entries[1], project.read(&entries[1]).replace("medium", "low"));

    let run = project.junior("run --max-parts 3");
    assert_eq!(
        (run.exits(0).stderr.matches("is damaged").count(), server.requests().len()),
        (2, 5)
    );
    assert!(asked(&project, &server, "--max-parts 3").is_empty());
}

#[test]
#[cfg(unix)]
fn after_ctrl_c_no_finished_call_is_paid_again() {
    use std::sync::atomic::{AtomicBool, Ordering};

    let has_hung = AtomicBool::new(false);
    let server = ModelServer::replying(move |request| match file_in(request) {
        2 if !has_hung.swap(true, Ordering::SeqCst) => Turn::hang(),
        _ => Turn::answer(its_fault(request)),
    });
    let project = one_file_a_part(3, &server);
    let child = project.spawn("run --max-parts 3");
    junior_testkit::http::wait_until("the calls are under way", || {
        entries(&project).len() == 2 && server.requests().len() == 3
    });
    project.program("kill").args(["-INT", &child.id().to_string()]).status().unwrap();
    crate::project::Run::from(child.wait_with_output().unwrap()).exits(130);
    assert_eq!(asked(&project, &server, "--max-parts 3"), [2]);
}
