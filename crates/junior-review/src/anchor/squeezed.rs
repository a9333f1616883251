//! A file with its white space taken out, so that a quote matches however it was laid out.

use super::search::QuoteHit;
use crate::code::MaskedFile;

/// The most bytes before or after a quote on its line. A line with more is not hand-written code,
/// and gets no replacement.
const MAX_MARGIN: usize = 2000;

/// A file's text without white space, and where each of its lines starts in that text.
pub(super) struct SqueezedFile {
    pub(super) text: String,
    /// The number and offset of each line that is not blank, as `u32` because there may be
    /// millions.
    starts: Vec<(u32, u32)>,
}

/// One line of a squeezed file, with its range in the squeezed text.
#[derive(Clone, Copy)]
pub(super) struct SqueezedLine {
    pub(super) number: u32,
    pub(super) start: usize,
    pub(super) end: usize,
}

/// Drops white space, but for one space between two words.
pub(crate) fn squeeze(text: &str) -> String {
    let mut squeezed = String::with_capacity(text.len());
    append(&mut squeezed, text);
    squeezed
}

/// Appends `text` without its white space. Returns the offset of the first character appended.
fn append(squeezed: &mut String, text: &str) -> Option<usize> {
    let mut start = None;
    for piece in text.split_whitespace() {
        if squeezed.ends_with(is_word) && piece.starts_with(is_word) {
            squeezed.push(' ');
        }
        start.get_or_insert(squeezed.len());
        squeezed.push_str(piece);
    }
    start
}

pub(super) fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

impl SqueezedFile {
    pub(super) fn new(document: &MaskedFile) -> Self {
        let (mut text, mut previous) = (String::new(), 0);
        let mut starts =
            Vec::with_capacity(document.lines().filter(|line| !line.1.is_empty()).count());
        for (number, line) in document.lines() {
            // Mark a gap in the known lines with a line feed. No squeezed quote contains one, so no
            // match can span the gap.
            if number - previous > 1 {
                text.push('\n');
            }
            previous = number;
            if let Some(start) = append(&mut text, line).and_then(|at| u32::try_from(at).ok()) {
                starts.push((number, start));
            }
        }
        Self { text, starts }
    }

    /// How many lines are not blank. A row is an index among those.
    pub(super) fn rows(&self) -> usize {
        self.starts.len()
    }

    pub(super) fn row(&self, row: usize) -> SqueezedLine {
        let (number, start) = self.starts[row];
        let next = self.starts.get(row + 1).map_or(self.text.len(), |next| next.1 as usize);
        let end = self.text[..next].trim_end_matches([' ', '\n']).len();
        SqueezedLine { number, start: start as usize, end }
    }

    /// Where this line starts, or the next one that is not blank.
    pub(super) fn offset_of(&self, line: u32) -> usize {
        let next = self.starts.get(self.starts.partition_point(|row| row.0 < line));
        next.map_or(usize::MAX, |row| row.1 as usize)
    }

    /// The index of the row that holds this offset, or of the last one before it.
    pub(super) fn row_at(&self, offset: usize) -> usize {
        self.starts.partition_point(|row| row.1 as usize <= offset).saturating_sub(1)
    }

    pub(super) fn margins(&self, hit: &QuoteHit) -> Option<(usize, usize)> {
        let count = |margin: &str| {
            (margin.len() <= MAX_MARGIN).then(|| margin.chars().filter(|&c| c != ' ').count())
        };
        let before = &self.text[self.row(self.row_at(hit.start)).start..hit.start];
        let after = &self.text[hit.end..self.row(self.row_at(hit.end - 1)).end];
        count(before).zip(count(after))
    }
}
