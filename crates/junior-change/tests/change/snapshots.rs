//! Reading, searching, exporting and fingerprinting each kind of snapshot.

use std::fs;

use junior_base::{Cancel, FailureKind};
use junior_change::{ReviewAttributes, Revision, Snapshot};
use junior_testkit::repo::Repo;
use proptest::prelude::*;
use proptest::sample::select;

use crate::support::{on_feature, open, seeded};

fn project() -> Repo {
    let repo = Repo::new();
    repo.write(".gitignore", ".env\nbuild/\n")
        .write(".env", "needle\n")
        .write("build/out", "needle\n");
    repo.write(".gitattributes", "src/a.rs export-ignore\nsrc-b.rs export-subst ident\n");
    repo.write("src/a.rs", "one\r\nneedle 1\r\n").write("src-b.rs", "needle $Format:%H$ $Id$\n");
    repo.write("blob.bin", b"\0\xff\x01needle\n").commit("Start");
    repo
}

fn every_kind(repo: &Repo) -> [Snapshot; 5] {
    let repository = open(repo);
    let on_disk = repository.snapshot(Revision::WorkingTree);
    [
        repository.snapshot(Revision::Commit(repo.head())),
        repository.snapshot(Revision::Index),
        on_disk.clone(),
        Snapshot::folder(repo.path()),
        Snapshot::saved([].into(), Some(on_disk)),
    ]
}

#[test]
fn only_the_project_s_own_files_can_be_read() {
    let repo = project();
    fs::write(repo.home().join("secret"), "secret").unwrap();
    let absolute = repo.home().join("secret").display().to_string();
    for snapshot in every_kind(&repo) {
        let files = [".gitattributes", ".gitignore", "blob.bin", "src-b.rs", "src/a.rs"];
        assert_eq!(*snapshot.files().unwrap(), files, "{snapshot:?}");
        // Read often enough that the snapshot switches from reading by path to reading by object
        // id.
        for _ in 0..20 {
            assert_eq!(snapshot.read("src/a.rs").unwrap().as_deref(), Some("one\r\nneedle 1\r\n"));
            for path in [
                ".env",
                "build/out",
                ".git/HEAD",
                "../home/secret",
                &absolute,
                "src",
                "src/",
                "",
                "./src/a.rs",
                "src/a.rs/x",
                "a\0b",
                "x missing",
                &"n".repeat(300),
            ] {
                assert_eq!(snapshot.read(path), Ok(None), "{snapshot:?} {path}");
            }
        }
    }
}

#[test]
#[cfg(unix)]
fn no_link_is_followed_not_even_a_folder_s() {
    let repo = project();
    fs::write(repo.home().join("a.rs"), "secret").unwrap();
    repo.remove("src").link("src", repo.home()).link("out", "../home/a.rs");
    for snapshot in [open(&repo).snapshot(Revision::WorkingTree), Snapshot::folder(repo.path())] {
        assert_eq!(snapshot.read("src/a.rs"), Ok(None));
        assert_eq!(snapshot.read("out").unwrap().as_deref(), Some("../home/a.rs"));
        assert!(snapshot.is_link("out").unwrap() && !snapshot.is_link("blob.bin").unwrap());
        assert_eq!(snapshot.search("secret", "", 9, &Cancel::new()), Ok(vec![]));
    }
}

#[test]
fn a_search_finds_text_lines_only() {
    for snapshot in every_kind(&project()) {
        let found = |pattern, under, limit| {
            let matches =
                snapshot.search(pattern, under, limit, &Cancel::new()).unwrap().into_iter();
            matches.map(|it| format!("{}:{}", it.path, it.line)).collect::<Vec<_>>()
        };
        assert_eq!(found("needle", "", 9), ["src-b.rs:1", "src/a.rs:2"]);
        assert_eq!(found("needle", ".", 1), ["src-b.rs:1"]);
        assert_eq!(found(r"^needle \d$", "src/", 9), ["src/a.rs:2"]);
        assert_eq!(found("needle", "src", 9), ["src/a.rs:2"]);
        assert_eq!(
            snapshot.search("(", "", 9, &Cancel::new()).unwrap_err().kind,
            FailureKind::Usage
        );
    }
}

#[test]
fn an_export_is_unaltered_and_replaces_nothing() {
    let repo = project();
    for snapshot in every_kind(&repo) {
        let copy = Repo::without_git();
        copy.write(".gitignore", "mine");
        snapshot.export(copy.path(), &|path| path != "blob.bin").unwrap();
        assert_eq!(copy.read("src/a.rs"), "one\r\nneedle 1\r\n");
        assert_eq!(copy.read("src-b.rs"), "needle $Format:%H$ $Id$\n");
        assert_eq!(copy.read(".gitignore"), "mine");
        assert_eq!(copy.path().read_dir().unwrap().count(), 4);
    }
}

#[test]
#[cfg(unix)]
fn an_exported_link_never_leads_out() {
    use std::os::unix::fs::PermissionsExt;
    let repo = project();
    repo.link("inside", "src/a.rs")
        .link("here", ".")
        .link("chained", "here/..")
        .link("absolute", repo.home());
    repo.write("taken/file", "x").make_executable("src-b.rs").commit("Link");
    for snapshot in every_kind(&repo) {
        let copy = Repo::without_git();
        snapshot.export(copy.link("taken", "../home").path(), &|_| true).unwrap();
        assert!(copy.path().join("inside").is_symlink());
        assert_eq!(copy.read("chained"), "here/..");
        assert_eq!(copy.read("absolute"), repo.home().display().to_string());
        assert!(!copy.home().join("file").exists());
        assert_ne!(
            copy.path().join("src-b.rs").metadata().unwrap().permissions().mode() & 0o100,
            0
        );
    }
}

