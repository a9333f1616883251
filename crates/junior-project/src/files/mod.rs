//! Reads the files that instruct the reviewer, from the disk or from a revision.

mod resolve;
mod tree;

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs::{File, Metadata};
use std::path::{Path, PathBuf};

use junior_base::text::{decode, grouped};
use junior_base::{Failure, Result};
use junior_settings::{read_limited, read_text};

pub(crate) use resolve::{FileView, PathState};
use resolve::{ResolvedPath, relative};
pub(crate) use tree::TreeIndex;

/// The limits of one folder of runbooks.
const MAX_FOLDER_ENTRIES: usize = 10_000;
const MAX_FOLDER_DEPTH: usize = 32;
const MAX_FOLDER_BYTES: usize = 64 << 20;

/// Reads files by their absolute paths. A path in the repository is looked up in one version of it,
/// such as the trusted revision; any other path is read from the disk.
pub(crate) struct ProjectFiles {
    /// The repository's root, free of links.
    root: Option<PathBuf>,
    view: FileView,
    only_committed: bool,
    is_confined: bool,
    /// The repository paths that have been looked up, whether or not they exist.
    consulted: RefCell<BTreeSet<String>>,
    /// Whether a file in the repository was read, or a link in it followed.
    touched: Cell<bool>,
}

/// What [`ProjectFiles::find`] found at a path.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum PathKind {
    Nothing,
    File,
    Folder,
    /// Only the change under review has it.
    Withheld,
    /// It is on the disk, and the revision that is read does not have it.
    UntrackedFile,
}

/// A file's bytes, and whether it may be run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FileContent {
    pub bytes: Vec<u8>,
    pub executable: bool,
}

impl ProjectFiles {
    pub(crate) fn new(root: Option<&Path>, view: FileView) -> Self {
        let root = root.map(real);
        let (consulted, touched) = Default::default();
        Self { root, view, only_committed: false, is_confined: false, consulted, touched }
    }

    /// Ignores settings files and runbooks that the revision does not have, unless the user names
    /// them.
    pub(crate) fn committed_only(self) -> Self {
        Self { only_committed: true, ..self }
    }

    /// Restricts the project's settings file, so that it can refer only to files in the revision.
    pub(crate) fn confined(self) -> Self {
        Self { is_confined: true, ..self }
    }

    pub(crate) fn is_confined(&self) -> bool {
        self.is_confined
    }

    /// Returns `start` and each of its parents, up to the repository's root. If `start` is outside
    /// the repository, returns only the root. With no repository, returns only `start`.
    pub(crate) fn upward(&self, start: &Path) -> Vec<PathBuf> {
        let start = real(start);
        match self.root() {
            Some(root) if start.starts_with(root) => {
                let folders = start.ancestors().take_while(|folder| folder.starts_with(root));
                folders.map(Path::to_owned).collect()
            }
            Some(root) => vec![root.to_owned()],
            None => vec![start],
        }
    }

    pub(crate) fn root(&self) -> Option<&Path> {
        self.root.as_deref()
    }

    pub(crate) fn find(&self, path: &Path) -> Result<PathKind> {
        let location = self.resolve(path)?;
        Ok(match location.state {
            PathState::File { .. } => PathKind::File,
            PathState::Folder => PathKind::Folder,
            PathState::Withheld => PathKind::Withheld,
            state => match on_disk(path, &location).metadata() {
                Ok(found) if found.is_dir() => PathKind::Folder,
                Ok(found) if !found.is_file() => PathKind::Nothing,
                Ok(_) if state == PathState::Untracked => PathKind::UntrackedFile,
                Ok(_) => PathKind::File,
                Err(_) => PathKind::Nothing,
            },
        })
    }

    /// Reads a file as text, in any encoding. Returns `None` if it is missing or withheld.
    pub(crate) fn text(&self, path: &Path, limit: usize) -> Result<Option<String>> {
        let location = self.resolve(path)?;
        self.touched.set(self.touched.get() || location.state != PathState::Outside);
        match location.state {
            PathState::File { .. } => Ok(self.committed(&location, limit)?.as_deref().map(decode)),
            PathState::Withheld => Ok(None),
            PathState::Folder => Err(Failure::usage(format!("`{}` is a folder", self.name(path)))
                .hint("name a file in it")),
            _ => read_text(on_disk(path, &location), limit),
        }
    }

    /// The sorted names in a folder, on disk or in the revision. Use [`ProjectFiles::find`] to
    /// learn which of them may be read.
    pub(crate) fn names(&self, folder: &Path) -> Result<BTreeSet<OsString>> {
        let location = self.resolve(folder)?;
        if location.state == PathState::Withheld {
            return Ok(BTreeSet::new());
        }
        let on_disk = location.path.read_dir().into_iter().flatten().flatten();
        let mut names: BTreeSet<_> = on_disk.map(|entry| entry.file_name()).collect();
        if let (Some(tree), Some(name)) = (self.view.tree(), self.inside(&location.path)) {
            names.extend(tree.names(&name).into_iter().map(OsString::from));
        }
        Ok(names)
    }

