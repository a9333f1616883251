//! The wire format of Gemini's `generateContent`.

use serde_json::{Value, json};

use super::turn::{ScriptedMessage, TurnEnding};
use super::{ModelRequest, halves, items, only_known, require, schema_rules};
use crate::http::Response;

const FIELDS: [&str; 6] = [
    "contents",
    "systemInstruction",
    "generationConfig",
    "tools",
    "toolConfig",
    "continuationToken",
];

pub(super) fn check(request: &ModelRequest) -> Result<(), String> {
    let (body, contents) = (&request.body, request.messages());
    only_known(body, &FIELDS)?;
    require(!contents.is_empty(), "contents is not specified")?;
    if let Some(schema) = request.schema() {
        let is_json = body["generationConfig"]["responseMimeType"] == "application/json";
        require(is_json, "a response schema needs the mime type 'application/json'")?;
        schema_rules::gemini(schema)?;
        require(
            !request.model().starts_with("gemini-2") || body.get("tools").is_none(),
            "Function calling with a response mime type: 'application/json' is unsupported",
        )?;
    }
    let parts = |index: usize, field: &str| -> Vec<&Value> {
        let parts = contents.get(index).map_or(&[][..], |content| items(&content["parts"]));
        parts.iter().filter(|part| part.get(field).is_some()).collect()
    };
    for index in 0..contents.len() {
        let calls = parts(index, "functionCall");
        let is_signed = calls.first().is_none_or(|call| call["thoughtSignature"].is_string());
        require(is_signed, "Function call is missing a thought_signature")?;
        let is_even = calls.len() == parts(index + 1, "functionResponse").len();
        require(is_even, "the numbers of function response and function call parts differ")?;
    }
    Ok(())
}

pub(super) fn write(request: &ModelRequest, said: &ScriptedMessage) -> Response {
    let calls = said.calls.iter().map(
        |call| json!({"functionCall": {"id": call.id, "name": call.name, "args": call.arguments}}),
    );
    let mut parts: Vec<Value> = calls.collect();
    match parts.first_mut() {
        Some(first) => first["thoughtSignature"] = json!("signed"),
        None => parts.extend(halves(&said.text).map(|text| json!({"text": text}))),
    }
    let reason = match said.ending {
        TurnEnding::Finished => "STOP",
        TurnEnding::CutShort => "MAX_TOKENS",
        TurnEnding::Refused => "SAFETY",
    };
    let thoughts = said.usage.output / 4;
    let mut body = json!({
        "candidates": [{"content": {"role": "model", "parts": parts}, "finishReason": reason}],
        "usageMetadata": {
            "promptTokenCount": said.usage.input,
            "cachedContentTokenCount": said.usage.cached,
            "candidatesTokenCount": said.usage.output - thoughts,
            "thoughtsTokenCount": thoughts,
            "totalTokenCount": said.usage.input + said.usage.output,
        },
        "modelVersion": request.model(),
    });
    if !request.is_streamed() {
        return Response::json(200, &body);
    }
    // A chunk for each part, and a last one with no text.
    let chunk =
        |part: &Value| json!({"candidates": [{"content": {"role": "model", "parts": [part]}}]});
    body["candidates"][0]["content"]["parts"] = json!([{"text": ""}]);
    let chunks = parts.iter().map(chunk).chain([body]);
    if request.http.param("alt").as_deref() == Some("sse") {
        Response::events(chunks.map(|chunk| (None, chunk.to_string())))
    } else {
        Response::json(200, &chunks.collect())
    }
}
