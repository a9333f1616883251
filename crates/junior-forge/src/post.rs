//! The text of an inline comment.

use junior_review::history::StoredFinding;
use junior_review::markdown::code_block;
use junior_review::{Finding, render};

use crate::forges::ForgeKind;
use crate::marker::Marker;
use crate::position::Position;

/// An inline comment that is to be posted.
#[derive(Debug, Clone)]
pub(crate) struct Post {
    /// The planner's number for its finding.
    pub(crate) finding: usize,
    pub(crate) position: Position,
    text: String,
    replacement: Option<String>,
    marker: Marker,
}

impl Post {
    pub(crate) fn new(
        index: usize,
        finding: &Finding,
        stored: StoredFinding,
        position: Position,
    ) -> Self {
        Self {
            finding: index,
            position,
            text: render::inline_comment(finding),
            replacement: finding.replacement.clone(),
            marker: Marker::Finding(stored),
        }
    }

    /// The comment's text with its marker. `fence` is the info string that makes a code block a
    /// one-click suggestion at this position, if there is one.
    pub(crate) fn body(&self, forge: ForgeKind, fence: Option<&str>) -> String {
        let tail = self.marker.tail(forge);
        let fence = fence.filter(|_| self.position.is_exact);
        let block = self.replacement.as_deref().map(|code| block(code, fence));
        let whole = block.map(|block| format!("{}\n\n{}", self.text.trim_end(), block.trim_end()));
        // Half a suggestion would break the code, so one that does not fit is left out.
        let whole = whole.filter(|whole| whole.len() + tail.len() <= forge.comment_limit());
        fit(whole.as_deref().unwrap_or(&self.text), &tail, forge)
    }
}

fn block(code: &str, fence: Option<&str>) -> String {
    match fence.and_then(|fence| suggestion_block(code, fence)) {
        Some(suggestion) => suggestion,
        None if code.is_empty() => "Delete these lines.".into(),
        None => format!("Replace with:\n\n{}", code_block("", code)),
    }
}

/// Formats `code` as a one-click suggestion. Returns `None` if escaping it for display changed it,
/// because the changed code must not be applied.
pub(crate) fn suggestion_block(code: &str, fence: &str) -> Option<String> {
    let block = code_block(fence, code);
    let shown = block.lines().skip(1).map(str::trim_start);
    let is_verbatim =
        shown.zip(code.lines().map(str::trim_start)).all(|(shown, line)| shown == line);
    is_verbatim.then_some(block)
}

/// The text to send when a comment is edited from `before` to `body`. If the finding is closed or
/// its code has changed, suggestions become plain code blocks. Otherwise the edit could make an old
/// suggestion applicable to newer code.
pub(crate) fn edited(before: &str, body: &str) -> String {
    match (Marker::read(before), Marker::read(body)) {
        (Some(Marker::Finding(old)), Some(Marker::Finding(new)))
            if new.closed || old.code != new.code =>
        {
            without_suggestion(body)
        }
        _ => body.to_owned(),
    }
}

/// `text`, with each one-click suggestion as a plain code block.
pub(crate) fn without_suggestion(text: &str) -> String {
    let mut open = 0;
    let lines = text.split('\n').map(|line| {
        let was_outside = open == 0;
        open = fence_after(open, line);
        let is_suggestion = line.trim_start().trim_start_matches('`').starts_with("suggestion");
        if was_outside && open > 0 && is_suggestion { &line.trim_start()[..open] } else { line }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// Joins `text` and the marker `tail`. If that exceeds the forge's limit, the text is cut, at the
/// end of a line if possible.
pub(crate) fn fit(text: &str, tail: &str, forge: ForgeKind) -> String {
    const CUT: &str = "\n\n*Cut here: the rest is too long for a comment.*";
    let (text, room) = (text.trim_end(), forge.comment_limit().saturating_sub(tail.len()));
    if text.len() <= room {
        return format!("{text}{tail}");
    }
    let kept = &text[..text.floor_char_boundary(room.saturating_sub(CUT.len() + MAX_FENCE))];
    let kept = kept.rfind('\n').filter(|&end| end > room / 2).map_or(kept, |end| &kept[..end]);
    format!("{kept}{}{CUT}{tail}", closing_fence(kept))
}

/// The room that is kept for closing a code block.
const MAX_FENCE: usize = 64;

/// The closing fence for a code block that is still open at the end of `text`, or an empty string.
fn closing_fence(text: &str) -> String {
    let open = text.lines().fold(0, fence_after);
    if open == 0 { String::new() } else { format!("\n{}", "`".repeat(open.min(MAX_FENCE - 1))) }
}

/// The length of the open code fence after `line`, or 0 outside a code block. `open` is that length
/// before the line.
fn fence_after(open: usize, line: &str) -> usize {
    let (line, rest) = (line.trim(), line.trim().trim_start_matches('`'));
    match line.len() - rest.len() {
        ticks if open == 0 && ticks >= 3 && !rest.contains('`') => ticks,
        ticks if ticks >= open && rest.is_empty() => 0,
        _ => open,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_suggestion_cannot_close_its_own_fence() {
        let fenced = block("a\n```\nb", Some("suggestion"));
        assert_eq!(fenced.trim_end(), "````suggestion\na\n```\nb\n````");
    }

    #[test]
    fn a_suggestion_becomes_plain_code_and_its_code_stays_as_it_is() {
        let text = "See:\n````suggestion:-1+0\n```suggestion\n````\n";
        assert_eq!(without_suggestion(text), "See:\n````\n```suggestion\n````\n");
    }

    #[test]
    fn an_empty_suggestion_deletes_its_lines() {
        assert_eq!(block("", Some("suggestion")), "```suggestion\n```");
    }

    #[test]
    fn code_that_had_to_be_altered_is_no_suggestion() {
        let shown = block("a = \"\u{1b}[0m\"", Some("suggestion"));
        assert!(shown.starts_with("Replace with:"), "{shown}");
    }

    #[test]
    fn a_long_text_is_cut_outside_its_code_and_keeps_its_marker() {
        let text = format!("````\n{}````", "é ``` line\n".repeat(9000));
        let body = fit(&text, "\n\nmarker", ForgeKind::Bitbucket);
        assert!((32_000..32_768).contains(&body.len()), "{}", body.len());
        assert!(
            body.ends_with(
                "line\n````\n\n*Cut here: the rest is too long for a comment.*\n\nmarker"
            )
        );
    }
}
