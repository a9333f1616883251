//! One side of one file, as numbered lines with their secrets masked.

use std::borrow::Cow;
use std::ops::RangeInclusive;
use std::sync::Arc;

use junior_change::{FileDiff, Hunk, LineKind, Side};

use crate::mask::{KnownSecrets, has_mask, mask};

/// One side of one file, with its secrets masked: all its lines, or those that a diff shows.
///
/// A data file can have tens of millions of lines, so each costs only four bytes here.
pub(crate) struct MaskedFile {
    text: Arc<str>,
    /// Where each line starts.
    starts: Vec<u32>,
    /// The index and number of the first line of each run of consecutive lines.
    runs: Vec<(usize, u32)>,
    /// The runs of added or removed lines, in order.
    changed: Vec<RangeInclusive<u32>>,
    pub(crate) secrets: KnownSecrets,
}

impl MaskedFile {
    pub(crate) fn whole(text: Arc<str>) -> Self {
        Self::new(text, vec![(0, 1)], Vec::new())
    }

    /// Builds one side of a changed file from `text`. If `text` is missing, or disagrees with the
    /// diff and so is from another revision, only the lines in the diff are used.
    pub(super) fn of_change(diff: &FileDiff, side: Side, text: Option<Arc<str>>) -> Self {
        let mut changed: Vec<RangeInclusive<u32>> = Vec::new();
        for (number, ..) in shown(diff, side).filter(|&(_, is_changed, _)| is_changed) {
            match changed.last_mut() {
                Some(run) if *run.end() == number - 1 => *run = *run.start()..=number,
                _ => changed.push(number..=number),
            }
        }
        if let Some(text) = text.filter(|text| agrees(text, shown(diff, side))) {
            return Self::new(text, vec![(0, 1)], changed);
        }
        let is_crlf = diff.hunks.first().is_some_and(|hunk| hunk.text.contains("\r\n"));
        let ending = if is_crlf { "\r\n" } else { "\n" };
        let (mut text, mut runs, mut previous) = (String::new(), Vec::new(), None);
        for (index, (number, _, line)) in shown(diff, side).enumerate() {
            if previous.replace(number) != Some(number - 1) {
                runs.push((index, number));
            }
            text.extend([line, ending]);
        }
        Self::new(text.into(), runs, changed)
    }

    fn new(raw: Arc<str>, runs: Vec<(usize, u32)>, changed: Vec<RangeInclusive<u32>>) -> Self {
        let (text, secrets): (Arc<str>, _) = match mask(&raw) {
            Cow::Owned(masked) => (masked.into(), KnownSecrets::within(&raw)),
            Cow::Borrowed(_) => (raw, KnownSecrets::default()),
        };
        let ends = || memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at + 1);
        let mut starts = Vec::with_capacity(ends().count() + 1);
        let all = std::iter::once(0).chain(ends()).filter(|&start| start < text.len());
        starts.extend(all.map_while(|start| u32::try_from(start).ok()));
        Self { text, starts, runs, changed, secrets }
    }

    /// The line without its ending, if it is known.
    pub(crate) fn line(&self, number: u32) -> Option<&str> {
        self.index(number).map(|index| self.line_at(index))
    }

    pub(crate) fn lines(&self) -> impl Iterator<Item = (u32, &str)> {
        (0..self.starts.len()).map(|index| (self.number(index), self.line_at(index)))
    }

    /// The last line that is known to exist.
    pub(crate) fn last_line(&self) -> u32 {
        self.starts.len().checked_sub(1).map_or(0, |index| self.number(index))
    }

    pub(crate) fn is_changed(&self, lines: RangeInclusive<u32>) -> bool {
        self.first_changed(lines).is_some()
    }

    /// The first run of changed lines within `lines`.
    pub(crate) fn first_changed(&self, lines: RangeInclusive<u32>) -> Option<RangeInclusive<u32>> {
        let (first, last) = lines.into_inner();
        let next = self.changed.partition_point(|run| *run.end() < first);
        let run = self.changed.get(next).filter(|run| *run.start() <= last)?;
        Some(first.max(*run.start())..=last.min(*run.end()))
    }

    /// The ending of this line or, for a last line that has none, of the one before.
    pub(crate) fn line_ending(&self, number: u32) -> &'static str {
        let index = self.index(number).unwrap_or(0);
        let mut near = [index, index.saturating_sub(1)].into_iter().map(|at| self.with_ending(at));
        let ended = near.find(|line| line.ends_with('\n'));
        if ended.is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" }
    }

    fn number(&self, index: usize) -> u32 {
        let (start, number) = self.runs[self.runs.partition_point(|run| run.0 <= index) - 1];
        number.saturating_add(u32::try_from(index - start).unwrap_or(u32::MAX))
    }

    fn index(&self, number: u32) -> Option<usize> {
        let next = self.runs.partition_point(|run| run.1 <= number);
        let (start, first) = self.runs[next.checked_sub(1)?];
        let end = self.runs.get(next).map_or(usize::MAX, |run| run.0).min(self.starts.len());
        Some(start + (number - first) as usize).filter(|&index| index < end)
    }

    fn line_at(&self, index: usize) -> &str {
        let line = self.with_ending(index);
        let line = line.strip_suffix('\n').unwrap_or(line);
        line.strip_suffix('\r').unwrap_or(line)
    }

    fn with_ending(&self, index: usize) -> &str {
        let start =
            |index: usize| self.starts.get(index).map_or(self.text.len(), |&at| at as usize);
        &self.text[start(index)..start(index + 1)]
    }
}

/// The number and text of each line that the diff shows on one side, and whether it changed.
fn shown(diff: &FileDiff, side: Side) -> impl Iterator<Item = (u32, bool, &str)> {
    // A pasted diff may have its hunks in any order, and they may overlap.
    let mut hunks: Vec<_> = diff.hunks.iter().collect();
    hunks.sort_by_key(|hunk| if side == Side::New { hunk.new_start.0 } else { hunk.old_start.0 });
    let lines =
        hunks.into_iter().flat_map(Hunk::lines).filter_map(move |line| match (side, line.kind) {
            (Side::New, LineKind::Added(new)) => Some((new.0, true, line.text)),
            (Side::New, LineKind::Context(_, new)) => Some((new.0, false, line.text)),
            (Side::Old, LineKind::Removed(old)) => Some((old.0, true, line.text)),
            (Side::Old, LineKind::Context(old, _)) => Some((old.0, false, line.text)),
            _ => None,
        });
    let mut last = 0;
    lines.filter(move |&(number, ..)| {
        let is_next = number > last;
        last = last.max(number);
        is_next
    })
}

/// Whether `text` is the new side of the file that `diff` is for.
pub(crate) fn agrees_with_diff(text: &str, diff: &FileDiff) -> bool {
    agrees(text, shown(diff, Side::New))
}

/// Whether the text has the lines that the diff shows, allowing for masks and other encodings.
fn agrees<'a>(text: &'a str, mut shown: impl Iterator<Item = (u32, bool, &'a str)>) -> bool {
    let plain = |line| str::bytes(line).filter(u8::is_ascii_graphic);
    let mut lines = (1..=u32::MAX).zip(text.lines());
    shown.all(|(number, _, expected)| {
        lines.find(|&(at, _)| at == number).is_some_and(|(_, line)| {
            line == expected
                || plain(line).eq(plain(expected))
                || has_mask(line)
                || has_mask(expected)
        })
    })
}
