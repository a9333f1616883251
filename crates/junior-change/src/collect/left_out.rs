//! Builds the note that tells the user which uncommitted work a review leaves out.

use junior_base::Result;
use junior_base::text::{excerpt, grouped};

use crate::git::RunningGit;
use crate::{Repository, Source, path_bytes};

const NAMED_PATHS: usize = 3;

/// A `git status` command that is running in the background.
pub struct PendingStatus {
    status: RunningGit,
    /// What is being reviewed.
    source: Source,
}

impl PendingStatus {
    pub(super) fn ask(repository: &Repository, source: Source) -> Result<Option<Self>> {
        if repository.is_bare() {
            return Ok(None);
        }
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
        // The working tree is not being reviewed here, so do not run filter scripts that the change
        // may have edited.
        let settings = repository.config().without_project_filters(repository.root());
        let call = repository.git_for_working_tree().call_with(&settings, &args);
        Ok(Some(Self { status: call.args(["--ignore-submodules=none"]).start()?, source }))
    }

    /// Waits for git, and returns a note that names the work that is left out, if there is any.
    pub fn note(self) -> Result<Option<String>> {
        let Self { status, source } = self;
        let (work, remedy) = match source {
            Source::Staged => ("unstaged", "`--source uncommitted` includes it"),
            Source::Unstaged => ("staged", "`--source uncommitted` includes it"),
            Source::Commit => ("uncommitted", "`--source uncommitted` reviews it"),
            _ => ("uncommitted", "`--source since-base` includes it"),
        };
        let listing = match status.output() {
            Ok(listing) => listing,
            Err(failure) if failure.is_cancelled() => return Err(failure),
            // The change itself was read, so the review can go on.
            Err(failure) => return Ok(Some(format!("any {work} work is left out ({failure})"))),
        };
        let is_left_out = |entry: &String| match (source, entry.as_bytes()) {
            (Source::Staged, [_, in_tree, ..]) => *in_tree != b' ',
            (Source::Unstaged, [in_index, ..]) => !b" ?".contains(in_index),
            _ => true,
        };
        let mut entries = path_bytes::fields(&listing).filter(is_left_out);
        let name = |entry: String| format!("`{}`", excerpt(entry.get(3..).unwrap_or(""), 80));
        let named: Vec<_> = entries.by_ref().take(NAMED_PATHS).map(name).collect();
        let more = match entries.count() {
            0 => String::new(),
            more => format!(" and {} more", grouped(more as u64)),
        };
        Ok((!named.is_empty())
            .then(|| format!("{work} work in {}{more} is left out; {remedy}", named.join(", "))))
    }
}
