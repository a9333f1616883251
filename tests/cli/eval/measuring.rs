//! The figures that `junior eval` reports, for answers whose scores are known.

use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::{Value, json};

use super::with_cases;
use crate::project::{CART, approval, division_by_zero, finding, review, sql_injection};

/// One fault on its line, a remark near it, and a finding in no file of the case.
fn mixed_review() -> Value {
    let near = finding("low", "cart.py", 1, "def average(prices):", "The name says too little.");
    let astray = finding("low", "other.py", 1, "x", "Something else.");
    review("request_changes", &[division_by_zero("high"), near, astray])
}

#[test]
fn findings_are_matched_by_place() {
    let server = ModelServer::answering(mixed_review());
    let project = with_cases(2).served_by(&server);
    let report = project.junior("eval cases --format json").exits(0).json();
    let measured = &report["configurations"][0];
    let figure = |key: &str| format!("{:.2}", measured["figures"][key]["value"].as_f64().unwrap());
    assert_eq!(
        ["precision", "recall", "f1", "right_line", "repeats", "tokens_per_case"].map(figure),
        ["0.50", "0.50", "0.50", "1.00", "0.33", "120.00"]
    );
    assert_eq!((&report["matching"], &measured["totals"]["found"]), (&"place".into(), &2.into()));
    assert_eq!(report["cases"][0]["reviews"][0]["findings"][0]["outcome"], "found");

    let run = project.junior("eval cases");
    run.exits(0).prints("2 cases with 4 known faults.\nMatched by place alone");
    run.prints("recall           50% (15 to 85)\n");
    assert!(project.records().is_empty());
    assert!(server.requests().iter().all(|request| !request.user_text().contains("divides")));
}

#[test]
fn a_judge_matches_by_meaning() {
    let server = ModelServer::replying(|request| {
        let mark =
            |finding, fault: Option<u8>| json!({"finding": finding, "reason": "", "fault": fault});
        Turn::answer(match request.model() {
            // The third finding is in another file, so the judge's match must be ignored.
            "judge" => json!({"marks": [mark(1, Some(1)), mark(2, None), mark(3, Some(2))]}),
            _ => mixed_review(),
        })
    });
    let project = with_cases(1).served_by(&server);
    let report = project.junior("eval cases --judge judge --format json").exits(0).json();
    let totals = &report["configurations"][0]["totals"];
    assert_eq!(
        ["found", "repeats", "unmatched"].map(|key| totals[key].as_u64().unwrap()),
        [1, 0, 2]
    );
    assert!(server.requests()[1].user_text().contains("The name is pasted into the SQL."));
    project.junior("eval cases --judge judge").exits(0).prints("the same fault to judge (api)");
    assert_eq!(server.requests().len(), 2);
}

#[test]
fn two_configurations_stand_side_by_side() {
    let server = ModelServer::replying(|request| {
        let findings = [division_by_zero("high"), sql_injection("high")];
        let count = if request.model() == "strong" { 2 } else { 1 };
        Turn::answer(review("request_changes", &findings[..count]))
    });
    let project = with_cases(5).served_by(&server);
    let run = project.junior("eval cases --versus model=strong --jobs 3 -o report.json");
    run.exits(0).prints("A: m (api)").prints("B: strong (api)").prints("   +50%\n");
    run.prints("`llm.model` is \"m\" in A and \"strong\" in B.");
    let report: Value = serde_json::from_str(&project.read("report.json")).unwrap();
    assert_eq!(report["difference"]["recall"]["value"], 0.5);

    project.write("strict.yaml", "output: {min_severity: critical}\n");
    project.junior("eval cases --versus-config strict.yaml").exits(0).prints("0 of 10");
    project.junior("eval cases --versus min-severity=critical").exits(0).prints("0 of 10");
    let overruled =
        project.junior("eval cases --versus-config strict.yaml --min-severity critical");
    overruled.exits(0).says("A and B have the same settings");
    assert_eq!(server.requests().len(), 10, "a filter needs no new call");
}

#[test]
fn a_key_that_differs_is_not_shown() {
    let server = ModelServer::answering(approval());
    let project = with_cases(1).served_by(&server);
    let run =
        project.junior("eval cases --versus anthropic-api-key=k7Qw2Zr9Lm4Xv8Tn --format json");
    assert_eq!(run.exits(0).json()["differing_settings"][0]["setting"], "llm.anthropic_api_key");
    assert!(!run.stdout.contains("k7Qw2Zr9"));
}

/// The second configuration reuses the first one's cached calls, but must not seem cheaper for
/// that.
#[test]
fn a_cached_call_counts_the_tokens_that_it_first_took() {
    let server = ModelServer::answering(approval());
    let project = with_cases(1).served_by(&server);
    let tokens = |flags: &str| {
        let command = format!("eval cases --passes 2 --versus verify=true --format json {flags}");
        let report = project.junior(&command).exits(0).json();
        [0, 1]
            .map(|it| report["configurations"][it]["figures"]["tokens_per_case"]["value"].as_f64())
    };
    assert_eq!(tokens(""), [Some(240.0); 2]);
    project
        .junior("eval cases --passes 2 --verify")
        .exits(0)
        .prints("leave out 1 review with cached");
    assert_eq!(tokens("--no-cache"), [Some(240.0); 2]);
}

#[test]
fn the_model_reads_the_case_s_files_under_the_user_s_settings() {
    let read = Turn::tools(
        ["notes.txt", "cases/case-1/case.yaml"].map(|it| ("read_file", json!({"path": it}))),
    );
    let server = ModelServer::scripted([read, Turn::answer(approval())]);
    let project = with_cases(1).served_by(&server);
    project.write(".junior.yaml", "context: {prompts: [The user's prompt]}\n");
    project.write("cases/case-1/files/.junior.yaml", "context: {prompts: [The case's prompt]}\n");
    project
        .write("cases/case-1/files/cart.py", CART)
        .write("cases/case-1/files/notes.txt", "A note.");
    project.junior("eval cases/case-1").exits(0).prints("0 of 2");
    let last = server.requests().pop().unwrap();
    let (prompt, results) = (last.system_prompt(), last.tool_results().concat());
    assert!(prompt.contains("The user's prompt") && !prompt.contains("The case's"), "{prompt}");
    assert!(results.contains("A note.") && !results.contains("divides"), "{results}");
}

#[test]
#[cfg(unix)]
fn the_example_is_a_case() {
    let quote = "raise Error, \"that is more than was paid\" if cents > order.total";
    let found = finding("high", "lib/shop/orders.rb", 1, quote, "Refunds add up.");
    let server = ModelServer::answering(review("request_changes", &[found]));
    let project = with_cases(0).served_by(&server);
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    assert!(
        project.program(format!("{examples}/shop.sh")).arg(".").output().unwrap().status.success()
    );
    project.write(
        "cases/shop/case.yaml",
        std::fs::read(format!("{examples}/shop/case.yaml")).unwrap(),
    );
    project.write("cases/shop/change.diff", project.git_bytes(&["diff", "main"]));
    project.junior("eval cases").exits(0).prints("1 of 7").prints("right line       100%");
}
