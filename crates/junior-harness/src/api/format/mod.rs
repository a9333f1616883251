//! The wire formats. Each turns a [`TurnRequest`] into JSON, and a response's JSON into a
//! [`ModelTurn`]. They do no I/O, and know no address and no key.
//!
//! `json!` copies every value that it is given, and the messages hold the whole diff. Each format
//! therefore leaves their field null at first, and then moves them into it.

mod anthropic;
mod chat;
mod converse;
mod gemini;
mod json;
mod ollama;
mod request;
mod responses;
mod turn;

pub(super) use request::{
    EncodedRequest, HistoryEntry, HostKind, OptionalField, ToolDefinition, ToolOffer, TurnRequest,
};
pub(super) use turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};

use crate::schema::{self, Dialect};

/// The shape of a model API's requests and responses.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum WireFormat {
    /// OpenAI's Responses.
    Responses,
    /// OpenAI's Chat Completions, which most other servers speak too.
    Chat,
    Anthropic,
    Gemini,
    Ollama,
    /// Amazon Bedrock's one format for all its models.
    Converse,
}

impl WireFormat {
    pub(super) fn encode(self, request: &TurnRequest<'_>) -> EncodedRequest {
        match self {
            Self::Responses => responses::encode(request),
            Self::Chat => chat::encode(request),
            Self::Anthropic => anthropic::encode(request),
            Self::Gemini => gemini::encode(request),
            Self::Ollama => ollama::encode(request),
            Self::Converse => converse::encode(request),
        }
    }

    /// A reader for one response, plain or streamed.
    pub(super) fn reader(self) -> Box<dyn TurnReader> {
        match self {
            Self::Responses => Box::<responses::ResponsesReader>::default(),
            Self::Chat => Box::<chat::ChatReader>::default(),
            Self::Anthropic => Box::<anthropic::AnthropicReader>::default(),
            Self::Gemini => Box::<gemini::GeminiReader>::default(),
            Self::Ollama => Box::<ollama::OllamaReader>::default(),
            Self::Converse => Box::<converse::ConverseReader>::default(),
        }
    }

    /// The subset of JSON Schema that this format's providers enforce.
    pub(super) fn dialect(self) -> &'static Dialect {
        match self {
            Self::Anthropic | Self::Converse => &schema::ANTHROPIC,
            Self::Gemini => &schema::GEMINI,
            Self::Responses | Self::Chat | Self::Ollama => &schema::STRICT,
        }
    }

    /// The limit on output tokens to send if the user has set none. Anthropic requires one, and
    /// counts thinking towards it. Without one, some of Bedrock's models stop at 4,096 tokens.
    pub(super) fn default_cap(self, effort: Option<&str>) -> Option<u64> {
        let cap = if matches!(effort, Some("xhigh" | "max")) { 64_000 } else { 32_000 };
        matches!(self, Self::Anthropic | Self::Converse).then_some(cap)
    }

    /// Normalises the path of a base URL so that [`EncodedRequest::path`] can be appended. The user
    /// may have given too little of the path, or all of it.
    pub(super) fn base_path(self, given: &str) -> String {
        let without = |endings: &[&str]| {
            let given = given.trim_end_matches('/');
            endings.iter().find_map(|ending| given.strip_suffix(ending)).unwrap_or(given)
        };
        match self {
            Self::Responses | Self::Chat if without(&[]).is_empty() => "/v1".into(),
            Self::Responses | Self::Chat => without(&["/responses", "/chat/completions"]).into(),
            Self::Anthropic => without(&["/v1/messages", "/v1"]).into(),
            Self::Gemini if given.contains("/v1") => without(&[]).into(),
            Self::Gemini => format!("{}/v1beta", without(&[])),
            Self::Ollama => without(&["/api/chat", "/api", "/v1"]).into(),
            Self::Converse => without(&[]).into(),
        }
    }
}
