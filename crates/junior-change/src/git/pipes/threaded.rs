//! Reads a process's stdout and stderr on a thread each.

use std::io::{self, Cursor, Read};
use std::process::{ChildStderr, ChildStdout};
use std::sync::mpsc::{Receiver, channel, sync_channel};
use std::time::Duration;

use junior_base::Cancel;

use super::{KEPT_STDERR_BYTES, PIECE_BYTES};

/// How many pieces of stdout are read ahead of the caller.
const QUEUED_PIECES: usize = 128;

/// A process's stdout, with its stderr collected meanwhile. A read fails once it is cancelled.
pub(in crate::git) struct OutputPipes {
    pieces: Receiver<io::Result<Vec<u8>>>,
    piece: Cursor<Vec<u8>>,
    stderr: Receiver<Vec<u8>>,
    /// `None` until stderr has ended.
    kept: Option<Vec<u8>>,
    cancel: Cancel,
}

impl OutputPipes {
    pub(in crate::git) fn new(
        mut stdout: ChildStdout,
        mut errors: ChildStderr,
        cancel: &Cancel,
    ) -> Self {
        let (sender, pieces) = sync_channel(QUEUED_PIECES);
        std::thread::spawn(move || {
            let mut buffer = vec![0; PIECE_BYTES];
            loop {
                let piece = stdout.read(&mut buffer).map(|count| buffer[..count].to_vec());
                if piece.as_ref().is_ok_and(Vec::is_empty) || sender.send(piece).is_err() {
                    return;
                }
            }
        });
        let (sender, stderr) = channel();
        std::thread::spawn(move || {
            let mut kept = Vec::new();
            let _ = errors.by_ref().take(KEPT_STDERR_BYTES as u64).read_to_end(&mut kept);
            let _ = io::copy(&mut errors, &mut io::sink());
            sender.send(kept).is_ok()
        });
        Self { pieces, piece: Cursor::default(), stderr, kept: None, cancel: cancel.clone() }
    }

    /// Waits for at most `patience`, and returns whether stderr has ended.
    pub(in crate::git) fn stderr_ends_within(&mut self, patience: Duration) -> bool {
        self.kept = self.kept.take().or_else(|| self.stderr.recv_timeout(patience).ok());
        self.kept.is_some()
    }

    /// The start of stderr.
    pub(in crate::git) fn stderr(&self) -> &[u8] {
        self.kept.as_deref().unwrap_or_default()
    }
}

impl Read for OutputPipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let count @ 1.. = self.piece.read(buffer)? {
            return Ok(count);
        }
        let next = self.cancel.check().and_then(|()| self.cancel.receive(&self.pieces));
        let next = next.map_err(|failure| io::Error::other(failure.message))?;
        self.piece = Cursor::new(next.transpose()?.unwrap_or_default());
        self.piece.read(buffer)
    }
}
