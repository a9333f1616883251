//! A running `junior serve`, and plain HTTP requests to it.

use std::fmt::Write as _;
use std::io::{self, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::Value;
use tempfile::NamedTempFile;

use super::{WEBHOOK_SECRET, Webhook};
use crate::agents::processes::signal;
use crate::http::wait_until;

/// A `junior serve` process. It is killed when dropped, and its log is shown if the test has
/// failed.
pub struct ServerProcess {
    child: Child,
    log: NamedTempFile,
    /// `127.0.0.1:PORT`.
    pub address: String,
}

impl ServerProcess {
    /// Runs `command`, which is a `junior serve`, on a free port and with the tests' secret.
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command.args(["--listen", "127.0.0.1:0"]).env("JUNIOR_WEBHOOK_SECRET", WEBHOOK_SECRET);
        let child = command.stdin(Stdio::null()).stderr(log.reopen().unwrap()).spawn().unwrap();
        let mut server = Self { child, log, address: String::new() };
        wait_until("the server listens", || {
            assert_eq!(server.child.try_wait().unwrap(), None, "the server has ended");
            let log = server.log();
            let lines = log.lines().filter_map(|line| serde_json::from_str::<Value>(line).ok());
            server.address =
                lines.filter_map(|it| Some(it["address"].as_str()?.to_owned())).collect();
            !server.address.is_empty()
        });
        server
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// All that it has written to stderr.
    pub fn log(&self) -> String {
        std::fs::read_to_string(self.log.path()).unwrap()
    }

    /// Sends a webhook, and returns the response's status and text.
    pub fn deliver(&self, hook: &Webhook) -> (u16, String) {
        send(&self.address, &format!("POST {}", hook.path), &hook.headers, &hook.body).unwrap()
    }

    pub fn get(&self, path: &str) -> (u16, String) {
        send(&self.address, &format!("GET {path}"), &[], b"").unwrap()
    }

    /// The sum of the counts in `/metrics` whose line holds `part`.
    pub fn metric(&self, part: &str) -> u64 {
        let (_, text) = self.get("/metrics");
        let lines = text.lines().filter(|line| line.contains(part) && !line.starts_with('#'));
        lines.map(|line| line.rsplit(' ').next().unwrap().parse().unwrap_or(u64::MAX)).sum()
    }

    /// Waits until no instance has a job left.
    pub fn await_idle(&self) {
        wait_until("the server has no job left", || {
            std::thread::sleep(Duration::from_millis(50));
            self.metric("junior_jobs_unfinished") == 0
        });
    }

    /// Sends SIGTERM, and returns the exit status.
    pub fn terminate(&mut self) -> Option<i32> {
        signal(self.id(), "TERM");
        wait_until("the server has stopped", || self.child.try_wait().unwrap().is_some());
        self.child.wait().unwrap().code()
    }

    /// Sends SIGKILL.
    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }
}

impl Drop for ServerProcess {
    #[expect(clippy::print_stderr, reason = "the log tells why the test failed")]
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("the server's log:\n{}", self.log());
        }
    }
}

/// Sends one request, such as `GET /healthz`, and returns the answer's status and text.
pub fn send(
    address: &str,
    request: &str,
    headers: &[(&str, String)],
    body: &[u8],
) -> io::Result<(u16, String)> {
    let mut head = format!("{request} HTTP/1.1\r\nHost: {address}\r\nConnection: close\r\n");
    for (name, value) in headers {
        write!(head, "{name}: {value}\r\n").unwrap();
    }
    write!(head, "Content-Length: {}\r\n\r\n", body.len()).unwrap();
    let (mut stream, mut answer) = (TcpStream::connect(address)?, String::new());
    stream.write_all(&[head.as_bytes(), body].concat())?;
    stream.read_to_string(&mut answer)?;
    let (head, text) = answer.split_once("\r\n\r\n").ok_or(io::ErrorKind::UnexpectedEof)?;
    Ok((head[9..12].parse().unwrap(), text.to_owned()))
}
