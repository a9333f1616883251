//! Finds the JSON in what a model wrote.

pub(crate) mod json;
mod thinking;

use serde_json::Value;

pub(crate) use thinking::without_thinking;

/// Extracts the answer from `text`: the whole text if it is JSON, or else the one object in it that
/// has a field of `schema`. The error is meant for the model.
///
/// It never guesses. Two different objects are an error, because one may be quoted from the diff.
/// So is a broken object, even if a part of it parses.
pub fn extract(text: &str, schema: &Value) -> Result<Value, String> {
    let text = without_thinking(text);
    if let Ok(whole) = json::parse(&text) {
        return Ok(whole);
    }
    let fields: Vec<String> = schema["properties"]
        .as_object()
        .map(|properties| properties.keys().map(|name| Value::from(name.as_str()).to_string()))
        .into_iter()
        .flatten()
        .collect();
    let objects = || json::objects(&text).map(|range| &text[range]);
    let has_field = |object: &str| fields.iter().any(|field| object.contains(field.as_str()));
    let any_has_field = objects().any(has_field);
    let mut values = objects()
        .filter(|object| !any_has_field || has_field(object))
        .map(|object| json::parse(object).map_err(|error| format!("its JSON is broken: {error}")));
    let answer = values.next().ok_or("it holds no JSON object")??;
    for other in values {
        if other? != answer {
            return Err("it holds more than one JSON object".into());
        }
    }
    Ok(answer)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn found(text: &str) -> Result<Value, String> {
        extract(text, &json!({"properties": {"summary": {}, "comments": {}}}))
    }

    #[test]
    fn an_answer_is_found_among_other_things() {
        for text in [
            "\u{feff} {\"summary\": \"ok\"}\n",
            "```json\n{\"summary\": \"ok\"}\n```",
            "```{\"summary\": \"ok\"}```",
            "In `fn f() { g() }` and {\"port\": 80}, all is well: {\"summary\": \"ok\"}. Bye {",
            "The file opens with {\"name\n```json\n{\"summary\": \"ok\"}\n```\n",
            "<think>{\"summary\": \"draft\"}</think>\n{\"summary\": \"ok\"}",
            "{\"summary\": \"ok\"} that is: { \"summary\":\"ok\" }",
        ] {
            assert_eq!(found(text), Ok(json!({"summary": "ok"})), "{text}");
        }
    }

    #[test]
    fn thinking_in_any_common_form_is_passed_over() {
        for form in [
            "<think>DRAFT</think>ANSWER",
            "<THINKING>\nDRAFT\n</THINKING>\n\n```json\nANSWER\n```",
            "<think>DRAFT</think>\n<reflection>DRAFT</reflection>\n<answer>ANSWER</answer>",
            "Let me see.\n<reasoning>DRAFT</reasoning>ANSWER",
            "Okay, so { DRAFT\n</think>\n\nANSWER",
            "ANSWER\n<thinking>DRAFT</thinking>",
            "<seed:think>DRAFT</seed:think>ANSWER",
            "[THINK]DRAFT[/THINK]ANSWER",
            "◁think▷DRAFT◁/think▷ANSWER",
            "<|begin_of_thought|>DRAFT<|end_of_thought|><|begin_of_solution|>ANSWER",
            "<|START_THINKING|>DRAFT<|END_THINKING|><|START_RESPONSE|>ANSWER<|END_RESPONSE|>",
            "<|channel|>analysis<|message|>DRAFT<|end|><|start|>assistant<|channel|>final<|message|>ANSWER",
            "analysisWe need DRAFT.assistantfinalANSWER",
            "<|channel>thought\nDRAFT<channel|>ANSWER",
            "Thinking...\nDRAFT\n...done thinking.\n\nANSWER",
            "```thinking\nDRAFT\n```\nANSWER",
            "Here is my thought process: DRAFT\nHere is my response: ANSWER",
        ] {
            let text = form.replace("DRAFT", r#"{"summary": "draft"}"#);
            let text = text.replace("ANSWER", r#"{"summary": "</think> <think>"}"#);
            assert_eq!(found(&text), Ok(json!({"summary": "</think> <think>"})), "{form}");
        }
    }

    #[test]
    fn a_tag_that_is_only_mentioned_is_no_thinking() {
        for text in [
            r#"It strips `<think>` tags: {"summary": "ok"}"#,
            r#"{"summary": "ok"} It looks for </think> too."#,
        ] {
            assert_eq!(found(text), Ok(json!({"summary": "ok"})), "{text}");
        }
        let quoted = r#"{"summary": "bad"} The diff says `</think>` {"summary": "fine"}"#;
        assert!(found(quoted).unwrap_err().contains("more than one"));
    }

    #[test]
    fn a_key_may_come_twice_only_with_one_value() {
        assert_eq!(found(r#"{"summary": "a", "summary": "a"}"#), Ok(json!({"summary": "a"})));
        for text in
            [r#"{"comments": [1], "comments": []}"#, r#"So: {"comments": [{"a": 1, "a": 2}]}"#]
        {
            assert!(found(text).unwrap_err().contains("is there twice"), "{text}");
        }
    }

    #[test]
    fn an_answer_of_too_many_values_is_refused() {
        let text = format!(r#"{{"comments": [{}0]}}"#, "0,".repeat(json::MAX_VALUES));
        assert!(found(&text).unwrap_err().contains("values"));
    }

    #[test]
    fn what_is_broken_or_doubtful_is_an_error() {
        for (text, why) in [
            ("", "no JSON object"),
            ("Looks good to me!", "no JSON object"),
            ("<think>{\"summary\": \"draft\"}", "no JSON object"),
            (r#"{"summary": "a "b" c"}"#, "line 1 column 17"),
            (r#"{"comments": [{"summary": "inner"}], "#, "broken"),
            (r#"The diff says {"summary": "fine"}, but {"summary": "bad"}"#, "more than one"),
            (r#"The diff says {"summary": "fine"}, but {"summary": "ba"#, "broken"),
            (&r#"{"summary":"#.repeat(100_000), "broken"),
        ] {
            assert!(found(text).unwrap_err().contains(why), "{text}");
        }
    }

    fn answers() -> impl Strategy<Value = Value> {
        let text = || "([{}\"\\\\`\n é]|```|</?think>|[a-z]){0,12}";
        (text(), prop::collection::vec(text(), 0..3)).prop_map(|(summary, inner)| {
            let comments: Vec<_> = inner.iter().map(|text| json!({"summary": text})).collect();
            json!({"summary": summary, "comments": comments})
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default()
        })]

        #[test]
        fn any_answer_survives_any_wrapping(
            answer in answers(),
            before in "[a-z{}`é \n]{0,20}",
            after in "[a-z{}`é \n]{0,20}",
            is_fenced: bool,
        ) {
            let json = if is_fenced { format!("\n```json\n{answer:#}\n```\n") } else { answer.to_string() };
            prop_assert_eq!(found(&format!("{before}{json}{after}")), Ok(answer));
        }

        #[test]
        fn half_an_answer_is_never_an_answer(answer in answers(), kept in 0..200_usize) {
            let json = answer.to_string();
            let half = &json[..json.floor_char_boundary(kept % json.len())];
            prop_assert!(found(half).is_err());
        }
    }
}
