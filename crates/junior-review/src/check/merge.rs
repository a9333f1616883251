//! Merges findings that say the same thing about the same code.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use super::meaning::Meaning;
use crate::anchor::{squeeze, unfenced};
use crate::{Anchor, Finding};

/// Limits on how many groups, and how many members of each, a finding is compared with. They keep
/// the work linear when a thousand findings are on one line. Exact repeats always merge.
const MAX_GROUPS: usize = 48;
const MAX_WORDINGS: usize = 4;
/// A range counts as the same place as a range inside it if it is at most this many lines longer.
const MAX_EXTRA_LINES: u32 = 5;

/// Whether two checked findings say the same thing about the same code.
pub fn repeats(a: &Finding, b: &Finding) -> bool {
    (&a.file_path, a.side) == (&b.file_path, b.side)
        && is_one_place(lines(a), lines(b))
        && (is_verbatim(a, b) || FindingText::of(a).likeness(&FindingText::of(b)).is_some())
}

/// Makes `other` part of `survivor`, as two reports of one fault.
///
/// The survivor keeps its place and its words. It takes the higher severity, and a suggestion or
/// replacement if it has none. `other` stays in its `merged` list unless it says nothing new.
pub fn fuse(survivor: &mut Finding, mut other: Finding) {
    let is_same_place = (&survivor.file_path, survivor.side, lines(survivor))
        == (&other.file_path, other.side, lines(&other));
    if is_same_place {
        if survivor.anchor == Anchor::Unchecked && other.quote.is_some() {
            (survivor.anchor, survivor.quote) = (other.anchor, other.quote.clone());
        }
        survivor.replacement = survivor.replacement.take().or_else(|| other.replacement.clone());
    }
    survivor.suggestion = survivor.suggestion.take().or_else(|| other.suggestion.clone());
    survivor.severity = survivor.severity.max(other.severity);
    survivor.pre_existing &= other.pre_existing;
    survivor.requests_changes |= other.requests_changes;
    survivor.confidence = survivor.confidence.zip(other.confidence).map(|(a, b)| a.max(b));
    survivor.continues.append(&mut other.continues);
    for model in &other.reported_by {
        if !survivor.reported_by.contains(model) {
            survivor.reported_by.push(model.clone());
        }
    }

    let inherited = std::mem::take(&mut other.merged);
    for finding in std::iter::once(other).chain(inherited) {
        let says_it = |kept: &Finding| {
            (&kept.file_path, kept.side, lines(kept), &kept.message)
                == (&finding.file_path, finding.side, lines(&finding), &finding.message)
                && (finding.suggestion.is_none() || finding.suggestion == kept.suggestion)
                && (finding.replacement.is_none() || finding.replacement == kept.replacement)
        };
        if !says_it(survivor) && !survivor.merged.iter().take(MAX_GROUPS).any(says_it) {
            survivor.merged.push(finding);
        }
    }
}

/// Merges the findings of one answer. `named_lines` has the line that the model named for each. It
/// keeps similar findings apart when their real lines were not found.
pub(super) fn merge_answer(findings: Vec<Finding>, named_lines: &[Option<u32>]) -> Vec<Finding> {
    let findings = findings.into_iter().map(|finding| (0, finding)).collect();
    let merged = merge_where(findings, |a, b| named_lines[a] == named_lines[b]);
    merged.into_iter().map(|(finding, _)| finding).collect()
}

/// Merges checked findings, each with the pass that made it. Gives each fault once, in the order in
/// which they were first made, with the number of passes that saw it.
pub(super) fn merge(findings: Vec<(u32, Finding)>) -> Vec<(Finding, usize)> {
    // Findings with no line from the same pass and file come from one answer, and `merge_answer`
    // has already decided to keep them apart.
    let files: Vec<_> =
        findings.iter().map(|(pass, it)| it.file_path.as_ref().map(|_| *pass)).collect();
    merge_where(findings, |a, b| files[a].is_none() || files[a] != files[b])
}

/// `may_join` says, by their indices, whether two findings with no line may be in one place.
fn merge_where(
    findings: Vec<(u32, Finding)>,
    may_join: impl Fn(usize, usize) -> bool,
) -> Vec<(Finding, usize)> {
    let mut groups =
        group(&findings.iter().map(|(_, finding)| finding).collect::<Vec<_>>(), may_join);
    for members in &mut groups {
        members.sort_unstable();
    }
    groups.sort_unstable();
    let mut findings: Vec<_> = findings.into_iter().map(Some).collect();
    let fuse_group = |members: Vec<usize>| {
        let (passes, members): (BTreeSet<_>, Vec<_>) =
            members.into_iter().filter_map(|index| findings[index].take()).unzip();
        Some((fuse_all(members)?, passes.len()))
    };
    groups.into_iter().filter_map(fuse_group).collect()
}

/// The indices of findings that report one fault.
struct RepeatGroup {
    members: Vec<usize>,
    /// The last line that all members cover. Closing the group there stops a finding with a wide
    /// range from linking two narrow ones.
    last: u32,
}

impl RepeatGroup {
    /// The members that a further finding is compared with.
    fn compared(&self) -> impl Iterator<Item = usize> {
        self.members.iter().copied().take(MAX_WORDINGS)
    }
}

