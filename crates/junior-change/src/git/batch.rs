//! Reads git objects through one long-running `git cat-file --batch` process.

use std::io::{BufRead, BufReader, Write};
use std::process::ChildStdin;

use junior_base::{Failure, Result};

use super::Git;
use super::pipes::PIECE_BYTES;
use super::process::GitProcess;

/// An object's id, type and size, as `git cat-file` gives them.
pub(crate) struct GitObject {
    pub(crate) id: String,
    pub(crate) is_blob: bool,
    pub(crate) size: u64,
}

/// A `git cat-file --batch` process, which reads any number of objects.
pub(crate) struct ObjectReader {
    replies: BufReader<GitProcess>,
    stdin: Option<ChildStdin>,
}

impl ObjectReader {
    /// A process that is asked for one object at a time.
    pub(crate) fn start(git: &Git) -> Result<Self> {
        Self::spawn(git, &["cat-file", "--batch"])
    }

    /// A process that replies with all of `ids`, in order.
    pub(crate) fn stream<'a>(git: &Git, ids: impl Iterator<Item = &'a str>) -> Result<Self> {
        let mut batch = Self::spawn(git, &["cat-file", "--batch", "--buffer"])?;
        let request: String = ids.flat_map(|id| [id, "\n"]).collect();
        if let Some(mut stdin) = batch.stdin.take() {
            std::thread::spawn(move || stdin.write_all(request.as_bytes()).is_ok());
        }
        Ok(batch)
    }

    fn spawn(git: &Git, args: &[&str]) -> Result<Self> {
        let (process, stdin) = git.call(args).spawn()?;
        Ok(Self { replies: BufReader::with_capacity(PIECE_BYTES, process), stdin: Some(stdin) })
    }

    /// Asks for the object on each line of `names`.
    pub(crate) fn ask(&mut self, names: &str) {
        if let Some(stdin) = &mut self.stdin {
            // Ignore a failed write. If git has exited, reading the reply reports the cause.
            let _ = stdin.write_all(format!("{names}\n").as_bytes());
        }
    }

    /// Tells git that nothing more will be asked, so that it exits.
    pub(crate) fn close(&mut self) {
        self.stdin = None;
    }

    pub(crate) fn is_open(&self) -> bool {
        self.stdin.is_some()
    }

    /// Reads the header of the next reply, or `None` if the object does not exist. The caller must
    /// read the object's content before calling this again.
    pub(crate) fn next(&mut self) -> Result<Option<GitObject>> {
        self.replies.get_ref().cancel.check()?;
        let mut line = Vec::new();
        let read = self.replies.read_until(b'\n', &mut line);
        read.map_err(|cause| self.replies.get_ref().lost(&cause))?;
        if line.ends_with(b"\n") { Ok(parse_reply(&line)) } else { Err(self.ended_early()) }
    }

    /// Gives the content to `sink` in pieces, so that a huge file is never in memory whole.
    pub(crate) fn content(
        &mut self,
        object: &GitObject,
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut left = object.size;
        while left > 0 {
            let buffered = self.fill()?;
            let count = buffered.len().min(usize::try_from(left).unwrap_or(usize::MAX));
            sink(&buffered[..count])?;
            self.replies.consume(count);
            left -= count as u64;
        }
        // A line feed follows the content.
        self.fill()?;
        self.replies.consume(1);
        Ok(())
    }

    /// The first `limit` bytes of the content; the rest is skipped.
    pub(crate) fn content_up_to(&mut self, object: &GitObject, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::with_capacity(usize::try_from(object.size).unwrap_or(0).min(limit));
        self.content(object, |piece| {
            bytes.extend_from_slice(&piece[..piece.len().min(limit - bytes.len())]);
            Ok(())
        })?;
        Ok(bytes)
    }

    /// The next bytes of the replies, of which there is at least one.
    fn fill(&mut self) -> Result<&[u8]> {
        match self.replies.fill_buf().map(<[u8]>::is_empty) {
            Ok(false) => Ok(self.replies.buffer()),
            Ok(true) => Err(self.ended_early()),
            Err(cause) => Err(self.replies.get_ref().lost(&cause)),
        }
    }

    /// Why git closed its output before the reply was complete.
    fn ended_early(&mut self) -> Failure {
        self.close();
        match self.replies.get_mut().end() {
            Ok(ended) => ended.failure(),
            Err(failure) => failure,
        }
    }
}

/// Parses a header of the form `ID TYPE SIZE`. Returns `None` for any other line, such as
/// `NAME missing`.
fn parse_reply(line: &[u8]) -> Option<GitObject> {
    let mut words = std::str::from_utf8(line).ok()?.split_ascii_whitespace().rev();
    let (size, kind, id) = (words.next()?.parse().ok()?, words.next()?, words.next()?);
    Some(GitObject { id: id.to_owned(), is_blob: kind == "blob", size })
}
