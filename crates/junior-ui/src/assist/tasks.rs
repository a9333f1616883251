//! Background tasks in which a model answers a question or writes a fix.

use std::collections::BTreeMap;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::JoinHandle;

use junior_base::text::excerpt;
use junior_base::{Cancel, Failure, Result};
use junior_engine::{Event, Frontend, Host};
use junior_harness::Activity;
use parking_lot::Mutex;
use serde::Serialize;

use crate::app::{Problem, Signal};

const MAX_RUNNING: usize = 8;

type ByName = Mutex<BTreeMap<String, Arc<PageTask>>>;

/// The tasks by name. A task is removed when it succeeds or is cancelled. A failed task stays, with
/// its error.
pub(crate) struct Tasks {
    all: Arc<ByName>,
    threads: Mutex<Vec<JoinHandle<()>>>,
    stop: Cancel,
}

/// One task. It is also the front end that receives the task's progress.
struct PageTask {
    cancel: Cancel,
    signal: Signal,
    step: Mutex<String>,
    error: Mutex<Option<Problem>>,
}

/// The state of a task, in which the model answers a question or writes a fix.
#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct TaskStatus {
    /// Why the task failed. Null while it is running.
    error: Option<Problem>,
}

impl Tasks {
    pub(super) fn new(cancel: &Cancel) -> Self {
        Self { all: Arc::default(), threads: Mutex::default(), stop: cancel.child() }
    }

    /// Calls `prepare`, and then runs the closure that it returns on a new thread. Fails if a task
    /// with the same name is running, so that a repeated request is not paid for twice.
    pub(super) fn start<W: FnOnce(Host<'_>) -> Result<()> + Send + 'static>(
        &self,
        name: String,
        signal: &Signal,
        prepare: impl FnOnce() -> Result<W>,
    ) -> Result<()> {
        let mut threads = self.threads.lock();
        self.stop.check()?;
        let running = self.steps();
        if running.contains_key(&name) {
            return Err(
                Failure::usage("the model is at work on that already").hint("wait, or cancel")
            );
        }
        if running.len() >= MAX_RUNNING {
            return Err(Failure::usage(format!("{MAX_RUNNING} questions and fixes are under way"))
                .hint("wait for one, or cancel one"));
        }
        let work = prepare()?;
        let task = Arc::new(PageTask {
            cancel: self.stop.child(),
            signal: signal.clone(),
            step: Mutex::new("starting".into()),
            error: Mutex::default(),
        });
        self.all.lock().insert(name.clone(), Arc::clone(&task));
        signal.results();
        let all = Arc::clone(&self.all);
        threads.push(std::thread::spawn(move || {
            let host = Host { frontend: &*task, cancel: &task.cancel };
            let outcome = catch_unwind(AssertUnwindSafe(|| work(host))).unwrap_or_else(|_| {
                Err(Failure::external("junior itself failed")
                    .hint("its terminal says where; please report it"))
            });
            match outcome {
                Err(failure) if !failure.is_cancelled() => {
                    *task.error.lock() = Some(failure.into());
                }
                _ => drop(all.lock().remove(&name)),
            }
            task.signal.results();
        }));
        Ok(())
    }

    /// Stops a task that is running, and forgets one that has failed.
    pub(crate) fn cancel(&self, name: &str, signal: &Signal) {
        let mut all = self.all.lock();
        all.get(name).inspect(|task| task.cancel.cancel());
        all.retain(|its, task| its != name || task.is_running());
        signal.results();
    }

    /// What each running task is doing.
    pub(crate) fn steps(&self) -> BTreeMap<String, String> {
        let all = self.all.lock();
        let running = all.iter().filter(|(_, task)| task.is_running());
        running.map(|(name, task)| (name.clone(), task.step.lock().clone())).collect()
    }

    pub(super) fn statuses(&self) -> BTreeMap<String, TaskStatus> {
        let status = |task: &PageTask| TaskStatus { error: task.error.lock().clone() };
        self.all.lock().iter().map(|(name, task)| (name.clone(), status(task))).collect()
    }

    /// Cancels every task, and waits until each has ended its programs and removed its copies.
    pub(crate) fn stop_all(&self) {
        self.stop.cancel();
        for thread in std::mem::take(&mut *self.threads.lock()) {
            // A task reports its own panic as its failure.
            let _ = thread.join();
        }
    }
}

impl PageTask {
    fn is_running(&self) -> bool {
        self.error.lock().is_none()
    }
}

impl Frontend for PageTask {
    fn event(&self, event: Event) {
        let step = match event {
            Event::Step(text) | Event::Activity(Activity::Status(text)) => text,
            Event::Activity(Activity::Reading(path)) => format!("reading {path}"),
            Event::Activity(Activity::Searching(text)) => format!("searching for {text}"),
            Event::Activity(Activity::Running(command)) => format!("running {command}"),
            _ => return,
        };
        *self.step.lock() = excerpt(&step, 200);
        self.signal.progress();
    }
}
