//! Works out what a reconciled review means for each of our earlier threads.

use std::collections::{BTreeSet, HashMap, HashSet};

use junior_base::Result;
use junior_review::history::{FindingLocator, LocatedFinding, StoredFinding};
use junior_review::{DismissalKind, Finding, FindingSource, Review};

use crate::previous::PreviousComments;
use crate::thread::Thread;

/// What happens to the earlier threads. Findings are indices into [`Review::all_findings`].
#[derive(Default)]
pub(super) struct ThreadUpdates<'a> {
    /// The findings that have a thread.
    pub(super) threaded: HashSet<usize>,
    /// Threads whose finding is still open but has different code or weight, with their new
    /// markers.
    pub(super) renewed: Vec<(&'a Thread, StoredFinding)>,
    pub(super) fixed: Vec<(&'a Thread, StoredFinding)>,
    /// Threads whose finding no longer counts, although its code was not fixed.
    pub(super) dropped: Vec<&'a Thread>,
    /// The keys of the findings that were dismissed in the conversation.
    pub(super) dismissed: BTreeSet<String>,
}

impl<'a> ThreadUpdates<'a> {
    pub(super) fn new(
        review: &Review,
        located: &[LocatedFinding],
        previous: &PreviousComments<'a>,
        locator: &mut FindingLocator<'_>,
    ) -> Result<Self> {
        let findings: Vec<&Finding> = review.all_findings().collect();
        let mut heirs: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, finding) in findings.iter().enumerate() {
            for key in finding.continues.iter().filter(|_| !is_withdrawn(review, index)) {
                heirs.entry(key).or_default().push(index);
            }
        }
        let continued: HashSet<&String> = findings.iter().flat_map(|it| &it.continues).collect();
        let is_fixed: HashMap<&String, bool> =
            review.closed.iter().map(|closed| (&closed.key, closed.is_fixed)).collect();
        let dropped_before = previous.summary.as_ref().map(|(_, state)| &state.dropped);

        let dismissed = previous.dismissals.keys().cloned().collect();
        let mut updates = Self { dismissed, ..Self::default() };
        for &(thread, ref stored) in &previous.threads {
            let key = stored.key();
            let was_dropped = dropped_before.is_some_and(|ids| ids.contains(&thread.root.id));
            let Some(heirs) = heirs.get(key.as_str()) else {
                match is_fixed.get(&key) {
                    Some(true) => updates.fixed.push((thread, stored.clone())),
                    None if !was_dropped && !continued.contains(&key) => {}
                    Some(false) | None => updates.dropped.push(thread),
                }
                continue;
            };
            updates.threaded.extend(heirs);
            let weight = |&&at: &&usize| (findings[at].requests_changes, findings[at].severity);
            let new = heirs.iter().filter(|&&at| is_new(findings[at])).max_by_key(weight);
            let Some(LocatedFinding { stored: new, lines }) = new.map(|&at| &located[at]) else {
                continue;
            };
            let (severity, weight, confidence) = (new.severity, new.weight, new.confidence);
            let reweighed = StoredFinding { key, severity, weight, confidence, ..stored.clone() };
            if lines.is_some() && locator.locate_stored(stored)?.is_none() {
                let (path, side, code) = (new.path.clone(), new.side, new.code);
                updates.renewed.push((thread, StoredFinding { path, side, code, ..reweighed }));
            } else if (severity, weight) != (stored.severity, stored.weight) {
                updates.renewed.push((thread, reweighed));
            }
        }
        Ok(updates)
    }
}

fn is_new(finding: &Finding) -> bool {
    finding.source != Some(FindingSource::Earlier) && !finding.by_person
}

/// Whether this review has judged the finding again, and now refutes or doubts it.
fn is_withdrawn(review: &Review, index: usize) -> bool {
    index.checked_sub(review.comments.len()).is_some_and(|index| {
        let dismissed = &review.dismissed[index];
        is_new(&dismissed.finding)
            && matches!(dismissed.kind, DismissalKind::Refuted | DismissalKind::LowConfidence)
    })
}
