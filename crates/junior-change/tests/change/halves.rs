//! A diff of many files, which two git processes share.

use junior_base::Environment;
use junior_change::{Change, Source};
use junior_testkit::repo::Repo;

use crate::support::{collect, env, numbered, open_with, outline, select, text};

/// A `git` whose first diff waits near its start until the second has begun, and fails before its
/// end. The change can then only be read by joining the two.
const JOINING: &str = r#"#!/bin/sh
case "$*" in
*--skip-to=*) GIT "$@" && /bin/sleep 0.2 && : >"$HOME/second";;
*--patch*)
    GIT "$@" >"$HOME/first"
    head -c 60000 "$HOME/first"
    while [ -d "$HOME" ] && [ ! -e "$HOME/second" ]; do /bin/sleep 0.02; done
    tail -c +60001 "$HOME/first" | head -c $(($(wc -c <"$HOME/first") - 61000))
    exit 1;;
*) exec GIT "$@";;
esac
"#;

/// A `git` whose second diff prints nothing and never ends. The first waits until it has begun.
const STALLING: &str = r#"#!/bin/sh
case "$*" in
*--skip-to=*) echo $$ >"$HOME/new" && mv "$HOME/new" "$HOME/second" && exec sleep 600;;
*--patch*)
    GIT "$@" >"$HOME/first"
    head -c 60000 "$HOME/first"
    while [ -d "$HOME" ] && [ ! -e "$HOME/second" ]; do sleep 0.02; done
    exec tail -c +60001 "$HOME/first";;
*) exec GIT "$@";;
esac
"#;

/// Collects the last commit with this script in place of git.
fn collect_through(repo: &Repo, script: &str) -> Change {
    let git = Environment::from_process().find_program("git").unwrap();
    let script = script.replace("GIT", &format!("'{}'", git.display()));
    repo.write("../home/bin/git", script).make_executable("../home/bin/git");
    let path = format!("{}:/usr/bin:/bin", repo.home().join("bin").display());
    open_with(repo, &env(repo).with("PATH", path)).collect(&select(Source::Commit)).unwrap().change
}

#[test]
fn a_second_process_that_is_slow_to_print_is_ended_and_not_waited_for() {
    let repo = Repo::new();
    for file in 0..400 {
        repo.write(format!("{file:03}"), numbered("line", 30));
    }
    repo.commit("Start");
    assert_eq!(collect_through(&repo, STALLING).files.len(), 400);
    let is_alive = format!("kill -0 {}", repo.read("../home/second"));
    assert!(!repo.command("sh").args(["-c", &is_alive]).output().unwrap().status.success());
}

#[test]
fn two_halves_give_the_same_change_as_one_process() {
    const FILES: usize = 900;
    // The second half starts at an edit, a rename, a file that became a link, or after a name that
    // is not ASCII.
    for shift in 0..4 {
        let repo = Repo::new();
        let name = |file: usize| match (file + shift) % 4 {
            3 => format!("{file:03} é"),
            _ => format!("{file:03} \"file\""),
        };
        let content = |file: usize| numbered(&format!("line of the file {file}"), 20);
        let far_away = |file: usize| format!("{:03} old", FILES - file);
        let is_renamed = |file: usize| (file + shift) % 4 == 1;
        for file in 0..FILES {
            repo.write(if is_renamed(file) { far_away(file) } else { name(file) }, content(file));
        }
        repo.write("999 deleted", "gone\n").commit("Start");
        repo.remove("999 deleted");
        for file in 0..FILES {
            if is_renamed(file) {
                repo.remove(far_away(file));
            }
            if (file + shift) % 4 == 2 {
                repo.remove(name(file)).link(name(file), "elsewhere");
            } else {
                repo.write(name(file), content(file) + "one more\n");
            }
        }
        let staged = collect(repo.stage(), Source::Staged).change;
        repo.commit("Change");

        let joined = collect_through(&repo, JOINING);
        assert_eq!(joined.files.len(), FILES + 1);
        assert_eq!(outline(&joined), outline(&staged));
        assert!(text(&joined) == text(&staged));
    }
}
