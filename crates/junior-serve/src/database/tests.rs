//! Tests of the database, on SQLite.

use junior_forge::{Address, ForgeKind, Trigger};

use super::*;

const MINUTE: Duration = Duration::from_mins(1);

fn address() -> Address {
    let (server, project) = ("https://forge".into(), "acme/shop".into());
    Address { forge: ForgeKind::Gitea, server, project, number: 7 }
}

fn review(ticket: i64) -> QueuedJob {
    QueuedJob {
        address: address(),
        kind: JobKind::Review,
        ticket,
        head: None,
        failures: 0,
        is_acknowledged: false,
    }
}

async fn open() -> (tempfile::TempDir, DatabaseLocation, Database) {
    let folder = tempfile::tempdir().unwrap();
    let location = DatabaseLocation::Sqlite(folder.path().join("queue.sqlite"));
    let database = Database::open(&location).await.unwrap();
    (folder, location, database)
}

async fn push(database: &Database, delivery: &str, head: &str) -> EventOutcome {
    database.admit(delivery, address(), Trigger::Changed { head: Some(head.into()) }).await.unwrap()
}

async fn run_sql(database: &Database, sql: &'static str) {
    with_pool!(database, |pool| sqlx::raw_sql(sql).execute(pool).await.map(drop)).unwrap();
}

async fn finish(database: &Database, ticket: i64, reviewed: Option<&str>) {
    database.hold(&address(), "job", MINUTE).await.unwrap().unwrap();
    let ending =
        JobEnding { reviewed: reviewed.map(str::to_owned), has_notice: false, again: None };
    database.release(&review(ticket), "job", Some(ending)).await.unwrap();
}

#[tokio::test]
async fn only_the_latest_job_stands_and_only_a_new_head_counts_as_a_push() {
    let (_folder, _, database) = open().await;
    assert_eq!(push(&database, "1", "a").await, EventOutcome::Queued);
    assert_eq!(push(&database, "2", "b").await, EventOutcome::Queued);
    assert_eq!(push(&database, "1", "a").await, EventOutcome::Redelivered);
    assert_eq!(push(&database, "3", "b").await, EventOutcome::Queued);
    database.admit("4", address(), Trigger::Commented).await.unwrap();
    assert_eq!(database.request_state(&review(2)).await.unwrap(), None);
    assert_eq!(database.request_state(&review(3)).await.unwrap().unwrap().pushes, 1);
    assert_eq!(database.unfinished_jobs().await.unwrap(), 2);
    finish(&database, 3, Some("b main")).await;
    assert_eq!(database.request_state(&review(3)).await.unwrap(), None);
}

#[tokio::test]
async fn a_label_matters_only_after_a_skip() {
    let (_folder, _, database) = open().await;
    let label = async |id| database.admit(id, address(), Trigger::Relabelled).await.unwrap();
    assert_eq!(label("1").await, EventOutcome::Needless);
    push(&database, "2", "a").await;
    finish(&database, 1, None).await;
    assert_eq!(label("3").await, EventOutcome::Queued);
    finish(&database, 2, Some("a main")).await;
    assert_eq!(label("4").await, EventOutcome::Needless);
}

#[tokio::test]
async fn a_hold_shuts_others_out_until_it_runs_out() {
    let (_folder, _, database) = open().await;
    push(&database, "1", "a").await;
    let holds = async |holder| database.hold(&address(), holder, MINUTE).await.unwrap().is_some();
    assert!(holds("first").await && holds("first").await && !holds("second").await);
    database.release(&review(1), "second", None).await.unwrap();
    assert!(!holds("second").await);
    run_sql(&database, "UPDATE junior_requests SET held_until = held_until - 61000").await;
    assert!(holds("second").await && !holds("first").await);
}

#[tokio::test]
async fn usage_counts_for_one_repository_and_one_day() {
    let (_folder, _, database) = open().await;
    run_sql(
        &database,
        "DROP VIEW junior_clock; CREATE VIEW junior_clock AS SELECT 86399000 AS now",
    )
    .await;
    for (repository, tokens) in [("a", 5), ("b", 100), ("a", 7)] {
        database.add_usage(repository, tokens).await.unwrap();
    }
    let today = database.usage_today("a").await.unwrap();
    assert_eq!((today.tokens, today.until_midnight), (12, Duration::from_secs(1)));
    run_sql(&database, "UPDATE junior_usage SET day = day - 1").await;
    assert_eq!(database.usage_today("a").await.unwrap().tokens, 0);
}

#[tokio::test]
async fn old_rows_are_forgotten_but_no_unfinished_job() {
    let (_folder, _, database) = open().await;
    push(&database, "1", "a").await;
    database.forget_old().await.unwrap();
    assert_eq!(push(&database, "1", "a").await, EventOutcome::Redelivered);
    let age =
        "UPDATE junior_deliveries SET received_at = 0; UPDATE junior_requests SET touched_at = 0";
    run_sql(&database, age).await;
    database.forget_old().await.unwrap();
    finish(&database, 1, Some("a main")).await;
    database.forget_old().await.unwrap();
    assert_eq!(push(&database, "1", "a").await, EventOutcome::Queued);
    assert_eq!(database.request_state(&review(1)).await.unwrap().unwrap().reviewed, None);
}

#[tokio::test]
async fn a_database_opens_again_unless_its_format_is_a_later_one() {
    let (_folder, location, database) = open().await;
    push(&database, "1", "a").await;
    assert_eq!(Database::open(&location).await.unwrap().unfinished_jobs().await.unwrap(), 1);
    run_sql(&database, "UPDATE junior_format SET version = 2").await;
    let failure = Database::open(&location).await.err().unwrap();
    assert_eq!(failure.message, "the database has format 2, and this junior knows only 1");
}

#[test]
fn a_job_of_format_1_is_read() {
    let stored = r#"{"address": {"forge": "gitea", "server": "https://forge", "project": "acme/shop",
        "number": 7}, "kind": "review", "ticket": 3, "head": null, "failures": 0}"#;
    assert_eq!(serde_json::from_str::<QueuedJob>(stored).unwrap(), review(3));
}
