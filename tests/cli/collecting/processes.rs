//! How often git is started, and what waits for it.

use junior_base::Environment;
use junior_testkit::http::wait_until;
use junior_testkit::model_server::ModelServer;

use crate::project::{Project, Run, approval, finding, review};

/// Puts a `git` on `PATH` that runs this line of shell and then the real git.
fn with_git_wrapper(project: Project, line: &str) -> Project {
    let git = Environment::from_process().find_program("git").unwrap();
    let script = format!("#!/bin/sh\n{line}\nexec '{}' \"$@\"\n", git.display());
    project.write("../home/bin/git", script).make_executable("../home/bin/git");
    let bin = project.home().join("bin");
    project.env("PATH", bin)
}

/// Counts the git processes of a whole run that has a finding in each of `files` changed files.
fn count(files: usize, source: &str) -> usize {
    let names: Vec<_> = (0..files).map(|number| format!("folder_{number}/file.py")).collect();
    let findings: Vec<_> =
        names.iter().map(|it| finding("low", it, 1, "x = 2", "Wrong.")).collect();
    let server = ModelServer::answering(review("comment", &findings));
    let project = Project::new().served_by(&server);
    for name in &names {
        project.write(name, "x = 1\n");
    }
    project.commit("Start");
    project.branch("feature");
    for name in &names {
        project.write(name, "x = 2\n").write(format!("{name}.new"), name);
    }
    match source {
        "auto" => drop(project.commit("Change")),
        "staged" => drop(project.stage()),
        _ => {}
    }

    let project = with_git_wrapper(project, r#"echo >> "$HOME/count""#);
    let result = project.junior(&format!("run --source {source}")).exits(0).json();
    assert_eq!(result["comments"][files - 1]["anchor"], "confirmed");
    project.read("../home/count").len()
}

#[test]
fn the_number_of_git_processes_does_not_grow_with_the_files() {
    for source in ["auto", "staged", "uncommitted"] {
        let [few, many, more] = [2, 70, 400].map(|files| count(files, source));
        // Many folders take one more process, and sharing a long diff takes two.
        assert!(few <= 8 && many <= few + 1 && more <= many + 2, "{source}: {few}, {many}, {more}");
    }
}

#[test]
fn the_model_is_asked_while_git_looks_for_uncommitted_work() {
    let server = ModelServer::answering(approval());
    let project = Project::with_change().served_by(&server);
    project.write("cart.py", "unfinished\n");
    let hold = r#"case "$*" in *" status "*)
        while [ -d "$HOME" ] && [ ! -e "$HOME/go" ]; do /bin/sleep 0.05; done;;
    esac"#;
    let project = with_git_wrapper(project, hold);
    let child = project.spawn("run");
    wait_until("the model is asked", || !server.requests().is_empty());
    project.write("../home/go", "");
    let run = Run::from(child.wait_with_output().unwrap());
    run.exits(0).says("uncommitted work in `cart.py` is left out");
}
