//! Running junior against a loopback model server, and reading its peak memory.

use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use junior_testkit::http::{Response, Server};
use junior_testkit::repo::Repo;
use serde_json::{Value, json};

/// Makes this program run one command and print its peak memory, with no other child to confuse it.
pub(crate) const PEAK_FLAG: &str = "--peak-memory-of";

pub(crate) const JUNIOR: &str = env!("CARGO_BIN_EXE_junior");

/// A copy of the binary, as installing makes. Linux keeps a file that was just linked in larger
/// blocks, and a run then maps up to 5 MB that it never touches.
static INSTALLED: LazyLock<String> = LazyLock::new(|| {
    let copy = format!("{}/junior{}", env!("CARGO_TARGET_TMPDIR"), std::env::consts::EXE_SUFFIX);
    std::fs::copy(JUNIOR, &copy).unwrap();
    copy
});

/// Answers as Anthropic does, after `delay`. It parses no request, so that the time is junior's own.
pub(crate) fn answering(answer: &Value, delay: Duration) -> Server {
    let content = json!([{"type": "text", "text": answer.to_string()}]);
    let reply =
        json!({"type": "message", "content": content, "stop_reason": "end_turn"}).to_string();
    Server::start(move |_| Response::bytes(200, "application/json", reply.clone()).delay(delay))
}

/// One `junior run`, ready to be repeated.
pub(crate) struct Run<'a> {
    pub repo: &'a Repo,
    pub server: &'a Server,
    pub flags: &'a [&'a str],
}

impl Run<'_> {
    pub(crate) fn once(&self) {
        finish(&mut self.command(&*INSTALLED, &[]));
    }

    /// In megabytes: the most that junior, or any one of its git processes, held at once.
    pub(crate) fn peak_memory(&self) -> f64 {
        let before = [PEAK_FLAG, &INSTALLED];
        let output = self.command(std::env::current_exe().unwrap(), &before).output().unwrap();
        String::from_utf8_lossy(&output.stdout).trim().parse::<f64>().unwrap() / 1e6
    }

    fn command(&self, program: impl AsRef<std::ffi::OsStr>, before: &[&str]) -> Command {
        let mut command = self.repo.command(program);
        command.args(before).args(["run", "--model", "anthropic:m"]).args(self.flags);
        command.env("ANTHROPIC_BASE_URL", self.server.url()).env("ANTHROPIC_API_KEY", "dummy");
        // junior lists its temporary folder, and the machine's own may hold any number of files.
        command.env("TMPDIR", self.repo.home());
        command
    }
}

/// Runs a command to its end with its output piped and read, as junior reads git's.
pub(crate) fn finish(command: &mut Command) {
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    std::io::copy(&mut child.stdout.take().unwrap(), &mut std::io::sink()).unwrap();
    assert!(child.wait().unwrap().success(), "{command:?} failed");
}

/// In bytes.
#[cfg(unix)]
pub(crate) fn peak_of_child(command: &[String]) -> i64 {
    use nix::sys::resource::{UsageWho, getrusage};

    finish(Command::new(&command[0]).args(&command[1..]));
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    getrusage(UsageWho::RUSAGE_CHILDREN).unwrap().max_rss() * unit
}

#[cfg(not(unix))]
pub(crate) fn peak_of_child(_command: &[String]) -> i64 {
    panic!("peak memory is measured on Unix only")
}
