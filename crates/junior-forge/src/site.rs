//! How a forge is found and signed in to: its URLs, its variables and its tokens. Nothing here
//! sends a request.

use junior_base::{Environment, Failure, Result};

use crate::account::ForgeToken;
use crate::git_remote::GitRemote;
use crate::job_summary::JobSummary;
use crate::profile::ForgeProfile;
use crate::settings::ForgeSettings;
use crate::thread::CommentId;
use crate::urls::{is_plain_path, server_url, shown};

/// The part of a forge that sends no requests: its URLs, variables and tokens. The API calls are in
/// [`Forge`](crate::forge::Forge).
pub(crate) trait ForgeSite: Sync {
    fn profile(&self) -> &'static ForgeProfile;

    /// The one server that may get the token: the configured one, or else the public one.
    fn server(&self, given: SiteInputs) -> Result<Option<String>> {
        let profile = self.profile();
        let named = given.settings.text(profile.server.key).or(profile.public_server);
        named.map(|url| read_server(url, profile)).transpose()
    }

    /// The token for `server`. The caller checks that `server` is the configured one.
    fn token(&self, given: SiteInputs, server: &str) -> Option<ForgeToken>;

    /// The base URL of the REST API on `server`.
    fn api(&self, given: SiteInputs, server: &str) -> String;

    /// The base URL of the REST API for one project, on a forge where that depends on the project.
    fn project_api(&self, given: SiteInputs, server: &str, _project: &str) -> String {
        self.api(given, server)
    }

    /// The value that the server's setting needs for the token to go to `server`.
    fn server_setting(&self, _given: SiteInputs, server: &str) -> String {
        server.to_owned()
    }

    /// Divides the start of a pull request's URL, up to the keyword, into the server and the
    /// project. `configured` is the result of [`Self::server`], or empty.
    fn split_url(&self, origin: &str, path: &[&str], configured: &str) -> Option<(String, String)>;

    fn is_project(&self, project: &str) -> bool {
        is_plain_path(project) && project.split('/').count() == 2
    }

    /// The URL of the pull request's web page.
    fn page_url(&self, at: RequestRef) -> String {
        format!("{}/{}/{}/{}", at.server, at.project, self.profile().url_keyword, at.number)
    }

    /// The suffix to add to the pull request's URL to link to the inline thread with this id.
    fn thread_anchor(&self, id: &CommentId) -> String;

    fn git_url(&self, at: RequestRef) -> String {
        format!("{}/{}.git", at.server, at.project)
    }

    /// The project that `remote` points to, if it is on `server`.
    fn project_of(&self, remote: &GitRemote, server: &str) -> Option<String> {
        remote.path_on(server)
    }

    /// Guesses the server's URL from `remote`, for a host that no setting names.
    fn likely_server(&self, remote: &GitRemote) -> String {
        remote.web_origin()
    }

    /// Whether the path of `remote` has a shape that only this forge uses.
    fn has_own_shape(&self, _remote: &GitRemote) -> bool {
        false
    }

    /// Whether this run is a CI job for a repository on this forge.
    fn is_ci(&self, given: SiteInputs) -> bool;

    /// The project that the settings or a job's variables name.
    fn named_project(&self, given: SiteInputs) -> Result<Named<String>>;

    /// The pull request's number that the settings or a job's variables name.
    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>>;

    /// The CI job's summary page, if this run is a job that has one.
    fn job_summary(&self, _env: &Environment) -> Option<JobSummary> {
        None
    }
}

/// The settings and environment from which a forge works out its server, token and pull request.
#[derive(Clone, Copy)]
pub(crate) struct SiteInputs<'a> {
    pub(crate) settings: &'a ForgeSettings,
    pub(crate) env: &'a Environment,
}

/// A value read from variables. The error lists the variables to set, each in backticks.
pub(crate) type Named<T> = Result<T, &'static str>;

/// A borrowed address of a pull request, without the forge.
#[derive(Debug, Clone, Copy)]
pub(crate) struct RequestRef<'a> {
    pub(crate) server: &'a str,
    pub(crate) project: &'a str,
    pub(crate) number: u64,
}

impl<'a> RequestRef<'a> {
    /// Splits the project's path at its last slash.
    pub(crate) fn owner_and_name(self) -> (&'a str, &'a str) {
        self.project.rsplit_once('/').unwrap_or(("", self.project))
    }
}

impl SiteInputs<'_> {
    /// The token in the forge's own setting.
    pub(crate) fn token(self, profile: &ForgeProfile) -> Option<ForgeToken> {
        let secret = self.settings.secret(profile.token.key)?;
        Some(ForgeToken::bearer(secret, profile.token.variable()))
    }
}

/// Validates and normalises the URL in a forge's server setting.
pub(crate) fn read_server(url: &str, profile: &ForgeProfile) -> Result<String> {
    server_url(url).map_err(|why| {
        let variable = profile.server.variable();
        Failure::usage(format!("`{variable}` is `{}`, which is no server: {why}", shown(url)))
            .hint("write it as `https://host`")
    })
}
