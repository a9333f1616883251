//! The answer of the call that tries to refute each finding.

use std::collections::HashMap;

use serde_json::Value;

use crate::reading::Fields;
use crate::schema::{array, object, one_of, string};
use crate::{DismissalKind, Review};

/// What the verifying call says of one finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Verification {
    pub id: String,
    pub ruling: VerificationResult,
    pub reason: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum VerificationResult {
    Confirmed,
    Refuted,
    Unsure,
}

impl VerificationResult {
    const ALL: [Self; 3] = [Self::Confirmed, Self::Refuted, Self::Unsure];

    fn name(self) -> &'static str {
        match self {
            Self::Confirmed => "confirmed",
            Self::Refuted => "refuted",
            Self::Unsure => "unsure",
        }
    }
}

pub fn schema() -> Value {
    let verdict = object([
        ("id", string()),
        ("reason", string()),
        ("verdict", one_of(&VerificationResult::ALL.map(VerificationResult::name))),
    ]);
    object([("verdicts", array(verdict))])
}

/// Parses the answer. A refutation must give a reason. The error is worded for the model.
#[expect(clippy::needless_pass_by_value, reason = "the shape in which a harness hands it over")]
pub fn read(answer: Value) -> Result<Vec<Verification>, String> {
    Fields::of(&answer)?.each_required("verdicts", |fields| {
        let ruling =
            fields.choice("verdict", &VerificationResult::ALL, VerificationResult::name)?;
        let reason = match ruling {
            VerificationResult::Refuted => fields.filled_text("reason")?,
            VerificationResult::Confirmed | VerificationResult::Unsure => {
                fields.text_or_empty("reason")?
            }
        };
        Ok(Verification { id: fields.filled_text("id")?, ruling, reason })
    })
}

/// Dismisses the refuted findings. A finding with no ruling, or with conflicting ones, stays open.
pub fn apply(review: &mut Review, verdicts: &[Verification]) {
    let mut refutations = HashMap::new();
    for Verification { id, ruling, reason } in verdicts {
        let refutation = refutations.entry(id.as_str()).or_insert(Some(reason));
        if *ruling != VerificationResult::Refuted {
            *refutation = None;
        }
    }
    review
        .dismiss(DismissalKind::Refuted, |finding| refutations.get(finding.id.as_str())?.cloned());
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::Finding;
    use crate::fixture::{claim, review};

    #[test]
    fn only_a_plain_refutation_dismisses() {
        let mut review = review(
            ["a", "b", "c", "d", "e"].map(|id| Finding { id: id.into(), ..claim("x", 1, "") }),
        );
        let verdicts = [
            ("a", "Refuted"),
            ("b", "confirmed"),
            ("c", "unsure"),
            ("d", "refuted"),
            ("d", "confirmed"),
            ("z", "refuted"),
        ];
        let verdicts = verdicts
            .map(|(id, verdict)| json!({"id": id, "verdict": verdict, "reason": "It is guarded."}));
        apply(&mut review, &read(json!({"verdicts": verdicts})).unwrap());
        assert_eq!(
            review.comments.iter().map(|one| &one.id).collect::<Vec<_>>(),
            ["b", "c", "d", "e"]
        );
        assert_eq!(review.dismissed[0].reason, "It is guarded.");
    }

    #[test]
    fn a_refutation_with_no_reason_and_an_answer_with_no_verdicts_are_sent_back() {
        let bare = read(json!({"verdicts": [{"id": "a", "verdict": "refuted"}]}));
        assert!(bare.unwrap_err().starts_with("`verdicts[0].reason` is missing"));
        assert!(read(json!({})).unwrap_err().starts_with("`verdicts` is missing"));
    }
}
