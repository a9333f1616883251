//! The answer format of the Claude review agent, whose findings are `important`, `nit` or
//! `pre_existing`.

use serde_json::{Value, json};

use crate::reading::{Fields, Read};
use crate::{AgentDetail, Finding, Review, Severity};

/// The three severities of Claude's review.
#[derive(Clone, Copy, PartialEq)]
enum ClaudeSeverity {
    Important,
    Nit,
    PreExisting,
}

impl ClaudeSeverity {
    const ALL: [Self; 3] = [Self::Important, Self::Nit, Self::PreExisting];

    fn name(self) -> &'static str {
        match self {
            Self::Important => "important",
            Self::Nit => "nit",
            Self::PreExisting => "pre_existing",
        }
    }

    fn of(finding: &Finding) -> Self {
        match finding.severity {
            _ if finding.pre_existing => Self::PreExisting,
            Severity::High | Severity::Critical => Self::Important,
            Severity::Low | Severity::Medium => Self::Nit,
        }
    }
}

pub(super) fn schema() -> Value {
    crate::schema::of::<shape::ClaudeAnswer>()
}

/// The answer that is asked for. It is read field by field, which forgives more than `serde`.
#[expect(dead_code, reason = "these types only give the schema")]
mod shape {
    use schemars::JsonSchema;

    #[derive(JsonSchema)]
    pub(super) struct ClaudeAnswer {
        findings: Vec<ClaudeFinding>,
        summary: ClaudeCounts,
    }

    #[derive(JsonSchema)]
    struct ClaudeFinding {
        file: Option<String>,
        line: Option<u32>,
        end_line: Option<u32>,
        /// The faulty code, verbatim
        quote: Option<String>,
        description: String,
        /// The evidence that confirms the fault
        reasoning: String,
        #[schemars(extend("enum" = super::ClaudeSeverity::ALL.map(super::ClaudeSeverity::name)))]
        severity: String,
    }

    #[derive(JsonSchema)]
    struct ClaudeCounts {
        important: u32,
        nit: u32,
        pre_existing: u32,
    }
}

pub(super) fn finding(fields: &Fields<'_>) -> Read<Finding> {
    let grade = fields.choice("severity", &ClaudeSeverity::ALL, ClaudeSeverity::name)?;
    let reasoning = fields.optional_text("reasoning")?;
    Ok(Finding {
        severity: if grade == ClaudeSeverity::Important { Severity::High } else { Severity::Low },
        pre_existing: grade == ClaudeSeverity::PreExisting,
        message: fields.filled_text("description")?,
        file_path: fields.optional_text("file")?,
        line_number: fields.line("line")?,
        end_line: fields.line("end_line")?.filter(|&end| Ok(Some(end)) != fields.line("line")),
        agent: Some(AgentDetail { reasoning, ..AgentDetail::default() }),
        ..Finding::default()
    })
}

pub(super) fn raw_finding(finding: &Finding) -> Value {
    let reasoning = finding.agent.as_ref().and_then(|agent| agent.reasoning.as_deref());
    json!({
        "severity": ClaudeSeverity::of(finding).name(),
        "file": finding.file_path,
        "line": finding.line_number,
        "end_line": finding.end_line.or(finding.line_number),
        "description": finding.message,
        "reasoning": reasoning.unwrap_or_default(),
    })
}

/// Counts the findings of each severity. The model's own counts are not used, because merging and
/// filtering change them.
pub(super) fn counts(review: &Review) -> Value {
    let count = |grade| {
        review.comments.iter().filter(|finding| ClaudeSeverity::of(finding) == grade).count()
    };
    ClaudeSeverity::ALL.into_iter().map(|grade| (grade.name(), count(grade))).collect()
}
