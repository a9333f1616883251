//! Starts git processes and collects their output. A process is killed when its handle is dropped.

use std::convert::Infallible;
use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::ops::ControlFlow;
use std::process::{Child, ChildStdin, Command, Stdio};
use std::time::Duration;

use junior_base::{Cancel, Failure, Result, text};

use super::pipes::{OutputPipes, PIECE_BYTES};
use crate::limits::{MAX_DIFF_BYTES, diff_too_large};

/// How long [`RunningGit::stream`] lets output build up in the pipe. It pauses only on Linux, because
/// pipes on other systems may be too small for a pause to help.
const GATHERING: Duration = Duration::from_micros(if cfg!(target_os = "linux") { 400 } else { 0 });

/// A git command that is set up and not yet started.
pub(crate) struct GitCommand {
    command: Command,
    name: String,
    input: Option<Vec<u8>>,
    cancel: Cancel,
}

impl GitCommand {
    pub(super) fn new(command: Command, name: &str, cancel: &Cancel) -> Self {
        Self { command, name: name.to_owned(), input: None, cancel: cancel.clone() }
    }

    pub(crate) fn args(mut self, args: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        self.command.args(args);
        self
    }

    pub(crate) fn input(mut self, input: Vec<u8>) -> Self {
        self.input = Some(input);
        self
    }

    /// Runs the command and returns its stdout. Fails unless it exits with 0.
    pub(crate) fn run(self) -> Result<Vec<u8>> {
        self.start()?.output()
    }

    pub(crate) fn start(mut self) -> Result<RunningGit> {
        let input = self.input.take();
        let (process, mut stdin) = self.spawn()?;
        if let Some(input) = input {
            // Ignore a failed write. If git stops reading, its exit status reports the cause.
            std::thread::spawn(move || stdin.write_all(&input).is_ok());
        }
        Ok(RunningGit(process))
    }

    pub(super) fn spawn(mut self) -> Result<(GitProcess, ChildStdin)> {
        self.cancel.check()?;
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(|cause| {
            Failure::external(format!("cannot start git: {cause}"))
                .hint("check that `git --version` works, and that the project's folder exists")
        })?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(stderr)) = pipes else {
            unreachable!("all three streams are piped")
        };
        let pipes = OutputPipes::new(stdout, stderr, &self.cancel);
        Ok((GitProcess { child, pipes, name: self.name, cancel: self.cancel }, stdin))
    }
}

/// A git command under way. If its output is long, git pauses until the output is read.
pub(crate) struct RunningGit(GitProcess);

/// The output and exit status of a finished command, whether or not it succeeded.
pub(crate) struct GitOutput {
    pub(crate) stdout: Vec<u8>,
    pub(crate) stderr: String,
    /// The exit status, or `None` if a signal killed the process.
    pub(crate) status: Option<i32>,
    name: String,
}

impl RunningGit {
    pub(crate) fn output(self) -> Result<Vec<u8>> {
        self.wait()?.success()
    }

    /// Returns stdout, or `None` if the exit status is 1. Use it for commands that exit with 1 to
    /// mean "no".
    pub(crate) fn answer(self) -> Result<Option<Vec<u8>>> {
        let ended = self.wait()?;
        if ended.status == Some(1) { Ok(None) } else { ended.success().map(Some) }
    }

    pub(crate) fn wait(self) -> Result<GitOutput> {
        let mut stdout = Vec::new();
        let ended = self.stream(&mut |piece| stdout.extend_from_slice(piece))?;
        Ok(GitOutput { stdout, ..ended })
    }

    /// Gives stdout to `sink` piece by piece, and then waits for the process.
    pub(crate) fn stream(self, sink: &mut dyn FnMut(&[u8])) -> Result<GitOutput> {
        let ControlFlow::Continue(ended) = self.stream_until::<Infallible>(&mut |piece| {
            sink(piece);
            ControlFlow::Continue(())
        })?;
        Ok(ended)
    }

