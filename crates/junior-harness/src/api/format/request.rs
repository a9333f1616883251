//! What is asked of a model in one turn, in terms that suit every format.

use serde_json::Value;

use super::turn::ToolRequest;

/// One request to a model, before it is encoded in a wire format.
#[derive(Clone, Copy)]
pub(in crate::api) struct TurnRequest<'a> {
    pub model: &'a str,
    pub system: Option<&'a str>,
    pub history: &'a [HistoryEntry<'a>],
    pub schema: Option<&'a Value>,
    pub tools: &'a [ToolDefinition],
    pub tool_offer: ToolOffer,
    pub effort: Option<&'a str>,
    pub fast: bool,
    pub max_tokens: Option<u64>,
    /// The context window to ask Ollama for, in tokens.
    pub window: Option<u64>,
    /// The token of a turn that was paused, to get the rest of it.
    pub continuation: Option<&'a str>,
    pub host: HostKind,
    /// The optional fields that this server has refused.
    pub refused: &'a [OptionalField],
}

impl TurnRequest<'_> {
    pub(super) fn may_send(&self, field: OptionalField) -> bool {
        !self.refused.contains(&field)
    }
}

/// A [`TurnRequest`] in one format, with no address or key yet.
pub(in crate::api) struct EncodedRequest {
    /// What follows the endpoint's base path.
    pub path: String,
    pub query: Option<(&'static str, &'static str)>,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

impl EncodedRequest {
    pub(super) fn new(path: impl Into<String>, body: Value) -> Self {
        Self { path: path.into(), query: None, headers: Vec::new(), body }
    }
}

/// One message of the conversation so far.
pub(in crate::api) enum HistoryEntry<'a> {
    User(&'a str),
    /// An earlier turn of the model's, in the format's own JSON.
    Model(Vec<Value>),
    ToolResults(Vec<(ToolRequest, String)>),
}

/// A tool as the model is told of it.
pub(in crate::api) struct ToolDefinition {
    pub name: &'static str,
    pub description: &'static str,
    /// A JSON Schema.
    pub parameters: Value,
}

/// Whether the model may call the tools in this turn.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::api) enum ToolOffer {
    Offered,
    /// Still defined, because earlier turns used them, but not to be called.
    Withheld,
    Absent,
}

/// Who runs the server, where that changes a request.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::api) enum HostKind {
    /// The provider's own service.
    Official,
    OpenRouter,
    Azure,
    Other,
}

/// A part of a request that some servers refuse, and that a call can do without.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(in crate::api) enum OptionalField {
    /// Streaming the response. It is the default in every format, because proxies drop a connection
    /// that is silent for minutes.
    Streaming,
    /// Chat's `stream_options`, which asks for the token counts of a stream.
    StreamedUsage,
    EncryptedReasoning,
    /// Chat's `max_tokens`. More servers know it than the newer `max_completion_tokens`.
    MaxTokens,
    Caching,
    AdaptiveThinking,
    /// Anthropic's `fallbacks`, which hands a request that its classifier refuses to another model.
    RefusalFallback,
}
