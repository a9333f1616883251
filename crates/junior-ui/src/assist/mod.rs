//! What the page offers beyond a review: questions to the model, fixes that the model writes,
//! dismissals for the team, a comparison of two reviews, and a pull request's threads.

mod asking;
mod details;
mod proposals;
mod remembering;
mod rounds;
mod tasks;
mod threads;

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use junior_base::{Cancel, Failure, Result};
use junior_engine::fix::FixCheck;
use junior_engine::{JobOptions, Launch, Output};
use junior_review::Finding;
use serde::Serialize;

use crate::app::App;
use crate::draft::Draft;
use crate::results::{Results, ShownFinding};
use crate::runs::{Finished, Order};
use crate::view::View;
pub(crate) use asking::Exchange;
pub(crate) use details::FindingDetails;
pub(crate) use proposals::{Proposal, settle_by_proposal};
pub(crate) use rounds::Round;
use tasks::{TaskStatus, Tasks};
#[cfg(test)]
pub(crate) use threads::PostedComment;

/// The server's state for questions, model-written fixes and pull request threads, apart from the
/// draft.
pub(crate) struct Assistant {
    pub tasks: Tasks,
    /// The command that the model's fixes must pass. Only the command line sets it.
    pub check: OnceLock<FixCheck>,
    threads: threads::ThreadCache,
}

/// The part of `Results` that holds the answers, tasks, threads and settings.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Assistance {
    /// The questions and answers of each thread, oldest first, by the thread's id in the draft's
    /// `questions`.
    answers: BTreeMap<String, Vec<asking::ShownExchange>>,
    /// The tasks that are running or have failed, by name: `question:ID` or `fix:KEY`.
    tasks: BTreeMap<String, TaskStatus>,
    /// The pull request's comment threads. Empty if the change is not a pull request.
    threads: Vec<threads::ShownThread>,
    /// The pull request's earlier findings that the newest shown review has closed.
    closed: Vec<rounds::ShownClosed>,
    /// The profile that the settings choose: `focused` or `thorough`.
    profile: &'static str,
    /// The `--check` command, which tests each fix that the model writes.
    check: Option<String>,
    /// Whether there is a working tree. Applying a fix and `POST dismissals/KEY` need one.
    has_checkout: bool,
}

impl Assistant {
    pub(crate) fn new(cancel: &Cancel) -> Self {
        Self {
            tasks: Tasks::new(cancel),
            check: OnceLock::new(),
            threads: threads::ThreadCache::default(),
        }
    }
}

/// Adds what the shown runs, the draft and the working tree say of each finding. `runs` are oldest
/// first.
pub(crate) fn annotate(
    findings: &mut [ShownFinding],
    runs: &[&Finished],
    view: &View,
    draft: &Draft,
) {
    proposals::attach(findings, view, draft);
    rounds::compare(findings, runs, view);
    details::describe(findings, runs, view);
}

impl App {
    /// The results, together with the answers, tasks and threads that the page shows beside them.
    pub(crate) fn assisted_results(&self) -> Result<Results> {
        // Read the tasks before the draft, so that the result of any finished task is in the draft.
        let tasks = self.assistant.tasks.statuses();
        let view = self.view();
        let (draft, runs) = (view.draft.read()?, self.runs.list());
        let mut results = Results::of(&runs, &view, &draft);
        let shown: Vec<_> = runs.iter().filter_map(|run| run.shown(&view)).collect();
        results.assistance = Assistance {
            answers: asking::show(&draft, &view),
            tasks,
            threads: self.assistant.threads.show(&view, &results.findings, &draft),
            closed: rounds::closed(&shown, &results.findings),
            profile: view.session.settings().llm.profile.name(),
            check: self.assistant.check.get().map(|check| check.command.clone()),
            has_checkout: view.session.setup().checkout().is_some(),
        };
        Ok(results)
    }

    /// The launch for a question or a fix. It uses the model that `order` chooses, or else the
    /// settings' model. No record is written, because the result is kept in the draft.
    fn task_launch(&self, order: Option<&Order>, view: &View) -> Result<Launch> {
        let launch = order.map_or(Ok(view.launch.clone()), |it| it.launch(view, &self.cancel))?;
        launch.with(JobOptions { record: Some(false), ..JobOptions::default() })
    }

    /// The finding with this key, and the newest shown run that reported it with the same message.
    fn finding_with_run(&self, key: &str, view: &View) -> Result<(ShownFinding, Arc<Finished>)> {
        let runs = self.runs.list();
        let findings = Results::of(&runs, view, &view.draft.read()?).findings;
        let shown = findings.into_iter().find(|shown| shown.keys.iter().any(|its| its == key));
        let mut runs = runs.iter().filter_map(|run| run.shown(view));
        shown
            .and_then(|shown| {
                let run = runs.find(|run| reported(run, &shown.finding).is_some())?;
                Some((shown, run))
            })
            .ok_or_else(|| {
                Failure::usage("that finding is no longer shown").hint("reload the page")
            })
    }
}

/// This run's copy of `finding`, matched by id and message.
fn reported<'a>(run: &'a Finished, finding: &Finding) -> Option<&'a Finding> {
    let Output::Review(review) = &run.result else { return None };
    review.all_findings().find(|its| its.id == finding.id && its.message == finding.message)
}
