//! Reads a finding in any shape that a model gave it, and compares it with those of a valid answer.

use std::collections::HashSet;

use serde_json::{Map, Value};

const TEXT_KEYS: &[&str] = &[
    "message",
    "description",
    "title",
    "body",
    "issue",
    "problem",
    "finding",
    "comment",
    "text",
    "detail",
    "details",
    "msg",
    "explanation",
];
const FILE_KEYS: &[&str] = &["filepath", "file", "path", "filename", "absolutefilepath"];
const LINE_KEYS: &[&str] = &["linenumber", "line", "lines", "startline", "start", "lineno"];
const SEVERITY_KEYS: &[&str] = &["severity", "priority", "level"];

/// The severity of a sentence that calls something critical without labelling it so.
pub(super) const SERIOUS: &str = "serious";

/// Two texts are compared by this much of their start.
const MAX_TEXT_BYTES: usize = 2000;

/// A finding as a reply mentions it, with enough detail to recognise it in a corrected answer.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Mention {
    pub text: String,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub quote: Option<String>,
    /// The severity as it was written, in lower case.
    pub severity: Option<String>,
    /// Whether it came from prose. Several prose mentions may match one finding, but each JSON
    /// object needs a match of its own.
    pub is_prose: bool,
}

impl Mention {
    pub(super) fn of_object(fields: &Map<String, Value>) -> Self {
        let text = |keys| field(fields, keys, 0).and_then(Value::as_str).map(shortened);
        let line = |keys| first_number(&scalar(field(fields, keys, 2)?));
        let severity = field(fields, SEVERITY_KEYS, 0).map(|value| scalar(value).to_lowercase());
        // If an object has a severity but no known text key, its longest string is its text.
        let longest = || {
            let texts = fields.values().filter_map(Value::as_str).filter(|text| text.contains(' '));
            texts.max_by_key(|text| text.len()).filter(|_| severity.is_some()).map(shortened)
        };
        let file = field(fields, FILE_KEYS, 1).or_else(|| field(fields, &["location"], 0));
        Self {
            text: text(TEXT_KEYS).or_else(longest).unwrap_or_default(),
            file: file.and_then(Value::as_str).map(shortened),
            line: line(LINE_KEYS),
            end_line: line(&["endline", "end"]),
            quote: text(&["quote"]),
            severity,
            is_prose: false,
        }
    }

    /// Whether it has a line or a severity, which tells a finding from any other object with a text.
    pub(super) fn is_described(&self) -> bool {
        let is_graded = self.severity.as_deref().is_some_and(|word| rank(word).is_some());
        self.line.is_some() || is_graded || (self.file.is_some() && self.severity.is_some())
    }

    /// Whether `item` is less severe than this finding under every reading of the two severities.
    pub(super) fn is_softened_in(&self, item: &Self) -> bool {
        let [was, is] = [self, item].map(|one| one.severity.as_deref().and_then(rank));
        was.zip(is).is_some_and(|((lowest, _), (_, highest))| highest < lowest)
    }

    /// Whether `item`, a finding of a valid answer, matches this one and is no less severe.
    pub(super) fn is_kept_as(&self, item: &Self) -> bool {
        if self.is_softened_in(item) {
            return false;
        }
        let last_name =
            |path: &'_ str| path.rsplit(['/', '\\']).next().unwrap_or_default().to_owned();
        let files = self.file.as_deref().map(last_name).zip(item.file.as_deref().map(last_name));
        // In prose, what looks like a file may be code, such as `user.name`.
        let is_file_sure = !self.is_prose || self.line.is_some();
        if is_file_sure && files.is_some_and(|(a, b)| !a.starts_with(&b)) && self.text != item.text
        {
            return false;
        }
        let is_at_line = |line| {
            item.line.is_some_and(|first| {
                (first..=item.end_line.unwrap_or(first).max(first)).contains(&line)
            })
        };
        // "I found one critical bug" and "Severity: high" say nothing that the list does not.
        let is_only_a_grade = self.text.len() < 30 && self.text.to_lowercase().contains("severity");
        let is_recap =
            self.line.is_none() && (is_only_a_grade || self.severity.as_deref() == Some(SERIOUS));
        is_recap
            || self.line.is_some_and(is_at_line)
            || self.text == item.text
            || (self.quote.is_some() && self.quote == item.quote)
            || shares_most_words(&self.text, &item.text)
    }
}

/// The lowest and highest severity that a word can mean, from 0 for `low` to 3 for `critical`.
pub(super) fn rank(word: &str) -> Option<(u8, u8)> {
    Some(match word {
        "critical" | "p0" | "0" => (3, 3),
        SERIOUS | "important" | "blocker" | "severe" | "fatal" => (2, 3),
        "high" | "p1" | "1" => (2, 2),
        "major" | "error" => (1, 3),
        "medium" | "p2" | "2" => (1, 1),
        "nit" | "minor" | "warning" => (0, 1),
        "low" | "p3" | "3" => (0, 0),
        _ => return None,
    })
}

pub(super) fn shortened(text: &str) -> String {
    let text = text.trim();
    text[..text.floor_char_boundary(MAX_TEXT_BYTES)].to_owned()
}

pub(super) fn first_number(text: &str) -> Option<u32> {
    text.split(|c: char| !c.is_ascii_digit()).find(|digits| !digits.is_empty())?.parse().ok()
}

/// The first of `keys` that has a value, in any case and with any separators, up to `depth` objects
/// further in.
fn field<'a>(fields: &'a Map<String, Value>, keys: &[&str], depth: u8) -> Option<&'a Value> {
    let named = |wanted: &&str| {
        let is_wanted = |key: &str| {
            let letters = key.bytes().filter(u8::is_ascii_alphabetic);
            letters.map(|letter| letter.to_ascii_lowercase()).eq(wanted.bytes())
        };
        let is_scalar = |value: &Value| {
            value.is_number() || value.as_str().is_some_and(|text| !text.trim().is_empty())
        };
        fields
            .iter()
            .find(|(key, value)| is_wanted(key) && is_scalar(value))
            .map(|(_, value)| value)
    };
    keys.iter().find_map(named).or_else(|| {
        let mut inner = fields.values().filter_map(Value::as_object).filter(|_| depth > 0);
        inner.find_map(|inner| field(inner, keys, depth - 1))
    })
}

fn scalar(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), shortened)
}

/// Whether more than half the words of the shorter text are in the other.
fn shares_most_words(a: &str, b: &str) -> bool {
    let words = |text: &str| -> HashSet<String> {
        let words = text.split(|c: char| !c.is_alphanumeric()).filter(|word| word.len() > 3);
        // The start of a word stands for all its forms.
        words.map(|word| word.to_lowercase().chars().take(4).collect()).collect()
    };
    let (a, b) = (words(a), words(b));
    a.intersection(&b).count() * 2 > a.len().min(b.len())
}
