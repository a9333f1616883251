//! Turns Ctrl-C, `SIGTERM` and `SIGHUP` into a cancellation, so that a run unwinds and cleans up.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};

use junior_base::Cancel;
use signal_hook::consts::{SIGINT, SIGTERM};
use signal_hook::flag;

#[cfg(unix)]
const STOPS: [i32; 3] = [SIGINT, SIGTERM, signal_hook::consts::SIGHUP];
#[cfg(not(unix))]
const STOPS: [i32; 2] = [SIGINT, SIGTERM];

/// The installed signal handlers, and which signal was received.
pub(crate) struct Signals {
    cancel: Cancel,
    /// The exit status for the signal that was received, which is 128 plus its number. It is 0
    /// until then.
    status: Arc<AtomicUsize>,
}

impl Signals {
    /// Installs the signal handlers. If one cannot be installed, that signal keeps its default
    /// action, which also ends the process.
    pub(crate) fn watch() -> Self {
        let (cancel, status) = (Cancel::new(), Arc::new(AtomicUsize::new(0)));
        // A second Ctrl-C ends the process at once.
        let interrupted = Arc::new(AtomicBool::new(false));
        let _ = flag::register_conditional_shutdown(SIGINT, 128 + SIGINT, Arc::clone(&interrupted));
        let _ = flag::register(SIGINT, interrupted);
        for signal in STOPS {
            let _ = flag::register_usize(
                signal,
                Arc::clone(&status),
                128 + signal.unsigned_abs() as usize,
            );
            let _ = flag::register(signal, cancel.flag());
        }
        // Catch `SIGXFSZ`, so that exceeding a file size limit gives a normal write error and does
        // not kill the process.
        #[cfg(unix)]
        let _ = flag::register(signal_hook::consts::SIGXFSZ, Arc::default());
        Self { cancel, status }
    }

    pub(crate) fn cancel(&self) -> Cancel {
        self.cancel.clone()
    }

    pub(crate) fn exit_status(&self) -> Option<u8> {
        u8::try_from(self.status.load(Ordering::SeqCst)).ok().filter(|&status| status != 0)
    }
}
