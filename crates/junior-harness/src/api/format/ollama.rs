//! The wire format of Ollama's native `/api/chat`. It is the only one of Ollama's APIs that can be
//! told not to truncate a prompt.

use serde::Deserialize;
use serde_json::{Value, json};

use super::chat;
use super::json::{missing, without_nulls};
use super::request::{EncodedRequest, OptionalField, ToolOffer, TurnRequest};
use super::turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};
use crate::{Usage, lenient};

pub(super) fn encode(request: &TurnRequest<'_>) -> EncodedRequest {
    let result = |call: &ToolRequest, it: &str| {
        let result =
            json!({"role": "tool", "tool_name": call.name, "tool_call_id": call.id, "content": it});
        without_nulls(result, &[])
    };
    let mut body = json!({
        "model": request.model,
        "messages": null,
        "format": request.schema,
        "tools": (request.tool_offer == ToolOffer::Offered).then(|| chat::tools(request)),
        "think": request.effort.map(|effort| if effort == "none" { json!(false) } else { json!(effort) }),
        "options": {"num_ctx": request.window, "num_predict": request.max_tokens},
        "truncate": false,
        "shift": false,
        "stream": request.may_send(OptionalField::Streaming),
    });
    body["messages"] = chat::messages(request, result).into();
    EncodedRequest::new("api/chat", without_nulls(body, &["options"]))
}

/// A whole response, or one line of a stream.
#[derive(Deserialize)]
struct OllamaResponse {
    /// May be missing from the last line of a stream.
    message: Option<OllamaMessage>,
    #[serde(default)]
    done: bool,
    done_reason: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    prompt_eval_count: u64,
    #[serde(default, deserialize_with = "lenient")]
    eval_count: u64,
    #[serde(default, deserialize_with = "lenient")]
    model: Option<String>,
}

#[derive(Deserialize)]
struct OllamaMessage {
    content: Option<String>,
    thinking: Option<String>,
    tool_calls: Option<Vec<Value>>,
}

#[derive(Deserialize)]
struct OllamaToolCall {
    id: Option<String>,
    function: OllamaFunction,
}

#[derive(Deserialize)]
struct OllamaFunction {
    name: String,
    #[serde(default)]
    arguments: Value,
}

#[derive(Default)]
pub(super) struct OllamaReader {
    text: String,
    thinking: String,
    calls: Vec<Value>,
    latest: Option<OllamaResponse>,
}

impl TurnReader for OllamaReader {
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress> {
        let mut response: OllamaResponse = serde_json::from_value(message)?;
        if let Some(message) = response.message.take() {
            self.text.extend(message.content);
            self.thinking.extend(message.thinking);
            self.calls.extend(message.tool_calls.into_iter().flatten());
        } else if !response.done || self.latest.is_none() {
            return Err(missing("message"));
        }
        let is_done = self.latest.insert(response).done;
        Ok(if is_done { ReadProgress::Done } else { ReadProgress::after_text(&self.text) })
    }

    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn> {
        let last = self.latest.ok_or_else(|| missing("message"))?;
        let tool_requests = self.calls.iter().map(|call| {
            let OllamaToolCall { id, function } = OllamaToolCall::deserialize(call)?;
            Ok(ToolRequest::new(id, function.name, function.arguments))
        });
        let item = json!({
            "role": "assistant",
            "content": self.text,
            "thinking": Some(&self.thinking).filter(|it| !it.is_empty()),
            "tool_calls": Some(&self.calls).filter(|it| !it.is_empty()),
        });
        Ok(ModelTurn {
            tool_requests: tool_requests.collect::<serde_json::Result<_>>()?,
            text: self.text,
            reasoning: self.thinking,
            stop: StopReason::named(last.done_reason.as_deref()),
            items: vec![without_nulls(item, &[])],
            usage: Usage {
                input_tokens: last.prompt_eval_count,
                output_tokens: last.eval_count,
                ..Usage::default()
            },
            model: last.model,
            is_fallback: false,
        })
    }
}
