//! Carries out publish plans. After a failed write, the pull request is read again and a new plan
//! is made. So a write that was applied but not acknowledged is found, and is not repeated.

use std::collections::HashMap;
use std::time::Duration;

use junior_base::Result;

use crate::address::Address;
use crate::client::{ForgeClient, RetryPolicy};
use crate::duplicates::{Cleanup, DuplicateCheck, KnownComments, tombstone};
use crate::error::{ForgeError, ForgeErrorKind, ForgeResult};
use crate::forge::{InlineComment, PullRequestSnapshot, ReviewedCommits};
use crate::plan::{Learnt, PublishPlan};
use crate::post::{Post, edited};
use crate::status::ReviewTally;
use crate::thread::{CommentId, Thread};

/// How long to wait for an interrupted write to finish on the server, before reading again.
pub(crate) const SETTLING: Duration = Duration::from_millis(600);
/// After this many refused positions, the rest are not tried.
const MAX_REFUSED: usize = 30;

/// The most times that the pull request is read again to look for duplicates.
const MAX_CHECKS: usize = 12;

/// The result of publishing a review.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct PublishCounts {
    /// New inline comments.
    pub posted: usize,
    /// Findings that had a thread from before.
    pub repeated: usize,
    /// Findings with no thread, which the summary holds.
    pub unplaced: usize,
    pub resolved: usize,
    /// Whether a later commit's review was already published, so that its summary was not replaced.
    pub is_superseded: bool,
    /// Whether the summary requests changes.
    pub blocks: bool,
    /// The verdict and counts of the published review, including earlier findings that are still
    /// open.
    pub tally: ReviewTally,
}

/// Publishes to one pull request. It plans and writes again until a plan completes, and then
/// removes duplicates.
pub(crate) struct Publisher<'a> {
    client: &'a ForgeClient<'a>,
    address: &'a Address,
    /// The merge base and the head that inline comments are about.
    reviewed: (&'a str, &'a str),
    learnt: Learnt,
    /// How many comments go in one request. A forge that refuses a batch does not say which comment
    /// is at fault, so the size is halved until that comment is sent alone.
    batch: usize,
    has_crashed: bool,
    duplicates: DuplicateCheck,
    /// How many attempts were made to remove each duplicate, keyed by whether it is inline and its
    /// id.
    removals: HashMap<(bool, CommentId), u8>,
    /// Whether this run has added a comment or edited a summary, which a concurrent run may also
    /// do.
    may_have_raced: bool,
    /// Whether a comment was edited since the last wait. A concurrent run could still overwrite it.
    has_edited: bool,
}

/// Whether a round of writes is finished, or the pull request must be read and planned for again.
enum Round {
    Done,
    Again,
}

impl<'a> Publisher<'a> {
    pub(crate) fn new(
        client: &'a ForgeClient,
        address: &'a Address,
        reviewed: (&'a str, &'a str),
        known: KnownComments,
    ) -> Self {
        Self {
            client,
            address,
            reviewed,
            learnt: Learnt::default(),
            batch: usize::MAX,
            has_crashed: false,
            duplicates: DuplicateCheck::new(address.forge, known),
            removals: HashMap::new(),
            may_have_raced: false,
            has_edited: false,
        }
    }

