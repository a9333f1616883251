//! Runs that are stopped or killed, and many runs at once.

use std::process::{Child, Command};
use std::time::Duration;

use junior_testkit::http::wait_until;
use junior_testkit::model_server::{ModelServer, Turn};

use crate::project::{Project, Run, division_by_zero, review};

fn signal(child: &Child, name: &str) {
    assert!(Command::new("kill").args([name, &child.id().to_string()]).status().unwrap().success());
}

/// Everything of the repository that a run must leave alone.
fn state(project: &Project) -> (Vec<u8>, String, String) {
    let index = std::fs::read(project.path().join(".git/index")).unwrap();
    let status = project.git(&["--no-optional-locks", "status", "--porcelain", "--branch"]);
    (index, status, project.git(&["count-objects"]) + &project.git(&["show-ref"]))
}

#[test]
fn a_signal_ends_the_run_with_the_shells_status_and_no_result() {
    for (name, status) in [("-INT", 130), ("-TERM", 143)] {
        let server = ModelServer::scripted([Turn::hang()]);
        let project = Project::with_change().served_by(&server);
        let child = project.spawn("run");
        wait_until("the calls are under way", || !server.requests().is_empty());
        signal(&child, name);
        let run = Run::from(child.wait_with_output().unwrap());
        assert_eq!(run.exits(status).says("interrupted").stdout, "");
        assert!(project.records().is_empty());
    }
}

#[test]
fn fifty_runs_at_once_each_keep_their_record_and_leave_the_repository_alone() {
    let server = ModelServer::answering(review("comment", &[division_by_zero("low")]));
    let project = Project::with_change().served_by(&server);
    project.write("new.py", "x = 1\n").write("README.md", "Edited.\n");
    let before = state(&project);
    let children: Vec<Child> =
        (0..50).map(|_| project.spawn("run --source since-base --passes 2")).collect();
    for child in children {
        let run = Run::from(child.wait_with_output().unwrap());
        assert!(!run.exits(0).says("3 files").stderr.contains("warning"), "{run}");
    }
    assert_eq!(project.records().len(), 50);
    assert_eq!(state(&project), before);
}

#[test]
fn records_that_git_does_not_ignore_yet_are_no_change() {
    let server = ModelServer::answering(review("comment", &[]));
    let project = Project::with_change().served_by(&server);
    project.write(".junior/output/.gitignore", "").write(".junior/output/earlier.json", "{}\n");
    project.junior("run --source since-base").exits(0).says(": 1 file,");
    assert_eq!(project.git(&["status", "--porcelain"]), "");
}

/// The kills are spread over the length of one run, whatever that is on this machine.
#[test]
fn a_kill_at_any_moment_damages_no_record_cache_or_repository() {
    const KILLS: u32 = 40;
    let server = ModelServer::answering(review("comment", &[division_by_zero("low")]));
    let project = Project::with_change().served_by(&server);
    project.write("new.py", "x = 1\n");
    let before = state(&project);
    let run = |number: u32| format!("run --source since-base --passes 2 --context number={number}");
    let started = std::time::Instant::now();
    project.junior(&run(KILLS)).exits(0);
    let length = started.elapsed().min(Duration::from_millis(200));

    for number in 0..KILLS {
        let mut child = project.spawn(&run(number));
        std::thread::sleep(length * number / (KILLS - 8));
        child.kill().unwrap();
        child.wait().unwrap();
        let again = project.junior(&run(number));
        assert!(!again.exits(0).stderr.contains("warning"), "{again}");
    }
    assert!(project.records().iter().all(|record| record["summary"]["findings"] == 1));
    assert_eq!(state(&project), before);
}
