//! Whether a finding's replacement can go into the working tree, or is there already. That is read
//! from the file each time, so a fix that was taken out by other means is open again.

use std::collections::HashMap;
use std::ops::Range;

use junior_engine::fix::WorkFile;
use junior_engine::records::Record;
use junior_review::fix::{AppliedFix, FixError, SourceFile};
use junior_review::track::ReviewedLines;
use serde::Serialize;

use crate::runs::Agent;
use crate::view::{Document, Place, View};

/// Whether a fix can be applied to the working tree, or is already in it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Fix {
    Ready,
    Applied,
}

/// One run's replacement for a finding's lines.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct FixOffer {
    /// The `KEY` that applies or undoes this replacement in `fixes/KEY`.
    pub key: String,
    /// The agent that offered the replacement.
    pub agent: Agent,
    /// The text of the lines to be replaced.
    pub code: Option<String>,
    /// The code to put in place of those lines. An empty string deletes them.
    pub replacement: String,
    /// Whether the replacement is ready to apply or already applied. Null if the user must apply it
    /// by hand.
    pub fix: Option<Fix>,
    #[serde(skip)]
    pub reviewed: Option<ReviewedLines>,
    /// What is needed to undo the fix, if it was applied from the page.
    #[serde(skip)]
    pub applied: Option<AppliedFix>,
    /// Whether the user wrote the replacement.
    #[serde(skip)]
    pub is_edited: bool,
}

/// The working tree's files, each read once.
pub(super) struct WorkFiles<'a> {
    view: &'a View,
    read: HashMap<String, Option<WorkFile>>,
}

impl<'a> WorkFiles<'a> {
    pub(super) fn new(view: &'a View) -> Self {
        Self { view, read: HashMap::new() }
    }

    pub(super) fn get(&mut self, path: &str) -> Option<&SourceFile> {
        let session = &self.view.session;
        session.setup().checkout()?;
        let open = |path: &String| WorkFile::open(session.project_dir(), path).ok();
        let file = self.read.entry(path.to_owned()).or_insert_with_key(open);
        file.as_ref().map(|file| &file.source)
    }
}

impl FixOffer {
    /// Works out whether this fix is ready, is already applied or does not fit `file`. `stored` is
    /// the fix that the page last applied for this finding. `as_reviewed` returns the file that the
    /// run read.
    pub(super) fn look_for_in(
        &mut self,
        file: &SourceFile,
        stored: Option<&AppliedFix>,
        as_reviewed: impl FnOnce() -> Option<SourceFile>,
    ) {
        let attempt = |file: &SourceFile| match &self.reviewed {
            Some(reviewed) => file.replace(reviewed, &self.replacement).err(),
            None => Some(FixError::CodeChanged),
        };
        let is_there = |file: SourceFile| attempt(&file) == Some(FixError::AlreadyApplied);
        let stored = stored.filter(|stored| {
            same_lines(&stored.written.code(), &self.replacement) && file.revert(stored).is_ok()
        });
        let changes_nothing = self.code.as_ref() == Some(&self.replacement);
        self.fix = match attempt(file) {
            None => Some(Fix::Ready),
            // If the replacement was already in the file that the run read, it has fixed nothing.
            Some(FixError::AlreadyApplied)
                if changes_nothing || as_reviewed().is_some_and(is_there) =>
            {
                None
            }
            Some(FixError::AlreadyApplied) => Some(Fix::Applied),
            Some(_) => stored.map(|_| Fix::Applied),
        };
        self.applied = stored.filter(|_| self.fix == Some(Fix::Applied)).cloned();
    }

    /// The lines of the applied replacement in `document`. `None` if the document does not have it.
    pub(super) fn lines_in(&self, document: &Document, near: &Place) -> Option<Range<usize>> {
        if let Some(applied) = &self.applied {
            return applied.written.find(&document.lines);
        }
        let wanted: Vec<_> = self.replacement.lines().collect();
        let all: Vec<_> = document.text.lines().collect();
        let copies = all.windows(wanted.len().max(1)).enumerate().filter(|(_, it)| *it == wanted);
        let near = near.range()?.start;
        let (start, _) = copies.min_by_key(|(start, _)| start.abs_diff(near))?;
        Some(start..start + wanted.len())
    }
}

/// Whether the working tree is on the branch or pull request that this run reviewed. If it is not,
/// finding the replacement's text there does not show that the fix was applied.
pub(super) fn is_checked_out(record: &Record, view: &View) -> bool {
    let Some(checkout) = view.session.setup().checkout() else { return false };
    match (&record.pull_request, &record.source_branch) {
        // Compare commits, because a fork's branch can have the same name as a local one.
        (Some(_), _) => (record.head_commit.as_deref())
            .is_some_and(|head| checkout.is_ancestor(head, "HEAD").unwrap_or(false)),
        (None, None) => true,
        (None, Some(branch)) if view.is_live() => *branch == view.session.subject().source_branch,
        (None, Some(branch)) => (checkout.query(&["symbolic-ref", "--quiet", "HEAD"]))
            .is_ok_and(|name| name.trim_end().strip_prefix("refs/heads/") == Some(branch.as_str())),
    }
}

fn same_lines(one: &str, other: &str) -> bool {
    let [one, other] = [one, other].map(|text| text.trim_start_matches('\u{feff}').trim_end());
    one.lines().eq(other.lines())
}
