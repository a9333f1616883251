//! Parses the events that `codex exec --json` prints.

use junior_harness::{Activity, Usage, lenient};
use serde::Deserialize;

use crate::cli::error::CliErrorKind;
use crate::cli::transcript::Transcript;

/// The prefixes of error messages from the sandboxes of Linux and macOS.
const SANDBOXES: [&str; 2] = ["bwrap: ", "sandbox-exec: "];

#[derive(Deserialize)]
#[serde(tag = "type")]
enum CodexEvent {
    #[serde(rename = "turn.started")]
    TurnStarted,
    #[serde(rename = "item.started")]
    ItemStarted { item: CodexItem },
    #[serde(rename = "item.completed")]
    ItemCompleted { item: CodexItem },
    /// Despite its name, this event is only a warning. A failure is `turn.failed`.
    #[serde(rename = "error")]
    Warning { message: String },
    #[serde(rename = "turn.completed")]
    TurnCompleted {
        #[serde(default, deserialize_with = "lenient")]
        usage: CodexUsage,
    },
    #[serde(rename = "turn.failed")]
    TurnFailed { error: CodexError },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum CodexItem {
    Reasoning,
    CommandExecution {
        command: String,
        aggregated_output: Option<String>,
        exit_code: Option<i64>,
    },
    AgentMessage {
        text: String,
    },
    Error {
        message: String,
    },
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct CodexError {
    message: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct CodexUsage {
    #[serde(rename = "input_tokens")]
    input: u64,
    #[serde(rename = "cached_input_tokens")]
    cached: u64,
    #[serde(rename = "output_tokens")]
    output: u64,
}

pub(super) fn on_event(line: &[u8], transcript: &mut Transcript<'_>) -> serde_json::Result<()> {
    match serde_json::from_slice(line)? {
        CodexEvent::TurnStarted | CodexEvent::ItemStarted { item: CodexItem::Reasoning } => {
            transcript.report(Activity::Status, "thinking");
        }
        CodexEvent::ItemStarted { item: CodexItem::CommandExecution { command, .. } } => {
            transcript.heard_from_model();
            let (activity, text) = describe(&command);
            transcript.report(activity, &text);
        }
        CodexEvent::ItemCompleted { item } => on_completed(item, transcript),
        CodexEvent::Warning { message } => {
            if let Some(notice) = message.strip_prefix("Reconnecting... ") {
                let cause = notice.split_once('(').and_then(|(_, cause)| cause.strip_suffix(')'));
                transcript.retrying(cause.unwrap_or(notice));
            }
        }
        CodexEvent::TurnCompleted { usage } => {
            transcript.usage += Usage {
                input_tokens: usage.input,
                output_tokens: usage.output,
                cached_tokens: usage.cached,
                cost_usd: None,
            };
            // The answer is the last message. An unreadable event after the draft may have been it.
            transcript.answer =
                transcript.draft.clone().filter(|_| transcript.unreadable.is_none());
        }
        CodexEvent::TurnFailed { error } => transcript.fail(&error.message),
        CodexEvent::ItemStarted { .. } | CodexEvent::Other => {}
    }
    Ok(())
}

fn on_completed(item: CodexItem, transcript: &mut Transcript<'_>) {
    match item {
        CodexItem::Reasoning => transcript.report(Activity::Status, "thinking"),
        CodexItem::CommandExecution { exit_code: Some(0), .. } => {
            transcript.has_run_a_command = true;
        }
        CodexItem::CommandExecution { aggregated_output: Some(output), .. } => {
            // Stop if the sandbox cannot start. Codex would otherwise review without reading the
            // code, and report success.
            if !transcript.has_run_a_command && SANDBOXES.iter().any(|it| output.starts_with(it)) {
                transcript.strike(CliErrorKind::Sandbox, &output, 1);
            }
        }
        CodexItem::AgentMessage { text } => {
            transcript.heard_from_model();
            (transcript.draft, transcript.unreadable) = (Some(text), None);
        }
        CodexItem::Error { message } => transcript.report(Activity::Warning, &message),
        CodexItem::CommandExecution { .. } | CodexItem::Other => {}
    }
}

/// Describes a shell command for the progress display. Codex does everything through the shell, so
/// a simple `cat` or `rg` is shown as reading or searching.
fn describe(command: &str) -> (fn(String) -> Activity, String) {
    // A line that cannot be split into words is shown unchanged.
    let words = |line: &str| shell_words::split(line).unwrap_or_default();
    let script = match words(command).as_slice() {
        [_shell, flag, script] if ["-c", "-lc", "-Command"].contains(&flag.as_str()) => {
            script.clone()
        }
        _ => command.to_owned(),
    };
    let words = words(&script);
    let is_one_command = !words.iter().any(|word| ["|", "&&", "||", ">"].contains(&word.as_str()))
        && !script.contains([';', '\n']);
    let mut operands = words.iter().skip(1).filter(|word| !word.starts_with('-')).cloned();
    let found = match words.first().map(String::as_str) {
        Some("cat" | "nl" | "sed" | "head" | "tail") if is_one_command => {
            operands.next_back().map(|path| (Activity::Reading as fn(_) -> _, path))
        }
        Some("rg" | "grep") if is_one_command => {
            operands.next().map(|pattern| (Activity::Searching as fn(_) -> _, pattern))
        }
        _ => None,
    };
    found.unwrap_or((Activity::Running, script))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(command: &str) -> Activity {
        let (activity, text) = describe(command);
        activity(text)
    }

    #[test]
    fn a_command_is_shown_as_what_it_does() {
        let reading = Activity::Reading("my file.py".into());
        assert_eq!(shown(r#"/bin/bash -lc "sed -n '1,80p' 'my file.py'""#), reading);
        assert_eq!(shown(r#"/bin/zsh -c 'rg -n "a|b" src'"#), Activity::Searching("a|b".into()));
        assert_eq!(shown("/bin/bash -c 'cat a | wc'"), Activity::Running("cat a | wc".into()));
        assert_eq!(shown("/bin/bash -c ls"), Activity::Running("ls".into()));
    }
}
