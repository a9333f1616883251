//! Finds where findings are in a pull request's code: this run's, and the stored ones.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use junior_base::Result;
use junior_change::{Change, Contents, FileDiff, LineKind, Side, Status};

use super::{CodeRef, StoredFinding};
use crate::Finding;
use crate::track::{CodeFingerprint, FileLines};

/// How many new files are searched for the code of a file that has gone.
const MAX_NEW_FILES_SEARCHED: usize = 200;

/// A pull request's code at the commit that was reviewed.
#[derive(Clone, Copy)]
pub struct ReviewedCode<'a> {
    /// The merge base.
    pub base: &'a str,
    pub head: &'a str,
    /// The name of the target branch.
    pub target: &'a str,
    /// The whole pull request, from `base` to `head`.
    pub change: &'a Change,
    pub contents: &'a dyn Contents,
    /// The commit where the review began, if later than `base`, and the contents that it saw.
    pub since: Option<(&'a str, &'a dyn Contents)>,
    /// Whether the review was made of other code, such as a local checkout. It then leaves no
    /// baseline for an incremental review.
    pub is_borrowed: bool,
}

/// A finding of this run, with its lines counted in the whole pull request's diff.
#[derive(Debug, Clone)]
pub struct LocatedFinding {
    pub stored: StoredFinding,
    pub lines: Option<(u32, u32)>,
}

/// Where a stored finding's code is now.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Location {
    pub path: Option<String>,
    /// The first and the last line.
    pub lines: Option<(u32, u32)>,
}

/// Finds where each finding's code is in the reviewed revision. Caches the files that it reads.
pub struct FindingLocator<'a> {
    pub code: ReviewedCode<'a>,
    /// The changed files by their paths. A renamed one is also under its old path.
    files: HashMap<&'a str, &'a FileDiff>,
    read: HashMap<(Side, String), Option<Rc<FileLines>>>,
    deleted_lines: HashMap<&'a str, HashSet<u32>>,
}

impl<'a> FindingLocator<'a> {
    pub fn new(code: ReviewedCode<'a>) -> Self {
        let files = &code.change.files;
        let renamed = files.iter().filter(|file| file.status == Status::Renamed);
        let files = (renamed.map(|file| (file.path_before(), file)))
            .chain(files.iter().map(|file| (file.path.as_str(), file)))
            .collect();
        Self { code, files, read: HashMap::new(), deleted_lines: HashMap::new() }
    }

