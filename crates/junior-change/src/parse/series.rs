//! Combines several patches to one file, as in a series of commits, into a single patch.
//!
//! This also covers a file that became a link, which git writes as a deletion and an addition.

use std::collections::{BTreeMap, HashMap};

use super::hunk::{HunkBuilder, LineSpan};
use super::write_header;
use crate::{FileDiff, FileKind, Hunk, LineKind, Status};

/// The maximum number of lines in the patches that are combined for one file. Each line takes about
/// 200 bytes of memory.
const MAX_SUMMED_LINES: u64 = 500_000;

/// Combines the patches to each file into one. They stay separate if they contradict each other or
/// are too long.
pub(super) fn squash(files: Vec<FileDiff>) -> Vec<FileDiff> {
    // Git lists one diff's files in order, so it is usually clear at a glance that each has one
    // patch.
    if files.iter().all(|file| file.old_path.is_none())
        && files.is_sorted_by(|a, b| a.path < b.path)
    {
        return files;
    }
    let mut places: HashMap<String, usize> = HashMap::with_capacity(files.len());
    let mut groups: Vec<Vec<FileDiff>> = Vec::with_capacity(files.len());
    for file in files {
        let earlier = places.get(file.path_before()).filter(|_| file.status != Status::Copied);
        let place = earlier.copied().unwrap_or(groups.len());
        if file.status == Status::Renamed {
            places.remove(file.path_before());
        }
        places.insert(file.path.clone(), place);
        match groups.get_mut(place) {
            Some(group) => group.push(file),
            None => groups.push(vec![file]),
        }
    }
    let mut squashed = Vec::with_capacity(groups.len());
    for mut group in groups {
        let hunks = group.iter().flat_map(|file| &file.hunks);
        let lines = hunks.map(|hunk| u64::from(hunk.old_len) + u64::from(hunk.new_len));
        match (group.len() > 1 && lines.sum::<u64>() <= MAX_SUMMED_LINES)
            .then(|| sum(&group))
            .flatten()
        {
            Some(whole) if is_void(&group, &whole) => {}
            Some(whole) => squashed.push(whole),
            None => squashed.append(&mut group),
        }
    }
    squashed
}

/// Sorts the patches of `git log` oldest first. `starts` has the index of each commit's first file.
/// The input is assumed to be newest first, unless file names and blob ids show otherwise.
pub(super) fn put_in_order(files: &mut [FileDiff], starts: &[usize]) {
    let leads_to = |early: &FileDiff, late: &FileDiff| {
        early.path == late.path_before()
            && (early.status == Status::Deleted) == (late.status == Status::Added)
            && ids(early).zip(ids(late)).is_none_or(|(early, late)| early.1 == late.0)
    };
    let mut above: HashMap<&str, &FileDiff> = HashMap::new();
    let mut forwards = 0;
    for file in &*files {
        for name in [file.path_before(), &file.path] {
            if let Some(other) = above.get(name) {
                forwards += i64::from(leads_to(other, file)) - i64::from(leads_to(file, other));
            }
        }
        above.extend([(file.path_before(), file), (&*file.path, file)]);
    }
    if forwards <= 0 {
        let ends = starts.iter().copied().chain([files.len()]);
        for (start, end) in std::iter::once(0).chain(starts.iter().copied()).zip(ends) {
            files[start..end].reverse();
        }
        files.reverse();
    }
}

/// The blob ids before and after.
fn ids(file: &FileDiff) -> Option<(&str, &str)> {
    let ids = file.header.lines().find_map(|line| line.strip_prefix("index "))?;
    ids.split(' ').next()?.split_once("..")
}

/// Whether the patches cancel out, leaving the file unchanged.
fn is_void(series: &[FileDiff], whole: &FileDiff) -> bool {
    let [first, .., last] = series else { return false };
    let is_restored = ids(first).zip(ids(last)).is_some_and(|(first, last)| first.0 == last.1);
    match whole.status {
        Status::Deleted => first.status == Status::Added,
        status => status == Status::Modified && first.kind == last.kind && is_restored,
    }
}

