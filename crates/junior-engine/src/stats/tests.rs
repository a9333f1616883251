//! Tests of how findings and costs are counted across records.

use serde::Deserialize;
use serde_json::{Value, json};

use super::*;

const ZERO: &str = "An empty list divides by zero.";
const REWORDED: &str = "This divides by zero when the list is empty.";

fn finding(id: &str, category: &str, message: &str) -> Value {
    json!({
        "id": id, "category": category, "severity": "high", "message": message,
        "file_path": "cart.py", "line_number": 3,
    })
}

fn zero() -> Value {
    finding("aa", "bug", ZERO)
}

/// A review of the branch `feature`, in which `cart.py` has this content.
fn record(content: &str, comments: &[Value]) -> Value {
    json!({
        "timestamp": "2026-03-02T10:00:00", "runbook": "local_review", "model": "m",
        "source_branch": "feature", "reviewed": "branch",
        "base_commit": "base", "head_commit": content,
        "output": {
            "summary": "", "recommendation": "comment", "comments": comments,
            "coverage": {"read": {"cart.py": format!("0000000..{content}")}},
        },
    })
}

/// `record` with the value at this path of keys replaced.
fn with(mut record: Value, path: &str, value: Value) -> Value {
    *path.split('.').fold(&mut record, |object, key| &mut object[key]) = value;
    record
}

fn stats_since(since: Option<&str>, records: &[Value]) -> Stats {
    let (mut runs, mut ledger) = (Vec::new(), FindingLedger::default());
    for record in records {
        let (run, review) = split(Record::deserialize(record).unwrap()).unwrap();
        ledger.add(runs.len(), &review.unwrap());
        runs.push(run);
    }
    total(&runs, ledger.fates(), since.map(|date| parse_date(date).unwrap()))
}

/// Checks the numbers of fixed, dismissed and left findings.
#[track_caller]
fn check(records: &[Value], expected: [u64; 3]) {
    let FindingCounts { fixed, dismissed, left, .. } = stats_since(None, records).total.counts;
    assert_eq!([fixed, dismissed, left], expected);
}

/// Checks what a later review makes of one finding in the content `1`.
#[track_caller]
fn check_later(later: Value, expected: [u64; 3]) {
    check(&[record("1", &[zero()]), later], expected);
}

#[test]
fn a_repeated_finding_counts_once() {
    check_later(record("1", &[zero()]), [0, 0, 1]);
    check_later(record("2", &[finding("aa", "logic", REWORDED)]), [0, 0, 1]);
    check_later(record("2", &[finding("edited", "bug", REWORDED)]), [0, 0, 1]);
    check_later(with(record("1", &[zero()]), "source_branch", json!("renamed")), [0, 0, 1]);
}

#[test]
fn two_faults_on_one_line_count_twice() {
    let other = finding("aa-2", "bug", "Floats lose cents.");
    check_later(record("1", &[other, zero()]), [0, 0, 2]);
    check_later(record("2", &[finding("bb", "naming", "The name is misspelt.")]), [1, 0, 1]);
}

#[test]
fn a_finding_is_fixed_once_its_changed_file_is_reviewed_without_it() {
    check_later(record("2", &[]), [1, 0, 0]);
    check_later(with(record("2", &[]), "reviewed", json!("staged")), [1, 0, 0]);
    check_later(with(record("2", &[]), "output.coverage.read", json!({})), [1, 0, 0]);
    check(&[record("1", &[zero()]), record("2", &[]), record("3", &[zero()])], [0, 0, 1]);
}

#[test]
fn silence_alone_fixes_nothing() {
    let unread = || with(record("2", &[]), "output.coverage.read", json!({}));
    let cut = json!([{"path": "cart.py", "reason": "too large", "kind": "cut"}]);
    for later in [
        with(record("1", &[]), "head_commit", json!("other")),
        with(record("2", &[]), "source_branch", json!("other")),
        with(record("2", &[]), "output.coverage.is_unreliable", json!(true)),
        with(unread(), "output.not_reviewed", cut),
        with(unread(), "output.coverage.is_narrowed", json!(true)),
        with(unread(), "output.coverage.read_earlier", json!(["cart.py"])),
        with(unread(), "base_commit", json!("other")),
        with(unread(), "reviewed", json!("staged")),
    ] {
        check_later(later, [0, 0, 1]);
    }
}

#[test]
fn a_hidden_finding_counts_only_if_it_was_once_shown() {
    let hiding = |kind: &str| {
        let hidden = with(with(zero(), "reason", json!("No.")), "kind", json!(kind));
        with(record("2", &[]), "output.dismissed", json!([hidden]))
    };
    check(&[hiding("filtered")], [0, 0, 0]);
    check_later(hiding("filtered"), [0, 1, 0]);
    check_later(hiding("resolved"), [0, 1, 0]);
    check_later(hiding("low_confidence"), [0, 0, 1]);
}

#[test]
fn a_pull_requests_review_says_itself_what_it_closed() {
    for (is_fixed, expected) in [(true, [1, 0, 0]), (false, [0, 1, 0])] {
        let closed = json!([{
            "key": "k", "id": "aa", "file_path": "cart.py", "message": ZERO, "reason": "",
            "is_fixed": is_fixed,
        }]);
        check_later(with(record("1", &[]), "output.closed", closed), expected);
    }
}

#[test]
fn records_without_coverage_go_by_their_commits_and_digests() {
    let old =
        |head, comments: &[Value]| with(record(head, comments), "output.coverage", Value::Null);
    let same_file = |record| with(record, "files", json!({"cart.py": "same"}));
    check(&[old("1", &[zero()]), old("2", &[])], [1, 0, 0]);
    check(&[old("1", &[zero()]), old("1", &[])], [0, 0, 1]);
    check(&[same_file(old("1", &[zero()])), same_file(old("2", &[]))], [0, 0, 1]);
}

#[test]
fn the_python_juniors_findings_are_matched_by_place_and_message() {
    let old = |comments: &[Value]| {
        let output = json!({"summary": "", "recommendation": "comment", "comments": comments});
        json!({"timestamp": "2026-03-02T10:00:00", "pipeline": "local_review", "output": output})
    };
    let [first, second] = [ZERO, REWORDED].map(|message| old(&[finding("", "bug", message)]));
    check(&[first, second, old(&[])], [0, 0, 1]);
}

#[test]
fn a_finding_belongs_to_the_week_and_model_that_first_reported_it() {
    let at = |time: &str| with(record("1", &[zero()]), "timestamp", json!(time));
    let later = with(at("2027-01-04T00:00:00"), "model", json!("n"));
    let records =
        [at("2027-01-03T23:59:59"), with(later, "usage.cost_usd", json!(0.5)), at("yesterday")];
    let stats = stats_since(None, &records);
    let weeks: Vec<_> = stats.by_week.iter().map(|(week, it)| (&**week, it.counts.left)).collect();
    assert_eq!(weeks, [("2026-W53", 1), ("2027-W01", 0), ("unknown", 0)]);
    assert_eq!((stats.by_model["m"].counts.left, stats.by_model["m"].cost_usd), (1, None));
    assert_eq!((stats.total.cost_usd, stats.total.runs_with_cost), (Some(0.5), 1));

    let recent = stats_since(Some("2027-01-04"), &records);
    assert_eq!((recent.total.runs, recent.by_category.len()), (1, 0));
}
