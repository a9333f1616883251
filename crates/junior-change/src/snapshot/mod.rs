//! A project's files at one revision, read only when they are asked for.

mod attributes;
mod disk;
mod export;
mod filtered;
mod fingerprint;
mod folder;
mod listing;
mod pattern;
mod read_cache;
mod saved;
mod search;

use std::fmt;
use std::ops::RangeInclusive;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use junior_base::{Cancel, Failure, Result};
use parking_lot::Mutex;

pub use self::attributes::ReviewAttributes;
pub(crate) use self::disk::{DiskFile, DiskLocator};
use self::filtered::FilteredFiles;
pub use self::listing::{EntryKind, TreeEntry};
pub use self::pattern::PathPattern;
use self::read_cache::{MAX_CACHED_BYTES, ReadCache};
use self::saved::SavedFiles;
pub use self::search::SearchMatch;
use crate::limits::{MAX_FILE_BYTES, file_too_large, fits_in_memory};
use crate::repository::ObjectStart;
use crate::{Repository, content, repository};

/// How many files of a commit are read by path before switching to a listing of object ids. Git
/// walks the commit's trees for each path, so the listing is cheaper for many reads.
const READS_BY_NAME: usize = 64;

/// The most files that are preloaded. They are read by path, but share their round trips.
const MAX_PRELOADED: usize = 256;

/// The most bytes of names that git is sent at once. Every system's pipes hold this much.
const MAX_REQUEST_BYTES: usize = 4096;

/// One state of a repository's files.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Revision {
    /// The empty tree, which a first commit is compared with.
    Empty,
    /// A commit's full id.
    Commit(String),
    Index,
    /// The files on disk that git does not ignore.
    WorkingTree,
}

/// A project's files at one revision. It is cheap to clone.
///
/// Paths are relative to the project and use `/`. A link is a file that holds its
/// target's name; nothing lies below a link, inside `.git` or inside a submodule.
#[derive(Clone)]
pub struct Snapshot(Arc<SnapshotState>);

/// What all clones of a [`Snapshot`] share.
struct SnapshotState {
    origin: SnapshotSource,
    revision: Revision,
    /// The cached list of entries. For files on disk it has only paths, some of which may be
    /// deleted or may not be files.
    listing: Mutex<Option<Arc<[TreeEntry]>>>,
    files: Mutex<Option<Arc<[String]>>>,
    reads: AtomicUsize,
    cache: Mutex<ReadCache>,
    /// In a working tree, the files that are read as git would store them.
    filtered: OnceLock<Result<Option<FilteredFiles>>>,
}

/// Where a snapshot's files come from.
enum SnapshotSource {
    Repository(Repository),
    Folder(PathBuf),
    Saved(SavedFiles),
}

/// A file's size, and as much of it as was asked for.
pub(crate) struct FileStart {
    pub(crate) size: u64,
    pub(crate) bytes: Vec<u8>,
}

impl Snapshot {
    /// Returns a snapshot of a folder that is not a git repository. Its `.gitignore` files still
    /// apply.
    pub fn folder(root: &Path) -> Self {
        Self::of(SnapshotSource::Folder(root.to_owned()), Revision::WorkingTree)
    }

    pub(crate) fn new(repository: Repository, revision: Revision) -> Self {
        let is_void =
            repository.is_bare() && matches!(revision, Revision::Index | Revision::WorkingTree);
        Self::of(
            SnapshotSource::Repository(repository),
            if is_void { Revision::Empty } else { revision },
        )
    }

    fn of(origin: SnapshotSource, revision: Revision) -> Self {
        let (listing, files, reads, cache, filtered) = Default::default();
        Self(Arc::new(SnapshotState { origin, revision, listing, files, reads, cache, filtered }))
    }

    /// The revision that this snapshot shows. For saved contents it is [`Revision::Empty`].
    pub fn revision(&self) -> &Revision {
        &self.0.revision
    }

    /// The file's text as its diff shows it: decoded, and for a notebook only the cells.
    pub fn read(&self, path: &str) -> Result<Option<Arc<str>>> {
        Ok(self.read_bytes(path)?.map(|bytes| content::text(path, &bytes).into()))
    }

