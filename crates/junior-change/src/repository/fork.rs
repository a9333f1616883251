//! Finds a branch's merge base with its target, and lists the commits since then.

use junior_base::{Failure, Result};

use super::{Refs, Repository, TargetBranch};
use crate::git::RunningGit;
use crate::{Remote, path_bytes};

/// The maximum number of commits whose messages are read. The newest are kept.
const MAX_COMMITS: usize = 1000;

/// The commit at which a branch left its target, and the commits since.
#[derive(Clone)]
pub(crate) struct ForkPoint {
    /// The merge base, or `None` if the branches have no commit in common.
    pub(crate) base: Option<String>,
    pub(crate) history: TrunkHistory,
    /// Why a shallow clone could not be deepened far enough to be sure of the base.
    pub(crate) doubt: Option<Failure>,
}

/// The commits that a branch has and its target lacks.
#[derive(Clone, Default)]
pub(crate) struct TrunkHistory {
    /// The commit messages, oldest first, without those of merges.
    pub(crate) messages: Vec<String>,
    /// The number of commits, including merges.
    pub(crate) count: usize,
    /// The parents of these commits that are not among them.
    boundary: Vec<String>,
}

impl Repository {
    pub(crate) fn fork(
        &self,
        refs: &mut Refs,
        head: &str,
        target: &TargetBranch,
    ) -> Result<ForkPoint> {
        if let Some((_, fork)) = refs.fork.as_ref().filter(|(tips, _)| *tips == target.tips) {
            return Ok(fork.clone());
        }
        if target.tips.iter().any(|tip| tip == head) {
            return Ok(ForkPoint {
                base: Some(head.into()),
                history: TrunkHistory::default(),
                doubt: None,
            });
        }
        let mut doubt = None;
        if let Some(remote) = self.main_remote().map(Remote::at) {
            for tip in &target.tips {
                match self.deepen_until_joined(&remote, head, tip) {
                    Err(failure) if failure.is_cancelled() => return Err(failure),
                    deepened => doubt = doubt.or(deepened.err()),
                }
            }
        }
        let listing = self.ask_history(head, &target.tips)?;
        self.prepare_to_read()?;
        let history = TrunkHistory::read(listing)?;
        // The commit listing usually reveals the merge base, which saves running `git merge-base`.
        // It does not if the target was merged into the branch.
        let base = match &history.boundary[..] {
            [] if history.count == 0 => Some(head.to_owned()),
            [only] if history.has_one_boundary() => Some(only.clone()),
            _ => self.latest_merge_base(head, &target.tips)?,
        };
        let fork = ForkPoint { base, history, doubt };
        refs.fork = Some((target.tips.clone(), fork.clone()));
        Ok(fork)
    }

    pub(super) fn latest_merge_base(&self, head: &str, tips: &[String]) -> Result<Option<String>> {
        let found = self.git().call(&["merge-base", "--", head]).args(tips).start()?.answer()?;
        Ok(found.map(|line| path_bytes::to_string(&line).trim_end().to_owned()))
    }

    /// Starts listing the commits that `head` has and none of `others` has.
    pub(crate) fn ask_history(&self, head: &str, others: &[String]) -> Result<RunningGit> {
        let most = format!("--max-count={MAX_COMMITS}");
        self.git()
            .call(&["rev-list", "--boundary", "--topo-order", &most, "--encoding=UTF-8"])
            .args(["--format=%P%n%B%x00", head, "--not"])
            .args(others)
            .args(["--"])
            .start()
    }
}

impl TrunkHistory {
    pub(crate) fn read(listing: RunningGit) -> Result<Self> {
        let mut history = Self::default();
        for entry in String::from_utf8_lossy(&listing.output()?).split('\0') {
            let mut parts = entry.trim_start().splitn(3, '\n');
            let Some(id) = parts.next().and_then(|it| it.strip_prefix("commit ")) else { continue };
            if let Some(id) = id.strip_prefix('-') {
                history.boundary.push(id.to_owned());
                continue;
            }
            history.count += 1;
            let is_merge = parts.next().is_some_and(|parents| parents.contains(' '));
            let message = parts.next().unwrap_or_default().trim();
            if !is_merge && !message.is_empty() {
                history.messages.push(message.to_owned());
            }
        }
        history.messages.reverse();
        Ok(history)
    }

    /// Whether the listing is complete and has exactly one boundary commit, which is then the only
    /// merge base.
    pub(crate) fn has_one_boundary(&self) -> bool {
        self.boundary.len() == 1 && !self.is_cut()
    }

    pub(crate) fn is_cut(&self) -> bool {
        self.count >= MAX_COMMITS
    }
}
