//! Writes a small model as llama.cpp's converter would.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use candle_core::quantized::gguf_file::{self, Value as Entry};
use candle_core::quantized::{GgmlDType, QTensor};
use candle_core::{Device, Tensor};
use serde_json::{Value, json};

use super::Tiny;
use super::vocabulary::{CHAT_ML, CONTROLS, MERGES, tokens};
use crate::architecture::SETTINGS;
use crate::files::ModelFiles;

impl Tiny {
    pub(crate) fn write_gguf(&self, path: &Path) -> ModelFiles {
        let kind = |token: &String| if CONTROLS.contains(&token.as_str()) { 3 } else { 1 };
        let tokenizer = json!({
            "model": "gpt2", "pre": "qwen2", "tokens": tokens(), "merges": MERGES,
            "token_type": tokens().iter().map(kind).collect::<Value>(),
        });
        self.write_gguf_with(path, &tokenizer)
    }

    fn write_gguf_with(&self, path: &Path, tokenizer: &Value) -> ModelFiles {
        let family =
            self.family().replace("_text", "").replace('_', "").replace("mistral", "llama");
        let mut settings: Vec<_> = SETTINGS.map(|(name, key)| (key, &self.0[name])).into();
        settings.push(("attention.value_length", &self.0["head_dim"]));
        if family == "gemma3" {
            settings.push(("rope.scaling.type", &self.0["rope_scaling"]["rope_type"]));
            settings.push(("rope.scaling.factor", &self.0["rope_scaling"]["factor"]));
        }
        let settings = settings.into_iter().filter(|(_, value)| !value.is_null());
        let mut metadata: BTreeMap<_, _> =
            settings.map(|(key, value)| (format!("{family}.{key}"), entry(value))).collect();
        for (key, value) in tokenizer.as_object().unwrap() {
            metadata.insert(format!("tokenizer.ggml.{key}"), entry(value));
        }
        metadata.insert("tokenizer.chat_template".into(), entry(&CHAT_ML.into()));
        metadata.insert("general.architecture".into(), entry(&family.into()));

        let tensors: Vec<_> = (self.converted().into_iter())
            .map(|(name, values)| (name, QTensor::quantize(&values, GgmlDType::F32).unwrap()))
            .collect();
        let tensors: Vec<_> = tensors.iter().map(|(name, values)| (&**name, values)).collect();
        let metadata: Vec<_> = metadata.iter().map(|(key, value)| (&**key, value)).collect();
        let mut file = BufWriter::new(File::create(path).unwrap());
        gguf_file::write(&mut file, &metadata, &tensors).unwrap();
        ModelFiles::Gguf(path.into())
    }

    /// The tensors, with the changes that conversion to GGUF makes.
    fn converted(&self) -> BTreeMap<String, Tensor> {
        let (family, head) = (self.family(), self.size("head_dim"));
        let mut by_name: BTreeMap<String, Vec<Tensor>> = BTreeMap::new();
        for ([_, name], mut values) in self.tensors() {
            let is_rotated = name.contains("attn_q.") || name.contains("attn_k.");
            if is_rotated && ["llama", "mistral"].contains(&family) {
                let halves = values.reshape(((), 2, head / 2, self.size("hidden_size"))).unwrap();
                values = halves.transpose(1, 2).unwrap().reshape(values.shape()).unwrap();
            } else if name.contains("norm") && family.starts_with("gemma") {
                values = (values + 1.0).unwrap();
            }
            by_name.entry(name).or_default().push(values);
        }
        if family == "llama" {
            let divisors = (0..head / 2).map(|pair| {
                let turn = 500_f32.powf(2.0 * pair as f32 / head as f32);
                let wavelength = std::f32::consts::TAU * turn;
                let smooth = (64.0 / wavelength - 1.0) / 3.0;
                match wavelength {
                    ..16.0 => 1.0,
                    64.0.. => 8.0,
                    _ => 1.0 / ((1.0 - smooth) / 8.0 + smooth),
                }
            });
            let divisors = Tensor::from_iter(divisors, &Device::Cpu).unwrap();
            by_name.insert("rope_freqs.weight".into(), vec![divisors]);
        }
        let stack = |parts: Vec<Tensor>| match &parts[..] {
            [one] => one.clone(),
            experts => Tensor::stack(experts, 0).unwrap(),
        };
        by_name.into_iter().map(|(name, parts)| (name, stack(parts))).collect()
    }
}

/// Writes a model whose tokenizer is of Gemma's and the older Mistrals' kind. Token 1 is `<s>`,
/// which the pieces `<` and `s>` would merge into. `<|im_end|>` is wrongly typed as text.
pub(crate) fn write_sentence_piece(path: &Path, adds_space: bool) -> ModelFiles {
    let words = ["▁", "i", "n", "f", "<", "s", ">", "in", "▁i", "if", "▁if", "s>"];
    let bytes = (0..=u8::MAX).map(|byte| (format!("<0x{byte:02X}>"), 6));
    let first = [("<unk>", 2), ("<s>", 3), ("</s>", 3), ("  ", 4), ("<|im_end|>", 1)].into_iter();
    let named = first.chain(words.map(|word| (word, 1))).map(|(text, kind)| (text.into(), kind));
    let (tokens, kinds): (Vec<String>, Vec<u8>) = named.chain(bytes).unzip();
    let scores: Vec<f64> = (0..tokens.len()).map(|id| -(id as f64)).collect();
    let tokenizer = json!({
        "model": "llama", "tokens": tokens, "token_type": kinds, "scores": scores,
        "add_space_prefix": adds_space,
    });
    Tiny::new("mistral", 64).write_gguf_with(path, &tokenizer)
}

#[expect(clippy::cast_possible_truncation, reason = "the numbers are small")]
fn entry(value: &Value) -> Entry {
    match value {
        Value::String(text) => Entry::String(text.clone()),
        Value::Bool(flag) => Entry::Bool(*flag),
        // llama.cpp wants the tokens' types signed.
        Value::Array(items) => Entry::Array(
            (items
                .iter()
                .map(|it| it.as_i64().map_or_else(|| entry(it), |it| Entry::I32(it as i32))))
            .collect(),
        ),
        _ if value.is_u64() => Entry::U32(value.as_u64().unwrap() as u32),
        _ => Entry::F32(value.as_f64().unwrap() as f32),
    }
}
