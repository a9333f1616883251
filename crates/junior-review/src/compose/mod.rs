//! Builds the prompts and messages that are sent to a model.
//!
//! [`select`] chooses the files, and [`divide`] fits them into calls. Then a module writes each
//! call's text: [`standard`] for our own review, [`agent`] for the agents and the tour, and
//! [`ranking`] and [`verification`] for the calls that judge findings.

pub mod agent;
mod budget;
pub mod explain;
mod fence;
pub mod fixing;
mod generated;
mod globs;
pub mod issues;
mod kinds;
pub mod known_findings;
mod language;
pub(crate) mod numbered;
mod part;
mod passes;
mod project_rules;
mod prompts;
mod question_context;
pub mod ranking;
pub mod reply;
mod selection;
pub mod standard;
#[cfg(test)]
mod testing;
pub mod verification;

pub use budget::{Budget, Division, INLINE_LIMIT, divide};
pub use globs::Globs;
pub use language::with_language;
pub use part::{INPUT_PATH, Part};
pub use passes::Pass;
pub use project_rules::{
    DismissalNote, RuleText, describe_scope, dismissals_prompt, rule_files_prompt, scoped_prompt,
};
pub use prompts::{BUILTIN_PROMPTS, SCAN, builtin_prompt};
pub use question_context::{QuestionContext, SelectedCode};
pub use selection::{Filter, Selection, TrustedFiles, select};

/// Where the diff lies in an agent's copy: `<DIFF_FOLDER>/<path>.diff` for each changed file.
pub const DIFF_FOLDER: &str = ".junior-diff";

/// A rough count for planning: code runs to about three and a half bytes a token.
pub fn estimate_tokens(bytes: usize) -> u64 {
    (bytes as u64 * 2).div_ceil(7)
}
