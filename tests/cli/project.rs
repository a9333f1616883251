//! Runs the binary in a real repository, with a home and an environment of its own.

use std::ffi::{OsStr, OsString};
use std::fmt;
use std::io::Write;
use std::ops::Deref;
use std::path::PathBuf;
use std::process::{Child, Command, Output, Stdio};

use junior_testkit::model_server::ModelServer;
use junior_testkit::repo::Repo;
use serde_json::{Value, json};

pub(crate) const JUNIOR: &str = env!("CARGO_BIN_EXE_junior");

/// What [`Project::with_change`] adds as `cart.py`.
pub(crate) const CART: &str = "\
def average(prices):
    total = sum(prices)
    return total / len(prices)


def find(db, name):
    return db.execute(\"select * from items where name = '\" + name + \"'\")
";

/// A test's repository, with the environment in which the binary runs there.
pub(crate) struct Project {
    repo: Repo,
    variables: Vec<(OsString, OsString)>,
}

impl Project {
    /// A repository on `main`, with no commit yet.
    pub(crate) fn new() -> Self {
        Self::from(Repo::new())
    }

    /// A branch `feature`, one commit ahead of `main`, that adds [`CART`].
    pub(crate) fn with_change() -> Self {
        let project = Self::new();
        project.write("README.md", "A shop.\n").commit("Start the shop");
        project.branch("feature").write("cart.py", CART).commit("Add the cart");
        project
    }

    pub(crate) fn env(mut self, name: impl Into<OsString>, value: impl Into<OsString>) -> Self {
        self.variables.push((name.into(), value.into()));
        self
    }

    /// Reviews through the `api` harness, as model `m` on this server.
    pub(crate) fn served_by(self, server: &ModelServer) -> Self {
        self.env("HARNESS", "api").env("MODEL", "m").env("JUNIOR_BASE_URL", server.url())
    }

    /// Runs junior to its end. `arguments` are split as a shell would split them.
    pub(crate) fn junior(&self, arguments: &str) -> Run {
        self.junior_command(arguments).stdin(Stdio::null()).output().unwrap().into()
    }

    pub(crate) fn junior_with_stdin(&self, arguments: &str, input: impl AsRef<[u8]>) -> Run {
        let mut child = self.spawn(arguments);
        // A run that fails early closes its stdin, so the write may fail.
        let _ = child.stdin.take().unwrap().write_all(input.as_ref());
        child.wait_with_output().unwrap().into()
    }

    /// Starts a run with all three streams piped. `Run::from(child.wait_with_output()..)` ends it.
    pub(crate) fn spawn(&self, arguments: &str) -> Child {
        let mut command = self.junior_command(arguments);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    pub(crate) fn junior_command(&self, arguments: &str) -> Command {
        let mut command = self.program(JUNIOR);
        command.args(shell_words::split(arguments).unwrap());
        command
    }

    /// Any program, in the project and with the environment that junior would get.
    pub(crate) fn program(&self, program: impl AsRef<OsStr>) -> Command {
        std::fs::create_dir_all(self.temp_dir()).unwrap();
        let mut command = self.repo.command(program);
        command.env("TMPDIR", self.temp_dir()).envs(self.variables.iter().cloned());
        command
    }

    /// The run's `TMPDIR`.
    pub(crate) fn temp_dir(&self) -> PathBuf {
        self.home().join("tmp")
    }

    /// The run records, oldest first.
    pub(crate) fn records(&self) -> Vec<Value> {
        let entries = std::fs::read_dir(self.path().join(".junior/output")).into_iter().flatten();
        let mut paths: Vec<PathBuf> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension == "json"));
        paths.sort();
        paths
            .iter()
            .map(|path| serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap())
            .collect()
    }
}

impl From<Repo> for Project {
    fn from(repo: Repo) -> Self {
        Self { repo, variables: Vec::new() }
    }
}

impl Deref for Project {
    type Target = Repo;

    fn deref(&self) -> &Repo {
        &self.repo
    }
}

/// A finished run. Each check prints the whole run when it fails.
pub(crate) struct Run {
    /// The exit status, or -1 if a signal ended the run.
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub(crate) fn exits(&self, status: i32) -> &Self {
        assert_eq!(self.status, status, "{self}");
        self
    }

    /// Checks that stderr holds this text.
    #[track_caller]
    pub(crate) fn says(&self, text: &str) -> &Self {
        assert!(self.stderr.contains(text), "stderr lacks {text:?}\n{self}");
        self
    }

    /// Checks that stdout holds this text.
    #[track_caller]
    pub(crate) fn prints(&self, text: &str) -> &Self {
        assert!(self.stdout.contains(text), "stdout lacks {text:?}\n{self}");
        self
    }

    #[track_caller]
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|error| panic!("stdout is not JSON: {error}\n{self}"))
    }
}

impl From<Output> for Run {
    fn from(output: Output) -> Self {
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            status: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "exit: {}\nstdout:\n{}stderr:\n{}", self.status, self.stdout, self.stderr)
    }
}

/// A model's answer to the standard review.
pub(crate) fn review(recommendation: &str, comments: &[Value]) -> Value {
    json!({"comments": comments, "summary": "Reviewed.", "recommendation": recommendation})
}

pub(crate) fn approval() -> Value {
    review("approve", &[])
}

pub(crate) fn finding(severity: &str, path: &str, line: i64, quote: &str, message: &str) -> Value {
    json!({
        "file_path": path, "line_number": line, "end_line": null, "quote": quote,
        "message": message, "suggestion": null, "replacement": null,
        "category": "bug", "severity": severity, "confidence": null,
    })
}

/// The fault on line 3 of [`CART`].
pub(crate) fn division_by_zero(severity: &str) -> Value {
    finding(severity, "cart.py", 3, "return total / len(prices)", "An empty list divides by zero.")
}

/// The fault on line 7 of [`CART`].
pub(crate) fn sql_injection(severity: &str) -> Value {
    finding(
        severity,
        "cart.py",
        7,
        CART.lines().nth(6).unwrap().trim(),
        "The name is pasted into the SQL text.",
    )
}
