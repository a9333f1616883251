//! Matches a review's findings to the case's known faults.

use std::collections::HashMap;

use junior_change::{Change, LineKind, Side};
use junior_review::Finding;

use crate::case::{FaultPlace, KnownFault};

/// When matching by place alone, the most lines that a finding may be from a fault.
pub(crate) const NEAR_LINES: u64 = 3;

/// Only this many lines of a finding count, so that one that spans a whole file does not match
/// every fault.
const MAX_SPAN: u32 = 10;

/// How a finding relates to the case's known faults.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FaultMatch {
    /// It is the one finding that counts for this fault.
    Found {
        fault: usize,
        right_line: bool,
    },
    /// The finding matches this fault, but another finding already counts for it.
    Repeat {
        fault: usize,
    },
    Unmatched,
}

/// How findings are matched to faults. The slices hold the judge's choice of fault for each
/// finding.
#[derive(Clone, Copy)]
pub(crate) enum MatchBy<'a> {
    Nearness,
    /// By the judge's choice, if the finding is also in one of the fault's files.
    FileAndMeaning(&'a [Option<usize>]),
    /// By the judge's choice alone.
    Meaning(&'a [Option<usize>]),
}

/// Pairs findings with faults one to one, so that as many faults as possible are found.
pub(crate) fn assign(
    change: &Change,
    faults: &[KnownFault],
    findings: &[&Finding],
    by: MatchBy<'_>,
) -> Vec<FaultMatch> {
    let scale = LineScale::new(change);
    // For each fault, the distance and index of each finding that could match it, nearest first.
    let candidates: Vec<Vec<(u64, usize)>> = (faults.iter().enumerate())
        .map(|(fault, KnownFault { places, .. })| {
            let candidate = |(index, finding): (usize, &&Finding)| {
                let distance = places.iter().filter_map(|it| scale.distance(finding, it)).min();
                let distance = match by {
                    MatchBy::Nearness => distance.filter(|&lines| lines <= NEAR_LINES),
                    MatchBy::FileAndMeaning(meant) => {
                        distance.filter(|_| meant[index] == Some(fault))
                    }
                    MatchBy::Meaning(meant) => {
                        (meant[index] == Some(fault)).then(|| distance.unwrap_or(u64::MAX))
                    }
                };
                Some((distance?, index))
            };
            let mut candidates: Vec<_> =
                findings.iter().enumerate().filter_map(candidate).collect();
            candidates.sort_unstable();
            candidates
        })
        .collect();

    let mut matches = vec![FaultMatch::Unmatched; findings.len()];
    let mut faults_in_turn: Vec<_> = (0..faults.len()).collect();
    // Match the listed faults first. A matched fault stays matched, so `also_real` faults cannot
    // lower recall.
    faults_in_turn.sort_by_key(|&fault| (faults[fault].is_extra, candidates[fault].first()));
    for fault in faults_in_turn {
        claim(fault, &candidates, &mut matches, &mut vec![false; findings.len()]);
    }
    for (fault, candidates) in candidates.iter().enumerate() {
        for &(_, finding) in candidates {
            if matches[finding] == FaultMatch::Unmatched {
                matches[finding] = FaultMatch::Repeat { fault };
            }
        }
    }
    matches
}

/// Matches `fault` to an unmatched finding, or else to one whose fault can be matched to another.
/// This is the augmenting-path step of bipartite matching. Returns whether it succeeded.
fn claim(
    fault: usize,
    candidates: &[Vec<(u64, usize)>],
    matches: &mut [FaultMatch],
    tried: &mut [bool],
) -> bool {
    let own = candidates[fault].iter();
    let free = own.clone().find(|(_, finding)| matches[*finding] == FaultMatch::Unmatched);
    let won = free.or_else(|| {
        own.clone().find(|&&(_, finding)| match matches[finding] {
            FaultMatch::Found { fault: holder, .. }
                if !std::mem::replace(&mut tried[finding], true) =>
            {
                claim(holder, candidates, matches, tried)
            }
            _ => false,
        })
    });
    if let Some(&(distance, finding)) = won {
        matches[finding] = FaultMatch::Found { fault, right_line: distance == 0 };
    }
    won.is_some()
}

/// Puts both sides of a diff on one scale: line `n` of the new file is at `2n`, and a removed line
/// lies between its neighbours.
struct LineScale<'a> {
    old_lines: HashMap<(&'a str, u32), u64>,
}

impl<'a> LineScale<'a> {
    fn new(change: &'a Change) -> Self {
        let mut old_lines = HashMap::new();
        for file in &change.files {
            for hunk in &file.hunks {
                let mut next = u64::from(hunk.new_start.0) + u64::from(hunk.new_len == 0);
                for line in hunk.lines() {
                    match line.kind {
                        LineKind::Removed(old) => {
                            old_lines.insert((&*file.path, old.0), 2 * next - 1)
                        }
                        LineKind::Context(old, _) => {
                            old_lines.insert((&*file.path, old.0), 2 * next)
                        }
                        LineKind::Added(_) => None,
                    };
                    next += u64::from(!matches!(line.kind, LineKind::Removed(_)));
                }
            }
        }
        Self { old_lines }
    }

    /// The distance in lines from a finding to a place. It is 0 if they overlap or one touches the
    /// other's removed lines, `u64::MAX` for a finding with no line, and `None` for another file.
    fn distance(&self, finding: &Finding, place: &FaultPlace) -> Option<u64> {
        if finding.file_path.as_deref() != Some(&place.path) {
            return None;
        }
        let span = |side, first: u32, last: u32| {
            let at = |line: u32| match side {
                Side::New => Some(2 * u64::from(line)),
                Side::Old => self.old_lines.get(&(&*place.path, line)).copied(),
            };
            at(first).map(|start| (start, at(last).unwrap_or(start)))
        };
        let measure = || {
            let first = finding.line_number?;
            let last = finding.end_line.unwrap_or(first).min(first.saturating_add(MAX_SPAN - 1));
            let found = span(finding.side, first, last)?;
            let known = span(place.side, place.first, place.last)?;
            Some(found.0.max(known.0).saturating_sub(found.1.min(known.1)) / 2)
        };
        Some(measure().unwrap_or(u64::MAX))
    }
}

#[cfg(test)]
mod tests {
    use FaultMatch::{Found, Repeat, Unmatched};
    use junior_change::parse_diff;

    use super::*;

    /// Old lines 52 and 53 are removed, between new lines 21 and 22.
    const DIFF: &str = "--- a/f\n+++ b/f\n@@ -51,4 +21,2 @@\n a\n-b\n-c\n d\n";

    /// A negative line is on the old side.
    fn check(
        faults: &[i32],
        findings: &[i32],
        meanings: Option<&[Option<usize>]>,
    ) -> Vec<FaultMatch> {
        let side = |line: i32| if line < 0 { Side::Old } else { Side::New };
        let fault = |&line: &i32| {
            let (first, last) = (line.unsigned_abs(), line.unsigned_abs());
            let places = vec![FaultPlace { path: "f".into(), side: side(line), first, last }];
            KnownFault { places, ..KnownFault::default() }
        };
        let finding = |&line: &i32| Finding {
            file_path: Some("f".into()),
            line_number: Some(line.unsigned_abs()).filter(|&line| line > 0),
            side: side(line),
            ..Finding::default()
        };
        let faults: Vec<_> = faults.iter().map(fault).collect();
        let findings: Vec<_> = findings.iter().map(finding).collect();
        assign(
            &parse_diff(DIFF.into()).unwrap(),
            &faults,
            &findings.iter().collect::<Vec<_>>(),
            meanings.map_or(MatchBy::Nearness, MatchBy::FileAndMeaning),
        )
    }

    const fn right(fault: usize) -> FaultMatch {
        Found { fault, right_line: true }
    }

    const fn near(fault: usize) -> FaultMatch {
        Found { fault, right_line: false }
    }

    #[test]
    fn the_nearest_finding_counts_and_the_others_repeat_it() {
        let matches = check(&[10], &[13, 10, 14, 0], None);
        assert_eq!(matches, [Repeat { fault: 0 }, right(0), Unmatched, Unmatched]);
    }

    #[test]
    fn one_finding_is_one_fault_and_as_many_as_can_be_are_found() {
        assert_eq!(check(&[10, 11], &[11], None), [right(1)]);
        assert_eq!(check(&[10, 13], &[10, 7], None), [near(1), near(0)]);
    }

    #[test]
    fn removed_code_is_met_from_either_side() {
        for line in [-53, 21, 22] {
            assert_eq!(check(&[-52], &[line], None), [right(0)]);
        }
        assert_eq!(check(&[-52], &[24], None), [near(0)]);
        assert_eq!(check(&[-52], &[52], None), [Unmatched]);
    }

    #[test]
    fn a_judge_overrules_nearness_both_ways() {
        assert_eq!(check(&[10], &[10, 90], Some(&[None, Some(0)])), [Unmatched, near(0)]);
        assert_eq!(check(&[10], &[0], Some(&[Some(0)])), [near(0)]);
    }
}
