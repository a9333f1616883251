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

/// The part of a finding that gives its id, its origin and what has happened to it since.
#[derive(Default, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct FindingDetails {
    /// The id that `junior fix`, `junior ask` and `junior dismiss` accept. Routes use `keys`
    /// instead.
    id: String,
    /// How sure the model says it is that the finding is real, from 0 to 1. Null if it did not say.
    confidence: Option<f64>,
    /// Where the finding came from, as text to show: a linter and its rule, "pass 2", "3 passes" or
    /// "an earlier review". Null if `sources` says all that is known.
    origin: Option<String>,
    /// Whether the run dismissed the finding because its confidence is under `min_confidence`.
    held_back: bool,
    /// Whether an entry in the working tree's `.junior/learned.yaml` dismisses the finding.
    remembered: bool,
    /// What a second review showed. Null if no second review has read the finding's file.
    /// - `new`: only the second review reports the finding.
    /// - `standing`: both reviews report it.
    /// - `fixed`: the second review does not report it, and its code has changed.
    /// - `not_found_again`: the second review does not report it, but its code is unchanged.
    pub round: Option<Round>,
    /// The fix that the model wrote after `POST proposals/KEY`.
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
