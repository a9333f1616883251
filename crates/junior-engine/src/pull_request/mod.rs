//! Finds and fetches a pull request, collects its change, and publishes to it.

mod conversation;
mod extent;
mod fetch;
mod increment;
mod project;
mod publish;
mod requirements;
mod status;
mod threads;

use std::collections::BTreeSet;
use std::sync::OnceLock;

use junior_base::{Environment, Result};
use junior_change::{Collected, Contents, Repository};
use junior_forge::{
    Address, Connection, Discussion, ForgeHooks, FoundRequest, PullRequestDetails, PullRequestState,
};
use junior_review::history::{self, FindingLocator, History, ReconcileRules, ReviewedCode};
use junior_review::issues::Issue;
use junior_review::{Policy, Review, Subject, verdict};
use junior_settings::Settings;
use serde::{Deserialize, Serialize};

pub use project::RecentRequests;
pub(crate) use project::with_waiting_comments;
pub use publish::Published;
pub use requirements::{ForgeCheck, Variable, survey, variables};
pub use threads::LocatedThread;

use crate::Host;
use crate::pipeline::EarlierReviews;
use extent::Extent;

/// A pull request whose details and discussion have been read, and whose commits are fetched.
pub struct PullRequest {
    connection: Connection,
    url: String,
    env: Environment,
    details: PullRequestDetails,
    discussion: Result<Discussion>,
    repository: Repository,
    /// The merge base.
    base: String,
    head: String,
    /// The commit that the settings come from.
    trusted: String,
    history: Result<History>,
    /// How much of the pull request is reviewed. It is set when the change is collected.
    extent: OnceLock<Extent>,
    whole: OnceLock<Collected>,
    status: status::StatusTracker,
}

/// Identifies a pull request and its reviewed commits. A record stores it, so that the review can
/// be published later. It holds no credential.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reference {
    #[serde(flatten)]
    address: Address,
    base: String,
    head: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    since: Option<String>,
    /// The old paths of the files that an incremental review saw with their whole diff.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    shown_whole: Vec<String>,
}

impl Reference {
    pub fn url(&self) -> String {
        self.address.url()
    }

    pub fn number(&self) -> u64 {
        self.address.number
    }

    /// Whether the review saw only what was pushed since an earlier one.
    pub(crate) fn is_incremental(&self) -> bool {
        self.since.is_some()
    }
}

/// The pull request that `--pr` or the runbook names, with its commits fetched.
pub fn open(
    named: Option<&str>,
    settings: &Settings,
    env: &Environment,
    checkout: Option<&Repository>,
    host: Host<'_>,
) -> Result<Option<PullRequest>> {
    match find(named, settings, env, checkout)? {
        FoundRequest::At(address) => {
            PullRequest::new(address, None, settings, env, checkout, host).map(Some)
        }
        FoundRequest::Unnamed(_) | FoundRequest::Nothing => Ok(None),
    }
}

/// Call this when [`open`] found no pull request. If the runbook is a forge's, it fails when
/// publishing is on, and otherwise warns that no pull request is read.
pub fn do_without(
    settings: &Settings,
    env: &Environment,
    checkout: Option<&Repository>,
    host: Host<'_>,
) -> Result<()> {
    match find(None, settings, env, checkout)? {
        FoundRequest::Unnamed(failure) if settings.output.publish => return Err(failure),
        FoundRequest::Unnamed(failure) => host.warn(format!("{failure}, so none is read")),
        FoundRequest::At(_) | FoundRequest::Nothing => {}
    }
    Ok(())
}

/// The pull request of a record, pinned to the commits that were reviewed.
pub fn reopen(
    reference: &Reference,
    settings: &Settings,
    env: &Environment,
    checkout: Option<&Repository>,
    host: Host<'_>,
) -> Result<PullRequest> {
    PullRequest::new(reference.address.clone(), Some(reference), settings, env, checkout, host)
}

