//! Follows a JSON text as it is written, to know which string and which lists are open.

use std::ops::Range;

/// What is open at the end of the text that was read. Positions are offsets into that text.
#[derive(Clone, Default)]
pub(super) struct Nesting {
    length: usize,
    /// Where the open string's text starts.
    string: Option<usize>,
    is_escaped: bool,
    /// For each open list or object, where each of its items starts.
    items: Vec<Vec<usize>>,
}

impl Nesting {
    pub(super) fn read(&mut self, bytes: &[u8]) {
        for &byte in bytes {
            self.length += 1;
            match (self.string, byte) {
                (Some(_), _) if self.is_escaped => self.is_escaped = false,
                (Some(_), b'\\') => self.is_escaped = true,
                (Some(_), b'"') => self.string = None,
                (None, b'"') => self.string = Some(self.length),
                (None, b'[' | b'{') => self.items.push(vec![self.length]),
                (None, b']' | b'}') => drop(self.items.pop()),
                (None, b',') => {
                    self.items.last_mut().into_iter().for_each(|it| it.push(self.length));
                }
                _ => {}
            }
        }
    }

    pub(super) fn in_string(&self) -> bool {
        self.string.is_some()
    }

    /// The text of the open string, if a quotation mark would close it now.
    pub(super) fn open_string(&self) -> Option<Range<usize>> {
        self.string.filter(|_| !self.is_escaped).map(|start| start..self.length)
    }

    pub(super) fn depth(&self) -> usize {
        self.items.len()
    }

    /// The items of the innermost open list or object, without their commas.
    pub(super) fn items(&self) -> impl DoubleEndedIterator<Item = Range<usize>> {
        let starts = self.items.last().map_or(&[][..], Vec::as_slice);
        let end = |index: usize| starts.get(index + 1).map_or(self.length, |next| next - 1);
        starts.iter().enumerate().map(move |(index, &start)| start..end(index))
    }
}
