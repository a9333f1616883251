//! The verification request: each finding with the code around it, for a call that tries to refute it.

use std::collections::HashMap;
use std::fmt::Write;

use junior_base::Result;
use junior_change::{Contents, FileDiff, Hunk, LineKind, Side};

use super::fence::{clipped, push_block, push_prose};
use super::known_findings::heading;
use super::numbered::NumberedFiles;
use super::prompts::VERIFY;
use crate::mask::mask;
use crate::{Finding, Subject};

/// How many lines are shown on each side of a finding.
const SURROUNDINGS: u32 = 25;
/// The most characters of a message, an excerpt or a diff shown for one finding.
const EVIDENCE_LIMIT: usize = 8000;

pub fn system_prompt() -> String {
    VERIFY.trim().to_owned()
}

/// Builds the messages for these findings: as many as it takes to keep each under `cap`.
pub fn user_messages(
    findings: &[&Finding],
    subject: &Subject,
    contents: &dyn Contents,
    cap: Option<usize>,
) -> Result<Vec<String>> {
    let cap = cap.unwrap_or(usize::MAX);
    let limit = EVIDENCE_LIMIT.min(cap / 4);
    let diffs: HashMap<&str, &FileDiff> =
        subject.change.files.iter().map(|file| (file.path.as_str(), file)).collect();
    let mut numbered = NumberedFiles::new(contents, SURROUNDINGS);
    let mut messages: Vec<String> = Vec::new();
    for finding in findings {
        let diff = finding.file_path.as_deref().and_then(|path| diffs.get(path).copied());
        let mut section = claim(finding, limit);
        if let Some(code) = numbered.around(finding, diff)? {
            let when = if finding.side == Side::Old { "before" } else { "after" };
            let _ = writeln!(section, "The code around it, {when} the change:");
            push_block(&mut section, "untrusted", &[clipped(&code, limit)]);
        }
        let changed = diff.map(|diff| changes_near(finding, diff)).or_else(|| subject.text.clone());
        if let Some(changed) = changed.filter(|changed| !changed.is_empty()) {
            section.push_str("What changed there:\n");
            push_block(&mut section, "diff", &[clipped(&mask(&changed), limit)]);
        }
        match messages.last_mut() {
            Some(message) if message.len() + section.len() < cap => {
                message.extend(["\n", &section]);
            }
            _ => messages.push(section),
        }
    }
    Ok(messages)
}

fn claim(finding: &Finding, limit: usize) -> String {
    let mut out = format!("### Finding\nid: {}\n{}:\n", finding.id, heading(finding));
    push_prose(&mut out, &finding.message, limit);
    out
}

/// The diff's lines near the finding, or its first ones where the finding has no line.
fn changes_near(finding: &Finding, diff: &FileDiff) -> String {
    let start =
        |hunk: &Hunk| if finding.side == Side::Old { hunk.old_start.0 } else { hunk.new_start.0 };
    let centre = finding.line_number.or_else(|| diff.hunks.first().map(start)).unwrap_or(1);
    let mut near = String::new();
    for hunk in
        diff.hunks.iter().take_while(|hunk| start(hunk) <= centre.saturating_add(SURROUNDINGS))
    {
        let mut at = start(hunk);
        for line in hunk.lines() {
            let (marker, number) = match (line.kind, finding.side) {
                (LineKind::Context(_, new), Side::New) => (' ', new.0),
                (LineKind::Context(old, _), Side::Old) => (' ', old.0),
                (LineKind::Added(new), Side::New) => ('+', new.0),
                (LineKind::Removed(old), Side::Old) => ('-', old.0),
                (LineKind::Added(_), Side::Old) => ('+', at),
                (LineKind::Removed(_), Side::New) => ('-', at),
            };
            at = number;
            if at > centre.saturating_add(SURROUNDINGS) {
                break;
            }
            if at.abs_diff(centre) <= SURROUNDINGS {
                let _ = writeln!(near, "{marker}{}", line.text);
            }
        }
    }
    near
}
