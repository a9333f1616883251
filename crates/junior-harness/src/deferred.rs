//! Asking a harness whose calls are answered between runs.

use std::borrow::Cow;

use serde_json::Value;

use crate::{Answer, Call, CallFailure, FailureCause, Harness, Request, Usage, ask};

/// Like [`ask`], but never gives up on a [deferred](Harness::is_deferred) harness. Such a harness
/// replays its stored answers, so a call that failed permanently would fail in every later run too.
pub fn ask_until_valid<T>(
    harness: &dyn Harness,
    request: &Request,
    call: &Call<'_>,
    accept: &dyn Fn(Value) -> Result<T, String>,
) -> Result<Answer<T>, CallFailure> {
    if !harness.is_deferred() {
        return ask(harness, request, call, accept);
    }
    // Every run replays the earlier invalid answers, and would warn of each again.
    let call = &Call { report: &|_| {}, ..*call };
    let (mut next, mut spent, mut round) = (Cow::Borrowed(request), Usage::default(), 1);
    loop {
        let mut failed = match ask(harness, &next, call, accept) {
            Ok(mut answer) => {
                answer.usage += spent;
                return Ok(answer);
            }
            Err(failed) => failed,
        };
        spent += failed.usage;
        if failed.cause != FailureCause::InvalidAnswer {
            // The harness has the text already, so there is nothing to save.
            (failed.usage, failed.raw_text) = (spent, None);
            return Err(failed);
        }
        round += 1;
        // The number makes this a new request even if the mistake was the same.
        let user_message = format!(
            "{}\n\n---\n\nThis is round {round} of this request, because {}\n\
             Send the whole answer again, as one JSON object that fits the schema.",
            request.user_message, failed.failure.message
        );
        next = Cow::Owned(Request { user_message, ..request.clone() });
    }
}
