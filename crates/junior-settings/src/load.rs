//! Makes the typed settings out of the merged layers.

use std::path::{Path, PathBuf};
use std::time::Duration;

use junior_base::{Environment, Result, Secret};
use junior_change::Source;
use junior_forge::{ForgeKind, ForgeSetting, ForgeValue, SettingRole};
use junior_review::history::LiftedBy;
use junior_review::{FailOn, ReviewProfile, Severity, compose};
use serde_json::Value;

use crate::table::builtin_runbooks;
use crate::{
    Choices, CloudSettings, ContextSettings, ForgeSettings, Format, Layer, LlmSettings, LogLevel,
    OutputSettings, Overrides, PathPrompt, Prompt, Settings, SkipSettings, scalar, value,
};

impl Settings {
    /// Merges the layers into typed settings. `files` is in order of increasing precedence. The
    /// environment, including the `--env` pairs, overrides the files, and the flags override both.
    pub fn load(
        files: &[Layer],
        env: &Environment,
        overrides: &Overrides,
        cwd: &Path,
    ) -> Result<Self> {
        let env = overrides.environment(env.clone());
        let choices = Choices::merge(files, &env, overrides, cwd)?;
        let values = Values { choices: &choices, cwd, home: env.home() };
        Ok(Self {
            runbook: values.runbook(),
            log_level: match values.word("log_level") {
                Some("debug") => LogLevel::Debug,
                Some("warning") => LogLevel::Warning,
                Some("error") => LogLevel::Error,
                _ => LogLevel::Info,
            },
            local_runbooks: values.switch("local_runbooks"),
            confine_project: values.switch("confine_project"),
            context: values.context(),
            skip: values.skip(),
            llm: values.llm(&env),
            output: values.output(&env),
            forge: values.forge(),
            choices,
        })
    }
}

/// Typed access to the merged values. It makes paths absolute.
struct Values<'a> {
    choices: &'a Choices,
    cwd: &'a Path,
    home: Option<PathBuf>,
}

