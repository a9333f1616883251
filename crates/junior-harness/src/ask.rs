//! Asks a model and validates its answer, with one retry for an invalid answer.

use junior_base::Failure;
use junior_base::text::excerpt;
use serde_json::Value;

use crate::extract::without_thinking;
use crate::lost_findings::FindingList;
use crate::{Activity, Call, CallFailure, FailureCause, Harness, Request, Usage, extract, schema};

/// The most of a rejected answer that is sent back, in bytes.
const MAX_QUOTED: usize = 60_000;

/// A model's answer that has been read and accepted, and what it cost.
#[derive(Debug, Clone, PartialEq)]
pub struct Answer<T> {
    pub output: T,
    /// The JSON that `output` was read from.
    pub value: Value,
    /// The usage of both calls, if there was a retry.
    pub usage: Usage,
    pub model: Option<String>,
    /// The text of a first answer that had to be sent back.
    pub rejected: Option<String>,
}

/// Calls the harness and parses its reply with `accept`. If that fails, the error is sent to the
/// model for one retry.
///
/// A reply with findings outside the schema's list is retried too, and the second answer must keep
/// every finding of the first. A failure includes all the text and usage of both calls.
pub fn ask<T>(
    harness: &dyn Harness,
    request: &Request,
    call: &Call<'_>,
    accept: &dyn Fn(Value) -> Result<T, String>,
) -> Result<Answer<T>, CallFailure> {
    let findings = FindingList::of(&request.schema);
    let read = |text: &str, earlier: Option<&str>| {
        let value = schema::restore(&request.schema, extract(text, &request.schema)?);
        if let Some(findings) = &findings {
            findings.ensure_none_misplaced(text, &value)?;
        }
        let output = accept(value.clone())?;
        if let Some((findings, earlier)) = findings.as_ref().zip(earlier) {
            findings.ensure_none_dropped(earlier, &value)?;
        }
        Ok::<_, String>((output, value))
    };
    let first = harness.send(request, call)?;
    let (mut usage, model) = (first.usage, first.model);
    let error = match read(&first.text, None) {
        Ok((output, value)) => return Ok(Answer { output, value, usage, model, rejected: None }),
        Err(error) => excerpt(&error, 1000),
    };

    (call.report)(Activity::Warning(
        "the model's answer is not valid; sending it back once".into(),
    ));
    let repair = repair(request, &first.text, &error, harness.profile().max_request_chars);
    let second = call.cancel.check().map_err(Into::into).and_then(|()| harness.send(&repair, call));
    let (cause, failure, second_text) = match second {
        Ok(second) => {
            usage += second.usage;
            match read(&second.text, Some(&first.text)) {
                Ok((output, value)) => {
                    let (model, rejected) = (second.model.or(model), Some(first.text));
                    return Ok(Answer { output, value, usage, model, rejected });
                }
                Err(error) => {
                    (FailureCause::InvalidAnswer, still_invalid(&error), Some(second.text))
                }
            }
        }
        Err(failed) => {
            usage += failed.usage;
            (
                failed.cause,
                failed.failure.context("asking again after an invalid answer"),
                failed.raw_text,
            )
        }
    };
    let raw_text = match second_text {
        Some(second) => format!("{}\n\n--- the second answer ---\n\n{second}", first.text),
        None => first.text,
    };
    Err(CallFailure { failure, cause, raw_text: Some(raw_text), usage })
}

/// Builds the retry: the original request, then the error and the rejected answer. The start is
/// unchanged so that the provider's prompt cache still applies.
fn repair(request: &Request, answer: &str, error: &str, window: Option<usize>) -> Request {
    let task = format!(
        "\n\n---\n\nYour last answer to this could not be used: {error}\n\
         Send the whole answer again with that mended and nothing left out, as one JSON object \
         that fits the schema."
    );
    let system = request.system_prompt.as_ref().map_or(0, String::len);
    let used = system + request.user_message.len() + task.len();
    let room = window.map_or(MAX_QUOTED, |window| window.saturating_sub(used).min(MAX_QUOTED));
    let answer = without_thinking(answer);
    let longest_run = answer.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    let quoted = format!(" It was:\n\n{fence}\n{answer}\n{fence}");
    let quoted = if quoted.len() <= room { quoted.as_str() } else { "" };
    Request {
        system_prompt: request.system_prompt.clone(),
        user_message: format!("{}{task}{quoted}", request.user_message),
        schema: request.schema.clone(),
    }
}

fn still_invalid(error: &str) -> Failure {
    Failure::external(format!("the model's answer is not valid, twice: {}", excerpt(error, 300)))
        .hint("try again, or choose a stronger model with `--model`")
}
