//! Which version of the project's files may instruct the reviewer.

use std::rc::Rc;

use junior_base::{Failure, FailureKind, Result};
use junior_change::{Repository, Revision, Snapshot};
use junior_settings::Settings;

use crate::ConfigRequest;
use crate::files::{FileView, ProjectFiles, TreeIndex};

/// Where CI systems name a pull request's target: GitHub and Gitea, Jenkins, Buildkite, Bitbucket
/// and Azure Pipelines.
const TARGET_VARIABLES: [&str; 5] = [
    "GITHUB_BASE_REF",
    "CHANGE_TARGET",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "SYSTEM_PULLREQUEST_TARGETBRANCHNAME",
];

/// Which version of the project's files may instruct the reviewer. It is decided before any of
/// them is read, from settings that the project cannot set.
#[derive(Debug, Clone)]
pub enum Trust {
    /// On a pull request and in CI: only this revision of the target branch.
    Revision { repository: Repository, snapshot: Snapshot },
    /// On the user's machine: the working tree. Anything that the commits since the merge base with
    /// `target` changed causes a warning, or needs the user's consent.
    OwnMachine { repository: Repository, target: Option<String> },
    /// The working tree as it is, because the user passed `--trust-change`.
    Change { repository: Repository },
    /// The change does not come from a repository. Only the files that were supplied as its old
    /// side are trusted.
    NoRepository,
}

impl Trust {
    /// For a run with no pull request. `user` comes from [`crate::load_user_config`].
    pub fn for_checkout(
        request: &ConfigRequest,
        user: &Settings,
        checkout: Option<&Repository>,
    ) -> Result<Self> {
        let Some(repository) = checkout.cloned() else { return Ok(Self::NoRepository) };
        if request.trust_change && !repository.is_bare() {
            return Ok(Self::Change { repository });
        }
        let from_ci = || TARGET_VARIABLES.iter().find_map(|name| request.env.get(name));
        let target = user.context.target_branch.as_deref().or_else(from_ci);
        if request.env.is_ci()
            && let Some(tip) = repository.target_tip(target).map_err(with_fetch_hint)?
        {
            return Ok(Self::at_commit(repository, tip));
        }
        Ok(Self::OwnMachine { repository, target: target.map(str::to_owned) })
    }

    /// For a pull request whose settings come from `commit`.
    pub fn for_pull_request(
        request: &ConfigRequest,
        repository: &Repository,
        commit: &str,
    ) -> Self {
        // `--trust-change` needs a working tree, which a pull request that is not checked out
        // lacks.
        if request.trust_change && !repository.is_bare() {
            return Self::Change { repository: repository.clone() };
        }
        Self::at_commit(repository.clone(), commit.to_owned())
    }

    /// The one revision that everything is read from, on a pull request and in CI.
    pub fn revision(&self) -> Option<&Snapshot> {
        match self {
            Self::Revision { snapshot, .. } => Some(snapshot),
            _ => None,
        }
    }

    pub fn repository(&self) -> Option<&Repository> {
        match self {
            Self::Revision { repository, .. }
            | Self::OwnMachine { repository, .. }
            | Self::Change { repository } => Some(repository),
            Self::NoRepository => None,
        }
    }

    /// The files that settings, prompts and runbooks are read from.
    pub(crate) fn project_files(&self) -> Result<ProjectFiles> {
        let root = self.repository().map(Repository::root);
        let Self::Revision { repository, snapshot } = self else {
            return Ok(ProjectFiles::new(root, FileView::WorkingTree));
        };
        let tree = TreeIndex::new(snapshot.clone())?;
        let checkout = Rc::new(TreeIndex::of(repository, Revision::Index)?);
        Ok(ProjectFiles::new(root, FileView::Trusted { tree, checkout }).committed_only())
    }

    /// Returns a trusted version of the project that does not contain the change from `before` to
    /// `after`. With `--trust-change`, returns the working tree.
    pub fn baseline(&self, before: &Snapshot, after: &Snapshot) -> Result<Snapshot> {
        let (repository, trusted) = match self {
            Self::Revision { repository, snapshot } => (repository, snapshot.clone()),
            Self::OwnMachine { repository, target } => {
                let commit = merge_base(repository, target.as_deref())?;
                (repository, repository.snapshot(commit.map_or(Revision::Empty, Revision::Commit)))
            }
            Self::Change { repository } => return Ok(repository.snapshot(Revision::WorkingTree)),
            Self::NoRepository => return Ok(before.clone()),
        };
        // If the reviewed commit is already on the target branch, the trusted revision contains the
        // change. Use the change's old side instead.
        Ok(match (after.revision(), trusted.revision()) {
            _ if before.revision() == trusted.revision() => trusted,
            (Revision::Commit(head), Revision::Commit(tip))
                if repository.is_ancestor(head, tip)? =>
            {
                before.clone()
            }
            _ => trusted,
        })
    }

    fn at_commit(repository: Repository, commit: String) -> Self {
        Self::Revision { snapshot: repository.snapshot(Revision::Commit(commit)), repository }
    }
}

/// HEAD's merge base with the target. `None` before the first commit.
pub(crate) fn merge_base(repository: &Repository, target: Option<&str>) -> Result<Option<String>> {
    repository.trusted_revision(target).map_err(with_fetch_hint)
}

fn with_fetch_hint(failure: Failure) -> Failure {
    match failure.kind {
        FailureKind::External => failure.context("cannot tell which revision to trust").hint(
            "fetch the target branch before junior runs, or pass `--trust-change` if the checkout \
             is all your own",
        ),
        FailureKind::Usage | FailureKind::Cancelled | FailureKind::Waiting => failure,
    }
}
