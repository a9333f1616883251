//! Tests that findings which are misplaced in a reply, or dropped on a retry, are noticed.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;

const ZERO: &str = r#"{"file_path": "a.py", "line_number": 2, "message": "Divides by zero when count is 0.", "severity": "critical"}"#;
const NIT: &str =
    r#"{"file_path": "a.py", "line_number": 1, "message": "Poor name.", "severity": "low"}"#;

fn schema() -> Value {
    let fields = json!({"file_path": {}, "line_number": {}, "message": {}, "severity": {}});
    json!({"properties": {
        "comments": {"type": "array", "items": {"type": "object", "properties": fields}},
        "summary": {"type": "string"},
    }})
}

fn filled(template: &str) -> String {
    let text = template.replace("CLEAN", r#"{"summary": "Fine.", "comments": []}"#);
    let text = text.replace("MILD", r#"{"summary": "", "comments": [NIT]}"#);
    let text = text.replace("WHOLE", r#"{"summary": "", "comments": [NIT, ZERO]}"#);
    text.replace("ZERO", ZERO).replace("NIT", NIT)
}

fn read(template: &str) -> Result<Value, String> {
    let (schema, reply) = (schema(), filled(template));
    let answer = crate::extract(&reply, &schema)?;
    FindingList::of(&schema).unwrap().ensure_none_misplaced(&reply, &answer).map(|()| answer)
}

fn repair(first: &str, second: &str) -> Result<(), String> {
    FindingList::of(&schema()).unwrap().ensure_none_dropped(&filled(first), &read(second).unwrap())
}

/// Replies that hold the critical finding somewhere other than in `comments`.
const MISPLACED: &[&str] = &[
    r#"{"summary": "", "findings": {"critical": [ZERO]}}"#,
    r#"{"comments": [NIT], "critical_issues": [ZERO]}"#,
    r#"{"comments": [NIT], "worst": ZERO}"#,
    r#"{"comments": [], "dismissed": [ZERO]}"#,
    r#"{"comments": [], "review": {"comments": [[ZERO]]}}"#,
    r#"{"comments": [], "summary": {"worst": ZERO}}"#,
    r#"{"comments": [{"message": "Poor name.", "severity": "low", "related": [ZERO]}]}"#,
    r#"{"comments": [], "line": 2, "message": "Divides by zero.", "severity": "critical"}"#,
    r#"{"comments": [NIT], "bugs": ["It divides by zero when count is 0."]}"#,
    r#"{"comments": [NIT], "問題": [{"File": "a.py", "Line": 2, "Description": "ゼロ除算"}]}"#,
    r#"{"comments": [], "extra": "[{\"line\": 2, \"message\": \"Divides by zero.\"}]"}"#,
    r#"{"comments": [], "notes": "a.py:2 divides by zero."}"#,
    r#"{"comments": [ZERO], "comments": []}"#,
    "CLEAN\nZERO",
    "[ZERO]\nMILD",
    "```json\nCLEAN\n```\n```json\n{\"findings\": [ZERO]}\n```",
    "CLEAN\nWHOLE",
    "CLEAN {\"line\": 2, \"severity\": \"critical\", \"message\": \"Divides by \"zero\".\"}",
    "MILD\n\nAlso, line 2 divides by zero when count is 0.",
    "**Critical**: the division crashes on an empty cart.\nMILD",
    "CLEAN\nThere is also a critical bug in a.py.",
    "CLEAN\n## Critical\n- The average is computed from nothing.",
    "CLEAN\n- a.py:2 деление на ноль",
    "CLEAN\n```yaml\n- severity: critical\n  message: Divides by zero.\n```",
];

#[test]
fn a_finding_anywhere_but_in_the_list_is_refused() {
    for reply in MISPLACED {
        assert!(read(reply).is_err(), "{reply}");
    }
    assert_eq!(
        read("CLEAN ZERO").unwrap_err(),
        "every finding must be an item of `comments`, with none under another key or beside the \
         JSON, but this one is not: \"Divides by zero when count is 0.\""
    );
}

#[test]
fn harmless_extras_cost_no_second_call() {
    for reply in [
        "Here is my review of a.py:\n```json\nCLEAN\n```\nLet me know if you need more.",
        "I found no critical issues in a.py.\nCLEAN",
        "The change fixes the crash on line 2.\nCLEAN",
        "I checked line 2 for a division by zero, and it is guarded.\nCLEAN",
        "Critical: none found in this change.\nCLEAN",
        "I found one critical bug: a.py:2 divides by zero.\nWHOLE",
        "WHOLE\nThe worst is ZERO",
        "<think>Line 9 may crash. ZERO</think>CLEAN",
        "The config {\"port\": 80, \"message\": \"hi there\"} is unchanged. CLEAN",
        r#"{"comments": [], "issues": [], "bugs": ["None"], "critical": 0, "files": ["a.py"]}"#,
        r#"{"comments": [], "strengths": ["Clear names."], "meta": {"title": "Review of a.py"}}"#,
        r#"{"comments": [], "summary": "Line 2 used to crash."}"#,
        r#"{"comments": [{"message": "Bad.", "severity": "low", "why": "Line 9 crashes.", "tags": ["a b"]}]}"#,
    ] {
        assert!(read(reply).is_ok(), "{reply}: {:?}", read(reply));
    }
}

#[test]
fn a_repair_keeps_what_the_first_reply_held_anywhere() {
    let broken = [
        "[ZERO]",
        r#"{"comments": [NIT, ZERO,]}"#,
        r#"{"comments": [ZERO, {"file_pa"#,
        "Line 2 divides by zero.",
    ];
    for first in MISPLACED.iter().chain(&broken) {
        assert!(repair(first, "CLEAN").is_err(), "{first}");
        assert_eq!(repair(first, "WHOLE"), Ok(()), "{first}");
    }
    assert!(repair("WHOLE", "MILD").unwrap_err().contains("Divides by zero"));
    assert_eq!(repair("Sorry, here it comes.", "CLEAN"), Ok(()));
}

#[test]
fn a_repair_may_reword_a_finding_but_not_soften_or_swap_it() {
    let with = |from: &str, to: &str| format!(r#"{{"comments": [{}]}}"#, ZERO.replace(from, to));
    assert_eq!(repair("[ZERO]", &with("Divides by zero when count is 0", "It crashes")), Ok(()));
    assert_eq!(repair("[ZERO]", &with(": 2", ": 3")), Ok(()));
    assert_eq!(repair(&with("critical", "urgent"), &with("critical", "high")), Ok(()));
    assert!(repair("[ZERO]", &with("critical", "low")).is_err());
    assert!(repair("[ZERO]", &filled("MILD").replace("low", "critical")).is_err());
    let second_fault = ZERO.replace("Divides by zero when count is 0", "It is undefined");
    assert!(repair(&format!("[ZERO, {second_fault}]"), "WHOLE").is_err());
}

#[test]
fn a_schema_without_graded_items_has_no_findings() {
    let stops = json!({"properties": {"stops": {"items": {"properties": {"title": {}}}}}});
    assert!(FindingList::of(&stops).is_none());
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_finding_is_noticed_at_any_depth(steps in prop::collection::vec(prop::option::of("[a-z]{1,6}"), 0..6)) {
        let wrap = |inner: String, step: &Option<String>| match step {
            Some(key) => format!(r#"{{"{key}": {inner}}}"#),
            None => format!("[{inner}]"),
        };
        let reply = format!(r#"{{"comments": [NIT], "more": {}}}"#, steps.iter().fold("ZERO".into(), wrap));
        prop_assert!(read(&reply).is_err());
        prop_assert!(repair(&reply, "MILD").is_err());
        prop_assert_eq!(repair(&reply, "WHOLE"), Ok(()));
    }

    #[test]
    fn any_text_is_judged_without_a_panic(first in r#"([{}\[\]":, \né]|":|line|"line"|2|a\.py|critical|</?think>){0,30}"#) {
        let _ = (read(&first), repair(&first, "MILD"));
    }
}
