//! A runbook's JSON Schema: what is sent to the model, and the check of its answer.

use jsonschema::error::ValidationErrorKind;
use jsonschema::{ValidationError, Validator};
use junior_base::text::excerpt;
use junior_settings::scalar::listed;
use junior_settings::yaml::{Mistake, Node, NodeShape};
use serde_json::{Value, json};

const MAX_REPORTED_ERRORS: usize = 8;
const TYPES: [&str; 7] = ["string", "integer", "number", "boolean", "array", "object", "null"];
/// Keywords that stay at the root when a schema is wrapped.
const ROOT_KEYWORDS: [&str; 4] = ["$schema", "$id", "$defs", "definitions"];
/// Keywords whose values are data, and hold no schema.
const DATA_KEYWORDS: [&str; 4] = ["const", "enum", "default", "examples"];

/// The JSON Schema that a runbook's answer must match.
#[derive(Clone)]
pub struct AnswerSchema {
    /// The schema. Its root is always an object.
    json: Value,
    validator: Validator,
}

/// Why a schema cannot be used, and where in it.
pub(crate) struct SchemaError {
    pointer: String,
    message: String,
}

impl AnswerSchema {
    /// `{"result": string}`, for a runbook that gives no schema.
    pub(crate) fn plain_text() -> Self {
        let result = json!({"type": "string", "description": "The answer"});
        let json =
            json!({"type": "object", "properties": {"result": result}, "required": ["result"]});
        Self::new(json).ok().expect("this schema is valid")
    }

    pub(crate) fn new(mut json: Value) -> Result<Self, SchemaError> {
        if !json.is_object() {
            return Err(SchemaError {
                pointer: String::new(),
                message: "it is not a mapping".into(),
            });
        }
        each_schema(&mut json, &mut tidy_types);
        let validator = compile(&json)?;
        if json["type"] == "object" {
            return Ok(Self { json, validator });
        }
        let json = as_object(json);
        Ok(Self { validator: compile(&json)?, json })
    }

    pub fn json(&self) -> &Value {
        &self.json
    }

    /// Validates an answer, and adds `null` for each optional field that it lacks. The error says
    /// what is wrong with it.
    pub fn accept(&self, mut answer: Value) -> Result<Value, String> {
        // In strict mode, providers write `null` for an optional field. Treat that as leaving the
        // field out.
        let mut nulls = Vec::new();
        self.validator.iter_errors(&answer).for_each(|error| refused_nulls(&error, &mut nulls));
        let mut lean = answer.clone();
        for pointer in &nulls {
            remove(&mut lean, pointer);
        }
        let describe = |error: ValidationError<'_>| {
            let place = error.instance_path().to_string();
            let place = if place.is_empty() { "the answer" } else { &place };
            format!("{place}: {}", excerpt(&error.to_string(), 400))
        };
        let errors: Vec<_> =
            self.validator.iter_errors(&lean).take(MAX_REPORTED_ERRORS).map(describe).collect();
        if !errors.is_empty() {
            return Err(errors.join("; "));
        }
        fill_nulls(&mut answer, &self.json, &self.json);
        Ok(answer)
    }
}

impl SchemaError {
    /// Converts the error to a [`Mistake`] at its line in `schema`.
    pub(crate) fn locate(self, schema: &Node) -> Mistake {
        let mut node = schema;
        for step in self.pointer.split('/').skip(1).map(unescape) {
            let next = match &node.shape {
                NodeShape::Map(pairs) => {
                    pairs.iter().find(|pair| pair.key == step).map(|p| &p.value)
                }
                NodeShape::List(items) => {
                    step.parse().ok().and_then(|index: usize| items.get(index))
                }
                _ => None,
            };
            node = next.unwrap_or(node);
        }
        let place = if self.pointer.is_empty() {
            String::new()
        } else {
            format!(" at `{}`", excerpt(&self.pointer, 200))
        };
        let hint = "write it as a JSON Schema; a `$ref` can point only within the same document";
        Mistake::new(node.line, format!("the schema is not valid{place}: {}", self.message), hint)
    }
}

fn compile(json: &Value) -> Result<Validator, SchemaError> {
    jsonschema::validator_for(json).map_err(|error| {
        let pointer = error.instance_path().to_string();
        // For an unknown type name, the validator says only that an `anyOf` failed. List the valid
        // types instead.
        let message = if pointer.ends_with("/type") && !error.instance().is_object() {
            format!("{} is not one of {}", error.instance(), listed(TYPES))
        } else {
            error.to_string()
        };
        SchemaError { pointer, message: excerpt(&message, 300) }
    })
}

