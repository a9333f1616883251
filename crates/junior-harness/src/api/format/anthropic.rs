//! The wire format of Anthropic's Messages API.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::json::{append, missing, without_nulls};
use super::request::{
    EncodedRequest, HistoryEntry, HostKind, OptionalField, ToolOffer, TurnRequest,
};
use super::turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};
use crate::{Usage, lenient};

pub(super) fn encode(request: &TurnRequest<'_>) -> EncodedRequest {
    let result = |(call, content): &(ToolRequest, String)| json!({"type": "tool_result", "tool_use_id": call.id, "content": content});
    let messages = request.history.iter().map(|entry| match entry {
        HistoryEntry::User(text) => json!({"role": "user", "content": text}),
        HistoryEntry::Model(blocks) => json!({"role": "assistant", "content": blocks}),
        HistoryEntry::ToolResults(all) => {
            json!({"role": "user", "content": all.iter().map(result).collect::<Value>()})
        }
    });
    let tools = request.tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "input_schema": tool.parameters})
    });
    // `cache_control` on the system prompt caches it for other runs. At the top level, it caches
    // the conversation for the next tool round.
    let cache = request.may_send(OptionalField::Caching).then(|| json!({"type": "ephemeral"}));
    let system = request.system.map(|text| {
        [without_nulls(json!({"type": "text", "text": text, "cache_control": cache}), &[])]
    });
    let thinks = request.effort.is_some() && request.may_send(OptionalField::AdaptiveThinking);
    let mut body = json!({
        "model": request.model,
        "max_tokens": request.max_tokens,
        "system": system,
        "messages": null,
        "cache_control": cache,
        "output_config": {
            "format": request.schema.map(|schema| json!({"type": "json_schema", "schema": schema})),
            "effort": request.effort,
        },
        "thinking": thinks.then(|| json!({"type": "adaptive"})),
        "speed": request.fast.then_some("fast"),
        "tools": (request.tool_offer != ToolOffer::Absent).then(|| tools.collect::<Value>()),
        "tool_choice": (request.tool_offer == ToolOffer::Withheld).then(|| json!({"type": "none"})),
        "fallbacks": request.may_send(OptionalField::RefusalFallback).then_some("default"),
        "stream": request.may_send(OptionalField::Streaming),
    });
    body["messages"] = messages.collect();
    let body = without_nulls(body, &["output_config"]);
    EncodedRequest { headers: headers(request), ..EncodedRequest::new("v1/messages", body) }
}

