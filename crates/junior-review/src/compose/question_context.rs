//! The context of a question: the selected code or finding, and the earlier questions and answers.

use std::fmt::Write;

use junior_change::Side;

use super::fence::{clipped, push_block, push_prose, span};
use crate::Finding;
use crate::mask::mask;

/// The most characters of the selected code, and of each earlier question or answer, that are sent.
const MAX_CHARS: usize = 8000;
/// The most earlier questions and answers that are sent. The newest are kept.
const MAX_EXCHANGES: usize = 10;

/// The finding or code that a thread of questions is about, and the thread's history.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct QuestionContext {
    pub finding: Option<Finding>,
    pub selected: Option<SelectedCode>,
    /// Each earlier question with its answer, oldest first.
    pub earlier: Vec<(String, String)>,
}

/// The file or the lines that the developer pointed at.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SelectedCode {
    pub path: String,
    pub side: Side,
    /// The first and last line. `None` for a whole file, and for code that has since changed.
    pub lines: Option<(u32, u32)>,
    /// The selected code. It is taken from the masked file, because some secrets can be recognised
    /// only from their surrounding lines.
    pub code: Option<String>,
}

impl QuestionContext {
    /// The part of the message that comes before the finding and the question.
    pub fn section(&self) -> String {
        let mut out = String::new();
        if let Some(SelectedCode { path, side, lines, code }) = &self.selected {
            let place = match lines {
                Some((first, last)) if last > first => format!("{path}:{first}-{last}"),
                Some((line, _)) => format!("{path}:{line}"),
                None => path.clone(),
            };
            let side = if *side == Side::Old { ", before the change" } else { "" };
            let _ = writeln!(
                out,
                "\n\n### The code that the question is about\n{}{side}.",
                span(&place)
            );
            if let Some(code) = code {
                if lines.is_none() {
                    out.push_str("That code has changed since the first question. It was:\n");
                }
                push_block(&mut out, "", &[clipped(&mask(code), MAX_CHARS)]);
            }
        }
        if !self.earlier.is_empty() {
            out.push_str("\n\n### Earlier in this thread\n");
        }
        for (question, answer) in &self.earlier[self.earlier.len().saturating_sub(MAX_EXCHANGES)..]
        {
            for (label, text) in [("The developer asked", question), ("You answered", answer)] {
                let _ = writeln!(out, "{label}:");
                push_prose(&mut out, text, MAX_CHARS);
            }
        }
        out
    }
}
