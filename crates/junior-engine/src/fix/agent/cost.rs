//! Stores the cost of `junior fix --agent` for `junior stats`, whether or not the fix is applied.

use std::path::{Path, PathBuf};

use junior_base::Result;

use crate::records::{self, ModelUsage, Record, RecordedUsage};

/// The cost of all the runs of one fix so far.
#[derive(Default)]
pub(super) struct FixCost {
    usage: RecordedUsage,
    models: Vec<ModelUsage>,
    /// The file that stores the cost. It is deleted once the applied fix's record includes the
    /// cost.
    file: Option<PathBuf>,
}

impl FixCost {
    pub(super) fn add(&mut self, run: &Record) {
        self.usage += run.usage.spent;
        for model in &run.models {
            model.add_to(&mut self.models);
        }
    }

    /// Writes the cost so far to a new file, and deletes the previous one. The other fields are
    /// copied from `run`.
    pub(super) fn store(&mut self, project_dir: &Path, run: &Record) -> Result<()> {
        if self.usage.total_tokens > 0 || self.usage.spent.cost_usd.is_some() {
            let file = records::store_cost(project_dir, self.charged_to(run.clone()))?;
            self.discard_file();
            self.file = Some(file);
        }
        Ok(())
    }

    /// Returns `record` with its usage replaced by the total of all the runs.
    pub(super) fn charged_to(&self, record: Record) -> Record {
        Record { usage: self.usage, models: self.models.clone(), ..record }
    }

    pub(super) fn discard_file(&mut self) {
        if let Some(path) = self.file.take() {
            let _ = std::fs::remove_file(path);
        }
    }
}