fn find(
    named: Option<&str>,
    settings: &Settings,
    env: &Environment,
    checkout: Option<&Repository>,
) -> Result<FoundRequest> {
    let origin = checkout.and_then(|checkout| checkout.remote_url(checkout.main_remote()?));
    let (runbook, publishes) = (settings.runbook.as_str(), settings.output.publish);
    junior_forge::find(
        &junior_forge::RequestQuery { named, runbook, publishes, origin },
        &settings.forge,
        env,
    )
}

impl PullRequest {
    fn new(
        address: Address,
        reviewed: Option<&Reference>,
        settings: &Settings,
        env: &Environment,
        checkout: Option<&Repository>,
        host: Host<'_>,
    ) -> Result<Self> {
        let mut connection = Connection::new(address, &settings.forge, env)?;
        if settings.output.publish {
            connection.ensure_token()?;
        }
        if connection.exposes_token() {
            let server = &connection.address().server;
            host.warn(format!("the token goes to `{server}` unencrypted; use `https`"));
        }
        host.step(format!("reading {}", connection.address()));
        let (details, discussion) = with_hooks(host, |hooks| connection.read(hooks))?;
        let mirror_dir = settings.context.mirror_dir.as_deref();
        let store = fetch::Store::choose(&connection, &details, checkout, mirror_dir, env, host)?;
        let (base, head) = if let Some(Reference { base, head, since, .. }) = reviewed {
            store.ensure_reviewed([base, head].into_iter().chain(since))?;
            (base.clone(), head.clone())
        } else {
            (store.merge_base(&details)?, details.head.clone())
        };
        let trusted = store.trusted_commit(&details, &base)?;
        let request = Self {
            history: discussion.as_ref().map_or(Ok(History::default()), Discussion::history),
            url: connection.address().url(),
            env: env.clone(),
            repository: store.into_repository(&head, &trusted),
            trusted,
            whole: OnceLock::new(),
            status: status::StatusTracker::default(),
            connection,
            details,
            discussion,
            base,
            head,
            extent: OnceLock::new(),
        };
        if let Some(Reference { since: Some(since), shown_whole, .. }) = reviewed {
            let since = Some((since.clone(), request.files_since(since, shown_whole)?));
            let mut extent = Extent { is_incremental: true, since, ..Extent::default() };
            extent.increment.shown_whole.clone_from(shown_whole);
            request.extent.get_or_init(|| extent);
        }
        Ok(request)
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// What the forge said of the pull request when it was read.
    pub fn details(&self) -> &PullRequestDetails {
        &self.details
    }

    /// The repository that holds the commits: the user's checkout, or a bare repository if there is
    /// no checkout of this project.
    pub fn repository(&self) -> &Repository {
        &self.repository
    }

    /// The commit that the settings come from: the tip of the branch where the request lands.
    pub fn trusted_revision(&self) -> &str {
        &self.trusted
    }

    pub fn reference(&self) -> Reference {
        let extent = self.extent.get();
        Reference {
            address: self.connection.address().clone(),
            base: self.base.clone(),
            head: self.head.clone(),
            since: extent.and_then(|extent| Some(extent.since.as_ref()?.0.clone())),
            shown_whole: extent.map(|it| it.increment.shown_whole.clone()).unwrap_or_default(),
        }
    }

    /// Adds what the forge knows: the title, the description, the labels and the discussion.
    pub fn describe(&self, subject: &mut Subject) {
        subject.title.clone_from(&self.details.title);
        subject.description.clone_from(&self.details.description);
        subject.labels.clone_from(&self.details.labels);
        subject.discussion = self.discussion.as_ref().map(Discussion::remarks).unwrap_or_default();
    }

    /// The issues that the pull request closes. `None`, with a warning, if they cannot be read.
    pub(crate) fn issues(&self, host: Host<'_>) -> Result<Option<Vec<Issue>>> {
        let issues = with_hooks(host, |hooks| self.connection.issues(&self.details, hooks));
        host.cancel.check()?;
        if let Err(failure) = &issues {
            let hint = "let the token read issues, or pass `--no-linked-issues`";
            host.warn(format!("the review goes on without the linked issues: {failure}; {hint}"));
        }
        Ok(issues.ok())
    }

    /// In an incremental review, adds the earlier findings that are still open. Otherwise does
    /// nothing. [`crate::run`] does this itself, so only a program that builds its own review needs
    /// to call it.
    pub fn carry_over(&self, review: &mut Review, _host: Host<'_>) -> Result<()> {
        let policy = Self::policy_for(review, Policy::default());
        let EarlierReviews { history, code, rules, .. } = self.earlier_reviews(&policy, false)?;
        if rules.is_incremental {
            verdict::weigh_once(review);
            history::reconcile_unseen(review, history, &mut FindingLocator::new(code), &rules)?;
            verdict::conclude_with_earlier(review, &policy);
        }
        Ok(())
    }

    /// Returns what is needed to reconcile a review with the earlier ones. Set `is_borrowed` if the
    /// review was not made from this pull request, but from a saved context or a checkout.
    pub(crate) fn earlier_reviews<'a>(
        &'a self,
        policy: &'a Policy,
        is_borrowed: bool,
    ) -> Result<EarlierReviews<'a>> {
        static NO_FILES: BTreeSet<String> = BTreeSet::new();
        let (whole, extent) = (self.whole()?, self.extent.get().filter(|_| !is_borrowed));
        let since = extent.and_then(|extent| extent.since.as_ref());
        let code = ReviewedCode {
            base: &self.base,
            head: &self.head,
            target: &self.details.target_branch,
            change: &whole.change,
            contents: whole,
            since: since.map(|(since, files)| (since.as_str(), files as &dyn Contents)),
            is_borrowed,
        };
        let is_incremental = extent.is_some_and(|extent| extent.is_incremental);
        Ok(EarlierReviews {
            history: self.history()?,
            code,
            rules: ReconcileRules { policy, author: &self.details.author, is_incremental },
            read: extent.map_or(&NO_FILES, |extent| &extent.increment.read_earlier),
        })
    }

    /// The files in which earlier reviews have findings.
    pub(crate) fn paths_of_findings(&self) -> Vec<&str> {
        let findings = self.history.iter().flat_map(|history| &history.findings);
        findings.filter_map(|earlier| earlier.stored.path.as_deref()).collect()
    }

    /// Returns the policy for `review`. A finished review keeps the `fail_on` settings that its
    /// verdict was decided with.
    fn policy_for(review: &Review, settings: Policy) -> Policy {
        if review.model_recommendation.is_none() {
            return settings;
        }
        Policy {
            fail_on: review.fail_on,
            fail_on_incomplete: review.fail_on_incomplete,
            ..settings
        }
    }

    /// What earlier reviews posted. It is empty if the discussion cannot be read.
    pub(crate) fn history(&self) -> Result<&History> {
        self.history.as_ref().map_err(Clone::clone)
    }

    /// Returns a message that says why the pull request is not open, or `None` if it is open.
    pub(crate) fn closure(&self) -> Option<String> {
        let address = self.connection.address();
        match self.details.state {
            PullRequestState::Open => None,
            PullRequestState::Closed => Some(format!("{address} is closed")),
            PullRequestState::Merged => Some(format!("{address} is already merged")),
            PullRequestState::Archived => Some(format!("{address} is in an archived repository")),
        }
    }

    /// The whole pull request, however much of it is reviewed.
    pub(crate) fn whole(&self) -> Result<&Collected> {
        if let Some(whole) = self.whole.get() {
            return Ok(whole);
        }
        let whole = self.repository.collect_range(&self.base, &self.head)?;
        Ok(self.whole.get_or_init(|| whole))
    }
}

fn with_hooks<T>(host: Host<'_>, work: impl FnOnce(ForgeHooks) -> T) -> T {
    work(ForgeHooks { cancel: host.cancel, note: &|text| host.warn(text) })
}

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
