//! The settings in effect as YAML that reads back the same, with where each came from.

use std::fmt::Write;

use junior_base::text::{is_unprintable, printable};
use junior_review::mask::mask;
use serde_json::Value;

use crate::resolve::{Choice, Choices};
use crate::table::Kind;
use crate::value::HIDDEN;

/// The column where the comments start, if the line leaves room.
const COMMENT_COLUMN: usize = 38;

impl Choices {
    /// Credentials are masked. Credentials and forge addresses that are not set are left out.
    pub fn to_yaml(&self) -> String {
        let key = |choice: &Choice| choice.setting.shorthand().unwrap_or(choice.key());
        let mut shown: Vec<_> = self.iter().filter(|choice| is_worth_showing(choice)).collect();
        shown.sort_by_key(|choice| key(choice).contains('.'));

        let mut yaml = String::new();
        let mut open: Vec<&str> = Vec::new();
        for choice in shown {
            let mut groups: Vec<&str> = key(choice).split('.').collect();
            let name = groups.pop().unwrap_or_default();
            let shared = open.iter().zip(&groups).take_while(|(old, new)| old == new).count();
            for (depth, group) in groups.iter().enumerate().skip(shared) {
                let gap = if depth == 0 { "\n" } else { "" };
                let _ = writeln!(yaml, "{gap}{}{group}:", "  ".repeat(depth));
            }
            write_choice(&mut yaml, &"  ".repeat(groups.len()), name, choice);
            open = groups;
        }
        yaml
    }
}

fn is_worth_showing(choice: &Choice) -> bool {
    let setting = choice.setting;
    let is_plumbing = !setting.variables.is_empty() && setting.flags.is_empty();
    let is_plumbing = is_plumbing || setting.kind == Kind::Headers;
    !(is_plumbing && choice.value.is_null())
}

fn write_choice(yaml: &mut String, indent: &str, name: &str, choice: &Choice) {
    let (head, lines): (String, Vec<String>) = match masked(choice) {
        Value::Array(items) if !items.is_empty() => {
            (String::new(), items.iter().map(|item| format!("- {}", inline(item))).collect())
        }
        Value::Object(pairs) if !pairs.is_empty() => {
            let line = |(key, value)| format!("{}: {}", scalar(key), inline(value));
            (String::new(), pairs.iter().map(|(key, value)| line((key.as_str(), value))).collect())
        }
        value => (format!(" {}", inline(&value)), Vec::new()),
    };
    let line = format!("{indent}{name}:{head}");
    let origins: Vec<_> = choice.origins.iter().map(ToString::to_string).collect();
    let _ = if origins.is_empty() {
        writeln!(yaml, "{line}")
    } else {
        let origins = printable(&origins.join(", ")).replace('\n', " ");
        writeln!(yaml, "{line:COMMENT_COLUMN$}  # {origins}")
    };
    for line in lines {
        let _ = writeln!(yaml, "{indent}  {line}");
    }
}

pub(crate) fn masked(choice: &Choice) -> Value {
    fn within(value: &Value) -> Value {
        match value {
            Value::String(text) => mask(text).into(),
            Value::Array(items) => items.iter().map(within).collect(),
            Value::Object(pairs) => {
                pairs.iter().map(|(key, value)| (key.clone(), within(value))).collect()
            }
            other => other.clone(),
        }
    }
    if choice.setting.kind == Kind::Secret && !choice.value.is_null() {
        HIDDEN.into()
    } else if let (Kind::Headers, Value::Object(headers)) = (choice.setting.kind, &choice.value) {
        headers.keys().map(|name| (name.clone(), HIDDEN)).collect()
    } else {
        within(&choice.value)
    }
}

pub(crate) fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => scalar(text),
        Value::Array(items) => {
            format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", "))
        }
        Value::Object(pairs) => {
            let pair = |(key, value): (&String, _)| format!("{}: {}", scalar(key), inline(value));
            format!("{{{}}}", pairs.iter().map(pair).collect::<Vec<_>>().join(", "))
        }
        other => other.to_string(),
    }
}

/// Formats text as a YAML scalar. It is quoted unless every YAML parser would read it as a string.
fn scalar(text: &str) -> String {
    const KEYWORDS: [&str; 9] = ["null", "true", "false", "yes", "no", "on", "off", "y", "n"];
    let is_bare = text.starts_with(|c: char| c.is_ascii_alphabetic() || c == '/')
        && !text.ends_with(':')
        && text.chars().all(|c| c.is_ascii_alphanumeric() || "_-./:".contains(c))
        && !KEYWORDS.contains(&text.to_lowercase().as_str());
    if is_bare {
        return text.to_owned();
    }
    let is_special =
        |c| matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}');
    let mut quoted = String::new();
    for c in Value::from(text).to_string().chars() {
        if is_unprintable(c) || is_special(c) {
            let _ = write!(quoted, "\\u{:04x}", u32::from(c));
        } else {
            quoted.push(c);
        }
    }
    quoted
}
