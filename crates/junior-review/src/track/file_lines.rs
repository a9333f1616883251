//! Takes fingerprints of a file's lines, and searches the file for them.

use std::cmp::Reverse;
use std::ops::Range;

use super::fingerprint::{CodeFingerprint, FingerprintContext, SURROUNDING_LINES};

/// How many adjacent lines a fingerprint's `above` and `below` hashes cover.
const NEIGHBOURS: usize = 2;
/// A remembered surrounding line still counts if it is within this many non-blank lines.
const MAX_DRIFT: usize = 16;
/// An edit that makes code longer by more lines than this is not recognised as an edit of it.
const MAX_GROWTH: usize = 8;
const FNV_PRIME: u32 = 0x0100_0193;

/// One version of a file, as hashes of its lines. White space and line endings are ignored.
#[derive(Debug)]
pub struct FileLines {
    /// A hash of the whole file.
    pub digest: u32,
    hashes: Vec<u32>,
    /// The indices of the lines that are not blank.
    filled: Vec<usize>,
    /// For each line boundary, the length and rolling hash of all the code above it.
    prefixes: Vec<(u32, u32)>,
}

impl FileLines {
    pub fn new(text: &str) -> Self {
        let (mut hashes, mut filled, mut prefixes) = (Vec::new(), Vec::new(), vec![(0, 0)]);
        let (mut length, mut rolling) = (0_u32, 0_u32);
        let mut lines = text.lines().peekable();
        while let Some(line) = lines.next() {
            if !line.trim_ascii().is_empty() {
                filled.push(hashes.len());
            }
            hashes.push(hash(without_space(line)));
            // A formatter that wraps a list adds a comma after its last item.
            let closes = |next: &&str| next.trim_start().starts_with([')', ']', '}']);
            let bare = line.trim_end().strip_suffix(',');
            let bare = bare.filter(|_| lines.peek().is_some_and(closes));
            for byte in without_space(bare.unwrap_or(line)) {
                length = length.saturating_add(1);
                rolling = rolling.wrapping_mul(FNV_PRIME).wrapping_add(byte.into());
            }
            prefixes.push((length, rolling));
        }
        Self { digest: hash_all(&hashes), hashes, filled, prefixes }
    }

    /// Describes the lines `first..=last`, counted from 1. `None` if the file has no line `first`.
    pub fn fingerprint(&self, first: u32, last: u32) -> Option<CodeFingerprint> {
        let start = (first as usize).checked_sub(1).filter(|&start| start < self.hashes.len())?;
        self.fingerprint_range(start..(last as usize).clamp(start + 1, self.hashes.len()))
    }

    /// The first and last line of the code in this file, or `None` if it was edited or deleted.
    pub fn find(&self, fingerprint: &CodeFingerprint) -> Option<(u32, u32)> {
        let found = self.find_range(fingerprint)?;
        Some((u32::try_from(found.start + 1).ok()?, u32::try_from(found.end).ok()?))
    }

    /// Like `fingerprint`, counted from 0. An empty range is the gap between two lines.
    pub(crate) fn fingerprint_range(&self, range: Range<usize>) -> Option<CodeFingerprint> {
        let lines = self.hashes.get(range.clone())?;
        let (above, below) = self.neighbours(&range);
        let mut context = FingerprintContext {
            unwrapped: self.unwrapped(&range),
            ..FingerprintContext::default()
        };
        context.above.iter_mut().zip(self.above(&range)).for_each(|(slot, line)| *slot = line);
        context.below.iter_mut().zip(self.below(&range)).for_each(|(slot, line)| *slot = line);
        let mut print = CodeFingerprint {
            line: u32::try_from(range.start + 1).ok()?,
            length: u32::try_from(range.len()).ok()?,
            first: lines.first().copied().unwrap_or_default(),
            code: hash_all(lines),
            above,
            below,
            copies: 0,
            copy: 0,
            context: Some(context),
        };
        let copies = self.copies(&print);
        if !range.is_empty() {
            print.copies = u32::try_from(copies.len()).ok()?;
            print.copy = u32::try_from(copies.iter().position(|copy| *copy == range)?).ok()?;
        }
        let twins = copies.iter().filter(|copy| **copy != range);
        context.twin_score = twins.map(|twin| self.score(&print, twin)).max().unwrap_or(0);
        context.other_code_score = self.other_code_score(&print, &context, &copies);
        Some(CodeFingerprint { context: Some(context), ..print })
    }

