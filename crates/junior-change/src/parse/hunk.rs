//! Parses one hunk. It trusts the line counts in the `@@` line if they are right, and otherwise
//! recounts the lines.

use super::cursor::LineCursor;
use super::{header, starts_message};
use crate::{FileDiff, Hunk, NewLine, OldLine};

pub(super) fn opens(line: &str) -> bool {
    line.starts_with("@@")
}

/// How the reading of a hunk ended.
pub(super) enum HunkEnd {
    Complete,
    /// It has fewer lines than it claims, so some of the change may be missing.
    CutShort,
    /// It has no line numbers or marks no line as changed, as in `git diff --word-diff`.
    Malformed,
}

/// Adds the hunk that starts here to `file`.
pub(super) fn read(cursor: &mut LineCursor, file: &mut FileDiff) -> HunkEnd {
    let start = *cursor;
    let Some(claim) = cursor.next().and_then(HunkHeader::parse) else { return HunkEnd::Malformed };
    // In a diff with `diff` lines, one of those starts the next file. In a plain diff, `---` and
    // `+++` lines may start it.
    let is_plain = !file.header.starts_with("diff ");
    if claim.parents == 1
        && let Some((end, counts)) = follow_counts(*cursor, &claim, is_plain)
    {
        *cursor = end;
        file.added = file.added.saturating_add(counts.added);
        file.removed = file.removed.saturating_add(counts.removed);
        file.hunks.push(Hunk {
            old_start: OldLine(claim.old.start),
            old_len: claim.old.len,
            new_start: NewLine(claim.new.start),
            new_len: claim.new.len,
            text: end.since(start),
        });
        return HunkEnd::Complete;
    }
    let mut builder = HunkBuilder::new(claim.old.first_line(), claim.new.first_line());
    recount(cursor, claim.parents, &mut builder);
    let (old_len, new_len) = builder.counts.lengths();
    let missing = (claim.old.len.saturating_sub(old_len), claim.new.len.saturating_sub(new_len));
    // Pasting often drops the blank lines of context at the very end.
    let ends_in_context =
        builder.body.lines().next_back().is_some_and(|line| line.starts_with(' '));
    let is_trimmed = ends_in_context && matches!(missing, (1, 1) | (2, 2));
    let is_edit = builder.counts.added > 0 || builder.counts.removed > 0;
    let is_cut_short = missing != (0, 0) && !is_trimmed;
    let is_at_end = is_at_boundary(*cursor);
    builder.finish(claim.heading, file);
    match (is_edit, is_cut_short) {
        (true, false) => HunkEnd::Complete,
        (_, true) if is_edit || is_at_end => HunkEnd::CutShort,
        _ => HunkEnd::Malformed,
    }
}

/// What a hunk's `@@` line says.
struct HunkHeader<'a> {
    old: LineSpan,
    new: LineSpan,
    /// The number of parent commits. A merge's combined diff has several, and only the changes
    /// against the first are read.
    parents: usize,
    heading: &'a str,
}

/// The start and length that a hunk's `@@` line gives for one side.
#[derive(Clone, Copy)]
pub(super) struct LineSpan {
    pub(super) start: u32,
    pub(super) len: u32,
}

impl LineSpan {
    fn parse(text: &str) -> Option<Self> {
        let (start, len) = text.split_once(',').unwrap_or((text, "1"));
        Some(Self { start: start.parse().ok()?, len: len.parse().ok()? })
    }

    /// The number of the span's first line. For an empty span, `start` is the line before it.
    pub(super) fn first_line(self) -> u32 {
        self.start.saturating_add(u32::from(self.len == 0)).max(1)
    }

    fn is_possible(self) -> bool {
        self.start > 0 || self.len == 0
    }
}

impl<'a> HunkHeader<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let rest = line.trim_start_matches('@');
        let parents = line.len() - rest.len() - 1;
        let (spans, heading) = rest.split_once("@@").unwrap_or((rest, ""));
        let mut spans = spans.split_whitespace();
        let old = LineSpan::parse(spans.next()?.strip_prefix('-')?)?;
        let new = LineSpan::parse(spans.next_back()?.strip_prefix('+')?)?;
        Some(Self { old, new, parents, heading: heading.trim_start_matches('@') })
    }
}

/// How many lines of each kind a hunk has.
#[derive(Default)]
struct LineCounts {
    context: u32,
    added: u32,
    removed: u32,
}

impl LineCounts {
    fn count(&mut self, marker: u8) {
        match marker {
            b'+' => self.added += 1,
            b'-' => self.removed += 1,
            b'\\' => {}
            _ => self.context += 1,
        }
    }

    fn lengths(&self) -> (u32, u32) {
        (self.context + self.removed, self.context + self.added)
    }
}

