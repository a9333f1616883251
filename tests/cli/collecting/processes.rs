//! How often git is started.

use junior_base::Environment;
use junior_testkit::model_server::ModelServer;

use crate::project::{Project, finding, review};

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

    let git = Environment::from_process().find_program("git").unwrap();
    let counter = format!("#!/bin/sh\necho >> \"$HOME/count\"\nexec '{}' \"$@\"\n", git.display());
    project.write("../home/bin/git", counter).make_executable("../home/bin/git");
    let bin = project.home().join("bin");
    let project = project.env("PATH", bin);
    let result = project.junior(&format!("run --source {source}")).exits(0).json();
    assert_eq!(result["comments"][files - 1]["anchor"], "confirmed");
    project.read("../home/count").len()
}

#[test]
fn the_number_of_git_processes_does_not_grow_with_the_files() {
    for source in ["auto", "staged", "uncommitted"] {
        let [few, many, more] = [2, 70, 140].map(|files| count(files, source));
        assert!(few <= 8 && many <= few + 1 && more == many, "{source}: {few}, {many}, {more}");
    }
}
