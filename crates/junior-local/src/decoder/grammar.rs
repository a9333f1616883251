//! Which bytes can continue an answer to a JSON Schema, according to `llguidance`.

use junior_base::text::excerpt;
use junior_base::{Failure, Result};
use llguidance::api::TopLevelGrammar;
use llguidance::toktrie::{ApproximateTokEnv, InferenceCapabilities};
use llguidance::{Matcher, ParserFactory};
use serde_json::{Value, json};

use super::nesting::Nesting;

/// The bytes that an ending tries inside a string, and outside of one. It takes a byte from the first
/// group that has an allowed one.
const IN_STRING: [&[u8]; 2] = [
    b"\"",
    b"abcdefghijklmnopqrstuvwxyz0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ .-_/:@+,;=#!$%&'()*<>?[]^`{|}~",
];
const OUTSIDE: [&[u8]; 7] = [b"}]", b",:", b"n", b"0123456789", b"tf", b"\"-.", b"[{"];

/// An answer so far, as a place in its schema's grammar. The matcher's tokens are single bytes, so
/// it needs no index of the model's vocabulary.
#[derive(Clone)]
pub(super) struct Grammar {
    matcher: Matcher,
    pub(super) nesting: Nesting,
}

impl Grammar {
    pub(super) fn new(schema: &Value) -> Result<Self> {
        let mut schema = schema.clone();
        adapt(&mut schema);
        let matcher = compile(schema).map_err(|why| {
            Failure::usage(format!("no answer can satisfy the schema: {}", excerpt(&why, 200)))
                .hint("look for bounds that contradict each other, or a `$ref` that never ends")
        })?;
        Ok(Self { matcher, nesting: Nesting::default() })
    }

    pub(super) fn is_complete(&mut self) -> bool {
        self.matcher.is_accepting().unwrap_or(false)
    }

    /// For each byte, whether it can come next.
    pub(super) fn next_bytes(&mut self) -> [bool; 256] {
        let mask = self.matcher.compute_mask().ok();
        std::array::from_fn(|byte| mask.as_ref().is_some_and(|mask| mask.get(byte)))
    }

    /// The grammar after these bytes, if they can come next.
    pub(super) fn after(&mut self, bytes: &[u8]) -> Option<Self> {
        self.allows(&tokens(bytes)).then(|| self.clone())?.advanced(bytes)
    }

    /// Whether these bytes would complete the answer.
    pub(super) fn ends_with(&mut self, bytes: &[u8]) -> bool {
        let end = self.matcher.tok_env().map(|bytes| bytes.tok_trie().eos_token());
        end.is_ok_and(|end| self.allows(&[tokens(bytes), vec![end]].concat()))
    }

    /// Searches for a short way to complete the answer, of at most `limit` bytes. It closes what it
    /// can. Else it takes the byte that it has used least, so that it does not stay in a loop of a
    /// pattern or a number.
    pub(super) fn find_ending(&self, limit: usize) -> Option<Vec<u8>> {
        let (mut grammar, mut ending, mut uses) = (self.clone(), Vec::new(), [0_usize; 256]);
        while !grammar.is_complete() {
            let mut bytes = grammar.matcher.compute_ff_bytes();
            if bytes.is_empty() {
                let allowed = grammar.next_bytes();
                let is_allowed = |byte: &u8| allowed[usize::from(*byte)];
                let groups = if grammar.nesting.in_string() { &IN_STRING[..] } else { &OUTSIDE };
                let least_used = |group: &&[u8]| {
                    group.iter().copied().filter(is_allowed).min_by_key(|&it| uses[usize::from(it)])
                };
                let byte = groups.iter().find_map(least_used);
                let byte = byte.or_else(|| (0..=u8::MAX).find(is_allowed))?;
                uses[usize::from(byte)] += 1;
                bytes.push(byte);
            }
            ending.extend(&bytes);
            grammar = grammar.advanced(&bytes).filter(|_| ending.len() <= limit)?;
        }
        Some(ending)
    }

    fn allows(&mut self, tokens: &[u32]) -> bool {
        self.matcher.validate_tokens(tokens).is_ok_and(|valid| valid == tokens.len())
    }

    fn advanced(mut self, bytes: &[u8]) -> Option<Self> {
        self.matcher.consume_tokens(&tokens(bytes)).ok()?;
        self.nesting.read(bytes);
        Some(self)
    }
}

fn tokens(bytes: &[u8]) -> Vec<u32> {
    bytes.iter().map(|&byte| byte.into()).collect()
}

fn compile(mut schema: Value) -> Result<Matcher, String> {
    if let Some(keywords) = schema.as_object_mut() {
        // More than one space would let a model stall. `lenient` passes over the keywords that no
        // grammar can follow, which are checked on the finished answer.
        let options = json!({
            "item_separator": ", ?", "key_separator": ": ?", "whitespace_flexible": false,
            "lenient": true, "coerce_one_of": true,
        });
        keywords.insert("x-guidance".into(), options);
    }
    let bytes = ApproximateTokEnv::single_byte_env();
    let parser = ParserFactory::new(&bytes, InferenceCapabilities::default(), &[]).and_then(
        |mut factory| factory.quiet().create_parser(TopLevelGrammar::from_json_schema(schema)),
    );
    let matcher = Matcher::new(parser);
    matcher.get_error().map_or(Ok(matcher), Err)
}

/// Removes each `pattern` that a grammar cannot follow, such as one with a look-ahead. Also makes
/// exclusive bounds inclusive, because `llguidance` can let a number equal an exclusive one.
fn adapt(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(adapt),
        Value::Object(keywords) => {
            let is_usable =
                |pattern| compile(json!({"type": "string", "pattern": pattern})).is_ok();
            if keywords.get("pattern").is_some_and(|it| it.is_string() && !is_usable(it.clone())) {
                keywords.shift_remove("pattern");
            }
            for (exclusive, inclusive, step) in
                [("exclusiveMinimum", "minimum", 1.0), ("exclusiveMaximum", "maximum", -1.0)]
            {
                if let Some(bound) = keywords.get(exclusive).and_then(Value::as_f64) {
                    let inside = ((bound * 1e6).round() + step) / 1e6;
                    keywords.entry(inclusive).or_insert(inside.into());
                }
            }
            let inner =
                keywords.iter_mut().filter(|(name, _)| !["const", "enum"].contains(&name.as_str()));
            inner.for_each(|(_, value)| adapt(value));
        }
        _ => {}
    }
}
