//! The state that lets the summary describe the whole pull request after any push: which findings
//! are new, what earlier reviews said, and which linked issues are addressed.

use std::collections::{HashMap, HashSet};

use junior_review::history::{MAX_STORED_MESSAGE, clip};
use junior_review::issues::{self, IssueRuling};
use junior_review::render::EarlierSummary;
use junior_review::{Finding, FindingSource, Review};

use super::summary::{identity, short};
use super::{Planner, ReconciledReview};
use crate::discussion::Discussion;
use crate::marker::{Marker, SummaryState};

/// The most findings that are marked as new.
const MAX_NEW: usize = 100;
/// The most summaries of earlier reviews that are kept.
const MAX_EARLIER: usize = 4;

pub(super) fn follows_a_push(planner: &Planner, before: &SummaryState) -> bool {
    before.follows_a_push || !(before.head.is_empty() || before.head == planner.locator.code.head)
}

/// The keys of the findings that are new at this commit, including those from earlier reviews of
/// the same commit. Empty for the first reviewed commit, where every finding is new.
pub(super) fn new_keys(
    planner: &Planner,
    ReconciledReview { review, located, .. }: &ReconciledReview,
    before: &SummaryState,
) -> Vec<String> {
    if !follows_a_push(planner, before) {
        return Vec::new();
    }
    // Use the original review. In the reconciled one, a finding that was just posted continues its
    // own thread, and so would not look new.
    let fresh = planner.review.comments.iter().filter(|finding| finding.continues.is_empty());
    let fresh: HashSet<_> = fresh.map(identity).collect();
    let is_fresh = |finding: &Finding| fresh.contains(&identity(finding));
    let mut keys =
        if before.head == planner.locator.code.head { before.new.clone() } else { Vec::new() };
    for (_, located) in review.comments.iter().zip(located).filter(|(it, _)| is_fresh(it)) {
        let key = located.stored.key();
        if !keys.contains(&key) {
            keys.push(key);
        }
    }
    keys.truncate(MAX_NEW);
    keys
}

/// The open findings that are marked as new: this review's own, and those that it took over from
/// another review of the same commit.
pub(super) fn new_findings(
    planner: &Planner,
    reconciled: &Review,
    state: &SummaryState,
) -> HashSet<(String, Option<u32>, String)> {
    let taken_over =
        reconciled.comments.iter().filter(|it| it.source == Some(FindingSource::Earlier));
    let is_new = |finding: &&Finding| {
        state.follows_a_push && finding.continues.iter().all(|key| state.new.contains(key))
    };
    planner.review.comments.iter().chain(taken_over).filter(is_new).map(identity).collect()
}

pub(super) fn earlier_summaries(planner: &Planner, before: &SummaryState) -> Vec<EarlierSummary> {
    if has_read_the_whole(planner) {
        return Vec::new();
    }
    let mut earlier = before.earlier.clone();
    let is_repeated = clip(&planner.review.summary, MAX_STORED_MESSAGE) == before.summary;
    if !before.summary.is_empty() && !is_repeated && !has_read_nothing(planner.review) {
        let (commit, text) = (short(&before.head).to_owned(), before.summary.clone());
        earlier.push(EarlierSummary { commit, text });
    }
    if earlier.len() > MAX_EARLIER {
        earlier.remove(1);
    }
    earlier
}

pub(super) fn issue_rulings(planner: &Planner, before: &SummaryState) -> Vec<IssueRuling> {
    let Some(mut rulings) = planner.review.linked_issues.clone() else {
        return before.issues.clone();
    };
    if !has_read_the_whole(planner) {
        issues::carry_over(&mut rulings, &before.issues);
    }
    rulings
}

/// The URL of each finding's thread, by the finding's key. If a finding has two threads, this picks
/// the older, which is the one that the check for duplicates keeps. The exception is an older
/// thread that was fixed before the fault came back.
pub(super) fn links(discussion: &Discussion, before: &SummaryState) -> HashMap<String, String> {
    let ours = discussion.threads.iter().filter(|thread| discussion.is_mine(&thread.root));
    let mut threads: Vec<_> = (ours.filter(|thread| thread.draft_of.is_none()))
        .filter_map(|thread| match (Marker::read(&thread.root.body)?, thread.url.clone()?) {
            (Marker::Finding(stored), url) => {
                let is_over =
                    stored.closed || (thread.is_resolved && before.fixed.contains(&thread.root.id));
                Some(((is_over, &thread.root.id), stored.key(), url))
            }
            _ => None,
        })
        .collect();
    threads.sort();
    threads.into_iter().rev().map(|(_, key, url)| (key, url)).collect()
}

fn has_read_the_whole(planner: &Planner) -> bool {
    planner.locator.code.since.is_none() && !has_read_nothing(planner.review)
}

fn has_read_nothing(review: &Review) -> bool {
    review.coverage.as_ref().is_some_and(|coverage| coverage.read.is_empty())
}
