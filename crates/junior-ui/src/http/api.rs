//! The JSON API. `docs/review-page-api.md` describes it.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::extract::{Path, Query, State};
use axum::http::StatusCode;
use axum::response::sse::{Event, KeepAlive, Sse};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post, put};
use axum::{Json, Router};
use junior_base::Failure;
use junior_change::{Repository, Side};
use serde::Deserialize;
use serde_json::json;

use super::reply::{Refusal, answer};
use crate::app::{App, Choice, Verdict};
use crate::draft::Patch;
use crate::preferences::{self, Preferences};
use crate::runs::{self, Order};
use crate::view::View;

/// The shortest time between two events to a tab, however fast a job reports progress.
const EVENT_GAP: Duration = Duration::from_millis(60);

pub(super) type Shared = State<Arc<App>>;
pub(super) type Body<T> = Result<Json<T>, JsonRejection>;
type Asked<T> = Result<Query<T>, QueryRejection>;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/events", get(events))
        .route("/change", get(change).put(choose))
        .route("/change/refresh", post(refresh))
        .route("/change/check", post(check))
        .route("/branches", get(branches))
        .route("/patches", get(patches))
        .route("/file", get(file))
        .route("/harnesses", get(harnesses))
        .route("/runs", get(list_runs).post(start))
        .route("/runs/{id}/cancel", post(cancel))
        .route("/runs/{id}/retry", post(retry))
        .route("/runs/{id}/shown", put(show))
        .route("/runs/{id}/log", get(log))
        .route("/runs/{id}/calls", get(calls))
        .route("/results", get(results))
        .route("/fixes/{key}", put(apply_fix).delete(undo_fix))
        .route("/draft", get(draft).patch(edit_draft))
        .route("/preferences", get(read_preferences).patch(change_preferences))
        .route("/feedback", get(feedback))
        .route("/markdown", post(markdown))
        .route("/finish", post(finish))
        .route("/post", post(publish))
        .merge(super::assistance::routes())
}

async fn events(State(app): Shared) -> impl IntoResponse {
    let mut changes = app.signal.subscribe();
    changes.mark_changed();
    let stream =
        futures_util::stream::unfold(Some((app, changes, Duration::ZERO)), async |state| {
            let (app, mut changes, gap) = state?;
            tokio::time::sleep(gap).await;
            changes.changed().await.ok()?;
            let is_last = app.is_over();
            let event = Event::default().event("progress").json_data(app.progress());
            Some((event, (!is_last).then_some((app, changes, EVENT_GAP))))
        });
    Sse::new(stream).keep_alive(KeepAlive::default())
}

async fn change(State(app): Shared) -> Response {
    answer(app, |app| Ok(app.view().listing())).await
}

async fn choose(State(app): Shared, choice: Body<Choice>) -> Response {
    answer(app, |app| Ok(app.choose(choice?.0)?)).await
}

async fn refresh(State(app): Shared) -> Response {
    answer(app, |app| Ok(app.refresh()?)).await
}

async fn check(State(app): Shared) -> Response {
    answer(app, |app| Ok(json!({"again_in_ms": app.check().as_millis()}))).await
}

async fn branches(State(app): Shared) -> Response {
    answer(app, |app| {
        let view = app.view();
        Ok(view
            .session
            .setup()
            .checkout()
            .map(Repository::branches)
            .transpose()?
            .unwrap_or_default())
    })
    .await
}

/// The current view, or a conflict error if its id is not the one that the tab asked for.
fn view_named(app: &App, id: u64) -> Result<Arc<View>, Refusal> {
    let replaced = || Refusal::new(StatusCode::CONFLICT, "another diff is shown by now");
    Some(app.view()).filter(|view| view.id == id).ok_or_else(replaced)
}

#[derive(Deserialize)]
struct PatchesQuery {
    change: u64,
    files: String,
}

async fn patches(State(app): Shared, query: Asked<PatchesQuery>) -> Response {
    answer(app, |app| {
        let PatchesQuery { change, files } = query?.0;
        let files: Result<Vec<usize>, _> = files.split(',').map(str::parse).collect();
        let files = files.map_err(|_| Failure::usage("`files` is numbers with commas between"))?;
        Ok(view_named(app, change)?.patches(&files)?)
    })
    .await
}

#[derive(Deserialize)]
struct FileQuery {
    change: u64,
    side: Side,
    path: String,
}

