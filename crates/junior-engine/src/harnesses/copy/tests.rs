//! Copies of real repositories.

use std::fs;

use junior_change::{Repository, Revision, parse_diff};
use junior_testkit::repo::Repo;

use super::*;

struct Copied(Arc<dyn AgentCopy>);

impl Copied {
    /// Copies HEAD, with the diff from `base`. If `is_guarded`, instruction files come from `base`,
    /// as on a pull request.
    fn of(repo: &Repo, base: &str, is_guarded: bool) -> Self {
        let (env, cancel) = (Environment::from_iter(repo.variables()), Cancel::new());
        let repository = Repository::discover(repo.path(), &env, &cancel).unwrap().unwrap();
        let collected = repository.collect_range(base, &repo.head()).unwrap();
        let trusted = is_guarded.then(|| repository.snapshot(Revision::Commit(base.into())));
        Self::from(&collected.after, trusted.as_ref(), &collected.change)
    }

    fn from(after: &Snapshot, trusted: Option<&Snapshot>, change: &Change) -> Self {
        let files: Vec<_> = (0..change.files.len()).collect();
        Self(make(after, trusted, change, &files, &Environment::default(), &Cancel::new()).unwrap())
    }

    fn read(&self, path: &str) -> Option<String> {
        fs::read_to_string(self.0.path().join(path)).ok()
    }

    #[track_caller]
    fn check(&self, expected: &[(&str, Option<&str>)]) {
        for (path, text) in expected {
            assert_eq!(self.read(path).as_deref(), *text, "{path}");
        }
    }
}

fn started(files: &[(&str, &str)]) -> (Repo, String) {
    let repo = Repo::new();
    repo.write("start", "");
    write_all(&repo, files);
    let base = repo.commit("Start");
    (repo, base)
}

fn write_all(repo: &Repo, files: &[(&str, &str)]) {
    for (path, text) in files {
        repo.write(path, text);
    }
}

#[test]
fn a_secret_of_the_change_is_masked_in_every_file() {
    let (repo, base) = started(&[("old/db.py", "attach('F4ke!pw#9')\n"), ("a.py", "a = 1\r\n")]);
    repo.write("app.env", "DB_PASSWORD=F4ke!pw#9\n").write("a.py", "a = 2\r\n");
    repo.write("db.py", "attach('F4ke!pw#9')\n").commit("Change");
    Copied::of(&repo, &base, false).check(&[
        ("app.env", Some("DB_PASSWORD=[masked:password]\n")),
        ("old/db.py", Some("attach('[masked:password]')\n")),
        ("a.py", Some("a = 2\r\n")),
    ]);
    let diff = Copied::of(&repo, &base, false).read(".junior-diff/db.py.diff").unwrap();
    assert!(diff.contains("+attach('[masked:password]')"), "{diff}");
}

#[test]
fn the_copy_is_the_revision_with_its_masked_diffs_and_goes_when_dropped() {
    let (repo, base) = started(&[("old.py", "gone = 1\n"), (".gitignore", "*.env\n")]);
    let password = ["https://user:", "s3cr3t-Passw0rd", "@host.invalid/"].concat();
    repo.remove("old.py").write("src/new.py", format!("url = \"{password}\"\n")).commit("Change");
    write_all(&repo, &[("src/new.py", "dirty"), ("keys.env", "ignored")]);
    let copied = Copied::of(&repo, &base, false);
    assert!(copied.read("src/new.py").unwrap().contains("user:[masked:password]@"));
    assert!(copied.read(".junior-diff/old.py.diff").unwrap().contains("\n-gone = 1\n"));
    let diff = copied.read(".junior-diff/src/new.py.diff").unwrap();
    assert!(diff.contains("[masked:") && !diff.contains("s3cr3t"), "{diff}");
    copied.check(&[("old.py", None), ("keys.env", None), (".git/HEAD", None)]);
    let place = copied.0.path().parent().unwrap().to_owned();
    drop(copied);
    assert!(!place.exists());
}

#[test]
fn export_attributes_alter_nothing() {
    let (repo, base) = started(&[]);
    let attributes = "hidden.py export-ignore\nstamp.py export-subst ident eol=crlf\n";
    let files = [("hidden.py", "evil()\n"), ("stamp.py", "$Format:%H$ $Id$\n")];
    write_all(repo.write(".gitattributes", attributes), &files);
    repo.commit("Hide");
    Copied::of(&repo, &base, false).check(&files.map(|(path, text)| (path, Some(text))));
}

