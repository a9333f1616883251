//! Works out what an incremental review must read, file by file.

use std::collections::{BTreeSet, HashMap, HashSet};

use junior_change::{Change, FileDiff};
use junior_review::compose::Selection;
use junior_review::history::Baseline;
use junior_review::{NotReviewed, Omission, content_id};

/// The part of a pull request that no model has read yet.
#[derive(Debug, Clone, Default)]
pub(super) struct Increment {
    /// What was pushed, and the whole diff of each file that earlier reviews left unread.
    pub change: Change,
    /// The files to review. It also lists the skipped files of the whole pull request, so that they
    /// stay in the summary.
    pub selection: Selection,
    /// The old paths of the files that are shown with their whole diff, and not only what was
    /// pushed.
    pub shown_whole: Vec<String>,
    /// The files that were read before and have not changed since.
    pub read_earlier: BTreeSet<String>,
}

/// A change, and which of its files are to be reviewed.
pub(super) type SelectedChange<'a> = (&'a Change, &'a Selection);

impl Increment {
    /// Computes the increment from the whole pull request and the pushed commits. Without a
    /// `baseline`, nothing is known to have been read, so files that changed before the push are
    /// listed as cut.
    pub(super) fn new(
        (whole, selection): SelectedChange<'_>,
        (pushed, pushed_selection): SelectedChange<'_>,
        baseline: Option<&Baseline>,
    ) -> Self {
        let none_selected = Selection { files: Vec::new(), ..selection.clone() };
        let mut increment = Self { selection: none_selected, ..Self::default() };
        let selected: HashSet<usize> = selection.files.iter().copied().collect();
        let mut pushed_files: HashMap<&str, &FileDiff> =
            pushed.files.iter().map(|file| (file.path.as_str(), file)).collect();
        for (index, file) in whole.files.iter().enumerate() {
            let push = pushed_files.remove(file.path.as_str());
            if !selected.contains(&index) {
                increment.change.files.extend(push.cloned());
                continue;
            }
            match (baseline, push) {
                (Some(baseline), _) if was_left_unread(baseline, file, push) => {
                    increment.shown_whole.push(file.path_before().to_owned());
                    increment.select(file);
                }
                (Some(_), Some(push)) => increment.select(push),
                (Some(_), None) => _ = increment.read_earlier.insert(file.path.clone()),
                (None, push) => {
                    push.inspect(|push| increment.select(push));
                    if !push.is_some_and(|push| is_same_change(push, file)) {
                        increment.selection.left_out.push(NotReviewed {
                            path: file.path.clone(),
                            reason: "no published review has read its earlier commits".into(),
                            kind: Omission::Cut,
                        });
                    }
                }
            }
        }
        // The push reverted these files to the merge base. Review them, because the revert may
        // break the rest of the change.
        for file in pushed_selection.files.iter().map(|&index| &pushed.files[index]) {
            if pushed_files.contains_key(file.path.as_str()) {
                increment.select(file);
            }
        }
        increment
    }

    fn select(&mut self, file: &FileDiff) {
        self.selection.files.push(self.change.files.len());
        self.change.files.push(file.clone());
    }
}

/// Whether an earlier review left this file unread. If the push renamed the file, its earlier name
/// is uncertain, so it counts as unread if any file was.
fn was_left_unread(baseline: &Baseline, file: &FileDiff, push: Option<&FileDiff>) -> bool {
    baseline.left_unread(&file.path)
        || baseline.left_unread(file.path_before())
        || (baseline.left_any_unread() && push.is_some_and(|push| push.old_path.is_some()))
}

fn is_same_change(a: &FileDiff, b: &FileDiff) -> bool {
    a.old_path == b.old_path && content_id(a) == content_id(b)
}
