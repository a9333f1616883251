//! Linters' results as findings of a review.
//!
//! [`SarifReport::read`] takes a report in, [`place`] keeps the results that are on changed lines,
//! and [`join`] adds those to the findings of the model.

mod paths;
mod sarif;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use junior_base::Result;
use junior_change::{Change, Contents, Side};

use crate::check::{self, fuse, repeats};
use crate::code::{Code, MaskedFile};
use crate::history::clip;
use crate::mask::mask;
use crate::{Anchor, Finding, FindingSource, Policy, Review};
pub use paths::ProjectPaths;
use sarif::LinterResult;
pub use sarif::{LinterRun, SarifReport};

const MAX_MESSAGE_CHARS: usize = 2000;
const MAX_NAME_CHARS: usize = 200;
/// A longer line is not quoted: a report can have thousands of results on one minified line.
const MAX_QUOTE_BYTES: usize = 1000;
/// A model's finding is compared with this many results on its lines.
const MAX_COMPARED: usize = 64;

/// The results on lines that `change` adds or edits, each once, the most severe first. They are
/// masked and have ids. The reports' paths must have been resolved.
pub fn place<'a>(
    reports: impl IntoIterator<Item = &'a SarifReport>,
    change: &Change,
    contents: &dyn Contents,
    is_skipped: impl Fn(&str) -> bool,
) -> Result<Vec<Finding>> {
    let code = Code::new(change, contents);
    let runs = reports.into_iter().flat_map(|report| &report.runs);
    let mut findings = Vec::new();
    for (run, result) in runs.flat_map(|run| run.results.iter().map(move |it| (run, it))) {
        let Some(path) = result.path.as_deref() else { continue };
        if code.diff(path).is_some_and(|diff| diff.path == path)
            && !is_skipped(path)
            && let Some(document) = code.document(Side::New, path)
        {
            findings.extend(on_changed_lines(&run.tool, result, &document));
        }
    }
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let mut seen = HashSet::new();
    findings.retain(|it| {
        let rule = rule(it).map(str::to_owned);
        seen.insert((it.file_path.clone(), it.line_number, rule, it.message.clone()))
    });
    check::assign_ids(&mut findings, &code);
    code.finish()?;
    Ok(findings)
}

/// Converts a result to a finding, if it touches a changed line. The finding is put on the first
/// run of changed lines in the result's range, where a forge can show it.
fn on_changed_lines(tool: &str, result: &LinterResult, document: &MaskedFile) -> Option<Finding> {
    let (first, last) = document.first_changed(result.lines.clone()?)?.into_inner();
    let clean = |text: &str, limit| clip(&document.secrets.hide(&mask(text)), limit);
    let quote = document.line(first).map(str::trim);
    Some(Finding {
        category: result.category,
        severity: result.severity,
        message: clean(&result.message, MAX_MESSAGE_CHARS),
        file_path: result.path.clone(),
        line_number: Some(first),
        end_line: (last > first).then_some(last),
        quote: quote.filter(|it| (1..=MAX_QUOTE_BYTES).contains(&it.len())).map(str::to_owned),
        suggestion: result.fix.as_deref().map(|fix| clean(fix, MAX_MESSAGE_CHARS)),
        anchor: Anchor::Confirmed,
        source: Some(FindingSource::Linter {
            tool: tool.to_owned(),
            rule: result.rule.as_deref().map(|rule| clean(rule, MAX_NAME_CHARS)),
        }),
        ..Finding::default()
    })
}

/// Adds the linters' findings after the model's. A model's finding that repeats a linter's is
/// merged into it. The merge never hides a finding or stops one from blocking.
pub fn join(review: &mut Review, linters: &[Finding], policy: &Policy) {
    if linters.is_empty() {
        return;
    }
    let mut joined = linters.to_vec();
    let mut by_path: HashMap<_, Vec<usize>> = HashMap::new();
    for (index, finding) in linters.iter().enumerate() {
        by_path.entry(&finding.file_path).or_default().push(index);
    }
    for mut finding in std::mem::take(&mut review.comments) {
        let in_file = by_path.get(&finding.file_path).into_iter().flatten().copied();
        let mut near = in_file.filter(|&at| overlap(&linters[at], &finding)).take(MAX_COMPARED);
        let repeated = near.find(|&at| is_repeat(&linters[at], &finding));
        match repeated.filter(|&at| !policy.hides(&linters[at])) {
            Some(at) => {
                if policy.hides(&finding) {
                    (finding.severity, finding.requests_changes) = (linters[at].severity, false);
                }
                fuse(&mut joined[at], finding);
            }
            None => review.comments.push(finding),
        }
    }
    review.comments.extend(joined);
    check::tell_ids_apart(review);
}

fn overlap(a: &Finding, b: &Finding) -> bool {
    let lines = |it: &Finding| Some((it.line_number?, it.end_line.or(it.line_number)?));
    a.side == b.side && lines(a).zip(lines(b)).is_some_and(|(a, b)| a.0 <= b.1 && b.0 <= a.1)
}

/// Whether `other` repeats a linter's finding. Linters are far terser than models, so a message
/// also counts if it contains the linter's whole message or a rule code such as `F401`.
fn is_repeat(linter: &Finding, other: &Finding) -> bool {
    let words = |text: &str| {
        let words: Vec<_> = check::words(text).collect();
        format!(" {} ", words.join(" ").to_lowercase())
    };
    let is_code = |rule: &&str| {
        rule.contains(char::is_alphabetic) && rule.contains(|c: char| !c.is_alphabetic())
    };
    let (message, said) = (words(&linter.message), words(&other.message));
    (message.split_whitespace().count() >= 3 && said.contains(&message))
        || rule(linter).filter(is_code).is_some_and(|rule| said.contains(&words(rule)))
        || repeats(linter, other)
}

fn rule(finding: &Finding) -> Option<&str> {
    match &finding.source {
        Some(FindingSource::Linter { rule, .. }) => rule.as_deref(),
        _ => None,
    }
}
