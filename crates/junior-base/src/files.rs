//! Reading files up to a size limit, and writing them atomically.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use tempfile::NamedTempFile;

/// Reads a file, and fails if it is larger than `mebibytes`. The limit also applies to a device or
/// a pipe, whose size is not known in advance.
pub fn read_at_most(path: &Path, mebibytes: u64) -> io::Result<Vec<u8>> {
    let limit = mebibytes << 20;
    let file = File::open(path)?;
    let bytes = if file.metadata()?.len() > limit { None } else { read_within(file, limit)? };
    bytes.ok_or_else(|| {
        io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {mebibytes} MiB"))
    })
}

/// All of `source`, or `None` as soon as it has given more than `limit` bytes.
pub fn read_within(source: impl Read, limit: u64) -> io::Result<Option<Vec<u8>>> {
    let mut bytes = Vec::new();
    let count = source.take(limit + 1).read_to_end(&mut bytes)?;
    Ok((count as u64 <= limit).then_some(bytes))
}

/// Creates or replaces `path`, and its folder. Only the user can read the file.
pub fn write_atomic(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staged(path, bytes)?.persist(path).map(drop).map_err(|failed| failed.error)
}

/// As [`write_atomic`], but fails with `AlreadyExists` rather than replace a file.
pub fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    staged(path, bytes)?.persist_noclobber(path).map(drop).map_err(|failed| failed.error)
}

/// As [`write_new`], but does not wait for the disk. The file survives a crash of the process, but
/// perhaps not a power cut.
pub fn write_new_unsynced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    written_beside(path, bytes)?.persist_noclobber(path).map(drop).map_err(|failed| failed.error)
}

/// A temporary file beside `path` whose content is on the disk, ready to be renamed.
fn staged(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let file = written_beside(path, bytes)?;
    // Without this, a power cut could leave the new name with no content.
    file.as_file().sync_data()?;
    Ok(file)
}

fn written_beside(path: &Path, bytes: &[u8]) -> io::Result<NamedTempFile> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty());
    let folder = folder.unwrap_or(Path::new("."));
    std::fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.as_file_mut().write_all(bytes)?;
    Ok(file)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_up_to_its_limit_and_no_further() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("file");
        std::fs::write(&path, vec![0; 1 << 20]).unwrap();
        assert_eq!(read_at_most(&path, 1).unwrap().len(), 1 << 20);
        std::fs::write(&path, vec![0; (1 << 20) + 1]).unwrap();
        assert_eq!(read_at_most(&path, 1).unwrap_err().to_string(), "it is larger than 1 MiB");
    }

    #[test]
    fn a_new_file_never_replaces_an_old_one() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("deep/file");
        write_new(&path, b"first").unwrap();
        assert_eq!(write_new(&path, b"second").unwrap_err().kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(std::fs::read(&path).unwrap(), b"first");
        assert_eq!(std::fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
    }
}
