//! Tests of reading SARIF reports and adding their results to a review.

use std::path::Path;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;
use crate::fixture::{Files, TOKEN, claim, review, seeded, soup};
use crate::{Category, Severity};

const PROJECT: [&str; 6] =
    ["a.py", "src/a.py", "src/b.py", "my app/é+.py", "index.js", "web/page.js"];

fn result(uri: &str, line: u32, message: &str) -> Value {
    let place = json!({"artifactLocation": {"uri": uri}, "region": {"startLine": line}});
    json!({"ruleId": "R1", "message": {"text": message}, "locations": [{"physicalLocation": place}]})
}

fn with(mut object: Value, fields: &Value) -> Value {
    object.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    object
}

/// A report of one run with these fields, read in `/work/shop` with `web` as the current folder.
fn report(fields: &Value) -> SarifReport {
    let run = with(json!({"tool": {"driver": {"name": "lint"}}}), fields);
    let text = json!({"version": "2.1.0", "runs": [run]}).to_string();
    let mut report = SarifReport::read(&text).unwrap();
    report.resolve_paths(&ProjectPaths {
        root: Path::new("/work/shop"),
        folders: &[Path::new("/work/shop/web")],
        has_file: &|path| PROJECT.contains(&path),
    });
    report
}

fn results(fields: &Value) -> Vec<LinterResult> {
    report(fields).runs.remove(0).results
}

fn paths(uris: &[&str]) -> Vec<String> {
    let all: Value = uris.iter().map(|uri| result(uri, 1, "m")).collect();
    results(&json!({"results": all})).into_iter().map(|it| it.path.unwrap_or_default()).collect()
}

/// The results that join a change which edits lines 2 and 3 of `a.py`, and adds `src/b.py`.
fn placed(results: &[Value]) -> Vec<Finding> {
    let files = Files::default()
        .edited("a.py", "one\ntwo\nthree\nfour\n", "one\nimport os\nx = 1 / n\nfour\n")
        .added("src/b.py", "skipped\n")
        .unchanged("src/a.py", "old\n");
    let report = report(&json!({"results": results}));
    place([&report, &report], &files.change(), &files, |path| path == "src/b.py").unwrap()
}

#[test]
fn every_spelling_of_a_path_finds_its_file() {
    for (uri, expected) in [
        ("src/a.py", "src/a.py"),
        ("./src/../a.py", "a.py"),
        ("src\\a.py", "src/a.py"),
        ("src%5Ca.py", "src/a.py"),
        ("my%20app/%C3%A9+.py", "my app/é+.py"),
        ("my app/é+.py", "my app/é+.py"),
        ("page.js", "web/page.js"),
        ("../src/b.py", "src/b.py"),
        ("/work/shop/src/a.py", "src/a.py"),
        ("file:///work/shop/a.py", "a.py"),
        ("file://localhost/work/shop/src/a.py", "src/a.py"),
        ("file://src/a.py", "src/a.py"),
        ("file:///home/ci/build/src/a.py", "src/a.py"),
        ("file:///D%3A/a/shop/src/a.py", "src/a.py"),
        ("C:\\code\\shop\\src\\b.py", "src/b.py"),
        ("file:///work/shop/.venv/a.py", ""),
        ("/ci/node_modules/left-pad/index.js", ""),
        ("../../../a.py", ""),
        ("other/a.py", ""),
    ] {
        assert_eq!(paths(&[uri]), [expected], "{uri}");
    }
}

#[test]
fn the_other_checkout_is_the_one_that_explains_most_paths() {
    assert_eq!(paths(&["/src/a.py", "/src/src/b.py", "/usr/lib/a.py"]), ["a.py", "src/b.py", ""]);
}

