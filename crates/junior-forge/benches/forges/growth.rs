//! Measures how the time to publish grows. Ten times the comments and findings, all in one file,
//! must take at most twelve times as long.

use std::collections::HashMap;
use std::hint::black_box;
use std::sync::Mutex;

use junior_review::history::{FindingLocator, reconcile};
use junior_review::{Policy, Review};
use junior_testkit::bench::{Report, in_turns};
use junior_testkit::forge::{Brand, is_write};
use junior_testkit::http::Response;

use crate::rig::{Rig, review, rules};

const THREADS: [u32; 2] = [150, 1500];
const FINDINGS: [u32; 2] = [1000, 10_000];
const ROUNDS: usize = 7;

pub(crate) fn run(report: &mut Report) {
    let rigs = FINDINGS.map(|count| Rig::new(Brand::GitHub, count * 10));
    rigs.iter().for_each(freeze);
    let spread = FINDINGS.map(|count| review((1..=count).map(|at| at * 10)));
    compare(report, "1,000 to 10,000 findings: a first review", |size| {
        assert_eq!(rigs[size].publish(&spread[size]).posted, 30);
    });

    let reworded = THREADS.map(|count| {
        let mut review = review(1..=count);
        review.comments.iter_mut().for_each(|finding| finding.message += " It needs a check.");
        review
    });
    for brand in [Brand::GitHub, Brand::Bitbucket, Brand::GitLab] {
        let mut rigs = THREADS.map(|count| discussed(brand, count));
        compare(report, &format!("150 to 1,500 threads: reading {brand:?}"), |size| {
            assert_eq!(rigs[size].read().remarks().len(), THREADS[size] as usize);
        });
        compare(report, &format!("150 to 1,500 threads: a rerun on {brand:?}"), |size| {
            assert_eq!(rigs[size].publish(&reworded[size]).repeated, THREADS[size] as usize);
        });
        // Planning is the same for every forge, so it is measured on GitLab alone, where junior
        // does not slow down its writes.
        if brand == Brand::GitLab {
            carrying_over(report, &rigs, &reworded);
            rigs.iter_mut().for_each(Rig::rewrite);
            rigs.iter().for_each(freeze);
            compare(report, "150 to 1,500 threads: every line rewritten", |size| {
                assert_eq!(rigs[size].publish(&reworded[size]).repeated, THREADS[size] as usize);
            });
        }
    }
}

fn carrying_over(report: &mut Report, rigs: &[Rig; 2], reworded: &[Review; 2]) {
    let discussions = rigs.each_ref().map(Rig::read);
    let mut unplaced = reworded.clone();
    for finding in unplaced.iter_mut().flat_map(|review| &mut review.comments) {
        finding.line_number = None;
    }
    for (what, reviews) in [("carried over", reworded), ("carried past no lines", &unplaced)] {
        compare(report, &format!("150 to 1,500 threads: {what}"), |size| {
            let mut review = reviews[size].clone();
            let (history, policy) = (discussions[size].history().unwrap(), Policy::default());
            let mut locator = FindingLocator::new(rigs[size].code());
            reconcile(&mut review, &[], &history, &mut locator, &rules(&policy)).unwrap();
            black_box(review);
        });
    }
}

/// Makes a pull request with one of junior's threads on each line. A review opens at most thirty
/// threads, so this publishes thirty at a time to an empty pull request, and then replays all the
/// recorded writes.
fn discussed(brand: Brand, threads: u32) -> Rig {
    let rig = Rig::new(brand, threads);
    for first in (1..=threads).step_by(30) {
        rig.publish(&review(first..first + 30));
        rig.forge.wipe();
    }
    for request in rig.writes().iter().filter(|write| !write.text().contains("junior:summary")) {
        assert!(rig.forge.ask(request).status < 300);
    }
    freeze(&rig);
    rig
}

/// Keeps the fake forge's own work out of the measurement: reads are answered from a cache, and
/// writes are dropped.
fn freeze(rig: &Rig) {
    let answers = Mutex::new(HashMap::new());
    rig.forge.intercept(move |request, pass| {
        if is_write(request) {
            return Response::text(200, "{}");
        }
        let key = (request.path.clone(), request.query.clone(), request.body.clone());
        answers.lock().unwrap().entry(key).or_insert_with(pass).clone()
    });
}

/// Times `work` at both sizes and reports the ratio of the best times.
fn compare(report: &mut Report, what: &str, work: impl Fn(usize)) {
    report.ratio(what, in_turns(ROUNDS, [&|| work(0), &|| work(1)]).map(|it| it.best()), 12.0);
}
