//! Resolves a path, looking up the part of it that is inside the repository in a revision.
//!
//! The path is followed one component at a time, so that neither a link nor `..` can lead to the
//! working tree's copy of a file that must come from the revision.

use std::ffi::OsString;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;

use junior_base::{Failure, Result};
use junior_change::{EntryKind, TreeEntry};

use super::tree::TreeIndex;

const MAX_LINKS: usize = 40;

/// Which version of the repository's files is seen.
pub(crate) enum FileView {
    WorkingTree,
    /// HEAD. Files that HEAD does not contain, such as a submodule's, are read from disk.
    Head(Rc<TreeIndex>),
    /// The trusted revision. `checkout` lists what the change has put on the disk.
    Trusted {
        tree: TreeIndex,
        checkout: Rc<TreeIndex>,
    },
}

/// Where a path leads, and what is there.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct ResolvedPath {
    /// The path with all links and `..` components resolved.
    pub path: PathBuf,
    pub state: PathState,
    /// Whether a link in the repository was followed on the way.
    pub through_link: bool,
}

/// Where the content at a resolved path comes from.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathState {
    Outside,
    /// In the repository, and read from the disk.
    Disk,
    /// No revision has this path. If it exists on disk, the user or the CI pipeline put it there.
    Untracked,
    File {
        executable: bool,
    },
    Folder,
    /// The change adds this path, and the trusted revision does not have it, so it must not be
    /// read.
    Withheld,
}

/// The result of resolving one more component of a path.
enum PathStep {
    At(PathState),
    Link(PathBuf),
}

impl FileView {
    /// Resolves `path`, which must be absolute. `seen` is called with each repository path that
    /// affected the result.
    pub(crate) fn resolve(
        &self,
        root: Option<&Path>,
        path: &Path,
        seen: &mut dyn FnMut(String),
    ) -> Result<ResolvedPath> {
        let reversed = |path: &Path| -> Vec<OsString> {
            path.components().rev().map(|part| part.as_os_str().to_owned()).collect()
        };
        let mut pending = reversed(path);
        let mut at =
            ResolvedPath { path: PathBuf::new(), state: PathState::Outside, through_link: false };
        let mut links = 0;
        while let Some(part) = pending.pop() {
            match Path::new(&part).components().next() {
                Some(Component::ParentDir) => _ = at.path.pop(),
                Some(Component::CurDir) => {}
                _ => at.path.push(part),
            }
            let inside = root.and_then(|root| relative(root, &at.path));
            let step = match &inside {
                Some(name) => self.step(name, &at.path)?,
                None => on_disk(&at.path, PathState::Outside),
            };
            if pending.is_empty()
                || !matches!(step, PathStep::At(PathState::Folder | PathState::Untracked))
            {
                inside.iter().cloned().for_each(&mut *seen);
            }
            match step {
                PathStep::At(PathState::Withheld) => {
                    return Ok(ResolvedPath { state: PathState::Withheld, ..at });
                }
                PathStep::At(state) => at.state = state,
                PathStep::Link(_) if links == MAX_LINKS => {
                    let message = format!("`{}` leads through too many links", path.display());
                    return Err(Failure::usage(message).hint("look for a link to itself"));
                }
                PathStep::Link(target) => {
                    links += 1;
                    at.through_link |= inside.is_some();
                    at.path.pop();
                    pending.extend(reversed(&target));
                    continue;
                }
            }
            // Canonicalise, because the path may spell the repository's root in another case, or
            // with a Windows short name.
            if inside.is_none() && !cfg!(target_os = "linux") && at.path.has_root() {
                at.path = at.path.canonicalize().unwrap_or(at.path);
            }
        }
        Ok(at)
    }

    pub(crate) fn tree(&self) -> Option<&TreeIndex> {
        match self {
            Self::WorkingTree => None,
            Self::Head(tree) => Some(tree),
            Self::Trusted { tree, .. } => Some(tree),
        }
    }

    fn step(&self, name: &str, path: &Path) -> Result<PathStep> {
        match self {
            Self::WorkingTree => Ok(on_disk(path, PathState::Disk)),
            Self::Head(tree) => {
                let entries_covering = tree.entries_covering(name);
                // If two entries differ only in case, either may be the one on disk, so read from
                // disk.
                let known = if entries_covering.len() > 1 { None } else { in_tree(tree, name)? };
                let state = if entries_covering.is_empty() {
                    PathState::Untracked
                } else {
                    PathState::Disk
                };
                Ok(known.unwrap_or_else(|| on_disk(path, state)))
            }
            Self::Trusted { tree, checkout } => {
                if let Some(step) = in_tree(tree, name)? {
                    return Ok(step);
                }
                let is_same_submodule = |entry: &TreeEntry| {
                    entry.kind == EntryKind::Submodule && tree.entry(&entry.path) == Some(entry)
                };
                Ok(match checkout.entries_covering(name).as_slice() {
                    [] => on_disk(path, PathState::Untracked),
                    [entry] if is_same_submodule(entry) => on_disk(path, PathState::Disk),
                    _ => PathStep::At(PathState::Withheld),
                })
            }
        }
    }
}

fn in_tree(tree: &TreeIndex, name: &str) -> Result<Option<PathStep>> {
    Ok(match tree.entry(name).map(|entry| entry.kind) {
        Some(EntryKind::File) => Some(PathStep::At(PathState::File { executable: false })),
        Some(EntryKind::Executable) => Some(PathStep::At(PathState::File { executable: true })),
        Some(EntryKind::Link) => {
            tree.snapshot.read(name)?.map(|target| PathStep::Link(target.to_string().into()))
        }
        Some(EntryKind::Submodule) => None,
        None => tree.has_folder(name).then_some(PathStep::At(PathState::Folder)),
    })
}

fn on_disk(path: &Path, state: PathState) -> PathStep {
    path.read_link().map_or(PathStep::At(state), PathStep::Link)
}

/// `path` as git names it, if it is under `root`.
pub(crate) fn relative(root: &Path, path: &Path) -> Option<String> {
    let names: Vec<_> = path.strip_prefix(root).ok()?.iter().map(|n| n.to_string_lossy()).collect();
    Some(names.join("/"))
}