/// Combines the patches into one, or returns `None` if that is not possible. It recurses on halves,
/// so that a long series does not copy the partial result once per patch.
fn sum(series: &[FileDiff]) -> Option<FileDiff> {
    if let [only] = series {
        // Refuse a hunk that has no changed line, because combining would silently drop it.
        let is_edit =
            |hunk: &Hunk| hunk.lines().any(|it| !matches!(it.kind, LineKind::Context(..)));
        return only.hunks.iter().all(is_edit).then(|| only.clone());
    }
    let (early, late) = series.split_at(series.len() / 2);
    let (first, second) = (sum(early)?, sum(late)?);
    let (origin, is_new) = (first.path_before(), first.status == Status::Added);
    let (status, path) = match second.status {
        Status::Deleted => (Status::Deleted, origin),
        _ if is_new => (Status::Added, &*second.path),
        _ if first.status == Status::Copied => (Status::Copied, &*second.path),
        _ if origin == second.path => (Status::Modified, origin),
        _ => (Status::Renamed, &*second.path),
    };
    let is_replaced = second.status == Status::Added;
    let mut whole = FileDiff {
        path: path.to_owned(),
        old_path: matches!(status, Status::Renamed | Status::Copied).then(|| origin.to_owned()),
        status,
        kind: if second.kind == FileKind::Text && !is_replaced { first.kind } else { second.kind },
        header: String::new().into(),
        hunks: Vec::new(),
        added: 0,
        removed: 0,
    };
    if whole.kind != FileKind::Binary {
        write_hunks(&overlay(&first, &second)?, &mut whole);
    } else if !second.hunks.is_empty() {
        // Do not combine: the result would be marked as binary, which would hide these lines.
        return None;
    }
    let mode = match whole.kind {
        FileKind::Link => "120000",
        FileKind::Submodule => "160000",
        FileKind::Text | FileKind::Binary => "100644",
    };
    whole.header = write_header(&whole, mode).into();
    Some(whole)
}

/// What two patches say about one line of the version between them.
#[derive(Default)]
struct MiddleLine<'a> {
    /// Lines that the first patch removed just above.
    removed: Vec<&'a str>,
    /// Lines that the second added just above.
    added: Vec<&'a str>,
    text: Option<&'a str>,
    is_from_first: bool,
    is_gone_in_second: bool,
}

fn overlay<'a>(first: &'a FileDiff, second: &'a FileDiff) -> Option<BTreeMap<u32, MiddleLine<'a>>> {
    let mut slots = BTreeMap::<u32, MiddleLine>::new();
    for hunk in &first.hunks {
        let mut number = LineSpan { start: hunk.new_start.0, len: hunk.new_len }.first_line();
        for line in hunk.lines() {
            let slot = slots.entry(number).or_default();
            if let LineKind::Removed(_) = line.kind {
                slot.removed.push(line.text);
            } else {
                slot.text = Some(line.text);
                slot.is_from_first = matches!(line.kind, LineKind::Added(_));
                number = number.checked_add(1)?;
            }
        }
    }
    for hunk in &second.hunks {
        let mut number = LineSpan { start: hunk.old_start.0, len: hunk.old_len }.first_line();
        for line in hunk.lines() {
            let slot = slots.entry(number).or_default();
            if let LineKind::Added(_) = line.kind {
                slot.added.push(line.text);
            } else if *slot.text.get_or_insert(line.text) == line.text {
                slot.is_gone_in_second = matches!(line.kind, LineKind::Removed(_));
                number = number.checked_add(1)?;
            } else {
                return None;
            }
        }
    }
    Some(slots)
}

fn write_hunks(slots: &BTreeMap<u32, MiddleLine>, file: &mut FileDiff) {
    // The next line's number before, between and after the patches.
    let (mut old, mut middle, mut new) = (1_u32, 1_u32, 1_u32);
    let mut builder = HunkBuilder::new(old, new);
    for (&number, slot) in slots {
        if number > middle {
            (old, new) = (old.saturating_add(number - middle), new.saturating_add(number - middle));
            std::mem::replace(&mut builder, HunkBuilder::new(old, new)).finish("", file);
        }
        middle = number + u32::from(slot.text.is_some());
        let own = slot.text.and_then(|text| match (slot.is_from_first, slot.is_gone_in_second) {
            (false, false) => Some((b' ', text)),
            (false, true) => Some((b'-', text)),
            (true, false) => Some((b'+', text)),
            (true, true) => None,
        });
        let removed = slot.removed.iter().map(|&text| (b'-', text));
        let added = slot.added.iter().map(|&text| (b'+', text));
        for (marker, text) in removed.chain(added).chain(own) {
            builder.push(marker, text);
            old = old.saturating_add(u32::from(marker != b'+'));
            new = new.saturating_add(u32::from(marker != b'-'));
        }
    }
    builder.finish("", file);
}
