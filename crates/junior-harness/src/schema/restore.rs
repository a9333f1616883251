//! Turning an answer to a fitted schema back into one for the original.

use std::collections::HashSet;

use serde_json::Value;

use super::{WRAPPER, alternatives, items, target, types};

/// The deepest nesting that is visited. It matches `serde_json`'s limit, and bounds JSON that is
/// nested inside strings.
const DEEPEST: usize = 128;

/// Decodes JSON text where `schema` wants an object or an array, and mends the case of an `enum`
/// value, which Anthropic does not guarantee. Anything else is left for validation to judge.
pub(crate) fn restore(schema: &Value, mut answer: Value) -> Value {
    let is_wrapped = answer.as_object().is_some_and(|fields| fields.len() == 1)
        && answer[WRAPPER].is_string()
        && schema["properties"].get(WRAPPER).is_none();
    if is_wrapped {
        answer = answer[WRAPPER].take();
    }
    visit(schema, vec![schema], &mut answer, 0);
    answer
}

fn visit<'a>(root: &'a Value, schemas: Vec<&'a Value>, value: &mut Value, depth: usize) {
    if schemas.is_empty() || depth > DEEPEST {
        return;
    }
    let schemas = with_those_inside(root, schemas);
    if let Some(restored) = value.as_str().and_then(|text| from_text(&schemas, text)) {
        *value = restored;
    }
    match value {
        Value::Object(fields) => {
            for (name, field) in fields {
                let inner = schemas.iter().filter_map(|schema| {
                    let others = schema.get("additionalProperties").filter(|it| it.is_object());
                    schema["properties"].get(name).or(others)
                });
                visit(root, inner.collect(), field, depth + 1);
            }
        }
        Value::Array(elements) => {
            for (index, element) in elements.iter_mut().enumerate() {
                let inner =
                    schemas.iter().filter(|it| types(it).contains(&"array")).map(|schema| {
                        let own = schema["prefixItems"].get(index).or(schema["items"].get(index));
                        own.unwrap_or(&schema["items"])
                    });
                visit(root, inner.collect(), element, depth + 1);
            }
        }
        _ => {}
    }
}

/// Every schema that may apply to the same value.
fn with_those_inside<'a>(root: &'a Value, mut pending: Vec<&'a Value>) -> Vec<&'a Value> {
    let (mut all, mut seen) = (Vec::new(), HashSet::new());
    while let Some(schema) = pending.pop() {
        if seen.insert(std::ptr::from_ref(schema)) {
            pending.extend(alternatives(schema).chain(items(&schema["allOf"])));
            pending.extend(schema["$ref"].as_str().and_then(|reference| target(root, reference)));
            all.push(schema);
        }
    }
    all
}

fn from_text(schemas: &[&Value], text: &str) -> Option<Value> {
    let strings: Vec<_> = schemas.iter().filter(|it| types(it).contains(&"string")).collect();
    if strings.is_empty() {
        return serde_json::from_str(text)
            .ok()
            .filter(|it: &Value| it.is_object() || it.is_array());
    }
    let choices = || strings.iter().flat_map(|it| items(&it["enum"])).filter_map(Value::as_str);
    if strings.iter().any(|it| it.get("enum").is_none()) || choices().any(|it| it == text) {
        return None;
    }
    choices().find(|choice| choice.eq_ignore_ascii_case(text)).map(Into::into)
}
