//! Reviewing in parts.

use std::hint::black_box;
use std::time::Duration;

use junior_base::{Cancel, Environment};
use junior_change::{Repository, SourceChoice};
use junior_review::check::{PartReview, combine};
use junior_review::compose::{self, Budget, Pass, standard};
use junior_review::{Subject, answer, check};
use junior_testkit::bench::{Report, medians, timed};

use crate::changes::{self, edits, place};
use crate::measure::{Run, answering};

pub(crate) fn run(report: &mut Report) {
    println!("\nParts");
    slow_server(report);
    splitting_and_merging(report);
}

fn slow_server(report: &mut Report) {
    let server = answering(&changes::answer([]), Duration::from_secs(1));
    let flags =
        ["--max-parts=16", "--no-cache", "--env=MAX_DIFF_CHARS=2000", "--env=JUNIOR_CONCURRENCY=8"];
    let repo = edits(16, 40);
    let (time, ()) = timed(|| Run { repo: &repo, server: &server, flags: &flags }.once());
    assert_eq!(server.requests().len(), 16);
    report.at_most("16 parts of one second, 8 at once", "", time.as_secs_f64(), 3.0, " s");
}

/// Dividing, wording each part, and checking and merging ten findings from each.
fn splitting_and_merging(report: &mut Report) {
    let repo = edits(10_000, 40);
    let collect = || {
        let env = Environment::from_iter(repo.variables());
        let repository = Repository::discover(repo.path(), &env, &Cancel::new()).unwrap().unwrap();
        repository.collect(&SourceChoice::default()).unwrap()
    };
    let collected = collect();
    let subject = Subject { change: collected.change.clone(), ..Subject::default() };
    let split_and_merge = || {
        let selection = compose::Selection::all(&subject.change);
        let budget = Budget { cap: Some(200_000), max_parts: 1000, by_file_above: None };
        let parts = compose::divide(&subject, &selection, budget).parts;
        let reviews = parts.iter().enumerate().map(|(index, part)| {
            black_box(standard::user_message(&subject, part, Pass::ONLY, standard::PROSE_LIMIT));
            let review =
                answer::read(changes::answer((0..10).map(|file| place(index * 10 + file, 20))))
                    .unwrap();
            PartReview {
                pass: 0,
                review: check::check(review, &subject.change, &collected).unwrap(),
            }
        });
        assert_eq!(combine(reviews.collect()).comments.len(), parts.len() * 10);
    };
    let times = medians(7, [&|| drop(collect()), &split_and_merge]);
    report.ratio("10,000 files: collecting, then parts", times, 2.0);
}
