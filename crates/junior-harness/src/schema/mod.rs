//! Fitting any JSON Schema to the part of it that a provider can enforce.
//!
//! A fitted schema may allow more than the original, so an answer is still validated against that.
//! A rule that the provider lacks moves into the description. A value that it cannot describe, such
//! as an object with free keys, is asked for as JSON text, which [`crate::ask`] decodes.

mod fit;
mod flatten;
mod restore;

pub(crate) use fit::fit;
pub(crate) use restore::restore;
use serde_json::Value;

/// The one field of a root object that had to be asked for as JSON text.
const WRAPPER: &str = "json_text";

/// Fits a schema to OpenAI's strict mode: every field is required, and an optional one may be null.
pub fn strict(schema: &Value) -> Value {
    fit(schema, &STRICT)
}

/// Fits a schema to a draft-07 validator that rejects unknown keywords.
pub fn plain(schema: &Value) -> Value {
    fit(schema, &PLAIN)
}

/// The subset of JSON Schema that a provider accepts.
pub(crate) struct Dialect {
    /// The constraints on a single value that it enforces.
    keywords: &'static [&'static str],
    /// Whether an object must list and require all of its fields.
    is_closed: bool,
    allows_recursion: bool,
}

pub(crate) const STRICT: Dialect = Dialect {
    keywords: &["minimum", "maximum", "minItems", "maxItems", "minLength", "maxLength"],
    is_closed: true,
    allows_recursion: true,
};

pub(crate) const ANTHROPIC: Dialect =
    Dialect { keywords: &[], is_closed: true, allows_recursion: false };

pub(crate) const GEMINI: Dialect = Dialect {
    keywords: &["minimum", "maximum", "minItems", "maxItems"],
    is_closed: false,
    allows_recursion: false,
};

const PLAIN: Dialect = Dialect { is_closed: false, ..STRICT };

fn items(list: &Value) -> &[Value] {
    list.as_array().map_or(&[], Vec::as_slice)
}

/// What a `$ref` within the document points at.
fn target<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

/// The types that a schema states, else those that its other keywords imply.
fn types(node: &Value) -> Vec<&str> {
    let literals = items(&node["enum"]).iter().chain(node.get("const"));
    let mut types: Vec<&str> = match &node["type"] {
        Value::String(name) => vec![name],
        Value::Array(names) => names.iter().filter_map(Value::as_str).collect(),
        _ if node.get("properties").is_some() => vec!["object"],
        _ if node.get("items").is_some() => vec!["array"],
        _ => literals.map(type_of).collect(),
    };
    let mut seen = std::collections::HashSet::new();
    types.retain(|name| seen.insert(*name));
    types
}

fn type_of(value: &Value) -> &'static str {
    match value {
        Value::Null => "null",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
        Value::Array(_) => "array",
        Value::Object(_) => "object",
    }
}

fn alternatives(node: &Value) -> impl Iterator<Item = &Value> {
    items(&node["anyOf"]).iter().chain(items(&node["oneOf"]))
}
