//! Recomputes the verdict after a dismissal. It runs an incremental review of the last reviewed
//! commit without any model calls, and publishes that like any other review.

use std::sync::Arc;

use junior_base::Result;
use junior_forge::LastReview;
use junior_review::{NotReviewed, Omission};

use super::Responder;
use crate::collect::gather;
use crate::harnesses::Purpose;
use crate::{Delivery, Job, JobOptions, Output, Plan, Runbook, Setup, pull_request};

impl Responder<'_> {
    /// Republishes the summary if a dismissal has made it outdated. This also covers an earlier run
    /// that was stopped after replying but before updating the summary.
    pub(super) fn update_verdict(&mut self) -> Result<()> {
        let (request, host) = (self.request()?, self.services.host);
        let outdated = |last: Option<LastReview>| last.filter(|it| it.is_outdated);
        if self.dismissed.is_empty() && outdated(request.discussion()?.last_review()).is_none() {
            return Ok(());
        }
        let Some(last) = outdated(request.current_discussion(host)?.last_review()) else {
            return Ok(());
        };
        let options = JobOptions {
            runbook: Some(Runbook::Review),
            record: Some(false),
            ..JobOptions::default()
        };
        let (launch, reviewed) = (self.launch.clone().with(options)?, request.reference_of(&last));
        let setup = Setup::with(&launch, host, |settings, checkout| {
            pull_request::reopen(&reviewed, settings, &launch.env, checkout, host).map(Some)
        });
        match setup {
            // After a force-push, the forge may no longer hand out the commit.
            Err(failure) if last.head != request.head() => {
                host.warn(format!("the verdict is left to the next review: {failure}"));
            }
            setup => {
                self.report.blocks = Some(self.publish_again(Job::new(setup?, &launch), &last)?);
            }
        }
        Ok(())
    }

    /// Recomputes and publishes the last review, and returns whether it blocks.
    fn publish_again(&self, mut job: Job, last: &LastReview) -> Result<bool> {
        let host = self.services.host;
        job.read_whole_request();
        let settings = &mut job.setup.instructions.settings;
        (settings.context.incremental, settings.llm.verify) = (true, false);
        // Use the last review's failure settings, because its CI job may have had flags that this
        // one lacks.
        settings.output.fail_on = last.fail_on.or(settings.output.fail_on);
        settings.output.fail_on_incomplete |= last.fail_on_incomplete;
        // If `block_lifted_by` is unset, resolving a thread lifts a block only in the project's own
        // incremental reviews. So ignore threads that were resolved after the last review.
        if settings.output.block_lifted_by.is_none()
            && let Some(request) = &mut job.setup.pull_request
        {
            request.ignore_resolving_since(last);
        }

        let gathered = Arc::new(gather(&job, host)?);
        let mut plan = Plan::new(&job, &gathered, Purpose::DryRun, *self.services)?;
        for path in std::mem::take(&mut plan.calls).into_iter().flat_map(|call| call.paths) {
            if !plan.not_reviewed.iter().any(|file| file.path == path) {
                let reason = "no published review is known to have read it".into();
                plan.not_reviewed.push(NotReviewed { path, reason, kind: Omission::Cut });
            }
        }
        plan.later_calls.clear();
        let mut outcome = crate::run::execute(&job, &gathered, &plan, host)?;
        if let Output::Review(review) = &mut outcome.result {
            review.summary.clone_from(&job.setup.require_pull_request()?.history()?.summary);
        }
        let delivery = job.setup.publish(&outcome.result, &outcome.record, host)?;
        Ok(matches!(delivery, Delivery::Posted(published) if published.blocks))
    }
}
