//! The result of `junior fix --agent`, as `--format json` prints it.

use std::path::PathBuf;

use junior_change::Change;
use junior_harness::Usage;
use junior_review::check::likely_same_fault;
use junior_review::{DismissalKind, Finding, FindingSource, Review};
use serde::Serialize;

use crate::fix::{FixEntry, FixStatus};
use crate::records::{Record, compare_tracked};

/// The findings that were to be fixed, and what the tests and a second review say of the fixes.
#[derive(Debug, Default, Serialize)]
pub struct AgentReport {
    /// The id of the record that the findings are from.
    pub run: String,
    pub fixes: Vec<AgentEntry>,
    /// What the second review found that the first did not.
    pub new_findings: Vec<Finding>,
    /// Whether the second review blocks. `None` if there was none.
    pub blocking: Option<bool>,
    /// `None` if no check was asked for, or there was no fix to check.
    pub check: Option<CheckReport>,
    /// The files that were written.
    pub files: Vec<String>,
    /// Where the patch is kept, for as long as it is not applied.
    pub patch_file: Option<PathBuf>,
    /// The total usage of all model calls.
    pub usage: Usage,
}

/// One finding, and what became of it.
#[derive(Debug, Serialize)]
pub struct AgentEntry {
    #[serde(flatten)]
    pub fix: FixEntry,
    /// Whether it has a fix, and the second review read its file and no longer reports it. `None`
    /// if that is not known.
    pub cured: Option<bool>,
    /// What the model says that it changed, or why it changed nothing.
    pub note: Option<String>,
}

/// How the user's tests went.
#[derive(Debug, Serialize)]
pub struct CheckReport {
    pub passed: bool,
    pub runs: usize,
    /// The end of the last run's output, if that failed.
    pub output: Option<String>,
}

impl AgentReport {
    /// Compares the reviews before and after the fixes, to find which findings are cured and which
    /// are new. `change` is the change that the later review read.
    pub(super) fn compare(
        &mut self,
        earlier: (Review, &Record),
        later: (&Review, &Record),
        change: &Change,
    ) {
        let (mut earlier, earlier_record) = earlier;
        // Include dismissed findings. The user can ask to fix one, and one that reappears is not
        // new.
        earlier.comments.extend(earlier.dismissed.drain(..).map(|dismissed| dismissed.finding));
        // A finding that a filter hides is still there.
        let mut all_later = later.0.clone();
        let hidden = all_later.dismissed.drain(..).filter(|it| it.kind != DismissalKind::Refuted);
        all_later.comments.extend(hidden.map(|dismissed| dismissed.finding));
        let mut comparison = compare_tracked(
            (earlier, &earlier_record.reviewed_lines),
            (all_later, &later.1.reviewed_lines),
        );
        // A fix rewrites the lines by which findings are matched, so match the remaining ones by
        // their messages.
        comparison.new.retain(|new| {
            let same = comparison.gone.iter().position(|old| {
                old.file_path == new.file_path && likely_same_fault(&old.message, &new.message)
            });
            same.map(|index| comparison.gone.remove(index)).is_none()
        });
        comparison.new.retain(|new| later.0.comments.iter().any(|shown| shown.id == new.id));
        // Some findings were not checked again: those of linters, which were not rerun, and those
        // of a scan or piped diff that are in unchanged files.
        let is_unseen = |old: &mut Finding| {
            let is_changed =
                change.files.iter().any(|file| old.file_path.as_ref() == Some(&file.path));
            matches!(old.source, Some(FindingSource::Linter { .. }))
                || (earlier_record.reviewed.is_none() && !is_changed)
        };
        comparison.not_reviewed.extend(comparison.gone.extract_if(.., is_unseen));
        for entry in &mut self.fixes {
            let is_in = |findings: &[Finding]| findings.iter().any(|it| it.id == entry.fix.id);
            let has_fix = entry.fix.status != FixStatus::NotFixed;
            let is_unknown = has_fix && is_in(&comparison.not_reviewed);
            entry.cured = (!is_unknown).then(|| has_fix && is_in(&comparison.gone));
        }
        (self.new_findings, self.blocking) = (comparison.new, Some(later.1.blocking));
    }

    /// Gives each fix that is ready this status.
    pub(super) fn mark_ready_as(&mut self, status: FixStatus) {
        for entry in self.fixes.iter_mut().filter(|entry| entry.fix.status == FixStatus::Ready) {
            entry.fix.status = status;
        }
    }
}
