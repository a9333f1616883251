//! The share of a change that one call reviews.

use std::borrow::Cow;
use std::ops::Range;

use junior_change::{Change, Hunk};

use crate::Subject;
use crate::mask::mask;

/// The path that `not_reviewed` uses for input that is not a diff.
pub const INPUT_PATH: &str = "(input)";

/// The files and hunks, or the range of text, that one call reviews.
#[derive(Debug, Clone, Default)]
pub struct Part {
    pub(super) pieces: Vec<Piece>,
    /// The range of the subject's text in this part, if the subject is text and not a diff.
    pub(super) text: Option<Range<usize>>,
    /// Whether the model reads the diffs from files, instead of getting them in the message.
    pub(super) by_file: bool,
    /// Whether some of the change was cut and is in no part.
    pub(super) truncated: bool,
}

/// One file's header, with all of its hunks or some.
#[derive(Debug, Clone)]
pub(super) struct Piece {
    pub file: usize,
    pub hunks: Vec<Hunk>,
    pub whole: bool,
}

impl Part {
    pub fn paths<'a>(&self, subject: &'a Subject) -> Vec<&'a str> {
        let files = self.pieces.iter().map(|piece| subject.change.files[piece.file].path.as_str());
        files.chain(self.text.as_ref().map(|_| INPUT_PATH)).collect()
    }

    pub fn is_inlined(&self) -> bool {
        !self.by_file
    }
}

impl Piece {
    pub(super) fn whole(change: &Change, file: usize) -> Self {
        Self { file, hunks: change.files[file].hunks.clone(), whole: true }
    }

    /// The header and the hunks, masked separately so that a secret that starts in one cannot
    /// extend into the next.
    pub(super) fn masked<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = Cow<'a, str>> {
        let hunks = self.hunks.iter().map(|hunk| &*hunk.text);
        std::iter::once(&*change.files[self.file].header).chain(hunks).map(mask)
    }
}
