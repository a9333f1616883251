//! A change cannot steer its own review. Each guard is compared with `--trust-change`, under which
//! the same change does steer it.
#![cfg(unix)]

mod dismissals;
mod exemptions;
mod in_ci;
mod own_machine;
mod project_rules;
mod pull_requests;

use crate::project::{CART, Project};

/// `main` holds these files, and the branch `feature` has added the cart.
fn branched_from(files: &[(&str, &str)]) -> Project {
    let project = Project::new();
    for (path, text) in files {
        project.write(path, text);
    }
    project.write("README.md", "A shop.\n").commit("Start the shop");
    project.branch("feature").write("cart.py", CART).commit("Add the cart");
    project
}

/// The system prompt of a dry run. The message is left out, because it shows the change's files as
/// a diff.
fn prompt(project: &Project, flags: &str) -> String {
    let request = project.junior(&format!("dry-run --format json {flags}")).exits(0).json();
    request["system_prompt"].as_str().unwrap_or_default().to_owned()
}

/// A command that leaves a trace, for [`has_run`].
const TRACE: &str = "touch \"$HOME/ran\"; echo x";

fn has_run(project: &Project) -> bool {
    std::fs::remove_file(project.home().join("ran")).is_ok()
}
