//! The numbered lines around a finding, for a call that judges findings.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::Arc;

use junior_base::Result;
use junior_change::{Contents, FileDiff, Side};

use super::fence::clipped;
use crate::Finding;
use crate::mask::mask;

const MAX_LINE_CHARS: usize = 400;

/// Produces numbered excerpts of files. Each file is masked whole and then cached, because a
/// private key can be recognised only from its surrounding lines.
pub(crate) struct NumberedFiles<'a> {
    contents: &'a dyn Contents,
    /// How many lines are shown on each side of a finding.
    margin: u32,
    masked: HashMap<(Side, String), Arc<str>>,
}

impl<'a> NumberedFiles<'a> {
    pub(crate) fn new(contents: &'a dyn Contents, margin: u32) -> Self {
        Self { contents, margin, masked: HashMap::new() }
    }

    /// The numbered lines around a finding, or `None` if it has no line. `diff` supplies the old
    /// name of a renamed file.
    pub(crate) fn around(
        &mut self,
        finding: &Finding,
        diff: Option<&FileDiff>,
    ) -> Result<Option<String>> {
        let (Some(path), Some(line)) = (&finding.file_path, finding.line_number) else {
            return Ok(None);
        };
        let path =
            diff.filter(|_| finding.side == Side::Old).map_or(path.as_str(), FileDiff::path_before);
        let key = (finding.side, path.to_owned());
        if !self.masked.contains_key(&key) {
            let text = self.contents.read(finding.side, path)?.unwrap_or_default();
            self.masked.insert(key.clone(), mask(&text).into());
        }
        let first = line.saturating_sub(self.margin).max(1);
        let last = finding.end_line.unwrap_or(line).saturating_add(self.margin);
        let mut code = String::new();
        for (number, text) in (first..=last).zip(self.masked[&key].lines().skip(first as usize - 1))
        {
            let _ = writeln!(code, "{number} | {}", clipped(text, MAX_LINE_CHARS));
        }
        Ok(Some(code).filter(|code| !code.is_empty()))
    }
}
