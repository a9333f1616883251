//! Finds private keys, which span many lines, in a file, a diff, a string or a numbered listing.
//!
//! Only the Base64 is masked. The `BEGIN` and `END` lines (the "armour"), diff markers, quotes and
//! escapes are kept.

use std::ops::Range;

use super::words::is_wordy;
use super::{Secret, run_end, starts_word};

/// `Y---` and `Y BL` (of `KEY BLOCK`) are in a key's armour. The others begin a key's Base64.
pub(super) const CUES: &[&str] = &["Y---", "Y BL", "MII", OPENSSH];

const OPENSSH: &str = "b3BlbnNzaC1rZXktdjE";

/// The most bytes between two lines of one key, which allows for PEM headers or a hunk header.
const MAX_GAP: usize = 300;

pub(super) fn find(text: &[u8], at: usize, found: &mut Vec<Secret>) -> usize {
    let rest = &text[at..];
    // In DER, a private key opens with a version of zero, which a certificate does not.
    let is_der = rest.starts_with(b"MII") && rest.get(6..9) == Some(b"IBA");
    if (is_der || rest.starts_with(OPENSSH.as_bytes())) && starts_word(text, at) {
        return forwards(text, at, found);
    }
    let tails = [&b"Y-----"[..], b"Y BLOCK-----"];
    let Some(tail) = tails.iter().find(|tail| rest.starts_with(tail)) else { return at };
    if !text[..at].ends_with(b"PRIVATE KE") {
        return at;
    }
    let label = text[..at].iter().rev().take(48).take_while(|&&byte| byte != b'-').count();
    if text[at - label..].starts_with(b"BEGIN ") {
        return forwards(text, at + tail.len(), found);
    }
    if text[at - label..].starts_with(b"END ") {
        backwards(text, at - label, found);
    }
    at
}

/// Hides the key that follows `start`, and returns where it ends.
fn forwards(text: &[u8], start: usize, found: &mut Vec<Secret>) -> usize {
    let (mut at, mut key_end) = (start, start);
    let mut follows_key = false;
    while at < text.len() && at - key_end <= MAX_GAP && !is_armour(&text[at..]) {
        let Some(run) = run_at(text, at) else {
            at += if text[at] == b'\\' && text.get(at + 1) != Some(&b'/') { 2 } else { 1 };
            continue;
        };
        at = run.end;
        if text[run.clone()].iter().all(u8::is_ascii_digit) {
            continue;
        }
        let is_key = is_key_material(&text[run.clone()]);
        if is_key || (follows_key && ends_line(&text[at..])) {
            key_end = at;
            found.push(Secret { span: run, kind: "private-key" });
        }
        follows_key = is_key;
    }
    key_end
}

/// Hides the lines above the closing armour, for a hunk that begins inside a key.
fn backwards(text: &[u8], armour: usize, found: &mut Vec<Secret>) {
    let line_start = |end: usize| {
        let length = text[..end].iter().rev().take(MAX_GAP).position(|&byte| byte == b'\n');
        length.map(|length| end - length).or((end < MAX_GAP).then_some(0))
    };
    let Some(mut start) = line_start(armour) else { return };
    let (mut top, mut short_lines) = (None, 0);
    while let Some(above) = start.checked_sub(1).and_then(line_start) {
        let line = &text[above..start];
        start = above;
        let mut words = line.split(|&byte| !is_base64(byte));
        if memchr::memmem::find(line, b"-----").is_some() {
            break;
        } else if words.any(|word| word.len() >= 40 && is_key_material(word)) {
            (top, short_lines) = (Some(above), 0);
        } else if short_lines == 2 {
            break;
        } else {
            short_lines += 1;
        }
    }
    if let Some(top) = top {
        forwards(text, top, found);
    }
}

/// The Base64 at `at`. A `+` that opens a line is taken for a diff's marker.
fn run_at(text: &[u8], at: usize) -> Option<Range<usize>> {
    if !is_base64(text[at]) || (text[at] == b'+' && (at == 0 || text[at - 1] == b'\n')) {
        return None;
    }
    let end = run_end(text, at, is_base64);
    let end = run_end(text, end, |byte| byte == b'=');
    text[at..end].iter().any(u8::is_ascii_alphanumeric).then_some(at..end)
}

fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

/// Whether a run of characters looks like a key's Base64, which is two fifths capitals and has no
/// words, unlike a name such as `PKCS8EncodedKeySpec`.
fn is_key_material(run: &[u8]) -> bool {
    let capitals = run.iter().filter(|byte| byte.is_ascii_uppercase()).count();
    match run.len() {
        0..16 => false,
        16..40 => capitals * 4 >= run.len() && !is_wordy(run),
        40..60 => capitals * 8 >= run.len() && (run.starts_with(b"MII") || !is_wordy(run)),
        _ => true,
    }
}

fn is_armour(text: &[u8]) -> bool {
    text.starts_with(b"-----END") || text.starts_with(b"-----BEGIN")
}

/// Whether only punctuation is left of the line, as after a key's short last line.
fn ends_line(rest: &[u8]) -> bool {
    let gap = rest.iter().take(8).take_while(|byte| b" \t\"'`+,;.)".contains(byte)).count();
    matches!(rest.get(gap), None | Some(b'\r' | b'\n' | b'\\')) || is_armour(&rest[gap..])
}
