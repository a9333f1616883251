//! What became of each finding's fix, as `junior fix --format json` prints it.

use junior_review::{Finding, Severity};
use serde::Serialize;

/// The findings of one run, each with the status of its fix.
#[derive(Debug, Serialize)]
pub struct FixReport {
    /// The id of the run's record.
    pub run: String,
    pub fixes: Vec<FixEntry>,
    /// The files that were written.
    pub files: Vec<String>,
}

/// One finding and the status of its fix. The lines are those that were reviewed.
#[derive(Debug, Serialize)]
pub struct FixEntry {
    pub id: String,
    pub status: FixStatus,
    pub severity: Severity,
    pub file_path: Option<String>,
    pub line_number: Option<u32>,
    pub message: String,
}

/// What happened to one finding's fix.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum FixStatus {
    /// It can be applied, and has not been yet.
    Ready,
    Applied,
    /// The user said no.
    Declined,
    AlreadyApplied,
    /// A more severe finding's fix changes the same lines.
    Overlapping,
    NoReplacement,
    /// The model wrote no fix for it.
    NotFixed,
}

impl FixEntry {
    pub fn new(finding: &Finding, status: FixStatus) -> Self {
        Self {
            id: finding.id.clone(),
            status,
            severity: finding.severity,
            file_path: finding.file_path.clone(),
            line_number: finding.line_number,
            message: finding.message.clone(),
        }
    }
}
