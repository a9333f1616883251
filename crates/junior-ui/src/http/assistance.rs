//! The routes for questions, the model's fixes and the team's dismissals.

use std::sync::Arc;

use axum::Router;
use axum::extract::{Path, State};
use axum::response::Response;
use axum::routing::{post, put};
use serde::Deserialize;

use super::api::{Body, Shared};
use super::reply::answer;
use crate::app::App;
use crate::runs::Order;

pub(super) fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/questions/{id}", post(ask))
        .route("/proposals/{key}", post(propose))
        .route("/proposals/{key}/applied", put(apply))
        .route("/proposals/{key}/discarded", put(discard))
        .route("/tasks/{name}/cancel", post(cancel))
        .route("/dismissals/{key}", post(remember))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct QuestionBody {
    question: String,
    order: Option<Order>,
}

async fn ask(State(app): Shared, Path(id): Path<String>, body: Body<QuestionBody>) -> Response {
    answer(app, move |app| {
        let QuestionBody { question, order } = body?.0;
        Ok(app.ask(&id, &question, order.as_ref())?)
    })
    .await
}

/// The request for a fix. It has no field for the check command, because no request may choose
/// that.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ProposalBody {
    order: Option<Order>,
}

async fn propose(
    State(app): Shared,
    Path(key): Path<String>,
    body: Body<ProposalBody>,
) -> Response {
    answer(app, move |app| Ok(app.propose_fix(&key, body?.order.as_ref())?)).await
}

async fn apply(State(app): Shared, Path(key): Path<String>, applied: Body<bool>) -> Response {
    answer(app, move |app| Ok(app.apply_proposal(&key, applied?.0)?)).await
}

async fn discard(State(app): Shared, Path(key): Path<String>, discarded: Body<bool>) -> Response {
    answer(app, move |app| Ok(app.discard_proposal(&key, discarded?.0)?)).await
}

async fn cancel(State(app): Shared, Path(name): Path<String>) -> Response {
    answer(app, move |app| {
        app.assistant.tasks.cancel(&name, &app.signal);
        Ok(())
    })
    .await
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct DismissalBody {
    reason: String,
}

async fn remember(
    State(app): Shared,
    Path(key): Path<String>,
    body: Body<DismissalBody>,
) -> Response {
    answer(app, move |app| Ok(app.remember(&key, &body?.reason)?)).await
}
