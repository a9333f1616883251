//! Writing a snapshot into a folder, with each file as git stores it.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result};

use super::{EntryKind, Snapshot, SnapshotSource, lost};
use crate::git::ObjectReader;
use crate::path_bytes;

/// The longest link target that is read. No operating system follows a longer one.
const MAX_LINK_BYTES: usize = 4096;

impl Snapshot {
    /// Writes each file that `keep` accepts into `folder`, without overwriting existing files. A
    /// link is kept only if it resolves to something inside the folder. Any other link becomes a
    /// plain file that holds its target's name.
    pub fn export(&self, folder: &Path, keep: &dyn Fn(&str) -> bool) -> Result<()> {
        let mut writer = ExportWriter::new(folder)?;
        if let SnapshotSource::Saved(saved) = &self.0.origin {
            for (path, text) in saved.files.iter().filter(|(path, _)| keep(path)) {
                if let Some(place) = writer.place(path)? {
                    write_plain(&place, text.as_bytes())?;
                }
            }
            return saved.fallback.as_ref().map_or(Ok(()), |below| below.export(folder, keep));
        }
        let entries = self.listing()?;
        let kept: Vec<_> = entries.iter().filter(|it| it.is_file() && keep(&it.path)).collect();
        if let Some(repository) = self.store() {
            let mut batch =
                ObjectReader::stream(repository.git(), kept.iter().map(|it| it.id.as_str()))?;
            for entry in kept {
                let object = batch.next()?.ok_or_else(|| lost(&entry.path))?;
                let Some(place) = writer.place(&entry.path)? else {
                    batch.content_up_to(&object, 0)?;
                    continue;
                };
                if entry.kind == EntryKind::Link {
                    writer.links.push((place, batch.content_up_to(&object, MAX_LINK_BYTES)?));
                    continue;
                }
                let mut file = create(&place, entry.kind == EntryKind::Executable)?;
                batch.content(&object, |piece| {
                    file.as_mut()
                        .map_or(Ok(()), |it| it.write_all(piece))
                        .map_err(unwritten(&place))
                })?;
            }
        } else {
            let (mut locator, cancel) = (self.locator(), self.cancel());
            if let Some(filtered) = self.filtered()? {
                filtered.export(folder, keep)?;
            }
            for entry in kept {
                cancel.check()?;
                if self.behind_filter(&entry.path)?.is_some() {
                    continue;
                }
                let Some(source) = locator.locate(&entry.path)? else { continue };
                let Some(place) = writer.place(&entry.path)? else { continue };
                if source.is_link() {
                    writer.links.push((place, source.read_up_to(MAX_LINK_BYTES)?));
                } else if let Some(mut file) = create(&place, source.is_executable())? {
                    let mut content = File::open(&source.location)
                        .map_err(|cause| Failure::io("read", &source.location, &cause))?;
                    io::copy(&mut content, &mut file).map_err(unwritten(&place))?;
                }
            }
        }
        writer.write_links()
    }
}

/// Creates the files of an export, and never writes through a link.
struct ExportWriter {
    root: PathBuf,
    made: HashSet<String>,
    /// Each link's path and target. Links are created last, so that no file is written through one.
    links: Vec<(PathBuf, Vec<u8>)>,
}

impl ExportWriter {
    fn new(root: &Path) -> Result<Self> {
        let real = fs::create_dir_all(root).and_then(|()| root.canonicalize());
        Ok(Self { root: real.map_err(unwritten(root))?, made: HashSet::new(), links: Vec::new() })
    }

    /// Creates the parent folders of `path` and returns its full path. Returns `None` if a file or
    /// link has the name of one of those folders.
    fn place(&mut self, path: &str) -> Result<Option<PathBuf>> {
        for folder in path.match_indices('/').map(|(slash, _)| &path[..slash]) {
            if self.made.contains(folder) {
                continue;
            }
            let place = self.root.join(folder);
            match fs::create_dir(&place) {
                Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => {
                    if !place.symlink_metadata().is_ok_and(|found| found.is_dir()) {
                        return Ok(None);
                    }
                }
                made => made.map_err(unwritten(&place))?,
            }
            self.made.insert(folder.to_owned());
        }
        Ok(Some(self.root.join(path)))
    }

    fn write_links(self) -> Result<()> {
        // A link can resolve through other links, so create all of them before checking any.
        let made: Vec<_> = self.links.iter().map(|(place, to)| link(to, place).is_ok()).collect();
        let is_inside =
            |place: &Path| place.canonicalize().is_ok_and(|it| it.starts_with(&self.root));
        let links = self.links.iter().zip(made);
        let refused: Vec<_> =
            links.filter(|((place, _), made)| !made || !is_inside(place)).collect();
        for ((place, target), is_made) in refused {
            if is_made {
                fs::remove_file(place).map_err(unwritten(place))?;
            }
            write_plain(place, target)?;
        }
        Ok(())
    }
}

fn write_plain(place: &Path, bytes: &[u8]) -> Result<()> {
    create(place, false)?.map_or(Ok(()), |mut file| file.write_all(bytes)).map_err(unwritten(place))
}

/// Creates a new file. Returns `None` if the name is taken, for example by a name that differs only
/// in case.
fn create(place: &Path, is_executable: bool) -> Result<Option<File>> {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(
        &mut options,
        if is_executable { 0o777 } else { 0o666 },
    );
    #[cfg(not(unix))]
    let _ = is_executable;
    match options.write(true).create_new(true).open(place) {
        Err(cause) if cause.kind() == io::ErrorKind::AlreadyExists => Ok(None),
        opened => opened.map(Some).map_err(unwritten(place)),
    }
}

#[cfg(unix)]
fn link(target: &[u8], place: &Path) -> io::Result<()> {
    std::os::unix::fs::symlink(path_bytes::to_string(target), place)
}

/// Always fails, because creating a link needs a privilege on this platform. The caller writes a
/// plain file instead, as git does.
#[cfg(not(unix))]
fn link(target: &[u8], _place: &Path) -> io::Result<()> {
    Err(io::Error::new(io::ErrorKind::Unsupported, path_bytes::to_string(target)))
}

fn unwritten(place: &Path) -> impl Fn(io::Error) -> Failure {
    move |cause| Failure::io("write", place, &cause)
}
