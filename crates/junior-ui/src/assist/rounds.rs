//! After a second review: which findings are fixed, which are new, and which still stand.

use std::sync::Arc;

use junior_change::Source;
use junior_engine::Output;
use junior_engine::fix::WorkFile;
use junior_review::Review;
use junior_review::track::FileLines;
use serde::Serialize;

use crate::results::{Fix, ShownFinding};
use crate::runs::Finished;
use crate::view::View;

/// What became of a finding between one review and the next.
#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Round {
    /// Only the later review reports the finding.
    New,
    /// Both reviews report the finding.
    Standing,
    /// The later review read the file and does not report the finding, whose code has changed.
    Fixed,
    /// The later review read the file and does not report the finding, but its code is unchanged.
    /// The model may have missed it.
    NotFoundAgain,
}

/// A finding that an earlier review posted on the pull request, and that no longer counts.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "ClosedFinding"))]
pub(super) struct ShownClosed {
    /// Identifies the finding in the pull request's reviews. Routes do not accept it as a `KEY`.
    key: String,
    path: Option<String>,
    message: String,
    /// Why the finding was closed.
    reason: String,
    /// Whether the finding was closed because its code was fixed.
    fixed: bool,
}

/// Sets each finding's `round` by comparing a second review with the earlier ones. A second review
/// is a run that repeats an earlier run, or that follows a review posted on the pull request. Runs
/// by two different agents are not compared. `runs` are oldest first.
pub(super) fn compare(findings: &mut [ShownFinding], runs: &[&Finished], view: &View) {
    let newest_like = |index: usize| runs.iter().rposition(|run| repeats(run, runs[index]));
    let is_newest = |index: &usize| newest_like(*index) == Some(*index);
    let follows_another = |index: &usize| {
        runs[..*index].iter().any(|run| repeats(runs[*index], run))
            || review(runs[*index]).is_some_and(follows_a_posted_review)
    };
    let reviews = (0..runs.len()).filter(|&index| review(runs[index]).is_some());
    let second: Vec<usize> = reviews.filter(is_newest).filter(follows_another).collect();
    for shown in findings.iter_mut().filter(|shown| shown.dismissed.is_none()) {
        let again = shown.runs.iter().find(|index| second.contains(index));
        shown.details.round = if let Some(again) = again {
            let was_known = shown.runs.iter().any(|index| index < again && !second.contains(index));
            Some(if was_known || !shown.finding.continues.is_empty() {
                Round::Standing
            } else {
                Round::New
            })
        } else {
            let last_seen = shown.runs.iter().max();
            let newest = shown.runs.iter().filter_map(|&index| newest_like(index));
            let mut later =
                newest.filter(|index| second.contains(index) && Some(index) > last_seen);
            let was_read = later.any(|index| has_read(runs[index], shown, view));
            match (shown.fix == Some(Fix::Applied), shown.place.outdated) {
                _ if !was_read => None,
                (true, _) => Some(Round::Fixed),
                (false, true) => is_gone(shown, runs, view).then_some(Round::Fixed),
                (false, false) => Some(Round::NotFoundAgain),
            }
        };
    }
}

/// The findings that the newest review closed, except those that the page shows as findings.
pub(super) fn closed(
    newest_first: &[Arc<Finished>],
    findings: &[ShownFinding],
) -> Vec<ShownClosed> {
    let closed = newest_first.iter().find_map(|run| review(run)).map(|review| &review.closed);
    (closed.into_iter().flatten())
        .filter(|it| {
            !findings
                .iter()
                .any(|shown| shown.finding.id == it.id && shown.finding.message == it.message)
        })
        .map(|it| ShownClosed {
            key: it.key.clone(),
            path: it.file_path.clone(),
            message: it.message.clone(),
            reason: it.reason.clone(),
            fixed: it.is_fixed,
        })
        .collect()
}

/// Whether `later` repeats `earlier`: the same agent read the same kind of diff, or the
/// `since-base` diff, which includes every other kind.
fn repeats(later: &Finished, earlier: &Finished) -> bool {
    let (now, then) = (&later.record, &earlier.record);
    later.agent == earlier.agent
        && (now.reviewed == then.reviewed || now.reviewed == Some(Source::SinceBase))
}

/// Whether an outdated finding's lines are really gone. They may only be missing from this diff, as
/// uncommitted lines are from the branch's.
fn is_gone(shown: &ShownFinding, runs: &[&Finished], view: &View) -> bool {
    if view.session.pull_request().is_some() {
        return true;
    }
    let mut records = shown.runs.iter().map(|&index| &runs[index].record);
    let lines = records.find_map(|record| record.reviewed_lines.get(&shown.finding.id));
    let (Some(path), Some(lines)) = (&shown.place.path, lines) else { return false };
    let file = WorkFile::open(view.session.project_dir(), path);
    !file.is_ok_and(|file| lines.find(&FileLines::new(file.source.text())).is_some())
}

fn review(run: &Finished) -> Option<&Review> {
    if let Output::Review(review) = &run.result { Some(review) } else { None }
}

fn follows_a_posted_review(review: &Review) -> bool {
    !review.closed.is_empty() || review.all_findings().any(|finding| !finding.continues.is_empty())
}

/// Whether the run could have reported the finding, because it read the file. A file that a fix has
/// removed from the change counts as read.
fn has_read(run: &Finished, shown: &ShownFinding, view: &View) -> bool {
    let (Some(review), Some(path)) = (review(run), &shown.place.path) else { return true };
    let is_changed = || view.session.subject().change.files.iter().any(|file| file.path == *path);
    !review.not_reviewed.iter().any(|file| file.path == *path)
        && (review.coverage.as_ref().is_none_or(|it| it.read.contains_key(path)) || !is_changed())
}