    /// Reads every file under `folder` that the revision has, following links. The keys are
    /// relative to `folder`.
    pub(crate) fn walk(&self, folder: &Path) -> Result<BTreeMap<PathBuf, FileContent>> {
        let (mut contents, mut entries, mut bytes) = (BTreeMap::new(), 0, 0);
        let mut pending = vec![PathBuf::new()];
        while let Some(under) = pending.pop() {
            for name in self.names(&folder.join(&under))? {
                let (path, whole) = (under.join(&name), folder.join(&under).join(&name));
                if name == ".git" || self.resolve(&whole)?.state == PathState::Untracked {
                    continue;
                }
                entries += 1;
                if entries > MAX_FOLDER_ENTRIES
                    || bytes > MAX_FOLDER_BYTES
                    || path.iter().count() > MAX_FOLDER_DEPTH
                {
                    return Err(self.too_large(folder));
                }
                if self.find(&whole)? == PathKind::Folder {
                    pending.push(path);
                } else if let Some(content) = self.content(&whole)? {
                    bytes += content.bytes.len();
                    contents.insert(path, content);
                }
            }
        }
        Ok(contents)
    }

    /// Formats a path for a message, relative to the repository's root if it is inside it.
    pub(crate) fn name(&self, path: &Path) -> String {
        let name = self.inside(path).filter(|name| !name.is_empty());
        name.unwrap_or_else(|| path.display().to_string())
    }

    pub(crate) fn content(&self, path: &Path) -> Result<Option<FileContent>> {
        let location = self.resolve(path)?;
        if let PathState::File { executable } = location.state {
            let bytes = self.committed(&location, MAX_FOLDER_BYTES)?;
            return Ok(bytes.map(|bytes| FileContent { bytes, executable }));
        }
        if !matches!(self.find(path)?, PathKind::File | PathKind::UntrackedFile) {
            return Ok(None);
        }
        let unreadable = |cause| Failure::io("read", path, &cause);
        let file = File::open(&location.path).map_err(unreadable)?;
        let executable = is_executable(&file.metadata().map_err(unreadable)?);
        Ok(Some(FileContent {
            bytes: read_limited(file, &self.name(path), MAX_FOLDER_BYTES)?,
            executable,
        }))
    }

    pub(crate) fn resolve(&self, path: &Path) -> Result<ResolvedPath> {
        let mut seen = |name| _ = self.consulted.borrow_mut().insert(name);
        let location = self.view.resolve(self.root(), path, &mut seen)?;
        self.touched.set(self.touched.get() || location.through_link);
        Ok(location)
    }

    /// Whether a change to the repository could alter what `path` holds.
    pub(crate) fn is_in_project(&self, path: &Path) -> Result<bool> {
        let location = self.resolve(path)?;
        Ok(location.through_link || location.state != PathState::Outside)
    }

    /// `path` as git names it, if it is in the repository.
    pub(crate) fn inside(&self, path: &Path) -> Option<String> {
        relative(self.root()?, path)
    }

    /// Whether files that the user did not name are ignored unless the revision has them.
    pub(crate) fn only_committed(&self) -> bool {
        self.only_committed
    }

    /// Whether any file of the repository has been read, or any link in it followed.
    pub(crate) fn touched_the_project(&self) -> bool {
        self.touched.get()
    }

    /// The repository's paths that have been looked at, whether or not they were there.
    pub(crate) fn consulted(&self) -> BTreeSet<String> {
        self.consulted.borrow().clone()
    }

    fn committed(&self, location: &ResolvedPath, limit: usize) -> Result<Option<Vec<u8>>> {
        let (Some(tree), Some(name)) = (self.view.tree(), self.inside(&location.path)) else {
            return Ok(None);
        };
        let bytes = tree.snapshot.read_bytes(&name)?;
        bytes.map(|bytes| read_limited(&bytes[..], &name, limit)).transpose()
    }

    fn too_large(&self, folder: &Path) -> Failure {
        Failure::usage(format!(
            "`{}` holds more than {} files, {} MiB or {MAX_FOLDER_DEPTH} levels",
            self.name(folder),
            grouped(MAX_FOLDER_ENTRIES as u64),
            MAX_FOLDER_BYTES >> 20
        ))
        .hint("keep only what the runbook needs there, and look for a link that loops")
    }
}

/// `path` with its links resolved, or as it is if it does not exist.
pub(crate) fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

/// Chooses the path to open on disk. If a path outside the repository resolves to nothing, the
/// original is used, because links such as `/dev/fd/3` can be followed only by the operating
/// system.
fn on_disk<'a>(given: &'a Path, location: &'a ResolvedPath) -> &'a Path {
    let is_plain = location.state == PathState::Outside && !location.through_link;
    if is_plain && !location.path.exists() { given } else { &location.path }
}

#[cfg(unix)]
fn is_executable(file: &Metadata) -> bool {
    std::os::unix::fs::PermissionsExt::mode(&file.permissions()) & 0o100 != 0
}

#[cfg(not(unix))]
fn is_executable(_: &Metadata) -> bool {
    false
}
