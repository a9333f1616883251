//! The wire format of OpenAI's Responses API.

use serde_json::{Value, json};

use super::turn::{ScriptedMessage, TurnEnding};
use super::{ModelRequest, halves, items, require, schema_rules, typed_events};
use crate::http::Response;

pub(super) fn check(request: &ModelRequest) -> Result<(), String> {
    let (body, input) = (&request.body, request.messages());
    require(!input.is_empty(), "'input' must not be empty")?;
    for name in ["messages", "response_format", "max_tokens", "reasoning_effort"] {
        require(body.get(name).is_none(), &format!("Unknown parameter: '{name}'"))?;
    }
    let is_roomy = request.max_output_tokens().is_none_or(|cap| cap >= 16);
    require(is_roomy, "Invalid 'max_output_tokens': expected a value >= 16")?;
    let is_short = body["prompt_cache_key"].as_str().is_none_or(|key| key.len() <= 64);
    require(is_short, "Invalid 'prompt_cache_key': string too long")?;
    if let Some(schema) = request.schema() {
        require(body["text"]["format"]["name"].is_string(), "Missing 'text.format.name'")?;
        if body["text"]["format"]["strict"] == true {
            schema_rules::openai(schema)?;
        }
    }
    for tool in items(&body["tools"]).iter().filter(|tool| tool["strict"] == true) {
        schema_rules::openai(&tool["parameters"])?;
    }
    let of_type = |name: &'static str| input.iter().filter(move |item| item["type"] == name);
    let is_answered = |call: &Value| {
        of_type("function_call_output").any(|output| output["call_id"] == call["call_id"])
    };
    require(of_type("function_call").all(is_answered), "No tool output found for function call")?;
    let is_whole = |item: &Value| body["store"] != false || item["encrypted_content"].is_string();
    require(of_type("reasoning").all(is_whole), "Items are not persisted when `store` is false")
}

pub(super) fn write(request: &ModelRequest, said: &ScriptedMessage) -> Response {
    let output = output(request, said);
    let is_cut = said.ending == TurnEnding::CutShort;
    let status = if is_cut { "incomplete" } else { "completed" };
    let id = format!("resp_{}", said.id);
    let response = json!({
        "id": id, "object": "response", "model": request.model(), "status": status, "error": null,
        "incomplete_details": is_cut.then(|| json!({"reason": "max_output_tokens"})),
        "output": output,
        "usage": {
            "input_tokens": said.usage.input,
            "input_tokens_details": {"cached_tokens": said.usage.cached},
            "output_tokens": said.usage.output,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": said.usage.input + said.usage.output,
        },
    });
    if !request.is_streamed() {
        return Response::json(200, &response);
    }
    let begun = json!({"id": id, "object": "response", "status": "in_progress", "output": []});
    let mut events = vec![json!({"type": "response.created", "response": begun})];
    for (index, item) in output.iter().enumerate() {
        let event =
            |name: &str, item: &Value| json!({"type": name, "output_index": index, "item": item});
        let mut empty = item.clone();
        if let Some(content) = empty.get_mut("content") {
            *content = json!([]);
        }
        events.push(event("response.output_item.added", &empty));
        if item["content"][0]["type"] == "output_text" {
            events.extend(halves(&said.text).map(|piece| {
                json!({
                    "type": "response.output_text.delta", "item_id": item["id"],
                    "output_index": index, "content_index": 0, "delta": piece,
                })
            }));
        }
        events.push(event("response.output_item.done", item));
    }
    events.push(json!({"type": format!("response.{status}"), "response": response}));
    typed_events(events)
}

fn output(request: &ModelRequest, said: &ScriptedMessage) -> Vec<Value> {
    if said.calls.is_empty() {
        let part = match said.ending {
            TurnEnding::Refused => json!({"type": "refusal", "refusal": said.text}),
            _ => json!({"type": "output_text", "text": said.text, "annotations": []}),
        };
        return vec![json!({
            "type": "message", "id": format!("msg_{}", said.id), "role": "assistant",
            "status": "completed", "phase": "final_answer", "content": [part],
        })];
    }
    let is_wanted = items(&request.body["include"]).contains(&json!("reasoning.encrypted_content"));
    let reasoning = json!({
        "type": "reasoning", "id": format!("rs_{}", said.id), "summary": [],
        "encrypted_content": is_wanted.then_some("sealed"),
    });
    let calls = said.calls.iter().map(|call| match &call.arguments {
        Value::String(text) => json!({
            "type": "custom_tool_call", "id": format!("ctc_{}", call.id), "call_id": call.id,
            "name": call.name, "input": text, "status": "completed",
        }),
        arguments => json!({
            "type": "function_call", "id": format!("fc_{}", call.id), "call_id": call.id,
            "name": call.name, "arguments": arguments.to_string(), "status": "completed",
        }),
    });
    let reasons = is_wanted || request.effort().is_some();
    reasons.then_some(reasoning).into_iter().chain(calls).collect()
}
