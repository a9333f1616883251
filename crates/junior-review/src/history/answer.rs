//! The part of a model's answer that is about earlier findings: `same_as` on each finding, and a
//! ruling on each open one. It is added to the schema of any review that is shown some.

use serde_json::Value;

use crate::Review;
use crate::schema::{array, described, nullable, object, one_of, string};

const SAME_AS: &str = "same_as";
const EARLIER: &str = "earlier";

/// What a model says of one open finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct EarlierRuling {
    pub key: String,
    /// Why it is fixed. `None` if the model says that it still holds.
    pub fixed_because: Option<String>,
}

/// Adds the fields to a review's schema, whose findings are in the array `list`.
pub fn extend_schema(schema: &mut Value, list: &str) {
    let same_as = described(nullable(string()), "The id of the earlier finding that this repeats");
    add_field(&mut schema["properties"][list]["items"], SAME_AS, same_as);
    let ruling =
        object([("id", string()), ("reason", string()), ("status", one_of(&["open", "fixed"]))]);
    add_field(schema, EARLIER, array(ruling));
}

pub(crate) fn add_field(object: &mut Value, name: &str, field: Value) {
    object["properties"][name] = field;
    if let Some(required) = object["required"].as_array_mut() {
        required.push(name.into());
    }
}

/// Removes `same_as` and the rulings from an answer, and parses the rest with `read`.
///
/// A missing or unclear ruling is not an error: the finding then counts as not mentioned.
pub fn read(
    mut answer: Value,
    list: &str,
    read: impl FnOnce(Value) -> Result<Review, String>,
) -> Result<(Review, Vec<EarlierRuling>), String> {
    let earlier = answer.as_object_mut().and_then(|fields| fields.shift_remove(EARLIER));
    let rulings = earlier.iter().filter_map(Value::as_array).flatten().filter_map(ruling).collect();
    let findings = answer.get_mut(list).and_then(Value::as_array_mut).into_iter().flatten();
    let keys: Vec<Option<String>> =
        findings.map(|finding| key(&finding.as_object_mut()?.shift_remove(SAME_AS)?)).collect();
    let mut review = read(answer)?;
    for (finding, key) in review.comments.iter_mut().zip(keys) {
        finding.continues.extend(key);
    }
    Ok((review, rulings))
}

fn ruling(entry: &Value) -> Option<EarlierRuling> {
    let reason = entry["reason"].as_str().map(str::trim).filter(|reason| !reason.is_empty());
    let fixed_because = match entry["status"].as_str()?.trim().to_lowercase().as_str() {
        "open" => None,
        "fixed" => Some(reason?.to_owned()),
        _ => return None,
    };
    Some(EarlierRuling { key: key(&entry["id"])?, fixed_because })
}

fn key(value: &Value) -> Option<String> {
    let text = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    Some(text.trim().trim_matches('`').to_lowercase())
        .filter(|key| !key.is_empty() && key != "null")
}
