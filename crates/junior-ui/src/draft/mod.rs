//! The draft, which holds what the user has written and decided, and how the tabs' edits are
//! merged.

mod file;
mod written;

use std::collections::{BTreeMap, BTreeSet};

use junior_review::fix::AppliedFix;
use junior_review::track::TrackedLines;
use serde::{Deserialize, Serialize};

use crate::assist::{Exchange, Proposal};
use crate::view::{Place, View};
pub(crate) use file::DraftFile;
use written::WrittenNotes;

/// How many other diffs of a file keep their viewed mark, in addition to the latest.
const MAX_ALSO_VIEWED: usize = 8;

/// The user's unsent work on one branch or pull request: comments, decisions, fixes and questions.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Draft {
    pub comments: BTreeMap<String, Comment>,
    /// Where deleted comments were, without their text. The oldest comes first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    deleted: Vec<(String, Comment)>,
    /// The user's decision on each finding. Like `applied`, it is keyed by the finding's key.
    pub decisions: BTreeMap<String, Decision>,
    /// How to undo each fix. Whether one is still applied is read from its file.
    pub applied: BTreeMap<String, AppliedFix>,
    /// By path: the digest of the diff that was viewed.
    pub viewed: BTreeMap<String, String>,
    /// By path: the digests of its other diffs that were viewed, such as the uncommitted one.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    also_viewed: BTreeMap<String, Vec<String>>,
    pub ticks: BTreeMap<String, bool>,
    /// The records whose findings are on the page.
    pub runs: BTreeSet<String>,
    /// The threads of questions to the model. A `body` is the question that is being typed.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub questions: BTreeMap<String, Comment>,
    /// What was asked and answered in each of those threads.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub answers: BTreeMap<String, Vec<Exchange>>,
    /// The fixes that the model wrote, by a finding's key.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub proposals: BTreeMap<String, Proposal>,
}

/// A comment that the user wrote, or a thread of questions to the model.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Comment {
    /// Where the comment is. The server moves it when its code moves, and ignores `place` in later
    /// edits.
    pub place: Place,
    /// The comment's text. In a thread of questions, it is the question that has not been sent yet.
    pub body: String,
    /// The code that the user suggests in place of the lines. An empty string deletes them.
    pub suggestion: Option<String>,
    /// With each edit, send the version that you last saw plus 1. The server uses it to detect
    /// conflicting edits.
    pub version: u64,
    /// A name that the client chooses for itself, such as one for each browser tab. If edits from
    /// two tabs conflict, the server keeps both as separate comments.
    pub tab: String,
    /// The text of the lines that the comment is about. The server fills it in.
    #[cfg_attr(test, ts(optional = nullable))]
    pub code: Option<String>,
    /// The text of the deleted lines, if the user selected both deleted and new lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub removed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    mark: Option<TrackedLines>,
}

/// What the user decided about a finding, and their edits to it.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Decision {
    /// Null if the user has neither kept nor dismissed the finding.
    pub state: Option<Standing>,
    /// The user's text in place of the finding's `message`. Null keeps the original.
    pub message: Option<String>,
    /// Why the user dismissed the finding.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub reason: Option<String>,
    /// The user's text in place of the finding's `suggestion`. An empty string removes it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub suggestion: Option<String>,
    /// The user's code in place of the finding's `replacement`. Store it under the finding's first
    /// key, because the findings behind its other keys may cover different lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub replacement: Option<String>,
    /// Whether the user removed the finding's replacement. An empty `replacement` cannot say this,
    /// because it means "delete the lines". Store it under the finding's first key.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub without_replacement: Option<bool>,
}

/// Whether the user kept or dismissed a finding.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Standing {
    Kept,
    Dismissed,
}

/// The body of `PATCH draft`. Each map is optional, and has the same keys as in `SavedDraft`. A
/// value sets an entry, null removes it, and all other entries stay as they are.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "DraftPatch"))]
pub(crate) struct Patch {
    comments: BTreeMap<String, Option<Comment>>,
    questions: BTreeMap<String, Option<Comment>>,
    decisions: BTreeMap<String, Option<Decision>>,
    viewed: BTreeMap<String, Option<String>>,
    ticks: BTreeMap<String, Option<bool>>,
}

