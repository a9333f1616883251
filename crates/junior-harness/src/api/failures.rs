//! Builds the message, hint and `FailureCause` for each way in which a call can fail.

use junior_base::Failure;

use super::capabilities::KnownServer;
use super::cloud;
use super::format::{StopReason, WireFormat};
use super::rejection::{Rejection, RejectionKind};
use super::route::ModelRoute;
use crate::{CallFailure, FailureCause};

const OTHER_MODEL: &str = "try again, or choose another model with `--model`";

/// The failure for a credential that is missing or could not be renewed.
pub(super) fn not_signed_in(failure: Failure) -> CallFailure {
    let cause =
        if failure.is_cancelled() { FailureCause::Other } else { FailureCause::Authentication };
    CallFailure::new(cause, failure)
}

pub(super) fn rejected(rejection: &Rejection, server: &KnownServer) -> CallFailure {
    let route = &server.route;
    let is_ollama = route.format == WireFormat::Ollama;
    let (what, hint) = match rejection.kind {
        RejectionKind::BadKey => refused_credential(route),
        RejectionKind::TooLong => (
            "found the request too long for the model",
            "lower `max_diff_chars` and split the change with `--max-parts`, \
             or choose a model with a larger window"
                .into(),
        ),
        RejectionKind::OutOfCredit => {
            ("says that the account is out of credit", "check its billing and spend limits".into())
        }
        RejectionKind::DailyQuota => (
            "says that the day's quota is used up",
            "try again tomorrow, or choose another model with `--model`".into(),
        ),
        RejectionKind::NeedsWorkspace => {
            ("wants the key's workspace", "set `ANTHROPIC_WORKSPACE_ID` to its id".into())
        }
        RejectionKind::NeedsRetention => (
            "serves this model only to accounts with data retention",
            match route.provider.model_without_retention.filter(|it| *it != server.model) {
                Some(other) => {
                    format!("turn retention on, or use `--model {}:{other}`", route.provider.prefix)
                }
                None => "turn retention on, or choose another model with `--model`".into(),
            },
        ),
        RejectionKind::NeedsInferenceProfile => (
            "serves this model only through an inference profile",
            format!(
                "put `global.` or your geography before its id, as in `bedrock:us.{}`",
                route.auth.quote(&server.model)
            ),
        ),
        RejectionKind::Filtered => {
            ("stopped the request with its content filter", OTHER_MODEL.into())
        }
        RejectionKind::Forbidden => {
            ("denied access", "check that the key may use this model".into())
        }
        RejectionKind::NotFound if is_ollama && rejection.status == 404 => {
            ("has no such model", format!("run `ollama pull {}`", route.auth.quote(&server.model)))
        }
        RejectionKind::NotFound => {
            ("has no such model or path", "check `--model` and the base URL".into())
        }
        RejectionKind::RateLimited => {
            ("is limiting the rate", "try again later, or lower `llm.concurrency`".into())
        }
        RejectionKind::ServerFailed => ("failed", "try again later".into()),
        RejectionKind::BadRequest => {
            ("refused the request", "check `--model`, `--effort` and the base URL".into())
        }
    };
    let said = route.auth.quote(&rejection.message);
    let colon = if said.is_empty() { "" } else { ": " };
    let message = format!("{} {what} (HTTP {}){colon}{said}", route.title(), rejection.status);
    let hint = cloud::hint(route, rejection).map_or(hint, Into::into);
    let mut failure = Failure::external(message).hint(hint);
    if rejection.cause() == FailureCause::Authentication && !route.auth.extra_headers.is_empty() {
        failure = failure.also("also check the extra headers, such as those of `llm.headers`");
    }
    CallFailure::new(rejection.cause(), failure)
}

/// The message and the hint for a server that rejected the credential or wants one.
fn refused_credential(route: &ModelRoute) -> (&'static str, String) {
    if let Some(identity) = &route.auth.identity {
        return ("refused the credentials", identity.renewal_hint());
    }
    match (&route.auth.key, route.provider.key_variable) {
        (Some(key), _) => ("refused the API key", format!("check `{}`", key.variable)),
        (None, _) if route.provider.cloud.is_some() => {
            ("refused the credentials", "check the `Authorization` header".into())
        }
        (None, Some(variable)) => ("wants an API key", format!("set `{variable}`")),
        (None, None) if route.format == WireFormat::Ollama => {
            ("wants a login", "run `ollama signin`, which its cloud models need".into())
        }
        (None, None) => (
            "wants an API key",
            "set `OPENAI_API_KEY`, and begin the model with `openai:` to send it there".into(),
        ),
    }
}

/// The failure for a turn that ended without an answer. `is_user_s_cap` says whether
/// `max_tokens_per_agent` was the token limit.
pub(super) fn stopped(
    stop: &StopReason,
    text: &str,
    server: &KnownServer,
    is_user_s_cap: bool,
) -> CallFailure {
    let quote = |text| server.route.auth.quote(text);
    let (cause, message, hint) = match stop {
        StopReason::Refused(why) => {
            let said = quote(if text.trim().is_empty() { why } else { text });
            (FailureCause::Refused, format!("the model refused to answer: {said}"), OTHER_MODEL)
        }
        StopReason::Unknown(why) | StopReason::Discarded(why) => {
            let message = format!("the model stopped early, with `{}`", quote(why));
            (FailureCause::InvalidAnswer, message, OTHER_MODEL)
        }
        StopReason::Missing => {
            let message = "the model stopped early, and the server gave no reason";
            (FailureCause::InvalidAnswer, message.into(), OTHER_MODEL)
        }
        StopReason::Finished => {
            let message = "the model went on asking for tools, and gave no answer";
            let hint = "try again, or choose a stronger model with `--model`";
            (FailureCause::InvalidAnswer, message.into(), hint)
        }
        StopReason::CutShort | StopReason::Paused(_) => (
            FailureCause::CutShort,
            "the model's answer was cut short at its token limit".into(),
            if is_user_s_cap {
                "raise `max_tokens_per_agent`, or set it to 0 for no cap"
            } else {
                "lower `--effort`, or split the change with `--max-parts` and `max_diff_chars`"
            },
        ),
    };
    CallFailure::new(cause, Failure::external(message).hint(hint))
}
