//! The time limit of one call, over all its requests, waits and tools.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

use junior_base::{Cancel, Failure};

use crate::{CallFailure, FailureCause};

/// When a call must be over.
#[derive(Clone, Copy)]
pub(super) struct CallDeadline {
    started: Instant,
    timeout: Duration,
}

impl CallDeadline {
    /// A deadline `timeout` from now. Zero means no limit.
    pub(super) fn after(timeout: Duration) -> Self {
        Self {
            started: Instant::now(),
            timeout: if timeout.is_zero() { Duration::MAX } else { timeout },
        }
    }

    pub(super) fn left(self) -> Duration {
        self.timeout.saturating_sub(self.started.elapsed())
    }

    /// Runs `work` with a [`Cancel`] that is triggered by `cancel` or by the deadline.
    pub(super) fn bound<T>(self, cancel: &Cancel, work: impl FnOnce(&Cancel) -> T) -> T {
        let (bounded, (running, ended)) = (&cancel.child(), channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                if ended.recv_timeout(self.left()) == Err(RecvTimeoutError::Timeout) {
                    bounded.cancel();
                }
            });
            let _running = running;
            work(bounded)
        })
    }

    /// The failure for a timeout. `who` names what the call was waiting for.
    pub(super) fn failure(self, who: &str, hint: &str) -> CallFailure {
        let seconds = self.timeout.as_secs_f64();
        let failure = Failure::external(format!("{who} timed out: no answer within {seconds} s"));
        let hint = format!("{hint}, or raise `llm.timeout` (`TIMEOUT`)");
        CallFailure::new(FailureCause::Timeout, failure.hint(hint))
    }
}