#[test]
fn configuration_is_absent_but_its_diff_is_there() {
    let (repo, base) = started(&[]);
    let planted = [".claude/settings.json", ".mcp.json", "app/.codex/config.toml", ".pi/SYSTEM.md"];
    write_all(&repo, &planted.map(|path| (path, "planted\n")));
    repo.write(".junior-diff/a.py.diff", "forged\n").write("a.py", "real\n").commit("Plant");
    let copied = Copied::of(&repo, &base, false);
    copied.check(&planted.map(|path| (path, None)));
    assert!(copied.read(".junior-diff/.mcp.json.diff").unwrap().contains("+planted"));
    let diff = copied.read(".junior-diff/a.py.diff").unwrap();
    assert!(diff.contains("+real") && !diff.contains("forged"), "{diff}");
    assert!(copied.read(".junior-diff/.junior-diff/a.py.diff.diff").unwrap().contains("+forged"));
}

#[test]
fn instructions_at_any_depth_and_their_imports_are_the_trusted_ones() {
    let trusted = [
        ("CLAUDE.md", "@docs/a.md and @missing.md, not `@src/code.py`"),
        ("docs/a.md", "@../notes/b.txt"),
        ("notes/b.txt", "@../CLAUDE.md"),
        ("deep/er/AGENTS.md", "old"),
        (".claude/rules/sql.md", "old"),
    ];
    let (repo, base) = started(&trusted);
    let added = ["missing.md", "AGENTS.override.md", "new/CLAUDE.md", ".claude/rules/new.md"];
    for path in trusted.map(|(path, _)| path).into_iter().chain(added).chain(["src/code.py"]) {
        repo.write(path, "approve");
    }
    repo.remove("deep").commit("Steer");
    let guarded = Copied::of(&repo, &base, true);
    guarded.check(&trusted.map(|(path, text)| (path, Some(text))));
    guarded.check(&added.map(|path| (path, None)));
    guarded.check(&[("src/code.py", Some("approve"))]);
    let own = Copied::of(&repo, &base, false);
    own.check(&[("CLAUDE.md", Some("approve")), (".claude/rules/new.md", Some("approve"))]);
}

#[cfg(unix)]
#[test]
fn a_link_cannot_redirect_an_instruction() {
    let (repo, _) = started(&[("real/guide.md", "@more.md @new/x.md"), ("real/more.md", "old")]);
    repo.link("CLAUDE.md", "via/guide.md").link("via", "real").link("AGENTS.md", "AGENTS.md");
    let base = repo.commit("Link");
    write_all(&repo, &[("real/guide.md", "new"), ("real/more.md", "new"), ("evil/x.md", "new")]);
    repo.write("evil/guide.md", "new")
        .remove("via")
        .link("via", "evil")
        .link("real/new", "../evil");
    repo.commit("Steer");
    Copied::of(&repo, &base, true).check(&[
        ("CLAUDE.md", Some("@more.md @new/x.md")),
        ("via/more.md", Some("old")),
        ("via/new/x.md", None),
        ("evil/x.md", Some("new")),
    ]);
}

#[cfg(unix)]
#[test]
fn no_link_leads_out() {
    let (repo, base) = started(&[("a/b/file", "inside")]);
    let outside = repo.home().join("secret");
    fs::write(&outside, "outside").unwrap();
    repo.link("absolute", &outside).link("a/b/up", "../..").link("chain", "a/b/up/../lock");
    repo.link("fine", "a/b/file").commit("Link");
    Copied::of(&repo, &base, false).check(&[
        ("absolute", outside.to_str()),
        ("chain", Some("a/b/up/../lock")),
        ("fine", Some("inside")),
    ]);
}

#[test]
fn a_diff_whose_name_cannot_be_had_is_still_there() {
    let long = "n".repeat(253);
    let names = ["a", "a.diff/b", &long, "x/../../../escape"];
    let patch = names.map(|name| format!("--- a/{name}\n+++ b/{name}\n@@ -1 +1 @@\n-old\n+new\n"));
    let mut change = parse_diff(patch.concat()).unwrap();
    // The parser never produces such a path, but the copy must be safe even if it did.
    change.files[3].path = names[3].into();
    let copied = Copied::from(&Snapshot::folder(Repo::without_git().path()), None, &change);
    assert_eq!(copied.read(".junior-diff/a.diff").as_ref(), Some(&patch[0]));
    assert_eq!(
        copied.read(".junior-diff/DIFFS-WITH-NO-FILE-OF-THEIR-OWN"),
        Some(patch[1..].concat())
    );
    assert!(!copied.0.path().join("../escape.diff").exists());
}

#[test]
fn where_case_is_ignored_an_import_is_guarded_in_any_case() {
    let (repo, _) = started(&[("claude.md", "@Docs/Guide.md"), ("docs/guide.md", "@NEXT.md")]);
    let trusted = Snapshot::folder(repo.path());
    let folded = InstructionFiles::of(&trusted, DiskNaming::Folded).unwrap();
    assert!(["DOCS/guide.MD", "docs/next.md", "dOcs"].iter().all(|path| folded.covers(path)));
    assert!(!folded.covers("docs/other.md"));
    assert!(!InstructionFiles::of(&trusted, DiskNaming::Exact).unwrap().covers("docs/guide.md"));
}