/// The user's unsent work on the current branch or pull request. `GET draft` returns it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SavedDraft"))]
pub(crate) struct Shown {
    /// The draft's revision number, which `Progress` gives as `draft`.
    revision: u64,
    /// The user's comments, by an id that the client chooses.
    comments: BTreeMap<String, Comment>,
    /// The threads of questions to the model, by an id that the client chooses. The results'
    /// `answers` hold what was asked and answered.
    questions: BTreeMap<String, Comment>,
    /// The user's decisions, by a finding's key.
    decisions: BTreeMap<String, Decision>,
    /// The `digest` that each file had when the user marked it as viewed, by path. A file counts as
    /// viewed only while its `digest` is the same.
    viewed: BTreeMap<String, String>,
    /// The ticked items of the tours' checklists. The page names each as `KEY:N`, from the tour's
    /// `key` and the item's position, counted from 0.
    ticks: BTreeMap<String, bool>,
    /// Warnings to show, such as that a damaged draft was set aside.
    notices: Vec<String>,
}

impl Patch {
    /// Whether it changes what a fix would write.
    pub(crate) fn changes_a_fix(&self, draft: &Draft) -> bool {
        let fix = |decision: Option<&Decision>| {
            decision.map(|it| (it.replacement.clone(), it.without_replacement)).unwrap_or_default()
        };
        self.decisions.iter().any(|(key, new)| fix(new.as_ref()) != fix(draft.decisions.get(key)))
    }
}

impl Draft {
    pub(crate) fn take(&mut self, patch: Patch, view: &View) {
        merge(&mut self.decisions, patch.decisions);
        merge(&mut self.ticks, patch.ticks);
        for (path, digest) in patch.viewed {
            self.mark_viewed(path, digest, view);
        }
        let deleted = &mut self.deleted;
        WrittenNotes { comments: &mut self.comments, deleted }.take(patch.comments, view);
        WrittenNotes { comments: &mut self.questions, deleted }.take(patch.questions, view);
    }

    /// Combines the decisions stored under all of a finding's keys. The state, message and
    /// suggestion each come from the first key that has one. The other fields come from the first
    /// key.
    pub(crate) fn decision_on(&self, keys: &[String]) -> Decision {
        let all = || keys.iter().filter_map(|key| self.decisions.get(key));
        Decision {
            state: all().find_map(|decision| decision.state),
            message: all().find_map(|decision| decision.message.clone()),
            suggestion: all().find_map(|decision| decision.suggestion.clone()),
            ..keys.first().and_then(|key| self.decisions.get(key)).cloned().unwrap_or_default()
        }
    }

    /// Sets or clears the mark of one diff of the file, and leaves those of its other diffs.
    fn mark_viewed(&mut self, path: String, digest: Option<String>, view: &View) {
        let mut others = self.also_viewed.remove(&path).unwrap_or_default();
        let named = digest.as_deref().or(view.digest_of(&path));
        let was_another = others.iter().any(|other| Some(&**other) == named);
        others.retain(|other| Some(&**other) != named);
        match digest {
            Some(digest) => {
                let before = self.viewed.insert(path.clone(), digest.clone());
                others.extend(before.filter(|before| *before != digest));
            }
            None if was_another => {}
            None => drop(self.viewed.remove(&path)),
        }
        others.drain(..others.len().saturating_sub(MAX_ALSO_VIEWED));
        if !others.is_empty() {
            self.also_viewed.insert(path, others);
        }
    }

    pub(crate) fn shown(self, view: &View, revision: u64) -> Shown {
        let Self { comments, questions, decisions, mut viewed, also_viewed, ticks, .. } = self;
        for (path, digests) in also_viewed {
            let shown = view.digest_of(&path);
            viewed.extend(digests.into_iter().find(|it| Some(&**it) == shown).map(|it| (path, it)));
        }
        let [comments, questions] = [comments, questions]
            .map(|notes| notes.into_iter().map(|(id, note)| (id, note.placed(view))).collect());
        Shown {
            revision,
            comments,
            questions,
            decisions,
            viewed,
            ticks,
            notices: view.draft.notices(),
        }
    }
}

impl Comment {
    pub(crate) fn is_blank(&self) -> bool {
        self.body.trim().is_empty() && self.suggestion.is_none()
    }

    /// Moves the comment to where its code is in this view.
    pub(crate) fn placed(self, view: &View) -> Self {
        let place = view.follow(&self.place, self.mark.as_ref());
        let code = self.mark.and_then(|_| view.code(&place)).or(self.code);
        Self { place, code, mark: None, ..self }
    }

    fn marked(self, view: &View) -> Self {
        let mark = view.track(&self.place);
        Self { code: mark.as_ref().map(TrackedLines::code).or(self.code.clone()), mark, ..self }
    }
}

fn merge<T>(entries: &mut BTreeMap<String, T>, patch: BTreeMap<String, Option<T>>) {
    for (key, value) in patch {
        match value {
            Some(value) => entries.insert(key, value),
            None => entries.remove(&key),
        };
    }
}
