//! Parses a server's error response and classifies it.

use std::time::Duration;

use junior_http::{Headers, retry};
use serde::Deserialize;
use serde_json::Value;

use crate::{FailureCause, lenient};

/// Words in an error, and what they mean whatever its status. The first row that matches wins.
const SIGNS: [(RejectionKind, &[&str]); 10] = [
    // Gemini answers 400 to a wrong key, and AWS answers 403.
    (
        RejectionKind::BadKey,
        &[
            "api key not valid",
            "api key expired",
            "expiredtoken",
            "unrecognizedclient",
            "invalidsignature",
            "incompletesignature",
            "security token included",
            "make sure your api key is valid",
            "invalid api key format",
            "bearer token has expired",
        ],
    ),
    (
        RejectionKind::TooLong,
        &[
            "context length",
            "context_length",
            "context window",
            "context size",
            "prompt is too long",
            "prompt too long",
            "input is too long",
            "too many input tokens",
            "maximum number of tokens",
            "request too large",
        ],
    ),
    (
        RejectionKind::OutOfCredit,
        &[
            "insufficient_quota",
            "insufficient credits",
            "credit balance",
            "credit_balance",
            "billing_error",
            "spend_limit",
            "usage_limit_exceeded",
            "api usage limits",
            "servicequotaexceeded",
            "invalid_payment_instrument",
            "requires billing",
        ],
    ),
    // `perday` occurs in the id of Gemini's daily quota. Its suggested retry delay does not help.
    (RejectionKind::DailyQuota, &["perday", "many tokens per day"]),
    (RejectionKind::NeedsWorkspace, &["anthropic-workspace-id"]),
    (RejectionKind::NeedsRetention, &["data retention", "-day retention"]),
    (
        RejectionKind::Filtered,
        &["content_filter", "content_policy_violation", "content filtering policy"],
    ),
    (RejectionKind::NeedsInferenceProfile, &["with on-demand throughput"]),
    (
        RejectionKind::NotFound,
        &[
            "model_not_found",
            "deploymentnotfound",
            "model identifier is invalid",
            "have access to the model",
            "not available for this account",
            "is not servable in region",
        ],
    ),
    // Bedrock and Azure also answer 429 when they lack capacity, which is not a rate limit.
    (RejectionKind::ServerFailed, &["modelnotready", "nocapacity", "no_capacity"]),
];
const CAP_TOO_HIGH: [&str; 6] = [
    "exceeds the model limit",
    "allowed number of output tokens",
    "tokens is too large",
    "tokens' is too large",
    "tokens': integer above maximum",
    "valid range of max_tokens",
];
const BUSY: [&str; 3] = ["overloaded", "high demand", "loading model"];

/// An error that a server sent in place of an answer.
#[derive(Debug)]
pub(super) struct Rejection {
    pub status: u16,
    pub kind: RejectionKind,
    pub message: String,
    /// The wait that the server asks for.
    pub wait: Option<Duration>,
    /// The message with the error's type and codes, in lower case.
    words: String,
    should_retry: Option<bool>,
}

/// Why a server rejected a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum RejectionKind {
    BadKey,
    TooLong,
    OutOfCredit,
    DailyQuota,
    /// The key spans several of Anthropic's workspaces.
    NeedsWorkspace,
    /// The model is available only to accounts that have data retention turned on.
    NeedsRetention,
    /// Bedrock serves the model only under an id such as `us.anthropic.claude-opus-5-6`.
    NeedsInferenceProfile,
    /// A content filter stopped the request.
    Filtered,
    Forbidden,
    NotFound,
    RateLimited,
    ServerFailed,
    BadRequest,
}