    pub(super) fn find_range(&self, print: &CodeFingerprint) -> Option<Range<usize>> {
        let copies = self.copies(print);
        let (score, best) = (copies.iter().enumerate())
            .map(|(index, copy)| (self.score(print, copy), index, copy))
            .max_by_key(|&(score, index, copy)| {
                let distance = match print.copies {
                    0 => (copy.start + 1).abs_diff(print.line as usize),
                    _ => index.abs_diff(print.copy as usize),
                };
                (score, Reverse(distance))
            })
            .map(|(score, _, copy)| (score, copy))?;
        let known = print.copies as usize;
        let Some(context) = &print.context else {
            // A fingerprint from 0.3.0 has no context. If a copy is gone, the remaining one may be
            // a different copy, so the lines above and below must both match.
            return (copies.len() >= known || score == 2).then(|| best.clone());
        };

        let is_untouched = |copy: &&Range<usize>| {
            copy.start + 1 == print.line as usize
                && self.score(print, copy) == context.perfect_score()
        };
        if let Some(untouched) = copies.iter().find(is_untouched) {
            return Some(untouched.clone());
        }
        // If the number of copies is unchanged, their order identifies them.
        let in_order = copies.get(print.copy as usize).filter(|_| copies.len() == known);
        let is_perfect = score == context.perfect_score();
        if is_perfect && score > context.twin_score {
            return Some(best.clone());
        }
        if let Some(copy) = in_order.filter(|copy| self.is_near_all(context, copy)) {
            return Some(copy.clone());
        }
        let found = if score > context.twin_score || known == 1 {
            best
        } else if let Some(copy) = in_order {
            copy
        } else if known > 0 && copies.len() > known && is_perfect {
            best
        } else {
            return None;
        };
        // If other code fits the remembered surroundings better, the tracked lines were edited and
        // `found` is only a copy of the old code.
        let allowed = self.score(print, found).max(context.other_code_score);
        (self.other_code_score(print, context, &copies) <= allowed).then(|| found.clone())
    }

    /// Every place that holds the code, from the top of the file down.
    fn copies(&self, print: &CodeFingerprint) -> Vec<Range<usize>> {
        let length = print.length as usize;
        let unwrapped = print.context.map(|context| context.unwrapped).filter(|code| code.0 > 0);
        let exact = |start: usize| {
            let lines = self.hashes.get(start..start.checked_add(length)?)?;
            let starts_alike = lines.first().is_none_or(|&first| first == print.first);
            (starts_alike && hash_all(lines) == print.code).then(|| start..start + length)
        };
        let rewrapped = |start: usize| {
            let wanted = unwrapped?;
            let end = self.prefixes[start].0.checked_add(wanted.0)?;
            let range = start..self.prefixes.partition_point(|prefix| prefix.0 < end);
            (self.unwrapped(&range) == wanted).then_some(range)
        };
        (0..=self.hashes.len())
            .filter_map(|start| exact(start).or_else(|| rewrapped(start)))
            .collect()
    }

    /// How much of the remembered surroundings `range` has. A line earns one point for being near,
    /// and another for being at its old distance. Each unchanged pair of neighbours earns one.
    fn score(&self, print: &CodeFingerprint, range: &Range<usize>) -> u8 {
        let (above, below) = self.neighbours(range);
        let context = print.context.unwrap_or_default();
        u8::from(above == print.above)
            + u8::from(below == print.below)
            + side_score(context.above, &self.above(range))
            + side_score(context.below, &self.below(range))
    }

    /// Whether every remembered surrounding line is still near `range`, on its own side.
    fn is_near_all(&self, context: &FingerprintContext, range: &Range<usize>) -> bool {
        context.above.iter().all(|&line| line == 0 || is_near(line, self.above(range)))
            && context.below.iter().all(|&line| line == 0 || is_near(line, self.below(range)))
    }

