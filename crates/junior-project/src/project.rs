//! Loads the project's settings and runbook from the version that is trusted.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use junior_base::{Environment, Failure, Result};
use junior_settings::Settings;

use crate::config::{ConfigLoader, ConfigScope, LoadedSettings};
use crate::files::{FileView, ProjectFiles};
use crate::own_machine::{check_branch, written_paths};
use crate::runbook::{RunbookCatalog, RunbookListing, RunbookManifest};
use crate::texts::TextLoader;
use crate::{ConfigPlace, ConfigRequest, FileContent, ProjectInstructions, Reporter, Trust};

/// The settings in effect, once the user has agreed to anything risky in them.
pub struct ProjectConfig {
    pub settings: Settings,
    /// The YAML runbook that the settings choose; `None` for a built-in one.
    pub manifest: Option<RunbookManifest>,
    pub trust: Trust,
    env: Environment,
    files: ProjectFiles,
    config_files: Vec<PathBuf>,
    refusals: Vec<String>,
}

/// The settings, the files that they came from and the runbooks, for showing and not for running.
pub struct Inspection {
    pub settings: Settings,
    pub places: Vec<ConfigPlace>,
    pub runbooks: Vec<RunbookListing>,
    pub warnings: Vec<String>,
}

/// Adds the project's settings to the `user` ones. It may ask the user a question, and fails rather
/// than run what they have not agreed to.
pub fn load_project_config(
    request: &ConfigRequest,
    user: &Settings,
    trust: Trust,
    reporter: &dyn Reporter,
) -> Result<ProjectConfig> {
    let files = trust.project_files()?;
    let files = if user.confine_project { files.confined() } else { files };
    let loader = ConfigLoader { request, project_dir: &user.context.project_dir, files: &files };
    let LoadedSettings { settings, warnings, refusals, paths } = loader.load(ConfigScope::All)?;
    for warning in &warnings {
        reporter.warn(warning);
    }
    if !settings.context.project_dir.is_dir() {
        let folder = settings.context.project_dir.display();
        return Err(Failure::usage(format!("the project folder `{folder}` does not exist"))
            .hint("check `--project-dir` and `context.project_dir`"));
    }
    let catalog = if files.is_confined() {
        RunbookCatalog::builtin_only(&files)
    } else {
        RunbookCatalog::read(&files, &settings, &request.env)?
    };
    let manifest = catalog.choose(&settings, reporter)?;
    match &trust {
        Trust::OwnMachine { repository, target } => {
            let branch = (repository, target.as_deref());
            check_branch(&loader, (&settings, user), manifest.as_ref(), branch, reporter)?;
        }
        Trust::Revision { .. } => guard_writes(&files, &settings)?,
        Trust::Change { .. } | Trust::NoRepository => {}
    }
    let env = request.env.clone();
    Ok(ProjectConfig { settings, manifest, trust, env, files, config_files: paths, refusals })
}

/// Loads the configuration that a run would use, without asking the user anything or reading prompt
/// files.
pub fn inspect(request: &ConfigRequest, user: &Settings, trust: &Trust) -> Result<Inspection> {
    let files = trust.project_files()?;
    let loader = ConfigLoader { request, project_dir: &user.context.project_dir, files: &files };
    let LoadedSettings { settings, warnings, .. } = loader.load(ConfigScope::All)?;
    let places = loader.places(ConfigScope::All, &mut Vec::new())?;
    let runbooks = RunbookCatalog::read(&files, &settings, &request.env)?.listings(&settings);
    Ok(Inspection { settings, places, runbooks, warnings })
}

impl ProjectConfig {
    /// Reads the prompts and context files that the settings name.
    pub fn read_instructions(&self, reporter: &dyn Reporter) -> Result<ProjectInstructions> {
        let texts = TextLoader { settings: &self.settings, files: &self.files, reporter };
        Ok(ProjectInstructions {
            prompts: texts.prompts()?,
            agent_prompt: texts.agent_prompt()?,
            context: texts.context()?,
            scoped_prompts: texts.rules()?,
            trust: self.trust.clone(),
            env: self.env.clone(),
            config_files: self.config_files.iter().filter_map(|it| self.files.inside(it)).collect(),
            consulted: self.files.consulted(),
            refusals: self.refusals.clone(),
        })
    }

    /// Reads every file under `folder` in the trusted version. The keys are relative to `folder`.
    pub fn files_under(&self, folder: &Path) -> Result<BTreeMap<PathBuf, FileContent>> {
        self.files.walk(folder)
    }
}

/// Refuses to write through a link that the change added or moved.
fn guard_writes(trusted: &ProjectFiles, settings: &Settings) -> Result<()> {
    let disk = ProjectFiles::new(trusted.root(), FileView::WorkingTree);
    for (_, path) in written_paths(&disk, settings) {
        let target = disk.resolve(&path)?;
        if target.through_link && target.path != trusted.resolve(&path)?.path {
            let name = disk.name(&path);
            return Err(Failure::usage(format!("the change turns `{name}` into a link"))
                .hint("junior writes there; choose another place, or pass `--no-record`"));
        }
    }
    Ok(())
}
