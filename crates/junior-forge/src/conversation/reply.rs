//! Derives state from the markers of junior's replies: pauses, dismissals and the last review.

use std::collections::BTreeSet;

use junior_review::FailOn;
use junior_review::history::EarlierState;

use super::inquiry::time;
use super::{FindingDismissal, ReplyOutcome, ReplyState};
use crate::discussion::Discussion;
use crate::marker::Marker;
use crate::previous::PreviousComments;
use crate::thread::{Comment, Thread};

/// The last published review, as recorded in the summary comment's marker.
#[derive(Debug, Clone)]
pub struct LastReview {
    pub head: String,
    /// The merge base, if the summary has it.
    pub base: Option<String>,
    /// The rule by which its verdict was decided.
    pub fail_on: Option<FailOn>,
    pub fail_on_incomplete: bool,
    /// Whether the findings dismissed in the conversation have changed since the verdict was
    /// decided.
    pub is_outdated: bool,
    /// The keys of the findings that its verdict left out because a person had set them aside.
    pub set_aside: BTreeSet<String>,
}

impl FindingDismissal {
    pub(crate) fn state(&self) -> EarlierState {
        let how = if self.is_withdrawn { "withdrawn after a reply by" } else { "dismissed by" };
        let reason = format!("{how} `{}`: {}", self.name, self.reason);
        EarlierState::Dismissed { by: self.account.clone(), reason }
    }
}

impl Discussion {
    /// Our replies, in the order of the comments that they answer.
    pub fn replies(&self) -> Vec<ReplyState> {
        let mut replies: Vec<_> = self.reply_comments().collect();
        replies.sort_by_cached_key(|(_, comment, state)| (time(&state.asked_at), &comment.id));
        replies.into_iter().map(|(.., state)| state).collect()
    }

    /// Whether reviews are paused: a `pause` command has not been followed by `resume`.
    pub fn is_paused(&self) -> bool {
        let mut outcomes = self.replies().into_iter().map(|reply| reply.outcome);
        let last = outcomes.rfind(|it| matches!(it, ReplyOutcome::Paused | ReplyOutcome::Resumed));
        last == Some(ReplyOutcome::Paused)
    }

    /// Reads the last review from the summary comment. `None` if no review has been published.
    pub fn last_review(&self) -> Option<LastReview> {
        let previous = PreviousComments::read(self);
        let dismissed: BTreeSet<String> = previous.dismissals.keys().cloned().collect();
        let (_, state) = previous.summary?;
        Some(LastReview {
            base: state.baseline.filter(|it| it.head == state.head).map(|it| it.base),
            head: state.head,
            fail_on: state.fail_on,
            fail_on_incomplete: state.fail_on_incomplete,
            is_outdated: dismissed != state.dismissed,
            set_aside: state.set_aside,
        })
    }

    /// Each of junior's published replies, with its state and the thread that the API lists it in.
    pub(super) fn reply_comments(&self) -> impl Iterator<Item = (&Thread, &Comment, ReplyState)> {
        let sent = self.threads.iter().filter(|thread| thread.draft_of.is_none());
        let comments = sent.flat_map(|thread| thread.comments().map(move |it| (thread, it)));
        comments.filter(|(_, comment)| self.is_mine(comment)).filter_map(|(thread, comment)| {
            match Marker::read(&comment.body)? {
                Marker::Reply(state) => Some((thread, comment, *state)),
                _ => None,
            }
        })
    }
}
