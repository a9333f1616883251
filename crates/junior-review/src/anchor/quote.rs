//! Lists the texts to search for when locating a quote: the quote as written, and the quote without
//! the fences, line numbers and diff markers that models add when they copy code.

use junior_change::Side;

use super::squeezed::squeeze;
use crate::mask::{KnownSecrets, between_masks, mask};

/// Only this many bytes of a quote are searched for, after its white space is removed.
const MAX_BYTES: usize = 8192;
/// Only this many bytes of a quote are read, before its white space is removed.
const MAX_WRITTEN_BYTES: usize = 8 * MAX_BYTES;

/// One way to read a quote: the text to look for in a squeezed file.
#[derive(Debug)]
pub(super) struct QuoteReading {
    /// The text after `squeeze`. It is never empty.
    pub(super) text: String,
    /// The side of the change to search, if the quote's diff markers show which.
    side: Option<Side>,
    pub(super) is_one_line: bool,
    /// Whether `text` covers the whole quote, and not just a part.
    pub(super) is_whole: bool,
}

impl QuoteReading {
    pub(super) fn suits(&self, side: Side) -> bool {
        self.side.is_none_or(|only| only == side)
    }

    /// Whether the text has too few letters and digits to identify a place, as with `}`.
    pub(super) fn is_slight(&self) -> bool {
        self.text.chars().filter(|c| c.is_alphanumeric()).nth(1).is_none()
    }
}

/// Returns each way to read `quote`, the most literal first.
pub(super) fn readings(quote: &str, secrets: &KnownSecrets) -> Vec<QuoteReading> {
    let is_uncut = quote.len() <= MAX_WRITTEN_BYTES;
    let quote = &quote[..quote.floor_char_boundary(MAX_WRITTEN_BYTES)];
    let mut readings: Vec<QuoteReading> = Vec::new();
    let mut add = |text: &str, side: Option<Side>, is_whole: bool| {
        let is_one_line = !text.trim().contains('\n');
        let mut text = squeeze(text);
        let is_whole = is_whole && is_uncut && text.len() <= MAX_BYTES;
        text.truncate(text.floor_char_boundary(MAX_BYTES));
        text.truncate(text.trim_end().len());
        let is_new =
            |old: &QuoteReading| old.text != text || old.side.is_some_and(|old| Some(old) != side);
        if !text.is_empty() && readings.iter().all(is_new) {
            readings.push(QuoteReading { text, side, is_one_line, is_whole });
        }
    };
    add(&mask(quote), None, true);
    let hidden = secrets.hide(quote);
    let masked = mask(&hidden);
    let quote = unfenced(&masked);
    add(quote, None, true);
    let quote = without_numbers(quote).unwrap_or_else(|| quote.to_owned());
    add(&quote, None, true);
    let has = |marker| quote.lines().any(|line| line.trim_start().starts_with(marker));
    let (adds, removes) = (has('+'), has('-'));
    if adds {
        add(&one_side(&quote, '+', '-'), Some(Side::New), true);
    }
    if removes {
        add(&one_side(&quote, '-', '+'), Some(Side::Old), true);
        add(&one_side(&quote, '-', '+'), None, !adds);
    }
    add(&quote.replace("\\n", "\n").replace("\\t", "\t").replace("\\\"", "\""), None, true);
    // If the quote has gaps (`...`), its first part of at least 8 bytes locates it.
    let unmarked = if adds { one_side(&quote, '+', '-') } else { quote };
    // A mask also counts as a gap: the secret may have been recognised in another file, and be
    // unmasked in this one.
    let parts = unmarked.split("...").flat_map(|part| part.split('…'));
    let mut parts = parts.flat_map(between_masks);
    if let Some(part) = parts.find(|part| part.trim().len() >= 8) {
        add(part.trim_end().trim_end_matches(['/', '#', '*']), None, false);
    }
    readings
}

/// The code inside a Markdown fence or span, or the text itself.
pub(crate) fn unfenced(text: &str) -> &str {
    let trimmed = text.trim();
    let ticks = trimmed.len() - trimmed.trim_start_matches('`').len();
    let Some(inner) = trimmed[ticks..].strip_suffix(&trimmed[..ticks]).filter(|_| ticks > 0) else {
        return text;
    };
    match inner.split_once('\n') {
        Some((_, code)) if ticks >= 3 => code,
        _ => inner,
    }
}

/// The lines without the numbers of a listing (`12: `, `12 | `, `12→`), if they all have one.
fn without_numbers(quote: &str) -> Option<String> {
    let strip = |line| {
        let line = str::trim_start(line);
        let rest = line.trim_start_matches(|c: char| c.is_ascii_digit());
        let code = rest.trim_start_matches(' ').strip_prefix([':', '|', '\t', '→', '│']);
        (rest.len() < line.len()).then(|| code.or_else(|| rest.strip_prefix(' ')))?
    };
    let lines = quote.lines().filter(|line| !line.trim().is_empty()).map(strip);
    lines.collect::<Option<Vec<_>>>().map(|lines| lines.join("\n"))
}

/// Extracts one side of a quoted diff: removes the lines that start with `dropped`, and the marker
/// from those that start with `kept`.
fn one_side(quote: &str, kept: char, dropped: char) -> String {
    let is_indented = !quote.lines().any(|line| line.starts_with(kept));
    let lines = quote.lines().map(|line| if is_indented { line.trim_start() } else { line });
    let lines = lines.filter(|line| !line.starts_with(dropped) && !line.starts_with("@@"));
    lines.flat_map(|line| [line.strip_prefix(kept).unwrap_or(line), "\n"]).collect()
}
