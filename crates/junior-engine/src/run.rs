//! The engine's entry point: from a job to its outcome.

use std::path::PathBuf;
use std::sync::{Arc, mpsc};

use junior_base::{Failure, Result};
use junior_harness::{Request, Usage};
use serde_json::Value;

use crate::calls::{AnswerJournal, Caller, ModelCall};
use crate::collect::{gather, gather_change};
use crate::harnesses::Purpose;
use crate::plan::FallbackPlanner;
use crate::records::{self, ModelUsage, Record};
use crate::task::TaskResult;
use crate::{Gathered, Host, Job, Output, Plan, Progress, Services, Setup};

/// What a run produced.
pub struct Outcome {
    pub result: Output,
    pub record: Record,
    /// Where the record was written, if it was.
    pub record_path: Option<PathBuf>,
    /// Calls that failed while the rest of the work stands. Any of them makes the exit status 3.
    pub failures: Vec<Failure>,
    /// Why ranking or verification did not happen. The findings stand as they were found.
    pub skipped_checks: Vec<String>,
    /// How many answers came from the cache. The record's usage leaves them out.
    pub cached_answers: usize,
    /// What those answers cost when they were first given.
    pub cached_usage: Usage,
    /// The change that the result is about.
    pub gathered: Arc<Gathered>,
    /// The raw answers stay on disk until the front end is done with the outcome.
    _journal: AnswerJournal,
}

/// Gathers the job's change, plans the calls, makes them, checks the answers and records the
/// result. `None` if there is no change to work on. Publishing is [`Setup::publish`].
///
/// ```no_run
/// # use junior_base::Cancel;
/// # use junior_engine::{Event, Frontend, Host, Job, Launch, Services};
/// struct Silent;
/// impl Frontend for Silent {
///     fn event(&self, _: Event) {}
/// }
/// let host = Host { frontend: &Silent, cancel: &Cancel::new() };
/// let job = Job::resolve(&Launch { cwd: ".".into(), ..Launch::default() }, host)?;
/// if let Some(outcome) = junior_engine::run(&job, &Services::new(host))? {
///     println!("blocking: {}", outcome.record.blocking);
/// }
/// # Ok::<(), junior_base::Failure>(())
/// ```
pub fn run(job: &Job, services: &Services<'_>) -> Result<Option<Outcome>> {
    let work = || gather_and_execute(job, *services);
    match job.request_with_status() {
        Some(request) => request.track(job, services.host, work),
        None => work(),
    }
}

/// Runs the job while another thread looks for uncommitted work that the change leaves out. In a
/// large working tree, that search would delay the model's call by a second or more.
fn gather_and_execute(job: &Job, services: Services<'_>) -> Result<Option<Outcome>> {
    let host = services.host;
    let gathered = &Arc::new(gather_change(job, host)?);
    std::thread::scope(|scope| {
        let (planning, planning_ends) = mpsc::channel::<()>();
        scope.spawn(move || {
            if let Ok(Some(note)) = gathered.left_out_note() {
                // Wait until `planning` is dropped, so that the note always follows the plan's.
                let _ = planning_ends.recv();
                host.note(note);
            }
        });
        if gathered.is_idle(job) {
            return Ok(None);
        }
        let plan = Plan::new(job, gathered, Purpose::Run, services)?;
        drop(planning);
        execute(job, gathered, &plan, host).map(Some)
    })
}

/// Sends a custom request to the job's model, which can read the job's files as in a normal run.
/// Returns the answer as parsed by `accept`, and its cost. For a cached answer, that is the
/// original cost.
pub fn ask_about<T: Send>(
    job: &Job,
    services: &Services<'_>,
    request: &Request,
    accept: &(dyn Fn(Value) -> Result<T, String> + Sync),
) -> Result<(T, Usage)> {
    let gathered = gather(job, services.host)?;
    let plan = Plan::new(job, &gathered, Purpose::Run, *services)?;
    let caller = Caller::for_job(job, &gathered, &plan, services.host);
    let (mut harness, mut fallbacks) = (&*plan.harness, plan.fallbacks.iter());
    let answer = loop {
        let next = fallbacks.next();
        let call = ModelCall { harness, request, has_fallback: next.is_some() };
        match (caller.ask_one(call, accept), next) {
            (Ok(answer), _) => break answer,
            (Err(failed), Some(next)) if failed.allows_fallback() => {
                caller.fall_back(harness.profile(), next.profile(), &failed);
                harness = &**next;
            }
            (Err(failed), _) => return Err(failed.failure),
        }
    };
    let mut usage = caller.cached_usage();
    for model in caller.models() {
        usage += model.usage.spent;
    }
    Ok((answer, usage))
}

/// Makes a plan's calls, and records the result.
pub(crate) fn execute(
    job: &Job,
    gathered: &Arc<Gathered>,
    plan: &Plan,
    host: Host<'_>,
) -> Result<Outcome> {
    host.progress(Progress::Asking(plan));
    let caller = Caller::for_job(job, gathered, plan, host);
    let answered = answer(plan, FallbackPlanner { job, gathered, caller: &caller, host })
        .map_err(|failure| caller.salvage(failure))?;
    let failures = answered.failures.iter().map(|failure| failure.message.clone());
    let errors = answered.skipped_checks.iter().cloned().chain(failures).collect();
    let mut record =
        Record::new(job, gathered, &answered.result, plan.profile(), caller.models(), errors);
    if let Some(checkout) = job.setup.checkout() {
        checkout.stop_reading();
    }
    tell_who_answered(&record.models, host);
    let mut record_path = None;
    if job.settings().output.record && !gathered.subject.is_empty() {
        match records::store(job.setup.project_dir(), &mut record) {
            Ok(path) => record_path = Some(path),
            Err(failure) => host.warn(format!(
                "the run is not recorded: {failure}; {}",
                failure.hint.as_deref().unwrap_or("pass `--no-record` to do without")
            )),
        }
    }
    Ok(Outcome {
        result: answered.result,
        record,
        record_path,
        failures: answered.failures,
        skipped_checks: answered.skipped_checks,
        cached_answers: caller.cached_answers(),
        cached_usage: caller.cached_usage(),
        gathered: Arc::clone(gathered),
        _journal: caller.into_journal(),
    })
}

/// Does the job's task. If its only call fails, the whole task goes to the next model. A review
/// hands over its failed calls by itself.
fn answer(plan: &Plan, planner: FallbackPlanner<'_>) -> Result<TaskResult> {
    let FallbackPlanner { job, gathered, caller, host } = planner;
    job.task.answer(job, gathered, plan, caller, host).or_else(|failure| {
        let Some(failed) = caller.take_failed_only_call() else { return Err(failure) };
        match planner.take_over(plan, &failed, None)? {
            Some(next) => answer(&next, planner),
            None if plan.is_fallback => Err(failure.context(plan.title())),
            None => Err(failure),
        }
    })
}

/// Where several models were asked, says which of them answered.
fn tell_who_answered(models: &[ModelUsage], host: Host<'_>) {
    let answered = models.iter().filter(|model| model.answers > 0);
    let answered: Vec<String> = answered.map(|model| format!("`{}`", model.name())).collect();
    if models.len() > 1 && !answered.is_empty() {
        host.note(format!("answered by {}", answered.join(", ")));
    }
}

impl Setup {
    /// Saves a result that could be neither recorded nor printed, and returns a message that says
    /// where.
    pub fn keep(&self, result: &Output) -> String {
        records::AnswerFolders::of(self).keep(&crate::pretty(&result.raw(self.runbook())))
    }
}
