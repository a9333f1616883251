//! Decides what becomes of each earlier finding after a new review.
//!
//! Each one is continued by a new finding, is added to the review because it still stands, or is
//! dismissed or closed with a reason. None just disappears.

use std::collections::{HashMap, HashSet};

use junior_base::Result;
use junior_change::Side;

use super::answer::EarlierRuling;
use super::index::FindingIndex;
use super::{
    EarlierFinding, EarlierState, FindingLocator, History, LocatedFinding, Location, StoredFinding,
    Weight, clip,
};
use crate::mask::mask;
use crate::{
    ClosedFinding, DismissalKind, Dismissed, Finding, FindingSource, NotReviewed, Omission, Policy,
    Review, Severity,
};

/// How many characters of a closed finding's message and reason are kept.
const MAX_CLOSED_TEXT: usize = 300;

/// Who can stop a finding from blocking the merge by resolving its thread.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LiftedBy {
    Anyone,
    AnyoneButAuthor,
    Nobody,
}

/// The settings and facts that reconciling depends on.
#[derive(Debug, Clone, Copy)]
pub struct ReconcileRules<'a> {
    pub policy: &'a Policy,
    /// The account of the pull request's author.
    pub author: &'a str,
    /// An incremental review was asked for, even if it had to read everything. In such a review an
    /// earlier finding stands unless its code changes or the model says that it is fixed.
    pub is_incremental: bool,
}

/// Reconciles a new review with the findings that its model was shown.
pub fn reconcile(
    review: &mut Review,
    rulings: &[EarlierRuling],
    history: &History,
    locator: &mut FindingLocator<'_>,
    rules: &ReconcileRules<'_>,
) -> Result<()> {
    let earlier: Vec<&EarlierFinding> = history.findings.iter().collect();
    // So far `continues` holds what the model claimed, which is checked here.
    let mut claims: HashMap<String, Vec<usize>> = HashMap::new();
    for index in 0..review.all_findings().count() {
        for key in std::mem::take(&mut finding_mut(review, index).continues) {
            claims.entry(key).or_default().push(index);
        }
    }
    let mut rulings_by_key = HashMap::new();
    for EarlierRuling { key, fixed_because } in rulings {
        // Where calls disagree, the finding still holds.
        let ruling = rulings_by_key.entry(key.as_str()).or_insert(fixed_because.as_deref());
        *ruling = ruling.and(fixed_because.as_deref());
    }
    let evidence = Evidence { claims, rulings: rulings_by_key, was_shown: true };
    let is_own_request = review.requests_changes_without_finding;
    Reconciler { review, locator, rules, evidence }.run(&earlier, history)?;
    let is_only_own = is_own_request && !history.requests_changes_without_finding;
    attribute_request_to_earlier(review, is_only_own);
    Ok(())
}

/// Ties a request for changes to the earlier blocking finding that probably caused it. Otherwise
/// the request could attach to a less severe new finding, or to no finding, and keep blocking after
/// the earlier one is closed.
fn attribute_request_to_earlier(review: &mut Review, clears_bare_request: bool) {
    let is_earlier = |finding: &Finding| finding.source == Some(FindingSource::Earlier);
    let blocking = review.comments.iter().filter(|it| is_earlier(it) && it.requests_changes);
    let Some(worst) = blocking.map(|finding| finding.severity).max() else { return };
    review.requests_changes_without_finding &= !clears_bare_request;
    for finding in review.comments.iter_mut().filter(|it| it.continues.is_empty()) {
        finding.requests_changes &= finding.severity >= worst.min(Severity::High);
    }
}

/// Reconciles a finished review with the findings that its model was not shown: those that another
/// run posted meanwhile, or all of them if the review was made elsewhere. Such a finding is never
/// dropped.
pub fn reconcile_unseen(
    review: &mut Review,
    history: &History,
    locator: &mut FindingLocator<'_>,
    rules: &ReconcileRules<'_>,
) -> Result<()> {
    dismiss_known(review, history, rules);
    let continued = review.all_findings().flat_map(|finding| &finding.continues);
    let known: HashSet<&String> = continued.chain(review.closed.iter().map(|it| &it.key)).collect();
    let unseen: Vec<&EarlierFinding> =
        history.findings.iter().filter(|one| !known.contains(&one.stored.key())).collect();
    Reconciler { review, locator, rules, evidence: Evidence::default() }.run(&unseen, history)
}

/// Applies the dismissals that people gave while the review was being made.
fn dismiss_known(review: &mut Review, history: &History, rules: &ReconcileRules<'_>) {
    let states = history.findings.iter().map(|it| (it.stored.key(), rules.effective_state(it)));
    let states: HashMap<String, EarlierState> =
        states.filter(|(_, state)| matches!(state, EarlierState::Dismissed { .. })).collect();
    review.dismiss(DismissalKind::Resolved, |finding| {
        let all = finding.continues.iter().map(|key| rules.dismisses(states.get(key)?, finding));
        all.collect::<Option<Vec<_>>>()?.into_iter().next()
    });
}

