//! Publishes to a pull request, or to the CI job's summary page if the token is read-only.

use junior_base::text::counted;
use junior_base::{Failure, Result};
use junior_forge::{ForgeError, ForgeHooks, JobSummary, PublishCounts, ReviewTally};
use junior_review::check::check;
use junior_review::render::{self, Footer};
use junior_review::{Policy, Recommendation, Review};

use super::{PullRequest, with_hooks};
use crate::Host;
use crate::pipeline::EarlierReviews;

/// The result of publishing a review or a comment.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Published {
    /// A line for the user.
    pub note: String,
    pub url: String,
    /// How many inline comments are new.
    pub posted: usize,
    /// Whether the posted summary requests changes. The cause may be a finding that another run
    /// posted in the meantime.
    pub blocks: bool,
    /// Commands for the CI system's runner, each to be printed as a line of its own.
    pub annotations: Vec<String>,
}

impl PullRequest {
    /// Checks for anything that would prevent publishing, so that a run fails before a model is
    /// paid for.
    pub fn ensure_publishable(&self, host: Host<'_>) -> Result<()> {
        self.connection.ensure_token()?;
        self.history()?;
        if let Some(closure) = self.closure() {
            return Err(Failure::usage(closure).hint("review it with `--no-publish`, or reopen it"));
        }
        match with_hooks(host, |hooks| self.connection.ensure_permissions(hooks)) {
            Err(error) if self.is_read_only_job(&error) => Ok(()),
            other => Ok(other?),
        }
    }

    pub fn publish_review(
        &self,
        review: &Review,
        footer: &Footer,
        host: Host<'_>,
    ) -> Result<Published> {
        self.post(review, footer, Policy::default(), false, host)
    }

    /// Publishes a review that was made from something other than this pull request, such as a
    /// checkout or a saved context. Its findings are anchored again, and the next incremental
    /// review does not start from it.
    pub fn publish_borrowed(
        &self,
        review: Review,
        footer: &Footer,
        host: Host<'_>,
    ) -> Result<Published> {
        self.post(&self.borrow(review)?, footer, Policy::default(), true, host)
    }

    /// Anchors the findings of a review that was made from another source to this pull request's
    /// diff.
    pub(crate) fn borrow(&self, review: Review) -> Result<Review> {
        let whole = self.whole()?;
        let mut review = check(review, &whole.change, whole)?;
        review.limit_coverage_to(&whole.change);
        Ok(review)
    }

    /// Posts the review and sets the commit status. `policy` is applied to earlier findings that
    /// the review does not include.
    pub(crate) fn post(
        &self,
        review: &Review,
        footer: &Footer,
        policy: Policy,
        is_borrowed: bool,
        host: Host<'_>,
    ) -> Result<Published> {
        host.step(format!("publishing to {}", self.connection.address()));
        let policy = Self::policy_for(review, policy);
        let EarlierReviews { code, rules, .. } = self.earlier_reviews(&policy, is_borrowed)?;
        let publish =
            |hooks: ForgeHooks| self.connection.publish_review(review, footer, code, rules, hooks);
        match with_hooks(host, publish) {
            Ok(counts @ PublishCounts { posted, blocks, mut tally, .. }) => {
                if blocks {
                    tally.verdict = Recommendation::RequestChanges;
                }
                self.set_last_status(review, tally, host)?;
                Ok(Published { posted, blocks, ..self.published(&describe(counts)) })
            }
            Err(error) => {
                let page = self.fall_back(error, host).inspect_err(|_| {
                    self.set_failed_status("the review could not be published", host);
                })?;
                let text = render::summary(review, footer, page.max_bytes());
                let published = self.publish_to_job(&page, &text)?;
                self.set_last_status(review, ReviewTally::of(review), host)?;
                Ok(Published { annotations: page.annotations(review), ..published })
            }
        }
    }

    /// Posts a comment of its own, or edits the last one of that `kind`, which is one word.
    pub fn publish_comment(&self, kind: &str, markdown: &str, host: Host<'_>) -> Result<Published> {
        host.step(format!("publishing to {}", self.connection.address()));
        if markdown.trim().is_empty() {
            return Err(Failure::usage("there is no text to publish").hint("check the file"));
        }
        if markdown.trim_end().len() > self.comment_limit(kind) {
            host.warn("the text is too long for a comment, and is cut");
        }
        match with_hooks(host, |hooks| self.connection.publish_comment(kind, markdown, hooks)) {
            Ok(()) => Ok(self.published("one comment")),
            Err(error) => self.publish_to_job(&self.fall_back(error, host)?, markdown),
        }
    }

    /// The most bytes that [`Self::publish_comment`] posts whole.
    pub fn comment_limit(&self, kind: &str) -> usize {
        self.connection.comment_limit(kind)
    }

    fn published(&self, what: &str) -> Published {
        let note = format!("published to {}: {what}", self.url);
        Published { note, url: self.url.clone(), ..Published::default() }
    }

    /// Whether the token was refused in a CI job that can show the review on its own page.
    pub(super) fn is_read_only_job(&self, error: &ForgeError) -> bool {
        error.is_forbidden() && self.connection.job_summary(&self.env).is_some()
    }

    /// The job's own page, if the token is read-only and the CI system has one.
    fn fall_back(&self, error: ForgeError, host: Host<'_>) -> Result<JobSummary> {
        let Some(page) = self.connection.job_summary(&self.env).filter(|_| error.is_forbidden())
        else {
            return Err(error
                .failure
                .context(format!("cannot publish to {}", self.connection.address())));
        };
        let hint = error.failure.hint.as_deref().unwrap_or_default();
        host.warn(format!("{}; {hint}", error.failure));
        Ok(page)
    }

    fn publish_to_job(&self, page: &JobSummary, markdown: &str) -> Result<Published> {
        page.append(markdown)?;
        let note = "published to the job's summary instead".into();
        Ok(Published { note, url: self.url.clone(), ..Published::default() })
    }
}

fn describe(counts: PublishCounts) -> String {
    let PublishCounts { posted, repeated, unplaced, resolved, is_superseded, .. } = counts;
    let mut parts = vec![counted(posted, "new inline comment")];
    if repeated > 0 {
        parts.push(format!("{repeated} posted before"));
    }
    if resolved > 0 {
        parts.push(format!("{} resolved", counted(resolved, "thread")));
    }
    if is_superseded {
        parts.push("no summary, since a later commit has one".into());
    } else if unplaced > 0 {
        parts.push(format!("{} in the summary", counted(unplaced, "finding")));
    }
    parts.join(", ")
}
