//! Runs a job, which is an ordinary run of the engine, and turns its events into a log.

use std::panic::{AssertUnwindSafe, catch_unwind};

use junior_base::{Failure, Result};
use junior_engine::{Event, Frontend, Host, Job, Launch, Plan, Progress, Services};
use junior_harness::Activity;

use super::{Call, Run};
use crate::app::Signal;
use crate::view::View;

/// The front end of one job. It writes the job's progress to the page's log.
struct JobLog<'a> {
    run: &'a Run,
    signal: &'a Signal,
}

pub(super) fn carry_out(run: &Run, launch: &Launch, view: &View, signal: &Signal) {
    let job = JobLog { run, signal };
    let outcome = catch_unwind(AssertUnwindSafe(|| job.work(launch, view))).unwrap_or_else(|_| {
        Err(Failure::external("junior itself failed")
            .hint("its terminal says where; please report it"))
    });
    if let Err(failure) = outcome {
        run.log("warning", if failure.is_cancelled() { "cancelled" } else { &failure.message });
        run.fail(failure);
    }
    signal.results();
}

impl JobLog<'_> {
    fn work(&self, launch: &Launch, view: &View) -> Result<()> {
        let cancel = self.run.cancel.clone().unwrap_or_default();
        let host = Host { frontend: self, cancel: &cancel };
        let outcome = junior_engine::run(&Job::resolve(launch, host)?, &Services::new(host))?;
        let outcome = outcome.filter(|it| !it.gathered.subject.is_empty()).ok_or_else(|| {
            Failure::usage("there are no changes any more").hint("refresh the diff")
        })?;
        // A job collects the change anew, so it may have found another branch than the page shows.
        let draft = view.draft_on(&outcome.gathered.subject.source_branch);
        if outcome.record_path.is_some() {
            let id = outcome.record.id.clone();
            if let Err(failure) = draft.update(|draft| _ = draft.runs.insert(id)) {
                host.warn(format!("this run will not be shown after a restart: {failure}"));
            }
        }
        self.run.log("step", "finished");
        self.run.show(&draft, true);
        self.run.finish(outcome.record, outcome.result).remember(&outcome.gathered.files);
        // Report a failed call as the job's error. The rest of the review is still shown.
        outcome.failures.into_iter().next().map_or(Ok(()), Err)
    }

    fn show_plan(&self, plan: &Plan) {
        let calls = plan.calls.iter().map(|call| Call {
            system_prompt: call.request.system_prompt.clone(),
            user_message: call.request.user_message.clone(),
            command: plan.command_line(call).map(|words| command_line(&words)),
        });
        let mut state = self.run.state();
        state.calls = calls.collect();
        state.summary.harness = Some(plan.profile().name.into());
        state.summary.model.clone_from(&plan.profile().model);
    }

    fn now_doing(&self, text: String) {
        self.run.state().summary.step = text;
    }

    fn began(&self, kind: &'static str, text: &str) {
        self.run.log(kind, text);
        self.now_doing(junior_base::text::excerpt(text, 200));
    }
}

impl Frontend for JobLog<'_> {
    fn progress(&self, progress: Progress<'_>) {
        if let Progress::Asking(plan) = progress {
            self.show_plan(plan);
        }
        self.event(progress.to_event());
    }

    fn event(&self, event: Event) {
        match event {
            Event::Step(text) => self.began("step", &text),
            Event::Note(text) | Event::Detail(text) => self.run.log("note", &text),
            Event::Warning(text) | Event::Activity(Activity::Warning(text)) => {
                self.run.log("warning", &text);
            }
            Event::Calls { total: 1, .. } => {}
            Event::Calls { done, total } => {
                self.began("step", &format!("{done} of {total} calls done"));
            }
            Event::Activity(Activity::Reading(path)) => {
                self.began("activity", &format!("reading {path}"));
            }
            Event::Activity(Activity::Searching(text)) => {
                self.began("activity", &format!("searching for {text}"));
            }
            Event::Activity(Activity::Running(command)) => {
                self.began("activity", &format!("running {command}"));
            }
            Event::Activity(Activity::Status(text)) => self.now_doing(text),
            Event::Activity(Activity::Downloading { name, done, total }) => {
                self.now_doing(format!("downloading {name}: {}%", done * 100 / total.max(1)));
            }
        }
        self.signal.progress();
    }
}

/// Formats a command as it would be typed in a POSIX shell.
fn command_line(words: &[String]) -> String {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./=:,@+".contains(c);
    let quoted = |word: &String| {
        if !word.is_empty() && word.chars().all(is_plain) {
            word.clone()
        } else {
            format!("'{}'", word.replace('\'', r"'\''"))
        }
    };
    words.iter().map(quoted).collect::<Vec<_>>().join(" ")
}
