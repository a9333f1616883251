//! Reads issues from Jira, which is Bitbucket's usual tracker and can be used with any forge.

use std::sync::LazyLock;
use std::time::Duration;

use junior_base::{Failure, Result};
use junior_http::{Client, Request, retry};
use junior_review::issues::Issue;
use regex::Regex;
use serde::Deserialize;

use crate::account::ForgeToken;
use crate::client::ForgeClient;
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::PullRequestDetails;
use crate::issues::{ELSEWHERE, MISSING, closing_targets, first_distinct};
use crate::settings::SettingRole::{Name, Server, Token};
use crate::settings::{ForgeSetting, ForgeSettings};
use crate::urls::server_url;

#[rustfmt::skip]
pub(crate) static SETTINGS: [ForgeSetting; 4] = [
    ForgeSetting::new(URL, Server, &["JIRA_URL"], "Jira's address, from which a pull request's issues are read"),
    ForgeSetting::new(TOKEN, Token, &["JIRA_TOKEN"], "The token for Jira"),
    ForgeSetting::new(EMAIL, Name, &["JIRA_EMAIL"], "The account's email address, for Jira Cloud"),
    ForgeSetting::new(PROJECTS, Name, &["JIRA_PROJECTS"], "The keys of the Jira projects that may be read, with commas between them"),
];
const URL: &str = "output.jira_url";
const TOKEN: &str = "output.jira_token";
const EMAIL: &str = "output.jira_email";
const PROJECTS: &str = "output.jira_projects";
const TIMEOUT: Duration = Duration::from_secs(30);

static KEY: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?-u:\b)[A-Z][A-Z0-9_]{1,20}-[1-9][0-9]{0,9}").expect("a valid pattern")
});

/// A Jira server and its token.
pub(crate) struct Jira {
    url: String,
    token: ForgeToken,
    /// The keys of the projects that may be read. The list is needed because an author can name any
    /// issue, and the review may quote what it reads.
    projects: Vec<String>,
}

#[derive(Deserialize)]
struct JiraIssue {
    /// The issue's current key, which differs from the requested key if the issue has moved.
    key: String,
    fields: JiraFields,
}

#[derive(Deserialize)]
struct JiraFields {
    summary: String,
    description: Option<String>,
}

impl Jira {
    /// Returns `None` unless both the URL and the token are set. The URL alone is not enough,
    /// because Jenkins sets `JIRA_URL` for its own use.
    pub(crate) fn configured(settings: &ForgeSettings) -> Option<Self> {
        let token = ForgeToken::bearer(settings.secret(TOKEN)?, "JIRA_TOKEN");
        let token = match settings.text(EMAIL) {
            Some(email) => token.api_user(email),
            None => token,
        };
        let projects = settings.text(PROJECTS).unwrap_or_default().split([',', ' ']);
        let projects = projects.filter(|key| !key.is_empty()).map(str::to_uppercase).collect();
        Some(Self { url: settings.text(URL)?.to_owned(), token, projects })
    }

    /// The issues whose keys are in the title or the branch's name, or follow a closing word.
    pub(crate) fn issues(
        &self,
        http: &Client,
        client: &ForgeClient,
        details: &PullRequestDetails,
    ) -> Result<Vec<Issue>> {
        let server = server_url(&self.url)
            .map_err(|why| Failure::usage(format!("`JIRA_URL` is no server: {why}")))?;
        if self.projects.is_empty() {
            let how = "set `JIRA_PROJECTS` to the keys of the projects that may be read";
            (client.hooks.note)(format!("Jira is not read: {how}"));
        }
        let texts = [details.title.as_str(), &details.source_branch].into_iter();
        let texts = texts.chain(closing_targets(&details.description));
        let keys = texts.flat_map(|text| KEY.find_iter(text)).map(|key| key.as_str());
        let keys = first_distinct(keys.filter(|key| self.allows(key)));
        let read = |key: &&str| client.with_retries(|| self.issue(http, client, &server, key));
        Ok(client.pool.each(&keys, read)?)
    }

    fn allows(&self, key: &str) -> bool {
        key.rsplit_once('-')
            .is_some_and(|(project, _)| self.projects.iter().any(|it| it == project))
    }

    /// Reads one issue with version 2 of the API, which returns plain text on both Jira Cloud and
    /// Data Center.
    fn issue(
        &self,
        http: &Client,
        client: &ForgeClient,
        server: &str,
        key: &str,
    ) -> ForgeResult<Issue> {
        let url = format!("{server}/rest/api/2/issue/{key}?fields=summary,description");
        let request = Request::get(url).header("accept", "application/json").timeout(TIMEOUT);
        let response = http.send(&self.token.sign(request), client.hooks.cancel)?;
        let failure = Failure::external(format!("Jira answered {} for `{key}`", response.status));
        match (response.status, serde_json::from_slice(&response.body)) {
            (200, Ok(JiraIssue { key: now, fields })) if self.allows(&now) => Ok(Issue {
                id: key.into(),
                url: Some(format!("{server}/browse/{key}")),
                title: fields.summary,
                body: fields.description.unwrap_or_default(),
                unread_because: None,
            }),
            (200, Ok(_)) => Ok(Issue::unread(key.into(), ELSEWHERE)),
            (404, _) => Ok(Issue::unread(key.into(), MISSING)),
            (status, _) if retry::is_transient(status) => {
                let wait = retry::retry_after(&response.headers);
                Err(ForgeError::new(ForgeErrorKind::Transient(wait), failure))
            }
            _ => Err(failure.hint("check `JIRA_URL`, `JIRA_TOKEN` and `JIRA_EMAIL`").into()),
        }
    }
}
