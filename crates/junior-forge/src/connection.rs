//! The connection to one pull request, which uses the token configured for its server, if any.

use std::sync::OnceLock;

use junior_base::{Environment, Failure, Result, Secret};
use junior_http::{Client, Url};
use junior_review::Review;
use junior_review::history::{ReconcileRules, ReviewedCode};
use junior_review::issues::Issue;
use junior_review::render::Footer;
use parking_lot::Mutex;

use crate::account::Account;
use crate::address::Address;
use crate::client::{ForgeClient, ForgeHooks};
use crate::discussion::Discussion;
use crate::duplicates::KnownComments;
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::{OpenRequest, PullRequestDetails, PullRequestSnapshot};
use crate::forges::ForgeKind;
use crate::jira::Jira;
use crate::job_summary::JobSummary;
use crate::marker::Marker;
use crate::parallel::ReadPool;
use crate::plan::{Planner, PublishPlan};
use crate::publish::{PublishCounts, Publisher};
use crate::settings::ForgeSettings;
use crate::site::SiteInputs;
use crate::status::CommitStatus;
use crate::thread::Thread;
use crate::urls::server_url;
use crate::wrapper::has_marker;

const UNREADABLE: &str = "the discussion cannot be read, so a comment might be posted twice";

/// Reads one pull request, and publishes to it.
pub struct Connection {
    address: Address,
    account: Account,
    jira: Option<Jira>,
    http: Client,
    pool: ReadPool,
    me: OnceLock<String>,
    /// The comments that junior had posted when the pull request was last read.
    known: Mutex<Option<KnownComments>>,
    /// The forge's error, if it forbade the token to read the discussion.
    shut_out: Option<ForgeError>,
}

impl Connection {
    /// Checks the address and selects the token. Sends no request.
    pub fn new(address: Address, settings: &ForgeSettings, env: &Environment) -> Result<Self> {
        let server = server_url(&address.server).map_err(|why| {
            Failure::usage(format!("the pull request's server cannot be used: {why}"))
                .hint("name the pull request again with `--pr`")
        })?;
        let address = Address { server, ..address }.checked()?;
        let account = address.account(SiteInputs { settings, env })?;
        Ok(Self {
            address,
            account,
            jira: Jira::configured(settings),
            http: Client::new(env),
            pool: ReadPool::default(),
            me: OnceLock::new(),
            known: Mutex::default(),
            shut_out: None,
        })
    }

    pub fn address(&self) -> &Address {
        &self.address
    }

    /// The `Authorization` header for fetching from [`Address::git_url`]. It must not be sent to
    /// any other URL.
    pub fn git_authorization(&self) -> Option<Secret> {
        Some(self.account.token.as_ref()?.git_authorization.clone())
    }

    /// Whether the token would be sent unencrypted: over plain HTTP, to a host other than
    /// localhost.
    pub fn exposes_token(&self) -> bool {
        let is_local =
            |url: Url| matches!(url.host_str(), Some("localhost" | "127.0.0.1" | "[::1]"));
        self.account.token.is_some()
            && self.account.api.starts_with("http://")
            && !Url::parse(&self.account.api).is_ok_and(is_local)
    }

    /// The longest text, in bytes, that [`Self::publish_comment`] posts without cutting it.
    pub fn comment_limit(&self, name: &str) -> usize {
        let forge = self.address.forge;
        forge.comment_limit() - Marker::Comment(name.into()).tail(forge).len()
    }

    /// Reads the pull request's details and its discussion in parallel. If only the discussion
    /// cannot be read, the details are still returned, and the inner result holds the error.
    pub fn read(&mut self, hooks: ForgeHooks) -> Result<(PullRequestDetails, Result<Discussion>)> {
        let client = self.client(hooks);
        let (details, discussion) =
            self.pool.both(|| self.details(&client), || self.discussion(&client));
        let details = details?;
        if let Some(project) = details.project.clone() {
            self.address = Address { project, ..self.address.clone() }.checked()?;
        }
        self.shut_out = discussion.as_ref().err().filter(|why| why.is_forbidden()).cloned();
        Ok((details, discussion.map_err(Failure::from)))
    }

