//! The stages of a review, from its plan to its verdict:
//!
//! ```text
//! find ─▶ anchor ─▶ merge ─▶ rank ─▶ verify ─▶ join linters ─▶ reconcile ─▶ filter ─▶ decide
//! ```
//!
//! The stages that call a model are here. The others are pure functions of `junior-review`.

mod find;
mod found;
mod judge;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashSet};

use junior_base::Result;
use junior_change::Contents;
use junior_review::agent::Agent;
use junior_review::history::answer::EarlierRuling;
use junior_review::history::{self, FindingLocator, History, ReconcileRules, ReviewedCode};
use junior_review::{
    Coverage, Policy, Recommendation, Review, Subject, check, issues, linters, ranking, verdict,
};

use crate::calls::{Caller, FailedCall};
use crate::plan::omissions;
use crate::task::TaskResult;
use crate::{Host, Output, Plan};
use found::Found;

/// Plans the files of a failed call for the next model. See [`crate::plan::FallbackPlanner`].
pub(crate) type TakeOver<'a> =
    &'a (dyn Fn(&Plan, &FailedCall, Option<&HashSet<&str>>) -> Result<Option<Plan>> + Sync);

/// All that the stages of one review work on.
pub(crate) struct ReviewPipeline<'a> {
    pub plan: &'a Plan,
    pub take_over: TakeOver<'a>,
    pub subject: &'a Subject,
    pub contents: &'a dyn Contents,
    /// `None` for the standard review.
    pub agent: Option<Agent>,
    pub ranks_by_model: bool,
    pub max_diff_chars: Option<usize>,
    pub verifies: bool,
    pub is_narrowed: bool,
    pub policy: &'a Policy,
    pub earlier: Option<EarlierReviews<'a>>,
    pub caller: &'a Caller<'a>,
    pub host: Host<'a>,
}

/// What a pull request's earlier reviews mean for this one.
pub(crate) struct EarlierReviews<'a> {
    pub history: &'a History,
    pub code: ReviewedCode<'a>,
    pub rules: ReconcileRules<'a>,
    /// The files that need no reading, because they have not changed since they were read.
    pub read: &'a BTreeSet<String>,
}

/// The array of an answer that holds its findings.
pub(crate) fn findings_key(agent: Option<Agent>) -> &'static str {
    if agent.is_some() { "findings" } else { "comments" }
}

impl ReviewPipeline<'_> {
    pub(crate) fn run(&self) -> Result<TaskResult> {
        let mut found = self.find()?;
        let rulings = found.answers.iter().flat_map(|answer| &answer.review.linked_issues);
        let rulings: Vec<_> = rulings.flatten().collect();
        let linked_issues = self.subject.issues.as_ref().map(|it| issues::conclude(it, &rulings));
        let mut review = if found.answers.is_empty() {
            self.without_answer()
        } else {
            check::combine(std::mem::take(&mut found.answers))
        };
        review.linked_issues = linked_issues;
        self.record_coverage(&mut review, &found);

        ranking::sort_by_confidence(&mut review.comments);
        let mut skipped_checks = Vec::new();
        if self.ranks_by_model {
            skipped_checks.extend(self.rank(&mut review)?);
        }
        if self.verifies {
            skipped_checks.extend(self.verify(&mut review)?);
        }
        linters::join(&mut review, &self.plan.linters.findings, self.policy);
        found.name_dissenters(&mut review);
        self.reconcile(&mut review, &found.rulings)?;
        verdict::conclude(&mut review, self.policy);
        Ok(TaskResult { result: Output::Review(review), failures: found.failures, skipped_checks })
    }

    /// Builds the review for a run that got no model answer. If an incremental review has nothing
    /// new to read, the last review's summary and approval are kept.
    fn without_answer(&self) -> Review {
        let incremental = self.earlier.as_ref().filter(|earlier| earlier.code.since.is_some());
        let last = incremental.filter(|_| self.plan.calls.is_empty()).map(|it| it.history);
        let (summary, approved) = match last.and_then(|it| Some((it, it.baseline.as_ref()?))) {
            Some((history, baseline)) => (history.summary.as_str(), baseline.approved),
            None if self.subject.is_scan => {
                ("Nothing was scanned: every file was left out.", false)
            }
            None if self.subject.is_empty() => ("There is nothing new to review.", false),
            None => ("Nothing was reviewed: every changed file was left out.", false),
        };
        let recommendation =
            if approved { Recommendation::Approve } else { Recommendation::Comment };
        Review {
            summary: summary.into(),
            model_recommendation: Some(recommendation),
            ..Review::default()
        }
    }

    fn record_coverage(&self, review: &mut Review, found: &Found<'_>) {
        let ((left_out, lost), plans) = (found.unread_files(), found.plans_in_effect());
        omissions::tell(&lost, self.host);
        review.not_reviewed.extend(left_out.into_iter().chain(lost));
        plans.iter().flat_map(|plan| &plan.notices).for_each(|notice| review.notice(notice));
        if let Some(notice) = found.missed_passes() {
            self.warn(review, notice);
        }
        let answered = found.answered_files();
        let mut coverage = Coverage {
            is_narrowed: self.is_narrowed,
            is_unreliable: plans.iter().any(|it| it.profile().too_small && !it.calls.is_empty()),
            linters: self.plan.linters.tools.clone(),
            ..Coverage::default()
        };
        match &self.earlier {
            None => review.record_coverage(&self.subject.change, &answered, coverage),
            Some(EarlierReviews { code, .. }) if code.is_borrowed => {
                review.record_coverage(&self.subject.change, &answered, coverage);
                review.limit_coverage_to(code.change);
            }
            Some(EarlierReviews { code, read, .. }) => {
                coverage.read_earlier.clone_from(read);
                review.record_coverage(code.change, &answered, coverage);
            }
        }
    }

    fn reconcile(&self, review: &mut Review, rulings: &[EarlierRuling]) -> Result<()> {
        let Some(EarlierReviews { history, code, rules, .. }) = &self.earlier else {
            return Ok(());
        };
        let mut locator = FindingLocator::new(*code);
        if code.is_borrowed {
            history::reconcile_unseen(review, history, &mut locator, rules)
        } else {
            history::reconcile(review, rulings, history, &mut locator, rules)
        }
    }

    /// Shows a warning to the user, and adds it to the review's notices.
    fn warn(&self, review: &mut Review, notice: String) {
        self.host.warn(&notice);
        review.notice(notice);
    }
}
