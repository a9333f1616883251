//! Replaces secrets in text with masks such as `[masked:password]`, and keeps every line.
//!
//! A secret is recognised by its shape (`tokens`, `private_keys`), by its name (`assignments`) or
//! by its place (`logins`). Its value is then masked wherever else it appears (`known`).
//!
//! This runs over the whole diff on every run, so there is nothing to build at start-up: one pass
//! looks up each four bytes in a table made at compile time, and a rule runs only on a hit.

mod assignments;
mod known;
mod literals;
mod logins;
mod names;
mod private_keys;
#[cfg(test)]
mod tests;
mod tokens;
mod values;
mod words;

use std::borrow::Cow;
use std::ops::Range;

pub use known::KnownSecrets;

/// How every mask begins. The kind and `]` follow.
const MARK: &str = "[masked:";

/// Masking one secret can reveal the start of another that touches it, so masking is repeated.
const MAX_ROUNDS: usize = 4;

/// A value that is not a secret may contain one, so it is scanned again if it is at most this long.
/// The limit keeps the scan linear.
const MAX_REREAD_BYTES: usize = 256;

const BLOCK_BYTES: usize = 8;
const SLOT_BITS: u32 = 16;

/// Replaces each secret with a mask such as `[masked:github-token]`. Diff markers stay.
pub fn mask(text: &str) -> Cow<'_, str> {
    let mut masked = Cow::Borrowed(text);
    for _ in 0..MAX_ROUNDS {
        let secrets = find(&masked);
        if secrets.is_empty() {
            break;
        }
        let known = KnownSecrets::of_found(&masked, &secrets);
        masked = Cow::Owned(known.hide_owned(cover(&masked, &secrets)));
    }
    masked
}

/// Masks these credentials, whatever their shape. One of under six bytes is left alone.
pub fn mask_known<'a>(text: &'a str, credentials: &[&str]) -> Cow<'a, str> {
    KnownSecrets::new(credentials, []).hide(text)
}

/// Masks secrets and escapes control characters, so that the text is safe to display.
pub(crate) fn safe(text: &str) -> String {
    junior_base::text::printable(&mask(text)).into_owned()
}

pub(crate) fn mask_in_place(text: &mut String) {
    if let Cow::Owned(masked) = mask(text) {
        *text = masked;
    }
}

pub fn has_mask(text: &str) -> bool {
    text.contains(MARK)
}

/// The parts of the text that are not masks.
pub(crate) fn between_masks(text: &str) -> impl Iterator<Item = &str> {
    let mut parts = text.split(MARK);
    let first = parts.next();
    first.into_iter().chain(parts.map(|part| part.split_once(']').map_or(part, |(_, rest)| rest)))
}

/// Where a secret is in a text, and what its mask calls it.
#[derive(Debug)]
struct Secret {
    span: Range<usize>,
    kind: &'static str,
}

/// The secrets in order, none overlapping another.
fn find(text: &str) -> Vec<Secret> {
    let mut scan = Scan { text: text.as_bytes(), found: Vec::new(), read_to: [0; FAMILIES.len()] };
    // Most blocks have no hit, and are passed over with one branch.
    let mut start = 0;
    while let Some(block) = scan.text[start..].first_chunk::<{ BLOCK_BYTES + 3 }>() {
        let four = |at: usize| *block[at..].first_chunk().expect("the block has three bytes more");
        if (0..BLOCK_BYTES).fold(0, |any, at| any | TRIGGERS[slot(four(at))]) != 0 {
            scan.try_hits(start);
        }
        start += BLOCK_BYTES;
    }
    scan.try_hits(start);
    let mut found = scan.found;
    // If two rules match one secret, prefer the specific kind, such as `github-token`.
    found.sort_by_key(|secret| (secret.span.start, matches!(secret.kind, "password" | "secret")));
    found.dedup_by(|next, kept| {
        let overlaps = next.span.start < kept.span.end;
        if overlaps {
            kept.span.end = kept.span.end.max(next.span.end);
        }
        overlaps
    });
    found
}

