//! The URLs, variables and tokens of Bitbucket Cloud.

use junior_base::Result;

use super::BitbucketCloud;
use crate::account::ForgeToken;
use crate::profile::{ForgeProfile, Variable};
use crate::site::{ForgeSite, Named, SiteInputs};
use crate::thread::CommentId;
use crate::urls::parse_number;
use crate::wrapper::MarkerWrapper;

#[rustfmt::skip]
mod setting {
    use crate::settings::ForgeSetting as Setting;
    use crate::settings::SettingRole::{Name, Server, Token};

    pub(super) const TOKEN: Setting = Setting::new("output.bitbucket_cloud_token", Token, &["BITBUCKET_CLOUD_TOKEN"], "The token for Bitbucket Cloud");
    pub(super) const EMAIL: Setting = Setting::new("output.bitbucket_cloud_email", Name, &["BITBUCKET_CLOUD_EMAIL"], "The account's email address, if the token is a person's API token");
    pub(super) const SERVER: Setting = Setting::new("output.bitbucket_cloud_url", Server, &["BITBUCKET_CLOUD_URL"], "The address of a gateway to use instead of bitbucket.org");
}
use setting::{EMAIL, SERVER, TOKEN};

const PUBLIC: &str = "https://bitbucket.org";

static PROFILE: ForgeProfile = ForgeProfile {
    name: "Bitbucket Cloud",
    runbook: "bitbucket_cloud_pr_review",
    runbook_help: "Review a Bitbucket Cloud pull request",
    settings: &[TOKEN, EMAIL, SERVER],
    token: &TOKEN,
    server: &SERVER,
    variables: &[
        Variable::required("BITBUCKET_CLOUD_TOKEN", "an access token, or a person's API token"),
        Variable::optional(
            "BITBUCKET_CLOUD_EMAIL",
            "that person's address; not for an access token",
        ),
        Variable::optional("BITBUCKET_WORKSPACE", "the workspace; Pipelines sets it"),
        Variable::optional("BITBUCKET_REPO_SLUG", "the repository; Pipelines sets it"),
        Variable::optional("BITBUCKET_PR_ID", "the pull request's number; Pipelines sets it"),
    ],
    permissions: "read access to repositories, and write access to pull requests",
    renewal: "rotate it; a person's API token also needs `BITBUCKET_CLOUD_EMAIL`",
    public_server: Some(PUBLIC),
    // Pipelines gives its clone an `http://bitbucket.org` remote.
    host_aliases: &["bitbucket.org", "www.bitbucket.org", "altssh.bitbucket.org"],
    host_signs: &[],
    url_keyword: "pull-requests",
    number_sign: '#',
    // No limit is documented. Other review tools stay below this one.
    max_comment_bytes: 31_000,
    max_batch: 1,
    max_burst: usize::MAX,
    marker_wrapper: MarkerWrapper::LinkDefinition,
    headers: &[],
    standard_status: |response| response.status,
};

impl ForgeSite for BitbucketCloud {
    fn profile(&self) -> &'static ForgeProfile {
        &PROFILE
    }

    /// Sends a person's API token as a password, and an access token as a bearer token, because the
    /// API refuses an access token as a password.
    fn token(&self, given: SiteInputs, _: &str) -> Option<ForgeToken> {
        let token = given.token(&PROFILE)?;
        Some(match given.settings.text(EMAIL.key) {
            Some(email) => token.api_user(email).git_user("x-bitbucket-api-token-auth"),
            None => token.git_user("x-token-auth"),
        })
    }

    fn api(&self, _: SiteInputs, server: &str) -> String {
        if server == PUBLIC {
            "https://api.bitbucket.org/2.0".into()
        } else {
            format!("{server}/api/2.0")
        }
    }

    fn split_url(&self, origin: &str, path: &[&str], _: &str) -> Option<(String, String)> {
        Some((origin.into(), path.join("/")))
    }

    fn thread_anchor(&self, id: &CommentId) -> String {
        format!("#comment-{id}")
    }

    fn is_ci(&self, given: SiteInputs) -> bool {
        given.env.get("BITBUCKET_BUILD_NUMBER").and(given.env.get("BITBUCKET_WORKSPACE")).is_some()
    }

    fn named_project(&self, SiteInputs { env, .. }: SiteInputs) -> Result<Named<String>> {
        let both = env.get("BITBUCKET_WORKSPACE").zip(env.get("BITBUCKET_REPO_SLUG"));
        let project = both.map(|(workspace, name)| format!("{workspace}/{name}"));
        Ok(project.ok_or("`BITBUCKET_WORKSPACE`, `BITBUCKET_REPO_SLUG`"))
    }

    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>> {
        Ok(given.env.get("BITBUCKET_PR_ID").and_then(parse_number).ok_or("`BITBUCKET_PR_ID`"))
    }
}
