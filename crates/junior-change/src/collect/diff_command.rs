//! The git command that compares two revisions, and reading its output.

use junior_base::{Failure, Result};

use crate::git::{Git, GitCommand, RunningGit};
use crate::parse::GitDiffParser;
use crate::{Change, Repository, Revision};

/// The options of every diff command. Git's defaults are given explicitly, so that configuration
/// cannot change them.
const OPTIONS: [&str; 14] = [
    "--patch",
    "--unified=3",
    "--inter-hunk-context=0",
    "--diff-algorithm=myers",
    "--indent-heuristic",
    "--find-renames",
    "-l1000",
    "--src-prefix=a/",
    "--dst-prefix=b/",
    "--no-color",
    "--no-ext-diff",
    "--no-textconv",
    "--submodule=short",
    // This overrides `.gitmodules`, with which a change could hide a submodule's edits.
    "--ignore-submodules=none",
];

/// Builds the git command that compares two revisions.
#[derive(Clone)]
pub(super) struct DiffCommand {
    pub(super) git: Git,
    settings: Vec<(String, String)>,
    name: &'static str,
    /// The arguments that say what is compared.
    sides: Vec<String>,
}

impl DiffCommand {
    pub(super) fn new(repository: &Repository, git: Git, from: &Revision, to: &Revision) -> Self {
        let base = match from {
            Revision::Commit(id) => id,
            _ => repository.empty_tree(),
        };
        let (name, sides): (_, &[&str]) = match (from, to) {
            (_, Revision::Commit(head)) => ("diff-tree", &["-r", base, head]),
            (_, Revision::Index) => ("diff-index", &["--cached", "--ita-invisible-in-index", base]),
            // In a conflict, compare with our side rather than print a combined diff.
            (Revision::Index, _) => ("diff-files", &["--ours", "--ita-invisible-in-index"]),
            _ => ("diff-index", &[base]),
        };
        let sides = sides.iter().map(|&side| side.to_owned()).collect();
        Self { git, settings: repository.config().without_headings(), name, sides }
    }

    /// Prints the diff.
    pub(super) fn call(&self, options: &[&str]) -> GitCommand {
        self.with_options(&[&OPTIONS, options].concat())
    }

    /// Lists the changed paths that exist after the change, each ended by a NUL byte.
    pub(super) fn list_paths(&self) -> GitCommand {
        self.with_options(&["--name-only", "-z", "--no-renames", "--diff-filter=d"])
    }

    fn with_options(&self, options: &[&str]) -> GitCommand {
        self.git
            .call_with(&self.settings, &[self.name])
            .args(options)
            .args(&self.sides)
            .args(["--"])
    }
}

/// Reads the whole output of a diff command.
pub(super) fn read(diff: RunningGit) -> Result<Change> {
    let mut parser = GitDiffParser::default();
    diff.stream(&mut |piece| parser.push(piece))?.success()?;
    finish(parser)
}

/// Returns the change that a parser has read, or explains that git printed no diff.
pub(super) fn finish(parser: GitDiffParser) -> Result<Change> {
    parser.finish().ok_or_else(|| {
        Failure::external("git printed a diff that cannot be read")
            .hint("check that `git` on `PATH` is git itself, and no wrapper that alters its output")
    })
}
