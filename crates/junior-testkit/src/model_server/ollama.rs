//! The wire format of Ollama's own `/api/chat`.

use serde_json::{Value, json};

use super::turn::{ScriptedMessage, TurnEnding};
use super::{ModelRequest, require};
use crate::http::Response;

const DEFAULT_WINDOW: u64 = 4096;

pub(super) fn show(window: u64) -> Response {
    let info = json!({"general.architecture": "llama", "llama.context_length": window});
    let capabilities = ["completion", "tools", "thinking"];
    Response::json(200, &json!({"model_info": info, "capabilities": capabilities}))
}

/// Validates a request. As in the real Ollama, a prompt that is too long is an error only if
/// `truncate` is false.
pub(super) fn check(request: &ModelRequest, most: u64) -> Result<(), String> {
    let is_level = request.effort().is_none_or(|it| ["low", "medium", "high", "max"].contains(&it));
    require(is_level, "invalid think value")?;
    let window = request.body["options"]["num_ctx"].as_u64().unwrap_or(DEFAULT_WINDOW).min(most);
    let tokens = request.body["messages"].to_string().len() as u64 / 4;
    let is_quiet = request.body["truncate"] != false;
    require(tokens <= window || is_quiet, "the input length exceeds the context length")
}

pub(super) fn write(request: &ModelRequest, said: &ScriptedMessage) -> Response {
    let mut message = json!({"role": "assistant", "content": said.text});
    if !said.calls.is_empty() {
        let calls = said.calls.iter().map(
            |call| json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments}}),
        );
        message["tool_calls"] = calls.collect::<Value>();
    }
    let mut last = json!({
        "model": request.model(), "message": message, "done": true,
        "done_reason": if said.ending == TurnEnding::CutShort { "length" } else { "stop" },
        "prompt_eval_count": said.usage.input, "eval_count": said.usage.output,
    });
    if !request.is_streamed() {
        return Response::json(200, &last);
    }
    let first = json!({"model": request.model(), "message": message, "done": false});
    last["message"] = json!({"role": "assistant", "content": ""});
    Response::bytes(200, "application/x-ndjson", format!("{first}\n{last}\n")).streamed()
}
