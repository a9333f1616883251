//! The commands that run a task on the whole pull request: `review`, `tour` and `describe`.

use junior_base::Result;
use junior_base::text::counted;
use junior_forge::ReplyOutcome;
use junior_review::render;
use junior_settings::Format;

use super::{DraftReply, Responder};
use crate::selection::select;
use crate::{Delivery, Files, Job, JobOptions, Output, Runbook, Task};

pub(super) const PAUSED: &str = "Paused: I will not review new pushes here, so they will have no \
    verdict. `/junior resume` ends the pause, and `/junior review` reviews once.";
pub(super) const RESUMED: &str = "Resumed: I will review the next push. `/junior review` reviews \
    what is here now.";

impl Responder<'_> {
    /// Whether every changed file is skipped, as lock files are. No call can be planned in that
    /// case.
    pub(super) fn has_nothing_to_read(&self) -> Result<bool> {
        let whole = self.request()?.whole()?;
        let files = Files { before: whole.before.clone(), after: whole.after.clone() };
        Ok(select(&self.job.setup, &whole.change, &files)?.files.is_empty())
    }

    /// Runs `/junior review`: reviews the whole pull request, even if it is paused or a skip
    /// setting matches.
    pub(super) fn review(&mut self, profile: Option<&str>) -> Result<DraftReply> {
        let mut launch = self.launch.clone();
        profile.map(|name| launch.overrides.set("llm.profile", name)).transpose()?;
        let mut job = Job::resolve(&launch, self.services.host)?;
        job.read_whole_request();
        let Some(outcome) = self.run(Some(&mut job))? else {
            return Ok(DraftReply::without_change());
        };
        let Output::Review(review) = &outcome.result else {
            return Ok(DraftReply::without_change());
        };
        self.report.failures.extend(outcome.failures.iter().cloned());
        if !self.report.published {
            let text = render::markdown(review, &outcome.record.footer());
            return Ok(DraftReply::new(ReplyOutcome::Done, text));
        }
        let delivery = job.setup.publish(&outcome.result, &outcome.record, self.services.host)?;
        let blocks = matches!(delivery, Delivery::Posted(published) if published.blocks);
        self.report.blocks = Some(blocks);
        let head = outcome.record.head_commit.as_deref().unwrap_or_default();
        let text = format!(
            "I reviewed {}{}: {}{}. The summary has the details.",
            if review.is_incomplete() { "only a part of " } else { "" },
            head.get(..10).unwrap_or(head),
            counted(review.comments.len(), "open finding"),
            if blocks { ", and changes are requested" } else { "" },
        );
        Ok(DraftReply::new(ReplyOutcome::Done, text))
    }

    /// Runs `/junior tour`. The tour is posted in its own comment, as with `junior tour --publish`.
    pub(super) fn tour(&mut self) -> Result<DraftReply> {
        let options = JobOptions { runbook: Some(Runbook::Tour), ..JobOptions::default() };
        let mut job = Job::resolve(&self.launch.clone().with(options)?, self.services.host)?;
        job.read_whole_request();
        let Some(outcome) = self.run(Some(&mut job))? else {
            return Ok(DraftReply::without_change());
        };
        let text = match &outcome.result {
            Output::Tour(tour) if !self.report.published => {
                render::tour_markdown(tour, &outcome.record.footer(), usize::MAX)
            }
            tour => {
                job.setup.publish(tour, &outcome.record, self.services.host)?;
                "The tour is posted, in the comment that starts with \"Code Tour\".".to_owned()
            }
        };
        Ok(DraftReply::new(ReplyOutcome::Done, text))
    }

    /// Runs `/junior describe`, and replies with the result. The pull request's own title and
    /// description are not edited.
    pub(super) fn describe(&mut self) -> Result<DraftReply> {
        self.job.task = Task::Describe { template: None };
        let Some(outcome) = self.run(None)? else { return Ok(DraftReply::without_change()) };
        let screen = render::Screen { width: usize::MAX, color: false };
        let written = outcome.record.render_explanation(Format::Markdown, screen)?;
        let text =
            format!("Here are a title and a description that you can use.\n\n**Title:** {written}");
        Ok(DraftReply::new(ReplyOutcome::Done, text))
    }
}
