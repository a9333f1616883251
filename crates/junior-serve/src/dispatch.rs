//! Lets one job run at a time for each pull request, and stops a review that a push has outdated.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use junior_base::{Cancel, Result};
use tokio::runtime::Handle;
use tokio::task::JoinHandle;
use tracing::Instrument;

use crate::database::{JobEnding, JobKind, QueuedJob};
use crate::instance::Instance;
use crate::job::{RunningJob, acknowledge};
use crate::{background, random_id, telemetry};

/// How often a running job extends its hold, and looks for a newer push.
const TICK: Duration = Duration::from_millis(500);
/// How long a job is postponed if its pull request is busy, or its instance is full or stopping.
const LATER: Duration = Duration::from_secs(1);

/// What a job's thread shares with the task that watches over it.
pub(crate) struct JobControl {
    pub cancel: Cancel,
    /// Set once the model has answered. After that, a push does not stop the job, so that the next
    /// review can start from this one.
    pub is_publishing: AtomicBool,
}

/// Runs a job, puts it back for later, or drops it if it has been replaced. `starts` counts how
/// often the queue has handed it out.
pub(crate) async fn dispatch(
    instance: Arc<Instance>,
    mut job: QueuedJob,
    starts: usize,
) -> Result<()> {
    let (database, holder) = (&instance.database, random_id()?);
    if database.request_state(&job).await?.is_none() {
        telemetry::count_job(job.kind, "replaced");
        return Ok(());
    }
    let slot = instance.slots.try_acquire().ok().filter(|_| !instance.stopping.is_cancelled());
    let time = instance.options.takeover;
    if slot.is_none() || database.hold(&job.address, &holder, time).await?.is_none() {
        if slot.is_some() && job.kind == JobKind::Respond && !job.is_acknowledged {
            let (instance, address) = (Arc::clone(&instance), job.address.clone());
            let reacted = background::spawn(move || acknowledge(&instance, &address));
            job.is_acknowledged = reacted.await.is_ok();
        }
        telemetry::count_job(job.kind, "postponed");
        return database.postpone(&job, LATER).await;
    }
    // Read the state again: a copy of this job may have finished just before the hold was taken.
    let Some(state) = database.request_state(&job).await? else {
        return database.release(&job, &holder, None).await;
    };

    let span = tracing::error_span!("job", kind = job.kind.name(), request = job.address.url());
    let control =
        Arc::new(JobControl { cancel: instance.halt.child(), is_publishing: false.into() });
    let pushes = state.pushes;
    let running = RunningJob {
        instance: Arc::clone(&instance),
        job: job.clone(),
        state,
        starts,
        control: Arc::clone(&control),
        runtime: Handle::current(),
        span: span.clone(),
    };
    let thread = background::spawn(move || running.finish());
    let ending = watch(&instance, &job, (&holder, pushes), &control, thread).instrument(span).await;
    database.release(&job, &holder, Some(ending)).await
}

/// Waits for a job's thread. Meanwhile it renews the job's hold, and cancels the job if the hold is
/// lost or a push outdates its review. `pushes` is the count of pushes when the job started.
async fn watch(
    instance: &Instance,
    job: &QueuedJob,
    (holder, pushes): (&str, i64),
    control: &JobControl,
    mut thread: JoinHandle<JobEnding>,
) -> JobEnding {
    let (time, mut held_at) = (instance.options.takeover, Instant::now());
    loop {
        if let Ok(ended) = tokio::time::timeout(TICK, &mut thread).await {
            // The job catches its own panics.
            return ended.expect("a job's thread ends with a value");
        }
        let asked_at = Instant::now();
        let held =
            tokio::time::timeout(time / 2, instance.database.hold(&job.address, holder, time));
        let why = match held.await {
            Ok(Ok(Some(now))) => {
                held_at = asked_at;
                let may_stop =
                    job.kind == JobKind::Review && !control.is_publishing.load(Ordering::SeqCst);
                (now != pushes && may_stop).then_some("a newer push replaces it")
            }
            Ok(Ok(None)) => Some("another instance has taken it over"),
            _ => (held_at.elapsed() > time / 2).then_some("the database does not answer"),
        };
        if let Some(why) = why.filter(|_| !control.cancel.is_cancelled()) {
            tracing::info!("stopping the job: {why}");
            control.cancel.cancel();
        }
    }
}
