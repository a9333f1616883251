//! Makes sure that no finding in a model's reply is lost.
//!
//! Only the schema's list of findings is read. A finding elsewhere in the reply would be ignored,
//! and the review would look cleaner than it is. The same goes for a finding that the model drops
//! when it corrects an invalid answer.

mod mention;
mod prose;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use junior_base::text::excerpt;
use serde_json::Value;

use crate::extract::{json, without_thinking};
use mention::Mention;

/// Words that, in a key, say that its value lists findings.
const LIST_WORDS: &[&str] = &[
    "finding",
    "issue",
    "bug",
    "problem",
    "vulnerabilit",
    "defect",
    "fault",
    "flaw",
    "blocker",
    "critical",
    "concern",
    "comment",
    "violation",
    "nitpick",
    "error",
    "warning",
];

/// Bounds the work on a reply with very many findings out of place. One is enough to refuse it.
const MAX_MENTIONS: usize = 2000;
/// The most comparisons between reworded findings. Any still unmatched after that count as missing.
const MAX_COMPARISONS: usize = 100_000;

/// The list in which a schema wants findings: an array of objects with a message and a severity.
pub(crate) struct FindingList<'a> {
    schema: &'a Value,
    key: &'a str,
}

impl<'a> FindingList<'a> {
    /// Finds the list in `schema`. `None` unless there is exactly one, with no `maxItems`.
    pub(crate) fn of(schema: &'a Value) -> Option<Self> {
        let mut lists = schema["properties"].as_object()?.iter().filter(|(_, list)| {
            let fields = &list["items"]["properties"];
            let has = |keys: &[&str]| keys.iter().any(|key| fields.get(key).is_some());
            has(&["severity", "priority"]) && has(&["message", "description", "title"])
        });
        let (key, list) = lists.next()?;
        (lists.next().is_none() && list.get("maxItems").is_none()).then_some(Self { schema, key })
    }

    /// Fails if `reply` holds a finding that is not in the list of `answer`, which was read from it.
    /// The error is meant for the model.
    pub(crate) fn ensure_none_misplaced(&self, reply: &str, answer: &Value) -> Result<(), String> {
        let mut strays = Vec::new();
        outside_schema(answer, self.schema, &mut strays);
        let reply = without_thinking(reply);
        let is_answer =
            |object: &Value| crate::schema::restore(self.schema, object.clone()) == *answer;
        // A reply that is one JSON object has nothing beside it.
        if json::objects(&reply).next() != Some(0..reply.len()) {
            in_reply(&reply, &mut strays, |object, found| {
                if !is_answer(object) {
                    in_value(object, false, found);
                }
            });
        }
        match self.unmatched(strays, answer).0.first() {
            None => Ok(()),
            Some(stray) => Err(format!(
                "every finding must be an item of `{}`, with none under another key or beside the \
                 JSON, but this one is not: {}",
                self.key,
                quoted(stray)
            )),
        }
    }

    /// Fails if `answer` lacks a finding that the `rejected` reply held anywhere, or has made it
    /// less severe.
    pub(crate) fn ensure_none_dropped(&self, rejected: &str, answer: &Value) -> Result<(), String> {
        let mut held = Vec::new();
        in_reply(&without_thinking(rejected), &mut held, |object, found| {
            let object = crate::schema::restore(self.schema, object.clone());
            match object.get(self.key) {
                Some(list) => {
                    in_value(list, true, found);
                    outside_schema(&object, self.schema, found);
                }
                None => in_value(&object, false, found),
            }
        });
        let (missing, mut spare) = self.unmatched(held, answer);
        for lost in missing {
            // A prose finding with no line may have been reworded, so any unmatched item that is no
            // less severe counts as it.
            let may_be_it =
                |item: &Mention| lost.is_prose && lost.line.is_none() && !lost.is_softened_in(item);
            match spare.iter().position(may_be_it) {
                Some(index) => _ = spare.swap_remove(index),
                None => {
                    return Err(format!(
                        "the second drops a finding of the first: {}",
                        quoted(&lost)
                    ));
                }
            }
        }
        Ok(())
    }

