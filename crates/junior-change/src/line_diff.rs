//! Computes a line diff without git, for files whose git diff is not readable, such as notebooks.

use std::hash::Hash;
use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use crate::FileDiff;
use crate::content::notebook::CellLine;
use crate::parse::HunkBuilder;

/// Unchanged lines around each edit, as in git.
const CONTEXT_LINES: usize = 3;
/// Git cuts a hunk's heading to this length.
const MAX_HEADING_BYTES: usize = 80;

/// A line with its ending, and its number in its file. Numbers rise, and may skip.
pub(crate) type NumberedLine<'a> = (u32, &'a str);

pub(crate) fn numbered(text: &str) -> Vec<NumberedLine<'_>> {
    (1..=u32::MAX).zip(text.split_inclusive('\n')).collect()
}

pub(crate) fn of_cells(cells: &[CellLine]) -> Vec<NumberedLine<'_>> {
    cells.iter().map(|(number, line)| (*number, line.as_str())).collect()
}

/// Each run of lines that differs, as its place in `old` and its place in `new`.
pub fn changed_ranges<Line: Copy + Eq + Hash + Default>(
    old: &[Line],
    new: &[Line],
) -> Vec<(Range<usize>, Range<usize>)> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_no_heuristic(&input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| (widen(hunk.before), widen(hunk.after))).collect()
}

/// Gives `file` the hunks that turn `old` into `new`, in place of those that it had.
pub(crate) fn set_hunks(file: &mut FileDiff, old: &[NumberedLine<'_>], new: &[NumberedLine<'_>]) {
    file.clear_hunks();
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|line| line.1));
    input.update_after(new.iter().map(|line| line.1));
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    diff.postprocess_lines(&input);

    let mut writer = HunkWriter::new(file, old, new);
    let mut edits = diff.hunks().peekable();
    while let Some(edit) = edits.next() {
        writer.skip_to((edit.before.start as usize).saturating_sub(CONTEXT_LINES));
        writer.write_up_to(b' ', edit.before.start as usize);
        writer.write_up_to(b'-', edit.before.end as usize);
        writer.write_up_to(b'+', edit.after.end as usize);
        let next = edits.peek().map_or(old.len(), |next| next.before.start as usize);
        writer.write_up_to(b' ', next.min(edit.before.end as usize + CONTEXT_LINES));
    }
    writer.end_hunk();
}

/// Writes hunks while it advances through both sides. It starts a new hunk at every gap in the line
/// numbers.
struct HunkWriter<'a> {
    file: &'a mut FileDiff,
    old: &'a [NumberedLine<'a>],
    new: &'a [NumberedLine<'a>],
    /// The index of the next line in `old`, and in `new`.
    next: (usize, usize),
    /// The hunk being written, and its heading.
    hunk: Option<(HunkBuilder, &'a str)>,
    /// The latest heading in `old`, and how many lines have been searched for one.
    heading: (&'a str, usize),
}

impl<'a> HunkWriter<'a> {
    fn new(
        file: &'a mut FileDiff,
        old: &'a [NumberedLine<'a>],
        new: &'a [NumberedLine<'a>],
    ) -> Self {
        Self { file, old, new, next: (0, 0), hunk: None, heading: ("", 0) }
    }

    /// Passes over unchanged lines.
    fn skip_to(&mut self, old_index: usize) {
        let count = old_index.saturating_sub(self.next.0);
        self.next = (self.next.0 + count, self.next.1 + count);
    }

    /// Writes lines with this marker up to the index `end`, which is in `new` for added lines and
    /// in `old` for the others.
    fn write_up_to(&mut self, marker: u8, end: usize) {
        let (is_old, is_new) = (marker != b'+', marker != b'-');
        while (if is_old { self.next.0 } else { self.next.1 }) < end {
            let number = |lines: &[NumberedLine<'_>], index: usize| match lines.get(index) {
                Some(line) => line.0,
                None => lines.last().map_or(1, |last| last.0 + 1),
            };
            let numbers = (number(self.old, self.next.0), number(self.new, self.next.1));
            let expected = self.hunk.as_ref().map(|(hunk, _)| hunk.next_lines());
            if expected.is_some_and(|(old, new)| {
                (is_old && old != numbers.0) || (is_new && new != numbers.1)
            }) {
                self.end_hunk();
            }
            let heading = self.heading_above();
            let start = || (HunkBuilder::new(numbers.0, numbers.1), heading);
            let (hunk, _) = self.hunk.get_or_insert_with(start);
            let line = if is_old { self.old[self.next.0].1 } else { self.new[self.next.1].1 };
            hunk.push(marker, line.strip_suffix('\n').unwrap_or(line));
            if !line.ends_with('\n') {
                hunk.push(b'\\', " No newline at end of file");
            }
            self.next = (self.next.0 + usize::from(is_old), self.next.1 + usize::from(is_new));
        }
    }

    /// The nearest line above that starts like a definition, which git shows after `@@`.
    fn heading_above(&mut self) -> &'a str {
        let starts_definition = |c: char| c.is_ascii_alphabetic() || c == '_' || c == '$';
        let unsearched = self.old[self.heading.1..self.next.0].iter().map(|line| line.1);
        let found = unsearched.rev().find(|line| line.starts_with(starts_definition));
        self.heading = (found.unwrap_or(self.heading.0), self.next.0);
        self.heading.0
    }

    fn end_hunk(&mut self) {
        if let Some((hunk, heading)) = self.hunk.take() {
            let heading = &heading[..heading.floor_char_boundary(MAX_HEADING_BYTES)];
            hunk.finish(format!(" {heading}").trim_end(), self.file);
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::LineKind;

    /// Lines drawn from a few texts, whose numbers sometimes skip.
    fn side() -> impl Strategy<Value = Vec<NumberedLine<'static>>> {
        let line = (0..5_u32, prop::sample::select(&["a\n", "b\n", "c\n", " d\n", "\n"][..]));
        prop::collection::vec(line, 0..30).prop_map(|lines| {
            let mut number = 0;
            let place = |(roll, text)| {
                number += if roll == 0 { 4 } else { 1 };
                (number, text)
            };
            lines.into_iter().map(place).collect()
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 500, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Default::default()
        })]

        #[test]
        fn each_line_has_its_own_number_and_no_edit_is_missed(old in side(), new in side()) {
            let mut file = FileDiff::new("f".into(), crate::Status::Modified);
            set_hunks(&mut file, &old, &new);
            let (mut kept_old, mut kept_new) = (old.clone(), new.clone());
            for line in file.lines() {
                let text = format!("{}\n", line.text);
                let (in_old, in_new) = match line.kind {
                    LineKind::Context(old, new) => (Some(old.0), Some(new.0)),
                    LineKind::Removed(old) => (Some(old.0), None),
                    LineKind::Added(new) => (None, Some(new.0)),
                };
                prop_assert!(in_old.is_none_or(|number| old.contains(&(number, &text))));
                prop_assert!(in_new.is_none_or(|number| new.contains(&(number, &text))));
                kept_old.retain(|line| Some(line.0) != in_old);
                kept_new.retain(|line| Some(line.0) != in_new);
            }
            prop_assert!(kept_old.iter().map(|it| it.1).eq(kept_new.iter().map(|it| it.1)));
        }
    }
}
