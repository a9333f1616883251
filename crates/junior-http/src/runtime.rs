//! Waiting for `reqwest`, which is asynchronous, from ordinary threads.

use std::future::pending;
use std::pin::pin;
use std::sync::OnceLock;
use std::time::{Duration, Instant};
use std::{io, thread};

use junior_base::{Cancel, Failure};
use tokio::runtime::{Builder, Handle};

/// Why a wait ended before its future did.
pub(crate) enum Interruption {
    Cancelled,
    TimedOut,
}

/// The runtime that drives every connection, started by the first request.
///
/// It has a thread of its own, so that it also runs between requests. It then closes the connection
/// of a cancelled request at once, and notices when a server closes an idle one.
pub(crate) fn shared() -> Result<&'static Handle, Failure> {
    static RUNTIME: OnceLock<io::Result<Handle>> = OnceLock::new();
    let start = || {
        let runtime = Builder::new_current_thread().enable_io().enable_time().build()?;
        let handle = runtime.handle().clone();
        thread::Builder::new()
            .name("http".into())
            .spawn(move || runtime.block_on(pending::<()>()))?;
        Ok(handle)
    };
    RUNTIME.get_or_init(start).as_ref().map_err(|cause| {
        Failure::external(format!("cannot start the HTTP client: {cause}"))
            .hint("check this user's limits on open files, threads and memory")
    })
}

/// Waits for another library's future on the HTTP client's runtime. `None` if `timeout` passes
/// first. It must not be called from asynchronous code.
pub fn block_on<T>(
    future: impl Future<Output = T>,
    timeout: Duration,
    cancel: &Cancel,
) -> Result<Option<T>, Failure> {
    match wait(shared()?, future, Instant::now() + timeout, cancel) {
        Ok(output) => Ok(Some(output)),
        Err(Interruption::TimedOut) => Ok(None),
        Err(Interruption::Cancelled) => Err(Failure::cancelled()),
    }
}

/// Blocks until `future` is ready, `deadline` has passed or `cancel` is raised. It must not be
/// called from asynchronous code.
pub(crate) fn wait<T>(
    runtime: &Handle,
    future: impl Future<Output = T>,
    deadline: Instant,
    cancel: &Cancel,
) -> Result<T, Interruption> {
    runtime.block_on(async {
        let mut future = pin!(future);
        loop {
            let left = deadline.saturating_duration_since(Instant::now());
            if cancel.is_cancelled() {
                return Err(Interruption::Cancelled);
            } else if left.is_zero() {
                return Err(Interruption::TimedOut);
            } else if let Ok(output) =
                tokio::time::timeout(left.min(Cancel::POLL), &mut future).await
            {
                return Ok(output);
            }
        }
    })
}
