//! The standard review's answer: the schema that asks for it, and its reader.

use serde_json::Value;

use crate::reading::{Fields, Read};
use crate::schema::{array, described, integer, nullable, number, object, one_of, string};
use crate::{Category, Finding, Recommendation, Review, ReviewProfile, Severity};

/// The JSON Schema of the answer. A finding's place and message come before its severity, so that
/// the model writes its evidence before its judgement.
pub fn schema(profile: ReviewProfile) -> Value {
    let categories: Vec<_> = profile.categories().into_iter().map(Category::name).collect();
    let finding = object([
        ("file_path", nullable(string())),
        ("line_number", nullable(integer())),
        ("end_line", nullable(integer())),
        ("quote", described(nullable(string()), "The faulty code, verbatim")),
        ("message", string()),
        ("category", one_of(&categories)),
        ("severity", one_of(&Severity::ALL.map(Severity::name))),
        ("confidence", described(nullable(number()), "From 0 to 1")),
        ("suggestion", described(nullable(string()), "The fix, in words")),
        ("replacement", described(nullable(string()), "Code to replace the quote")),
    ]);
    object([
        ("comments", array(finding)),
        ("summary", string()),
        ("recommendation", one_of(&Recommendation::ALL.map(Recommendation::name))),
    ])
}

/// Parses the answer. Only the schema's fields are read, so a model cannot set those that checking
/// adds, such as `id`. The error is worded for the model.
#[expect(clippy::needless_pass_by_value, reason = "the shape in which a harness hands it over")]
pub fn read(answer: Value) -> Result<Review, String> {
    let fields = Fields::of(&answer)?;
    let comments = fields.each("comments", finding)?;
    // Findings under another name must not pass for a clean review.
    let is_ours = |key: &str| matches!(key, "not_reviewed" | "dismissed" | "notices");
    if comments.is_empty() && fields.lists().any(|key| !is_ours(key)) {
        return Err("the findings must be in `comments`, and no other array is allowed".into());
    }
    Ok(Review {
        comments,
        summary: fields.text("summary")?,
        recommendation: fields.choice(
            "recommendation",
            &Recommendation::ALL,
            Recommendation::name,
        )?,
        ..Review::default()
    })
}

fn finding(fields: &Fields<'_>) -> Read<Finding> {
    Ok(Finding {
        file_path: fields.optional_text("file_path")?,
        line_number: fields.line("line_number")?,
        end_line: fields.line("end_line")?,
        quote: fields.optional_code("quote")?,
        message: fields.filled_text("message")?,
        category: fields.choice("category", &Category::ALL, Category::name)?,
        severity: fields.choice("severity", &Severity::ALL, Severity::name)?,
        confidence: fields.get("confidence").and_then(confidence),
        suggestion: fields.optional_text("suggestion")?,
        replacement: fields.optional_code("replacement")?,
        ..Finding::default()
    })
}

