//! The state of one running server, which its routes and jobs share.

use junior_base::{Cancel, Failure, Result};
use junior_engine::{Launch, Runbook, harnesses, instructions};
use junior_forge::{Address, ForgeKind, WebhookSource};
use junior_http::Url;
use junior_review::mask::{KnownSecrets, mask};
use junior_settings::Settings;
use tokio::sync::Semaphore;

use crate::database::Database;
use crate::github_app::GitHubApp;
use crate::mirrors::MirrorCache;
use crate::options::{DatabaseLocation, ServerOptions};
use crate::random_id;

/// The harnesses that the server may use, because their model reads files only through junior. An
/// agent CLI reads files itself, so a repository's prompt could make it read the server's files.
const CONFINED_HARNESSES: [&str; 3] = ["api", "local", "command"];

/// Settings that are forced for every job. An empty value unsets its key.
const FIXED_SETTINGS: [(&str, &str); 8] = [
    ("confine_project", "true"),
    ("llm.allow_commands", "false"),
    ("output.publish", "true"),
    ("output.record", "false"),
    ("output.github_event_before", ""),
    ("context.base_sha", ""),
    ("context.input_text", ""),
    ("context.mirror_dir", ""),
];

/// The defaults that differ from those of `junior run`.
const DEFAULT_SETTINGS: [(&str, &str); 2] =
    [("llm.harness", "api"), ("context.incremental", "true")];

/// One running server: its options, database, mirrors and forges.
pub(crate) struct Instance {
    /// A random id, which is new at each start.
    pub id: String,
    pub options: ServerOptions,
    /// The operator's settings, without any repository's own.
    pub settings: Settings,
    pub database: Database,
    pub mirrors: MirrorCache,
    /// The forges that have a server and a way to sign in.
    pub sources: Vec<WebhookSource>,
    /// A permit for each job that may run.
    pub slots: Semaphore,
    /// Raised by SIGTERM. No job starts after it.
    pub stopping: Cancel,
    /// Raised to cancel the jobs that are still running when the time to stop runs out.
    pub halt: Cancel,
    launch: Launch,
    github_app: Option<GitHubApp>,
    secrets: KnownSecrets,
}

impl Instance {
    /// Checks the settings, and opens the database.
    pub(crate) async fn open(
        launch: Launch,
        options: ServerOptions,
        stopping: Cancel,
    ) -> Result<Self> {
        let server_env = launch.env.clone();
        let launch = confined(launch, &options)?;
        let settings = instructions::early(&launch)?;
        ensure_confined(&settings)?;
        let (mut sources, mut github_app) = (Vec::new(), None);
        for forge in ForgeKind::ALL {
            let Some(source) = WebhookSource::of(forge, &settings.forge, &launch.env)? else {
                continue;
            };
            if forge == ForgeKind::GitHub {
                github_app = GitHubApp::configured(&server_env, &launch.cwd, &source.api)?;
            }
            if source.has_token || (forge == ForgeKind::GitHub && github_app.is_some()) {
                sources.push(source);
            }
        }
        let database_url = match &options.database {
            DatabaseLocation::Postgres(url) => Url::parse(url.expose()).ok(),
            DatabaseLocation::Sqlite(_) => None,
        };
        let mut secrets = settings.credentials();
        secrets.push(options.secret.expose());
        secrets.extend(database_url.as_ref().and_then(Url::password));
        let secrets = KnownSecrets::new(&secrets, []);
        Ok(Self {
            id: random_id()?,
            database: Database::open(&options.database).await?,
            mirrors: MirrorCache::new(options.data_dir.join("mirrors"), options.mirror_bytes)?,
            slots: Semaphore::new(options.jobs as usize),
            halt: Cancel::new(),
            options,
            settings,
            sources,
            stopping,
            launch,
            github_app,
            secrets,
        })
    }

    pub(crate) fn source(&self, forge: ForgeKind) -> Option<&WebhookSource> {
        self.sources.iter().find(|source| source.forge == forge)
    }

    /// Whether the server, as it is now configured, works for this pull request.
    pub(crate) fn serves(&self, address: &Address) -> bool {
        self.source(address.forge).is_some_and(|source| source.server == address.server)
            && self.options.repositories.allows(address)
    }

    /// The `Launch` for a job on this pull request. With a GitHub App, it includes a token for that
    /// repository.
    pub(crate) fn launch_for(&self, address: &Address, cancel: &Cancel) -> Result<Launch> {
        let mut launch = Launch { pull_request: Some(address.url()), ..self.launch.clone() };
        if let Some(app) = self.github_app.as_ref().filter(|_| address.forge == ForgeKind::GitHub) {
            let token = app.token_for(&address.project, cancel)?;
            launch.overrides.set("output.github_token", token.expose())?;
        }
        Ok(launch)
    }

    /// `text` without the server's credentials, or anything else that looks like a secret.
    pub(crate) fn mask(&self, text: &str) -> String {
        mask(&self.secrets.hide(text)).into_owned()
    }
}

/// The launch that all jobs start from. Its project is an empty folder, so it has no checkout.
fn confined(mut launch: Launch, options: &ServerOptions) -> Result<Launch> {
    let empty = options.data_dir.join("empty");
    let mut folders = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut folders, 0o700);
    folders.recursive(true).create(&empty).map_err(|cause| {
        Failure::io("make", &empty, &cause).hint("name a folder to write in with `--data-dir`")
    })?;
    launch.overrides.set("context.project_dir", &empty.to_string_lossy())?;
    for (key, value) in FIXED_SETTINGS {
        launch.overrides.set(key, value)?;
    }
    for (key, value) in DEFAULT_SETTINGS {
        launch.overrides.set_default(key, value)?;
    }
    let env = launch.env.without(ServerOptions::owns_variable);
    Ok(Launch { env: env.with("GIT_CEILING_DIRECTORIES", &options.data_dir), ..launch })
}

fn ensure_confined(settings: &Settings) -> Result<()> {
    ensure_confined_harness(harnesses::canonical(
        settings.llm.harness.as_deref().unwrap_or("api"),
    )?)?;
    if Runbook::named(&settings.runbook) != Runbook::Review {
        let runbook = &settings.runbook;
        return Err(Failure::usage(format!(
            "the server runs the standard review, not `{runbook}`"
        ))
        .hint("leave `runbook` unset"));
    }
    Ok(())
}

pub(crate) fn ensure_confined_harness(harness: &str) -> Result<()> {
    if !CONFINED_HARNESSES.contains(&harness) {
        return Err(Failure::usage(format!(
            "the server cannot use `{harness}`, whose agent could be talked into reading its files"
        ))
        .hint("pass `--harness api`, `local` or `command`"));
    }
    Ok(())
}
