//! What each source covers, and what it says that it leaves out.

use junior_base::{Cancel, Environment, FailureKind};
use junior_change::{Repository, Source};
use junior_testkit::repo::Repo;

use crate::support::{
    collect, env, everything, numbered, on_feature, open, open_with, outline, paths, select, text,
};

/// A repository with committed, staged, unstaged, untracked and ignored files.
fn busy() -> Repo {
    let repo = on_feature();
    repo.write(".gitignore", "*.log\n").write("last.txt", "last\n").commit("Add the last");
    repo.write("staged.txt", "staged\n").stage();
    repo.write("base.txt", "edited\n").write("new/untracked.txt", "new\n").write("a.log", "no\n");
    repo
}

#[test]
fn each_source_covers_its_own_files() {
    let repo = busy();
    let branch = [".gitignore", "feature.txt", "last.txt"];
    let all =
        [".gitignore", "base.txt", "feature.txt", "last.txt", "new/untracked.txt", "staged.txt"];
    let cases: [(Source, &[&str], &str); 7] = [
        (Source::Staged, &["staged.txt"], "unstaged work in `base.txt`, `new/` is left out"),
        (Source::Unstaged, &["base.txt", "new/untracked.txt"], "staged work in `staged.txt` is"),
        (Source::Uncommitted, &["base.txt", "new/untracked.txt", "staged.txt"], ""),
        (Source::Commit, &[".gitignore", "last.txt"], "uncommitted work in `base.txt`, `staged"),
        (Source::Branch, &branch, "uncommitted work in `base.txt`, `staged.txt`, `new/` is left"),
        (Source::Auto, &branch, "uncommitted work in"),
        (Source::SinceBase, &all, ""),
    ];
    let untouched = everything(&repo);
    for (source, files, note) in cases {
        let collected = collect(&repo, source);
        assert_eq!(paths(&collected.change), files, "{source:?}");
        let notes = collected.notes.concat();
        assert!(notes.starts_with(note) && notes.is_empty() == note.is_empty(), "{notes}");
        assert_eq!(collected.head, Some(repo.head()));
        assert_eq!(collected.source_branch.as_deref(), Some("feature"));
    }
    assert!(everything(&repo) == untouched, "collecting wrote to the repository");
}

#[test]
fn contents_come_from_the_reviewed_revision() {
    let repo = on_feature();
    repo.write("feature.txt", "staged\n").stage().write("feature.txt", "on disk\n");
    for (source, before, after) in [
        (Source::Branch, None, "feature\n"),
        (Source::Staged, Some("feature\n"), "staged\n"),
        (Source::Unstaged, Some("staged\n"), "on disk\n"),
        (Source::Uncommitted, Some("feature\n"), "on disk\n"),
    ] {
        let collected = collect(&repo, source);
        assert_eq!(collected.before.read("feature.txt").unwrap().as_deref(), before);
        assert_eq!(collected.after.read("feature.txt").unwrap().as_deref(), Some(after));
    }
}

#[test]
fn auto_falls_to_uncommitted_work_when_the_branch_holds_nothing() {
    let repo = on_feature();
    repo.remove("feature.txt").commit("Take it back");
    repo.write("new.txt", "new\n");
    for branch in ["feature", "main"] {
        let collected = collect(repo.switch(branch), Source::Auto);
        assert_eq!(collected.source, Source::Uncommitted);
        assert_eq!(paths(&collected.change), ["new.txt"]);
        assert!(collected.notes.is_empty() && collected.commits.is_empty());
    }
}

#[test]
fn a_repository_with_no_commit_has_its_files_reviewed() {
    let repo = Repo::new();
    repo.write("staged.txt", "a\n").stage().write("untracked.txt", "b\n");
    assert_eq!(paths(&collect(&repo, Source::Auto).change), ["staged.txt", "untracked.txt"]);
    assert_eq!(paths(&collect(&repo, Source::Staged).change), ["staged.txt"]);
    let failure = open(&repo).collect(&select(Source::Commit)).unwrap_err();
    assert_eq!(
        (failure.kind, &*failure.message),
        (FailureKind::Usage, "this branch has no commit yet")
    );
    assert_eq!(open(&repo).trusted_revision(None), Ok(None));
}