impl EarlierState {
    /// Why the finding no longer counts. `None` if it is open.
    fn reason(&self) -> Option<String> {
        match self {
            Self::Open => None,
            Self::Resolved { by } => {
                let by = by.as_ref().map(|name| format!(" by `{name}`")).unwrap_or_default();
                Some(format!("its thread was resolved{by}"))
            }
            Self::Dismissed { reason, .. } => Some(reason.clone()),
        }
    }
}

impl ReconcileRules<'_> {
    /// Whether `block_lifted_by` lets this account set the finding aside.
    pub fn may_set_aside(&self, account: Option<&str>, finding: &Finding) -> bool {
        self.may_lift(account) != Some(false) || !self.policy.blocks(finding)
    }

    /// The finding's state after applying `block_lifted_by`. A blocking finding stays open if the
    /// person who resolved or dismissed it is not allowed to.
    pub(super) fn effective_state(&self, earlier: &EarlierFinding) -> EarlierState {
        let by = match &earlier.state {
            EarlierState::Open => return EarlierState::Open,
            EarlierState::Resolved { by } => by.as_deref(),
            EarlierState::Dismissed { by, .. } => Some(by.as_str()),
        };
        let finding = earlier.stored.restore(Location { path: None, lines: None });
        if self.may_set_aside(by, &finding) { earlier.state.clone() } else { EarlierState::Open }
    }

    /// Whether `block_lifted_by` lets `resolver` lift a block, or `None` if it is not set. An
    /// unknown resolver is treated as the author.
    fn may_lift(&self, resolver: Option<&str>) -> Option<bool> {
        self.policy.block_lifted_by.map(|who| match who {
            LiftedBy::Anyone => true,
            LiftedBy::AnyoneButAuthor => resolver.is_some_and(|name| {
                !self.author.is_empty() && !name.eq_ignore_ascii_case(self.author)
            }),
            LiftedBy::Nobody => false,
        })
    }

    /// The reason, if an earlier finding in this state dismisses a new one that repeats it.
    fn dismisses(&self, state: &EarlierState, repeat: &Finding) -> Option<String> {
        let dismisses = match state {
            EarlierState::Open => false,
            EarlierState::Resolved { by } => {
                (self.is_incremental || self.policy.block_lifted_by.is_some())
                    && self.may_set_aside(by.as_deref(), repeat)
            }
            EarlierState::Dismissed { by, .. } => self.may_set_aside(Some(by), repeat),
        };
        state.reason().filter(|_| dismisses && !repeat.by_person)
    }
}

/// What the model said of the earlier findings.
#[derive(Default)]
struct Evidence<'a> {
    /// For each key, the new findings that the model says are the same fault.
    claims: HashMap<String, Vec<usize>>,
    /// For each key, why it is fixed, or `None` if it still holds.
    rulings: HashMap<&'a str, Option<&'a str>>,
    was_shown: bool,
}

/// Matches earlier findings with a new review's, and adds those that it does not repeat.
struct Reconciler<'a, 'code> {
    review: &'a mut Review,
    locator: &'a mut FindingLocator<'code>,
    rules: &'a ReconcileRules<'a>,
    evidence: Evidence<'a>,
}

/// What becomes of an earlier finding that no new finding repeats.
enum Resolution {
    Stands,
    Fixed(String),
    Dropped,
}

impl Reconciler<'_, '_> {
    fn run(mut self, earlier: &[&EarlierFinding], history: &History) -> Result<()> {
        if history.requests_changes_without_finding && !self.has_judged_the_whole() {
            self.review.requests_changes_without_finding = true;
        }
        if earlier.is_empty() {
            return Ok(());
        }
        let located = self.review.all_findings().map(|finding| self.locator.locate_new(finding));
        let located: Vec<LocatedFinding> = located.collect::<Result<_>>()?;
        let index = FindingIndex::new(&located);
        let mut placed = Vec::new();
        for &one in earlier {
            placed.push((one, self.locator.locate_stored(&one.stored)?));
        }
        // Match the earlier findings whose code is unchanged before those whose code was edited.
        placed.sort_by_key(|(_, location)| location.is_none());

        let (mut unrepeated, mut resolved) = (Vec::new(), HashMap::new());
        for (one, location) in placed {
            let state = self.rules.effective_state(one);
            if state != one.state && !one.is_dropped {
                self.review.notice(
                    "A blocking finding counts although its thread is resolved, \
                     because `block_lifted_by` does not let that person lift a block.",
                );
            }
            let repeats = self.repeats(&one.stored, &state, location.as_ref(), (&located, &index));
            if repeats.is_empty() {
                unrepeated.push((one, state, location));
                continue;
            }
            let keeps_weight =
                state == EarlierState::Open && !one.is_dropped && !self.may_drop(&one.stored);
            for at in repeats {
                let finding = finding_mut(self.review, at);
                finding.continues.push(one.stored.key());
                if keeps_weight {
                    inherit(finding, &one.stored);
                }
                if let Some(reason) = self.rules.dismisses(&state, finding) {
                    resolved.insert(one.stored.key(), reason);
                }
            }
        }
        self.review.dismiss(DismissalKind::Resolved, |finding| {
            let all = finding.continues.iter().map(|key| resolved.get(key));
            all.collect::<Option<Vec<_>>>()?.first().copied().cloned()
        });
        let mut ids = self.review.all_findings().map(|finding| finding.id.clone()).collect();
        let mut keys = HashSet::new();
        for (one, state, location) in unrepeated {
            if one.stored.weight != Weight::Personal
                && keys.insert((one.stored.key(), one.is_dropped))
            {
                self.settle(one, &state, location, &mut ids);
            }
        }
        Ok(())
    }

