//! Reviews every case under every configuration, and has the findings judged.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, PoisonError};

use junior_base::text::{counted, excerpt};
use junior_base::{Failure, FailureKind, Result};
use junior_engine::{Event, Host, Launch};

use crate::case::{CaseEntry, CaseSelection, EvalCase};
use crate::judge::{Judge, JudgeOptions};
use crate::measured::MeasuredCase;
use crate::report::{EvalReport, JudgeSummary, LeftOutCase, SettingDifference};
use crate::review;

/// The evaluation stops if this many reviews fail with the same error before any succeeds.
const MAX_ALIKE_FAILURES: usize = 3;

/// What to measure, and on which cases.
pub struct Experiment {
    pub cases: CaseSelection,
    pub reviewer: Launch,
    /// A second configuration, to compare with the first.
    pub rival: Option<Launch>,
    pub judge: Option<JudgeOptions>,
    /// How many cases run at once.
    pub jobs: usize,
}

/// Runs the experiment. A case that is invalid or fails is left out and named in the report. If
/// relayed calls are unanswered, every case goes as far as it can, and the failure lists them all.
pub fn evaluate(experiment: &Experiment, host: Host<'_>) -> Result<EvalReport> {
    let entries = experiment.cases.entries()?;
    let launches: Vec<_> = [&experiment.reviewer].into_iter().chain(&experiment.rival).collect();
    let settings = launches.iter().map(|launch| review::vet(launch, host));
    let differences = match &settings.collect::<Result<Vec<_>>>()?[..] {
        [a, b] => SettingDifference::between(a, b),
        _ => Vec::new(),
    };
    if experiment.rival.is_some() && differences.is_empty() {
        host.warn("A and B have the same settings; flags and variables win over `--versus-config`");
    }
    let judge = experiment.judge.as_ref().map(|options| Judge::new(options, host));
    let judge = judge.transpose().map_err(|failure| failure.context("the judge"))?;
    let evaluator =
        Evaluator { cases: &experiment.cases, launches, judge, progress: Mutex::default(), host };

    host.step(format!("reviewing {}", counted(entries.len(), "case")));
    evaluator.take_all(&entries, experiment.jobs).map_err(|failure| {
        let hint = "the same command goes on from here, and pays for no finished call again";
        if failure.is_cancelled() { failure.hint(hint) } else { failure }
    })?;

    let progress = evaluator.progress.into_inner().unwrap_or_else(PoisonError::into_inner);
    if let Some(waiting) = Failure::all_waiting(&progress.waiting) {
        return Err(waiting);
    }
    if let Some(failure) = progress.common_failure().filter(|it| it.kind == FailureKind::Usage) {
        return Err(failure.clone());
    }
    let reviews = progress.measured.iter().flat_map(|case| &case.reviews);
    if let reused @ 1.. = reviews.filter(|scored| scored.review.is_cached).count() {
        let reused = counted(reused, "review");
        host.note(format!(
            "took {reused} from an earlier run, whole or in part; `--no-cache` asks again"
        ));
    }
    let judge = (evaluator.judge.as_ref()).map(|judge| JudgeSummary {
        name: judge.name.clone(),
        rules_on_unlisted: judge.rules_on_unlisted,
    });
    Ok(EvalReport::new(progress.measured, progress.left_out, judge, differences))
}

/// The state that the threads of one evaluation share.
struct Evaluator<'a> {
    cases: &'a CaseSelection,
    launches: Vec<&'a Launch>,
    judge: Option<Judge>,
    progress: Mutex<EvalProgress>,
    host: Host<'a>,
}

/// The outcomes of the cases so far.
#[derive(Default)]
struct EvalProgress {
    measured: Vec<MeasuredCase>,
    left_out: Vec<LeftOutCase>,
    /// One failure for each case that is waiting for relayed calls to be answered.
    waiting: Vec<Failure>,
    /// Why each review or judging failed.
    failures: Vec<Failure>,
}

impl Evaluator<'_> {
    fn take_all(&self, entries: &[CaseEntry], jobs: usize) -> Result<()> {
        let next = AtomicUsize::new(0);
        let work = || {
            while let Some(entry) = entries.get(next.fetch_add(1, Ordering::Relaxed)) {
                if let Err(failure) = self.take(entry, entries.len()) {
                    next.store(entries.len(), Ordering::Relaxed);
                    return Err(failure);
                }
            }
            Ok(())
        };
        std::thread::scope(|scope| {
            let workers: Vec<_> = (0..jobs.max(1)).map(|_| scope.spawn(work)).collect();
            let mut results = workers.into_iter().map(std::thread::ScopedJoinHandle::join);
            results.try_for_each(|it| it.unwrap_or_else(|it| std::panic::resume_unwind(it)))
        })
    }

    /// Measures one case and records the result. It fails only for a cause that would stop every
    /// other case too.
    fn take(&self, entry: &CaseEntry, total: usize) -> Result<()> {
        self.host.cancel.check()?;
        let name = entry.name();
        let loaded = self.cases.load(entry, &self.launches[0].env, self.host);
        let result = loaded.map(|case| self.measure(case));
        self.host.cancel.check()?;
        let mut progress = self.progress.lock().unwrap_or_else(PoisonError::into_inner);
        match result {
            Ok(Ok(measured)) => progress.measured.push(measured),
            Ok(Err(failure)) if failure.is_waiting() => {
                let named = |line| format!("`{}`: {line}", excerpt(name, 80));
                let message = failure.message.lines().map(named).collect::<Vec<_>>().join("\n");
                progress.waiting.push(Failure { message, ..failure });
            }
            Ok(Err(failure)) if progress.is_hopeless(&failure) => return Err(failure),
            Ok(Err(failure)) | Err(failure) => {
                let hint = failure.hint.map(|hint| format!("; {hint}")).unwrap_or_default();
                let reason = format!("{}{hint}", failure.message);
                self.host.warn(format!("the case `{name}` is left out: {reason}"));
                progress.left_out.push(LeftOutCase { name: name.to_owned(), reason });
            }
        }
        let done = progress.measured.len() + progress.left_out.len() + progress.waiting.len();
        self.host.frontend.event(Event::Calls { done, total });
        Ok(())
    }

    fn measure(&self, case: EvalCase) -> Result<MeasuredCase> {
        let (mut reviews, mut waiting) = (Vec::new(), Vec::new());
        for launch in &self.launches {
            match review::review(&case, launch, self.host) {
                Err(failure) if failure.is_waiting() => waiting.push(failure),
                review => reviews.push(review?),
            }
        }
        Failure::all_waiting(&waiting).map_or(Ok(()), Err)?;
        MeasuredCase::new(case, reviews, self.judge.as_ref(), self.host)
    }
}

impl EvalProgress {
    /// Records a failed review, and returns whether so many have failed in the same way that the
    /// evaluation should stop.
    fn is_hopeless(&mut self, failure: &Failure) -> bool {
        self.failures.push(failure.clone());
        self.failures.len() >= MAX_ALIKE_FAILURES && self.common_failure().is_some()
    }

    /// The failure that every review so far has had, if none succeeded and all have the same
    /// message.
    fn common_failure(&self) -> Option<&Failure> {
        let first = self.failures.first().filter(|_| self.measured.is_empty())?;
        self.failures.iter().all(|failure| failure.message == first.message).then_some(first)
    }
}
