//! Converts the answers of the Claude and Codex review agents to and from junior's `Review`.

mod claude;
mod codex;
#[cfg(test)]
mod tests;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::reading::{Fields, Read};
use crate::{Category, Dismissed, Finding, Recommendation, Review, Severity};

/// A review agent whose answer has a shape of its own.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Claude,
    Codex,
}

impl Agent {
    pub fn name(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
        }
    }

    pub fn schema(self) -> Value {
        match self {
            Self::Claude => claude::schema(),
            Self::Codex => codex::schema(),
        }
    }

    /// Parses the agent's answer. The error is worded for the model.
    #[expect(clippy::needless_pass_by_value, reason = "the shape in which a harness hands it over")]
    pub fn read(self, answer: Value) -> Result<Review, String> {
        let fields = Fields::of(&answer)?;
        self.review(&fields, fields.each_required("findings", |fields| self.finding(fields))?)
    }

    /// Writes a checked review in the agent's own JSON format, plus the fields that checking added.
    pub fn raw(self, review: &Review) -> Value {
        let findings: Vec<_> = review.comments.iter().map(|one| self.raw_finding(one)).collect();
        let mut raw = match self {
            Self::Claude => json!({"findings": findings, "summary": claude::counts(review)}),
            Self::Codex => codex::raw(&findings, review),
        };
        raw["recommendation"] = json!(review.recommendation);
        raw["not_reviewed"] = json!(review.not_reviewed);
        if !review.dismissed.is_empty() {
            let dismissed = review.dismissed.iter().map(|Dismissed { finding, reason, kind }| {
                let mut raw = self.raw_finding(finding);
                raw["reason"] = json!(reason);
                raw["kind"] = json!(kind);
                raw
            });
            raw["dismissed"] = dismissed.collect();
        }
        if !review.closed.is_empty() {
            raw["closed"] = json!(review.closed);
        }
        if let Some(coverage) = &review.coverage {
            raw["coverage"] = json!(coverage);
        }
        if !review.notices.is_empty() {
            raw["notices"] = json!(review.notices);
        }
        raw
    }

    /// Rebuilds a review from the output of `raw`. Use it only on a stored record: unlike `read`,
    /// it accepts fields that a model must not set, such as ids and anchors.
    #[expect(clippy::needless_pass_by_value, reason = "to match `read`")]
    pub fn restore(self, raw: Value) -> Result<Review, String> {
        let fields = Fields::of(&raw)?;
        let finding = |fields: &Fields<'_>| self.stored_finding(fields);
        let dismissed = |fields: &Fields<'_>| {
            Ok(Dismissed {
                finding: finding(fields)?,
                reason: fields.text("reason")?,
                kind: stored(fields, "kind")?,
            })
        };
        Ok(Review {
            recommendation: stored(&fields, "recommendation")?,
            not_reviewed: stored(&fields, "not_reviewed")?,
            dismissed: fields.each("dismissed", dismissed)?,
            notices: stored(&fields, "notices")?,
            ..self.review(&fields, fields.each_required("findings", finding)?)?
        })
    }

    fn review(self, fields: &Fields<'_>, comments: Vec<Finding>) -> Read<Review> {
        let mut review = match self {
            Self::Claude => Review { recommendation: Recommendation::Approve, ..Review::default() },
            Self::Codex => codex::overall(fields)?,
        };
        review.comments = comments;
        if review.has_fault(Severity::High) {
            review.recommendation = Recommendation::RequestChanges;
        } else if review.has_fault(Severity::Low) {
            review.recommendation = Recommendation::Comment;
        }
        Ok(review)
    }

    fn finding(self, fields: &Fields<'_>) -> Read<Finding> {
        let mut finding = match self {
            Self::Claude => claude::finding(fields)?,
            Self::Codex => codex::finding(fields)?,
        };
        finding.quote = fields.optional_code("quote")?;
        finding.category = category(&finding);
        Ok(finding)
    }

    fn stored_finding(self, fields: &Fields<'_>) -> Read<Finding> {
        Ok(Finding {
            id: stored(fields, "id")?,
            anchor: stored(fields, "anchor")?,
            side: stored(fields, "side")?,
            agreement: stored(fields, "agreement")?,
            merged: fields.each("merged", |fields| self.stored_finding(fields))?,
            ..self.finding(fields)?
        })
    }

    fn raw_finding(self, finding: &Finding) -> Value {
        let mut raw = match self {
            Self::Claude => claude::raw_finding(finding),
            Self::Codex => codex::raw_finding(finding),
        };
        raw["quote"] = json!(finding.quote);
        raw["id"] = json!(finding.id);
        raw["anchor"] = json!(finding.anchor);
        raw["side"] = json!(finding.side);
        if let Some(agreement) = finding.agreement {
            raw["agreement"] = json!(agreement);
        }
        if !finding.merged.is_empty() {
            raw["merged"] = finding.merged.iter().map(|one| self.raw_finding(one)).collect();
        }
        raw
    }
}

fn stored<'a, T: Deserialize<'a> + Default>(fields: &Fields<'a>, key: &str) -> Read<T> {
    let value = fields.get(key).map(T::deserialize).transpose();
    Ok(value.map_err(|error| format!("`{key}`: {error}"))?.unwrap_or_default())
}

/// Guesses a finding's category from keywords in its first paragraph. The agents give none.
fn category(finding: &Finding) -> Category {
    const SIGNS: [(Category, &str); 4] = [
        (
            Category::Security,
            "sql injection,command injection,shell injection,xss,csrf,ssrf,path traversal,\
             vulnerab,attacker,unauthori,unauthenticated,credential,secret,security",
        ),
        (Category::Optimization, "quadratic,n+1,performance,inefficient"),
        (Category::Naming, "typo,misspel,misleading name,naming"),
        (Category::DryViolation, "duplicated code,duplicates the,copy-paste"),
    ];
    let headline = finding.message.split("\n\n").next().unwrap_or_default().to_lowercase();
    let named =
        SIGNS.iter().find(|(_, signs)| signs.split(',').any(|sign| headline.contains(sign)));
    let is_nit = finding.severity == Severity::Low && !finding.pre_existing;
    named.map_or(if is_nit { Category::Logic } else { Category::Bug }, |&(category, _)| category)
}
