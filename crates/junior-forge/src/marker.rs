//! Markers: the hidden last line of each of junior's comments. They hold all the state that a later
//! run can read.
//!
//! Only the last line is parsed. junior always writes that line itself, so text from a model or a
//! person earlier in the comment cannot pose as a marker.

use std::collections::BTreeSet;

use base64::prelude::{BASE64_STANDARD_NO_PAD, Engine as _};
use junior_review::history::{Baseline, StoredFinding};
use junior_review::issues::IssueRuling;
use junior_review::render::EarlierSummary;
use junior_review::{ClosedFinding, FailOn};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use crate::conversation::ReplyState;
use crate::forges::ForgeKind;
use crate::thread::CommentId;
use crate::wrapper::split;

/// The version of the markers that this release writes. Markers from 0.3.0 have no version, and
/// count as version 1.
const VERSION: u32 = 2;

/// A parsed marker: the kind of comment that it ends, and the state that it stores.
#[derive(Debug, Clone, PartialEq)]
pub(crate) enum Marker {
    Finding(StoredFinding),
    Summary(SummaryState),
    /// A standalone comment, such as the tour, with its one-word name.
    Comment(String),
    /// The reply to a person's comment.
    Reply(Box<ReplyState>),
    /// A marker of a later version, which this release cannot read.
    Newer,
}

/// The state that the summary comment keeps for the next run.
///
/// Version 1 also has `covered`, a commit. It is not read, because it does not say which files had
/// been read by then.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a stored fact of its own")]
pub(crate) struct SummaryState {
    /// The commit that the summary is about.
    pub(crate) head: String,
    pub(crate) summary: String,
    pub(crate) baseline: Option<Baseline>,
    /// Whether the verdict blocks. A concurrent run must not undo that.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) requests_changes: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) requests_changes_without_finding: bool,
    /// The findings that have no thread.
    pub(crate) findings: Vec<StoredFinding>,
    /// The rule by which the verdict was decided, for deciding it again after a dismissal.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) fail_on: Option<FailOn>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) fail_on_incomplete: bool,
    /// The keys of the findings that had been dismissed in the conversation by then.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) dismissed: BTreeSet<String>,
    /// The keys of the findings that its verdict left out because a person had set them aside.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) set_aside: BTreeSet<String>,
    /// Threads whose fault was seen to be fixed, so that it is posted again if it comes back.
    pub(crate) fixed: Vec<CommentId>,
    /// Threads whose finding a later review did not find again, so that it no longer counts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) dropped: Vec<CommentId>,
    /// The findings that the reviews of `head` have closed.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) closed: Vec<ClosedFinding>,
    /// A commit before `head` has had a review.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) follows_a_push: bool,
    /// The keys of the findings that the reviews of `head` were the first to report.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) new: Vec<String>,
    /// The summaries of the reviews before an incremental one: the last full review, and those of
    /// the latest pushes.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) earlier: Vec<EarlierSummary>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) issues: Vec<IssueRuling>,
}

/// The JSON that is encoded in a marker's last word: the state's fields, plus `version`.
#[derive(Serialize, Deserialize)]
struct Versioned<T> {
    #[serde(default)]
    version: u32,
    #[serde(flatten)]
    state: T,
}

impl Marker {
    pub(crate) fn read(body: &str) -> Option<Self> {
        let words: Vec<&str> = split(body)?.1.split(' ').collect();
        if decode::<Versioned<()>>(words.last()?).is_some_and(|data| data.version > VERSION) {
            return Some(Self::Newer);
        }
        match words[..] {
            ["finding", _, data] => decode(data).map(Self::Finding),
            ["summary", data] => decode(data).map(Self::Summary),
            ["reply", data] => decode(data).map(Self::Reply),
            ["comment", name] | ["comment", name, _] => Some(Self::Comment(name.into())),
            _ => None,
        }
    }

    /// The text to append to a comment: an empty line, and then the hidden marker.
    pub(crate) fn tail(&self, forge: ForgeKind) -> String {
        let words = match self {
            Self::Finding(stored) => format!("finding {} {}", word(&stored.id), encode(stored)),
            Self::Summary(state) => format!("summary {}", encode(state)),
            Self::Comment(name) => format!("comment {} {}", word(name), encode(&())),
            Self::Reply(state) => format!("reply {}", encode(state)),
            Self::Newer => unreachable!("a marker that cannot be read is never written"),
        };
        forge.marker_wrapper().tail(&words)
    }
}

fn word(text: &str) -> String {
    text.chars().take(64).map(|c| if c.is_ascii_alphanumeric() { c } else { '-' }).collect()
}

fn encode(state: &impl Serialize) -> String {
    let value = Versioned { version: VERSION, state };
    BASE64_STANDARD_NO_PAD.encode(serde_json::to_vec(&value).unwrap_or_default())
}

fn decode<T: DeserializeOwned>(data: &str) -> Option<T> {
    serde_json::from_slice(&BASE64_STANDARD_NO_PAD.decode(data).ok()?).ok()
}

#[cfg(test)]
mod tests {
    use junior_change::Side;
    use junior_review::history::{CodeRef, Weight};
    use junior_review::{Category, Severity};
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn only_the_last_line_is_a_marker() {
        let tail = Marker::Comment("tour".into()).tail(ForgeKind::GitHub);
        assert_eq!(tail, "\n\n<!-- junior:comment tour eyJ2ZXJzaW9uIjoyfQ -->");
        assert!(
            Marker::read(&format!("saved in a browser{tail}\n").replace('\n', "\r\n")).is_some()
        );
        assert_eq!(Marker::read(&format!("```{tail}\n```")), None);
        assert_eq!(Marker::read(&format!("> {}", tail.trim())), None);
        assert_eq!(Marker::read("<!-- junior:summary damaged -->"), None);
    }

    #[test]
    fn a_marker_with_no_version_is_read_and_one_of_a_later_version_is_recognised() {
        let read = |words: &str| Marker::read(&format!("text\n\n<!-- junior:{words} -->"));
        assert_eq!(read("comment tour"), Some(Marker::Comment("tour".into())));
        let later = BASE64_STANDARD_NO_PAD.encode(r#"{"version":3,"findings":"other"}"#);
        assert_eq!(read(&format!("summary {later}")), Some(Marker::Newer));
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_text_comes_back_from_one_harmless_line(
            text in "(-->|\\)|\n|@all|/close|<!-- junior:comment x -->|\\PC){0,12}",
            forge in prop::sample::select(&ForgeKind::ALL[..]),
        ) {
            let marker = Marker::Finding(StoredFinding {
                key: text.clone(),
                id: text.clone(),
                severity: Severity::Low,
                category: Category::Bug,
                message: text.clone(),
                path: Some(text.clone()),
                side: Side::New,
                code: CodeRef::File(None),
                weight: Weight::Plain,
                confidence: Some(0.5),
                linter: Some(text.clone()),
                closed: false,
            });
            let tail = marker.tail(forge);
            let body = format!("{text}{tail}");
            prop_assert_eq!(Marker::read(&body), Some(marker));
            prop_assert_eq!(crate::wrapper::strip(&body), text.trim_end());
            prop_assert!(!split(&body).unwrap().1.contains(['>', ')', '@', '\n']));
        }
    }
}