    /// Returns the mentions in `wanted` that match no item of the answer's list, and the items left
    /// over.
    fn unmatched(&self, mut wanted: Vec<Mention>, answer: &Value) -> (Vec<Mention>, Vec<Mention>) {
        if wanted.is_empty() {
            return Default::default();
        }
        let items = answer[self.key].as_array().into_iter().flatten();
        let mut listed: Vec<_> =
            items.filter_map(Value::as_object).map(Mention::of_object).collect();
        let mut seen = HashSet::new();
        wanted.retain(|mention| seen.insert(mention.clone()));

        // Each item can match only one object, so pair those with identical text first.
        let mut by_text: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, item) in listed.iter().enumerate() {
            by_text.entry(&item.text).or_default().push(index);
        }
        let mut is_taken = vec![false; listed.len()];
        let mut take = |mention: &Mention, candidates: &mut dyn Iterator<Item = usize>| {
            let is_free = |&index: &usize| mention.is_prose || !is_taken[index];
            let found =
                candidates.filter(is_free).find(|&index| mention.is_kept_as(&listed[index]));
            found.inspect(|&index| is_taken[index] |= !mention.is_prose).is_some()
        };
        wanted.retain(|mention| {
            !take(mention, &mut by_text.get(&*mention.text).into_iter().flatten().copied())
        });
        let mut comparisons = 0;
        let mut within_budget = |_: &usize| {
            comparisons += 1;
            comparisons <= MAX_COMPARISONS
        };
        wanted.retain(|mention| {
            !take(mention, &mut (0..listed.len()).take_while(&mut within_budget))
        });
        let mut is_taken = is_taken.into_iter();
        listed.retain(|_| is_taken.next() == Some(false));
        (wanted, listed)
    }
}

fn quoted(mention: &Mention) -> String {
    format!("\"{}\"", excerpt(&mention.text, 120))
}

/// Collects the findings in a reply's prose and broken JSON, and passes each whole object on.
fn in_reply(
    reply: &str,
    found: &mut Vec<Mention>,
    mut in_object: impl FnMut(&Value, &mut Vec<Mention>),
) {
    let mut end = 0;
    for range in json::objects(reply) {
        found.extend(prose::mentions(&reply[end..range.start]).take(MAX_MENTIONS));
        end = range.end;
        match json::parse(&reply[range.clone()]) {
            Ok(object) => in_object(&object, found),
            Err(_) => found.extend(prose::in_broken_json(&reply[range]).take(MAX_MENTIONS)),
        }
        if found.len() >= MAX_MENTIONS {
            return;
        }
    }
    found.extend(prose::mentions(&reply[end..]).take(MAX_MENTIONS));
}

/// Collects the findings in those parts of `value` that `schema` does not ask for.
fn outside_schema(value: &Value, schema: &Value, found: &mut Vec<Mention>) {
    match (value, schema["properties"].as_object()) {
        (Value::Array(items), _) if schema["items"].is_object() => {
            for item in items {
                outside_schema(item, &schema["items"], found);
            }
        }
        (Value::Object(fields), Some(known)) => {
            let is_item = known.contains_key("severity") || known.contains_key("priority");
            let mut unknown = serde_json::Map::new();
            for (key, field) in fields {
                match known.get(key) {
                    Some(schema) => outside_schema(field, schema, found),
                    // An extra string field of a finding is part of that finding.
                    None if is_item && field.is_string() => {}
                    None => _ = unknown.insert(key.clone(), field.clone()),
                }
            }
            in_value(&unknown.into(), false, found);
        }
        // An object where the schema wants a word, such as a summary with findings in it.
        (Value::Object(_) | Value::Array(_), _) if schema["type"] == "string" => {
            in_value(value, false, found);
        }
        (Value::String(text), _)
            if schema["type"] == "string" && text.trim_start().starts_with(['{', '[', '`']) =>
        {
            let objects = json::objects(text).filter_map(|range| json::parse(&text[range]).ok());
            objects.take(MAX_MENTIONS).for_each(|object| in_value(&object, false, found));
        }
        _ => {}
    }
}

/// Collects every finding in `value`. Inside a list of findings, any sentence is one.
fn in_value(value: &Value, is_listed: bool, found: &mut Vec<Mention>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| in_value(item, is_listed, found)),
        Value::Object(fields) => {
            let mention = Mention::of_object(fields);
            let is_finding = !mention.text.is_empty() && (is_listed || mention.is_described());
            found.extend(is_finding.then_some(mention));
            for (key, field) in fields.iter().filter(|(_, field)| !is_finding || !field.is_string())
            {
                let key = key.to_lowercase();
                let names_list = LIST_WORDS.iter().any(|word| key.contains(word));
                // A finding's own lists, such as its steps, are no further findings.
                if !is_finding || field.is_object() || field[0].is_object() {
                    let holds_more = !is_finding && !field.is_string();
                    in_value(field, holds_more && (is_listed || names_list), found);
                }
            }
        }
        Value::String(text) if text.contains("{\"") || text.contains("{\n") => {
            in_reply(text, found, |object, found| in_value(object, is_listed, found));
        }
        Value::String(text) if is_listed => found.extend(prose::list_item(text)),
        Value::String(text) => found.extend(prose::mentions(text).take(MAX_MENTIONS)),
        _ => {}
    }
}
