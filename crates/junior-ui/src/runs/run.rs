//! One run's status, log and result.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;
use std::sync::Arc;

use junior_base::{Cancel, Failure};
use junior_change::{Side, Source};
use junior_engine::Output;
use junior_engine::records::Record;
use parking_lot::{Mutex, MutexGuard};
use serde::Serialize;

use super::{Agent, Order};
use crate::app::Problem;
use crate::draft::DraftFile;
use crate::view::{Document, View};

const MAX_LOG_LINES: usize = 5000;
const MAX_LINE_BYTES: usize = 4000;

/// A run in the page's list: a job that was started from the page, or a stored record.
pub(crate) struct Run {
    pub id: String,
    /// In milliseconds since 1970.
    pub started_at: i64,
    /// The job's cancel signal. `None` for a stored record.
    pub cancel: Option<Cancel>,
    /// What a job was started with.
    pub order: Option<Order>,
    state: Mutex<State>,
}

/// The parts of a run that change while it runs.
pub(super) struct State {
    pub summary: Summary,
    pub log: Vec<LogLine>,
    pub calls: Vec<Call>,
    finished: Option<Arc<Finished>>,
    /// The paths of the drafts that show the run's result. Each branch and pull request has a
    /// draft.
    shown_in: HashSet<PathBuf>,
}

type ReviewedFiles = HashMap<(Side, String), Option<Arc<Document>>>;

/// The result of a run that has finished.
pub(crate) struct Finished {
    pub agent: Agent,
    pub record: Record,
    pub result: Output,
    /// A cache of the files as they were reviewed. `None` marks a file that could not be found.
    pub files: Mutex<ReviewedFiles>,
}

/// A job that was started from the page, or an earlier run's record. `GET runs` lists them.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Run"))]
pub(crate) struct Summary {
    id: String,
    agent: Agent,
    pub(super) status: Status,
    /// Whether the run was loaded from a record, and not started by this server. Such a run has no
    /// log or calls, and cannot be retried.
    earlier: bool,
    /// Whether `GET results` includes the run's result. `PUT runs/ID/shown` sets this.
    shown: bool,
    pub(super) harness: Option<String>,
    pub(super) model: Option<String>,
    effort: Option<String>,
    /// Whether the job asked for fast mode. Always false for an `earlier` run.
    fast: bool,
    /// What the run reviewed: a `Source` value, or "pull request". Null until it has a result.
    source: Option<&'static str>,
    /// The branch that the run reviewed.
    pub(super) branch: Option<String>,
    /// The last commit of the change that the run reviewed.
    commit: Option<String>,
    /// In milliseconds since 1970.
    started_at: i64,
    duration_ms: Option<u64>,
    /// Input and output tokens together. It is 0 until the run has a result.
    pub(super) tokens: u64,
    /// Null if the cost is not known.
    pub(super) cost_usd: Option<f64>,
    /// What the job is doing, as text to show while its `status` is `running`.
    pub(super) step: String,
    /// How many findings the run reported, not counting those that it dismissed.
    findings: usize,
    /// What went wrong. A run can have both an error and a result, if only some of its calls
    /// failed.
    error: Option<Problem>,
    /// The number of lines in the run's log. When it grows, fetch `GET runs/ID/log`.
    log_length: usize,
}

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "RunStatus"))]
pub(super) enum Status {
    Running,
    Done,
    Failed,
    Cancelled,
}

/// One line of a job's log.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct LogLine {
    /// When the line was written, in milliseconds since the job started.
    at_ms: u64,
    /// A `step` is a stage of the job. An `activity` is something that the model does, such as
    /// reading a file.
    #[cfg_attr(test, ts(type = "'step' | 'note' | 'warning' | 'activity'"))]
    kind: &'static str,
    text: String,
}

/// The exact text that a job sent to the model in one call.
#[derive(Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Call {
    pub system_prompt: Option<String>,
    pub user_message: String,
    /// The command line that the harness runs. Null if the harness runs no program.
    pub command: Option<String>,
}

impl Run {
    pub(super) fn job(id: String, order: &Order, cancel: Cancel) -> Self {
        let order_kept = Some(order.clone());
        let run = Self { order: order_kept, ..Self::new(id, order.agent, now(), Some(cancel)) };
        let named = |text: &String| Some(text.clone()).filter(|text| !text.is_empty());
        let mut state = run.state();
        state.summary.model = named(&order.model);
        state.summary.effort = named(&order.effort);
        state.summary.fast = order.fast;
        drop(state);
        run
    }

    /// Makes a run from a stored record. `None` for a YAML runbook's record, which the page cannot
    /// show.
    pub(super) fn earlier(record: Record) -> Option<Self> {
        let agent = Agent::of(record.kind())?;
        let local = record.timestamp.parse::<jiff::civil::DateTime>();
        let time = local.and_then(|local| local.to_zoned_datetime(jiff::tz::TimeZone::system()));
        let started_at = time.map_or(0, |time| time.timestamp().as_millisecond());
        let run = Self::new(record.id.clone(), agent, started_at, None);
        match record.result() {
            Ok(result) => drop(run.finish(record, result)),
            Err(failure) => run.fail(failure),
        }
        Some(run)
    }

