//! Renders a checked review or tour for people and for other tools. Every renderer masks secrets
//! and neutralises terminal escape codes.

mod explanation;
mod markdown;
mod pen;
mod prompt;
mod pull_request;
mod reports;
mod snippet;
mod terminal;
#[cfg(test)]
mod tests;
mod tour_markdown;
mod tour_terminal;

use std::cmp::Reverse;

use junior_base::text::{counted, excerpt, grouped};
use junior_change::Side;

use crate::{DismissalKind, Dismissed, Finding, FindingSource, Recommendation, Review, Severity};

pub use explanation::{explanation_markdown, explanation_terminal};
pub use markdown::{inline_comment, markdown, summary};
pub use prompt::prompt;
pub use pull_request::{EarlierSummary, SummaryFacts, pull_request_summary};
pub use reports::Format;
pub use terminal::terminal;
pub use tour_markdown::tour_markdown;
pub use tour_terminal::tour_terminal;

/// Who made the review, and at what cost.
#[derive(Debug, Clone, Default)]
pub struct Footer {
    pub harness: String,
    pub model: Option<String>,
    pub input_tokens: u64,
    pub output_tokens: u64,
}

/// The terminal's width, and whether to use colour.
#[derive(Debug, Clone, Copy)]
pub struct Screen {
    /// In columns.
    pub width: usize,
    pub color: bool,
}

impl Footer {
    fn parts(&self) -> impl Iterator<Item = String> {
        let tokens = (self.input_tokens > 0 || self.output_tokens > 0).then(|| {
            format!(
                "{} in / {} out tokens",
                grouped(self.input_tokens),
                grouped(self.output_tokens)
            )
        });
        let parts = [Some(self.harness.clone()), self.model.clone(), tokens];
        parts.into_iter().flatten().filter(|part| !part.is_empty())
    }
}

fn verdict(recommendation: Recommendation) -> &'static str {
    match recommendation {
        Recommendation::Approve => "approved",
        Recommendation::RequestChanges => "changes requested",
        Recommendation::Comment => "comments only",
    }
}

/// Sorts the findings: people's own comments first, and then the most severe.
fn by_severity(review: &Review) -> Vec<&Finding> {
    let mut findings: Vec<_> = review.comments.iter().collect();
    findings.sort_by_key(|finding| Reverse((finding.by_person, finding.severity)));
    findings
}

/// The dismissed findings to list. Those of low confidence are only counted, because listing them
/// would bring back the noise.
fn listed_dismissals(review: &Review) -> Vec<&Dismissed> {
    review.dismissed.iter().filter(|one| one.kind != DismissalKind::LowConfidence).collect()
}

/// Says how many findings were held back for low confidence, and how to see them.
pub fn held_back(review: &Review) -> Option<String> {
    let count = review.dismissed.len() - listed_dismissals(review).len();
    let (findings, them) = (counted(count, "finding"), if count == 1 { "it" } else { "them" });
    (count > 0).then(|| {
        format!(
            "{findings} of low confidence held back. To see {them}, run `junior runs show --all`, \
             or review with `--min-confidence 0`."
        )
    })
}

/// How many findings each severity has, if any, from the most severe down.
fn counts(review: &Review) -> Vec<(Severity, usize)> {
    let count = |severity| {
        review.comments.iter().filter(|one| one.severity == severity && !one.by_person).count()
    };
    let counts = Severity::ALL.into_iter().rev().map(|severity| (severity, count(severity)));
    counts.filter(|&(_, count)| count > 0).collect()
}

/// `path`, `path:3` or `path:3-5`.
fn location(path: &str, first: Option<u32>, last: Option<u32>) -> String {
    match (first, last) {
        (Some(first), Some(last)) if last > first => format!("{path}:{first}-{last}"),
        (Some(first), _) => format!("{path}:{first}"),
        (None, _) => path.to_owned(),
    }
}

/// Short notes that help a reader weigh a finding, such as "pre-existing" or its confidence.
fn remarks(finding: &Finding) -> Vec<String> {
    let confidence = finding.agent.as_ref().and_then(|agent| agent.confidence_score);
    let confidence = finding.confidence.or(confidence).filter(|score| (0.0..=1.0).contains(score));
    let remarks = [
        linter(finding),
        finding.pre_existing.then(|| "pre-existing".into()),
        (finding.side == Side::Old).then(|| "deleted code".into()),
        (finding.anchor == crate::Anchor::None && finding.file_path.is_some())
            .then(|| "no such file".into()),
        agreement(finding),
        confidence.map(|score| format!("confidence {:.0}%", score * 100.0)),
    ];
    remarks.into_iter().flatten().collect()
}

/// Which reviewers reported the finding, or else in how many passes it was seen.
fn agreement(finding: &Finding) -> Option<String> {
    let names: Vec<String> = finding.reported_by.iter().map(|model| plain_name(model)).collect();
    let (reported, names) = (names.len(), names.join(", "));
    let passes = |n| format!("seen in {n} {}", if n == 1 { "pass" } else { "passes" });
    match reported + finding.not_reported_by.len() {
        0 => finding.agreement.map(passes),
        1 => Some(format!("found by {names}")),
        all => Some(format!("found by {reported} of {all} reviewers: {names}")),
    }
}

/// The tool and the rule of a linter's finding.
fn linter(finding: &Finding) -> Option<String> {
    let Some(FindingSource::Linter { tool, rule }) = &finding.source else { return None };
    let name = rule.as_ref().map_or_else(|| tool.clone(), |rule| format!("{tool} {rule}"));
    Some(plain_name(&name))
}

/// A linter's or a model's name, in backticks. It comes from a report or a server, so only the
/// characters that such names use are kept.
fn plain_name(name: &str) -> String {
    let is_plain = |c: &char| c.is_alphanumeric() || " -_./:+".contains(*c);
    format!("`{}`", excerpt(&name.chars().filter(is_plain).collect::<String>(), 120))
}

/// The id by which `junior fix` and `ignore` rules name the finding. A record can be
/// edited, so only what an id can hold is shown.
fn id(finding: &Finding) -> Option<&str> {
    let is_plain = finding.id.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    (is_plain && !finding.id.is_empty() && !finding.by_person).then_some(&finding.id)
}

fn reasoning(finding: &Finding) -> Option<&str> {
    finding.agent.as_ref()?.reasoning.as_deref()
}
