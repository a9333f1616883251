//! Text helpers: decoding files, making untrusted text safe to print, and formatting messages.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};

/// A whole file as text, in the encoding that `chardetng` finds for it. Line endings stay as they
/// are. This is the only place where a file's bytes become text.
pub fn decode_verbatim(bytes: &[u8]) -> Cow<'_, str> {
    let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
    detector.feed(bytes, true);
    detector.guess(None, Utf8Detection::Allow).decode(bytes).0
}

/// As [`decode_verbatim`], with every line ending made `\n`: for settings, prompts and the like.
pub fn decode(bytes: &[u8]) -> String {
    let text = decode_verbatim(bytes);
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n") } else { text.into() }
}

/// Makes text safe for a terminal by escaping control characters and bidirectional overrides. Line
/// feeds and tabs are kept.
pub fn printable(text: &str) -> Cow<'_, str> {
    if is_printable(text) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if is_unprintable(c) {
            shown.extend(c.escape_default());
        } else {
            shown.push(c);
        }
    }
    Cow::Owned(shown)
}

pub fn is_printable(text: &str) -> bool {
    // `fold` has no early exit, unlike `all`, so the compiler can vectorise this loop.
    let is_plain = |byte: u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
    text.bytes().fold(true, |all, byte| all & is_plain(byte)) || !text.contains(is_unprintable)
}

pub fn is_unprintable(c: char) -> bool {
    (c.is_control() && c != '\n' && c != '\t')
        || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Shortens text to one printable line of at most `limit` characters, so that a message can quote
/// it.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut characters = text.split_whitespace().flat_map(|word| " ".chars().chain(word.chars()));
    let mut line: String = characters.by_ref().skip(1).take(limit).collect();
    if characters.next().is_some() {
        line.pop();
        line.push('…');
    }
    printable(&line).into_owned()
}

/// Returns the candidate that `word` is most likely a misspelling of, if any is close enough.
pub fn nearest<'a>(word: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let word: String = word.to_lowercase().chars().take(200).collect();
    let allowed = (word.chars().count() / 3).max(1) + 1;
    candidates
        .into_iter()
        .map(|candidate| (strsim::osa_distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|&(distance, candidate)| distance <= allowed && distance < candidate.len())
        .min_by_key(|&(distance, _)| distance)
        .map(|(_, candidate)| candidate)
}

/// Formats a count with its noun, as in "1 file" or "2 files". The plural must be formed with `s`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{} {noun}{}", grouped(count as u64), if count == 1 { "" } else { "s" })
}

/// A number with a comma between thousands.
pub fn grouped(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", grouped(number / 1000), number % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_way_of_saving_reads_the_same() {
        let marked = "\u{feff}prompt: Vérifie les accès.\r\n";
        let little: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        let big: Vec<u8> = marked.encode_utf16().flat_map(u16::to_be_bytes).collect();
        for saved in [
            "prompt: Vérifie les accès.\n".as_bytes(),
            marked.as_bytes(),
            b"prompt: V\xe9rifie les acc\xe8s.\r",
            &little,
            &big,
        ] {
            assert_eq!(decode(saved), "prompt: Vérifie les accès.\n", "{saved:?}");
        }
    }

    #[test]
    fn source_in_an_older_encoding_is_read_as_what_it_says() {
        for (encoding, source) in [
            (encoding_rs::GBK, "puts(\"余额不足\");\r\n"),
            (encoding_rs::SHIFT_JIS, "// 残高を表示する\n"),
            (encoding_rs::EUC_KR, "// 잔액이 부족합니다\n"),
            (encoding_rs::WINDOWS_1251, "// Недостаточно средств\n"),
            (encoding_rs::WINDOWS_1252, "// “Gebühr” in €\n"),
        ] {
            assert_eq!(decode_verbatim(&encoding.encode(source).0), source);
        }
    }

    #[test]
    fn escape_codes_are_spelt_out() {
        assert_eq!(printable("a\u{1b}[2J\u{202e}\r\n\tb"), "a\\u{1b}[2J\\u{202e}\n\tb");
    }

    #[test]
    fn an_excerpt_is_one_short_line() {
        assert_eq!(excerpt(" one\n two ", 7), "one two");
        assert_eq!(excerpt("one two three", 7), "one tw…");
    }

    #[test]
    fn a_slip_finds_its_word() {
        assert_eq!(nearest("mian", ["master", "main"]), Some("main"));
        assert_eq!(nearest("release", ["master", "main"]), None);
    }

    #[test]
    fn numbers_are_grouped() {
        assert_eq!(counted(1, "file"), "1 file");
        assert_eq!(counted(1_200_034, "file"), "1,200,034 files");
    }
}