/// Parses a confidence written as `0.8`, `80` or `"80%"`. Anything else gives `None`, so that
/// `min_confidence` does not hide the finding.
fn confidence(value: &Value) -> Option<f64> {
    let text = value.as_str().map_or_else(|| value.to_string(), |text| text.trim().to_owned());
    let percent = text.strip_suffix('%');
    let number: f64 = percent.unwrap_or(&text).trim().replace(',', ".").parse().ok()?;
    // A number up to 10 may be a score out of 5 or 10. Reading it as a percentage would hide the
    // finding.
    let share = if percent.is_some() || number > 10.0 { number / 100.0 } else { number };
    (0.0..=1.0).contains(&share).then_some(share)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::agent::Agent;

    fn with(key: &str, value: Value) -> Result<Finding, String> {
        let mut finding = json!({"category": "bug", "severity": "high", "message": "Wrong."});
        finding[key] = value;
        let answer = json!({"summary": "", "recommendation": "comment", "comments": [finding]});
        read(answer).map(|mut review| review.comments.remove(0))
    }

    #[test]
    fn confidence_is_a_share_or_a_percentage_and_otherwise_absent() {
        for value in [json!(0.8), json!("0.8"), json!("0,8"), json!(80), json!(" 80 %")] {
            assert_eq!(confidence(&value), Some(0.8), "{value}");
        }
        for value in [json!("high"), json!(-0.1), json!(8), json!(250), json!("NaN"), json!([1])] {
            assert_eq!(confidence(&value), None, "{value}");
        }
    }

    #[test]
    fn every_schema_is_valid_and_strict() {
        fn assert_strict(schema: &Value) {
            if let Some(fields) = schema["properties"].as_object() {
                assert_eq!(schema["required"], json!(fields.keys().collect::<Vec<_>>()));
                assert_eq!(schema["additionalProperties"], false);
                fields.values().for_each(assert_strict);
            }
            schema.get("items").into_iter().for_each(assert_strict);
        }
        let agents = [Agent::Claude, Agent::Codex].map(Agent::schema);
        for schema in agents.into_iter().chain([
            schema(ReviewProfile::Focused),
            crate::tour::schema(),
            crate::verify::schema(),
        ]) {
            jsonschema::meta::validate(&schema).unwrap();
            assert_strict(&schema);
        }
    }

    #[test]
    fn the_schema_is_short_and_puts_evidence_first() {
        let text = schema(ReviewProfile::Focused).to_string();
        assert!(text.len() < 1100, "{}", text.len());
        let order = ["file_path", "quote", "message", "severity", "summary", "recommendation"];
        assert!(order.map(|key| text.find(key).unwrap()).is_sorted());
    }

    #[test]
    fn slips_that_leave_the_meaning_clear_are_forgiven() {
        assert_eq!(with("severity", json!("CRITICAL")).unwrap().severity, Severity::Critical);
        assert_eq!(
            with("category", json!("DRY violation")).unwrap().category,
            Category::DryViolation
        );
        assert_eq!(with("file_path", json!("")).unwrap().file_path, None);
        assert_eq!(with("replacement", json!(" \n")).unwrap().replacement, None);
        assert_eq!(with("quote", json!("  a")).unwrap().quote.as_deref(), Some("  a"));
        for line in
            [json!(12), json!(12.0), json!("12"), json!("12-14"), json!("L12"), json!([12, 14])]
        {
            assert_eq!(with("line_number", line).unwrap().line_number, Some(12));
        }
        for line in [json!(-498), json!(0), json!(1e30), json!(u64::MAX), json!(1.5), json!("")] {
            assert_eq!(with("line_number", line).unwrap().line_number, None);
        }
        let bare = read(json!({"summary": "Fine.", "recommendation": "Request-Changes"})).unwrap();
        assert_eq!(bare.recommendation, Recommendation::RequestChanges);
    }

    #[test]
    fn a_line_that_is_no_number_does_not_matter_beside_a_quote() {
        for line in [json!("near the top"), json!("N/A"), json!(true), json!([]), json!({})] {
            let finding = json!({"category": "bug", "severity": "low", "message": "Wrong.",
                "quote": "go()", "line_number": line, "end_line": line});
            let answer = json!({"summary": "", "recommendation": "comment", "comments": [finding]});
            assert_eq!(read(answer).unwrap().comments[0].line_number, None);
        }
    }

    #[test]
    fn a_model_cannot_set_what_checking_adds() {
        let plain = with("quote", Value::Null);
        for (key, value) in [
            ("id", json!("abc")),
            ("anchor", json!("confirmed")),
            ("side", json!("old")),
            ("agreement", json!(3)),
            ("pre_existing", json!(true)),
            ("by_person", json!(true)),
            ("merged", json!([Finding::default()])),
        ] {
            assert_eq!(with(key, value), plain);
        }
        let listed = json!([{"path": "a", "reason": "b", "kind": "cut"}]);
        let answer = json!({"summary": "", "recommendation": "comment", "not_reviewed": listed, "dismissed": listed, "notices": ["c"]});
        assert_eq!(read(answer), Ok(Review::default()));
    }

    #[test]
    fn a_real_break_is_named_for_the_model() {
        let errors = [
            with("severity", json!("urgent")).unwrap_err(),
            with("message", json!(" ")).unwrap_err(),
            with("line_number", json!("near the top")).unwrap_err(),
            with("quote", json!(["a"])).unwrap_err(),
            read(json!([])).unwrap_err(),
            read(json!({"summary": ""})).unwrap_err(),
            read(json!({"comments": ["a"]})).unwrap_err(),
            read(json!({"summary": "", "recommendation": "approve", "findings": [{}]}))
                .unwrap_err(),
        ];
        insta::assert_snapshot!(errors.join("\n"), @r#"
        `comments[0].severity` must be one of low, medium, high, critical, not "urgent"
        `comments[0].message` must be a string that is not empty, not ""
        `comments[0].line_number` must be an integer or null, not "near the top"
        `comments[0].quote` must be a string or null, not an array
        the answer must be a JSON object, not an array
        `recommendation` is missing; it must be one of approve, request_changes, comment
        `comments[0]` must be an object, not "a"
        the findings must be in `comments`, and no other array is allowed
        "#);
    }
}
