//! The summary comment: what people read, and the state that its marker keeps for the next run.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use junior_base::text::counted;
use junior_review::history::{Baseline, MAX_STORED_MESSAGE, StoredFinding, Weight, clip};
use junior_review::{DismissalKind, Finding, FindingSource, Review, render};

use super::threads::ThreadUpdates;
use super::{Planner, ReconciledReview, progress};
use crate::discussion::Discussion;
use crate::forges::ForgeKind;
use crate::marker::{Marker, SummaryState};
use crate::post::fit;

/// The most fixed threads that are remembered.
const MAX_FIXED: usize = 300;
/// The most closed findings that are listed.
const MAX_CLOSED: usize = 20;
/// The most held-back findings that are remembered. The most severe are kept.
const MAX_HELD_BACK: usize = 20;

/// Renders the summary comment with its marker. `before` is the state in the existing summary.
pub(super) fn body(
    planner: &Planner,
    reconciled: &ReconciledReview,
    before: &SummaryState,
    updates: &ThreadUpdates,
    discussion: &Discussion,
) -> String {
    let (forge, code) = (planner.forge, planner.locator.code);
    let state = state(planner, reconciled, before, updates);
    let mut review = Review { closed: state.closed.clone(), ..reconciled.review.clone() };
    review.linked_issues = Some(state.issues.clone());
    let tail = tail(state.clone(), forge);
    let head = short(code.head);
    let extent = match code.since.map(|(since, _)| short(since)) {
        Some(since) if since != head => format!("\n*Last reviewed: from {since} to {head}*"),
        _ => format!("\n*Last reviewed: {head}*"),
    };
    if let open @ 1.. = updates.dropped.iter().filter(|thread| !thread.is_resolved).count() {
        let threads = counted(open, "thread");
        review.notice(format!("Open from earlier reviews, and not counted here: {threads}."));
    }
    let inline: HashSet<_> =
        updates.threaded.iter().filter_map(|&at| review.comments.get(at).map(identity)).collect();
    let new = progress::new_findings(planner, &review, &state);
    let facts = render::SummaryFacts {
        limit: forge.comment_limit().saturating_sub(extent.len() + tail.len()),
        can_fold: forge.marker_wrapper().can_fold(),
        has_thread: &|finding| inline.contains(&identity(finding)),
        links: &progress::links(discussion, before),
        follows_a_push: state.follows_a_push,
        is_new: &|finding| new.contains(&identity(finding)),
        earlier: &state.earlier,
    };
    fit(&(render::pull_request_summary(&review, planner.footer, &facts) + &extent), &tail, forge)
}

/// A value that identifies a finding within its review.
pub(super) fn identity(finding: &Finding) -> (String, Option<u32>, String) {
    (finding.id.clone(), finding.line_number, finding.message.clone())
}

pub(super) fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}

fn state(
    planner: &Planner,
    reconciled: &ReconciledReview,
    before: &SummaryState,
    updates: &ThreadUpdates,
) -> SummaryState {
    let (review, code) = (&reconciled.review, planner.locator.code);
    let mut fixed = before.fixed.clone();
    fixed.extend(updates.fixed.iter().map(|(thread, _)| thread.root.id.clone()));
    fixed.sort_unstable();
    fixed.dedup();
    fixed.drain(..fixed.len().saturating_sub(MAX_FIXED));
    // Findings closed at a commit stay listed until the next commit, even if it is reviewed again.
    let mut closed = if before.head == code.head { before.closed.clone() } else { Vec::new() };
    closed.extend(review.closed.iter().cloned());
    let open: HashSet<&String> = review.all_findings().flat_map(|it| &it.continues).collect();
    let mut listed = HashSet::new();
    closed.retain(|one| !open.contains(&one.key) && listed.insert(one.key.clone()));
    closed.truncate(MAX_CLOSED);
    let baseline = Baseline::after(review, code).filter(|_| reconciled.is_current);
    SummaryState {
        head: code.head.to_owned(),
        summary: clip(&review.summary, MAX_STORED_MESSAGE),
        baseline: baseline.or_else(|| before.baseline.clone()),
        requests_changes: review.blocks(),
        requests_changes_without_finding: review.requests_changes_without_finding,
        findings: without_thread(reconciled, before, updates),
        fail_on: review.fail_on,
        fail_on_incomplete: review.fail_on_incomplete,
        dismissed: updates.dismissed.clone(),
        set_aside: (review.dismissed.iter())
            .filter(|it| it.kind == DismissalKind::Resolved)
            .flat_map(|it| it.finding.continues.clone())
            .collect(),
        fixed,
        dropped: updates.dropped.iter().map(|thread| thread.root.id.clone()).collect(),
        closed,
        follows_a_push: progress::follows_a_push(planner, before),
        new: progress::new_keys(planner, reconciled, before),
        earlier: progress::earlier_summaries(planner, before),
        issues: progress::issue_rulings(planner, before),
    }
}

