//! The wire format of Chat Completions, which OpenAI and compatible servers use.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::json::{append, missing, without_nulls};
use super::request::{
    EncodedRequest, HistoryEntry, HostKind, OptionalField, ToolOffer, TurnRequest,
};
use super::turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};
use crate::{Usage, lenient};

/// Where servers put a model's reasoning. Some fill two of these with the same text.
const REASONING_FIELDS: [&str; 4] =
    ["reasoning_content", "reasoning", "reasoning_text", "thinking"];

pub(super) fn encode(request: &TurnRequest<'_>) -> EncodedRequest {
    let result = |call: &ToolRequest, it: &str| json!({"role": "tool", "tool_call_id": call.id, "content": it});
    let format = request.schema.map(|schema| {
        let format = json!({"name": "answer", "schema": schema, "strict": true});
        json!({"type": "json_schema", "json_schema": format})
    });
    let cap = if request.may_send(OptionalField::MaxTokens) {
        "max_tokens"
    } else {
        "max_completion_tokens"
    };
    let is_streamed = request.may_send(OptionalField::Streaming);
    let asks_for_usage = is_streamed && request.may_send(OptionalField::StreamedUsage);
    let mut body = json!({
        "model": request.model,
        "messages": null,
        "response_format": format,
        "tools": (request.tool_offer != ToolOffer::Absent).then(|| tools(request)),
        "tool_choice": (request.tool_offer == ToolOffer::Withheld).then_some("none"),
        "reasoning_effort": request.effort,
        "service_tier": request.fast.then_some("fast"),
        cap: request.max_tokens,
        "stream": is_streamed.then_some(true),
        "stream_options": asks_for_usage.then(|| json!({"include_usage": true})),
    });
    body["messages"] = messages(request, result).into();
    if request.host == HostKind::OpenRouter {
        // Without these, OpenRouter may pick a host that ignores the schema, or shorten a long
        // prompt.
        body["provider"] = json!({"require_parameters": true});
        body["plugins"] = json!([{"id": "context-compression", "enabled": false}]);
    }
    EncodedRequest::new("chat/completions", without_nulls(body, &[]))
}

pub(super) fn messages(
    request: &TurnRequest<'_>,
    result: impl Fn(&ToolRequest, &str) -> Value,
) -> Vec<Value> {
    let system = request.system.iter().map(|text| json!({"role": "system", "content": text}));
    let history = request.history.iter().flat_map(|entry| match entry {
        HistoryEntry::User(text) => vec![json!({"role": "user", "content": text})],
        HistoryEntry::Model(items) => items.clone(),
        HistoryEntry::ToolResults(all) => all.iter().map(|(call, it)| result(call, it)).collect(),
    });
    system.chain(history).collect()
}

pub(super) fn tools(request: &TurnRequest<'_>) -> Vec<Value> {
    let tools = request.tools.iter().map(|tool| {
        let function =
            json!({"name": tool.name, "description": tool.description, "parameters": tool.parameters});
        json!({"type": "function", "function": function})
    });
    tools.collect()
}

/// A whole completion, or one chunk of a stream.
#[derive(Deserialize)]
struct Completion {
    /// Missing from a chunk that has only token counts.
    choices: Option<Vec<CompletionChoice>>,
    #[serde(default, deserialize_with = "lenient")]
    usage: Option<ChatUsage>,
    #[serde(default, deserialize_with = "lenient")]
    model: Option<String>,
}

#[derive(Deserialize)]
struct CompletionChoice {
    message: Option<ChatMessage>,
    delta: Option<ChatMessage>,
    #[serde(default, deserialize_with = "lenient")]
    finish_reason: Option<String>,
}

/// The assistant's message, or a piece of it.
#[derive(Deserialize)]
struct ChatMessage {
    content: Option<ChatContent>,
    refusal: Option<String>,
    tool_calls: Option<Vec<ChatToolCall>>,
    /// OpenRouter's signed reasoning.
    #[serde(default, deserialize_with = "lenient")]
    reasoning_details: Vec<Map<String, Value>>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "`content` is neither text nor a list of parts")]
enum ChatContent {
    Text(String),
    Parts(Vec<ContentPart>),
    /// A JSON answer that a gateway has already parsed.
    Parsed(Map<String, Value>),
}

#[derive(Deserialize)]
struct ContentPart {
    #[serde(default, rename = "type")]
    kind: String,
    text: Option<String>,
    /// Mistral nests its reasoning.
    thinking: Option<ChatContent>,
}

