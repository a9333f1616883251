//! Sets top-level keys in a config file, and leaves its other lines and its comments as they are.

use serde_json::{Map, Value};

use crate::show::inline;
use crate::yaml::{self, Node};

/// Returns `text` with these top-level keys set, or `None` if its layout cannot be edited line by
/// line, as with JSON.
///
/// A null value is written only if the file already sets that key.
pub fn with_top_level(text: &str, values: &[(&str, Value)]) -> Option<String> {
    let root = yaml::parse(text).ok()?;
    let pairs = root.pairs().ok()?;
    let mut expected = as_map(&root);
    let mut lines: Vec<Option<String>> = text.lines().map(|line| Some(line.to_owned())).collect();
    for (key, value) in values {
        let line = Some(format!("{key}: {}", inline(value)));
        if let Some(pair) = pairs.iter().find(|pair| pair.key == *key) {
            let (first, rest) = lines.get_mut(pair.line - 1..)?.split_first_mut()?;
            let continues = |line: &&mut Option<String>| {
                line.as_ref().is_some_and(|line| line.starts_with(' '))
            };
            rest.iter_mut().take_while(continues).for_each(|line| *line = None);
            *first = line;
        } else if !value.is_null() || expected.values().any(|group| !group[key].is_null()) {
            lines.push(line);
        } else {
            continue;
        }
        expected.insert((*key).to_owned(), value.clone());
    }
    let edited: String = lines.into_iter().flatten().map(|line| line + "\n").collect();
    (as_map(&yaml::parse(&edited).ok()?) == expected).then_some(edited)
}

fn as_map(root: &Node) -> Map<String, Value> {
    match root.to_json() {
        Value::Object(map) => map,
        _ => Map::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_named_keys_change() {
        let values = [("harness", "api".into()), ("model", Value::Null)];
        for (before, after) in [
            ("", Some("harness: api\n")),
            ("# ours\nharness:\n  pi\n# kept\na: 1", Some("# ours\nharness: api\n# kept\na: 1\n")),
            ("llm:\n  model: old\n", Some("llm:\n  model: old\nharness: api\nmodel: null\n")),
            (r#"{"harness": "pi", "a": 1}"#, None),
            ("a: 1\n...\n", None),
        ] {
            assert_eq!(with_top_level(before, &values).as_deref(), after, "{before}");
        }
    }
}
