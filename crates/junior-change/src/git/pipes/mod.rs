//! Reads a git process's stdout and stderr together, so that git never blocks on a full stderr.
//!
//! On Unix the reading thread polls both pipes, because starting two threads for each process would
//! cost a small review about a tenth of its time. Other systems cannot poll a pipe, and use threads.

#[cfg(unix)]
mod polled;
#[cfg(any(not(unix), test))]
mod threaded;

#[cfg(unix)]
pub(super) use self::polled::OutputPipes;
#[cfg(not(unix))]
pub(super) use self::threaded::OutputPipes;

/// How much of stderr is kept. The rest is read and dropped.
const KEPT_STDERR_BYTES: usize = 16 << 10;

/// The most bytes that one read takes from a pipe.
pub(super) const PIECE_BYTES: usize = 64 << 10;

#[cfg(all(test, unix))]
mod tests {
    use std::io::Read;
    use std::process::{Child, Command, Stdio};
    use std::time::Duration;

    use junior_base::Cancel;

    use super::*;

    fn start(script: &str) -> Child {
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    macro_rules! test_pipes {
        ($name:ident, $pipes:ty) => {
            #[test]
            fn $name() {
                let cancel = Cancel::new();
                let open = |child: &mut Child| {
                    let (out, err) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
                    <$pipes>::new(out, err, &cancel)
                };
                let mut child = start("echo one; head -c 900000 /dev/zero >&2; echo two");
                let (mut pipes, mut text) = (open(&mut child), String::new());
                pipes.read_to_string(&mut text).unwrap();
                assert_eq!(text, "one\ntwo\n");
                assert!(pipes.stderr_ends_within(Duration::from_mins(1)));
                assert_eq!(pipes.stderr().len(), KEPT_STDERR_BYTES);
                child.wait().unwrap();

                let mut child = start("exec sleep 600");
                let mut pipes = open(&mut child);
                assert!(!pipes.stderr_ends_within(Duration::from_millis(1)));
                cancel.cancel();
                assert!(pipes.read(&mut [0]).is_err());
                child.kill().and_then(|()| child.wait()).unwrap();
            }
        };
    }

    test_pipes!(polling_survives_a_long_stderr_and_can_be_cancelled, polled::OutputPipes);
    test_pipes!(threads_survive_a_long_stderr_and_can_be_cancelled, threaded::OutputPipes);
}
