//! Folding a schema's `$ref` and `allOf` into the schema itself.

use std::collections::HashSet;

use serde_json::{Map, Value, json};

use super::{alternatives, items, target};

/// Resolves `$ref` and `allOf` at the top level of `node`. If it is an object, the fields of its
/// `anyOf` and `oneOf` alternatives are added as optional fields.
pub(super) fn flatten(root: &Value, node: &Value) -> Value {
    let mut flat = own_level(root, node);
    if flat.get("properties").is_some() || flat["type"] == "object" || std::ptr::eq(root, node) {
        let options: Vec<Value> = alternatives(&flat).map(|it| own_level(root, it)).collect();
        for (name, field) in options.iter().filter_map(|it| it["properties"].as_object()).flatten()
        {
            let slot = &mut flat["properties"][name];
            *slot = match slot.take() {
                Value::Null => field.clone(),
                known if known == *field => known,
                known => json!({"anyOf": [known, field]}),
            };
        }
    }
    flat
}

fn own_level(root: &Value, node: &Value) -> Value {
    let (mut flat, mut seen) = (Map::new(), HashSet::new());
    let mut pending = vec![node];
    while let Some(node) = pending.pop() {
        for (keyword, value) in node.as_object().into_iter().flatten() {
            match keyword.as_str() {
                "$ref" => {
                    let unseen = value.as_str().filter(|&reference| seen.insert(reference));
                    pending.extend(unseen.and_then(|reference| target(root, reference)));
                }
                "allOf" => pending.extend(items(value).iter().rev()),
                "$defs" | "definitions" => {}
                "properties" if !value.is_object() => {}
                _ => add(&mut flat, keyword, value),
            }
        }
    }
    flat.into()
}

fn add(flat: &mut Map<String, Value>, keyword: &str, value: &Value) {
    match (keyword, flat.get_mut(keyword)) {
        (_, None) => drop(flat.insert(keyword.into(), value.clone())),
        ("required", Some(Value::Array(names))) => names.extend_from_slice(items(value)),
        ("properties", Some(Value::Object(fields))) => {
            for (name, field) in value.as_object().into_iter().flatten() {
                let both = fields.get(name).map(|known| json!({"allOf": [known, field]}));
                fields.insert(name.clone(), both.unwrap_or_else(|| field.clone()));
            }
        }
        _ => {}
    }
}
