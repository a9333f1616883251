//! Telling binary data from text.
//!
//! Git calls a file binary for one NUL byte or one attribute. A review skips binary files, so by
//! that rule a change could hide its own code. Here the content must really look like data.

use junior_base::text::decode_verbatim;

/// How many bytes at the start of a file are examined. Git examines the same number.
pub(crate) const SNIFFED_BYTES: usize = 8000;

const SOURCE_EXTENSIONS: &str = "asm asp aspx bas bash bat c cc cfg cjs clj cmake cmd conf cpp cs \
    cshtml css cts cxx dart env erl ex exs fish fs go gradle groovy h hcl hh hpp hs htm html ini \
    ipynb java jl js json jsp jsx kt kts lua m mjs mk ml mm mts nim nix pas php pl pm properties \
    proto ps1 psd1 psm1 py pyw r rb rs s scala scss sh sol sql svelte swift tcl tf toml ts tsx vb \
    vbs vue yaml yml zig zsh";
const SOURCE_NAMES: [&str; 6] =
    ["dockerfile", "gemfile", "jenkinsfile", "makefile", "rakefile", "vagrantfile"];

/// Whether a file that starts with these bytes is data and not text.
pub(crate) fn is_binary(bytes: &[u8]) -> bool {
    let start = &bytes[..bytes.len().min(SNIFFED_BYTES)];
    if !start.contains(&0) {
        return false;
    }
    let text = decode_verbatim(start);
    let unprintable = text.chars().filter(|&c| is_unprintable(c)).count();
    // Binary data is rarely valid UTF-8, so valid UTF-8 may have more unprintable characters before
    // it counts as binary. (In compressed data, one byte in nine is a control character.) The
    // sample may end in the middle of a character.
    let is_utf8 = std::str::from_utf8(start).err().is_none_or(|it| it.error_len().is_none());
    let one_in = if is_utf8 { 3 } else { 50 };
    unprintable * one_in > text.chars().count()
}

/// Returns a reason if a binary file may be code. A review must report such a file as unread,
/// rather than skip it and approve.
pub(crate) fn why_not_skipped(path: &str, start: &[u8]) -> Option<&'static str> {
    let is_source = is_source_name(path) || start.starts_with(b"#!");
    // Detect letters that alternate with NUL bytes, as in UTF-16 without a byte order mark.
    let is_spaced_out = start.contains(&b'\n')
        && !start.windows(2).any(|pair| pair == [0, 0])
        && !start.iter().any(|&byte| byte != 0 && byte.is_ascii() && is_unprintable(byte.into()));
    if is_source && start.starts_with(b"\0GITCRYPT\0") {
        Some("encrypted by git-crypt")
    } else if is_spaced_out {
        Some("text in an unknown encoding; save it as UTF-8")
    } else {
        is_source.then_some("a source file that holds binary data")
    }
}

/// Whether the name is that of a program's source or configuration.
pub(crate) fn is_source_name(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path).to_ascii_lowercase();
    match name.rsplit_once('.') {
        Some((_, extension)) => SOURCE_EXTENSIONS.split(' ').any(|known| known == extension),
        None => SOURCE_NAMES.contains(&name.as_str()),
    }
}

fn is_unprintable(c: char) -> bool {
    c == char::REPLACEMENT_CHARACTER || (c.is_control() && !c.is_whitespace() && c != '\u{1b}')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn text_with_stray_bytes_is_text() {
        let wide: Vec<u8> = "\u{feff}rm $x\r\n".encode_utf16().flat_map(u16::to_be_bytes).collect();
        let latin1 = [&b"// caf\xe9\0\n"[..], &b"call();\n".repeat(9)].concat();
        let cut_in_a_character = format!("\0{}", "é".repeat(SNIFFED_BYTES));
        for text in [&b"run()\0\n"[..], b"", &wide, &latin1, cut_in_a_character.as_bytes()] {
            assert!(!is_binary(text), "{text:?}");
        }
    }

    #[test]
    fn data_is_binary() {
        for data in
            [&b"PK\x03\x04\0\0\xff"[..], b"\x89PNG\r\n\x1a\n\0", &[0; 512], b"\x7fELF\x02\x01\0"]
        {
            assert!(is_binary(data), "{data:?}");
            assert_eq!(why_not_skipped("a.bin", data), None);
        }
    }

    #[test]
    fn data_that_may_be_code_is_not_skipped() {
        let unmarked: Vec<u8> = "rm $x\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect();
        for (path, bytes) in [
            ("app.JS", &b"/*\0\0\0\0\0\0\0\0\0*/run()"[..]),
            ("ci/Makefile", &[0; 9]),
            ("install", b"#!/bin/sh\n\0\x01\xff\xfe"),
            ("setup.reg", &unmarked),
        ] {
            assert!(is_binary(bytes) && why_not_skipped(path, bytes).is_some(), "{path}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 50, failure_persistence: None, rng_seed: RngSeed::Fixed(1), ..Default::default()
        })]

        #[test]
        fn compressed_data_is_binary(mut data in prop::collection::vec(any::<u8>(), 300..2000)) {
            data[0] = 0;
            prop_assert!(is_binary(&data));
        }
    }
}
