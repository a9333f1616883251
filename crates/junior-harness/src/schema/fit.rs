//! Rewrites a schema to use only what a provider's `Dialect` supports.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::flatten::flatten;
use super::{Dialect, WRAPPER, alternatives, items, target, types};

/// OpenAI takes ten levels of nesting.
const DEEPEST: usize = 10;
/// The most nodes in a schema, which is OpenAI's limit. It also bounds the expansion of references.
const MAX_NODES: usize = 5000;
/// The largest length or item bound that is enforced. A server that compiles the schema to a
/// grammar writes out every repetition.
const LARGEST_COUNT: u64 = 1000;
/// Constraints that go into the description if the provider cannot enforce them.
const TOLD: [&str; 21] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "contains",
    "prefixItems",
    "minProperties",
    "maxProperties",
    "dependentRequired",
    "not",
    "if",
    "then",
    "else",
];

pub(crate) fn fit(root: &Value, dialect: &Dialect) -> Value {
    let mut work =
        Fitter { root, dialect, names: HashMap::new(), definitions: Map::new(), nodes: 0 };
    let mut flat = flatten(root, root);
    flat["type"] = json!("object");
    let mut fitted = work.typed(&flat, 0).unwrap_or_else(|| {
        json!({
            "type": "object", "properties": {WRAPPER: as_text(&flat)},
            "required": [WRAPPER], "additionalProperties": false,
        })
    });
    if !work.definitions.is_empty() {
        fitted["$defs"] = work.definitions.into();
    }
    fitted
}

/// The state of rewriting one schema for one dialect.
struct Fitter<'a> {
    root: &'a Value,
    dialect: &'a Dialect,
    /// The name given to each `$ref` seen so far. A name is absent from `definitions` while its
    /// target is being fitted, which is how recursion is detected.
    names: HashMap<String, String>,
    definitions: Map<String, Value>,
    nodes: usize,
}

impl Fitter<'_> {
    fn node(&mut self, node: &Value, depth: usize) -> Value {
        self.nodes += 1;
        let mut keywords = node.as_object().into_iter().flat_map(Map::keys);
        let is_bare = keywords.all(|it| ["$ref", "description", "title"].contains(&it.as_str()));
        let reference = node["$ref"].as_str().filter(|_| is_bare);
        if let Some(fitted) = reference.and_then(|reference| self.reference(reference, depth)) {
            // A description may not stand beside a `$ref`.
            return match node.get("description") {
                Some(description) => json!({"anyOf": [fitted], "description": description}),
                None => fitted,
            };
        }
        let flat = flatten(self.root, node);
        let is_too_big = self.nodes > MAX_NODES || depth > 4 * DEEPEST;
        if is_too_big || reference.is_some() {
            return as_text(&flat);
        }
        if flat.get("properties").is_some() || alternatives(&flat).next().is_none() {
            return self.typed(&flat, depth).unwrap_or_else(|| as_text(&flat));
        }
        let options = alternatives(&flat).map(|option| {
            let mut option = option.clone();
            if let (Some(kind), true) = (flat.get("type"), option.is_object()) {
                option = json!({"allOf": [option, {"type": kind, "items": flat["items"]}]});
            }
            self.node(&option, depth + 1)
        });
        let mut fitted = json!({"anyOf": options.collect::<Vec<_>>()});
        describe(&flat, &mut fitted);
        fitted
    }

    /// Fits a `$ref`. `None` if it has no target, or is recursive and the dialect forbids that.
    fn reference(&mut self, reference: &str, depth: usize) -> Option<Value> {
        let pointer = |name: &str| json!({"$ref": format!("#/$defs/{name}")});
        if let Some(name) = self.names.get(reference) {
            let is_usable = self.dialect.allows_recursion || self.definitions.contains_key(name);
            return is_usable.then(|| pointer(name));
        }
        let target = target(self.root, reference).filter(|_| depth <= 4 * DEEPEST)?;
        let last = reference.rsplit('/').next().unwrap_or_default();
        let word: String = last.chars().filter(char::is_ascii_alphanumeric).collect();
        let name = format!("{word}_{}", self.names.len() + 1);
        self.names.insert(reference.into(), name.clone());
        // Flatten the target first. If it is itself a reference, the definition could refer only to
        // itself.
        let fitted = self.node(&flatten(self.root, target), depth + 1);
        self.definitions.insert(name.clone(), fitted);
        Some(pointer(&name))
    }

    /// Fits a schema according to its `type`. `None` if the dialect cannot describe the value.
    fn typed(&mut self, flat: &Value, depth: usize) -> Option<Value> {
        let types = types(flat);
        let (is_object, is_array) = (types.contains(&"object"), types.contains(&"array"));
        if types.is_empty() || ((is_object || is_array) && depth >= DEEPEST) {
            return None;
        }
        let mut fitted =
            json!({"type": if let [one] = types[..] { json!(one) } else { json!(types) }});
        let literals: Vec<&Value> = items(&flat["enum"]).iter().chain(flat.get("const")).collect();
        if !literals.is_empty() {
            if is_object || is_array {
                return None;
            }
            fitted = choice(&types, &literals);
        }
        if is_object {
            self.fields(flat, &mut fitted, depth)?;
        }
        if is_array {
            let is_tuple = flat["items"].is_array() || flat.get("prefixItems").is_some();
            let each = if is_tuple { &Value::Null } else { &flat["items"] };
            fitted["items"] = self.node(each, depth + 1);
        }
        for &keyword in self.dialect.keywords.iter().filter(|_| literals.is_empty()) {
            let is_count = keyword.ends_with("Items") || keyword.ends_with("Length");
            let is_usable = !is_count || flat[keyword].as_u64() <= Some(LARGEST_COUNT);
            if flat[keyword].is_number() && is_usable {
                fitted[keyword] = flat[keyword].clone();
            }
        }
        describe(flat, &mut fitted);
        Some(fitted)
    }

    fn fields(&mut self, flat: &Value, fitted: &mut Value, depth: usize) -> Option<()> {
        let listed = flat["properties"].as_object().into_iter().flatten();
        let listed: Vec<_> = listed.filter(|&(_, field)| field != false).collect();
        let required: HashSet<&str> =
            items(&flat["required"]).iter().filter_map(Value::as_str).collect();
        let others = &flat["additionalProperties"];
        let needs_others = (listed.is_empty() && others != false)
            || others.is_object()
            || required.iter().any(|&name| flat["properties"].get(name).is_none());
        if flat.get("patternProperties").is_some() || (needs_others && self.dialect.is_closed) {
            return None;
        }
        let (mut properties, mut names) = (Map::new(), Vec::new());
        for (name, field) in listed {
            let (field, is_required) = (self.node(field, depth + 1), required.contains(&**name));
            properties.insert(name.clone(), if is_required { field } else { nullable(field) });
            if is_required || self.dialect.is_closed {
                names.push(name);
            }
        }
        fitted["properties"] = properties.into();
        fitted["required"] = json!(names);
        fitted["additionalProperties"] =
            if others.is_object() { self.node(others, depth + 1) } else { needs_others.into() };
        Some(())
    }
}

