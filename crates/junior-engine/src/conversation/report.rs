//! What a run of `junior respond` did.

use junior_base::Failure;
use junior_forge::ReplyOutcome;
use junior_harness::Usage;
use serde::{Serialize, Serializer};

/// What [`super::respond`] did. As JSON, it is what `junior respond` prints.
#[derive(Debug, Clone, Default, Serialize)]
pub struct RespondReport {
    pub pull_request: String,
    pub published: bool,
    /// One for each comment that was dealt with, oldest first.
    pub replies: Vec<ReplyReport>,
    /// The total usage of all model calls, including failed ones.
    pub usage: Usage,
    /// Whether the summary requests changes, if this run wrote it.
    pub blocks: Option<bool>,
    /// What could not be done. The next run tries again.
    #[serde(serialize_with = "messages")]
    pub failures: Vec<Failure>,
}

/// A comment, and junior's reply to it.
#[derive(Debug, Clone, Serialize)]
pub struct ReplyReport {
    /// A key that identifies the comment within the pull request.
    pub comment: String,
    pub author: String,
    pub file_path: Option<String>,
    pub line_number: Option<u32>,
    /// The command's name, such as `review thorough` or `question`.
    pub command: &'static str,
    pub outcome: ReplyOutcome,
    /// The id of the finding that was dismissed or withdrawn, or that the thread is about.
    pub finding: Option<String>,
    /// The reply, in Markdown.
    pub text: String,
    /// Whether this run posted the reply. It is false without `--publish`, if posting failed, or if
    /// another run replied first.
    pub posted: bool,
}

fn messages<S: Serializer>(failures: &[Failure], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(failures.iter().map(|failure| &failure.message))
}
