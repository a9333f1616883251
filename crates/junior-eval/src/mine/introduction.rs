//! Traces the lines that a fix changed back to the commit that wrote them.

use std::collections::BTreeMap;

use junior_base::{FailureKind, Result};
use junior_change::{Change, FileDiff, LineKind, Repository, Side, Snapshot};

use super::sources::{self, FileRole};
use crate::case::FaultPlace;

/// The most changed lines in a commit that becomes a case. Nobody reviews more at once.
const MAX_INTRODUCING_LINES: u32 = 1000;

/// The commit that introduced a fault.
pub(super) struct Introduction {
    pub(super) commit: String,
    pub(super) parent: String,
    pub(super) subject: String,
    pub(super) diff: String,
    /// Where the faulty lines are in that commit.
    pub(super) places: Vec<FaultPlace>,
}

/// Where `git blame` says that one line was written.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
struct BlamedLine {
    commit: String,
    path: String,
    number: u32,
}

impl Introduction {
    /// Finds the commit that wrote `faulty`, the lines of `before_fix` that a fix changed. `None`
    /// unless one ordinary commit wrote most of them. A fix that only adds code has no lines to
    /// trace.
    pub(super) fn trace(
        repository: &Repository,
        before_fix: &str,
        faulty: &[FaultPlace],
    ) -> Result<Option<Self>> {
        let mut by_commit: BTreeMap<String, Vec<BlamedLine>> = BTreeMap::new();
        let mut total = 0;
        for place in faulty.iter().filter(|place| place.side == Side::New) {
            for line in blame(repository, before_fix, place)? {
                by_commit.entry(line.commit.clone()).or_default().push(line);
                total += 1;
            }
        }
        let Some((commit, mut lines)) = by_commit.into_iter().find(|it| 2 * it.1.len() > total)
        else {
            return Ok(None);
        };
        let about = repository.query(&[
            "rev-list",
            "--max-count=1",
            "--encoding=UTF-8",
            "--format=%P%n%s",
            &commit,
            "--",
        ])?;
        let mut about = about.lines().skip(1);
        let (parent, subject) =
            (about.next().unwrap_or_default(), about.next().unwrap_or_default());
        // The first commit, the end of a shallow clone, or a merge.
        if parent.is_empty() || parent.contains(' ') {
            return Ok(None);
        }
        let collected = match repository.collect_range(parent, &commit) {
            Err(failure) if failure.kind == FailureKind::Usage => return Ok(None),
            collected => collected?,
        };
        let change = &collected.change;
        if change.files.iter().map(|file| file.added + file.removed).sum::<u32>()
            > MAX_INTRODUCING_LINES
        {
            return Ok(None);
        }
        lines.sort();
        let mut places = Vec::new();
        for line in &lines {
            if is_new_code(change, &collected.before, line)? {
                FaultPlace::add_line(&mut places, &line.path, Side::New, line.number);
            }
        }
        Ok((!places.is_empty()).then(|| Self {
            commit,
            parent: parent.to_owned(),
            subject: subject.to_owned(),
            diff: change.files.iter().flat_map(FileDiff::pieces).collect(),
            places,
        }))
    }
}

/// Follows lines through changes of white space, moves and renames.
fn blame(repository: &Repository, commit: &str, place: &FaultPlace) -> Result<Vec<BlamedLine>> {
    let range = format!("-L{},{}", place.first, place.last);
    let options =
        ["blame", "--line-porcelain", "--no-textconv", "--no-ignore-revs-file", "-w", "-M", "-C"];
    let arguments = [&options[..], &[&range, commit, "--", &place.path]].concat();
    Ok(parse_blame(&repository.query(&arguments)?))
}

/// Each entry is a line `COMMIT ORIGINAL-LINE …`, lines of `KEY VALUE`, and the code after a tab.
fn parse_blame(output: &str) -> Vec<BlamedLine> {
    let lines: Vec<_> = output.split_terminator('\n').collect();
    let entry = |entry: &[&str]| {
        let mut header = entry.first()?.split(' ');
        Some(BlamedLine {
            commit: header.next()?.to_owned(),
            number: header.next()?.parse().ok()?,
            path: entry.iter().find_map(|line| line.strip_prefix("filename "))?.to_owned(),
        })
    };
    lines.split(|line| line.starts_with('\t')).filter_map(entry).collect()
}

/// Whether the change adds this line as new code, and does not just reformat existing code.
fn is_new_code(change: &Change, before: &Snapshot, line: &BlamedLine) -> Result<bool> {
    let Some(file) = change.files.iter().find(|file| file.path == line.path) else {
        return Ok(false);
    };
    let added =
        file.lines().find(|it| matches!(it.kind, LineKind::Added(at) if at.0 == line.number));
    let (Some(added), FileRole::Source(mark)) = (added, sources::role(&line.path)) else {
        return Ok(false);
    };
    let old = before.read(file.path_before())?.unwrap_or_default();
    let old: String = old.lines().map(|text| sources::essence(text, mark)).collect();
    Ok(!old.contains(&sources::essence(added.text, mark)))
}
