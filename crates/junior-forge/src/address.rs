//! The address of a pull request, and how it is parsed from a URL.

use std::fmt;

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::forges::ForgeKind;
use crate::git_remote::GitRemote;
use crate::site::{RequestRef, SiteInputs};
use crate::urls::{origin, parse_number, shown, web_url};

/// Identifies one pull request: its forge, server, repository and number. It holds no credential.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Address {
    pub forge: ForgeKind,
    /// The URL of the forge's front page, with no trailing slash.
    pub server: String,
    /// The repository, as its forge names it. On most that is `owner/name`.
    pub project: String,
    pub number: u64,
}

impl Address {
    /// Reads a pull request's URL, as copied from any of its tabs.
    pub(crate) fn parse(text: &str, given: SiteInputs) -> Result<Self> {
        let unreadable = |why: &str| {
            Failure::usage(format!("`{}` is not a pull request's URL: {why}", shown(text)))
                .hint("give its number, or the address of its page")
        };
        let url = web_url(text).map_err(unreadable)?;
        let parts: Vec<&str> = url.path().split('/').filter(|part| !part.is_empty()).collect();
        let read_as = |forge: ForgeKind, keyword: usize| {
            let (site, profile) = (forge.forge(), forge.profile());
            (profile.url_keyword == parts[keyword]).then_some(())?;
            let digits = parts[keyword + 1].trim_end_matches(".diff").trim_end_matches(".patch");
            let number = parse_number(digits)?;
            let is_alias = url.host_str().is_some_and(|host| profile.host_aliases.contains(&host));
            let public = profile.public_server.filter(|_| is_alias);
            let origin = public.map_or_else(|| origin(&url), str::to_owned);
            let configured = site.server(given).ok().flatten().unwrap_or_default();
            let (server, project) = site.split_url(&origin, &parts[..keyword], &configured)?;
            site.is_project(&project).then_some(Self { forge, server, project, number })
        };
        // A repository may itself be called `pull`, so look for the keyword from the end of the
        // path, and take the first position that parses.
        (2..parts.len().saturating_sub(1))
            .rev()
            .find_map(|at| ForgeKind::ALL.into_iter().find_map(|forge| read_as(forge, at)))
            .ok_or_else(|| unreadable("it names no repository and number"))
    }

    /// Fails if the repository's name is not valid on this forge. A name from a variable or a
    /// record could otherwise redirect a request to another path.
    pub(crate) fn checked(self) -> Result<Self> {
        if self.forge.forge().is_project(&self.project) {
            return Ok(self);
        }
        let name = excerpt(&self.project, 80);
        Err(Failure::usage(format!("`{name}` is not a repository on {}", self.forge.name()))
            .hint("write it as it stands in the repository's URL, such as `owner/name`"))
    }

    /// The account with which this pull request is reached.
    pub(crate) fn account(&self, given: SiteInputs) -> Result<Account> {
        self.forge.account(&self.server, Some(&self.project), given)
    }

    pub(crate) fn request(&self) -> RequestRef<'_> {
        RequestRef { server: &self.server, project: &self.project, number: self.number }
    }

    /// The URL of the pull request's web page.
    pub fn url(&self) -> String {
        self.forge.forge().page_url(self.request())
    }

    /// The clone URL of the pull request's target repository.
    pub fn git_url(&self) -> String {
        self.forge.forge().git_url(self.request())
    }

    /// Whether a git remote with this URL is the pull request's target repository.
    pub fn is_remote(&self, url: &str) -> bool {
        GitRemote::parse(url)
            .and_then(|remote| self.forge.project_of(&remote, &self.server))
            .is_some_and(|project| project.eq_ignore_ascii_case(&self.project))
    }
}

/// Formats the address as people write it on that forge, such as `owner/name#7`.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}{}", self.project, self.forge.profile().number_sign, self.number)
    }
}
