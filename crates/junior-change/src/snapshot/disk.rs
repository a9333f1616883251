//! Files on disk, reached without following a link.

use std::fs::{self, File, Metadata};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};

use super::EntryKind;
use crate::content::{self, SNIFFED_BYTES};
use crate::limits::{MAX_FILE_BYTES, fits_in_memory};
use crate::path_bytes;

/// Finds files below a folder, and refuses any path that leads through a link.
pub(crate) struct DiskLocator<'a> {
    root: &'a Path,
    /// The last folder that was checked. Neither it nor any of its parents is a link.
    checked: PathBuf,
}

/// A regular file or a link.
pub(crate) struct DiskFile {
    pub(super) location: PathBuf,
    pub(super) metadata: Metadata,
}

impl<'a> DiskLocator<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root, checked: PathBuf::new() }
    }

    pub(crate) fn locate(&mut self, path: &str) -> Result<Option<DiskFile>> {
        if let Some(file) = self.locate_exactly(Path::new(path))? {
            return Ok(Some(file));
        }
        path_bytes::original(path).map_or(Ok(None), |twin| self.locate_exactly(Path::new(&twin)))
    }

    fn locate_exactly(&mut self, path: &Path) -> Result<Option<DiskFile>> {
        let folder = path.parent().unwrap_or(Path::new(""));
        if folder.as_os_str() != self.checked.as_os_str() {
            let unchecked = folder.ancestors().take_while(|it| !self.checked.starts_with(it));
            for folder in unchecked.collect::<Vec<_>>().into_iter().rev() {
                if !inspect(&self.root.join(folder))?.is_some_and(|found| found.is_dir()) {
                    return Ok(None);
                }
            }
            folder.clone_into(&mut self.checked);
        }
        let location = self.root.join(path);
        let metadata = inspect(&location)?.filter(|found| found.is_file() || found.is_symlink());
        Ok(metadata.map(|metadata| DiskFile { location, metadata }))
    }
}

fn inspect(location: &Path) -> Result<Option<Metadata>> {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    match location.symlink_metadata() {
        Ok(metadata) => Ok(Some(metadata)),
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => {
            Ok(None)
        }
        Err(cause) => Err(Failure::io("read", location, &cause)),
    }
}

impl DiskFile {
    pub(crate) fn size(&self) -> u64 {
        self.metadata.len()
    }

    pub(crate) fn is_link(&self) -> bool {
        self.metadata.is_symlink()
    }

    pub(crate) fn kind(&self) -> EntryKind {
        match (self.is_link(), self.is_executable()) {
            (true, _) => EntryKind::Link,
            (false, true) => EntryKind::Executable,
            (false, false) => EntryKind::File,
        }
    }

    #[cfg(unix)]
    pub(super) fn is_executable(&self) -> bool {
        std::os::unix::fs::MetadataExt::mode(&self.metadata) & 0o100 != 0
    }

    #[cfg(not(unix))]
    #[expect(clippy::unused_self, reason = "files have no such bit here")]
    pub(super) fn is_executable(&self) -> bool {
        false
    }

    /// Whether the file is text that fits in memory.
    pub(crate) fn is_text(&self) -> Result<bool> {
        Ok(fits_in_memory(self.size()) && !content::is_binary(&self.read_up_to(SNIFFED_BYTES)?))
    }

    /// The bytes of a text file; `None` for one that is binary or too large.
    pub(crate) fn read_if_text(&self) -> Result<Option<Vec<u8>>> {
        let is_long = self.size() > 16 * SNIFFED_BYTES as u64;
        if is_long && !self.is_text()? {
            return Ok(None);
        }
        Ok(Some(self.read_up_to(MAX_FILE_BYTES)?).filter(|bytes| !content::is_binary(bytes)))
    }

    pub(super) fn read_up_to(&self, limit: usize) -> Result<Vec<u8>> {
        let read = || {
            if self.is_link() {
                return Ok(fs::read_link(&self.location)?.into_os_string().into_encoded_bytes());
            }
            let mut bytes =
                Vec::with_capacity(usize::try_from(self.size()).unwrap_or(0).min(limit));
            File::open(&self.location)?.take(limit as u64).read_to_end(&mut bytes)?;
            Ok(bytes)
        };
        read().map_err(|cause: io::Error| Failure::io("read", &self.location, &cause))
    }
}
