//! Tests that any schema can be sent to any provider, and that the answer fits the original schema.

use junior_harness::schema::{plain, strict};
use junior_testkit::model_server::{ModelServer, Turn, Wire};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::rig::ApiRig;

const ENFORCING: [Wire; 3] = [Wire::Responses, Wire::Anthropic, Wire::Gemini];

fn object(field: &Value) -> Value {
    json!({"type": "object", "properties": {"a": field}, "required": ["a"]})
}

/// The provider takes the schema, that schema allows `written`, and it is read as `meant`.
#[track_caller]
fn check(wires: &[Wire], schema: &Value, written: &Value, meant: &Value) {
    for &wire in wires {
        let mut rig = ApiRig::scripted(wire, [Turn::answer(written.clone())]);
        rig.request.schema = schema.clone();
        assert_eq!(&rig.ask().unwrap().value, meant);
        let [sent] = &rig.server.requests()[..] else { panic!("{:?}", rig.warnings()) };
        let fitted = sent.schema().unwrap();
        assert!(jsonschema::is_valid(fitted, written), "{wire:?}: {fitted}");
    }
}

#[test]
fn what_a_provider_lacks_is_rewritten() {
    for (field, value) in [
        (json!({"type": "integer", "minimum": 1, "exclusiveMaximum": 9}), json!(3)),
        (json!({"type": "string", "pattern": "^a", "maxLength": 5000}), json!("ab")),
        (json!({"const": "x"}), json!("x")),
        (json!({"enum": ["x", 2, null]}), json!(2)),
        (json!({"type": "array", "items": {"type": "number"}, "minItems": 2}), json!([1, 2])),
        (json!({"oneOf": [{"type": "string"}, {"type": "boolean"}]}), json!(true)),
        (json!({"type": "integer", "anyOf": [{"minimum": 5}, {"maximum": 0}]}), json!(6)),
        (json!({"allOf": [object(&json!({"type": "number"})), {"title": "t"}]}), json!({"a": 1})),
        (json!({}), json!("anything")),
    ] {
        let answer = json!({"a": value});
        check(&ENFORCING, &object(&field), &answer, &answer);
    }
}

#[test]
fn references_are_followed_wherever_they_point() {
    let mut schema = object(&json!({"$ref": "#/definitions/a~1b", "description": "d"}));
    schema["definitions"] = json!({"a/b": {"$ref": "#/parts/level"}});
    schema["parts"] = json!({"level": {"enum": ["low", "high"]}});
    check(&ENFORCING, &schema, &json!({"a": "low"}), &json!({"a": "low"}));
    assert!(!jsonschema::is_valid(&plain(&schema), &json!({"a": "middle"})));
}

#[test]
fn what_a_provider_cannot_describe_travels_as_text() {
    let closed = [Wire::Responses, Wire::Anthropic];
    let (counts, text) = (json!({"x": 1}), json!("{\"x\": 1}"));
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    check(&closed, &object(&map), &json!({"a": text}), &json!({"a": counts}));
    check(&closed, &map, &json!({"json_text": text}), &counts);
    check(&[Wire::Gemini], &map, &counts, &counts);

    let tree = object(&json!({"type": "array", "items": {"$ref": "#"}}));
    let deep = json!({"a": [{"a": [{"a": []}]}]});
    check(&[Wire::Responses], &tree, &deep, &deep);
    check(&[Wire::Anthropic], &tree, &json!({"a": [{"a": ["{\"a\": []}"]}]}), &deep);

    let string = object(&json!({"type": "string"}));
    check(&ENFORCING, &string, &json!({"a": text}), &json!({"a": text}));
}

#[test]
fn an_optional_field_becomes_nullable_and_a_lost_rule_is_told() {
    let fields =
        json!({"a": {"type": "string", "description": "Id", "pattern": "^x"}, "b": {"enum": [1]}});
    let fitted = json!({
        "type": "object",
        "properties": {
            "a": {"type": ["string", "null"], "description": "Id (pattern: \"^x\")"},
            "b": {"anyOf": [{"type": "number", "enum": [1]}, {"type": "null"}]},
        },
        "required": ["a", "b"],
        "additionalProperties": false,
    });
    assert_eq!(strict(&json!({"$schema": "any", "properties": fields})), fitted);
}

#[test]
fn the_case_of_a_choice_is_mended() {
    let mut rig = ApiRig::new(Wire::Anthropic, ModelServer::answering(json!({"a": "High"})));
    rig.request.schema = object(&json!({"enum": ["low", "high"]}));
    assert_eq!(rig.ask().unwrap().value, json!({"a": "high"}));
}

#[test]
fn references_that_multiply_stay_bounded() {
    let twice = json!({"$ref": "#", "minProperties": 1});
    let fields: serde_json::Map<_, _> = (0..9).map(|n| (n.to_string(), twice.clone())).collect();
    assert!(strict(&json!({"properties": fields})).to_string().len() < 10_000_000);
}

fn schemas() -> impl Strategy<Value = Value> {
    let leaves = vec![
        json!(true),
        json!({"type": ["string", "null"], "format": "uri"}),
        json!({"type": ["object", "array"]}),
        json!({"enum": [[1], "a"]}),
        json!({"const": 1, "minimum": 0}),
        json!({"$ref": "#"}),
        json!({"$ref": "#/properties/a", "title": "t"}),
    ];
    prop::sample::select(leaves).prop_recursive(4, 16, 2, |inner| {
        (0..7, inner.clone(), inner).prop_map(|(shape, a, b)| match shape {
            0 => json!({"properties": {"a": a, "b": b}, "required": ["b"]}),
            1 => json!({"type": "array", "items": a, "uniqueItems": true}),
            2 => json!({"type": "object", "additionalProperties": a}),
            3 => json!({"oneOf": [a, b]}),
            4 => json!({"allOf": [a, b]}),
            5 => json!({"type": "array", "prefixItems": [a], "not": b}),
            _ => json!({"type": "object", "anyOf": [a, b]}),
        })
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 100, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn no_provider_refuses_a_fitted_schema_but_for_its_size(field in schemas(), wire in prop::sample::select(&ENFORCING[..])) {
        let mut rig = ApiRig::scripted(wire, [Turn::status(403)]);
        rig.request.schema = object(&field);
        rig.fails_with("denied access");
        let mut warnings = rig.warnings();
        warnings.retain(|warning| !warning.ends_with("too many parameters with union types"));
        prop_assert_eq!(warnings, Vec::<String>::new());
        prop_assert!(jsonschema::draft7::meta::is_valid(&plain(&rig.request.schema)));
    }
}
