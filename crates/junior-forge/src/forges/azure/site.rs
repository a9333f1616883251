//! The URLs, variables and tokens of Azure DevOps.
//!
//! The server is only an origin, with no path. The project is `collection/project/repository`, not
//! percent-encoded. The collection is the organization or, on Azure DevOps Server, a path such as
//! `tfs/Main`.

use junior_base::{Result, Secret};
use junior_http::Response;

use super::Azure;
use crate::account::ForgeToken;
use crate::git_remote::GitRemote;
use crate::profile::{ForgeProfile, Variable};
use crate::site::{ForgeSite, Named, RequestRef, SiteInputs, read_server};
use crate::thread::CommentId;
use crate::urls::{decoded, encoded, origin, parse_number, web_url};
use crate::wrapper::MarkerWrapper;

#[rustfmt::skip]
mod setting {
    use crate::settings::ForgeSetting as Setting;
    use crate::settings::SettingRole::{Server, Token};

    pub(super) const TOKEN: Setting = Setting::new("output.azure_devops_token", Token, &["AZURE_DEVOPS_TOKEN", "AZURE_DEVOPS_EXT_PAT"], "The token for Azure DevOps");
    pub(super) const SERVER: Setting = Setting::new("output.azure_devops_url", Server, &["AZURE_DEVOPS_URL", "SYSTEM_COLLECTIONURI"], "The address of the organization or collection");
}
use setting::{SERVER, TOKEN};

const PUBLIC: &str = "https://dev.azure.com";
const JOB_TOKEN: &str = "SYSTEM_ACCESSTOKEN";

static PROFILE: ForgeProfile = ForgeProfile {
    name: "Azure DevOps",
    runbook: "azure_pr_review",
    runbook_help: "Review an Azure DevOps pull request",
    settings: &[TOKEN, SERVER],
    token: &TOKEN,
    server: &SERVER,
    variables: &[
        Variable::required(
            "AZURE_DEVOPS_TOKEN",
            "a personal access token, or `$(System.AccessToken)`",
        ),
        Variable::optional("AZURE_DEVOPS_URL", "the organization or collection; Pipelines sets it"),
        Variable::optional("BUILD_REPOSITORY_URI", "the repository; Pipelines sets it"),
        Variable::optional(
            "SYSTEM_PULLREQUEST_PULLREQUESTID",
            "the pull request's number; Pipelines sets it",
        ),
    ],
    permissions: "`Code: read` and `Pull request threads: read and write`, for an account that may \
                  contribute to pull requests",
    renewal: "make a new one",
    public_server: Some(PUBLIC),
    host_aliases: &[],
    host_signs: &[],
    url_keyword: "pullrequest",
    number_sign: '!',
    max_comment_bytes: 150_000,
    max_batch: 1,
    max_burst: usize::MAX,
    marker_wrapper: MarkerWrapper::HtmlComment,
    // Without this, a bad token is answered with a sign-in page.
    headers: &[("x-tfs-fedauthredirect", "Suppress")],
    standard_status,
};

