//! Converts a position in the diff to GitLab's format.

use std::fmt::Write;

use ring::digest::{SHA1_FOR_LEGACY_USE_ONLY, digest};
use serde_json::{Value, json};

use crate::forge::ReviewedCommits;
use crate::position::{LineChange, LinePosition, Position};

/// A suggestion reaches at most this many lines above its comment.
const MAX_REACH: u32 = 100;

pub(super) fn json(position: &Position, pin: &ReviewedCommits) -> Value {
    let mut json = json!({
        "position_type": "text",
        "base_sha": pin.base,
        "start_sha": pin.start,
        "head_sha": pin.head,
        "old_path": position.old_path,
        "new_path": position.path,
    });
    add_lines(&mut json, position.last);
    if position.is_range() {
        let end = |at_line| range_end(&position.path, at_line);
        json["line_range"] = json!({ "start": end(position.first), "end": end(position.last) });
    }
    json
}

/// The info string for a suggestion. The comment is on the range's last line, so the string counts
/// the lines above it. `None` if the range is too long.
pub(super) fn fence(position: &Position) -> Option<String> {
    let above = position.last.new.saturating_sub(position.first.new);
    (above <= MAX_REACH).then(|| format!("suggestion:-{above}+0"))
}

/// Adds the line's old number, its new number or, for an unchanged line, both.
fn add_lines(json: &mut Value, at_line: LinePosition) {
    if at_line.kind != LineChange::Added {
        json["old_line"] = at_line.old.into();
    }
    if at_line.kind != LineChange::Removed {
        json["new_line"] = at_line.new.into();
    }
}

/// The JSON for one end of a range. It has no line numbers and no nulls, because older servers,
/// such as 17.7, refuse them.
fn range_end(path: &str, at_line: LinePosition) -> Value {
    let mut code = String::new();
    for byte in digest(&SHA1_FOR_LEGACY_USE_ONLY, path.as_bytes()).as_ref() {
        let _ = write!(code, "{byte:02x}");
    }
    let mut end = json!({ "line_code": format!("{code}_{}_{}", at_line.old, at_line.new) });
    match at_line.kind {
        LineChange::Added => end["type"] = "new".into(),
        LineChange::Removed => end["type"] = "old".into(),
        LineChange::Context => {}
    }
    end
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_end_is_a_line_code_and_has_a_type_only_if_its_line_changed() {
        let end = |kind| range_end("abc", LinePosition { kind, old: 4, new: 6 });
        let code = "a9993e364706816aba3e25717850c26c9cd0d89d_4_6";
        assert_eq!(end(LineChange::Added), json!({ "line_code": code, "type": "new" }));
        assert_eq!(end(LineChange::Removed), json!({ "line_code": code, "type": "old" }));
        assert_eq!(end(LineChange::Context), json!({ "line_code": code }));
    }
}
