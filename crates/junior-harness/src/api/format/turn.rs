//! What a model said in one turn, in terms that suit every format.

use serde_json::Value;

use crate::Usage;

/// Builds a [`ModelTurn`] from the JSON messages of one response. A plain response is one message,
/// and a stream is many; a reader takes either, whichever was asked for.
pub(in crate::api) trait TurnReader {
    /// Fails if the message is not of this format.
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress>;

    /// Returns the turn, which may be incomplete. Fails if a required field is missing.
    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn>;
}

/// The state of a response after one of its messages has been read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::api) enum ReadProgress {
    Waiting,
    /// The answer's text has begun.
    Writing,
    /// The response is complete.
    Done,
}

impl ReadProgress {
    pub(super) fn after_text(text: &str) -> Self {
        if text.is_empty() { Self::Waiting } else { Self::Writing }
    }
}

/// The model's response to one request.
pub(in crate::api) struct ModelTurn {
    pub text: String,
    /// The model's reasoning, if the server returns it.
    pub reasoning: String,
    pub tool_requests: Vec<ToolRequest>,
    pub stop: StopReason,
    /// The turn in the format's own JSON, to be sent back whole: it holds signed reasoning.
    pub items: Vec<Value>,
    pub usage: Usage,
    /// The model that answered.
    pub model: Option<String>,
    /// Whether the provider handed the request to `model` after the first one refused.
    pub is_fallback: bool,
}

impl ModelTurn {
    /// Adds the rest of a turn that was paused.
    pub(in crate::api) fn continue_with(&mut self, rest: Self) {
        self.text.push_str(&rest.text);
        self.reasoning.push_str(&rest.reasoning);
        self.tool_requests.extend(rest.tool_requests);
        self.items.extend(rest.items);
        self.usage += rest.usage;
        self.stop = rest.stop;
    }
}

/// A call of a tool that the model asks for.
pub(in crate::api) struct ToolRequest {
    /// The call's id. Gemini and Ollama may give none.
    pub id: Option<String>,
    pub name: String,
    pub arguments: Value,
}

impl ToolRequest {
    /// Makes a request from `arguments`, which is an object or the JSON text of one.
    pub(super) fn new(id: Option<String>, name: String, arguments: Value) -> Self {
        let parsed = arguments.as_str().and_then(|text| serde_json::from_str(text).ok());
        Self { id, name, arguments: parsed.unwrap_or(arguments) }
    }
}

/// Why a turn ended.
#[derive(Debug, PartialEq, Eq)]
pub(in crate::api) enum StopReason {
    Finished,
    /// It reached a token limit.
    CutShort,
    /// The turn is incomplete. Repeating the request with this token returns the rest.
    Paused(String),
    /// The provider discarded the turn as malformed. Another try may work.
    Discarded(String),
    Refused(String),
    /// The server gave a reason that we do not know.
    Unknown(String),
    /// The server gave no reason.
    Missing,
}

impl StopReason {
    /// Parses a stop reason. One table covers every format, because gateways pass on the reason
    /// that the model behind them gave.
    pub(super) fn named(name: Option<&str>) -> Self {
        let name = name.unwrap_or_default().trim();
        match name.to_ascii_lowercase().as_str() {
            "" | "null" | "none" => Self::Missing,
            "stop" | "end_turn" | "eos" | "eos_token" | "stop_sequence" | "complete"
            | "completed" | "tool_calls" | "tool_use" | "function_call" => Self::Finished,
            "length"
            | "model_length"
            | "max_tokens"
            | "max_output_tokens"
            | "continuation"
            | "model_context_window_exceeded" => Self::CutShort,
            "refusal"
            | "content_filter"
            | "content_filtered"
            | "guardrail_intervened"
            | "safety"
            | "recitation"
            | "blocklist"
            | "prohibited_content"
            | "spii" => Self::Refused(name.into()),
            "schema_enforcement_failed"
            | "malformed_model_output"
            | "malformed_tool_use"
            | "malformed_function_call"
            | "unexpected_tool_call"
            | "malformed_response" => Self::Discarded(name.into()),
            _ => Self::Unknown(name.into()),
        }
    }
}