/// One `enum` for each type, since Anthropic refuses an `enum` beside a list of types.
fn choice(types: &[&str], literals: &[&Value]) -> Value {
    let mut options: Vec<Value> = Vec::new();
    for &kind in types {
        let is_of_kind = |literal: &&&Value| {
            super::type_of(literal) == kind || (kind == "integer" && literal.is_number())
        };
        match literals.iter().filter(is_of_kind).collect::<Vec<_>>() {
            none if none.is_empty() => {}
            _ if kind == "null" => options.push(json!({"type": kind})),
            some => options.push(json!({"type": kind, "enum": some})),
        }
    }
    match options.len() {
        0 => json!({"type": "null"}),
        1 => options.remove(0),
        _ => json!({"anyOf": options}),
    }
}

fn nullable(mut fitted: Value) -> Value {
    let nothing = json!({"type": "null"});
    let mut kinds = types(&fitted);
    if kinds.contains(&"null") || items(&fitted["anyOf"]).contains(&nothing) {
        return fitted;
    }
    if !kinds.is_empty() && fitted.get("enum").is_none() {
        kinds.push("null");
        fitted["type"] = json!(kinds);
    } else if let Some(options) = fitted.get_mut("anyOf").and_then(Value::as_array_mut) {
        options.push(nothing);
    } else {
        fitted = json!({"anyOf": [fitted, nothing]});
    }
    fitted
}

/// Carries the description over, with each constraint that `fitted` does not enforce.
fn describe(flat: &Value, fitted: &mut Value) {
    let lost = TOLD.iter().filter(|&&keyword| fitted.get(keyword).is_none());
    let told: Vec<String> =
        lost.filter_map(|keyword| Some(format!("{keyword}: {}", flat.get(keyword)?))).collect();
    let told = (!told.is_empty()).then(|| format!("({})", told.join(", ")));
    let parts: Vec<&str> =
        flat["description"].as_str().into_iter().chain(told.as_deref()).collect();
    if !parts.is_empty() {
        fitted["description"] = parts.join(" ").into();
    }
}

/// The fallback for a schema that cannot be fitted: it asks for a scalar as it is, and for an
/// object or an array as a string of JSON.
fn as_text(flat: &Value) -> Value {
    let mut kinds = types(flat);
    if kinds.is_empty() {
        kinds = vec!["number", "boolean", "null"];
    }
    kinds.retain(|kind| !["object", "array", "string"].contains(kind));
    kinds.insert(0, "string");
    let kinds = if let [one] = kinds[..] { json!(one) } else { json!(kinds) };
    let shape = junior_base::text::excerpt(&flat.to_string(), 2000);
    let description = format!("Write an object or array as JSON text. Its schema: {shape}");
    json!({"type": kinds, "description": description})
}
