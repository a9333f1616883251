//! A review: its findings, what was set aside, what was read, and the verdict.

use serde::{Deserialize, Serialize};

use crate::issues::IssueRuling;
use crate::mask::mask;
use crate::{Coverage, FailOn, Finding, NotReviewed, Omission, Severity};

/// The result of reviewing a change. As JSON, it is what `junior run` prints.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Review {
    pub summary: String,
    /// The verdict, which [`crate::verdict::conclude`] sets. In a model's own answer, it is that
    /// model's recommendation.
    pub recommendation: Recommendation,
    /// The open findings, most important first.
    #[serde(default)]
    pub comments: Vec<Finding>,
    #[serde(default)]
    pub not_reviewed: Vec<NotReviewed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub dismissed: Vec<Dismissed>,
    /// The pull request's earlier findings that this review closes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub closed: Vec<ClosedFinding>,
    /// The rulings on the issues that the pull request closes. `None` if they were not looked up.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub linked_issues: Option<Vec<IssueRuling>>,
    /// What a reader should know about how the review was made.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<String>,
    /// The strictest recommendation that a model gave. `None` until [`crate::verdict::weigh`] has
    /// run, as in the records of 0.3.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model_recommendation: Option<Recommendation>,
    /// The reviewer requests changes, and names no finding as the reason.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub requests_changes_without_finding: bool,
    /// The settings `fail_on` and `fail_on_incomplete` by which the verdict was decided.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub fail_on: Option<FailOn>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub fail_on_incomplete: bool,
    /// Which files were read. `None` if that is not known, as in the records of 0.3.0.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub coverage: Option<Coverage>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentVerdict>,
}

/// Whether a change may merge. Only `RequestChanges` blocks.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Recommendation {
    Approve,
    RequestChanges,
    #[default]
    Comment,
}

/// What a review agent says of the whole change, beyond the standard review's fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentVerdict {
    pub overall_correctness: String,
    pub overall_confidence_score: Option<f64>,
}

/// A finding that was set aside, with the reason.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Dismissed {
    #[serde(flatten)]
    pub finding: Finding,
    pub reason: String,
    #[serde(default, skip_serializing_if = "DismissalKind::is_filtered")]
    pub kind: DismissalKind,
}

/// Why a finding was set aside.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum DismissalKind {
    /// The settings hide it, by `min_severity` or `ignore`.
    #[default]
    Filtered,
    /// Its confidence is under `min_confidence`.
    LowConfidence,
    /// A later call showed that it is wrong.
    Refuted,
    /// A person resolved its thread, dismissed it there, or showed there that it is wrong.
    Resolved,
}

/// A finding of an earlier review that no longer counts, with the reason.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct ClosedFinding {
    /// Names the earlier finding, as in [`Finding::continues`].
    pub key: String,
    pub id: String,
    pub file_path: Option<String>,
    pub message: String,
    pub reason: String,
    /// The code was fixed, so the thread is resolved. Otherwise the thread is left to a person.
    pub is_fixed: bool,
}

impl Review {
    /// Whether the verdict stops a merge, which is exit status 1.
    pub fn blocks(&self) -> bool {
        self.recommendation == Recommendation::RequestChanges
    }

    /// Whether something that should have been reviewed was not.
    pub fn is_incomplete(&self) -> bool {
        self.not_reviewed.iter().any(|file| file.kind != Omission::Skipped)
    }

    /// The open findings, then the dismissed ones.
    pub fn all_findings(&self) -> impl Iterator<Item = &Finding> {
        self.comments.iter().chain(self.dismissed.iter().map(|dismissed| &dismissed.finding))
    }

    /// Like [`Self::all_findings`], but mutable.
    pub fn all_findings_mut(&mut self) -> impl Iterator<Item = &mut Finding> {
        self.comments.iter_mut().chain(self.dismissed.iter_mut().map(|one| &mut one.finding))
    }

    /// Moves to `dismissed` each open finding for which `reason` returns a reason.
    pub fn dismiss(
        &mut self,
        kind: DismissalKind,
        mut reason: impl FnMut(&Finding) -> Option<String>,
    ) {
        for finding in std::mem::take(&mut self.comments) {
            match reason(&finding) {
                Some(reason) => {
                    let reason = mask(&reason).into_owned();
                    self.dismissed.push(Dismissed { finding, reason, kind });
                }
                None => self.comments.push(finding),
            }
        }
    }

    /// Adds a notice, unless the review has it already.
    pub fn notice(&mut self, notice: impl Into<String>) {
        let notice = notice.into();
        if !self.notices.contains(&notice) {
            self.notices.push(notice);
        }
    }

    /// Whether the change introduces a fault of at least this severity.
    pub(crate) fn has_fault(&self, severity: Severity) -> bool {
        self.comments.iter().any(|one| one.is_fault_of_change() && one.severity >= severity)
    }
}

impl DismissalKind {
    #[expect(clippy::trivially_copy_pass_by_ref, reason = "serde passes a reference")]
    fn is_filtered(&self) -> bool {
        *self == Self::Filtered
    }
}

impl Recommendation {
    pub const ALL: [Self; 3] = [Self::Approve, Self::RequestChanges, Self::Comment];

    pub fn name(self) -> &'static str {
        match self {
            Self::Approve => "approve",
            Self::RequestChanges => "request_changes",
            Self::Comment => "comment",
        }
    }
}
