//! Collects the selected change from a repository, with a description and notes for the user.

mod diff;
mod diff_command;
mod edited;
mod halves;
mod left_out;
mod reread;
mod untracked;
mod whole_files;

use std::ops::RangeInclusive;
use std::sync::Arc;

use junior_base::text::{counted, decode, printable};
use junior_base::{Failure, Result};

use crate::git::RunningGit;
use crate::repository::{Refs, TargetBranch, TrunkHistory, short, unknown_commit};
use crate::{Change, Contents, Repository, Revision, Side, Snapshot, Source};

/// The maximum number of bytes that are read of a commit object.
const MAX_COMMIT_BYTES: usize = 1 << 20;

/// Which change to collect from a repository.
#[derive(Debug, Clone, Default)]
pub struct SourceChoice {
    pub source: Source,
    /// The commit to compare with, used only with [`Source::Auto`]. An id of all zeros, which CI
    /// systems give for a new branch, is ignored.
    pub base_sha: Option<String>,
    pub target_branch: Option<String>,
}

/// A collected change, with the files on both sides of it.
#[derive(Debug, Clone)]
pub struct Collected {
    pub change: Change,
    /// The source that was used. It is never [`Source::Auto`], which has been resolved by now.
    pub source: Source,
    /// A phrase that completes "reviewing …", such as "the staged changes".
    pub description: String,
    /// Notes for the user, such as that a shallow clone may give too early a base.
    pub notes: Vec<String>,
    /// The commit that the change starts from; `None` for the empty tree.
    pub base: Option<String>,
    /// HEAD, whether or not the change ends there; `None` before the first commit.
    pub head: Option<String>,
    pub source_branch: Option<String>,
    pub target_branch: Option<String>,
    /// Commit messages, oldest first.
    pub commits: Vec<String>,
    pub before: Snapshot,
    pub after: Snapshot,
}

impl Contents for Collected {
    fn read(&self, side: Side, path: &str) -> Result<Option<Arc<str>>> {
        match side {
            Side::New => self.after.read(path),
            Side::Old => self.before.read(path),
        }
    }

    fn storable(
        &self,
        path: &str,
        lines: RangeInclusive<u32>,
        replacement: &str,
    ) -> Option<String> {
        self.after.storable(path, lines, replacement)
    }
}

impl Repository {
    /// Collects the change. [`Self::left_out_work`] says which uncommitted work is not in it.
    pub fn collect(&self, selection: &SourceChoice) -> Result<Collected> {
        let base = selection.base_sha.as_deref().filter(|id| id.bytes().any(|byte| byte != b'0'));
        let target = selection.target_branch.as_deref().filter(|name| !name.is_empty());
        let mut job = Collector { repository: self, refs: self.take_refs()? };
        let mut collected = match (selection.source, base) {
            (Source::Auto, Some(base)) => job.since_commit(base)?,
            (Source::Auto, None) => job.auto(target)?,
            (Source::Commit, _) => job.commit()?,
            (source @ (Source::Branch | Source::SinceBase), _) => job.branch(source, target)?,
            (source, _) => job.local(source)?,
        };
        collected.source_branch = job.refs.branch;
        collected.head = job.refs.head;
        Ok(collected)
    }

    /// The change from one commit to another, such as a pull request's merge base and its head.
    pub fn collect_range(&self, base: &str, head: &str) -> Result<Collected> {
        let resolve = |name| self.resolve(name)?.ok_or_else(|| unknown_commit(name));
        let (base, head) = (resolve(base)?, resolve(head)?);
        let listing = self.ask_history(&head, std::slice::from_ref(&base))?;
        let description = format!("`{}..{}`", short(&base), short(&head));
        let after = Revision::Commit(head.clone());
        let collected =
            self.compare(Source::Branch, Revision::Commit(base), after, None, description)?;
        Ok(Collected { head: Some(head), ..collected.with_history(TrunkHistory::read(listing)?) })
    }

    fn compare(
        &self,
        source: Source,
        before: Revision,
        after: Revision,
        asked: Option<RunningGit>,
        description: String,
    ) -> Result<Collected> {
        let base = if let Revision::Commit(id) = &before { Some(id.clone()) } else { None };
        let (before, after) = (self.snapshot(before), self.snapshot(after));
        let mut notes = Vec::new();
        Ok(Collected {
            change: diff::between(self, &before, &after, asked, &mut notes)?,
            source,
            description,
            notes,
            base,
            head: None,
            source_branch: None,
            target_branch: None,
            commits: Vec::new(),
            before,
            after,
        })
    }
}

impl Collected {
    fn with_history(mut self, history: TrunkHistory) -> Self {
        let commits = counted(history.count, "commit");
        if history.is_cut() {
            self.notes.push(format!("only the messages of the newest {commits} are read"));
        } else if history.count > 0 {
            self.description = format!("{} ({commits})", self.description);
        }
        Self { commits: history.messages, ..self }
    }
}

/// The state of one call to [`Repository::collect`].
struct Collector<'a> {
    repository: &'a Repository,
    refs: Refs,
}

