//! The wire format of Gemini's `generateContent` API.

use serde::Deserialize;
use serde_json::{Value, json};

use super::json::{missing, without_nulls};
use super::request::{EncodedRequest, HistoryEntry, OptionalField, ToolOffer, TurnRequest};
use super::turn::{ModelTurn, ReadProgress, StopReason, ToolRequest, TurnReader};
use crate::{Usage, lenient};

pub(super) fn encode(request: &TurnRequest<'_>) -> EncodedRequest {
    let result = |(call, output): &(ToolRequest, String)| {
        let response = json!({"id": call.id, "name": call.name, "response": {"output": output}});
        json!({"functionResponse": without_nulls(response, &[])})
    };
    let contents = request.history.iter().map(|entry| match entry {
        HistoryEntry::User(text) => json!({"role": "user", "parts": [{"text": text}]}),
        HistoryEntry::Model(parts) => json!({"role": "model", "parts": parts}),
        HistoryEntry::ToolResults(all) => {
            json!({"role": "user", "parts": all.iter().map(result).collect::<Value>()})
        }
    });
    let functions = request.tools.iter().map(|tool| {
        json!({"name": tool.name, "description": tool.description, "parametersJsonSchema": tool.parameters})
    });
    let tools = json!([{"functionDeclarations": functions.collect::<Value>()}]);
    let mut body = json!({
        "systemInstruction": request.system.map(|text| json!({"parts": [{"text": text}]})),
        "contents": null,
        "tools": (request.tool_offer != ToolOffer::Absent).then_some(tools),
        "toolConfig": {
            "functionCallingConfig": (request.tool_offer == ToolOffer::Withheld).then(|| json!({"mode": "NONE"})),
        },
        "continuationToken": request.continuation,
        "generationConfig": {
            "responseMimeType": request.schema.map(|_| "application/json"),
            "responseJsonSchema": request.schema,
            "maxOutputTokens": request.max_tokens,
            "thinkingConfig": request.effort.map(|effort| json!({"thinkingLevel": effort.to_uppercase()})),
        },
    });
    body["contents"] = contents.collect();
    let is_streamed = request.may_send(OptionalField::Streaming);
    let method = if is_streamed { "streamGenerateContent" } else { "generateContent" };
    let path = format!("models/{}:{method}", request.model.trim_start_matches("models/"));
    let body = without_nulls(body, &["toolConfig", "generationConfig"]);
    EncodedRequest {
        query: is_streamed.then_some(("alt", "sse")),
        ..EncodedRequest::new(path, body)
    }
}

/// A whole response, or one chunk of a stream.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GeminiResponse {
    candidates: Option<Vec<GeminiCandidate>>,
    prompt_feedback: Option<PromptFeedback>,
    #[serde(default, deserialize_with = "lenient")]
    usage_metadata: Option<GeminiUsage>,
    #[serde(default, deserialize_with = "lenient")]
    model_version: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GeminiCandidate {
    content: Option<GeminiContent>,
    finish_reason: Option<String>,
    continuation_token: Option<String>,
}

#[derive(Deserialize)]
struct GeminiContent {
    parts: Option<Vec<Value>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct GeminiPart {
    text: Option<String>,
    thought: Option<bool>,
    function_call: Option<GeminiFunctionCall>,
}

#[derive(Deserialize)]
struct GeminiFunctionCall {
    id: Option<String>,
    name: String,
    #[serde(default)]
    args: Value,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PromptFeedback {
    block_reason: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GeminiUsage {
    #[serde(rename = "promptTokenCount")]
    prompt: u64,
    #[serde(rename = "candidatesTokenCount")]
    candidates: u64,
    #[serde(rename = "thoughtsTokenCount")]
    thoughts: u64,
    #[serde(rename = "cachedContentTokenCount")]
    cached: u64,
}

#[derive(Default)]
pub(super) struct GeminiReader {
    text: String,
    thoughts: String,
    tool_requests: Vec<ToolRequest>,
    parts: Vec<Value>,
    /// `None` until a candidate has come, or the prompt was blocked.
    stop: Option<StopReason>,
    usage: GeminiUsage,
    model: Option<String>,
}

impl TurnReader for GeminiReader {
    fn read(&mut self, message: Value) -> serde_json::Result<ReadProgress> {
        let GeminiResponse { candidates, prompt_feedback, usage_metadata, model_version } =
            serde_json::from_value(message)?;
        if candidates.is_none() && prompt_feedback.is_none() && usage_metadata.is_none() {
            return Err(missing("candidates"));
        }
        // The counts are totals so far.
        if let Some(usage) = usage_metadata.filter(|it| it.prompt >= self.usage.prompt) {
            self.usage = usage;
        }
        self.model = model_version.or(self.model.take());
        if let Some(reason) = prompt_feedback.and_then(|it| it.block_reason) {
            self.stop = Some(StopReason::Refused(reason));
            return Ok(ReadProgress::Done);
        }
        if let Some(candidate) = candidates.into_iter().flatten().next() {
            self.add(candidate)?;
        }
        Ok(ReadProgress::after_text(&self.text))
    }

    fn finish(self: Box<Self>) -> serde_json::Result<ModelTurn> {
        Ok(ModelTurn {
            text: self.text,
            reasoning: self.thoughts,
            tool_requests: self.tool_requests,
            stop: self.stop.ok_or_else(|| missing("candidates"))?,
            items: self.parts,
            usage: Usage {
                input_tokens: self.usage.prompt,
                output_tokens: self.usage.candidates.saturating_add(self.usage.thoughts),
                cached_tokens: self.usage.cached,
                cost_usd: None,
            },
            model: self.model,
            is_fallback: false,
        })
    }
}

impl GeminiReader {
    fn add(&mut self, candidate: GeminiCandidate) -> serde_json::Result<()> {
        for raw in candidate.content.and_then(|it| it.parts).into_iter().flatten() {
            let part = GeminiPart::deserialize(&raw)?;
            let target =
                if part.thought == Some(true) { &mut self.thoughts } else { &mut self.text };
            target.extend(part.text);
            let call = part.function_call.map(|it| ToolRequest::new(it.id, it.name, it.args));
            self.tool_requests.extend(call);
            // A stream often ends with an empty part, which is refused if it is sent back.
            if raw != json!({"text": ""}) {
                self.parts.push(raw);
            }
        }
        match (candidate.finish_reason.as_deref(), candidate.continuation_token) {
            (Some("CONTINUATION"), Some(token)) => self.stop = Some(StopReason::Paused(token)),
            (None, _) if self.stop.is_some() => {}
            (reason, _) => self.stop = Some(StopReason::named(reason)),
        }
        Ok(())
    }
}
