//! Finds whole lines that a model quoted with a few typos ("slips"): wrong, missing or extra
//! characters.
//!
//! If a quote with at most `k` typos is split into `k + 1` pieces, at least one piece has no typo.
//! So the quote is compared with the file only where one of its pieces occurs.

use std::collections::{BTreeSet, HashMap};

use junior_change::Side;

use super::search::{QuoteHit, each_match, thin_out};
use super::squeezed::SqueezedFile;
use super::{QuoteSearch, RankedHit, named_lines};
use crate::code::MaskedFile;

const QUOTE_BYTES: std::ops::RangeInclusive<usize> = 10..=2000;
const BYTES_PER_SLIP: usize = 8;
const MAX_SLIPS: usize = 8;
/// The most occurrences of one piece that are tried. Those nearest to the named line are chosen.
const MAX_PLACES: usize = 16;
/// The most bytes for which the edit distance is computed, not counting a common prefix and suffix.
const MAX_COMPARED: usize = 400;

pub(super) fn find(
    text: &SqueezedFile,
    document: &MaskedFile,
    side: Side,
    searches: &mut [QuoteSearch],
) {
    let named: Vec<_> =
        named_lines(searches).into_iter().map(|line| text.offset_of(line)).collect();
    let is_open = |search: &QuoteSearch| search.best.is_none_or(|best| best.rank.slips > 0);
    let readings =
        searches.iter().filter(|search| is_open(search)).flat_map(|search| &search.readings);
    let wanted: BTreeSet<_> = readings
        .flat_map(|reading| pieces(&reading.text))
        .map(|(_, piece)| piece.to_vec())
        .collect();
    let wanted: Vec<_> = wanted.into_iter().collect();
    let mut offsets = vec![Vec::new(); wanted.len()];
    each_match(&text.text, &wanted, |index, start| {
        // Skip lines that are longer than any quote. A minified line can contain a piece millions
        // of times.
        let row = text.row(text.row_at(start));
        if row.end - row.start <= QUOTE_BYTES.end() + MAX_SLIPS {
            offsets[index].push(start);
            thin_out(&mut offsets[index], MAX_PLACES, &named, |&at| at);
        }
    });
    let places =
        PieceMatches { text, document, side, offsets: wanted.into_iter().zip(offsets).collect() };

    for search in searches.iter_mut().filter(|search| is_open(search)) {
        for index in 0..search.readings.len() {
            let reading = &search.readings[index];
            if reading.suits(side)
                && let Some((slips, hit)) = places.closest(&reading.text, search.line)
            {
                let margins = reading.is_whole.then_some((0, 0));
                search.offer(RankedHit {
                    rank: search.rank(slips, index, side, &hit),
                    side,
                    hit,
                    margins,
                });
            }
        }
    }
}

fn allowed_slips(quote: &str) -> usize {
    (quote.len() / BYTES_PER_SLIP).min(MAX_SLIPS)
}

/// Splits a quote into one more piece than the typos allowed, and gives each piece's offset.
fn pieces(quote: &str) -> impl Iterator<Item = (usize, &[u8])> {
    let count = if QUOTE_BYTES.contains(&quote.len()) { allowed_slips(quote) + 1 } else { 0 };
    (0..count).map(move |index| {
        let (start, end) = (index * quote.len() / count, (index + 1) * quote.len() / count);
        (start, &quote.as_bytes()[start..end])
    })
}

/// Where each piece of the quotes occurs in one side of a file.
struct PieceMatches<'a> {
    text: &'a SqueezedFile,
    document: &'a MaskedFile,
    side: Side,
    offsets: HashMap<Vec<u8>, Vec<usize>>,
}

impl PieceMatches<'_> {
    /// Finds the lines that match `quote` with the fewest typos. If lines with different text tie,
    /// there is a match only if one of them is the line that the model named.
    fn closest(&self, quote: &str, line: Option<u32>) -> Option<(usize, QuoteHit)> {
        let named = self.text.offset_of(line.unwrap_or(0));
        let mut starts = BTreeSet::new();
        for (offset, piece) in pieces(quote) {
            let all = &self.offsets[piece];
            let from = all.partition_point(|&at| at < named).saturating_sub(MAX_PLACES / 2);
            let near =
                all[from.min(all.len().saturating_sub(MAX_PLACES))..].iter().take(MAX_PLACES);
            starts.extend(
                near.map(|at| {
                    self.nearest(at.saturating_sub(offset), |row| self.text.row(row).start)
                }),
            );
        }
        let mut close: Vec<_> =
            starts.into_iter().filter_map(|row| self.compare(quote, row)).collect();
        let fewest = close.iter().map(|&(slips, _)| slips).min().filter(|&slips| slips > 0)?;
        close.retain(|&(slips, _)| slips == fewest);
        let covers = |hit: &QuoteHit| line.is_some_and(|line| hit.covers(line));
        let &(_, best) = close.iter().min_by_key(|(_, hit)| {
            (!covers(hit), hit.remoteness(line), !hit.is_changed, hit.distance(line))
        })?;
        let code = |hit: &QuoteHit| &self.text.text[hit.start..hit.end];
        (covers(&best) || close.iter().all(|(_, hit)| code(hit) == code(&best)))
            .then_some((fewest, best))
    }

    /// The row whose edge is nearest to `offset`.
    fn nearest(&self, offset: usize, edge: impl Fn(usize) -> usize) -> usize {
        let row = self.text.row_at(offset);
        let around = row.saturating_sub(1)..self.text.rows().min(row + 2);
        around.min_by_key(|&row| edge(row).abs_diff(offset)).unwrap_or(row)
    }

    fn compare(&self, quote: &str, row: usize) -> Option<(usize, QuoteHit)> {
        let first = self.text.row(row);
        let last = self
            .text
            .row(self.nearest(first.start + quote.len(), |row| self.text.row(row).end).max(row));
        let code = &self.text.text[first.start..last.end];
        let is_changed = self.document.is_changed(first.number..=last.number);
        if code.len().abs_diff(quote.len()) > allowed_slips(quote)
            || code.contains('\n')
            || (self.side == Side::Old && !is_changed)
        {
            return None;
        }
        let slips =
            slips(quote.as_bytes(), code.as_bytes()).filter(|&n| n <= allowed_slips(quote))?;
        let (start, end) = (first.start, last.end);
        Some((slips, QuoteHit { first: first.number, last: last.number, start, end, is_changed }))
    }
}

fn slips(a: &[u8], b: &[u8]) -> Option<usize> {
    let start = a.iter().zip(b).take_while(|(a, b)| a == b).count();
    let (a, b) = (&a[start..], &b[start..]);
    let end = a.iter().rev().zip(b.iter().rev()).take_while(|(a, b)| a == b).count();
    let (a, b) = (a[..a.len() - end].to_vec(), b[..b.len() - end].to_vec());
    (a.len() <= MAX_COMPARED).then(|| strsim::generic_levenshtein(&a, &b))
}
