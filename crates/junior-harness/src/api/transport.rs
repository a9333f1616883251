//! Getting one turn from the server: the request, its retries, and what it cost.

use std::time::Duration;

use junior_base::Failure;
use junior_http::retry::Backoff;
use junior_http::{Client, ErrorKind, Request};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::answer::{AnswerCheck, paid_text};
use super::body::{self, BodyProblem, ResponseBody};
use super::capabilities::KnownServer;
use super::deadline::CallDeadline;
use super::failures;
use super::format::{ModelTurn, StopReason, TurnRequest, WireFormat};
use super::rejection::Rejection;
use super::route::ModelRoute;
use crate::{Activity, Call, CallFailure, FailureCause, Usage};

/// Room for the longest answer, streamed a token at a time.
const MAX_RESPONSE_BYTES: usize = 64 << 20;
/// The most bytes read of an error's body or of a look-up, such as a list of models.
const MAX_ASIDE_BYTES: usize = 8 << 20;
const MAX_WAIT: Duration = Duration::from_mins(10);
/// The most responses that are joined into one paused turn. No real answer needs more.
const MAX_PIECES: usize = 16;
/// A look-up is optional, so it may not use up the call's time.
const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(15);

/// Sends the requests of one call, and keeps what they cost.
pub(super) struct Transport<'a> {
    client: &'a Client,
    call: &'a Call<'a>,
    pub deadline: CallDeadline,
    /// The tokens and cost so far, including turns that failed.
    pub usage: Usage,
    /// The newest text that the model wrote, whole or not.
    pub text: Option<String>,
}

/// Why one request got no turn.
pub(super) enum RequestError {
    /// The server sent an error. A different request may work.
    Rejected(Rejection),
    /// The connection or the stream failed, and may not do so again.
    Transient(CallFailure),
    Fatal(CallFailure),
}

impl RequestError {
    pub(super) fn failure(self, server: &KnownServer) -> CallFailure {
        match self {
            Self::Rejected(rejection) => failures::rejected(&rejection, server),
            Self::Transient(failure) | Self::Fatal(failure) => failure,
        }
    }
}

/// How often, and after how long, one request to a model is sent again.
struct ModelRetryPolicy {
    when_busy: Backoff,
    when_failing: Backoff,
}

impl ModelRetryPolicy {
    fn new() -> Self {
        Self {
            when_busy: Backoff::new(Duration::from_secs(1), 5),
            when_failing: Backoff::new(Duration::from_millis(500), 2),
        }
    }

    /// `None` if the request is not to be sent again.
    fn wait_after(&mut self, error: &RequestError) -> Option<Duration> {
        match error {
            RequestError::Rejected(it) if it.is_transient() && it.is_busy() => {
                self.when_busy.next().map(|wait| it.wait.unwrap_or(wait))
            }
            RequestError::Rejected(it) if it.is_transient() => self.when_failing.next(),
            RequestError::Transient(_) => self.when_failing.next(),
            RequestError::Rejected(_) | RequestError::Fatal(_) => None,
        }
    }
}

impl<'a> Transport<'a> {
    pub(super) fn new(client: &'a Client, call: &'a Call<'a>, deadline: CallDeadline) -> Self {
        Self { client, call, deadline, usage: Usage::default(), text: None }
    }

    /// Queries the server about itself. A failure gives `None`, and is left for the model call to
    /// report, unless the user cancelled or the look-up was needed to name the model.
    pub(super) fn look_up<T: DeserializeOwned>(
        &self,
        route: &ModelRoute,
        path: &str,
        body: Option<&Value>,
    ) -> Result<Option<T>, CallFailure> {
        let url = route.endpoint.url(path);
        let request = match body {
            Some(body) => Request::post(url).json(body),
            None => Request::get(url),
        };
        let timeout = self.deadline.left().min(LOOK_UP_TIMEOUT);
        let request = self.signed(route, request)?.timeout(timeout).limit(MAX_ASIDE_BYTES);
        match self.client.send(&request, self.call.cancel) {
            Ok(response) if response.is_success() => {
                Ok(serde_json::from_slice(&response.body).ok())
            }
            Err(error) if error.kind == ErrorKind::Cancelled || route.model.is_none() => {
                Err(CallFailure::new(cause_of(&error), error.failure))
            }
            Ok(_) | Err(_) => Ok(None),
        }
    }

    /// Gets one turn, and requests the rest of it whenever the provider pauses.
    pub(super) fn turn(
        &mut self,
        server: &KnownServer,
        request: &TurnRequest<'_>,
        answers: AnswerCheck<'_>,
    ) -> Result<ModelTurn, RequestError> {
        let mut turn = self.send(server, request, answers)?;
        for _ in 1..MAX_PIECES {
            let StopReason::Paused(token) = &turn.stop else { break };
            if request.max_tokens.is_some_and(|cap| turn.usage.output_tokens >= cap) {
                break;
            }
            let rest = TurnRequest { continuation: Some(token), ..*request };
            let rest = self.send(server, &rest, answers)?;
            turn.continue_with(rest);
            self.keep(paid_text(&turn));
        }
        Ok(turn)
    }

    fn signed(&self, route: &ModelRoute, request: Request) -> Result<Request, CallFailure> {
        route.auth.sign(request, self.call.cancel).map_err(failures::not_signed_in)
    }

    fn keep(&mut self, text: String) {
        if !text.is_empty() {
            self.text = Some(text);
        }
    }

