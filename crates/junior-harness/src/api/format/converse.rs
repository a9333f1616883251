//! The wire format of Amazon Bedrock's Converse API.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::{Value, json};

use super::json::{missing, without_nulls};
use super::request::{EncodedRequest, HistoryEntry, OptionalField, ToolOffer, TurnRequest};
use super::turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};
use crate::api::provider::is_claude;
use crate::{Usage, lenient};

/// The characters to escape in a model's id. It must be one path segment, even if it is an ARN with
/// colons and a slash.
const ESCAPED_IN_ID: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

pub(super) fn encode(request: &TurnRequest<'_>) -> EncodedRequest {
    let (has_tools, is_claude) =
        (request.tool_offer == ToolOffer::Offered, is_claude(request.model));
    // The cache point after the system prompt is for other runs. The one after the last message is
    // for the next tool round.
    let is_cached = is_claude && request.may_send(OptionalField::Caching);
    let cache_point = || is_cached.then(|| json!({"cachePoint": {"type": "default"}}));
    let messages = request.history.iter().enumerate().map(|(index, entry)| {
        let (role, mut content) = message(entry, has_tools);
        content.extend(cache_point().filter(|_| has_tools && index + 1 == request.history.len()));
        json!({"role": role, "content": content})
    });
    let tools = request.tools.iter().map(|tool| {
        let schema = json!({"json": tool.parameters});
        json!({"toolSpec": {"name": tool.name, "description": tool.description, "inputSchema": schema}})
    });
    let system = |text| [json!({"text": text})].into_iter().chain(cache_point()).collect::<Value>();
    let format = request.schema.map(|schema| {
        let definition = json!({"name": "answer", "schema": schema.to_string()});
        json!({"type": "json_schema", "structure": {"jsonSchema": definition}})
    });
    let thinks =
        is_claude && request.effort.is_some() && request.may_send(OptionalField::AdaptiveThinking);
    let mut body = json!({
        "system": request.system.map(system),
        "messages": null,
        "inferenceConfig": {"maxTokens": request.max_tokens},
        "toolConfig": has_tools.then(|| json!({"tools": tools.collect::<Value>()})),
        "outputConfig": {"textFormat": format, "effort": request.effort},
        "additionalModelRequestFields": thinks.then(|| json!({"thinking": {"type": "adaptive"}})),
    });
    body["messages"] = messages.collect();
    let method =
        if request.may_send(OptionalField::Streaming) { "converse-stream" } else { "converse" };
    let path = format!("model/{}/{method}", utf8_percent_encode(request.model, ESCAPED_IN_ID));
    EncodedRequest::new(path, without_nulls(body, &["inferenceConfig", "outputConfig"]))
}

/// A message's role and blocks. Converse cannot forbid a tool, and refuses a tool's blocks where no
/// tool is defined. So a turn without tools gets the earlier calls and results as plain text.
fn message(entry: &HistoryEntry<'_>, has_tools: bool) -> (&'static str, Vec<Value>) {
    let result = |(call, output): &(ToolRequest, String)| {
        // A blank text block is refused.
        let output = if output.trim().is_empty() { "(empty)" } else { output };
        if has_tools {
            json!({"toolResult": {"toolUseId": call.id, "content": [{"text": output}]}})
        } else {
            json!({"text": format!("The result of {} {}:\n{output}", call.name, call.arguments)})
        }
    };
    match entry {
        HistoryEntry::User(text) => ("user", vec![json!({"text": text})]),
        HistoryEntry::ToolResults(all) => ("user", all.iter().map(result).collect()),
        HistoryEntry::Model(blocks) if has_tools => ("assistant", blocks.clone()),
        HistoryEntry::Model(blocks) => {
            let mut said: Vec<_> =
                blocks.iter().filter(|it| it["text"].is_string()).cloned().collect();
            if said.is_empty() {
                said.push(json!({"text": "I will look at the files."}));
            }
            ("assistant", said)
        }
    }
}

/// A plain response, or one event of a stream under its name.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ConverseMessage {
    output: Option<ConverseOutput>,
    stop_reason: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    usage: ConverseUsage,
    message_start: Option<Value>,
    content_block_start: Option<BlockEvent>,
    content_block_delta: Option<BlockEvent>,
    message_stop: Option<StopEvent>,
    metadata: Option<MetadataEvent>,
}

#[derive(Deserialize)]
struct ConverseOutput {
    message: OutputMessage,
}

