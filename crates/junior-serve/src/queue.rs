//! The queue's worker. The `apalis` library hands out each stored job, and hands it out again if
//! the instance that took it stops sending heartbeats.

use std::sync::Arc;
use std::time::Duration;

use apalis::prelude::*;
use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use tokio::sync::watch;

use crate::database::{Database, QUEUE, QueuedJob};
use crate::dispatch::dispatch;
use crate::instance::Instance;

const POLL: Duration = Duration::from_millis(200);
/// An instance counts as dead after this many missed heartbeats.
const MISSED_HEARTBEATS: u32 = 4;
/// The pause after the database has failed.
const PAUSE: Duration = Duration::from_secs(1);

/// Runs jobs until `stop` changes. A worker ends when the database fails, so another is started.
pub(crate) async fn work(instance: Arc<Instance>, stop: watch::Receiver<()>) {
    for generation in 1.. {
        let name = format!("{}-{generation}", instance.id);
        match run_worker(&name, &instance, stop.clone()).await {
            Ok(()) => return,
            Err(cause) => {
                tracing::error!(cause = instance.mask(&cause.to_string()), "the queue failed");
            }
        }
        if stop.has_changed().unwrap_or(true) {
            return;
        }
        tokio::time::sleep(PAUSE).await;
    }
}

async fn run_worker(
    name: &str,
    instance: &Arc<Instance>,
    mut stop: watch::Receiver<()>,
) -> Result<(), WorkerError> {
    let stopped = async move {
        let _ = stop.changed().await;
        Ok::<(), WorkerError>(())
    };
    macro_rules! run_on {
        ($storage:expr, $config:ty) => {{
            // A larger batch would take jobs that this instance has no room for.
            let config = <$config>::default().queue(QUEUE).batch_size(1);
            let config = config.heartbeat_interval(instance.options.takeover / MISSED_HEARTBEATS);
            let config = config.missed_heartbeats(MISSED_HEARTBEATS as usize);
            WorkerBuilder::new(name)
                .backend($storage.with_config(config).poll_with_interval(POLL))
                .concurrency(instance.options.jobs as usize)
                .data(Arc::clone(instance))
                .build(handle)
                .run_until(stopped)
                .await
        }};
    }
    match &instance.database {
        Database::Sqlite(pool) => {
            run_on!(SqliteStorage::<QueuedJob>::new(pool), apalis_sqlite::Config)
        }
        Database::Postgres(pool) => {
            run_on!(PostgresStorage::<QueuedJob>::new(pool), apalis_postgres::Config)
        }
    }
}

/// Handles one job from the queue. An error means that the database failed, and makes the library
/// hand the job out again.
async fn handle(
    job: QueuedJob,
    attempt: Attempt,
    instance: Data<Arc<Instance>>,
) -> Result<(), BoxDynError> {
    // On a task of its own, a job keeps its hold on the pull request even if the worker ends.
    let dispatched = tokio::spawn(dispatch(Arc::clone(&instance), job, attempt.current())).await?;
    if let Err(failure) = &dispatched {
        tracing::error!(cause = instance.mask(&failure.message), "a job is put back");
        tokio::time::sleep(PAUSE).await;
    }
    Ok(dispatched?)
}
