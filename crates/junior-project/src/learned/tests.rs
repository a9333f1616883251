//! Tests of reading and adding dismissals.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const MESSAGE: &str = "An empty list divides by zero.";

fn finding(severity: &str, message: &str) -> Finding {
    let fields = json!({
        "id": "0123456789e1", "file_path": "app/[id].py", "line_number": 3,
        "category": "bug", "severity": severity, "message": message,
    });
    serde_json::from_value(fields).unwrap()
}

fn entry(reason: &str) -> Dismissal {
    Dismissal::of_finding(&finding("high", MESSAGE), reason).unwrap()
}

#[test]
fn only_an_entry_for_one_fault_hides_a_critical_finding() {
    let hides = |fields: &str| {
        let entries = parse(&format!("dismissed: [{{{fields}, reason: Known}}]")).unwrap();
        ["high", "critical"].map(|severity| entries[0].rule().matches(&finding(severity, MESSAGE)))
    };
    assert_eq!(hides(&format!("id: 0123456789e1, message: {MESSAGE}")), [true, true]);
    for broad in [
        "paths: app/",
        "category: bug",
        "id: 0123456789e1",
        "file: 'app/[id].py'",
        &format!("message: {MESSAGE}"),
    ] {
        assert_eq!(hides(broad), [true, false], "{broad}");
    }
    assert_eq!(
        hides("id: 0123456789e1, message: The name is pasted into the SQL."),
        [false, false]
    );
    assert_eq!(hides("paths: docs/"), [false, false]);
}

#[test]
fn a_mistake_is_named_with_its_line() {
    for (text, expected) in [
        ("version: 2\nnew: 1", "learned.yaml:1: this junior reads only version 1"),
        ("dismissed:\n  - reason: All", "learned.yaml:2: a dismissal needs an `id`"),
        ("dismissed:\n  - paths: a", "learned.yaml:2: a dismissal needs a reason"),
        ("dismissed:\n  - reason: A\n    pahts: a", "learned.yaml:3:"),
    ] {
        let message = parse(text).unwrap_err().message;
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn an_entry_is_appended_to_the_file_as_people_lay_it_out() {
    for old in [
        "# Ours\n",
        "version: 1\ndismissed: []\n",
        "version: 1\ndismissed:\n- paths: [a] # Ours\n  reason: Old",
        "dismissed:\n    - {paths: a, reason: Old}\n\n# The end\n",
    ] {
        let text = with_entry(old, &entry("New")).unwrap();
        assert!(text.starts_with(old.trim_end().trim_end_matches(" []")), "{text}");
        assert_eq!(parse(&text).unwrap().last(), Some(&entry("New")));
    }
    assert!(with_entry("dismissed: [{paths: a, reason: Old}]", &entry("New")).is_err());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 128, ..ProptestConfig::default() })]

    #[test]
    fn any_text_reads_back_as_it_was_written(text in "[-:#'\"\\\\{\\[&*!|>%@`~a1é\u{1b}][-:#'\" \n\\\\a1é\u{202e}]{0,120}") {
        let entry = Dismissal::of_finding(&finding("low", &text), &text).unwrap();
        prop_assert_eq!(parse(&with_entry("", &entry).unwrap()).unwrap(), [entry]);
    }
}
