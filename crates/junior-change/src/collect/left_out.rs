//! Builds the note that tells the user which uncommitted work a review leaves out.

use junior_base::Result;
use junior_base::text::{excerpt, grouped};

use crate::{Repository, Source, path_bytes};

const NAMED_PATHS: usize = 3;

impl Repository {
    /// A note that names the uncommitted work that a change from `source` leaves out, if there is
    /// any. This runs `git status`, which is slow in a large working tree.
    pub fn left_out_work(&self, source: Source) -> Result<Option<String>> {
        let (work, remedy) = match source {
            _ if self.is_bare() => return Ok(None),
            Source::Uncommitted | Source::SinceBase => return Ok(None),
            Source::Staged => ("unstaged", "`--source uncommitted` includes it"),
            Source::Unstaged => ("staged", "`--source uncommitted` includes it"),
            Source::Commit => ("uncommitted", "`--source uncommitted` reviews it"),
            Source::Branch | Source::Auto => ("uncommitted", "`--source since-base` includes it"),
        };
        let args = ["status", "--porcelain", "-z", "--no-renames", "--untracked-files=normal"];
        // The working tree is not being reviewed here, so do not run filter scripts that the change
        // may have edited.
        let settings = self.config().without_project_filters(self.root());
        let status = self.git_for_working_tree().call_with(&settings, &args);
        let listing = match status.args(["--ignore-submodules=none"]).run() {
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
