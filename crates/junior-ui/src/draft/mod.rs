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

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Comment {
    pub place: Place,
    pub body: String,
    pub suggestion: Option<String>,
    /// Each edit counts one up from the version that its tab last saw.
    pub version: u64,
    pub tab: String,
    /// The lines that it is about.
    #[cfg_attr(test, ts(optional = nullable))]
    pub code: Option<String>,
    /// The deleted lines that were picked together with them.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub removed: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(skip))]
    mark: Option<TrackedLines>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Decision {
    pub state: Option<Standing>,
    /// The user's wording, in place of the model's.
    pub message: Option<String>,
    /// Why the user dismissed it.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub reason: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub suggestion: Option<String>,
    /// Runs differ in the lines that they replace, so this holds for its own key only.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub replacement: Option<String>,
    /// The user has removed the replacement. An empty one would delete the lines.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub without_replacement: Option<bool>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum Standing {
    Kept,
    Dismissed,
}

/// Entries to set; `null` removes one. What a patch does not name is left alone.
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

/// The draft as the page sees it.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SavedDraft"))]
pub(crate) struct Shown {
    revision: u64,
    comments: BTreeMap<String, Comment>,
    questions: BTreeMap<String, Comment>,
    decisions: BTreeMap<String, Decision>,
    viewed: BTreeMap<String, String>,
    ticks: BTreeMap<String, bool>,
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
