//! The routes: `/hooks/FORGE`, `/healthz` and `/metrics`.

use std::sync::Arc;
use std::time::{Duration, Instant};

use axum::Router;
use axum::body::{Body, HttpBody};
use axum::extract::{Path, State};
use axum::http::{HeaderMap, StatusCode, header};
use axum::response::IntoResponse;
use axum::routing::{get, post};
use futures_util::StreamExt;
use junior_forge::{ForgeKind, WebhookDelivery};
use metrics::{counter, gauge, histogram};
use metrics_exporter_prometheus::PrometheusHandle;

use crate::database::EventOutcome;
use crate::instance::Instance;

/// The largest body that is accepted. A pull request event is usually tens of kilobytes.
const MAX_BODY_BYTES: u64 = 4 << 20;
/// The time allowed for reading a body. No forge waits longer than this for a response.
const BODY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) fn routes(instance: Arc<Instance>, metrics: PrometheusHandle) -> Router {
    Router::new()
        .route("/hooks/{forge}", post(hook))
        .route("/hooks/{forge}/", post(hook))
        .route("/healthz", get(health))
        .route("/metrics", get(move |State(instance)| report(instance, metrics)))
        .with_state(instance)
}

/// The answer to a delivery. Forges show its text in their list of deliveries.
struct HookAnswer {
    status: StatusCode,
    /// A word for the log and the metrics.
    outcome: &'static str,
    text: String,
}

impl HookAnswer {
    fn new(status: StatusCode, outcome: &'static str, text: impl Into<String>) -> Self {
        Self { status, outcome, text: text.into() }
    }

    /// A 200 response for an unwanted event. It is not an error, because forges disable a webhook
    /// that keeps failing.
    fn ignored(outcome: &'static str, why: &str) -> Self {
        Self::new(StatusCode::OK, outcome, format!("ignored: {why}"))
    }
}

async fn hook(
    State(instance): State<Arc<Instance>>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Body,
) -> (StatusCode, String) {
    let started = Instant::now();
    let body = read_body(body).await;
    let Some(forge) = ForgeKind::of_slug(&name) else {
        let names = ForgeKind::ALL.map(ForgeKind::slug).join(", ");
        return (StatusCode::NOT_FOUND, format!("the forges are {names}\n"));
    };
    let answer = match body {
        // Use a separate task, so that a sender that disconnects cannot interrupt a transaction.
        Ok(body) => tokio::spawn(receive(Arc::clone(&instance), forge, headers, body)).await,
        Err(refusal) => Ok(refusal),
    };
    let HookAnswer { status, outcome, text } = answer.unwrap_or_else(|_| {
        HookAnswer::new(StatusCode::INTERNAL_SERVER_ERROR, "failed", "junior panicked")
    });
    let (forge, text) = (forge.slug(), instance.mask(&text));
    match outcome {
        "ignored" => tracing::debug!(forge, outcome, "{text}"),
        "queued" | "redelivered" => tracing::info!(forge, outcome, "{text}"),
        _ => tracing::warn!(forge, outcome, "{text}"),
    }
    counter!("junior_webhooks_total", "forge" => forge, "outcome" => outcome).increment(1);
    histogram!("junior_webhook_seconds").record(started.elapsed());
    (status, text + "\n")
}

async fn receive(
    instance: Arc<Instance>,
    forge: ForgeKind,
    headers: HeaderMap,
    body: Vec<u8>,
) -> HookAnswer {
    let headers = headers.iter().filter_map(|(name, it)| Some((name.as_str(), it.to_str().ok()?)));
    let delivery = WebhookDelivery { headers: &headers.collect::<Vec<_>>(), body: &body };
    if !forge.is_authentic(delivery, &instance.options.secret) {
        let text = "the signature is missing, or is not made with `JUNIOR_WEBHOOK_SECRET`";
        return HookAnswer::new(StatusCode::UNAUTHORIZED, "unauthorized", text);
    }
    let Some(source) = instance.source(forge) else {
        let why = format!("this server has no address or no token for {}", forge.name());
        return HookAnswer::ignored("not_served", &why);
    };
    let (address, trigger) = match source.event(delivery) {
        Ok(Some(event)) => event,
        Ok(None) => return HookAnswer::ignored("ignored", "this event asks for no work"),
        Err(failure) => {
            return HookAnswer::new(StatusCode::BAD_REQUEST, "invalid", failure.message);
        }
    };
    let name = address.to_string();
    if !instance.serves(&address) {
        let why = format!("`JUNIOR_REPOSITORIES` does not allow `{}`", address.project);
        return HookAnswer::ignored("not_served", &why);
    }
    match instance.database.admit(&forge.delivery_id(delivery), address, trigger).await {
        Ok(EventOutcome::Queued) => {
            HookAnswer::new(StatusCode::ACCEPTED, "queued", format!("queued a job for {name}"))
        }
        Ok(EventOutcome::Redelivered) => {
            HookAnswer::ignored("redelivered", "it was delivered before")
        }
        Ok(EventOutcome::Needless) => HookAnswer::ignored("ignored", "the code has not changed"),
        Err(failure) => {
            tracing::error!(cause = instance.mask(&failure.message), "cannot store an event");
            let text = format!("the event for {name} is not stored; deliver it again");
            HookAnswer::new(StatusCode::SERVICE_UNAVAILABLE, "failed", text)
        }
    }
}

async fn read_body(body: Body) -> Result<Vec<u8>, HookAnswer> {
    let is_too_large = |count: u64| count > MAX_BODY_BYTES;
    let announced = body.size_hint().lower();
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let read = async {
        while !is_too_large(announced.max(bytes.len() as u64)) {
            let Some(chunk) = chunks.next().await else { return Ok(true) };
            bytes.extend_from_slice(&chunk?);
        }
        Ok::<bool, axum::Error>(false)
    };
    let refusal = |status, text: &str| Err(HookAnswer::new(status, "invalid", text));
    match tokio::time::timeout(BODY_TIMEOUT, read).await {
        Ok(Ok(true)) => Ok(bytes),
        Ok(Ok(false)) => {
            // Read and discard the rest, or the sender would get a broken connection and no
            // response.
            tokio::spawn(tokio::time::timeout(BODY_TIMEOUT, chunks.all(async |it| it.is_ok())));
            let text = format!("the body is over {} MiB", MAX_BODY_BYTES >> 20);
            refusal(StatusCode::PAYLOAD_TOO_LARGE, &text)
        }
        Ok(Err(_)) => refusal(StatusCode::BAD_REQUEST, "the body is cut short"),
        Err(_) => refusal(StatusCode::REQUEST_TIMEOUT, "the body did not arrive in time"),
    }
}

async fn health(State(instance): State<Arc<Instance>>) -> (StatusCode, &'static str) {
    match instance.database.ping().await {
        Ok(()) => (StatusCode::OK, "ok\n"),
        Err(_) => (StatusCode::SERVICE_UNAVAILABLE, "the database does not answer\n"),
    }
}

async fn report(instance: Arc<Instance>, metrics: PrometheusHandle) -> impl IntoResponse {
    let running = instance.options.jobs as usize - instance.slots.available_permits();
    gauge!("junior_jobs_running").set(running as f64);
    let unfinished = instance.database.unfinished_jobs().await;
    gauge!("junior_jobs_unfinished").set(unfinished.map_or(f64::NAN, |count| count as f64));
    ([(header::CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")], metrics.render())
}
