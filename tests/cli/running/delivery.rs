//! Where the result goes, and that a paid answer is never lost.

use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::Value;

use crate::project::{Project, Run, approval, division_by_zero, review};

fn blocking() -> ModelServer {
    ModelServer::answering(review("request_changes", &[division_by_zero("high")]))
}

#[test]
fn stdout_holds_the_result_and_stderr_says_what_is_reviewed() {
    let server = blocking();
    let project = Project::with_change().served_by(&server);
    let run = project.junior("run");
    run.exits(1).says("reviewing ").says("1 file, +7 -0");
    assert_eq!(run.json()["comments"][0]["line_number"], 3);
    assert_eq!(project.junior("-q run").exits(1).stderr, "");
    project.junior("run --verbose").says("debug: recorded in");
    assert_eq!(project.env("LOG_LEVEL", "ERROR").junior("run").stderr, "");
}

#[test]
fn no_change_calls_no_model_and_needs_none() {
    let project = Project::new();
    project.write("a.py", "x = 1\n").commit("Start");
    assert_eq!(project.junior("run").exits(0).says("no changes").stdout, "");
    project.junior("run --format codequality -o ../report.json").exits(0);
    assert_eq!(project.read("../report.json"), "[]\n");
    assert!(project.records().is_empty());
}

#[test]
fn the_output_file_takes_the_place_of_stdout() {
    let server = blocking();
    let project = Project::with_change().served_by(&server);
    assert_eq!(project.junior("run -o out.json").exits(1).stdout, "");
    assert_eq!(
        serde_json::from_str::<Value>(&project.read("out.json")).unwrap()["summary"],
        "Reviewed."
    );
    assert_eq!(
        project.junior("run --publish -o out.md").prints("## Junior Code Review").stdout,
        project.read("out.md")
    );
    assert_eq!(
        project.env("OUTPUT_FILE", "out.json").junior("run -o -").json()["summary"],
        "Reviewed."
    );
}

#[test]
fn an_output_file_that_cannot_be_written_is_found_before_the_call() {
    let server = blocking();
    let project = Project::with_change().served_by(&server);
    for place in ["no/such/folder.json", "."] {
        project.junior(&format!("run -o {place}")).exits(2).says("cannot write").says("hint:");
    }
    assert!(server.requests().is_empty());
}

#[test]
fn a_failed_run_leaves_the_output_file_as_it_was() {
    let server = ModelServer::scripted([Turn::status(401)]);
    let project = Project::with_change().served_by(&server);
    project.write("old.json", "earlier");
    project.junior("run -o old.json").exits(3);
    project.junior("run -o new.json").exits(3);
    assert_eq!(project.read("old.json"), "earlier");
    assert!(!project.path().join("new.json").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn on_a_full_disk_the_answer_goes_somewhere_else() {
    let server = blocking();
    let project = Project::with_change().served_by(&server);
    let run = project.junior("run -o /dev/full");
    assert_eq!(run.exits(3).says("free some disk space").json()["summary"], "Reviewed.");

    let full = std::fs::File::create("/dev/full").unwrap();
    let run = Run::from(project.junior_command("run --no-record").stdout(full).output().unwrap());
    let kept =
        run.exits(3).says("cannot write to `stdout`").stderr.rsplit('`').nth(1).unwrap().to_owned();
    assert!(project.read(kept).contains("An empty list divides by zero."));
}

/// The file size limit is zero, which simulates a full disk.
#[test]
#[cfg(unix)]
fn where_no_file_can_be_written_nothing_is_lost_or_left_half_written() {
    let limited = |project: &Project| {
        let script = "ulimit -f 0; exec \"$0\" run --passes 2";
        Run::from(
            project.program("sh").args(["-c", script, crate::project::JUNIOR]).output().unwrap(),
        )
    };
    let server = blocking();
    let project = Project::with_change().served_by(&server);
    let run = limited(&project);
    assert_eq!(
        run.exits(1).says("not recorded").says("not cached").json()["comments"][0]["agreement"],
        2
    );
    assert_eq!(project.git(&["status", "--porcelain"]), "");
    assert!(!project.junior("run --passes 2").exits(1).stderr.contains("warning"));
    assert_eq!(
        (project.records().len(), project.git(&["status", "--porcelain"])),
        (1, String::new())
    );

    let server = ModelServer::scripted([Turn::cut_short("{\"summary\": \"half of it")]);
    limited(&Project::with_change().served_by(&server)).exits(3).says("half of it");
}

#[test]
fn a_closed_pipe_ends_the_run_quietly() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let run = Run::from(project.junior_command("run -q").stdout(writer).output().unwrap());
    assert_eq!(run.exits(0).stderr, "");
    assert_eq!(project.records().len(), 1);
}

#[test]
fn text_from_a_server_or_a_file_name_gives_no_order_to_a_ci_runner() {
    let server = ModelServer::scripted([Turn::error(400, "no\n::error::forged \u{1b}[2J")]);
    let project = Project::with_change().served_by(&server);
    if cfg!(unix) {
        project.write("x\n::error::forged.lock", "1\n").commit("Add an odd name");
    }
    let run = project.junior("run");
    assert!(!run.exits(3).stderr.lines().any(|line| line.trim_start().starts_with("::")), "{run}");
    assert!(!run.stderr.contains('\u{1b}'));
}
