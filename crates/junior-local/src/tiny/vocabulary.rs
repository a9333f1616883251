//! The small models' tokenizer and chat template.

use serde_json::{Map, Value, json};

use crate::tokenizer::Tokenizer;

pub(crate) const CHAT_ML: &str = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}\
    <|im_end|>\n{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}";

pub(super) const MERGES: [&str; 8] = ["\" :", "\" ,", "Ġ \"", "a a", "aa aa", "Ġ Ġ", "i n", "{ \""];
pub(super) const CONTROLS: [&str; 8] = [
    "<|im_start|>",
    "<|im_end|>",
    "<think>",
    "</think>",
    "<|begin_of_text|>",
    "<|start_header_id|>",
    "<|end_header_id|>",
    "<|eot_id|>",
];

pub(crate) fn tokenizer() -> Tokenizer {
    Tokenizer::from_json(tokenizer_json().to_string().as_bytes(), tokens().len()).unwrap()
}

/// Each byte is the token of its own number. The merges and the control tokens follow.
pub(super) fn tokens() -> Vec<String> {
    // A visible byte is written as itself, and the others take the characters from U+0100 up.
    let mut stand_ins = '\u{100}'..;
    let bytes = (0..=u8::MAX).map(|byte| match byte {
        b'!'..=b'~' | 0xA1..=0xAC | 0xAE.. => char::from(byte).to_string(),
        _ => stand_ins.next().unwrap().to_string(),
    });
    bytes
        .chain(MERGES.map(|pair| pair.replace(' ', "")))
        .chain(CONTROLS.map(String::from))
        .collect()
}

pub(crate) fn tokenizer_json() -> Value {
    let vocabulary: Map<_, _> = tokens().into_iter().zip((0..).map(|id: u32| json!(id))).collect();
    let bytes = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": true});
    json!({
        "added_tokens": CONTROLS.map(|token| json!({"id": vocabulary[token], "content": token})),
        "pre_tokenizer": bytes,
        "decoder": bytes,
        "model": {"type": "BPE", "vocab": vocabulary, "merges": MERGES},
    })
}
