//! The server's database, in SQLite or PostgreSQL. It has the queue library's tables and junior's.

/// Runs the same code on the SQLite or the PostgreSQL pool. The SQL must be valid for both.
macro_rules! with_pool {
    ($database:expr, |$pool:ident| $body:expr) => {
        match $database {
            Database::Sqlite($pool) => $body,
            Database::Postgres($pool) => $body,
        }
    };
}

mod jobs;
#[cfg(test)]
mod tests;
mod usage;

use std::fmt::Display;
use std::time::Duration;

use apalis_postgres::PostgresStorage;
use apalis_sqlite::SqliteStorage;
use junior_base::{Failure, Result};
use sqlx::postgres::{PgConnectOptions, PgPoolOptions};
use sqlx::sqlite::{SqliteConnectOptions, SqliteJournalMode, SqlitePoolOptions};
use sqlx::{AssertSqlSafe, Connection, PgConnection, PgPool, SqlitePool};

pub(crate) use jobs::{
    EventOutcome, JobEnding, JobKind, QUEUE, QueuedJob, RequestState, repository_key,
};

use crate::options::DatabaseLocation;

/// The version of junior's tables and of [`QueuedJob`]. A change to either needs a new version, and
/// a migration step in [`Database::prepare`].
const FORMAT_VERSION: i64 = 1;

/// The longest wait for a connection. A forge waits five or ten seconds for a webhook's response,
/// and should get an error before it times out.
const WAIT_FOR_CONNECTION: Duration = Duration::from_secs(4);
const DAY_MILLISECONDS: i64 = 86_400_000;
/// How long deliveries, usage and idle pull requests are remembered.
const KEPT_DAYS: i64 = 30;

/// A pool of connections to the server's database.
#[derive(Clone)]
pub(crate) enum Database {
    Sqlite(SqlitePool),
    Postgres(PgPool),
}

impl Database {
    /// Connects, and makes the tables if they are missing.
    pub(crate) async fn open(location: &DatabaseLocation) -> Result<Self> {
        let opened = async {
            let database = Self::connect(location).await?;
            let version = database.prepare().await?;
            if version == FORMAT_VERSION {
                match &database {
                    // The library's own `setup` would stop SQLite from syncing to the disk.
                    Self::Sqlite(pool) => SqliteStorage::migrations().run(pool).await?,
                    Self::Postgres(pool) => PostgresStorage::migrations().run(pool).await?,
                }
            }
            Ok::<_, sqlx::Error>((database, version))
        };
        match opened.await {
            Ok((database, FORMAT_VERSION)) => Ok(database),
            Ok((_, version)) => Err(Failure::usage(format!(
                "the database has format {version}, and this junior knows only {FORMAT_VERSION}"
            ))
            .hint("upgrade junior, or name another database with `--database`")),
            Err(cause) => Err(Failure::external(format!("cannot open the database: {cause}"))
                .hint("check `--database`, and that junior may create tables there")),
        }
    }

    async fn connect(location: &DatabaseLocation) -> sqlx::Result<Self> {
        Ok(match location {
            DatabaseLocation::Sqlite(path) => {
                let file = SqliteConnectOptions::new().filename(path).create_if_missing(true);
                // SQLite allows one writer. With one connection, writers queue for it instead of
                // sleeping and retrying.
                let pool = SqlitePoolOptions::new().max_connections(1).test_before_acquire(false);
                // The connection is never renewed. If a job did that, the connection's thread would
                // inherit the job's low priority.
                let pool = pool.idle_timeout(None).max_lifetime(None);
                let pool = pool.acquire_timeout(WAIT_FOR_CONNECTION);
                Self::Sqlite(pool.connect_with(file.journal_mode(SqliteJournalMode::Wal)).await?)
            }
            DatabaseLocation::Postgres(url) => {
                let server: PgConnectOptions = url.expose().parse()?;
                // Connect once directly, to get the real error. A pool would report only a timeout.
                PgConnection::connect_with(&server).await?.close().await?;
                let pool = PgPoolOptions::new().acquire_timeout(WAIT_FOR_CONNECTION);
                Self::Postgres(pool.connect_lazy_with(server))
            }
        })
    }

    /// Makes our tables in a new database. Returns the version of the database's format.
    async fn prepare(&self) -> sqlx::Result<i64> {
        let (begin, now) = match self {
            Self::Sqlite(_) => ("BEGIN IMMEDIATE", "unixepoch('subsec')"),
            // The lock stops instances that start together from both creating the tables.
            Self::Postgres(_) => (
                "BEGIN; SELECT pg_advisory_xact_lock(hashtext('junior_format'))",
                "extract(epoch FROM clock_timestamp())",
            ),
        };
        // All instances use the database's clock, so their own clocks need not agree.
        let create = format!(
            "{}CREATE VIEW junior_clock AS SELECT CAST({now} * 1000 AS BIGINT) AS now;
             INSERT INTO junior_format VALUES ({FORMAT_VERSION});",
            include_str!("schema.sql")
        );
        with_pool!(self, |pool| {
            let mut transaction = pool.begin_with(begin).await?;
            let table = "CREATE TABLE IF NOT EXISTS junior_format (version BIGINT NOT NULL)";
            sqlx::query(table).execute(&mut *transaction).await?;
            let read = sqlx::query_scalar("SELECT version FROM junior_format");
            let version: Option<i64> = read.fetch_optional(&mut *transaction).await?;
            if version.is_none() {
                sqlx::raw_sql(AssertSqlSafe(create)).execute(&mut *transaction).await?;
            }
            transaction.commit().await?;
            Ok(version.unwrap_or(FORMAT_VERSION))
        })
    }

    /// Fails if the database does not answer.
    pub(crate) async fn ping(&self) -> Result<()> {
        let ping = "SELECT version FROM junior_format";
        with_pool!(self, |pool| sqlx::query(ping).execute(pool).await.map(drop)).map_err(failed)
    }

    /// Deletes finished jobs, dead workers, and rows that are older than `KEPT_DAYS`.
    pub(crate) async fn forget_old(&self) -> Result<()> {
        let (jobs, workers, yesterday) = match self {
            Self::Sqlite(_) => ("Jobs", "Workers", "unixepoch() - 86400"),
            Self::Postgres(_) => ("apalis.jobs", "apalis.workers", "now() - interval '1 day'"),
        };
        let long_ago = format!("(SELECT now FROM junior_clock) - {}", KEPT_DAYS * DAY_MILLISECONDS);
        for statement in [
            format!("DELETE FROM {jobs} WHERE job_type = '{QUEUE}' AND status = 'Done'"),
            format!(
                "DELETE FROM {workers} WHERE worker_type = '{QUEUE}' AND last_seen < {yesterday}
                 AND id NOT IN (SELECT lock_by FROM {jobs} WHERE lock_by IS NOT NULL)"
            ),
            format!("DELETE FROM junior_deliveries WHERE received_at < {long_ago}"),
            format!("DELETE FROM junior_usage WHERE day < ({long_ago}) / {DAY_MILLISECONDS}"),
            format!(
                "DELETE FROM junior_requests WHERE touched_at < {long_ago} AND id NOT IN
                 (SELECT request FROM junior_tickets WHERE served < issued OR has_notice)"
            ),
        ] {
            let statement = AssertSqlSafe(statement);
            with_pool!(self, |pool| sqlx::query(statement).execute(pool).await.map(drop))
                .map_err(failed)?;
        }
        Ok(())
    }
}

fn failed(cause: impl Display) -> Failure {
    Failure::external(format!("the database failed: {cause}"))
        .hint("check that it is running and has disk space")
}
