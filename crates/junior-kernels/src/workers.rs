//! One thread for each core, fed from a queue.

use std::io;
use std::num::NonZero;

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};

/// The threads that the kernels share their work among.
pub struct Workers(ThreadPool);

impl Workers {
    pub fn start() -> io::Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        ThreadPoolBuilder::new().num_threads(cores).build().map(Self).map_err(io::Error::other)
    }

    pub fn count(&self) -> usize {
        self.0.current_num_threads()
    }

    /// Runs `work` on one of the threads, so that the kernels that it calls need not wake one first.
    pub fn enter<T: Send>(&self, work: impl FnOnce() -> T + Send) -> T {
        self.0.install(work)
    }

    /// Does every task. A thread takes the next one when it is free, so a slow or busy core holds
    /// nothing up. Each thread has one scratch value for all its tasks.
    pub(crate) fn share<Task, Scratch: Default>(
        &self,
        tasks: impl Iterator<Item = Task> + Send,
        work: impl Fn(Task, &mut Scratch) + Sync,
    ) {
        let queue = Mutex::new(tasks);
        let next = || queue.lock().next();
        let drain = || {
            let mut scratch = Scratch::default();
            while let Some(task) = next() {
                work(task, &mut scratch);
            }
        };
        self.0.scope(|scope| {
            for _ in 1..self.count() {
                scope.spawn(|_| drain());
            }
            drain();
        });
    }
}
