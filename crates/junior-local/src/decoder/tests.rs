//! Whatever the logits, the answer is valid and within its budget.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use super::*;
use crate::tiny::{self, noise};

/// Decodes with `model`, which gives logits for the text so far.
fn answer(schema: &Value, budget: usize, mut model: impl FnMut(&str) -> Vec<f32>) -> (Value, bool) {
    static PIECES: std::sync::LazyLock<Vec<Vec<u8>>> =
        std::sync::LazyLock::new(|| tiny::tokenizer().pieces().to_vec());
    let mut decoder = Decoder::new(schema, &PIECES, budget).unwrap();
    for _ in 0..budget {
        if !decoder.is_done() {
            decoder.step(&model(&decoder.text())).unwrap();
        }
    }
    (serde_json::from_slice(&decoder.text).expect("it parses"), decoder.was_hurried())
}

/// Logits that prefer these bytes, the first most.
fn wanting(bytes: &[u8]) -> Vec<f32> {
    let place = |token: usize| bytes.iter().position(|&byte| usize::from(byte) == token);
    (0..272).map(|token| place(token).map_or(-100.0, |place| -(place as f32))).collect()
}

fn object(properties: &Value) -> Value {
    let names: Vec<_> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": properties, "required": names})
}

fn any_schema() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(json!({})),
        Just(json!({"type": ["string", "null"]})),
        Just(json!({"enum": ["approve", "é\"", 3, [true]]})),
        Just(json!({"type": "string", "pattern": r"^v\d+(\.\d+){2}$", "minLength": 8})),
        Just(json!({"anyOf": [{"$ref": "#"}, {"type": "boolean"}]})),
        (0..4, 0..4)
            .prop_map(|(a, b)| json!({"type": "string", "minLength": a, "maxLength": a + b})),
        (-200..200, 7..900).prop_map(|(low, span)| {
            json!({"type": "integer", "minimum": low, "maximum": low + span, "multipleOf": 7})
        }),
        (-300..300).prop_map(|low| {
            let [low, high] = [low, low + 1].map(|bound| f64::from(bound) / 100.0);
            json!({"type": "number", "exclusiveMinimum": low, "exclusiveMaximum": high})
        }),
    ];
    leaf.prop_recursive(3, 12, 2, |inner| {
        (inner.clone(), inner, 0..3, 0..5).prop_map(|(a, b, count, kind)| match kind {
            0 => json!({"type": "array", "prefixItems": [a], "items": b, "minItems": count}),
            1 => json!({"type": "object", "properties": {"a": a, "ab": b}, "required": ["ab"]}),
            2 => json!({"type": "object", "additionalProperties": a, "maxProperties": count}),
            3 => json!({"anyOf": [a, b]}),
            _ => json!({"allOf": [object(&json!({"x": a})), object(&json!({"y": b}))]}),
        })
    })
}

