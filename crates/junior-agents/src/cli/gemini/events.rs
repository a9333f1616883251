//! Parses the events that `gemini --output-format stream-json` prints.

use std::collections::BTreeMap;

use junior_harness::{Activity, Usage, lenient};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;

use crate::cli::error::CliErrorKind;
use crate::cli::transcript::Transcript;

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum GeminiEvent {
    Init,
    /// The user's whole message, or a piece of the model's.
    Message {
        role: String,
        content: String,
    },
    /// A tool call. The model wrote `parameters`, so it may hold anything.
    ToolUse {
        tool_name: String,
        #[serde(default)]
        parameters: Value,
    },
    Error {
        severity: String,
        message: String,
    },
    Result {
        status: String,
        error: Option<GeminiError>,
        #[serde(default, deserialize_with = "lenient")]
        stats: GeminiStats,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct GeminiError {
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct GeminiStats {
    /// The only count that includes thinking tokens.
    total_tokens: u64,
    input_tokens: u64,
    output_tokens: u64,
    cached: u64,
    models: BTreeMap<String, GeminiStats>,
}

pub(super) fn on_event(line: &[u8], transcript: &mut Transcript<'_>) -> serde_json::Result<()> {
    match serde_json::from_slice(line)? {
        GeminiEvent::Init => transcript.report(Activity::Status, "thinking"),
        GeminiEvent::Message { role, content } if role == "assistant" => {
            transcript.draft.get_or_insert_default().push_str(&content);
        }
        GeminiEvent::ToolUse { tool_name, parameters } => {
            // What the model said before a call was not its answer.
            transcript.draft = None;
            let argument = |name: &str| parameters[name].as_str().unwrap_or_default();
            match tool_name.as_str() {
                "read_file" => transcript.report(Activity::Reading, argument("file_path")),
                "list_directory" => transcript.report(Activity::Reading, argument("dir_path")),
                "grep_search" | "glob" => {
                    transcript.report(Activity::Searching, argument("pattern"));
                }
                "run_shell_command" => transcript.report(Activity::Running, argument("command")),
                _ => transcript
                    .report(Activity::Status, &format!("editing {}", argument("file_path"))),
            }
        }
        GeminiEvent::Error { severity, message } if severity == "error" => {
            transcript.fail(&message);
        }
        GeminiEvent::Error { message, .. } => transcript.report(Activity::Warning, &message),
        GeminiEvent::Result { status, error, stats } => {
            count(stats, transcript);
            match (error, transcript.draft.clone()) {
                (Some(error), _) => transcript.fail(&error.message),
                (None, Some(text)) if is_cut_json(&text) => {
                    transcript.error = Some((CliErrorKind::CutShort, String::new()));
                }
                (None, text) if status == "success" => transcript.answer = text,
                (None, _) => {}
            }
        }
        GeminiEvent::Message { .. } | GeminiEvent::Other => {}
    }
    Ok(())
}

fn count(stats: GeminiStats, transcript: &mut Transcript<'_>) {
    transcript.usage = Usage {
        input_tokens: stats.input_tokens,
        output_tokens: stats
            .output_tokens
            .max(stats.total_tokens.saturating_sub(stats.input_tokens)),
        cached_tokens: stats.cached,
        cost_usd: None,
    };
    // A small routing model may be listed too, so report the model that read the most tokens.
    let busiest = stats.models.into_iter().max_by_key(|(_, own)| own.input_tokens);
    transcript.model = busiest.map(|(name, _)| name);
}

/// Whether `text` is JSON that was cut off. The CLI reports success even when the model stops at
/// its token limit, so only the text shows it.
fn is_cut_json(text: &str) -> bool {
    let json = text.trim_start().trim_start_matches("```json").trim_start();
    json.starts_with('{') && serde_json::from_str::<IgnoredAny>(json).is_err_and(|why| why.is_eof())
}
