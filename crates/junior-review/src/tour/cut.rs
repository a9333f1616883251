//! Extracts the lines that a tour's place points at from the diff.

use std::fmt::Write;
use std::rc::Rc;

use junior_change::{LineKind, Side};

use crate::code::{Code, MaskedFile};

const CONTEXT: u32 = 2;
/// The most lines shown for one place. Its `end_line` still gives its full extent.
const MAX_ROWS: usize = 80;
const MAX_LINE_BYTES: usize = 500;

/// One file as a diff with unlimited context: every line that is known, on either side.
pub(super) struct WholeFileDiff {
    rows: Vec<DiffRow>,
    old: Option<Rc<MaskedFile>>,
    new: Option<Rc<MaskedFile>>,
}

/// One line of the diff. An added or removed line has the next line's number on the other side.
#[derive(Clone, Copy)]
struct DiffRow {
    marker: char,
    old: u32,
    new: u32,
}

impl WholeFileDiff {
    pub(super) fn of(code: &Code<'_>, path: &str) -> Self {
        let diff = code.diff(path);
        let new = code.document(Side::New, path);
        let old = diff.filter(|diff| diff.removed > 0).and_then(|_| code.document(Side::Old, path));
        let mut hunks: Vec<_> = diff.iter().flat_map(|diff| &diff.hunks).collect();
        hunks.sort_by_key(|hunk| hunk.new_start);

        let mut known = new.iter().flat_map(|new| new.lines()).map(|(number, _)| number).peekable();
        let mut rows = Vec::new();
        let (mut next_old, mut next_new) = (1_u32, 1_u32);
        for hunk in hunks.into_iter().map(Some).chain([None]) {
            // In a hunk header, a side with no lines gives the number of the line before it.
            let start = |start: u32, length: u32| start.saturating_add(u32::from(length == 0));
            let until = hunk.map_or(u32::MAX, |hunk| start(hunk.new_start.0, hunk.new_len));
            while let Some(new) = known.next_if(|&number| number < until) {
                if new >= next_new {
                    rows.push(DiffRow {
                        marker: ' ',
                        old: next_old.saturating_add(new - next_new),
                        new,
                    });
                }
            }
            let Some(hunk) = hunk else { break };
            (next_old, next_new) = (start(hunk.old_start.0, hunk.old_len), until);
            for line in hunk.lines() {
                let marker = match line.kind {
                    LineKind::Added(_) => '+',
                    LineKind::Removed(_) => '-',
                    LineKind::Context(..) => ' ',
                };
                rows.push(DiffRow { marker, old: next_old, new: next_new });
                next_old = next_old.saturating_add(u32::from(marker != '+'));
                next_new = next_new.saturating_add(u32::from(marker != '-'));
            }
        }
        drop(known);
        Self { rows, old, new }
    }

    /// The lines, what they replaced, and a little context, as hunks of a unified diff.
    pub(super) fn cut(&self, side: Side, (first, last): (u32, u32)) -> String {
        let number = |row: &DiffRow| if side == Side::New { row.new } else { row.old };
        let own = self.rows.partition_point(|row| number(row) < first);
        let start = self.rows.partition_point(|row| number(row) < first.saturating_sub(CONTEXT));
        let end = self.rows.partition_point(|row| number(row) <= last.saturating_add(CONTEXT));
        // A long removal just above must not crowd out the place itself.
        let removed =
            self.rows[own..].iter().take(MAX_ROWS * 100).take_while(|row| row.marker == '-');
        let own = own + if side == Side::New { removed.count() } else { 0 };
        let start = start.max(own.saturating_sub(MAX_ROWS / 4));
        let rows = self.rows.get(start..end.min(start + MAX_ROWS)).unwrap_or_default();

        let follows =
            |a: &DiffRow, b: &DiffRow| b.new.checked_sub(a.new) == Some(u32::from(a.marker != '-'));
        let mut text = String::new();
        for hunk in rows.chunk_by(follows) {
            let range = |start: u32, other: char| {
                let length = hunk.iter().filter(|row| row.marker != other).count();
                format!("{},{length}", start.saturating_sub(u32::from(length == 0)))
            };
            let _ =
                writeln!(text, "@@ -{} +{} @@", range(hunk[0].old, '+'), range(hunk[0].new, '-'));
            for row in hunk {
                let line = self.text(row).unwrap_or_default();
                let shown = &line[..line.floor_char_boundary(MAX_LINE_BYTES)];
                let _ =
                    writeln!(text, "{}{shown}{}", row.marker, if shown == line { "" } else { "…" });
            }
        }
        text
    }

    fn text(&self, row: &DiffRow) -> Option<&str> {
        if row.marker == '-' {
            self.old.as_ref()?.line(row.old)
        } else {
            self.new.as_ref()?.line(row.new)
        }
    }
}
