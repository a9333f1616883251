//! Limits how many comments junior answers. This ends reply loops with other bots, and bounds the
//! cost that people without write access can cause.

use std::collections::{HashMap, HashSet};

use junior_forge::{ReplyOutcome, ReplyState};
use junior_review::conversation::CommentCommand;

/// People without write access share one allowance per pull request, which is this many times the
/// limit of a thread.
const THREADS_FOR_READERS: usize = 4;

const THREAD_IS_FULL: &str = "I have reached my limit of answers here, and leave the rest to you. \
    Commands from people with write access still work.";
const READERS_ARE_DONE: &str = "I have reached my limit of answers on this pull request for people \
    without write access.";

/// How junior responds to a comment, given the limit.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Allowance {
    Answer,
    /// Reply with this notice that the limit is reached. Later comments get no reply.
    LastWord(&'static str),
}

/// Counts the replies on one pull request.
#[derive(Default)]
pub(super) struct AnswerLimit {
    max_answers: usize,
    answers: HashMap<String, usize>,
    /// The threads that have been told of the limit.
    told: HashSet<String>,
    to_readers: usize,
}

impl AnswerLimit {
    pub(super) fn new(max_answers: usize, replies: &[ReplyState]) -> Self {
        let mut limit = Self { max_answers, ..Self::default() };
        for ReplyState { thread, outcome, is_to_writer, .. } in replies {
            limit.count(thread, *outcome, *is_to_writer);
        }
        limit
    }

    /// Counts a comment against the limit and returns how to respond, or `None` for no reply.
    /// Commands from people with write access are never limited.
    pub(super) fn take(
        &mut self,
        thread: &str,
        command: &CommentCommand,
        is_writer: bool,
    ) -> Option<Allowance> {
        if is_writer && *command != CommentCommand::Question {
            return Some(Allowance::Answer);
        }
        let is_full = self.answers.get(thread).is_some_and(|&count| count >= self.max_answers);
        let for_readers = self.max_answers * THREADS_FOR_READERS;
        if (is_full && self.told.contains(thread)) || (!is_writer && self.to_readers > for_readers)
        {
            return None;
        }
        let (allowance, outcome) = if !is_writer && self.to_readers == for_readers {
            (Allowance::LastWord(READERS_ARE_DONE), ReplyOutcome::LimitReached)
        } else if is_full {
            (Allowance::LastWord(THREAD_IS_FULL), ReplyOutcome::LimitReached)
        } else {
            (Allowance::Answer, ReplyOutcome::Answered)
        };
        self.count(thread, outcome, is_writer);
        Some(allowance)
    }

    fn count(&mut self, thread: &str, outcome: ReplyOutcome, is_to_writer: bool) {
        self.to_readers += usize::from(!is_to_writer);
        let is_answer = matches!(outcome, ReplyOutcome::Answered | ReplyOutcome::Withdrawn);
        if outcome == ReplyOutcome::LimitReached {
            self.told.insert(thread.to_owned());
        } else if is_answer || !is_to_writer {
            *self.answers.entry(thread.to_owned()).or_default() += 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn readers_cannot_get_more_answers_by_starting_more_threads() {
        let mut limit = AnswerLimit::new(1, &[]);
        let mut ask = |thread: usize, is_writer| {
            limit.take(&thread.to_string(), &CommentCommand::Question, is_writer)
        };
        assert_eq!([0, 1, 2, 3].map(|thread| ask(thread, false)), [Some(Allowance::Answer); 4]);
        assert_eq!(ask(4, false), Some(Allowance::LastWord(READERS_ARE_DONE)));
        assert_eq!(ask(5, false), None);
        assert_eq!(ask(5, true), Some(Allowance::Answer));
    }
}