    /// The open pull request from `branch` to another branch of this repository; the oldest, if
    /// there are several. A fork's branch of that name does not count.
    pub fn open_request_from(
        &self,
        branch: &str,
        hooks: ForgeHooks,
    ) -> Result<Option<OpenRequest>> {
        let forge = self.address.forge.forge();
        let open = forge.open_requests_from(&self.client(hooks), self.address.request(), branch)?;
        Ok(open.into_iter().min_by_key(|request| request.number))
    }

    /// The issues that the pull request closes, in the forge's own tracker and in Jira.
    pub fn issues(&self, details: &PullRequestDetails, hooks: ForgeHooks) -> Result<Vec<Issue>> {
        let (client, forge) = (self.client(hooks), self.address.forge.forge());
        let mut issues = forge.closed_issues(&client, self.address.request(), details)?;
        if let Some(jira) = &self.jira {
            issues.extend(jira.issues(&self.http, &client, details)?);
        }
        Ok(issues)
    }

    /// The CI job's summary page, if there is one. It can show a review that the token may not
    /// post.
    pub fn job_summary(&self, env: &Environment) -> Option<JobSummary> {
        self.address.forge.forge().job_summary(env)
    }

    /// Asks the forge to update [`PullRequestDetails::head_ref`]. Call this when git cannot find
    /// the head commit.
    pub fn refresh_head_ref(&self, hooks: ForgeHooks) -> Result<()> {
        Ok(self
            .address
            .forge
            .forge()
            .refresh_head_ref(&self.client(hooks), self.address.request())?)
    }

    /// Fails if there is no token that can post comments. Sends no request.
    pub fn ensure_token(&self) -> Result<()> {
        let message = if self.account.has_job_token() {
            format!("{}'s job token cannot post comments", self.address.forge.name())
        } else if self.account.token.is_none() {
            format!("publishing to `{}` needs a token", self.account.server)
        } else {
            return Ok(());
        };
        Err(Failure::usage(message).hint(&self.account.how_to_sign_in))
    }

    /// Fails if the forge reports, before anything is posted, that the token may not publish.
    pub fn ensure_permissions(&self, hooks: ForgeHooks) -> Result<(), ForgeError> {
        if let Some(error) = &self.shut_out {
            return Err(error.clone().context(UNREADABLE));
        }
        let client = self.client(hooks);
        match self.me(&client).and_then(|_| self.address.forge.forge().check_scopes(&client)) {
            // The check is inconclusive. If a permission is missing, publishing will report it.
            Err(error) if error.is_transient() => Ok(()),
            other => other,
        }
    }

    pub fn publish_review(
        &self,
        review: &Review,
        footer: &Footer,
        code: ReviewedCode,
        rules: ReconcileRules,
        hooks: ForgeHooks,
    ) -> Result<PublishCounts, ForgeError> {
        self.ensure_token()?;
        let client = self.client(hooks);
        let mut planner = Planner::new(self.address.forge, review, footer, code, rules);
        Publisher::new(&client, &self.address, (code.base, code.head), self.known(&client)?).run(
            || self.snapshot(&client),
            |now, learnt| planner.plan(&now.discussion, &now.details.head, learnt),
        )
    }

    /// Posts a standalone comment, such as a tour. `name` is one word. If junior has already posted
    /// a comment with that name, that comment is edited instead.
    pub fn publish_comment(
        &self,
        name: &str,
        text: &str,
        hooks: ForgeHooks,
    ) -> Result<(), ForgeError> {
        self.ensure_token()?;
        let client = self.client(hooks);
        let published = Publisher::new(&client, &self.address, ("", ""), self.known(&client)?).run(
            || self.snapshot(&client),
            |now, _| Ok(PublishPlan::for_comment(self.address.forge, &now.discussion, name, text)),
        );
        published.map(drop)
    }

    /// Sets the status of `commit`, which is or was the pull request's head.
    pub fn set_status(
        &self,
        commit: &str,
        status: &CommitStatus,
        hooks: ForgeHooks,
    ) -> Result<(), ForgeError> {
        self.ensure_token()?;
        let (client, forge) = (self.client(hooks), self.address.forge.forge());
        let set = || forge.set_status(&client, self.address.request(), commit, status);
        client.with_retries(set).map_err(|mut error| {
            if error.is_forbidden() {
                let needs = forge.status_permission();
                error.failure.hint = Some(format!("it needs {needs}; or pass `--no-status`"));
            }
            error.context(&format!("cannot set the status of {}", self.address))
        })
    }

