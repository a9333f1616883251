//! Classifies an agent CLI's error, and turns it into a message and a hint for the user.

use junior_base::Failure;
use junior_base::text::excerpt;
use junior_harness::{CallFailure, FailureCause};

use super::CliSpec;

/// Why a CLI gave no answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum CliErrorKind {
    Login,
    Quota,
    RateLimit,
    Overloaded,
    Unreachable,
    UnreadableEvent,
    TooOld,
    TooLong,
    UnknownModel,
    CutShort,
    Refused,
    BrokeSchema,
    Sandbox,
    Other,
}

/// Phrases that identify each kind of error in a CLI's message. The first matching row wins.
const SIGNS: [(CliErrorKind, &[&str]); 10] = [
    (
        CliErrorKind::TooOld,
        &[
            "unknown option",
            "unknown argument",
            "unexpected argument",
            "unknown feature",
            "unknown configuration field",
        ],
    ),
    (
        CliErrorKind::Quota,
        &[
            "usage limit",
            "quota",
            "credit balance",
            "billing",
            "spend limit",
            "hit your limit",
            "out of credits",
        ],
    ),
    (
        CliErrorKind::Login,
        &[
            "401",
            "not logged in",
            "/login",
            "api key",
            "gemini_api_key",
            "authenticat",
            "unauthorized",
            "sign in",
        ],
    ),
    (
        CliErrorKind::RateLimit,
        &["429", "rate limit", "rate_limit", "too many requests", "resource exhausted"],
    ),
    (
        CliErrorKind::TooLong,
        &["too long", "context window", "context length", "context_length", "input token count"],
    ),
    (
        CliErrorKind::CutShort,
        &["max_output_tokens", "output token maximum", "response was truncated"],
    ),
    (CliErrorKind::Refused, &["response was blocked"]),
    (CliErrorKind::UnknownModel, &["--list-models", "model_not_found", "selected model"]),
    (
        CliErrorKind::Unreachable,
        &["connection", "unable to connect", "econnrefused", "enotfound", "fetch failed"],
    ),
    (CliErrorKind::Overloaded, &["overloaded", "high demand", "529", "503"]),
];

impl CliErrorKind {
    /// Classifies a CLI's error message by the phrases in it.
    pub(super) fn of(complaint: &str) -> Self {
        let complaint = complaint.to_lowercase();
        // A status must stand alone: a port or a request id may hold the same digits.
        let has = |phrase: &&str| match phrase.parse::<u16>() {
            Ok(_) => complaint.split(|c: char| !c.is_alphanumeric()).any(|word| word == *phrase),
            Err(_) => complaint.contains(phrase),
        };
        let found = SIGNS.iter().find(|(_, phrases)| phrases.iter().any(has));
        found.map_or(Self::Other, |(error, _)| *error)
    }

    /// The HTTP status that an exit status stands for, and what it means. Unix keeps only the last
    /// eight bits of an exit status.
    pub(super) fn of_exit_status(code: i32) -> Option<(i32, Self)> {
        let known = [
            (401, Self::Login),
            (403, Self::Login),
            (404, Self::UnknownModel),
            (429, Self::RateLimit),
            (500, Self::Overloaded),
            (503, Self::Overloaded),
        ];
        known.into_iter().find(|(status, _)| status % 256 == code % 256)
    }

    pub(super) fn explain(self, cli: &CliSpec, complaint: &str) -> CallFailure {
        let CliSpec { title, program, install, log_in, .. } = cli;
        let elsewhere = "or choose another harness with `--harness`";
        let (what, hint) = match self {
            Self::Login => ("is not logged in, or its login was refused", (*log_in).into()),
            Self::Quota => {
                ("is out of quota", format!("wait for it to reset, top it up, {elsewhere}"))
            }
            Self::RateLimit => ("is rate-limited", format!("try again in a while, {elsewhere}")),
            Self::Overloaded => (
                "reports that its provider is overloaded",
                format!("try again in a while, {elsewhere}"),
            ),
            Self::UnreadableEvent => (
                "printed an event that junior cannot read",
                format!("update junior and `{program}`, {elsewhere}"),
            ),
            Self::Unreachable => (
                "cannot reach its provider",
                format!("check the network, `HTTPS_PROXY` and any base URL that `{program}` uses"),
            ),
            Self::TooOld => {
                ("is too old for an option that junior passes", format!("run {install}"))
            }
            Self::TooLong => (
                "ran out of context",
                "review less at once, with `--max-parts` or `--include`".into(),
            ),
            Self::UnknownModel => ("does not know the model", "check `--model`".into()),
            Self::CutShort => (
                "cut its answer short at the model's output limit",
                "review less at once, with `--max-parts` or `--include`".into(),
            ),
            Self::Refused => ("reports that the model refused", "try another `--model`".into()),
            Self::BrokeSchema => (
                "gave an answer that breaks the schema, twice",
                "try again, or choose a stronger model with `--model`".into(),
            ),
            Self::Sandbox => (
                "cannot start its sandbox, so it can read no file",
                format!(
                    "check that `{program} sandbox true` works here (a container must allow user \
                     namespaces) and that `{program}` on `PATH` is not a wrapper, {elsewhere}"
                ),
            ),
            Self::Other => {
                ("failed", format!("check that `{program}` works by itself, and try again"))
            }
        };
        let said = excerpt(complaint, 400);
        let colon = if said.is_empty() { "" } else { ": " };
        CallFailure::new(
            self.cause(),
            Failure::external(format!("{title} {what}{colon}{said}")).hint(hint),
        )
    }

    fn cause(self) -> FailureCause {
        match self {
            Self::Login => FailureCause::Authentication,
            Self::Quota => FailureCause::Quota,
            Self::RateLimit => FailureCause::RateLimited,
            Self::Overloaded => FailureCause::Overloaded,
            Self::Unreachable => FailureCause::Unreachable,
            Self::TooLong => FailureCause::WindowTooSmall,
            Self::UnknownModel => FailureCause::MissingModel,
            Self::CutShort => FailureCause::CutShort,
            Self::Refused => FailureCause::Refused,
            Self::BrokeSchema | Self::UnreadableEvent => FailureCause::InvalidAnswer,
            Self::TooOld | Self::Sandbox | Self::Other => FailureCause::Other,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_clis_say_is_sorted() {
        for (complaint, error) in [
            ("Failed to authenticate. API Error: 401 nope", CliErrorKind::Login),
            ("Not logged in · Please run /login", CliErrorKind::Login),
            ("No API key found for openai.", CliErrorKind::Login),
            ("Credit balance is too low", CliErrorKind::Quota),
            ("You’ve hit your usage limit. Try again later.", CliErrorKind::Quota),
            ("429: {\"code\":\"insufficient_quota\"}", CliErrorKind::Quota),
            ("429: Your project has reached its spend limit", CliErrorKind::Quota),
            ("API Error: Request rejected (429) · nope", CliErrorKind::RateLimit),
            ("error: unknown option '--json-schema'", CliErrorKind::TooOld),
            ("Prompt is too long", CliErrorKind::TooLong),
            ("Model \"x\" not found. Use --list-models to see", CliErrorKind::UnknownModel),
            ("API Error: 529 Overloaded", CliErrorKind::Overloaded),
            ("Connection error.", CliErrorKind::Unreachable),
            ("unexpected status 500, url: http://127.0.0.1:40129/v1", CliErrorKind::Other),
        ] {
            assert_eq!(CliErrorKind::of(complaint), error, "{complaint}");
        }
    }
}
