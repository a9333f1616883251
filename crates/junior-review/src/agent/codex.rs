//! The answer format of the Codex review agent, whose findings have a title, a confidence and a
//! priority from P0 to P3.

use serde_json::{Value, json};

use crate::reading::{Fields, Read};
use crate::{AgentDetail, AgentVerdict, Finding, Recommendation, Review, Severity};

/// The severity for each priority, from P0 to P3.
const SEVERITIES: [Severity; 4] =
    [Severity::Critical, Severity::High, Severity::Medium, Severity::Low];

pub(super) fn schema() -> Value {
    crate::schema::of::<shape::CodexAnswer>()
}

/// The answer that is asked for. It is read field by field, which forgives more than `serde`.
#[expect(dead_code, reason = "these types only give the schema")]
mod shape {
    use schemars::JsonSchema;

    #[derive(JsonSchema)]
    pub(super) struct CodexAnswer {
        findings: Vec<CodexFinding>,
        overall_explanation: String,
        /// "correct" or "incorrect"
        overall_correctness: String,
        overall_confidence_score: f64,
    }

    #[derive(JsonSchema)]
    struct CodexFinding {
        code_location: Option<CodexLocation>,
        /// The faulty code, verbatim
        quote: Option<String>,
        title: String,
        body: String,
        /// From 0, the most urgent, to 3
        priority: Option<u8>,
        /// From 0 to 1
        confidence_score: f64,
    }

    #[derive(JsonSchema)]
    struct CodexLocation {
        absolute_file_path: String,
        line_range: Option<CodexLines>,
    }

    #[derive(JsonSchema)]
    struct CodexLines {
        start: u32,
        end: u32,
    }
}

pub(super) fn overall(fields: &Fields<'_>) -> Read<Review> {
    let overall_correctness = fields.text("overall_correctness")?;
    // `overall_correctness` is free text, so only an unqualified "correct" approves.
    let lower = overall_correctness.to_lowercase();
    let says = |wanted: &[&str]| {
        lower.split(|c: char| !c.is_alphabetic()).any(|word| wanted.contains(&word))
    };
    let approves = says(&["correct"])
        && !says(&["incorrect", "not", "isn", "partially", "partly", "mostly", "but"]);
    Ok(Review {
        summary: fields.text_or_empty("overall_explanation")?,
        recommendation: if approves { Recommendation::Approve } else { Recommendation::Comment },
        agent: Some(AgentVerdict {
            overall_correctness,
            overall_confidence_score: fields.number("overall_confidence_score")?,
        }),
        ..Review::default()
    })
}

/// Reads one finding. Its message is the title on one line, followed by the body.
pub(super) fn finding(fields: &Fields<'_>) -> Read<Finding> {
    let title = fields.filled_text("title")?.split_whitespace().collect::<Vec<_>>().join(" ");
    let priority = fields.number("priority")?.map(|given| {
        let known = (0..4).find(|&priority| (f64::from(priority) - given).abs() < f64::EPSILON);
        known.ok_or_else(|| fields.wrong("priority", "0, 1, 2, 3 or null"))
    });
    let priority: Option<u8> = priority.transpose()?;
    let tagged = (0..4).find(|priority| title.starts_with(&format!("[P{priority}]")));
    let mut finding = Finding {
        severity: priority.or(tagged).map_or(Severity::Medium, |at| SEVERITIES[usize::from(at)]),
        message: format!("{title}\n\n{}", fields.text_or_empty("body")?).trim_end().to_owned(),
        agent: Some(AgentDetail {
            confidence_score: fields.number("confidence_score")?,
            priority,
            reasoning: None,
        }),
        ..Finding::default()
    };
    if let Some(location) = fields.object("code_location")? {
        finding.file_path = location.optional_text("absolute_file_path")?;
        if let Some(range) = location.object("line_range")? {
            finding.line_number = range.line("start")?;
            finding.end_line = range.line("end")?.filter(|&end| Some(end) != finding.line_number);
        }
    }
    Ok(finding)
}

pub(super) fn raw(findings: &[Value], review: &Review) -> Value {
    let verdict = review.agent.clone().unwrap_or_default();
    json!({
        "findings": findings,
        "overall_correctness": verdict.overall_correctness,
        "overall_explanation": review.summary,
        "overall_confidence_score": verdict.overall_confidence_score,
    })
}

pub(super) fn raw_finding(finding: &Finding) -> Value {
    let (title, body) = finding.message.split_once("\n\n").unwrap_or((&finding.message, ""));
    let range = finding
        .line_number
        .map(|start| json!({"start": start, "end": finding.end_line.unwrap_or(start)}));
    let location = finding
        .file_path
        .as_ref()
        .map(|path| json!({"absolute_file_path": path, "line_range": range}));
    let agent = finding.agent.as_ref();
    json!({
        "title": title,
        "body": body,
        "confidence_score": agent.and_then(|agent| agent.confidence_score),
        "priority": agent.and_then(|agent| agent.priority),
        "code_location": location,
    })
}
