//! Describes the tokenizer of a GGUF file in the form of `tokenizer.json`.
//!
//! candle has such a conversion too. It refuses Gemma's and Mistral's kind of tokenizer, and splits
//! Llama 3's and SmolLM2's words by the wrong rule.

use std::collections::HashMap;

use junior_base::text::excerpt;
use serde_json::{Map, Value, json};

use super::Tokenizer;
use crate::files::gguf::{Header, to_json};
use crate::load_error::ModelLoadError;

/// GGUF's types of the tokens that are ordinary text: a normal token, and one for a single byte.
const TEXT_TYPES: [u64; 2] = [1, 6];

/// The patterns by which each family cuts text into words.
const DIGIT: &str = r"\p{N}";
const GPT2: &str = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+";
const LLAMA3: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const QWEN: &str = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+";
const MISTRAL: &str = r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+";

impl Tokenizer {
    pub(crate) fn from_gguf(header: &Header) -> Result<Self, ModelLoadError> {
        let tokens = header.list("tokenizer.ggml.tokens");
        let types = header.list("tokenizer.ggml.token_type");
        let template = header.text("tokenizer.chat_template").unwrap_or_default();
        let (mut vocabulary, mut added) = (HashMap::new(), Vec::new());
        for (id, token) in tokens.iter().enumerate() {
            let text = token.to_string().map_or("", String::as_str);
            let kind = types.get(id).and_then(|kind| to_json(kind).as_u64());
            // Some Gemma files give `<end_of_turn>` the type of ordinary text.
            let is_marker = text.len() > 2
                && text.starts_with('<')
                && text.ends_with('>')
                && template.contains(text);
            if !is_marker && kind.is_none_or(|kind| TEXT_TYPES.contains(&kind)) {
                vocabulary.insert(text, id);
            } else if !text.is_empty() {
                added.push(json!({"id": id, "content": text}));
            }
        }
        let mut file = match header.text("tokenizer.ggml.model").unwrap_or_default() {
            "gpt2" => byte_level(header, &vocabulary)?,
            "llama" => sentence_piece(header, &vocabulary),
            other => return Err(unsupported("is of the kind", other)),
        };
        let vocabulary = vocabulary.into_iter().map(|(text, id)| (text.into(), id.into()));
        file["model"]["vocab"] = vocabulary.collect::<Map<_, _>>().into();
        file["added_tokens"] = added.into();
        Self::new(file, tokens.len())
    }
}

/// The kind of tokenizer that Llama 3, Qwen and the newer Mistrals have.
fn byte_level(header: &Header, vocabulary: &HashMap<&str, usize>) -> Result<Value, ModelLoadError> {
    let patterns: &[&str] = match header.text("tokenizer.ggml.pre").unwrap_or("default") {
        "llama-bpe" | "llama3" | "llama-v3" => &[LLAMA3],
        "qwen2" | "deepseek-r1-qwen" => &[QWEN],
        "tekken" => &[MISTRAL],
        "gpt-2" => &[GPT2],
        "smollm" | "default" => &[DIGIT, GPT2],
        other => return Err(unsupported("splits words by", other)),
    };
    let bytes = json!({
        "type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false, "use_regex": false,
    });
    let split = |pattern| json!({"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": false});
    let steps: Value = patterns.iter().map(split).chain([bytes.clone()]).collect();
    let merges = header.list("tokenizer.ggml.merges").iter().filter_map(|merge| {
        let (left, right) = merge.to_string().ok()?.split_once(' ')?;
        let is_known = |text: &str| vocabulary.contains_key(text);
        [left, right, &[left, right].concat()]
            .into_iter()
            .all(is_known)
            .then(|| json!([left, right]))
    });
    let mut file = json!({
        "pre_tokenizer": {"type": "Sequence", "pretokenizers": steps},
        "decoder": bytes,
        "model": {"type": "BPE", "ignore_merges": patterns == [LLAMA3] || patterns == [MISTRAL]},
    });
    file["model"]["merges"] = merges.collect();
    Ok(file)
}

/// The kind that Gemma, Llama 2 and the older Mistrals have. It lists no merges: any two tokens can
/// merge into a third, and the merge that gives the best-scored token goes first.
fn sentence_piece(header: &Header, vocabulary: &HashMap<&str, usize>) -> Value {
    let scores = header.list("tokenizer.ggml.scores");
    let mut merges = Vec::new();
    for (&text, &id) in vocabulary {
        let score = scores.get(id).and_then(|score| score.to_f32().ok()).unwrap_or_default();
        let halves = text.char_indices().skip(1).map(|(at, _)| text.split_at(at));
        let pairs =
            halves.filter(|(a, b)| vocabulary.contains_key(a) && vocabulary.contains_key(b));
        merges.extend(pairs.map(|pair| (score, id, pair)));
    }
    merges.sort_by(|a, b| b.0.total_cmp(&a.0).then((a.1, b.2).cmp(&(b.1, a.2))));
    let replace = |from, to| json!({"type": "Replace", "pattern": {"String": from}, "content": to});
    let mut steps = vec![replace(" ", "▁")];
    if header.scalar("tokenizer.ggml.add_space_prefix") != false {
        steps.push(json!({"type": "Prepend", "prepend": "▁"}));
    }
    let mut file = json!({
        "normalizer": {"type": "Sequence", "normalizers": steps},
        "decoder": {"type": "Sequence", "decoders": [replace("▁", " "), {"type": "ByteFallback"}]},
        "model": {"type": "BPE", "byte_fallback": true},
    });
    file["model"]["merges"] = merges.into_iter().map(|(_, _, (a, b))| json!([a, b])).collect();
    file
}

fn unsupported(property: &str, name: &str) -> ModelLoadError {
    ModelLoadError::Unsupported(format!("its tokenizer {property} `{}`", excerpt(name, 80)))
}
