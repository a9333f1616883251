//! Stores jobs, and the state that keeps the jobs of one pull request in order.

use std::time::Duration;

use apalis::prelude::{BoxDynError, Task, TaskBuilder};
use junior_base::Result;
use junior_forge::{Address, Trigger};
use serde::{Deserialize, Serialize};
use sqlx::{PgConnection, SqliteConnection};

use super::{Database, failed};

/// The name of junior's queue in the tables of the `apalis` library.
pub(crate) const QUEUE: &str = "junior";

/// A job as it is stored in the queue. It holds no credential, and no text from the payload except
/// names.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct QueuedJob {
    pub address: Address,
    pub kind: JobKind,
    /// The job's sequence number among the pull request's jobs of this kind. A job with a higher
    /// number replaces it.
    pub ticket: i64,
    /// The head commit that the job's event named.
    pub head: Option<String>,
    /// How often it has failed.
    pub failures: u32,
    /// Whether its comments got their reactions while it waited for another job.
    #[serde(default)]
    pub is_acknowledged: bool,
}

/// The kinds of work that the server does for a pull request.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum JobKind {
    Review,
    /// Answers all the comments that wait.
    Respond,
}

/// What became of an event.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum EventOutcome {
    Queued,
    Redelivered,
    /// The event could only have ended a skip, and the pull request was not skipped.
    Needless,
}

/// What is known of a pull request when one of its jobs is due.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) struct RequestState {
    pub pushes: i64,
    pub reviewed: Option<String>,
    pub has_notice: bool,
}

/// The result of a job, which is stored when the job releases its pull request.
pub(crate) struct JobEnding {
    pub reviewed: Option<String>,
    pub has_notice: bool,
    /// A job to queue again with the same ticket, such as a retry, and its delay.
    pub again: Option<(QueuedJob, Duration)>,
}

impl JobKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Review => "review",
            Self::Respond => "respond",
        }
    }
}

/// A key that identifies a repository across all forges. It is in lower case, because forges ignore
/// the case of names.
pub(crate) fn repository_key(address: &Address) -> String {
    format!("{}/{}", address.server, address.project.to_lowercase())
}

fn request_key(address: &Address) -> String {
    format!("{}#{}", repository_key(address), address.number)
}

impl Database {
    /// Queues the job for an event. The delivery's id is stored in the same transaction, so that a
    /// redelivery is recognised.
    pub(crate) async fn admit(
        &self,
        delivery: &str,
        address: Address,
        trigger: Trigger,
    ) -> Result<EventOutcome> {
        const DELIVERY: &str = "INSERT INTO junior_deliveries
            VALUES ($1, (SELECT now FROM junior_clock)) ON CONFLICT DO NOTHING";
        const MAY_BE_SKIPPED: &str = "SELECT id FROM junior_requests JOIN junior_tickets
            ON request = id AND kind = 'review'
            WHERE id = $1 AND (reviewed IS NULL OR served < issued)";
        const REQUEST: &str = "INSERT INTO junior_requests (id, head, pushes, touched_at)
            VALUES ($1, $2, 0, (SELECT now FROM junior_clock)) ON CONFLICT (id) DO UPDATE SET
            pushes = junior_requests.pushes
                + CASE WHEN $3 AND COALESCE(junior_requests.head <> $2, TRUE) THEN 1 ELSE 0 END,
            head = COALESCE($2, junior_requests.head),
            touched_at = excluded.touched_at";
        const TICKET: &str = "INSERT INTO junior_tickets (request, kind, issued) VALUES ($1, $2, 1)
            ON CONFLICT (request, kind) DO UPDATE SET issued = junior_tickets.issued + 1
            RETURNING issued";

        let request = request_key(&address);
        let (kind, head, is_change) = match &trigger {
            Trigger::Changed { head } => (JobKind::Review, head.clone(), true),
            Trigger::Relabelled => (JobKind::Review, None, false),
            Trigger::Commented => (JobKind::Respond, None, false),
        };
        let admit = async {
            with_pool!(self, |pool| {
                let mut transaction = pool.begin().await?;
                let connection = &mut *transaction;
                let stored = sqlx::query(DELIVERY).bind(delivery).execute(&mut *connection).await?;
                if stored.rows_affected() == 0 {
                    return Ok(EventOutcome::Redelivered);
                }
                if trigger == Trigger::Relabelled {
                    let query = sqlx::query(MAY_BE_SKIPPED).bind(&request);
                    if query.fetch_optional(&mut *connection).await?.is_none() {
                        return Ok(EventOutcome::Needless);
                    }
                }
                let query = sqlx::query(REQUEST).bind(&request).bind(&head).bind(is_change);
                query.execute(&mut *connection).await?;
                let query = sqlx::query_scalar(TICKET).bind(&request).bind(kind.name());
                let ticket = query.fetch_one(&mut *connection).await?;
                let job =
                    QueuedJob { address, kind, ticket, head, failures: 0, is_acknowledged: false };
                connection.enqueue(task(&job, Duration::ZERO)?).await?;
                transaction.commit().await?;
                Ok::<_, BoxDynError>(EventOutcome::Queued)
            })
        };
        admit.await.map_err(failed)
    }

