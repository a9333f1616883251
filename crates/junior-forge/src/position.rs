//! Converts a finding's lines to a position in the diff that a forge accepts.

use junior_change::{FileDiff, LineKind, Side};

/// The position of an inline comment: a range of lines in one hunk, on one side of the diff.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct Position {
    pub(crate) path: String,
    /// The same as `path`, unless the file was renamed.
    pub(crate) old_path: String,
    pub(crate) first: LinePosition,
    pub(crate) last: LinePosition,
    /// The length of the last line, in UTF-16 units.
    pub(crate) last_width: usize,
    /// Whether the position covers exactly the requested lines, so that a suggestion may replace
    /// them.
    pub(crate) is_exact: bool,
}

/// One line of a diff, with its old and new numbers. On the side where an added or removed line
/// does not exist, the number is that of the next line.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct LinePosition {
    pub(crate) kind: LineChange,
    pub(crate) old: u32,
    pub(crate) new: u32,
}

/// Whether a line of a diff is added, unchanged or removed.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum LineChange {
    Added,
    Context,
    Removed,
}

/// The lines that a file's diff shows on one side, in order.
pub(crate) struct PositionIndex<'a> {
    file: &'a FileDiff,
    side: Side,
    rows: Vec<DiffRow<'a>>,
}

/// One line in a [`PositionIndex`].
struct DiffRow<'a> {
    text: &'a str,
    hunk: usize,
    number: u32,
    at_line: LinePosition,
}

impl<'a> PositionIndex<'a> {
    pub(crate) fn new(file: &'a FileDiff, side: Side) -> Self {
        let (mut rows, hidden) =
            (Vec::new(), if side == Side::New { LineChange::Removed } else { LineChange::Added });
        for (index, hunk) in file.hunks.iter().enumerate() {
            let (mut old, mut new) = (hunk.old_start.0, hunk.new_start.0);
            for line in hunk.lines() {
                let kind = match line.kind {
                    LineKind::Added(_) => LineChange::Added,
                    LineKind::Removed(_) => LineChange::Removed,
                    LineKind::Context(..) => LineChange::Context,
                };
                if kind != hidden {
                    let number = if side == Side::New { new } else { old };
                    rows.push(DiffRow {
                        text: line.text,
                        hunk: index,
                        number,
                        at_line: LinePosition { kind, old, new },
                    });
                }
                old += u32::from(kind != LineChange::Added);
                new += u32::from(kind != LineChange::Removed);
            }
        }
        Self { file, side, rows }
    }

    /// The position for the lines `first..=last`, cut to the first hunk that overlaps them. `None`
    /// if the diff shows none of them.
    pub(crate) fn find(&self, first: u32, last: u32) -> Option<Position> {
        let last = last.max(first);
        let rest = &self.rows[self.rows.partition_point(|row| row.number < first)..];
        let top = rest.first()?;
        let length = rest.partition_point(|row| row.hunk == top.hunk && row.number <= last);
        let bottom = rest[..length].last()?;
        let mut ends = (top, bottom);
        if self.side == Side::Old && top.at_line.kind != bottom.at_line.kind {
            // Forges put unchanged lines on the new side, and a range must stay on one side. So use
            // only the removed line.
            let removed = if top.at_line.kind == LineChange::Removed { top } else { bottom };
            ends = (removed, removed);
        }
        Some(Position {
            path: self.file.path.clone(),
            old_path: self.file.path_before().to_owned(),
            first: ends.0.at_line,
            last: ends.1.at_line,
            last_width: ends.1.text.encode_utf16().count(),
            is_exact: self.side == Side::New && (top.number, bottom.number) == (first, last),
        })
    }
}

impl Position {
    pub(crate) fn is_range(&self) -> bool {
        self.first != self.last
    }
}

impl LinePosition {
    /// The line's number on the side that shows it.
    pub(crate) fn number(self) -> u32 {
        if self.kind == LineChange::Removed { self.old } else { self.new }
    }
}

#[cfg(test)]
mod tests {
    use super::LineChange::{Added, Context, Removed};
    use super::*;

    const DIFF: &str = "diff --git a/old.py b/new.py\nrename from old.py\nrename to new.py\n\
        --- a/old.py\n+++ b/new.py\n\
        @@ -8,4 +8,5 @@\n h\n+x\n+y\n i\n-j\n k\n\
        @@ -20,2 +21,2 @@\n t\n-u\n+v\n";

    type Ends = ((LineChange, u32, u32), (LineChange, u32, u32), bool);

    fn place(side: Side, first: u32, last: u32) -> Option<Ends> {
        let change = junior_change::parse_diff(DIFF.into()).unwrap();
        let found = PositionIndex::new(&change.files[0], side).find(first, last)?;
        assert_eq!((found.old_path.as_str(), found.path.as_str()), ("old.py", "new.py"));
        let plain = |at_line: LinePosition| (at_line.kind, at_line.old, at_line.new);
        Some((plain(found.first), plain(found.last), found.is_exact))
    }

    #[test]
    fn each_kind_of_line_has_both_numbers() {
        assert_eq!(place(Side::New, 9, 11), Some(((Added, 9, 9), (Context, 9, 11), true)));
        assert_eq!(place(Side::Old, 10, 10), Some(((Removed, 10, 12), (Removed, 10, 12), false)));
    }

    #[test]
    fn a_range_is_cut_to_one_hunk_and_one_side() {
        assert_eq!(place(Side::New, 12, 22), Some(((Context, 11, 12), (Context, 11, 12), false)));
        assert_eq!(place(Side::New, 1, 9), Some(((Context, 8, 8), (Added, 9, 9), false)));
        assert_eq!(place(Side::Old, 9, 10), Some(((Removed, 10, 12), (Removed, 10, 12), false)));
    }

    #[test]
    fn a_line_between_hunks_has_no_place() {
        assert_eq!(place(Side::New, 13, 20), None);
        assert_eq!(place(Side::Old, 22, 22), None);
    }
}
