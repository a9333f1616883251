//! Runs one job through the engine, and then decides whether to retry it or report its failure.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use junior_base::{Failure, Result};
use junior_engine::conversation::{self, respond};
use junior_engine::{Attempt, Host, Job, Launch, Services, SkipDefaults, run_unless_skipped};
use junior_forge::{Address, PullRequestState};
use tokio::runtime::Handle;
use tracing::Span;

use crate::budget::DailyBudget;
use crate::database::{JobEnding, JobKind, QueuedJob, RequestState};
use crate::dispatch::JobControl;
use crate::instance::Instance;
use crate::notice::Notice;
use crate::telemetry::{self, LoggingFrontend};

/// After this many failures, the failure is reported on the job's pull request.
const TRIES: u32 = 3;
/// The limit on tries if the failure cannot be reported either, which suggests that the forge is
/// down.
const TRIES_UNREPORTED: u32 = 10;
const MAX_RETRY_DELAY: Duration = Duration::from_hours(1);
/// The limit on starts of a job that never ends. Such a job may be what is crashing the server.
const MAX_STARTS: usize = 15;
const SKIPPED_BY_DEFAULT: SkipDefaults = SkipDefaults { drafts: true, bots: true };

/// A job that is running, and has the exclusive hold on its pull request.
pub(crate) struct RunningJob {
    pub instance: Arc<Instance>,
    pub job: QueuedJob,
    pub state: RequestState,
    /// How often the queue has handed it out.
    pub starts: usize,
    pub control: Arc<JobControl>,
    pub runtime: Handle,
    pub span: Span,
}

/// The result of a job that succeeded.
struct FinishedWork {
    /// A word for the log and the metrics.
    outcome: &'static str,
    /// The new value of [`RequestState::reviewed`].
    reviewed: Option<String>,
    /// Whether the forge's API showed a different head than the event named. The API may lag behind
    /// the webhooks, so the job is run again later.
    saw_other_head: bool,
}

/// Adds reactions to the commands on a pull request that another job is busy with, so that their
/// authors know at once that junior has seen them. A failure is only logged.
pub(crate) fn acknowledge(instance: &Instance, address: &Address) {
    let span = tracing::error_span!("acknowledge", request = address.url());
    let log = LoggingFrontend { instance, span: &span };
    let host = Host { frontend: &log, cancel: &instance.stopping };
    let react = || {
        let mut launch = instance.launch_for(address, host.cancel)?;
        let mirror = instance.mirrors.borrow(address)?;
        if let Some(mirror) = &mirror {
            launch.overrides.set("context.mirror_dir", &mirror.folder.to_string_lossy())?;
        }
        conversation::acknowledge(&launch, &Services::new(host))
    };
    if instance.serves(address)
        && let Err(failure) = react()
    {
        host.warn(format!("cannot acknowledge the comments: {failure}"));
    }
}

impl RunningJob {
    pub(crate) fn finish(self) -> JobEnding {
        let (_entered, started) = (self.span.enter(), Instant::now());
        tracing::info!(attempt = self.job.failures + 1, "job started");
        let log = LoggingFrontend { instance: &self.instance, span: &self.span };
        let host = Host { frontend: &log, cancel: &self.control.cancel };
        let budget = DailyBudget::new(&self.instance, &self.job.address, &self.runtime);
        let services = Services { host, models: &budget };
        let done = catch_unwind(AssertUnwindSafe(|| self.work(&services))).unwrap_or_else(|_| {
            Err(Failure::external("junior panicked").hint("report this, with the server's log"))
        });
        let (outcome, ending) = match (done, budget.wait()) {
            (Ok(finished), _) => (finished.outcome, self.after_success(finished, host)),
            (Err(_), _) if host.cancel.is_cancelled() => {
                ("stopped", self.again(self.job.clone(), Duration::ZERO))
            }
            (Err(_), Some(wait)) => {
                let has_notice = self.post(&Notice::OverBudget, host) || self.state.has_notice;
                ("over_budget", JobEnding { has_notice, ..self.again(self.job.clone(), wait) })
            }
            (Err(failure), None) => self.after_failure(&failure, host),
        };
        if let Err(cause) = self.instance.mirrors.trim() {
            tracing::warn!(%cause, "cannot hold the mirrors to their size");
        }
        telemetry::end_job(self.job.kind, outcome, started.elapsed(), budget.tokens());
        ending
    }

