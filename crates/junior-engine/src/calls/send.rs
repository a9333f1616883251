//! Handles one call: checks the cache, reserves tokens from the budget, and asks the model.

use junior_harness::{Call, CallFailure, Usage, ask_until_valid};

use super::cache::AnswerCache;
use super::journal::JournalingHarness;
use super::workspace::WatchedWorkspace;
use super::{Accept, CallResult, Caller, FailedCall, ModelCall};
use crate::Event;
use crate::plan::estimate_tokens;

/// The decision on whether a request is sent to the model.
pub(super) enum Admission<T> {
    /// The request is not sent, because its answer was cached or because it was refused.
    Settled(CallResult<T>),
    Admitted {
        reserved: u64,
    },
}

impl Caller<'_> {
    fn cache_for(&self, call: ModelCall<'_>) -> Option<&AnswerCache> {
        self.options.cache.as_ref().filter(|_| !call.harness.is_deferred())
    }

    /// Answers the call from the cache, refuses it, or sets tokens aside for it.
    pub(super) fn admit<T>(
        &self,
        stage: &str,
        call: ModelCall<'_>,
        accept: Accept<'_, T>,
    ) -> Admission<T> {
        if let Err(cancelled) = self.host.cancel.check() {
            return Admission::Settled(CallResult::Failed(cancelled.into()));
        }
        let outage = self.models.ask(call.harness.profile());
        let cached =
            self.cache_for(call).and_then(|it| it.get(call, &self.workspace, accept, self.host));
        if let Some((answer, model, usage)) = cached {
            *self.cached_usage.lock() += usage;
            self.models.answered(call.harness.profile(), stage, model, Usage::default());
            return Admission::Settled(CallResult::Answered(answer));
        }
        // Go straight to the fallback if this model is down. Otherwise every call would wait
        // through its own retries.
        if let Some(outage) = outage.filter(|_| call.has_fallback) {
            return Admission::Settled(CallResult::Failed(outage));
        }
        match self.budget.reserve(estimate_tokens(call.request)) {
            Some(reserved) => Admission::Admitted { reserved },
            None => Admission::Settled(CallResult::OverBudget),
        }
    }

    /// Makes a call that was admitted, and accounts for it.
    pub(super) fn send<T>(
        &self,
        stage: &str,
        call: ModelCall<'_>,
        accept: Accept<'_, T>,
        reserved: u64,
    ) -> CallResult<T> {
        let (redactor, cache, model) =
            (self.redactor(), self.cache_for(call), call.harness.profile());
        let workspace = WatchedWorkspace::new(&self.workspace, cache.is_some());
        let report =
            |activity| self.host.frontend.event(Event::Activity(redactor.activity(activity)));
        let around = Call { workspace: &workspace, cancel: self.host.cancel, report: &report };
        let (harness, journal, folders) =
            (call.harness, &self.journal, &self.options.answer_folders);
        let harness = JournalingHarness { harness, journal, folders, redactor };
        match ask_until_valid(&harness, call.request, &around, accept) {
            Ok(answer) => {
                self.budget.settle(reserved, answer.usage);
                if let Some(rejected) = &answer.rejected {
                    self.host.detail(format!(
                        "the first answer broke the schema and was sent back: {}",
                        redactor.all(rejected)
                    ));
                }
                let answered_as = answer.model.map(|name| redactor.all(&name));
                let stored = cache.is_some_and(|cache| {
                    let value = redactor.json(answer.value.clone());
                    let cost = (answered_as.clone(), answer.usage);
                    cache.put(call, value, cost, workspace.into_looks(), self.host)
                });
                if !stored && !call.harness.is_deferred() {
                    self.paid.lock().push(answer.value);
                }
                self.models.answered(model, stage, answered_as, answer.usage);
                CallResult::Answered(answer.output)
            }
            Err(CallFailure { failure, cause, raw_text, usage }) => {
                let mut failed = FailedCall { failure: redactor.failure(failure), cause };
                self.models.failed(model, &failed, usage);
                if failed.was_turned_away() && usage.total_tokens() == 0 {
                    self.budget.release(reserved);
                } else {
                    self.budget.settle(reserved, usage);
                }
                match self.keep(raw_text) {
                    // Tell the user now, because the failure's hint is not shown if a fallback
                    // takes over.
                    Some(kept) if call.has_fallback && failed.allows_fallback() => {
                        self.host.note(kept);
                    }
                    Some(kept) => failed.failure = failed.failure.also(kept),
                    None => {}
                }
                CallResult::Failed(failed)
            }
        }
    }
}
