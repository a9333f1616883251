//! Reads the fields of a model's JSON answer, tolerating mistakes that leave the meaning clear. Any
//! other mistake gives an error that tells the model how to correct it.

use junior_base::text::excerpt;
use serde_json::{Map, Value};

use crate::mask::mask;

/// A value, or an error that is worded for the model.
pub(crate) type Read<T> = Result<T, String>;

/// One object of an answer. It knows its path, such as `comments[0].`, so that errors can name it.
pub(crate) struct Fields<'a> {
    path: String,
    map: &'a Map<String, Value>,
    /// Whether this object, or one around it, quotes code.
    has_quote: bool,
}

impl<'a> Fields<'a> {
    pub(crate) fn of(answer: &'a Value) -> Read<Self> {
        match answer {
            Value::Object(map) => Ok(Self { path: String::new(), map, has_quote: false }),
            other => Err(format!("the answer must be a JSON object, not {}", shown(other))),
        }
    }

    /// The value, unless it is missing or null.
    pub(crate) fn get(&self, key: &str) -> Option<&'a Value> {
        self.map.get(key).filter(|value| !value.is_null())
    }

    pub(crate) fn text(&self, key: &str) -> Read<String> {
        match self.get(key) {
            Some(Value::String(text)) => Ok(text.trim().to_owned()),
            _ => Err(self.wrong(key, "a string")),
        }
    }

    pub(crate) fn filled_text(&self, key: &str) -> Read<String> {
        let text = self.text(key)?;
        if text.is_empty() { Err(self.wrong(key, "a string that is not empty")) } else { Ok(text) }
    }

    pub(crate) fn optional_text(&self, key: &str) -> Read<Option<String>> {
        let text = self.optional_code(key)?.map(|text| text.trim().to_owned());
        Ok(text.filter(|text| text != "null"))
    }

    pub(crate) fn text_or_empty(&self, key: &str) -> Read<String> {
        Ok(self.optional_text(key)?.unwrap_or_default())
    }

    /// Reads an optional string without trimming it. A blank string counts as missing.
    pub(crate) fn optional_code(&self, key: &str) -> Read<Option<String>> {
        match self.get(key) {
            None => Ok(None),
            Some(Value::String(text)) => Ok((!text.trim().is_empty()).then(|| text.clone())),
            Some(_) => Err(self.wrong(key, "a string or null")),
        }
    }

    pub(crate) fn number(&self, key: &str) -> Read<Option<f64>> {
        match self.get(key) {
            None => Ok(None),
            Some(Value::String(text)) if matches!(text.trim(), "" | "null") => Ok(None),
            Some(value) => number(value).map(Some).ok_or_else(|| self.wrong(key, "a number")),
        }
    }

    /// Reads a line number. An impossible one, such as −498, gives `None`.
    ///
    /// For `"12-14"`, `"L12"` or `[12, 14]`, the first number is used. A value with no number is an
    /// error only if there is no quote to place the finding.
    pub(crate) fn line(&self, key: &str) -> Read<Option<u32>> {
        let number = self.number(key).or_else(|_| {
            let first = self.get(key).and_then(first_number);
            let is_placed = first.is_some() || self.has_quote;
            if is_placed { Ok(first) } else { Err(self.wrong(key, "an integer or null")) }
        })?;
        Ok(number
            .and_then(whole)
            .and_then(|line| u32::try_from(line).ok())
            .filter(|&line| line > 0))
    }

    pub(crate) fn integers(&self, key: &str) -> Read<Vec<i64>> {
        let items = self.items(key)?.iter().map(|item| number(item).and_then(whole));
        items.collect::<Option<_>>().ok_or_else(|| self.wrong(key, "an array of integers"))
    }

    /// One of `all`, by its name in any case and with any separator between its words.
    pub(crate) fn choice<T: Copy>(
        &self,
        key: &str,
        all: &[T],
        name: fn(T) -> &'static str,
    ) -> Read<T> {
        let letters = |word: &str| word.replace(['_', '-', ' '], "").to_lowercase();
        let given = self.get(key).and_then(Value::as_str).map(letters);
        all.iter().copied().find(|&one| given == Some(letters(name(one)))).ok_or_else(|| {
            let names: Vec<_> = all.iter().map(|&one| name(one)).collect();
            self.wrong(key, &format!("one of {}", names.join(", ")))
        })
    }

    pub(crate) fn object(&self, key: &str) -> Read<Option<Self>> {
        match self.get(key) {
            None => Ok(None),
            Some(Value::Object(map)) => Ok(Some(self.inner(format!("{}{key}.", self.path), map))),
            Some(_) => Err(self.wrong(key, "an object or null")),
        }
    }

    /// Each object of an array, which may be missing.
    pub(crate) fn each<T>(&self, key: &str, read: impl Fn(&Self) -> Read<T>) -> Read<Vec<T>> {
        let read_item = |(index, item): (usize, &'a Value)| {
            let path = format!("{}{key}[{index}]", self.path);
            match item {
                Value::Object(map) => read(&self.inner(path + ".", map)),
                other => Err(format!("`{path}` must be an object, not {}", shown(other))),
            }
        };
        self.items(key)?.iter().enumerate().map(read_item).collect()
    }

    /// Like `each`, but a missing array is an error.
    pub(crate) fn each_required<T>(
        &self,
        key: &str,
        read: impl Fn(&Self) -> Read<T>,
    ) -> Read<Vec<T>> {
        self.get(key).ok_or_else(|| self.wrong(key, "an array"))?;
        self.each(key, read)
    }

    /// The keys that hold an array with objects in it.
    pub(crate) fn lists(&self) -> impl Iterator<Item = &'a str> {
        let is_list = |value: &Value| value.get(0).is_some_and(Value::is_object);
        self.map.iter().filter(move |(_, value)| is_list(value)).map(|(key, _)| key.as_str())
    }

    pub(crate) fn wrong(&self, key: &str, wanted: &str) -> String {
        match self.map.get(key) {
            None => format!("`{}{key}` is missing; it must be {wanted}", self.path),
            Some(value) => format!("`{}{key}` must be {wanted}, not {}", self.path, shown(value)),
        }
    }

    fn inner(&self, path: String, map: &'a Map<String, Value>) -> Self {
        let quote = map.get("quote").and_then(Value::as_str).unwrap_or_default();
        Self { path, map, has_quote: self.has_quote || !quote.trim().is_empty() }
    }

    fn items(&self, key: &str) -> Read<&'a [Value]> {
        match self.get(key) {
            None => Ok(&[]),
            Some(Value::Array(items)) => Ok(items),
            Some(_) => Err(self.wrong(key, "an array")),
        }
    }
}

fn number(value: &Value) -> Option<f64> {
    let number = value.as_f64().or_else(|| value.as_str()?.trim().parse().ok());
    number.filter(|number: &f64| number.is_finite())
}

fn first_number(value: &Value) -> Option<f64> {
    match value {
        Value::Array(items) => first_number(items.first()?),
        Value::Object(fields) => {
            fields.get("start").or(fields.values().next()).and_then(first_number)
        }
        Value::String(text) => text
            .split(|c: char| !c.is_ascii_digit())
            .find(|digits| !digits.is_empty())?
            .parse()
            .ok(),
        other => other.as_f64(),
    }
}

#[expect(clippy::cast_possible_truncation, reason = "it saturates, and no line is that far")]
fn whole(number: f64) -> Option<i64> {
    (number.fract() == 0.0).then_some(number as i64)
}

fn shown(value: &Value) -> String {
    match value {
        Value::Array(_) => "an array".into(),
        Value::Object(_) => "an object".into(),
        Value::String(text) => format!("\"{}\"", excerpt(&mask(text), 60)),
        other => other.to_string(),
    }
}
