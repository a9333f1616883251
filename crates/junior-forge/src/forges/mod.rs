//! The table of forges. A new forge is a folder here, and a row below.

mod azure;
mod bitbucket;
mod bitbucket_cloud;
mod gitea;
mod github;
mod gitlab;

use junior_base::Result;
use serde::{Deserialize, Serialize};

use crate::account::Account;
use crate::forge::Forge;
use crate::git_remote::GitRemote;
use crate::profile::{ForgeProfile, Variable};
use crate::settings::ForgeSetting;
use crate::site::SiteInputs;
use crate::webhook::ForgeWebhook;
use crate::wrapper::MarkerWrapper;

macro_rules! forges {
    ($($folder:ident :: $name:ident),+ $(,)?) => {
        /// Which forge a pull request is on. Records store it, as its name in lower case.
        #[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
        #[serde(rename_all = "lowercase")]
        pub enum ForgeKind {
            $($name),+
        }

        impl ForgeKind {
            pub const ALL: [Self; [$(Self::$name),+].len()] = [$(Self::$name),+];

            #[inline]
            pub(crate) fn forge(self) -> &'static dyn Forge {
                match self {
                    $(Self::$name => &$folder::$name),+
                }
            }

            pub(crate) fn webhook(self) -> &'static dyn ForgeWebhook {
                match self {
                    $(Self::$name => &$folder::$name),+
                }
            }

            pub(crate) fn folder(self) -> &'static str {
                match self {
                    $(Self::$name => stringify!($folder)),+
                }
            }
        }
    };
}

// If two forges match one git remote, the later row is tried first. So a forge must be listed below
// any forge whose variables or host names it shares.
forges! {
    github::GitHub,
    gitlab::GitLab,
    bitbucket::Bitbucket,
    gitea::Gitea,
    bitbucket_cloud::BitbucketCloud,
    azure::Azure,
}

impl ForgeKind {
    #[inline]
    pub fn of_runbook(runbook: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.runbook() == runbook)
    }

    /// Guesses the forge from a git remote's URL: by its host, or else by the shape of its path.
    pub fn of_remote(url: &str) -> Option<Self> {
        let remote = GitRemote::parse(url)?;
        let hosts_it = |kind: &Self| {
            kind.profile().public_server.is_some_and(|url| kind.project_of(&remote, url).is_some())
        };
        Self::ALL.into_iter().find(hosts_it).or_else(|| Self::resembling(&remote))
    }

    pub(crate) fn resembling(remote: &GitRemote) -> Option<Self> {
        let all = || Self::ALL.into_iter().rev();
        let has_its_name =
            |kind: &Self| kind.profile().host_signs.iter().any(|sign| remote.host.contains(sign));
        all().find(has_its_name).or_else(|| all().find(|kind| kind.forge().has_own_shape(remote)))
    }

    pub fn name(self) -> &'static str {
        self.profile().name
    }

    #[inline]
    pub fn runbook(self) -> &'static str {
        self.profile().runbook
    }

    /// One line that says what the runbook does.
    #[inline]
    pub fn runbook_help(self) -> &'static str {
        self.profile().runbook_help
    }

    /// The variables that the runbook reads.
    pub fn variables(self) -> &'static [Variable] {
        self.profile().variables
    }

    /// The settings of all forges, and Jira's.
    #[inline]
    pub fn all_settings() -> impl Iterator<Item = &'static ForgeSetting> {
        Self::ALL.into_iter().flat_map(|kind| kind.profile().settings).chain(&crate::jira::SETTINGS)
    }

    #[inline]
    pub(crate) fn profile(self) -> &'static ForgeProfile {
        self.forge().profile()
    }

    /// The most bytes in a comment.
    pub(crate) fn comment_limit(self) -> usize {
        self.profile().max_comment_bytes
    }

    pub(crate) fn marker_wrapper(self) -> MarkerWrapper {
        self.profile().marker_wrapper
    }

    /// The project that `remote` points to, if it is on `server`.
    pub(crate) fn project_of(self, remote: &GitRemote, server: &str) -> Option<String> {
        self.forge().project_of(&remote.without_alias(self.profile()), server)
    }

    /// The account on `server`. It has a token only if that is the configured server.
    pub(crate) fn account(
        self,
        server: &str,
        project: Option<&str>,
        given: SiteInputs,
    ) -> Result<Account> {
        let (forge, profile) = (self.forge(), self.profile());
        let is_configured = forge.server(given)?.is_some_and(|own| own == server);
        let token = forge.token(given, server).filter(|_| is_configured);
        let (token_variable, variable) = (profile.token.variable(), profile.server.variable());
        let value = forge.server_setting(given, server);
        let set_token = format!("set `{token_variable}` to a token with {}", profile.permissions);
        let how_to_sign_in = if !is_configured && given.token(profile).is_some() {
            format!(
                "`{token_variable}` goes only to the server that `{variable}` names: set that to `{value}`"
            )
        } else if profile.public_server == Some(server) {
            set_token
        } else {
            format!("{set_token}, and `{variable}` to `{value}`")
        };
        let api = project
            .map_or_else(|| forge.api(given, server), |it| forge.project_api(given, server, it));
        Ok(Account { profile, server: server.to_owned(), api, token, how_to_sign_in })
    }
}

#[cfg(test)]
mod tests;
