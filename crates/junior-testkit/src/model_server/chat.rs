//! The wire format of OpenAI's Chat Completions, which compatible servers also use.

use serde_json::{Value, json};

use super::turn::{ScriptedMessage, TurnEnding};
use super::{MAX_OUTPUT_TOKENS, ModelRequest, halves, items, require, schema_rules};
use crate::http::Response;

pub(super) fn check(request: &ModelRequest) -> Result<(), String> {
    let (body, messages) = (&request.body, request.messages());
    require(!messages.is_empty(), "'messages' must not be empty")?;
    let too_many =
        format!("max_tokens is too large. This model supports at most {MAX_OUTPUT_TOKENS}");
    require(request.max_output_tokens() <= Some(MAX_OUTPUT_TOKENS), &too_many)?;
    if let Some(schema) = request.schema() {
        let format = &body["response_format"]["json_schema"];
        require(format["name"].is_string(), "Missing 'response_format.json_schema.name'")?;
        if format["strict"] == true {
            schema_rules::openai(schema)?;
        }
    }
    let has_options = body.get("stream_options").is_some();
    require(request.is_streamed() || !has_options, "'stream_options' needs 'stream'")?;
    let has_tools = body.get("tools").is_some();
    require(has_tools || body.get("tool_choice").is_none(), "'tool_choice' needs 'tools'")?;
    if request.model().starts_with("gpt-") {
        let why = "Function tools with reasoning_effort are not supported. Use /v1/responses";
        // From GPT-5.6 on, tools are refused even with the default effort.
        let has_effort = request.effort().is_some() || request.model().starts_with("gpt-6");
        require(!has_tools || !has_effort, why)?;
        require(body.get("max_tokens").is_none(), "Use 'max_completion_tokens', not 'max_tokens'")?;
    }
    let mut calls = messages.iter().flat_map(|message| items(&message["tool_calls"]));
    let all_answered = calls.all(|call| messages.iter().any(|it| it["tool_call_id"] == call["id"]));
    require(all_answered, "'tool_calls' must be followed by a tool message for each")
}

pub(super) fn write(request: &ModelRequest, said: &ScriptedMessage) -> Response {
    let calls = said.calls.iter().enumerate().map(|(index, call)| {
        let function = json!({"name": call.name, "arguments": call.arguments.to_string()});
        json!({"index": index, "id": call.id, "type": "function", "function": function})
    });
    let calls: Vec<Value> = calls.collect();
    let field = if said.ending == TurnEnding::Refused { "refusal" } else { "content" };
    let reason = match said.ending {
        TurnEnding::CutShort => "length",
        _ if calls.is_empty() => "stop",
        _ => "tool_calls",
    };
    let usage = json!({
        "prompt_tokens": said.usage.input,
        "completion_tokens": said.usage.output,
        "total_tokens": said.usage.input + said.usage.output,
        "prompt_tokens_details": {"cached_tokens": said.usage.cached},
    });
    let envelope = |object: &str, choices: Value, usage: &Value| {
        json!({
            "id": format!("chatcmpl-{}", said.id), "object": object, "created": 1,
            "model": request.model(), "choices": choices, "usage": usage,
        })
    };
    if !request.is_streamed() {
        let mut message = json!({"role": "assistant", "content": null, "refusal": null});
        if calls.is_empty() {
            message[field] = json!(said.text);
        } else {
            message["tool_calls"] = json!(calls);
        }
        let choices = json!([{"index": 0, "message": message, "finish_reason": reason}]);
        return Response::json(200, &envelope("chat.completion", choices, &usage));
    }
    let mut deltas = vec![json!({"role": "assistant"})];
    if calls.is_empty() {
        deltas.extend(halves(&said.text).map(|piece| json!({field: piece})));
    }
    for mut call in calls {
        let arguments = call["function"]["arguments"].take();
        let [start, end] = halves(arguments.as_str().unwrap_or_default());
        call["function"]["arguments"] = json!(start);
        let rest = json!({"index": call["index"], "function": {"arguments": end}});
        deltas.extend([call, rest].map(|piece| json!({"tool_calls": [piece]})));
    }
    let deltas = deltas.into_iter().map(|delta| (delta, None)).chain([(json!({}), Some(reason))]);
    let chunk = |choices, usage| envelope("chat.completion.chunk", choices, usage).to_string();
    let chunks = deltas.map(|(delta, reason)| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": reason}]), &Value::Null)
    });
    let counts_tokens = request.body["stream_options"]["include_usage"] == true;
    let last = counts_tokens.then(|| chunk(json!([]), &usage)).into_iter().chain(["[DONE]".into()]);
    Response::events(chunks.chain(last).map(|data| (None, data)))
}
