//! Answers a question, and withdraws or dismisses a finding for someone who may ask for that.

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use junior_forge::{FindingDismissal, Inquiry, ReplyOutcome};
use junior_review::check::base_id;
use junior_review::compose::reply::CommentThread;
use junior_review::conversation::reply::{FindingRuling, ThreadReply};
use junior_review::explain::Explanation;
use junior_review::history::{EarlierState, ShownEarlierFinding, StoredFinding, Weight};
use junior_review::markdown::{code_span, inert_line};
use junior_review::{Omission, Policy, render};
use serde::Deserialize;

use super::{Admitted, DraftReply, Responder};
use crate::Task;
use crate::redact::Redactor;
use crate::task::CommentToAnswer;

/// How many characters of a reason are kept.
const MAX_REASON_CHARS: usize = 400;
/// The minimum length of an abbreviated finding id.
const MIN_ID_CHARS: usize = 4;
/// A hexadecimal word of at least this length is treated as an id, even if no finding has it.
const SURE_ID_CHARS: usize = 8;

const WITHDRAWN: &str = "**I withdraw this finding.** It no longer counts in the verdict.\n\n";
const LOOKS_FIXED: &str = "**This looks fixed.** It counts until a review confirms that.\n\n";
const NOT_LIFTED: &str =
    "it blocks the merge, and the setting `block_lifted_by` does not let you lift a block.";

/// A finding of the pull request, as it stands now.
pub(super) struct CurrentFinding {
    pub stored: StoredFinding,
    pub shown: ShownEarlierFinding,
    /// Whether the finding was dismissed, withdrawn or fixed. Merely resolving its thread does not
    /// settle it.
    is_settled: bool,
}