    /// Sends a request, and retries after transient errors.
    fn send(
        &mut self,
        server: &KnownServer,
        request: &TurnRequest<'_>,
        answers: AnswerCheck<'_>,
    ) -> Result<ModelTurn, RequestError> {
        let request = server.route.http_request(request).limit(MAX_RESPONSE_BYTES);
        let mut retries = ModelRetryPolicy::new();
        loop {
            let error = match self.attempt(&server.route, &request, answers) {
                Ok(turn) => return Ok(turn),
                Err(error) => error,
            };
            let Some(wait) = retries.wait_after(&error) else { return Err(error) };
            let (mut failed, seconds) = (error.failure(server), wait.as_secs_f64());
            let message = &mut failed.failure.message;
            if wait >= self.deadline.left().min(MAX_WAIT) {
                *message = format!("{message}; there is no time to wait {seconds:.1} s");
                return Err(RequestError::Fatal(failed));
            }
            let warning = format!("{message}; trying again in {seconds:.1} s");
            (self.call.report)(Activity::Warning(warning));
            self.call.cancel.sleep(wait).map_err(|it| RequestError::Fatal(it.into()))?;
        }
    }

    fn attempt(
        &mut self,
        route: &ModelRoute,
        request: &Request,
        answers: AnswerCheck<'_>,
    ) -> Result<ModelTurn, RequestError> {
        let request = self.signed(route, request.clone()).map_err(RequestError::Fatal)?;
        let request = request.timeout(self.deadline.left());
        let opened = self.client.open(&request, self.call.cancel);
        let stream = opened.map_err(|error| self.broken(route, error))?;
        if !(200..300).contains(&stream.status) {
            let response = stream.finish().map_err(|error| self.broken(route, error))?;
            let text =
                String::from_utf8_lossy(&response.body[..response.body.len().min(MAX_ASIDE_BYTES)]);
            return Err(RequestError::Rejected(Rejection::new(
                response.status,
                &response.headers,
                &text,
            )));
        }
        let on_writing = || (self.call.report)(Activity::Status("writing".into()));
        let ResponseBody { turn, problem } = body::read(stream, route.format, &on_writing);
        if let Some(turn) = &turn {
            self.usage += turn.usage;
            self.keep(paid_text(turn));
        }
        // Accept a complete turn even if its stream ended badly. A retry would be paid for again.
        let is_whole = |turn: &ModelTurn| {
            let text = if turn.text.trim().is_empty() { &turn.reasoning } else { &turn.text };
            turn.stop != StopReason::Missing
                || (turn.tool_requests.is_empty() && answers.ends_with_answer(text))
        };
        match (turn, problem) {
            (Some(turn), None) => Ok(turn),
            (Some(turn), Some(BodyProblem::EndedEarly)) if is_whole(&turn) => Ok(turn),
            (Some(turn), Some(BodyProblem::Connection(error)))
                if error.is_transient() && is_whole(&turn) =>
            {
                Ok(turn)
            }
            (_, problem) => Err(self.explain(route, problem.unwrap_or(BodyProblem::EndedEarly))),
        }
    }

    fn explain(&mut self, route: &ModelRoute, problem: BodyProblem) -> RequestError {
        let failure = |cause, what: String, hint| {
            CallFailure::new(
                cause,
                Failure::external(format!("{} {what}", route.title())).hint(hint),
            )
        };
        let quote = |text: &str| route.auth.quote(text);
        match problem {
            BodyProblem::Connection(error) => self.broken(route, error),
            BodyProblem::Reported(rejection) => RequestError::Rejected(rejection),
            BodyProblem::EndedEarly => {
                let what = "ended its stream before the answer".into();
                RequestError::Transient(failure(FailureCause::Unreachable, what, "try again"))
            }
            BodyProblem::Unreadable { why, message } => {
                let what = format!(
                    "sent an event that cannot be read ({}): `{}`",
                    quote(&why),
                    quote(&message)
                );
                let hint = "try again, and check any proxy in between";
                RequestError::Transient(failure(FailureCause::InvalidAnswer, what, hint))
            }
            BodyProblem::Foreign { why, body } => {
                let mut what = format!("sent no model's answer ({})", quote(&why));
                if !body.trim().is_empty() {
                    what = format!("{what}, but `{}`", quote(&body));
                    self.text.get_or_insert(body);
                }
                let hint = "check the base URL, and any proxy in between";
                RequestError::Fatal(failure(FailureCause::InvalidAnswer, what, hint))
            }
            BodyProblem::TooLarge(message) => {
                self.keep(message);
                RequestError::Fatal(CallFailure::answer_too_large())
            }
        }
    }

    fn broken(&self, route: &ModelRoute, error: junior_http::Error) -> RequestError {
        if error.is_transient() && self.deadline.left().is_zero() {
            return RequestError::Fatal(self.deadline.failure(&route.title(), "check the server"));
        }
        let (cause, is_transient) = (cause_of(&error), error.is_transient());
        let failure = match (error.kind, route.format) {
            (ErrorKind::Unreachable, WireFormat::Ollama) => {
                error.failure.hint("start Ollama with `ollama serve`, or check `OLLAMA_HOST`")
            }
            _ => error.failure,
        };
        let failed = CallFailure::new(cause, failure);
        if is_transient { RequestError::Transient(failed) } else { RequestError::Fatal(failed) }
    }
}

fn cause_of(error: &junior_http::Error) -> FailureCause {
    match error.kind {
        ErrorKind::TimedOut => FailureCause::Timeout,
        ErrorKind::Unreachable | ErrorKind::Broken | ErrorKind::Certificate => {
            FailureCause::Unreachable
        }
        ErrorKind::TooLarge => FailureCause::InvalidAnswer,
        ErrorKind::Invalid | ErrorKind::Redirect | ErrorKind::Cancelled => FailureCause::Other,
    }
}
