//! Reads `llm.headers`. A value is a secret, so no message here repeats any of the text.

use junior_base::Secret;
use serde_json::{Map, Value};

use crate::value::HIDDEN;
use crate::yaml::{self, Mistake, Node, NodeShape};

/// Headers that describe the request's own bytes or destination.
const RESERVED: [&str; 5] =
    ["connection", "content-length", "content-type", "host", "transfer-encoding"];
/// Words in a header's name which say that its value is a credential.
const CREDENTIAL_WORDS: [&str; 6] = ["auth", "cookie", "key", "password", "secret", "token"];
/// A header value of at least this length is treated as a credential, whatever the header's name.
const MIN_OPAQUE_LENGTH: usize = 20;

/// Takes a mapping, `Name: value` lines, a list of either, or JSON. Names come out in lower case.
pub(crate) fn read(node: &Node) -> Result<Value, Mistake> {
    let mut headers = Map::new();
    collect(node, &mut headers)?;
    Ok(if headers.is_empty() { Value::Null } else { headers.into() })
}

/// The part of a header's value to mask wherever it appears. A label such as `x-team: payments`
/// has none, because masking it would hide that word in the code under review.
pub(crate) fn credential<'a>(name: &str, value: &'a Secret) -> Option<&'a str> {
    let token = value.expose().rsplit(' ').next()?;
    let is_named = CREDENTIAL_WORDS.iter().any(|word| name.contains(word));
    (is_named || token.len() >= MIN_OPAQUE_LENGTH).then_some(token)
}

fn collect(node: &Node, headers: &mut Map<String, Value>) -> Result<(), Mistake> {
    match &node.shape {
        NodeShape::Null => Ok(()),
        NodeShape::List(items) => items.iter().try_for_each(|item| collect(item, headers)),
        NodeShape::Map(pairs) => {
            pairs.iter().try_for_each(|it| add(headers, &it.key, it.value.as_text()?, it.line))
        }
        NodeShape::Scalar { text, .. } if text.trim_start().starts_with(['{', '[']) => {
            let parsed = yaml::parse_json_like(text).map_err(|_| malformed(node.line))?;
            collect(&parsed, headers)
        }
        NodeShape::Scalar { text, .. } => {
            text.lines().filter(|line| !line.trim().is_empty()).try_for_each(|line| {
                let (name, value) = line.split_once(':').ok_or_else(|| malformed(node.line))?;
                add(headers, name, value, node.line)
            })
        }
    }
}

fn add(
    headers: &mut Map<String, Value>,
    name: &str,
    value: &str,
    line: usize,
) -> Result<(), Mistake> {
    let (name, value) = (name.trim().to_ascii_lowercase(), value.trim());
    let is_name_part = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
    if name.is_empty() || !name.chars().all(is_name_part) {
        return Err(malformed(line));
    }
    if RESERVED.contains(&name.as_str()) {
        return Err(Mistake::new(
            line,
            format!("junior sets `{name}` itself"),
            "remove that header",
        ));
    }
    if value.is_empty() {
        let hint = "give it a value, or remove it; a CI secret that is not set is empty";
        return Err(Mistake::new(line, "a header has no value", hint));
    }
    if !value.bytes().all(|byte| byte == b'\t' || (b' '..=b'~').contains(&byte)) {
        let message = format!("the value of `{name}` holds a character that cannot be sent");
        return Err(Mistake::new(line, message, "copy it again, as ASCII on one line"));
    }
    if value != HIDDEN {
        headers.insert(name, value.into());
    }
    Ok(())
}

fn malformed(line: usize) -> Mistake {
    let hint = r#"write each header on a line of its own, or all as JSON: `{"X-Team": "shop"}`"#;
    Mistake::new(line, "expected headers as `Name: value`", hint)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn every_spelling_gives_the_same_headers(name in "X-[A-Za-z0-9-]{1,9}", value in "[!-~][ -~]{4,20}[!-~]") {
            let expected = json!({name.to_lowercase(): value, "a": "b"});
            for text in [
                format!("{name}: {value}\r\n\r\n A:b \r\n"),
                json!({&name: value, "A": "b"}).to_string(),
                json!([format!("{name}: {value}"), {"A": "b"}]).to_string(),
            ] {
                prop_assert_eq!(read(&Node::text(text)).ok(), Some(expected.clone()));
            }
        }

        #[test]
        fn no_mistake_repeats_a_value(before in "[ -~]{0,6}", after in "\\PC{0,6}") {
            if let Err(mistake) = read(&Node::text(format!("{before} s3cret{after}\u{7}"))) {
                prop_assert!(!mistake.message.contains("s3cret") || after.contains(':'));
            }
        }
    }

    #[test]
    fn a_label_is_no_credential() {
        let of = |name, value| credential(name, &Secret::new(value)).map(str::to_owned);
        assert_eq!(of("x-team", "payments"), None);
        assert_eq!(of("authorization", "Bearer abc"), Some("abc".into()));
        assert_eq!(of("x-gw", "0123456789abcdef0123"), Some("0123456789abcdef0123".into()));
    }
}