    /// Like [`Self::stream`], but kills the process as soon as `sink` has seen enough.
    ///
    /// Once the output is long, it pauses briefly between small reads. Git writes a diff a few
    /// kilobytes at a time, and waking the reader after each write makes git about 50% slower.
    pub(crate) fn stream_until<T>(
        self,
        sink: &mut dyn FnMut(&[u8]) -> ControlFlow<T>,
    ) -> Result<ControlFlow<T, GitOutput>> {
        let (mut process, mut piece, mut total) = (self.0, vec![0; PIECE_BYTES], 0);
        loop {
            let count = process.read(&mut piece).map_err(|cause| process.lost(&cause))?;
            total += count;
            if count == 0 {
                return process.end().map(ControlFlow::Continue);
            } else if total > MAX_DIFF_BYTES {
                return Err(diff_too_large());
            }
            if let ControlFlow::Break(found) = sink(&piece[..count]) {
                return Ok(ControlFlow::Break(found));
            }
            if count < PIECE_BYTES / 2 && total > PIECE_BYTES {
                std::thread::sleep(GATHERING);
            }
        }
    }
}

impl GitOutput {
    pub(crate) fn success(self) -> Result<Vec<u8>> {
        if self.status == Some(0) { Ok(self.stdout) } else { Err(self.failure()) }
    }

    pub(super) fn failure(&self) -> Failure {
        let is_cause = |line: &&str| line.starts_with("fatal: ") || line.starts_with("error: ");
        let causes: Vec<_> = self.stderr.lines().filter(is_cause).map(|line| &line[7..]).collect();
        let cause = match self.status {
            _ if !causes.is_empty() => causes[..causes.len().min(2)].join("; "),
            _ if !self.stderr.trim().is_empty() => self.stderr.clone(),
            Some(status) => format!("exit status {status}"),
            None => "it was killed".to_owned(),
        };
        let hint = if self.status == Some(129) {
            "install git 2.31 or later"
        } else if self.stderr.contains("dubious ownership") {
            "if you trust this repository, add it to git's `safe.directory`"
        } else if self.stderr.contains("No space left") {
            "free some disk space and try again"
        } else if self.stderr.contains("filter") {
            "install the program of that git filter, and check that `git status` works"
        } else if matches!(&*self.name, "fetch" | "ls-remote") {
            "check the network, and that `git fetch` works here without a prompt"
        } else {
            "check the repository with `git status` and `git fsck`"
        };
        Failure::external(format!("`git {}` failed: {}", self.name, text::excerpt(&cause, 400)))
            .hint(hint)
    }
}

/// A git child process. Reading it gives its stdout, and dropping it kills it.
pub(super) struct GitProcess {
    child: Child,
    pipes: OutputPipes,
    name: String,
    pub(super) cancel: Cancel,
}

impl GitProcess {
    /// Waits for a process that has closed its output.
    pub(super) fn end(&mut self) -> Result<GitOutput> {
        // Do not wait for stderr once git has exited. A helper that outlives git, such as a shared
        // ssh connection, keeps it open.
        while !self.pipes.stderr_ends_within(Cancel::POLL)
            && matches!(self.child.try_wait(), Ok(None))
        {
            self.cancel.check()?;
        }
        let status = self.child.wait().map_err(|cause| self.lost(&cause))?.code();
        // Ctrl-C kills git too. Report that as a cancellation, not as a git failure.
        self.cancel.check()?;
        if status != Some(0) {
            self.pipes.stderr_ends_within(Duration::from_secs(5));
        }
        let stderr = String::from_utf8_lossy(self.pipes.stderr()).into_owned();
        Ok(GitOutput { stdout: Vec::new(), stderr, status, name: self.name.clone() })
    }

    /// The failure for a read or a wait that went wrong, or that was cancelled.
    pub(super) fn lost(&self, cause: &io::Error) -> Failure {
        self.cancel.check().err().unwrap_or_else(|| {
            Failure::external(format!("cannot read from `git {}`: {cause}", self.name))
                .hint("try again")
        })
    }
}

impl Read for GitProcess {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.pipes.read(buffer)
    }
}

impl Drop for GitProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
