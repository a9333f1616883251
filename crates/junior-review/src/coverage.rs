//! The record of which changed files a model has read, and why it has not read the others.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use foldhash::{HashMap, HashMapExt};
use junior_base::Digest;
use junior_change::{Change, FileDiff};
use serde::{Deserialize, Serialize};

use crate::Review;

/// The files whose current content a model has read. Every other changed file is in the review's
/// `not_reviewed`.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Coverage {
    /// The files that this run read, each with the [`content_id`] of its change.
    pub read: BTreeMap<String, String>,
    /// The files that an earlier review of the pull request read, and that have not changed since.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub read_earlier: BTreeSet<String>,
    /// `include` limited the review to some of the files.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_narrowed: bool,
    /// Whether the model is too small to be trusted. Its review then cannot approve the change or
    /// close an earlier finding.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub is_unreliable: bool,
    /// The linters whose complete reports the review had.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub linters: BTreeSet<String>,
}

/// A file that the model did not see, or saw in part.
#[derive(Debug, Clone, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct NotReviewed {
    pub path: String,
    pub reason: String,
    pub kind: Omission,
}

/// Why a file was not reviewed. Only `Skipped` leaves a review complete.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Omission {
    /// Left out on purpose: for its kind, or by `include` or `exclude`.
    Skipped,
    /// It did not fit the size or token budget, or could not be read.
    Cut,
    /// The call that held it failed.
    Failed,
}

/// Names a file's change by its content, such as `3b18e51..9f2c0aa`: git's ids of the file before
/// and after where the diff gives them, and otherwise a hash of the hunks.
pub fn content_id(file: &FileDiff) -> String {
    let index = file.header.lines().find_map(|line| line.strip_prefix("index "));
    let ids = index.and_then(|index| index.split(' ').next()?.split_once(".."));
    if let Some((before, after)) = ids.and_then(|(old, new)| old.get(..7).zip(new.get(..7))) {
        return [before, "..", after].concat();
    }
    let mut id = file.hunks.iter().fold(Digest::new(), |all, hunk| all.part(&*hunk.text)).hex();
    id.truncate(16);
    id
}

impl Review {
    /// Records which files were read. `answered` names the files of the calls that succeeded, but a
    /// file that was cut counts as unread. A file of `change` that is neither read nor listed in
    /// `not_reviewed` is added there, so that a bug elsewhere cannot approve it.
    pub fn record_coverage(
        &mut self,
        change: &Change,
        answered: &HashSet<&str>,
        mut coverage: Coverage,
    ) {
        let mut is_lost: HashMap<&str, bool> = HashMap::with_capacity(self.not_reviewed.len());
        for file in &self.not_reviewed {
            *is_lost.entry(&file.path).or_default() |= file.kind != Omission::Skipped;
        }
        let (mut read, mut unaccounted) = (Vec::new(), Vec::new());
        for file in &change.files {
            match (answered.contains(&*file.path), is_lost.get(&*file.path)) {
                (true, None | Some(false)) => read.push((file.path.clone(), content_id(file))),
                (false, None) if !coverage.read_earlier.contains(&file.path) => {
                    unaccounted.push(cut(file, "it was not sent to a model"));
                }
                _ => {}
            }
        }
        // The files are in order, so building a map at once is much faster than inserting each.
        coverage.read.append(&mut read.into_iter().collect());
        self.not_reviewed.extend(unaccounted);
        self.coverage = Some(coverage);
    }

    /// Adapts the coverage to `change` when the review was made of other code, such as a local
    /// checkout. A file counts as read only if the review read exactly the same content.
    pub fn limit_coverage_to(&mut self, change: &Change) {
        let mut coverage = self.coverage.take().unwrap_or_default();
        let read = std::mem::take(&mut coverage.read);
        coverage.read_earlier.clear();
        let listed: HashSet<String> = self.not_reviewed.iter().map(|it| it.path.clone()).collect();
        for file in &change.files {
            let id = content_id(file);
            if read.get(&file.path) == Some(&id) {
                coverage.read.insert(file.path.clone(), id);
            } else if !listed.contains(&file.path) {
                self.not_reviewed.push(cut(file, "this review was made of other content"));
            }
        }
        self.coverage = Some(coverage);
    }
}

fn cut(file: &FileDiff, reason: &str) -> NotReviewed {
    NotReviewed { path: file.path.clone(), reason: reason.into(), kind: Omission::Cut }
}

#[cfg(test)]
mod tests {
    use junior_change::parse_diff;

    use super::*;

    fn change(files: &[(&str, &str)]) -> Change {
        let diff = |(path, line): &(&str, &str)| {
            format!("--- /dev/null\n+++ b/{path}\n@@ -0,0 +1 @@\n+{line}\n")
        };
        parse_diff(files.iter().map(diff).collect::<String>()).unwrap()
    }

    fn read_and_unread(review: &Review) -> (Vec<&str>, Vec<&str>) {
        let read = review.coverage.as_ref().unwrap().read.keys().map(String::as_str);
        (read.collect(), review.not_reviewed.iter().map(|file| file.path.as_str()).collect())
    }

    #[test]
    fn every_changed_file_is_read_or_named() {
        let change = change(&[("read", "a"), ("half", "b"), ("earlier", "c"), ("forgotten", "d")]);
        let mut review = Review::default();
        review.not_reviewed.push(cut(&change.files[1], "too large"));
        let earlier = Coverage { read_earlier: ["earlier".into()].into(), ..Coverage::default() };
        review.record_coverage(&change, &["read", "half"].into(), earlier);
        assert_eq!(read_and_unread(&review), (vec!["read"], vec!["half", "forgotten"]));
    }

    #[test]
    fn a_review_of_other_content_covers_only_the_files_that_are_the_same() {
        let mut review = Review::default();
        let reviewed = change(&[("same", "a"), ("edited", "b")]);
        review.record_coverage(&reviewed, &["same", "edited"].into(), Coverage::default());
        review.limit_coverage_to(&change(&[("same", "a"), ("edited", "B"), ("new", "c")]));
        assert_eq!(read_and_unread(&review), (vec!["same"], vec!["edited", "new"]));
    }

    #[test]
    fn a_content_id_does_not_depend_on_how_far_git_abbreviates() {
        let id = |ids: &str| {
            let diff = format!(
                "diff --git a/a b/a\nindex {ids} 100644\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-a\n+b\n"
            );
            content_id(&parse_diff(diff).unwrap().files[0])
        };
        assert_eq!(id("3b18e512d..9f2c0aa41"), "3b18e51..9f2c0aa");
        assert_eq!(id("3b18e51..9f2c0aa"), "3b18e51..9f2c0aa");
    }
}
