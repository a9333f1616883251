//! Finds which of this run's findings repeat a stored one, by their place and their words.

use std::collections::HashMap;

use super::{CodeRef, LocatedFinding, Location, StoredFinding, Weight};
use crate::check::same_fault;
use crate::track::Landmark;

/// The most findings whose meaning is compared when no lines narrow the choice. The others match
/// only on an identical message, which keeps the work from being quadratic.
const MAX_COMPARED: usize = 16;

/// This run's findings, indexed by file and by place. Its methods return indices into them.
pub(super) struct FindingIndex<'a> {
    findings: &'a [LocatedFinding],
    by_path: HashMap<Option<&'a str>, FileFindings<'a>>,
}

/// One file's findings, as indices.
#[derive(Default)]
struct FileFindings<'a> {
    /// In the order of their first lines.
    spans: Vec<LineSpan>,
    buckets: HashMap<Bucket, Vec<usize>>,
    verbatim: HashMap<(Bucket, &'a str), Vec<usize>>,
}

struct LineSpan {
    finding: usize,
    first: u32,
    last: u32,
    /// The last line that this span or any before it covers.
    reach: u32,
}

/// A group of findings to compare with a stored finding whose current lines are unknown.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bucket {
    WithLines,
    WithNoLine,
    At(Landmark),
}

impl<'a> FindingIndex<'a> {
    pub(super) fn new(findings: &'a [LocatedFinding]) -> Self {
        let mut in_order: Vec<(usize, &LocatedFinding)> = findings.iter().enumerate().collect();
        in_order.sort_by_key(|(_, finding)| finding.lines);
        let mut by_path: HashMap<_, FileFindings> = HashMap::new();
        for (index, finding) in in_order {
            by_path.entry(finding.stored.path.as_deref()).or_default().add(index, finding);
        }
        Self { findings, by_path }
    }

    /// The findings that report the stored fault on the same code. Findings with no line are
    /// considered only if no finding with lines matches.
    pub(super) fn on_same_code(&self, stored: &StoredFinding, now: &Location) -> Vec<usize> {
        let Some(file) = self.by_path.get(&now.path.as_deref()) else { return Vec::new() };
        let is_on_its_side = |index: &usize| self.findings[*index].stored.side == stored.side;
        let with_lines = match now.lines {
            Some(lines) => self.same_fault_as(stored, file.touching(lines).filter(is_on_its_side)),
            None => self.same_fault_as(stored, file.likely(Bucket::WithLines, &stored.message)),
        };
        if with_lines.is_empty() {
            self.same_fault_as(stored, file.likely(Bucket::WithNoLine, &stored.message))
        } else {
            with_lines
        }
    }

    /// The findings that are the same fault, on the code that has replaced the stored one's.
    pub(super) fn on_edited_code(&self, stored: &StoredFinding) -> Vec<usize> {
        let Some(file) = self.by_path.get(&stored.path.as_deref()) else { return Vec::new() };
        let buckets = landmark_buckets(stored).chain([Bucket::WithNoLine]);
        self.same_fault_as(stored, buckets.flat_map(|bucket| file.likely(bucket, &stored.message)))
    }

    fn same_fault_as(
        &self,
        stored: &StoredFinding,
        candidates: impl Iterator<Item = usize>,
    ) -> Vec<usize> {
        let is_same = |other: &StoredFinding| match (stored.weight, other.weight) {
            (Weight::Personal, Weight::Personal) => stored.message == other.message,
            (Weight::Personal, _) | (_, Weight::Personal) => false,
            _ => stored.message == other.message || same_fault(&stored.message, &other.message),
        };
        let mut found: Vec<usize> = candidates.collect();
        found.sort_unstable();
        found.dedup();
        found.retain(|&index| is_same(&self.findings[index].stored));
        found
    }
}

impl<'a> FileFindings<'a> {
    fn add(&mut self, index: usize, LocatedFinding { stored, lines, .. }: &'a LocatedFinding) {
        if let Some((first, last)) = *lines {
            let reach = self.spans.last().map_or(last, |span| span.reach.max(last));
            self.spans.push(LineSpan { finding: index, first, last, reach });
        }
        let kind = if lines.is_some() { Bucket::WithLines } else { Bucket::WithNoLine };
        for bucket in landmark_buckets(stored).chain([kind]) {
            self.buckets.entry(bucket).or_default().push(index);
            self.verbatim.entry((bucket, &stored.message)).or_default().push(index);
        }
    }

    fn touching(&self, (first, last): (u32, u32)) -> impl Iterator<Item = usize> {
        let begun = &self.spans[..self.spans.partition_point(|span| span.first <= last)];
        let near = &begun[begun.partition_point(|span| span.reach < first)..];
        near.iter().filter(move |span| span.last >= first).map(|span| span.finding)
    }

    fn likely(&'a self, bucket: Bucket, message: &'a str) -> impl Iterator<Item = usize> {
        let compared = self.buckets.get(&bucket).into_iter().flatten().take(MAX_COMPARED);
        compared.chain(self.verbatim.get(&(bucket, message)).into_iter().flatten()).copied()
    }
}

fn landmark_buckets(stored: &StoredFinding) -> impl Iterator<Item = Bucket> + use<> {
    let landmarks = match stored.code {
        CodeRef::Lines(fingerprint) => Some(fingerprint.landmarks()),
        CodeRef::Elsewhere(_) | CodeRef::File(_) => None,
    };
    landmarks.into_iter().flatten().map(Bucket::At)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::Finding;

    fn located(lines: Option<(u32, u32)>, message: &str) -> LocatedFinding {
        let finding = Finding { message: message.into(), ..Finding::default() };
        LocatedFinding { stored: StoredFinding::new(&finding, None, CodeRef::File(None)), lines }
    }

    #[test]
    fn the_same_words_are_found_behind_any_number_of_other_findings() {
        let mut all: Vec<_> = (0..100).map(|_| located(None, "A handle leaks.")).collect();
        all.push(located(None, "An empty list divides by zero."));
        let now = Location { path: None, lines: None };
        assert_eq!(FindingIndex::new(&all).on_same_code(&all[100].stored, &now), [100]);
    }

    proptest! {
        #![proptest_config(crate::fixture::seeded(256))]

        #[test]
        fn every_finding_that_shares_a_line_is_found(
            spans in prop::collection::vec((1..40u32, 0..12u32), 0..40),
            (first, more) in (1..40u32, 0..5u32),
        ) {
            let all: Vec<_> =
                spans.iter().map(|&(at, more)| located(Some((at, at + more)), "Same.")).collect();
            let shares = |&index: &usize| {
                (first..=first + more).any(|line| line.wrapping_sub(spans[index].0) <= spans[index].1)
            };
            let now = Location { path: None, lines: Some((first, first + more)) };
            prop_assert_eq!(
                FindingIndex::new(&all).on_same_code(&located(None, "Same.").stored, &now),
                (0..all.len()).filter(shares).collect::<Vec<_>>()
            );
        }
    }
}
