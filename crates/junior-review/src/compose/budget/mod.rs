//! Fits the selected files into a bounded number of calls of a bounded size.

mod hunks;
mod packing;
#[cfg(test)]
mod tests;

use foldhash::{HashMap, HashMapExt};
use junior_base::text::grouped;
use junior_change::Change;

use super::Selection;
use super::kinds::{self, Role};
use super::part::{INPUT_PATH, Part, Piece};
use crate::{NotReviewed, Omission, Subject};
use packing::Measured;

/// A harness that reads files gets a diff of up to this many characters in its message.
pub const INLINE_LIMIT: usize = 50_000;

/// How much of a change the calls of one pass can take.
#[derive(Debug, Clone, Copy)]
pub struct Budget {
    /// The most characters of diff in one call.
    pub cap: Option<usize>,
    pub max_parts: usize,
    /// Above this many characters, the diff is left out of the message and the harness reads it
    /// from files. `None` if the harness cannot read files.
    pub by_file_above: Option<usize>,
}

/// A change, divided into the parts that are sent.
#[derive(Debug, Clone, Default)]
pub struct Division {
    pub parts: Vec<Part>,
    /// The files that were left out wholly or partly because they did not fit.
    pub cut: Vec<NotReviewed>,
    /// How many parts it would take to cut nothing, apart from lines longer than the cap.
    pub parts_needed: usize,
    /// The total size of the selected diffs, in characters.
    pub characters: usize,
    /// Files with a hunk larger than the cap, which was divided between its lines.
    pub divided: Vec<String>,
}

/// Divides the selected files into parts, and names each file that does not fit whole.
pub fn divide(subject: &Subject, selection: &Selection, budget: Budget) -> Division {
    let cap = budget.cap.unwrap_or(usize::MAX);
    if let Some(text) = &subject.text {
        return divide_text(text, cap, budget.max_parts);
    }
    let (change, files) = (&subject.change, &selection.files);
    let measure = |&file: &usize| Measured::new(change, file, selection);
    let measured: Vec<Measured> = files.iter().map(measure).collect();
    let characters: usize = measured.iter().map(Measured::size).sum();
    let mut division = match budget.by_file_above {
        Some(limit) if characters > limit => {
            divide_for_file_reader(change, measured, cap, budget.max_parts, limit)
        }
        _ if characters <= cap => {
            let pieces: Vec<Piece> = files.iter().map(|&file| Piece::whole(change, file)).collect();
            let parts =
                Vec::from_iter((!pieces.is_empty()).then(|| Part { pieces, ..Part::default() }));
            Division { parts_needed: parts.len(), parts, ..Division::default() }
        }
        _ => packing::pack(change, &related_order(change, measured), cap, budget.max_parts),
    };
    for part in &mut division.parts {
        part.pieces.sort_by_key(|piece| piece.file);
    }
    Division { characters, ..division }
}

/// Groups of files that belong together: folder by folder, each file with its header and tests.
fn related_order(change: &Change, measured: Vec<Measured>) -> Vec<Vec<Measured>> {
    let path = |file: &Measured| change.files[file.index].path.as_str();
    // A test is grouped with the source file of the same name, unless several folders have one.
    let mut homes: HashMap<&str, Option<&str>> = HashMap::new();
    let has_tests = measured.iter().any(|file| file.role == Role::Test);
    for source in measured.iter().filter(|file| has_tests && file.role == Role::Source).map(path) {
        let folder = Some(kinds::folder(source));
        let home = homes.entry(kinds::topic(source)).or_insert(folder);
        *home = folder.filter(|_| *home == folder);
    }
    let with_group = |file: Measured| {
        let topic = kinds::topic(path(&file));
        let home = homes.get(topic).copied().flatten().filter(|_| file.role == Role::Test);
        ((home.unwrap_or(kinds::folder(path(&file))), topic), file)
    };
    let mut files: Vec<_> = measured.into_iter().map(with_group).collect();
    files.sort_by_key(|(group, _)| *group);
    let groups = files.chunk_by(|one, next| one.0 == next.0);
    groups.map(|group| group.iter().map(|(_, file)| *file).collect()).collect()
}

/// Divides a change for a harness that reads the diffs from files. Only files that look generated
/// are cut, and only if they would take the change past `max_parts` calls of `cap` characters.
fn divide_for_file_reader(
    change: &Change,
    measured: Vec<Measured>,
    cap: usize,
    max_parts: usize,
    inline_limit: usize,
) -> Division {
    let parts_for_all = measured.iter().map(Measured::size).sum::<usize>().div_ceil(cap);
    let (last, mut kept): (Vec<_>, Vec<_>) = measured.into_iter().partition(|file| file.is_last);
    let mut size: usize = kept.iter().map(Measured::size).sum();
    let mut cut = Vec::new();
    for file in last {
        if size + file.size() <= cap.saturating_mul(max_parts) {
            size += file.size();
            kept.push(file);
        } else {
            cut.push(cut_for_size(&change.files[file.index].path, &over(cap)));
        }
    }
    let share = size.div_ceil(size.div_ceil(cap).clamp(1, max_parts));
    let parts = share_out(change, related_order(change, kept), share, inline_limit.min(cap));
    let parts_needed = if cut.is_empty() { parts.len() } else { parts_for_all };
    Division { parts, cut, parts_needed, ..Division::default() }
}

/// Makes parts of about `share` characters each, of whole groups.
fn share_out(
    change: &Change,
    groups: Vec<Vec<Measured>>,
    share: usize,
    inline_limit: usize,
) -> Vec<Part> {
    let mut parts: Vec<Part> = Vec::new();
    let mut filled = share;
    for group in groups {
        if filled >= share {
            parts.push(Part::default());
            filled = 0;
        }
        filled += group.iter().map(Measured::size).sum::<usize>();
        if let Some(part) = parts.last_mut() {
            part.pieces.extend(group.iter().map(|file| Piece::whole(change, file.index)));
            part.by_file = filled > inline_limit;
        }
    }
    parts
}

fn divide_text(text: &str, cap: usize, max_parts: usize) -> Division {
    let mut parts = Vec::new();
    let mut start = 0;
    while start < text.len() {
        let rest = &text[start..];
        let length = match rest.char_indices().nth(cap) {
            Some((limit, _)) => rest[..limit].rfind('\n').map_or(limit, |newline| newline + 1),
            None => rest.len(),
        };
        parts.push(Part { text: Some(start..start + length), ..Part::default() });
        start += length;
    }
    let parts_needed = parts.len();
    parts.truncate(max_parts);
    let mut cut = Vec::new();
    if parts_needed > max_parts {
        for part in &mut parts {
            part.truncated = true;
        }
        cut.push(cut_for_size(INPUT_PATH, &format!("its end is {}", over(cap))));
    }
    Division { parts, cut, parts_needed, characters: text.chars().count(), divided: Vec::new() }
}

fn cut_for_size(path: &str, why: &str) -> NotReviewed {
    NotReviewed {
        path: path.to_owned(),
        reason: ["cut for size: ", why].concat(),
        kind: Omission::Cut,
    }
}

fn over(cap: usize) -> String {
    format!("over the cap of {} characters", grouped(cap as u64))
}
