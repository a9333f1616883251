//! Runs the binary on a real pseudo-terminal, and answers its questions.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::OwnedFd;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use nix::fcntl::{FcntlArg, FdFlag, fcntl};
use nix::pty::{Winsize, openpty};
use nix::sys::termios::{LocalFlags, tcgetattr};

use crate::project::{Project, Run};

pub(crate) const ENTER: &str = "\r";
pub(crate) const DOWN: &str = "\x1b[B";
/// The longest wait for output. Only a failing test waits this long.
const PATIENCE: Duration = Duration::from_mins(2);

/// A run of the binary on a pseudo-terminal, with all that it has shown so far.
pub(crate) struct Terminal {
    child: Option<Child>,
    keyboard: File,
    output: Receiver<Vec<u8>>,
    screen: Vec<u8>,
    /// How many bytes of `screen` have been consumed by `answer`.
    answered: usize,
}

impl Terminal {
    /// Starts junior with stdin and stderr on the terminal, and stdout on a pipe.
    pub(crate) fn start(project: &Project, arguments: &str) -> Self {
        let mut command = project.junior_command(arguments);
        command.env("NO_COLOR", "1");
        Self::open(command, |_| Stdio::piped())
    }

    /// Starts `command` with all three streams on the terminal.
    pub(crate) fn with_stdout(command: Command) -> Self {
        Self::open(command, |terminal| terminal.try_clone().unwrap().into())
    }

    fn open(mut command: Command, stdout: fn(&OwnedFd) -> Stdio) -> Self {
        let size = Winsize { ws_row: 50, ws_col: 200, ws_xpixel: 0, ws_ypixel: 0 };
        let pty = openpty(&size, None).unwrap();
        for end in [&pty.master, &pty.slave] {
            fcntl(end, FcntlArg::F_SETFD(FdFlag::FD_CLOEXEC)).unwrap();
        }
        command.env("TERM", "xterm").stdout(stdout(&pty.slave));
        let child =
            command.stdin(pty.slave.try_clone().unwrap()).stderr(pty.slave).spawn().unwrap();
        let keyboard = File::from(pty.master);
        let (mut display, (sender, output)) = (keyboard.try_clone().unwrap(), channel());
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(count @ 1..) = display.read(&mut chunk) {
                let _ = sender.send(chunk[..count].to_vec());
            }
        });
        Self { child: Some(child), keyboard, output, screen: Vec::new(), answered: 0 }
    }

    /// Waits for `question`, then types `keys`.
    #[track_caller]
    pub(crate) fn answer(mut self, question: &str, keys: &str) -> Self {
        let find =
            |rest: &[u8]| rest.windows(question.len()).position(|w| w == question.as_bytes());
        let start = loop {
            if let Some(start) = find(&self.screen[self.answered..]) {
                break start;
            }
            let Ok(chunk) = self.output.recv_timeout(PATIENCE) else {
                panic!("never asked {question:?}:\n{}", String::from_utf8_lossy(&self.screen));
            };
            self.screen.extend(chunk);
        };
        self.answered += start + question.len();
        self.keyboard.write_all(keys.as_bytes()).unwrap();
        self
    }

    /// Presses Ctrl-C, once the program has put the terminal in raw mode.
    pub(crate) fn interrupt(mut self) -> Self {
        let start = Instant::now();
        while tcgetattr(&self.keyboard).unwrap().local_flags.contains(LocalFlags::ICANON) {
            assert!(start.elapsed() < PATIENCE, "no key is awaited");
            std::thread::sleep(Duration::from_millis(5));
        }
        self.keyboard.write_all(b"\x03").unwrap();
        self
    }

    pub(crate) fn terminate(self) -> Run {
        let id = self.child.as_ref().unwrap().id().to_string();
        assert!(Command::new("kill").arg(id).status().unwrap().success());
        self.finish()
    }

    /// Waits for the end. What the terminal showed is the run's `stderr`.
    pub(crate) fn finish(mut self) -> Run {
        while let Ok(chunk) = self.output.recv_timeout(PATIENCE) {
            self.screen.extend(chunk);
        }
        // Send Ctrl-D, in case a question is still waiting for input.
        let _ = self.keyboard.write_all(b"\x04");
        let run = Run::from(self.child.take().unwrap().wait_with_output().unwrap());
        Run { stderr: String::from_utf8_lossy(&self.screen).into_owned(), ..run }
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        if let Some(mut child) = self.child.take() {
            let _ = child.kill();
            let _ = child.wait();
        }
    }
}
