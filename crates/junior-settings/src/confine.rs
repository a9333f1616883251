//! Restricts a project's settings to those that are safe to accept from an untrusted repository.

use std::path::Path;

use junior_base::Result;
use serde_json::Value;

use crate::layer::Layer;
use crate::table::Kind;
use crate::value::{FILE_SCHEME, uri_path};

/// The keys that a confined project may set. None of them runs a program, chooses a model, server
/// or credential, or says where to write. Unlisted keys are refused, so a new setting is safe by
/// default.
const REVIEW_KEYS: &[&str] = &[
    "context.include",
    "context.exclude",
    "context.incremental",
    "context.max_diff_chars",
    "context.prompts",
    "context.rules",
    "context.project_rules",
    "context.max_rule_chars",
    "context.context",
    "context.context_files",
    "context.skip_drafts",
    "context.skip_bots",
    "context.skip_authors",
    "context.skip_labels",
    "context.skip_titles",
    "context.skip_target_branches",
    "context.never_skip",
    "context.linked_issues",
    "llm.profile",
    "llm.deep",
    "llm.max_parts",
    "llm.passes",
    "llm.verify",
    "output.fail_on",
    "output.fail_on_incomplete",
    "output.min_severity",
    "output.min_confidence",
    "output.block_lifted_by",
    "output.ignore",
    "output.status",
    "output.language",
    "output.max_answers",
    "output.writers",
];

/// What [`Layer::confine`] took out, by key.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Removed {
    /// The keys that a confined project may not set.
    pub keys: Vec<&'static str>,
    /// The keys that named a file which is not the project's own.
    pub files: Vec<&'static str>,
}

impl Layer {
    /// Keeps only the keys that shape the review, and in them only the files that `is_own` accepts.
    pub fn confine(&mut self, is_own: impl Fn(&Path) -> Result<bool>) -> Result<Removed> {
        let mut removed = Removed::default();
        let refused = self.entries.extract_if(.., |it| !REVIEW_KEYS.contains(&it.setting.key));
        removed.keys.extend(refused.map(|entry| entry.setting.key));
        let mut outcome = Ok(());
        for entry in &mut self.entries {
            let (key, kind) = (entry.setting.key, entry.setting.kind);
            let mut keeps = |item: &Value| {
                let Some(path) = file_of(kind, item) else { return true };
                let is_kept = is_own(Path::new(&path)).unwrap_or_else(|failure| {
                    outcome = Err(failure);
                    false
                });
                if !is_kept && !removed.files.contains(&key) {
                    removed.files.push(key);
                }
                is_kept
            };
            match &mut entry.value {
                Value::Array(items) => items.retain(keeps),
                Value::Object(items) => items.retain(|_, item| keeps(item)),
                _ => {}
            }
        }
        outcome.map(|()| removed)
    }
}

/// The file that one item of a setting names, if it names one.
fn file_of(kind: Kind, item: &Value) -> Option<String> {
    let of_prompt = |prompt: &Value| Some(uri_path(prompt.as_str()?.strip_prefix(FILE_SCHEME)?));
    match kind {
        Kind::Prompts => of_prompt(item),
        Kind::Rules => of_prompt(&item["prompt"]),
        Kind::Files => item.as_str().map(str::to_owned),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::table::{Reach, Setting};

    #[test]
    fn the_manual_lists_each_kept_key() {
        let page = include_str!("../../../docs/serve.md");
        for (group, name) in REVIEW_KEYS.iter().filter_map(|key| key.split_once('.')) {
            let row = page.lines().find(|row| row.starts_with(&format!("| `{group}` |"))).unwrap();
            let name = if name.starts_with("skip_") { "skip_" } else { name };
            assert!(row.contains(&format!("`{name}`")), "{name}");
        }
    }

    #[test]
    fn no_kept_key_runs_or_sends_anything_or_names_a_file_that_is_not_checked() {
        for key in REVIEW_KEYS {
            let Setting { reach, kind, .. } = Setting::named(key).unwrap();
            assert!(matches!(reach, Reach::Steers | Reach::Harmless), "{key}");
            assert!(!matches!(kind, Kind::Path | Kind::Paths | Kind::Prompt), "{key}");
        }
    }
}