/// An error's JSON. Servers agree on little here, so every field is optional.
#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorObject {
    #[serde(alias = "Message", deserialize_with = "lenient")]
    message: Option<String>,
    #[serde(deserialize_with = "lenient")]
    detail: Option<String>,
    #[serde(rename = "type", deserialize_with = "lenient")]
    kind: String,
    /// The field of the request that is at fault.
    #[serde(deserialize_with = "lenient")]
    param: String,
    /// A name, or an HTTP status.
    code: Value,
    /// Anthropic sends one object, and Gemini a list.
    details: Value,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ErrorDetail {
    error_code: String,
    #[serde(rename = "retryDelay")]
    retry_delay: String,
    violations: Vec<QuotaViolation>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct QuotaViolation {
    quota_id: String,
}

impl Rejection {
    /// Parses a response that has an error status.
    pub(super) fn new(status: u16, headers: &Headers, body: &str) -> Self {
        Self::of(status, headers, ErrorObject::find(body), body)
    }

    /// Parses an error in the body of a 200 response. The status is derived from its code or type.
    pub(super) fn in_response(text: &str) -> Self {
        let error = ErrorObject::find(text);
        let by_name = |name: &str| match name {
            "overloaded_error" | "server_is_overloaded" | "service_unavailable_error" => Some(529),
            "rate_limit_error" | "rate_limit_exceeded" | "slow_down" | "throttlingException" => {
                Some(429)
            }
            "serviceUnavailableException" => Some(503),
            "api_error"
            | "server_error"
            | "timeout_error"
            | "internalServerException"
            | "modelStreamErrorException"
            | "modelTimeoutException" => Some(500),
            _ => None,
        };
        let code = error.code.as_u64().and_then(|code| u16::try_from(code).ok());
        let status =
            code.or_else(|| by_name(error.code.as_str()?)).or_else(|| by_name(&error.kind));
        Self::of(status.unwrap_or(400), &Headers::default(), error, text)
    }

    fn of(status: u16, headers: &Headers, error: ErrorObject, body: &str) -> Self {
        let message = error.message.or(error.detail).unwrap_or_else(|| body.into());
        let details =
            error.details.as_array().map_or(std::slice::from_ref(&error.details), |it| it);
        let details: Vec<_> = details.iter().flat_map(ErrorDetail::deserialize).collect();
        // Gemini names its wait in the body.
        let delay = details.iter().find_map(|detail| {
            Duration::try_from_secs_f64(detail.retry_delay.strip_suffix('s')?.parse().ok()?).ok()
        });
        let mut words =
            vec![&*error.kind, error.code.as_str().unwrap_or_default(), &error.param, &message];
        words.extend(headers.get("x-amzn-errortype"));
        for detail in &details {
            words.push(&detail.error_code);
            words.extend(detail.violations.iter().map(|it| it.quota_id.as_str()));
        }
        let words = words.join(" ").to_lowercase();
        let by_words = SIGNS.iter().find(|(_, signs)| signs.iter().any(|it| words.contains(it)));
        let kind = match (status, by_words) {
            (401, _) => RejectionKind::BadKey,
            (413, _) => RejectionKind::TooLong,
            (_, Some((kind, _))) => *kind,
            (402, _) => RejectionKind::OutOfCredit,
            (403, _) => RejectionKind::Forbidden,
            (404 | 405, _) => RejectionKind::NotFound,
            (429, _) => RejectionKind::RateLimited,
            (408 | 424 | 500.., _) => RejectionKind::ServerFailed,
            _ => RejectionKind::BadRequest,
        };
        let wait = retry::retry_after(headers).or(delay);
        let should_retry = headers.get("x-should-retry").and_then(|it| it.parse().ok());
        Self { status, kind, message, wait, words, should_retry }
    }

    pub(super) fn cause(&self) -> FailureCause {
        match self.kind {
            RejectionKind::BadKey | RejectionKind::NeedsWorkspace | RejectionKind::Forbidden => {
                FailureCause::Authentication
            }
            RejectionKind::TooLong => FailureCause::WindowTooSmall,
            RejectionKind::OutOfCredit | RejectionKind::DailyQuota => FailureCause::Quota,
            RejectionKind::NotFound
            | RejectionKind::NeedsRetention
            | RejectionKind::NeedsInferenceProfile => FailureCause::MissingModel,
            RejectionKind::Filtered => FailureCause::Refused,
            RejectionKind::RateLimited => FailureCause::RateLimited,
            RejectionKind::ServerFailed => FailureCause::Overloaded,
            RejectionKind::BadRequest => FailureCause::Other,
        }
    }

    /// Whether the same request may work later.
    pub(super) fn is_transient(&self) -> bool {
        use RejectionKind::{BadRequest, RateLimited, ServerFailed};
        // llama.cpp answers 500 to tools when it was started without `--jinja`.
        let may_pass = matches!(self.kind, RateLimited | ServerFailed | BadRequest)
            && !self.says(&["--jinja"]);
        let by_status = retry::is_transient(self.status) || self.status == 409;
        self.status != 401 && self.should_retry.unwrap_or(by_status && may_pass)
    }

    /// Whether the server is up, and only asks for a wait.
    pub(super) fn is_busy(&self) -> bool {
        matches!(self.status, 429 | 529) || self.wait.is_some() || self.says(&BUSY)
    }

    /// Whether the request's limit on output tokens was higher than the model supports.
    pub(super) fn is_about_the_cap(&self) -> bool {
        self.says(&CAP_TOO_HIGH)
    }

    /// Whether it holds any of these words, which are in lower case.
    pub(super) fn says(&self, any: &[&str]) -> bool {
        any.iter().any(|word| self.words.contains(word))
    }

    /// As [`Rejection::says`], but a word does not count inside "upstream", or inside the name of
    /// `model`, such as `coder-tools`.
    pub(super) fn is_about(&self, any: &[&str], model: &str) -> bool {
        let model = model.to_lowercase();
        any.iter().any(|word| {
            let inside = |name: &str| self.words.matches(name).count() * name.matches(word).count();
            self.words.matches(word).count()
                > inside(&model) + inside("upstream") + inside("downstream")
        })
    }
}

impl ErrorObject {
    /// Finds the error in a body. It may be the whole body, under `error`, in a list, or a string.
    fn find(body: &str) -> Self {
        let parsed: Value = serde_json::from_str(body).unwrap_or_default();
        let parsed = parsed.get(0).unwrap_or(&parsed);
        match parsed.get("error").filter(|it| it.is_object() || it.is_string()).unwrap_or(parsed) {
            Value::String(message) => Self { message: Some(message.clone()), ..Self::default() },
            error => Self::deserialize(error).unwrap_or_default(),
        }
    }
}
