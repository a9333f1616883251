//! A project whose user has an agent CLI, and a model server behind it.

use std::ffi::OsString;
use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Stdio;
use std::sync::{Arc, Mutex};

use junior_testkit::agents::Cli;
use junior_testkit::model_server::{ModelRequest, ModelServer, Turn};

use crate::project::{Project, Run, approval};

type SetUp = fn(Cli, &Path, &ModelServer) -> Vec<(OsString, OsString)>;

/// A project that is set up with one real agent CLI, and the scripted model server behind it.
pub(super) struct Rig {
    pub cli: Cli,
    pub project: Project,
    pub server: ModelServer,
    script: Arc<Mutex<Vec<Turn>>>,
}

/// A finished run, and the requests that the model server received during it.
pub(super) struct Seen {
    pub run: Run,
    pub requests: Vec<ModelRequest>,
}

impl Rig {
    pub(super) fn new(cli: Cli) -> Self {
        Self::with(cli, Project::with_change())
    }

    pub(super) fn with(cli: Cli, project: Project) -> Self {
        Self::around(cli, project, Cli::set_up)
    }

    pub(super) fn logged_out(cli: Cli) -> Self {
        Self::around(cli, Project::with_change(), Cli::install)
    }

    fn around(cli: Cli, project: Project, set_up: SetUp) -> Self {
        let script = Arc::new(Mutex::new(vec![Turn::answer(approval())]));
        let turns = Arc::clone(&script);
        let server = ModelServer::replying(move |_| {
            let mut turns = turns.lock().unwrap();
            if turns.len() > 1 { turns.remove(0) } else { turns[0].clone() }
        });
        let variables = set_up(cli, project.home(), &server);
        let project = variables.into_iter().fold(project, |project, (k, v)| project.env(k, v));
        Self { cli, project, server, script }
    }

    pub(super) fn env(self, name: &str, value: &str) -> Self {
        Self { project: self.project.env(name, value), ..self }
    }

    /// Sets what the model says in the next run. The last turn repeats.
    pub(super) fn script(&self, turns: impl IntoIterator<Item = Turn>) -> &Self {
        *self.script.lock().unwrap() = turns.into_iter().collect();
        self
    }

    /// Scripts the model to make these tool calls, and then approve.
    pub(super) fn asking(&self, calls: impl IntoIterator<Item = Turn>) -> &Self {
        self.script(calls.into_iter().chain([Turn::answer(approval())]))
    }

    /// `junior run` on this CLI.
    pub(super) fn review(&self, flags: &str) -> Seen {
        self.junior(&format!("run --harness {} {flags}", self.cli.harness()))
    }

    pub(super) fn junior(&self, arguments: &str) -> Seen {
        let seen = self.watch(|| self.project.junior(arguments));
        assert_eq!(leftovers(&self.project), [""; 0], "{}", seen.run);
        seen
    }

    /// Runs the CLI by itself in the checkout, with none of junior's guards.
    pub(super) fn unguarded(&self, message: &str) -> Seen {
        let arguments: &[&str] = match self.cli {
            Cli::Claude | Cli::Pi => &["-p"],
            Cli::Codex => &["exec", "-"],
            Cli::Gemini => &["--yolo"],
        };
        let temporary = self.project.home().join("unguarded-tmp");
        fs::create_dir_all(&temporary).unwrap();
        let mut command = self.project.program(self.cli.program());
        command.args(arguments).env("TMPDIR", temporary);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let seen = self.watch(|| {
            let mut child = command.spawn().unwrap();
            child.stdin.take().unwrap().write_all(message.as_bytes()).unwrap();
            child.wait_with_output().unwrap().into()
        });
        seen.run.exits(0);
        seen
    }

    pub(super) fn write_home(&self, path: &str, text: &str) -> String {
        let path = self.project.home().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        path.to_str().unwrap().to_owned()
    }

    /// Adds top-level keys and tables to the user's `config.toml`.
    pub(super) fn configure_codex(&self, keys: &str, tables: &str) {
        let old = fs::read_to_string(self.project.home().join(".codex/config.toml")).unwrap();
        self.write_home(".codex/config.toml", &format!("{keys}\n{old}\n{tables}\n"));
    }

    /// Adds top-level keys to the user's settings for Gemini CLI.
    pub(super) fn configure_gemini(&self, keys: &serde_json::Value) {
        let mut settings = junior_testkit::agents::gemini_settings();
        settings.as_object_mut().unwrap().extend(keys.as_object().unwrap().clone());
        self.write_home(".gemini/settings.json", &format!("// Mine.\n{settings:#}"));
    }

    fn watch(&self, run: impl FnOnce() -> Run) -> Seen {
        let earlier = self.server.requests().len();
        let run = run();
        Seen { run, requests: self.server.requests().split_off(earlier) }
    }
}

impl Seen {
    /// Whether this text reached the model in any way.
    pub(super) fn sent(&self, text: &str) -> bool {
        assert!(!self.requests.is_empty(), "the model was never called\n{}", self.run);
        self.requests.iter().any(|request| request.body.to_string().contains(text))
    }

    pub(super) fn tool_results(&self) -> Vec<String> {
        self.requests.last().map(ModelRequest::tool_results).unwrap_or_default()
    }
}

/// What is left in the project's `TMPDIR`.
pub(super) fn leftovers(project: &Project) -> Vec<String> {
    let entries = fs::read_dir(project.temp_dir()).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().to_string_lossy().into_owned()).collect()
}

/// A project whose `PATH` has git and a few tools, and no agent CLI that the machine may have.
pub(crate) fn without_clis(project: Project) -> Project {
    let bin = project.home().join("bin");
    fs::create_dir_all(&bin).unwrap();
    let path = std::env::var_os("PATH").unwrap();
    for tool in ["git", "cat", "env", "sleep"] {
        let found = std::env::split_paths(&path).map(|at| at.join(tool)).find(|at| at.is_file());
        std::os::unix::fs::symlink(found.expect(tool), bin.join(tool)).unwrap();
    }
    project.env("PATH", bin)
}

/// Puts a shell script on the `PATH` of [`without_clis`].
pub(crate) fn install_script(project: &Project, name: &str, body: &str) {
    // A child process writes the file. If this process had it open for writing while another test
    // forked, executing it would fail.
    let path = project.home().join("bin").join(name);
    let mut writer = project.program("/bin/sh");
    writer.args(["-c", r#"printf '#!/bin/sh\n%s\n' "$1" >"$0""#]).arg(&path).arg(body);
    assert!(writer.status().unwrap().success());
    fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
}
