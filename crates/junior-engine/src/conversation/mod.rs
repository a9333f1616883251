//! `junior respond`: answers the comments that wait on a pull request, each once.
//!
//! ```text
//! read ─▶ who may, and the limit ─▶ acknowledge all ─▶ for each: act, reply ─▶ decide again
//! ```
//!
//! A comment counts as answered once it has a reply, so the reply is posted only after the work is
//! done. If a run stops before that, the next run handles the comment.

mod commands;
mod findings;
mod fix;
mod limit;
mod meter;
mod recount;
mod report;

use std::collections::{HashMap, HashSet};

use junior_base::{Failure, FailureKind, Result};
pub use junior_forge::ReplyOutcome;
use junior_forge::{Access, FindingDismissal, Inquiry, ReplyState};
use junior_review::conversation::{CommentCommand, HELP};

use crate::pull_request::PullRequest;
use crate::{Job, JobOptions, Launch, Outcome, Services};
use limit::{Allowance, AnswerLimit};
pub use report::{ReplyReport, RespondReport};

/// A reply that is ready to be posted.
struct DraftReply {
    outcome: ReplyOutcome,
    text: String,
    dismissal: Option<FindingDismissal>,
}

/// A waiting comment, with what its author may do.
struct Admitted {
    inquiry: Inquiry,
    access: Access,
    allowance: Allowance,
}

/// Deals with the comments of one pull request, one after another.
struct Responder<'a> {
    /// The launch options, for starting other jobs on the same pull request.
    launch: Launch,
    /// A job that covers the whole pull request. Its task is set before each call.
    job: Job,
    services: &'a Services<'a>,
    /// The token budget, which all the calls share.
    max_total_tokens: Option<u64>,
    /// The keys of the findings that this run has dismissed or withdrawn.
    dismissed: HashSet<String>,
    report: RespondReport,
}

/// Answers the unanswered comments on the pull request that `launch` names. Without
/// `output.publish`, it writes nothing to the forge. A failure on one comment goes into the report
/// and does not stop the others.
pub fn respond(launch: &Launch, services: &Services<'_>) -> Result<RespondReport> {
    let host = services.host;
    let mut responder = Responder::new(launch, services)?;
    if let Some(closure) = responder.request()?.closure() {
        host.note(format!("{closure}, so nothing is answered"));
        return Ok(responder.report);
    }
    let waiting = responder.admit()?;
    if responder.report.published && !waiting.is_empty() {
        let request = responder.request()?;
        request.ensure_publishable(host)?;
        for one in waiting.iter().filter(|one| one.is_carried_out()) {
            request.acknowledge(&one.inquiry, host);
        }
    }
    for one in &waiting {
        let done = responder.deal_with(one);
        responder.note_failure(done)?;
    }
    if responder.report.published {
        let done = responder.update_verdict();
        responder.note_failure(done)?;
    }
    Ok(responder.report)
}

/// Adds a reaction to each comment that [`respond`] will act on, for a caller that cannot run
/// [`respond`] yet. It calls no model and posts no comment, so it can run during a review.
pub fn acknowledge(launch: &Launch, services: &Services<'_>) -> Result<()> {
    let mut responder = Responder::new(launch, services)?;
    let (waiting, request) = (responder.admit()?, responder.request()?);
    if responder.report.published && request.closure().is_none() {
        for one in waiting.iter().filter(|one| one.is_carried_out()) {
            request.acknowledge(&one.inquiry, services.host);
        }
    }
    Ok(())
}

/// Runs [`respond`] on each open pull request that has unanswered comments. A failure on one does
/// not stop the others.
pub fn respond_to_all(launch: &Launch, services: &Services<'_>) -> Result<Vec<RespondReport>> {
    let mut reports = Vec::new();
    for url in crate::pull_request::with_waiting_comments(launch, services.host)? {
        let report =
            respond(&Launch { pull_request: Some(url.clone()), ..launch.clone() }, services);
        services.host.cancel.check()?;
        reports.push(report.unwrap_or_else(|failure| RespondReport {
            pull_request: url,
            failures: vec![failure],
            ..RespondReport::default()
        }));
    }
    Ok(reports)
}

