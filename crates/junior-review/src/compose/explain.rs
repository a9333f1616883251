//! The prompts of `junior ask` and `junior describe`, and the sections that they add to the
//! standard message.

use std::fmt::Write;

use junior_change::Side;

use super::fence::{push_block, push_prose, span};
pub use super::prompts::{ASK, DESCRIBE};
use super::prompts::{BACKGROUND, joined};
use crate::Finding;
use crate::mask::mask;

/// The most characters of each of a finding's texts that are sent.
const MAX_FINDING_CHARS: usize = 4000;

/// The task's prompt, and then the project's own prompts as background.
pub fn system_prompt(task: &str, prompts: &[String]) -> String {
    let project = joined(prompts.iter().map(String::as_str));
    joined([task, if project.is_empty() { "" } else { BACKGROUND }, &mask(&project)])
}

/// The end of the message for a question, with the finding that it is about.
pub fn question_section(question: &str, finding: Option<&Finding>) -> String {
    let mut out = String::from("\n");
    if let Some(finding) = finding {
        out.push_str("\n### The finding that the question is about\n");
        let _ = write!(out, "Severity: {}.", finding.severity.name());
        if let Some(path) = &finding.file_path {
            let line = finding.line_number.map(|line| format!(":{line}")).unwrap_or_default();
            let side = if finding.side == Side::Old { ", before the change" } else { "" };
            let _ = write!(out, " At {}{side}.", span(&format!("{path}{line}")));
        }
        out.push('\n');
        for (label, text) in [
            ("It says", Some(&finding.message)),
            ("It quotes", finding.quote.as_ref()),
            ("It suggests", finding.suggestion.as_ref()),
            ("Its replacement", finding.replacement.as_ref()),
        ] {
            if let Some(text) = text {
                let _ = writeln!(out, "{label}:");
                push_prose(&mut out, text, MAX_FINDING_CHARS);
            }
        }
    }
    let _ = write!(out, "\n### The developer's question\n{}", mask(question.trim()));
    out
}

/// The end of the message for a description that follows a template.
pub fn template_section(path: &str, template: &str) -> String {
    let mut out = format!("\n\n### The project's template\nFrom {}:\n", span(path));
    push_block(&mut out, "", &[mask(&template.trim().replace("\r\n", "\n"))]);
    out
}