    /// See [`Contents::storable`](crate::Contents::storable). A file that cannot be read is taken
    /// to be UTF-8.
    pub fn storable(
        &self,
        path: &str,
        lines: RangeInclusive<u32>,
        replacement: &str,
    ) -> Option<String> {
        let bytes = self.read_bytes(path).ok().flatten().unwrap_or_default();
        content::storable_replacement(path, &bytes, lines, replacement)
    }

    /// Reads a file's bytes. Fails if the file is larger than [`MAX_FILE_BYTES`].
    pub fn read_bytes(&self, path: &str) -> Result<Option<Vec<u8>>> {
        match self.start(path, MAX_FILE_BYTES)? {
            Some(start) if !fits_in_memory(start.size) => Err(file_too_large(path)),
            start => Ok(start.map(|start| start.bytes)),
        }
    }

    /// Every file, sorted.
    pub fn files(&self) -> Result<Arc<[String]>> {
        cached(&self.0.files, || {
            let entries = self.entries()?;
            Ok(entries.iter().filter(|it| it.is_file()).map(|it| it.path.clone()).collect())
        })
    }

    /// Every file with its kind, sorted. In a commit or the index, submodules too.
    pub fn entries(&self) -> Result<Arc<[TreeEntry]>> {
        let listing = self.listing()?;
        if !self.is_on_disk() {
            return Ok(listing);
        }
        let mut locator = self.locator();
        let present = listing.iter().filter_map(|entry| {
            let file = locator.locate(&entry.path).transpose()?;
            Some(file.map(|file| TreeEntry { kind: file.kind(), ..entry.clone() }))
        });
        present.collect()
    }

    pub fn is_link(&self, path: &str) -> Result<bool> {
        if self.is_on_disk() {
            return Ok(self.on_disk(path)?.is_some_and(|file| file.is_link()));
        }
        Ok(listing::find(&self.listing()?, path).is_some_and(|it| it.kind == EntryKind::Link))
    }

    /// The files that have a clean filter, if this is a working tree with any.
    fn filtered(&self) -> Result<Option<&FilteredFiles>> {
        let (SnapshotSource::Repository(repository), true) = (&self.0.origin, self.is_on_disk())
        else {
            return Ok(None);
        };
        let filtered = self.0.filtered.get_or_init(|| FilteredFiles::stage(repository));
        filtered.as_ref().map(Option::as_ref).map_err(Failure::clone)
    }

    /// The snapshot that holds the stored form of `path`, if the file on disk must not be read.
    pub(crate) fn behind_filter(&self, path: &str) -> Result<Option<&Self>> {
        Ok(self.filtered()?.and_then(|filtered| filtered.holder(path)))
    }

    /// The file's size and its first `limit` bytes.
    pub(crate) fn start(&self, path: &str, limit: usize) -> Result<Option<FileStart>> {
        if let SnapshotSource::Saved(saved) = &self.0.origin {
            return saved.start(path, limit);
        }
        let Some(repository) = self.store().filter(|_| listing::is_safe(path)) else {
            let Some(file) = self.on_disk(path)? else { return Ok(None) };
            if let Some(stored) = self.behind_filter(path)? {
                return stored.start(path, limit);
            }
            let is_in_vain = limit == MAX_FILE_BYTES && !fits_in_memory(file.size());
            let limit = if is_in_vain { 0 } else { limit };
            return Ok(Some(FileStart { size: file.size(), bytes: file.read_up_to(limit)? }));
        };
        if let Some(known) = self.0.cache.lock().get(path, limit) {
            return Ok(known);
        }
        let found = match self.revision() {
            Revision::Commit(id)
                if is_plain(path)
                    && self.0.reads.fetch_add(1, Ordering::Relaxed) < READS_BY_NAME =>
            {
                repository.object(&format!("{id}:{path}"), limit)?
            }
            _ => match listing::find(&self.listing()?, path).filter(|entry| entry.is_file()) {
                Some(entry) => {
                    Some(repository.object(&entry.id, limit)?.ok_or_else(|| lost(path))?)
                }
                None => None,
            },
        };
        Ok(self.remember(path, found))
    }

