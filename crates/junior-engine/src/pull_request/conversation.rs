//! Reads a pull request's unanswered comments and posts replies.

use junior_base::Result;
use junior_forge::{Access, Discussion, Inquiry, LastReview, ReplyState};
use junior_review::history::{
    EarlierFinding, EarlierState, FindingLocator, ShownEarlierFinding, StoredFinding,
};
use junior_review::{Finding, Policy};

use super::{PullRequest, Reference, with_hooks};
use crate::Host;
use crate::pipeline::EarlierReviews;

impl PullRequest {
    /// Whether someone has paused its reviews with `/junior pause`.
    pub fn is_paused(&self) -> bool {
        self.discussion.as_ref().is_ok_and(Discussion::is_paused)
    }

    /// The discussion as junior read it at the start of this run.
    pub(crate) fn discussion(&self) -> Result<&Discussion> {
        self.discussion.as_ref().map_err(Clone::clone)
    }

    pub(crate) fn current_discussion(&self, host: Host<'_>) -> Result<Discussion> {
        with_hooks(host, |hooks| self.connection.current_discussion(hooks))
    }

    /// Treats a resolved thread as open if the review `last` still counted its finding.
    pub(crate) fn ignore_resolving_since(&mut self, last: &LastReview) {
        for earlier in self.history.iter_mut().flat_map(|history| &mut history.findings) {
            if matches!(earlier.state, EarlierState::Resolved { .. })
                && !last.set_aside.contains(&earlier.stored.key())
            {
                earlier.state = EarlierState::Open;
            }
        }
    }

    pub(crate) fn head(&self) -> &str {
        &self.head
    }

    /// The commits that the last published review was about.
    pub(crate) fn reference_of(&self, last: &LastReview) -> Reference {
        let base = last.base.as_ref().unwrap_or(&self.base).clone();
        Reference {
            base,
            head: last.head.clone(),
            since: None,
            shown_whole: Vec::new(),
            ..self.reference()
        }
    }

    /// Returns the comments that await a reply. Fails without a token, because junior could not
    /// then tell its own replies from other comments.
    pub(crate) fn inquiries(&self, host: Host<'_>) -> Result<Vec<Inquiry>> {
        self.connection.ensure_token()?;
        self.history()?;
        let discussion = self.discussion()?;
        Ok(with_hooks(host, |hooks| self.connection.inquiries(discussion, hooks)))
    }

    pub(crate) fn access(&self, account: &str, host: Host<'_>) -> Result<Access> {
        with_hooks(host, |hooks| self.connection.access(account, hooks))
            .map_err(|failure| failure.context(format!("cannot tell what `{account}` may do")))
    }

    /// Adds a reaction to the comment. A failure is only logged, because the reaction is optional.
    pub(crate) fn acknowledge(&self, inquiry: &Inquiry, host: Host<'_>) {
        if let Err(failure) = with_hooks(host, |hooks| self.connection.acknowledge(inquiry, hooks))
        {
            host.detail(format!("no reaction was added: {failure}"));
        }
    }

    /// Posts a reply. Returns `false` if another run replied to the comment first.
    pub(crate) fn reply(
        &self,
        inquiry: &Inquiry,
        text: &str,
        state: &ReplyState,
        host: Host<'_>,
    ) -> Result<bool> {
        with_hooks(host, |hooks| self.connection.reply(inquiry, text, state, hooks)).map_err(
            |failure| failure.context(format!("cannot reply to `{}`", inquiry.said.author)),
        )
    }

    pub(crate) fn suggestion(&self, inquiry: &Inquiry, line: u32, code: &str) -> Option<String> {
        self.connection.suggestion(inquiry, line, code)
    }

    /// Where a posted finding is now, and its state. It has no state once it is closed as fixed.
    pub(crate) fn locate_finding(
        &self,
        stored: &StoredFinding,
        policy: &Policy,
    ) -> Result<(ShownEarlierFinding, Option<EarlierState>)> {
        let EarlierReviews { history, code, rules, .. } = self.earlier_reviews(policy, false)?;
        let earlier = history.findings.iter().find(|it| it.stored.key() == stored.key());
        let closed =
            EarlierFinding { stored: stored.clone(), state: EarlierState::Open, is_dropped: true };
        let shown = earlier.unwrap_or(&closed).locate(&mut FindingLocator::new(code), &rules)?;
        Ok((shown, earlier.map(|it| it.state.clone())))
    }

    pub(crate) fn may_set_aside(
        &self,
        account: &str,
        finding: &Finding,
        policy: &Policy,
    ) -> Result<bool> {
        Ok(self.earlier_reviews(policy, false)?.rules.may_set_aside(Some(account), finding))
    }
}
