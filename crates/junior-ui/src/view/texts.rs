//! Reads whole files of a view, in the version that matches its diff.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use junior_base::{Digest, Failure, Result};
use junior_change::{Change, Contents, FileDiff, FileKind, LineKind, Side, Status};
use junior_review::check;
use junior_review::track::{FileLines, TrackedLines};
use parking_lot::Mutex;

use super::View;
use super::listing::{MAX_BYTES, too_large};

/// A file's text, indexed so that the code of findings and comments can be located in it.
pub(crate) struct Document {
    pub lines: FileLines,
    /// The file's digest, in the form that a record stores.
    pub digest: String,
    pub text: Arc<str>,
    ids: OnceLock<HashMap<String, u32>>,
}

type Read = HashMap<(Side, String), Option<Arc<Document>>>;

/// A view's cache of the files that it has read, and an index of its changed files by path.
pub(super) struct Documents {
    changed: HashMap<String, usize>,
    read: Mutex<Read>,
}

impl Document {
    pub(crate) fn of(text: Arc<str>) -> Self {
        let digest = Digest::new().part(&*text).hex();
        Self { lines: FileLines::new(&text), digest, text, ids: OnceLock::new() }
    }

    /// These lines, counted from 0, in a form that finds them again. `None` if there are no such lines.
    pub(crate) fn track(&self, range: Range<usize>) -> Option<TrackedLines> {
        TrackedLines::new(&self.text, &self.lines, range)
    }

    /// The text of these lines, counted from 0. `None` if there are no such lines.
    pub(crate) fn code(&self, range: Range<usize>) -> Option<String> {
        let lines: Vec<_> = self.text.lines().skip(range.start).take(range.len()).collect();
        (lines.len() == range.len()).then(|| lines.join("\n"))
    }

    /// The line that each finding's id stands for.
    pub(crate) fn ids(&self, path: &str) -> &HashMap<String, u32> {
        self.ids.get_or_init(|| check::lines_by_id(path, &self.text))
    }
}

impl Documents {
    pub(super) fn new(change: &Change) -> Self {
        let changed = change.files.iter().map(|file| file.path.clone()).zip(0..).collect();
        Self { changed, read: Mutex::default() }
    }
}

impl View {
    /// A file's text for the page. A renamed file is requested by its new name on both sides.
    pub(crate) fn file(&self, side: Side, path: &str) -> Result<Arc<str>> {
        match self.text(side, path)? {
            Some(text) if text.len() > MAX_BYTES => Err(too_large(&format!("`{path}`"))),
            Some(text) => Ok(text),
            None => Err(Failure::usage(format!("`{path}` is not a text file of this project"))),
        }
    }

    /// Reads and caches a file. `None` if it does not exist or cannot be read, and its notes then
    /// show as outdated.
    pub(crate) fn document(&self, side: Side, path: &str) -> Option<Arc<Document>> {
        let read = || Some(Arc::new(Document::of(self.text(side, path).ok()??)));
        self.documents.read.lock().entry((side, path.to_owned())).or_insert_with(read).clone()
    }

    pub(crate) fn has_file(&self, path: &str) -> bool {
        self.changed(path).is_some() || self.document(Side::New, path).is_some()
    }

    /// The name that a file had before this change.
    pub(crate) fn path_before<'a>(&'a self, path: &'a str) -> &'a str {
        self.changed(path).map_or(path, FileDiff::path_before)
    }

    fn changed(&self, path: &str) -> Option<&FileDiff> {
        self.session.subject().change.files.get(*self.documents.changed.get(path)?)
    }

    fn text(&self, side: Side, path: &str) -> Result<Option<Arc<str>>> {
        let files = self.session.files();
        let Some(file) = self.changed(path) else { return files.read(side, path) };
        let before = || files.read(Side::Old, file.path_before());
        match side {
            _ if file.kind == FileKind::Binary => Ok(None),
            Side::Old => before(),
            Side::New if file.status == Status::Deleted => Ok(None),
            Side::New => match files.read(Side::New, path)? {
                Some(text) if agrees(file, &text) => Ok(Some(text)),
                // The working tree has changed since the diff was made. Rebuild the file from the
                // diff, so that the page's line numbers still match.
                _ => Ok(Some(patched(file, &before()?.unwrap_or_default()).into())),
            },
        }
    }
}

fn new_lines(file: &FileDiff) -> impl Iterator<Item = (usize, &str)> {
    file.lines().filter_map(|line| match line.kind {
        LineKind::Context(_, number) | LineKind::Added(number) => {
            Some((number.0 as usize, line.text))
        }
        LineKind::Removed(_) => None,
    })
}

fn agrees(file: &FileDiff, text: &str) -> bool {
    let mut lines = (1..).zip(text.lines());
    new_lines(file).all(|line| lines.find(|(number, _)| *number == line.0) == Some(line))
}

fn patched(file: &FileDiff, before: &str) -> String {
    let mut old = (1..).zip(before.lines()).peekable();
    let mut lines = Vec::new();
    for hunk in &file.hunks {
        let start = hunk.old_start.0 + u32::from(hunk.old_len == 0);
        while let Some((number, line)) = old.next_if(|(number, _)| *number < start + hunk.old_len) {
            lines.extend((number < start).then_some(line));
        }
        let kept = hunk.lines().filter(|line| !matches!(line.kind, LineKind::Removed(_)));
        lines.extend(kept.map(|line| line.text));
    }
    lines.extend(old.map(|(_, line)| line));
    lines.into_iter().flat_map(|line| [line, "\n"]).collect()
}
