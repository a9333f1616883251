//! Pairs each replacement in a record with the code that it was written for.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Arc;

use junior_base::{Digest, Failure, Result};
use junior_change::{Contents, Side};
use junior_review::check::{base_id, lines_by_id};
use junior_review::fix::{FixError, LineEdit, SourceFile};
use junior_review::track::{FileLines, ReviewedLines};
use junior_review::{Finding, Review};

use crate::Output;
use crate::records::Record;

/// A finding's replacement, and what is known of the lines that it replaces.
pub(super) struct Replacement<'a> {
    pub finding: &'a Finding,
    pub path: &'a str,
    code: &'a str,
    /// The lines to replace. `None` if the record has no hashes of them and the reviewed file is
    /// gone.
    reviewed: Option<ReviewedLines>,
}

impl Replacement<'_> {
    pub(super) fn edit_in(&self, file: &SourceFile) -> Result<LineEdit, FixError> {
        file.replace(self.reviewed.as_ref().ok_or(FixError::CodeChanged)?, self.code)
    }
}

/// The replacements of these findings, in their order.
///
/// A record of 0.3.0 has no hashes of the lines. They are then taken from the first of `sources`
/// that still has the file exactly as it was reviewed.
pub(super) fn replacements<'a>(
    record: &Record,
    findings: &[&'a Finding],
    sources: &[&dyn Contents],
) -> Vec<Replacement<'a>> {
    let reviewed_file = |path: &&str| {
        let mut texts = sources.iter().filter_map(|source| source.read(Side::New, path).ok()?);
        let is_reviewed =
            |text: &str| record.files.get(*path) == Some(&Digest::new().part(text).hex());
        // Use the file only if the review came from git. A piped patch may never have been applied,
        // so its line numbers may not match the file.
        let text = texts.find(|text| is_reviewed(text)).filter(|_| record.reviewed.is_some())?;
        Some((FileLines::new(&text), lines_by_id(path, &text), text))
    };
    let mut files = HashMap::new();
    let replacement = |&finding: &&'a Finding| {
        let (path, code) = path_and_code(finding)?;
        let reviewed = record.reviewed_lines.get(&finding.id).cloned().or_else(|| {
            let (lines, ids, text) =
                files.entry(path).or_insert_with_key(reviewed_file).as_ref()?;
            let is_its_line = ids.get(base_id(&finding.id)) == finding.line_number.as_ref();
            ReviewedLines::of_finding(finding, text, lines).filter(|_| is_its_line)
        });
        Some(Replacement { finding, path, code, reviewed })
    };
    findings.iter().filter_map(replacement).collect()
}

/// Returns the path and replacement of a finding that has both. Returns `None` for a notebook,
/// because the review read its cells but the file holds JSON.
pub(super) fn path_and_code(finding: &Finding) -> Option<(&str, &str)> {
    let is_notebook = |path: &&str| {
        Path::new(path).extension().is_some_and(|it| it.eq_ignore_ascii_case("ipynb"))
    };
    finding
        .file_path
        .as_deref()
        .filter(|path| !is_notebook(path))
        .zip(finding.replacement.as_deref())
}

pub(crate) fn review_of(record: &Record) -> Result<Review> {
    match record.result()? {
        Output::Review(review) => Ok(review),
        _ => Err(Failure::usage(format!(
            "the run `{}` is not a review, so it has no fixes",
            record.id
        ))
        .hint("`junior runs` lists each run's runbook")),
    }
}

/// The open findings, most severe first, so that the more severe of two overlapping fixes is kept.
pub(super) fn open_findings(review: &Review) -> Vec<&Finding> {
    let mut findings: Vec<_> = review.comments.iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    findings
}

/// The working tree under a folder, as a source of reviewed files.
pub(super) struct WorkTree<'a>(pub &'a Path);

impl Contents for WorkTree<'_> {
    fn read(&self, _: Side, path: &str) -> Result<Option<Arc<str>>> {
        let file = super::work_file::WorkFile::open(self.0, path)?;
        Ok(Some(file.source.text().into()))
    }
}
