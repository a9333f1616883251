//! Keeps a pull request's commit status in step with a run.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc;
use std::time::Duration;

use junior_base::{Cancel, Result};
use junior_forge::{CommitStatus, ReviewTally};
use junior_review::{Recommendation, Review};

use super::{PullRequest, with_hooks};
use crate::publish::is_flagged;
use crate::{Host, Job, Outcome, Output, Skip, Target};

/// The time limit for setting the commit status after a run is cancelled.
const LAST_WORD: Duration = Duration::from_secs(3);

/// Whether the pull request gets a commit status, and whether a failed call must be reflected in
/// the final one.
#[derive(Default)]
pub(super) struct StatusTracker {
    is_wanted: bool,
    has_failed_call: AtomicBool,
}

impl Job {
    /// Returns the pull request whose commit status this job updates, if any. A job that does not
    /// publish updates it only if the status flag was given, so that a project's setting cannot
    /// make every local review write to the forge.
    pub(crate) fn request_with_status(&self) -> Option<&PullRequest> {
        let settings = self.settings();
        let is_alone = is_flagged(settings, "output.status")
            && !is_flagged(settings, "output.publish")
            && matches!(self.target, Target::PullRequest);
        let is_wanted = settings.output.status && (settings.output.publish || is_alone);
        self.setup.pull_request().filter(|_| is_wanted && self.task.is_review())
    }
}

impl PullRequest {
    pub(crate) fn want_status(&mut self, is_wanted: bool) {
        self.status.is_wanted = is_wanted;
    }

    /// Runs `review` with the commit status set to pending, and sets it to failed on an error. The
    /// final status is set when publishing, or here if the job does not publish.
    pub(crate) fn track(
        &self,
        job: &Job,
        host: Host<'_>,
        review: impl FnOnce() -> Result<Option<Outcome>>,
    ) -> Result<Option<Outcome>> {
        let outcome = self.set_first_status(host).and_then(|()| {
            review().inspect_err(|_| self.set_failed_status("the run failed", host))
        })?;
        if let Some(Outcome { result: Output::Review(review), failures, .. }) = &outcome {
            self.status.has_failed_call.store(!failures.is_empty(), Ordering::Relaxed);
            if !job.settings().output.publish
                && let Err(failure) = self.set_last_status(review, ReviewTally::of(review), host)
            {
                return Ok(outcome.map(|mut outcome| {
                    outcome.failures.push(failure);
                    outcome
                }));
            }
        }
        Ok(outcome)
    }

    /// Sets the commit status to failed, with the reason `why`, which everyone who can see the
    /// commit can read. This is tried even after a cancellation, and an error is only a warning.
    pub fn set_failed_status(&self, why: &str, host: Host<'_>) {
        let set = |why, host: Host<'_>| {
            if let Err(failure) = self.set_status(&CommitStatus::failed(why), host) {
                host.warn(failure.message);
            }
        };
        if !host.cancel.is_cancelled() {
            return set(why, host);
        }
        let (cancel, (done, wait)) = (&Cancel::new(), mpsc::channel::<()>());
        std::thread::scope(|scope| {
            scope.spawn(move || {
                wait.recv_timeout(LAST_WORD).ok();
                cancel.cancel();
            });
            set("the run was stopped", Host { cancel, ..host });
            drop(done);
        });
    }

    /// Sets the commit status to skipped, unless these commits already have a review.
    pub(crate) fn set_skipped_status(&self, skip: &Skip, host: Host<'_>) -> Result<()> {
        let (head, base, target) = (&self.head, &self.base, &self.details.target_branch);
        if self.discussion.as_ref().is_ok_and(|it| it.has_review_of(head, base, target)) {
            return Ok(());
        }
        self.set_status(&CommitStatus::skipped(&skip.to_string()), host)
    }

    /// Sets the final commit status. A review with no coverage, such as one that a person wrote,
    /// can set a blocking status but not a passing one.
    pub(super) fn set_last_status(
        &self,
        review: &Review,
        tally: ReviewTally,
        host: Host<'_>,
    ) -> Result<()> {
        if review.coverage.is_none() && tally.verdict != Recommendation::RequestChanges {
            if self.status.is_wanted {
                host.note("the status is left as it is: this review does not say what was read");
            }
            return Ok(());
        }
        let has_failed_call = self.status.has_failed_call.load(Ordering::Relaxed);
        self.set_status(&CommitStatus::concluded(tally, has_failed_call), host)
    }

    /// Sets the commit status to pending. A permission error stops the run before a model is paid
    /// for, but a temporary outage is only a warning.
    fn set_first_status(&self, host: Host<'_>) -> Result<()> {
        let running = CommitStatus::running();
        match with_hooks(host, |hooks| self.connection.set_status(&self.head, &running, hooks)) {
            Err(error) if error.is_transient() => host.warn(error.failure.message),
            Err(error) if !self.is_read_only_job(&error) => return Err(error.failure),
            _ => {}
        }
        Ok(())
    }

    fn set_status(&self, status: &CommitStatus, host: Host<'_>) -> Result<()> {
        if !self.status.is_wanted {
            return Ok(());
        }
        match with_hooks(host, |hooks| self.connection.set_status(&self.head, status, hooks)) {
            Err(error) if self.is_read_only_job(&error) => {
                let hint = error.failure.hint.as_deref().unwrap_or_default();
                host.warn(format!("{}; {hint}", error.failure));
                Ok(())
            }
            other => Ok(other?),
        }
    }
}
