//! A job: what to read, what to do with it, and under which settings. It is resolved once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use junior_base::Result;

use junior_settings::Settings;

use crate::{Files, Host, Launch, Runbook, Setup, Task};

/// One piece of work for [`crate::run`]. The terminal, the review page, MCP and `eval` each build
/// one.
pub struct Job {
    /// The project, its pull request, and the settings from the revision that is trusted.
    pub setup: Setup,
    pub target: Target,
    pub task: Task,
    /// Whether to use the answer cache even for a run of one call, which normally bypasses it.
    pub caches_every_call: bool,
    pub preview_cache: PreviewCache,
}

/// How a preview that calls the model, as a fix's dry run does, passes its answers to the real run.
/// It matters only where the answer cache would not be used anyway.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum PreviewCache {
    #[default]
    Unused,
    /// This run is the preview. It calls the model and caches the answers.
    Write,
    /// This is the real run. It reuses the answers of the last preview, if there was one.
    Read,
}

/// What a job reads.
#[derive(Debug, Clone)]
pub enum Target {
    /// The change in the checkout that the settings name, such as the branch or the staged work.
    Checkout,
    /// The change between two commits.
    Range { base: String, head: String },
    /// The change from a commit to the working tree, as if these files held these texts.
    Edited { base: Option<String>, files: BTreeMap<String, Arc<str>> },
    /// The pull request that the [`Setup`] has found.
    PullRequest,
    /// A diff or other text. `files` has the files that it refers to, if they are not the
    /// project's.
    Input { text: Arc<str>, files: Option<Files> },
    /// A context that `dry-run -o` saved.
    SavedContext(PathBuf),
    /// Whole files and folders of the project, by their absolute paths.
    Scan(Vec<PathBuf>),
}

/// A front end's own choices, which override the settings as flags would. `None` leaves a choice
/// to the settings, and an empty text resets it to its default.
#[derive(Debug, Clone, Default)]
pub struct JobOptions {
    /// A built-in runbook.
    pub runbook: Option<Runbook>,
    pub harness: Option<String>,
    pub model: Option<String>,
    pub effort: Option<String>,
    pub fast: Option<bool>,
    pub title: Option<String>,
    pub description: Option<String>,
    pub publish: Option<bool>,
    pub record: Option<bool>,
    pub cache: Option<bool>,
    pub relay_dir: Option<PathBuf>,
}

impl Job {
    /// Finds the project and its pull request, and loads the settings that can be trusted.
    pub fn resolve(launch: &Launch, host: Host<'_>) -> Result<Self> {
        Ok(Self::new(Setup::new(launch, host)?, launch))
    }

    pub fn new(setup: Setup, launch: &Launch) -> Self {
        let input = launch.input.as_ref().or(setup.settings().context.input_text.as_ref());
        let target = match (&launch.from_file, input, launch.range.clone()) {
            _ if !launch.scan.is_empty() => {
                Target::Scan(launch.scan.iter().map(|path| launch.cwd.join(path)).collect())
            }
            (Some(path), ..) => Target::SavedContext(launch.cwd.join(path)),
            (None, Some(text), _) => {
                let files = launch.files.clone().map(Files::only);
                Target::Input { text: text.as_str().into(), files }
            }
            (None, None, Some((base, head))) => Target::Range { base, head },
            (None, None, None) if setup.pull_request().is_some() => Target::PullRequest,
            (None, None, None) => Target::Checkout,
        };
        Self {
            task: Task::of(setup.runbook()),
            target,
            setup,
            caches_every_call: false,
            preview_cache: PreviewCache::Unused,
        }
    }

    pub fn settings(&self) -> &Settings {
        self.setup.settings()
    }

    /// The runbook, or the command that takes its place, such as `ask`.
    pub(crate) fn task_name(&self) -> &str {
        self.task.explanation_name().unwrap_or(&self.settings().runbook)
    }
}

impl Launch {
    pub fn with(mut self, options: JobOptions) -> Result<Self> {
        let switch = |value: Option<bool>| value.map(|value| value.to_string());
        for (key, value) in [
            ("runbook", options.runbook.and_then(Runbook::name).map(str::to_owned)),
            ("llm.harness", options.harness),
            ("llm.model", options.model),
            ("llm.effort", options.effort),
            ("llm.fast", switch(options.fast)),
            ("context.mr_title", options.title),
            ("context.mr_description", options.description),
            ("output.publish", switch(options.publish)),
            ("output.record", switch(options.record)),
            ("llm.cache", switch(options.cache)),
            ("llm.relay_dir", options.relay_dir.map(|path| path.display().to_string())),
        ] {
            if let Some(value) = value {
                self.overrides.set(key, &value)?;
            }
        }
        Ok(self)
    }
}
