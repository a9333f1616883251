//! Waiting on processes that a test started.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

/// Polls until `ready` gives a value, and fails the test after a minute.
pub fn await_condition<T>(what: &str, mut ready: impl FnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(value) = ready() {
            return value;
        }
        assert!(started.elapsed() < Duration::from_mins(1), "gave up waiting for {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

/// Waits for a script to write a line of process ids to `file`, and returns them.
pub fn await_pids(file: &Path) -> Vec<u32> {
    await_condition("a script to list its processes", || {
        let line = std::fs::read_to_string(file).ok().filter(|line| line.ends_with('\n'))?;
        Some(line.split_whitespace().map(|pid| pid.parse().expect("a process id")).collect())
    })
}

pub fn await_exit(pids: &[u32]) {
    for &pid in pids {
        await_condition(&format!("process {pid} to end"), || (!is_running(pid)).then_some(()));
    }
}

/// Sends a signal such as `TERM`.
pub fn signal(pid: u32, name: &str) {
    let sent = Command::new("/bin/sh").arg("-c").arg(format!("kill -s {name} {pid}")).status();
    assert!(sent.expect("a shell").success(), "process {pid} had already ended");
}

/// Whether the process is running. A zombie counts as ended, because in a container it may never be
/// reaped.
fn is_running(pid: u32) -> bool {
    let state = if cfg!(target_os = "linux") {
        let stat = std::fs::read_to_string(format!("/proc/{pid}/stat")).unwrap_or_default();
        stat.rsplit_once(')').map(|(_, rest)| rest.to_owned()).unwrap_or_default()
    } else {
        let listed = Command::new("ps").args(["-o", "stat=", "-p", &pid.to_string()]).output();
        String::from_utf8_lossy(&listed.expect("`ps`").stdout).into_owned()
    };
    state.trim().chars().next().is_some_and(|state| state != 'Z')
}
