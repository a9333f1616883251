//! The last step: a result goes to its pull request or to its runbook's command.

use junior_base::{Failure, Result};
use junior_review::{Policy, Review, render};
use junior_settings::Origin;

use crate::pull_request::{self, Published, PullRequest};
use crate::records::Record;
use crate::redact::Redactor;
use crate::{Host, Launch, Output, Runbook, Setup, instructions};

/// Where a published result went.
pub enum Delivery {
    /// There is nowhere to send it, so the front end prints it.
    Print,
    Posted(Published),
    /// A YAML runbook's `publish` command received the result. This is its stdout.
    Handed(Vec<u8>),
}

impl Setup {
    /// For publishing a stored run: to the pull request that it reviewed, unless another is named.
    pub fn of_record(record: &Record, launch: &Launch, host: Host<'_>) -> Result<Self> {
        let mut launch = launch.clone();
        launch.overrides.set("output.publish", "true")?;
        if !is_flagged(&instructions::early(&launch)?, "runbook") {
            launch.overrides.set("runbook", &record.runbook)?;
        }
        let Some(reference) = &record.pull_request else { return Self::new(&launch, host) };
        let (named, env) = (launch.pull_request.as_deref(), &launch.env);
        Self::with(&launch, host, |settings, checkout| {
            if named.is_some()
                && let Some(other) = pull_request::open(named, settings, env, checkout, host)?
                && other.url() != reference.url()
            {
                return Ok(Some(other));
            }
            pull_request::reopen(reference, settings, env, checkout, host).map(Some)
        })
    }

    /// Checks for anything that would prevent publishing, so that a run fails before a model is
    /// paid for.
    pub fn ensure_publishable(&self, host: Host<'_>) -> Result<()> {
        let request = self.pull_request().filter(|_| self.runbook() != Runbook::Custom);
        request.map_or(Ok(()), |request| request.ensure_publishable(host))
    }

    pub fn publish(&self, result: &Output, record: &Record, host: Host<'_>) -> Result<Delivery> {
        let delivered = match (result, self.pull_request(), &self.instructions.runbook) {
            (Output::Custom(answer), _, Some(runbook)) => runbook
                .publish(answer, host)
                .map(|printed| printed.map_or(Delivery::Print, Delivery::Handed)),
            (Output::Review(review), Some(request), _) => {
                post_review(review, record, request, self.settings().output.policy(), host)
            }
            (Output::Tour(tour), Some(request), _) => {
                let markdown =
                    render::tour_markdown(tour, &record.footer(), request.comment_limit("tour"));
                request
                    .publish_comment("tour", &markdown, host)
                    .map(|published| posted(published, host))
            }
            _ => Ok(Delivery::Print),
        };
        delivered.map_err(|failure| with_way_to_finish(failure, record))
    }

    pub fn require_pull_request(&self) -> Result<&PullRequest> {
        self.pull_request().ok_or_else(|| {
            Failure::usage("this diff is not a pull request's").hint("open one by its address")
        })
    }

    /// Publishes a review that a person put together, such as on the review page.
    pub fn publish_review(
        &self,
        review: &Review,
        footer: &render::Footer,
        host: Host<'_>,
    ) -> Result<Published> {
        let request = self.require_pull_request()?;
        request.ensure_publishable(host)?;
        request.post(review, footer, self.settings().output.policy(), false, host)
    }

    /// Publishes text that a person wrote or edited, as one comment.
    pub fn publish_text(&self, markdown: &str, host: Host<'_>) -> Result<Delivery> {
        if self.runbook() == Runbook::Custom {
            return Err(Failure::usage("a YAML runbook publishes its own answer, not a file")
                .hint("drop `--publish-file`, or choose a review with `--runbook`"));
        }
        let Some(request) = self.pull_request() else { return Ok(Delivery::Print) };
        request.ensure_publishable(host)?;
        let markdown = Redactor::new(self.settings()).all(markdown);
        request.publish_comment("file", &markdown, host).map(|published| posted(published, host))
    }
}

fn post_review(
    review: &Review,
    record: &Record,
    request: &PullRequest,
    policy: Policy,
    host: Host<'_>,
) -> Result<Delivery> {
    // A review of a saved context or a checkout may have seen different lines, so its findings are
    // anchored again to the pull request.
    let published = if record.reviewed.is_some() && record.pull_request == Some(request.reference())
    {
        request.post(review, &record.footer(), policy, false, host)?
    } else {
        request.post(&request.borrow(review.clone())?, &record.footer(), policy, true, host)?
    };
    Ok(posted(published, host))
}

fn posted(published: Published, host: Host<'_>) -> Delivery {
    host.note(&published.note);
    Delivery::Posted(published)
}

fn with_way_to_finish(failure: Failure, record: &Record) -> Failure {
    if record.id.is_empty() {
        return failure;
    }
    let finish = format!("`junior publish {}` finishes the job, with no model call", record.id);
    failure.also(finish)
}

/// Whether a flag, rather than a variable or a file, gave this key its value.
pub fn is_flagged(settings: &junior_settings::Settings, key: &str) -> bool {
    settings.choices.get(key).origins().iter().any(|origin| matches!(origin, Origin::Flag(_)))
}