fn headers(request: &TurnRequest<'_>) -> Vec<(&'static str, String)> {
    // The two versions are the same for our requests, and other hosts may lack the newer one.
    let version = if request.host == HostKind::Official { "2026-10-21" } else { "2023-06-01" };
    let betas = [
        request.fast.then_some("fast-mode-2026-02-01"),
        request
            .may_send(OptionalField::RefusalFallback)
            .then_some("server-side-fallback-2026-07-01"),
    ];
    let betas = betas.into_iter().flatten().collect::<Vec<_>>().join(",");
    let headers = [("anthropic-version", version.into()), ("anthropic-beta", betas)];
    headers.into_iter().filter(|(_, value): &(_, String)| !value.is_empty()).collect()
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum AnthropicEvent {
    MessageStart {
        message: AnthropicMessage,
    },
    ContentBlockStart {
        index: usize,
        content_block: Map<String, Value>,
    },
    ContentBlockDelta {
        index: usize,
        delta: BlockDelta,
    },
    MessageDelta {
        delta: AnthropicStop,
        #[serde(default, deserialize_with = "lenient")]
        usage: AnthropicUsage,
    },
    MessageStop,
    #[serde(other)]
    Other,
}

/// A plain response, or the empty one that starts a stream.
#[derive(Deserialize)]
struct AnthropicMessage {
    content: Option<Vec<Map<String, Value>>>,
    #[serde(flatten)]
    stop: AnthropicStop,
    #[serde(default, deserialize_with = "lenient")]
    usage: AnthropicUsage,
    #[serde(default, deserialize_with = "lenient")]
    model: Option<String>,
}

#[derive(Default, Deserialize)]
struct AnthropicStop {
    stop_reason: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    stop_details: StopDetails,
}

#[derive(Default, Deserialize)]
struct StopDetails {
    explanation: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum BlockDelta {
    #[serde(rename = "text_delta")]
    Text { text: String },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: String },
    #[serde(rename = "signature_delta")]
    Signature { signature: String },
    #[serde(rename = "input_json_delta")]
    InputJson { partial_json: String },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ContentBlock {
    Text {
        text: String,
    },
    Thinking {
        #[serde(default)]
        thinking: String,
    },
    ToolUse {
        id: String,
        name: String,
        input: Value,
    },
    /// The model refused, and the blocks after this one come from a fallback model.
    Fallback {
        to: FallbackModel,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct FallbackModel {
    model: String,
}

#[derive(Default, Deserialize)]
struct AnthropicUsage {
    #[serde(rename = "input_tokens")]
    uncached: Option<u64>,
    #[serde(rename = "cache_creation_input_tokens")]
    cache_written: Option<u64>,
    #[serde(rename = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "output_tokens")]
    output: Option<u64>,
}

#[derive(Default)]
pub(super) struct AnthropicReader {
    has_started: bool,
    /// The content blocks by index, as the JSON that is sent back in the next turn.
    blocks: BTreeMap<usize, Map<String, Value>>,
    stop: AnthropicStop,
    usage: AnthropicUsage,
    model: Option<String>,
}

impl TurnReader for AnthropicReader {
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress> {
        if message.get("content").is_some() {
            self.start(serde_json::from_value(message)?);
            return Ok(ReadProgress::Done);
        }
        match serde_json::from_value(message)? {
            AnthropicEvent::MessageStart { message } => self.start(message),
            AnthropicEvent::ContentBlockStart { index, content_block } => {
                self.blocks.insert(index, content_block);
            }
            AnthropicEvent::ContentBlockDelta { index, delta } => return self.extend(index, delta),
            AnthropicEvent::MessageDelta { delta, usage } => {
                if delta.stop_reason.is_some() {
                    self.stop = delta;
                }
                // The counts are totals so far, and a delta may leave some out.
                let old = &self.usage;
                self.usage = AnthropicUsage {
                    uncached: usage.uncached.or(old.uncached),
                    cache_written: usage.cache_written.or(old.cache_written),
                    cache_read: usage.cache_read.or(old.cache_read),
                    output: usage.output.or(old.output),
                };
            }
            AnthropicEvent::MessageStop => return Ok(ReadProgress::Done),
            AnthropicEvent::Other => {}
        }
        Ok(ReadProgress::Waiting)
    }

    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn> {
        if !self.has_started && self.blocks.is_empty() {
            return Err(missing("content"));
        }
        let inputs = [self.usage.uncached, self.usage.cache_written, self.usage.cache_read];
        let mut turn = ModelTurn {
            text: String::new(),
            reasoning: String::new(),
            tool_requests: Vec::new(),
            stop: match StopReason::named(self.stop.stop_reason.as_deref()) {
                StopReason::Refused(_) => StopReason::Refused(
                    self.stop.stop_details.explanation.unwrap_or_else(|| "no reason given".into()),
                ),
                stop => stop,
            },
            items: Vec::new(),
            usage: Usage {
                input_tokens: inputs.into_iter().flatten().fold(0, u64::saturating_add),
                output_tokens: self.usage.output.unwrap_or(0),
                cached_tokens: self.usage.cache_read.unwrap_or(0),
                cost_usd: None,
            },
            model: self.model,
            is_fallback: false,
        };
        add_blocks(&mut turn, self.blocks.into_values())?;
        Ok(turn)
    }
}

impl AnthropicReader {
    fn start(&mut self, message: AnthropicMessage) {
        let AnthropicMessage { content, stop, usage, model } = message;
        let blocks = content.into_iter().flatten().enumerate().collect();
        *self = Self { has_started: true, blocks, stop, usage, model };
    }

    fn extend(&mut self, index: usize, delta: BlockDelta) -> serde_json::Result<ReadProgress> {
        let (field, more) = match delta {
            BlockDelta::Text { text } => ("text", text),
            BlockDelta::Thinking { thinking } => ("thinking", thinking),
            BlockDelta::Signature { signature } => ("signature", signature),
            BlockDelta::InputJson { partial_json } => ("partial_json", partial_json),
            BlockDelta::Other => return Ok(ReadProgress::Waiting),
        };
        append(self.blocks.get_mut(&index).ok_or_else(|| missing("content_block"))?, field, &more);
        Ok(if field == "text" { ReadProgress::Writing } else { ReadProgress::Waiting })
    }
}

fn add_blocks(
    turn: &mut ModelTurn,
    blocks: impl Iterator<Item = Map<String, Value>>,
) -> serde_json::Result<()> {
    let mut refused_length = 0;
    for mut block in blocks {
        if let Some(Value::String(input)) = block.shift_remove("partial_json") {
            // Invalid input becomes `{}`. The tool's error then tells the model what is missing.
            block
                .insert("input".into(), serde_json::from_str(&input).unwrap_or_else(|_| json!({})));
        }
        let block = Value::Object(block);
        match ContentBlock::deserialize(&block)? {
            ContentBlock::Text { text } => {
                turn.text.push_str(&text);
                // A blank text block is refused if it is sent back.
                if text.trim().is_empty() {
                    continue;
                }
            }
            ContentBlock::Thinking { thinking } => turn.reasoning.push_str(&thinking),
            ContentBlock::ToolUse { id, name, input } => {
                turn.tool_requests.push(ToolRequest::new(Some(id), name, input));
            }
            // Keep only the text of the model that refused. Its other blocks may not be sent back.
            ContentBlock::Fallback { to } => {
                (turn.model, turn.is_fallback) = (Some(to.model), true);
                refused_length = turn.text.len();
                turn.reasoning.clear();
                turn.tool_requests.clear();
                turn.items.retain(|item| item["type"] == "text" || item["type"] == "fallback");
            }
            ContentBlock::Other => {}
        }
        turn.items.push(block);
    }
    // The second model either goes on from the first one's text, or starts the answer again.
    let is_json = |text: &str| serde_json::from_str::<serde::de::IgnoredAny>(text).is_ok();
    if refused_length > 0 && is_json(&turn.text[refused_length..]) && !is_json(&turn.text) {
        turn.text.drain(..refused_length);
    }
    Ok(())
}
