//! GitHub's URLs, variables and tokens.

use junior_base::{Environment, Failure, Result};
use junior_http::Response;

use super::GitHub;
use super::actions::{self, is_gitea_actions};
use crate::account::ForgeToken;
use crate::error::is_quota_spent;
use crate::job_summary::JobSummary;
use crate::profile::{ForgeProfile, Variable};
use crate::site::{ForgeSite, Named, SiteInputs, read_server};
use crate::thread::CommentId;
use crate::urls::parse_number;
use crate::wrapper::MarkerWrapper;

#[rustfmt::skip]
mod setting {
    use crate::settings::ForgeSetting as Setting;
    use crate::settings::SettingRole::{File, Name, Number, Server, StartCommit, Token};

    pub(super) const TOKEN: Setting = Setting::new("output.github_token", Token, &["GITHUB_TOKEN", "GH_TOKEN"], "The token for GitHub");
    pub(super) const API: Setting = Setting::new("output.github_api_url", Server, &["GITHUB_API_URL"], "The API's address on GitHub Enterprise, such as `https://HOST/api/v3`");
    pub(super) const REPOSITORY: Setting = Setting::new("output.github_repository", Name, &["GITHUB_REPOSITORY"], "The repository, as `owner/name`");
    pub(super) const NUMBER: Setting = Setting::new("output.github_event_number", Number, &["GITHUB_EVENT_NUMBER"], "The pull request's number");
    pub(super) const BEFORE: Setting = Setting::new("output.github_event_before", StartCommit, &["GITHUB_EVENT_BEFORE"], "The branch's last commit before the push");
    pub(super) const EVENT: Setting = Setting::new("output.github_event_path", File, &["GITHUB_EVENT_PATH"], "The file that holds the workflow's event");
}
use setting::{API, BEFORE, EVENT, NUMBER, REPOSITORY, TOKEN};

pub(in crate::forges) const REPOSITORY_VARIABLE: Variable =
    Variable::optional("GITHUB_REPOSITORY", "`owner/name`; Actions sets it");
pub(in crate::forges) const NUMBER_VARIABLE: Variable = Variable::optional(
    "GITHUB_EVENT_NUMBER",
    "the pull request's number, outside Actions and without `--pr`",
);

static PROFILE: ForgeProfile = ForgeProfile {
    name: "GitHub",
    runbook: "github_pr_review",
    runbook_help: "Review a GitHub pull request",
    settings: &[TOKEN, API, REPOSITORY, NUMBER, BEFORE, EVENT],
    token: &TOKEN,
    server: &API,
    variables: &[
        Variable::required(
            "GITHUB_TOKEN",
            "a token with `contents: read` and `pull-requests: write`",
        ),
        Variable::optional("GITHUB_API_URL", "the API of a GitHub Enterprise; Actions sets it"),
        REPOSITORY_VARIABLE,
        NUMBER_VARIABLE,
        Variable::optional("GITHUB_EVENT_BEFORE", "review only what was pushed after this commit"),
    ],
    permissions: "`contents: read` and `pull-requests: write`",
    renewal: "make a new one",
    public_server: Some("https://github.com"),
    host_aliases: &["www.github.com", "ssh.github.com"],
    host_signs: &["github", ".ghe.com"],
    url_keyword: "pull",
    number_sign: '#',
    max_comment_bytes: 65_536,
    max_batch: usize::MAX,
    // GitHub allows 80 writes a minute.
    max_burst: 20,
    marker_wrapper: MarkerWrapper::HtmlComment,
    headers: &[],
    standard_status,
};

impl ForgeSite for GitHub {
    fn profile(&self) -> &'static ForgeProfile {
        &PROFILE
    }

    fn thread_anchor(&self, id: &CommentId) -> String {
        format!("#discussion_r{id}")
    }

    /// Derives the server's URL from the setting, which holds the API's URL.
    fn server(&self, given: SiteInputs) -> Result<Option<String>> {
        let api = given.settings.text(API.key).unwrap_or("https://api.github.com");
        Ok(Some(server_of(&read_server(api, &PROFILE)?)))
    }

    fn token(&self, given: SiteInputs, _: &str) -> Option<ForgeToken> {
        let token = actions_token(given).filter(|_| !is_gitea_actions(given.env))?;
        Some(token.git_user("x-access-token"))
    }

    fn api(&self, given: SiteInputs, server: &str) -> String {
        let named = given.settings.text(API.key).and_then(|api| read_server(api, &PROFILE).ok());
        named.filter(|api| server_of(api) == server).unwrap_or_else(|| {
            match server.strip_prefix("https://") {
                Some(host) if is_hosted(host) => format!("https://api.{host}"),
                _ => format!("{server}/api/v3"),
            }
        })
    }

    fn server_setting(&self, given: SiteInputs, server: &str) -> String {
        self.api(given, server)
    }

    fn split_url(&self, origin: &str, path: &[&str], _: &str) -> Option<(String, String)> {
        Some((origin.into(), path.join("/")))
    }

    fn is_ci(&self, given: SiteInputs) -> bool {
        given.env.get("GITHUB_ACTIONS").is_some() && !is_gitea_actions(given.env)
    }

    fn named_project(&self, given: SiteInputs) -> Result<Named<String>> {
        if is_gitea_actions(given.env) {
            return Err(Failure::usage("`github_pr_review` cannot run in Gitea Actions")
                .hint("use `--runbook gitea_pr_review`"));
        }
        Ok(actions_project(given))
    }

    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>> {
        if let Some(number) = given.settings.number(NUMBER.key) {
            return Ok(Ok(number));
        }
        let in_event = given.settings.path(EVENT.key).map(actions::event_number).transpose()?;
        let in_ref = || {
            let rest = given.env.get("GITHUB_REF")?.strip_prefix("refs/pull/")?;
            parse_number(rest.split('/').next()?)
        };
        Ok(in_event.flatten().or_else(in_ref).ok_or("`GITHUB_EVENT_NUMBER`"))
    }

    fn job_summary(&self, env: &Environment) -> Option<JobSummary> {
        actions::job_summary(env)
    }
}

/// `GITHUB_TOKEN`, whichever forge's runner has set it.
pub(in crate::forges) fn actions_token(given: SiteInputs) -> Option<ForgeToken> {
    given.token(&PROFILE)
}

/// `GITHUB_REPOSITORY`, whichever forge's runner has set it.
pub(in crate::forges) fn actions_project(given: SiteInputs) -> Named<String> {
    given.settings.text(REPOSITORY.key).map(str::to_owned).ok_or("`GITHUB_REPOSITORY`")
}

/// Treats a 403 as 429 if its headers show that GitHub is reporting a rate limit.
fn standard_status(response: &Response) -> u16 {
    let is_limit = response.header("retry-after").is_some() || is_quota_spent(response);
    if response.status == 403 && is_limit { 429 } else { response.status }
}

fn server_of(api: &str) -> String {
    match api.strip_prefix("https://api.") {
        Some(host) if is_hosted(host) => format!("https://{host}"),
        _ => api.strip_suffix("/api/v3").unwrap_or(api).to_owned(),
    }
}

/// Whether `host` is hosted by GitHub. Such a host has its API at `api.HOST`, whereas an Enterprise
/// Server has it under `/api/v3`.
fn is_hosted(host: &str) -> bool {
    host == "github.com" || host.ends_with(".ghe.com")
}
