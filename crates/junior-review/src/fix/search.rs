//! Applies a search-and-replace edit to a file, and finds the edits between two versions of one.

use junior_change::changed_ranges;

use super::{LineEdit, SourceFile};
use crate::mask::has_mask;

impl SourceFile {
    /// The file with `replace` in the one place that holds `search`. Line endings do not count in
    /// the search, and new lines get the file's own.
    ///
    /// `shown` is this file's text as the model saw it, with its secrets masked. A masked line may
    /// be quoted and stays as it is on disk. The error is worded for the model.
    pub fn search_and_replace(
        &self,
        shown: &str,
        search: &str,
        replace: &str,
    ) -> Result<Self, String> {
        let [shown, search, replace] = [shown, search, replace]
            .map(|text| text.trim_start_matches('\u{feff}').replace("\r\n", "\n"));
        let old: Vec<&str> = shown.split_inclusive('\n').collect();
        if self.bytes.contains(&0) || old.len() != self.line_count() {
            return Err("it is not a text file that can be edited".into());
        }
        let at = only_place(&shown, &search)?;
        let edited = [&shown[..at], &replace, &shown[at + search.len()..]].concat();
        let new: Vec<&str> = edited.split_inclusive('\n').collect();

        let mut edits = Vec::new();
        for (lines, added) in changed_ranges(&old, &new) {
            let text = new[added].concat().replace('\n', self.ending_near(lines.start));
            if has_mask(&text) {
                return Err("it would write a mask in place of a secret".into());
            }
            if !(self.is_utf8() || (text.is_ascii() && self.slice(&lines).is_ascii())) {
                return Err("the file is not UTF-8, so only ASCII lines can be changed".into());
            }
            edits.push(LineEdit { lines, text });
        }
        let (mut bytes, mut copied) = (Vec::new(), 0);
        for edit in edits {
            bytes.extend(&self.bytes[copied..self.offsets[edit.lines.start]]);
            bytes.extend(edit.text.as_bytes());
            copied = self.offsets[edit.lines.end];
        }
        bytes.extend(&self.bytes[copied..]);
        Ok(Self::new(bytes))
    }

    /// The edits that turn this file into `other`, a version of it in the same encoding. `None` if
    /// a line that differs is not UTF-8.
    pub fn edits_to(&self, other: &Self) -> Option<Vec<LineEdit>> {
        let (old, new) = (self.byte_lines(), other.byte_lines());
        let edits = changed_ranges(&old, &new).into_iter().map(|(mut lines, mut added)| {
            // In a patch, the byte-order mark is part of the first line. So an insertion or
            // deletion at the top is widened to have a line on both sides.
            let is_one_sided = lines.is_empty() || added.is_empty();
            let has_mark = self.offsets[0] > 0;
            if has_mark && is_one_sided && lines.start == 0 && lines.end < old.len() {
                (lines.end, added.end) = (lines.end + 1, added.end + 1);
            }
            str::from_utf8(self.slice(&lines)).ok()?;
            Some(LineEdit { lines, text: String::from_utf8(new[added].concat()).ok()? })
        });
        edits.collect()
    }

    fn byte_lines(&self) -> Vec<&[u8]> {
        self.offsets.windows(2).map(|ends| &self.bytes[ends[0]..ends[1]]).collect()
    }
}

/// Where `search` starts, if it is in `text` exactly once. Copies that overlap count too.
fn only_place(text: &str, search: &str) -> Result<usize, String> {
    if search.is_empty() && !text.is_empty() {
        return Err("`search` is empty; quote a line next to the place".into());
    }
    match (text.find(search), text.rfind(search)) {
        (Some(first), Some(last)) if first == last => Ok(first),
        (Some(first), Some(last)) => {
            let [first, last] = [first, last].map(|at| text[..at].matches('\n').count() + 1);
            Err(format!(
                "`search` occurs more than once, as on lines {first} and {last}; quote more"
            ))
        }
        _ => Err("`search` is not in the file as it is now; copy it exactly".into()),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn edited(bytes: &[u8], search: &str, replace: &str) -> Result<Vec<u8>, String> {
        let file = SourceFile::new(bytes.to_vec());
        let shown = file.text().replace("hunter2", "[masked:password]");
        file.search_and_replace(&shown, search, replace).map(|file| file.bytes)
    }

    #[test]
    fn every_other_byte_stays() {
        let cases: [(&[u8], &str, &str, &[u8]); 7] = [
            (b"a\r\nb\r\n", "a\nb", "a\nx\nb", b"a\r\nx\r\nb\r\n"),
            (b"a\nb\r\nc\n", "a\nb\nc", "a\nb\nd", b"a\nb\r\nd\n"),
            (b"\xEF\xBB\xBFa\n", "a", "b", b"\xEF\xBB\xBFb\n"),
            (b"# caf\xE9\nx = 1", "1", "2", b"# caf\xE9\nx = 2"),
            (
                b"a\nhunter2\nb\n",
                "a\n[masked:password]\nb",
                "c\n[masked:password]\nd",
                b"c\nhunter2\nd\n",
            ),
            (b"p = hunter2\n", "[masked:password]", "env()", b"p = env()\n"),
            (b"", "", "a\n", b"a\n"),
        ];
        for (before, search, replace, after) in cases {
            assert_eq!(edited(before, search, replace).unwrap(), after, "{search}");
        }
    }

    #[test]
    fn an_edit_that_is_unclear_or_would_damage_the_file_is_refused() {
        let cases: [(&[u8], &str, &str, &str); 7] = [
            (b"a\n", "b", "c", "is not in the file"),
            (b"a\na\na\n", "a\na\n", "c", "lines 1 and 2"),
            (b"a\n", "", "c", "is empty"),
            (b"p = hunter2\n", "p =", "q =", "would write a mask"),
            (b"x = 1 # caf\xE9\n", "1", "2", "not UTF-8"),
            (b"# caf\xE9\nx = 1\n", "1", "\u{e9}", "not UTF-8"),
            (b"\xFF\xFEa\0", "a", "b", "not a text file"),
        ];
        for (before, search, replace, why) in cases {
            assert!(edited(before, search, replace).unwrap_err().contains(why), "{why}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn the_edits_between_two_versions_give_the_second_and_can_be_taken_back(
            mark in "\u{feff}?", old in "([abc]?\r?\n){0,12}d?", new in "([abc]?\r?\n){0,12}d?",
        ) {
            let [old, new] = [old, new].map(|text| SourceFile::new(format!("{mark}{text}").into()));
            let edits = old.edits_to(&new).unwrap();
            let (after, applied) = old.apply("f", &edits.iter().collect::<Vec<_>>());
            prop_assert_eq!(after.bytes(), new.bytes());
            let back: Vec<_> = applied.iter().map(|fix| after.revert(fix).unwrap()).collect();
            let (undone, _) = after.apply("f", &back.iter().collect::<Vec<_>>());
            prop_assert_eq!(undone.bytes(), old.bytes());
        }
    }
}
