//! Tracked lines together with their text.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::file_lines::FileLines;
use super::fingerprint::CodeFingerprint;
use super::reviewed_lines::ReviewedLines;

/// Some lines of a file with their fingerprint, for callers that also show or replace the text.
///
/// Ranges count lines from 0. An empty range is the gap between two lines, where code was deleted.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "StoredLines")]
pub struct TrackedLines {
    code: Vec<String>,
    fingerprint: CodeFingerprint,
}

impl TrackedLines {
    /// Tracks `range` of `text`. `lines` must have been made from `text`. `None` if the file has no
    /// such lines.
    pub fn new(text: &str, lines: &FileLines, range: Range<usize>) -> Option<Self> {
        let fingerprint = lines.fingerprint_range(range.clone())?;
        let code = text.lines().skip(range.start).take(range.len()).map(String::from).collect();
        Some(Self { code, fingerprint })
    }

    /// Where the lines are in this version of the file. They may have been reformatted.
    pub fn find(&self, lines: &FileLines) -> Option<Range<usize>> {
        lines.find_range(&self.fingerprint)
    }

    /// The same lines, without their text.
    pub fn reviewed(&self) -> ReviewedLines {
        ReviewedLines::new(self.fingerprint, self.code.iter().map(String::as_str))
    }

    /// The lines as they were, joined with `\n`.
    pub fn code(&self) -> String {
        self.code.join("\n")
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum StoredLines {
    Current {
        code: Vec<String>,
        fingerprint: CodeFingerprint,
    },
    /// The format of 0.3.0. `above` is nearest first. `rival` is how many surrounding lines another
    /// copy of the code had in common with this one.
    Plain {
        start: u32,
        code: Vec<String>,
        above: Vec<String>,
        below: Vec<String>,
        rival: u8,
    },
}

impl TryFrom<StoredLines> for TrackedLines {
    type Error = &'static str;

    fn try_from(stored: StoredLines) -> Result<Self, Self::Error> {
        let (start, code, above, below, rival) = match stored {
            StoredLines::Current { code, fingerprint } => return Ok(Self { code, fingerprint }),
            StoredLines::Plain { start, code, above, below, rival } => {
                (start, code, above, below, rival)
            }
        };
        let lines = above.iter().rev().chain(&code).chain(&below);
        let text: String = lines.flat_map(|line| [line, "\n"]).collect();
        let print = FileLines::new(&text).fingerprint_range(above.len()..above.len() + code.len());
        let mut fingerprint = print.ok_or("the marked lines are too many")?;
        (fingerprint.line, fingerprint.copies) = (start.saturating_add(1), 0);
        if let Some(context) = &mut fingerprint.context {
            // The highest score that another copy with `rival` lines in common can have.
            let most = rival.saturating_mul(2).saturating_add((rival / 2).min(2));
            let surroundings = above.iter().chain(&below).filter(|line| !line.trim().is_empty());
            let is_identical = usize::from(rival) >= surroundings.count();
            let limit = context.perfect_score() - u8::from(!is_identical);
            context.twin_score = context.twin_score.max(most.min(limit));
        }
        Ok(Self { code, fingerprint })
    }
}
