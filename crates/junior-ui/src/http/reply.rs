//! HTTP responses: a JSON result, or an error with a message and a hint.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::{JsonRejection, QueryRejection};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use junior_base::{Failure, FailureKind};
use serde::Serialize;

use crate::app::{App, Problem};

/// An error response: its status, and the message and hint in its body.
pub(super) struct Refusal(StatusCode, Problem);

/// Does the work on a thread that may block, and answers with its result.
pub(super) async fn answer<T: Serialize>(
    app: Arc<App>,
    work: impl FnOnce(&App) -> Result<T, Refusal> + Send + 'static,
) -> Response {
    let done = tokio::task::spawn_blocking(move || work(&app).map(Json).into_response()).await;
    done.unwrap_or_else(|_| {
        let refusal = Refusal::new(StatusCode::INTERNAL_SERVER_ERROR, "junior itself failed");
        refusal.hint("its terminal says where; please report it").into_response()
    })
}

impl Refusal {
    pub(super) fn new(status: StatusCode, message: impl Into<String>) -> Self {
        Self(status, Problem { message: message.into(), hint: None })
    }

    pub(super) fn hint(mut self, hint: &str) -> Self {
        self.1.hint = Some(hint.to_owned());
        self
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        (self.0, Json(self.1)).into_response()
    }
}

impl From<Failure> for Refusal {
    fn from(failure: Failure) -> Self {
        let status = match failure.kind {
            FailureKind::Usage => StatusCode::BAD_REQUEST,
            FailureKind::External => StatusCode::INTERNAL_SERVER_ERROR,
            FailureKind::Cancelled | FailureKind::Waiting => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self(status, failure.into())
    }
}

impl From<JsonRejection> for Refusal {
    fn from(rejection: JsonRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}

impl From<QueryRejection> for Refusal {
    fn from(rejection: QueryRejection) -> Self {
        Self::new(rejection.status(), rejection.body_text())
    }
}
