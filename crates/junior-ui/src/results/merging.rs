//! Merges findings that report the same fault in the same code.
//!
//! If a finding's code has been edited, a later finding on the new code takes precedence. A finding
//! that was made after a fix was applied is never merged with the finding that was fixed.

use std::cmp::Reverse;
use std::collections::HashSet;

use junior_review::track::CodeFingerprint;
use junior_review::{Finding, check};

use super::{Fix, ShownFinding};
use crate::view::{Place, tree_order};

/// The most earlier findings in the same file that a finding is compared with.
const MAX_COMPARED: usize = 48;
/// How many lines apart an outdated finding and one with the same message may be, and still merge.
const MAX_SHIFT: u32 = 20;

/// The state of the code when one run made a finding.
pub(super) struct Sighting {
    /// The digest of the reviewed file.
    pub file: Option<String>,
    pub lines: Option<CodeFingerprint>,
    /// Whether a fix was applied on the page to this finding, or to one that it was merged with.
    pub was_fixed: bool,
}

struct Group {
    shown: ShownFinding,
    sightings: Vec<Sighting>,
}

/// How current a finding's code is. Findings are merged in this order, so that each is compared
/// with the more current ones that it may join.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Age {
    Current,
    Fixed,
    Outdated,
}

/// Merges the findings, and returns them sorted by file and line.
pub(super) fn merge(mut all: Vec<(ShownFinding, Sighting)>) -> Vec<ShownFinding> {
    let file = |shown: &ShownFinding| shown.place.path.as_deref().map(tree_order);
    let position = |shown: &ShownFinding| {
        let Place { side, line, outdated, .. } = shown.place;
        (line.filter(|_| !outdated), side, Reverse(shown.severity))
    };
    all.sort_by_cached_key(|(shown, _)| (file(shown), shown.age(), position(shown)));

    let mut groups: Vec<Group> = Vec::new();
    for (shown, sighting) in all {
        let in_file = groups.iter_mut().rev();
        let in_file = in_file.take_while(|group| group.shown.place.path == shown.place.path);
        let mut near = in_file.filter(|group| group.may_take(&shown, &sighting)).take(MAX_COMPARED);
        match near.find(|group| group.agrees_with(&shown)) {
            Some(group) => {
                group.sightings.push(sighting);
                group.shown.absorb(shown);
            }
            None => groups.push(Group { shown, sightings: vec![sighting] }),
        }
    }
    let mut merged: Vec<_> = groups.into_iter().map(|group| group.shown).collect();
    merged.sort_by_cached_key(|shown| (file(shown), position(shown)));
    tell_apart(&mut merged);
    merged
}

/// Keeps keys unique when a fixed fault is reported again in the same words. The open finding keeps
/// the key, and the fixed one gets the suffix `-fixed`.
fn tell_apart(findings: &mut [ShownFinding]) {
    let (fixed, open): (Vec<_>, Vec<_>) =
        findings.iter_mut().partition(|shown| shown.age() == Age::Fixed);
    let taken: HashSet<_> = open.iter().flat_map(|shown| &shown.keys).collect();
    for key in fixed.into_iter().flat_map(|shown| &mut shown.keys) {
        if taken.contains(key) {
            key.push_str("-fixed");
        }
    }
}

impl Group {
    /// Whether `other` may be about the same code as this group. `agrees_with` compares what they
    /// say.
    fn may_take(&self, other: &ShownFinding, sighting: &Sighting) -> bool {
        let has_key = self.shown.keys.contains(&other.keys[0]);
        let has_landmark = || {
            let mut known = self.sightings.iter().filter_map(|own| own.lines.zip(sighting.lines));
            known.any(|(own, its)| own.shares_a_landmark_with(&its))
        };
        let distance = self.shown.place.line.zip(other.place.line).map(|(a, b)| a.abs_diff(b));
        let came_before_the_fix = |own: &Sighting| {
            (own.file.is_some() && own.file == sighting.file) || (own.was_fixed && !has_key)
        };
        match other.age() {
            Age::Current => true,
            Age::Fixed => {
                (self.shown.age() == Age::Fixed || self.sightings.iter().all(came_before_the_fix))
                    && (has_key || distance == Some(0) || has_landmark())
            }
            Age::Outdated => {
                let is_verbatim = self.shown.message == other.message;
                let limit = if is_verbatim { MAX_SHIFT } else { 0 };
                has_key || has_landmark() || distance.is_some_and(|distance| distance <= limit)
            }
        }
    }

    fn agrees_with(&self, other: &ShownFinding) -> bool {
        let own = &self.shown.finding;
        let repeats = || match other.age() {
            Age::Current => check::repeats(own, &other.finding),
            // Its lines have changed, so only its words are compared.
            Age::Fixed | Age::Outdated => {
                let Finding { line_number, end_line, .. } = *own;
                let quote = own.quote.clone();
                let here = Finding { line_number, end_line, quote, ..other.finding.clone() };
                check::repeats(own, &here)
            }
        };
        // Each run has already merged its own repeats, so two findings of one run are not merged.
        self.shown.keys.contains(&other.keys[0])
            || (!self.shown.runs.contains(&other.runs[0]) && repeats())
    }
}

impl ShownFinding {
    fn age(&self) -> Age {
        match self.fix {
            Some(Fix::Applied) => Age::Fixed,
            _ if self.place.outdated => Age::Outdated,
            _ => Age::Current,
        }
    }

    /// Merges `other` into this finding. The wording of a finding on current code is preferred, and
    /// then that of one with a fix. The merged finding takes the highest severity.
    fn absorb(&mut self, mut other: Self) {
        let rank = |one: &Self| {
            let is_edited = one.offer.as_ref().is_some_and(|offer| offer.is_edited);
            let standing = (one.age() == Age::Fixed, !one.place.outdated, one.dismissed.is_none());
            (standing, is_edited, one.replacement.is_some(), one.fix, one.severity)
        };
        if rank(&other) > rank(self) {
            std::mem::swap(self, &mut other);
        }
        let is_superseded = other.age() == Age::Outdated && self.age() == Age::Current;
        if other.dismissed.is_none() && !is_superseded {
            self.severity = self.severity.max(other.severity);
            self.pre_existing &= other.pre_existing;
        }
        other.keys.retain(|key| !self.keys.contains(key));
        self.keys.append(&mut other.keys);
        self.runs.append(&mut other.runs);
        // An agent that dismissed its own finding is not listed as a source of an open one.
        let counts = other.dismissed.is_some() == self.dismissed.is_some();
        other.sources.retain(|source| counts && !self.sources.contains(source));
        self.sources.append(&mut other.sources);

        for offer in other.offer.into_iter().chain(other.other_fixes) {
            let mut known = self.offer.iter().chain(&self.other_fixes);
            let is_new = !known.any(|own| own.replacement == offer.replacement);
            if is_new && (offer.is_edited || (counts && !is_superseded)) {
                self.other_fixes.push(offer);
            }
        }
    }
}
