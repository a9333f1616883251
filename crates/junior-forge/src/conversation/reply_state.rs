//! What the marker of one of our replies records.

use junior_review::history::StoredFinding;
use serde::{Deserialize, Serialize};

/// The state in a reply's marker.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct ReplyState {
    /// The key of the comment that it answers.
    pub to: String,
    /// The key of that comment's thread.
    pub thread: String,
    /// When that comment was written.
    pub asked_at: String,
    /// Whether its author had write access.
    pub is_to_writer: bool,
    pub outcome: ReplyOutcome,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub dismissal: Option<FindingDismissal>,
}

/// The outcome of a comment that junior replied to.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ReplyOutcome {
    Answered,
    /// The comment was answered, and the finding was withdrawn.
    Withdrawn,
    Dismissed,
    Paused,
    Resumed,
    /// Any other command was carried out.
    Done,
    /// A command was not carried out, and the reply says why.
    Refused,
    /// The reply says that the limit of answers has been reached.
    LimitReached,
}

/// A finding that was dismissed or withdrawn in the conversation.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct FindingDismissal {
    /// The whole finding, because a finding with no thread is stored nowhere else.
    pub finding: StoredFinding,
    /// The account whose comment led to the dismissal. `name` is its display name.
    pub account: String,
    pub name: String,
    /// The person's words, or for a withdrawal the model's.
    pub reason: String,
    pub is_withdrawn: bool,
}
