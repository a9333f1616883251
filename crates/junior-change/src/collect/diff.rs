//! Computes the diff between two snapshots. The user's git configuration and the files' attributes
//! do not affect the result.

use std::collections::HashMap;

use junior_base::Result;

use super::diff_command::{DiffCommand, read};
use super::untracked::Untracked;
use super::{halves, reread};
use crate::git::RunningGit;
use crate::limits::{MAX_DIFF_BYTES, diff_too_large};
use crate::{Change, FileDiff, Repository, Revision, Snapshot, Status};

/// Starts a diff from the merge base of `tip` and `head` to `head`, without waiting to learn the
/// merge base. The command fails unless there is exactly one merge base.
pub(super) fn ask_since_fork(repository: &Repository, tip: &str, head: &str) -> Result<RunningGit> {
    let git = repository.git().without_attributes(repository.layout());
    let (from, to) = (&Revision::Commit(tip.into()), &Revision::Commit(head.into()));
    DiffCommand::new(repository, git, from, to).call(&["--merge-base"]).start()
}

/// Returns the change from `before` to `after`. `asked` is the git command for this diff, if the
/// caller has already started it.
pub(super) fn between(
    repository: &Repository,
    before: &Snapshot,
    after: &Snapshot,
    asked: Option<RunningGit>,
    notes: &mut Vec<String>,
) -> Result<Change> {
    let (from, to) = (before.revision(), after.revision());
    if from == to {
        return Ok(Change::default());
    }
    let is_committed = matches!(to, Revision::Commit(_));
    let git = if is_committed {
        repository.git().without_attributes(repository.layout())
    } else {
        repository.require_working_tree()?;
        repository.git_for_working_tree()
    };
    let mut differ = DiffCommand::new(repository, git, from, to);
    let running = asked.map_or_else(|| differ.call(&[]).start(), Ok)?;
    if is_committed {
        repository.prepare_to_read()?;
    }
    let mut untracked = if *to == Revision::WorkingTree {
        Untracked::list(repository, notes)?
    } else {
        Untracked::default()
    };
    let mut change =
        if is_committed { halves::read(running, differ.clone())? } else { read(running)? };

    // A deleted file may have been moved to an untracked path. Git detects that rename only if the
    // new path is in an index, so diff again with a temporary one.
    let has_deletion = change.files.iter().any(|file| file.status == Status::Deleted);
    let overlay = (has_deletion && *from != Revision::Index)
        .then(|| untracked.move_into_overlay(repository))
        .transpose()?
        .flatten();
    if let Some(overlay) = &overlay {
        differ.git = overlay.git_for_working_tree();
        drop(change);
        change = read(differ.call(&[]).start()?)?;
    }

    let mut size = change.files.iter().map(FileDiff::size).sum();
    // Each of two halves may be under the limit while the whole is over it.
    if is_committed && size > MAX_DIFF_BYTES {
        return Err(diff_too_large());
    }
    let added = untracked.into_diffs(size, after, repository.git().cancel())?;
    size += added.iter().map(FileDiff::size).sum::<usize>();
    change.files.extend(added);
    let mut reasons = HashMap::new();
    for file in change.files.iter_mut().filter(|file| reread::is_needed(file)) {
        size -= file.size();
        reasons.extend(reread::reread(file, before, after)?.map(|it| (file.path.clone(), it)));
        size += file.size();
        if size > MAX_DIFF_BYTES {
            return Err(diff_too_large());
        }
    }
    change.files.sort_by(|one, other| one.path.cmp(&other.path));
    change.set_aside(|file| reasons.get(&file.path).cloned());
    change.set_aside_pointers();
    Ok(change)
}
