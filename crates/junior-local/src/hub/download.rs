//! Fetches one file into the cache.
//!
//! `hf-hub` can do that in one call, but it would start again after an interruption, check no hash,
//! and give up after waiting ten seconds for another run's download. So its stream is saved here.

use std::fmt::Write as _;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use junior_base::{Cancel, Failure, Result};
use junior_http::retry::Backoff;
use ring::digest::{Context, SHA1_FOR_LEGACY_USE_ONLY, SHA256};

use super::Cache;
use super::client::{Client, FIRST_WAIT, RETRIES, RemoteFile};

const PART_ENDING: &str = ".incomplete";
const LOCK_POLL: Duration = Duration::from_millis(100);

/// One file's download.
pub(super) struct Download<'a> {
    client: &'a Client,
    cache: &'a Cache,
    file: &'a RemoteFile,
    cancel: &'a Cancel,
    /// Is told how many bytes of the file are on disk.
    progress: &'a dyn Fn(u64),
    /// Where the file is kept until it is whole.
    part: PathBuf,
}

impl<'a> Download<'a> {
    pub(super) fn new(
        client: &'a Client,
        cache: &'a Cache,
        file: &'a RemoteFile,
        cancel: &'a Cancel,
        progress: &'a dyn Fn(u64),
    ) -> Self {
        // Other tools name a partial file after its SHA-256, which the hub's listing may hide.
        let begun = cached_hash(cache, file, PART_ENDING).unwrap_or_else(|| file.git_hash.clone());
        Self { client, cache, file, cancel, progress, part: cache.blob(&(begun + PART_ENDING)) }
    }

    pub(super) fn run(&self) -> Result<()> {
        let (RemoteFile { path, size, .. }, commit) = (self.file, &self.client.commit);
        let _lock = self.lock()?;
        let is_whole = |path: &Path| length(path) == Some(*size);
        if !is_whole(&self.cache.snapshot(commit).join(path)) {
            let hash = match cached_hash(self.cache, self.file, "") {
                Some(hash) if is_whole(&self.cache.blob(&hash)) => hash,
                _ => self.fetch_blob()?,
            };
            self.cache.link(commit, path, &hash)?;
        }
        (self.progress)(*size);
        Ok(())
    }

    /// Downloads the file into `blobs/`, and returns its hash.
    fn fetch_blob(&self) -> Result<String> {
        // The second try starts from nothing, in case a resumed download was joined wrongly.
        let hash = self.fetch()?.map_or_else(|| self.fetch(), |hash| Ok(Some(hash)))?;
        let hash = hash.ok_or_else(|| {
            Failure::external(format!("`{}` does not match its checksum", self.file.path))
                .hint("try again; if it recurs, check `HF_ENDPOINT` and any proxy in between")
        })?;
        let blob = self.cache.blob(&hash);
        fs::rename(&self.part, &blob).map_err(|cause| Failure::io("create", &blob, &cause))?;
        Ok(hash)
    }

    /// Waits for any other run that is fetching this file, and shows its progress meanwhile.
    fn lock(&self) -> Result<File> {
        let path = self.cache.lock(&self.file.git_hash);
        let lock = open(&path).map_err(|cause| Failure::io("create", &path, &cause))?;
        loop {
            match lock.try_lock() {
                Ok(()) => return Ok(lock),
                Err(TryLockError::Error(cause)) => return Err(Failure::io("lock", &path, &cause)),
                Err(TryLockError::WouldBlock) => {
                    (self.progress)(length(&self.part).unwrap_or(0));
                    self.cancel.sleep(LOCK_POLL)?;
                }
            }
        }
    }

