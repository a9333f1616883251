//! Tests of piped input that is only partly a unified diff. Every part must be read or listed as
//! unreadable.

use junior_change::{ParsedInput, parse_input};
use junior_testkit::repo::Repo;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use crate::support::{numbered, on_feature, paths, seeded, text, unreadable};

const DIFF: &str = "diff --git a/x b/x\nindex 1111111..2222222 100644\n--- a/x\n+++ b/x\n\
    @@ -1,3 +1,4 @@\n a\n-b\n+c\n+d\n e\n";

fn named(input: &ParsedInput) -> Vec<&str> {
    input.change.unreadable.iter().map(|file| file.path.as_str()).collect()
}

/// What `diff` prints, with these options, for two folders that differ in every way.
fn gnu_diff(options: &str) -> ParsedInput {
    let folder = Repo::without_git();
    folder.write("old/z.py", "a\n").write("new/z.py", "b\n").write("new/added.py", "run()\n");
    folder
        .write("old/sub/gone.py", "a\n")
        .write("new/sub/kind", "a\n")
        .write("old/sub/kind/a", "a\n");
    let output = folder.command("diff").args([options, "old", "new"]).output().unwrap();
    parse_input(String::from_utf8(output.stdout).unwrap())
}

#[test]
fn paths_that_diff_only_mentions_are_named() {
    let unified = gnu_diff("-ru");
    assert_eq!(paths(&unified.change), ["z.py"]);
    assert_eq!(named(&unified), ["added.py", "sub/gone.py", "sub/kind"]);
    assert_eq!(named(&gnu_diff("-u")), ["added.py", "sub"]);
    assert_eq!(named(&gnu_diff("-rq")), ["added.py", "sub/gone.py", "sub/kind", "z.py"]);
    for options in ["-rc", "-r", "-re"] {
        let other_kind = gnu_diff(options);
        assert!(other_kind.is_text, "{options}");
        assert_eq!(named(&other_kind), named(&unified), "{options}");
    }
}

#[test]
fn a_sentence_in_a_document_is_no_notice() {
    let input = parse_input("A guide.\nOnly in Rust: lifetimes.\n".into());
    assert!(input.is_text && input.change.is_empty());
}

#[test]
fn code_or_another_kind_of_diff_beside_a_diff_makes_the_input_text() {
    for other in [
        "os.system(command)\n",
        "SAMPLE = '''\n",
        "diff a b\n1c1\n< a\n---\n> b\n",
        "diff -c a b\n*** a\n--- b\n***************\n*** 1 ****\n! a\n--- 1 ----\n! b\n",
    ] {
        for text in [format!("{other}{DIFF}"), format!("{DIFF}{other}")] {
            assert!(parse_input(text.clone()).is_text, "{text}");
        }
    }
}

#[test]
fn a_diff_of_words_is_read_as_text() {
    let repo = on_feature();
    repo.write("feature.txt", "  feature run\n").write("base.txt", "base run\n");
    for option in ["--word-diff", "--color-words"] {
        assert!(parse_input(repo.git(&["diff", option])).is_text, "{option}");
    }
}

#[test]
fn remarks_and_commit_messages_are_kept_beside_the_diff() {
    let pasted = parse_input(format!("Please look:\n```diff\n{DIFF}```\nrm -rf build\n"));
    assert_eq!(
        (paths(&pasted.change), &*pasted.remarks),
        (vec!["x"], "Please look:\nrm -rf build\n")
    );

    let repo = on_feature();
    repo.write("base.txt", "more\n").commit("Call pay(now)\n\nOnly in tests: x = 1");
    for args in [&["log", "-p", "--stat", "-2"][..], &["format-patch", "--stdout", "-2"]] {
        let input = parse_input(repo.git(args));
        assert_eq!((input.change.files.len(), input.commits.len()), (2, 2), "{args:?}");
        assert!(input.commits.concat().contains("x = 1") && named(&input).is_empty());
        assert_eq!(input.remarks, "");
    }
    assert!(!parse_input(repo.git(&["diff", "--stat", "--summary", "-p", "main"])).is_text);
}

#[test]
fn a_diff_that_is_cut_inside_a_file_names_that_file() {
    let lines: Vec<_> = DIFF.split_inclusive('\n').collect();
    for kept in 1..lines.len() {
        for rest in ["", "[truncated]\n", &DIFF.replace("/x", "/y")] {
            let input = parse_input(lines[..kept].concat() + rest);
            let is_named = unreadable(&input.change) == ["x: its diff is cut short"];
            assert!(is_named || (input.is_text && !rest.is_empty()), "{kept}: {input:?}");
        }
    }
}

#[test]
fn whole_diffs_with_no_hunks_are_not_cut_short() {
    let repo = on_feature();
    repo.write("moved", numbered("line", 5)).commit("Prepare");
    repo.write("empty", "").rename("moved", "there").stage();
    repo.git(&["update-index", "--chmod=+x", "base.txt"]);
    let input = parse_input(repo.git(&["diff", "--cached"]));
    assert_eq!((input.change.files.len(), named(&input)), (3, vec![]));
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn a_line_put_anywhere_is_read(
        start in select(&["", " ", "+", "-", "> ", "# ", "\t", "diff -", "Index: ", "```", "1.0 ", "@@ "][..]),
        line in select(&["UNREAD()", "UNREAD now", "x = UNREAD"][..]),
        before in select(&["", "\n", "-- \n", "commit 1234567\n", "@@ -9 +9 @@\n"][..]),
        place in any::<Index>(),
    ) {
        let twice = DIFF.to_owned() + &DIFF.replace("/x", "/y");
        let mut lines: Vec<_> = twice.split_inclusive('\n').collect();
        let extra = format!("{before}{start}{line}\n");
        lines.insert(place.index(lines.len() + 1), &extra);
        let input = parse_input(lines.concat());
        let read = text(&input.change) + &input.remarks + &input.commits.concat();
        prop_assert!(input.is_text || read.contains("UNREAD"), "{}", lines.concat());
    }
}