    pub(crate) fn client<'a>(&'a self, hooks: ForgeHooks<'a>) -> ForgeClient<'a> {
        ForgeClient::new(&self.http, &self.pool, &self.account, hooks)
    }

    fn details(&self, client: &ForgeClient) -> Result<PullRequestDetails> {
        let details = self.address.forge.forge().details(client, self.address.request());
        details.map_err(|error| error.failure.context(format!("cannot read {}", self.address)))
    }

    pub(crate) fn me(&self, client: &ForgeClient) -> ForgeResult<Option<String>> {
        if self.me.get().is_none()
            && self.account.is_somebody()
            && let Some(name) = self.address.forge.forge().identity(client)?
        {
            let name = named(name, client)?;
            self.me.get_or_init(|| name);
        }
        Ok(self.me.get().cloned())
    }

    fn discussion(&self, client: &ForgeClient) -> ForgeResult<Discussion> {
        let forge = self.address.forge.forge();
        let (me, threads) =
            self.pool.both(|| self.me(client), || forge.threads(client, self.address.request()));
        let mut discussion = Discussion { threads: threads?, me: me? };
        let page = self.address.url();
        for thread in discussion.threads.iter_mut().filter(|thread| thread.path.is_some()) {
            thread.url.get_or_insert_with(|| page.clone() + &forge.thread_anchor(&thread.root.id));
        }
        let comments = || discussion.threads.iter().flat_map(Thread::comments);
        let has_markers = || comments().any(|comment| has_marker(&comment.body));
        // Finding the account through a draft costs a write, so it is done only when there are
        // markers whose author must be checked.
        if discussion.me.is_none() && self.account.is_somebody() && has_markers() {
            let name = named(forge.identity_from_draft(client, self.address.request())?, client)?;
            discussion.me = Some(self.me.get_or_init(|| name).clone());
        }
        *self.known.lock() = Some(KnownComments::of(&discussion));
        Ok(discussion)
    }

    /// The comments that junior had posted before this run. If the discussion could not be read
    /// before the review, it is read now, and all that it holds counts as earlier.
    fn known(&self, client: &ForgeClient) -> ForgeResult<KnownComments> {
        if self.known.lock().is_none() {
            self.snapshot(client)?;
        }
        Ok(self.known.lock().clone().unwrap_or_default())
    }

    pub(crate) fn snapshot(&self, client: &ForgeClient) -> ForgeResult<PullRequestSnapshot> {
        let (details, discussion) =
            self.pool.both(|| self.details(client), || self.discussion(client));
        let details = details?;
        let discussion = discussion.map_err(|error| {
            // The read has already been retried. Mark the error as permanent, so that the publisher
            // does not retry it again.
            let cause = if error.is_forbidden() { error.cause } else { ForgeErrorKind::Other };
            ForgeError::new(cause, error.failure).context(UNREADABLE)
        })?;
        Ok(PullRequestSnapshot { details, discussion })
    }
}

/// Returns the account's name, or fails if it is empty. Deleted accounts have an empty name, so
/// their comments would be taken for junior's.
fn named(name: String, client: &ForgeClient) -> ForgeResult<String> {
    if name.is_empty() {
        Err(client.unexpected("the name of the token's account"))
    } else {
        Ok(name)
    }
}

/// Checks the token that is configured for `forge`, and returns its account's name and its server.
/// Returns `None` if no token with an account is set.
pub fn check_token(
    forge: ForgeKind,
    settings: &ForgeSettings,
    env: &Environment,
    hooks: ForgeHooks,
) -> Result<Option<(String, String)>> {
    let (given, profile) = (SiteInputs { settings, env }, forge.profile());
    let Some(server) = forge.forge().server(given)? else {
        let (token, server) = (profile.token.variable(), profile.server.variable());
        return match given.token(profile) {
            Some(_) => Err(Failure::usage(format!("`{token}` is set, but for no server"))
                .hint(format!("set `{server}`"))),
            None => Ok(None),
        };
    };
    let account = forge.account(&server, None, given)?;
    if !account.is_somebody() {
        return Ok(None);
    }
    let (http, pool) = (Client::new(env), ReadPool::default());
    let client = ForgeClient::new(&http, &pool, &account, hooks);
    let name = forge.forge().identity(&client)?.unwrap_or_else(|| "an access token".into());
    let name = named(name, &client)?;
    forge.forge().check_scopes(&client)?;
    Ok(Some((name, server)))
}
