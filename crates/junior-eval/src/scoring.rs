//! Scores each finding of a review as a found fault, a repeat or an unlisted finding.

use std::collections::HashSet;

use junior_review::Finding;

use crate::case::EvalCase;
use crate::judge::{Judgement, Merit};
use crate::matching::{self, FaultMatch, MatchBy};

/// A finding, with what the judge said of it if there was one.
#[derive(Clone)]
pub(crate) struct JudgedFinding {
    pub(crate) finding: Finding,
    pub(crate) judgement: Option<Judgement>,
}

/// What a finding counts as. `fault` is an index into the case's faults.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum FindingScore {
    Found {
        fault: usize,
        right_line: bool,
    },
    /// Another finding already reports this known fault, or this unlisted problem.
    Repeat {
        fault: Option<usize>,
    },
    /// It reports no known fault. The merit is the judge's, if it was asked for one.
    Unlisted(Option<Merit>),
}

/// Scores `findings`. A finding counts as a repeat if one in `earlier` already reports its fault.
pub(crate) fn score(
    case: &EvalCase,
    findings: &[&JudgedFinding],
    earlier: &[(&JudgedFinding, FindingScore)],
    by_meaning_alone: bool,
) -> Vec<FindingScore> {
    let meant: Option<Vec<_>> =
        findings.iter().map(|it| Some(it.judgement.as_ref()?.fault)).collect();
    let by = match &meant {
        None => MatchBy::Nearness,
        Some(meant) if by_meaning_alone => MatchBy::Meaning(meant),
        Some(meant) => MatchBy::FileAndMeaning(meant),
    };
    let plain: Vec<_> = findings.iter().map(|it| &it.finding).collect();
    let matches = matching::assign(&case.change, &case.faults, &plain, by);

    let is_found_earlier = |index: usize| {
        earlier.iter().any(|it| matches!(it.1, FindingScore::Found { fault, .. } if fault == index))
    };
    let problem = |it: &JudgedFinding| it.judgement.as_ref().map(|judgement| judgement.problem);
    let known = findings.iter().zip(&matches).filter(|(_, it)| **it != FaultMatch::Unmatched);
    let reported = earlier.iter().map(|it| it.0).chain(known.map(|it| *it.0));
    let mut reported: HashSet<_> = reported.map(problem).collect();
    let score = |(finding, relation): (&&JudgedFinding, &FaultMatch)| match *relation {
        FaultMatch::Found { fault, right_line } if !is_found_earlier(fault) => {
            FindingScore::Found { fault, right_line }
        }
        FaultMatch::Found { fault, .. } | FaultMatch::Repeat { fault } => {
            FindingScore::Repeat { fault: Some(fault) }
        }
        FaultMatch::Unmatched => match finding.judgement.as_ref().and_then(|it| it.merit) {
            Some(_) if !reported.insert(problem(finding)) => FindingScore::Repeat { fault: None },
            merit => FindingScore::Unlisted(merit),
        },
    };
    findings.iter().zip(&matches).map(score).collect()
}

#[cfg(test)]
mod tests {
    use FindingScore::{Found, Repeat, Unlisted};
    use junior_change::{Change, Side, Snapshot};
    use junior_engine::Files;

    use super::*;
    use crate::case::{FaultPlace, KnownFault};

    /// A listed fault on line 10 of `f`, and an `also_real` one on line 12.
    fn case() -> EvalCase {
        let fault = |line, is_extra| KnownFault {
            places: vec![FaultPlace { path: "f".into(), side: Side::New, first: line, last: line }],
            is_extra,
            ..KnownFault::default()
        };
        EvalCase {
            name: String::new(),
            set: None,
            title: None,
            change: Change::default(),
            files: Files::only(Snapshot::empty()),
            faults: vec![fault(10, false), fault(12, true)],
        }
    }

    fn judged(fault: Option<usize>, merit: Merit, problem: usize) -> JudgedFinding {
        let judgement = Judgement { fault, merit: Some(merit), problem, reason: String::new() };
        JudgedFinding { finding: Finding::default(), judgement: Some(judgement) }
    }

    #[test]
    fn an_also_real_fault_takes_no_finding_from_a_listed_one() {
        let finding =
            Finding { file_path: Some("f".into()), line_number: Some(12), ..Finding::default() };
        let scores = score(&case(), &[&JudgedFinding { finding, judgement: None }], &[], false);
        assert_eq!(scores, [Found { fault: 0, right_line: false }]);
    }

    #[test]
    fn a_problem_counts_once_among_shown_and_held_back_findings() {
        let (known, real) = (judged(Some(0), Merit::Real, 0), judged(None, Merit::Real, 1));
        let (extra, wrong) = (judged(Some(1), Merit::Real, 2), judged(None, Merit::False, 3));
        let shown = score(&case(), &[&known, &real, &real], &[], true);
        let found = |fault| Found { fault, right_line: false };
        assert_eq!(shown, [found(0), Unlisted(Some(Merit::Real)), Repeat { fault: None }]);

        let earlier = [(&known, shown[0]), (&real, shown[1])];
        assert_eq!(
            score(&case(), &[&known, &real, &extra, &wrong], &earlier, true),
            [
                Repeat { fault: Some(0) },
                Repeat { fault: None },
                found(1),
                Unlisted(Some(Merit::False))
            ]
        );
    }
}
