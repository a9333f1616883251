//! Says what a plan leaves out, and what it would take to cover it.

use std::collections::BTreeMap;

use junior_base::text::{counted, grouped};
use junior_review::compose::{Division, estimate_tokens};
use junior_review::{NotReviewed, Omission, Subject};

use crate::{Host, Plan};

/// Tells the user of the files that are not reviewed, in one line for each reason.
pub(crate) fn tell(not_reviewed: &[NotReviewed], host: Host<'_>) {
    let mut by_reason: BTreeMap<(bool, &str), Vec<&str>> = BTreeMap::new();
    for file in not_reviewed {
        by_reason
            .entry((file.kind != Omission::Skipped, &file.reason))
            .or_default()
            .push(&file.path);
    }
    for ((is_loss, reason), paths) in by_reason {
        let line = format!("not reviewed ({reason}): `{}`", paths.join("`, `"));
        if is_loss { host.warn(line) } else { host.note(line) }
    }
}

/// For a review that was cut: the number of parts that would cover the change.
pub(crate) fn parts_needed(division: &Division, plan: &Plan) -> Option<String> {
    (!division.cut.is_empty() && division.parts_needed > division.parts.len()).then(|| {
        format!(
            "the change was cut for size: `--max-parts {}` would cover it, at about {} tokens",
            division.parts_needed,
            grouped(tokens_to_cover(division, plan))
        )
    })
}

pub(super) fn notices(division: &Division, subject: &Subject, plan: &Plan) -> Vec<String> {
    let mut notices = Vec::new();
    if division.cut.is_empty() && !division.divided.is_empty() && !subject.is_scan {
        notices.push(format!(
            "{} had a hunk larger than the cap, which was divided between calls: `{}`",
            counted(division.divided.len(), "file"),
            division.divided.join("`, `")
        ));
    }
    if plan.profile().too_small && !plan.calls.is_empty() {
        notices
            .push("this model has under a billion parameters: it is too small to rely on".into());
    }
    notices
}

/// Estimates the tokens needed to review the whole change: the diff, plus each part's prompt
/// overhead, for every pass.
fn tokens_to_cover(division: &Division, plan: &Plan) -> u64 {
    let passes = (plan.calls.len() / division.parts.len().max(1)).max(1) as u64;
    let beside = plan.calls.first().map_or(0, |call| {
        let diff =
            call.request.user_message.rsplit_once("\n### Diff\n").map_or(0, |(_, diff)| diff.len());
        call.estimated_tokens.saturating_sub(estimate_tokens(diff))
    });
    let tokens =
        passes * (estimate_tokens(division.characters) + beside * division.parts_needed as u64);
    tokens.next_multiple_of(if tokens > 10_000 { 1000 } else { 100 })
}
