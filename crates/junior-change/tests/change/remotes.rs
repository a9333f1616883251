//! Shallow and partial clones, and fetching.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use junior_base::{Cancel, FailureKind, Secret};
use junior_change::{Remote, Repository, Source};
use junior_testkit::repo::Repo;

use crate::support::{against, collect, env, on_feature, open, open_with, paths, select, since};

/// `feature` has two commits, and `main` has moved on.
fn origin() -> Repo {
    let repo = on_feature();
    repo.write("second.txt", "2\n").commit("Add more");
    repo.switch("main").write("later.txt", "later\n").commit("Move on");
    repo
}

/// Clones as CI does: one commit of one branch.
fn checkout(origin: &Repo) -> Repo {
    origin.clone_with(&["--depth=1", "--branch=feature"])
}

#[test]
fn a_missing_target_is_fetched_and_a_shallow_clone_deepened() {
    let origin = origin();
    for named in [true, false] {
        let clone = checkout(&origin);
        let refs = clone.git(&["for-each-ref"]);
        let collected =
            if named { against(&clone, "main").unwrap() } else { collect(&clone, Source::Auto) };
        assert_eq!(paths(&collected.change), ["feature.txt", "second.txt"]);
        assert_eq!(collected.commits, ["Add the feature", "Add more"]);
        assert_eq!(clone.git(&["for-each-ref"]), refs);
        assert!(!clone.path().join(".git/FETCH_HEAD").exists());
    }
}

#[test]
fn a_shallow_commit_is_not_taken_for_a_first_one() {
    let origin = origin();
    assert_eq!(paths(&collect(&checkout(&origin), Source::Commit).change), ["second.txt"]);
    let base = origin.git(&["rev-parse", "feature~1"]);
    assert_eq!(paths(&since(&checkout(&origin), &base).unwrap().change), ["second.txt"]);
}

#[test]
fn in_ci_a_lone_branch_does_not_vouch_for_itself() {
    let origin = origin();
    let clone = checkout(&origin);
    let trusted = open_with(&clone, &env(&clone).with("CI", "true")).trusted_revision(None);
    assert_eq!(trusted, Ok(Some(origin.git(&["rev-parse", "main~1"]))));
}

#[test]
fn a_remote_out_of_reach_is_never_no_changes() {
    let clone = checkout(&origin());
    for source in [Source::Auto, Source::Branch, Source::Commit] {
        let failure = open(&clone).collect(&select(source)).unwrap_err();
        assert_eq!(failure.kind, FailureKind::External, "{failure}");
    }
    let collected = collect(clone.write("new.txt", "new\n"), Source::Auto);
    assert_eq!(paths(&collected.change), ["new.txt"]);
    assert!(collected.notes[0].starts_with("no commit is reviewed: cannot find the default"));
}

#[test]
fn work_on_top_of_a_shallow_clone_needs_no_remote() {
    let clone = origin().shallow_clone(1);
    clone.branch("own").write("own.txt", "own\n").commit("Add my own");
    let collected = collect(&clone, Source::Auto);
    assert_eq!((paths(&collected.change), collected.notes), (vec!["own.txt"], vec![]));
}

#[test]
fn a_slip_is_matched_against_the_remote_s_branches() {
    let origin = origin();
    let failure = against(&checkout(&origin), "mian").unwrap_err();
    assert_eq!(failure.hint.as_deref(), Some("did you mean `main`?"));
}

#[test]
fn a_partial_clone_fetches_the_files_that_it_needs() {
    let origin = origin();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.switch("feature").write("base.txt", "changed\n").commit("Change the base");
    let clone = origin.switch("main").clone_with(&["--filter=blob:none", "--branch=feature"]);
    let collected = collect(&clone, Source::Auto);
    assert_eq!(collected.change.files[0].removed, 1);
    assert_eq!(collected.before.read("base.txt").unwrap().as_deref(), Some("base\n"));
}

#[test]
fn a_pull_request_is_fetched_into_a_full_clone_or_a_temporary_repository() {
    let origin = origin();
    let (head, main) = (origin.git(&["rev-parse", "feature"]), origin.head());
    let clone = origin.clone_with(&["--single-branch"]);
    origin.git(&["update-ref", "refs/pull/1/head", &head]);
    let remote = Remote::at(origin.url());
    let temporary = Repository::temporary(&head, &env(&origin), &Cancel::new()).unwrap();
    let folder = temporary.root().to_owned();
    for repository in [open(&clone), temporary] {
        assert_eq!(repository.resolve(&head), Ok(None));
        assert_eq!(repository.fetch(&remote, "refs/pull/2/head"), Ok(None));
        assert_eq!(repository.fetch(&remote, &"1".repeat(40)), Ok(None));
        assert_eq!(repository.fetch(&remote, "refs/pull/1/head"), Ok(Some(head.clone())));
        assert_eq!(repository.fetch(&remote, &main), Ok(Some(main.clone())));
        repository.deepen_until_joined(&remote, &head, &main).unwrap();
        let base = repository.merge_base(&head, &main).unwrap().unwrap();
        assert!(repository.is_ancestor(&base, &head).unwrap());
        assert!(!repository.is_ancestor(&main, &head).unwrap());
        let collected = repository.collect_range(&base, &head).unwrap();
        assert_eq!(paths(&collected.change), ["feature.txt", "second.txt"]);
        assert_eq!(collected.after.read("second.txt").unwrap().as_deref(), Some("2\n"));
    }
    assert!(!open(&clone).is_shallow() && !folder.exists());
}

#[test]
fn a_token_replaces_the_checkout_s_own_and_follows_no_redirect() {
    let [forge, elsewhere] = [(); 2].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    let [home, away] =
        [&forge, &elsewhere].map(|it| format!("http://{}/", it.local_addr().unwrap()));
    let server = std::thread::spawn(move || {
        let (stream, _) = forge.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap);
        let headers: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
        let moved = format!("Location: {away}r.git/info/refs?service=git-upload-pack");
        write!(&stream, "HTTP/1.1 302 Found\r\n{moved}\r\nContent-Length: 0\r\n\r\n").unwrap();
        headers
    });
    let repo = on_feature();
    repo.git(&["config", &format!("http.{home}.extraHeader"), "Authorization: Basic stale"]);
    let remote =
        Remote { location: format!("{home}r.git"), authorization: Some(Secret::new("Basic ours")) };
    let failure = open(&repo).fetch(&remote, "refs/heads/main").unwrap_err();
    assert!(failure.message.contains("302") && !failure.message.contains("ours"), "{failure}");
    let mut sent = server.join().unwrap();
    sent.retain(|line| line.starts_with("Authorization"));
    assert_eq!(sent, ["Authorization: Basic ours"]);
    elsewhere.set_nonblocking(true).unwrap();
    assert!(elsewhere.accept().is_err(), "the redirect was followed");
}

#[test]
fn a_temporary_clone_removes_the_one_that_a_killed_run_left() {
    let folder = Repo::without_git();
    let env = env(&folder).with("TMPDIR", folder.path()).with("TMP", folder.path());
    // What a killed run leaves: the clone, and a lock that nobody holds.
    folder.write("junior-scratch-1/clone/HEAD", "").write("junior-scratch-1/lock", "");
    let clone = Repository::temporary("", &env, &Cancel::new()).unwrap();
    assert!(clone.root().exists() && !folder.path().join("junior-scratch-1").exists());
    drop(clone);
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
}
