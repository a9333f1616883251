//! A change, parsed: files, hunks and numbered lines.

use std::fmt;
use std::ops::{Deref, Range};
use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Everything that differs between two versions of a project.
#[derive(Debug, Clone, Default)]
pub struct Change {
    pub files: Vec<FileDiff>,
    /// Paths that changed and have no diff that a model could read.
    pub unreadable: Vec<UnreadableFile>,
}

/// A changed path with no readable diff, such as one that `diff -r` lists as "Only in". A review
/// names it and does not approve. If only a part of its diff is missing, it is in `files` too.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct UnreadableFile {
    pub path: String,
    /// Why it cannot be read, worded for the user.
    pub reason: String,
}

/// What a change does to one file.
#[derive(Debug, Clone)]
pub struct FileDiff {
    /// The name after the change; a deleted file keeps its old one.
    pub path: String,
    /// The name before a rename or copy.
    pub old_path: Option<String>,
    pub status: Status,
    pub kind: FileKind,
    /// The lines before the first hunk, from `diff --git` on.
    pub header: SharedText,
    pub hunks: Vec<Hunk>,
    pub added: u32,
    pub removed: u32,
}

/// What happened to a file as a whole.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    Added,
    Modified,
    Deleted,
    Renamed,
    Copied,
}

/// What a changed file is. Only real data is `Binary`, whatever git and its attributes say.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FileKind {
    Text,
    Binary,
    Link,
    Submodule,
}

/// A run of changed lines with the unchanged lines around them.
#[derive(Debug, Clone)]
pub struct Hunk {
    pub old_start: OldLine,
    pub old_len: u32,
    pub new_start: NewLine,
    pub new_len: u32,
    /// The hunk from its `@@` line on; it ends with a line feed.
    pub text: SharedText,
}

/// A line's number before the change, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct OldLine(pub u32);

/// A line's number after the change, from 1.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct NewLine(pub u32);

/// One line of a hunk.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct DiffLine<'a> {
    pub kind: LineKind,
    /// The line's text, without its `+`, `-` or space marker and without its line ending.
    pub text: &'a str,
}

/// Whether a line is kept, added or removed, with its number on each side that has it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum LineKind {
    Context(OldLine, NewLine),
    Added(NewLine),
    Removed(OldLine),
}

impl Change {
    pub fn is_empty(&self) -> bool {
        self.files.is_empty() && self.unreadable.is_empty()
    }
}

impl UnreadableFile {
    pub fn new(path: &str, reason: impl Into<String>) -> Self {
        Self { path: path.to_owned(), reason: reason.into() }
    }
}

impl FileDiff {
    /// A text file with no header or hunks yet.
    pub(crate) fn new(path: String, status: Status) -> Self {
        let (header, hunks) = (String::new().into(), Vec::new());
        Self {
            path,
            old_path: None,
            status,
            kind: FileKind::Text,
            header,
            hunks,
            added: 0,
            removed: 0,
        }
    }

    pub(crate) fn clear_hunks(&mut self) {
        (self.hunks, self.added, self.removed) = (Vec::new(), 0, 0);
    }

    /// The size of this file's unified diff, in bytes.
    pub(crate) fn size(&self) -> usize {
        self.pieces().map(str::len).sum()
    }

    /// The name before the change.
    pub fn path_before(&self) -> &str {
        self.old_path.as_deref().unwrap_or(&self.path)
    }

    /// The name after the change, and for a rename or copy the name before it too.
    pub fn paths(&self) -> impl Iterator<Item = &str> {
        std::iter::once(self.path.as_str()).chain(self.old_path.as_deref())
    }

    /// The header, then each hunk: together, this file's unified diff.
    pub fn pieces(&self) -> impl Iterator<Item = &str> {
        std::iter::once(&*self.header).chain(self.hunks.iter().map(|hunk| &*hunk.text))
    }

    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        self.hunks.iter().flat_map(Hunk::lines)
    }
}

impl Status {
    pub fn name(self) -> &'static str {
        match self {
            Self::Added => "added",
            Self::Modified => "modified",
            Self::Deleted => "deleted",
            Self::Renamed => "renamed",
            Self::Copied => "copied",
        }
    }
}

impl Hunk {
    pub fn lines(&self) -> impl Iterator<Item = DiffLine<'_>> {
        let (mut old, mut new) = (self.old_start.0, self.new_start.0);
        let next = |number: &mut u32| std::mem::replace(number, number.saturating_add(1));
        self.text.lines().skip(1).filter_map(move |line| {
            let kind = match line.as_bytes().first() {
                Some(b'\\') => return None,
                Some(b'+') => LineKind::Added(NewLine(next(&mut new))),
                Some(b'-') => LineKind::Removed(OldLine(next(&mut old))),
                _ => LineKind::Context(OldLine(next(&mut old)), NewLine(next(&mut new))),
            };
            Some(DiffLine { kind, text: line.strip_prefix([' ', '+', '-']).unwrap_or(line) })
        })
    }
}

/// A slice of one shared buffer, so that a diff is held in memory once however it is divided.
#[derive(Clone)]
pub struct SharedText {
    buffer: Arc<String>,
    range: Range<usize>,
}

impl SharedText {
    /// The part at `range`, in bytes from the start of this slice.
    pub fn slice(&self, range: Range<usize>) -> Self {
        let start = self.range.start;
        Self { buffer: Arc::clone(&self.buffer), range: start + range.start..start + range.end }
    }
}

impl From<String> for SharedText {
    fn from(text: String) -> Self {
        Self { range: 0..text.len(), buffer: Arc::new(text) }
    }
}

impl Deref for SharedText {
    type Target = str;

    fn deref(&self) -> &str {
        &self.buffer[self.range.clone()]
    }
}

impl fmt::Debug for SharedText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
