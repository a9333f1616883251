//! What ten times the input costs.

use std::time::Duration;

use junior_testkit::bench::{Report, medians};
use junior_testkit::repo::Repo;
use serde_json::{Value, json};

use crate::changes::{answer, diff_megabytes, edits, one_long_line, place};
use crate::measure::{Run, answering};

const AT_MOST: f64 = 12.0;
const NO_CAP: &str = "--env=MAX_DIFF_CHARS=0";

pub(crate) fn run(report: &mut Report) {
    println!("\nTen times the input");
    let few = || answer([place(0, 20)]);
    let (small, large) = (edits(1000, 40), edits(10_000, 40));
    compare(report, "1,000 to 10,000 files", [(&small, few()), (&large, few())], &[NO_CAP]);

    let (short, long) = (edits(1, 10_000), edits(1, 100_000));
    compare(report, "10,000 to 100,000 lines", [(&short, few()), (&long, few())], &[NO_CAP]);
    let findings =
        |count: usize| answer((1..=count).map(|number| place(0, number * 100_000 / count)));
    for format in ["json", "text", "markdown", "sarif"] {
        let name = format!("100 to 1,000 findings, as {format}");
        compare(
            report,
            &name,
            [(&long, findings(100)), (&long, findings(1000))],
            &[NO_CAP, "--format", format],
        );
    }
    let lost = |count: usize| {
        answer((1..=count).map(|number| {
            (place(0, 1).0, number * 90, format!("value_{number} = never(written, {number})"))
        }))
    };
    compare(
        report,
        "100 to 1,000 findings that quote nothing real",
        [(&long, lost(100)), (&long, lost(1000))],
        &[NO_CAP],
    );

    let (five, fifty) = (one_long_line(5_000_000), one_long_line(50_000_000));
    let on_it = || answer([("table.py".into(), 1, "34567890123".into())]);
    compare(report, "one line of 5 to 50 MB", [(&five, on_it()), (&fifty, on_it())], &[]);
    let memory = Run { repo: &fifty, server: &answering(&on_it(), Duration::ZERO), flags: &[] }
        .peak_memory();
    report.at_most(
        "one line of 50 MB: peak memory",
        "",
        memory,
        25.0 + 3.0 * diff_megabytes(&fifty),
        " MB",
    );

    let (quiet, busy) = (discussed(1000), discussed(10_000));
    compare(
        report,
        "1,000 to 10,000 comments",
        [(&quiet, few()), (&busy, few())],
        &["--from-file", "context.json"],
    );
}

fn compare(report: &mut Report, name: &str, cases: [(&Repo, Value); 2], flags: &[&str]) {
    let [(small, one), (large, other)] =
        cases.map(|(repo, answer)| (repo, answering(&answer, Duration::ZERO)));
    let (small, large) =
        (Run { repo: small, server: &one, flags }, Run { repo: large, server: &other, flags });
    report.ratio(name, medians(5, [&|| small.once(), &|| large.once()]), AT_MOST);
}

fn discussed(comments: usize) -> Repo {
    let repo = edits(1, 40);
    let comment = |number| json!({"author": "reviewer", "body": format!("Is the limit of {number} right? ").repeat(10)});
    let context = json!({"full_diff": repo.git(&["diff", "main"]), "comments": (0..comments).map(comment).collect::<Vec<_>>()});
    repo.write("context.json", context.to_string());
    repo
}
