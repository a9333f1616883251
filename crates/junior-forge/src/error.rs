//! Errors from forge requests, classified by what the caller can do about them.

use std::time::{Duration, SystemTime};

use junior_base::Failure;
use junior_base::text::excerpt;
use junior_http::{Response, retry};
use junior_review::mask::mask_known;
use serde_json::Value;

use crate::account::Account;

pub(crate) type ForgeResult<T> = Result<T, ForgeError>;

/// A failed request to a forge, with a cause that tells whether to try again.
#[derive(Debug, Clone)]
pub struct ForgeError {
    pub failure: Failure,
    pub(crate) cause: ForgeErrorKind,
}

/// The cause of a failed forge request. A `Duration` is the wait that the forge asked for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum ForgeErrorKind {
    /// A temporary failure. A retry may work, but a failed write may already have been applied.
    Transient(Option<Duration>),
    RateLimit(Option<Duration>),
    /// Status 500. Some forges answer with it when they cannot use an inline comment's position.
    ServerError(Option<Duration>),
    /// The request itself is not acceptable.
    Invalid,
    /// No inline comment can be made, whatever its position.
    NoInlineComments,
    /// Somebody else has changed the resource that the request tried to change.
    Conflict,
    Forbidden,
    Missing,
    Other,
}

impl ForgeError {
    pub(crate) fn new(cause: ForgeErrorKind, failure: Failure) -> Self {
        Self { failure, cause }
    }

    pub(crate) fn no_inline_comments(why: impl Into<String>) -> Self {
        Self::new(ForgeErrorKind::NoInlineComments, Failure::external(why))
    }

    /// Whether the token is valid, but may not do this.
    pub fn is_forbidden(&self) -> bool {
        self.cause == ForgeErrorKind::Forbidden
    }

    /// Whether the same request may work later.
    pub fn is_transient(&self) -> bool {
        matches!(
            self.cause,
            ForgeErrorKind::Transient(_)
                | ForgeErrorKind::RateLimit(_)
                | ForgeErrorKind::ServerError(_)
        )
    }

    pub(crate) fn context(self, doing: &str) -> Self {
        Self::new(self.cause, self.failure.context(doing))
    }

    /// Classifies an unsuccessful response, and builds its message and hint.
    pub(crate) fn of(response: &Response, account: &Account, is_write: bool) -> Self {
        let words = explanation(response, account);
        let said = format!("{}: {words}", response.status);
        let asked = retry::retry_after(&response.headers);
        let forge = account.profile.name;
        let plain = |cause, hint: &str| {
            Self::new(cause, Failure::external(format!("{forge} answered {said}")).hint(hint))
        };
        let status = (account.profile.standard_status)(response);
        if status == 429 || (matches!(status, 403 | 422) && speaks_of_a_rate_limit(&words)) {
            return Self::rate_limit(response, account, &said);
        }
        if is_write && matches!(status, 403 | 422) && speaks_of_a_lock(&words) {
            let failure = Failure::external(format!("the conversation is locked ({said})"));
            return Self::new(
                ForgeErrorKind::Forbidden,
                failure.hint("have a maintainer unlock it"),
            );
        }
        match (status, &account.token) {
            (401 | 403 | 404, None) => plain(ForgeErrorKind::Missing, &account.how_to_sign_in),
            (401, Some(token)) => Self::new(
                ForgeErrorKind::Other,
                Failure::external(format!(
                    "{forge} did not accept the token in `{}` ({said})",
                    token.variable
                ))
                .hint(format!("it may have expired or been revoked; {}", account.profile.renewal)),
            ),
            (403, Some(_)) => Self::forbidden(account, is_write, &said),
            (404 | 405 | 410, _) => plain(
                ForgeErrorKind::Missing,
                "check the address, and that the token may see the repository",
            ),
            (409, _) => plain(ForgeErrorKind::Conflict, "try again"),
            (400 | 413 | 422, _) => {
                plain(ForgeErrorKind::Invalid, "check the pull request on the forge")
            }
            (500, _) => plain(ForgeErrorKind::ServerError(asked), "try again later"),
            (status, _) if retry::is_transient(status) => {
                plain(ForgeErrorKind::Transient(asked), "try again later")
            }
            _ => plain(ForgeErrorKind::Other, "check the pull request on the forge"),
        }
    }