#[test]
fn a_first_commit_is_whole_from_a_subfolder_in_either_hash() {
    for format in ["--object-format=sha1", "--object-format=sha256"] {
        let repo = Repo::without_git();
        repo.git(&["init", "--quiet", format]);
        repo.write("a.txt", "a\n").write("src/b.txt", "b\n").commit("Start\n\nWith a body.");
        let found = Repository::discover(&repo.path().join("src"), &env(&repo), &Cancel::new());
        let repository = found.unwrap().unwrap();
        let collected = repository.collect(&select(Source::Commit)).unwrap();
        assert_eq!(repository.root(), repo.path());
        assert_eq!(paths(&collected.change), ["a.txt", "src/b.txt"]);
        assert_eq!(
            (collected.base, collected.commits),
            (None, vec!["Start\n\nWith a body.".into()])
        );
    }
}

#[test]
fn an_untracked_file_reads_as_git_would_show_it() {
    let repo = on_feature();
    for (name, content) in [("one", "1\n"), ("open end", "a\r\nb"), ("empty", ""), ("nul", "\0")] {
        repo.write(name, content);
    }
    let untracked = text(&collect(&repo, Source::Uncommitted).change);
    let staged = text(&collect(repo.stage(), Source::Staged).change);
    let staged: String =
        staged.split_inclusive('\n').filter(|it| !it.starts_with("index ")).collect();
    assert_eq!(untracked, staged);
}

#[test]
fn a_file_moved_without_git_is_a_rename() {
    let repo = Repo::new();
    repo.write("old.txt", numbered("line", 20)).write("kept.txt", "kept\n").commit("Start");
    repo.git(&["update-index", "--split-index"]);
    repo.git(&["rm", "--quiet", "--cached", "kept.txt"]);
    repo.remove("old.txt").write("new/name.txt", numbered("line", 21));
    let untouched = everything(&repo);
    let change = collect(&repo, Source::Uncommitted).change;
    assert_eq!(outline(&change), ["renamed old.txt -> new/name.txt Text +1 -0"]);
    assert!(everything(&repo) == untouched, "collecting wrote to the repository");
}

#[test]
fn a_file_to_be_added_later_is_not_staged() {
    let repo = on_feature();
    repo.write("later.txt", "later\n").git(&["add", "--intent-to-add", "later.txt"]);
    assert!(collect(&repo, Source::Staged).change.is_empty());
    assert_eq!(outline(&collect(&repo, Source::Unstaged).change), ["added later.txt Text +1 -0"]);
}

#[test]
fn a_conflict_is_named() {
    let repo = on_feature();
    repo.write("base.txt", "ours\n").commit("Ours");
    repo.switch("main").write("base.txt", "theirs\n").commit("Theirs");
    assert!(
        !repo
            .switch("feature")
            .command("git")
            .args(["merge", "main"])
            .output()
            .unwrap()
            .status
            .success()
    );
    let named = crate::support::unreadable(&collect(&repo, Source::Staged).change);
    assert!(named[0].starts_with("base.txt: it has an unresolved conflict"));
    for source in [Source::Unstaged, Source::Uncommitted] {
        let collected = collect(&repo, source);
        assert_eq!(outline(&collected.change), ["modified base.txt Text +4 -0"]);
        assert_eq!(collected.before.read("base.txt").unwrap().as_deref(), Some("ours\n"));
    }
}

#[test]
fn a_linked_worktree_and_a_detached_head_are_their_own() {
    let repo = on_feature();
    let linked = repo.home().join("linked");
    repo.git(&["worktree", "add", "--quiet", "--detach", linked.to_str().unwrap(), "feature"]);
    repo.switch("main");
    let repository = Repository::discover(&linked, &env(&repo), &Cancel::new()).unwrap().unwrap();
    let collected = repository.collect(&select(Source::Auto)).unwrap();
    assert_eq!((paths(&collected.change), collected.source_branch), (vec!["feature.txt"], None));
}

