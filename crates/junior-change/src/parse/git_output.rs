//! Parses the output of a diff command that junior ran, while git is still writing it.

use super::{MAX_PIPED_FILES, decode, scan, series};
use crate::{Change, FileDiff};

/// The start of a file's diff. No line of a hunk can look like this, because each has a marker.
const FILE_START: &[u8] = b"\ndiff --git ";

/// The fewest bytes that are parsed at once, unless the output has ended.
const MIN_PIECE_BYTES: usize = 32 << 10;

/// Takes git's output in pieces of any size, and parses each run of whole files as it arrives. The
/// output needs no clean-up and may be empty.
#[derive(Default)]
pub(crate) struct GitDiffParser {
    unparsed: Vec<u8>,
    change: Change,
    is_malformed: bool,
}

impl GitDiffParser {
    pub(crate) fn push(&mut self, mut bytes: &[u8]) {
        if self.unparsed.len() + bytes.len() >= MIN_PIECE_BYTES
            && let Some(newline) = memchr::memmem::rfind(bytes, FILE_START)
        {
            self.unparsed.extend_from_slice(&bytes[..=newline]);
            self.parse();
            bytes = &bytes[newline + 1..];
        }
        self.unparsed.extend_from_slice(bytes);
    }

    /// The files that have been parsed so far, in git's order.
    pub(crate) fn files(&self) -> &[FileDiff] {
        &self.change.files
    }

    /// Keeps the first `count` files, and takes the rest of the diff from another parser.
    pub(crate) fn continue_with(&mut self, count: usize, rest: Self) {
        self.change.files.truncate(count);
        self.change.files.extend(rest.change.files);
        self.change.unreadable.extend(rest.change.unreadable);
        self.unparsed = rest.unparsed;
        self.is_malformed |= rest.is_malformed;
    }

    /// Returns the change, or `None` if the output is not a diff.
    pub(crate) fn finish(mut self) -> Option<Change> {
        self.parse();
        let Change { files, unreadable } = self.change;
        (!self.is_malformed).then(|| Change { files: series::squash(files), unreadable })
    }

    fn parse(&mut self) {
        let mut piece = std::mem::take(&mut self.unparsed);
        if self.is_malformed {
            return;
        }
        piece.shrink_to_fit();
        let scan = scan(&decode::decode_git_output(piece).into());
        self.change.files.extend(scan.files);
        self.change.unreadable.extend(scan.around.notices);
        self.is_malformed = scan.is_malformed || self.change.files.len() > MAX_PIPED_FILES;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_size_of_the_pieces_does_not_matter() {
        let file = |n| {
            format!(
                "diff --git a/{n} b/{n}\n--- a/{n}\n+++ b/{n}\n@@ -1 +1 @@\n-diff --git é\n+{n}\n"
            )
        };
        let diff = (0..2000).map(file).collect::<Vec<_>>().concat();
        for size in [1, 13, 4096, 50_000, diff.len()] {
            let mut parser = GitDiffParser::default();
            diff.as_bytes().chunks(size).for_each(|piece| parser.push(piece));
            let files = parser.finish().unwrap().files;
            assert_eq!(files.len(), 2000);
            assert_eq!(files.iter().flat_map(FileDiff::pieces).collect::<String>(), diff);
        }
    }
}
