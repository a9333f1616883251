//! Each key, variable and flag by its name. The names are written out here, and not read from the
//! table, so that losing one fails.

use junior_settings::yaml;
use serde_json::{Value, json};

use super::shown;
use crate::project::Project;

/// A key, a value other than its default, and its bare variables.
const KEYS: &[(&str, &str, &[&str])] = &[
    ("runbook", "code_tour", &["RUNBOOK"]),
    ("log_level", "error", &["LOG_LEVEL"]),
    ("local_runbooks", "true", &["LOCAL_RUNBOOKS"]),
    ("context.source", "staged", &["SOURCE"]),
    ("context.base_sha", "abc1", &["BASE_SHA"]),
    ("context.target_branch", "trunk", &["TARGET_BRANCH", "CI_MERGE_REQUEST_TARGET_BRANCH_NAME"]),
    ("context.project_dir", "src", &["PROJECT_DIR", "CI_PROJECT_DIR"]),
    ("context.input_text", "text", &["INPUT_TEXT"]),
    ("context.mr_title", "title", &["MR_TITLE", "CI_MERGE_REQUEST_TITLE"]),
    ("context.mr_description", "why", &["MR_DESCRIPTION", "CI_MERGE_REQUEST_DESCRIPTION"]),
    ("context.source_branch", "topic", &["SOURCE_BRANCH", "CI_MERGE_REQUEST_SOURCE_BRANCH_NAME"]),
    ("context.prompts", r#"["one", "two"]"#, &["PROMPTS"]),
    ("context.context", r#"{"ticket": "SHOP-1"}"#, &["CONTEXT"]),
    ("context.context_files", r#"{"spec": "/srv/spec.md"}"#, &["CONTEXT_FILES"]),
    ("context.max_diff_chars", "11", &["MAX_DIFF_CHARS"]),
    ("context.include", r#"["src"]"#, &[]),
    ("context.exclude", r#"["docs"]"#, &[]),
    ("context.rules", r#"[{"paths": ["db"], "prompt": "Careful"}]"#, &[]),
    ("context.agent_prompt", "Review", &[]),
    ("context.incremental", "true", &[]),
    ("llm.harness", "codex", &["HARNESS", "BACKEND"]),
    ("llm.model", "openai:x", &["MODEL"]),
    ("llm.openai_api_key", "hunter2", &["OPENAI_API_KEY"]),
    ("llm.anthropic_api_key", "hunter2", &["ANTHROPIC_API_KEY"]),
    ("llm.gemini_api_key", "hunter2", &["GEMINI_API_KEY", "GOOGLE_API_KEY"]),
    ("llm.openai_base_url", "http://127.0.0.1:1", &["OPENAI_BASE_URL"]),
    ("llm.anthropic_base_url", "http://127.0.0.1:2", &["ANTHROPIC_BASE_URL"]),
    ("llm.ollama_host", "http://127.0.0.1:3", &["OLLAMA_HOST"]),
    ("llm.bedrock_api_key", "hunter2", &["AWS_BEARER_TOKEN_BEDROCK"]),
    ("llm.bedrock_region", "eu-west-3", &["AWS_REGION", "AWS_DEFAULT_REGION"]),
    ("llm.vertex_project", "shop", &["GOOGLE_CLOUD_PROJECT", "ANTHROPIC_VERTEX_PROJECT_ID"]),
    ("llm.vertex_location", "us-east5", &["GOOGLE_CLOUD_LOCATION", "CLOUD_ML_REGION"]),
    ("llm.vertex_base_url", "http://127.0.0.1:2", &["GOOGLE_VERTEX_BASE_URL"]),
    ("llm.azure_endpoint", "http://127.0.0.1:3", &["AZURE_OPENAI_ENDPOINT"]),
    ("llm.azure_api_key", "hunter2", &["AZURE_OPENAI_API_KEY"]),
    ("llm.base_url", "http://127.0.0.1:4", &[]),
    ("llm.max_tokens_per_agent", "12", &["MAX_TOKENS_PER_AGENT"]),
    ("llm.max_file_size", "13", &["MAX_FILE_SIZE"]),
    ("llm.timeout", "14", &["TIMEOUT"]),
    ("llm.claudecode.permission_mode", "acceptEdits", &[]),
    ("llm.effort", "high", &[]),
    ("llm.fallback_models", r#"["b", "ollama:c"]"#, &["JUNIOR_FALLBACK_MODEL"]),
    ("llm.reviewers", r#"["codex"]"#, &[]),
    ("llm.merge_model", "cheap", &[]),
    ("llm.verify_model", "other", &[]),
    ("runbooks", r#"{"code_tour": {"prompts": ["one"]}}"#, &[]),
    ("output.language", "no-NO", &[]),
    ("llm.fast", "true", &[]),
    ("llm.command", "my-model", &[]),
    ("llm.concurrency", "15", &[]),
    ("llm.allow_commands", "true", &[]),
    ("llm.max_parts", "17", &[]),
    ("llm.passes", "2", &[]),
    ("llm.max_total_tokens", "18", &[]),
    ("llm.verify", "true", &[]),
    ("llm.deep", "true", &[]),
    ("llm.cache", "false", &[]),
    ("output.output_file", "out.json", &["OUTPUT_FILE"]),
    ("output.publish", "true", &["PUBLISH"]),
    ("output.record", "false", &["RECORD"]),
    ("output.format", "sarif", &[]),
    ("output.fail_on", "never", &[]),
    ("output.fail_on_incomplete", "true", &[]),
    ("output.min_severity", "high", &[]),
    ("output.ignore", r#"[{"id": "a1", "paths": ["x"], "category": "bug", "reason": "r"}]"#, &[]),
    ("output.gitlab_token", "hunter2", &["GITLAB_TOKEN"]),
    ("output.ci_server_url", "http://127.0.0.1:5", &["CI_SERVER_URL"]),
    ("output.ci_project_id", "shop", &["CI_PROJECT_ID"]),
    ("output.ci_merge_request_iid", "19", &["CI_MERGE_REQUEST_IID"]),
    ("output.ci_merge_request_diff_base_sha", "abc2", &["CI_MERGE_REQUEST_DIFF_BASE_SHA"]),
    ("output.ci_commit_sha", "abc3", &["CI_COMMIT_SHA"]),
    ("output.ci_commit_before_sha", "abc4", &["CI_COMMIT_BEFORE_SHA"]),
    ("output.github_token", "hunter2", &["GITHUB_TOKEN", "GH_TOKEN"]),
    ("output.github_repository", "team/shop", &["GITHUB_REPOSITORY"]),
    ("output.github_event_number", "20", &["GITHUB_EVENT_NUMBER"]),
    ("output.github_event_before", "abc5", &["GITHUB_EVENT_BEFORE"]),
    ("output.github_api_url", "http://127.0.0.1:6", &["GITHUB_API_URL"]),
    ("output.github_event_path", "event.json", &["GITHUB_EVENT_PATH"]),
    ("output.bitbucket_url", "http://127.0.0.1:7", &["BITBUCKET_URL"]),
    ("output.bitbucket_token", "hunter2", &["BITBUCKET_TOKEN"]),
    ("output.bitbucket_project", "TEAM", &["BITBUCKET_PROJECT"]),
    ("output.bitbucket_repo", "store", &["BITBUCKET_REPO"]),
    ("output.bitbucket_pr_id", "21", &["BITBUCKET_PR_ID"]),
    ("output.gitea_token", "hunter2", &["GITEA_TOKEN"]),
    ("output.gitea_server_url", "http://127.0.0.1:8", &["GITEA_SERVER_URL"]),
    ("output.bitbucket_cloud_token", "hunter2", &["BITBUCKET_CLOUD_TOKEN"]),
    ("output.bitbucket_cloud_email", "bot@example.com", &["BITBUCKET_CLOUD_EMAIL"]),
    ("output.bitbucket_cloud_url", "http://127.0.0.1:9", &["BITBUCKET_CLOUD_URL"]),
    ("output.azure_devops_token", "hunter2", &["AZURE_DEVOPS_TOKEN", "AZURE_DEVOPS_EXT_PAT"]),
    (
        "output.azure_devops_url",
        "http://127.0.0.1:4",
        &["AZURE_DEVOPS_URL", "SYSTEM_COLLECTIONURI"],
    ),
];

/// Flags that give a key its value in [`KEYS`].
const FLAGS: &[(&str, &str)] = &[
    ("--runbook code_tour", "runbook"),
    ("--harness codex", "llm.harness"),
    ("--backend CODEX", "llm.harness"),
    ("--model openai:x", "llm.model"),
    ("--project-dir src", "context.project_dir"),
    ("--source Staged", "context.source"),
    ("--base-sha abc1", "context.base_sha"),
    ("--target-branch trunk", "context.target_branch"),
    ("--prompt one --prompt two", "context.prompts"),
    ("--context ticket=SHOP-1", "context.context"),
    ("--context-file spec=/srv/spec.md", "context.context_files"),
    ("-o out.json", "output.output_file"),
    ("--output-file=out.json", "output.output_file"),
    ("--no-record", "output.record"),
    ("--no-publish --publish", "output.publish"),
    ("--env TIMEOUT=14", "llm.timeout"),
    ("--effort high", "llm.effort"),
    ("--fallback-model b --fallback-model ollama:c", "llm.fallback_models"),
    ("--reviewer codex", "llm.reviewers"),
    ("--merge-model cheap", "llm.merge_model"),
    ("--verify-model other", "llm.verify_model"),
    ("--language no-NO", "output.language"),
    ("--fast", "llm.fast"),
    ("--format sarif", "output.format"),
    ("--fail-on never", "output.fail_on"),
    ("--fail-on-incomplete", "output.fail_on_incomplete"),
    ("--include src", "context.include"),
    ("--exclude docs", "context.exclude"),
    ("--allow-commands", "llm.allow_commands"),
    ("--min-severity high", "output.min_severity"),
    ("--incremental", "context.incremental"),
    ("--max-parts 17", "llm.max_parts"),
    ("--passes 2", "llm.passes"),
    ("--max-total-tokens 18", "llm.max_total_tokens"),
    ("--verify", "llm.verify"),
    ("--deep", "llm.deep"),
    ("--no-cache", "llm.cache"),
];

fn name(key: &str) -> &str {
    key.rsplit('.').next().unwrap()
}

/// The value of `key` in the output of `config show`, which puts the shorthands at the top level.
fn at<'a>(settings: &'a Value, key: &str) -> &'a Value {
    match name(key) {
        short @ ("harness" | "model" | "publish" | "output_file" | "language") => &settings[short],
        _ => key.split('.').fold(settings, |group, name| &group[name]),
    }
}

fn expected(value: &str) -> Value {
    if value == "hunter2" { json!("***") } else { yaml::parse(value).unwrap().to_json() }
}

fn project() -> Project {
    let project = Project::new();
    project.write("src/main.py", "");
    project
}

fn config_with_every_key() -> Value {
    let mut config = json!({});
    for (key, value, _) in KEYS {
        let slot = key.split('.').fold(&mut config, |group, name| &mut group[name]);
        *slot = yaml::parse(value).unwrap().to_json();
    }
    config
}

#[test]
fn each_key_is_read_from_a_file() {
    let project = project();
    let defaults = shown(&project.junior("config show"));
    let config = format!("{:#}", config_with_every_key());
    let run = project.junior_with_stdin("config show --config -", config);
    let settings = shown(&run);
    assert_eq!(run.stderr, "");
    for (key, value, _) in KEYS {
        assert_eq!(at(&settings, key), &expected(value), "{key}");
        assert_ne!(at(&defaults, key), &expected(value), "{key}");
    }
}

#[test]
fn each_key_answers_to_its_own_variable_and_to_its_bare_ones() {
    for round in 0..3 {
        let variable = |key: &str, bare: &[&str]| match round {
            0 => Some(format!("JUNIOR_{}", name(key).to_uppercase())),
            _ => bare.get(round - 1).map(|&name| name.to_owned()),
        };
        let set: Vec<_> = KEYS
            .iter()
            .filter_map(|&(key, value, bare)| Some((key, value, variable(key, bare)?)))
            .collect();
        let project =
            set.iter().fold(project(), |project, (_, value, name)| project.env(name, value));
        let run = project.junior("config show");
        let settings = shown(&run);
        for (key, value, variable) in &set {
            assert_eq!(at(&settings, key), &expected(value), "{variable}");
            run.prints(&format!("# ${variable}\n"));
        }
    }
}

#[test]
fn each_flag_sets_its_key() {
    let project = project();
    for (flags, key) in FLAGS {
        let (_, value, _) = KEYS.iter().find(|(known, ..)| known == key).unwrap();
        let settings = shown(&project.junior(&format!("config show {flags}")));
        assert_eq!(at(&settings, key), &expected(value), "{flags}");
    }
    let help = project.junior("run --help");
    for word in FLAGS.iter().flat_map(|(flags, _)| flags.split([' ', '='])) {
        if word.starts_with('-') {
            help.prints(word);
        }
    }
}

#[test]
fn the_defaults_are_juniors() {
    let settings = shown(&project().junior("config show"));
    for (key, value) in [
        ("runbook", "local_review"),
        ("local_runbooks", "false"),
        ("context.source", "auto"),
        ("context.max_diff_chars", "200000"),
        ("llm.max_tokens_per_agent", "0"),
        ("llm.max_file_size", "100000"),
        ("llm.timeout", "600"),
        ("llm.concurrency", "4"),
        ("output.publish", "false"),
        ("output.record", "true"),
    ] {
        assert_eq!(at(&settings, key), &expected(value), "{key}");
    }
}

#[test]
fn the_schema_takes_every_key_and_what_is_shown_and_no_slip() {
    let project = project();
    let schema = project.junior("config schema").exits(0).json();
    let validator = jsonschema::validator_for(&schema).unwrap();
    validator.validate(&config_with_every_key()).unwrap();
    validator.validate(&shown(&project.junior("config show"))).unwrap();
    validator.validate(&json!({"llm": {"backend": "pi"}, "context": {"prompts": "one"}})).unwrap();
    for wrong in [json!({"modle": "x"}), json!({"llm": {"passes": 0}}), json!({"harness": "x"})] {
        assert!(!validator.is_valid(&wrong), "{wrong}");
    }
}
