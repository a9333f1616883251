//! Tracks each model's answers, cost and failures during a run.

use junior_harness::{Profile, Usage};
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::FailedCall;
use crate::records::ModelUsage;

/// The models of one run, in the order in which they were first asked.
#[derive(Default)]
pub(super) struct ModelLog {
    entries: Mutex<Vec<LoggedModel>>,
}

struct LoggedModel {
    usage: ModelUsage,
    /// A failure, such as a rate limit, that would also affect the model's later calls.
    outage: Option<FailedCall>,
}

impl ModelLog {
    /// Records that the model is being asked, and returns its outage if it has had one.
    pub(super) fn ask(&self, model: &Profile) -> Option<FailedCall> {
        self.entry(model).outage.clone()
    }

    /// Records an answer and its cost. `answered_as` is the model name that the provider reported.
    pub(super) fn answered(
        &self,
        model: &Profile,
        stage: &str,
        answered_as: Option<String>,
        spent: Usage,
    ) {
        let usage = &mut self.entry(model).usage;
        usage.answers += 1;
        usage.usage += spent;
        usage.answered_as = usage.answered_as.take().or(answered_as);
        if !usage.stages.iter().any(|known| known == stage) {
            usage.stages.push(stage.to_owned());
        }
    }

    pub(super) fn failed(&self, model: &Profile, failed: &FailedCall, spent: Usage) {
        let mut entry = self.entry(model);
        entry.usage.usage += spent;
        entry.usage.error = Some(failed.failure.message.clone());
        if failed.is_outage() {
            entry.outage = Some(failed.clone());
        }
    }

    pub(super) fn name_of(&self, model: &Profile) -> String {
        self.entry(model).usage.name().to_owned()
    }

    pub(super) fn all(&self) -> Vec<ModelUsage> {
        self.entries.lock().iter().map(|entry| entry.usage.clone()).collect()
    }

    fn entry(&self, model: &Profile) -> MappedMutexGuard<'_, LoggedModel> {
        MutexGuard::map(self.entries.lock(), |entries| {
            let is_it =
                |it: &LoggedModel| it.usage.harness == model.name && it.usage.model == model.model;
            let index = entries.iter().position(is_it).unwrap_or_else(|| {
                let (harness, model) = (model.name.to_owned(), model.model.clone());
                let usage = ModelUsage { harness, model, ..ModelUsage::default() };
                entries.push(LoggedModel { usage, outage: None });
                entries.len() - 1
            });
            &mut entries[index]
        })
    }
}
