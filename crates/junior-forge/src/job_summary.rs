//! A CI job's summary page, which can show a review without a token.

use std::cmp::Reverse;
use std::fs::OpenOptions;
use std::io::Write;
use std::path::PathBuf;

use junior_base::{Failure, Result};
use junior_review::{Finding, Review};

/// The Markdown file that a CI runner shows as the job's summary, and the runner's format for
/// annotating a line of code.
pub struct JobSummary {
    pub(crate) path: PathBuf,
    pub(crate) max_bytes: usize,
    pub(crate) annotation: fn(&Finding) -> String,
}

impl JobSummary {
    /// The longest text, in bytes, that [`Self::append`] writes without cutting it.
    pub fn max_bytes(&self) -> usize {
        self.max_bytes
    }

    pub fn append(&self, markdown: &str) -> Result<()> {
        let text = &markdown[..markdown.floor_char_boundary(self.max_bytes)];
        let file = OpenOptions::new().create(true).append(true).open(&self.path);
        file.and_then(|mut file| writeln!(file, "{text}"))
            .map_err(|cause| Failure::io("write", &self.path, &cause))
    }

    /// Commands for the runner, one line for each finding. A runner shows only the first few, so
    /// the most severe come first.
    pub fn annotations(&self, review: &Review) -> Vec<String> {
        let mut findings: Vec<&Finding> = review.comments.iter().collect();
        findings.sort_by_key(|finding| Reverse(finding.severity));
        findings.into_iter().map(self.annotation).collect()
    }
}
