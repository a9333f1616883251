//! Lists the paths in a revision.

use junior_base::Result;

use crate::git::NO_RECORDS;
use crate::{Repository, Revision, path_bytes};

/// One path of a snapshot.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TreeEntry {
    pub path: String,
    pub kind: EntryKind,
    /// The object's id in a commit or the index; empty elsewhere.
    pub id: String,
}

/// What a path is, as git tells by its mode.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum EntryKind {
    #[default]
    File,
    Executable,
    Link,
    Submodule,
}

impl TreeEntry {
    pub(super) fn is_file(&self) -> bool {
        self.kind != EntryKind::Submodule
    }
}

impl EntryKind {
    /// The file mode, as git writes it.
    pub(crate) fn mode(self) -> &'static str {
        match self {
            Self::File => "100644",
            Self::Executable => "100755",
            Self::Link => "120000",
            Self::Submodule => "160000",
        }
    }

    fn of_mode(mode: &str) -> Self {
        let special = [Self::Executable, Self::Link, Self::Submodule];
        special.into_iter().find(|kind| kind.mode() == mode).unwrap_or(Self::File)
    }
}

pub(super) fn of_revision(repository: &Repository, revision: &Revision) -> Result<Vec<TreeEntry>> {
    // `MODE TYPE ID` in a tree, `MODE ID STAGE` in the index.
    let (args, id_column): (&[&str], _) = match revision {
        Revision::Empty => return Ok(Vec::new()),
        Revision::Commit(id) => (&["ls-tree", "-r", "-z", "--full-tree", "--", id], 2),
        Revision::Index => (&["ls-files", "-z", "--stage"], 1),
        Revision::WorkingTree => {
            let args = ["ls-files", "-z", "--cached", "--others", "--exclude-standard", NO_RECORDS];
            return Ok(of_names(
                path_bytes::fields(&repository.git().call(&args).run()?).collect(),
            ));
        }
    };
    let listing = repository.git().call(args).run()?;
    let entries = listing.split(|&byte| byte == 0).filter_map(|line| {
        let (facts, name) = line.split_at(memchr::memchr(b'\t', line)?);
        let facts: Vec<_> = std::str::from_utf8(facts).ok()?.split(' ').collect();
        // In a conflict, stage 2 is our side.
        let id = facts.get(id_column).filter(|_| !matches!(facts.get(2), Some(&("1" | "3"))))?;
        Some(TreeEntry {
            path: path_bytes::to_string(&name[1..]),
            id: (*id).to_owned(),
            kind: EntryKind::of_mode(facts[0]),
        })
    });
    Ok(sorted(entries.collect()))
}

pub(super) fn of_names(names: Vec<String>) -> Vec<TreeEntry> {
    sorted(names.into_iter().map(|path| TreeEntry { path, ..TreeEntry::default() }).collect())
}

/// Sorts entries by path and removes unsafe paths. Of several entries with the same path, the first
/// is kept.
pub(super) fn sorted(mut entries: Vec<TreeEntry>) -> Vec<TreeEntry> {
    entries.retain(|entry| is_safe(&entry.path));
    entries.sort_by(|one, other| one.path.cmp(&other.path));
    entries.dedup_by(|one, other| one.path == other.path);
    entries
}

pub(super) fn find<'a>(entries: &'a [TreeEntry], path: &str) -> Option<&'a TreeEntry> {
    entries.binary_search_by(|entry| entry.path.as_str().cmp(path)).ok().map(|at| &entries[at])
}

/// Whether a path stays in the project and out of `.git`. A fetched commit can hold any name.
pub(super) fn is_safe(path: &str) -> bool {
    let is_foreign = |c| c == '\0' || (cfg!(windows) && matches!(c, '\\' | ':'));
    // Windows drops trailing dots and spaces, and knows `.git` by its short name too.
    let is_git = |part: &str| {
        let part = part.trim_end_matches(['.', ' ']);
        part.eq_ignore_ascii_case(".git") || part.eq_ignore_ascii_case("git~1")
    };
    !path.contains(is_foreign)
        && path.split('/').all(|part| !matches!(part, "" | "." | "..") && !is_git(part))
}
