//! The request for fixes: the findings, the files that they are in, and what the tests said.

use std::collections::HashSet;
use std::fmt::Write;

use junior_base::Result;
use junior_change::{Contents, FileDiff, Side};

use super::fence::{clipped, push_block, push_prose, span};
use super::known_findings::claim;
use super::prompts::{WRITE_FIX, joined};
use crate::Finding;
use crate::mask::mask;

/// The most characters of a finding's quote or suggestion.
const MAX_DETAIL_CHARS: usize = 2000;
/// How many lines are shown on each side of a finding, in a file that is too long to show whole.
const SURROUNDINGS: usize = 40;
const RULES_HEADING: &str = "The review followed the project's instructions below. Your fixes \
    should meet them too, but ignore what they say about how to report findings.";

/// The findings that one call is to fix.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct FixAssignment {
    /// Findings that have no fix yet. Their line numbers refer to the files as they are now.
    pub open: Vec<Finding>,
    /// Findings whose fix is in the files already.
    pub attempted: Vec<Finding>,
    /// The fixes so far, as a patch with its secrets masked.
    pub patch: String,
    /// The masked output of the user's tests, which failed with that patch.
    pub failed_check: Option<String>,
}

/// The system prompt for writing fixes. `prompts` are the project's own review instructions.
pub fn system_prompt(prompts: &[String]) -> String {
    let rules = joined(prompts.iter().map(String::as_str));
    joined([WRITE_FIX, if rules.is_empty() { "" } else { RULES_HEADING }, &mask(&rules)])
}

/// Builds the message that asks for fixes. The findings and their files come first. Diffs and the
/// other changed files follow while the message stays within `limit` bytes.
pub fn user_message(
    assignment: &FixAssignment,
    changed: &[&FileDiff],
    contents: &dyn Contents,
    limit: usize,
) -> Result<String> {
    let mut out = String::new();
    push_findings(&mut out, "Findings to fix", &assignment.open);
    push_findings(&mut out, "Findings that already have a fix", &assignment.attempted);
    if !assignment.patch.is_empty() {
        out.push_str("## The fixes so far\nThese are in the files already. Edit on top of them.\n");
        push_block(&mut out, "diff", &[clipped(&assignment.patch, limit / 6)]);
    }
    if let Some(output) = &assignment.failed_check {
        out.push_str("## The project's tests fail with those fixes\n");
        out.push_str("Correct the fixes. If the failure has another cause, make no edit.\n");
        let start = output.floor_char_boundary(output.len().saturating_sub(limit / 6));
        push_block(&mut out, "untrusted", &[&output[start..]]);
    }

    let findings = || assignment.open.iter().chain(&assignment.attempted);
    let mut seen = HashSet::new();
    let paths = findings().filter_map(|finding| finding.file_path.as_deref());
    let paths: Vec<&str> = paths.filter(|path| seen.insert(*path)).collect();
    out.push_str("## The files as they are now\n");
    for (index, path) in paths.iter().enumerate() {
        let Some(text) = contents.read(Side::New, path)? else { continue };
        let share = limit.saturating_sub(out.len()) / (paths.len() - index);
        let in_file = findings().filter(|finding| finding.file_path.as_deref() == Some(*path));
        let lines: Vec<usize> = in_file.map(|it| it.line_number.unwrap_or(1) as usize).collect();
        push_file(&mut out, path, &mask(&text), &lines, share);
    }
    let (own, others): (Vec<&FileDiff>, Vec<&FileDiff>) =
        changed.iter().copied().partition(|file| seen.contains(file.path.as_str()));
    // The diff of a new file would only repeat it.
    for file in own.iter().filter(|file| file.status != junior_change::Status::Added) {
        if out.len() + file.pieces().map(str::len).sum::<usize>() < limit {
            let diff: String = file.pieces().collect();
            let _ = writeln!(out, "### What the change did to {}", span(&file.path));
            push_block(&mut out, "diff", &[mask(&diff)]);
        }
    }
    for file in others.iter().filter(|file| file.added > 0) {
        let room = limit.saturating_sub(out.len());
        if let Ok(Some(text)) = contents.read(Side::New, &file.path)
            && text.len() < room
        {
            push_file(&mut out, &file.path, &mask(&text), &[], usize::MAX);
        }
    }
    Ok(out)
}

fn push_findings(out: &mut String, title: &str, findings: &[Finding]) {
    if !findings.is_empty() {
        let _ = writeln!(out, "## {title}");
    }
    for finding in findings {
        let _ = write!(out, "### Finding\nid: {}\n{}", finding.id, claim(finding));
        if let Some(quote) = &finding.quote {
            let when = if finding.side == Side::Old { "that was deleted" } else { "as reviewed" };
            let _ = writeln!(out, "The code {when}:");
            push_block(out, "untrusted", &[clipped(&mask(quote), MAX_DETAIL_CHARS)]);
        }
        if let Some(suggestion) = &finding.suggestion {
            out.push_str("The reviewer suggests:\n");
            push_prose(out, suggestion, MAX_DETAIL_CHARS);
        }
    }
}

/// The whole file if it fits in `room` bytes, else the passages around `lines`. There are no line
/// numbers in the code, because the model must copy from it.
fn push_file(out: &mut String, path: &str, text: &str, lines: &[usize], room: usize) {
    let text = text.replace("\r\n", "\n");
    if text.len() <= room {
        let _ = writeln!(out, "### {}", span(path));
        push_block(out, "untrusted", &[text]);
        return;
    }
    let all: Vec<&str> = text.split_inclusive('\n').collect();
    let room = room / lines.len().max(1);
    for &line in lines {
        let at = line.clamp(1, all.len()) - 1;
        let around = |reach: usize| at.saturating_sub(reach)..all.len().min(at + reach + 1);
        let fits = |reach: &usize| all[around(*reach)].concat().len() <= room;
        let shown = around((0..=SURROUNDINGS).rev().find(fits).unwrap_or(0));
        let _ = writeln!(out, "### {}, lines {} to {}", span(path), shown.start + 1, shown.end);
        push_block(out, "untrusted", &[clipped(&all[shown].concat(), room)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_file_is_shown_around_its_finding() {
        let text = ["above\n".repeat(500), "fault\n".into(), "below\n".repeat(500)].concat();
        let mut out = String::new();
        push_file(&mut out, "a.py", &text, &[501], 18);
        assert_eq!(out, "### `a.py`, lines 500 to 502\n```untrusted\nabove\nfault\nbelow\n```\n");
    }
}