impl<'a> Responder<'a> {
    fn new(launch: &Launch, services: &'a Services<'a>) -> Result<Self> {
        let mut job = Job::resolve(launch, services.host)?;
        let url = job.setup.pull_request().map(|it| it.url().to_owned()).ok_or_else(|| {
            Failure::usage("no pull request is named")
                .hint("pass `--pr` its number or URL, or pass `--all`")
        })?;
        let mut launch = Launch { pull_request: Some(url.clone()), ..launch.clone() };
        if !job.setup.runbook().has_findings() {
            let runbook = Some(crate::Runbook::Review);
            launch = launch.with(JobOptions { runbook, ..JobOptions::default() })?;
            job = Job::resolve(&launch, services.host)?;
        }
        job.read_whole_request();
        let (llm, published) = (
            &mut job.setup.instructions.settings.llm,
            job.setup.instructions.settings.output.publish,
        );
        // Parts, passes and verification apply only to reviews, which get their own job.
        (llm.max_parts, llm.passes, llm.verify) = (1, 1, false);
        Ok(Self {
            max_total_tokens: llm.max_total_tokens,
            report: RespondReport { pull_request: url, published, ..RespondReport::default() },
            dismissed: HashSet::new(),
            launch,
            job,
            services,
        })
    }

    fn request(&self) -> Result<&PullRequest> {
        self.job.setup.require_pull_request()
    }

    /// Returns the unanswered comments that should get a reply. Comments from bots and comments
    /// over the limit get none.
    fn admit(&mut self) -> Result<Vec<Admitted>> {
        let (host, output) = (self.services.host, &self.job.settings().output);
        let request = self.job.setup.require_pull_request()?;
        let inquiries = request.inquiries(host)?;
        let mut limit = AnswerLimit::new(output.max_answers, &request.discussion()?.replies());
        let (mut known, mut admitted) = (HashMap::new(), Vec::new());
        for inquiry in inquiries {
            let access = known.entry(inquiry.account.clone()).or_insert_with(|| {
                if output.lists_writer(&inquiry.account) {
                    return Some(Access::Write);
                }
                let access = request.access(&inquiry.account, host);
                access.map_err(|failure| self.report.failures.push(failure)).ok()
            });
            host.cancel.check()?;
            let Some(access) = access.filter(|&access| access != Access::Bot) else { continue };
            let allowance =
                limit.take(&inquiry.thread_key, &inquiry.command, access == Access::Write);
            admitted.extend(allowance.map(|allowance| Admitted { inquiry, access, allowance }));
        }
        Ok(admitted)
    }

    fn deal_with(&mut self, one: &Admitted) -> Result<()> {
        let (inquiry, host) = (&one.inquiry, self.services.host);
        host.step(format!("answering `{}`", inquiry.said.author));
        let spent = self.report.usage;
        let DraftReply { outcome, text, dismissal } = match self.draft(one) {
            // The model call cost tokens and failed, and the author has no write access. Post a
            // refusal, so that later runs do not pay for the same comment again.
            Err(failure)
                if one.access != Access::Write
                    && self.report.usage != spent
                    && failure.kind == FailureKind::External =>
            {
                host.warn(format!(
                    "the comment of `{}` is given up: {failure}",
                    inquiry.said.author
                ));
                DraftReply::refusal(
                    "I could not produce an answer to this. A new comment gets a new try.",
                )
            }
            draft => draft?,
        };
        let finding = dismissal.as_ref().map(|it| &it.finding).or(inquiry.finding.as_ref());
        let mut reply = ReplyReport {
            comment: inquiry.key.clone(),
            author: inquiry.said.author.clone(),
            file_path: inquiry.said.file_path.clone(),
            line_number: inquiry.said.line_number,
            command: inquiry.command.name(),
            outcome,
            finding: finding.map(|stored| stored.id.clone()),
            text,
            posted: false,
        };
        let state = ReplyState {
            to: inquiry.key.clone(),
            thread: inquiry.thread_key.clone(),
            asked_at: inquiry.said.created_at.clone(),
            is_to_writer: one.access == Access::Write,
            outcome,
            dismissal,
        };
        let posted = if self.report.published {
            self.request()?.reply(inquiry, &reply.text, &state, host)
        } else {
            Ok(false)
        };
        reply.posted = posted == Ok(true);
        self.report.replies.push(reply);
        posted?;
        self.dismissed.extend(state.dismissal.map(|it| it.finding.key()));
        Ok(())
    }

