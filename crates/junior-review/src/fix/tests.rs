//! Tests of applying and undoing replacements, and of their patches.

use std::process::Command;

use proptest::prelude::*;

use super::*;
use crate::fixture::{TOKEN, seeded, soup};

fn reviewed(file: &SourceFile, lines: Range<usize>) -> ReviewedLines {
    TrackedLines::new(&file.text, &file.lines, lines).unwrap().reviewed()
}

fn source(text: impl AsRef<[u8]>) -> SourceFile {
    SourceFile::new(text.as_ref().to_vec())
}

/// What real git makes of the file with the patch.
fn git_apply(name: &str, before: &[u8], patch: &[u8]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(name), before).unwrap();
    std::fs::write(folder.path().join("fix.patch"), patch).unwrap();
    let mut git = Command::new("git");
    git.args(["-c", "core.autocrlf=false", "apply", "--whitespace=nowarn", "fix.patch"]);
    let output = git.current_dir(&folder).output().unwrap();
    assert!(output.status.success(), "{output:?}\n{}", String::from_utf8_lossy(patch));
    std::fs::read(folder.path().join(name)).unwrap()
}

/// Applies the fixes, and sees that their patch does the same and that undoing gives every byte back.
#[track_caller]
fn fixed(before: &[u8], fixes: &[(Range<usize>, &str)]) -> Vec<u8> {
    let file = source(before);
    let edit = |(lines, code): &(Range<usize>, &str)| {
        file.replace(&reviewed(&file, lines.clone()), code).unwrap()
    };
    let edits: Vec<_> = fixes.iter().map(edit).collect();
    let edits: Vec<_> = edits.iter().collect();
    let (after, applied) = file.apply("file", &edits);
    assert_eq!(git_apply("file", before, &file.patch("file", &edits).0), after.bytes);

    let reverts: Vec<_> = applied.iter().map(|fix| after.revert(fix).unwrap()).collect();
    assert_eq!(after.apply("file", &reverts.iter().collect::<Vec<_>>()).0.bytes, before);
    after.bytes
}

/// Line `line` of `then` was reviewed, and is to be replaced in `now`.
fn fix_later(then: &str, line: usize, now: &str, code: &str) -> Result<String, FixError> {
    let now = source(now);
    let edit = now.replace(&reviewed(&source(then), line - 1..line), code)?;
    Ok(now.apply("file", &[&edit]).0.text)
}

#[test]
fn line_endings_are_the_files_own() {
    assert_eq!(fixed(b"a\nb\nc\n", &[(1..2, "x\r\ny")]), b"a\nx\ny\nc\n");
    assert_eq!(fixed(b"a\r\nb\r\nc\r\n", &[(1..2, "x\ny")]), b"a\r\nx\r\ny\r\nc\r\n");
    assert_eq!(fixed(b"a\r\nb", &[(1..2, "x\ny")]), b"a\r\nx\r\ny");
    assert_eq!(fixed(b"a\nb\r\nc\nd\r\n", &[(1..3, "x")]), b"a\nx\r\nd\r\n");
}

#[test]
fn other_bytes_are_left_alone() {
    assert_eq!(fixed(b"\xEF\xBB\xBFa\nb\n", &[(0..1, "\u{feff}x")]), b"\xEF\xBB\xBFx\nb\n");
    assert_eq!(fixed(b"\xEF\xBB\xBFa\nb\n", &[(1..2, "x")]), b"\xEF\xBB\xBFa\nx\n");
    assert_eq!(fixed(b"caf\xE9\nb\n", &[(1..2, "x")]), b"caf\xE9\nx\n");
}

#[test]
fn an_empty_replacement_deletes() {
    assert_eq!(fixed(b"a\nb\nc\n", &[(1..2, "")]), b"a\nc\n");
    assert_eq!(fixed(b"a\nb", &[(1..2, "")]), b"a\n");
}

#[test]
fn encodings_are_never_mixed() {
    let file = source(b"caf\xE9\nb\n");
    assert_eq!(file.replace(&reviewed(&file, 1..2), "é"), Err(FixError::NotUtf8));
    assert_eq!(file.replace(&reviewed(&file, 0..1), "x"), Err(FixError::NotUtf8));
    let utf16 = source(b"\xFF\xFEa\0\n\0b\0\n\0");
    assert_eq!(utf16.replace(&reviewed(&utf16, 1..2), "x"), Err(FixError::NotUtf8));
}

#[test]
fn a_fix_follows_moved_code_and_refuses_edited_code() {
    assert_eq!(fix_later("a\nb\nc\n", 2, "1\na\n2\nb\n3\nc\n", "x").unwrap(), "1\na\n2\nx\n3\nc\n");
    for now in ["a\nB\nc\n", "a\n  b\nc\n", "a\nc\n", ""] {
        assert_eq!(fix_later("a\nb\nc\n", 2, now, "x"), Err(FixError::CodeChanged), "{now}");
    }
    assert_eq!(fix_later("a\nb\nc\n-\nb\n", 2, "a\nB\nc\n-\nb\n", "x"), Err(FixError::CodeChanged));
    assert_eq!(fix_later("a\n", 1, "a\n", "[masked:password]"), Err(FixError::HasMask));
}

#[test]
fn a_fix_is_never_applied_twice() {
    for code in ["x", "guard\nb", "b\nclose"] {
        let once = fix_later("a\nb\nc\n", 2, "a\nb\nc\n", code).unwrap();
        assert_eq!(fix_later("a\nb\nc\n", 2, &once, code), Err(FixError::AlreadyApplied));
    }
}

#[test]
fn a_patch_holds_no_secret_and_still_applies() {
    let file = source(format!("a\nb\ntoken = '{TOKEN}'\nc\nd\n"));
    let edit = |line: usize| file.replace(&reviewed(&file, line..line + 1), "x").unwrap();
    let edits = [0, 1, 2, 3].map(edit);
    let (patch, left_out) = file.patch("file", &edits.each_ref());
    assert_eq!(left_out, [&edits[1], &edits[2]]);
    assert!(!String::from_utf8_lossy(&patch).contains(TOKEN));
    assert_eq!(
        git_apply("file", &file.bytes, &patch),
        format!("x\nb\ntoken = '{TOKEN}'\nx\nd\n").as_bytes()
    );
}

#[cfg(unix)]
#[test]
fn a_patch_names_any_file() {
    let file = source("a\n");
    let edit = file.replace(&reviewed(&file, 0..1), "x").unwrap();
    for path in ["my file.py", "파일.py", "a\"b\\c\td\ne f"] {
        assert_eq!(git_apply(path, b"a\n", &file.patch(path, &[&edit]).0), b"x\n");
    }
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn any_fixes_agree_with_git_and_can_be_undone(
        text in soup(&["a\n", "b\n", "\n", "é\r\n", "--\n", "a"], 30),
        picks in prop::collection::btree_set(0..30_usize, 1..5),
        code in prop::sample::select(&["x", "x\n\ny", "+x"][..]),
    ) {
        let picks = picks.into_iter().filter(|&line| line < text.lines().count());
        let fixes: Vec<_> = picks.map(|line| (line..line + 1, code)).collect();
        prop_assume!(!fixes.is_empty());
        let after = String::from_utf8(fixed(text.as_bytes(), &fixes)).unwrap();
        prop_assert_eq!(after.matches('x').count(), fixes.len());
    }
}
