//! GitLab's URLs, variables and tokens.

use junior_base::{Result, Secret};

use super::GitLab;
use crate::account::ForgeToken;
use crate::profile::{ForgeProfile, Variable};
use crate::site::{ForgeSite, Named, RequestRef, SiteInputs};
use crate::thread::CommentId;
use crate::urls::{decoded, in_folder, is_plain_path, is_server};
use crate::wrapper::MarkerWrapper;

#[rustfmt::skip]
mod setting {
    use crate::settings::ForgeSetting as Setting;
    use crate::settings::SettingRole::{BaseCommit, Commit, Name, Number, Server, Token};

    pub(super) const TOKEN: Setting = Setting::new("output.gitlab_token", Token, &["GITLAB_TOKEN"], "The token for GitLab");
    pub(super) const SERVER: Setting = Setting::new("output.ci_server_url", Server, &["CI_SERVER_URL"], "GitLab's address, if it is not gitlab.com");
    pub(super) const PROJECT: Setting = Setting::new("output.ci_project_id", Name, &["CI_PROJECT_ID"], "The GitLab project");
    pub(super) const NUMBER: Setting = Setting::new("output.ci_merge_request_iid", Number, &["CI_MERGE_REQUEST_IID"], "The merge request's number");
    pub(super) const BASE: Setting = Setting::new("output.ci_merge_request_diff_base_sha", BaseCommit, &["CI_MERGE_REQUEST_DIFF_BASE_SHA"], "The merge request's base");
    pub(super) const HEAD: Setting = Setting::new("output.ci_commit_sha", Commit, &["CI_COMMIT_SHA"], "The commit that the pipeline runs on");
    pub(super) const BEFORE: Setting = Setting::new("output.ci_commit_before_sha", BaseCommit, &["CI_COMMIT_BEFORE_SHA"], "The branch's last commit before the push");
}
use setting::{BASE, BEFORE, HEAD, NUMBER, PROJECT, SERVER, TOKEN};

const JOB_TOKEN: &str = "CI_JOB_TOKEN";

static PROFILE: ForgeProfile = ForgeProfile {
    name: "GitLab",
    runbook: "gitlab_pr_review",
    runbook_help: "Review a GitLab merge request",
    settings: &[TOKEN, SERVER, PROJECT, NUMBER, BASE, HEAD, BEFORE],
    token: &TOKEN,
    server: &SERVER,
    variables: &[
        Variable::required(
            "GITLAB_TOKEN",
            "a token with the `api` scope; the job's own cannot post",
        ),
        Variable::optional("CI_SERVER_URL", "the server, if not gitlab.com; GitLab CI sets it"),
        Variable::optional("CI_PROJECT_ID", "the project's number or path; GitLab CI sets it"),
        Variable::optional("CI_MERGE_REQUEST_IID", "the merge request's number; GitLab CI sets it"),
    ],
    permissions: "the `api` scope and at least the Reporter role",
    renewal: "rotate it, or make another for the same account; a new project token is a new \
              account, which posts every finding again",
    public_server: Some("https://gitlab.com"),
    host_aliases: &["altssh.gitlab.com"],
    host_signs: &["gitlab"],
    url_keyword: "merge_requests",
    number_sign: '!',
    max_comment_bytes: 1_000_000,
    max_batch: 1,
    max_burst: usize::MAX,
    marker_wrapper: MarkerWrapper::HtmlComment,
    headers: &[],
    standard_status: |response| response.status,
};

impl ForgeSite for GitLab {
    fn profile(&self) -> &'static ForgeProfile {
        &PROFILE
    }

    fn thread_anchor(&self, id: &CommentId) -> String {
        format!("#note_{id}")
    }

    /// The user's token, or else the CI job's token if `server` is the server that runs the job.
    fn token(&self, given: SiteInputs, server: &str) -> Option<ForgeToken> {
        let is_jobs_server =
            given.env.get("CI_SERVER_URL").is_some_and(|url| is_server(url, server));
        let job = given.env.get(JOB_TOKEN).filter(|_| is_jobs_server);
        let job = job.map(|secret| ForgeToken::bearer(&Secret::new(secret), JOB_TOKEN));
        let is_the_jobs =
            |own: &ForgeToken| job.as_ref().is_some_and(|job| job.secret == own.secret);
        match given.token(&PROFILE).filter(|own| !is_the_jobs(own)) {
            Some(own) => Some(own.in_header("private-token", "").git_user("oauth2")),
            None => Some(job?.in_header("job-token", "").git_user("gitlab-ci-token").anonymous()),
        }
    }

    fn api(&self, _: SiteInputs, server: &str) -> String {
        format!("{server}/api/v4")
    }

    /// GitLab may be served under a path prefix, which looks like a group in a URL. So the prefix
    /// is taken from the configured server.
    fn split_url(&self, origin: &str, path: &[&str], configured: &str) -> Option<(String, String)> {
        let path = path.strip_suffix(&["-"]).unwrap_or(path);
        let folder = configured.strip_prefix(origin).and_then(|rest| rest.strip_prefix('/'));
        let folder: Vec<&str> = folder.map_or_else(Vec::new, |rest| rest.split('/').collect());
        let (folder, project) =
            path.split_at(if path.starts_with(&folder) { folder.len() } else { 0 });
        (project.len() >= 2).then(|| (in_folder(origin, folder), project.join("/")))
    }

    /// Accepts a path of any depth, or a project's numeric id.
    fn is_project(&self, project: &str) -> bool {
        is_plain_path(project)
    }

    fn page_url(&self, at: RequestRef) -> String {
        format!("{}/{}/-/merge_requests/{}", at.server, at.project, at.number)
    }

    fn is_ci(&self, given: SiteInputs) -> bool {
        given.env.get("GITLAB_CI").is_some()
    }

    /// Prefers the merge request's project to the pipeline's, because a fork's pipeline runs in the
    /// fork while the merge request is in the parent.
    fn named_project(&self, given: SiteInputs) -> Result<Named<String>> {
        let named = given.settings.text(PROJECT.key);
        let is_the_jobs = named == given.env.get("CI_PROJECT_ID");
        let parent = given.env.get("CI_MERGE_REQUEST_PROJECT_ID").filter(|_| is_the_jobs);
        Ok(parent.or(named).map(decoded).ok_or("`CI_PROJECT_ID`"))
    }

    fn named_number(&self, given: SiteInputs) -> Result<Named<u64>> {
        Ok(given.settings.number(NUMBER.key).ok_or("`CI_MERGE_REQUEST_IID`"))
    }
}
