//! Making an agent's copy of 10,000 files, against `git checkout-index` into an empty folder.
//! `cargo bench --workspace --bench copy` runs it, and fails where the target is missed.

use std::fmt::Write;
use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::time::Duration;

use junior_base::{Cancel, Environment};
use junior_change::{Change, Repository, Revision};
use junior_engine::harnesses::copy;
use junior_testkit::bench::{Report, self_timed_in_turns, timed};
use junior_testkit::repo::Repo;

const FILES: usize = 10_000;
const CHANGED: usize = 20;
const ROUNDS: usize = 7;
const AT_MOST: f64 = 1.5;

struct Bench {
    repo: Repo,
    base: String,
    repository: Repository,
    change: Change,
    env: Environment,
}

fn main() -> ExitCode {
    let bench = Bench::new();
    let head = Revision::Commit(bench.repo.head());
    let mut report = Report::default();
    for (what, revision, is_guarded) in [
        ("a commit", &head, false),
        ("a commit, with trusted instructions", &head, true),
        ("the index", &Revision::Index, false),
        ("the working tree", &Revision::WorkingTree, false),
    ] {
        let (git, junior) = (|| bench.check_out(), || bench.copy(revision, is_guarded));
        let times = self_timed_in_turns(ROUNDS, [&git, &junior]).map(|times| times.median());
        report.ratio(&format!("git, then a copy of {what}"), times, AT_MOST);
    }
    report.exit_code()
}

impl Bench {
    /// Creates a repository with a commit that changes a few files. Its objects are packed, as in a
    /// fresh clone.
    fn new() -> Self {
        let repo = Repo::new();
        repo.git(&["config", "gc.auto", "0"]);
        for number in 0..FILES {
            repo.write(path_of(number), source(number));
        }
        let base = repo
            .write("CLAUDE.md", "See @rules.md\n")
            .write("rules.md", "Be kind.\n")
            .commit("Start");
        for number in 0..CHANGED {
            repo.write(path_of(number), source(number) + "changed = True\n");
        }
        let head = repo.commit("Change");
        repo.git(&["repack", "-a", "-d", "--quiet", "--window=0"]);
        // Both write to the same disk.
        let env = Environment::from_iter(repo.variables()).with("TMPDIR", repo.home());
        let repository = Repository::discover(repo.path(), &env, &Cancel::new()).unwrap().unwrap();
        let change = repository.collect_range(&base, &head).unwrap().change;
        Self { repo, base, repository, change, env }
    }

    fn check_out(&self) -> Duration {
        let folder = tempfile::tempdir_in(self.repo.home()).unwrap();
        let prefix = format!("--prefix={}/", folder.path().display());
        let (taken, _) = timed(|| self.repo.git(&["checkout-index", "--all", &prefix]));
        assert_eq!(files_under(&folder.path().join("src")), FILES);
        taken
    }

    /// Times one copy. It uses new snapshots, so that listing the files is timed too.
    fn copy(&self, revision: &Revision, is_guarded: bool) -> Duration {
        let files: Vec<_> = (0..self.change.files.len()).collect();
        let base = Revision::Commit(self.base.clone());
        let after = self.repository.snapshot(revision.clone());
        let trusted = is_guarded.then(|| self.repository.snapshot(base));
        let (taken, made) = timed(|| {
            copy::make(&after, trusted.as_ref(), &self.change, &files, &self.env, &Cancel::new())
                .unwrap()
        });
        assert_eq!(files_under(&made.path().join("src")), FILES);
        assert_eq!(files_under(&made.path().join(".junior-diff")), CHANGED);
        taken
    }
}

fn path_of(number: usize) -> String {
    format!("src/package{}/module{}/file{number}.py", number / 500, number / 20)
}

/// Generates a source file of 1 to 200 lines, 4 KB on average.
fn source(number: usize) -> String {
    (0..=number % 200).fold(String::new(), |mut text, line| {
        let _ = writeln!(text, "value_{line} = compute({number}, {})  # a step", number * line);
        text
    })
}

fn files_under(folder: &Path) -> usize {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries
        .map(|it| if it.file_type().unwrap().is_dir() { files_under(&it.path()) } else { 1 })
        .sum()
}
