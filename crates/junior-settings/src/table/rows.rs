//! Every setting but those that a forge declares.

use super::Kind::{
    self, Choice, Files, Fraction, Globs, Ignore, Notes, Path, Paths, Phrases, Prompt, Prompts,
    Rules, RunbookPrompts, Seconds, Secret, Switch, Text, Word, Words,
};
use super::Reach::{Harmless, RunsProgram, SendsCredential, Steers, UserOnly};
use super::{Flag, HARNESSES, Setting as S, Takes};

const WHAT: &str = "What to review";
const SKIPS: &str = "Pull requests to skip";
const TOLD: &str = "Instructions";
const MODEL: &str = "Model";
const DEPTH: &str = "Depth";
const OUTPUT: &str = "Output";

const SOURCES: Kind =
    Choice(&["auto", "staged", "unstaged", "uncommitted", "commit", "branch", "since-base"]);
const LOG_LEVELS: Kind = Choice(&["debug", "info", "warning", "error"]);
const PERMISSION_MODES: Kind = Choice(&["default", "acceptEdits", "plan", "bypassPermissions"]);
const FORMATS: Kind = Choice(junior_review::render::Format::NAMES);
const SEVERITIES: Kind = Choice(&["critical", "high", "medium", "low"]);
const FAIL_LEVELS: Kind = Choice(&["critical", "high", "medium", "low", "never"]);
pub(super) const AMOUNT: Kind = Kind::Number { least: 0, most: 1_000_000_000_000 };
const PROFILES: Kind = Choice(&["focused", "thorough"]);
const RESOLVERS: Kind = Choice(&["anyone", "anyone_but_author", "nobody"]);

const fn up_to(most: u64) -> Kind {
    Kind::Number { least: 1, most }
}

