//! The runs that the page lists: its own jobs, and the project's records.

mod job;
mod order;
mod run;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::sync::Arc;
use std::thread::JoinHandle;

use junior_base::{Cancel, Failure, Result};
use junior_engine::records::{self, Record};
use parking_lot::Mutex;

use crate::app::Signal;
use crate::view::View;
pub(crate) use order::{Agent, Order, offers};
pub(crate) use run::{Call, Finished, Run, Summary};
#[cfg(test)]
pub(crate) use {order::Offer, run::LogLine};

/// How many of the newest records are listed, beside those that the draft shows.
const MAX_EARLIER: usize = 20;
const MAX_RUNNING: usize = 8;

/// All the runs that the page lists, and the threads of its jobs.
pub(crate) struct Runs {
    all: Mutex<Vec<Arc<Run>>>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    stop: Cancel,
}

impl Runs {
    pub(crate) fn new(cancel: &Cancel) -> Self {
        Self { all: Mutex::default(), threads: Mutex::default(), stop: cancel.child() }
    }

    /// The runs, newest first.
    pub(crate) fn list(&self) -> Vec<Arc<Run>> {
        let mut all = self.all.lock().clone();
        // A job's record may have been listed just before the job finished. List only the job.
        let ours: BTreeSet<_> =
            all.iter().filter(|run| run.is_job()).filter_map(|run| run.record_id()).collect();
        all.retain(|run| run.is_job() || !ours.contains(&run.id));
        all.sort_by_cached_key(|run| Reverse((run.started_at, run.id.clone())));
        all
    }

    pub(crate) fn summaries(&self, view: &View) -> Vec<Summary> {
        self.list().iter().map(|run| run.summary(view)).collect()
    }

    pub(crate) fn find(&self, id: &str) -> Result<Arc<Run>> {
        let found = self.all.lock().iter().find(|run| run.id == id).cloned();
        found.ok_or_else(|| Failure::usage(format!("there is no run `{id}`")))
    }

    pub(crate) fn start(&self, order: &Order, view: Arc<View>, signal: Signal) -> Result<String> {
        let launch = order.launch(&view, &self.stop)?;
        let mut threads = self.threads.lock();
        self.stop.check()?;
        if self.list().iter().filter(|run| run.is_running()).count() >= MAX_RUNNING {
            return Err(Failure::usage(format!("{MAX_RUNNING} jobs are running already"))
                .hint("wait for one, or cancel one"));
        }
        let id = format!("job-{}", threads.len() + 1);
        let run = Arc::new(Run::job(id.clone(), order, self.stop.child()));
        let branch = &view.session.subject().source_branch;
        run.state().summary.branch = Some(branch.clone()).filter(|name| !name.is_empty());
        self.all.lock().push(Arc::clone(&run));
        signal.progress();
        threads.push(std::thread::spawn(move || job::carry_out(&run, &launch, &view, &signal)));
        Ok(id)
    }

    /// Adds a record to the list, even one from outside the project's folder of records.
    pub(crate) fn add(&self, record: Record) {
        self.all.lock().extend(Run::earlier(record).map(Arc::new));
    }

    /// Lists records that have appeared, and says whether there were any.
    pub(crate) fn look_for_records(&self, view: &View, wanted: &BTreeSet<String>) -> bool {
        let stored = records::list(view.session.project_dir()).unwrap_or_default();
        let mut all = self.all.lock();
        let known: BTreeSet<_> = all.iter().filter_map(|run| run.record_id()).collect();
        let before = all.len();
        for (age, stored) in stored.into_iter().enumerate() {
            if (age < MAX_EARLIER || wanted.contains(&stored.id)) && !known.contains(&stored.id) {
                let run = stored
                    .load()
                    .map_or_else(|why| Some(Run::damaged(stored.id, why)), Run::earlier);
                all.extend(run.map(Arc::new));
            }
        }
        all.len() > before
    }

    /// Cancels every job, and waits until each has ended its programs and removed its copy.
    pub(crate) fn stop_all(&self) {
        self.stop.cancel();
        for thread in std::mem::take(&mut *self.threads.lock()) {
            // A job reports its own panic as its failure.
            let _ = thread.join();
        }
    }
}