    pub(crate) fn forbidden(account: &Account, is_write: bool, said: &str) -> Self {
        let variable = account.token.as_ref().map_or("", |token| token.variable);
        let lack =
            if is_write { "is read-only, or lacks a permission" } else { "lacks a permission" };
        let failure = Failure::external(format!("the token in `{variable}` {lack} ({said})"));
        Self::new(
            ForgeErrorKind::Forbidden,
            failure.hint(format!("it needs {}", account.profile.permissions)),
        )
    }

    pub(crate) fn rate_limit(response: &Response, account: &Account, said: &str) -> Self {
        let wait = retry::retry_after(&response.headers).or_else(|| until_reset(response));
        let forge = account.profile.name;
        let failure = Failure::external(format!("{forge}'s rate limit was reached ({said})"));
        if account.token.is_some() {
            return Self::new(ForgeErrorKind::RateLimit(wait), failure.hint("try again later"));
        }
        // There is no token. Setting one lifts the limit at once, so fail with that hint instead of
        // waiting for more than a minute.
        let is_long = wait.is_some_and(|wait| wait > Duration::from_mins(1));
        let cause = if is_long { ForgeErrorKind::Other } else { ForgeErrorKind::RateLimit(wait) };
        Self::new(cause, failure.hint(&account.how_to_sign_in))
    }
}

impl From<Failure> for ForgeError {
    fn from(failure: Failure) -> Self {
        Self::new(ForgeErrorKind::Other, failure)
    }
}

impl From<junior_http::Error> for ForgeError {
    fn from(error: junior_http::Error) -> Self {
        let cause = if error.is_transient() {
            ForgeErrorKind::Transient(None)
        } else {
            ForgeErrorKind::Other
        };
        Self::new(cause, error.failure)
    }
}

impl From<ForgeError> for Failure {
    fn from(error: ForgeError) -> Self {
        error.failure
    }
}

pub(crate) fn speaks_of_a_rate_limit(words: &str) -> bool {
    let words = words.to_lowercase();
    ["rate limit", "abuse", "too quickly"].iter().any(|sign| words.contains(sign))
}

fn speaks_of_a_lock(words: &str) -> bool {
    words.split_whitespace().any(|word| matches!(word.trim_end_matches('.'), "lock" | "locked"))
}

pub(crate) fn is_quota_spent(response: &Response) -> bool {
    quota(response, "remaining") == Some(0)
}

fn until_reset(response: &Response) -> Option<Duration> {
    let reset = Duration::from_secs(quota(response, "reset").filter(|_| is_quota_spent(response))?);
    // The forge's clock may be a moment behind ours.
    let margin = Duration::from_secs(1);
    Some(reset.saturating_add(margin).saturating_sub(SystemTime::UNIX_EPOCH.elapsed().ok()?))
}

fn quota(response: &Response, name: &str) -> Option<u64> {
    let header = |prefix| response.header(&format!("{prefix}-{name}"));
    header("x-ratelimit").or_else(|| header("ratelimit"))?.trim().parse().ok()
}

/// Extracts the forge's error message from a response, in any of the forges' error formats.
pub(crate) fn explanation(response: &Response, account: &Account) -> String {
    let words = if let Ok(body) = response.json() {
        let mut words = Vec::new();
        gather(&body, &mut words);
        words.join("; ")
    } else {
        let text = response.text();
        if text.trim_start().starts_with('<') { String::new() } else { text.into_owned() }
    };
    let words = excerpt(&without_token(&words, account), 300);
    if words.is_empty() { "no reason given".into() } else { words }
}

/// Masks the token in a forge's message, which may echo the request.
pub(crate) fn without_token(text: &str, account: &Account) -> String {
    let token: Vec<&str> = account.token.iter().map(|token| token.secret.expose()).collect();
    mask_known(text, &token).to_string()
}

fn gather(value: &Value, words: &mut Vec<String>) {
    match value {
        Value::String(text) if !text.is_empty() => words.push(text.clone()),
        Value::Array(items) => items.iter().for_each(|item| gather(item, words)),
        Value::Object(fields) => {
            for key in ["message", "error", "error_description", "errors"] {
                match fields.get(key) {
                    // An object with no `message` lists validation errors by field.
                    Some(by_field @ Value::Object(inner)) if !inner.contains_key("message") => {
                        words.push(by_field.to_string());
                    }
                    Some(inner) => gather(inner, words),
                    None => {}
                }
            }
        }
        _ => {}
    }
}
