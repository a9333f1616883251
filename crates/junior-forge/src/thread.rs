//! Comments and threads, in one shape for every forge.

use std::cmp::Ordering;
use std::fmt;

use junior_review::Remark;
use serde::{Deserialize, Deserializer, Serialize};

use crate::LineOrigin;
use crate::wrapper;

/// The text of the review that carries a batch of inline comments, where a forge requires one.
pub(crate) const BATCH_BODY: &str = "Comments on the code. The verdict is in the summary.";

/// A comment and its replies, on some lines or on the pull request as a whole.
#[derive(Debug, Clone, Default)]
pub(crate) struct Thread {
    pub(crate) root: Comment,
    pub(crate) replies: Vec<Comment>,
    pub(crate) path: Option<String>,
    pub(crate) line: Option<u32>,
    /// The URL of the thread, if it is an inline one.
    pub(crate) url: Option<String>,
    pub(crate) origin: LineOrigin,
    pub(crate) is_resolved: bool,
    /// The account that resolved it. `None` if it is open, or if the forge does not say.
    pub(crate) resolved_by: Option<String>,
    /// A second id that some forges need for writes, such as the id of the thread or of its review.
    pub(crate) handle: String,
    /// Whether the thread must stay open: the token may not resolve it, or that would also resolve
    /// another finding.
    pub(crate) is_locked_open: bool,
    /// The id of the pending review that holds the thread, if any. Nobody else can see such a
    /// thread.
    pub(crate) draft_of: Option<CommentId>,
}

/// One comment, or the text of a review.
#[derive(Debug, Clone, Default)]
pub(crate) struct Comment {
    pub(crate) id: CommentId,
    /// The comment's edit count, on a forge that refuses an edit based on an older version.
    pub(crate) version: u64,
    /// The author's account, as a name or an id that no other account can take.
    pub(crate) author: String,
    /// What people call that account, where `author` is an id.
    pub(crate) display_name: Option<String>,
    /// The id by which a mention names that account, where it is not `author`.
    pub(crate) mention_id: Option<String>,
    /// Whether the forge says that the account is a bot.
    pub(crate) is_bot: bool,
    /// Whether this is the text of a review. If so, `id` is the review's id.
    pub(crate) is_review: bool,
    pub(crate) body: String,
    pub(crate) created_at: String,
}

/// A forge's id for a comment or a review. Of two comments of one kind (inline, or on the whole
/// pull request), the older has the lesser id. It is stored as a string, and also read from a
/// number, which is how most forges and the markers of 0.3.0 write it.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
pub(crate) struct CommentId(String);

impl CommentId {
    /// The id as a number, for a forge whose API takes numeric ids.
    pub(crate) fn number(&self) -> Option<u64> {
        self.0.parse().ok()
    }
}

impl Ord for CommentId {
    /// Orders by length and then by text, which sorts decimal numbers by their value.
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0.len(), &self.0).cmp(&(other.0.len(), &other.0))
    }
}

impl PartialOrd for CommentId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl From<u64> for CommentId {
    fn from(number: u64) -> Self {
        Self(number.to_string())
    }
}

impl fmt::Display for CommentId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for CommentId {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(untagged, expecting = "expected a comment's id")]
        enum Written {
            Number(u64),
            Text(String),
        }
        Ok(match Written::deserialize(deserializer)? {
            Written::Number(number) => number.into(),
            Written::Text(text) => Self(text),
        })
    }
}

impl Thread {
    /// Makes a thread on the pull request as a whole, with no replies.
    pub(crate) fn general(root: Comment) -> Self {
        Self { root, ..Self::default() }
    }

    /// The first comment, and then the replies.
    pub(crate) fn comments(&self) -> impl Iterator<Item = &Comment> {
        std::iter::once(&self.root).chain(&self.replies)
    }

    /// One of its comments as a model reads it, without our marker.
    pub(crate) fn remark(&self, comment: &Comment) -> Remark {
        Remark {
            author: comment.display_name.as_ref().unwrap_or(&comment.author).clone(),
            body: wrapper::strip(&comment.body).trim().to_owned(),
            created_at: comment.created_at.clone(),
            file_path: self.path.clone(),
            line_number: self.line,
            resolved: self.is_resolved,
        }
    }
}

/// Whether an account's name looks like a bot's. Many bots run under ordinary accounts, which the
/// forge does not mark.
pub(crate) fn is_bots_name(name: &str) -> bool {
    let name = name.to_lowercase();
    matches!(&*name, "renovate" | "dependabot")
        || ["[bot]", "-bot", "_bot", "-actions"].iter().any(|ending| name.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_read_from_numbers_and_strings_and_sort_by_age() {
        let mut ids: Vec<CommentId> = serde_json::from_str(r#"[100, "99", 7]"#).unwrap();
        ids.sort();
        assert_eq!(ids, [7.into(), 99.into(), 100.into()]);
        assert_eq!(serde_json::to_string(&ids).unwrap(), r#"["7","99","100"]"#);
    }
}
