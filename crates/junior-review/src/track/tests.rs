//! Tests of finding tracked lines again after edits.

use proptest::prelude::*;
use proptest::sample::Index;
use serde_json::json;

use super::*;
use crate::fixture::seeded;

/// Each character is a line.
fn text(lines: &str) -> String {
    lines.chars().flat_map(|line| [line, '\n']).collect()
}

fn follow(before: &str, (first, last): (u32, u32), after: &str) -> Option<(u32, u32)> {
    follow_text(&text(before), (first, last), &text(after))
}

fn follow_text(before: &str, (first, last): (u32, u32), after: &str) -> Option<(u32, u32)> {
    let stored = serde_json::to_string(&FileLines::new(before).fingerprint(first, last)).unwrap();
    FileLines::new(after).find(&serde_json::from_str(&stored).unwrap())
}

fn number(index: usize) -> u32 {
    u32::try_from(index + 1).unwrap()
}

#[test]
fn code_is_followed_when_it_moves() {
    assert_eq!(follow("abXYcd", (3, 4), "123abXYcd"), Some((6, 7)));
    assert_eq!(follow("abXcd", (3, 3), "abcXd"), Some((4, 4)));
    assert_eq!(follow("abXcd", (3, 3), "12X34"), Some((3, 3)));
}

#[test]
fn code_is_followed_through_edits_beside_it() {
    assert_eq!(follow("abXcd-efXgh", (3, 3), "ab12X34cd-efXgh"), Some((5, 5)));
    assert_eq!(follow("abXcd-efXgh", (3, 3), "ab12X34cd-efYgh"), Some((5, 5)));
    assert_eq!(follow("abXcd-abZcd", (3, 3), "ab1X2cd-abZcd"), Some((4, 4)));
    assert_eq!(follow("abcdXefgh-abcdXefgh", (5, 5), "abcd1X2efgh-abcdXefgh"), Some((6, 6)));
}

#[test]
fn code_is_followed_through_a_formatter() {
    let (flat, wrapped) = ("a\nf(x, y)\nb\n", "a\r\n\r\n  f(\r\n    x,\r\n    y,\r\n  )\r\nb");
    assert_eq!(follow_text(flat, (2, 2), wrapped), Some((3, 6)));
    assert_eq!(follow_text(wrapped, (3, 6), flat), Some((2, 2)));
    assert_eq!(follow_text(flat, (1, 1), "a\n"), Some((1, 1)));
    assert_eq!(follow_text("[\n'a'\n'b'\n]\n", (2, 3), "[\n'a',\n'b'\n]\n"), None);
}

#[test]
fn edited_code_is_not_found() {
    assert_eq!(follow("abcd", (2, 3), "abCd"), None);
    assert_eq!(follow("abcd", (2, 3), "ab"), None);
}

#[test]
fn a_twin_is_not_taken_for_edited_code() {
    assert_eq!(follow("abXcd-abXce", (3, 3), "abZcd-abXce"), None);
    assert_eq!(follow("abXcd-abXce", (9, 9), "1abZcd-abXce"), Some((10, 10)));
    assert_eq!(follow("abXcd-efXgh", (3, 3), "abcd-efXgh"), None);
    // The twin arrives with the edit.
    assert_eq!(follow("abXcd", (3, 3), "abZcdX"), None);
    assert_eq!(follow("Xab", (1, 1), "ZabX"), None);
    assert_eq!(follow("abXcd-efXgh", (3, 3), "abZcd-efXgh-X"), None);
}

#[test]
fn the_stored_form_is_fixed() {
    let print = FileLines::new(&text("abXcd-X")).fingerprint(3, 3).unwrap();
    insta::assert_snapshot!(serde_json::to_string(&print).unwrap(), @r#"{"l":3,"n":1,"f":3708558887,"c":2043164739,"a":774456541,"b":873918005,"k":2,"i":0,"x":{"a":[51945,52512,0,0],"b":[51806,50559,48180,49963],"w":[1,88],"t":2}}"#);
}

#[test]
fn a_fingerprint_of_0_3_0_is_found_as_it_was() {
    let print = FileLines::new(&text("abXcdXef")).fingerprint(6, 6).unwrap();
    let mut stored = serde_json::to_value(print).unwrap();
    stored.as_object_mut().unwrap().remove("x").unwrap();
    let print = serde_json::from_value(stored).unwrap();
    let find = |lines| FileLines::new(&text(lines)).find(&print);
    assert_eq!(find("1abZcdXef"), Some((7, 7)));
    assert_eq!(find("abXcd1X2ef"), Some((7, 7)));
    assert_eq!(find("abXcdZef"), None);
    assert_eq!(FileLines::new("foo bar").fingerprint(1, 1).unwrap().first, 0xbf9c_f968);
}

#[test]
fn tracked_lines_of_0_3_0_are_found() {
    let stored =
        json!({"start": 2, "code": ["X"], "above": ["b", "a"], "below": ["c", "d"], "rival": 1});
    let tracked: TrackedLines = serde_json::from_value(stored).unwrap();
    let find = |lines| tracked.find(&FileLines::new(&text(lines)));
    assert_eq!(find("1abXcd-bXe"), Some(3..4));
    assert_eq!(find("abZcd-bXe"), None);
    assert_eq!(serde_json::from_value::<TrackedLines>(json!(tracked)).unwrap(), tracked);
}

#[test]
fn a_gap_is_followed() {
    let before = text("ab cd");
    let gap = TrackedLines::new(&before, &FileLines::new(&before), 2..2).unwrap();
    assert_eq!(gap.find(&FileLines::new(&text("1ab cd"))), Some(3..3));
    assert_eq!(gap.find(&FileLines::new(&text("12345"))), None);
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn tracked_lines_find_themselves(file in "[ab, )]{1,30}", start: Index, length in 0..4_usize) {
        let start = start.index(file.len());
        let (range, file) = (start..(start + length).min(file.len()), text(&file));
        let lines = FileLines::new(&file);
        prop_assert_eq!(TrackedLines::new(&file, &lines, range.clone()).unwrap().find(&lines), Some(range));
    }

    #[test]
    fn new_lines_directly_beside_code_only_shift_it(
        file in "[abc]{1,30}", pick: Index, above in "[xy]{0,5}", below in "[xy]{0,5}",
    ) {
        let at = pick.index(file.len());
        let after = [&file[..at], &above, &file[at..=at], &below, &file[at + 1..]].concat();
        let moved = number(at + above.len());
        prop_assert_eq!(follow(&file, (number(at), number(at)), &after), Some((moved, moved)));
    }

    #[test]
    fn an_edited_line_is_never_found(file in "[abc]{1,30}", pick: Index, edit in "[xy]{1,3}") {
        let at = pick.index(file.len());
        let after = [&file[..at], &edit, &file[at + 1..]].concat();
        prop_assert_eq!(follow(&file, (number(at), number(at)), &after), None);
    }

    #[test]
    fn what_is_found_is_the_same_code(before in "[abc]{4,20}", after in "[abc]{0,20}") {
        if let Some((first, last)) = follow(&before, (2, 3), &after) {
            prop_assert_eq!(&after[first as usize - 1..last as usize], &before[1..3]);
        }
    }
}
