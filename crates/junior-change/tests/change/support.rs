//! What the tests share.

use std::fmt::Write;

use junior_base::{Cancel, Environment, Result};
use junior_change::{Change, Collected, LineKind, Repository, Source, SourceChoice};
use junior_testkit::repo::Repo;
use proptest::test_runner::{Config, RngSeed};

pub(crate) fn env(repo: &Repo) -> Environment {
    repo.variables().into_iter().collect()
}

pub(crate) fn open(repo: &Repo) -> Repository {
    open_with(repo, &env(repo))
}

pub(crate) fn open_with(repo: &Repo, env: &Environment) -> Repository {
    Repository::discover(repo.path(), env, &Cancel::new()).unwrap().unwrap()
}

pub(crate) fn select(source: Source) -> SourceChoice {
    SourceChoice { source, ..SourceChoice::default() }
}

#[track_caller]
pub(crate) fn collect(repo: &Repo, source: Source) -> Collected {
    let repository = open(repo);
    let mut collected = repository.collect(&select(source)).unwrap();
    collected.notes.extend(repository.left_out_work(collected.source).unwrap());
    collected
}

pub(crate) fn against(repo: &Repo, target: &str) -> Result<Collected> {
    open(repo)
        .collect(&SourceChoice { target_branch: Some(target.into()), ..select(Source::Branch) })
}

pub(crate) fn since(repo: &Repo, base: &str) -> Result<Collected> {
    open(repo).collect(&SourceChoice { base_sha: Some(base.into()), ..SourceChoice::default() })
}

/// `base.txt` on `main`, and `feature.txt` in one commit on `feature`.
pub(crate) fn on_feature() -> Repo {
    let repo = Repo::new();
    repo.write("base.txt", "base\n").commit("Start");
    repo.branch("feature").write("feature.txt", "feature\n").commit("Add the feature");
    repo
}

pub(crate) fn paths(change: &Change) -> Vec<&str> {
    change.files.iter().map(|file| file.path.as_str()).collect()
}

/// One line for each file, such as `renamed a -> b Text +1 -0`.
pub(crate) fn outline(change: &Change) -> Vec<String> {
    let line = |file: &junior_change::FileDiff| {
        let from = file.old_path.as_ref().map(|old| format!("{old} -> ")).unwrap_or_default();
        let (status, path) = (file.status.name(), &file.path);
        format!("{status} {from}{path} {:?} +{} -{}", file.kind, file.added, file.removed)
    };
    change.files.iter().map(line).collect()
}

/// One line for each unreadable path, such as `lib: a submodule`.
pub(crate) fn unreadable(change: &Change) -> Vec<String> {
    change.unreadable.iter().map(|file| format!("{}: {}", file.path, file.reason)).collect()
}

/// Each changed line as `path:+N text`.
pub(crate) fn changed(change: &Change) -> Vec<String> {
    let lines = change.files.iter().flat_map(|file| file.lines().map(move |line| (file, line)));
    let shown = lines.filter_map(|(file, line)| match line.kind {
        LineKind::Added(number) => Some(format!("{}:+{} {}", file.path, number.0, line.text)),
        LineKind::Removed(number) => Some(format!("{}:-{} {}", file.path, number.0, line.text)),
        LineKind::Context(..) => None,
    });
    shown.collect()
}

/// Collects the pending work three times: while it is untracked, after staging it, and after
/// committing it.
pub(crate) fn in_each_state(repo: &Repo) -> [Collected; 3] {
    let (untracked, staged) =
        (collect(repo, Source::Uncommitted), collect(repo.stage(), Source::Staged));
    repo.commit("Change");
    [untracked, staged, collect(repo, Source::Commit)]
}

pub(crate) fn text(change: &Change) -> String {
    change.files.iter().flat_map(junior_change::FileDiff::pieces).collect()
}

/// `NAME 1` to `NAME count`, one a line.
pub(crate) fn numbered(name: &str, count: usize) -> String {
    (1..=count).fold(String::new(), |mut text, number| {
        writeln!(text, "{name} {number}").unwrap();
        text
    })
}

/// Every file of the repository, `.git` included, with its content.
pub(crate) fn everything(repo: &Repo) -> Vec<(std::path::PathBuf, Vec<u8>)> {
    let (mut files, mut folders) = (Vec::new(), vec![repo.path().to_owned()]);
    while let Some(folder) = folders.pop() {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else {
                files.push((path.clone(), std::fs::read(path).unwrap()));
            }
        }
    }
    files.sort();
    files
}

pub(crate) fn seeded(cases: u32) -> Config {
    Config { cases, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Config::default() }
}
