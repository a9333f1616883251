//! A child's three pipes, each served by a thread so that none can block another.

use std::io::{ErrorKind, Read, Write};
use std::ops::ControlFlow;
use std::process::{ChildStderr, ChildStdin, ChildStdout};
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};

const CHUNK_BYTES: usize = 64 << 10;
const TAIL_BYTES: usize = 16 << 10;

pub(super) type Pipes = (Option<ChildStdin>, Option<ChildStdout>, Option<ChildStderr>);

pub(super) enum Chunk {
    Stdout(Vec<u8>),
    Stderr(Vec<u8>),
}

/// Feeds `input` to the child. The receiver disconnects once stdout and stderr have both closed.
pub(super) fn connect((stdin, stdout, stderr): Pipes, input: &[u8]) -> Receiver<Chunk> {
    let (sender, receiver) = sync_channel(16);
    if let Some(mut stdin) = stdin.filter(|_| !input.is_empty()) {
        let input = input.to_vec();
        // A child may leave its input unread; its exit status says whether that was a failure.
        std::thread::spawn(move || stdin.write_all(&input).is_ok());
    }
    forward(stdout, Chunk::Stdout, sender.clone());
    forward(stderr, Chunk::Stderr, sender);
    receiver
}

fn forward(
    pipe: Option<impl Read + Send + 'static>,
    wrap: fn(Vec<u8>) -> Chunk,
    sender: SyncSender<Chunk>,
) {
    let Some(mut pipe) = pipe else { return };
    std::thread::spawn(move || {
        let mut buffer = vec![0; CHUNK_BYTES];
        loop {
            match pipe.read(&mut buffer) {
                Ok(count @ 1..) if sender.send(wrap(buffer[..count].to_vec())).is_ok() => {}
                Err(cause) if cause.kind() == ErrorKind::Interrupted => {}
                _ => return,
            }
        }
    });
}

/// Cuts chunks into lines.
#[derive(Default)]
pub(super) struct LineSplitter(Vec<u8>);

impl LineSplitter {
    pub(super) fn feed(
        &mut self,
        bytes: &[u8],
        on_line: &mut dyn FnMut(&[u8]) -> ControlFlow<()>,
    ) -> ControlFlow<()> {
        for piece in bytes.split_inclusive(|&byte| byte == b'\n') {
            self.0.extend_from_slice(piece);
            if let Some(line) = self.0.strip_suffix(b"\n") {
                let flow = on_line(line);
                self.0.clear();
                flow?;
            }
        }
        ControlFlow::Continue(())
    }

    pub(super) fn unfinished(&self) -> &[u8] {
        &self.0
    }
}

/// Keeps the last `TAIL_BYTES` of a stream.
#[derive(Default)]
pub(super) struct Tail(Vec<u8>);

impl Tail {
    pub(super) fn push(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
        self.0.drain(..self.0.len().saturating_sub(TAIL_BYTES));
    }

    pub(super) fn into_text(self) -> String {
        String::from_utf8_lossy(&self.0).into_owned()
    }
}