#[rustfmt::skip]
pub(super) const ROWS: &[S] = &[
    S::new("runbook", Word, Steers, "What to collect, ask and publish; `junior list` shows the choices")
        .or("local_review").env(&["RUNBOOK"]).flags(&[Flag::value(WHAT, "runbook", "NAME")]),
    S::new("log_level", LOG_LEVELS, Harmless, "How much junior prints on stderr")
        .or("info").env(&["LOG_LEVEL"]),
    S::new("local_runbooks", Switch, Harmless, "Look for YAML runbooks in `.junior/runbooks/`")
        .or("false").env(&["LOCAL_RUNBOOKS"]),
    S::new("runbooks", RunbookPrompts, Steers, "Prompts for one runbook only, written as `runbooks.NAME.prompts`"),
    S::new("confine_project", Switch, UserOnly, "Let a pull request's project set only what shapes its review, not a command, model or address; `junior serve` always does this")
        .or("false"),

    S::new("context.source", SOURCES, Steers, "Which change to review")
        .or("auto").env(&["SOURCE"]).flags(&[Flag::value(WHAT, "source", "SOURCE")]),
    S::new("context.base_sha", Word, Steers, "The commit to compare against")
        .env(&["BASE_SHA"]).flags(&[Flag::value(WHAT, "base-sha", "COMMIT")]),
    S::new("context.target_branch", Word, Steers, "The branch that the change will merge into (default: the remote's default branch, `main` or `master`)")
        .env(&["TARGET_BRANCH", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"])
        .flags(&[Flag::value(WHAT, "target-branch", "BRANCH")]),
    S::new("context.project_dir", Path, Steers, "The project's folder")
        .or(".").env(&["PROJECT_DIR", "CI_PROJECT_DIR"]).flags(&[Flag::value(WHAT, "project-dir", "DIR")]),
    S::new("context.mirror_dir", Path, UserOnly, "A folder that caches one repository's commits, for reviewing its pull requests without a checkout"),
    S::new("context.include", Globs, Steers, "Review only the files that match")
        .flags(&[Flag::value(WHAT, "include", "GLOB")]),
    S::new("context.exclude", Globs, Steers, "Leave out the files that match")
        .flags(&[Flag::value(WHAT, "exclude", "GLOB")]),
    S::new("context.incremental", Switch, Steers, "Review only what was pushed since the last published review")
        .or("false").flags(&[Flag::on(WHAT, "incremental"), Flag::off(WHAT, "no-incremental")]),
    S::new("context.skip_drafts", Switch, Steers, "Skip a draft pull request; `junior serve` turns this on by default")
        .also(&["skip_drafts"]).or("false").flags(&[Flag::on(SKIPS, "skip-drafts").help("Skip a draft pull request"), Flag::off(SKIPS, "no-skip-drafts")]),
    S::new("context.skip_bots", Switch, Steers, "Skip a pull request that a bot opened; `junior serve` turns this on by default")
        .also(&["skip_bots"]).or("false").flags(&[Flag::on(SKIPS, "skip-bots").help("Skip a bot's pull request"), Flag::off(SKIPS, "no-skip-bots")]),
    S::new("context.skip_authors", Phrases, Steers, "Skip a pull request by one of these accounts; `*` stands for any text")
        .also(&["skip_authors"]).flags(&[Flag::value(SKIPS, "skip-authors", "NAMES")]),
    S::new("context.skip_labels", Phrases, Steers, "Skip a pull request that has one of these labels")
        .also(&["skip_labels"]).flags(&[Flag::value(SKIPS, "skip-labels", "LABELS")]),
    S::new("context.skip_titles", Phrases, Steers, "Skip a pull request whose title contains one of these words or phrases")
        .also(&["skip_titles"]).flags(&[Flag::value(SKIPS, "skip-titles", "PHRASES")]),
    S::new("context.skip_target_branches", Phrases, Steers, "Skip a pull request into one of these branches, such as `release/*`")
        .also(&["skip_target_branches"]).flags(&[Flag::value(SKIPS, "skip-target-branches", "BRANCHES")]),
    S::new("context.never_skip", Switch, Harmless, "Review a pull request even if a `skip_` setting matches it")
        .or("false").flags(&[Flag::on(SKIPS, "no-skip")]),
    S::new("context.sarif", Paths, UserOnly, "A linter's SARIF report; its results on changed lines are added to the review")
        .flags(&[Flag::value(WHAT, "sarif", "FILE")]),
    S::new("context.max_diff_chars", AMOUNT, Steers, "The size limit of the diff in one call, in characters; 0 is no limit")
        .or("200000").env(&["MAX_DIFF_CHARS"]),
    S::new("context.input_text", Text, Steers, "Text to review in place of the git diff")
        .env(&["INPUT_TEXT"]),
    S::new("context.mr_title", Text, Steers, "The change's title")
        .env(&["MR_TITLE", "CI_MERGE_REQUEST_TITLE"]),
    S::new("context.mr_description", Text, Steers, "The change's description")
        .env(&["MR_DESCRIPTION", "CI_MERGE_REQUEST_DESCRIPTION"]),
    S::new("context.source_branch", Word, Harmless, "The name of the change's branch")
        .env(&["SOURCE_BRANCH", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"]),
    S::new("context.prompts", Prompts, Steers, "Instructions for the reviewer: text, `file://PATH` or `builtin:NAME`")
        .env(&["PROMPTS"]).flags(&[
            Flag::value(TOLD, "prompt", "TEXT").help("Add an instruction: your own text, or `builtin:` and `security`, `logic`, `design` or `docs`"),
            Flag::new(TOLD, "prompt-file", Takes::File).help("Add the instructions in a file"),
        ]),
    S::new("context.rules", Rules, Steers, "Prompts that are sent only when the change touches their paths"),
    S::new("context.project_rules", Switch, Steers, "Send the project's rule files, such as `AGENTS.md` and `REVIEW.md`")
        .or("true").flags(&[
            Flag::on(TOLD, "project-rules").hidden(),
            Flag::off(TOLD, "no-project-rules").help("Do not send AGENTS.md, REVIEW.md or the project's other rule files"),
        ]),
    S::new("context.linked_issues", Switch, Steers, "Read the issues that a pull request closes, and report any that it does not fully resolve")
        .or("true").flags(&[
            Flag::on(TOLD, "linked-issues").hidden(),
            Flag::off(TOLD, "no-linked-issues").help("Do not read the issues that the pull request closes"),
        ]),
    S::new("context.max_rule_chars", up_to(10_000_000), Steers, "The size limit of the project's rule files in one call, in characters")
        .or("32000"),
    S::new("context.agent_prompt", Prompt, Steers, "Replaces the built-in prompt of `claude_review`, `codex_review` or `code_tour`"),
    S::new("context.context", Notes, Steers, "Background text for the model, labelled with a key")
        .env(&["CONTEXT"]).flags(&[Flag::value(TOLD, "context", "KEY=TEXT")]),
    S::new("context.context_files", Files, Steers, "A file of background for the model, labelled with a key")
        .env(&["CONTEXT_FILES"]).flags(&[Flag::value(TOLD, "context-file", "KEY=PATH")]),

    S::new("llm.harness", Choice(&HARNESSES), Steers, "How to reach a model (default: the first harness that is ready)")
        .also(&["llm.backend", "harness"]).env(&["HARNESS", "BACKEND"])
        .flags(&[Flag::value(MODEL, "harness", "NAME").alias("backend")]),
    S::new("llm.model", Word, Steers, "The model, as `name` or `provider:name`")
        .also(&["model"]).env(&["MODEL"]).flags(&[Flag::value(MODEL, "model", "MODEL")]),
    S::new("llm.fallback_models", Words, Steers, "A model to try if the earlier ones are overloaded, out of quota or cannot take the request")
        .also(&["llm.fallback_model"]).env(&["JUNIOR_FALLBACK_MODEL"]).flags(&[Flag::value(MODEL, "fallback-model", "MODEL")]),
    S::new("llm.reviewers", Words, Steers, "An extra model that reviews the change; each finding says which models reported it")
        .flags(&[Flag::value(MODEL, "reviewer", "MODEL")]),
    S::new("llm.merge_model", Word, Steers, "Have this model merge duplicate findings and rank them")
        .flags(&[Flag::value(MODEL, "merge-model", "MODEL")]),
    S::new("llm.verify_model", Word, Steers, "Have this model try to refute each finding")
        .flags(&[Flag::value(MODEL, "verify-model", "MODEL")]),
    S::new("llm.effort", Word, Steers, "How hard the model thinks, such as `low` or `high`")
        .flags(&[Flag::value(MODEL, "effort", "LEVEL")]),
    S::new("llm.fast", Switch, Harmless, "Use the fast mode of Codex, OpenAI or Anthropic")
        .or("false").flags(&[Flag::on(MODEL, "fast"), Flag::off(MODEL, "no-fast")]),
    S::new("llm.allow_commands", Switch, UserOnly, "Let an agent run commands, such as tests, in its copy of the project")
        .or("false").flags(&[Flag::on(MODEL, "allow-commands"), Flag::off(MODEL, "no-allow-commands")]),
    S::new("llm.command", Text, RunsProgram, "The shell command of the `command` harness"),
    S::new("llm.relay_dir", Path, UserOnly, "The folder where the `relay` harness writes requests and reads answers")
        .flags(&[Flag::value(MODEL, "relay-dir", "DIR")]),
    S::new("llm.base_url", Word, SendsCredential, "The address of an OpenAI-compatible server, or of a gateway to the model's provider"),
    S::new("llm.openai_api_key", Secret, SendsCredential, "The key for OpenAI").env(&["OPENAI_API_KEY"]),
    S::new("llm.openai_base_url", Word, SendsCredential, "Another address for OpenAI").env(&["OPENAI_BASE_URL"]),
    S::new("llm.anthropic_api_key", Secret, SendsCredential, "The key for Anthropic").env(&["ANTHROPIC_API_KEY"]),
    S::new("llm.anthropic_auth_token", Secret, SendsCredential, "A bearer token for a gateway in front of Anthropic").env(&["ANTHROPIC_AUTH_TOKEN"]),
    S::new("llm.anthropic_base_url", Word, SendsCredential, "Another address for Anthropic").env(&["ANTHROPIC_BASE_URL"]),
    S::new("llm.gemini_api_key", Secret, SendsCredential, "The key for Gemini").env(&["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    S::new("llm.ollama_host", Word, SendsCredential, "Ollama's address").env(&["OLLAMA_HOST"]),
    S::new("llm.bedrock_api_key", Secret, SendsCredential, "A key for Amazon Bedrock, in place of AWS credentials").env(&["AWS_BEARER_TOKEN_BEDROCK"]),
    S::new("llm.bedrock_region", Word, SendsCredential, "The AWS region of `bedrock:` models (default: the AWS profile's region)").env(&["AWS_REGION", "AWS_DEFAULT_REGION"]),
    S::new("llm.vertex_project", Word, SendsCredential, "The Google Cloud project of `vertex:` models (default: the credential's project)")
        .env(&["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID", "GCLOUD_PROJECT", "CLOUDSDK_CORE_PROJECT"]),
    S::new("llm.vertex_location", Word, SendsCredential, "The location of `vertex:` models (default: `global`)").env(&["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"]),
    S::new("llm.vertex_base_url", Word, SendsCredential, "Another address for Vertex AI").env(&["GOOGLE_VERTEX_BASE_URL", "ANTHROPIC_VERTEX_BASE_URL"]),
    S::new("llm.azure_endpoint", Word, SendsCredential, "The address of the Azure resource that has the `azure:` models").env(&["AZURE_OPENAI_ENDPOINT", "ANTHROPIC_FOUNDRY_BASE_URL"]),
    S::new("llm.azure_api_key", Secret, SendsCredential, "The Azure resource's key, in place of Entra ID").env(&["AZURE_OPENAI_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"]),
    S::new("llm.headers", Kind::Headers, UserOnly, "Extra HTTP headers for a gateway, as `Name: value`; a project cannot set them"),
    S::new("llm.timeout", Seconds, Harmless, "How many seconds one call may take")
        .or("600").env(&["TIMEOUT"]),
    S::new("llm.max_tokens_per_agent", AMOUNT, Harmless, "The token limit for one answer; 0 is no limit")
        .or("0").env(&["MAX_TOKENS_PER_AGENT"]),
    S::new("llm.max_file_size", AMOUNT, Steers, "How many bytes of one file the model's tools may read")
        .or("100000").env(&["MAX_FILE_SIZE"]),
    S::new("llm.profile", PROFILES, Steers, "How much to look for; `thorough` adds tests, docs and design, makes two passes, and has a model rank the findings")
        .also(&["profile"]).or("focused").flags(&[Flag::value(DEPTH, "profile", "PROFILE")]),
    S::new("llm.deep", Switch, Steers, "Review in up to 16 parts and 3 passes, and verify each finding")
        .or("false").flags(&[Flag::on(DEPTH, "deep"), Flag::off(DEPTH, "no-deep")]),
    S::new("llm.max_parts", up_to(100_000), Steers, "Split a change that is too large for one call into at most this many parts")
        .or("1").flags(&[Flag::value(DEPTH, "max-parts", "N")]),
    S::new("llm.passes", up_to(100), Steers, "Review each part this many times; each later pass is told what was found")
        .or("1").flags(&[Flag::value(DEPTH, "passes", "N")]),
    S::new("llm.verify", Switch, Steers, "Make an extra call that tries to refute each finding")
        .or("false").flags(&[Flag::on(DEPTH, "verify"), Flag::off(DEPTH, "no-verify")]),
    S::new("llm.max_total_tokens", AMOUNT, Steers, "The token limit for a whole run; 0 is no limit")
        .or("0").flags(&[Flag::value(DEPTH, "max-total-tokens", "N")]),
    S::new("llm.concurrency", up_to(256), Harmless, "How many calls run at once").or("4"),
    S::new("llm.cache", Switch, Harmless, "In a run with several calls, reuse those that an earlier run finished")
        .or("true").flags(&[
            Flag::on(DEPTH, "cache").hidden(),
            Flag::off(DEPTH, "no-cache").help("Make every call again, even one that an earlier run finished"),
        ]),
    S::new("llm.claudecode.permission_mode", PERMISSION_MODES, Harmless, "Has no effect; accepted so that the Python Junior's settings files still load"),

    S::new("output.output_file", Path, Harmless, "Write the result to this file; `-` is stdout")
        .also(&["output_file"]).env(&["OUTPUT_FILE"]).flags(&[Flag::value(OUTPUT, "output-file", "FILE").short('o')]),
    S::new("output.format", FORMATS, Harmless, "The output format (default: `text` on a terminal and `json` in a pipe)")
        .flags(&[Flag::value(OUTPUT, "format", "FORMAT")]),
    S::new("output.language", Word, Steers, "The language of the model's prose, such as `Japanese` or `pt-BR`")
        .also(&["language"]).flags(&[Flag::value(OUTPUT, "language", "LANGUAGE")]),
    S::new("output.publish", Switch, Harmless, "Post the result to the pull request; with no pull request, print Markdown or run the YAML runbook's `publish` command")
        .also(&["publish"]).or("false").env(&["PUBLISH"])
        .flags(&[Flag::on(OUTPUT, "publish"), Flag::off(OUTPUT, "no-publish").help("Do not publish, whatever the settings say")]),
    S::new("output.status", Switch, Harmless, "Show the verdict as the commit status `junior/review`, which a branch rule can require")
        .also(&["status"]).or("false").flags(&[Flag::on(OUTPUT, "status"), Flag::off(OUTPUT, "no-status")]),
    S::new("output.record", Switch, Harmless, "Keep a record of each run in `.junior/output/`")
        .or("true").env(&["RECORD"])
        .flags(&[Flag::on(OUTPUT, "record").hidden(), Flag::off(OUTPUT, "no-record").help("Keep no record of this run")]),
    S::new("output.fail_on", FAIL_LEVELS, Steers, "Exit 1 only for a finding of this severity or higher")
        .flags(&[Flag::value(OUTPUT, "fail-on", "LEVEL")]),
    S::new("output.fail_on_incomplete", Switch, Steers, "Also exit 1 if part of the change was too large to review")
        .or("false").flags(&[Flag::on(OUTPUT, "fail-on-incomplete"), Flag::off(OUTPUT, "no-fail-on-incomplete")]),
    S::new("output.min_severity", SEVERITIES, Steers, "Dismiss the findings below this severity")
        .flags(&[Flag::value(OUTPUT, "min-severity", "LEVEL")]),
    S::new("output.min_confidence", Fraction, Steers, "Hold back the findings whose confidence is below this, from 0 to 1")
        .or("0.4").flags(&[Flag::value(OUTPUT, "min-confidence", "N")]),
    S::new("output.block_lifted_by", RESOLVERS, Steers, "Who can stop a finding from blocking by resolving its thread (default: `anyone` in an incremental review, otherwise `nobody`)"),
    S::new("output.max_answers", up_to(1000), Steers, "How many answers `junior respond` gives in one thread").or("5"),
    S::new("output.writers", Words, Steers, "Accounts that `junior respond` treats as having write access, without asking the forge"),
    S::new("output.ignore", Ignore, Steers, "Dismiss the findings that match one of these entries"),
];