#[test]
fn saved_contents_lie_over_the_project_s() {
    let repo = project();
    let files = [("src/a.rs", "saved needle"), ("../escape", "x"), (".git/config", "x")];
    let files = files.map(|(path, text)| (path.to_owned(), text.into()));
    let saved = Snapshot::saved(files.into(), Some(Snapshot::folder(repo.path())));
    assert_eq!(saved.files().unwrap().len(), 5);
    assert_eq!(saved.search("needle", "src", 9, &Cancel::new()).unwrap()[0].text, "saved needle");
    let copy = Repo::without_git();
    saved.export(copy.path(), &|_| true).unwrap();
    assert_eq!(copy.read("src/a.rs"), "saved needle");
    assert!(!copy.path().join("../escape").exists());
    assert_eq!(Snapshot::empty().read("Cargo.toml"), Ok(None));
}

#[test]
fn a_fingerprint_follows_the_content() {
    let repo = project();
    let prints = || every_kind(&repo).map(|snapshot| snapshot.fingerprint().unwrap());
    let mut last = prints();
    let mut changed = |_: &Repo| {
        let before = std::mem::replace(&mut last, prints());
        [0, 1, 2, 3, 4].map(|kind| u8::from(before[kind] != last[kind]))
    };
    assert_eq!(changed(repo.write(".env", "ignored")), [0; 5]);
    assert_eq!(changed(repo.write("src/a.rs", "1")), [0, 0, 1, 1, 1]);
    assert_eq!(changed(repo.write("src/a.rs", "2")), [0, 0, 1, 1, 1]);
    assert_eq!(changed(repo.write("new", "3").stage()), [0, 1, 1, 1, 1]);
    repo.commit("Change");
    assert_eq!(changed(&repo), [1, 0, 0, 0, 0]);
    assert_eq!(changed(repo.remove("new")), [0, 0, 1, 1, 1]);
}

#[test]
fn marks_come_from_the_snapshot_s_own_attributes() {
    let repo = on_feature();
    let unmarked = open(&repo).snapshot(Revision::Commit(repo.head()));
    repo.write(
        ".gitattributes",
        "*.pb.go linguist-generated=true\r\nvendor/** linguist-vendored\n\"a b\" binary\n",
    );
    repo.write("own/.gitattributes", "*.pb.go linguist-generated=false\n");
    let paths = ["x/a.pb.go", "own/a.pb.go", "vendor/a/b.c", "a b", "main.go"];
    assert!(unmarked.review_attributes(paths).unwrap().is_empty());
    let unset = ReviewAttributes::default();
    assert_eq!(
        open(&repo).snapshot(Revision::WorkingTree).review_attributes(paths).unwrap(),
        [
            ("x/a.pb.go", ReviewAttributes { generated: Some(true), ..unset }),
            ("own/a.pb.go", ReviewAttributes { generated: Some(false), ..unset }),
            ("vendor/a/b.c", ReviewAttributes { vendored: Some(true), ..unset }),
            ("a b", ReviewAttributes { no_diff: Some(true), ..unset }),
        ]
        .into()
    );
}

const PATHS: [&str; 8] = ["a.c", "b.h", "{a,b}", "d/a.c", "d/b.h", "d/e/a.c", "e/a.c", "e/d/b.h"];
const PATTERNS: [&str; 17] = [
    "*", "*.c", "/a.c", "a.c", "d", "d/", "d/*", "d/**", "**/e/*", "e/a.c", "[ab].?", "[!a].*",
    "{a,b}", "d/**/a.c", "**.h", "/*", "e/",
];

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn patterns_mean_what_they_mean_to_git(
        rules in prop::collection::vec((select(&PATTERNS[..]), any::<bool>(), any::<bool>()), 1..6),
    ) {
        let repo = Repo::new();
        for path in PATHS {
            repo.write(path, "");
        }
        let lines = |is_below: bool, line: fn(&str, bool) -> String| {
            let own = rules.iter().filter(|rule| rule.2 == is_below);
            own.map(|&(pattern, is_on, _)| line(pattern, is_on)).collect::<String>()
        };
        for (folder, is_below) in [("", false), ("d/", true)] {
            let line = |it: &str, is_on| format!("{it} {}diff\n", if is_on { "-" } else { "" });
            repo.write(format!("{folder}.gitattributes"), lines(is_below, line));
        }
        let marked = Snapshot::folder(repo.path()).review_attributes(PATHS).unwrap();
        let truth = repo.git(&[&["check-attr", "diff"][..], &PATHS].concat());
        for (path, line) in PATHS.iter().zip(truth.lines()) {
            let is_marked = marked.get(path).is_some_and(|found| found.no_diff == Some(true));
            prop_assert_eq!(is_marked, line.ends_with("unset"), "{}", path);
        }

        for (folder, is_below) in [("", false), ("d/", true)] {
            let line = |it: &str, is_on| format!("{}{it}\n", if is_on { "" } else { "!" });
            repo.write(format!("{folder}.gitignore"), lines(is_below, line));
        }
        let folder = Snapshot::folder(repo.path());
        let truth = repo.git(&["ls-files", "--others", "--exclude-standard"]);
        prop_assert_eq!(folder.files().unwrap().join("\n"), truth.as_str());
        for path in PATHS {
            prop_assert_eq!(folder.read(path).unwrap().is_some(), truth.lines().any(|it| it == path));
        }
    }
}
