//! File names in a diff: quoting, prefixes and time stamps.

use std::borrow::Cow;
use std::fmt::Write;

use crate::path_bytes;

/// The longest pair of names that is parsed. Real names are shorter, and the limit bounds the cost
/// of trying a split at every space.
const MAX_PAIR_BYTES: usize = 16 << 10;

/// Extracts `NAME` from `a/NAME b/NAME` on a `diff --git` line. The prefixes may be anything, and
/// the name may contain spaces.
pub(super) fn shared_name(pair: &str) -> Option<String> {
    if pair.len() > MAX_PAIR_BYTES {
        return None;
    }
    pair.match_indices(' ').find_map(|(space, _)| {
        let (old, new) = (unquote(&pair[..space]), unquote(&pair[space + 1..]));
        common(&old, &new).map(str::to_owned)
    })
}

/// Returns the name if both sides are equal, or are equal after removing the first folder of each.
pub(super) fn common<'a>(old: &str, new: &'a str) -> Option<&'a str> {
    if old == new {
        return Some(new);
    }
    let (old, new) = (old.split_once('/')?.1, new.split_once('/')?.1);
    (old == new).then_some(new)
}

/// The name on a `---` or `+++` line; `None` where the file does not exist on that side.
pub(super) fn side_name(rest: &str) -> Option<String> {
    let (name, stamp) = rest.split_once('\t').unwrap_or_else(|| split_at_date(rest));
    // `diff -N` dates a missing file at the epoch, in local time.
    let is_epoch = ["1970-01-01 ", "1969-12-31 "].iter().any(|day| stamp.starts_with(day))
        && stamp.contains(":00.000000000");
    (name != "/dev/null" && !is_epoch && stamp != "(nonexistent)").then(|| unquote(name).into())
}

/// Splits a name from the time stamp after it when spaces separate them. Pasting turns the usual
/// tab into spaces.
fn split_at_date(rest: &str) -> (&str, &str) {
    let is_date = |text: &str| {
        let shape = b"0000-00-00 00:00";
        text.len() >= shape.len()
            && text.bytes().zip(shape).all(|(c, &s)| c == s || (s == b'0' && c.is_ascii_digit()))
    };
    let date = rest.match_indices(' ').map(|(at, _)| at + 1).find(|&at| is_date(&rest[at..]));
    date.map_or((rest.trim_end(), ""), |at| (rest[..at].trim_end(), &rest[at..]))
}

/// Removes empty, `.` and `..` components, so that the name cannot escape a folder that it is
/// joined to.
pub(super) fn confined(name: &str) -> String {
    let parts: Vec<_> = name.split('/').filter(|part| !matches!(*part, "" | "." | "..")).collect();
    parts.join("/")
}

/// Undoes the C-style quoting that git and GNU diff give to unusual names.
pub(super) fn unquote(name: &str) -> Cow<'_, str> {
    let Some(inner) = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')) else {
        return Cow::Borrowed(name);
    };
    let mut bytes = Vec::with_capacity(inner.len());
    let mut rest = inner.as_bytes();
    loop {
        let (byte, length) = match *rest {
            [] => return Cow::Owned(path_bytes::to_string(&bytes)),
            [b'\\', a @ b'0'..=b'3', b @ b'0'..=b'7', c @ b'0'..=b'7', ..] => {
                ((a - b'0') << 6 | (b - b'0') << 3 | (c - b'0'), 4)
            }
            [b'\\', letter, ..] => match b"abtnvfr".iter().zip(7..).find(|(l, _)| **l == letter) {
                Some((_, control)) => (control, 2),
                None => (letter, 2),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        rest = &rest[length..];
    }
}

/// `prefix` and `name` as git would write them.
pub(super) fn quote(prefix: &str, name: &str) -> String {
    if !name.contains(|c: char| c.is_ascii_control() || c == '"' || c == '\\') {
        return format!("{prefix}{name}");
    }
    let mut quoted = format!("\"{prefix}");
    for c in name.chars() {
        let _ = match c {
            '"' | '\\' => write!(quoted, "\\{c}"),
            '\t' | '\n' | '\r' => write!(quoted, "{}", c.escape_default()),
            _ if c.is_ascii_control() => write!(quoted, "\\{:03o}", u32::from(c)),
            _ => write!(quoted, "{c}"),
        };
    }
    quoted + "\""
}