    /// The new findings that repeat `stored`, because the model says so or their messages match.
    fn repeats(
        &self,
        stored: &StoredFinding,
        state: &EarlierState,
        location: Option<&Location>,
        (located, index): (&[LocatedFinding], &FindingIndex<'_>),
    ) -> Vec<usize> {
        let is_resolved = *state != EarlierState::Open;
        let finding = |at: usize| finding_at(self.review, at);
        let mut repeats = match location {
            Some(location) => index.on_same_code(stored, location),
            // A fault in code that was edited after its thread was resolved deserves a new thread.
            None if is_resolved => return Vec::new(),
            None => {
                let mut free = index.on_edited_code(stored);
                free.retain(|&at| finding(at).continues.is_empty() || located[at].lines.is_none());
                free.sort_by_key(|&at| located[at].lines.is_none());
                free.into_iter().take(1).collect()
            }
        };
        // If a new finding is identical to the stored one, drop the merely similar ones.
        if let Some(&same) = repeats.iter().find(|&&at| located[at].stored.key() == stored.key()) {
            repeats.retain(|&at| located[at].stored.message == located[same].stored.message);
        }
        // Text in the change could manipulate the model. So its `same_as` is ignored for a finding
        // in another file, and for a more severe finding if the thread is resolved.
        let path = location.cloned().unwrap_or_else(|| self.locator.file_of(stored)).path;
        let claimed = self.evidence.claims.get(&stored.key()).into_iter().flatten().copied();
        let is_gone =
            stored.path.as_deref().is_some_and(|it| self.locator.changed_file(it).is_none());
        repeats.extend(claimed.filter(|&at| {
            (located[at].stored.path == path || (location.is_none() && is_gone))
                && !(is_resolved && finding(at).severity > stored.severity)
        }));
        repeats.sort_unstable();
        repeats.dedup();
        // If an unreliable model refuted its own repeat, that must not affect the earlier finding.
        let is_unreliable = self.review.coverage.as_ref().is_some_and(|it| it.is_unreliable);
        repeats.retain(|&at| {
            let dismissed = at.checked_sub(self.review.comments.len());
            let kind = dismissed.map(|at| self.review.dismissed[at].kind);
            !(is_unreliable && kind == Some(DismissalKind::Refuted))
        });
        repeats
    }

    /// Lists a finding that no new one repeats as open, dismissed or closed.
    fn settle(
        &mut self,
        EarlierFinding { stored, is_dropped, .. }: &EarlierFinding,
        state: &EarlierState,
        location: Option<Location>,
        ids: &mut HashSet<String>,
    ) {
        let resolution = match (state, &location) {
            // A dismissed finding is never reported as fixed. It is listed until its code changes.
            (EarlierState::Dismissed { .. }, None) => return,
            (EarlierState::Dismissed { .. }, Some(_)) => Resolution::Stands,
            _ => self.resolution(stored, location.as_ref()),
        };
        let mut location = location.unwrap_or_else(|| self.locator.file_of(stored));
        // Lines deleted before an incremental review's base have no number in that base.
        if stored.side == Side::Old && self.locator.code.since.is_some() {
            location.lines = None;
        }
        let mut finding = stored.restore(location);
        let mut close = |reason: &str, is_fixed| {
            self.review.closed.push(ClosedFinding {
                key: stored.key(),
                id: stored.id.clone(),
                file_path: finding.file_path.clone(),
                message: clip(&stored.message, MAX_CLOSED_TEXT),
                reason: clip(&mask(reason), MAX_CLOSED_TEXT),
                is_fixed,
            });
        };
        match (resolution, state) {
            (Resolution::Fixed(reason), _) => close(&reason, true),
            _ if *is_dropped => {}
            (Resolution::Dropped, EarlierState::Open) => {
                close("a review of the whole pull request did not find it again", false);
            }
            (_, state) => {
                while !ids.insert(finding.id.clone()) {
                    finding.id.push('e');
                }
                if let Some(reason) = state.reason() {
                    let kind = DismissalKind::Resolved;
                    self.review.dismissed.push(Dismissed { finding, reason, kind });
                } else {
                    self.review.comments.push(finding);
                }
            }
        }
    }

    fn resolution(&self, stored: &StoredFinding, location: Option<&Location>) -> Resolution {
        let path = location.cloned().unwrap_or_else(|| self.locator.file_of(stored)).path;
        if let Some(tool) =
            stored.deciding_linter().filter(|it| self.has_linted(it, path.as_deref()))
        {
            return Resolution::Fixed(format!("`{tool}` no longer reports it"));
        }
        let was_read = self.was_read_now(path.as_deref());
        let was_read_earlier = (self.review.coverage.as_ref().zip(path.as_ref()))
            .is_some_and(|(it, path)| !it.is_unreliable && it.read_earlier.contains(path));
        match (self.evidence.rulings.get(&*stored.key()), location) {
            (Some(None), _) => Resolution::Stands,
            // Accept the ruling even if this file was read only earlier: the fix may be in another
            // file, and the model was shown the code around the finding.
            (Some(Some(reason)), _) if was_read || (was_read_earlier && location.is_some()) => {
                Resolution::Fixed((*reason).to_owned())
            }
            _ if !was_read => Resolution::Stands,
            (_, None) => Resolution::Fixed("its code has changed, and the fault is gone".into()),
            (_, Some(location)) => {
                let is_whole = self.locator.code.since.is_none();
                let is_judged_afresh =
                    !self.rules.is_incremental || (is_whole && location.lines.is_none());
                if self.evidence.was_shown && is_judged_afresh {
                    Resolution::Dropped
                } else {
                    Resolution::Stands
                }
            }
        }
    }

    /// Whether this review has a complete report from `tool` that covers this file.
    fn has_linted(&self, tool: &str, path: Option<&str>) -> bool {
        let is_skipped = |it: &NotReviewed| it.kind == Omission::Skipped && Some(&*it.path) == path;
        self.evidence.was_shown
            && self.review.coverage.as_ref().is_some_and(|it| it.linters.contains(tool))
            && !self.review.not_reviewed.iter().any(is_skipped)
    }

    /// Whether this review's own opinion of a finding replaces the earlier one.
    fn may_drop(&self, stored: &StoredFinding) -> bool {
        self.evidence.was_shown
            && !self.rules.is_incremental
            && self.was_read_now(self.locator.file_of(stored).path.as_deref())
    }

    /// Whether a reliable model has read, in this review, the code of a finding in this file.
    ///
    /// The code of a file that is not in the diff could have moved to any other, so for such a
    /// file, and for a finding with no file, nothing may have been left out.
    fn was_read_now(&self, path: Option<&str>) -> bool {
        let Some(coverage) = self.review.coverage.as_ref().filter(|it| !it.is_unreliable) else {
            return false;
        };
        if let Some(file) = path.and_then(|path| self.locator.changed_file(path)) {
            return coverage.read.contains_key(&file.path);
        }
        let has_read_any = !(coverage.read.is_empty() && coverage.read_earlier.is_empty());
        (has_read_any || self.locator.code.change.is_empty())
            && !self.review.is_incomplete()
            && !coverage.is_narrowed
    }

    fn has_judged_the_whole(&self) -> bool {
        self.locator.code.since.is_none() && self.was_read_now(None)
    }
}

/// Gives a repeated finding at least the severity, blocking status and confidence of the earlier
/// one. A model that saw only part of the code must not weaken an earlier finding.
fn inherit(finding: &mut Finding, stored: &StoredFinding) {
    if stored.weight == Weight::Personal || finding.source == Some(FindingSource::Earlier) {
        return;
    }
    finding.severity = finding.severity.max(stored.severity);
    finding.requests_changes |= stored.weight == Weight::Blocking;
    finding.pre_existing &= stored.weight == Weight::PreExisting;
    finding.confidence = finding.confidence.zip(stored.confidence).map(|(new, old)| new.max(old));
}

/// The finding at this index of [`Review::all_findings`].
fn finding_at(review: &Review, index: usize) -> &Finding {
    let dismissed = || &review.dismissed[index - review.comments.len()].finding;
    review.comments.get(index).unwrap_or_else(dismissed)
}

fn finding_mut(review: &mut Review, index: usize) -> &mut Finding {
    match index.checked_sub(review.comments.len()) {
        Some(index) => &mut review.dismissed[index].finding,
        None => &mut review.comments[index],
    }
}
