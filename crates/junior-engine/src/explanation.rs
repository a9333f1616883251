//! Code that `junior ask` and `junior describe` share: building the job and rendering its result.

use junior_base::{Failure, Result};
use junior_review::explain::Explanation;
use junior_review::render::{self, Screen};
use junior_settings::Format;

use crate::records::{Record, damaged};
use crate::{Host, Job, JobOptions, Launch, Runbook, Task, instructions, is_flagged, pretty};

impl Job {
    /// Builds a job for `ask` or `describe`. The task replaces the configured runbook, and its
    /// result is never published.
    pub(crate) fn explaining(launch: Launch, task: Task, host: Host<'_>) -> Result<Self> {
        let settings = instructions::early(&launch)?;
        if settings.output.publish && is_flagged(&settings, "output.publish") {
            return Err(not_published());
        }
        let runbook = Some(Runbook::Review);
        let options = JobOptions { runbook, publish: Some(false), ..JobOptions::default() };
        Ok(Self { task, ..Self::resolve(&launch.with(options)?, host)? })
    }
}

pub(crate) fn not_published() -> Failure {
    Failure::usage("an answer or a description is not published")
        .hint("`--format markdown` prints it for you to post")
}

/// Fails unless the format is JSON, Markdown or text. The other formats exist only for findings.
pub fn ensure_explanation_format(format: Format) -> Result<()> {
    if matches!(format, Format::Json | Format::Markdown | Format::Text) {
        return Ok(());
    }
    Err(Failure::usage("an answer or a description does not come in that format")
        .hint("`--format` can be `json`, `markdown` or `text`"))
}

impl Record {
    /// Renders the result of `junior ask` or `junior describe`. Call it only if
    /// [`Record::is_explanation`] is set.
    pub fn render_explanation(&self, format: Format, screen: Screen) -> Result<String> {
        ensure_explanation_format(format)?;
        let explanation: Explanation = serde_json::from_value(self.output.clone())
            .map_err(|error| damaged(&self.id, &error.to_string()))?;
        Ok(match format {
            Format::Text => render::explanation_terminal(&explanation, &self.footer(), screen),
            Format::Markdown => render::explanation_markdown(&explanation, &self.footer()),
            _ => pretty(&explanation),
        })
    }
}
