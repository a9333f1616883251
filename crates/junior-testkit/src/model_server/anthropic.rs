//! The wire format of Anthropic's Messages API.

use serde_json::{Value, json};

use super::turn::{ScriptedMessage, TurnEnding};
use super::{MAX_OUTPUT_TOKENS, ModelRequest, halves, items, require, schema_rules, typed_events};
use crate::http::Response;

const SIGNATURE: &str = "signed";

pub(super) fn check(request: &ModelRequest) -> Result<(), String> {
    let (body, messages) = (&request.body, request.messages());
    let version = request.http.header("anthropic-version");
    if request.http.path.ends_with("Predict") {
        require(body["anthropic_version"].is_string(), "anthropic_version: Field required")?;
        for name in ["model", "fallbacks"] {
            require(body.get(name).is_none(), &format!("{name}: Extra inputs are not permitted"))?;
        }
    } else {
        require(version.is_some(), "anthropic-version: header is required")?;
    }
    require(body["max_tokens"].as_u64() >= Some(1), "max_tokens: field required")?;
    let too_many = format!(
        "max_tokens: {} > {MAX_OUTPUT_TOKENS}, which is the maximum allowed number of output tokens",
        body["max_tokens"]
    );
    require(request.max_output_tokens() <= Some(MAX_OUTPUT_TOKENS), &too_many)?;
    require(!messages.is_empty(), "messages: at least one message is required")?;
    for name in ["temperature", "top_p", "top_k"] {
        let is_allowed = version < Some("2026-10-21") || body.get(name).is_none();
        require(is_allowed, &format!("{name}: not supported in this API version"))?;
    }
    let is_forced = body["tool_choice"]["type"] == "tool" || body["tool_choice"]["type"] == "any";
    require(!is_forced, "tool_choice: this model does not support forced tool use")?;
    let betas = request.http.header("anthropic-beta").unwrap_or_default();
    let is_allowed = body.get("speed").is_none() || betas.contains("fast-mode");
    require(is_allowed, "speed: Extra inputs are not permitted")?;
    let is_allowed = body.get("fallbacks").is_none() || betas.contains("server-side-fallback");
    require(is_allowed, "fallbacks: Extra inputs are not permitted")?;
    request.schema().map_or(Ok(()), schema_rules::anthropic)?;
    for (index, message) in messages.iter().enumerate() {
        let next = messages.get(index + 1).map_or(&[][..], |next| items(&next["content"]));
        for block in items(&message["content"]) {
            let is_blank = block["text"].as_str().is_some_and(|text| text.trim().is_empty());
            require(!is_blank, "messages: text content blocks must contain non-whitespace text")?;
            let is_signed = block["type"] != "thinking" || block["signature"] == SIGNATURE;
            require(is_signed, "messages: invalid `signature` in `thinking` block")?;
            let is_open = block["type"] == "tool_use"
                && !next.iter().any(|result| result["tool_use_id"] == block["id"]);
            require(!is_open, "messages: `tool_use` ids were found without `tool_result` blocks")?;
        }
    }
    Ok(())
}

/// Whether the request only reports that Claude Code took the structured answer.
pub(super) fn has_taken_answer(request: &ModelRequest) -> bool {
    let blocks = || request.messages().iter().flat_map(|message| items(&message["content"]));
    blocks().filter(|call| call["name"] == "StructuredOutput").any(|call| {
        blocks().any(|result| result["tool_use_id"] == call["id"] && result["is_error"] != true)
    })
}

pub(super) fn write(request: &ModelRequest, said: &ScriptedMessage) -> Response {
    let first = if said.calls.is_empty() {
        json!({"type": "text", "text": said.text})
    } else {
        json!({"type": "thinking", "thinking": "A tool will tell.", "signature": SIGNATURE})
    };
    let calls = said.calls.iter().map(
        |call| json!({"type": "tool_use", "id": call.id, "name": call.name, "input": call.arguments}),
    );
    let content: Vec<Value> = [first].into_iter().chain(calls).collect();
    let reason = match said.ending {
        TurnEnding::CutShort => "max_tokens",
        TurnEnding::Refused => "refusal",
        TurnEnding::Finished if said.calls.is_empty() => "end_turn",
        TurnEnding::Finished => "tool_use",
    };
    let written = said.usage.cached / 4;
    let message = |content: &[Value], reason: Option<&str>, output_tokens: u64| {
        json!({
            "id": format!("msg_{}", said.id), "type": "message", "role": "assistant",
            "model": request.model(), "content": content, "stop_reason": reason,
            "stop_sequence": null,
            "usage": {
                "input_tokens": said.usage.input - said.usage.cached - written,
                "cache_creation_input_tokens": written,
                "cache_read_input_tokens": said.usage.cached,
                "output_tokens": output_tokens,
            },
        })
    };
    if !request.is_streamed() {
        return Response::json(200, &message(&content, Some(reason), said.usage.output));
    }
    let start = json!({"type": "message_start", "message": message(&[], None, 1)});
    let mut events = vec![start, json!({"type": "ping"})];
    events.extend(content.iter().enumerate().flat_map(|(index, block)| block_events(index, block)));
    events.push(json!({
        "type": "message_delta", "delta": {"stop_reason": reason, "stop_sequence": null},
        "usage": {"output_tokens": said.usage.output},
    }));
    events.push(json!({"type": "message_stop"}));
    typed_events(events)
}

fn block_events(index: usize, block: &Value) -> Vec<Value> {
    let mut empty = block.clone();
    let mut deltas = Vec::new();
    for field in ["text", "thinking"] {
        if let Some(text) = block[field].as_str() {
            empty[field] = json!("");
            deltas.extend(
                halves(text).map(|it| json!({"type": format!("{field}_delta"), field: it})),
            );
        }
    }
    if let Some(signature) = block.get("signature") {
        empty["signature"] = json!("");
        deltas.push(json!({"type": "signature_delta", "signature": signature}));
    }
    if let Some(input) = block.get("input").map(Value::to_string) {
        empty["input"] = json!({});
        deltas.extend(
            halves(&input).map(|it| json!({"type": "input_json_delta", "partial_json": it})),
        );
    }
    let start = json!({"type": "content_block_start", "index": index, "content_block": empty});
    let deltas = deltas
        .into_iter()
        .map(|delta| json!({"type": "content_block_delta", "index": index, "delta": delta}));
    let stop = json!({"type": "content_block_stop", "index": index});
    [start].into_iter().chain(deltas).chain([stop]).collect()
}
