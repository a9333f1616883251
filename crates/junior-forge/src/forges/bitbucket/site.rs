//! The URLs, variables and tokens of Bitbucket Data Center.

use junior_base::Result;
use junior_http::Response;

use super::Bitbucket;
use crate::account::ForgeToken;
use crate::git_remote::GitRemote;
use crate::profile::{ForgeProfile, Variable};
use crate::site::{ForgeSite, Named, RequestRef, SiteInputs};
use crate::thread::CommentId;
use crate::urls::in_folder;
use crate::wrapper::MarkerWrapper;

#[rustfmt::skip]
mod setting {
    use crate::settings::ForgeSetting as Setting;
    use crate::settings::SettingRole::{Name, Number, Server, Token};

    pub(super) const TOKEN: Setting = Setting::new("output.bitbucket_token", Token, &["BITBUCKET_TOKEN"], "The token for Bitbucket Data Center");
    pub(super) const SERVER: Setting = Setting::new("output.bitbucket_url", Server, &["BITBUCKET_URL"], "Bitbucket's address");
    pub(super) const PROJECT: Setting = Setting::new("output.bitbucket_project", Name, &["BITBUCKET_PROJECT"], "The project's key");
    pub(super) const REPOSITORY: Setting = Setting::new("output.bitbucket_repo", Name, &["BITBUCKET_REPO"], "The repository's slug");
    pub(super) const NUMBER: Setting = Setting::new("output.bitbucket_pr_id", Number, &["BITBUCKET_PR_ID"], "The pull request's number");
}
use setting::{NUMBER, PROJECT, REPOSITORY, SERVER, TOKEN};

static PROFILE: ForgeProfile = ForgeProfile {
    name: "Bitbucket",
    runbook: "bitbucket_pr_review",
    runbook_help: "Review a Bitbucket Data Center pull request",
    settings: &[TOKEN, SERVER, PROJECT, REPOSITORY, NUMBER],
    token: &TOKEN,
    server: &SERVER,
    variables: &[
        Variable::required(
            "BITBUCKET_TOKEN",
            "an HTTP access token that may write to the repository",
        ),
        Variable::required("BITBUCKET_URL", "the server"),
        Variable::optional(
            "BITBUCKET_PROJECT",
            "the project's key, unless `origin` or `--pr` tells",
        ),
        Variable::optional(
            "BITBUCKET_REPO",
            "the repository's slug, unless `origin` or `--pr` tells",
        ),
        Variable::optional(
            "BITBUCKET_PR_ID",
            "the pull request's number, outside Jenkins and without `--pr`",
        ),
    ],
    permissions: "write permission on the repository",
    renewal: "make a new one",
    public_server: None,
    host_aliases: &[],
    host_signs: &["bitbucket"],
    url_keyword: "pull-requests",
    number_sign: '#',
    max_comment_bytes: 32_767,
    max_batch: 1,
    max_burst: usize::MAX,
    marker_wrapper: MarkerWrapper::LinkDefinition,
    headers: &[],
    standard_status,
};

impl ForgeSite for Bitbucket {
    fn profile(&self) -> &'static ForgeProfile {
        &PROFILE
    }

    fn thread_anchor(&self, id: &CommentId) -> String {
        format!("/overview?commentId={id}")
    }

    fn token(&self, given: SiteInputs, _: &str) -> Option<ForgeToken> {
        given.token(&PROFILE)
    }

    fn api(&self, _: SiteInputs, server: &str) -> String {
        format!("{server}/rest/api/latest")
    }

    /// Also accepts a personal repository, whose project is called `~name`.
    fn split_url(&self, origin: &str, path: &[&str], _: &str) -> Option<(String, String)> {
        let (folder, project) = match path {
            [folder @ .., "projects", key, "repos", name] => (folder, format!("{key}/{name}")),
            [folder @ .., "users", user, "repos", name] => (folder, format!("~{user}/{name}")),
            _ => return None,
        };
        Some((in_folder(origin, folder), project))
    }

    fn page_url(&self, at: RequestRef) -> String {
        let (key, name) = at.owner_and_name();
        let (kind, owner) = key.strip_prefix('~').map_or(("projects", key), |user| ("users", user));
        format!("{}/{kind}/{owner}/repos/{name}/pull-requests/{}", at.server, at.number)
    }

    fn git_url(&self, at: RequestRef) -> String {
        format!("{}/scm/{}.git", at.server, at.project)
    }

    fn project_of(&self, remote: &GitRemote, server: &str) -> Option<String> {
        let folder = if remote.is_http() { "scm/" } else { "" };
        remote.path_on(server)?.strip_prefix(folder).map(str::to_owned)
    }

    fn likely_server(&self, remote: &GitRemote) -> String {
        match &remote.segments()[..] {
            [folder @ .., "scm", _, _] if remote.is_http() => {
                in_folder(&remote.web_origin(), folder)
            }
            _ => remote.web_origin(),
        }
    }

    fn has_own_shape(&self, remote: &GitRemote) -> bool {
        matches!(remote.segments()[..], [.., "scm", _, _])
    }

    /// Bitbucket Data Center has no CI of its own, so a run counts as a CI job if the server and
    /// the pull request's number are both set.
    fn is_ci(&self, given: SiteInputs) -> bool {
        given.settings.number(NUMBER.key).is_some() && given.settings.text(SERVER.key).is_some()
    }

    fn named_project(&self, given: SiteInputs) -> Result<Named<String>> {
        let both = given.settings.text(PROJECT.key).zip(given.settings.text(REPOSITORY.key));
        let project = both.map(|(key, name)| format!("{key}/{name}"));
        Ok(project.ok_or("`BITBUCKET_PROJECT`, `BITBUCKET_REPO`"))
    }

    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>> {
        Ok(given.settings.number(NUMBER.key).ok_or("`BITBUCKET_PR_ID`"))
    }
}

/// Treats 401 as 403 if the user is signed in, because Bitbucket uses 401 for a missing permission.
fn standard_status(response: &Response) -> u16 {
    let is_known = response.header("x-ausername").is_some();
    if response.status == 401 && is_known { 403 } else { response.status }
}
