//! `junior stats`, and the cost and pull request in `junior runs`.

use junior_testkit::model_server::{ModelServer, Turn};
use serde_json::{Value, json};

use crate::project::{CART, Project, division_by_zero, finding, review, sql_injection};

const FORMAT_1: &str = include_str!("format-1.json");

/// The numbers of fixed, dismissed and left findings.
fn fates(project: &Project) -> [u64; 3] {
    let stats = project.junior("stats --format json").exits(0).json();
    ["fixed", "dismissed", "left"].map(|key| stats["total"][key].as_u64().unwrap())
}

#[test]
fn stats_follow_findings_through_fix_undo_dismiss_and_a_later_review() {
    let mut zero = division_by_zero("medium");
    zero["replacement"] = json!("    return total / max(len(prices), 1)");
    let floats = finding("low", "cart.py", 2, "total = sum(prices)", "Floats lose cents.");
    let all = || {
        Turn::answer(review("comment", &[zero.clone(), sql_injection("medium"), floats.clone()]))
    };
    let last = Turn::answer(review("comment", std::slice::from_ref(&floats)));
    let server = ModelServer::scripted([all(), all(), last]);
    let project = Project::with_change().served_by(&server);
    project.junior("stats").exits(2).says("no run records");
    project.junior("run").exits(0);
    project.junior("run").exits(0);
    assert_eq!(fates(&project), [0, 0, 3]);

    project.junior("fix --yes").exits(0);
    assert_eq!(fates(&project), [1, 0, 2]);
    project.junior("fix --undo").exits(0);
    project.junior("dismiss 127b1abbff4d --reason 'The name is ours'").exits(0);
    assert_eq!(fates(&project), [0, 1, 2]);

    project.write("cart.py", CART.replace("len(prices)", "(len(prices) or 1)"));
    project.junior("run --source since-base").exits(0);
    assert_eq!(fates(&project), [1, 1, 1]);
}

/// A project with three records: one from the Python Junior, one from 0.3.0 on a pull request, and
/// a damaged one.
fn with_old_records() -> Project {
    let python = json!({
        "timestamp": "2026-12-14T10:04:11", "runbook": "local_review", "harness": "claudecode",
        "model": null, "usage": {"input_tokens": 1500, "output_tokens": 7, "total_tokens": 1507},
        "output": {"summary": "", "recommendation": "comment", "comments": [{
            "category": "security", "severity": "high", "message": "The name is pasted into SQL.",
            "file_path": "cart.py", "line_number": 7, "suggestion": null,
        }]},
    });
    let mut priced: Value = serde_json::from_str(FORMAT_1).unwrap();
    priced["usage"]["cost_usd"] = json!(0.0123);
    priced["pull_request"] = json!({
        "forge": "github", "server": "https://github.com", "project": "shop/cart", "number": 12,
        "base": "a", "head": "b",
    });
    let project = Project::new();
    project.write(".junior/output/2026-12-14T10-04-11-000000.json", python.to_string());
    project.write(".junior/output/2026-12-25T11-42-59-000000.json", priced.to_string());
    project.write(".junior/output/2026-12-26T00-00-00-000000.json", &FORMAT_1[..200]);
    project
}

#[test]
fn stats_count_older_records_and_name_a_damaged_one() {
    let project = with_old_records();
    let run = project.junior("stats");
    insta::assert_snapshot!(run.exits(0).says("is damaged").stdout, @r"
    week      runs  tokens     cost  findings  fixed  dismissed  left
    2026-W51     1   1,507        -         1      0          0     1
    2026-W52     1     120  $0.0123         1      0          0     1
    total        2   1,627  $0.0123         2      0          0     2

    model       runs  tokens     cost  findings  fixed  dismissed  left
    claudecode     1   1,507        -         1      0          0     1
    m              1     120  $0.0123         1      0          0     1

    category  findings  fixed  dismissed  left
    bug              1      0          0     1
    security         1      0          0     1

    The cost covers 1 of 2 runs. The others reported none.
    ");
    let recent = project.junior("stats --since 2026-12-25 --format json").exits(0).json();
    assert_eq!(recent["total"]["runs"], 1);
    assert_eq!(recent["unreadable"], json!(["2026-12-26T00-00-00-000000"]));
    project.junior("stats --since yesterday").exits(2).says("is not a date");
    project.write(".junior/learned.yaml", "dismissed: [");
    project.junior("stats").exits(0).says("its dismissals are not counted");
}

#[test]
fn runs_show_the_pull_request_and_the_cost() {
    let project = with_old_records();
    project.junior("runs").exits(0).prints("#12     120  $0.0123  yes");
    let listed = project.junior("runs --format json").exits(0).json();
    assert!(listed[0]["error"].as_str().unwrap().contains("is damaged"));
    assert_eq!(listed[1]["pull_request"], 12);
    assert_eq!(listed[1]["usage"]["cost_usd"], 0.0123);
    assert_eq!(project.junior("runs list --format json").json(), listed);
}

#[test]
#[cfg(unix)]
fn a_run_ends_with_its_cost() {
    let answer = json!({"output": review("approve", &[]), "usage": {"cost_usd": 0.25}});
    let project = Project::with_change().env("JUNIOR_HARNESS", "command");
    project.write("../answer.json", answer.to_string());
    let run = project.env("JUNIOR_COMMAND", "cat ../answer.json").junior("run");
    assert!(run.exits(0).stderr.ends_with("note: this run cost $0.25\n"), "{run}");
}
