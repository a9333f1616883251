//! Finds the lines that a model's finding is about, by searching the file for the code that it
//! quotes. If the match is uncertain, the finding gets no line, because a wrong line misleads more
//! than a missing one.

mod quote;
mod search;
mod slips;
mod squeezed;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, HashMap};

use junior_change::Side;

use crate::Anchor;
use crate::code::{Code, MaskedFile};
use crate::compose::DIFF_FOLDER;
use quote::QuoteReading;
use search::{QuoteHit, QuoteHits};
use squeezed::SqueezedFile;

pub(crate) use quote::unfenced;
pub(crate) use squeezed::squeeze;

/// The path, line and quote that a model gave for a piece of code, not yet checked.
#[derive(Debug, Clone, Copy)]
pub(crate) struct ClaimedPlace<'a> {
    pub(crate) path: Option<&'a str>,
    pub(crate) line: Option<u32>,
    pub(crate) quote: Option<&'a str>,
}

/// The result of checking a `ClaimedPlace` against the code.
#[derive(Debug, Clone)]
pub(crate) struct AnchoredPlace {
    pub(crate) anchor: Anchor,
    /// The file's real name, where there is such a file.
    pub(crate) path: Option<String>,
    pub(crate) side: Side,
    /// The first and last line of the quote or, with no quote, the line that was named.
    pub(crate) lines: Option<(u32, u32)>,
    /// How many characters of those lines come before and after the quote, not counting white
    /// space. `None` if the quote's extent is too uncertain to apply a replacement.
    pub(crate) margins: Option<(usize, usize)>,
}

impl AnchoredPlace {
    const NOWHERE: Self =
        Self { anchor: Anchor::None, path: None, side: Side::New, lines: None, margins: None };
}

/// The real place of each claim. A file is searched once for all the quotes in it.
pub(crate) fn locate(code: &Code<'_>, claims: &[ClaimedPlace<'_>]) -> Vec<AnchoredPlace> {
    let mut resolved = HashMap::new();
    let mut by_file: BTreeMap<String, Vec<_>> = BTreeMap::new();
    for (index, &(mut claim)) in claims.iter().enumerate() {
        let Some(mut written) = claim.path else { continue };
        // An agent may name the diff that it read, whose line numbers are not the file's.
        if let Some(file) = file_of_diff(written) {
            (written, claim.line) = (file, None);
        }
        let path = resolved.entry(written).or_insert_with(|| code.resolve(written)).clone();
        let is_guess = path.is_none();
        if let Some(path) = path.or_else(|| code.ending_with(written)) {
            by_file.entry(path).or_default().push((index, is_guess, claim));
        }
    }
    let mut spots = vec![AnchoredPlace::NOWHERE; claims.len()];
    for (path, entries) in by_file {
        let claims: Vec<_> = entries.iter().map(|entry| entry.2).collect();
        for ((index, is_guess, _), spot) in entries.into_iter().zip(in_file(code, &path, &claims)) {
            if !is_guess || matches!(spot.anchor, Anchor::Confirmed | Anchor::Moved) {
                spots[index] = spot;
            }
        }
    }
    spots
}

fn file_of_diff(path: &str) -> Option<&str> {
    path.split_once(DIFF_FOLDER)?.1.strip_prefix('/')?.strip_suffix(".diff")
}

/// One quote being looked for, and the best match so far.
struct QuoteSearch {
    line: Option<u32>,
    readings: Vec<QuoteReading>,
    best: Option<RankedHit>,
}

/// A match of a quote on one side of the file, and how good it is.
#[derive(Clone, Copy)]
struct RankedHit {
    rank: HitRank,
    side: Side,
    hit: QuoteHit,
    margins: Option<(usize, usize)>,
}

/// Orders the matches of a quote. A lower rank is better, and the fields are compared in order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct HitRank {
    slips: usize,
    is_elsewhere: bool,
    is_far: bool,
    /// Which reading of the quote, the most literal first.
    reading: usize,
    is_unchanged: bool,
    side: Side,
}

