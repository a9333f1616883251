//! Combines the reviews of several parts and passes into one.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashSet};

use super::{ids, merge};
use crate::{Recommendation, Review};

/// The checked answer of one call.
#[derive(Debug, Clone)]
pub struct PartReview {
    pub pass: u32,
    pub review: Review,
}

/// Combines the reviews and merges repeated findings. The strictest recommendation wins. If there
/// were several passes, each finding's `agreement` says how many reported it.
pub fn combine(parts: Vec<PartReview>) -> Review {
    let passes = parts.iter().map(|part| part.pass).collect::<BTreeSet<_>>().len();
    let Some(strictest) = parts.iter().min_by_key(|part| Reverse(weight(&part.review))) else {
        return Review::default();
    };
    let mut combined = Review {
        summary: summary(&parts, strictest.pass),
        recommendation: strictest.review.recommendation,
        model_recommendation: strictest.review.model_recommendation,
        requests_changes_without_finding: (parts.iter())
            .any(|part| part.review.requests_changes_without_finding),
        agent: strictest.review.agent.clone(),
        ..Review::default()
    };
    let mut findings = Vec::new();
    let (mut omissions, mut notices) = (HashSet::new(), HashSet::new());
    for PartReview { pass, review } in parts {
        findings.extend(review.comments.into_iter().map(|finding| (pass, finding)));
        combined.dismissed.extend(review.dismissed);
        let files = review.not_reviewed.into_iter();
        combined.not_reviewed.extend(files.filter(|file| omissions.insert(file.clone())));
        combined
            .notices
            .extend(review.notices.into_iter().filter(|new| notices.insert(new.clone())));
    }
    for (mut finding, seen) in merge::merge(findings) {
        finding.agreement = u32::try_from(seen).ok().filter(|_| passes > 1);
        combined.comments.push(finding);
    }
    ids::tell_apart(&mut combined);
    combined
}

fn weight(review: &Review) -> impl Ord + use<> {
    let verdict = match review.recommendation {
        Recommendation::Approve => 0,
        Recommendation::Comment => 1,
        Recommendation::RequestChanges => 2,
    };
    (verdict, review.comments.iter().map(|finding| finding.severity).max(), review.comments.len())
}

/// Joins the summaries of `pass`, the pass that gave the verdict; other passes cover the same code.
/// Parts with nothing to report are left out, unless no part has anything to report.
fn summary(parts: &[PartReview], pass: u32) -> String {
    let reviews = || parts.iter().filter(|part| part.pass == pass).map(|part| &part.review);
    let has_news = |review: &Review| {
        review.recommendation != Recommendation::Approve || !review.comments.is_empty()
    };
    let is_quiet = !reviews().any(has_news);
    let mut said = HashSet::new();
    let summaries = reviews().filter(|review| is_quiet || has_news(review));
    let summaries = summaries.map(|review| review.summary.trim());
    summaries.filter(|text| !text.is_empty() && said.insert(*text)).collect::<Vec<_>>().join("\n\n")
}
