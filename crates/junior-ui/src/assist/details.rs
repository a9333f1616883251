//! The details that the page shows with a finding, such as its confidence and its origin.

use junior_engine::Output;
use junior_project::learned;
use junior_review::{DismissalKind, Finding, FindingSource};
use serde::Serialize;

use super::Round;
use super::proposals::ShownProposal;
use crate::results::ShownFinding;
use crate::runs::Finished;
use crate::view::View;

#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct FindingDetails {
    /// As `junior fix`, `junior ask` and `junior dismiss` take it.
    id: String,
    /// From 0 to 1, where the model gave one.
    confidence: Option<f64>,
    /// The pass, linter or earlier review that reported it, in words.
    origin: Option<String>,
    /// Its run set it aside, because its confidence is under `min_confidence`.
    held_back: bool,
    /// `.junior/learned.yaml` in the working tree has an entry that hides it.
    remembered: bool,
    pub round: Option<Round>,
    pub(super) proposal: Option<ShownProposal>,
}

pub(super) fn describe(findings: &mut [ShownFinding], runs: &[&Finished], view: &View) {
    // Ignore a damaged file here. The next review or dismissal reports it.
    let checkout = view.session.setup().checkout().filter(|_| !findings.is_empty());
    let learned = checkout.and_then(|it| learned::read(it.root()).ok()).unwrap_or_default();
    for ShownFinding { finding, details, dismissed, .. } in findings {
        details.id.clone_from(&finding.id);
        details.confidence =
            finding.confidence.or_else(|| finding.agent.as_ref()?.confidence_score);
        details.origin = origin(finding);
        details.held_back = dismissed.is_some() && runs.iter().any(|run| holds_back(run, finding));
        details.remembered = learned.iter().any(|entry| entry.rule().matches(finding));
    }
}

fn holds_back(run: &Finished, finding: &Finding) -> bool {
    let Output::Review(review) = &run.result else { return false };
    (review.dismissed.iter().filter(|one| one.kind == DismissalKind::LowConfidence))
        .any(|one| one.finding.id == finding.id && one.finding.message == finding.message)
}

/// Describes where a finding came from. `None` if that would add nothing to the agent's name.
fn origin(finding: &Finding) -> Option<String> {
    match (finding.source.as_ref()?, finding.agreement) {
        (FindingSource::Linter { tool, rule: Some(rule) }, _) => Some(format!("{tool} {rule}")),
        (FindingSource::Linter { tool, rule: None }, _) => Some(tool.clone()),
        (FindingSource::Earlier, _) => Some("an earlier review".into()),
        (FindingSource::Pass { .. }, Some(passes @ 2..)) => Some(format!("{passes} passes")),
        (FindingSource::Pass { pass }, Some(_)) => Some(format!("pass {pass}")),
        (FindingSource::Pass { .. }, None) | (FindingSource::Agent { .. }, _) => None,
    }
}
