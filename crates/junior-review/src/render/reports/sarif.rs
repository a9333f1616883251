//! SARIF 2.1.0.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Value, json};

use super::{fingerprint, lines, path, text};
use crate::mask::{mask, safe};
use crate::{Category, Finding, Omission, Review, Severity};

/// Builds the report. Dismissed findings become suppressed results, and files that were not
/// reviewed become notifications.
pub(super) fn report(review: &Review) -> Value {
    let mut results: Vec<_> = review.comments.iter().map(result).collect();
    results.extend(review.dismissed.iter().map(|dismissed| {
        let mut result = result(&dismissed.finding);
        result["suppressions"] =
            json!([{"kind": "external", "justification": safe(&dismissed.reason)}]);
        result
    }));
    let omissions = review.not_reviewed.iter().map(|file| {
        json!({
            "level": if file.kind == Omission::Skipped { "note" } else { "warning" },
            "message": message(&format!("Not reviewed: {}", file.reason)),
            "locations": [{"physicalLocation": {"artifactLocation": artifact(&file.path)}}],
        })
    });
    let notices =
        review.notices.iter().map(|notice| json!({"level": "warning", "message": message(notice)}));
    let rules = Category::ALL.map(|category| {
        json!({"id": category.name(), "shortDescription": {"text": description(category)}})
    });
    json!({
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{
            "tool": {"driver": {"name": "junior", "version": env!("CARGO_PKG_VERSION"), "rules": rules}},
            "invocations": [{
                "executionSuccessful": review.not_reviewed.iter().all(|file| file.kind != Omission::Failed),
                "toolExecutionNotifications": omissions.chain(notices).collect::<Value>(),
            }],
            "results": results,
            "properties": {"summary": safe(&review.summary), "recommendation": review.recommendation},
        }],
    })
}

fn result(finding: &Finding) -> Value {
    // GitHub refuses a whole report if one result has no location.
    let mut place = json!({"artifactLocation": artifact(path(finding).unwrap_or("."))});
    if let Some((first, last)) = lines(finding) {
        place["region"] = json!({"startLine": first, "endLine": last});
    }
    let mut result = json!({
        "ruleId": finding.category.name(),
        "level": match finding.severity {
            Severity::Critical | Severity::High => "error",
            Severity::Medium => "warning",
            Severity::Low => "note",
        },
        "message": message(&text(finding)),
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"junior/v1": fingerprint(finding)},
        "properties": {"severity": finding.severity, "anchor": finding.anchor},
    });
    // With no columns, a region ends before its last line's ending, as a replacement does.
    if let Some(code) = finding.replacement.as_ref().filter(|_| lines(finding).is_some()) {
        result["fixes"] = json!([{"artifactChanges": [{
            "artifactLocation": place["artifactLocation"],
            "replacements": [{"deletedRegion": place["region"], "insertedContent": {"text": mask(code)}}],
        }]}]);
    }
    result
}

/// A SARIF message. Brackets are escaped, because SARIF reads `[a](b)` as a link even in plain
/// text.
fn message(text: &str) -> Value {
    let text = safe(text);
    let has_link = text.contains("](");
    json!({"text": if has_link { text.replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]") } else { text }})
}

fn artifact(path: &str) -> Value {
    const RESERVED: &AsciiSet =
        &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');
    let uri = utf8_percent_encode(&mask(path), RESERVED).to_string();
    json!({"uri": uri, "uriBaseId": "%SRCROOT%"})
}

fn description(category: Category) -> &'static str {
    match category {
        Category::Logic => "Faulty logic",
        Category::Security => "Security weakness",
        Category::Bug => "Bug",
        Category::Naming => "Misleading name",
        Category::Optimization => "Wasted time or memory",
        Category::DryViolation => "Repeated code",
        Category::KissViolation => "Needless complexity",
        Category::Tests => "Missing or weak test",
        Category::Docs => "Wrong or missing documentation",
        Category::Design => "Design that is hard to use or to maintain",
    }
}
