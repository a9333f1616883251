//! The log, which is a line of JSON for each event, and Prometheus's metrics.

use std::time::Duration;

use junior_base::{Failure, Result};
use junior_engine::{Event, Frontend};
use junior_harness::Activity;
use junior_settings::LogLevel;
use metrics::{counter, describe_counter, describe_gauge, describe_histogram, histogram};
use metrics_exporter_prometheus::{PrometheusBuilder, PrometheusHandle};
use tracing::{Level, Span};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::SubscriberExt;

use crate::database::JobKind;
use crate::instance::Instance;

/// The histograms' buckets, in seconds. They range from a webhook's response to a long review.
const BUCKETS: [f64; 12] = [0.005, 0.01, 0.025, 0.05, 0.25, 1., 5., 15., 60., 180., 600., 1800.];

/// Starts the log on stderr, and the metrics. It can be called only once in a process.
pub(crate) fn start(level: LogLevel) -> Result<PrometheusHandle> {
    let level = match level {
        LogLevel::Debug => Level::DEBUG,
        LogLevel::Info => Level::INFO,
        LogLevel::Warning => Level::WARN,
        LogLevel::Error => Level::ERROR,
    };
    let lines = tracing_subscriber::fmt::layer().json().flatten_event(true).with_target(false);
    // The libraries' own messages are left out, because nothing masks them.
    let log = tracing_subscriber::registry()
        .with(Targets::new().with_target(env!("CARGO_CRATE_NAME"), level))
        .with(lines.with_span_list(false).log_internal_errors(false).with_writer(std::io::stderr));
    let unusable = |cause: String| Failure::external(format!("cannot start the server: {cause}"));
    tracing::subscriber::set_global_default(log).map_err(|cause| unusable(cause.to_string()))?;
    let recorder = PrometheusBuilder::new().set_buckets(&BUCKETS);
    let handle = recorder.and_then(PrometheusBuilder::install_recorder);
    let handle = handle.map_err(|cause| unusable(cause.to_string()))?;

    describe_counter!("junior_webhooks_total", "Deliveries, by forge and by what became of them");
    describe_histogram!("junior_webhook_seconds", "The time to answer a delivery");
    describe_counter!("junior_jobs_total", "Jobs, by kind and by how they ended");
    describe_histogram!("junior_job_seconds", "The time that a job ran");
    describe_counter!("junior_tokens_total", "The tokens of all model calls");
    describe_gauge!("junior_jobs_running", "The jobs that this instance is running");
    describe_gauge!("junior_jobs_unfinished", "The jobs that wait or run, on all instances");
    describe_gauge!("junior_mirror_bytes", "The size of this instance's mirrors");
    Ok(handle)
}

pub(crate) fn count_job(kind: JobKind, outcome: &'static str) {
    counter!("junior_jobs_total", "kind" => kind.name(), "outcome" => outcome).increment(1);
}

pub(crate) fn end_job(kind: JobKind, outcome: &'static str, time: Duration, tokens: u64) {
    count_job(kind, outcome);
    histogram!("junior_job_seconds", "kind" => kind.name()).record(time);
    counter!("junior_tokens_total").increment(tokens);
    tracing::info!(outcome, seconds = time.as_secs_f64(), tokens, "job ended");
}

/// The front end of a server job. It writes the engine's events to the log, with secrets masked.
pub(crate) struct LoggingFrontend<'a> {
    pub instance: &'a Instance,
    pub span: &'a Span,
}

impl Frontend for LoggingFrontend<'_> {
    fn event(&self, event: Event) {
        // Enter the job's span here, because the engine also sends events from its own threads.
        let _entered = self.span.enter();
        match event {
            Event::Warning(text) | Event::Activity(Activity::Warning(text)) => {
                tracing::warn!("{}", self.instance.mask(&text));
            }
            Event::Note(text) => tracing::info!("{}", self.instance.mask(&text)),
            Event::Step(text) | Event::Detail(text) => {
                tracing::debug!("{}", self.instance.mask(&text));
            }
            Event::Activity(_) | Event::Calls { .. } => {}
        }
    }
}
