//! Getting a pull request's commits. Only objects arrive: no ref moves, and no file is touched.

use std::collections::HashSet;
use std::path::Path;

use junior_base::{Environment, Failure, Result};
use junior_change::{MirrorTurn, Remote, Repository};
use junior_forge::{Address, Connection, PullRequestDetails};

use super::{short, with_hooks};
use crate::Host;

/// The local repository that receives a pull request's commits, and the remotes to fetch them from.
pub(super) struct Store<'a> {
    repository: Repository,
    /// Held while the commits are fetched, if they go into a mirror.
    mirror: Option<MirrorTurn>,
    connection: &'a Connection,
    address: &'a Address,
    head_ref: String,
    /// The ways to reach the pull request's repository, in the order in which they are tried.
    remotes: Vec<Remote>,
    /// The ways to reach the fork that holds `head_ref`, on a forge that does not copy that ref to
    /// the target repository.
    fork_remotes: Vec<Remote>,
    host: Host<'a>,
}

impl<'a> Store<'a> {
    /// Chooses where to fetch into. It prefers the user's checkout if that is of this project,
    /// because little is left to fetch. Otherwise it uses the mirror in `mirror_dir`, or a
    /// temporary repository.
    pub(super) fn choose(
        connection: &'a Connection,
        details: &PullRequestDetails,
        checkout: Option<&Repository>,
        mirror_dir: Option<&Path>,
        env: &Environment,
        host: Host<'a>,
    ) -> Result<Self> {
        let (address, head) = (connection.address(), &details.head);
        let named = checkout.map(|checkout| remote_for(address, checkout)).transpose()?.flatten();
        let (repository, mirror) = match (checkout, mirror_dir) {
            (Some(checkout), _) if named.is_some() || checkout.resolve(head)?.is_some() => {
                (checkout.clone(), None)
            }
            (_, Some(folder)) => {
                let mirror = MirrorTurn::take(folder, head, env, host.cancel)?;
                (mirror.repository.clone(), Some(mirror))
            }
            (_, None) => (Repository::temporary(head, env, host.cancel)?, None),
        };
        // Try the token first, and then the user's own git credentials. A token that can comment
        // may not be allowed to fetch.
        let ways_to = |url: String, named: Option<String>| -> Vec<Remote> {
            let with_token = (connection.git_authorization())
                .map(|token| Remote { location: url.clone(), authorization: Some(token) });
            with_token.into_iter().chain([Remote::at(named.unwrap_or(url))]).collect()
        };
        let remotes = ways_to(address.git_url(), named);
        let fork_remotes =
            details.fork_url.clone().map(|url| ways_to(url, None)).unwrap_or_default();
        Ok(Self {
            repository,
            mirror,
            connection,
            address,
            head_ref: details.head_ref.clone(),
            remotes,
            fork_remotes,
            host,
        })
    }

    /// Ends the fetching. A mirror keeps the head and the trusted commit for later runs.
    pub(super) fn into_repository(self, head: &str, trusted: &str) -> Repository {
        let name = format!("pull/{}", self.address.number);
        if let Some(mirror) = self.mirror
            && let Err(failure) = mirror.keep(&[(&name, head), ("trusted", trusted)])
            && !failure.is_cancelled()
        {
            self.host.warn(format!("the mirror may fetch these commits again: {failure}"));
        }
        self.repository
    }

    /// Fetches the head, the target and the history between them, and returns their merge base.
    pub(super) fn merge_base(&self, details: &PullRequestDetails) -> Result<String> {
        let head = &details.head;
        self.ensure(head, &self.head_ref)?;
        let branch = format!("refs/heads/{}", details.target_branch);
        let target = match &details.target {
            Some(target) => self.ensure(target, &branch).map(|()| target.clone())?,
            None => self.fetch(&branch)?.ok_or_else(|| self.gone(&details.target_branch))?,
        };
        let deepen = |remote: &Remote| self.repository.deepen_until_joined(remote, head, &target);
        if !self.fork_remotes.is_empty() {
            // If the fork cannot be read, the target's repository may still have all that is needed.
            self.through(&self.fork_remotes, deepen).ok();
        }
        self.through_any(deepen)?;
        self.repository.merge_base(head, &target)?.ok_or_else(|| {
            let (address, target) = (self.address, &details.target_branch);
            Failure::external(format!("{address} shares no history with `{target}`"))
                .hint("rebase it onto its target")
        })
    }

