//! Finds the answer in a model's turn, and decides whether it is complete.
//!
//! Some servers give the wrong stop reason, or put a reasoning model's answer in the wrong field.
//! So the text decides: a JSON object that is closed was not cut off.

use serde_json::Value;

use super::format::{ModelTurn, StopReason};
use super::tools;
use crate::{MAX_ANSWER_BYTES, extract};

/// Recognises an answer to one request.
#[derive(Clone, Copy)]
pub(super) struct AnswerCheck<'a> {
    /// The schema as the model got it.
    pub fitted_schema: &'a Value,
    /// The fields that the request's own schema requires.
    pub required: &'a [&'a str],
}

impl AnswerCheck<'_> {
    /// Moves a misplaced answer into the turn's text, and marks the turn as finished if it is
    /// complete despite its stop reason. A refusal is never overruled.
    pub(super) fn normalize(&self, turn: &mut ModelTurn) {
        let has_ended_itself = matches!(
            turn.stop,
            StopReason::Finished | StopReason::Unknown(_) | StopReason::Missing
        );
        if has_ended_itself && let Some(answer) = self.misplaced_answer(turn) {
            turn.text = answer;
            turn.tool_requests.clear();
        }
        let is_whole = match turn.stop {
            StopReason::Unknown(_) | StopReason::Missing => {
                !turn.tool_requests.is_empty() || self.object_in(&turn.text).is_some()
            }
            // After prose, the object may be a draft or a quotation with the answer still to come.
            StopReason::CutShort => {
                turn.tool_requests.is_empty()
                    && turn.text.trim_start().starts_with(['{', '`', '<'])
                    && self.ends_with_answer(&turn.text)
            }
            _ => false,
        };
        if is_whole {
            turn.stop = StopReason::Finished;
        }
    }

    /// Whether `text` holds one object with every required field.
    pub(super) fn has_answer(&self, text: &str) -> bool {
        self.object_in(text).is_some_and(|answer| self.has_required_fields(&answer))
    }

    /// Whether `text` holds an answer, with nothing after it but a closing fence.
    pub(super) fn ends_with_answer(&self, text: &str) -> bool {
        let end = text.trim_end_matches(|c: char| c.is_whitespace() || c == '`');
        end.ends_with('}') && self.has_answer(text)
    }

    fn misplaced_answer(&self, turn: &ModelTurn) -> Option<String> {
        match &turn.tool_requests[..] {
            // Some gateways enforce a schema through a tool of their own, and pass its call on.
            [call] if !tools::exists(&call.name) && !self.has_answer(&turn.text) => {
                let is_answer =
                    !self.required.is_empty() && self.has_required_fields(&call.arguments);
                is_answer.then(|| call.arguments.to_string())
            }
            // Take the answer from the reasoning only if it comes last. An earlier object is a
            // draft.
            [] if turn.text.trim().is_empty() => {
                self.ends_with_answer(&turn.reasoning).then(|| turn.reasoning.clone())
            }
            // A server that looks for the end of the thinking may cut the answer in two.
            [] if turn.reasoning.trim_start().starts_with('{') => {
                let joined = format!("{}{}", turn.reasoning, turn.text);
                let is_json = serde_json::from_str::<serde::de::IgnoredAny>(&joined).is_ok();
                (is_json && self.has_answer(&joined)).then_some(joined)
            }
            _ => None,
        }
    }

    fn object_in(&self, text: &str) -> Option<Value> {
        let answer = (text.len() <= MAX_ANSWER_BYTES).then(|| extract(text, self.fitted_schema));
        answer?.ok().filter(Value::is_object)
    }

    fn has_required_fields(&self, answer: &Value) -> bool {
        answer.is_object() && self.required.iter().all(|name| answer.get(name).is_some())
    }
}

/// The text to save from a turn: its answer or, if that is empty, its reasoning in `<think>` tags.
pub(super) fn paid_text(turn: &ModelTurn) -> String {
    if turn.text.trim().is_empty() && !turn.reasoning.trim().is_empty() {
        format!("<think>\n{}\n</think>", turn.reasoning)
    } else {
        turn.text.clone()
    }
}
