//! Gitea's URLs, variables and tokens. Its Actions runner sets the variables that GitHub's does.

use junior_base::Result;

use super::Gitea;
use crate::account::ForgeToken;
use crate::forges::github::GitHub;
use crate::forges::github::actions::is_gitea_actions;
use crate::forges::github::site::{
    NUMBER_VARIABLE, REPOSITORY_VARIABLE, actions_project, actions_token,
};
use crate::git_remote::GitRemote;
use crate::profile::{ForgeProfile, Variable};
use crate::site::{ForgeSite, Named, SiteInputs, read_server};
use crate::thread::CommentId;
use crate::urls::{in_folder, is_server};
use crate::wrapper::MarkerWrapper;

#[rustfmt::skip]
mod setting {
    use crate::settings::ForgeSetting as Setting;
    use crate::settings::SettingRole::{Server, Token};

    pub(super) const TOKEN: Setting = Setting::new("output.gitea_token", Token, &["GITEA_TOKEN"], "The token for Gitea or Forgejo");
    pub(super) const SERVER: Setting = Setting::new("output.gitea_server_url", Server, &["GITEA_SERVER_URL"], "Gitea's address");
}
use setting::{SERVER, TOKEN};

static PROFILE: ForgeProfile = ForgeProfile {
    name: "Gitea",
    runbook: "gitea_pr_review",
    runbook_help: "Review a Gitea or Forgejo pull request",
    settings: &[TOKEN, SERVER],
    token: &TOKEN,
    server: &SERVER,
    variables: &[
        Variable::required(
            "GITEA_TOKEN",
            "a token with `write:repository`, `write:issue` and `read:user`",
        ),
        Variable::optional("GITEA_SERVER_URL", "the server; needed outside Gitea Actions"),
        REPOSITORY_VARIABLE,
        NUMBER_VARIABLE,
    ],
    permissions: "the scopes `write:repository`, `write:issue` and `read:user`",
    renewal: "make a new one",
    public_server: None,
    host_aliases: &[],
    host_signs: &["gitea", "forgejo", "codeberg.org"],
    url_keyword: "pulls",
    number_sign: '#',
    max_comment_bytes: 1_000_000,
    max_batch: usize::MAX,
    max_burst: usize::MAX,
    marker_wrapper: MarkerWrapper::HtmlComment,
    headers: &[],
    standard_status: |response| response.status,
};

impl ForgeSite for Gitea {
    fn profile(&self) -> &'static ForgeProfile {
        &PROFILE
    }

    fn thread_anchor(&self, id: &CommentId) -> String {
        format!("#issuecomment-{id}")
    }

    fn server(&self, given: SiteInputs) -> Result<Option<String>> {
        let named = given.settings.text(SERVER.key).or(runners_server(given));
        named.map(|url| read_server(url, &PROFILE)).transpose()
    }

    /// The user's token, or else the CI job's token if `server` is the server that runs the job.
    fn token(&self, given: SiteInputs, server: &str) -> Option<ForgeToken> {
        let is_jobs_server = runners_server(given).is_some_and(|url| is_server(url, server));
        let token = given.token(&PROFILE).or(actions_token(given).filter(|_| is_jobs_server))?;
        Some(token.in_header("authorization", "token ").git_user("oauth2"))
    }

    fn api(&self, _: SiteInputs, server: &str) -> String {
        format!("{server}/api/v1")
    }

    fn split_url(&self, origin: &str, path: &[&str], _: &str) -> Option<(String, String)> {
        let [folder @ .., owner, name] = path else { return None };
        Some((in_folder(origin, folder), format!("{owner}/{name}")))
    }

    fn likely_server(&self, remote: &GitRemote) -> String {
        match &remote.segments()[..] {
            [folder @ .., _, _] if remote.is_http() => in_folder(&remote.web_origin(), folder),
            _ => remote.web_origin(),
        }
    }

    fn is_ci(&self, given: SiteInputs) -> bool {
        is_gitea_actions(given.env)
    }

    fn named_project(&self, given: SiteInputs) -> Result<Named<String>> {
        Ok(actions_project(given))
    }

    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>> {
        GitHub.named_number(given)
    }
}

fn runners_server(given: SiteInputs<'_>) -> Option<&str> {
    given.env.get("GITHUB_SERVER_URL").filter(|_| is_gitea_actions(given.env))
}
