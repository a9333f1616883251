//! Reads what earlier runs left in a pull request's comments.

use std::collections::BTreeMap;

use junior_base::{Failure, Result};
use junior_review::history::{EarlierFinding, EarlierState, History, StoredFinding};

use crate::conversation::FindingDismissal;
use crate::discussion::Discussion;
use crate::marker::{Marker, SummaryState};
use crate::thread::Thread;

/// The comments that carry a marker and were written by the token's own account.
#[derive(Default)]
pub(crate) struct PreviousComments<'a> {
    pub(crate) summary: Option<(&'a Thread, SummaryState)>,
    /// The inline findings, except those that were seen to be fixed.
    pub(crate) threads: Vec<(&'a Thread, StoredFinding)>,
    pub(crate) comments: Vec<(&'a Thread, String)>,
    /// The last dismissal of each finding, under its key.
    pub(crate) dismissals: BTreeMap<String, FindingDismissal>,
    has_newer_marker: bool,
}

impl<'a> PreviousComments<'a> {
    pub(crate) fn read(discussion: &'a Discussion) -> Self {
        let is_ours =
            |thread: &&Thread| discussion.is_mine(&thread.root) && thread.draft_of.is_none();
        let mut ours: Vec<&Thread> = discussion.threads.iter().filter(is_ours).collect();
        ours.sort_by_key(|&thread| &thread.root.id);
        let dismissals = discussion.replies().into_iter().filter_map(|reply| reply.dismissal);
        let dismissals = dismissals.map(|it| (it.finding.key(), it)).collect();
        let mut previous = Self { dismissals, ..Self::default() };
        for thread in ours {
            match Marker::read(&thread.root.body) {
                Some(Marker::Finding(stored)) if !stored.closed => {
                    previous.threads.push((thread, stored));
                }
                Some(Marker::Summary(_)) if previous.summary.is_some() => {
                    // The oldest stays, and `duplicates` merges the others into it.
                }
                Some(Marker::Summary(state)) => previous.summary = Some((thread, state)),
                Some(Marker::Comment(name)) => previous.comments.push((thread, name)),
                Some(Marker::Newer) => previous.has_newer_marker = true,
                Some(Marker::Finding(_) | Marker::Reply(_)) | None => {}
            }
        }
        if let Some((_, state)) = &previous.summary {
            let is_fixed =
                |thread: &Thread| thread.is_resolved && state.fixed.contains(&thread.root.id);
            previous.threads.retain(|(thread, _)| !is_fixed(thread));
        }
        previous
    }

    /// Builds the history of earlier findings. Fails if a newer version of junior has written a
    /// marker, because the findings in that marker would be lost.
    pub(crate) fn history(&self) -> Result<History> {
        if self.has_newer_marker {
            return Err(Failure::usage("a newer junior has reviewed this pull request")
                .hint("upgrade junior, so that it can read those comments"));
        }
        let state = self.summary.as_ref().map(|(_, state)| state.clone()).unwrap_or_default();
        let in_threads = self.threads.iter().map(|(thread, stored)| EarlierFinding {
            stored: stored.clone(),
            state: if thread.is_resolved {
                EarlierState::Resolved { by: thread.resolved_by.clone() }
            } else {
                EarlierState::Open
            },
            is_dropped: state.dropped.contains(&thread.root.id),
        });
        let in_summary = state.findings.iter().map(|stored| EarlierFinding {
            stored: stored.clone(),
            state: EarlierState::Open,
            is_dropped: false,
        });
        let mut findings: Vec<EarlierFinding> = in_threads.chain(in_summary).collect();
        for (key, dismissal) in &self.dismissals {
            if !findings.iter().any(|earlier| earlier.stored.key() == *key) {
                let (stored, state) = (dismissal.finding.clone(), EarlierState::Open);
                findings.push(EarlierFinding { stored, state, is_dropped: false });
            }
            for earlier in findings.iter_mut().filter(|earlier| earlier.stored.key() == *key) {
                earlier.state = dismissal.state();
            }
        }
        Ok(History {
            findings,
            baseline: state.baseline,
            summary: state.summary,
            requests_changes_without_finding: state.requests_changes_without_finding,
        })
    }
}

impl Discussion {
    /// What earlier reviews of this pull request found and read.
    pub fn history(&self) -> Result<History> {
        PreviousComments::read(self).history()
    }

    /// Whether the summary is about this head, merge base and target. The same head with a new
    /// target is a different change.
    pub fn has_review_of(&self, head: &str, base: &str, target: &str) -> bool {
        let baseline = PreviousComments::read(self).summary.and_then(|(_, state)| state.baseline);
        baseline.is_some_and(|it| it.head == head && it.base == base && it.target == target)
    }
}