#[test]
fn any_logits_give_a_valid_answer_within_any_sufficient_budget() {
    let config = ProptestConfig {
        cases: 80,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(member in any_schema(), seed: u64, spare in 0..60_usize)| {
        let schema = object(&json!({"v": member}));
        let budget = Grammar::new(&schema).unwrap().find_ending(2048).unwrap().len() + spare;
        let mut noise = noise(seed);
        // Punctuation is favoured, or nearly every answer would be one long string.
        let bias = wanting(br#""\[{,u"#).into_iter().map(|it| if it > -99.0 { 0.3 } else { 0.0 });
        let model = |_: &str| bias.clone().zip(&mut noise).map(|(a, b)| a + b).collect();
        let (value, _) = answer(&schema, budget, model);
        prop_assert!(jsonschema::is_valid(&schema, &value), "{value}");
    });
}

#[test]
fn a_model_that_rambles_keeps_room_for_the_rest_and_picks_its_own_verdict() {
    let schema = object(&json!({
        "message": {"type": "string"},
        "summary": {"type": "string"},
        "verdict": {"enum": ["approve", "request_changes"]},
    }));
    let mut letters = noise(1).map(|x| if x < 0.0 { b'x' } else { b'y' });
    let model = |_: &str| wanting(&[letters.next().unwrap(), b'r', b'}']);
    let (value, was_hurried) = answer(&schema, 600, model);
    assert!(was_hurried);
    assert!(value["summary"].as_str().unwrap().len() >= 60, "{value}");
    assert_eq!(value["verdict"], "request_changes");
}

#[test]
fn a_valid_answer_is_left_as_the_model_wrote_it() {
    let wanted = r#"{"a": "x \"y\"", "b": [1, 2]}"#;
    let schema = object(&json!({"a": {"type": "string"}, "b": {"type": "array"}}));
    let written = answer(&schema, 400, |so_far| wanting(&wanted.as_bytes()[so_far.len()..][..1]));
    assert_eq!(written, (serde_json::from_str(wanted).unwrap(), false));
}

#[test]
fn a_loop_is_ended_long_before_the_budget() {
    let schema = object(&json!({"a": {"type": "string"}}));
    let looping = |so_far: &str| wanting(&[b"I love my team! "[so_far.len() % 16], b'"']);
    let (value, was_hurried) = answer(&schema, 2000, looping);
    assert_eq!((value["a"].as_str().unwrap().len(), was_hurried), (LOOP_BYTES, false));
}

#[test]
fn nesting_stops_short_of_what_parsers_refuse() {
    let deeper = |so_far: &str| wanting(if so_far.contains(']') { b"]" } else { b"[]" });
    let (value, _) = answer(&object(&json!({"a": {}})), 2000, deeper);
    assert_eq!(value.to_string().matches('[').count(), MAX_DEPTH);
}

#[test]
fn logits_that_are_not_numbers_are_an_error() {
    let pieces = [b"{".into()];
    let failure = Decoder::new(&json!({}), &pieces, 10).unwrap().step(&[f32::NAN]).unwrap_err();
    assert_eq!(failure.message, "the model computed values that are not numbers");
}

#[test]
fn an_answer_that_is_told_to_end_at_once_is_still_whole() {
    let schema = object(&json!({"message": {"type": "string"}, "sure": {"type": "boolean"}}));
    let tokenizer = tiny::tokenizer();
    let mut decoder = Decoder::new(&schema, tokenizer.pieces(), 2000).unwrap();
    for _ in 0..30 {
        decoder.step(&wanting(b"x")).unwrap();
    }
    assert!(decoder.end_within(0) && !decoder.end_within(2000));
    for _ in 0..decoder.ending_length() {
        if !decoder.is_done() {
            decoder.step(&wanting(b"x")).unwrap();
        }
    }
    let value = serde_json::from_slice(&decoder.text).unwrap();
    assert!(jsonschema::is_valid(&schema, &value) && decoder.was_hurried(), "{value}");
}

#[test]
fn a_list_ends_once_a_long_item_repeats() {
    let [a, b] = ["a,", "b]"].map(|letters| letters.repeat(20));
    let wanted = json!({"v": [a, b, a, b]}).to_string();
    let next = |so_far: &str| {
        wanting(&[b'}', wanted.as_bytes()[so_far.len()]][usize::from(!so_far.ends_with("\"]"))..])
    };
    let (value, was_hurried) = answer(&object(&json!({"v": {"type": "array"}})), 2000, next);
    assert_eq!((value, was_hurried), (json!({"v": [a, b, a]}), false));
}

#[test]
fn a_keyword_that_no_grammar_can_follow_is_left_to_the_check_afterwards() {
    let text =
        json!({"type": "string", "pattern": "^(?!a)", "not": {"const": "b"}, "format": "own"});
    let schema = object(&json!({"v": {"type": "array", "items": text, "uniqueItems": true}}));
    let wanted = r#"{"v":["c"]}"#;
    let written = answer(&schema, 400, |so_far| wanting(&wanted.as_bytes()[so_far.len()..][..1]));
    assert_eq!(written.0.to_string(), wanted);
}

#[test]
fn a_schema_with_no_answer_is_refused() {
    for member in [
        json!({"type": "integer", "minimum": 1.2, "maximum": 1.8}),
        json!({"type": "string", "minLength": 2, "maxLength": 1}),
        json!({"enum": []}),
        json!(false),
    ] {
        let failure = Decoder::new(&object(&json!({"v": member})), &[], 1000).err().unwrap();
        assert!(failure.message.starts_with("no answer can satisfy the schema"), "{failure}");
    }
}

#[test]
fn an_answer_that_has_no_ending_stops_at_its_budget_with_its_text() {
    let (schema, tokenizer) = (object(&json!({"v": {"$ref": "#"}})), tiny::tokenizer());
    let mut decoder = Decoder::new(&schema, tokenizer.pieces(), 10).unwrap();
    let failure = (0..11).find_map(|_| decoder.step(&wanting(br#"{"v:"#)).err()).unwrap();
    assert_eq!((failure.exit_status(), &*decoder.text()), (3, r#"{"v":{"v":"#));
}

#[test]
fn a_string_that_is_cut_short_becomes_null_where_it_can() {
    let nullable = json!({"type": ["string", "null"]});
    let schema =
        object(&json!({"code": nullable, "note": {"type": "string"}, "list": {"type": "array"}}));
    let (tokenizer, mut letters) =
        (tiny::tokenizer(), noise(1).map(|x| b"xy"[usize::from(x < 0.0)]));
    let mut decoder = Decoder::new(&schema, tokenizer.pieces(), 200).unwrap();
    while !decoder.is_done() {
        decoder.step(&wanting(&[letters.next().unwrap(), b'}', b'"'])).unwrap();
    }
    let value: Value = serde_json::from_str(&decoder.text()).unwrap();
    assert!(value["code"].is_null() && value["note"].as_str().unwrap().len() > 10, "{value}");
    assert!(value["list"] == json!([]) && decoder.has_lost_a_list(), "{value}");
}
