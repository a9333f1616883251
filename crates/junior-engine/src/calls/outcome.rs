//! One call to one model, and the ways in which it can end.

use junior_base::Failure;
use junior_harness::{FailureCause, Harness, Request};

pub(crate) const WINDOW_TOO_SMALL: &str = "had too small a window";

/// Tells a result's readers that `next` took over from `model`, and why.
pub(crate) fn fallback_notice(model: &str, why: &str, next: &str) -> String {
    format!("`{model}` {why}, so `{next}` was asked in its place")
}

/// A request, and the model to send it to.
#[derive(Clone, Copy)]
pub(crate) struct ModelCall<'a> {
    pub harness: &'a dyn Harness,
    pub request: &'a Request,
    /// Whether another model takes over if this one fails.
    pub has_fallback: bool,
}

/// How one call ended.
pub(crate) enum CallResult<T> {
    Answered(T),
    Failed(FailedCall),
    /// It was not started, because it would have passed `max_total_tokens`.
    OverBudget,
}

/// Why a call got no answer.
#[derive(Clone)]
pub(crate) struct FailedCall {
    pub failure: Failure,
    pub cause: FailureCause,
}

impl FailedCall {
    /// Whether a fallback model should be tried. It is not after a rejected key or a wrong setting,
    /// because the user must fix those and a fallback would hide them.
    pub(crate) fn allows_fallback(&self) -> bool {
        self.fallback_reason().is_some()
    }

    /// A phrase that says what was wrong with the model and is safe to publish, or `None` if the
    /// failure does not allow a fallback.
    pub(super) fn fallback_reason(&self) -> Option<&'static str> {
        Some(match self.cause {
            FailureCause::Overloaded => "was overloaded",
            FailureCause::RateLimited => "was rate-limited",
            FailureCause::Quota => "was out of quota",
            FailureCause::Refused => "refused to answer",
            FailureCause::MissingModel => "was not available",
            FailureCause::WindowTooSmall => WINDOW_TOO_SMALL,
            FailureCause::Unreachable => "could not be reached",
            FailureCause::Timeout => "did not answer in time",
            FailureCause::Authentication
            | FailureCause::CutShort
            | FailureCause::InvalidAnswer
            | FailureCause::Other => return None,
        })
    }

    /// Whether the model's other calls would fail in the same way, whatever their content.
    pub(super) fn is_outage(&self) -> bool {
        use FailureCause::{MissingModel, Overloaded, Quota, RateLimited, Unreachable};
        matches!(self.cause, Overloaded | RateLimited | Quota | MissingModel | Unreachable)
    }

    /// Whether the provider turned the request away before the model read it.
    pub(super) fn was_turned_away(&self) -> bool {
        self.is_outage() || self.cause == FailureCause::WindowTooSmall
    }
}

impl From<Failure> for FailedCall {
    fn from(failure: Failure) -> Self {
        Self { failure, cause: FailureCause::Other }
    }
}
