//! The first step: finding the project, its pull request and the instructions that can be trusted.

use std::path::{Path, PathBuf};

use junior_base::{Environment, Failure, FailureKind, Result};
use junior_change::Repository;
use junior_project::{ProjectConfig, Trust, load_project_config, load_user_config};
use junior_settings::Settings;

use crate::instructions::{HostReporter, Instructions, config_request};
use crate::pull_request::{self, PullRequest};
use crate::{Host, Launch, Runbook};

/// What a run knows before it collects the change: the settings and prompts in effect, the
/// checkout, and the pull request if there is one.
pub struct Setup {
    pub(crate) env: Environment,
    pub(crate) instructions: Instructions,
    /// The user's own checkout, where there is one.
    pub(crate) checkout: Option<Repository>,
    pub(crate) pull_request: Option<PullRequest>,
    project_dir: PathBuf,
}

/// Where the project's settings for a run come from.
enum SettingsOrigin {
    /// From the branch where this pull request lands. They are not loaded yet.
    PullRequest(Box<PullRequest>),
    Checkout(Box<ProjectConfig>),
}

impl Setup {
    pub fn new(launch: &Launch, host: Host<'_>) -> Result<Self> {
        let named = launch.pull_request.as_deref();
        Self::with(launch, host, |settings, checkout| {
            if !launch.scan.is_empty() {
                return Ok(None);
            }
            pull_request::open(named, settings, &launch.env, checkout, host)
        })
    }

    /// Loads the user's settings, finds and fetches the pull request with `open_pull_request`, and
    /// then loads the project's settings from the revision that the pull request makes trusted.
    pub(crate) fn with(
        launch: &Launch,
        host: Host<'_>,
        open_pull_request: impl Fn(&Settings, Option<&Repository>) -> Result<Option<PullRequest>>,
    ) -> Result<Self> {
        let (request, reporter) = (config_request(launch), HostReporter::new(host));
        let user = load_user_config(&request)?;
        host.frontend.configure(&user);
        let mut folder = user.context.project_dir.clone();
        let mut checkout = discover(&folder, launch, host)?;
        let load = |trust| load_project_config(&request, &user, trust, &reporter);
        let load_from_checkout =
            |checkout: Option<&Repository>| load(Trust::for_checkout(&request, &user, checkout)?);

        // If the user's settings identify no pull request, the checkout's settings may, by choosing
        // a forge's runbook or giving the forge's address.
        let source = match open_pull_request(&user, checkout.as_ref()) {
            Ok(Some(pull_request)) => SettingsOrigin::PullRequest(Box::new(pull_request)),
            Err(failure) if failure.kind != FailureKind::Usage => return Err(failure),
            not_found => {
                let config = match (not_found, load_from_checkout(checkout.as_ref())) {
                    (Err(_), Ok(config))
                        if config.settings.forge.servers() != user.forge.servers() =>
                    {
                        config
                    }
                    (Err(failure), _) => return Err(failure),
                    (Ok(_), config) => config?,
                };
                if config.settings.context.project_dir != folder {
                    folder.clone_from(&config.settings.context.project_dir);
                    checkout = discover(&folder, launch, host)?;
                }
                match open_pull_request(&config.settings, checkout.as_ref())? {
                    Some(pull_request) => SettingsOrigin::PullRequest(Box::new(pull_request)),
                    None => SettingsOrigin::Checkout(Box::new(config)),
                }
            }
        };
        let (config, mut pull_request) = match source {
            SettingsOrigin::PullRequest(found) => {
                let (repository, commit) = (found.repository(), found.trusted_revision());
                (load(Trust::for_pull_request(&request, repository, commit))?, Some(*found))
            }
            SettingsOrigin::Checkout(config) if !launch.scan.is_empty() => (*config, None),
            SettingsOrigin::Checkout(config) => {
                pull_request::do_without(&config.settings, &launch.env, checkout.as_ref(), host)?;
                (*config, None)
            }
        };
        if config.settings.context.project_dir != folder {
            folder.clone_from(&config.settings.context.project_dir);
            checkout = discover(&folder, launch, host)?;
        }

        let mut instructions = Instructions::read(config, &request, &reporter)?;
        let trust = &mut instructions.project.trust;
        // The change may come from a different place than the settings. Make the trust match the
        // place of the change.
        if launch.files.is_some() {
            *trust = Trust::NoRepository;
        } else if pull_request.is_none()
            && trust.repository().map(Repository::root) != checkout.as_ref().map(Repository::root)
        {
            *trust = Trust::for_checkout(&request, &user, checkout.as_ref())?;
        }
        if let Some(request) = &mut pull_request {
            request.want_status(instructions.settings.output.status);
        }
        host.frontend.configure(&instructions.settings);
        let project_dir = checkout.as_ref().map_or(folder, |checkout| checkout.root().to_owned());
        Ok(Self { env: launch.env.clone(), instructions, checkout, pull_request, project_dir })
    }

    pub fn settings(&self) -> &Settings {
        &self.instructions.settings
    }

    /// Which version of the project's files is trusted to configure the review.
    pub fn trust(&self) -> &Trust {
        &self.instructions.project.trust
    }

    pub fn runbook(&self) -> Runbook {
        Runbook::named(&self.settings().runbook)
    }

    /// The repository's root, or the project's folder where it is in none.
    pub fn project_dir(&self) -> &Path {
        &self.project_dir
    }

    /// The user's own checkout. A pull request can be reviewed without one.
    pub fn checkout(&self) -> Option<&Repository> {
        self.checkout.as_ref()
    }

    pub fn pull_request(&self) -> Option<&PullRequest> {
        self.pull_request.as_ref()
    }

    /// The repository that holds the change.
    pub(crate) fn repository(&self) -> Result<&Repository> {
        let repository = self.pull_request().map(PullRequest::repository).or(self.checkout());
        repository.ok_or_else(|| {
            Failure::usage(format!("`{}` is not in a git repository", self.project_dir.display()))
                .hint("run junior inside one, name one with `--project-dir`, or pipe a diff to `junior run -`")
        })
    }
}

fn discover(folder: &Path, launch: &Launch, host: Host<'_>) -> Result<Option<Repository>> {
    require_project_folder(folder)?;
    Repository::discover_to_collect(folder, &launch.env, host.cancel)
}

pub(crate) fn require_project_folder(folder: &Path) -> Result<()> {
    if !folder.is_dir() {
        return Err(Failure::usage(format!(
            "the project folder `{}` does not exist",
            folder.display()
        ))
        .hint("check `--project-dir`, `PROJECT_DIR` and `CI_PROJECT_DIR`"));
    }
    Ok(())
}
