//! The code that a finding is about, ready to be drawn.

use std::ops::Range;

use junior_base::text::printable;

use crate::code::Code;
use crate::mask::safe;
use crate::{Anchor, Finding};

const CONTEXT: u32 = 1;
const MAX_LINES: u32 = 40;
const MAX_LINE_BYTES: usize = 1000;

/// A finding's lines, with a line of context above and below.
pub(super) struct Excerpt {
    /// Printable and masked.
    pub(super) text: String,
    pub(super) first_line: u32,
    /// The finding's whole lines within `text`.
    pub(super) lines: Range<usize>,
    /// The quote within `text`, or else those lines without their indentation.
    pub(super) mark: Range<usize>,
    /// Whether `lines` holds all of the finding's lines, as they are in the file.
    pub(super) is_whole: bool,
}

impl Excerpt {
    /// Takes the excerpt from the file or, if the file is not available, from the finding's quote.
    pub(super) fn of(finding: &Finding, code: &Code<'_>) -> Option<Self> {
        let (path, first) = finding.file_path.as_deref().zip(finding.line_number)?;
        let quote = finding.quote.as_deref().map(safe);
        let quote = quote.as_deref().map(str::trim).filter(|quote| !quote.is_empty());
        let document = code.document(finding.side, path);
        let Some(document) = document.filter(|document| document.line(first).is_some()) else {
            let quote =
                quote.filter(|_| matches!(finding.anchor, Anchor::Confirmed | Anchor::Moved))?;
            let lines: Vec<_> = quote.lines().take(MAX_LINES as usize).map(clipped).collect();
            let text = lines.join("\n");
            let all = 0..text.len();
            return Some(Self {
                text,
                first_line: first,
                lines: all.clone(),
                mark: all,
                is_whole: false,
            });
        };

        let wanted = finding.end_line.unwrap_or(first).max(first);
        let numbers = first..=wanted.min(first.saturating_add(MAX_LINES - 1));
        let own: Vec<_> = numbers.map_while(|number| document.line(number)).collect();
        let last = first + u32::try_from(own.len() - 1).ok()?;
        let beside = |number: Option<u32>| {
            document.line(number?).map(clipped).filter(|line| !line.trim().is_empty())
        };
        let above = beside(first.checked_sub(CONTEXT));
        let first_line = if above.is_some() { first - CONTEXT } else { first };
        let mut text = above.map(|line| line + "\n").unwrap_or_default();
        let body = own.iter().copied().map(clipped).collect::<Vec<_>>().join("\n");
        let lines = text.len()..text.len() + body.len();
        let exact = quote.and_then(|quote| Some((body.find(quote)?, quote.len())));
        let (offset, length) = exact
            .filter(|_| first == last)
            .unwrap_or((body.len() - body.trim_start().len(), body.trim().len()));
        let mark = lines.start + offset..lines.start + offset + length;
        text += &body;
        text.extend(beside(last.checked_add(CONTEXT)).map(|line| format!("\n{line}")));
        let is_whole = last == wanted && own.iter().all(|line| line.len() <= MAX_LINE_BYTES);
        Some(Self { text, first_line, lines, mark, is_whole })
    }
}

fn clipped(line: &str) -> String {
    let shown = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
    format!("{}{}", printable(shown), if shown.len() < line.len() { "…" } else { "" })
}
