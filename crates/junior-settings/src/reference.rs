//! Generates documents from the table of settings: a JSON Schema for editors, and the reference in
//! the docs.

use std::fmt::Write;

use junior_review::{Category, Severity};
use serde_json::{Value, json};

use crate::resolve::default_value;
use crate::scalar::listed;
use crate::table::{Kind, SETTINGS, Setting};
use crate::value::MAX_SECONDS;

/// The JSON Schema of a config file.
pub fn json_schema() -> Value {
    let mut root = group();
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    root["title"] = "junior settings".into();
    root["patternProperties"] = json!({"^x-": {}, "^\\$schema$": {}});
    for setting in SETTINGS.iter() {
        let mut schema = of_kind(setting.kind);
        schema["description"] = setting.help.into();
        if setting.default.is_some() {
            schema["default"] = default_value(setting);
        }
        for key in setting.aliases.iter().chain([&setting.key]) {
            *key.split('.').fold(&mut root, |parent, name| {
                if parent.is_null() {
                    *parent = group();
                }
                &mut parent["properties"][name]
            }) = schema.clone();
        }
    }
    root
}

fn group() -> Value {
    json!({"type": ["object", "null"], "additionalProperties": false})
}

fn of_kind(kind: Kind) -> Value {
    let one_or_many = json!({"type": ["array", "string", "null"], "items": {"type": "string"}});
    let entries = |properties: Value, required: &[&str]| {
        let mut entry = json!({"type": "object", "additionalProperties": false});
        entry["properties"] = properties;
        entry["required"] = required.into();
        json!({"type": ["array", "null"], "items": entry})
    };
    let text = json!({"type": ["string", "number", "null"]});
    match kind {
        Kind::Switch => json!({"type": ["boolean", "null"]}),
        Kind::Number { least, most } => {
            json!({"type": ["integer", "null"], "minimum": least, "maximum": most})
        }
        Kind::Fraction => json!({
            "type": ["number", "string", "null"],
            "minimum": 0,
            "maximum": 1,
            "pattern": "^[0-9.]+ ?%?$",
        }),
        Kind::Seconds => json!({
            "type": ["integer", "string", "null"],
            "minimum": 1,
            "maximum": MAX_SECONDS,
            "pattern": "^[0-9]+ ?[smh]?$",
        }),
        Kind::Choice(choices) => {
            let choices = choices.iter().map(|&choice| Value::from(choice));
            json!({"enum": choices.chain([Value::Null]).collect::<Value>()})
        }
        Kind::Word | Kind::Text | Kind::Secret | Kind::Path | Kind::Prompt => text,
        Kind::Words | Kind::Phrases | Kind::Paths | Kind::Globs | Kind::Prompts => one_or_many,
        Kind::RunbookPrompts => {
            let mut runbook = group();
            runbook["properties"] = json!({"prompts": one_or_many});
            json!({"type": ["object", "null"], "additionalProperties": runbook})
        }
        Kind::Notes | Kind::Files => {
            json!({"type": ["object", "null"], "additionalProperties": text})
        }
        Kind::Headers => {
            json!({"type": ["object", "array", "string", "null"], "additionalProperties": text})
        }
        Kind::Rules => entries(json!({"paths": one_or_many, "prompt": text}), &["paths", "prompt"]),
        Kind::Ignore => {
            let category = json!({"enum": Category::ALL.map(Category::name)});
            let one = json!({"enum": Severity::ALL.map(Severity::name)});
            let severity = json!({"anyOf": [one, {"type": "array", "items": one}]});
            let properties = json!({
                "id": text, "message": text, "paths": one_or_many, "category": category,
                "severity": severity, "reason": text,
            });
            entries(properties, &[])
        }
    }
}

/// Every setting as Markdown tables, one for each group.
pub fn reference() -> String {
    let mut page = String::new();
    let mut open = None;
    for setting in SETTINGS.iter() {
        let (group, key) = setting.key.split_once('.').unwrap_or(("", setting.key));
        if open.replace(group) != Some(group) {
            let title = if group.is_empty() { "Top level".into() } else { listed([group]) };
            let _ = writeln!(page, "\n### {title}\n");
            page.push_str("| Key | Default | Flag | Bare variables | Meaning |\n");
            page.push_str("|---|---|---|---|---|\n");
        }
        let flags = setting.flags.iter().flat_map(|flag| {
            let longs = [Some(flag.long), flag.alias].into_iter().flatten();
            flag.short
                .map(|short| format!("-{short}"))
                .into_iter()
                .chain(longs.map(|long| format!("--{long}")))
        });
        let (default, flags) = (listed(setting.default), listed(flags));
        let (variables, meaning) = (listed(setting.variables), meaning(setting));
        let _ = writeln!(page, "| `{key}` | {default} | {flags} | {variables} | {meaning} |");
    }
    page
}

fn meaning(setting: &Setting) -> String {
    let mut meaning = format!("{}.", setting.help);
    if let Kind::Choice(choices) = setting.kind {
        let _ = write!(meaning, " One of {}.", listed(choices));
    }
    if !setting.aliases.is_empty() {
        let _ = write!(meaning, " Also written {}.", listed(setting.aliases));
    }
    meaning
}