    /// Puts a job back, to run after `delay`.
    pub(crate) async fn postpone(&self, job: &QueuedJob, delay: Duration) -> Result<()> {
        let push = async {
            with_pool!(self, |pool| pool.acquire().await?.enqueue(task(job, delay)?).await)
        };
        push.await.map_err(failed)
    }

    /// The state of the job's pull request. `None` if the job is done, or a newer one has replaced
    /// it.
    pub(crate) async fn request_state(&self, job: &QueuedJob) -> Result<Option<RequestState>> {
        let sql = "SELECT pushes, reviewed, has_notice FROM junior_requests JOIN junior_tickets
                   ON request = id WHERE id = $1 AND kind = $2 AND issued = $3 AND served < $3";
        let row = with_pool!(self, |pool| {
            let query = sqlx::query_as(sql).bind(request_key(&job.address)).bind(job.kind.name());
            query.bind(job.ticket).fetch_optional(pool).await
        });
        let state = |(pushes, reviewed, has_notice)| RequestState { pushes, reviewed, has_notice };
        Ok(row.map_err(failed)?.map(state))
    }

    /// Makes `holder` the only job that works on the pull request for `time`, or extends its hold.
    /// Returns the pull request's count of pushes, or `None` if another job holds it.
    pub(crate) async fn hold(
        &self,
        address: &Address,
        holder: &str,
        time: Duration,
    ) -> Result<Option<i64>> {
        let sql = "UPDATE junior_requests
                   SET holder = $2, held_until = (SELECT now FROM junior_clock) + $3
                   WHERE id = $1 AND (holder = $2 OR held_until < (SELECT now FROM junior_clock))
                   RETURNING pushes";
        let time = i64::try_from(time.as_millis()).unwrap_or_default();
        let pushes: sqlx::Result<Vec<i64>> = with_pool!(self, |pool| {
            let query = sqlx::query_scalar(sql).bind(request_key(address)).bind(holder).bind(time);
            // Fetch all rows, because the statement is committed only when it is read to the end.
            query.fetch_all(pool).await
        });
        Ok(pushes.map_err(failed)?.pop())
    }

    /// Ends a hold, and stores the job's ending in the same transaction.
    pub(crate) async fn release(
        &self,
        job: &QueuedJob,
        holder: &str,
        ending: Option<JobEnding>,
    ) -> Result<()> {
        const RELEASE: &str = "UPDATE junior_requests SET holder = NULL, held_until = 0,
            reviewed = CASE WHEN $3 THEN $4 ELSE reviewed END WHERE id = $1 AND holder = $2";
        const SERVE: &str = "UPDATE junior_tickets SET has_notice = $3,
            served = CASE WHEN served < $4 THEN $4 ELSE served END
            WHERE request = $1 AND kind = $2";

        let request = request_key(&job.address);
        let reviewed = ending.as_ref().and_then(|ending| ending.reviewed.as_deref());
        let release = async {
            with_pool!(self, |pool| {
                let mut transaction = pool.begin().await?;
                let query = sqlx::query(RELEASE).bind(&request).bind(holder).bind(ending.is_some());
                query.bind(reviewed).execute(&mut *transaction).await?;
                if let Some(JobEnding { has_notice, again, .. }) = &ending {
                    let served = if again.is_some() { 0 } else { job.ticket };
                    let query = sqlx::query(SERVE).bind(&request).bind(job.kind.name());
                    query.bind(has_notice).bind(served).execute(&mut *transaction).await?;
                    if let Some((next, delay)) = again {
                        transaction.enqueue(task(next, *delay)?).await?;
                    }
                }
                Ok::<_, BoxDynError>(transaction.commit().await?)
            })
        };
        release.await.map_err(failed)
    }

    /// How many jobs wait or run, on all instances. Those that were replaced do not count.
    pub(crate) async fn unfinished_jobs(&self) -> Result<i64> {
        let sql = "SELECT COUNT(*) FROM junior_tickets WHERE served < issued";
        with_pool!(self, |pool| sqlx::query_scalar(sql).fetch_one(pool).await).map_err(failed)
    }
}

fn task(job: &QueuedJob, delay: Duration) -> Result<Task<Vec<u8>>, BoxDynError> {
    Ok(TaskBuilder::new(serde_json::to_vec(job)?).run_after(delay).build())
}

/// Adds a task to the `apalis` queue on a given connection, so that it can be part of a
/// transaction.
trait Enqueue {
    async fn enqueue(&mut self, task: Task<Vec<u8>>) -> Result<(), BoxDynError>;
}

impl Enqueue for SqliteConnection {
    async fn enqueue(&mut self, task: Task<Vec<u8>>) -> Result<(), BoxDynError> {
        Ok(apalis_sqlite::queries::push_tasks(self, QUEUE, &[task]).await?)
    }
}

impl Enqueue for PgConnection {
    async fn enqueue(&mut self, task: Task<Vec<u8>>) -> Result<(), BoxDynError> {
        Ok(apalis_postgres::queries::push_tasks(self, QUEUE, vec![task]).await?)
    }
}
