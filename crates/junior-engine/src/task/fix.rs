//! Writing fixes: one call, whose edits must fit the files. [`crate::fix::AgentFix`] makes the
//! rounds of calls, tests and review.

use junior_base::{Failure, Result};
use junior_harness::Request;
use junior_review::compose::fixing::{self, FixAssignment};
use junior_review::fix::answer::{self, FixAnswer};
use serde_json::Value;

use crate::calls::Caller;
use crate::fix::EditedTree;
use crate::{Gathered, Job, Output, Plan, PlannedCall};

/// The most bytes of code in one request, unless the model's window is smaller.
const MAX_MESSAGE_BYTES: usize = 150_000;
/// The part of a window that is left for the schema, and for sending an invalid answer back.
const RESERVED_BYTES: usize = 2000;

/// What one call for fixes works on.
#[derive(Debug, Clone, PartialEq)]
pub struct FixRound {
    pub(crate) assignment: FixAssignment,
    /// The fixes so far, which the answer's edits go on top of.
    pub(crate) tree: EditedTree,
}

// A finding's confidence is read from JSON, so it is never NaN.
impl Eq for FixRound {}

impl FixRound {
    /// Reads an answer, and returns it with the tree that has its edits. The error is worded for
    /// the model.
    pub(crate) fn read(
        &self,
        value: &Value,
        gathered: &Gathered,
    ) -> Result<(FixAnswer, EditedTree), String> {
        let answer = answer::read(value)?;
        let claim = |id: &str| answer.claims.iter().find(|claim| claim.id == id);
        let tree = self.tree.with_answer(&answer, &gathered.files.after, &gathered.redactor)?;
        for id in self.assignment.open.iter().map(|finding| &finding.id) {
            let claim =
                claim(id).ok_or_else(|| format!("`fixes` has no item with the id `{id}`"))?;
            if claim.is_fixed && tree == self.tree {
                return Err(format!("`{id}` is called fixed, but no edit changes any file"));
            }
        }
        Ok((answer, tree))
    }
}

pub(super) fn plan(
    round: &FixRound,
    job: &Job,
    gathered: &Gathered,
    plan: &mut Plan,
) -> Result<()> {
    let Gathered { subject, files, redactor, .. } = gathered;
    let system_prompt = plan.with_language(fixing::system_prompt(&plan.guidance.prompts));
    let system_prompt = redactor.mask_credentials(system_prompt);
    let window = plan.profile().max_request_chars.unwrap_or(usize::MAX);
    let room = window.saturating_sub(system_prompt.len() + RESERVED_BYTES);
    let limit = job.settings().context.max_diff_chars.unwrap_or(usize::MAX).min(MAX_MESSAGE_BYTES);
    let changed: Vec<_> =
        plan.selection.files.iter().map(|&at| &subject.change.files[at]).collect();
    let message = fixing::user_message(&round.assignment, &changed, files, room.min(limit))?;
    let request = Request {
        system_prompt: Some(system_prompt),
        user_message: redactor.mask_credentials(message),
        schema: answer::schema(),
    };
    let call = PlannedCall::new(request, 0, 0, Vec::new());
    if call.characters() > window {
        plan.lacks_room = true;
        return Err(Failure::usage("the findings and their code do not fit the model's window")
            .hint("name fewer findings, or choose a model with a larger window"));
    }
    plan.calls.push(call);
    // The review that follows the fixes reports these, so do not report them here too.
    plan.not_reviewed.clear();
    plan.notices.clear();
    Ok(())
}

/// The result is the model's answer, once [`FixRound::read`] has accepted it.
pub(super) fn answer(
    round: &FixRound,
    gathered: &Gathered,
    plan: &Plan,
    caller: &Caller<'_>,
) -> Result<Output> {
    let accept = |value: Value| round.read(&value, gathered).map(|_| value);
    caller.ask_only_call(plan, &accept).map(Output::Custom)
}
