//! The HTTP layer: access control, the routes and shutdown.

mod api;
mod assets;
mod assistance;
mod gate;
mod reply;

use std::sync::Arc;
use std::time::Duration;

use axum::extract::DefaultBodyLimit;
use axum::http::StatusCode;
use axum::{Router, middleware};
use junior_base::{Failure, Result};

use crate::app::App;
pub(crate) use gate::Gate;
use reply::Refusal;

const MAX_BODY_BYTES: usize = 8_000_000;
/// How often the stop flag is polled. A signal handler can only set a flag.
const POLL: Duration = Duration::from_millis(50);
/// How long responses in progress get to finish once the review is over.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) fn serve(listener: std::net::TcpListener, gate: Gate, app: &Arc<App>) -> Result<()> {
    let failed = |error| Failure::external(format!("the page's server failed: {error}"));
    let root = gate.root();
    let router = Router::new()
        .nest(&format!("{root}api"), api::routes())
        .merge(assets::routes(&root))
        .fallback(async || Refusal::new(StatusCode::NOT_FOUND, "there is no such page"))
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .layer(middleware::from_fn_with_state(Arc::new(gate), gate::guard))
        .with_state(Arc::clone(app));

    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(failed)?;
    let served = runtime.block_on(async {
        let listener = tokio::net::TcpListener::from_std(listener)?;
        let serving =
            axum::serve(listener, router).with_graceful_shutdown(until_over(Arc::clone(app)));
        tokio::select! {
            served = serving => served,
            () = async {
                until_over(Arc::clone(app)).await;
                tokio::time::sleep(GRACE).await;
            } => Ok(()),
        }
    });
    runtime.shutdown_timeout(GRACE);
    served.map_err(failed)
}

async fn until_over(app: Arc<App>) {
    while !app.is_over() {
        tokio::time::sleep(POLL).await;
    }
    // Wakes the streams of events, so that they end.
    app.signal.progress();
}