    pub(super) fn damaged(id: String, failure: Failure) -> Self {
        let run = Self::new(id, Agent::Review, 0, None);
        run.fail(failure);
        run
    }

    fn new(id: String, agent: Agent, started_at: i64, cancel: Option<Cancel>) -> Self {
        let summary = Summary {
            id: id.clone(),
            agent,
            status: Status::Running,
            earlier: cancel.is_none(),
            shown: false,
            harness: None,
            model: None,
            effort: None,
            fast: false,
            source: None,
            branch: None,
            commit: None,
            started_at,
            duration_ms: None,
            tokens: 0,
            cost_usd: None,
            step: "starting".into(),
            findings: 0,
            error: None,
            log_length: 0,
        };
        let state = State {
            summary,
            log: Vec::new(),
            calls: Vec::new(),
            finished: None,
            shown_in: HashSet::new(),
        };
        Self { id, started_at, cancel, order: None, state: Mutex::new(state) }
    }

    pub(crate) fn summary(&self, view: &View) -> Summary {
        let state = self.state();
        let shown = state.shown_in.contains(view.draft.path());
        Summary { shown, log_length: state.log.len(), ..state.summary.clone() }
    }

    pub(crate) fn log_from(&self, line: usize) -> Vec<LogLine> {
        self.state().log.get(line..).unwrap_or_default().to_vec()
    }

    pub(crate) fn calls(&self) -> Vec<Call> {
        self.state().calls.clone()
    }

    /// The run's result, if it has finished and is shown in this view's draft.
    pub(crate) fn shown(&self, view: &View) -> Option<Arc<Finished>> {
        let state = self.state();
        state.finished.clone().filter(|_| state.shown_in.contains(view.draft.path()))
    }

    pub(crate) fn show(&self, draft: &DraftFile, shown: bool) {
        let drafts = &mut self.state().shown_in;
        _ = if shown { drafts.insert(draft.path().into()) } else { drafts.remove(draft.path()) };
    }

    /// The id of the run's record. `None` for a job that has not written one.
    pub(crate) fn record_id(&self) -> Option<String> {
        let id = if self.is_job() {
            self.state().finished.clone()?.record.id.clone()
        } else {
            self.id.clone()
        };
        Some(id).filter(|id| !id.is_empty())
    }

    pub(super) fn is_job(&self) -> bool {
        self.cancel.is_some()
    }

    pub(super) fn is_running(&self) -> bool {
        self.state().summary.status == Status::Running
    }

    pub(super) fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock()
    }

    pub(super) fn log(&self, kind: &'static str, text: &str) {
        let mut state = self.state();
        let (kind, text) = match state.log.len() {
            MAX_LOG_LINES => ("warning", "the log is full; the job goes on"),
            ..MAX_LOG_LINES => (kind, &text[..text.floor_char_boundary(MAX_LINE_BYTES)]),
            _ => return,
        };
        state.log.push(LogLine { at_ms: self.elapsed_ms(), kind, text: text.to_owned() });
    }

    pub(super) fn finish(&self, record: Record, result: Output) -> Arc<Finished> {
        let mut state = self.state();
        let summary = &mut state.summary;
        summary.status = Status::Done;
        summary.harness = Some(record.harness.clone());
        summary.model = record.model.clone().or(summary.model.take());
        summary.source = match record.pull_request {
            Some(_) => Some("pull request"),
            None => record.reviewed.map(Source::name),
        };
        summary.branch.clone_from(&record.source_branch);
        summary.commit.clone_from(&record.head_commit);
        summary.duration_ms = record.duration_ms;
        summary.tokens = record.usage.spent.total_tokens();
        summary.cost_usd = record.usage.spent.cost_usd;
        if let Output::Review(review) = &result {
            summary.findings = review.comments.len();
        }
        if !record.errors.is_empty() {
            summary.error = Some(Problem { message: record.errors.join("\n"), hint: None });
        }
        let finished = Finished { agent: summary.agent, record, result, files: Mutex::default() };
        Arc::clone(state.finished.insert(Arc::new(finished)))
    }

    pub(super) fn fail(&self, failure: Failure) {
        let summary = &mut self.state().summary;
        summary.duration_ms = self.is_job().then(|| self.elapsed_ms());
        summary.status = if failure.is_cancelled() { Status::Cancelled } else { Status::Failed };
        summary.error = (!failure.is_cancelled()).then(|| failure.into());
    }

    fn elapsed_ms(&self) -> u64 {
        (now() - self.started_at).try_into().unwrap_or(0)
    }
}

fn now() -> i64 {
    jiff::Timestamp::now().as_millisecond()
}