impl Collector<'_> {
    fn auto(&mut self, named: Option<&str>) -> Result<Collected> {
        let Some(head) = self.refs.head.clone() else { return self.local(Source::Uncommitted) };
        let (target, unreachable) = match self.target(named) {
            Err(failure) if named.is_none() && !failure.is_cancelled() => (None, Some(failure)),
            target => (target?, None),
        };
        if let Some(target) = target.as_ref().filter(|target| !target.tips.contains(&head)) {
            let branch = self.against(Source::Branch, &head, target)?;
            if !branch.change.is_empty() {
                return Ok(branch);
            }
        }
        let mut collected = self.local(Source::Uncommitted)?;
        match (&target, unreachable) {
            (_, Some(failure)) if collected.change.is_empty() => return Err(failure),
            (_, Some(failure)) => collected.notes.push(format!("no commit is reviewed: {failure}")),
            (None, None) => collected.notes.push(
                "no commit is reviewed, as there is no `main` or `master` to compare with; \
                 name a branch with `--target-branch`"
                    .to_owned(),
            ),
            (Some(_), None) => {}
        }
        Ok(Collected { target_branch: target.map(|target| target.name), ..collected })
    }

    fn branch(&mut self, source: Source, named: Option<&str>) -> Result<Collected> {
        let head = self.head()?;
        let target = self.target(named)?.ok_or_else(|| {
            Failure::usage("there is no default branch, `main` or `master` to compare with")
                .hint("name the branch with `--target-branch`")
        })?;
        self.against(source, &head, &target)
    }

    fn since_commit(&mut self, base: &str) -> Result<Collected> {
        let head = self.head()?;
        let target = self.repository.base_target(&self.refs, base)?;
        Ok(Collected { target_branch: None, ..self.against(Source::Branch, &head, &target)? })
    }

    fn against(&mut self, source: Source, head: &str, target: &TargetBranch) -> Result<Collected> {
        let name = printable(&target.name);
        let branch = match &self.refs.branch {
            Some(branch) => format!("`{}`", printable(branch)),
            None => format!("`{}`", short(head)),
        };
        let (after, description) = if source == Source::SinceBase {
            (Revision::WorkingTree, format!("{branch} and its uncommitted work against `{name}`"))
        } else {
            (Revision::Commit(head.to_owned()), format!("{branch} against `{name}`"))
        };
        // If the target has one tip and the clone is not shallow, git can find the merge base
        // itself. Start the diff now, in parallel with listing the commits.
        let tip = target.tips.first().filter(|tip| target.tips.iter().all(|other| other == *tip));
        let tip = tip.filter(|_| source == Source::Branch && !self.repository.is_shallow());
        let asked = tip.map(|tip| diff::ask_since_fork(self.repository, tip, head)).transpose()?;
        let fork = self.repository.fork(&mut self.refs, head, target)?;
        let doubt = fork.doubt.map(|it| it.context("this shallow clone cannot be deepened"));
        let Some(base) = fork.base else {
            let hint = if self.repository.is_shallow() {
                "fetch the rest of the history with `git fetch --unshallow`"
            } else {
                "name another with `--target-branch`, or review one commit with `--source commit`"
            };
            let apart = format!("{branch} and `{name}` have no commit in common");
            return Err(doubt.unwrap_or_else(|| Failure::usage(apart).hint(hint)));
        };
        let asked = asked.filter(|_| fork.history.has_one_boundary());
        let collected =
            self.repository.compare(source, Revision::Commit(base), after, asked, description);
        let mut collected = collected?.with_history(fork.history);
        collected.notes.extend(doubt.map(|doubt| format!("the base may be too early: {doubt}")));
        Ok(Collected { target_branch: Some(target.name.clone()), ..collected })
    }

    fn commit(&self) -> Result<Collected> {
        let head = self.head()?;
        // The raw object names its parents even where a shallow clone hides them.
        let raw = self.repository.object(&head, MAX_COMMIT_BYTES)?;
        let raw = decode(&raw.ok_or_else(|| unknown_commit(&head))?.1);
        let (fields, message) = raw.split_once("\n\n").unwrap_or((&raw, ""));
        let before = match fields.lines().find_map(|line| line.strip_prefix("parent ")) {
            Some(parent) => {
                self.repository.ensure_parent(&head, parent)?;
                Revision::Commit(parent.to_owned())
            }
            None => Revision::Empty,
        };
        let description = format!("the last commit, `{}`", short(&head));
        let after = Revision::Commit(head);
        let collected =
            self.repository.compare(Source::Commit, before, after, None, description)?;
        let message = Some(message.trim().to_owned()).filter(|message| !message.is_empty());
        Ok(Collected { commits: message.into_iter().collect(), ..collected })
    }

    /// Collects staged, unstaged or uncommitted changes, which need no commit history.
    fn local(&self, source: Source) -> Result<Collected> {
        let head = self.refs.head.clone().map_or(Revision::Empty, Revision::Commit);
        let (before, after) = match source {
            Source::Staged => (head, Revision::Index),
            Source::Unstaged => (Revision::Index, Revision::WorkingTree),
            _ => (head, Revision::WorkingTree),
        };
        let description = format!("the {} changes", source.name());
        let collected = self.repository.compare(source, before, after, None, description)?;
        Ok(Collected { base: self.refs.head.clone(), ..collected })
    }

    fn target(&mut self, named: Option<&str>) -> Result<Option<TargetBranch>> {
        let target = match (named, self.repository.default_target(&self.refs)) {
            (Some(name), _) => Some(self.repository.named_target(&mut self.refs, name)?),
            (None, None) => self.repository.ask_for_default_target(&mut self.refs)?,
            (None, known) => known,
        };
        self.repository.with_tracked_trunk(&self.refs, target, named, false)
    }

    fn head(&self) -> Result<String> {
        self.refs.head.clone().ok_or_else(|| {
            Failure::usage("this branch has no commit yet")
                .hint("review the files as they are with `--source uncommitted`")
        })
    }
}
