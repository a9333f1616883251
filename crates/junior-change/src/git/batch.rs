//! Reads git objects through one long-running `git cat-file --batch` process.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{ChildStdin, ChildStdout};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

use junior_base::Result;

use super::Git;
use super::process::GitProcess;

/// The size of the chunks in which content is read, so that a huge file is never in memory whole.
const PIECE_BYTES: usize = 64 << 10;
const QUEUED_PIECES: usize = 128;

/// An object's id, type and size, as `git cat-file` gives them.
pub(crate) struct GitObject {
    pub(crate) id: String,
    pub(crate) is_blob: bool,
    pub(crate) size: u64,
}

/// A `git cat-file --batch` process, which reads any number of objects.
pub(crate) struct ObjectReader {
    process: GitProcess,
    stdin: Option<ChildStdin>,
    replies: Receiver<Vec<u8>>,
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
        let (process, stdin, stdout) = git.call(args).spawn()?;
        let (sender, replies) = sync_channel(QUEUED_PIECES);
        std::thread::spawn(move || relay(stdout, &sender).is_ok());
        Ok(Self { process, stdin: Some(stdin), replies })
    }

    pub(crate) fn ask(&mut self, name: &str) {
        if let Some(stdin) = &mut self.stdin {
            // Ignore a failed write. If git has exited, reading the reply reports the cause.
            let _ = stdin.write_all(format!("{name}\n").as_bytes());
        }
    }

    /// Reads the header of the next reply, or `None` if the object does not exist. The caller must
    /// read the object's content before calling this again.
    pub(crate) fn next(&mut self) -> Result<Option<GitObject>> {
        Ok(parse_reply(&self.receive()?))
    }

    pub(crate) fn content(
        &mut self,
        object: &GitObject,
        mut sink: impl FnMut(&[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut received = 0;
        while received < object.size {
            let piece = self.receive()?;
            received += piece.len() as u64;
            sink(&piece)?;
        }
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

    fn receive(&mut self) -> Result<Vec<u8>> {
        self.process.cancel.check()?;
        if let Some(reply) = self.process.cancel.receive(&self.replies)? {
            return Ok(reply);
        }
        self.stdin = None;
        Err(self.process.end()?.failure())
    }
}

/// Forwards each reply's header line and then its content to `sender`. This runs on its own thread,
/// so that the receiver's wait can be cancelled.
fn relay(stdout: ChildStdout, sender: &SyncSender<Vec<u8>>) -> io::Result<()> {
    let mut stdout = BufReader::with_capacity(PIECE_BYTES, stdout);
    let send = |bytes| sender.send(bytes).map_err(|_| io::Error::from(io::ErrorKind::BrokenPipe));
    loop {
        let mut line = Vec::new();
        if stdout.read_until(b'\n', &mut line)? == 0 {
            return Ok(());
        }
        let object = parse_reply(&line);
        send(line)?;
        let Some(GitObject { size: mut left, .. }) = object else { continue };
        while left > 0 {
            let mut piece = vec![0; usize::try_from(left).unwrap_or(PIECE_BYTES).min(PIECE_BYTES)];
            stdout.read_exact(&mut piece)?;
            left -= piece.len() as u64;
            send(piece)?;
        }
        stdout.read_exact(&mut [0])?;
    }
}

/// Parses a header of the form `ID TYPE SIZE`. Returns `None` for any other line, such as
/// `NAME missing`.
fn parse_reply(line: &[u8]) -> Option<GitObject> {
    let mut words = std::str::from_utf8(line).ok()?.split_ascii_whitespace().rev();
    let (size, kind, id) = (words.next()?.parse().ok()?, words.next()?, words.next()?);
    Some(GitObject { id: id.to_owned(), is_blob: kind == "blob", size })
}
