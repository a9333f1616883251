//! Parses the events that `claude -p --output-format stream-json` prints.

use junior_harness::{Activity, Usage, lenient};
use serde::Deserialize;
use serde_json::Value;

use crate::cli::error::CliErrorKind;
use crate::cli::transcript::Transcript;

/// The model name on a message that Claude Code wrote itself, without calling a model.
const NO_MODEL: &str = "<synthetic>";

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ClaudeEvent {
    System(SystemEvent),
    Assistant {
        message: ClaudeMessage,
        #[serde(default)]
        is_api_error_message: bool,
    },
    Result(Box<ClaudeResult>),
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "subtype", rename_all = "snake_case")]
enum SystemEvent {
    Init {
        model: Option<String>,
    },
    ApiRetry {
        error_status: Option<u16>,
        error: Option<String>,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ClaudeMessage {
    model: Option<String>,
    content: Vec<ClaudeBlock>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum ClaudeBlock {
    Text {
        text: String,
    },
    Thinking,
    /// A tool call. The model wrote `input`, so it may hold anything.
    ToolUse {
        name: String,
        input: Value,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct ClaudeResult {
    subtype: Option<String>,
    #[serde(default)]
    is_error: bool,
    structured_output: Option<Value>,
    /// The model's last text, or an error's message.
    result: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    errors: Vec<String>,
    stop_reason: Option<String>,
    #[serde(default, deserialize_with = "lenient")]
    usage: ClaudeUsage,
    #[serde(default, deserialize_with = "lenient")]
    total_cost_usd: Option<f64>,
}

#[derive(Default, Deserialize)]
struct ClaudeUsage {
    #[serde(rename = "input_tokens")]
    uncached: Option<u64>,
    #[serde(rename = "cache_creation_input_tokens")]
    cache_written: Option<u64>,
    #[serde(rename = "cache_read_input_tokens")]
    cache_read: Option<u64>,
    #[serde(rename = "output_tokens")]
    output: Option<u64>,
}

pub(super) fn on_event(line: &[u8], transcript: &mut Transcript<'_>) -> serde_json::Result<()> {
    match serde_json::from_slice(line)? {
        ClaudeEvent::System(SystemEvent::Init { model }) => {
            transcript.model = model;
            transcript.report(Activity::Status, "thinking");
        }
        ClaudeEvent::System(SystemEvent::ApiRetry { error_status, error }) => {
            transcript.retrying(&match error_status {
                Some(status) => format!("HTTP {status} ({})", error.unwrap_or_default()),
                None => "a connection error".into(),
            });
        }
        ClaudeEvent::Assistant { message, is_api_error_message: false } => {
            transcript.heard_from_model();
            // After a fallback, this is not the model that the run began with.
            transcript.model =
                message.model.filter(|it| it != NO_MODEL).or(transcript.model.take());
            for block in message.content {
                on_block(block, transcript);
            }
        }
        ClaudeEvent::Result(result) => return on_result(*result, transcript),
        _ => {}
    }
    Ok(())
}

fn on_block(block: ClaudeBlock, transcript: &mut Transcript<'_>) {
    match block {
        ClaudeBlock::Text { text } => transcript.draft = Some(text),
        ClaudeBlock::Thinking => transcript.report(Activity::Status, "thinking"),
        ClaudeBlock::ToolUse { name, input } => {
            let argument = |name: &str| input[name].as_str().unwrap_or_default();
            match name.as_str() {
                "Read" => transcript.report(Activity::Reading, argument("file_path")),
                "Grep" | "Glob" => transcript.report(Activity::Searching, argument("pattern")),
                "Bash" => transcript.report(Activity::Running, argument("command")),
                "Edit" | "Write" => {
                    transcript
                        .report(Activity::Status, &format!("editing {}", argument("file_path")));
                }
                "StructuredOutput" => transcript.draft = Some(input.to_string()),
                _ => {}
            }
        }
        ClaudeBlock::Other => {}
    }
}

fn on_result(result: ClaudeResult, transcript: &mut Transcript<'_>) -> serde_json::Result<()> {
    let ClaudeUsage { uncached, cache_written, cache_read, output } = result.usage;
    transcript.usage = Usage {
        input_tokens: [uncached, cache_written, cache_read]
            .into_iter()
            .flatten()
            .fold(0, u64::saturating_add),
        output_tokens: output.unwrap_or(0),
        cached_tokens: cache_read.unwrap_or(0),
        cost_usd: result.total_cost_usd,
    };
    if let Some(answer) = result.structured_output.filter(|_| !result.is_error) {
        transcript.answer = Some(answer.to_string());
        return Ok(());
    }
    let has_text = result.result.is_some();
    let said = result.result.unwrap_or_else(|| result.errors.join("; "));
    match (result.subtype.as_deref(), result.stop_reason.as_deref()) {
        (Some("error_max_structured_output_retries"), _) => {
            let fault = said.split_once("error: ").map_or(said.as_str(), |(_, fault)| fault);
            transcript.error = Some((CliErrorKind::BrokeSchema, fault.into()));
        }
        (_, Some("refusal")) => transcript.error = Some((CliErrorKind::Refused, said)),
        (_, Some("max_tokens")) => transcript.reached_limit(said),
        _ if result.is_error || !result.errors.is_empty() => transcript.fail(&said),
        // There is no structured output, but the text may still contain the answer.
        _ if has_text => transcript.answer = Some(said),
        _ => return Err(serde::de::Error::missing_field("result")),
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::path::Path;

    use super::*;

    #[test]
    fn the_model_that_answered_is_the_one_recorded() {
        let mut transcript = Transcript::new(Path::new("/copy"), &|_| {});
        for line in [
            r#"{"type": "system", "subtype": "init", "model": "first"}"#,
            r#"{"type": "assistant", "message": {"model": "second", "content": []}}"#,
            r#"{"type": "assistant", "message": {"model": "<synthetic>", "content": []}}"#,
            r#"{"type": "something_new"}"#,
            r#"{"type": "result", "structured_output": {}, "usage": "lots"}"#,
        ] {
            on_event(line.as_bytes(), &mut transcript).unwrap();
        }
        assert_eq!(
            (transcript.model, transcript.answer),
            (Some("second".into()), Some("{}".into()))
        );
    }

    #[test]
    fn a_result_with_no_answer_and_no_error_cannot_be_read() {
        let mut transcript = Transcript::new(Path::new("/copy"), &|_| {});
        let error = on_event(br#"{"type": "result", "is_error": false}"#, &mut transcript);
        assert_eq!(error.unwrap_err().to_string(), "missing field `result`");
    }
}
