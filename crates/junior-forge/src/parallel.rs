//! Running independent reads at once.

use std::sync::OnceLock;

use rayon::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

/// The most requests that run in parallel.
const MAX_THREADS: usize = 8;

/// A thread pool for parallel reads from a forge, started on first use. Rayon's global pool is not
/// used: it has only one thread per core, and waiting out a rate limit there would stall other
/// work.
#[derive(Default)]
pub(crate) struct ReadPool(OnceLock<Option<ThreadPool>>);

impl ReadPool {
    pub(crate) fn both<A: Send, B: Send>(
        &self,
        first: impl FnOnce() -> A + Send,
        second: impl FnOnce() -> B + Send,
    ) -> (A, B) {
        match self.pool() {
            Some(pool) => pool.join(first, second),
            None => (first(), second()),
        }
    }

    /// Runs `work` on the items in parallel, and returns the results in order. No further item is
    /// started after a failure.
    pub(crate) fn each<T: Sync, R: Send, E: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, E> + Sync,
    ) -> Result<Vec<R>, E> {
        match self.pool() {
            Some(pool) => pool.install(|| items.par_iter().with_max_len(1).map(&work).collect()),
            None => items.iter().map(work).collect(),
        }
    }

    /// Starts the pool if needed. Returns `None` if its threads cannot be created, and the reads
    /// then run one after another.
    fn pool(&self) -> Option<&ThreadPool> {
        let start = || ThreadPoolBuilder::new().num_threads(MAX_THREADS).build().ok();
        self.0.get_or_init(start).as_ref()
    }
}
