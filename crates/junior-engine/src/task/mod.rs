//! The kinds of work that a job can be. Each is one file, with a `plan` and an `answer` function.

mod ask;
mod describe;
mod fix;
mod reply;
mod review;
mod runbook;
mod tour;

use std::sync::Arc;

use junior_base::{Failure, Result};
use junior_review::agent::Agent;

pub use self::fix::FixRound;
use crate::calls::Caller;
use crate::{Gathered, Host, Job, Output, Plan, Runbook};
pub use ask::UserQuestion;
pub use reply::CommentToAnswer;

/// What a job asks of the model.
#[derive(Debug, Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// Find faults and give a verdict, with our own prompt or with that of a review agent.
    Review(Option<Agent>),
    /// Explain the change, stop by stop.
    Tour,
    /// Write edits that fix findings. [`crate::fix::AgentFix`] runs this task.
    Fix(Arc<FixRound>),
    /// Run the project's YAML runbook.
    YamlRunbook,
    /// Answer a question. See [`Job::ask`].
    Ask(Box<UserQuestion>),
    /// Reply to a comment on a pull request. [`crate::conversation::respond`] runs this task.
    Reply(Box<CommentToAnswer>),
    /// Write a title and description. See [`Job::describe`].
    Describe { template: Option<String> },
}

/// A task's result, with what went wrong on the way to it.
pub(crate) struct TaskResult {
    pub result: Output,
    /// Calls that failed while others were answered.
    pub failures: Vec<Failure>,
    /// Why ranking or verification did not happen.
    pub skipped_checks: Vec<String>,
}

impl Task {
    pub(crate) fn of(runbook: Runbook) -> Self {
        match runbook {
            Runbook::Review => Self::Review(None),
            Runbook::Agent(agent) => Self::Review(Some(agent)),
            Runbook::Tour => Self::Tour,
            Runbook::Custom => Self::YamlRunbook,
        }
    }

    pub(crate) fn is_review(&self) -> bool {
        matches!(self, Self::Review(_))
    }

    /// Whether this is a fix. A fix runs even if the change is empty, and the settings for parts
    /// and passes apply to the review that follows it.
    pub(crate) fn is_fix(&self) -> bool {
        matches!(self, Self::Fix(_))
    }

    /// The command's name, for the tasks that explain a change in place of running a runbook.
    pub(crate) fn explanation_name(&self) -> Option<&'static str> {
        match self {
            Self::Ask(_) => Some("ask"),
            Self::Reply(_) => Some("respond"),
            Self::Describe { .. } => Some("describe"),
            _ => None,
        }
    }

    /// Adds the task's calls to a plan that has its harness and its files.
    pub(crate) fn plan(&self, job: &Job, gathered: &Gathered, plan: &mut Plan) -> Result<()> {
        match self {
            Self::Review(agent) => review::plan(*agent, job, gathered, plan),
            Self::Fix(round) => fix::plan(round, job, gathered, plan),
            Self::Ask(question) => ask::plan(question, gathered, plan),
            Self::Reply(comment) => reply::plan(comment, gathered, plan),
            Self::Describe { template } => describe::plan(template.as_deref(), job, gathered, plan),
            Self::Tour => tour::plan(job, gathered, plan),
            Self::YamlRunbook => runbook::plan(job, gathered, plan),
        }
    }

    /// Makes the plan's calls and checks their answers.
    pub(crate) fn answer(
        &self,
        job: &Job,
        gathered: &Gathered,
        plan: &Plan,
        caller: &Caller<'_>,
        host: Host<'_>,
    ) -> Result<TaskResult> {
        match self {
            Self::Review(agent) => review::answer(*agent, job, gathered, plan, caller, host),
            Self::Fix(round) => fix::answer(round, gathered, plan, caller).map(TaskResult::from),
            Self::Ask(question) => {
                ask::answer(question, gathered, plan, caller).map(TaskResult::from)
            }
            Self::Reply(comment) => {
                reply::answer(comment, gathered, plan, caller).map(TaskResult::from)
            }
            Self::Describe { .. } => describe::answer(gathered, plan, caller).map(TaskResult::from),
            Self::Tour => tour::answer(gathered, plan, caller).map(TaskResult::from),
            Self::YamlRunbook => runbook::answer(job, gathered, plan, caller).map(TaskResult::from),
        }
    }
}

impl From<Output> for TaskResult {
    fn from(result: Output) -> Self {
        Self { result, failures: Vec::new(), skipped_checks: Vec::new() }
    }
}
