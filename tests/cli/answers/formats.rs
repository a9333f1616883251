//! Every `--format`, and what none of them lets through.

use serde_json::{Value, json};

use super::{answered, with};
use crate::project::{Project, division_by_zero, finding, review, sql_injection};

const FORMATS: [&str; 5] = ["json", "markdown", "text", "sarif", "codequality"];

/// The output of a review that has a finding with a fix, one on a whole file, one on a missing file
/// and one on no file. The change also has a lock file, which is skipped.
fn shown(flags: &str) -> String {
    let fix = with(division_by_zero("high"), "replacement", "return total / max(len(prices), 1)");
    let answer = review(
        "request_changes",
        &[
            with(fix, "suggestion", "Guard the divisor."),
            with(sql_injection("critical"), "category", "security"),
            finding("medium", "cart.py", 0, "", "Nothing is logged."),
            finding("medium", "é x/gone.py", 4, "", "It is out of date."),
            finding("low", "", 0, "", "The change has no tests."),
        ],
    );
    let project = Project::with_change();
    project.write("package-lock.json", "{}\n").commit("Lock");
    answered(project, answer, &format!("run {flags}")).exits(1).stdout.clone()
}

fn parsed(flags: &str) -> Value {
    serde_json::from_str(&shown(flags)).unwrap()
}

