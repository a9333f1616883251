//! Cancellation of running work, for example after Ctrl-C.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use crate::{Failure, Result};

/// A shared flag that every long wait watches, so that a stopped run unwinds and cleans up.
#[derive(Debug, Clone, Default)]
pub struct Cancel {
    flag: Arc<AtomicBool>,
    parent: Option<Arc<Cancel>>,
}

impl Cancel {
    /// How often a waiting thread checks the flag. Waits must poll, because a signal handler can
    /// only set a flag.
    pub const POLL: Duration = Duration::from_millis(25);

    pub fn new() -> Self {
        Self::default()
    }

    /// Returns a new flag that is cancelled when this one is. Cancelling the new flag does not
    /// affect this one.
    pub fn child(&self) -> Self {
        Self { flag: Arc::default(), parent: Some(Arc::new(self.clone())) }
    }

    /// The flag itself, for a signal handler to set.
    pub fn flag(&self) -> Arc<AtomicBool> {
        Arc::clone(&self.flag)
    }

    pub fn cancel(&self) {
        self.flag.store(true, Ordering::SeqCst);
    }

    pub fn is_cancelled(&self) -> bool {
        self.flag.load(Ordering::SeqCst) || self.parent.as_deref().is_some_and(Self::is_cancelled)
    }

    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Failure::cancelled()) } else { Ok(()) }
    }

    pub fn sleep(&self, duration: Duration) -> Result<()> {
        let start = Instant::now();
        loop {
            self.check()?;
            match duration.checked_sub(start.elapsed()) {
                Some(left) if !left.is_zero() => std::thread::sleep(left.min(Self::POLL)),
                _ => return Ok(()),
            }
        }
    }

    /// The next message, or `None` once every sender is gone.
    pub fn receive<T>(&self, receiver: &Receiver<T>) -> Result<Option<T>> {
        loop {
            match receiver.recv_timeout(Self::POLL) {
                Ok(message) => return Ok(Some(message)),
                Err(RecvTimeoutError::Disconnected) => return Ok(None),
                Err(RecvTimeoutError::Timeout) => self.check()?,
            }
        }
    }

    /// Runs `work`, which cannot be interrupted, on its own thread and waits for the result. If the
    /// flag is set first, returns an error and leaves the thread running.
    pub fn detach<T: Send + 'static>(
        &self,
        work: impl FnOnce() -> T + Send + 'static,
    ) -> Result<T> {
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(work()).is_ok());
        self.receive(&receiver)?
            .ok_or_else(|| Failure::external("a background task stopped without a result"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_follows_its_parent_and_not_the_reverse() {
        let parent = Cancel::new();
        let (first, second) = (parent.child(), parent.child());
        first.cancel();
        assert!(!parent.is_cancelled() && !second.is_cancelled());
        parent.cancel();
        assert_eq!(second.sleep(Duration::MAX), Err(Failure::cancelled()));
    }

    #[test]
    fn a_detached_call_is_abandoned() {
        let cancel = Cancel::new();
        assert_eq!(cancel.detach(|| 7), Ok(7));
        cancel.cancel();
        let stuck = cancel.detach(|| std::thread::sleep(Duration::MAX));
        assert_eq!(stuck, Err(Failure::cancelled()));
    }
}
