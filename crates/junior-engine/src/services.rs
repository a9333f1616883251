//! What a run needs from the program around it.

use junior_base::Result;
use junior_harness::Harness;

use crate::harnesses::{self, Purpose};
use crate::{Host, Job};

/// The dependencies of a run: the front end that receives its progress, and the source of its
/// models.
#[derive(Clone, Copy)]
pub struct Services<'a> {
    pub host: Host<'a>,
    pub models: &'a dyn Models,
}

/// Gives a job its way of reaching a model. A program that embeds junior can bring its own.
pub trait Models {
    fn harness(&self, job: &Job, purpose: Purpose, host: Host<'_>) -> Result<Box<dyn Harness>>;

    /// Called with the harness of each extra model, such as a fallback. An implementation may wrap
    /// it or refuse it.
    fn extra_harness(&self, harness: Box<dyn Harness>) -> Result<Box<dyn Harness>> {
        Ok(harness)
    }
}

/// The harness that the job's task requires, else the one in its settings.
struct ConfiguredModels;

impl<'a> Services<'a> {
    /// Services with the harness that the settings choose.
    pub fn new(host: Host<'a>) -> Self {
        Self { host, models: &ConfiguredModels }
    }
}

impl Models for ConfiguredModels {
    fn harness(&self, job: &Job, purpose: Purpose, host: Host<'_>) -> Result<Box<dyn Harness>> {
        let required = job.setup.runbook().required_harness();
        harnesses::choose(job.settings(), &job.setup.env, required, purpose, host)
    }
}
