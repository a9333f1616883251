//! Converts a file's bytes to the text that a review shows.
//!
//! Line N of that text is always line N of the file, so a finding's line needs no translation.

mod binary;
pub(crate) mod notebook;

use std::borrow::Cow;
use std::ops::RangeInclusive;

use junior_base::text::decode_verbatim;

pub(crate) use self::binary::{SNIFFED_BYTES, is_binary, is_source_name, why_not_skipped};

/// The text that a reviewer reads: the file decoded, or a notebook's cells.
pub(crate) fn text<'a>(path: &str, bytes: &'a [u8]) -> Cow<'a, str> {
    let text = decode_verbatim(bytes);
    notebook::cells(path, &text).map_or(text, |cells| notebook::aligned(&cells).into())
}

/// Whether part of a diff or file can be shown without decoding the file again. That is so if it
/// has no NUL, no U+FEFF (which decoding drops) and no U+FFFD (which marks bytes that were not
/// UTF-8).
pub(crate) fn needs_no_decoding(text: &str) -> bool {
    let bytes = text.as_bytes();
    !memchr::memchr2_iter(0, 0xEF, bytes)
        .any(|at| text[at..].starts_with(['\0', '\u{feff}', '\u{fffd}']))
}

/// Returns the text to write over `lines` of a file so that they read as `replacement`.
///
/// Forges and editors write a replacement as UTF-8. This therefore returns `None` if the file
/// stores those lines in another form, or if the write would mix UTF-8 into another encoding.
pub(crate) fn storable_replacement(
    path: &str,
    bytes: &[u8],
    lines: RangeInclusive<u32>,
    replacement: &str,
) -> Option<String> {
    let fits = replacement.is_ascii() || std::str::from_utf8(bytes).is_ok();
    if !fits || notebook::is_notebook(path) {
        return None;
    }
    let (above, count) = (lines.start().saturating_sub(1) as usize, lines.count());
    let stored = bytes.split_inclusive(|&byte| byte == b'\n').skip(above).take(count);
    let stored = String::from_utf8(stored.flatten().copied().collect()).ok()?;
    let shown: String = text(path, bytes).split_inclusive('\n').skip(above).take(count).collect();
    // Keep any byte order mark, which decoding dropped from the start of the file.
    let dropped = stored.strip_suffix(&shown)?;
    Some(format!("{dropped}{}", replacement.strip_prefix(dropped).unwrap_or(replacement)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_replacement_is_offered_only_where_it_can_be_written_as_it_is() {
        let gbk = encoding_rs::GBK.encode("puts(\"余额不足\");\nexit(0);\n").0;
        let marked = "\u{feff}a()\nb()\n";
        let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (bytes, line, replacement, expected) in [
            ("é()\n".as_bytes(), 1, "à()", Some("à()")),
            (&gbk, 2, "exit(1);", Some("exit(1);")),
            (&gbk, 2, "exit(1); // 失败", None),
            (&gbk, 1, "perror(\"余额不足\");", None),
            (&wide, 1, "c()", None),
            (&wide, 2, "c()", None),
            (marked.as_bytes(), 1, "c()", Some("\u{feff}c()")),
            (marked.as_bytes(), 2, "c()", Some("c()")),
        ] {
            let stored = storable_replacement("a.c", bytes, line..=line, replacement);
            assert_eq!(stored.as_deref(), expected, "{replacement}");
        }
        assert_eq!(storable_replacement("a.ipynb", b"{}\n", 1..=1, "x"), None);
    }
}
