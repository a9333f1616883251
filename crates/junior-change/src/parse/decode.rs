//! Decodes a diff's bytes to text. Each file in a diff may have a different encoding.

use junior_base::text::decode_verbatim;

use crate::content::needs_no_decoding;
use crate::path_bytes;

/// Decodes piped input. A diff is decoded file by file, and any other input as a single file.
pub fn decode_input(bytes: Vec<u8>) -> String {
    let starts: Vec<usize> = file_starts(&bytes).collect();
    if starts.is_empty() {
        return decode_verbatim(&bytes).into_owned();
    }
    let bytes = match String::from_utf8(bytes) {
        Ok(text) if needs_no_decoding(&text) => return text,
        Ok(text) => text.into_bytes(),
        Err(error) => error.into_bytes(),
    };
    let mut text = decode_verbatim(&bytes[..starts[0]]).into_owned();
    let ends = starts[1..].iter().copied().chain([bytes.len()]);
    for section in starts.iter().zip(ends).map(|(&start, end)| &bytes[start..end]) {
        let first_hunk = memchr::memmem::find(section, b"\n@@").map_or(section.len(), |at| at + 1);
        let (header, hunks) = section.split_at(first_hunk);
        text.push_str(&path_bytes::lines(header));
        push_hunks(&mut text, hunks);
    }
    text
}

/// Decodes the output of a diff command that junior ran. A content line that is not UTF-8 becomes
/// U+FFFD, which causes its file to be read again in full.
pub(super) fn decode_git_output(output: Vec<u8>) -> String {
    String::from_utf8(output).unwrap_or_else(|error| {
        let mut text = String::with_capacity(error.as_bytes().len());
        let mut is_header = false;
        for line in error.as_bytes().split_inclusive(|&byte| byte == b'\n') {
            is_header = line.starts_with(b"diff ") || (is_header && !line.starts_with(b"@@"));
            match std::str::from_utf8(line) {
                Ok(line) => text.push_str(line),
                Err(_) if is_header => text.push_str(&path_bytes::to_string(line)),
                Err(_) if line.starts_with(b"@@") => {
                    text.push_str(&String::from_utf8_lossy(line));
                }
                Err(_) => text.extend([char::from(line[0]), char::REPLACEMENT_CHARACTER, '\n']),
            }
        }
        text
    })
}

/// Where each line that can open a file's diff starts.
fn file_starts(bytes: &[u8]) -> impl Iterator<Item = usize> {
    let starts = std::iter::once(0).chain(memchr::memchr_iter(b'\n', bytes).map(|at| at + 1));
    starts.filter(|&start| {
        let rest = &bytes[start..];
        let next_line = || memchr::memchr(b'\n', rest).map_or(&[][..], |end| &rest[end + 1..]);
        rest.starts_with(b"diff -")
            || (rest.starts_with(b"--- ") && next_line().starts_with(b"+++ "))
    })
}

/// Decodes one file's hunks and appends them to `text`. The old and new sides are decoded
/// separately, because the change may convert the file to another encoding.
fn push_hunks(text: &mut String, hunks: &[u8]) {
    const OLD: usize = 0;
    const NEW: usize = 1;
    const OTHER: usize = 2;
    let lines = || {
        hunks.split_inclusive(|&byte| byte == b'\n').map(|line| match line {
            [b'-', rest @ ..] => ("-", &[OLD][..], rest),
            [b'+', rest @ ..] => ("+", &[NEW][..], rest),
            [b' ', rest @ ..] => (" ", &[OLD, NEW][..], rest),
            _ => ("", &[OTHER][..], line),
        })
    };
    let mut sides = [Vec::new(), Vec::new(), Vec::new()];
    for (_, places, content) in lines() {
        for &place in places {
            sides[place].extend_from_slice(content);
        }
    }
    let sides = sides.each_ref().map(|side| decode_verbatim(side));
    let mut sides = sides.each_ref().map(|side| side.split_inclusive('\n'));
    for (marker, places, _) in lines() {
        let content = places.iter().fold("", |_, &place| sides[place].next().unwrap_or_default());
        text.extend([marker, content, if content.ends_with('\n') { "" } else { "\n" }]);
    }
    // Decoding UTF-16 can give more lines than splitting the bytes did. Keep the extra ones.
    text.extend(sides[NEW].by_ref().flat_map(|line| ["+", line]));
}
