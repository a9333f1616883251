//! The commands that follow a review: on the example, and `stats` on 10,000 records.

use std::process::Command;
use std::time::Duration;

use junior_testkit::bench::{Report, medians};
use junior_testkit::http::Server;
use junior_testkit::repo::Repo;
use serde_json::{Value, json};

use crate::changes::example;
use crate::measure::{JUNIOR, answering, finish};

const ROUNDS: usize = 31;
const RECORDS: usize = 10_000;

pub(crate) fn run(report: &mut Report) {
    println!("\nCommands on the example, apart from the model");
    let shop = example();
    let stored = include_str!("../../examples/first-review/first-answer.json");
    let answer: Value = serde_json::from_str(stored).unwrap();
    let server = answering(&answer["output"], Duration::ZERO);
    let run = |arguments: &[&str]| finish(&mut junior(&shop, &server, arguments));
    run(&["run", "--fail-on", "never"]);
    let last = junior(&shop, &server, &["runs", "last"]).output().unwrap();
    let record: Value = serde_json::from_slice(&last.stdout).unwrap();
    let id = record["output"]["comments"][0]["id"].as_str().unwrap();

    let [fix, undo] = medians(ROUNDS, [&|| run(&["fix", "--yes"]), &|| run(&["fix", "--undo"])]);
    let forget = || std::fs::remove_file(shop.path().join(".junior/learned.yaml")).unwrap();
    let [dismiss, _] = medians(ROUNDS, [&|| run(&["dismiss", id, "--reason", "No"]), &forget]);
    let reply = |answer: Value| answering(&answer, Duration::ZERO);
    let asked = reply(json!({"answer": "No.", "references": []}));
    let described = reply(json!({"title": "Add checkout", "description": "It adds checkout."}));
    let [ask, describe] = medians(
        ROUNDS,
        [&|| finish(&mut junior(&shop, &asked, &["ask", "Is it safe?"])), &|| {
            finish(&mut junior(&shop, &described, &["describe"]));
        }],
    );
    let edits = [("fix", fix), ("fix --undo", undo), ("dismiss", dismiss)];
    for (name, time) in edits.into_iter().chain([("ask", ask), ("describe", describe)]) {
        report.at_most(name, "", time.as_secs_f64() * 1e3, 100.0, " ms");
    }

    write_history(&shop, &record);
    let [stats] = medians(5, [&|| run(&["stats"])]);
    report.at_most("stats", "10,000 records", stats.as_secs_f64(), 1.0, " s");
}

fn junior(repo: &Repo, server: &Server, arguments: &[&str]) -> Command {
    let mut command = repo.command(JUNIOR);
    command.args(arguments).env("JUNIOR_MODEL", "anthropic:m");
    command.env("ANTHROPIC_BASE_URL", server.url()).env("ANTHROPIC_API_KEY", "dummy");
    command
}

/// A year of branches with four reviews each. Every review rewords the branch's own findings, and
/// the last has one fewer.
fn write_history(repo: &Repo, record: &Value) {
    for number in 0..RECORDS {
        let (branch, round, mut record) = (number / 4, number % 4, record.clone());
        let date = format!("2026-{:02}-{:02}", 1 + number * 12 / RECORDS, 1 + branch % 28);
        record["timestamp"] = json!(format!("{date}T12:00:00"));
        record["source_branch"] = json!(format!("branch-{branch}"));
        record["head_commit"] = json!(format!("{number:040}"));
        record["files"]["lib/shop/coupons.rb"] = json!(format!("{number:064}"));
        let findings = record["output"]["comments"].as_array_mut().unwrap();
        findings.truncate(if round == 3 { 2 } else { 3 });
        for (index, finding) in findings.iter_mut().enumerate() {
            finding["id"] = json!(format!("{branch:010}{index:02}"));
            finding["message"] = json!(format!("{} ({round})", finding["message"]));
        }
        repo.write(format!(".junior/output/2026-{number:06}.json"), format!("{record:#}"));
    }
}
