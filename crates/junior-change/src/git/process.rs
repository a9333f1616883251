//! Starts git processes and collects their output. A process is killed when its handle is dropped.

use std::ffi::OsStr;
use std::io::{self, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use junior_base::{Cancel, Failure, Result, text};

use crate::limits::{MAX_DIFF_BYTES, diff_too_large};

const KEPT_STDERR_BYTES: u64 = 16 << 10;
const PIPE_BYTES: usize = 64 << 10;
/// How long `read_in_batches` lets output build up in the pipe. It pauses only on Linux, because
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
        let (process, mut stdin, stdout) = self.spawn()?;
        if let Some(input) = input {
            // Ignore a failed write. If git stops reading, its exit status reports the cause.
            std::thread::spawn(move || stdin.write_all(&input).is_ok());
        }
        let stdout = in_background(move || read_in_batches(stdout.take(MAX_DIFF_BYTES as u64 + 1)));
        Ok(RunningGit { process, stdout })
    }

    pub(super) fn spawn(mut self) -> Result<(GitProcess, ChildStdin, ChildStdout)> {
        self.cancel.check()?;
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn().map_err(|cause| {
            Failure::external(format!("cannot start git: {cause}"))
                .hint("check that `git --version` works, and that the project's folder exists")
        })?;
        let pipes = (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let (Some(stdin), Some(stdout), Some(mut stderr)) = pipes else {
            unreachable!("all three streams are piped")
        };
        let stderr = in_background(move || {
            let mut kept = Vec::new();
            let _ = stderr.by_ref().take(KEPT_STDERR_BYTES).read_to_end(&mut kept);
            let _ = io::copy(&mut stderr, &mut io::sink());
            String::from_utf8_lossy(&kept).into_owned()
        });
        Ok((GitProcess { child, stderr, name: self.name, cancel: self.cancel }, stdin, stdout))
    }
}

/// Reads all of `stream`, pausing briefly between small reads once the output is long. Git writes a
/// diff one file at a time, and waking the reader after each write makes git about 50% slower.
fn read_in_batches(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let (mut output, mut batch) = (Vec::new(), vec![0; PIPE_BYTES]);
    loop {
        match stream.read(&mut batch) {
            Ok(0) => return Ok(output),
            Ok(count) => {
                output.extend_from_slice(&batch[..count]);
                if count < PIPE_BYTES / 2 && output.len() > PIPE_BYTES {
                    std::thread::sleep(GATHERING);
                }
            }
            Err(cause) if cause.kind() == io::ErrorKind::Interrupted => {}
            Err(cause) => return Err(cause),
        }
    }
}

fn in_background<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> Receiver<T> {
    let (sender, receiver) = channel();
    std::thread::spawn(move || sender.send(work()).is_ok());
    receiver
}

/// A git command under way, whose output is being read in the background.
pub(crate) struct RunningGit {
    process: GitProcess,
    stdout: Receiver<io::Result<Vec<u8>>>,
}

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

    pub(crate) fn wait(mut self) -> Result<GitOutput> {
        let read = self.process.cancel.receive(&self.stdout)?;
        let stdout = read.unwrap_or_else(|| Err(io::ErrorKind::BrokenPipe.into()));
        let stdout = stdout.map_err(|cause| self.process.lost(&cause))?;
        if stdout.len() > MAX_DIFF_BYTES {
            return Err(diff_too_large());
        }
        Ok(GitOutput { stdout, ..self.process.end()? })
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

/// A git child process. Dropping it kills it.
pub(super) struct GitProcess {
    child: Child,
    stderr: Receiver<String>,
    name: String,
    pub(super) cancel: Cancel,
}

impl GitProcess {
    /// Waits for a process that has closed its output.
    pub(super) fn end(&mut self) -> Result<GitOutput> {
        let status = self.child.wait().map_err(|cause| self.lost(&cause))?.code();
        // Ctrl-C kills git too. Report that as a cancellation, not as a git failure.
        self.cancel.check()?;
        // Limit the wait for stderr. A helper that outlives git, such as a shared ssh connection,
        // keeps it open.
        let patience = Duration::from_secs(if status == Some(0) { 0 } else { 5 });
        let stderr = self.stderr.recv_timeout(patience).unwrap_or_default();
        Ok(GitOutput { stdout: Vec::new(), stderr, status, name: self.name.clone() })
    }

    fn lost(&self, cause: &io::Error) -> Failure {
        Failure::external(format!("cannot read from `git {}`: {cause}", self.name))
            .hint("try again")
    }
}

impl Drop for GitProcess {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
