//! Works out what a finding's replacement does to a file, and how to take it back.
//!
//! A replacement goes only where the code is still exactly what was reviewed, although it may have
//! moved. It gets the file's line endings, and every other byte stays as it is.

pub mod answer;
mod patch;
mod search;
#[cfg(test)]
mod tests;

use std::ops::Range;

use junior_base::text::decode_verbatim;
use serde::{Deserialize, Serialize};

pub use self::patch::new_file_patch;
use crate::mask::has_mask;
use crate::track::{FileLines, ReviewedLines, TrackedLines};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";
/// How many copies of a replacement in a file are checked for being the applied fix.
const MAX_COPIES: usize = 256;

/// One version of a file, in its own encoding, for which edits can be worked out.
pub struct SourceFile {
    bytes: Vec<u8>,
    /// Where each line starts, and where the last one ends. A byte-order mark is in no line.
    offsets: Vec<usize>,
    text: String,
    lines: FileLines,
}

/// New text for some whole lines of a [`SourceFile`].
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct LineEdit {
    /// Counted from 0.
    pub lines: Range<usize>,
    /// With its line endings.
    pub text: String,
}

/// What is needed to take one edit back, even after other edits to its file.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct AppliedFix {
    pub path: String,
    /// The lines that were put in.
    #[serde(rename = "mark")]
    pub written: TrackedLines,
    /// The lines that were taken out, with their endings.
    pub original: String,
}

/// Why a replacement cannot be put in, or taken back.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FixError {
    /// The lines were edited or deleted.
    CodeChanged,
    /// The replacement is already in the file.
    AlreadyApplied,
    /// The file is not UTF-8, and the old or the new lines are not plain ASCII.
    NotUtf8,
    /// The replacement would write a mask over a secret.
    HasMask,
}

impl LineEdit {
    pub fn overlaps(&self, other: &Self) -> bool {
        self.lines.start < other.lines.end && other.lines.start < self.lines.end
    }
}

impl SourceFile {
    pub fn new(bytes: Vec<u8>) -> Self {
        let start = if bytes.starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK.len() } else { 0 };
        let ends = memchr::memchr_iter(b'\n', &bytes).map(|at| at + 1);
        let mut offsets: Vec<_> = [start].into_iter().chain(ends).chain([bytes.len()]).collect();
        offsets.dedup();
        let text = decode_verbatim(&bytes).into_owned();
        Self { lines: FileLines::new(&text), bytes, offsets, text }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn text(&self) -> &str {
        &self.text
    }

    /// The edit that puts `replacement` in place of the reviewed lines, wherever they are now.
    pub fn replace(
        &self,
        reviewed: &ReviewedLines,
        replacement: &str,
    ) -> Result<LineEdit, FixError> {
        if has_mask(replacement) {
            return Err(FixError::HasMask);
        }
        let found = self.find_exactly(reviewed);
        if self.holds(replacement, reviewed, found.as_ref().ok()) {
            return Err(FixError::AlreadyApplied);
        }
        let lines = found?;
        if !replacement.is_ascii() && !self.is_utf8() {
            return Err(FixError::NotUtf8);
        }
        let ending = self.ending_near(lines.start);
        let new = replacement.split('\n').map(|line| line.strip_suffix('\r').unwrap_or(line));
        // The file keeps its own byte-order mark.
        let mut text =
            new.collect::<Vec<_>>().join(ending).trim_start_matches('\u{feff}').to_owned();
        if self.slice(&lines).ends_with(b"\n") && !replacement.is_empty() {
            text.push_str(ending);
        }
        Ok(LineEdit { lines, text })
    }

    /// The edit that takes a fix back, if its lines have not been edited since.
    pub fn revert(&self, applied: &AppliedFix) -> Result<LineEdit, FixError> {
        let lines = self.find_exactly(&applied.written.reviewed())?;
        let mut text = applied.original.clone();
        if lines.end < self.line_count() && !text.is_empty() && !text.ends_with('\n') {
            text.push_str(self.ending_near(lines.start));
        }
        Ok(LineEdit { lines, text })
    }