/// The findings that have no thread and so must be stored in the summary, the most important first.
/// Filtered findings are included, so that a run with other filters still has them.
fn without_thread(
    ReconciledReview { review, located, .. }: &ReconciledReview,
    before: &SummaryState,
    updates: &ThreadUpdates,
) -> Vec<StoredFinding> {
    let by_key: HashMap<String, &StoredFinding> =
        before.findings.iter().map(|stored| (stored.key(), stored)).collect();
    let kinds = (review.comments.iter().map(|_| None))
        .chain(review.dismissed.iter().map(|dismissed| Some(dismissed.kind)));
    let (mut kept, mut held_back) = (Vec::new(), Vec::new());
    for (index, (finding, kind)) in review.all_findings().zip(kinds).enumerate() {
        // A carried-over finding keeps its stored fingerprint, even if that code has changed.
        let is_earlier = finding.source == Some(FindingSource::Earlier);
        let earlier =
            finding.continues.first().filter(|_| is_earlier).and_then(|it| by_key.get(it));
        let stored = earlier.copied().unwrap_or(&located[index].stored).clone();
        match kind {
            _ if updates.threaded.contains(&index) || stored.weight == Weight::Personal => {}
            None | Some(DismissalKind::Filtered) => kept.push(stored),
            Some(DismissalKind::LowConfidence) => held_back.push(stored),
            Some(DismissalKind::Refuted | DismissalKind::Resolved) => {}
        }
    }
    for findings in [&mut kept, &mut held_back] {
        findings
            .sort_by_key(|stored| Reverse((stored.weight == Weight::Blocking, stored.severity)));
    }
    kept.extend(held_back.into_iter().take(MAX_HELD_BACK));
    kept
}

/// Encodes the summary's marker so that it takes at most a third of the comment. To make it fit,
/// this first shortens the messages. Then it drops the earlier summaries and the issues, then the
/// baseline (so the next review reads everything), and last the least important findings.
fn tail(mut state: SummaryState, forge: ForgeKind) -> String {
    let mut length = MAX_STORED_MESSAGE;
    loop {
        let tail = Marker::Summary(state.clone()).tail(forge);
        if tail.len() <= forge.comment_limit() / 3 {
            return tail;
        }
        if length > MAX_STORED_MESSAGE / 4 {
            length /= 2;
            state.closed.truncate(state.closed.len() / 2);
            for earlier in &mut state.earlier {
                earlier.text = clip(&earlier.text, length);
            }
            for stored in &mut state.findings {
                stored.key = stored.key();
                stored.message = clip(&stored.message, length);
            }
        } else if !state.earlier.is_empty() || !state.issues.is_empty() {
            (state.earlier, state.issues) = (Vec::new(), Vec::new());
        } else if state.baseline.take().is_none() {
            if state.findings.is_empty() {
                return tail;
            }
            state.findings.truncate(state.findings.len() / 2);
        }
    }
}
