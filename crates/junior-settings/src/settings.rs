//! The settings in effect, typed.

use std::path::PathBuf;
use std::time::Duration;

use junior_base::Secret;
use junior_change::Source;
use junior_forge::ForgeSettings;
use junior_review::filter::IgnoreRule;
use junior_review::history::LiftedBy;
use junior_review::render::Format;
use junior_review::{FailOn, Policy, ReviewProfile, Severity};

use crate::table::Kind;
use crate::{Choices, CloudSettings, headers};

/// The settings in effect, after all layers are merged. Each setting is described in
/// `table/rows.rs`.
#[derive(Debug, Clone)]
pub struct Settings {
    pub runbook: String,
    pub log_level: LogLevel,
    pub local_runbooks: bool,
    pub confine_project: bool,
    pub context: ContextSettings,
    pub skip: SkipSettings,
    pub llm: LlmSettings,
    pub output: OutputSettings,
    pub forge: ForgeSettings,
    /// The same values by key, each with its origin.
    pub choices: Choices,
}

/// The `context.*` settings: which change is reviewed, and what the model is told about it.
#[derive(Debug, Clone)]
pub struct ContextSettings {
    pub source: Source,
    pub base_sha: Option<String>,
    pub target_branch: Option<String>,
    /// The project's folder. Like every path in the settings, it is absolute.
    pub project_dir: PathBuf,
    pub mirror_dir: Option<PathBuf>,
    pub input_text: Option<String>,
    pub mr_title: Option<String>,
    pub mr_description: Option<String>,
    pub source_branch: Option<String>,
    pub max_diff_chars: Option<usize>,
    pub include: Vec<String>,
    pub exclude: Vec<String>,
    pub incremental: bool,
    pub project_rules: bool,
    pub linked_issues: bool,
    pub max_rule_chars: usize,
    /// The linters' reports.
    pub sarif: Vec<PathBuf>,
    /// The prompts for every runbook. Files that this and the next five fields name are read later,
    /// from the trusted revision.
    pub prompts: Vec<Prompt>,
    /// The prompts that `runbooks` has for the runbook in effect.
    pub runbook_prompts: Vec<Prompt>,
    pub rules: Vec<PathPrompt>,
    pub agent_prompt: Option<Prompt>,
    pub notes: Vec<(String, String)>,
    pub context_files: Vec<(String, PathBuf)>,
}

/// Which pull requests are not reviewed.
#[derive(Debug, Clone, Default)]
pub struct SkipSettings {
    /// Whether to skip drafts. `None` if unset, so that the server can apply its own default.
    pub drafts: Option<bool>,
    pub bots: Option<bool>,
    pub authors: Vec<String>,
    pub labels: Vec<String>,
    pub titles: Vec<String>,
    pub target_branches: Vec<String>,
    /// If set, no pull request is skipped, whatever the other fields say.
    pub never: bool,
}

/// The `llm.*` settings: which models are called, how to reach them, and how deep the review is.
#[derive(Debug, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is a switch of its own")]
pub struct LlmSettings {
    pub harness: Option<String>,
    pub model: Option<String>,
    /// The fallback models. This and the next three fields name models as
    /// `[harness:][provider:]name`.
    pub fallback_models: Vec<String>,
    pub reviewers: Vec<String>,
    pub merge_model: Option<String>,
    pub verify_model: Option<String>,
    pub effort: Option<String>,
    pub fast: bool,
    pub base_url: Option<String>,
    pub openai_api_key: Option<Secret>,
    pub anthropic_api_key: Option<Secret>,
    pub anthropic_auth_token: Option<Secret>,
    pub gemini_api_key: Option<Secret>,
    pub openai_base_url: Option<String>,
    pub anthropic_base_url: Option<String>,
    pub ollama_host: Option<String>,
    pub cloud: CloudSettings,
    /// Extra headers for a gateway, as names and values.
    pub headers: Vec<(String, Secret)>,
    pub command: Option<String>,
    pub relay_dir: Option<PathBuf>,
    pub allow_commands: bool,
    pub max_tokens_per_agent: Option<u64>,
    pub max_file_size: usize,
    pub timeout: Duration,
    pub concurrency: usize,
    pub profile: ReviewProfile,
    /// The maximum number of parts. This, `passes` and `verify` already include the effect of
    /// `deep` and the profile.
    pub max_parts: usize,
    pub passes: usize,
    pub verify: bool,
    pub max_total_tokens: Option<u64>,
    pub cache: bool,
}