    pub(crate) fn run(
        mut self,
        read: impl Fn() -> ForgeResult<PullRequestSnapshot>,
        mut plan: impl for<'d> FnMut(&'d PullRequestSnapshot, &Learnt) -> Result<PublishPlan<'d>>,
    ) -> ForgeResult<PublishCounts> {
        let counts = self.follow_plans(&read, &mut plan)?;
        let mut checked = self.check_for_duplicates(&read);
        if matches!(checked, Ok(Round::Again)) {
            self.learnt.posted.clear();
            self.follow_plans(&read, &mut plan)?;
            checked = self.check_for_duplicates(&read);
        }
        if let Err(error) = checked {
            self.client.hooks.cancel.check()?;
            (self.client.hooks.note)(format!("cannot check for duplicates: {}", error.failure));
        }
        Ok(PublishCounts { blocks: counts.blocks || self.duplicates.summary_blocks(), ..counts })
    }

    /// Reads the pull request and removes duplicates until there are none. Returns `Again` if this
    /// run's comments ended up in another run's pending review, and so must be posted again.
    fn check_for_duplicates(
        &mut self,
        read: impl Fn() -> ForgeResult<PullRequestSnapshot>,
    ) -> ForgeResult<Round> {
        let mut retries = RetryPolicy::new(SETTLING);
        let checks = if self.may_have_raced { MAX_CHECKS } else { 0 };
        for _ in 0..checks {
            if std::mem::take(&mut self.has_edited) && self.duplicates.has_much_to_lose() {
                // Wait, so that the next read shows any edit that a concurrent run planned before
                // ours.
                self.client.hooks.cancel.sleep(SETTLING)?;
            }
            let now = read()?;
            match self.remove_duplicates(&now) {
                Ok(Round::Done) if self.duplicates.has_unsent(&now.discussion) => {
                    return Ok(Round::Again);
                }
                Ok(Round::Done) => break,
                Ok(Round::Again) => {}
                Err(error) => retries.wait(error, self.client.hooks)?,
            }
        }
        Ok(Round::Done)
    }

    /// Makes one round of cleanups. Returns `Again` if anything was written.
    fn remove_duplicates(&mut self, now: &PullRequestSnapshot) -> ForgeResult<Round> {
        let mut round = Round::Done;
        for cleanup in self.duplicates.cleanups(&now.discussion, &now.details.head) {
            match cleanup {
                Cleanup::Edit(thread, body) => {
                    self.has_edited = true;
                    self.edit(thread, &body)?;
                }
                Cleanup::Delete(thread) if self.remove(thread)? => {}
                Cleanup::Delete(_) => continue,
            }
            (round, self.may_have_raced) = (Round::Again, true);
        }
        Ok(round)
    }

    /// Tries to remove a duplicate. The first call deletes it. A second call means that the forge
    /// refused, so it replaces the text with a note. Later calls do nothing and return `false`.
    fn remove(&mut self, thread: &Thread) -> ForgeResult<bool> {
        let (kind, key) = (self.address.forge, (thread.path.is_some(), thread.root.id.clone()));
        let outcome = match self.removals.get(&key) {
            None => kind.forge().delete(self.client, self.address.request(), thread),
            Some(1) => self.edit(thread, &tombstone(kind)),
            Some(_) => return Ok(false),
        };
        if let Some(error) = outcome.err().filter(ForgeError::is_transient) {
            return Err(error);
        }
        *self.removals.entry(key).or_default() += 1;
        Ok(true)
    }

    /// Edits a thread's first comment. If the comment was deleted after it was read, the error is a
    /// conflict, which makes the caller plan again instead of stopping.
    fn edit(&self, thread: &Thread, body: &str) -> ForgeResult<()> {
        let (forge, at) = (self.address.forge.forge(), self.address.request());
        forge.edit(self.client, at, thread, body).map_err(|error| match error.cause {
            ForgeErrorKind::Missing => ForgeError::new(ForgeErrorKind::Conflict, error.failure),
            _ => error,
        })
    }

    fn follow_plans(
        &mut self,
        read: impl Fn() -> ForgeResult<PullRequestSnapshot>,
        mut plan: impl for<'d> FnMut(&'d PullRequestSnapshot, &Learnt) -> Result<PublishPlan<'d>>,
    ) -> ForgeResult<PublishCounts> {
        let mut retries = RetryPolicy::new(SETTLING);
        let mut fewest_steps = usize::MAX;
        let mut at_first = None;
        loop {
            let now = read()?;
            let plan = plan(&now, &self.learnt)?;
            let (repeated, resolved) =
                *at_first.get_or_insert((plan.repeated, plan.resolves.len() + plan.closed));
            if plan.steps() < fewest_steps {
                (fewest_steps, retries) = (plan.steps(), RetryPolicy::new(SETTLING));
            }
            match self.take_steps(&plan, &now) {
                Ok(Round::Done) => {
                    return Ok(PublishCounts {
                        posted: (plan.repeated + plan.posts.len()).saturating_sub(repeated),
                        repeated,
                        unplaced: plan.unplaced,
                        resolved,
                        is_superseded: plan.is_superseded,
                        blocks: plan.blocks,
                        tally: plan.tally,
                    });
                }
                Ok(Round::Again) => {}
                Err(error) => retries.wait(error, self.client.hooks)?,
            }
        }
    }

    fn take_steps(&mut self, plan: &PublishPlan, now: &PullRequestSnapshot) -> ForgeResult<Round> {
        let (forge, client, at) = (self.address.forge.forge(), self.client, self.address.request());
        match self.post_all(&plan.posts, now) {
            Err(error) if error.cause == ForgeErrorKind::NoInlineComments => {
                (client.hooks.note)(format!("new findings stay in the summary: {}", error.failure));
                self.learnt.has_no_places = true;
                return Ok(Round::Again);
            }
            Ok(Round::Done) => {}
            other => return other,
        }
        if !plan.posts.is_empty() && !plan.is_superseded {
            // Plan again before writing the summary: it links to the new threads, and a concurrent
            // run may have changed it meanwhile.
            return Ok(Round::Again);
        }
        for thread in &plan.resolves {
            match forge.resolve(client, at, thread) {
                Err(ForgeError {
                    cause:
                        ForgeErrorKind::Forbidden | ForgeErrorKind::Missing | ForgeErrorKind::Invalid,
                    ..
                }) => {
                    self.learnt.cannot_resolve = true;
                    return Ok(Round::Again);
                }
                other => other?,
            }
        }
        for (thread, body) in &plan.edits {
            self.edit(thread, &edited(&thread.root.body, body))?;
        }
        if let Some(write) = &plan.comment {
            let body = self.duplicates.summary_to_write(&write.body, write.over, &now.details.head);
            self.may_have_raced = true;
            match write.over {
                Some(thread) if thread.root.body == body => {}
                Some(thread) => {
                    self.has_edited = true;
                    self.edit(thread, &body)?;
                }
                None => forge.comment(client, at, &body)?,
            }
        }
        Ok(Round::Done)
    }

    fn post_all(&mut self, mut posts: &[Post], now: &PullRequestSnapshot) -> ForgeResult<Round> {
        if posts.is_empty() {
            return Ok(Round::Done);
        }
        if self.learnt.refused.len() >= MAX_REFUSED {
            return Err(ForgeError::no_inline_comments(format!(
                "{MAX_REFUSED} positions were refused"
            )));
        }
        let (kind, (base, head)) = (self.address.forge, self.reviewed);
        let reviewed = ReviewedCommits {
            base: base.into(),
            head: head.into(),
            start: base.into(),
            is_current: now.details.head == head,
            has_ranges: true,
            ..ReviewedCommits::default()
        };
        let (forge, at) = (kind.forge(), self.address.request());
        let pin = forge.pin(self.client, at, now, reviewed)?;
        while !posts.is_empty() {
            let size = self.batch.min(posts.len()).min(kind.profile().max_batch);
            let (batch, rest) = posts.split_at(size);
            let comments = batch.iter().map(|post| InlineComment {
                position: &post.position,
                body: post.body(kind, forge.suggestion_fence(&post.position, &pin).as_deref()),
            });
            let comments: Vec<_> = comments.collect();
            for InlineComment { position, body } in &comments {
                self.duplicates.note_sent(position, body.clone());
            }
            self.may_have_raced = true;
            if let Err(error) = forge.post(self.client, at, &pin, &comments) {
                return self.learn_from(error, batch);
            }
            self.learnt.posted.extend(batch.iter().map(|post| post.finding));
            (self.batch, self.has_crashed, posts) = (self.batch.saturating_mul(2), false, rest);
        }
        Ok(Round::Done)
    }

    fn learn_from(&mut self, error: ForgeError, batch: &[Post]) -> ForgeResult<Round> {
        match error.cause {
            ForgeErrorKind::ServerError(_) if !std::mem::replace(&mut self.has_crashed, true) => {
                return Err(error);
            }
            ForgeErrorKind::Invalid | ForgeErrorKind::ServerError(_) => {}
            _ => return Err(error),
        }
        self.batch = (batch.len() / 2).max(1);
        if let [Post { finding, position, .. }] = batch {
            let (path, line) = (&position.path, position.last.number());
            (self.client.hooks.note)(format!(
                "the finding at `{path}:{line}` stays in the summary: {}",
                error.failure
            ));
            self.learnt.refused.insert(*finding);
        }
        Ok(Round::Again)
    }
}
