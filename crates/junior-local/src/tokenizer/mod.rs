//! Turns text into a model's tokens, with the `tokenizers` library.
//!
//! A control token, such as `<|im_end|>`, marks the structure of a chat. The library never learns
//! of these tokens, so no text can be encoded as one, whatever a diff contains.

mod gguf;

use std::collections::HashMap;
use std::fmt::Display;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::files::TOKENIZER;
use crate::load_error::ModelLoadError;

/// A model's vocabulary, and the rules by which text is split into it.
pub(crate) struct Tokenizer {
    plain_text: tokenizers::Tokenizer,
    pieces: Vec<Vec<u8>>,
    controls: HashMap<String, u32>,
}

/// An entry of `added_tokens` in `tokenizer.json`.
#[derive(Deserialize)]
struct AddedToken {
    id: u32,
    content: String,
}

impl Tokenizer {
    /// `size` is how many tokens the weights have.
    pub(crate) fn from_json(json: &[u8], size: usize) -> Result<Self, ModelLoadError> {
        Self::new(serde_json::from_slice(json).map_err(unreadable)?, size)
    }

    /// `file` has the form of `tokenizer.json`.
    fn new(mut file: Value, size: usize) -> Result<Self, ModelLoadError> {
        if !(file["model"]["vocab"].is_object() && file["model"]["merges"].is_array()) {
            return Err(ModelLoadError::Unsupported("its tokenizer is not a BPE one".into()));
        }
        let added = Option::<Vec<AddedToken>>::deserialize(&file["added_tokens"]);
        // Gemma lists runs of white space among its added tokens. Those are ordinary text.
        let (spaces, controls): (Vec<_>, Vec<_>) =
            (added.map_err(unreadable)?.into_iter().flatten())
                .partition(|token| token.content.chars().all(|it| it.is_whitespace() || it == '▁'));
        let mut controls: HashMap<_, _> =
            controls.into_iter().map(|it| (it.content, it.id)).collect();
        leave_only_text(&mut file, &controls, &spaces);
        // The smaller Gemmas list a token for images that their weights lack.
        controls.retain(|_, id| (*id as usize) < size);

        let vocabulary = file["model"]["vocab"].as_object().into_iter().flatten();
        let mut numbers = vocabulary.map(|(_, id)| id.as_u64().unwrap_or(u64::MAX));
        if numbers.any(|id| id >= size as u64) {
            let why = "its tokenizer has more tokens than its weights";
            return Err(ModelLoadError::Damaged(why.into()));
        }
        let pieces = llguidance::panic_utils::catch_unwind(|| {
            llguidance::token_bytes_from_tokenizer_json(&file)
        });
        let mut pieces = pieces.map_err(unreadable)?;
        pieces.resize(size, Vec::new());
        for token in spaces {
            pieces[token.id as usize] = token.content.replace('▁', " ").into();
        }
        let plain_text = file.to_string().parse().map_err(unreadable)?;
        Ok(Self { plain_text, pieces, controls })
    }

    /// The bytes of each token. A control token has none, so it is never written in an answer.
    pub(crate) fn pieces(&self) -> &[Vec<u8>] {
        &self.pieces
    }

    /// The number of each control token, by its text.
    pub(crate) fn controls(&self) -> &HashMap<String, u32> {
        &self.controls
    }

    /// The text's tokens, none of which is a control token.
    pub(crate) fn encode(&self, text: &str) -> Result<Vec<u32>, ModelLoadError> {
        Ok(self.plain_text.encode_fast(text, false).map_err(unreadable)?.get_ids().into())
    }
}

/// Takes the control tokens out of a `tokenizer.json`, with every step that would add a token of
/// its own or cut the text short.
fn leave_only_text(file: &mut Value, controls: &HashMap<String, u32>, spaces: &[AddedToken]) {
    let is_control = |text: &str| controls.contains_key(text);
    if let Some(vocabulary) = file["model"]["vocab"].as_object_mut() {
        vocabulary.retain(|text, _| !is_control(text));
        vocabulary.extend(spaces.iter().map(|token| (token.content.clone(), token.id.into())));
    }
    if let Some(merges) = file["model"]["merges"].as_array_mut() {
        merges.retain(|merge| {
            let one_string = merge.as_str().and_then(|pair| pair.split_once(' '));
            let pair = one_string.or_else(|| merge[0].as_str().zip(merge[1].as_str()));
            pair.is_some_and(|(a, b)| ![a, b, &[a, b].concat()].into_iter().any(is_control))
        });
    }
    file["model"]["unk_token"] = Value::Null;
    let entry = |token: &AddedToken| {
        json!({
            "id": token.id, "content": token.content, "special": false, "normalized": false,
            "single_word": false, "lstrip": false, "rstrip": false,
        })
    };
    file["added_tokens"] = spaces.iter().map(entry).collect();
    for step in ["post_processor", "truncation", "padding"] {
        file[step] = Value::Null;
    }
    // Mistral puts a space before a prompt's first text only if no control token precedes it.
    if file["pre_tokenizer"]["prepend_scheme"] == "first" {
        file["pre_tokenizer"] = json!({
            "type": "Metaspace", "replacement": "▁", "prepend_scheme": "never",
            "split": file["pre_tokenizer"]["split"],
        });
    }
}

fn unreadable(cause: impl Display) -> ModelLoadError {
    let cause = junior_base::text::excerpt(&cause.to_string(), 200);
    ModelLoadError::Damaged(format!("`{TOKENIZER}` cannot be read: {cause}"))
}

#[cfg(test)]
mod tests;
