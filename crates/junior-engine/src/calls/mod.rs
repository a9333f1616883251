//! Sends requests to models: in parallel, within the token budget and through the cache.

mod budget;
mod cache;
mod journal;
mod model_log;
mod outcome;
mod send;
mod workspace;

use std::collections::HashSet;
use std::sync::atomic::{AtomicUsize, Ordering};

use junior_base::text::grouped;
use junior_base::{Failure, Result};
use junior_harness::{Profile, Usage};
use parking_lot::Mutex;
use serde_json::Value;

use crate::plan::estimate_tokens;
use crate::records::{ANSWER_STAGE, AnswerFolders, ModelUsage};
use crate::redact::Redactor;
use crate::{Event, Gathered, Host, Job, Plan, Progress};
use budget::TokenBudget;
use cache::AnswerCache;
pub(crate) use cache::cache_folder;
pub(crate) use journal::AnswerJournal;
use model_log::ModelLog;
pub(crate) use outcome::{CallResult, FailedCall, ModelCall, WINDOW_TOO_SMALL, fallback_notice};
use send::Admission;
use workspace::ModelWorkspace;
pub(crate) use workspace::WorkspaceSource;

/// A function that parses a model's answer, or returns why the answer is invalid.
pub(crate) type Accept<'a, T> = &'a (dyn Fn(Value) -> Result<T, String> + Sync);

/// Limits and storage for a run's calls. By default they run one at a time, and nothing is stored.
#[derive(Default)]
pub(crate) struct CallOptions {
    pub concurrency: usize,
    /// How many calls the progress bar expects.
    pub planned_calls: usize,
    pub max_total_tokens: Option<u64>,
    pub cache: Option<AnswerCache>,
    pub answer_folders: AnswerFolders,
}

/// Makes all the calls of one run, and keeps count of what they cost.
pub(crate) struct Caller<'a> {
    workspace: ModelWorkspace<'a>,
    options: CallOptions,
    host: Host<'a>,
    budget: TokenBudget,
    journal: AnswerJournal,
    /// The answers that were paid for and are not cached. They are saved to a file if the run
    /// fails.
    paid: Mutex<Vec<Value>>,
    models: ModelLog,
    /// The fallback warnings that have been shown, so that none is repeated.
    told: Mutex<HashSet<String>>,
    /// Why the call of [`Self::ask_only_call`] failed.
    failed_only_call: Mutex<Option<FailedCall>>,
    cached_answers: AtomicUsize,
    cached_usage: Mutex<Usage>,
    calls_done: AtomicUsize,
}

impl<'a> Caller<'a> {
    pub(crate) fn for_job(
        job: &'a Job,
        gathered: &'a Gathered,
        plan: &'a Plan,
        host: Host<'a>,
    ) -> Self {
        let (setup, llm) = (&job.setup, &job.settings().llm);
        let source = WorkspaceSource {
            change: &gathered.subject.change,
            selected: &plan.selection.files,
            files: &gathered.files,
            trusted: setup.instructions.trusted.as_ref(),
            allows_commands: llm.allow_commands,
            redactor: &gathered.redactor,
            env: &setup.env,
            cancel: host.cancel,
        };
        let options = CallOptions {
            concurrency: llm.concurrency,
            planned_calls: plan.reading_calls().count(),
            max_total_tokens: llm.max_total_tokens,
            cache: AnswerCache::open(job, plan, host),
            answer_folders: AnswerFolders::of(setup),
        };
        Self::new(source, options, host)
    }

    pub(crate) fn new(source: WorkspaceSource<'a>, options: CallOptions, host: Host<'a>) -> Self {
        Self {
            workspace: ModelWorkspace::new(source),
            budget: TokenBudget::new(options.max_total_tokens),
            options,
            host,
            journal: AnswerJournal::default(),
            paid: Mutex::default(),
            models: ModelLog::default(),
            told: Mutex::default(),
            failed_only_call: Mutex::default(),
            cached_answers: AtomicUsize::new(0),
            cached_usage: Mutex::default(),
            calls_done: AtomicUsize::new(0),
        }
    }

    /// Each model that was asked, with what it cost.
    pub(crate) fn models(&self) -> Vec<ModelUsage> {
        self.models.all()
    }

    pub(crate) fn cached_usage(&self) -> Usage {
        *self.cached_usage.lock()
    }

    pub(crate) fn cached_answers(&self) -> usize {
        self.cached_answers.load(Ordering::Relaxed)
    }

