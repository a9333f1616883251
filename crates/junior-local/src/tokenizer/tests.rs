use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::json;

use super::*;
use crate::tiny;

fn pieces(tokenizer: &Tokenizer, text: &str) -> Vec<Vec<u8>> {
    let tokens = tokenizer.encode(text).unwrap();
    tokens.into_iter().map(|token| tokenizer.pieces[token as usize].clone()).collect()
}

fn sentence_piece() -> Tokenizer {
    let scratch = tempfile::tempdir().unwrap();
    tiny::write_sentence_piece(&scratch.path().join("m"), false).describe().unwrap().tokenizer
}

/// A control token has no bytes, so a text that became one would not come back.
#[test]
fn any_text_comes_back_from_its_tokens() {
    let tokenizers = [tiny::tokenizer(), sentence_piece()];
    let config = ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    };
    proptest!(config, |(text in r#"(a|in| |\n|"|<s>|<unk>|<think>|<\|im_end\|>|[^▁]){0,40}"#)| {
        for tokenizer in &tokenizers {
            prop_assert_eq!(pieces(tokenizer, &text).concat(), text.as_bytes());
        }
    });
}

#[test]
fn a_marker_of_the_template_is_a_control_token_whatever_its_type() {
    assert_eq!(sentence_piece().controls()["<|im_end|>"], 4);
}

#[test]
fn the_best_scored_merge_goes_first() {
    assert_eq!(pieces(&sentence_piece(), " if in  <s>").join(&b'|'), b" if| |in|  |<|s>");
}

#[test]
fn neither_a_merge_nor_a_whole_word_makes_a_control_token() {
    let mut file = tiny::tokenizer_json();
    file["added_tokens"] = json!([{"id": 262, "content": "in", "special": false}]);
    file["model"]["ignore_merges"] = json!(true);
    file["truncation"] = json!({"max_length": 2, "strategy": "LongestFirst", "stride": 0});
    let tokenizer = Tokenizer::new(file, 272).unwrap();
    assert_eq!(pieces(&tokenizer, "in,aaaa").join(&b'|'), b"i|n|,|aaaa");
}

#[test]
fn a_tokenizer_that_cannot_be_used_is_explained() {
    for (pointer, value, expected) in [
        ("/model", json!({"type": "Unigram", "vocab": []}), "its tokenizer is not a BPE one"),
        ("/model/vocab/a", json!(u64::MAX), "has more tokens than its weights"),
        ("/added_tokens", json!([1]), "`tokenizer.json` cannot be read"),
        ("/decoder", json!(null), "`tokenizer.json` cannot be read"),
    ] {
        let mut file = tiny::tokenizer_json();
        *file.pointer_mut(pointer).unwrap() = value;
        let failure = Tokenizer::new(file, 272).err().unwrap().explain("m", None);
        assert!(failure.message.contains(expected), "{failure}");
    }
}

#[test]
fn a_control_token_that_the_weights_lack_is_left_out() {
    let tokenizer = Tokenizer::new(tiny::tokenizer_json(), 271).unwrap();
    let has = |token| tokenizer.controls().contains_key(token);
    assert!(has("<|end_header_id|>") && !has("<|eot_id|>"));
}
