//! Packs hunks into parts, for a change that is over the cap.

use junior_change::{Change, Hunk};

use super::{Division, cut_for_size, hunks, over};
use crate::compose::Selection;
use crate::compose::kinds::{self, Role};
use crate::compose::part::{Part, Piece};

/// The size of a file's diff in characters, and its priority.
#[derive(Clone, Copy)]
pub(super) struct Measured {
    pub index: usize,
    pub role: Role,
    /// The file looks generated, so it gets room after all others.
    pub is_last: bool,
    header: usize,
    body: usize,
}

impl Measured {
    pub(super) fn new(change: &Change, index: usize, selection: &Selection) -> Self {
        let file = &change.files[index];
        let body = file.hunks.iter().map(size).sum();
        let (role, is_last) = (kinds::role(&file.path), selection.read_last.contains(&file.path));
        Self { index, role, is_last, header: characters(&file.header), body }
    }

    pub(super) fn size(&self) -> usize {
        self.header + self.body
    }
}

fn size(hunk: &Hunk) -> usize {
    characters(&hunk.text)
}

/// Counts characters. Most diffs are ASCII, and checking that is faster than counting.
fn characters(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.chars().count() }
}

/// Keeps related files together where `max_parts` holds them all. Where it does not, source gets
/// room before tests, tests before documents, and documents before files that look generated.
pub(super) fn pack(
    change: &Change,
    groups: &[Vec<Measured>],
    cap: usize,
    max_parts: usize,
) -> Division {
    let mut together = Packer::new(change, cap, usize::MAX, Fit::LastPart);
    for group in groups {
        let size = group.iter().map(Measured::size).sum();
        if size <= cap {
            together.part_with_room(size);
        }
        for file in group {
            together.place(file);
        }
    }
    let parts_needed = together.parts.len();
    if parts_needed <= max_parts && max_parts > 1 {
        return together.finish(parts_needed);
    }
    drop(together);

    let mut files: Vec<&Measured> = groups.iter().flatten().collect();
    files.sort_by_key(|file| (file.is_last, file.role, file.index));
    let (first, last) = files.split_at(files.partition_point(|file| !file.is_last));
    let by_priority = |whole_hunks_only| {
        let mut packer =
            Packer { whole_hunks_only, ..Packer::new(change, cap, max_parts, Fit::AnyPart) };
        for file in first {
            packer.place(file);
        }
        packer
    };
    // A single call keeps hunks whole, unless it would then have nothing to review.
    let mut packer = by_priority(max_parts == 1);
    if packer.parts.is_empty() {
        packer = by_priority(false);
    }
    for file in last {
        packer.place(file);
    }
    packer.finish(parts_needed)
}

#[derive(Clone, Copy, PartialEq)]
enum Fit {
    LastPart,
    AnyPart,
}

/// Places files and hunks into at most `max_parts` parts of `cap` characters each.
struct Packer<'a> {
    change: &'a Change,
    cap: usize,
    /// The words that say that something is over the cap.
    over_cap: String,
    max_parts: usize,
    fit: Fit,
    whole_hunks_only: bool,
    /// Each part, with the room that it has left.
    parts: Vec<(Part, usize)>,
    division: Division,
}

impl<'a> Packer<'a> {
    fn new(change: &'a Change, cap: usize, max_parts: usize, fit: Fit) -> Self {
        let (parts, division) = Default::default();
        let over_cap = over(cap);
        Self { change, cap, over_cap, max_parts, fit, whole_hunks_only: false, parts, division }
    }

    fn place(&mut self, file: &Measured) {
        if let Some((part, room)) = self.part_with_room(file.size()).map(|at| &mut self.parts[at]) {
            part.pieces.push(Piece::whole(self.change, file.index));
            *room -= file.size();
            return;
        }
        let diff = &self.change.files[file.index];
        let room = self.cap.saturating_sub(file.header);
        let (mut sent, mut complete) = (false, !diff.hunks.is_empty());
        let (mut long_hunk, mut long_line) = (false, false);
        let may_divide = !self.whole_hunks_only;
        for hunk in &diff.hunks {
            let hunk_size = size(hunk);
            long_hunk |= hunk_size > room;
            let mut place = |hunk: &Hunk, size| {
                let placed = self.place_hunk(file, hunk, size);
                sent |= placed;
                complete &= placed;
            };
            if hunk_size > room && may_divide {
                let divided = hunks::divide(hunk, room);
                long_line |= divided.lost_a_line;
                for smaller in &divided.hunks {
                    place(smaller, size(smaller));
                }
            } else {
                place(hunk, hunk_size);
            }
        }
        if long_hunk && sent && may_divide {
            self.division.divided.push(diff.path.clone());
        }
        if !complete || long_line {
            let what = match (long_line, long_hunk, sent) {
                (true, _, _) => "a single line is ",
                (_, true, _) => "a single hunk is ",
                (_, _, true) => "some of its hunks are ",
                (_, _, false) => "",
            };
            self.division.cut.push(cut_for_size(&diff.path, &[what, &self.over_cap].concat()));
        }
    }

    fn place_hunk(&mut self, file: &Measured, hunk: &Hunk, size: usize) -> bool {
        let first = self.first_candidate();
        for (part, room) in &mut self.parts[first..] {
            if let Some(piece) = part.pieces.last_mut().filter(|piece| piece.file == file.index)
                && size <= *room
            {
                piece.hunks.push(hunk.clone());
                *room -= size;
                return true;
            }
        }
        let Some(at) = self.part_with_room(file.header + size) else { return false };
        let (part, room) = &mut self.parts[at];
        part.pieces.push(Piece { file: file.index, hunks: vec![hunk.clone()], whole: false });
        *room -= file.header + size;
        true
    }

    /// Finds a part that can take `size` more, or opens one.
    fn part_with_room(&mut self, size: usize) -> Option<usize> {
        let found = (self.first_candidate()..self.parts.len()).find(|&at| size <= self.parts[at].1);
        if found.is_none() && size <= self.cap && self.parts.len() < self.max_parts {
            self.parts.push((Part::default(), self.cap));
            return Some(self.parts.len() - 1);
        }
        found
    }

    fn first_candidate(&self) -> usize {
        if self.fit == Fit::LastPart { self.parts.len().saturating_sub(1) } else { 0 }
    }

    fn finish(self, parts_needed: usize) -> Division {
        let truncated = !self.division.cut.is_empty();
        let parts = self.parts.into_iter().map(|(part, _)| Part { truncated, ..part }).collect();
        Division { parts, parts_needed, ..self.division }
    }
}