    /// The best score of other code that stands between the nearest remembered lines.
    fn other_code_score(
        &self,
        print: &CodeFingerprint,
        context: &FingerprintContext,
        copies: &[Range<usize>],
    ) -> u8 {
        // Positions count non-blank lines. One before the first or after the last is the file's end.
        let line_at = |position: Option<usize>| {
            position.and_then(|at| self.filled.get(at)).map_or(0, |&line| self.short_hash(line))
        };
        let holds_copy = |range: &Range<usize>| {
            let next = copies.get(copies.partition_point(|copy| copy.start < range.start));
            print.length > 0 && next.is_some_and(|copy| copy.end <= range.end)
        };
        let score_from = |start: usize| {
            let longest = (start + print.length as usize + MAX_GROWTH).min(self.filled.len());
            let end = (start + 1..=longest).find(|&end| line_at(Some(end)) == context.below[0])?;
            let first = start.checked_sub(1).map_or(0, |above| self.filled[above] + 1);
            let with_blanks = first..self.filled.get(end).copied().unwrap_or(self.hashes.len());
            let code = self.filled[start]..self.filled[end - 1] + 1;
            (!holds_copy(&with_blanks)).then(|| self.score(print, &code))
        };
        let starts = 0..self.filled.len();
        let starts = starts.filter(|start| line_at(start.checked_sub(1)) == context.above[0]);
        starts.filter_map(score_from).max().unwrap_or(0)
    }

    /// The non-blank lines above `range`, nearest first.
    fn above(&self, range: &Range<usize>) -> impl Iterator<Item = u16> + Clone {
        let end = self.filled.partition_point(|&line| line < range.start);
        self.filled[..end].iter().rev().map(|&line| self.short_hash(line))
    }

    fn below(&self, range: &Range<usize>) -> impl Iterator<Item = u16> + Clone {
        let start = self.filled.partition_point(|&line| line < range.end);
        self.filled[start..].iter().map(|&line| self.short_hash(line))
    }

    /// A line's 16-bit hash. It is never zero, because zero means "no line".
    fn short_hash(&self, line: usize) -> u16 {
        let [a, b, c, d] = self.hashes[line].to_le_bytes();
        u16::from_le_bytes([a ^ c, b ^ d]).max(1)
    }

    fn neighbours(&self, range: &Range<usize>) -> (u32, u32) {
        let above = &self.hashes[range.start.saturating_sub(NEIGHBOURS)..range.start];
        let below = &self.hashes[range.end..(range.end + NEIGHBOURS).min(self.hashes.len())];
        (hash_all(above), hash_all(below))
    }

    /// The length and hash of the code however it is wrapped, or zeros if it starts or ends blank.
    fn unwrapped(&self, range: &Range<usize>) -> (u32, u32) {
        match self.prefixes.get(range.start..=range.end) {
            Some(prefixes @ [start, second, ..]) => {
                let (before_end, end) = (prefixes[range.len() - 1], prefixes[range.len()]);
                if start.0 == second.0 || before_end.0 == end.0 {
                    return (0, 0);
                }
                let length = end.0 - start.0;
                (length, end.1.wrapping_sub(start.1.wrapping_mul(FNV_PRIME.wrapping_pow(length))))
            }
            _ => (0, 0),
        }
    }
}

fn side_score(then: [u16; SURROUNDING_LINES], now: &(impl Iterator<Item = u16> + Clone)) -> u8 {
    let points = |(distance, line): (usize, u16)| {
        u8::from(is_near(line, now.clone())) + u8::from(now.clone().nth(distance) == Some(line))
    };
    then.into_iter().enumerate().filter(|&(_, line)| line != 0).map(points).sum()
}

fn is_near(line: u16, side: impl Iterator<Item = u16>) -> bool {
    side.take(MAX_DRIFT).any(|near| near == line)
}

fn without_space(line: &str) -> impl Iterator<Item = u8> {
    line.bytes().filter(|byte| !byte.is_ascii_whitespace())
}

fn hash_all(lines: &[u32]) -> u32 {
    hash(lines.iter().flat_map(|line| line.to_le_bytes()))
}

/// FNV-1a. Stored fingerprints must work in later releases, so no hash in this file may change.
fn hash(bytes: impl Iterator<Item = u8>) -> u32 {
    bytes.fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(FNV_PRIME))
}