#[test]
fn a_hook_s_variables_name_the_index_but_do_not_capture_another_repository() {
    let (repo, other) = (on_feature(), on_feature());
    let index = repo.path().join(".git/next-index");
    repo.write("src/picked.txt", "picked\n");
    for args in [["read-tree", "HEAD"], ["add", "src"]] {
        assert!(
            repo.command("git")
                .args(args)
                .env("GIT_INDEX_FILE", &index)
                .status()
                .unwrap()
                .success()
        );
    }
    let staged = |repository: Repository| {
        paths(&repository.collect(&select(Source::Staged)).unwrap().change).join(" ")
    };
    for (git_dir, index) in
        [(".git".into(), ".git/next-index".into()), (repo.path().join(".git"), index.clone())]
    {
        let hook = env(&repo).with("GIT_DIR", git_dir).with("GIT_INDEX_FILE", index);
        let below = Repository::discover(&repo.path().join("src"), &hook, &Cancel::new());
        assert_eq!(staged(open_with(&repo, &hook)), "src/picked.txt");
        assert_eq!(staged(below.unwrap().unwrap()), "src/picked.txt");
    }
    let hook = env(&repo).with("GIT_DIR", repo.path().join(".git")).with("GIT_INDEX_FILE", index);
    assert_eq!(staged(open_with(other.write("own.txt", "own\n").stage(), &hook)), "own.txt");
}

#[test]
fn a_bare_repository_has_commits_but_no_work() {
    let bare = on_feature().clone_with(&["--bare"]);
    assert_eq!(paths(&collect(&bare, Source::Branch).change), ["feature.txt"]);
    let failure = open(&bare).collect(&select(Source::Staged)).unwrap_err();
    assert!(failure.message.ends_with("has no working tree"), "{failure}");
}

#[test]
fn no_repository_is_none_and_a_broken_one_is_a_failure() {
    let discover = |repo: &Repo, env| Repository::discover(repo.path(), &env, &Cancel::new());
    let (plain, repo) = (Repo::without_git(), on_feature());
    assert!(discover(&plain, env(&plain)).unwrap().is_none());
    assert!(discover(&plain, Environment::default()).unwrap().is_none());
    assert!(discover(&repo, Environment::default()).unwrap_err().message.contains("no git"));

    let blob = repo.git(&["rev-parse", "HEAD:feature.txt"]);
    repo.remove(format!(".git/objects/{}/{}", &blob[..2], &blob[2..]));
    let failure = open(&repo).collect(&select(Source::Auto)).unwrap_err();
    assert_eq!(failure.kind, FailureKind::External);
    assert!(failure.message.starts_with("`git diff-tree` failed: unable to read"), "{failure}");

    repo.write(".git/index", "not an index at all, only a few words");
    assert_eq!(
        open(&repo).collect(&select(Source::Staged)).unwrap_err().kind,
        FailureKind::External
    );
    repo.write(".git/config", "[unclosed");
    assert!(discover(&repo, env(&repo)).unwrap_err().message.contains("bad config"));
}

#[test]
fn a_cancelled_run_starts_nothing() {
    let (repo, cancel) = (on_feature(), Cancel::new());
    let repository = Repository::discover(repo.path(), &env(&repo), &cancel).unwrap().unwrap();
    cancel.cancel();
    assert!(repository.collect(&select(Source::Auto)).unwrap_err().is_cancelled());
}

#[test]
fn files_can_still_be_read_after_the_reader_was_stopped() {
    let repo = on_feature();
    let repository = open(&repo);
    let collected = repository.collect(&select(Source::Branch)).unwrap();
    repository.stop_reading();
    let text = collected.after.read("feature.txt").unwrap();
    assert_eq!(text.as_deref(), Some(&*repo.read("feature.txt")));
}
