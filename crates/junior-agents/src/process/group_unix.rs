//! A child and its descendants on Unix: one process group, led by a watchdog.
//!
//! The watchdog is a shell that waits on a pipe from junior. However junior dies, SIGKILL
//! included, the pipe closes and the watchdog ends the group. As the group's leader it also keeps
//! the group's id from being reused while junior may still signal it.

use std::collections::HashMap;
use std::io;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::Pid;

use super::pipes::Pipes;

const WATCHDOG: &str =
    "trap '' HUP INT TERM; read -r line; kill -s TERM 0; sleep 2; kill -s KILL 0";
/// How long a child has to end its own children and remove its files, before it is killed.
const GRACE: Duration = Duration::from_secs(2);

/// A child with all that it starts. Dropping it ends them.
pub(super) struct ProcessGroup {
    child: Child,
    status: Option<ExitStatus>,
    watchdog: Watchdog,
}

impl ProcessGroup {
    pub(super) fn spawn(mut command: Command) -> io::Result<Self> {
        let watchdog = Watchdog::start()?;
        let child = command.process_group(watchdog.group().as_raw()).spawn()?;
        Ok(Self { child, status: None, watchdog })
    }

    pub(super) fn take_pipes(&mut self) -> Pipes {
        (self.child.stdin.take(), self.child.stdout.take(), self.child.stderr.take())
    }

    /// The child's status, once it has exited; what it left running is then killed.
    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        if self.status.is_none() {
            self.status = self.child.try_wait()?;
            if self.status.is_some() {
                self.watchdog.signal_group(Signal::SIGKILL);
            }
        }
        Ok(self.status)
    }

    /// Sends `SIGTERM` to the group, waits up to `GRACE` for the child, and kills what is left.
    pub(super) fn end(&mut self) -> io::Result<ExitStatus> {
        if let Some(status) = self.try_wait()? {
            return Ok(status);
        }
        // Agent CLIs run commands in sessions of their own, which a signal to the group misses.
        let descendants = descendants_of(pid_of(&self.child));
        self.watchdog.signal_group(Signal::SIGTERM);
        let asked = Instant::now();
        while self.try_wait()?.is_none() && asked.elapsed() < GRACE {
            std::thread::sleep(Duration::from_millis(5));
        }
        self.watchdog.signal_group(Signal::SIGKILL);
        for descendant in descendants {
            let _ = kill(descendant, Signal::SIGKILL);
        }
        // The child itself may have left the group.
        self.child.kill()?;
        Ok(*self.status.insert(self.child.wait()?))
    }
}

impl Drop for ProcessGroup {
    fn drop(&mut self) {
        let _ = self.end();
    }
}

/// The shell that leads the process group, and kills it if junior dies.
struct Watchdog(Child);

impl Watchdog {
    fn start() -> io::Result<Self> {
        Command::new("/bin/sh")
            .args(["-c", WATCHDOG])
            .env_clear()
            .current_dir("/")
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .map(Self)
    }

    fn group(&self) -> Pid {
        pid_of(&self.0)
    }

    fn signal_group(&self, signal: Signal) {
        // This fails only if the group has no process left.
        let _ = killpg(self.group(), signal);
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        self.signal_group(Signal::SIGKILL);
        let _ = self.0.wait();
    }
}

fn pid_of(child: &Child) -> Pid {
    Pid::from_raw(child.id().cast_signed())
}

fn descendants_of(root: Pid) -> Vec<Pid> {
    let mut children: HashMap<i32, Vec<i32>> = HashMap::new();
    for (pid, parent) in parents() {
        children.entry(parent).or_default().push(pid);
    }
    let (mut found, mut pending) = (Vec::new(), vec![root.as_raw()]);
    while let Some(parent) = pending.pop() {
        let next = children.remove(&parent).unwrap_or_default();
        found.extend(next.iter().copied().map(Pid::from_raw));
        pending.extend(next);
    }
    found
}

/// Each process's id, with its parent's.
#[cfg(target_os = "linux")]
fn parents() -> Vec<(i32, i32)> {
    let parent_of = |entry: std::fs::DirEntry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        let stat = std::fs::read(entry.path().join("stat")).ok()?;
        // "pid (name) state parent …", where the name may hold anything.
        let stat = String::from_utf8_lossy(&stat);
        Some((pid, stat.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?))
    };
    std::fs::read_dir("/proc").into_iter().flatten().flatten().filter_map(parent_of).collect()
}

#[cfg(not(target_os = "linux"))]
fn parents() -> Vec<(i32, i32)> {
    let listing = Command::new("/bin/ps").args(["-A", "-o", "pid=", "-o", "ppid="]).output();
    let pair = |line: &str| {
        let mut ids = line.split_whitespace();
        Some((ids.next()?.parse().ok()?, ids.next()?.parse().ok()?))
    };
    let stdout = listing.map(|listing| listing.stdout).unwrap_or_default();
    String::from_utf8_lossy(&stdout).lines().filter_map(pair).collect()
}
