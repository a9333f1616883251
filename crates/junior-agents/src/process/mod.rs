//! Runs a child process, and makes sure that it and all its descendants end with the call.

#[cfg_attr(unix, path = "group_unix.rs")]
#[cfg_attr(windows, path = "group_windows.rs")]
mod group;
mod pipes;
#[cfg(all(test, unix))]
mod tests;

use std::io;
use std::ops::ControlFlow;
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc::RecvTimeoutError;
use std::time::{Duration, Instant};

use junior_base::text::excerpt;
use junior_base::{Cancel, Environment, Failure, Result};
use junior_harness::{CallFailure, FailureCause};

use group::ProcessGroup;
use pipes::{Chunk, LineSplitter, Tail};

/// The most that is kept of a child's output, and the longest line of an event stream.
const MAX_OUTPUT_BYTES: usize = 64 << 20;
const POLL: Duration = Duration::from_millis(25);
/// How long to wait for the pipes to close after the child has gone. Only a daemon that the child
/// left behind keeps them open.
const DRAIN: Duration = Duration::from_secs(3);

/// How to run one child.
#[derive(Clone, Copy)]
pub struct ChildJob<'a> {
    /// The child's name in messages, such as "`claude`" or "the `collect` command".
    pub name: &'a str,
    /// Its stdin, which is closed afterwards.
    pub input: &'a [u8],
    /// The time limit. Zero means no limit.
    pub timeout: Duration,
    pub cancel: &'a Cancel,
}

/// How a child ended. A status other than zero is not yet a failure: see [`ChildOutput::failure`].
#[derive(Debug)]
pub struct ChildOutput {
    pub status: ExitStatus,
    pub stdout: Vec<u8>,
    /// The last 16 KB of stderr.
    pub stderr: String,
}

/// A command that runs `script` in the platform's shell, and sees `env` alone.
pub fn shell(script: &str, env: &Environment) -> Command {
    let [program, flag, script] = shell_line(script);
    let mut command = env.command(program);
    command.arg(flag);
    // `cmd` has quoting rules of its own.
    #[cfg(windows)]
    std::os::windows::process::CommandExt::raw_arg(&mut command, script);
    #[cfg(not(windows))]
    command.arg(script);
    command
}

pub(crate) fn shell_line(script: &str) -> [&str; 3] {
    if cfg!(windows) { ["cmd", "/C", script] } else { ["/bin/sh", "-c", script] }
}

impl ChildJob<'_> {
    /// Runs `command` to its end. Fails if it cannot start, passes the timeout, writes more than
    /// 64 MB, or is cancelled.
    pub fn run(self, command: Command) -> Result<ChildOutput> {
        self.run_as_call(command).map_err(|failed| failed.failure)
    }

    /// As [`ChildJob::run`], with the failure's cause.
    pub(crate) fn run_as_call(self, command: Command) -> Result<ChildOutput, CallFailure> {
        let mut stdout = Vec::new();
        let finished = self.supervise(command, &mut |bytes| {
            if stdout.len() + bytes.len() > MAX_OUTPUT_BYTES {
                return Err(self.too_much_output());
            }
            stdout.extend_from_slice(bytes);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(ChildOutput { stdout, ..finished })
    }

    /// As [`ChildJob::run`], but hands over each line of stdout as it comes. `Break` ends the child.
    pub fn stream(
        self,
        command: Command,
        on_line: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> Result<ChildOutput, CallFailure> {
        let mut lines = LineSplitter::default();
        let finished = self.supervise(command, &mut |bytes| {
            if lines.unfinished().len() > MAX_OUTPUT_BYTES {
                return Err(self.too_much_output());
            }
            Ok(lines.feed(bytes, on_line))
        })?;
        if !lines.unfinished().is_empty() {
            let _ = on_line(lines.unfinished());
        }
        Ok(finished)
    }

    fn supervise(
        self,
        mut command: Command,
        on_stdout: &mut dyn FnMut(&[u8]) -> Result<ControlFlow<()>>,
    ) -> Result<ChildOutput, CallFailure> {
        self.cancel.check()?;
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        // Dropping the group ends it, so every early return below cleans up.
        let mut group =
            ProcessGroup::spawn(command).map_err(|cause| self.cannot("start", &cause))?;
        let chunks = pipes::connect(group.take_pipes(), self.input);
        let started = Instant::now();
        let mut stderr = Tail::default();
        let mut exited: Option<(ExitStatus, Instant)> = None;
        let status = loop {
            self.cancel.check()?;
            let received = chunks.recv_timeout(POLL);
            match &received {
                Ok(Chunk::Stdout(bytes)) => {
                    if on_stdout(bytes)?.is_break() {
                        break group.end().map_err(|cause| self.cannot("stop", &cause))?;
                    }
                }
                Ok(Chunk::Stderr(bytes)) => stderr.push(bytes),
                Err(_) => {}
            }
            if exited.is_none() {
                let status = group.try_wait().map_err(|cause| self.cannot("watch", &cause))?;
                exited = status.map(|status| (status, Instant::now()));
            }
            let closed = matches!(received, Err(RecvTimeoutError::Disconnected));
            match exited {
                Some((status, at)) if closed || at.elapsed() > DRAIN => break status,
                None if !self.timeout.is_zero() && started.elapsed() > self.timeout => {
                    return Err(CallFailure::new(FailureCause::Timeout, self.timed_out()));
                }
                None if closed => std::thread::sleep(Duration::from_millis(1)),
                _ => {}
            }
        };
        Ok(ChildOutput { status, stdout: Vec::new(), stderr: stderr.into_text() })
    }

    fn cannot(self, action: &str, cause: &io::Error) -> Failure {
        Failure::external(format!("cannot {action} {}: {cause}", self.name))
            .hint("check that it runs by itself in a terminal")
    }

    fn timed_out(self) -> Failure {
        let seconds = self.timeout.as_secs_f64();
        Failure::external(format!("{} timed out after {seconds} s and was stopped", self.name))
            .hint("allow more seconds with `llm.timeout` or `JUNIOR_TIMEOUT`")
    }

    fn too_much_output(self) -> Failure {
        let megabytes = MAX_OUTPUT_BYTES >> 20;
        Failure::external(format!("{} wrote more than {megabytes} MB and was stopped", self.name))
            .hint("run it by itself to see what it prints")
    }
}

impl ChildOutput {
    /// A failure that says how the child ended and quotes the end of its stderr. `None` if it
    /// succeeded.
    pub fn failure(&self, name: &str) -> Option<Failure> {
        if self.status.success() {
            return None;
        }
        let ending = match self.status.code() {
            Some(code) => format!("failed with exit status {code}"),
            None => format!("was killed ({})", self.status),
        };
        Some(Failure::external(match self.last_words() {
            said if said.is_empty() => format!("{name} {ending}"),
            said => format!("{name} {ending}: {said}"),
        }))
    }

    /// The last few lines of stderr, as one printable line.
    pub(crate) fn last_words(&self) -> String {
        let lines: Vec<_> = self.stderr.lines().filter(|line| !line.trim().is_empty()).collect();
        let last = &lines[lines.len().saturating_sub(5)..];
        last.iter().map(|line| excerpt(line, 300)).collect::<Vec<_>>().join(" ")
    }
}
