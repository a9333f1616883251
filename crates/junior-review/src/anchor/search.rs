//! Finds many quotes in one pass over a file, and picks the best match of each.

use std::collections::HashMap;

use aho_corasick::{AhoCorasick, AhoCorasickKind};
use junior_change::Side;

use super::quote::QuoteReading;
use super::squeezed::{SqueezedFile, is_word};
use crate::code::MaskedFile;

/// A match of a quote this long is accepted even if it ends inside a word or joins two lines.
const TELLING_BYTES: usize = 24;

/// Bounds the work on a file such as `aaaa…`, where every quote matches everywhere.
const MAX_MATCHES_PER_BYTE: usize = 4;

/// A model that miscounts is rarely further off than this many lines.
const NEAR_LINES: u32 = 20;
/// Near the named line, an unchanged line counts as this much further away than a changed one.
const UNCHANGED_PENALTY: u32 = 2;
/// How many matches on each side of a named line are considered.
const NEAREST: usize = 2;

/// One place where a quote matches.
#[derive(Debug, Clone, Copy)]
pub(super) struct QuoteHit {
    pub(super) first: u32,
    pub(super) last: u32,
    /// In the squeezed text.
    pub(super) start: usize,
    pub(super) end: usize,
    pub(super) is_changed: bool,
}

impl QuoteHit {
    pub(super) fn covers(&self, line: u32) -> bool {
        (self.first..=self.last).contains(&line)
    }

    pub(super) fn distance(&self, line: Option<u32>) -> u32 {
        self.first.abs_diff(line.unwrap_or(0))
    }

    /// The distance in lines from the line that the model named, or `u32::MAX` beyond `NEAR_LINES`.
    /// A nearby match therefore beats an identical distant one, even if that is on a changed line.
    pub(super) fn remoteness(&self, line: Option<u32>) -> u32 {
        match line.map(|line| self.first.saturating_sub(line).max(line.saturating_sub(self.last))) {
            Some(gap @ ..=NEAR_LINES) => gap + if self.is_changed { 0 } else { UNCHANGED_PENALTY },
            _ => u32::MAX,
        }
    }
}

/// Each quote's matches in line order, in tiers: changed lines before unchanged ones, and whole
/// lines before parts of lines.
pub(super) struct QuoteHits(HashMap<String, [Vec<QuoteHit>; 4]>);

impl QuoteHits {
    pub(super) fn of<'a>(
        squeezed: &SqueezedFile,
        document: &MaskedFile,
        side: Side,
        quotes: impl Iterator<Item = &'a str>,
        named_lines: &[u32],
    ) -> Self {
        let mut quotes: Vec<_> = quotes.collect();
        quotes.sort_unstable();
        quotes.dedup();
        let mut tiers = vec![<[Vec<QuoteHit>; 4]>::default(); quotes.len()];
        let text = &squeezed.text;
        each_match(text, &quotes, |index, start| {
            let (quote, end) = (quotes[index], start + quotes[index].len());
            let splits_word =
                |at: usize| text[..at].ends_with(is_word) && text[at..].starts_with(is_word);
            if splits_word(start) || (splits_word(end) && quote.len() < TELLING_BYTES) {
                return;
            }
            let (first, last) = {
                let first = squeezed.row(squeezed.row_at(start));
                (
                    first,
                    if end <= first.end { first } else { squeezed.row(squeezed.row_at(end - 1)) },
                )
            };
            let is_changed = document.is_changed(first.number..=last.number);
            // An unchanged line is also on the new side, and is matched there.
            if side == Side::Old && !is_changed {
                return;
            }
            let is_whole = first.start == start && last.end == end;
            let tier = &mut tiers[index][usize::from(!is_changed) * 2 + usize::from(!is_whole)];
            if tier.last().is_none_or(|hit| hit.first != first.number) {
                tier.push(QuoteHit {
                    first: first.number,
                    last: last.number,
                    start,
                    end,
                    is_changed,
                });
                thin_out(tier, NEAREST, named_lines, |hit| hit.first);
            }
        });
        Self(quotes.into_iter().map(str::to_owned).zip(tiers).collect())
    }

    /// Picks the match on the named line, or else one near it, or else the nearest of the best
    /// tier.
    pub(super) fn best(&self, reading: &QuoteReading, line: Option<u32>) -> Option<QuoteHit> {
        let tiers = self.0.get(&reading.text)?;
        let may_join_lines = !reading.is_one_line || reading.text.len() >= TELLING_BYTES;
        let near = tiers.iter().enumerate().flat_map(|(tier, hits)| {
            let next = hits.partition_point(|hit| hit.first <= line.unwrap_or(0));
            hits[next.saturating_sub(NEAREST)..hits.len().min(next + NEAREST)]
                .iter()
                .map(move |hit| (tier, *hit))
        });
        let covers = |hit: &QuoteHit| line.is_some_and(|line| hit.covers(line));
        let (_, best) = near
            .filter(|(_, hit)| may_join_lines || hit.first == hit.last)
            .min_by_key(|(tier, hit)| {
                // A nearby match of a whole line beats a nearer match of part of a line.
                let remoteness =
                    hit.remoteness(line).saturating_add(if tier % 2 == 0 { 0 } else { NEAR_LINES });
                (line != Some(hit.first), !covers(hit), remoteness, *tier, hit.distance(line))
            })?;
        let is_only = tiers.iter().map(Vec::len).sum::<usize>() == 1;
        (covers(&best) || is_only || !reading.is_slight()).then_some(best)
    }
}

/// Call after each push to a sorted list, to keep only the `keep` items on each side of every named
/// position. A quote such as `1,0` may match on millions of lines.
pub(super) fn thin_out<T, P: Ord>(
    list: &mut Vec<T>,
    keep: usize,
    named: &[P],
    position: impl Fn(&T) -> P,
) {
    let Some(from) = list.len().checked_sub(2 * keep + 1).filter(|&from| from > 0) else { return };
    let (start, end) = (position(&list[from]), position(&list[list.len() - 1]));
    if named.get(named.partition_point(|at| *at < start)).is_none_or(|at| *at > end) {
        list.remove(from + keep);
    }
}

/// Calls back with the index and offset of every match of every pattern, overlapping ones too.
pub(super) fn each_match(
    text: &str,
    patterns: &[impl AsRef<[u8]>],
    mut found: impl FnMut(usize, usize),
) {
    if patterns.is_empty() {
        return;
    }
    let mut builder = AhoCorasick::builder();
    let Ok(searcher) = builder.kind(Some(AhoCorasickKind::ContiguousNFA)).build(patterns) else {
        return;
    };
    let most = (text.len() * MAX_MATCHES_PER_BYTE).max(1 << 20);
    for hit in searcher.find_overlapping_iter(text).take(most) {
        found(hit.pattern().as_usize(), hit.start());
    }
}