#[test]
fn a_path_is_found_through_its_bases_and_its_artifact() {
    let at = |location: Value| json!({"locations": [{"physicalLocation": {"artifactLocation": location}}]});
    let found = results(&json!({
        "originalUriBaseIds": {
            "ROOT": {"uri": "file:///C:/shop/"},
            "SRC": {"uri": "src/", "uriBaseId": "ROOT"},
            "LOOP": {"uriBaseId": "LOOP"},
        },
        "artifacts": [{"location": {"uri": "b.py", "uriBaseId": "SRC"}}],
        "results": [
            at(json!({"uri": "a.py", "uriBaseId": "SRC"})),
            at(json!({"index": 0})),
            at(json!({"uri": "a.py", "uriBaseId": "%SRCROOT%"})),
            at(json!({"uri": "a.py", "uriBaseId": "LOOP"})),
            at(json!({"index": 7})),
        ],
    }));
    let found: Vec<_> = found.iter().map(|it| it.path.as_deref()).collect();
    assert_eq!(found, [Some("src/a.py"), Some("src/b.py"), Some("a.py"), Some("a.py"), None]);
}

#[test]
fn the_rule_gives_what_a_result_leaves_out() {
    let tool = json!({
        "driver": {"name": "lint", "globalMessageStrings": {"all": {"text": "Any {0}."}}, "rules": [
            {"id": "A", "defaultConfiguration": {"level": "error"},
             "messageStrings": {"m": {"text": "`{1}` hides {{{0}}}, see [here](1)."}}},
            {"id": "B", "shortDescription": {"text": "Short."}, "properties": {"tags": ["security"]}},
        ]},
        "extensions": [{"rules": [{"id": "C", "properties": {"security-severity": "9.8"}}]}],
    });
    let found = results(&json!({"tool": tool, "results": [
        {"ruleIndex": 0, "message": {"id": "m", "arguments": ["x", "y"]}},
        {"ruleId": "A", "ruleIndex": -1, "level": "note", "message": {"text": "f[k](1) {0} {{"}},
        {"ruleId": "B", "message": {}},
        {"rule": {"index": 0, "toolComponent": {"index": 0}}, "message": {"id": "all", "arguments": [1]}},
    ]}));
    let found: Vec<_> = found
        .iter()
        .map(|it| (it.rule.as_deref(), it.severity, it.category, &*it.message))
        .collect();
    assert_eq!(
        found,
        [
            (Some("A"), Severity::High, Category::Bug, "`y` hides {x}, see here."),
            (Some("A"), Severity::Low, Category::Bug, "f[k](1) {0} {{"),
            (Some("B"), Severity::Medium, Category::Security, "Short."),
            (Some("C"), Severity::Critical, Category::Security, "Any 1."),
        ]
    );
}

#[test]
fn only_faults_are_read() {
    for (fields, is_fault) in [
        (json!({"kind": "fail", "suppressions": []}), true),
        (json!({"kind": "review", "baselineState": "unchanged"}), true),
        (json!({"suppressions": [{"kind": "external", "status": "rejected"}]}), true),
        (json!({"suppressions": [{"kind": "inSource"}]}), false),
        (json!({"kind": "pass"}), false),
        (json!({"baselineState": "absent"}), false),
    ] {
        let found = results(&json!({"results": [with(result("a.py", 1, "m"), &fields)]}));
        assert_eq!(found.len(), usize::from(is_fault), "{fields}");
    }
}

#[test]
fn a_run_that_failed_or_lists_nothing_is_not_complete() {
    let is_complete = |fields: Value| report(&fields).runs[0].is_complete;
    assert!(is_complete(json!({"results": []})));
    assert!(!is_complete(json!({})));
    assert!(!is_complete(json!({"results": [], "invocations": [{"executionSuccessful": false}]})));
}

#[test]
fn what_is_not_sarif_is_refused_with_its_cause() {
    for (text, cause) in [
        (" \n", "it is empty"),
        ("[]", "it does not start with a JSON object"),
        ("{\"runs\": [", "it is not valid JSON: EOF"),
        ("{\"results\": []}", "it is not SARIF: it has no `runs`"),
        ("{\"runs\": [{}]}", "it is not SARIF: missing field `tool`"),
        ("{\"version\": \"1.0.0\", \"runs\": [{}]}", "its version is `1.0.0`"),
    ] {
        let error = SarifReport::read(text).unwrap_err();
        assert!(error.starts_with(cause), "{error}");
    }
}

