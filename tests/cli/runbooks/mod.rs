//! YAML runbooks. Their commands are written for `sh`.
#![cfg(unix)]

mod commands;
mod examples;
mod finding;
mod schemas;

use std::path::Path;
use std::process::Command;

use junior_testkit::model_server::ModelServer;
use serde_json::json;

use crate::project::{JUNIOR, Project, Run};

/// A project whose chosen runbook, `task`, is this manifest.
fn with_runbook(manifest: &str, server: &ModelServer) -> Project {
    let project = Project::with_change().served_by(server);
    project.write(".junior/runbooks/task/task.yaml", manifest);
    project.env("LOCAL_RUNBOOKS", "true").env("RUNBOOK", "task")
}

pub(crate) fn says_done() -> ModelServer {
    ModelServer::answering(json!({"result": "done"}))
}

/// Runs a script in the project, with `junior` on its path.
pub(crate) fn shell(project: &Project, script: &str) -> Run {
    shell_command(project, script).output().unwrap().into()
}

/// The command that [`shell`] runs.
pub(crate) fn shell_command(project: &Project, script: &str) -> Command {
    let folder = Path::new(JUNIOR).parent().unwrap().to_str().unwrap();
    let script = format!("PATH={}:$PATH\n{script}", shell_words::quote(folder));
    let mut command = project.program("sh");
    command.args(["-ec", &script]);
    command
}
