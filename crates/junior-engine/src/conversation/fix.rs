//! `/junior fix`: a model writes the fix, which is posted as a suggestion or a patch. Nothing is
//! pushed, written to disk or run.

use std::fmt::Write;
use std::sync::Arc;

use junior_base::{Failure, Result};
use junior_change::Side;
use junior_forge::{Inquiry, ReplyOutcome};
use junior_review::Finding;
use junior_review::compose::fixing::FixAssignment;
use junior_review::markdown::{code_block, code_span, inert_line};

use super::{DraftReply, Responder};
use crate::fix::EditedTree;
use crate::{FixRound, Gathered, Task};

/// The part of a comment that is left for the marker and the quoted command.
const RESERVED_BYTES: usize = 2000;

impl Responder<'_> {
    /// Fixes the finding with this id, else the thread's, else all that are open.
    pub(super) fn fix(&mut self, inquiry: &Inquiry, id: Option<&str>) -> Result<DraftReply> {
        let chosen = match id.map(|id| self.with_id(id)).transpose()?.transpose() {
            Ok(named) => named.or_else(|| inquiry.finding.clone()),
            Err(refusal) => return Ok(refusal),
        };
        let open: Vec<Finding> = if let Some(stored) = &chosen {
            vec![self.current(stored)?.shown.finding]
        } else {
            let all = self.all_findings()?.into_iter().map(|it| it.shown);
            all.filter(|it| it.is_open).map(|it| it.finding).collect()
        };
        if open.is_empty() {
            return Ok(DraftReply::refusal("No finding is open, so I have nothing to fix."));
        }
        let assignment = FixAssignment { open, ..FixAssignment::default() };
        let round = Arc::new(FixRound { assignment, tree: EditedTree::of_commit() });
        self.job.task = Task::Fix(Arc::clone(&round));
        // Do not record this run, because its record would be mistaken for a review's.
        let records = std::mem::take(&mut self.job.setup.instructions.settings.output.record);
        let outcome = self.run(None);
        self.job.setup.instructions.settings.output.record = records;
        let Some(outcome) = outcome? else { return Ok(DraftReply::without_change()) };
        let (gathered, open) = (&outcome.gathered, &round.assignment.open);
        let (answer, tree) =
            round.read(&outcome.record.output, gathered).map_err(Failure::external)?;

        let mut text = String::new();
        for claim in answer.claims.iter().filter(|it| open.iter().any(|one| one.id == it.id)) {
            let state = if claim.is_fixed { "Fix for" } else { "No fix for" };
            let note = inert_line(&gathered.redactor.all(&claim.note));
            let _ = write!(text, "**{state}** {}: {note}\n\n", code_span(&claim.id));
        }
        let is_own = chosen.is_some() && chosen == inquiry.finding;
        if let Some(block) = self.suggestion(inquiry, &open[0], &tree, gathered).filter(|_| is_own)
        {
            let _ = write!(text, "{block}\n\nI have not tested this.");
        } else if !tree.is_empty() {
            let room =
                self.request()?.comment_limit("").saturating_sub(text.len() + RESERVED_BYTES);
            text += &patch(&tree, gathered, room)?;
        }
        Ok(DraftReply::new(ReplyOutcome::Done, text))
    }

    /// Formats the fix as a suggestion that the forge can apply with one click. Returns `None`
    /// unless the fix changes only the single line of its finding.
    fn suggestion(
        &self,
        inquiry: &Inquiry,
        finding: &Finding,
        tree: &EditedTree,
        gathered: &Gathered,
    ) -> Option<String> {
        let (path, edit) = tree.only_edit()?;
        let line = finding.line_number.filter(|_| finding.end_line.is_none())?;
        let is_that_line = finding.side == Side::New
            && finding.file_path.as_deref() == Some(path)
            && edit.lines == (line as usize - 1..line as usize);
        let is_plain = !edit.text.contains('\r') && gathered.redactor.all(&edit.text) == edit.text;
        (is_that_line && is_plain)
            .then(|| self.request().ok()?.suggestion(inquiry, line, &edit.text))?
    }
}

/// Formats the patch for a comment. A patch that does not fit in `room` bytes is left out, because
/// a truncated one would not apply.
fn patch(tree: &EditedTree, gathered: &Gathered, room: usize) -> Result<String> {
    let masked = tree.masked_patch(&gathered.redactor)?;
    let shown = String::from_utf8_lossy(&masked);
    let block = code_block("diff", &shown);
    if block.len() > room {
        return Ok("The patch is too long for a comment. Ask for one finding at a time.".into());
    }
    let how = if tree.patch()? == shown.as_bytes() && block.contains(&*shown) {
        "Save it to a file, and run `git apply` on that."
    } else {
        "A comment cannot show it exactly, so make the change by hand."
    };
    Ok(format!("{block}\n\nI have not tested this. {how}"))
}