#[test]
fn results_join_once_and_only_on_changed_lines() {
    let spanning = |region: Value| {
        let mut result = result("a.py", 1, &region.to_string());
        result["locations"][0]["physicalLocation"]["region"] = region;
        result
    };
    let findings = placed(&[
        result("a.py", 1, "Unchanged."),
        result("a.py", 2, "Unused."),
        result("a.py", 2, "Unsorted."),
        result("a.py", 99, "Past the end."),
        result("src/a.py", 1, "In another file."),
        result("src/b.py", 1, "In a skipped file."),
        spanning(json!({"startLine": 1, "endLine": 4})),
        spanning(json!({"startLine": 1, "endLine": 2, "endColumn": 1})),
    ]);
    let lines: Vec<_> = findings.iter().map(|it| (it.line_number.unwrap(), it.end_line)).collect();
    assert_eq!(lines, [(2, None), (2, None), (2, Some(3))]);
    assert_eq!((findings[0].quote.as_deref(), findings[0].id.len()), (Some("import os"), 12));
}

#[test]
fn a_secret_in_a_result_is_masked() {
    let leak = with(result("a.py", 2, &format!("Found {TOKEN}.")), &json!({"ruleId": TOKEN}));
    let shown = serde_json::to_string(&placed(&[leak])).unwrap();
    assert!(shown.contains("Found ") && !shown.contains(TOKEN), "{shown}");
}

#[test]
fn a_repeat_merges_into_the_linters_finding_and_another_fault_does_not() {
    let linters = placed(&[result("a.py", 2, "`os` imported but unused")]);
    for (line, message, merges) in [
        (2, "`os` imported but unused", true),
        (2, "Here os imported but unused slows the start of every command.", true),
        (2, "This breaks rule R1.", true),
        (2, "The module shadows a local package.", false),
        (3, "`os` imported but unused", false),
    ] {
        let said = claim("a.py", line, "").saying(Severity::High, message);
        let mut review = review([Finding { id: linters[0].id.clone(), ..said }]);
        join(&mut review, &linters, &Policy::default());
        let ids: HashSet<_> = review.comments.iter().map(|finding| &finding.id).collect();
        assert_eq!(ids.len(), if merges { 1 } else { 2 }, "{message}");
        assert_eq!(rule(review.comments.last().unwrap()), Some("R1"));
    }
}

#[test]
fn a_merge_neither_hides_a_block_nor_revives_a_doubtful_one() {
    let linters = placed(&[result("a.py", 3, "An empty list divides by zero.")]);
    let blocks = |confidence, min_severity| {
        let policy = Policy { min_confidence: 0.5, min_severity, ..Policy::default() };
        let said = Finding { confidence: Some(confidence), ..claim("a.py", 3, "") };
        let mut review = review([said]);
        crate::verdict::weigh(&mut review, true);
        join(&mut review, &linters, &policy);
        crate::verdict::conclude(&mut review, &policy);
        assert_eq!(review.comments.len(), 1);
        review.blocks()
    };
    assert!(blocks(0.9, None) && blocks(0.9, Some(Severity::High)));
    assert!(!blocks(0.1, None));
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn any_uri_and_message_are_read(
        uri in soup(&["file:", "/", "\\", "..", ".", "%", "%2F", "C:", "é", "src", "a.py"], 10),
        text in soup(&["{", "}", "0", "9", "[", "](", ")", "é", " "], 16),
    ) {
        let message = json!({"message": {"text": text, "arguments": ["x"]}});
        let found = results(&json!({"results": [with(result(&uri, 1, ""), &message)]})).remove(0);
        prop_assert!(found.path.is_none_or(|path| PROJECT.contains(&&*path)));
        prop_assert!(found.message.len() <= text.len().max("R1".len()));
    }
}