impl Responder<'_> {
    pub(super) fn answer(&mut self, one: &Admitted) -> Result<DraftReply> {
        let inquiry = &one.inquiry;
        let finding = inquiry.finding.as_ref().map(|stored| self.current(stored)).transpose()?;
        let thread = CommentThread {
            finding: finding.as_ref().map(|it| it.shown.clone()),
            earlier: inquiry.earlier.clone(),
            comment: inquiry.said.clone(),
        };
        let background = inquiry.background(self.request()?.discussion()?.remarks());
        self.job.task = Task::Reply(Box::new(CommentToAnswer { thread, background }));
        let Some(outcome) = self.run(None)? else { return Ok(DraftReply::without_change()) };
        let mut reply = ThreadReply::deserialize(&outcome.record.output)
            .map_err(|cause| Failure::external(format!("the reply cannot be read: {cause}")))?;

        let mut draft = DraftReply::new(ReplyOutcome::Answered, "");
        match (reply.ruling, finding.filter(|it| !it.is_settled)) {
            (FindingRuling::Wrong, Some(finding)) => {
                if let Some(why) = self.why_it_stays(one, &finding, &reply)? {
                    draft.text = format!("**This finding still counts:** {why}\n\n");
                } else {
                    draft = DraftReply::new(ReplyOutcome::Withdrawn, WITHDRAWN);
                    draft.dismissal =
                        Some(self.dismissal(inquiry, finding, &reply.answer.answer, true));
                }
            }
            (FindingRuling::Fixed, Some(finding)) if finding.shown.is_open => {
                draft.text = LOOKS_FIXED.into();
            }
            _ => {}
        }
        // Keep the reply short. The reader can already see the code, and the summary has the
        // notices.
        reply.answer.references.iter_mut().for_each(|it| it.place.hunk.clear());
        reply.answer.not_reviewed.retain(|file| file.kind != Omission::Skipped);
        reply.answer.notices.clear();
        draft.text += &render::explanation_markdown(
            &Explanation::Answer(reply.answer),
            &outcome.record.footer(),
        );
        Ok(draft)
    }

    /// Runs `/junior dismiss`. `words` is the reason, which may start with a finding's id.
    pub(super) fn dismiss(&self, inquiry: &Inquiry, words: &str) -> Result<DraftReply> {
        let (first, rest) = words.split_once(char::is_whitespace).unwrap_or((words, ""));
        let first = first.trim_matches(['`', ':', ',']);
        let is_id = base_id(first).len() >= SURE_ID_CHARS
            && base_id(first).bytes().all(|it| it.is_ascii_hexdigit());
        let (stored, reason) = match (self.with_id(first)?, &inquiry.finding) {
            (Ok(named), _) => (named, rest.trim()),
            (Err(refusal), _) if is_id => return Ok(refusal),
            (Err(_), Some(own)) => match &self.unsettled(&inquiry.findings_on_line)?[..] {
                [] => (own.clone(), words),
                [only] => (only.clone(), words),
                several => {
                    let ids: Vec<_> = several.iter().map(|it| code_span(&it.id)).collect();
                    return Ok(DraftReply::refusal(format!(
                        "This line has several findings: {}. Write `/junior dismiss ID REASON`.",
                        ids.join(", ")
                    )));
                }
            },
            (Err(_), None) => {
                return Ok(DraftReply::refusal(
                    "Which finding? Reply in its thread, or write `/junior dismiss ID REASON`.",
                ));
            }
        };
        let finding = self.current(&stored)?;
        let refusal = if finding.is_settled {
            "This finding no longer counts, so there is nothing to dismiss.".to_owned()
        } else if reason.is_empty() {
            "A dismissal needs a reason. Post a new comment: `/junior dismiss REASON`.".to_owned()
        } else if !self.may_set_aside(inquiry, &finding)? {
            format!("I did not dismiss this finding: {NOT_LIFTED}")
        } else {
            let text = format!(
                "**Dismissed** {}: {}\n\nIt no longer counts in the verdict.",
                code_span(&stored.id),
                inert_line(&excerpt(&stored.message, 200))
            );
            let dismissal = Some(self.dismissal(inquiry, finding, reason, false));
            return Ok(DraftReply { outcome: ReplyOutcome::Dismissed, text, dismissal });
        };
        Ok(DraftReply::refusal(refusal))
    }

    fn unsettled(&self, findings: &[StoredFinding]) -> Result<Vec<StoredFinding>> {
        let current = findings.iter().map(|it| self.current(it)).collect::<Result<Vec<_>>>()?;
        Ok(current.into_iter().filter(|it| !it.is_settled).map(|it| it.stored).collect())
    }

    /// The one finding whose id is `id` or starts with it, or the reply that says why there is none.
    pub(super) fn with_id(&self, id: &str) -> Result<Result<StoredFinding, DraftReply>> {
        let (id, all) = (id.to_lowercase(), self.all_findings()?);
        let starts_so =
            |it: &CurrentFinding| id.len() >= MIN_ID_CHARS && it.stored.id.starts_with(&id);
        let mut matches: Vec<_> = all.into_iter().filter(starts_so).collect();
        // A new finding can have the same id as an earlier one on the same line. Prefer an exact
        // match, and then an open finding.
        let rank = |it: &CurrentFinding| (it.stored.id == id, it.shown.is_open);
        let best = matches.iter().map(rank).max();
        matches.retain(|it| Some(rank(it)) == best);
        let shown = code_span(&excerpt(&id, 40));
        Ok(match &matches[..] {
            [finding] => Ok(finding.stored.clone()),
            [] => Err(DraftReply::refusal(format!("No finding here has the id {shown}."))),
            _ => Err(DraftReply::refusal(format!(
                "Several findings match {shown}. Give the command in the thread of the one that you mean."
            ))),
        })
    }

    pub(super) fn all_findings(&self) -> Result<Vec<CurrentFinding>> {
        let all = self.request()?.history()?.findings.iter().map(|earlier| &earlier.stored);
        all.filter(|it| it.weight != Weight::Personal).map(|it| self.current(it)).collect()
    }

    pub(super) fn current(&self, stored: &StoredFinding) -> Result<CurrentFinding> {
        let (mut shown, state) = self.request()?.locate_finding(stored, &self.policy()?)?;
        let is_settled = self.dismissed.contains(&shown.key)
            || (!shown.is_open && matches!(state, None | Some(EarlierState::Dismissed { .. })));
        shown.is_open &= !is_settled;
        Ok(CurrentFinding { stored: stored.clone(), shown, is_settled })
    }

    /// Returns why a finding is not withdrawn although the model now calls it wrong, worded as the
    /// end of a sentence. Returns `None` if it can be withdrawn.
    fn why_it_stays(
        &self,
        one: &Admitted,
        finding: &CurrentFinding,
        reply: &ThreadReply,
    ) -> Result<Option<String>> {
        Ok(if let Some(why) = one.lack_of_access() {
            Some(format!("I would withdraw it, but {why}"))
        } else if !self.may_set_aside(&one.inquiry, finding)? {
            Some(NOT_LIFTED.into())
        } else if reply.is_unreliable {
            Some(
                "my model is too small to withdraw one. `/junior dismiss REASON` removes it."
                    .into(),
            )
        } else if !reply.rests_on_code() {
            Some(
                "I withdraw one only on code that I can find. `/junior dismiss REASON` removes it."
                    .into(),
            )
        } else {
            None
        })
    }

    fn may_set_aside(&self, inquiry: &Inquiry, finding: &CurrentFinding) -> Result<bool> {
        self.request()?.may_set_aside(&inquiry.account, &finding.shown.finding, &self.policy()?)
    }

    /// The policy from the settings, but with the `fail_on` value that the last review used.
    fn policy(&self) -> Result<Policy> {
        let (policy, last) =
            (self.job.settings().output.policy(), self.request()?.discussion()?.last_review());
        Ok(Policy { fail_on: last.and_then(|it| it.fail_on).or(policy.fail_on), ..policy })
    }

    fn dismissal(
        &self,
        inquiry: &Inquiry,
        finding: CurrentFinding,
        reason: &str,
        is_withdrawn: bool,
    ) -> FindingDismissal {
        FindingDismissal {
            finding: finding.stored,
            account: inquiry.account.clone(),
            name: inquiry.said.author.clone(),
            reason: excerpt(&Redactor::new(self.job.settings()).all(reason), MAX_REASON_CHARS),
            is_withdrawn,
        }
    }
}
