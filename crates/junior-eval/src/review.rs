//! Reviews one case through the engine.

use std::time::Instant;

use junior_base::{Failure, Result};
use junior_engine::harnesses::Purpose;
use junior_engine::{
    Event, Frontend, Host, Job, JobOptions, Launch, Output, Question, Services, Target,
};
use junior_harness::{Harness, Usage};
use junior_review::{DismissalKind, Finding};
use junior_settings::Settings;

use crate::case::EvalCase;

/// One configuration's review of one case, with its cost.
pub(crate) struct CaseReview {
    /// The harness and the model.
    pub(crate) reviewer: String,
    pub(crate) findings: Vec<Finding>,
    /// The findings that were dismissed only for their low confidence.
    pub(crate) held_back: Vec<Finding>,
    /// What its calls cost, the cached ones included.
    pub(crate) usage: Usage,
    pub(crate) seconds: f64,
    /// Some or all of its answers came from the cache, so `seconds` is too low.
    pub(crate) is_cached: bool,
}

/// Resolves a configuration's settings, and fails if no case could be measured with them.
pub(crate) fn vet(launch: &Launch, host: Host<'_>) -> Result<Settings> {
    let job = Job::resolve(launch, host)?;
    let problem = match (job.setup.runbook().has_findings(), job.setup.pull_request()) {
        (true, None) => return harness(&job, host).map(|_| job.settings().clone()),
        (true, Some(_)) => "reviews a pull request, not a case",
        (false, _) => "gives no findings to measure",
    };
    Err(Failure::usage(format!("the runbook `{}` {problem}", job.settings().runbook))
        .hint("pass `--runbook local_review`, `claude_review` or `codex_review`"))
}

/// The job's harness, if it is ready.
pub(crate) fn harness(job: &Job, host: Host<'_>) -> Result<Box<dyn Harness>> {
    let host = Host { frontend: &QuietFrontend { frontend: host.frontend, case: None }, ..host };
    Services::new(host).models.harness(job, Purpose::Run, host)
}

/// Hands `work` a job that reads this case under the settings of `launch`.
pub(crate) fn with_job<T>(
    case: &EvalCase,
    launch: &Launch,
    host: Host<'_>,
    work: impl FnOnce(&Job, &Services<'_>) -> Result<T>,
) -> Result<T> {
    let launch = launch.clone().with(JobOptions {
        record: Some(false),
        // A title or description from the environment belongs to some other change.
        title: Some(case.title.clone().unwrap_or_default()),
        description: Some(String::new()),
        ..JobOptions::default()
    })?;
    let quiet = QuietFrontend { frontend: host.frontend, case: Some(&case.name) };
    let host = Host { frontend: &quiet, ..host };
    let mut job = Job::resolve(&launch, host)?;
    job.target = Target::Input { text: case.diff().into(), files: Some(case.files.clone()) };
    job.caches_every_call = true;
    work(&job, &Services::new(host))
}

pub(crate) fn review(case: &EvalCase, launch: &Launch, host: Host<'_>) -> Result<CaseReview> {
    let start = Instant::now();
    let outcome = with_job(case, launch, host, junior_engine::run)?;
    let outcome = outcome.ok_or_else(|| Failure::usage("the case holds no change"))?;
    // Fail if any call failed, because the unread part would count as missed faults. The finished
    // calls are cached for a rerun.
    if let Some(failure) = outcome.failures.first() {
        return Err(failure.clone());
    }
    // Fail if a checking call was skipped. An ordinary run keeps the unchecked findings, but here
    // they would be measured as if they had been checked.
    if let Some(why) = outcome.skipped_checks.first() {
        return Err(Failure::external(why));
    }
    let Output::Review(review) = outcome.result else { unreachable!("`vet` admits only reviews") };
    let held_back =
        review.dismissed.into_iter().filter(|it| it.kind == DismissalKind::LowConfidence);
    let mut usage = outcome.record.usage.spent;
    usage += outcome.cached_usage;
    Ok(CaseReview {
        reviewer: name(&outcome.record.harness, outcome.record.model.as_deref()),
        findings: review.comments,
        held_back: held_back.map(|it| it.finding).collect(),
        usage,
        seconds: start.elapsed().as_secs_f64(),
        is_cached: outcome.cached_answers > 0,
    })
}

pub(crate) fn name(harness: &str, model: Option<&str>) -> String {
    model.map_or_else(|| harness.to_owned(), |model| format!("{model} ({harness})"))
}

/// Shows one review's steps and notes only with `--verbose`, and names the case in its warnings.
struct QuietFrontend<'a> {
    frontend: &'a dyn Frontend,
    case: Option<&'a str>,
}

impl Frontend for QuietFrontend<'_> {
    fn event(&self, event: Event) {
        self.frontend.event(match (event, self.case) {
            (Event::Step(text) | Event::Note(text), _) => Event::Detail(text),
            (Event::Warning(text), Some(case)) => Event::Warning(format!("`{case}`: {text}")),
            (Event::Calls { .. }, _) => return,
            (event, _) => event,
        });
    }

    fn confirm(&self, question: &Question) -> Option<bool> {
        self.frontend.confirm(question)
    }
}