    /// Reads these files of a commit in few round trips to git, so that reading each of them later
    /// costs none. It does nothing for other snapshots, or if there are too many files.
    fn preload(&self, paths: &[String]) -> Result<()> {
        let (Some(repository), Revision::Commit(id)) = (self.store(), self.revision()) else {
            return Ok(());
        };
        if paths.len() > MAX_PRELOADED {
            return Ok(());
        }
        let is_wanted = |path: &&String| {
            is_plain(path) && listing::is_safe(path) && self.0.cache.lock().get(path, 0).is_none()
        };
        let names: Vec<_> = paths.iter().filter(is_wanted).map(|it| format!("{id}:{it}")).collect();
        let names: Vec<_> = names.iter().map(String::as_str).collect();
        let longest = names.iter().map(|name| name.len()).max().unwrap_or(0);
        for names in names.chunks((MAX_REQUEST_BYTES / (longest + 1)).max(1)) {
            let found = repository.objects(names, MAX_CACHED_BYTES / MAX_PRELOADED)?;
            for (name, found) in names.iter().zip(found) {
                self.remember(&name[id.len() + 1..], found);
            }
        }
        Ok(())
    }

    /// Returns the object at `path` if it is a file, and caches that answer.
    fn remember(&self, path: &str, found: Option<ObjectStart>) -> Option<FileStart> {
        let blob = found.filter(|(object, _)| object.is_blob);
        let file = blob.map(|(object, bytes)| FileStart { size: object.size, bytes });
        self.0.cache.lock().insert(path, file.as_ref());
        file
    }

    /// Finds a file on disk, unless git ignores it. The disk is checked first, so that a missing
    /// file does not cost a listing.
    fn on_disk(&self, path: &str) -> Result<Option<DiskFile>> {
        if !self.is_on_disk() || !listing::is_safe(path) {
            return Ok(None);
        }
        let Some(file) = self.locator().locate(path)? else { return Ok(None) };
        let is_listed = match &self.0.origin {
            SnapshotSource::Folder(root) => !folder::is_ignored(root, path)?,
            _ => listing::find(&self.listing()?, path).is_some(),
        };
        Ok(is_listed.then_some(file))
    }

    fn listing(&self) -> Result<Arc<[TreeEntry]>> {
        cached(&self.0.listing, || self.list())
    }

    fn list(&self) -> Result<Vec<TreeEntry>> {
        match &self.0.origin {
            SnapshotSource::Repository(repository) => {
                listing::of_revision(repository, self.revision())
            }
            SnapshotSource::Folder(root) => folder::list(root).map(listing::of_names),
            SnapshotSource::Saved(saved) => saved.list(),
        }
    }

    /// The repository whose objects hold the files, unless they are on disk or there are none.
    fn store(&self) -> Option<&Repository> {
        match (&self.0.origin, self.revision()) {
            (SnapshotSource::Repository(it), Revision::Commit(_) | Revision::Index) => Some(it),
            _ => None,
        }
    }

    pub(crate) fn is_on_disk(&self) -> bool {
        *self.revision() == Revision::WorkingTree
    }

    fn locator(&self) -> DiskLocator<'_> {
        DiskLocator::new(match &self.0.origin {
            SnapshotSource::Repository(repository) => repository.root(),
            SnapshotSource::Folder(root) => root,
            SnapshotSource::Saved(_) => Path::new(""),
        })
    }

    fn cancel(&self) -> Cancel {
        match &self.0.origin {
            SnapshotSource::Repository(repository) => repository.git().cancel().clone(),
            _ => Cancel::new(),
        }
    }
}

impl fmt::Debug for Snapshot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.revision() {
            Revision::Commit(id) => write!(f, "Snapshot({})", repository::short(id)),
            other => write!(f, "Snapshot({other:?})"),
        }
    }
}

/// Whether git can be asked for a file by this path, which must be ASCII and on one line.
fn is_plain(path: &str) -> bool {
    path.bytes().all(|byte| matches!(byte, b' '..=b'~'))
}

fn cached<T>(
    slot: &Mutex<Option<Arc<[T]>>>,
    make: impl FnOnce() -> Result<Vec<T>>,
) -> Result<Arc<[T]>> {
    let mut slot = slot.lock();
    let value = slot.clone().map_or_else(|| make().map(Arc::from), Ok)?;
    Ok(Arc::clone(slot.insert(value)))
}

fn lost(path: &str) -> Failure {
    Failure::external(format!("the repository lacks the content of `{path}`"))
        .hint("fetch again, or check the repository with `git fsck`")
}
