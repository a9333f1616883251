//! Fuzzes the diff parser. Any bytes must be rejected, or parse to a consistent change whose text
//! parses to the same edits again.
#![no_main]

use std::collections::HashSet;

use junior_change::{Change, LineKind, parse_diff, parse_diff_bytes};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some(change) = parse_diff_bytes(bytes.to_vec()) else { return };
    for file in &change.files {
        let count =
            |wanted: fn(LineKind) -> bool| file.lines().filter(|line| wanted(line.kind)).count();
        assert!(!file.path.is_empty());
        assert_eq!(count(|kind| matches!(kind, LineKind::Added(_))), file.added as usize);
        assert_eq!(count(|kind| matches!(kind, LineKind::Removed(_))), file.removed as usize);
        for hunk in &file.hunks {
            let old = hunk.lines().filter(|line| !matches!(line.kind, LineKind::Added(_)));
            let new = hunk.lines().filter(|line| !matches!(line.kind, LineKind::Removed(_)));
            assert_eq!((old.count(), new.count()), (hunk.old_len as usize, hunk.new_len as usize));
            assert!(hunk.text.starts_with("@@") && hunk.text.ends_with('\n'));
        }
    }
    // Skip a diff that names a file twice: its patches may conflict, so no reading is the right
    // one.
    let mut names = HashSet::new();
    let mut each = change.files.iter().flat_map(|file| file.old_path.iter().chain([&file.path]));
    if !each.all(|name| names.insert(name)) {
        return;
    }
    // A saved context holds the change as this text.
    let text: String = change.files.iter().flat_map(|file| file.pieces()).collect();
    assert_eq!(edits(&parse_diff(text).unwrap_or_default()), edits(&change));
});

fn edits(change: &Change) -> (u32, u32) {
    change.files.iter().fold((0, 0), |sum, file| (sum.0 + file.added, sum.1 + file.removed))
}
