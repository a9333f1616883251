//! Builds JSON Schemas from only the keywords that every provider's strict mode accepts.

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde_json::{Map, Value, json};

/// The keywords that are kept, in the order in which they are sent.
const KEYWORDS: [&str; 7] =
    ["type", "properties", "required", "additionalProperties", "items", "enum", "description"];

/// The schema of an answer of type `T`. Every field is required, and a model writes them in the
/// order in which they are declared. A field's doc comment is its description.
pub(crate) fn of<T: JsonSchema>() -> Value {
    let strict = RecursiveTransform(|schema: &mut Schema| {
        if schema.get("properties").is_some() {
            schema.insert("additionalProperties".into(), false.into());
        }
        if let Some(all) = schema.as_object_mut() {
            let kept = KEYWORDS.iter().filter_map(|keyword| all.remove_entry(*keyword));
            *all = kept.collect();
        }
    });
    let settings = SchemaSettings::draft07().for_serialize().with(|settings| {
        settings.inline_subschemas = true;
        settings.meta_schema = None;
    });
    settings.with_transform(strict).into_generator().into_root_schema_for::<T>().to_value()
}

/// An object whose fields are all required. A model writes them in this order.
pub(crate) fn object<const N: usize>(fields: [(&str, Value); N]) -> Value {
    let required = fields.each_ref().map(|(name, _)| *name).to_vec();
    let properties: Map<_, _> =
        fields.into_iter().map(|(name, kind)| (name.into(), kind)).collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

pub(crate) fn array(items: Value) -> Value {
    let mut schema = json!({"type": "array"});
    schema["items"] = items;
    schema
}

pub(crate) fn string() -> Value {
    json!({"type": "string"})
}

pub(crate) fn integer() -> Value {
    json!({"type": "integer"})
}

pub(crate) fn number() -> Value {
    json!({"type": "number"})
}

pub(crate) fn one_of(names: &[&str]) -> Value {
    json!({"type": "string", "enum": names})
}

pub(crate) fn nullable(mut schema: Value) -> Value {
    schema["type"] = json!([schema["type"].take(), "null"]);
    schema
}

pub(crate) fn described(mut schema: Value, description: &str) -> Value {
    schema["description"] = description.into();
    schema
}
