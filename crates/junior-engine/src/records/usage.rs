//! What a run cost, in all and for each of its models.

use std::ops::AddAssign;

use junior_harness::Usage;
use serde::{Deserialize, Serialize};

/// The stage in which a review's models read the change.
pub(crate) const FIND_STAGE: &str = "find";
/// The only stage of a task that makes one call.
pub(crate) const ANSWER_STAGE: &str = "answer";

/// A [`Usage`] as a record holds it, with its total.
#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub struct RecordedUsage {
    #[serde(flatten)]
    pub spent: Usage,
    #[serde(default)]
    pub total_tokens: u64,
}

/// One model's share of a run.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct ModelUsage {
    pub harness: String,
    /// The model that was requested, or `None` if the harness chose it.
    pub model: Option<String>,
    /// The model that the provider or the harness says has answered.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answered_as: Option<String>,
    /// The stages in which it answered: `find`, `ranking` and `verification` in a review, and
    /// `answer` in any other task.
    pub stages: Vec<String>,
    /// How many answers the model gave. Cached answers count here, but not in `usage`.
    pub answers: u64,
    /// The total usage of the model's calls, including failed ones.
    pub usage: RecordedUsage,
    /// Why its last failed call failed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
}

impl ModelUsage {
    /// The model that was asked for, else the one that answered.
    pub fn known_model(&self) -> Option<&str> {
        self.model.as_deref().or(self.answered_as.as_deref())
    }

    /// The name by which findings and `junior stats` know it.
    pub fn name(&self) -> &str {
        self.known_model().unwrap_or(&self.harness)
    }

    /// Whether it answered the task itself, and did not only judge another model's findings.
    pub(super) fn has_main_answer(&self) -> bool {
        self.stages.iter().any(|stage| [FIND_STAGE, ANSWER_STAGE].contains(&stage.as_str()))
    }

    /// Adds this to the same model's share in `all`, or as a new one.
    pub(crate) fn add_to(&self, all: &mut Vec<Self>) {
        let is_same = |it: &&mut Self| (&it.harness, &it.model) == (&self.harness, &self.model);
        let Some(sum) = all.iter_mut().find(is_same) else { return all.push(self.clone()) };
        sum.answers += self.answers;
        sum.usage += self.usage.spent;
        sum.answered_as = sum.answered_as.take().or_else(|| self.answered_as.clone());
        sum.error = self.error.clone().or(sum.error.take());
        for stage in &self.stages {
            if !sum.stages.contains(stage) {
                sum.stages.push(stage.clone());
            }
        }
    }
}

impl From<Usage> for RecordedUsage {
    fn from(spent: Usage) -> Self {
        Self { spent, total_tokens: spent.total_tokens() }
    }
}

impl AddAssign<Usage> for RecordedUsage {
    fn add_assign(&mut self, more: Usage) {
        self.spent += more;
        self.total_tokens = self.spent.total_tokens();
    }
}
