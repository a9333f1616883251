//! Removes duplicate summaries and findings when several runs publish at the same time.
//!
//! No forge offers a lock, so each run posts and then reads the pull request again. Of two comments
//! that say the same thing, the one with the lower id is kept, so every run makes the same choice.
//! Before the other is deleted, anything that it adds is merged into the kept comment. Above all, a
//! blocking verdict must not be lost.

mod merge;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap, HashSet};

use crate::discussion::Discussion;
use crate::forges::ForgeKind;
use crate::position::Position;
use crate::thread::{CommentId, Thread};
use crate::wrapper;
use merge::{CommentRole, Likeness};

/// The comments that junior had posted when a run began. Any other comment of junior's comes from
/// this run or from a concurrent one.
#[derive(Debug, Clone, Default)]
pub(crate) struct KnownComments {
    inline: HashSet<CommentId>,
    summaries: HashSet<String>,
}

/// A write that deletes a duplicate, or merges its text into the comment that is kept.
#[derive(Debug)]
pub(crate) enum Cleanup<'a> {
    Edit(&'a Thread, String),
    Delete(&'a Thread),
}

/// Tracks what this run has published, and finds what duplicates the comments of concurrent runs.
pub(crate) struct DuplicateCheck {
    forge: ForgeKind,
    known: KnownComments,
    /// The inline comments that this run has sent.
    sent: Vec<(Position, String)>,
    /// The text of each comment that this run has merged, keyed by the thread that it was merged
    /// into.
    merged: HashMap<CommentId, String>,
    /// The file, line and text of each deleted copy that was more serious than the kept comment.
    /// They are not keyed by that comment's id, because it may itself be merged into another.
    heavier_copies: BTreeSet<(Option<String>, Option<u32>, String)>,
    /// The URL of each deleted duplicate, and the URL of the comment that was kept.
    moved: BTreeSet<(String, String)>,
    /// The summary that this run has written or merged. The final summary must include what it
    /// says.
    summary: Option<String>,
}

impl KnownComments {
    pub(crate) fn of(discussion: &Discussion) -> Self {
        let mut known = Self::default();
        for (thread, role) in ours(discussion) {
            match role {
                CommentRole::Finding => known.inline.insert(thread.root.id.clone()),
                CommentRole::Summary => known.summaries.insert(thread.root.body.clone()),
                CommentRole::Named(_) => continue,
            };
        }
        known
    }
}

impl DuplicateCheck {
    pub(crate) fn new(forge: ForgeKind, known: KnownComments) -> Self {
        Self {
            forge,
            known,
            sent: Vec::new(),
            merged: HashMap::new(),
            heavier_copies: BTreeSet::new(),
            moved: BTreeSet::new(),
            summary: None,
        }
    }

    pub(crate) fn note_sent(&mut self, position: &Position, body: String) {
        self.sent.push((position.clone(), body));
    }

    /// Whether an inline comment that this run has sent is still a draft, which nobody can see.
    pub(crate) fn has_unsent(&self, discussion: &Discussion) -> bool {
        let is_draft = |thread: &&Thread| thread.draft_of.is_some();
        discussion.threads.iter().filter(is_draft).any(|thread| self.own_place(thread).is_some())
    }

    /// Returns the text to write for the planned `body`. If a concurrent run has just written a
    /// summary in `over`, the comment to be replaced, the two are merged so that nothing is lost.
    pub(crate) fn summary_to_write(
        &mut self,
        body: &str,
        over: Option<&Thread>,
        head: &str,
    ) -> String {
        if merge::role(body) != Some(CommentRole::Summary) {
            return body.to_owned();
        }
        let rival = over.map(|thread| &thread.root.body);
        let rival = rival.filter(|&text| !self.known.summaries.contains(text));
        let whole =
            rival.map_or_else(|| body.into(), |it| merge::summaries(body, it, head, self.forge));
        if whole == body {
            // Remember the text, so that a retry does not mistake it for another run's summary.
            self.known.summaries.insert(whole.clone());
        }
        self.summary.insert(whole).clone()
    }

    /// Whether the summary requests changes, now that other runs' summaries are merged into it.
    pub(crate) fn summary_blocks(&self) -> bool {
        self.summary.as_deref().and_then(merge::summary).is_some_and(|it| it.requests_changes)
    }

    /// Whether a concurrent run's late edit could overwrite something important from this run: a
    /// merged finding, a blocking verdict or a finding that only the summary holds.
    pub(crate) fn has_much_to_lose(&self) -> bool {
        !self.merged.is_empty()
            || !self.heavier_copies.is_empty()
            || self.summary.as_deref().is_some_and(merge::is_weighty)
    }

    /// The writes that leave no duplicate in `discussion`, edits first. `head` is the pull
    /// request's head.
    pub(crate) fn cleanups<'a>(
        &mut self,
        discussion: &'a Discussion,
        head: &str,
    ) -> Vec<Cleanup<'a>> {
        let (mut findings, mut summaries) = (Vec::new(), Vec::new());
        let (mut names, mut cleanups) = (HashSet::new(), Vec::new());
        for (thread, role) in ours(discussion) {
            match role {
                CommentRole::Finding if self.known.inline.contains(&thread.root.id) => {}
                CommentRole::Finding => findings.push(thread),
                CommentRole::Summary => summaries.push(thread),
                CommentRole::Named(name) => {
                    cleanups.extend((!names.insert(name)).then_some(Cleanup::Delete(thread)));
                }
            }
        }
        cleanups.extend(self.among_findings(&findings));
        cleanups.extend(self.among_summaries(&summaries, head));
        cleanups.sort_by_key(|cleanup| matches!(cleanup, Cleanup::Delete(_)));
        cleanups
    }

    fn among_summaries<'a>(&mut self, summaries: &[&'a Thread], head: &str) -> Vec<Cleanup<'a>> {
        let Some((&first, rest)) = summaries.split_first() else { return Vec::new() };
        let others = rest.iter().map(|thread| &thread.root.body).chain(&self.summary);
        let whole = others.fold(first.root.body.clone(), |whole, other| {
            merge::summaries(&whole, other, head, self.forge)
        });
        let relink = |text: String, (gone, kept): &(String, String)| {
            text.replace(&format!("]({gone})"), &format!("]({kept})"))
        };
        let whole = self.moved.iter().fold(whole, relink);
        let mut cleanups: Vec<_> = rest.iter().copied().map(Cleanup::Delete).collect();
        if whole != first.root.body {
            cleanups.push(Cleanup::Edit(first, whole.clone()));
            self.summary = Some(whole);
        }
        cleanups
    }

    /// Finds the cleanups for duplicate inline findings. Any run may delete an exact copy. A
    /// reworded duplicate is merged only by the run that posted it, because only that run knows
    /// that it did not post the older comment too, as a separate finding.
    fn among_findings<'a>(&mut self, findings: &[&'a Thread]) -> Vec<Cleanup<'a>> {
        let mut cleanups = Vec::new();
        let mut in_file: HashMap<&Option<String>, Vec<&Thread>> = HashMap::new();
        for &thread in findings {
            let older = in_file.entry(&thread.path).or_default();
            let is_untouched = thread.replies.is_empty() && !thread.is_resolved;
            match self.original_of(thread, older).filter(|_| is_untouched) {
                Some((original, likeness)) => {
                    let (id, gone) = (original.root.id.clone(), thread.root.body.clone());
                    self.moved.extend(thread.url.clone().zip(original.url.clone()));
                    if likeness != Likeness::Copy {
                        self.merged.insert(id, gone);
                    } else if merge::findings(&original.root.body, &gone, self.forge)
                        != original.root.body
                    {
                        self.heavier_copies.insert((thread.path.clone(), thread.line, gone));
                    }
                    cleanups.push(Cleanup::Delete(thread));
                }
                None => older.push(thread),
            }
        }
        for &thread in findings {
            let copies = self.heavier_copies.iter().filter(|(path, line, copy)| {
                (path, line) == (&thread.path, &thread.line)
                    && thread.root.body.contains(wrapper::strip(copy))
            });
            let others = self.merged.get(&thread.root.id).into_iter().chain(copies.map(|it| &it.2));
            let whole = others.fold(thread.root.body.clone(), |whole, other| {
                merge::findings(&whole, other, self.forge)
            });
            cleanups.extend((whole != thread.root.body).then_some(Cleanup::Edit(thread, whole)));
        }
        cleanups
    }

    /// Finds the comment in `older` that `thread` duplicates: the most similar, and then the
    /// oldest.
    fn original_of<'a>(
        &self,
        thread: &Thread,
        older: &[&'a Thread],
    ) -> Option<(&'a Thread, Likeness)> {
        let own = self.own_place(thread);
        let lines = own.map(|at| at.first.number()..=at.last.number());
        let is_near = |other: &&&Thread| {
            other.line == thread.line
                || lines.as_ref().zip(other.line).is_some_and(|(lines, line)| lines.contains(&line))
        };
        let is_free = |other: &Thread| {
            self.merged.get(&other.root.id).is_none_or(|text| *text == thread.root.body)
        };
        let matches = older.iter().filter(is_near).filter_map(|&other| {
            let likeness = merge::likeness(&other.root.body, &thread.root.body)?;
            let is_ours_to_merge = || {
                own.is_some()
                    && self.own_place(other).is_none()
                    && !other.is_resolved
                    && is_free(other)
            };
            (likeness == Likeness::Copy || is_ours_to_merge()).then_some((other, likeness))
        });
        matches.min_by_key(|&(_, likeness)| likeness)
    }

    /// The position at which this run posted `thread`, or `None` if it did not post it. Only the
    /// start of the text is compared, because another run may have appended to it.
    fn own_place(&self, thread: &Thread) -> Option<&Position> {
        let is_it = |(at, body): &&(Position, String)| {
            thread.path.as_ref() == Some(&at.path)
                && thread.root.body.starts_with(wrapper::strip(body))
                && (thread.line == Some(at.last.number()) || thread.root.body.trim() == body.trim())
        };
        self.sent.iter().find(is_it).map(|(at, _)| at)
    }
}

/// The text that replaces a duplicate if the forge refuses to delete it.
pub(crate) fn tombstone(forge: ForgeKind) -> String {
    merge::tombstone(forge)
}

/// The published comments of junior's account, with their roles, oldest first.
fn ours(discussion: &Discussion) -> Vec<(&Thread, CommentRole)> {
    let is_ours = |thread: &&Thread| discussion.is_mine(&thread.root) && thread.draft_of.is_none();
    let mut ours: Vec<_> = (discussion.threads.iter().filter(is_ours))
        .filter_map(|thread| Some((thread, merge::role(&thread.root.body)?)))
        .collect();
    ours.sort_by_key(|&(thread, _)| &thread.root.id);
    ours
}
