//! The answer of the call that writes fixes: exact edits, new files, and a note on each finding.

use serde_json::Value;

use crate::reading::Fields;
use crate::schema::{array, object, one_of, string};

const OUTCOMES: [&str; 2] = ["fixed", "not_fixed"];

/// The fixes that a model has written. Nothing in it has been checked against the files yet.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FixAnswer {
    pub claims: Vec<FixClaim>,
    pub edits: Vec<SearchEdit>,
    /// Each new file's path and content.
    pub new_files: Vec<(String, String)>,
}

/// What the model says that it did about one finding.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct FixClaim {
    pub id: String,
    pub is_fixed: bool,
    pub note: String,
}

/// New text for the one place in a file that holds `search`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SearchEdit {
    pub path: String,
    pub search: String,
    pub replace: String,
}

pub fn schema() -> Value {
    let claim = object([("id", string()), ("note", string()), ("outcome", one_of(&OUTCOMES))]);
    let edit = object([("path", string()), ("search", string()), ("replace", string())]);
    let file = object([("path", string()), ("content", string())]);
    object([("fixes", array(claim)), ("edits", array(edit)), ("new_files", array(file))])
}

/// Parses the answer. The error is worded for the model.
pub fn read(answer: &Value) -> Result<FixAnswer, String> {
    let answer = Fields::of(answer)?;
    let claims = answer.each_required("fixes", |fields| {
        Ok(FixClaim {
            id: fields.filled_text("id")?,
            is_fixed: fields.choice("outcome", &OUTCOMES, |name| name)? == OUTCOMES[0],
            note: fields.text_or_empty("note")?,
        })
    })?;
    let edits = answer.each("edits", |fields| {
        let (search, replace) = (verbatim(fields, "search")?, verbatim(fields, "replace")?);
        Ok(SearchEdit { path: path(fields)?, search, replace })
    })?;
    let new_files =
        answer.each("new_files", |fields| Ok((path(fields)?, verbatim(fields, "content")?)))?;
    Ok(FixAnswer { claims, edits, new_files })
}

fn path(fields: &Fields<'_>) -> Result<String, String> {
    Ok(fields.filled_text("path")?.trim_start_matches("./").to_owned())
}

/// Reads a string without trimming it, because it is code. It may be empty.
fn verbatim(fields: &Fields<'_>, key: &str) -> Result<String, String> {
    let text = fields.get(key).and_then(Value::as_str);
    text.map(str::to_owned).ok_or_else(|| fields.wrong(key, "a string"))
}
