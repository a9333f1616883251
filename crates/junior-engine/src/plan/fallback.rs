//! Replans the work of a failed model for the next fallback, whose context window may differ.

use std::collections::HashSet;
use std::sync::Arc;

use junior_base::Result;
use junior_base::text::grouped;
use junior_harness::{FailureCause, Harness, Profile};

use super::{Plan, PlannedCall, omissions};
use crate::calls::{Caller, FailedCall, WINDOW_TOO_SMALL, fallback_notice};
use crate::{Gathered, Host, Job};

/// What is needed to plan a job again while it runs.
#[derive(Clone, Copy)]
pub(crate) struct FallbackPlanner<'a> {
    pub job: &'a Job,
    pub gathered: &'a Gathered,
    pub caller: &'a Caller<'a>,
    pub host: Host<'a>,
}

impl FallbackPlanner<'_> {
    /// Returns the plan that takes over from `plan` after a failed call. It covers the files at
    /// `paths`, or all files if that is `None`. Returns `None` if no other model would help, or
    /// none is left.
    pub(crate) fn take_over(
        self,
        plan: &Plan,
        failed: &FailedCall,
        paths: Option<&HashSet<&str>>,
    ) -> Result<Option<Plan>> {
        if !failed.allows_fallback() {
            return Ok(None);
        }
        for (index, harness) in plan.fallbacks.iter().enumerate() {
            let window = harness.profile().max_request_chars;
            match self.replan(plan, harness, window, paths) {
                Ok(next)
                    if next.overflows(self.job)
                        && has_larger(&plan.fallbacks[index + 1..], &next) =>
                {
                    let model = next.profile().title();
                    self.host.warn(format!(
                        "passing over the fallback `{model}`: its window is too small"
                    ));
                }
                Ok(mut next) => {
                    let notice = self.caller.fall_back(plan.profile(), next.profile(), failed);
                    next.fallbacks = plan.fallbacks[index + 1..].to_vec();
                    next.fallback_notices.push(notice);
                    return Ok(Some(self.announced(next, plan)));
                }
                Err(failure) if failure.is_cancelled() => return Err(failure),
                Err(failure) => {
                    let model = harness.profile().title();
                    self.host.warn(format!("passing over the fallback `{model}`: {failure}"));
                }
            }
        }
        if !(plan.is_fallback && failed.cause == FailureCause::WindowTooSmall) {
            return Ok(None);
        }
        // The last fallback rejected the request as too long. Its window is unknown, so retry with
        // calls of half the size.
        let window = longest_call(plan) / 2;
        let smaller = self.replan(plan, &plan.harness, Some(window), paths);
        self.host.cancel.check()?;
        let fits = |smaller: &Plan| !smaller.calls.is_empty() && longest_call(smaller) <= window;
        Ok(smaller.ok().filter(fits).map(|smaller| {
            let size = grouped(window as u64);
            self.host
                .warn(format!("{}; trying calls of at most {size} characters", failed.failure));
            self.announced(smaller, plan)
        }))
    }

    fn replan(
        self,
        plan: &Plan,
        harness: &Arc<dyn Harness>,
        window: Option<usize>,
        paths: Option<&HashSet<&str>>,
    ) -> Result<Plan> {
        let mut next = plan.sibling(self.job, Arc::clone(harness));
        if let Some(paths) = paths {
            let files = &self.gathered.subject.change.files;
            next.selection.files.retain(|&index| paths.contains(files[index].path.as_str()));
        }
        next.profile.max_request_chars = window;
        next.cap = next.cap.into_iter().chain(window).min();
        next.is_fallback = true;
        next.fallback_notices.clone_from(&plan.fallback_notices);
        next.add_calls(self.job, self.gathered, self.host.quiet())?;
        Ok(next)
    }

    /// Tells the user about the omissions and notices that `next` has and `before` did not.
    fn announced(self, mut next: Plan, before: &Plan) -> Plan {
        let known: HashSet<_> = before.not_reviewed.iter().collect();
        let new: Vec<_> =
            next.not_reviewed.iter().filter(|it| !known.contains(it)).cloned().collect();
        omissions::tell(&new, self.host);
        for notice in next.notices.iter().filter(|it| !before.notices.contains(it)) {
            self.host.warn(notice);
        }
        next.notices.extend_from_slice(&next.fallback_notices);
        next
    }
}

impl Plan {
    /// Adds the task's calls. If they do not fit the model's known window, and a fallback has a
    /// larger or unknown window, returns a plan for that fallback instead.
    pub(super) fn with_calls_that_fit(
        mut self,
        job: &Job,
        gathered: &Gathered,
        host: Host<'_>,
    ) -> Result<Self> {
        let added = self.add_calls(job, gathered, host);
        if !(self.overflows(job) && has_larger(&self.fallbacks, &self)) {
            self.notices.extend_from_slice(&self.fallback_notices);
            return added.map(|()| self);
        }
        let harness = self.fallbacks.remove(0);
        let next = self.sibling(job, harness);
        let (model, fallback) = (self.profile.title(), next.profile.title());
        self.fallback_notices.push(fallback_notice(model, WINDOW_TOO_SMALL, fallback));
        let Self { fallbacks, fallback_notices, other_reviewers, extra, .. } = self;
        let next =
            Self { fallbacks, fallback_notices, other_reviewers, extra, is_fallback: true, ..next };
        next.with_calls_that_fit(job, gathered, host.quiet())
    }

    /// Whether the model's window, and not the user's cap, keeps something from being read.
    fn overflows(&self, job: &Job) -> bool {
        let own_cap = job.settings().context.max_diff_chars.unwrap_or(usize::MAX);
        let is_cut = self.not_reviewed.len() > self.selection.left_out.len();
        let has_small_window =
            self.profile.max_request_chars.is_some() && self.cap.is_some_and(|cap| cap < own_cap);
        self.lacks_room || (is_cut && has_small_window)
    }
}

/// Whether any of these models has a larger window than the plan's, or one that is not known.
fn has_larger(models: &[Arc<dyn Harness>], plan: &Plan) -> bool {
    let window = |profile: &Profile| profile.max_request_chars.unwrap_or(usize::MAX);
    models.iter().any(|model| window(model.profile()) > window(&plan.profile))
}

fn longest_call(plan: &Plan) -> usize {
    plan.calls.iter().map(PlannedCall::characters).max().unwrap_or(0)
}
