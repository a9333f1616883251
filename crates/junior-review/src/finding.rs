//! The `Finding` type, which checking, the renderers, the forges and the review page all share.

use junior_change::Side;
use serde::{Deserialize, Serialize};

/// One fault: where it is, what goes wrong, and how to fix it.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Finding {
    pub category: Category,
    pub severity: Severity,
    pub message: String,
    pub file_path: Option<String>,
    /// The first line, counted on `side`.
    pub line_number: Option<u32>,
    pub suggestion: Option<String>,
    pub end_line: Option<u32>,
    pub quote: Option<String>,
    /// Whole lines to put in place of `line_number..=end_line`, with the file's line ending
    /// between them and none at the end.
    pub replacement: Option<String>,
    #[serde(default)]
    pub id: String,
    #[serde(default)]
    pub anchor: Anchor,
    #[serde(default)]
    pub side: Side,
    /// How many passes saw it, where there were several.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<u32>,
    /// The models that reported it, where several read the change.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub reported_by: Vec<String>,
    /// The other reviewers that read its file.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub not_reported_by: Vec<String>,
    /// How sure the model is that the fault is real, from 0 to 1.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub source: Option<FindingSource>,
    /// The reviewer requests changes because of this finding. It then blocks, unless `fail_on`
    /// says otherwise.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub requests_changes: bool,
    /// The keys of the pull request's earlier findings that are this same fault.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub continues: Vec<String>,
    /// The fault predates the change, so it never blocks.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub pre_existing: bool,
    /// A person's own comment, which has no severity or category to show or count.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub by_person: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agent: Option<AgentDetail>,
    /// Other wordings of this fault that were merged into it, so that a wrong merge loses nothing.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub merged: Vec<Finding>,
}

/// Who reported a finding.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum FindingSource {
    /// The standard review, in this pass. Passes are counted from 1.
    Pass { pass: u32 },
    /// A review agent, such as `claude`.
    Agent { name: String },
    /// A linter, through its SARIF report.
    Linter { tool: String, rule: Option<String> },
    /// An earlier review of the same pull request.
    Earlier,
}

/// What a review agent says of one finding, beyond the standard review's fields.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct AgentDetail {
    /// How the fault was confirmed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub confidence_score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub priority: Option<u8>,
}

/// The harm that a fault does if it ships.
#[derive(
    Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "snake_case")]
pub enum Severity {
    Low,
    #[default]
    Medium,
    High,
    Critical,
}

/// The kind of a fault. The last three are reported only in the thorough profile.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Category {
    #[default]
    Logic,
    Security,
    Bug,
    Naming,
    Optimization,
    DryViolation,
    KissViolation,
    Tests,
    Docs,
    Design,
}

/// The result of checking a finding's place against the code.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Anchor {
    /// The quote is at the line that the model named.
    Confirmed,
    /// The quote is elsewhere in the file, and the line now says where.
    Moved,
    /// There is no quote, and the line exists.
    #[default]
    Unchecked,
    /// The file exists, but the place cannot be found.
    File,
    /// There is no such file.
    None,
}

impl Finding {
    /// Whether this is a fault that the change introduces, and not an old fault or a person's
    /// comment. Only such a finding can block.
    pub fn is_fault_of_change(&self) -> bool {
        !self.pre_existing && !self.by_person
    }
}

impl Severity {
    pub const ALL: [Self; 4] = [Self::Low, Self::Medium, Self::High, Self::Critical];

    pub fn name(self) -> &'static str {
        match self {
            Self::Low => "low",
            Self::Medium => "medium",
            Self::High => "high",
            Self::Critical => "critical",
        }
    }
}

impl Category {
    pub const ALL: [Self; 10] = [
        Self::Logic,
        Self::Security,
        Self::Bug,
        Self::Naming,
        Self::Optimization,
        Self::DryViolation,
        Self::KissViolation,
        Self::Tests,
        Self::Docs,
        Self::Design,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::Logic => "logic",
            Self::Security => "security",
            Self::Bug => "bug",
            Self::Naming => "naming",
            Self::Optimization => "optimization",
            Self::DryViolation => "dry_violation",
            Self::KissViolation => "kiss_violation",
            Self::Tests => "tests",
            Self::Docs => "docs",
            Self::Design => "design",
        }
    }
}
