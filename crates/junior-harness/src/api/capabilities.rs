//! What a server supports, as learned by querying it and from the requests that it has rejected.

use super::format::OptionalField;
use super::route::ModelRoute;

/// The smallest context window requested from Ollama, in tokens, unless the model's is smaller.
const MIN_WINDOW: u64 = 8192;
/// Tokens kept free in that window for thinking and the answer.
const ROOM_TO_ANSWER: u64 = 4096;
/// A low estimate of the bytes in a token, since code takes more tokens than prose.
const BYTES_PER_TOKEN: u64 = 3;

/// A server, the model to ask it for, and what a request to it may hold. One call learns this, and
/// later calls start from it.
#[derive(Debug, Clone)]
pub(super) struct KnownServer {
    pub route: ModelRoute,
    pub model: String,
    pub tools: ToolSupport,
    pub schema: SchemaSupport,
    /// Optional fields that it has refused by name.
    pub refused: Vec<OptionalField>,
    /// The context window to request. It is set only for Ollama.
    pub window: Option<OllamaWindow>,
    pub responses: ResponsesTrial,
}

/// Whether a server accepts tools, and whether it does so together with a schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum ToolSupport {
    BesideSchema,
    /// A schema would stop the model from calling tools. So the turns with tools have no schema,
    /// and a last turn without tools has it.
    BeforeSchema,
    Never,
}

/// How a server handles the answer's JSON Schema.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum SchemaSupport {
    Native,
    /// The server may enforce the schema without showing it to the model, so it goes in the prompt
    /// too.
    Unseen,
    /// The server rejects a schema, so it goes only in the prompt.
    Refused,
}

/// Whether a server that refused a Chat Completions request has been tried with Responses.
#[derive(Debug, Clone)]
pub(super) enum ResponsesTrial {
    Untried,
    /// Responses is being tried. This holds the route and model to go back to if that fails.
    Trying(Box<(ModelRoute, String)>),
    Over,
}

impl KnownServer {
    /// A server that is assumed to take everything.
    pub(super) fn new(route: ModelRoute, model: String) -> Self {
        Self {
            route,
            model,
            tools: ToolSupport::BesideSchema,
            schema: SchemaSupport::Native,
            refused: Vec::new(),
            window: None,
            responses: ResponsesTrial::Untried,
        }
    }
}

/// The context window that Ollama is asked for.
#[derive(Debug, Clone, Copy)]
pub(super) struct OllamaWindow {
    /// The current size. It only grows, by doubling, because each change makes Ollama reload the
    /// model.
    pub tokens: u64,
    max_tokens: u64,
}

impl OllamaWindow {
    /// Starts with the smallest window. `max_tokens` is the largest that the model supports.
    pub(super) fn new(max_tokens: u64) -> Self {
        Self { tokens: MIN_WINDOW.min(max_tokens), max_tokens }
    }

    pub(super) fn make_room(&mut self, prompt_bytes: usize) {
        let needed = prompt_bytes as u64 / BYTES_PER_TOKEN + ROOM_TO_ANSWER;
        self.tokens = needed.next_power_of_two().clamp(self.tokens, self.max_tokens);
    }

    /// Doubles the window, up to the model's limit. Returns whether it grew.
    pub(super) fn double(&mut self) -> bool {
        let before = self.tokens;
        self.tokens = before.saturating_mul(2).min(self.max_tokens);
        self.tokens > before
    }

    /// How many bytes of prompt the largest window holds.
    pub(super) fn max_bytes(self) -> usize {
        let bytes = self.max_tokens.saturating_sub(ROOM_TO_ANSWER).saturating_mul(BYTES_PER_TOKEN);
        bytes.try_into().unwrap_or(usize::MAX)
    }
}