#[test]
fn json_is_the_default_and_adds_what_checking_found() {
    let result = parsed("");
    assert_eq!(result, parsed("--format json"));
    insta::assert_snapshot!(format!("{:#}\n{:#}", result["comments"][1], result["not_reviewed"]), @r#"
    {
      "category": "bug",
      "severity": "high",
      "message": "An empty list divides by zero.",
      "file_path": "cart.py",
      "line_number": 3,
      "suggestion": "Guard the divisor.",
      "end_line": null,
      "quote": "return total / len(prices)",
      "replacement": "    return total / max(len(prices), 1)",
      "id": "e94e17beafe4",
      "anchor": "confirmed",
      "side": "new",
      "source": {
        "kind": "pass",
        "pass": 1
      },
      "requests_changes": true
    }
    [
      {
        "path": "package-lock.json",
        "reason": "lock file",
        "kind": "skipped"
      }
    ]
    "#);
}

#[test]
fn publishing_locally_prints_markdown() {
    let text = shown("--publish");
    assert_eq!(text, shown("--format markdown"));
    assert!(text.starts_with("## Junior Code Review\n"), "{text}");
    assert!(
        text.contains("- **[security]** `cart.py:7` — The name is pasted into the SQL text.\n")
    );
    assert!(text.ends_with("*Reviewed by Junior | api | m | 100 in / 20 out tokens*\n"), "{text}");
}

#[test]
fn text_draws_the_code_and_the_fix() {
    insta::assert_snapshot!(shown("--format text --min-severity medium"), @r#"
    critical[security]: The name is pasted into the SQL text.
      ╭▸ cart.py:7:5
      │
    6 │ def find(db, name):
    7 │     return db.execute("select * from items where name = '" + name + "'")
      │     ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━
      │
      ╰ note: id 127b1abbff4d

    high[bug]: An empty list divides by zero.
      ╭▸ cart.py:3:5
      │
    2 │     total = sum(prices)
    3 │     return total / len(prices)
      │     ━━━━━━━━━━━━━━━━━━━━━━━━━━
      │
      ╰ note: id e94e17beafe4
    help: Guard the divisor.
      ╭╴
    3 -     return total / len(prices)
    3 +     return total / max(len(prices), 1)
      ╰╴

    medium[bug]: Nothing is logged.
     ╭▸ cart.py
     ╰ note: id ba46f80be6f7

    medium[bug]: It is out of date.
     ╭▸ é x/gone.py
     ╰ note: no such file, id 3a7a2adc11c7

    Dismissed
      The change has no tests. (id b2b3d4c914da)
        below `min_severity: medium`

    Not reviewed
      package-lock.json: lock file

    Reviewed.

    ✗ changes requested: 1 critical, 1 high, 2 medium
    api · m · 100 in / 20 out tokens
    "#);
}

#[test]
fn the_reports_put_each_finding_on_its_line() {
    let result = &parsed("--format sarif")["runs"][0]["results"][0];
    assert_eq!(result["locations"][0]["physicalLocation"]["region"]["startLine"], 7);
    let issue = &parsed("--format codequality")[0];
    assert_eq!(issue["location"], json!({"path": "cart.py", "lines": {"begin": 7, "end": 7}}));
    assert_eq!(issue["fingerprint"], result["partialFingerprints"]["junior/v1"]);
}

#[test]
fn no_format_passes_an_escape_code_or_a_secret() {
    let token = concat!("ghp", "_Zq3vB8nK1xW5tR7yU2mC9dF4hJ6sL0pA8eGi");
    let hostile = format!("Bad \u{1b}[2J\u{1b}]0;title\u{7} \u{9b}31m \u{202e} {token}.");
    for format in FORMATS {
        let project = Project::with_change();
        project.write("a.py", format!("say('{hostile}')\n")).commit("Add more");
        let finding =
            with(finding("low", "a.py", 1, "say(", &hostile), "suggestion", hostile.as_str());
        let answer = with(review("comment", &[finding]), "summary", hostile.as_str());
        let run = answered(project, answer, &format!("run --format {format}"));
        let all = run.exits(0).prints("[masked:github-token]").to_string();
        assert!(
            !all.contains(['\u{1b}', '\u{7}', '\u{9b}', '\u{202e}']) && !all.contains(token),
            "{format}: {all:?}"
        );
    }
}

#[test]
#[ignore = "live: needs the public schemas"]
fn the_reports_are_valid_against_their_public_schemas() {
    let validator = |name: &str| {
        let path = junior_testkit::live::tool(&format!("schemas/{name}.json"));
        // SARIF's pattern for a language has a stray bracket, which makes it an invalid regular
        // expression.
        let text = std::fs::read_to_string(path).unwrap().replace("{2}]?$", "{2}$");
        let schema: Value = serde_json::from_str(&text).unwrap();
        let validator = jsonschema::options().should_validate_formats(true).build(&schema).unwrap();
        assert!(!validator.is_valid(&json!({})));
        validator
    };
    validator("sarif").validate(&parsed("--format sarif --min-severity medium")).unwrap();
    let (schema, issues) = (validator("code-quality-issue"), parsed("--format codequality"));
    assert_eq!(issues.as_array().unwrap().len(), 5);
    for issue in issues.as_array().unwrap() {
        schema.validate(issue).unwrap();
        // These fields are optional in Code Climate's format, but GitLab requires them.
        assert!(issue["fingerprint"].is_string() && issue["severity"].is_string());
    }
}

mod outside_data {
    use super::*;

    fn sample(name: &str) -> String {
        std::fs::read_to_string(junior_testkit::live::outside_data(&format!("samples/{name}")))
            .unwrap()
    }

    #[test]
    #[ignore = "needs outside data"]
    fn all_that_junior_0_2_printed_is_still_there() {
        let old: Value = serde_json::from_str(&sample("result.json")).unwrap();
        let new = answered(Project::with_change(), old.clone(), "run").exits(1).json();
        for (index, finding) in old["comments"].as_array().unwrap().iter().enumerate() {
            for (key, value) in finding.as_object().unwrap() {
                assert_eq!(&new["comments"][index][key], value, "{key}");
            }
        }
        let run = answered(Project::with_change(), old, "run --publish");
        let mut ours = run.stdout.lines();
        for line in sample("published.md").lines().filter(|line| !line.starts_with("*Reviewed")) {
            assert!(ours.any(|ours| ours == line), "{line:?} is not in\n{run}");
        }
    }
}
