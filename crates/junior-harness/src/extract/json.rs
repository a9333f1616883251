//! Finds JSON objects in text, and parses them without losing a value.

use std::cell::Cell;
use std::fmt;
use std::ops::Range;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde_json::{Map, Value};

/// A parsed value takes up to a hundred times the memory of its text, so their number is limited.
pub(super) const MAX_VALUES: usize = 500_000;

/// Parses JSON, but refuses a key that has two different values: `serde_json` would keep the last
/// and drop the first in silence.
pub(crate) fn parse(text: &str) -> serde_json::Result<Value> {
    let mut deserializer = serde_json::Deserializer::from_str(text);
    let value = StrictValue { count: &Cell::new(0) }.deserialize(&mut deserializer)?;
    deserializer.end().map(|()| value)
}

/// The range of each outermost JSON object in `text`. An unclosed object ends at the next code
/// fence or at the end of the text.
pub(crate) fn objects(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut from = 0;
    std::iter::from_fn(move || {
        loop {
            let start = from + text[from..].find('{')?;
            from = start + 1;
            if let Some(length) = object_length(&text[start..]) {
                from = start + length;
                return Some(start..from);
            }
        }
    })
}

/// The length of the object that `text` starts with, if it starts with `{"`.
pub(super) fn object_length(text: &str) -> Option<usize> {
    text.strip_prefix('{')?.trim_start().strip_prefix('"')?;
    let (mut depth, mut in_string, mut is_escaped) = (0_usize, false, false);
    for (at, byte) in text.bytes().enumerate() {
        match byte {
            // No line of JSON begins with a fence, so an unclosed brace in prose ends at one.
            b'\n' if text[at..].starts_with("\n```") => return Some(at),
            _ if is_escaped => is_escaped = false,
            b'\\' if in_string => is_escaped = true,
            b'"' => in_string = !in_string,
            b'{' if !in_string => depth += 1,
            b'}' if !in_string && depth == 1 => return Some(at + 1),
            b'}' if !in_string => depth -= 1,
            _ => {}
        }
    }
    Some(text.len())
}

#[derive(Clone, Copy)]
struct StrictValue<'a> {
    /// How many values have been read so far.
    count: &'a Cell<usize>,
}

impl<'de> DeserializeSeed<'de> for StrictValue<'_> {
    type Value = Value;

    fn deserialize<D: serde::Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        if self.count.replace(self.count.get() + 1) == MAX_VALUES {
            return Err(Error::custom(format!("it has more than {MAX_VALUES} values")));
        }
        from.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for StrictValue<'_> {
    type Value = Value;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a JSON value")
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_bool<E>(self, value: bool) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_i64<E>(self, value: i64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_u64<E>(self, value: u64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_f64<E>(self, value: f64) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_str<E>(self, value: &str) -> Result<Value, E> {
        Ok(value.into())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element_seed(self).transpose()).collect()
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut map = Map::new();
        while let Some(key) = entries.next_key::<String>()? {
            let value = entries.next_value_seed(self)?;
            if map.get(&key).is_some_and(|earlier| *earlier != value) {
                return Err(Error::custom(format!("the key `{key}` is there twice")));
            }
            map.insert(key, value);
        }
        Ok(Value::Object(map))
    }
}
