//! How many requests a review takes, and how many of them wait for one another.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use junior_testkit::bench::Report;
use junior_testkit::forge::Brand;

use crate::rig::{Rig, review};

/// The delay added to each response. It is long enough that requests sent in parallel overlap.
const LATENCY: Duration = Duration::from_millis(500);

pub(crate) fn run(report: &mut Report) {
    measure(report, Brand::GitHub, 3, 1);
    measure(report, Brand::GitLab, 31, 1);
    measure(report, Brand::Bitbucket, 31, 1);
    #[cfg(unix)]
    if std::env::var_os("LIVE_TOOLS").is_some() {
        // On Gitea, reading takes two rounds: first the list of reviews, then their comments.
        return measure(report, Brand::Gitea, 3, 2);
    }
    println!("Gitea is skipped: it needs `LIVE_TOOLS`, as `.ci/live` sets it up");
}

fn measure(report: &mut Report, brand: Brand, most_writes: usize, most_rounds: usize) {
    let (rig, review) = (Rig::new(brand, 30), review(1..=30));
    assert_eq!(rig.publish(&review).posted, 30);
    assert_eq!(rig.forge.comments().len(), 31);
    let first = rig.writes().len();
    report.row(
        &format!("{brand:?}: a first review, 30 inline comments"),
        &format!("{first} writes"),
        &format!("at most {most_writes}"),
        first <= most_writes,
    );

    rig.publish(&review);
    let again = rig.writes().len() - first;
    report.row(&format!("{brand:?}: a rerun"), &format!("{again} writes"), "none", again == 0);

    let (reads, rounds) = reads_and_rounds(&rig);
    report.row(
        &format!("{brand:?}: reading it all"),
        &format!("{reads} reads, {rounds} deep"),
        &format!("at most {most_rounds} deep"),
        rounds <= most_rounds,
    );
}

/// Reads the pull request. Returns the number of requests, and the length of the longest chain of
/// requests that did not overlap.
fn reads_and_rounds(rig: &Rig) -> (usize, usize) {
    let spans = Arc::new(Mutex::new(Vec::new()));
    let log = Arc::clone(&spans);
    rig.forge.intercept(move |_, pass| {
        let (start, response) = (Instant::now(), pass());
        std::thread::sleep(LATENCY);
        log.lock().unwrap().push((Instant::now(), start));
        response
    });
    rig.read();
    let mut spans = spans.lock().unwrap();
    spans.sort_unstable();
    let (mut rounds, mut free_from) = (0, None);
    for &(end, start) in &*spans {
        if free_from.is_none_or(|free| start >= free) {
            (rounds, free_from) = (rounds + 1, Some(end));
        }
    }
    (spans.len(), rounds)
}
