//! The review in progress, which every tab shares.

mod choosing;
mod fixing;
mod sending;
mod signal;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::SystemTime;

use junior_base::{Cancel, Environment, Failure, Result};
use junior_engine::records::Record;
use junior_engine::{Host, Launch};
use parking_lot::Mutex;
use serde::Serialize;

use crate::assist::Assistant;
use crate::draft::{Patch, Shown};
use crate::preferences::{self, Preferences};
use crate::results::Results;
use crate::runs::{Order, Runs, Summary};
use crate::view::View;
pub(crate) use choosing::Choice;
pub use sending::Ending;
#[cfg(test)]
pub(crate) use sending::Preview;
pub(crate) use sending::Verdict;
pub(crate) use signal::Signal;

/// The state of the page's server: the current view, the runs and the draft.
pub(crate) struct App {
    /// The launch from the command line, before any choice on the page.
    launch: Launch,
    /// Where drafts and preferences are kept.
    pub folder: PathBuf,
    pub cancel: Cancel,
    pub runs: Runs,
    pub assistant: Assistant,
    pub signal: Signal,
    view: Mutex<Arc<View>>,
    /// The base branch last chosen on the page. It applies until another is chosen.
    base: Mutex<Option<String>>,
    /// Held while the view is replaced, a fix is written or a review is posted.
    busy: Mutex<()>,
    /// Held while the draft is read or written, so that a later state has a later revision.
    drafting: Mutex<()>,
    /// When the draft was last written, as far as the tabs have been told.
    draft_modified: Mutex<Option<SystemTime>>,
    /// The findings whose fixes were in the working tree at the last check.
    applied: Mutex<Vec<String>>,
    ending: OnceLock<Ending>,
}

/// An error to show to the user.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Problem {
    pub message: String,
    /// What the user can do about the error.
    pub hint: Option<String>,
}

/// The server's current state. Each event of `GET events` holds one.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Progress {
    #[serde(flatten)]
    revisions: signal::Revisions,
    /// How the user ended the review. Null until then.
    ended: Option<Verdict>,
    /// The same list as `GET runs`.
    runs: Vec<Summary>,
    /// What each running task is doing, by the task's name: `question:ID` or `fix:KEY`.
    steps: BTreeMap<String, String>,
}

impl App {
    pub(crate) fn open(launch: Launch, record: Option<Record>, host: Host<'_>) -> Result<Self> {
        let folder =
            launch.env.state_dir().map(|state| state.join("review-page")).ok_or_else(|| {
                Failure::usage("there is no home folder to keep comments in")
                    .hint("set `HOME` or `XDG_STATE_HOME`")
            })?;
        let view = match &record {
            Some(record) => choosing::view_of(record, &launch, &folder, host)?,
            None => View::open(1, launch.clone(), &folder, host)?,
        };
        let app = Self {
            launch,
            folder,
            cancel: host.cancel.clone(),
            runs: Runs::new(host.cancel),
            assistant: Assistant::new(host.cancel),
            signal: Signal::new(&view),
            draft_modified: Mutex::new(view.draft.modified()),
            applied: Mutex::default(),
            view: Mutex::new(Arc::new(view)),
            base: Mutex::default(),
            busy: Mutex::default(),
            drafting: Mutex::default(),
            ending: OnceLock::new(),
        };
        let named = record.as_ref().map(|record| record.id.clone());
        if let Some(record) = record {
            app.runs.add(record);
        }
        app.restore_runs(&app.view())?;
        if let Some(id) = named {
            app.runs.list().iter().for_each(|run| run.show(&app.view().draft, run.id == id));
        }
        Ok(app)
    }

    pub(crate) fn view(&self) -> Arc<View> {
        Arc::clone(&self.view.lock())
    }

    pub(crate) fn environment(&self) -> &Environment {
        &self.launch.env
    }

    pub(crate) fn ending(&self) -> Option<Ending> {
        self.ending.get().cloned()
    }

    pub(crate) fn is_over(&self) -> bool {
        self.ending.get().is_some() || self.cancel.is_cancelled()
    }

    pub(crate) fn progress(&self) -> Progress {
        Progress {
            revisions: self.signal.revisions(),
            ended: self.ending.get().map(Ending::verdict),
            steps: self.assistant.tasks.steps(),
            runs: self.runs.summaries(&self.view()),
        }
    }

    pub(crate) fn results(&self) -> Result<Results> {
        let view = self.view();
        Ok(Results::of(&self.runs.list(), &view, &view.draft.read()?))
    }

    pub(crate) fn draft(&self) -> Result<Shown> {
        let _turn = self.drafting.lock();
        let (revision, view) = (self.signal.revisions().draft, self.view());
        Ok(view.draft.read()?.shown(&view, revision))
    }

    pub(crate) fn edit_draft(&self, patch: Patch) -> Result<Shown> {
        let _turn = self.drafting.lock();
        let view = self.view();
        let mut changes_a_fix = false;
        let draft = view.draft.update(|draft| {
            changes_a_fix = patch.changes_a_fix(draft);
            draft.take(patch, &view);
        })?;
        *self.draft_modified.lock() = view.draft.modified();
        if changes_a_fix {
            self.signal.results();
        }
        Ok(draft.shown(&view, self.signal.draft()))
    }

    pub(crate) fn change_preferences(&self, changed: Preferences) -> Result<()> {
        let _turn = self.drafting.lock();
        preferences::change(&self.folder, changed)
    }

    pub(crate) fn start(&self, order: &Order) -> Result<String> {
        self.runs.start(order, self.view(), self.signal.clone())
    }

    /// Starts a new job with the same options as the job `id`.
    pub(crate) fn retry(&self, id: &str) -> Result<String> {
        let order = self.runs.find(id)?.order.clone();
        self.start(&order.ok_or_else(|| {
            Failure::usage(format!("`{id}` was not started from this page"))
                .hint("start a new run in the Agents tab")
        })?)
    }

    pub(crate) fn show_run(&self, id: &str, shown: bool) -> Result<()> {
        let (run, view) = (self.runs.find(id)?, self.view());
        run.show(&view.draft, shown);
        self.signal.results();
        let Some(record) = run.record_id() else { return Ok(()) };
        let saved = view.draft.update(|draft| {
            _ = if shown { draft.runs.insert(record) } else { draft.runs.remove(&record) };
        });
        saved.map(drop)
    }

    /// Shows the runs that this view's draft was last showing.
    fn restore_runs(&self, view: &View) -> Result<()> {
        let wanted = view.draft.read()?.runs;
        self.runs.look_for_records(view, &wanted);
        for run in self.runs.list() {
            if let Some(id) = run.record_id() {
                run.show(&view.draft, wanted.contains(&id));
            }
        }
        Ok(())
    }
}

impl From<Failure> for Problem {
    fn from(failure: Failure) -> Self {
        Self { message: failure.message, hint: failure.hint }
    }
}