    pub(crate) fn redactor(&self) -> &'a Redactor {
        self.workspace.source.redactor
    }

    pub(crate) fn into_journal(self) -> AnswerJournal {
        self.journal
    }

    /// The name under which the record will list this model.
    pub(crate) fn name_of(&self, model: &Profile) -> String {
        self.models.name_of(model)
    }

    /// Tells the user, once, that `next` takes over from `model`. Returns a notice for the result.
    pub(crate) fn fall_back(&self, model: &Profile, next: &Profile, failed: &FailedCall) -> String {
        let (model, next) = (model.title(), next.title());
        let why = failed.fallback_reason().unwrap_or("failed");
        let notice = fallback_notice(model, why, next);
        if self.told.lock().insert(notice.clone()) {
            self.host.warn(format!("falling back from `{model}` to `{next}`: {}", failed.failure));
        }
        notice
    }

    /// Sends the plan's first call, for a task that makes only one. If it fails,
    /// [`Self::take_failed_only_call`] returns the details.
    pub(crate) fn ask_only_call<T: Send>(&self, plan: &Plan, accept: Accept<'_, T>) -> Result<T> {
        let call = plan.calls.first().ok_or_else(|| {
            Failure::usage("every changed file was left out, so there is nothing to send")
                .hint("check `--include`, `--exclude` and `max_diff_chars`")
        })?;
        let (harness, has_fallback) = (&*plan.harness, !plan.fallbacks.is_empty());
        let call = ModelCall { harness, request: &call.request, has_fallback };
        self.ask_one(call, accept).map_err(|failed| {
            let failure = failed.failure.clone();
            *self.failed_only_call.lock() = Some(failed);
            failure
        })
    }

    /// Takes the failure of [`Self::ask_only_call`], so that the caller can try a fallback. Returns
    /// `None` if that call did not fail.
    pub(crate) fn take_failed_only_call(&self) -> Option<FailedCall> {
        self.failed_only_call.lock().take()
    }

    pub(crate) fn ask_one<T: Send>(
        &self,
        call: ModelCall<'_>,
        accept: Accept<'_, T>,
    ) -> Result<T, FailedCall> {
        match self.ask_all(ANSWER_STAGE, &[call], accept)?.pop() {
            Some(CallResult::Answered(answer)) => Ok(answer),
            Some(CallResult::Failed(failed)) => Err(failed),
            Some(CallResult::OverBudget) | None => {
                let tokens = grouped(estimate_tokens(call.request));
                let message =
                    format!("the call needs over {tokens} tokens, which is past the budget");
                Err(Failure::usage(message).hint("raise `--max-total-tokens`").into())
            }
        }
    }

    /// Sends the requests in parallel, and returns their results in the same order. Fails only if
    /// the run cannot continue: it was interrupted, or it is waiting for an answer from the relay.
    pub(crate) fn ask_all<T: Send>(
        &self,
        stage: &str,
        requests: &[ModelCall<'_>],
        accept: Accept<'_, T>,
    ) -> Result<Vec<CallResult<T>>> {
        let accept = |value| accept(self.redactor().mask_credentials_in_json(value));
        let queue = Mutex::new(requests.iter().enumerate());
        let (done, reused) = (&self.calls_done, AtomicUsize::new(0));
        let done_before = done.load(Ordering::Relaxed);
        let total = self.options.planned_calls.max(done_before + requests.len());
        let progress = |done| {
            if total > 1 {
                self.host.frontend.event(Event::Calls { done, total });
            }
        };
        let work = || {
            let mut results = Vec::new();
            loop {
                // Keep the queue locked until this request is admitted or refused, so that requests
                // get the token budget in their order.
                let mut waiting = queue.lock();
                let Some((index, &request)) = waiting.next() else { return results };
                let turn = self.admit(stage, request, &accept);
                drop(waiting);
                let result = match turn {
                    Admission::Admitted { reserved } => {
                        self.send(stage, request, &accept, reserved)
                    }
                    Admission::Settled(result) => {
                        reused.fetch_add(
                            matches!(result, CallResult::Answered(_)).into(),
                            Ordering::Relaxed,
                        );
                        result
                    }
                };
                results.push((index, result));
                progress(done.fetch_add(1, Ordering::Relaxed) + 1);
            }
        };
        progress(done_before);
        let workers = self.options.concurrency.min(requests.len());
        let mut results = std::thread::scope(|scope| {
            let others: Vec<_> = (1..workers).map(|_| scope.spawn(work)).collect();
            let mut results = work();
            for other in others {
                results
                    .extend(other.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)));
            }
            results
        });
        if let reused @ 1.. = reused.into_inner() {
            self.cached_answers.fetch_add(reused, Ordering::Relaxed);
            self.host.progress(Progress::Cached { reused, total: requests.len() });
        }
        results.sort_by_key(|(index, _)| *index);
        let failures = results.iter().filter_map(|(_, result)| match result {
            CallResult::Failed(failed) => Some(&failed.failure),
            _ => None,
        });
        let interrupted = failures.clone().find(|failure| failure.is_cancelled()).cloned();
        match interrupted.or_else(|| Failure::all_waiting(failures)) {
            Some(failure) => Err(failure),
            None => Ok(results.into_iter().map(|(_, result)| result).collect()),
        }
    }

    /// Saves the answers of a run that failed after receiving them, and adds their location to the
    /// failure's hint.
    pub(crate) fn salvage(&self, failure: Failure) -> Failure {
        let paid = std::mem::take(&mut *self.paid.lock());
        let answers: Vec<String> = paid.iter().map(|answer| format!("{answer:#}")).collect();
        match self.keep(Some(answers.join("\n"))) {
            Some(kept) => failure.also(kept),
            None => failure,
        }
    }

    /// Saves a model's text to a file, with secrets masked, and returns a message that says where.
    /// Returns `None` if there is no text.
    fn keep(&self, text: Option<String>) -> Option<String> {
        let text = text.filter(|text| !text.trim().is_empty())?;
        Some(self.options.answer_folders.keep(&self.redactor().all(&text)))
    }
}
