//! Resolves the `--config` argument, and reads the user's files up to a size limit.

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use junior_base::{Failure, Result, read_within, text};

/// The most bytes in a config, prompt, schema or runbook file.
pub const FILE_LIMIT: usize = 1 << 20;

/// The value of `--config`: a file's path, or text that was read from stdin or a pipe.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum ConfigSource {
    File(PathBuf),
    Text(String),
}

impl ConfigSource {
    /// The value of `--config`. Stdin (`-`) and pipes are read now, as they can be read only once.
    pub fn open(argument: &Path) -> Result<Self> {
        if argument == Path::new("-") {
            let bytes = read_limited(io::stdin().lock(), "stdin", FILE_LIMIT)?;
            return Ok(Self::Text(text::decode(&bytes)));
        }
        if argument.metadata().is_ok_and(|found| !found.is_file() && !found.is_dir()) {
            return Ok(Self::Text(read_text(argument, FILE_LIMIT)?.unwrap_or_default()));
        }
        Ok(Self::File(argument.to_owned()))
    }
}

/// Reads a file as text, in any encoding. Returns `None` if it does not exist.
pub fn read_text(path: &Path, limit: usize) -> Result<Option<String>> {
    use io::ErrorKind::{InvalidFilename, NotADirectory, NotFound};
    let name = path.display().to_string();
    match File::open(path) {
        Ok(file) => read_limited(file, &name, limit).map(|bytes| Some(text::decode(&bytes))),
        Err(cause) if matches!(cause.kind(), NotFound | NotADirectory | InvalidFilename) => {
            Ok(None)
        }
        Err(cause) => Err(unreadable(&name, &cause)),
    }
}

/// Reads all of `source`, and fails if it has more than `limit` bytes. `limit` should be a whole
/// number of MiB, because the error reports it in MiB.
pub fn read_limited(source: impl Read, name: &str, limit: usize) -> Result<Vec<u8>> {
    read_within(source, limit as u64).map_err(|cause| unreadable(name, &cause))?.ok_or_else(|| {
        let message = format!("`{name}` is larger than the limit of {} MiB", limit >> 20);
        Failure::usage(message).hint("check that it is the right file, or shorten it")
    })
}

fn unreadable(name: &str, cause: &io::Error) -> Failure {
    Failure::usage(format!("cannot read `{name}`: {cause}"))
        .hint("check that it is a file, and that you may read it")
}
