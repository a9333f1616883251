//! Turns the project's rule files and dismissals into prompts.

use std::fmt::Write;

use super::fence::{one_line, push_block, span};

const RULE_FILES: &str = include_str!("../../prompts/project-rules.md");
const DISMISSALS: &str = include_str!("../../prompts/dismissals.md");

/// The text of one rule file, such as `AGENTS.md`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct RuleText {
    pub path: String,
    /// The files that the rules apply to, each as [`describe_scope`] words it. Empty for all files.
    pub scopes: Vec<String>,
    pub text: String,
}

/// One dismissal, as the model is told of it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct DismissalNote<'a> {
    /// The file or the globs that it is about; empty for the whole project.
    pub paths: Vec<&'a str>,
    /// The finding's message, or the kind of finding.
    pub finding: &'a str,
    pub reason: &'a str,
}

/// Names the files below `folder` that match `globs`. `None` where that is every file.
pub fn describe_scope(folder: &str, globs: &[String]) -> Option<String> {
    let patterns = globs.iter().map(|glob| span(glob)).collect::<Vec<_>>().join(", ");
    match (folder.is_empty(), globs.is_empty()) {
        (true, true) => None,
        (true, false) => Some(format!("files that match {patterns}")),
        (false, true) => Some(format!("files under {}", span(folder))),
        (false, false) => Some(format!("files under {} that match {patterns}", span(folder))),
    }
}

/// A prompt, preceded by the files that it is for.
pub fn scoped_prompt(folder: &str, globs: &[String], text: &str) -> String {
    match describe_scope(folder, globs) {
        Some(scope) => format!("Only for {scope}:\n{text}"),
        None => text.to_owned(),
    }
}

/// The prompt that quotes the project's rule files. Each text is fenced, so that its headings are
/// not mistaken for the system prompt's.
pub fn rule_files_prompt(rules: &[RuleText]) -> String {
    let mut out = RULE_FILES.to_owned();
    for RuleText { path, scopes, text } in rules {
        let only = if scopes.is_empty() { "" } else { ", only for " };
        let _ = writeln!(out, "\nFrom {}{only}{}:", span(path), scopes.join(" and "));
        push_block(&mut out, "markdown", &[text]);
    }
    out
}

pub fn dismissals_prompt(notes: &[DismissalNote<'_>]) -> String {
    let mut out = format!("{DISMISSALS}\n");
    for DismissalNote { paths, finding, reason } in notes {
        let paths = paths.iter().map(|path| span(path)).collect::<Vec<_>>().join(", ");
        let place = if paths.is_empty() { "Anywhere".to_owned() } else { format!("In {paths}") };
        let _ = writeln!(out, "- {place}: {}\n  Reason: {}", one_line(finding), one_line(reason));
    }
    out
}
