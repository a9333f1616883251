//! GitLab's Code Quality report.

use serde_json::{Value, json};

use super::{fingerprint, lines, path, text};
use crate::mask::{mask, safe};
use crate::{Category, Finding, Review, Severity};

/// Builds the report. GitLab requires a path and a line, so a finding about a whole file gets line
/// 1, and one about the whole change gets the path `.`.
pub(super) fn report(review: &Review) -> Value {
    let issue = |finding: &Finding| {
        let (begin, end) = lines(finding).unwrap_or((1, 1));
        json!({
            "type": "issue",
            "description": safe(&text(finding)),
            "check_name": finding.category.name(),
            "categories": [match finding.category {
                Category::Logic | Category::Bug | Category::Tests => "Bug Risk",
                Category::Security => "Security",
                Category::Naming | Category::Docs => "Clarity",
                Category::Optimization => "Performance",
                Category::DryViolation => "Duplication",
                Category::KissViolation | Category::Design => "Complexity",
            }],
            "fingerprint": fingerprint(finding),
            "severity": match finding.severity {
                Severity::Critical => "critical",
                Severity::High => "major",
                Severity::Medium => "minor",
                Severity::Low => "info",
            },
            "location": {"path": mask(path(finding).unwrap_or(".")), "lines": {"begin": begin, "end": end}},
        })
    };
    review.comments.iter().map(issue).collect()
}