    /// Completes the partial file, and returns its hash. If that is wrong, it deletes the file.
    fn fetch(&self) -> Result<Option<String>> {
        let part = &self.part;
        let mut file = open(part).map_err(|cause| Failure::io("create", part, &cause))?;
        let backoff = || Backoff::new(FIRST_WAIT, RETRIES.into());
        let (mut waits, mut furthest) = (backoff(), 0);
        while let Some(failure) = self.receive(&mut file)? {
            // A connection that keeps dropping is no reason to stop while it keeps getting further.
            if let Some(reached) = length(part).filter(|&reached| reached > furthest) {
                (waits, furthest) = (backoff(), reached);
            }
            self.cancel.check()?;
            self.cancel.sleep(waits.next().ok_or(failure)?)?;
        }
        file.sync_all().map_err(|cause| Failure::io("write", part, &cause))?;
        let hash = self.checked_hash(file)?;
        if hash.is_none() {
            fs::remove_file(part).map_err(|cause| Failure::io("remove", part, &cause))?;
        }
        Ok(hash)
    }

    /// Appends what the file lacks. If the transfer breaks off, it returns why.
    fn receive(&self, file: &mut File) -> Result<Option<Failure>> {
        let RemoteFile { path, size, .. } = self.file;
        let unwritten = |cause| Failure::io("write", &self.part, &cause);
        let mut done = file.seek(SeekFrom::End(0)).map_err(unwritten)?;
        if done >= *size {
            return Ok(None);
        }
        let mut body = self.client.read(self.file, done, self.cancel)?;
        let mut buffer = vec![0; 1 << 20];
        while done < *size {
            let Ok(count @ 1..) = body.read(&mut buffer) else {
                let failure = Failure::external(format!("`{path}` broke off before its end"));
                let hint = "try again; the download goes on from where it stopped";
                return Ok(Some(body.failure.unwrap_or(failure).hint(hint)));
            };
            file.write_all(&buffer[..count]).map_err(unwritten)?;
            done += count as u64;
            (self.progress)(done.min(*size));
        }
        Ok(None)
    }

    /// The hash under which the cache keeps this file, if the file is the one that the hub lists.
    fn checked_hash(&self, mut file: File) -> Result<Option<String>> {
        let RemoteFile { size, git_hash, is_large, .. } = self.file;
        let unread = |cause| Failure::io("read", &self.part, &cause);
        let mut digest = if *is_large { Context::new(&SHA256) } else { git_digest(*size) };
        file.rewind().map_err(unread)?;
        let mut buffer = vec![0; 1 << 20];
        while let count @ 1.. = file.read(&mut buffer).map_err(unread)? {
            self.cancel.check()?;
            digest.update(&buffer[..count]);
        }
        let hash = hex(digest.finish().as_ref());
        let is_right = if *is_large {
            // Some mirrors do not list the real pointer's hash, and must be asked for the file's.
            pointer_hash(&hash, *size) == *git_hash
                || self.client.sha256(self.file, self.cancel).is_ok_and(|listed| listed == hash)
        } else {
            hash == *git_hash
        };
        self.cancel.check()?;
        Ok(is_right.then_some(hash))
    }
}

/// The hash under which the cache has this file's content, perhaps from another commit. It looks at
/// the blobs whose names are a hash and then `ending`.
fn cached_hash(cache: &Cache, file: &RemoteFile, ending: &str) -> Option<String> {
    let entries = fs::read_dir(cache.blob("")).ok()?.flatten();
    let mut hashes =
        entries.filter_map(|it| Some(it.file_name().to_str()?.strip_suffix(ending)?.to_owned()));
    hashes.find(|hash| *hash == file.git_hash || pointer_hash(hash, file.size) == file.git_hash)
}

/// Git's hash of the Git LFS pointer to a file with this SHA-256 and size.
pub(super) fn pointer_hash(sha256: &str, size: u64) -> String {
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{sha256}\nsize {size}\n");
    let mut digest = git_digest(pointer.len() as u64);
    digest.update(pointer.as_bytes());
    hex(digest.finish().as_ref())
}

/// The start of git's hash of a file of this size.
fn git_digest(size: u64) -> Context {
    let mut digest = Context::new(&SHA1_FOR_LEGACY_USE_ONLY);
    digest.update(format!("blob {size}\0").as_bytes());
    digest
}

pub(super) fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

fn open(path: &Path) -> io::Result<File> {
    fs::create_dir_all(path.parent().unwrap_or(path))?;
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

fn length(path: &Path) -> Option<u64> {
    path.metadata().ok().map(|file| file.len())
}
