//! Counts the tokens of every call that a run makes, including the calls that fail.

use std::sync::Arc;

use junior_base::Result;
use junior_harness::{Call, CallFailure, Harness, Profile, Reply, Request, Usage};
use parking_lot::Mutex;

use crate::harnesses::Purpose;
use crate::{Host, Job, Models};

/// Wraps a [`Models`], and adds up the tokens that its harnesses spend.
pub(super) struct MeteredModels<'a> {
    models: &'a dyn Models,
    spent: Arc<Mutex<Usage>>,
}

struct MeteredHarness {
    harness: Box<dyn Harness>,
    spent: Arc<Mutex<Usage>>,
}

impl<'a> MeteredModels<'a> {
    pub(super) fn new(models: &'a dyn Models) -> Self {
        Self { models, spent: Arc::default() }
    }

    pub(super) fn spent(&self) -> Usage {
        *self.spent.lock()
    }
}

impl Models for MeteredModels<'_> {
    fn harness(&self, job: &Job, purpose: Purpose, host: Host<'_>) -> Result<Box<dyn Harness>> {
        let harness = self.models.harness(job, purpose, host)?;
        Ok(Box::new(MeteredHarness { harness, spent: Arc::clone(&self.spent) }))
    }

    fn extra_harness(&self, harness: Box<dyn Harness>) -> Result<Box<dyn Harness>> {
        let harness = self.models.extra_harness(harness)?;
        Ok(Box::new(MeteredHarness { harness, spent: Arc::clone(&self.spent) }))
    }
}

impl Harness for MeteredHarness {
    fn profile(&self) -> &Profile {
        self.harness.profile()
    }

    fn command_line(&self, request: &Request) -> Option<Vec<String>> {
        self.harness.command_line(request)
    }

    fn is_deferred(&self) -> bool {
        self.harness.is_deferred()
    }

    fn send(&self, request: &Request, call: &Call<'_>) -> Result<Reply, CallFailure> {
        let sent = self.harness.send(request, call);
        *self.spent.lock() += sent.as_ref().map_or_else(|failed| failed.usage, |reply| reply.usage);
        sent
    }
}