/// Returns the end of the hunk and its line counts, if they match its `@@` line exactly.
fn follow_counts<'a>(
    mut cursor: LineCursor<'a>,
    claim: &HunkHeader,
    is_plain: bool,
) -> Option<(LineCursor<'a>, LineCounts)> {
    let mut counts = LineCounts::default();
    while counts.lengths() != (claim.old.len, claim.new.len) {
        if is_plain && header::opens_plain(cursor) {
            return None;
        }
        // Editors strip the lone space of an empty context line.
        let marker = cursor.next()?.bytes().next().unwrap_or(b' ');
        counts.count(marker);
        let (old, new) = counts.lengths();
        if !b" +-\\".contains(&marker) || old > claim.old.len || new > claim.new.len {
            return None;
        }
    }
    cursor.take("\\");
    let is_right = claim.old.is_possible() && claim.new.is_possible() && !goes_on(cursor);
    is_right.then_some((cursor, counts))
}

/// Whether changed lines follow where the counts say that the hunk ends.
fn goes_on(mut cursor: LineCursor) -> bool {
    let mut is_after_blank = false;
    while !is_at_boundary(cursor) {
        match cursor.next().map(|line| line.bytes().next()) {
            Some(Some(b'+')) => return true,
            // After a blank line, a dash more likely starts a list in prose.
            Some(Some(b'-')) if !is_after_blank => return true,
            Some(Some(b' ' | b'-' | b'\\')) => {}
            Some(None) => is_after_blank = true,
            _ => return false,
        }
    }
    false
}

/// Whether the next line is surely not in the hunk.
fn is_at_boundary(mut cursor: LineCursor) -> bool {
    const OPENINGS: [&str; 6] = ["@@", "diff ", "Index: ", "Only in ", "Binary files ", "```"];
    if OPENINGS.iter().any(|opening| cursor.starts_with(opening)) || header::opens_plain(cursor) {
        return true;
    }
    match cursor.next() {
        None => true,
        // This starts an email signature, unless diff lines follow. Then it is a removed line whose
        // text is a dash.
        Some("-- " | "--") => {
            cursor.next().is_none_or(|line| !line.starts_with([' ', '+', '-', '@', '\\']))
        }
        Some(line) => starts_message(line),
    }
}

/// Reads a hunk without trusting its counts: every line up to the last changed line before a
/// boundary, and the context lines that follow it.
fn recount(cursor: &mut LineCursor, parents: usize, builder: &mut HunkBuilder) {
    let (mut ahead, mut end, mut is_adjacent) = (*cursor, cursor.lines_read(), true);
    while !is_at_boundary(ahead) {
        match ahead.next().and_then(|line| line.bytes().next()) {
            Some(b'+' | b'-') => (end, is_adjacent) = (ahead.lines_read(), true),
            Some(b' ' | b'\\') if is_adjacent => end = ahead.lines_read(),
            Some(_) => is_adjacent = false,
            None => {}
        }
    }
    while cursor.lines_read() < end
        && let Some(line) = cursor.next()
    {
        let width = line.bytes().take(parents).take_while(|byte| b" +-".contains(byte)).count();
        match line.split_at(width) {
            ("", note) if note.starts_with('\\') => builder.push(b'\\', &note[1..]),
            // Skip a line that was removed from another parent. It is in neither the first parent
            // nor the result.
            (markers, _) if !markers.starts_with('-') && markers.contains('-') => {}
            (markers, text) => builder.push(markers.bytes().next().unwrap_or(b' '), text),
        }
    }
}

/// Writes a hunk line by line, and works out its `@@` line at the end.
pub(crate) struct HunkBuilder {
    first_lines: (u32, u32),
    counts: LineCounts,
    body: String,
}

impl HunkBuilder {
    pub(crate) fn new(old_line: u32, new_line: u32) -> Self {
        Self {
            first_lines: (old_line, new_line),
            counts: LineCounts::default(),
            body: String::new(),
        }
    }

    pub(crate) fn push(&mut self, marker: u8, text: &str) {
        self.counts.count(marker);
        self.body.push(marker.into());
        self.body.push_str(text);
        self.body.push('\n');
    }

    /// The numbers that a further line would have, before and after the change.
    pub(crate) fn next_lines(&self) -> (u32, u32) {
        let (old_len, new_len) = self.counts.lengths();
        (self.first_lines.0.saturating_add(old_len), self.first_lines.1.saturating_add(new_len))
    }

    /// Adds the hunk to `file`, unless it changes nothing.
    pub(crate) fn finish(mut self, heading: &str, file: &mut FileDiff) {
        if self.counts.added == 0 && self.counts.removed == 0 {
            return;
        }
        let (old_len, new_len) = self.counts.lengths();
        let old_start = self.first_lines.0 - u32::from(old_len == 0);
        let new_start = self.first_lines.1 - u32::from(new_len == 0);
        let span =
            |start, len| if len == 1 { format!("{start}") } else { format!("{start},{len}") };
        let (old, new) = (span(old_start, old_len), span(new_start, new_len));
        let opening = format!("@@ -{old} +{new} @@{heading}\n");
        self.body.insert_str(0, &opening);
        file.added = file.added.saturating_add(self.counts.added);
        file.removed = file.removed.saturating_add(self.counts.removed);
        file.hunks.push(Hunk {
            old_start: OldLine(old_start),
            old_len,
            new_start: NewLine(new_start),
            new_len,
            text: self.body.into(),
        });
    }
}
