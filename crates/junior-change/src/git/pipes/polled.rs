//! Reads a process's stdout and stderr on the calling thread, with `poll`.

use std::io::{self, Read};
use std::os::fd::AsFd;
use std::process::{ChildStderr, ChildStdout};
use std::time::{Duration, Instant};

use junior_base::Cancel;
use nix::errno::Errno;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::KEPT_STDERR_BYTES;

/// A process's stdout, whose reads also collect its stderr. A read fails once it is cancelled.
pub(in crate::git) struct OutputPipes {
    stdout: ChildStdout,
    /// `None` once it has ended.
    stderr: Option<ChildStderr>,
    kept: Vec<u8>,
    cancel: Cancel,
}

impl OutputPipes {
    pub(in crate::git) fn new(stdout: ChildStdout, stderr: ChildStderr, cancel: &Cancel) -> Self {
        // A larger pipe lets git keep working while junior waits for another process.
        #[cfg(target_os = "linux")]
        let _ = nix::fcntl::fcntl(&stdout, nix::fcntl::FcntlArg::F_SETPIPE_SZ(256 << 10));
        Self { stdout, stderr: Some(stderr), kept: Vec::new(), cancel: cancel.clone() }
    }

    /// Reads stderr for at most `patience`, and returns whether it has ended.
    pub(in crate::git) fn stderr_ends_within(&mut self, patience: Duration) -> bool {
        let start = Instant::now();
        while let Some(stderr) = &self.stderr
            && let Some(left) = patience.checked_sub(start.elapsed())
        {
            match readable([stderr], left) {
                Ok([true]) => self.read_stderr(),
                Ok([false]) | Err(_) => break,
            }
        }
        self.stderr.is_none()
    }

    /// The start of stderr.
    pub(in crate::git) fn stderr(&self) -> &[u8] {
        &self.kept
    }

    fn read_stderr(&mut self) {
        let mut piece = [0; 4096];
        match self.stderr.as_mut().map(|stderr| stderr.read(&mut piece)) {
            Some(Ok(count @ 1..)) => {
                let room = KEPT_STDERR_BYTES - self.kept.len();
                self.kept.extend_from_slice(&piece[..count.min(room)]);
            }
            _ => self.stderr = None,
        }
    }
}

impl Read for OutputPipes {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            self.cancel.check().map_err(|failure| io::Error::other(failure.message))?;
            let [has_output, has_errors] = match &self.stderr {
                Some(stderr) => readable([&self.stdout, stderr], Cancel::POLL)?,
                None => [readable([&self.stdout], Cancel::POLL)?[0], false],
            };
            if has_errors {
                self.read_stderr();
            }
            if has_output {
                return self.stdout.read(buffer);
            }
        }
    }
}

/// Waits for at most `patience`, and returns which pipes have data or have ended.
fn readable<const N: usize>(pipes: [&dyn AsFd; N], patience: Duration) -> io::Result<[bool; N]> {
    let mut watched = pipes.map(|pipe| PollFd::new(pipe.as_fd(), PollFlags::POLLIN));
    match poll(&mut watched, PollTimeout::try_from(patience).unwrap_or(PollTimeout::MAX)) {
        Ok(_) => Ok(watched.map(|pipe| pipe.any() != Some(false))),
        Err(Errno::EINTR) => Ok([false; N]),
        Err(cause) => Err(cause.into()),
    }
}
