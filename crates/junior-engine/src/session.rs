//! A run taken one step at a time, for a front end that looks at each step's result.

use std::path::Path;
use std::sync::Arc;

use junior_base::Result;
use junior_review::Subject;
use junior_settings::Settings;

use crate::collect::gather;
use crate::harnesses::Purpose;
use crate::pull_request::PullRequest;
use crate::{Files, Gathered, Host, Job, Launch, Origin, Outcome, Output, Plan, Services, Setup};

/// A job whose change has been gathered. [`Session::plan`] and [`Session::run`] are the remaining
/// steps of [`crate::run`].
pub struct Session {
    job: Job,
    gathered: Arc<Gathered>,
}

impl Session {
    pub fn open(launch: &Launch, host: Host<'_>) -> Result<Self> {
        Self::collect(Setup::new(launch, host)?, launch, host)
    }

    /// Gathers the change for an existing [`Setup`], for a front end that looks at the settings
    /// first.
    pub fn collect(setup: Setup, launch: &Launch, host: Host<'_>) -> Result<Self> {
        Self::for_job(Job::new(setup, launch), host)
    }

    /// Gathers the change for a job that is already resolved, such as a question.
    pub fn for_job(job: Job, host: Host<'_>) -> Result<Self> {
        Ok(Self { gathered: Arc::new(gather(&job, host)?), job })
    }

    pub fn plan(&self, host: Host<'_>) -> Result<Plan> {
        Plan::new(&self.job, &self.gathered, Purpose::Run, Services::new(host))
    }

    /// Like [`Self::plan`], but for a dry run, so the harness need not be ready.
    pub fn preview(&self, host: Host<'_>) -> Result<Plan> {
        Plan::new(&self.job, &self.gathered, Purpose::DryRun, Services::new(host))
    }

    pub fn run(&self, plan: &Plan, host: Host<'_>) -> Result<Outcome> {
        crate::run::execute(&self.job, &self.gathered, plan, host)
    }

    /// Saves a result that could be neither recorded nor printed, and returns a message that says
    /// where.
    pub fn keep(&self, result: &Output) -> String {
        self.job.setup.keep(result)
    }

    pub fn setup(&self) -> &Setup {
        &self.job.setup
    }

    pub fn settings(&self) -> &Settings {
        self.job.settings()
    }

    /// The runbook, or the command that takes its place, such as `ask`.
    pub fn task_name(&self) -> &str {
        self.job.task_name()
    }

    pub fn project_dir(&self) -> &Path {
        self.setup().project_dir()
    }

    pub fn pull_request(&self) -> Option<&PullRequest> {
        self.setup().pull_request()
    }

    pub fn subject(&self) -> &Subject {
        &self.gathered.subject
    }

    pub fn files(&self) -> &Files {
        &self.gathered.files
    }

    pub fn origin(&self) -> &Origin {
        &self.gathered.origin
    }

    /// Whether the checkout has uncommitted work that the change leaves out.
    pub fn leaves_out_work(&self) -> bool {
        self.gathered.leaves_out_work()
    }

    /// Why [`crate::run_unless_skipped`] would not run this job.
    pub fn skip(&self) -> Option<crate::Skip> {
        crate::Skip::of(&self.job, crate::SkipDefaults::default())
    }

    /// Whether there is nothing to run.
    pub fn is_idle(&self) -> bool {
        self.gathered.is_idle(&self.job)
    }

    pub(crate) fn redactor(&self) -> &crate::redact::Redactor {
        &self.gathered.redactor
    }
}