/// The role of a model other than the main one.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ModelRole {
    Reviewer,
    Merge,
    Verify,
    Fallback,
}

impl ModelRole {
    pub fn name(self) -> &'static str {
        match self {
            Self::Reviewer => "reviewer",
            Self::Merge => "merge",
            Self::Verify => "verify",
            Self::Fallback => "fallback",
        }
    }

    /// The setting that names such models.
    pub fn key(self) -> &'static str {
        match self {
            Self::Reviewer => "llm.reviewers",
            Self::Merge => "llm.merge_model",
            Self::Verify => "llm.verify_model",
            Self::Fallback => "llm.fallback_models",
        }
    }
}

impl LlmSettings {
    /// Each model that is named beside `model`, with its role.
    pub fn extra_models(&self) -> impl Iterator<Item = (ModelRole, &str)> {
        let by_role = [
            (ModelRole::Reviewer, self.reviewers.as_slice()),
            (ModelRole::Merge, self.merge_model.as_slice()),
            (ModelRole::Verify, self.verify_model.as_slice()),
            (ModelRole::Fallback, self.fallback_models.as_slice()),
        ];
        by_role.into_iter().flat_map(|(role, names)| names.iter().map(move |it| (role, &**it)))
    }
}

/// The `output.*` settings: where the result goes, and which findings are shown or block.
#[derive(Debug, Clone)]
#[expect(clippy::struct_excessive_bools, reason = "each is a switch of its own")]
pub struct OutputSettings {
    /// The file to write the result to, or `None` for stdout.
    pub output_file: Option<PathBuf>,
    pub publish: bool,
    pub status: bool,
    pub record: bool,
    pub format: Option<Format>,
    /// The language of the model's prose; `None` leaves it to the prompts.
    pub language: Option<String>,
    pub fail_on: Option<FailOn>,
    pub fail_on_incomplete: bool,
    pub min_severity: Option<Severity>,
    pub min_confidence: f64,
    pub ignore: Vec<IgnoreRule>,
    pub block_lifted_by: Option<LiftedBy>,
    pub max_answers: usize,
    pub writers: Vec<String>,
}

impl OutputSettings {
    /// Whether the setting `writers` names this account.
    pub fn lists_writer(&self, account: &str) -> bool {
        // Bitbucket Cloud's ids come in braces, which YAML would take for a map.
        let bare = |name: &str| name.trim_matches(['@', '{', '}']).to_lowercase();
        self.writers.iter().any(|name| bare(name) == bare(account))
    }

    /// The settings that decide which findings are shown and which block.
    pub fn policy(&self) -> Policy {
        Policy {
            fail_on: self.fail_on,
            fail_on_incomplete: self.fail_on_incomplete,
            min_severity: self.min_severity,
            min_confidence: self.min_confidence,
            ignore: self.ignore.clone(),
            block_lifted_by: self.block_lifted_by,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LogLevel {
    Debug,
    Info,
    Warning,
    Error,
}

/// A prompt from the settings: its text, or the file that holds it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Prompt {
    Text(String),
    File(PathBuf),
}

/// A prompt that is sent only when the change touches one of `paths`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct PathPrompt {
    pub paths: Vec<String>,
    pub prompt: Prompt,
}

impl Settings {
    /// The base commit that `--base-sha` or the CI system names. An id of all zeros, which CI gives
    /// for a branch's first push, is ignored.
    pub fn base_commit(&self) -> Option<&str> {
        (self.context.base_sha.as_deref().into_iter().chain(self.forge.base_commits()))
            .find(|commit| commit.bytes().any(|byte| byte != b'0'))
    }

    /// Every credential in effect, so that it can be masked.
    pub fn credentials(&self) -> Vec<&str> {
        let secrets = self.choices.iter().filter(|choice| choice.setting.kind == Kind::Secret);
        let of_headers =
            self.llm.headers.iter().filter_map(|(name, value)| headers::credential(name, value));
        let of_clouds = self.llm.cloud.chain_secrets.iter().map(Secret::expose);
        secrets
            .filter_map(|choice| choice.value.as_str())
            .chain(of_headers)
            .chain(of_clouds)
            .collect()
    }
}
