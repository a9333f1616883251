//! Parses the events that `pi --mode json` prints.

use junior_harness::{Activity, Usage, lenient};
use serde::Deserialize;
use serde_json::Value;

use crate::cli::error::CliErrorKind;
use crate::cli::transcript::Transcript;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", rename_all_fields = "camelCase")]
enum PiEvent {
    AgentStart,
    AutoRetryStart {
        error_message: String,
    },
    MessageEnd {
        message: PiMessage,
    },
    /// A tool call. The model wrote `args`, so it may hold anything.
    ToolExecutionStart {
        tool_name: String,
        #[serde(default)]
        args: Value,
    },
    ToolExecutionEnd {
        tool_name: String,
        #[serde(default)]
        is_error: bool,
        result: PiToolResult,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
enum PiMessage {
    Assistant(PiAssistantMessage),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PiAssistantMessage {
    #[serde(default)]
    content: Vec<PiPart>,
    stop_reason: String,
    error_message: Option<String>,
    model: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    usage: PiUsage,
}

#[derive(Deserialize)]
struct PiPart {
    /// `None` for thinking and for tool calls.
    text: Option<String>,
}

#[derive(Deserialize)]
struct PiToolResult {
    #[serde(default)]
    content: Vec<PiPart>,
    /// For the `answer` tool, the answer.
    details: Option<Value>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct PiUsage {
    input: u64,
    output: u64,
    cache_read: u64,
    cache_write: u64,
    #[serde(deserialize_with = "lenient")]
    cost: PiCost,
}

#[derive(Default, Deserialize)]
struct PiCost {
    total: f64,
}

pub(super) fn on_event(line: &[u8], transcript: &mut Transcript<'_>) -> serde_json::Result<()> {
    match serde_json::from_slice(line)? {
        PiEvent::AgentStart => transcript.report(Activity::Status, "thinking"),
        PiEvent::AutoRetryStart { error_message } => transcript.retrying(&error_message),
        PiEvent::MessageEnd { message: PiMessage::Assistant(message) } => {
            on_message(message, transcript);
        }
        PiEvent::ToolExecutionStart { tool_name, args } => {
            let argument = |name: &str| args[name].as_str().unwrap_or_default();
            match tool_name.as_str() {
                "read" | "ls" => {
                    transcript.report(Activity::Reading, args["path"].as_str().unwrap_or("."));
                }
                "grep" | "find" => transcript.report(Activity::Searching, argument("pattern")),
                "bash" => transcript.report(Activity::Running, argument("command")),
                "answer" => transcript.draft = Some(args.to_string()),
                _ => transcript.report(Activity::Status, &format!("editing {}", argument("path"))),
            }
        }
        PiEvent::ToolExecutionEnd { tool_name, is_error: true, result }
            if tool_name == "answer" =>
        {
            let fault = text_of(result.content);
            let fault = fault.split("Received arguments").next().unwrap_or_default();
            transcript.strike(CliErrorKind::BrokeSchema, fault, 2);
        }
        PiEvent::ToolExecutionEnd { tool_name, result, .. } if tool_name == "answer" => {
            let Some(answer) = result.details else {
                return Err(serde::de::Error::missing_field("details"));
            };
            transcript.answer = Some(answer.to_string());
            // Stop pi now. It would continue if the model had called another tool in the same turn.
            transcript.is_over = true;
        }
        _ => {}
    }
    Ok(())
}

/// Handles a message from the model. pi always exits with 0, so only the message's stop reason
/// shows a failure.
fn on_message(message: PiAssistantMessage, transcript: &mut Transcript<'_>) {
    let usage = message.usage;
    transcript.usage += Usage {
        input_tokens: usage
            .input
            .saturating_add(usage.cache_read)
            .saturating_add(usage.cache_write),
        output_tokens: usage.output,
        cached_tokens: usage.cache_read,
        // Zero stands for a model with no known price.
        cost_usd: Some(usage.cost.total).filter(|cost| *cost > 0.0),
    };
    transcript.model = message.model;
    let text = text_of(message.content);
    if !text.is_empty() {
        transcript.draft = Some(text.clone());
    }
    match message.stop_reason.as_str() {
        "error" | "aborted" => transcript.fail(&message.error_message.unwrap_or_default()),
        "length" => transcript.reached_limit(text),
        reason => {
            transcript.heard_from_model();
            transcript.error = None;
            // The model did not call `answer`, but its text may still contain the answer.
            transcript.answer = (reason == "stop").then_some(text);
        }
    }
}

fn text_of(parts: Vec<PiPart>) -> String {
    parts.into_iter().filter_map(|part| part.text).collect()
}