impl ForgeSite for Azure {
    fn profile(&self) -> &'static ForgeProfile {
        &PROFILE
    }

    fn thread_anchor(&self, id: &CommentId) -> String {
        format!("?discussionId={id}")
    }

    fn server(&self, given: SiteInputs) -> Result<Option<String>> {
        let url = read_server(given.settings.text(SERVER.key).unwrap_or(PUBLIC), &PROFILE)?;
        Ok(split_collection(&url).map(|(server, _)| server))
    }

    /// The user's token, or else the CI job's token if `server` is the server that runs the job.
    fn token(&self, given: SiteInputs, server: &str) -> Option<ForgeToken> {
        let jobs = given.env.get("SYSTEM_COLLECTIONURI").and_then(split_collection);
        let job = given.env.get(JOB_TOKEN).filter(|_| jobs.is_some_and(|(it, _)| it == server));
        let job = job.map(|secret| ForgeToken::bearer(&Secret::new(secret), JOB_TOKEN));
        // Pipelines leaves `$(name)` as it is where no such variable is defined.
        let is_set = |token: &ForgeToken| !token.secret.expose().starts_with("$(");
        let token = given.token(&PROFILE).filter(is_set).or(job.filter(is_set))?;
        // Job tokens and Entra tokens are JWTs, and are sent as bearer tokens. A personal access
        // token has no dot, and is sent as a password.
        let is_jwt = token.secret.expose().contains('.');
        Some(if is_jwt { token } else { token.api_user("").git_user("") })
    }

    /// The URL of the configured collection if that is on `server`, and otherwise `server` itself.
    fn api(&self, given: SiteInputs, server: &str) -> String {
        let named = given.settings.text(SERVER.key).and_then(split_collection);
        let collection = named.filter(|(own, _)| own == server).map(|(_, path)| path);
        url_of(server, &collection.unwrap_or_default())
    }

    fn project_api(&self, _: SiteInputs, server: &str, project: &str) -> String {
        url_of(server, split_project(project)[0])
    }

    fn split_url(&self, origin: &str, path: &[&str], _: &str) -> Option<(String, String)> {
        let [before @ .., "_git", name] = path else { return None };
        let (server, mut parts) = without_old_host(origin, before);
        // The URL may omit the project if the repository has the same name.
        let is_in_tfs = server != PUBLIC && parts.first().is_some_and(|first| first == "tfs");
        if parts.len() == 1 + usize::from(is_in_tfs) {
            parts.push(decoded(name));
        }
        parts.push(decoded(name));
        parts.iter().all(|part| !part.contains('/')).then(|| (server, parts.join("/")))
    }

    fn is_project(&self, project: &str) -> bool {
        let is_name = |part: &str| {
            !matches!(part, "" | "." | ".." | "_git")
                && junior_base::text::is_printable(part)
                && !part.contains(char::is_control)
        };
        project.split('/').count() >= 3 && project.split('/').all(is_name)
    }

    fn page_url(&self, at: RequestRef) -> String {
        format!("{}/pullrequest/{}", self.git_url(at), at.number)
    }

    fn git_url(&self, at: RequestRef) -> String {
        let (project, name) = at.owner_and_name();
        format!("{}/_git/{}", url_of(at.server, project), encoded(name))
    }

    fn project_of(&self, remote: &GitRemote, server: &str) -> Option<String> {
        let (own, project) = match remote.segments()[..] {
            ["v3", organization, project, name]
                if matches!(&*remote.host, "ssh.dev.azure.com" | "vs-ssh.visualstudio.com") =>
            {
                self.split_url(PUBLIC, &[organization, project, "_git", name], "")?
            }
            ref path => self.split_url(&remote.web_origin(), path, "")?,
        };
        let is_there = own == server || (!remote.is_http() && remote.path_on(server).is_some());
        is_there.then_some(project)
    }

    fn has_own_shape(&self, remote: &GitRemote) -> bool {
        matches!(remote.segments()[..], [.., "_git", _])
    }

    /// Checks the repository's provider, because Azure Pipelines also builds for other forges.
    fn is_ci(&self, given: SiteInputs) -> bool {
        given.env.get("BUILD_REPOSITORY_PROVIDER") == Some("TfsGit")
    }

    /// Prefers the repository's URL to the name variables, because the pipeline may belong to
    /// another project than the repository.
    fn named_project(&self, given: SiteInputs) -> Result<Named<String>> {
        let (env, server) = (given.env, self.server(given)?.unwrap_or_default());
        let by_address =
            || self.project_of(&GitRemote::parse(env.get("BUILD_REPOSITORY_URI")?)?, &server);
        let by_names = || {
            let (_, collection) = split_collection(given.settings.text(SERVER.key)?)?;
            let (project, name) =
                env.get("SYSTEM_TEAMPROJECT").zip(env.get("BUILD_REPOSITORY_NAME"))?;
            Some(format!("{collection}/{project}/{name}"))
        };
        Ok(by_address().or_else(by_names).ok_or("`BUILD_REPOSITORY_URI`"))
    }

    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>> {
        let is_own = given.env.get("BUILD_REPOSITORY_PROVIDER").is_none() || self.is_ci(given);
        let number = given.env.get("SYSTEM_PULLREQUEST_PULLREQUESTID").filter(|_| is_own);
        Ok(number.and_then(parse_number).ok_or("`SYSTEM_PULLREQUEST_PULLREQUESTID`"))
    }
}

/// The collection that the server's setting names, if it names one.
pub(super) fn configured_collection(given: SiteInputs) -> Option<String> {
    let (_, collection) = split_collection(given.settings.text(SERVER.key)?)?;
    (!collection.is_empty()).then_some(collection)
}

/// Splits `project` into the collection, the project and the repository.
pub(super) fn split_project(project: &str) -> [&str; 3] {
    let (rest, repository) = project.rsplit_once('/').unwrap_or_default();
    let (collection, project) = rest.rsplit_once('/').unwrap_or_default();
    [collection, project, repository]
}

fn url_of(server: &str, path: &str) -> String {
    let parts = path.split('/').filter(|part| !part.is_empty());
    parts.fold(server.to_owned(), |url, part| format!("{url}/{}", encoded(part)))
}

/// Splits a collection's URL into the server and the collection.
fn split_collection(url: &str) -> Option<(String, String)> {
    let url = web_url(url).ok()?;
    let path: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
    let (server, parts) = without_old_host(&origin(&url), &path);
    Some((server, parts.join("/")))
}

/// Returns the server and the decoded path segments, with the older form
/// `ORGANIZATION.visualstudio.com` rewritten to `dev.azure.com/ORGANIZATION`.
fn without_old_host(origin: &str, path: &[&str]) -> (String, Vec<String>) {
    let old = origin.strip_prefix("https://").and_then(|it| it.strip_suffix(".visualstudio.com"));
    let path = old.and_then(|_| path.strip_prefix(&["DefaultCollection"])).unwrap_or(path);
    let parts = old.iter().chain(path).map(|part| decoded(part)).collect();
    (if old.is_some() { PUBLIC } else { origin }.into(), parts)
}

/// Treats status 203 as 401, because Azure DevOps sends its sign-in page with 203.
fn standard_status(response: &Response) -> u16 {
    if response.status == 203 { 401 } else { response.status }
}
