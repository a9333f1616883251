//! The wire format of OpenAI's Responses API.

use junior_base::Digest;
use serde::Deserialize;
use serde_json::{Value, json};

use super::chat::CachedTokens;
use super::json::{missing, without_nulls};
use super::request::{EncodedRequest, HistoryEntry, OptionalField, ToolOffer, TurnRequest};
use super::turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};
use crate::{Usage, lenient};

/// The lowest `max_output_tokens` that OpenAI accepts.
const MIN_OUTPUT_TOKENS: u64 = 16;

pub(super) fn encode(request: &TurnRequest<'_>) -> EncodedRequest {
    let input = request.history.iter().flat_map(|entry| match entry {
        HistoryEntry::User(text) => vec![json!({"role": "user", "content": text})],
        HistoryEntry::Model(items) => items.clone(),
        HistoryEntry::ToolResults(results) => results
            .iter()
            .map(|(call, it)| json!({"type": "function_call_output", "call_id": call.id, "output": it}))
            .collect(),
    });
    let tools = request.tools.iter().map(|tool| {
        json!({
            "type": "function", "name": tool.name, "description": tool.description,
            "parameters": tool.parameters, "strict": false,
        })
    });
    let format = request.schema.map(
        |schema| json!({"type": "json_schema", "name": "answer", "schema": schema, "strict": true}),
    );
    let system = Digest::new().part(request.system.unwrap_or_default()).hex();
    // With `store: false`, the reasoning must be returned encrypted, to be sent in the next turn.
    let keeps_reasoning = request.may_send(OptionalField::EncryptedReasoning);
    let mut body = json!({
        "model": request.model,
        "instructions": request.system,
        "input": null,
        "text": {"format": format},
        "tools": (request.tool_offer != ToolOffer::Absent).then(|| tools.collect::<Value>()),
        "tool_choice": (request.tool_offer == ToolOffer::Withheld).then_some("none"),
        "reasoning": {"effort": request.effort},
        "service_tier": request.fast.then_some("fast"),
        "max_output_tokens": request.max_tokens.map(|cap| cap.max(MIN_OUTPUT_TOKENS)),
        "prompt_cache_key": format!("junior-{}", &system[..16]),
        "store": false,
        "include": keeps_reasoning.then_some(["reasoning.encrypted_content"]),
        "stream": request.may_send(OptionalField::Streaming),
    });
    body["input"] = input.collect();
    EncodedRequest::new("responses", without_nulls(body, &["text", "reasoning"]))
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum ResponsesEvent {
    #[serde(rename = "response.output_text.delta")]
    TextDelta { delta: String },
    #[serde(rename = "response.output_item.done")]
    ItemDone { item: Value },
    #[serde(rename = "response.completed", alias = "response.done")]
    #[serde(alias = "response.incomplete", alias = "response.failed")]
    Ended { response: ResponseObject },
    #[serde(other)]
    Other,
}

/// A plain response, or the one in a stream's last event.
#[derive(Default, Deserialize)]
struct ResponseObject {
    output: Option<Vec<Value>>,
    status: Option<String>,
    incomplete_details: Option<IncompleteDetails>,
    #[serde(default, deserialize_with = "lenient")]
    usage: ResponsesUsage,
    #[serde(default, deserialize_with = "lenient")]
    model: Option<String>,
}

#[derive(Deserialize)]
struct IncompleteDetails {
    reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum OutputItem {
    Message {
        content: Vec<OutputPart>,
        phase: Option<String>,
    },
    FunctionCall {
        call_id: String,
        name: String,
        arguments: Value,
    },
    Reasoning {
        #[serde(default, deserialize_with = "lenient")]
        content: Vec<OutputPart>,
        #[serde(default, deserialize_with = "lenient")]
        summary: Vec<OutputPart>,
        encrypted_content: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct OutputPart {
    text: Option<String>,
    refusal: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ResponsesUsage {
    #[serde(deserialize_with = "lenient")]
    input_tokens: u64,
    #[serde(deserialize_with = "lenient")]
    output_tokens: u64,
    #[serde(deserialize_with = "lenient")]
    input_tokens_details: CachedTokens,
    #[serde(deserialize_with = "lenient")]
    cost: Option<f64>,
}

/// The last event of a stream holds the whole response. The text and the finished items are kept
/// until then, in case it never comes, or comes without them.
#[derive(Default)]
pub(super) struct ResponsesReader {
    /// The text since the last finished message.
    streamed_text: String,
    finished_items: Vec<Value>,
    response: Option<ResponseObject>,
}

impl TurnReader for ResponsesReader {
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress> {
        if message.get("output").is_some() {
            self.response = Some(serde_json::from_value(message)?);
            return Ok(ReadProgress::Done);
        }
        match serde_json::from_value(message)? {
            ResponsesEvent::TextDelta { delta } => self.streamed_text.push_str(&delta),
            ResponsesEvent::ItemDone { item } => {
                if matches!(OutputItem::deserialize(&item)?, OutputItem::Message { content, .. } if !content.is_empty())
                {
                    self.streamed_text.clear();
                }
                self.finished_items.push(item);
            }
            ResponsesEvent::Ended { response } => {
                self.response = Some(response);
                return Ok(ReadProgress::Done);
            }
            ResponsesEvent::Other => {}
        }
        Ok(ReadProgress::after_text(&self.streamed_text))
    }

    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn> {
        if self.response.is_none()
            && self.streamed_text.is_empty()
            && self.finished_items.is_empty()
        {
            return Err(missing("output"));
        }
        let response = self.response.unwrap_or_default();
        let reason = response.incomplete_details.and_then(|it| it.reason).or(response.status);
        let mut turn = ModelTurn {
            text: self.streamed_text,
            reasoning: String::new(),
            tool_requests: Vec::new(),
            stop: StopReason::named(reason.as_deref()),
            items: Vec::new(),
            usage: Usage {
                input_tokens: response.usage.input_tokens,
                output_tokens: response.usage.output_tokens,
                cached_tokens: response.usage.input_tokens_details.cached_tokens,
                cost_usd: response.usage.cost,
            },
            model: response.model,
            is_fallback: false,
        };
        for item in response.output.filter(|it| !it.is_empty()).unwrap_or(self.finished_items) {
            add_item(&mut turn, item)?;
        }
        Ok(turn)
    }
}

fn add_item(turn: &mut ModelTurn, item: Value) -> serde_json::Result<()> {
    let joined = |parts: Vec<OutputPart>| -> String {
        parts.into_iter().filter_map(|part| part.text.or(part.refusal)).collect()
    };
    match OutputItem::deserialize(&item)? {
        OutputItem::Message { content, phase } if phase.as_deref() == Some("commentary") => {
            turn.reasoning.push_str(&joined(content));
        }
        OutputItem::Message { content, .. } => {
            if content.iter().any(|part| part.refusal.is_some()) {
                turn.stop = StopReason::Refused("no reason given".into());
            }
            // The last message that says anything is the answer.
            let text = joined(content);
            if !text.trim().is_empty() {
                turn.text = text;
            }
        }
        OutputItem::FunctionCall { call_id, name, arguments } => {
            turn.tool_requests.push(ToolRequest::new(Some(call_id), name, arguments));
        }
        OutputItem::Reasoning { content, summary, encrypted_content } => {
            turn.reasoning.push_str(&joined(if content.is_empty() { summary } else { content }));
            // With `store: false`, the server cannot look up reasoning by its id, so leave it out.
            if encrypted_content.is_none() {
                return Ok(());
            }
        }
        OutputItem::Other => {}
    }
    turn.items.push(item);
    Ok(())
}
