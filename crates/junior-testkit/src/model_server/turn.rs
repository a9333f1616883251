//! One step of a script, in terms that suit every wire format.

use std::time::Duration;

use serde_json::{Value, json};

use super::{ModelRequest, Wire, anthropic, chat, converse, gemini, ollama, responses};
use crate::http::Response;

/// The tools by which Claude Code and pi take a structured answer.
const ANSWER_TOOLS: [&str; 2] = ["StructuredOutput", "answer"];

/// The scripted model's response to one call.
#[derive(Debug, Clone)]
pub struct Turn {
    content: TurnContent,
    usage: TokenCounts,
    headers: Vec<(String, String)>,
    delay: Duration,
    is_broken: bool,
}

#[derive(Debug, Clone)]
enum TurnContent {
    Answer(Value),
    Text(String, TurnEnding),
    Tools(Vec<(String, Value)>),
    Error(u16, String),
    Raw(Response),
}

/// What the model said, ready for a wire format.
pub(super) struct ScriptedMessage {
    pub(super) id: String,
    pub(super) text: String,
    pub(super) calls: Vec<ScriptedToolCall>,
    pub(super) ending: TurnEnding,
    pub(super) usage: TokenCounts,
}

/// A tool call that the scripted model makes.
pub(super) struct ScriptedToolCall {
    pub(super) id: String,
    pub(super) name: String,
    pub(super) arguments: Value,
}

/// Why the scripted model stopped writing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum TurnEnding {
    Finished,
    CutShort,
    Refused,
}

/// The token usage that a turn reports.
#[derive(Debug, Clone, Copy)]
pub(super) struct TokenCounts {
    /// The input tokens, including the cached ones.
    pub(super) input: u64,
    pub(super) output: u64,
    pub(super) cached: u64,
}

impl Turn {
    /// A structured answer: a call of the agent CLI's answer tool where one is offered, else text.
    pub fn answer(answer: Value) -> Self {
        Self::of(TurnContent::Answer(answer))
    }

    pub fn text(text: &str) -> Self {
        Self::of(TurnContent::Text(text.into(), TurnEnding::Finished))
    }

    /// One tool call. In the Responses format, a string for `arguments` calls a free-text tool.
    pub fn tool(name: &str, arguments: Value) -> Self {
        Self::tools([(name, arguments)])
    }

    /// Several tool calls in one message.
    pub fn tools<'a>(calls: impl IntoIterator<Item = (&'a str, Value)>) -> Self {
        Self::of(TurnContent::Tools(
            calls.into_iter().map(|(name, with)| (name.into(), with)).collect(),
        ))
    }

    /// Text that stops at the token limit.
    pub fn cut_short(text: &str) -> Self {
        Self::of(TurnContent::Text(text.into(), TurnEnding::CutShort))
    }

    /// A refusal. Ollama cannot mark one, and sends it as text.
    pub fn refusal(text: &str) -> Self {
        Self::of(TurnContent::Text(text.into(), TurnEnding::Refused))
    }

    pub fn status(status: u16) -> Self {
        Self::error(status, "the script says so")
    }

    /// An HTTP error, in the wire format's own shape.
    pub fn error(status: u16, message: &str) -> Self {
        Self::of(TurnContent::Error(status, message.into()))
    }

    /// Never answers.
    pub fn hang() -> Self {
        Self::raw(Response::hang())
    }

    /// Exactly this response, whatever the wire format.
    pub fn raw(response: Response) -> Self {
        Self::of(TurnContent::Raw(response))
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Sets the reported usage. The default is 100 input tokens, 40 of them cached, and 20 output.
    pub fn usage(self, input: u64, output: u64, cached: u64) -> Self {
        Self { usage: TokenCounts { input, output, cached }, ..self }
    }

    /// Cuts the connection shortly before the end of the body.
    pub fn broken(self) -> Self {
        Self { is_broken: true, ..self }
    }

    fn of(content: TurnContent) -> Self {
        let usage = TokenCounts { input: 100, output: 20, cached: 40 };
        Self { content, usage, headers: Vec::new(), delay: Duration::ZERO, is_broken: false }
    }

    pub(super) fn respond(self, request: &ModelRequest, number: usize) -> Response {
        let say = |text, calls: Vec<(String, Value)>, ending| {
            let calls = calls.into_iter().enumerate().map(|(index, (name, arguments))| {
                ScriptedToolCall { id: format!("call_{number}_{index}"), name, arguments }
            });
            let (id, calls) = (number.to_string(), calls.collect());
            let write = match request.wire {
                Wire::Chat => chat::write,
                Wire::Responses => responses::write,
                Wire::Anthropic => anthropic::write,
                Wire::Gemini => gemini::write,
                Wire::Ollama => ollama::write,
                Wire::Converse => converse::write,
            };
            write(request, &ScriptedMessage { id, text, calls, ending, usage: self.usage })
        };
        let mut response = match self.content {
            TurnContent::Answer(answer) => {
                match request.tools().into_iter().find(|tool| ANSWER_TOOLS.contains(&tool.as_str()))
                {
                    Some(_) if anthropic::has_taken_answer(request) => {
                        say("Done.".into(), Vec::new(), TurnEnding::Finished)
                    }
                    Some(tool) => say(String::new(), vec![(tool, answer)], TurnEnding::Finished),
                    None => say(answer.to_string(), Vec::new(), TurnEnding::Finished),
                }
            }
            TurnContent::Text(text, ending) => say(text, Vec::new(), ending),
            TurnContent::Tools(calls) => say(String::new(), calls, TurnEnding::Finished),
            TurnContent::Error(status, message) => error(request.wire, status, &message),
            TurnContent::Raw(response) => response,
        };
        response.headers.extend(self.headers);
        if self.is_broken {
            let kept = response.body.len().saturating_sub(10);
            response = response.cut_after(kept);
        }
        std::thread::sleep(self.delay);
        response
    }
}

fn error(wire: Wire, status: u16, message: &str) -> Response {
    let kind = match status {
        401 => "authentication_error",
        403 => "permission_error",
        404 => "not_found_error",
        429 => "rate_limit_error",
        529 => "overloaded_error",
        500.. => "api_error",
        _ => "invalid_request_error",
    };
    let body = match wire {
        Wire::Chat | Wire::Responses => json!({"error": {"message": message, "type": kind}}),
        Wire::Anthropic => json!({"type": "error", "error": {"type": kind, "message": message}}),
        Wire::Gemini => json!({"error": {"code": status, "message": message}}),
        Wire::Ollama => json!({"error": message}),
        Wire::Converse => json!({"message": message}),
    };
    Response::json(status, &body)
}