impl Values<'_> {
    fn runbook(&self) -> String {
        let name = self.word("runbook").unwrap_or_default();
        let builtin = builtin_runbooks().find(|(known, _)| known.eq_ignore_ascii_case(name));
        builtin.map_or(name, |(known, _)| known).to_owned()
    }

    fn context(&self) -> ContextSettings {
        let source = self.word("context.source");
        let rule = |rule: &Value| {
            let prompt = prompt(rule["prompt"].as_str()?);
            Some(PathPrompt { paths: value::strings(&rule["paths"]), prompt })
        };
        let files = self.pairs("context.context_files");
        ContextSettings {
            source: Source::ALL
                .into_iter()
                .find(|one| Some(one.name()) == source)
                .unwrap_or_default(),
            base_sha: self.text("context.base_sha"),
            target_branch: self.text("context.target_branch"),
            project_dir: self.path("context.project_dir").unwrap_or_else(|| self.cwd.to_owned()),
            mirror_dir: self.path("context.mirror_dir"),
            input_text: self.text("context.input_text"),
            mr_title: self.text("context.mr_title"),
            mr_description: self.text("context.mr_description"),
            source_branch: self.text("context.source_branch"),
            max_diff_chars: Some(self.size("context.max_diff_chars")).filter(|&cap| cap > 0),
            include: value::strings(self.value("context.include")),
            exclude: value::strings(self.value("context.exclude")),
            incremental: self.switch("context.incremental"),
            project_rules: self.switch("context.project_rules"),
            linked_issues: self.switch("context.linked_issues"),
            max_rule_chars: self.size("context.max_rule_chars"),
            sarif: self
                .items("context.sarif")
                .filter_map(|it| Some(self.absolute(it.as_str()?)))
                .collect(),
            prompts: self.items("context.prompts").filter_map(Value::as_str).map(prompt).collect(),
            runbook_prompts: value::strings(&self.value("runbooks")[self.runbook()]["prompts"])
                .iter()
                .map(|entry| prompt(entry))
                .collect(),
            rules: self.items("context.rules").filter_map(rule).collect(),
            agent_prompt: self.word("context.agent_prompt").map(prompt),
            notes: self.pairs("context.context").map(|(key, text)| (key, text.into())).collect(),
            context_files: files.map(|(key, path)| (key, self.absolute(path))).collect(),
        }
    }

    fn skip(&self) -> SkipSettings {
        let if_set = |key| (!self.choices.get(key).origins().is_empty()).then(|| self.switch(key));
        SkipSettings {
            drafts: if_set("context.skip_drafts"),
            bots: if_set("context.skip_bots"),
            authors: value::strings(self.value("context.skip_authors")),
            labels: value::strings(self.value("context.skip_labels")),
            titles: value::strings(self.value("context.skip_titles")),
            target_branches: value::strings(self.value("context.skip_target_branches")),
            never: self.switch("context.never_skip"),
        }
    }

    fn llm(&self, env: &Environment) -> LlmSettings {
        let model = |name| scalar::expand_home(name, self.home.as_deref()).display().to_string();
        LlmSettings {
            harness: self.text("llm.harness"),
            model: self.word("llm.model").map(model),
            fallback_models: value::strings(self.value("llm.fallback_models")),
            reviewers: value::strings(self.value("llm.reviewers")),
            merge_model: self.text("llm.merge_model"),
            verify_model: self.text("llm.verify_model"),
            effort: self.word("llm.effort").map(str::to_lowercase),
            fast: self.switch("llm.fast"),
            base_url: self.text("llm.base_url"),
            openai_api_key: self.secret("llm.openai_api_key"),
            anthropic_api_key: self.secret("llm.anthropic_api_key"),
            anthropic_auth_token: self.secret("llm.anthropic_auth_token"),
            gemini_api_key: self.secret("llm.gemini_api_key"),
            openai_base_url: self.text("llm.openai_base_url"),
            anthropic_base_url: self.text("llm.anthropic_base_url"),
            ollama_host: self.text("llm.ollama_host"),
            cloud: CloudSettings::new(self.choices, env),
            headers: self.pairs("llm.headers").map(|(name, it)| (name, Secret::new(it))).collect(),
            command: self.text("llm.command"),
            relay_dir: self.path("llm.relay_dir"),
            allow_commands: self.switch("llm.allow_commands"),
            max_tokens_per_agent: self.number("llm.max_tokens_per_agent"),
            max_file_size: self.size("llm.max_file_size"),
            timeout: Duration::from_secs(self.number("llm.timeout").unwrap_or_default()),
            concurrency: self.size("llm.concurrency"),
            profile: (ReviewProfile::ALL.into_iter())
                .find(|profile| Some(profile.name()) == self.word("llm.profile"))
                .unwrap_or_default(),
            max_parts: self.size("llm.max_parts"),
            passes: self.size("llm.passes"),
            verify: self.switch("llm.verify"),
            max_total_tokens: self.number("llm.max_total_tokens"),
            cache: self.switch("llm.cache"),
        }
    }

    fn output(&self, env: &Environment) -> OutputSettings {
        let severity = |name| Severity::ALL.into_iter().find(|severity| severity.name() == name);
        let is_stdout = self.word("output.output_file") == Some("-");
        let ignore = self.items("output.ignore");
        OutputSettings {
            output_file: self.path("output.output_file").filter(|_| !is_stdout),
            publish: self.switch("output.publish"),
            status: self.switch("output.status"),
            record: self.switch("output.record"),
            format: self
                .word("output.format")
                .and_then(|name| Format::chosen(name, |name| env.get(name).is_some())),
            language: self.text("output.language"),
            fail_on: self
                .word("output.fail_on")
                .map(|name| severity(name).map_or(FailOn::Never, FailOn::AtLeast)),
            fail_on_incomplete: self.switch("output.fail_on_incomplete"),
            min_severity: self.word("output.min_severity").and_then(severity),
            min_confidence: self.value("output.min_confidence").as_f64().unwrap_or_default(),
            block_lifted_by: self.word("output.block_lifted_by").map(|name| match name {
                "anyone" => LiftedBy::Anyone,
                "anyone_but_author" => LiftedBy::AnyoneButAuthor,
                _ => LiftedBy::Nobody,
            }),
            max_answers: self.size("output.max_answers"),
            writers: value::strings(self.value("output.writers")),
            ignore: ignore.filter_map(|entry| value::ignore_rule(entry).ok()).collect(),
        }
    }

    fn forge(&self) -> ForgeSettings {
        let value = |&ForgeSetting { key, role, .. }: &ForgeSetting| match role {
            SettingRole::Token => self.secret(key).map(ForgeValue::Secret),
            SettingRole::Number => self.number(key).map(ForgeValue::Number),
            SettingRole::File => self.path(key).map(ForgeValue::Path),
            _ => self.text(key).map(ForgeValue::Text),
        };
        ForgeKind::all_settings().filter_map(|setting| Some((setting, value(setting)?))).collect()
    }

    fn value(&self, key: &str) -> &Value {
        self.choices.get(key).value()
    }

    fn word(&self, key: &str) -> Option<&str> {
        self.value(key).as_str()
    }

    fn text(&self, key: &str) -> Option<String> {
        self.word(key).map(str::to_owned)
    }

    fn secret(&self, key: &str) -> Option<Secret> {
        self.word(key).map(Secret::new)
    }

    fn switch(&self, key: &str) -> bool {
        *self.value(key) == true
    }

    /// The setting's number, or `None` if it is unset or zero.
    fn number(&self, key: &str) -> Option<u64> {
        self.value(key).as_u64().filter(|&number| number > 0)
    }

    fn size(&self, key: &str) -> usize {
        self.number(key).map_or(0, |number| number.try_into().unwrap_or(usize::MAX))
    }

    fn path(&self, key: &str) -> Option<PathBuf> {
        self.word(key).map(|path| self.absolute(path))
    }

    fn absolute(&self, path: &str) -> PathBuf {
        self.cwd.join(path).components().collect()
    }

    fn items(&self, key: &str) -> impl Iterator<Item = &Value> {
        self.value(key).as_array().into_iter().flatten()
    }

    fn pairs(&self, key: &str) -> impl Iterator<Item = (String, &str)> {
        let pairs = self.value(key).as_object().into_iter().flatten();
        pairs.filter_map(|(key, value)| Some((key.clone(), value.as_str()?)))
    }
}

fn prompt(entry: &str) -> Prompt {
    if let Some(rest) = entry.strip_prefix(value::FILE_SCHEME) {
        return Prompt::File(value::uri_path(rest).into());
    }
    let builtin = value::builtin_name(entry).and_then(compose::builtin_prompt);
    Prompt::Text(builtin.unwrap_or(entry).to_owned())
}