#[derive(Deserialize)]
struct OutputMessage {
    content: Vec<BlockPiece>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockEvent {
    content_block_index: usize,
    #[serde(alias = "start")]
    delta: BlockPiece,
}

/// A content block or, in a stream, a piece of one.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct BlockPiece {
    text: Option<String>,
    tool_use: Option<ToolUsePiece>,
    reasoning_content: Option<ReasoningPiece>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ToolUsePiece {
    tool_use_id: Option<String>,
    name: Option<String>,
    /// An object, or in a stream a part of its JSON text.
    input: Option<Value>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ReasoningPiece {
    text: Option<String>,
    signature: Option<String>,
    redacted_content: Option<String>,
    /// A plain response has the text and the signature one level down.
    reasoning_text: Option<Box<ReasoningPiece>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct StopEvent {
    stop_reason: String,
}

#[derive(Deserialize)]
struct MetadataEvent {
    #[serde(default, deserialize_with = "lenient")]
    usage: ConverseUsage,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ConverseUsage {
    #[serde(rename = "inputTokens")]
    uncached: u64,
    #[serde(rename = "cacheWriteInputTokens")]
    cache_written: u64,
    #[serde(rename = "cacheReadInputTokens")]
    cache_read: u64,
    #[serde(rename = "outputTokens")]
    output: u64,
}

/// One block, as far as it has come.
#[derive(Default)]
struct ConverseBlock {
    text: String,
    reasoning: String,
    signature: Option<String>,
    redacted: Option<String>,
    /// The id and the name of a tool call.
    call: Option<(String, String)>,
    arguments: String,
}

#[derive(Default)]
pub(super) struct ConverseReader {
    has_started: bool,
    blocks: BTreeMap<usize, ConverseBlock>,
    stop_reason: Option<String>,
    usage: ConverseUsage,
}

impl TurnReader for ConverseReader {
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress> {
        // Unknown events are ignored, but an empty object is not an event at all.
        if message.as_object().is_none_or(serde_json::Map::is_empty) {
            return Err(missing("output"));
        }
        let message: ConverseMessage = serde_json::from_value(message)?;
        if let Some(output) = message.output {
            for (index, piece) in output.message.content.into_iter().enumerate() {
                self.blocks.entry(index).or_default().add(piece);
            }
            (self.has_started, self.stop_reason) = (true, message.stop_reason);
            self.usage = message.usage;
            return Ok(ReadProgress::Done);
        }
        self.has_started |= message.message_start.is_some();
        if let Some(event) = message.content_block_start.or(message.content_block_delta) {
            let block = self.blocks.entry(event.content_block_index).or_default();
            block.add(event.delta);
            return Ok(ReadProgress::after_text(&block.text));
        }
        if let Some(stop) = message.message_stop {
            self.stop_reason = Some(stop.stop_reason);
        }
        // The token counts come after the stop reason.
        let Some(metadata) = message.metadata else { return Ok(ReadProgress::Waiting) };
        self.usage = metadata.usage;
        Ok(if self.stop_reason.is_some() { ReadProgress::Done } else { ReadProgress::Waiting })
    }

    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn> {
        if !self.has_started && self.blocks.is_empty() && self.stop_reason.is_none() {
            return Err(missing("output"));
        }
        let ConverseUsage { uncached, cache_written, cache_read, output } = self.usage;
        let blocks = || self.blocks.values();
        Ok(ModelTurn {
            text: blocks().map(|block| block.text.as_str()).collect(),
            reasoning: blocks().map(|block| block.reasoning.as_str()).collect(),
            tool_requests: blocks().filter_map(ConverseBlock::tool_request).collect(),
            stop: StopReason::named(self.stop_reason.as_deref()),
            items: blocks().flat_map(ConverseBlock::to_send_back).collect(),
            usage: Usage {
                input_tokens: uncached.saturating_add(cache_written).saturating_add(cache_read),
                output_tokens: output,
                cached_tokens: cache_read,
                cost_usd: None,
            },
            model: None,
            is_fallback: false,
        })
    }
}

impl ConverseBlock {
    fn add(&mut self, piece: BlockPiece) {
        self.text.extend(piece.text);
        if let Some(mut reasoning) = piece.reasoning_content {
            if let Some(inner) = reasoning.reasoning_text.take() {
                reasoning = *inner;
            }
            self.reasoning.extend(reasoning.text);
            if let Some(more) = reasoning.signature {
                self.signature.get_or_insert_default().push_str(&more);
            }
            self.redacted = reasoning.redacted_content.or(self.redacted.take());
        }
        if let Some(ToolUsePiece { tool_use_id, name, input }) = piece.tool_use {
            self.call = self.call.take().or(tool_use_id.zip(name));
            match input {
                Some(Value::String(more)) => self.arguments.push_str(&more),
                Some(whole) => self.arguments = whole.to_string(),
                None => {}
            }
        }
    }

    fn tool_request(&self) -> Option<ToolRequest> {
        let (id, name) = self.call.clone()?;
        // Invalid arguments become `{}`. The tool's error then tells the model what is missing.
        let arguments = serde_json::from_str(&self.arguments).ok().filter(Value::is_object);
        Some(ToolRequest::new(Some(id), name, arguments.unwrap_or_else(|| json!({}))))
    }

    /// The block as it is sent in the next turn's history. Blank text and unsigned reasoning are
    /// left out, because Bedrock rejects them.
    fn to_send_back(&self) -> impl Iterator<Item = Value> {
        let reasoning = self.signature.as_ref().map(|signature| {
            json!({"reasoningContent": {"reasoningText": {"text": self.reasoning, "signature": signature}}})
        });
        let redacted =
            self.redacted.as_ref().map(|it| json!({"reasoningContent": {"redactedContent": it}}));
        let text = (!self.text.trim().is_empty()).then(|| json!({"text": self.text}));
        let call = self.tool_request().map(|call| {
            json!({"toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments}})
        });
        [reasoning, redacted, text, call].into_iter().flatten()
    }
}
