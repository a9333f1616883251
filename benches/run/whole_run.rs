//! A whole run beside the floor: plain `git diff` and `git log` of the same change.

use std::time::Duration;

use junior_base::Environment;
use junior_testkit::bench::{Report, medians};
use junior_testkit::repo::Repo;
use serde_json::Value;

use crate::changes::{answer, diff_megabytes, edits, example, place};
use crate::measure::{Run, answering, finish};

pub(crate) fn run(report: &mut Report) {
    println!("\nA whole run, against `git diff` plus `git log`");
    let shop = example();
    let names = shop.git(&["diff", "--name-only", "main...HEAD"]);
    let places = names.lines().take(3).map(|path| {
        let text = shop.read(path);
        let (index, line) = text.lines().enumerate().max_by_key(|(_, line)| line.len()).unwrap();
        (path.to_owned(), index + 1, line.to_owned())
    });
    beside_the_floor(report, "4 files", &shop, &answer(places), 101, 3.0);
    for (name, files, rounds) in [("1,000 files", 1000, 31), ("10,000 files", 10_000, 11)] {
        let repo = edits(files, 40);
        beside_the_floor(
            report,
            name,
            &repo,
            &answer((0..3).map(|file| place(file, 20))),
            rounds,
            1.5,
        );
    }
}

fn beside_the_floor(
    report: &mut Report,
    name: &str,
    repo: &Repo,
    answer: &Value,
    rounds: usize,
    times: f64,
) {
    // By its full path, git is started as cheaply as junior is.
    let git = Environment::from_process().find_program("git").unwrap();
    let floor = || {
        finish(repo.command(&git).args(["diff", "main...HEAD"]));
        finish(repo.command(&git).args(["log", "main..HEAD"]));
    };
    let server = answering(answer, Duration::ZERO);
    let diff = diff_megabytes(repo);
    let mut measure = |name: &str, flags: &[&str], times: f64, megabytes: f64| {
        let run = Run { repo, server: &server, flags };
        report.ratio(&format!("{name}: time"), medians(rounds, [&floor, &|| run.once()]), times);
        report.at_most(
            &format!("{name}: peak memory"),
            &format!("a diff of {diff:.2} MB"),
            run.peak_memory(),
            megabytes,
            " MB",
        );
    };
    measure(name, &[], times, 25.0 + 3.0 * diff);
    if diff > 0.2 {
        // All of the diff is then masked and sent. It is in the message, in its JSON value and in
        // the request's body too.
        measure(&format!("{name}, no cap"), &["--env", "MAX_DIFF_CHARS=0"], 2.0, 25.0 + 5.0 * diff);
    }
}
