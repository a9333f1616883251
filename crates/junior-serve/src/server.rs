//! Starts the server, runs it, and stops it cleanly.

use std::sync::Arc;
use std::time::Duration;

use junior_base::{Cancel, Failure, Result, Scratch};
use junior_engine::Launch;
use metrics_exporter_prometheus::PrometheusHandle;
use tokio::net::TcpListener;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::watch;
use tokio::time::{sleep, timeout};

use crate::instance::Instance;
use crate::options::ServerOptions;
use crate::{http, queue, telemetry};

const HOUSEKEEPING: Duration = Duration::from_mins(1);
/// The time that each of the last steps of a stop may take.
const WIND_DOWN: Duration = Duration::from_secs(2);

/// Serves until `stop` is raised. Jobs that are not done by then stay in the queue.
pub fn serve(launch: Launch, options: ServerOptions, stop: &Cancel) -> Result<()> {
    Scratch::remove_abandoned(&launch.env);
    let runtime = runtime()?;
    let served = runtime.block_on(async {
        let instance = Arc::new(Instance::open(launch, options, stop.clone()).await?);
        let listener = listen(&instance.options.listen).await?;
        let metrics = telemetry::start(instance.settings.log_level)?;
        announce(&instance, &listener);

        let routes = http::routes(Arc::clone(&instance), metrics.clone());
        let http = axum::serve(listener, routes).with_graceful_shutdown(raised(stop.clone()));
        let http = tokio::spawn(http.into_future());
        let (stop_worker, worker_stop) = watch::channel(());
        let worker = tokio::spawn(queue::work(Arc::clone(&instance), worker_stop));
        tokio::spawn(keep_house(Arc::clone(&instance), metrics));

        raised(stop.clone()).await;
        tracing::info!("stopping");
        let all_idle = || instance.slots.acquire_many(instance.options.jobs);
        if timeout(instance.options.stop_timeout, all_idle()).await.is_err() {
            instance.halt.cancel();
            let _ = timeout(WIND_DOWN, all_idle()).await;
        }
        // Stop the worker last, because its heartbeat keeps other instances from taking its jobs.
        drop(stop_worker);
        let _ = timeout(WIND_DOWN, async { tokio::join!(worker, http) }).await;
        tracing::info!("stopped");
        Ok(())
    });
    runtime.shutdown_background();
    served
}

/// Builds the async runtime. Jobs have their own threads, so two are enough for the routes and the
/// queue.
pub(crate) fn runtime() -> Result<Runtime> {
    Builder::new_multi_thread().worker_threads(2).enable_all().build().map_err(|cause| {
        Failure::external(format!("cannot start the server: {cause}"))
            .hint("check this user's limits on open files, threads and memory")
    })
}

pub(crate) async fn listen(address: &str) -> Result<TcpListener> {
    // `8080` listens on loopback only, and `:8080` on every interface.
    let whole = match address.split_once(':') {
        None => format!("127.0.0.1:{address}"),
        Some(("", port)) => format!("0.0.0.0:{port}"),
        Some(_) => address.to_owned(),
    };
    TcpListener::bind(whole).await.map_err(|cause| {
        Failure::usage(format!("cannot listen on `{address}`: {cause}"))
            .hint("give `--listen` a host and a free port, such as `127.0.0.1:8080`")
    })
}

/// Waits until `flag` is raised. It polls, because a signal handler can only set a flag.
pub(crate) async fn raised(flag: Cancel) {
    while !flag.is_cancelled() {
        sleep(Duration::from_millis(50)).await;
    }
}

fn announce(instance: &Instance, listener: &TcpListener) {
    let address = listener.local_addr().map(|it| it.to_string()).unwrap_or_default();
    tracing::info!(address, version = env!("CARGO_PKG_VERSION"), "listening");
    for source in &instance.sources {
        let (route, server) = (format!("/hooks/{}", source.forge.slug()), &source.server);
        tracing::info!(route, server, "serving {}", source.forge.name());
    }
    for warning in instance.settings.choices.warnings() {
        tracing::warn!("{}", instance.mask(warning));
    }
    if instance.sources.is_empty() {
        tracing::warn!("no forge has a token, so all events are ignored; see `junior serve setup`");
    }
    if instance.options.repositories.is_empty() {
        tracing::warn!("`JUNIOR_REPOSITORIES` is not set, so all events are ignored");
    }
}

async fn keep_house(instance: Arc<Instance>, metrics: PrometheusHandle) {
    loop {
        metrics.run_upkeep();
        if let Err(failure) = instance.database.forget_old().await {
            tracing::warn!(cause = instance.mask(&failure.message), "cannot delete old rows");
        }
        sleep(HOUSEKEEPING).await;
    }
}
