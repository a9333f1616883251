//! A case whose reviews have been judged and scored.

use junior_base::Result;
use junior_engine::Host;

use crate::case::{EvalCase, KnownFault};
use crate::judge::Judge;
use crate::review::CaseReview;
use crate::scoring::{self, FindingScore, JudgedFinding};

/// The report says what each of these values of `--min-confidence` would have shown.
pub(crate) const THRESHOLDS: [f64; 10] = [0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9];

/// All that the report needs of one case.
pub(crate) struct MeasuredCase {
    pub(crate) name: String,
    pub(crate) set: Option<String>,
    pub(crate) faults: Vec<KnownFault>,
    /// One for each configuration.
    pub(crate) reviews: Vec<ScoredReview>,
    pub(crate) judge_tokens: u64,
}

/// One configuration's review, with what each finding counts as.
pub(crate) struct ScoredReview {
    pub(crate) review: CaseReview,
    pub(crate) shown: Vec<(JudgedFinding, FindingScore)>,
    /// The findings held back for low confidence. They are scored after the shown ones, so their
    /// scores say what they would add.
    pub(crate) held_back: Vec<(JudgedFinding, FindingScore)>,
    /// For each of [`THRESHOLDS`], the scores of the findings that it would show.
    pub(crate) at_thresholds: Vec<Vec<FindingScore>>,
}

impl MeasuredCase {
    pub(crate) fn new(
        case: EvalCase,
        reviews: Vec<CaseReview>,
        judge: Option<&Judge>,
        host: Host<'_>,
    ) -> Result<Self> {
        let findings: Vec<_> =
            reviews.iter().flat_map(|it| it.findings.iter().chain(&it.held_back)).collect();
        let judged = judge.map(|judge| judge.judge(&case, &findings, host)).transpose()?;
        let (judgements, usage) = judged.unwrap_or_default();
        let mut judgements = judgements.into_iter();
        let by_meaning_alone = judge.is_some_and(|judge| judge.rules_on_unlisted);
        let scored = |review: CaseReview| {
            let all = review.findings.iter().chain(&review.held_back).cloned();
            let all = all.map(|finding| JudgedFinding { finding, judgement: judgements.next() });
            let all: Vec<_> = all.collect();
            ScoredReview::new(&case, review, all, by_meaning_alone)
        };
        let reviews = reviews.into_iter().map(scored).collect();
        let EvalCase { name, set, faults, .. } = case;
        Ok(Self { name, set, faults, reviews, judge_tokens: usage.total_tokens() })
    }
}

impl ScoredReview {
    /// Scores a review. `all` holds the shown findings, and then the held-back ones.
    fn new(
        case: &EvalCase,
        review: CaseReview,
        all: Vec<JudgedFinding>,
        by_meaning_alone: bool,
    ) -> Self {
        let listed: Vec<_> = all.iter().collect();
        let (shown, held_back) = listed.split_at(review.findings.len());
        let mut scores = scoring::score(case, shown, &[], by_meaning_alone);
        let earlier: Vec<_> = shown.iter().copied().zip(scores.clone()).collect();
        scores.extend(scoring::score(case, held_back, &earlier, by_meaning_alone));
        let at_threshold = |threshold: &f64| {
            let passes =
                |it: &&JudgedFinding| it.finding.confidence.is_none_or(|it| it >= *threshold);
            scoring::score(
                case,
                &all.iter().filter(passes).collect::<Vec<_>>(),
                &[],
                by_meaning_alone,
            )
        };
        let at_thresholds = THRESHOLDS.iter().map(at_threshold).collect();
        let mut shown: Vec<_> = all.into_iter().zip(scores).collect();
        let held_back = shown.split_off(review.findings.len());
        Self { review, shown, held_back, at_thresholds }
    }
}
