//! A fake's git repository. Git's HTTP backend serves it, and its diffs validate comment positions.

use std::io::Write;
use std::process::Stdio;

use crate::forge::read_response;
use crate::http::{Request, Response};
use crate::repo::Repo;

/// The bare repository behind a fake forge.
pub(super) struct Hosted(Repo);

/// The pull request after one push.
pub(super) struct Version {
    /// The merge base.
    pub(super) base: String,
    /// The target's tip.
    pub(super) start: String,
    pub(super) head: String,
    pub(super) files: Vec<File>,
}

/// One file of the pull request's diff.
#[derive(Default)]
pub(super) struct File {
    pub(super) old_path: String,
    pub(super) path: String,
    pub(super) rows: Vec<Row>,
}

/// A line of the diff. An added line has no old number, and a removed line has no new number.
#[derive(Clone, Copy)]
pub(super) struct Row {
    pub(super) hunk: usize,
    pub(super) old: Option<u32>,
    pub(super) new: Option<u32>,
}

impl Hosted {
    pub(super) fn new() -> Self {
        let repo = Repo::without_git();
        repo.git(&["init", "--quiet", "--bare", "--template=", "--initial-branch=main"]);
        Self(repo)
    }

    /// Fetches a push from `from`, and returns the pull request's new version. The head is stored
    /// only under `head_ref`, as a fork's would be.
    pub(super) fn take(&self, from: &Repo, target: &str, head_ref: &str) -> Version {
        let (url, head) = (from.url(), format!("+feature:{head_ref}"));
        self.0.git(&["fetch", "--quiet", "--no-auto-gc", &url, "+main:refs/heads/main", &head]);
        if target != "main" {
            self.take_branch(from, target);
        }
        let range = format!("{target}...{head_ref}");
        let ends = self.0.git(&["rev-parse", &range]);
        let [head, start, base] = ends.lines().collect::<Vec<_>>()[..] else { panic!("{ends}") };
        let diff = self.0.git(&["-c", "core.quotePath=false", "diff", "--find-renames", &range]);
        Version {
            base: base[1..].into(),
            start: start.into(),
            head: head.into(),
            files: files(&diff),
        }
    }

    pub(super) fn take_branch(&self, from: &Repo, branch: &str) {
        let refspec = format!("+{branch}:refs/heads/{branch}");
        self.0.git(&["fetch", "--quiet", "--no-auto-gc", &from.url(), &refspec]);
    }

    pub(super) fn copy_ref(&self, from: &Self, name: &str) {
        self.0.git(&[
            "fetch",
            "--quiet",
            "--no-auto-gc",
            &from.0.url(),
            &format!("+{name}:{name}"),
        ]);
    }

    /// Serves a git HTTP request. `path` is the part of its path after the repository's.
    pub(super) fn serve(&self, request: &Request, path: &str) -> Response {
        let header = |name| request.header(name).unwrap_or_default();
        let mut backend = (self.0.command("git").arg("http-backend"))
            .env("GIT_PROJECT_ROOT", self.0.path())
            .env("CONTENT_LENGTH", request.body.len().to_string())
            .envs([
                ("GIT_HTTP_EXPORT_ALL", "1"),
                ("PATH_INFO", path),
                ("QUERY_STRING", &request.query),
                ("REQUEST_METHOD", &request.method),
                ("CONTENT_TYPE", header("content-type")),
                ("HTTP_CONTENT_ENCODING", header("content-encoding")),
                ("GIT_PROTOCOL", header("git-protocol")),
            ])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        backend.stdin.take().unwrap().write_all(&request.body).unwrap();
        read_response(&backend.wait_with_output().unwrap().stdout)
    }
}

impl Version {
    pub(super) fn file(&self, path: &serde_json::Value) -> Option<&File> {
        self.files.iter().find(|file| *path == file.path)
    }
}

/// Parses a diff. It does not use junior's parser, so that a bug there cannot cancel itself out.
fn files(diff: &str) -> Vec<File> {
    let read = |text: &str| {
        let mut hunks = text.split("\n@@ -");
        let names = hunks.next().unwrap().lines().next().unwrap();
        let (old_path, path) = names.rsplit_once(" b/").unwrap();
        let rows = hunks.enumerate().flat_map(|(hunk, text)| rows(hunk, text)).collect();
        File { old_path: old_path.into(), path: path.into(), rows }
    };
    format!("\n{diff}").split("\ndiff --git a/").skip(1).map(read).collect()
}

fn rows(hunk: usize, text: &str) -> Vec<Row> {
    let start = |side: &str| side.split([',', ' ']).next().unwrap().parse::<u32>().unwrap();
    let (mut old, mut new) = (start(text).., start(text.split_once(" +").unwrap().1)..);
    let lines = text.lines().skip(1).filter(|line| !line.starts_with('\\'));
    let row = |line: &str| Row {
        hunk,
        old: if line.starts_with('+') { None } else { old.next() },
        new: if line.starts_with('-') { None } else { new.next() },
    };
    lines.map(row).collect()
}
