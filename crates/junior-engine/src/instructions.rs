//! Loads what the user and the project tell the reviewer, through `junior-project`.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use junior_base::Result;
use junior_change::{Change, Repository, ReviewAttributes, Snapshot};
pub use junior_project::{ConfigPlace, Inspection, Trust};
use junior_project::{
    ConfigRequest, ProjectConfig, ProjectInstructions, Reporter, TrustQuestion, TrustedMarks,
    load_project_config, load_user_config,
};
use junior_review::compose::TrustedFiles;
use junior_settings::Settings;

use crate::yaml_runbook::YamlRunbook;
use crate::{Host, Launch, Question};

/// The settings, prompts and context from the user and the project. They are loaded before the
/// change is collected.
pub struct Instructions {
    pub settings: Settings,
    pub prompts: Vec<String>,
    pub agent_prompt: Option<String>,
    /// The notes and context files, each under its key.
    pub context: Vec<(String, String)>,
    /// `None` where `settings.runbook` is a built-in one.
    pub runbook: Option<YamlRunbook>,
    /// The revision that all this was read from, on a pull request and in CI.
    pub trusted: Option<Snapshot>,
    pub(crate) project: ProjectInstructions,
}

/// The settings from the flags, the variables and the user's own files, without the project's.
pub fn early(launch: &Launch) -> Result<Settings> {
    load_user_config(&config_request(launch))
}

/// Loads the settings and instructions in effect. `pull_request_trusted` is the trusted commit if a
/// pull request is being reviewed. It may ask the user to approve the project's commands, and fails
/// if they are not approved.
pub fn settle(
    launch: &Launch,
    repository: Option<&Repository>,
    pull_request_trusted: Option<&str>,
    host: Host<'_>,
) -> Result<Instructions> {
    let (request, reporter) = (config_request(launch), HostReporter::new(host));
    let user = load_user_config(&request)?;
    let trust = match repository.zip(pull_request_trusted) {
        Some((repository, commit)) => Trust::for_pull_request(&request, repository, commit),
        None => Trust::for_checkout(&request, &user, repository)?,
    };
    Instructions::read(load_project_config(&request, &user, trust, &reporter)?, &request, &reporter)
}

/// Loads the configuration that a run would use, without asking the user anything or reading prompt
/// files.
pub fn inspect(launch: &Launch, repository: Option<&Repository>) -> Result<Inspection> {
    let request = config_request(launch);
    let user = load_user_config(&request)?;
    junior_project::inspect(&request, &user, &Trust::for_checkout(&request, &user, repository)?)
}

/// The config files on disk, from lowest to highest precedence, whether or not they can be parsed.
pub fn config_places(launch: &Launch) -> Result<Vec<ConfigPlace>> {
    junior_project::config_places(&config_request(launch))
}

impl Instructions {
    /// Reads the prompts, context files and runbook that `config` names.
    pub(crate) fn read(
        config: ProjectConfig,
        request: &ConfigRequest,
        reporter: &dyn Reporter,
    ) -> Result<Self> {
        let project = config.read_instructions(reporter)?;
        let runbook = (config.manifest.clone())
            .map(|manifest| YamlRunbook::new(manifest, &project.prompts, &config, request))
            .transpose()?;
        Ok(Self {
            prompts: project.prompts.clone(),
            agent_prompt: project.agent_prompt.clone(),
            context: project.context.clone(),
            trusted: config.trust.revision().cloned(),
            settings: config.settings,
            runbook,
            project,
        })
    }

    /// The settings' prompts, and then their rules whose paths the change touches.
    pub fn prompts_for(&self, change: &Change) -> Vec<String> {
        self.project.prompts_for(change)
    }

    /// What the summary must say about a change that edits its own instructions.
    pub fn notices(&self, change: &Change) -> Vec<String> {
        self.project.notices(change)
    }

    /// Returns the `paths` that `.gitattributes` marks as not worth reviewing in `after`, the
    /// project after the change. Attributes that the change itself adds are ignored.
    pub fn generated<'a>(
        &self,
        after: &Snapshot,
        paths: &[&'a str],
    ) -> Result<HashMap<&'a str, ReviewAttributes>> {
        let before = Snapshot::empty();
        let baseline =
            TrustedMarks::new(&self.project.trust, paths.iter().copied(), &before, after)?;
        let mut hidden = HashMap::new();
        for &path in paths {
            let attributes = baseline.attributes(path)?;
            hidden.extend(attributes.hides_file().then_some((path, attributes)));
        }
        Ok(hidden)
    }
}

pub(crate) fn config_request(launch: &Launch) -> ConfigRequest {
    ConfigRequest {
        env: launch.overrides.environment(launch.env.clone()),
        cwd: launch.cwd.clone(),
        overrides: launch.overrides.clone(),
        config: launch.config.clone(),
        trust_change: launch.trust_change,
    }
}

/// Passes `junior-project`'s messages and questions to the front end, each warning only once.
pub(crate) struct HostReporter<'a> {
    host: Host<'a>,
    warned: RefCell<HashSet<String>>,
}

impl<'a> HostReporter<'a> {
    pub(crate) fn new(host: Host<'a>) -> Self {
        Self { host, warned: RefCell::default() }
    }
}

impl Reporter for HostReporter<'_> {
    fn warn(&self, text: &str) {
        if self.warned.borrow_mut().insert(text.to_owned()) {
            self.host.warn(text);
        }
    }

    fn detail(&self, text: &str) {
        self.host.detail(text);
    }

    fn confirm(&self, TrustQuestion { details, prompt }: TrustQuestion) -> Result<Option<bool>> {
        let answer = self.host.frontend.confirm(&Question { details, prompt });
        self.host.cancel.check()?;
        Ok(answer)
    }
}
