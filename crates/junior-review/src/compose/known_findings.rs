//! Sections that tell a model what is known already: the findings of earlier reviews, of linters,
//! and of this run's earlier passes. Each section keeps to `limit` bytes.

use std::collections::HashSet;
use std::fmt::Write;

use super::fence::{clipped, push_block, push_prose, span};
use super::prompts::EARLIER;
use crate::history::ShownEarlierFinding;
use crate::{Finding, FindingSource};

/// How many characters of each finding's message are shown.
const MAX_MESSAGE_CHARS: usize = 600;
/// How many characters of the code around an earlier finding are shown.
const MAX_CODE_CHARS: usize = 2500;
const MAX_FILES_NAMED: usize = 100;

/// The pull request's earlier findings, with the request to rule on the open ones.
pub fn earlier_findings(findings: &[&ShownEarlierFinding], limit: usize) -> String {
    let entry = |shown: &&ShownEarlierFinding| {
        let state = match (shown.is_open, shown.has_code_changed) {
            (true, true) => "open; the lines that it was on have since changed",
            (true, false) => "open",
            (false, _) => "closed",
        };
        let mut entry = format!("#### id: {} ({state})\n{}", shown.key, claim(&shown.finding));
        if let Some(code) = &shown.code {
            entry.push_str("The code there now:\n");
            push_block(&mut entry, "untrusted", &[clipped(code, MAX_CODE_CHARS)]);
        }
        entry
    };
    section("Earlier Findings", EARLIER.trim(), findings.iter().map(entry), limit)
}

/// The linters' results, which the review includes already.
pub fn linter_findings(findings: &[&Finding], limit: usize) -> String {
    let entry = |finding: &&Finding| match &finding.source {
        Some(FindingSource::Linter { tool, rule }) => {
            let name = rule.as_ref().map_or_else(|| tool.clone(), |rule| format!("{tool} {rule}"));
            format!("From {}, {}", span(&name), claim(finding))
        }
        _ => claim(finding),
    };
    let task = "Linters reported these, and the review includes them. Do not report them again, \
                and leave them out of your recommendation. A linter's word blocks no merge, so there \
                is one exception: report a fault that you yourself judge critical or high.";
    section("Linter Results", task, findings.iter().map(entry), limit)
}

/// What the passes so far have found in `paths`, and which of those files have no finding.
pub fn found_so_far(findings: &[&Finding], paths: &[String], limit: usize) -> String {
    let mut task = String::from(if findings.is_empty() {
        "The looks so far have found nothing. Look for what they missed."
    } else {
        "The looks so far have found what is listed below. Those findings are kept, so do not \
         report them again. Report only what they missed, other faults on the same lines included."
    });
    let with_findings: HashSet<_> =
        findings.iter().filter_map(|it| it.file_path.as_ref()).collect();
    let without = paths.iter().filter(|path| !with_findings.contains(path));
    let without: Vec<String> = without.take(MAX_FILES_NAMED).map(|path| span(path)).collect();
    if !without.is_empty() {
        let _ = write!(task, " Start with the files that have no finding: {}.", without.join(", "));
    }
    let mut out = format!("\n\n### Found So Far\n{}\n", clipped(&task, limit / 2));
    push_entries(&mut out, findings.iter().map(|finding| claim(finding)), limit);
    if out.len() <= limit { out } else { String::new() }
}

/// A finding's severity, category, place and message.
pub(super) fn claim(finding: &Finding) -> String {
    let mut out = format!("{}:\n", heading(finding));
    push_prose(&mut out, &finding.message, MAX_MESSAGE_CHARS);
    out
}

/// A finding's severity, category and place, such as ``high bug, at `a.py:3` ``.
pub(super) fn heading(finding: &Finding) -> String {
    let place = match (&finding.file_path, finding.line_number) {
        (Some(path), Some(line)) => span(&format!("{path}:{line}")),
        (Some(path), None) => span(path),
        (None, _) => "the whole change".into(),
    };
    format!("{} {}, at {place}", finding.severity.name(), finding.category.name())
}

/// Builds a section of the entries that fit in `limit` bytes. It is empty if none fits.
fn section(title: &str, task: &str, entries: impl Iterator<Item = String>, limit: usize) -> String {
    let mut out = format!("\n\n### {title}\n{task}\n");
    let bare = out.len();
    push_entries(&mut out, entries, limit);
    if out.len() > bare { out } else { String::new() }
}

fn push_entries(out: &mut String, entries: impl Iterator<Item = String>, limit: usize) {
    for entry in entries {
        if out.len() + entry.len() < limit {
            out.extend(["\n", &entry]);
        }
    }
}
