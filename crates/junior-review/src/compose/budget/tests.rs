//! Tests of dividing a change into parts that fit the budget.

use std::collections::BTreeSet;

use junior_change::{FileDiff, LineKind};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::compose::testing::{added, modified, subject};

fn lines(count: usize) -> String {
    "0123456789\n".repeat(count)
}

fn run(subject: &Subject, cap: usize, max_parts: usize) -> Division {
    divide(
        subject,
        &Selection::all(&subject.change),
        Budget { cap: Some(cap), max_parts, by_file_above: None },
    )
}

fn paths<'a>(subject: &'a Subject, division: &Division) -> Vec<Vec<&'a str>> {
    division.parts.iter().map(|part| part.paths(subject)).collect()
}

fn cut(division: &Division) -> Vec<String> {
    division.cut.iter().map(|file| format!("{}: {}", file.path, file.reason)).collect()
}

#[test]
fn source_gets_room_before_tests_and_tests_before_documents() {
    let subject = subject(["a.md", "b_test.go", "z.go"].map(|path| added(path, &lines(30))).into());
    assert_eq!(paths(&subject, &run(&subject, 500, 1)), [["z.go"]]);
    let division = run(&subject, 1000, 1);
    assert_eq!(paths(&subject, &division), [["b_test.go", "z.go"]]);
    assert_eq!(cut(&division), ["a.md: cut for size: over the cap of 1,000 characters"]);
    assert_eq!(division.parts_needed, 2);
}

#[test]
fn a_file_that_looks_generated_gets_the_room_that_is_left_or_is_cut() {
    let subject = subject(["a.pb.go", "b.md"].map(|path| added(path, &lines(30))).into());
    let selection =
        Selection { read_last: ["a.pb.go".into()].into(), ..Selection::all(&subject.change) };
    for by_file_above in [None, Some(0)] {
        let within = |cap| {
            divide(&subject, &selection, Budget { cap: Some(cap), max_parts: 1, by_file_above })
        };
        assert_eq!(paths(&subject, &within(1000)), [["a.pb.go", "b.md"]]);
        let division = within(500);
        assert_eq!(paths(&subject, &division), [["b.md"]]);
        assert_eq!(cut(&division), ["a.pb.go: cut for size: over the cap of 500 characters"]);
        assert_eq!(division.parts_needed, 2);
    }
}

#[test]
fn a_file_travels_with_its_test() {
    let names = ["src/cart.py", "src/pay.py", "tests/test_cart.py", "tests/test_pay.py"];
    let subject = subject(names.map(|path| added(path, &lines(30))).into());
    assert_eq!(
        paths(&subject, &run(&subject, 1100, 4)),
        [["src/cart.py", "tests/test_cart.py"], ["src/pay.py", "tests/test_pay.py"]]
    );
}

#[test]
fn one_call_keeps_hunks_whole_and_names_the_one_that_is_too_large() {
    let subject = subject(vec![added("big.rs", &lines(200)), added("small.rs", "x\n")]);
    let division = run(&subject, 1000, 1);
    assert_eq!(paths(&subject, &division), [["small.rs"]]);
    assert_eq!(
        cut(&division),
        ["big.rs: cut for size: a single hunk is over the cap of 1,000 characters"]
    );

    let division = run(&subject, 1000, division.parts_needed);
    assert_eq!((cut(&division), division.divided), (vec![], vec!["big.rs".to_owned()]));
}

#[test]
fn a_lone_large_file_is_reviewed_from_its_top() {
    let subject = subject(vec![added("big.rs", &lines(200))]);
    let division = run(&subject, 1000, 1);
    assert_eq!(division.parts[0].pieces[0].hunks[0].new_start.0, 1);
    assert_eq!(division.cut.len(), 1);
}

#[test]
fn a_line_longer_than_the_cap_is_named_at_any_number_of_parts() {
    let subject = subject(vec![added("data.csv", &format!("a\n{}\nb\n", "x".repeat(2000)))]);
    let division = run(&subject, 1000, 16);
    assert_eq!(
        cut(&division),
        ["data.csv: cut for size: a single line is over the cap of 1,000 characters"]
    );
    let starts: Vec<u32> =
        division.parts[0].pieces[0].hunks.iter().map(|hunk| hunk.new_start.0).collect();
    assert_eq!(starts, [1, 3]);
}

