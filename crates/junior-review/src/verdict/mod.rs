//! The last stages of a review: filter, rank and decide.
//!
//! [`decide`] is the only function that chooses a verdict. The JSON, the text, the pull request's
//! comment and the exit status all show its result.

#[cfg(test)]
mod tests;

use junior_base::text::counted;
use serde::{Deserialize, Serialize};

use crate::filter::{self, IgnoreRule};
use crate::history::LiftedBy;
use crate::{DismissalKind, Finding, FindingSource, Recommendation, Review, Severity};

/// The team's settings on which findings are shown and which block.
#[derive(Debug, Clone, Default)]
pub struct Policy {
    pub fail_on: Option<FailOn>,
    pub fail_on_incomplete: bool,
    pub min_severity: Option<Severity>,
    /// Findings whose confidence is lower are held back.
    pub min_confidence: f64,
    pub ignore: Vec<IgnoreRule>,
    /// Who can lift a block by resolving its thread. `None` means anyone in an incremental review,
    /// and nobody in a full review.
    pub block_lifted_by: Option<LiftedBy>,
}

/// The `fail_on` setting: which findings block, whatever the reviewer recommends.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FailOn {
    Never,
    #[serde(untagged)]
    AtLeast(Severity),
}

impl Policy {
    /// Whether this finding blocks a merge while it is open.
    pub fn blocks(&self, finding: &Finding) -> bool {
        finding.is_fault_of_change()
            && match self.fail_on {
                None => finding.requests_changes,
                Some(FailOn::AtLeast(severity)) => finding.severity >= severity,
                Some(FailOn::Never) => false,
            }
    }
}

/// Sets `requests_changes` on the findings that caused an answer's recommendation, so that a block
/// lasts exactly as long as those findings are open.
///
/// A critical finding always requests changes. If the answer requests changes, so do its high
/// findings or, if there are none, its most severe ones. An unreliable model requests nothing.
pub fn weigh(answer: &mut Review, is_reliable: bool) {
    let recommendation = if is_reliable { answer.recommendation } else { Recommendation::Comment };
    let is_requested = recommendation == Recommendation::RequestChanges;
    let faults = answer.comments.iter().filter(|finding| finding.is_fault_of_change());
    let worst = faults.map(|finding| finding.severity).max();
    let least = match worst {
        Some(worst) if is_requested => worst.min(Severity::High),
        _ => Severity::Critical,
    };
    for finding in &mut answer.comments {
        finding.requests_changes =
            is_reliable && finding.is_fault_of_change() && finding.severity >= least;
    }
    answer.requests_changes_without_finding = is_requested && worst.is_none();
    answer.model_recommendation = Some(recommendation);
}

/// Calls [`weigh`] unless that was already done, as for an old record or a person's own review.
pub fn weigh_once(review: &mut Review) {
    if review.model_recommendation.is_none() {
        weigh(review, true);
    }
}

/// Applies the filters, puts the findings in order and sets the verdict.
pub fn conclude(review: &mut Review, policy: &Policy) {
    filter::apply(review, policy, |_| true);
    rank_and_decide(review, policy);
}

/// Concludes a finished review to which earlier findings were added. Only those are filtered: the
/// others were chosen already, by the settings of their run or by a person.
pub fn conclude_with_earlier(review: &mut Review, policy: &Policy) {
    filter::apply(review, policy, is_earlier);
    rank_and_decide(review, policy);
}

fn rank_and_decide(review: &mut Review, policy: &Policy) {
    review.comments.sort_by_key(|finding| std::cmp::Reverse((finding.by_person, finding.severity)));
    (review.fail_on, review.fail_on_incomplete) = (policy.fail_on, policy.fail_on_incomplete);
    review.recommendation = decide(review, policy);
    explain(review, policy);
}

/// The verdict, from the open findings, the models' recommendation, the coverage and the policy.
pub fn decide(review: &Review, policy: &Policy) -> Recommendation {
    let is_blocked = review.comments.iter().any(|finding| policy.blocks(finding))
        || (policy.fail_on.is_none() && review.requests_changes_without_finding)
        || has_hidden_block(review, policy)
        || (policy.fail_on_incomplete && review.is_incomplete());
    if is_blocked {
        return Recommendation::RequestChanges;
    }
    let coverage = review.coverage.as_ref();
    // The model's approval covers only the new push, not the earlier findings. If nothing new was
    // read, the recommendation is the last verdict, which already took them into account.
    let has_earlier_fault = coverage.is_some_and(|coverage| !coverage.read.is_empty())
        && review.comments.iter().any(|one| is_earlier(one) && one.severity >= Severity::Medium);
    // The approval does not cover linters' findings either: the model is told to ignore them.
    let has_linter_fault = review.comments.iter().any(|one| {
        matches!(one.source, Some(FindingSource::Linter { .. })) && one.severity >= Severity::Medium
    });
    let approves = review.model_recommendation == Some(Recommendation::Approve)
        && !review.is_incomplete()
        && !coverage.is_some_and(|coverage| coverage.is_unreliable)
        && !has_earlier_fault
        && !has_linter_fault;
    if approves { Recommendation::Approve } else { Recommendation::Comment }
}

/// Whether the settings hide a low finding that requests changes. It still blocks, because hiding
/// low findings is only meant to reduce noise.
fn has_hidden_block(review: &Review, policy: &Policy) -> bool {
    let hidden = review.dismissed.iter().filter(|one| one.kind == DismissalKind::Filtered);
    let mut low = hidden.map(|one| &one.finding).filter(|one| one.severity == Severity::Low);
    policy.fail_on.is_none() && low.any(|finding| finding.requests_changes)
}

fn is_earlier(finding: &Finding) -> bool {
    finding.source == Some(FindingSource::Earlier)
}

/// Adds notices for a verdict that the findings of this run do not explain.
fn explain(review: &mut Review, policy: &Policy) {
    const STANDING: &str = "Still standing from earlier reviews";
    review.notices.retain(|notice| !notice.starts_with(STANDING));
    if let count @ 1.. = review.comments.iter().filter(|finding| is_earlier(finding)).count() {
        review.notice(format!("{STANDING}: {}.", counted(count, "finding")));
    }
    if has_hidden_block(review, policy) && !review.comments.iter().any(|one| policy.blocks(one)) {
        review.notice(
            "The reviewer requests changes for low findings that the settings hide. \
             Set `fail_on` to block by severity alone.",
        );
    }
}