    /// Applies these edits, which must not overlap. Returns the edited file and an `AppliedFix` to
    /// undo each edit. `path` is the file's name in the project.
    pub fn apply(&self, path: &str, edits: &[&LineEdit]) -> (Self, Vec<AppliedFix>) {
        let (mut bytes, mut copied, mut written) = (Vec::new(), 0, Vec::new());
        let (mut old_line, mut new_line) = (0, 0);
        for edit in in_order(edits) {
            bytes.extend(&self.bytes[copied..self.offsets[edit.lines.start]]);
            bytes.extend(edit.text.as_bytes());
            let start = new_line + edit.lines.start - old_line;
            (copied, old_line) = (self.offsets[edit.lines.end], edit.lines.end);
            new_line = start + edit.text.lines().count();
            written.push((start..new_line, self.slice(&edit.lines)));
        }
        bytes.extend(&self.bytes[copied..]);
        let edited = Self::new(bytes);
        let applied = written.into_iter().filter_map(|(lines, original)| {
            Some(AppliedFix {
                path: path.to_owned(),
                written: TrackedLines::new(&edited.text, &edited.lines, lines)?,
                original: String::from_utf8_lossy(original).into_owned(),
            })
        });
        let applied = applied.collect();
        (edited, applied)
    }

    fn find_exactly(&self, reviewed: &ReviewedLines) -> Result<Range<usize>, FixError> {
        let lines = reviewed.find(&self.lines).ok_or(FixError::CodeChanged)?;
        match (lines.end <= self.line_count()).then(|| str::from_utf8(self.slice(&lines))) {
            Some(Ok(code)) if reviewed.is_exactly(code) => Ok(lines),
            _ if self.is_utf8() => Err(FixError::CodeChanged),
            _ => Err(FixError::NotUtf8),
        }
    }

    fn is_utf8(&self) -> bool {
        str::from_utf8(&self.bytes).is_ok()
    }

    /// Whether the replacement has already been applied. Finding the reviewed lines does not rule
    /// that out, because a replacement that only adds a guard above them still contains them.
    fn holds(
        &self,
        replacement: &str,
        reviewed: &ReviewedLines,
        found: Option<&Range<usize>>,
    ) -> bool {
        let wanted: Vec<_> = replacement.trim_start_matches('\u{feff}').lines().collect();
        let all: Vec<_> = self.text.lines().collect();
        let is_the_place = |start: usize| {
            let lines = start..start + wanted.len();
            match found {
                Some(found) => lines.start <= found.start && found.end <= lines.end,
                None => (self.lines.fingerprint_range(lines))
                    .is_some_and(|here| here.shares_a_landmark_with(&reviewed.fingerprint)),
            }
        };
        let copies =
            all.windows(wanted.len().max(1)).enumerate().filter(|(_, lines)| *lines == wanted);
        copies.take(MAX_COPIES).any(|(start, _)| is_the_place(start))
    }

    fn line_count(&self) -> usize {
        self.offsets.len() - 1
    }

    fn slice(&self, lines: &Range<usize>) -> &[u8] {
        &self.bytes[self.offsets[lines.start]..self.offsets[lines.end]]
    }

    /// The ending of this line or, for a last line that has none, of the one before.
    fn ending_near(&self, line: usize) -> &'static str {
        let through = &self.bytes[..self.offsets[(line + 1).min(self.line_count())]];
        let end = memchr::memrchr(b'\n', through).unwrap_or(0);
        if through[..end].ends_with(b"\r") { "\r\n" } else { "\n" }
    }
}

fn in_order<'a>(edits: &[&'a LineEdit]) -> Vec<&'a LineEdit> {
    let mut edits = edits.to_vec();
    edits.sort_by_key(|edit| (edit.lines.start, edit.lines.end));
    edits
}