    /// The pull request's diff of the file that has this path, or had it before a rename.
    pub fn changed_file(&self, path: &str) -> Option<&'a FileDiff> {
        self.files.get(path).copied()
    }

    /// Takes the fingerprint of a new finding's code.
    pub fn locate_new(&mut self, finding: &Finding) -> Result<LocatedFinding> {
        let Some(path) = finding.file_path.as_deref() else {
            let stored = StoredFinding::new(finding, None, CodeRef::File(None));
            return Ok(LocatedFinding { stored, lines: None });
        };
        let file = self.changed_file(path);
        let path_now = file.map_or(path, |file| &file.path);
        let lines = self.lines_in_whole_change(finding, path)?;
        let text = self.file_lines(finding.side, path_now)?;
        let fingerprint = lines.and_then(|(first, last)| text?.fingerprint(first, last));
        let code = match fingerprint {
            Some(fingerprint) if file.is_some() => CodeRef::Lines(fingerprint),
            Some(fingerprint) => CodeRef::Elsewhere(fingerprint),
            None => CodeRef::File(self.digest(path_now)?),
        };
        let stored = StoredFinding::new(finding, Some(path_now), code);
        Ok(LocatedFinding { stored, lines: fingerprint.and(lines) })
    }

    /// Where a stored finding's code is now, or `None` if that code has changed.
    pub fn locate_stored(&mut self, stored: &StoredFinding) -> Result<Option<Location>> {
        let Some(path) = stored.path.as_deref() else {
            return Ok(Some(Location { path: None, lines: None }));
        };
        let file = self.changed_file(path);
        let path = file.map_or(path, |file| &file.path);
        let at = |path: &str, lines| Location { path: Some(path.to_owned()), lines };
        let fingerprint = match &stored.code {
            CodeRef::File(digest) => {
                return Ok((self.digest(path)? == *digest).then(|| at(path, None)));
            }
            CodeRef::Lines(fingerprint) | CodeRef::Elsewhere(fingerprint) => fingerprint,
        };
        if stored.side == Side::Old {
            return Ok(self.find_deleted(path, fingerprint)?.map(|lines| at(path, Some(lines))));
        }
        Ok(match self.file_lines(Side::New, path)? {
            // The pull request no longer changes this file.
            Some(_) if file.is_none() && matches!(stored.code, CodeRef::Lines(_)) => None,
            Some(text) => text.find(fingerprint).map(|lines| at(path, Some(lines))),
            None => self.find_in_new_files(fingerprint)?.map(|(path, lines)| at(path, Some(lines))),
        })
    }

    /// The place of a stored finding whose code has changed: its file, under its present name.
    pub(super) fn file_of(&self, stored: &StoredFinding) -> Location {
        let now = |path: &String| self.changed_file(path).map_or(path, |file| &file.path).clone();
        Location { path: stored.path.as_ref().map(now), lines: None }
    }

    /// A finding's lines in the whole pull request's diff. An incremental review numbers deleted
    /// lines from its own base, so those are converted to lines of the merge base.
    fn lines_in_whole_change(
        &mut self,
        finding: &Finding,
        path: &str,
    ) -> Result<Option<(u32, u32)>> {
        let Some(first) = finding.line_number else { return Ok(None) };
        let last = finding.end_line.unwrap_or(first).max(first);
        let (Side::Old, Some((_, seen))) = (finding.side, self.code.since) else {
            return Ok(Some((first, last)));
        };
        let before = seen.read(Side::Old, path)?;
        let fingerprint = before.and_then(|text| FileLines::new(&text).fingerprint(first, last));
        fingerprint.map_or(Ok(None), |fingerprint| self.find_deleted(path, &fingerprint))
    }

    /// Finds lines of the merge base that the pull request still deletes.
    fn find_deleted(&mut self, path: &str, code: &CodeFingerprint) -> Result<Option<(u32, u32)>> {
        let Some(file) = self.changed_file(path) else { return Ok(None) };
        let lines = self.file_lines(Side::Old, path)?.and_then(|text| text.find(code));
        let deleted = self.deleted_lines.entry(&file.path).or_insert_with(|| {
            let number = |kind| if let LineKind::Removed(old) = kind { Some(old.0) } else { None };
            file.lines().filter_map(|line| number(line.kind)).collect()
        });
        Ok(lines.filter(|&(first, last)| (first..=last).any(|line| deleted.contains(&line))))
    }

    /// Searches added and renamed files for the code. If a file that the pull request added is
    /// later moved, the diff shows no rename.
    fn find_in_new_files(
        &mut self,
        code: &CodeFingerprint,
    ) -> Result<Option<(&'a str, (u32, u32))>> {
        let is_new = |file: &&FileDiff| matches!(file.status, Status::Added | Status::Renamed);
        for file in self.code.change.files.iter().filter(is_new).take(MAX_NEW_FILES_SEARCHED) {
            let Some(text) = self.file_lines(Side::New, &file.path)? else { continue };
            let found = text.find(code).filter(|&(first, last)| {
                text.fingerprint(first, last).is_some_and(|found| found.has_neighbours_of(code))
            });
            if let Some(lines) = found {
                return Ok(Some((&file.path, lines)));
            }
        }
        Ok(None)
    }

    fn digest(&mut self, path: &str) -> Result<Option<u32>> {
        Ok(self.file_lines(Side::New, path)?.map(|text| text.digest))
    }

    fn file_lines(&mut self, side: Side, path: &str) -> Result<Option<Rc<FileLines>>> {
        let file = self.changed_file(path).filter(|_| side == Side::Old);
        let key = (side, file.map_or(path, |file| file.path_before()).to_owned());
        if let Some(lines) = self.read.get(&key) {
            return Ok(lines.clone());
        }
        let text = self.code.contents.read(side, &key.1)?;
        let lines = text.map(|text| Rc::new(FileLines::new(&text)));
        self.read.insert(key, lines.clone());
        Ok(lines)
    }
}