#[derive(Deserialize)]
struct ChatToolCall {
    index: Option<usize>,
    id: Option<String>,
    function: Option<ChatFunction>,
    /// Unknown fields, which are sent back unchanged. Gemini's signature is one of them.
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Deserialize)]
struct ChatFunction {
    name: Option<String>,
    arguments: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ChatUsage {
    #[serde(deserialize_with = "lenient")]
    prompt_tokens: u64,
    #[serde(deserialize_with = "lenient")]
    completion_tokens: u64,
    #[serde(deserialize_with = "lenient")]
    prompt_tokens_details: CachedTokens,
    #[serde(deserialize_with = "lenient")]
    cost: Option<f64>,
}

#[derive(Default, Deserialize)]
pub(super) struct CachedTokens {
    pub(super) cached_tokens: u64,
}

#[derive(Default)]
pub(super) struct ChatReader {
    /// The deltas so far, joined.
    streamed: Option<JoinedMessage>,
    /// The latest whole message. Some servers send one in a stream, with deltas or in their place.
    whole: Option<JoinedMessage>,
    finish_reason: Option<String>,
    usage: ChatUsage,
    model: Option<String>,
}

impl TurnReader for ChatReader {
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress> {
        let Completion { choices, usage, model } = serde_json::from_value(message)?;
        if choices.is_none() && usage.is_none() {
            return Err(missing("choices"));
        }
        // The counts are totals so far.
        if let Some(usage) = usage.filter(|it| it.prompt_tokens >= self.usage.prompt_tokens) {
            self.usage = usage;
        }
        self.model = model.filter(|it| !it.is_empty()).or(self.model.take());
        let Some(choice) = choices.into_iter().flatten().next() else {
            return Ok(ReadProgress::Waiting);
        };
        let reason = choice.finish_reason.filter(|it| !it.is_empty());
        self.finish_reason = reason.or(self.finish_reason.take());
        if let Some(message) = choice.message {
            self.whole.insert(JoinedMessage::default()).add(message, false);
        }
        let Some(delta) = choice.delta else { return Ok(ReadProgress::Waiting) };
        let streamed = self.streamed.get_or_insert_default();
        streamed.add(delta, true);
        Ok(ReadProgress::after_text(&streamed.text))
    }

    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn> {
        let message = match (self.streamed, self.whole) {
            (Some(streamed), Some(whole)) if streamed.is_empty() => whole,
            (streamed, whole) => streamed.or(whole).ok_or_else(|| missing("message"))?,
        };
        let stop = if message.refusal.is_empty() {
            StopReason::named(self.finish_reason.as_deref())
        } else {
            StopReason::Refused("no reason given".into())
        };
        let reasoning = message.reasoning();
        let (mut tool_requests, mut calls) = (Vec::new(), Vec::new());
        for (number, mut call) in message.calls.into_iter().enumerate() {
            let name = call.name.ok_or_else(|| missing("name"))?;
            // An id only pairs a call with its result, and some servers leave it out.
            let id = call.id.unwrap_or_else(|| format!("call{number:05}"));
            let arguments = if call.arguments.is_empty() { "{}".into() } else { call.arguments };
            call.other.insert("id".into(), json!(id));
            call.other.insert("type".into(), json!("function"));
            call.other.insert("function".into(), json!({"name": name, "arguments": arguments}));
            calls.push(Value::Object(call.other));
            tool_requests.push(ToolRequest::new(Some(id), name, arguments.into()));
        }
        let mut item = Value::Object(message.reasoning_fields);
        item["role"] = json!("assistant");
        item["content"] = json!(Some(&message.text).filter(|it| !it.is_empty()));
        item["tool_calls"] = json!(Some(calls).filter(|it| !it.is_empty()));
        item["reasoning_details"] = json!(Some(message.details).filter(|it| !it.is_empty()));
        Ok(ModelTurn {
            text: message.text + &message.refusal,
            reasoning,
            tool_requests,
            stop,
            items: vec![without_nulls(item, &[])],
            usage: Usage {
                input_tokens: self.usage.prompt_tokens,
                output_tokens: self.usage.completion_tokens,
                cached_tokens: self.usage.prompt_tokens_details.cached_tokens,
                cost_usd: self.usage.cost,
            },
            model: self.model,
            is_fallback: false,
        })
    }
}

/// A message, put together from its pieces.
#[derive(Default)]
struct JoinedMessage {
    text: String,
    refusal: String,
    /// The [`REASONING_FIELDS`] that the server used. It may need them back in the next turn.
    reasoning_fields: Map<String, Value>,
    /// Reasoning that came as parts of the content.
    reasoning_parts: String,
    details: Vec<Map<String, Value>>,
    calls: Vec<JoinedToolCall>,
}

#[derive(Default)]
struct JoinedToolCall {
    index: Option<usize>,
    id: Option<String>,
    name: Option<String>,
    arguments: String,
    other: Map<String, Value>,
}

impl JoinedMessage {
    fn is_empty(&self) -> bool {
        self.text.is_empty() && self.refusal.is_empty() && self.calls.is_empty()
    }