fn cover(text: &str, secrets: &[Secret]) -> String {
    let mut masked = String::with_capacity(text.len() + secrets.len() * 32);
    let mut copied = 0;
    for Secret { span, kind } in secrets {
        masked.extend([&text[copied..span.start], MARK, kind, "]"]);
        copied = span.end;
    }
    masked + &text[copied..]
}

/// The state of one search of a text for secrets.
struct Scan<'a> {
    text: &'a [u8],
    found: Vec<Secret>,
    /// How far each family has read. It does not start again before that, so the scan is linear.
    read_to: [usize; FAMILIES.len()],
}

/// The scanner of one family of rules. It examines the text at a trigger, appends the secrets that
/// it finds, and returns the offset up to which it has read.
type Family = fn(&[u8], usize, &mut Vec<Secret>) -> usize;

const FAMILIES: [Family; 4] = [tokens::find, assignments::find, private_keys::find, logins::find];

impl Scan<'_> {
    /// Runs the scanners whose triggers match in the block at `start`, which the end of the text may
    /// cut short.
    #[inline(never)]
    fn try_hits(&mut self, start: usize) {
        let text = self.text;
        for (four, at) in text[start..].windows(4).zip(start..start + BLOCK_BYTES) {
            let mut hits = TRIGGERS[slot([four[0], four[1], four[2], four[3]])];
            while hits != 0 {
                let family = hits.trailing_zeros() as usize;
                if at >= self.read_to[family] {
                    self.read_to[family] = FAMILIES[family](text, at, &mut self.found);
                }
                hits &= hits - 1;
            }
        }
    }
}

/// For each hash of four bytes, a bit for each family with a rule that starts so.
static TRIGGERS: [u8; 1 << SLOT_BITS] = {
    let mut table = [0; 1 << SLOT_BITS];
    let mut index = 0;
    while index < tokens::SHAPES.len() {
        add_trigger(&mut table, tokens::SHAPES[index].prefix, 1);
        index += 1;
    }
    index = 0;
    while index < names::CUES.len() {
        add_trigger(&mut table, names::CUES[index].0, 2);
        index += 1;
    }
    index = 0;
    while index < private_keys::CUES.len() {
        add_trigger(&mut table, private_keys::CUES[index], 4);
        index += 1;
    }
    index = 0;
    while index < logins::CUES.len() {
        add_trigger(&mut table, logins::CUES[index].0, 8);
        index += 1;
    }
    table
};

/// Adds the start of `cue` to the table. A three-byte cue is added with every possible fourth byte.
const fn add_trigger(table: &mut [u8], cue: &str, family: u8) {
    let cue = cue.as_bytes();
    let (mut fourth, last) = if cue.len() > 3 { (cue[3], cue[3]) } else { (0, 0x7F) };
    while fourth <= last {
        table[slot([cue[0], cue[1], cue[2], fourth])] |= family;
        fourth += 1;
    }
}

/// The hash of four bytes, with case folded. The last byte's top bit is left out too.
const fn slot(bytes: [u8; 4]) -> usize {
    let folded = u32::from_le_bytes(bytes) | 0xA020_2020;
    (folded.wrapping_mul(0x9E37_79B1) >> (32 - SLOT_BITS)) as usize
}

/// Where the run of bytes that `belongs` accepts, from `start` on, ends.
fn run_end(text: &[u8], start: usize, belongs: impl Fn(u8) -> bool) -> usize {
    start + text[start..].iter().take_while(|&&byte| belongs(byte)).count()
}

/// Whether a word begins at `at`. An escape such as `\n` or `%3D` ends the word before it.
fn starts_word(text: &[u8], at: usize) -> bool {
    match text[..at] {
        [] | [.., b'\\', b'n' | b'r' | b't'] | [.., b'%', b'2' | b'3', _] => true,
        [.., before] => !before.is_ascii_alphanumeric() || ends_with_escape_code(&text[..at]),
    }
}

/// Whether the text ends with a terminal code such as `ESC[1;31m`, whose last byte is a letter.
fn ends_with_escape_code(text: &[u8]) -> bool {
    const MAX_CODE_BYTES: usize = 24;
    let mut before = text.iter().rev().skip(1).take(MAX_CODE_BYTES);
    before.find(|byte| !matches!(byte, b'0'..=b'9' | b';')) == Some(&b'[')
        && before.next() == Some(&0x1b)
}