    fn draft(&mut self, one: &Admitted) -> Result<DraftReply> {
        if let Allowance::LastWord(text) = one.allowance {
            return Ok(DraftReply::new(ReplyOutcome::LimitReached, text));
        }
        let command = &one.inquiry.command;
        if let Some(why) = one.lack_of_access().filter(|_| command.needs_write_access()) {
            return Ok(DraftReply::refusal(format!("I did not run `{}`: {why}", command.name())));
        }
        match command {
            CommentCommand::Question | CommentCommand::Tour | CommentCommand::Describe
                if self.has_nothing_to_read()? =>
            {
                Ok(DraftReply::without_change())
            }
            CommentCommand::Question => self.answer(one),
            CommentCommand::Dismiss(words) => self.dismiss(&one.inquiry, words),
            CommentCommand::Fix(id) => self.fix(&one.inquiry, id.as_deref()),
            CommentCommand::Review => self.review(None),
            CommentCommand::ReviewThorough => self.review(Some("thorough")),
            CommentCommand::Tour => self.tour(),
            CommentCommand::Describe => self.describe(),
            CommentCommand::Pause => Ok(DraftReply::new(ReplyOutcome::Paused, commands::PAUSED)),
            CommentCommand::Resume => Ok(DraftReply::new(ReplyOutcome::Resumed, commands::RESUMED)),
            CommentCommand::Help => Ok(DraftReply::new(ReplyOutcome::Done, HELP)),
        }
    }

    /// Runs `other`, or else the responder's own job, within what is left of the token budget.
    /// Answers are cached, so a reply that could not be posted is not paid for again.
    fn run(&mut self, other: Option<&mut Job>) -> Result<Option<Outcome>> {
        let job = other.unwrap_or(&mut self.job);
        let spent = self.report.usage.total_tokens();
        job.setup.instructions.settings.llm.max_total_tokens =
            self.max_total_tokens.map(|most| most.saturating_sub(spent).max(1));
        job.caches_every_call = true;
        let models = meter::MeteredModels::new(self.services.models);
        let outcome = crate::run(job, &Services { models: &models, ..*self.services });
        self.report.usage += models.spent();
        outcome
    }

    /// Keeps a failure for the report, unless the run was stopped.
    fn note_failure(&mut self, done: Result<()>) -> Result<()> {
        self.services.host.cancel.check()?;
        self.report.failures.extend(done.err().filter(|it| !self.report.failures.contains(it)));
        Ok(())
    }
}

impl Job {
    /// Makes the job cover the whole pull request. It clears the settings that apply only to the
    /// review of a push: the start commit, and the linter reports, which only that review's CI job
    /// has.
    fn read_whole_request(&mut self) {
        let context = &mut self.setup.instructions.settings.context;
        (context.incremental, context.base_sha) = (false, None);
        context.sarif.clear();
    }
}

impl Admitted {
    fn is_carried_out(&self) -> bool {
        self.allowance == Allowance::Answer
            && (self.access == Access::Write || !self.inquiry.command.needs_write_access())
    }

    /// Returns why the author may not run commands or get a finding withdrawn, worded as the end of
    /// a sentence. Returns `None` if they have write access.
    fn lack_of_access(&self) -> Option<String> {
        match self.access {
            Access::Write => None,
            Access::Read | Access::Bot => Some("that takes write access to the repository.".into()),
            Access::Unknown => Some(format!(
                "that takes write access, and my token may not ask whether you have it. \
                 A maintainer can add {} to the setting `output.writers`.",
                junior_review::markdown::code_span(&self.inquiry.account)
            )),
        }
    }
}

impl DraftReply {
    fn new(outcome: ReplyOutcome, text: impl Into<String>) -> Self {
        Self { outcome, text: text.into(), dismissal: None }
    }

    fn refusal(text: impl Into<String>) -> Self {
        Self::new(ReplyOutcome::Refused, text)
    }

    fn without_change() -> Self {
        Self::refusal("This pull request changes no file that I read, so I cannot answer.")
    }
}
