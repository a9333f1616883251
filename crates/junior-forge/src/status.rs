//! The commit status, which a branch rule can require. Only a complete review that does not block
//! passes.

use junior_base::text::{counted, excerpt};
use junior_review::{Omission, Recommendation, Review};

use crate::client::ForgeClient;
use crate::error::ForgeResult;
use crate::site::RequestRef;

/// The name of the status, by which a branch rule requires it.
pub(crate) const STATUS_NAME: &str = "junior/review";
/// The longest description of a status. This is GitHub's limit, which is the lowest of the forges.
const MAX_DESCRIPTION_CHARS: usize = 140;

/// The API calls that a forge provides for commit statuses.
pub(crate) trait ForgeStatus {
    /// Replaces the status of `commit`. Sending it twice does no harm.
    fn set_status(
        &self,
        client: &ForgeClient,
        at: RequestRef,
        commit: &str,
        status: &CommitStatus,
    ) -> ForgeResult<()>;

    /// The permission that a token needs to set a status. It completes the hint "it needs …".
    fn status_permission(&self) -> &'static str;
}

/// The state and description of the status for one commit.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CommitStatus {
    pub(crate) state: StatusState,
    pub(crate) description: String,
}

/// The state of a commit status. Each forge maps it to one of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum StatusState {
    Running,
    Passed,
    Blocked,
    /// The review failed, or left code unread.
    Failed,
    /// The review was skipped. This is not mapped to a forge's own "skipped" or "neutral" state,
    /// because those satisfy a branch rule. An author could then pass the rule by choosing a title
    /// that skips the review.
    Skipped,
}

/// A review's verdict and counts, from which its commit status is made.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct ReviewTally {
    pub verdict: Recommendation,
    pub open_findings: usize,
    /// The files that should have been read, and were not.
    pub unread_files: usize,
}

impl ReviewTally {
    pub fn of(review: &Review) -> Self {
        let unread = review.not_reviewed.iter().filter(|file| file.kind != Omission::Skipped);
        Self {
            verdict: review.recommendation,
            open_findings: review.comments.len(),
            unread_files: unread.count(),
        }
    }
}

impl CommitStatus {
    pub fn running() -> Self {
        Self::new(StatusState::Running, "Reviewing")
    }

    pub fn failed(why: &str) -> Self {
        Self::new(StatusState::Failed, &format!("Not reviewed: {why}"))
    }

    pub fn skipped(why: &str) -> Self {
        Self::new(StatusState::Skipped, &format!("Skipped, not reviewed: {why}"))
    }

    /// The status for a finished review. `has_failed_call` says that some of its model calls
    /// failed.
    pub fn concluded(tally: ReviewTally, has_failed_call: bool) -> Self {
        let (state, verdict) = match tally.verdict {
            Recommendation::RequestChanges => (StatusState::Blocked, "Changes requested"),
            _ if tally.unread_files > 0 => (StatusState::Failed, "Incomplete"),
            _ if has_failed_call => (StatusState::Failed, "Incomplete, since a model call failed"),
            Recommendation::Comment => (StatusState::Passed, "Comments only"),
            Recommendation::Approve => (StatusState::Passed, "Approved"),
        };
        let counts = [
            (tally.open_findings > 0).then(|| counted(tally.open_findings, "open finding")),
            (tally.unread_files > 0).then(|| counted(tally.unread_files, "unread file")),
        ];
        let counts = counts.into_iter().flatten().collect::<Vec<_>>().join(", ");
        let colon = if counts.is_empty() { "" } else { ": " };
        Self::new(state, &format!("{verdict}{colon}{counts}"))
    }

    /// Shortens the description and removes four-byte characters, such as emoji, which GitHub
    /// refuses.
    fn new(state: StatusState, description: &str) -> Self {
        let description = description.replace(|c: char| c.len_utf8() == 4, "");
        Self { state, description: excerpt(&description, MAX_DESCRIPTION_CHARS) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_complete_review_that_does_not_block_passes() {
        for verdict in Recommendation::ALL {
            for (unread_files, has_failed_call) in [(0, false), (0, true), (2, false), (2, true)] {
                let tally = ReviewTally { verdict, open_findings: 1, unread_files };
                let status = CommitStatus::concluded(tally, has_failed_call);
                let is_sound = unread_files == 0 && !has_failed_call;
                assert_eq!(
                    status.state == StatusState::Passed,
                    is_sound && verdict != Recommendation::RequestChanges,
                    "{status:?}"
                );
            }
        }
    }

    #[test]
    fn a_description_is_one_short_line_that_every_forge_takes() {
        let status = CommitStatus::skipped(&"🚧 é\n".repeat(200));
        assert!(status.description.starts_with("Skipped, not reviewed: é é"));
        assert_eq!(status.description.chars().count(), MAX_DESCRIPTION_CHARS);
    }
}
