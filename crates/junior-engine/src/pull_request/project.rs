//! Reads the discussions of many of a project's pull requests. It fetches no code.

use std::collections::BTreeSet;

use junior_base::text::counted;
use junior_base::{Failure, Result};
use junior_change::Repository;
use junior_forge::{Connection, FoundRequest, RequestUptake};
use junior_settings::Settings;
use junior_settings::scalar::listed;

use super::{find, with_hooks};
use crate::{Host, Launch, instructions, records};

/// Which of a project's pull requests are read, and whose reviews on them.
#[derive(Debug, Clone)]
pub struct RecentRequests {
    pub count: usize,
    /// The account under which junior posts, if it is not the token's.
    pub account: Option<String>,
}

impl RecentRequests {
    pub(crate) fn read(
        &self,
        launch: &Launch,
        checkout: Option<&Repository>,
        host: Host<'_>,
    ) -> Result<Vec<RequestUptake>> {
        let (connection, settings) = connect(launch, checkout, host)?;
        let is_writer = |account: &str| settings.output.lists_writer(account);
        let account = self.account.as_deref().map(|name| name.trim_start_matches('@'));
        let requests =
            with_hooks(host, |hooks| connection.uptake(self.count, account, &is_writer, hooks))?;
        let others: BTreeSet<&String> =
            requests.iter().flat_map(|it| &it.other_reviewers).collect();
        if !others.is_empty() {
            host.warn(format!(
                "the reviews of {} are not counted: {}; if junior posts under one, name it with `--account`",
                counted(others.len(), "other account"),
                listed(others)
            ));
        }
        Ok(requests)
    }
}

/// Returns the URL of each open pull request that has an unanswered comment, or whose verdict has
/// not been updated after a dismissal. A pull request that cannot be read is included, so that its
/// own run reports the error.
pub(crate) fn with_waiting_comments(launch: &Launch, host: Host<'_>) -> Result<Vec<String>> {
    let (project, settings) = connect(launch, records::locate(launch, host)?.1.as_ref(), host)?;
    project.ensure_token()?;
    with_hooks(host, |hooks| {
        let mut urls = Vec::new();
        for address in project.open_requests(hooks)? {
            let mut connection = Connection::new(address, &settings.forge, &launch.env)?;
            let discussion = connection.read(hooks).and_then(|(_, discussion)| discussion);
            let is_quiet = discussion.is_ok_and(|discussion| {
                connection.inquiries(&discussion, hooks).is_empty()
                    && !discussion.last_review().is_some_and(|last| last.is_outdated)
            });
            host.cancel.check()?;
            urls.extend((!is_quiet).then(|| connection.address().url()));
        }
        Ok(urls)
    })
}

/// A connection to the project that `origin` or the CI system names.
fn connect(
    launch: &Launch,
    checkout: Option<&Repository>,
    host: Host<'_>,
) -> Result<(Connection, Settings)> {
    let settings = instructions::settle(launch, checkout, None, host)?.settings;
    // Look up pull request 1 only to get the project's address. It need not exist.
    let Ok(FoundRequest::At(address)) = find(Some("1"), &settings, &launch.env, checkout) else {
        return Err(Failure::usage("cannot tell which project's pull requests to read")
                .hint("run this in a checkout whose `origin` is on the forge, and set that forge's server and token"));
    };
    host.step(format!("reading the pull requests of {}", address.project));
    Ok((Connection::new(address, &settings.forge, &launch.env)?, settings))
}