fn in_file(code: &Code<'_>, path: &str, claims: &[ClaimedPlace<'_>]) -> Vec<AnchoredPlace> {
    let new = code.document(Side::New, path);
    let main_side = if new.is_some() { Side::New } else { Side::Old };
    let main = new.or_else(|| code.document(Side::Old, path));
    let search = |claim: &ClaimedPlace<'_>| {
        let readings = claim.quote.zip(main.as_ref());
        let readings = readings.map(|(quote, document)| quote::readings(quote, &document.secrets));
        QuoteSearch { line: claim.line, readings: readings.unwrap_or_default(), best: None }
    };
    let mut searches: Vec<_> = claims.iter().map(search).collect();

    let has_removals = code.diff(path).is_some_and(|diff| diff.removed > 0);
    let mut sides = Vec::new();
    for side in [Side::New, Side::Old] {
        let is_open = |search: &QuoteSearch| !search.readings.is_empty() && !search.is_settled();
        if (side == Side::New || has_removals)
            && searches.iter().any(is_open)
            && let Some(document) = code.document(side, path)
        {
            let text = SqueezedFile::new(&document);
            find_exactly(&text, &document, side, &mut searches);
            sides.push((side, document, text));
        }
    }
    for (side, document, text) in &sides {
        slips::find(text, document, *side, &mut searches);
    }

    let last_line = main.map_or(0, |document| document.last_line());
    let spot = |search: QuoteSearch| {
        let (anchor, side, lines, margins) = match (search.best, search.line) {
            (Some(RankedHit { side, hit, margins, .. }), line) => {
                let anchor =
                    if line == Some(hit.first) { Anchor::Confirmed } else { Anchor::Moved };
                (anchor, side, Some((hit.first, hit.last)), margins)
            }
            (None, Some(line)) if search.readings.is_empty() && (1..=last_line).contains(&line) => {
                (Anchor::Unchecked, main_side, Some((line, line)), None)
            }
            (None, _) => (Anchor::File, main_side, None, None),
        };
        AnchoredPlace { anchor, path: Some(path.to_owned()), side, lines, margins }
    };
    searches.into_iter().map(spot).collect()
}

fn find_exactly(
    text: &SqueezedFile,
    document: &MaskedFile,
    side: Side,
    searches: &mut [QuoteSearch],
) {
    let open = searches.iter().filter(|search| !search.is_settled());
    let wanted = open.flat_map(|search| &search.readings).filter(|reading| reading.suits(side));
    let hits = QuoteHits::of(
        text,
        document,
        side,
        wanted.map(|reading| reading.text.as_str()),
        &named_lines(searches),
    );
    for search in searches {
        for index in 0..search.readings.len() {
            let reading = &search.readings[index];
            if let Some(hit) = hits.best(reading, search.line).filter(|_| reading.suits(side)) {
                let margins = text.margins(&hit).filter(|_| reading.is_whole);
                search.offer(RankedHit {
                    rank: search.rank(0, index, side, &hit),
                    side,
                    hit,
                    margins,
                });
            }
        }
    }
}

/// The lines that the model named, in order, with 0 for none.
fn named_lines(searches: &[QuoteSearch]) -> Vec<u32> {
    let mut lines: Vec<_> = searches.iter().map(|search| search.line.unwrap_or(0)).collect();
    lines.sort_unstable();
    lines
}

impl QuoteSearch {
    /// Whether the quote has an exact match on the line that the model named.
    fn is_settled(&self) -> bool {
        self.best.is_some_and(|best| best.rank.slips == 0 && !best.rank.is_elsewhere)
    }

    fn rank(&self, slips: usize, reading: usize, side: Side, hit: &QuoteHit) -> HitRank {
        let is_elsewhere = !self.line.is_some_and(|line| hit.covers(line));
        let is_far = hit.remoteness(self.line) == u32::MAX;
        HitRank { slips, is_elsewhere, is_far, reading, is_unchanged: !hit.is_changed, side }
    }

    fn offer(&mut self, found: RankedHit) {
        if self.best.is_none_or(|best| found.rank < best.rank) {
            self.best = Some(found);
        }
    }
}