/// Converts a schema to one whose root is an object, as providers require. A root of another type
/// is wrapped in a `value` property.
fn as_object(mut json: Value) -> Value {
    let target = json["$ref"].as_str().and_then(|reference| resolve(&json, reference)).cloned();
    if let (Some(Value::Object(target)), Some(root)) = (target, json.as_object_mut())
        && target.get("type").is_some_and(|kind| kind == "object")
    {
        root.shift_remove("$ref");
        root.extend(target);
        return json;
    }
    if json["type"].is_null() && json["properties"].is_object() {
        json["type"] = "object".into();
        return json;
    }
    each_schema(&mut json, &mut |schema| {
        let Some(pointer) = schema["$ref"].as_str().and_then(|to| to.strip_prefix('#')) else {
            return;
        };
        let first = pointer.split('/').nth(1);
        if pointer.is_empty() || first.is_some_and(|first| !ROOT_KEYWORDS.contains(&first)) {
            schema["$ref"] = format!("#/properties/value{pointer}").into();
        }
    });
    let mut wrapper = json!({"type": "object", "required": ["value"]});
    for keyword in ROOT_KEYWORDS {
        if let Some(kept) = json.as_object_mut().and_then(|root| root.shift_remove(keyword)) {
            wrapper[keyword] = kept;
        }
    }
    wrapper["properties"] = json!({"value": json});
    wrapper
}

/// Visits every object in a schema, except the values of data keywords such as `const`.
fn each_schema(json: &mut Value, visit: &mut dyn FnMut(&mut Value)) {
    if json.is_object() {
        visit(json);
    }
    match json {
        Value::Array(items) => items.iter_mut().for_each(|item| each_schema(item, visit)),
        Value::Object(pairs) => {
            for (keyword, value) in pairs {
                if let ("properties" | "$defs" | "definitions", Value::Object(named)) =
                    (keyword.as_str(), &mut *value)
                {
                    named.values_mut().for_each(|schema| each_schema(schema, visit));
                } else if !DATA_KEYWORDS.contains(&keyword.as_str()) {
                    each_schema(value, visit);
                }
            }
        }
        _ => {}
    }
}

/// Normalises type names. It lower-cases `type: String`, and turns the YAML null in
/// `type: [string, null]` into a string.
fn tidy_types(schema: &mut Value) {
    let tidy = |kind: &mut Value| match kind {
        Value::Null => *kind = "null".into(),
        Value::String(name) => *name = name.trim().to_lowercase(),
        _ => {}
    };
    match schema.get_mut("type") {
        Some(Value::Array(kinds)) => kinds.iter_mut().for_each(tidy),
        Some(kind @ Value::String(_)) => tidy(kind),
        _ => {}
    }
}

fn refused_nulls(error: &ValidationError<'_>, pointers: &mut Vec<String>) {
    if error.instance().is_null() {
        pointers.push(error.instance_path().to_string());
    } else if let ValidationErrorKind::AnyOf { context }
    | ValidationErrorKind::OneOfNotValid { context } = error.kind()
    {
        context.iter().flatten().for_each(|error| refused_nulls(error, pointers));
    }
}

fn remove(json: &mut Value, pointer: &str) {
    if let Some((parent, key)) = pointer.rsplit_once('/')
        && let Some(Value::Object(parent)) = json.pointer_mut(parent)
    {
        parent.swap_remove(&unescape(key));
    }
}

/// Adds `null` for each field of the schema that the answer lacks. The Python Junior writes every
/// field, and scripts rely on that.
fn fill_nulls(answer: &mut Value, schema: &Value, root: &Value) {
    let schema = schema["$ref"].as_str().and_then(|to| resolve(root, to)).unwrap_or(schema);
    match answer {
        Value::Array(items) => {
            for item in items {
                fill_nulls(item, &schema["items"], root);
            }
        }
        Value::Object(fields) => {
            for (name, field) in schema["properties"].as_object().into_iter().flatten() {
                fill_nulls(fields.entry(name).or_insert(Value::Null), field, root);
            }
        }
        _ => {}
    }
}

fn resolve<'a>(root: &'a Value, reference: &str) -> Option<&'a Value> {
    root.pointer(reference.strip_prefix('#')?)
}

fn unescape(step: &str) -> String {
    step.replace("~1", "/").replace("~0", "~")
}

#[cfg(test)]
mod tests;