    /// Fetches the commit that the pull request's settings come from: the tip of the branch where
    /// it will land. `base` is its merge base.
    pub(super) fn trusted_commit(
        &self,
        details: &PullRequestDetails,
        base: &str,
    ) -> Result<String> {
        let branch = self.landing_branch(details)?;
        let tip = self.fetch(&format!("refs/heads/{branch}"));
        if branch != details.target_branch {
            self.host.note(format!("the settings come from `{branch}`, where this stack lands"));
            return tip?.ok_or_else(|| self.gone(&branch));
        }
        self.host.cancel.check()?;
        let cause = match tip {
            Ok(Some(tip)) => return Ok(tip),
            Ok(None) => format!("`{branch}` no longer exists"),
            Err(failure) => failure.message,
        };
        self.host.warn(format!(
            "the settings come from the merge base, and not from the tip of `{branch}`: {cause}"
        ));
        Ok(base.to_owned())
    }

    /// Returns the target branch. If that is itself the source of an open pull request, returns the
    /// branch at the bottom of the stack, because an unmerged branch's settings have not been
    /// approved.
    fn landing_branch(&self, details: &PullRequestDetails) -> Result<String> {
        let mut branch = details.target_branch.clone();
        let mut default_branch = details.default_branch.clone();
        let mut visited = HashSet::new();
        // Stop at the default branch. A pull request from it to another branch must not make that
        // other branch trusted.
        while default_branch.as_ref() != Some(&branch) {
            if !visited.insert(branch.clone()) {
                return default_branch.ok_or_else(|| {
                    Failure::usage(format!("the pull requests from `{branch}` form a circle"))
                        .hint("close or retarget one of them, so that the stack lands somewhere")
                });
            }
            let below =
                with_hooks(self.host, |hooks| self.connection.open_request_from(&branch, hooks))
                    .map_err(|failure| failure.context("cannot tell which branch to trust"))?;
            let Some(below) = below else { break };
            if default_branch.is_none() {
                default_branch =
                    self.through_any(|remote| self.repository.default_branch_of(remote))?;
            }
            if default_branch.as_ref() != Some(&branch) {
                branch = below.target_branch;
            }
        }
        Ok(branch)
    }

    /// Fetches the commits of an earlier review.
    pub(super) fn ensure_reviewed<'c>(
        &self,
        commits: impl Iterator<Item = &'c String>,
    ) -> Result<()> {
        commits.into_iter().try_for_each(|commit| self.ensure(commit, &self.head_ref))
    }

    /// Fetches a commit if it is missing. It asks by id first, and if the server refuses, fetches
    /// `holder`, a ref that contains the commit.
    fn ensure(&self, commit: &str, holder: &str) -> Result<()> {
        if self.repository.resolve(commit)?.is_some() {
            return Ok(());
        }
        self.host.step(format!("fetching {}", self.address));
        let by_id = self.fetch(commit);
        if matches!(by_id, Ok(Some(_))) {
            return Ok(());
        }
        let refreshed = with_hooks(self.host, |hooks| self.connection.refresh_head_ref(hooks));
        let by_ref = if holder == self.head_ref && !self.fork_remotes.is_empty() {
            self.through(&self.fork_remotes, |remote| self.repository.fetch(remote, holder))
        } else {
            self.fetch(holder)
        };
        if self.repository.resolve(commit)?.is_some() {
            return Ok(());
        }
        by_id.and(by_ref).and(refreshed)?;
        Err(self.gone(short(commit)))
    }

    fn fetch(&self, wanted: &str) -> Result<Option<String>> {
        self.through_any(|remote| self.repository.fetch(remote, wanted))
    }

    fn through_any<T>(&self, attempt: impl Fn(&Remote) -> Result<T>) -> Result<T> {
        self.through(&self.remotes, attempt)
    }

    fn through<T>(&self, remotes: &[Remote], attempt: impl Fn(&Remote) -> Result<T>) -> Result<T> {
        let mut outcome = attempt(&remotes[0]);
        for remote in &remotes[1..] {
            outcome = outcome.or_else(|first| {
                self.host.cancel.check()?;
                attempt(remote).map_err(|_| first)
            });
        }
        outcome.map_err(|failure| {
            let hint = format!("check that the token may read `{}`", remotes[0].location);
            failure.context(format!("cannot fetch {}", self.address)).hint(hint)
        })
    }

    fn gone(&self, name: &str) -> Failure {
        Failure::external(format!("`{}` does not hold `{name}`", self.address.git_url()))
            .hint("the pull request may have just been pushed to; review it again")
    }
}

/// The name of the checkout's remote that is the pull request's repository.
fn remote_for(address: &Address, checkout: &Repository) -> Result<Option<String>> {
    let is_it = |name: &&str| checkout.remote_url(name).is_some_and(|url| address.is_remote(url));
    if let Some(name) = checkout.main_remote().filter(is_it) {
        return Ok(Some(name.into()));
    }
    Ok(checkout.query(&["remote"])?.lines().find(is_it).map(str::to_owned))
}