fn group(findings: &[&Finding], may_join: impl Fn(usize, usize) -> bool) -> Vec<Vec<usize>> {
    let file = |index: usize| (&findings[index].file_path, findings[index].side);
    let mut order: Vec<_> = (0..findings.len()).collect();
    order.sort_by_key(|&index| (file(index), lines(findings[index])));

    let mut groups: Vec<RepeatGroup> = Vec::new();
    for in_file in order.chunk_by(|&a, &b| file(a) == file(b)) {
        let (mut open, mut verbatim) = (Vec::new(), HashMap::new());
        // The cache is cleared when it grows, because a `FindingText` is far larger than its text.
        let mut wordings: HashMap<usize, FindingText> = HashMap::new();
        for &index in in_file {
            let finding = findings[index];
            let (first, last) = lines(finding);
            open.retain(|&group: &usize| groups[group].last >= first);
            let fits = |member: usize| {
                is_one_place(lines(findings[member]), (first, last))
                    && (first > 0 || may_join(member, index))
            };
            let key = (first, &finding.message, &finding.quote);
            let repeated = verbatim.get(&key).copied();
            let repeated = repeated.filter(|&group: &usize| groups[group].compared().all(fits));
            let closest = repeated.or_else(|| {
                let candidates =
                    || open.iter().filter(|&&group| groups[group].compared().all(fits));
                candidates().next()?;
                if wordings.len() > 2 * MAX_GROUPS * MAX_WORDINGS {
                    wordings.clear();
                }
                for member in
                    candidates().flat_map(|&group| groups[group].compared()).chain([index])
                {
                    wordings.entry(member).or_insert_with(|| FindingText::of(findings[member]));
                }
                // The finding must resemble every compared member. Otherwise a vague finding would
                // link two different faults.
                let likeness = |&group: &usize| {
                    let mut scores = groups[group]
                        .compared()
                        .map(|member| wordings[&member].likeness(&wordings[&index]));
                    Some((
                        scores.try_fold(f64::INFINITY, |least, score| Some(least.min(score?)))?,
                        group,
                    ))
                };
                candidates()
                    .filter_map(likeness)
                    .max_by(|a, b| a.0.total_cmp(&b.0))
                    .map(|(_, group)| group)
            });
            let group = closest.unwrap_or_else(|| {
                if open.len() == MAX_GROUPS {
                    open.remove(0);
                }
                open.push(groups.len());
                groups.push(RepeatGroup { members: Vec::new(), last });
                groups.len() - 1
            });
            groups[group].members.push(index);
            groups[group].last = groups[group].last.min(last);
            verbatim.insert(key, group);
        }
    }
    groups.into_iter().map(|group| group.members).collect()
}

/// A finding's first and last line. Findings with no line all count as being on line 0.
fn lines(finding: &Finding) -> (u32, u32) {
    let first = finding.line_number.unwrap_or(0);
    (first, finding.end_line.unwrap_or(first).max(first))
}

/// Whether two ranges start on one line, or one is inside the other and not much shorter.
fn is_one_place(a: (u32, u32), b: (u32, u32)) -> bool {
    let (outer, inner) = (a.min(b), a.max(b));
    a.0 == b.0
        || (inner.1 <= outer.1 && (outer.1 - outer.0) - (inner.1 - inner.0) <= MAX_EXTRA_LINES)
}

fn is_verbatim(a: &Finding, b: &Finding) -> bool {
    (&a.message, &a.quote) == (&b.message, &b.quote)
}

/// A finding's message and quote, prepared for comparison.
struct FindingText {
    meaning: Meaning,
    is_placed: bool,
    quote: Option<String>,
}

impl FindingText {
    fn of(finding: &Finding) -> Self {
        Self {
            meaning: Meaning::about(&finding.message, finding.quote.as_deref().unwrap_or_default()),
            is_placed: finding.line_number.is_some(),
            quote: finding.quote.as_deref().map(bare),
        }
    }

    /// The similarity of two findings, or `None` if they are different faults.
    fn likeness(&self, other: &Self) -> Option<f64> {
        // One line can hold the same fault twice, as `a / b + c / d` does.
        let quotes = self.quote.as_ref().zip(other.quote.as_ref());
        if quotes.is_some_and(|(a, b)| !a.contains(b.as_str()) && !b.contains(a.as_str())) {
            None
        } else if self.is_placed {
            self.meaning.likeness_in_one_place(&other.meaning)
        } else {
            self.meaning.likeness_anywhere(&other.meaning)
        }
    }
}

/// A quote without a fence, a diff marker or white space.
fn bare(quote: &str) -> String {
    squeeze(unfenced(quote).trim_start_matches(['+', '-']))
}

/// The most severe member, with the others merged into it.
fn fuse_all(mut members: Vec<Finding>) -> Option<Finding> {
    members.sort_by_key(|finding| {
        let is_checked = matches!(finding.anchor, Anchor::Confirmed | Anchor::Moved);
        Reverse((
            finding.severity,
            !finding.pre_existing,
            is_checked,
            finding.replacement.is_some(),
        ))
    });
    members.into_iter().reduce(|mut survivor, other| {
        fuse(&mut survivor, other);
        survivor
    })
}
