//! `junior respond`: one call that replies to a comment. It is `junior ask` with a thread, and with
//! a ruling on the thread's finding.

use junior_base::Result;
use junior_review::Remark;
use junior_review::compose::reply::{CommentThread, REPLY, thread_section};
use junior_review::conversation::reply;
use junior_review::explain::question;
use serde_json::json;

use crate::calls::Caller;
use crate::plan::{Depth, RequestBuilder};
use crate::{Gathered, Output, Plan};

/// The most characters of each part of the thread's section.
const MAX_PART_CHARS: usize = 16_000;
/// Each of those parts may use at most the model's window divided by this.
const PART_SHARE: usize = 12;

/// A comment on a pull request, with all that the model is told of the conversation.
#[derive(Debug, Clone, PartialEq)]
pub struct CommentToAnswer {
    pub(crate) thread: CommentThread,
    /// The comments in other threads up to the time of this one. Later comments are left out, so
    /// that the request stays the same until it is answered.
    pub(crate) background: Vec<Remark>,
}

// A finding's confidence is read from JSON, so it is never NaN.
impl Eq for CommentToAnswer {}

pub(super) fn plan(comment: &CommentToAnswer, gathered: &Gathered, plan: &mut Plan) -> Result<()> {
    let share = plan.profile().max_request_chars.map_or(usize::MAX, |window| window / PART_SHARE);
    let section = thread_section(&comment.thread, &gathered.files, share.min(MAX_PART_CHARS))?;
    let builder = RequestBuilder::explaining(REPLY, reply::schema(), section, gathered, plan);
    plan.fit(&builder, Depth::ONE_CALL).map(drop)
}

pub(super) fn answer(
    CommentToAnswer { thread, .. }: &CommentToAnswer,
    gathered: &Gathered,
    plan: &Plan,
    caller: &Caller<'_>,
) -> Result<Output> {
    let mut reply =
        caller.ask_only_call(plan, &|value| reply::read(value, thread.finding.is_some()))?;
    reply.is_unreliable = plan.profile().too_small;
    reply.answer.question = gathered.redactor.all(&thread.comment.body);
    reply.answer.finding = thread.finding.as_ref().map(|shown| shown.finding.id.clone());
    reply.answer.not_reviewed.clone_from(&plan.not_reviewed);
    reply.answer = question::check(reply.answer, &gathered.subject.change, &gathered.files)?;
    Ok(Output::Custom(json!(reply)))
}
