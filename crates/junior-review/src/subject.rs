//! The input of a review: the change, with its description, commits and discussion.

use junior_change::Change;

use crate::issues::Issue;

/// What is under review, and the text that came with it.
#[derive(Debug, Clone, Default)]
pub struct Subject {
    pub title: String,
    pub description: String,
    pub source_branch: String,
    pub target_branch: String,
    pub labels: Vec<String>,
    /// The user's own notes, each under its key.
    pub context: Vec<(String, String)>,
    /// Commit messages, oldest first.
    pub commits: Vec<String>,
    /// The pull request's comments, oldest first.
    pub discussion: Vec<Remark>,
    /// The issues that the pull request closes. `None` if they were not looked up.
    pub issues: Option<Vec<Issue>>,
    pub change: Change,
    /// Input that is not a diff, reviewed as it stands.
    pub text: Option<String>,
    /// Whether this is a scan: `change` then holds existing files, shown as if they were added.
    pub is_scan: bool,
}

/// One comment in a pull request's discussion.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Remark {
    pub author: String,
    pub body: String,
    pub created_at: String,
    pub file_path: Option<String>,
    pub line_number: Option<u32>,
    pub resolved: bool,
}

impl Subject {
    pub fn is_empty(&self) -> bool {
        self.change.is_empty() && self.text.is_none()
    }
}
