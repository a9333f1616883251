//! The section that shows a model the issues that a pull request closes.

use std::fmt::Write;

use super::fence::{push_prose, span};
use super::prompts::ISSUES;
use crate::issues::Issue;

/// The most characters of one issue.
const MAX_ISSUE_CHARS: usize = 8000;

/// Builds the section, in which the issues share `limit` characters. It is empty if no issue could
/// be read.
pub fn section(issues: &[Issue], limit: usize) -> String {
    let read: Vec<&Issue> = issues.iter().filter(|issue| issue.is_read()).collect();
    if read.is_empty() {
        return String::new();
    }
    let mut out = format!("\n\n### Linked Issues\n{}\n", ISSUES.trim());
    for issue in &read {
        let _ = writeln!(out, "\n#### id: {}", span(&issue.id));
        let text = format!("{}\n\n{}", issue.title, issue.body);
        push_prose(&mut out, &text, (limit / read.len()).min(MAX_ISSUE_CHARS));
    }
    out
}