    fn work(&self, services: &Services<'_>) -> Result<FinishedWork> {
        let (instance, address) = (&self.instance, &self.job.address);
        if !instance.serves(address) {
            return Ok(self.unchanged("not_served"));
        }
        if self.starts > MAX_STARTS {
            return Err(Failure::external("the server stopped each time that it ran this job"));
        }
        let mut launch = instance.launch_for(address, services.host.cancel)?;
        // The last tries do not use the mirror, in case the mirror is the cause of the failures.
        let uses_mirror = self.job.failures + 1 < TRIES;
        let mirror = if uses_mirror { instance.mirrors.borrow(address)? } else { None };
        if let Some(mirror) = &mirror {
            launch.overrides.set("context.mirror_dir", &mirror.folder.to_string_lossy())?;
        }
        match self.job.kind {
            JobKind::Review => self.review(&launch, services),
            JobKind::Respond => self.respond(&launch, services),
        }
    }

    fn review(&self, launch: &Launch, services: &Services<'_>) -> Result<FinishedWork> {
        let host = services.host;
        // Cache every call, so that a stopped or retried job does not pay for finished calls again.
        let job = Job { caches_every_call: true, ..Job::resolve(launch, host)? };
        let details = job.setup.require_pull_request()?.details();
        let revision = format!("{} {}", details.head, details.target_branch);
        let finished = |outcome, reviewed| {
            let named = self.job.head.as_ref();
            let saw_other_head = named.is_some_and(|head| !details.head.starts_with(head));
            Ok(FinishedWork { outcome, reviewed, saw_other_head })
        };
        if details.state != PullRequestState::Open {
            return finished("closed", None);
        }
        if self.state.reviewed.as_ref() == Some(&revision) {
            return finished("unchanged", Some(revision));
        }
        job.setup.ensure_publishable(host)?;
        let outcome = match run_unless_skipped(&job, services, SKIPPED_BY_DEFAULT)? {
            Attempt::Ran(outcome) => outcome,
            Attempt::Skipped(_) | Attempt::NoChange => return finished("skipped", None),
        };
        self.control.is_publishing.store(true, Ordering::SeqCst);
        job.setup.publish(&outcome.result, &outcome.record, host)?;
        // If some calls failed, the partial review is now posted, and a retry reads the rest.
        outcome.failures.first().cloned().map_or_else(|| finished("done", Some(revision)), Err)
    }

    fn respond(&self, launch: &Launch, services: &Services<'_>) -> Result<FinishedWork> {
        let report = respond(launch, services)?;
        let outcome = if report.replies.is_empty() { "unchanged" } else { "done" };
        // Comments whose reply failed are still unanswered, so a retry answers only those.
        report.failures.into_iter().next().map_or_else(|| Ok(self.unchanged(outcome)), Err)
    }

    fn unchanged(&self, outcome: &'static str) -> FinishedWork {
        FinishedWork { outcome, reviewed: self.state.reviewed.clone(), saw_other_head: false }
    }

    fn after_success(&self, finished: FinishedWork, host: Host<'_>) -> JobEnding {
        let ends_notice = self.state.has_notice
            && finished.outcome == "done"
            && self.post(&Notice::Resolved, host);
        let look_again = QueuedJob { head: None, failures: 0, ..self.job.clone() };
        JobEnding {
            reviewed: finished.reviewed,
            has_notice: self.state.has_notice && !ends_notice,
            again: finished.saw_other_head.then(|| (look_again, self.retry_delay(1))),
        }
    }

    fn after_failure(&self, failure: &Failure, host: Host<'_>) -> (&'static str, JobEnding) {
        let failures = self.job.failures + 1;
        let hint = failure.hint.as_deref().map(|hint| self.instance.mask(hint));
        tracing::error!(cause = self.instance.mask(&failure.message), hint, "job failed");
        let retry =
            self.again(QueuedJob { failures, ..self.job.clone() }, self.retry_delay(failures));
        if failures >= TRIES && self.post(&Notice::Failed { failure, failures }, host) {
            ("failed", JobEnding { has_notice: true, again: None, ..retry })
        } else if failures >= TRIES_UNREPORTED {
            ("failed", JobEnding { again: None, ..retry })
        } else {
            ("retried", retry)
        }
    }

    fn again(&self, job: QueuedJob, delay: Duration) -> JobEnding {
        // Forget the last reviewed revision: an unfinished review may have left a status or only
        // some of its comments.
        let reviewed = self.state.reviewed.clone().filter(|_| job.kind != JobKind::Review);
        JobEnding { reviewed, has_notice: self.state.has_notice, again: Some((job, delay)) }
    }

    /// The delay before a retry. Each delay is four times the previous one, up to a maximum.
    fn retry_delay(&self, failures: u32) -> Duration {
        let factor = 4_u32.saturating_pow(failures - 1);
        self.instance.options.retry_delay.saturating_mul(factor).min(MAX_RETRY_DELAY)
    }

    /// Posts a notice, and returns whether that worked. A failure is only logged.
    fn post(&self, notice: &Notice<'_>, host: Host<'_>) -> bool {
        let posted = notice.post(&self.instance, &self.job, host);
        if let Err(failure) = &posted {
            host.warn(format!("cannot post a notice: {failure}"));
        }
        posted.is_ok()
    }
}