async fn file(State(app): Shared, query: Asked<FileQuery>) -> Response {
    answer(app, |app| {
        let FileQuery { change, side, path } = query?.0;
        Ok(view_named(app, change)?.file(side, &path)?.to_string())
    })
    .await
}

async fn harnesses(State(app): Shared) -> Response {
    answer(app, |app| Ok(runs::offers(&app.view(), &app.cancel))).await
}

async fn list_runs(State(app): Shared) -> Response {
    answer(app, |app| Ok(app.runs.summaries(&app.view()))).await
}

async fn start(State(app): Shared, order: Body<Order>) -> Response {
    answer(app, |app| Ok(json!({"id": app.start(&order?.0)?}))).await
}

async fn cancel(State(app): Shared, Path(id): Path<String>) -> Response {
    answer(app, move |app| {
        app.runs.find(&id)?.cancel.iter().for_each(junior_base::Cancel::cancel);
        Ok(())
    })
    .await
}

async fn retry(State(app): Shared, Path(id): Path<String>) -> Response {
    answer(app, move |app| Ok(json!({"id": app.retry(&id)?}))).await
}

async fn show(State(app): Shared, Path(id): Path<String>, shown: Body<bool>) -> Response {
    answer(app, move |app| Ok(app.show_run(&id, shown?.0)?)).await
}

#[derive(Deserialize)]
struct LogQuery {
    #[serde(default)]
    from: usize,
}

async fn log(State(app): Shared, Path(id): Path<String>, query: Asked<LogQuery>) -> Response {
    answer(app, move |app| Ok(app.runs.find(&id)?.log_from(query?.from))).await
}

async fn calls(State(app): Shared, Path(id): Path<String>) -> Response {
    answer(app, move |app| Ok(app.runs.find(&id)?.calls())).await
}

async fn results(State(app): Shared) -> Response {
    answer(app, |app| Ok(app.assisted_results()?)).await
}

async fn apply_fix(State(app): Shared, Path(key): Path<String>) -> Response {
    answer(app, move |app| Ok(app.apply_fix(&key)?)).await
}

async fn undo_fix(State(app): Shared, Path(key): Path<String>) -> Response {
    answer(app, move |app| Ok(app.undo_fix(&key)?)).await
}

async fn draft(State(app): Shared) -> Response {
    answer(app, |app| Ok(app.draft()?)).await
}

async fn edit_draft(State(app): Shared, patch: Body<Patch>) -> Response {
    answer(app, |app| Ok(app.edit_draft(patch?.0)?)).await
}

async fn read_preferences(State(app): Shared) -> Response {
    answer(app, |app| Ok(preferences::read(&app.folder))).await
}

async fn change_preferences(State(app): Shared, changed: Body<Preferences>) -> Response {
    answer(app, |app| Ok(app.change_preferences(changed?.0)?)).await
}

#[derive(Deserialize)]
struct Scope {
    /// Whether to include the findings that were neither kept nor dismissed.
    undecided: bool,
    /// The digest of the preview that the user has seen.
    digest: Option<String>,
}

impl Scope {
    fn check(&self, app: &App) -> Result<(), Refusal> {
        match &self.digest {
            Some(digest) if !app.is_as_previewed(digest, self.undecided)? => {
                let why = "the files or the notes have changed since you saw the feedback";
                Err(Refusal::new(StatusCode::CONFLICT, why)
                    .hint("nothing was sent; read it over, and send it again"))
            }
            _ => Ok(()),
        }
    }
}

async fn feedback(State(app): Shared, scope: Asked<Scope>) -> Response {
    answer(app, |app| Ok(app.preview(scope?.undecided)?)).await
}

async fn markdown(State(app): Shared, keys: Body<HashSet<String>>) -> Response {
    answer(app, |app| Ok(app.markdown(&keys?.0)?)).await
}

#[derive(Deserialize)]
struct Finish {
    ending: Verdict,
    #[serde(flatten)]
    scope: Scope,
}

async fn finish(State(app): Shared, body: Body<Finish>) -> Response {
    answer(app, |app| {
        let Finish { ending, scope } = body?.0;
        scope.check(app)?;
        Ok(app.finish(ending, scope.undecided)?)
    })
    .await
}

async fn publish(State(app): Shared, scope: Body<Scope>) -> Response {
    answer(app, |app| {
        let scope = scope?.0;
        scope.check(app)?;
        Ok(app.post(scope.undecided)?)
    })
    .await
}