    fn add(&mut self, piece: ChatMessage, is_delta: bool) {
        if let Some(content) = piece.content {
            self.add_content(content, false);
        }
        self.refusal.extend(piece.refusal);
        for field in REASONING_FIELDS {
            if let Some(more) = piece.other.get(field).and_then(Value::as_str) {
                append(&mut self.reasoning_fields, field, more);
            }
        }
        for detail in piece.reasoning_details {
            self.add_detail(detail, is_delta);
        }
        for call in piece.tool_calls.into_iter().flatten() {
            self.add_call(call, is_delta);
        }
    }

    fn add_content(&mut self, content: ChatContent, is_reasoning: bool) {
        let target = if is_reasoning { &mut self.reasoning_parts } else { &mut self.text };
        match content {
            ChatContent::Text(text) => target.push_str(&text),
            ChatContent::Parsed(object) => target.push_str(&Value::Object(object).to_string()),
            ChatContent::Parts(parts) => {
                for part in parts {
                    let is_reasoning = is_reasoning
                        || ["thinking", "reasoning"].iter().any(|it| part.kind.contains(it));
                    if let Some(content) = part.text.map(ChatContent::Text).or(part.thinking) {
                        self.add_content(content, is_reasoning);
                    }
                }
            }
        }
    }

    /// Adds an entry of `reasoning_details`. In a stream, an entry arrives in pieces with the same
    /// type and index, and the last piece has its signature.
    fn add_detail(&mut self, detail: Map<String, Value>, is_delta: bool) {
        let continues = |last: &&mut Map<String, Value>| {
            let is_same = ["type", "index"].iter().all(|it| last.get(*it) == detail.get(*it));
            is_delta && is_same && !detail.contains_key("data")
        };
        let Some(last) = self.details.last_mut().filter(continues) else {
            return self.details.push(detail);
        };
        for (field, value) in detail.into_iter().filter(|(_, it)| !it.is_null() && it != "") {
            match (field.as_str(), value.as_str()) {
                ("text" | "summary", Some(more)) => append(last, &field, more),
                _ => drop(last.insert(field, value)),
            }
        }
    }

    /// Adds a piece of a tool call. In a stream, the pieces of one call share an index. Some
    /// servers give every call the index 0, or none, so a new id, or a name after complete
    /// arguments, also starts a new call.
    fn add_call(&mut self, piece: ChatToolCall, is_delta: bool) {
        let id = piece.id.filter(|id| !id.is_empty());
        let (name, arguments) = piece.function.map_or((None, None), |it| (it.name, it.arguments));
        let name = name.filter(|name| !name.is_empty());
        let same_index = |call: &JoinedToolCall| piece.index.is_none() || call.index == piece.index;
        let open = self.calls.iter().rposition(same_index).filter(|&at| {
            let call = &self.calls[at];
            let is_new = match (&name, &id, &call.id) {
                (None, ..) => false,
                (_, Some(id), Some(open)) => id != open,
                _ => serde_json::from_str::<Map<String, Value>>(&call.arguments).is_ok(),
            };
            is_delta && !is_new
        });
        let at = open.unwrap_or_else(|| {
            self.calls.push(JoinedToolCall { index: piece.index, ..JoinedToolCall::default() });
            self.calls.len() - 1
        });
        let call = &mut self.calls[at];
        call.id = call.id.take().or(id);
        call.name = call.name.take().or(name);
        call.other.extend(piece.other.into_iter().filter(|(_, it)| !it.is_null()));
        match arguments {
            Some(Value::String(more)) => call.arguments.push_str(&more),
            Some(whole) => call.arguments = whole.to_string(),
            None => {}
        }
    }

    fn reasoning(&self) -> String {
        let mut fields = self.reasoning_fields.values().filter_map(Value::as_str);
        let details = self.details.iter().filter_map(|it| it.get("text")?.as_str());
        match fields.find(|text| !text.is_empty()) {
            Some(text) => text.into(),
            None => details.chain([self.reasoning_parts.as_str()]).collect(),
        }
    }
}