#[test]
fn a_harness_that_reads_files_has_nothing_cut() {
    let subject =
        subject(["a.rs", "b.rs", "c.rs", "d.rs"].map(|path| added(path, &lines(50))).into());
    for (max_parts, expected) in [(1, 1), (2, 2), (9, 4)] {
        let budget = Budget { cap: Some(500), max_parts, by_file_above: Some(1000) };
        let division = divide(&subject, &Selection::all(&subject.change), budget);
        assert_eq!((division.parts.len(), division.cut.len()), (expected, 0));
        assert!(division.parts.iter().all(|part| part.by_file));
    }
}

#[test]
fn text_is_divided_between_lines() {
    let subject = Subject { text: Some("é1\né2\né3\n".into()), ..Subject::default() };
    let division = run(&subject, 7, 1);
    assert_eq!((division.parts[0].text.clone(), division.parts_needed), (Some(0..8), 2));
    assert_eq!(division.cut[0].path, INPUT_PATH);
}

fn file(number: usize, hunks: &[Vec<(u8, usize)>]) -> FileDiff {
    let (mut old, mut new) = (1, 1);
    let mut texts = Vec::new();
    for body in hunks {
        let count = |other: u8| body.iter().filter(|(marker, _)| *marker != other).count() + 1;
        let mut text = format!("@@ -{old},{} +{new},{} @@\n first\n", count(b'+'), count(b'-'));
        for &(marker, length) in body {
            text.extend([char::from(marker).to_string(), "é".repeat(length), "\n".into()]);
        }
        (old, new) = (old + count(b'+') + 10, new + count(b'-') + 10);
        texts.push(text);
    }
    modified(&format!("f{number}.rs"), &texts.iter().map(String::as_str).collect::<Vec<_>>())
}

fn numbered<'a>(
    hunks: impl IntoIterator<Item = &'a junior_change::Hunk>,
) -> Vec<(u32, u32, &'a str)> {
    let lines = hunks.into_iter().flat_map(junior_change::Hunk::lines);
    lines
        .map(|line| match line.kind {
            LineKind::Context(old, new) => (old.0, new.0, line.text),
            LineKind::Added(new) => (0, new.0, line.text),
            LineKind::Removed(old) => (old.0, 0, line.text),
        })
        .collect()
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn every_line_is_sent_once_under_its_own_number_or_its_file_is_named(
        shapes in prop::collection::vec(prop::collection::vec(prop::collection::vec((prop::sample::select(&b"+- "[..]), 0..60usize), 1..25), 1..4), 1..6),
        cap in 150..1500usize,
        max_parts in 1..6usize,
    ) {
        let subject = subject(shapes.iter().enumerate().map(|(number, hunks)| file(number, hunks)).collect());
        let division = run(&subject, cap, max_parts);
        prop_assert!(division.parts.len() <= max_parts);
        for part in &division.parts {
            let sent = part.pieces.iter().flat_map(|piece| piece.masked(&subject.change));
            let size: usize = sent.map(|text| text.chars().count()).sum();
            prop_assert!(0 < size && size <= cap);
        }
        for (index, diff) in subject.change.files.iter().enumerate() {
            let pieces = division.parts.iter().flat_map(|part| &part.pieces).filter(|piece| piece.file == index);
            let sent = numbered(pieces.flat_map(|piece| &piece.hunks));
            let (all, distinct) = (BTreeSet::from_iter(numbered(&diff.hunks)), sent.iter().copied().collect::<BTreeSet<_>>());
            prop_assert!(distinct.len() == sent.len() && distinct.is_subset(&all));
            prop_assert_eq!(distinct != all, division.cut.iter().any(|file| file.path == diff.path));
        }
        let covered = run(&subject, cap, division.parts_needed.max(2));
        prop_assert!(covered.cut.iter().all(|file| file.reason.contains("a single line")));
    }
}
