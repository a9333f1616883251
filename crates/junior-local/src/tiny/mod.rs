//! Small models with seeded weights, written as real files, for tests.

mod gguf;
mod vocabulary;

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use candle_core::{Device, Tensor};
use junior_base::Cancel;
use serde_json::{Map, Value, json};

use crate::files::ModelFiles;
use crate::model::Backend;
pub(crate) use gguf::write_sentence_piece;
pub(crate) use vocabulary::{CHAT_ML, tokenizer, tokenizer_json};

pub(crate) const FAMILIES: [&str; 8] =
    ["llama", "qwen2", "qwen3", "qwen3_moe", "mistral", "gemma", "gemma2", "gemma3_text"];

/// Each tensor's name in safetensors and in GGUF, and its values.
type Tensors = Vec<([String; 2], Tensor)>;

/// A model, as its `config.json`.
pub(crate) struct Tiny(pub(crate) Value);

impl Tiny {
    /// Each family gets the settings that set it apart, at values that show in a short prompt.
    pub(crate) fn new(family: &str, hidden: usize) -> Self {
        let mut config = json!({
            "model_type": family, "vocab_size": vocabulary::tokens().len(), "hidden_size": hidden,
            "intermediate_size": 2 * hidden, "num_hidden_layers": 2, "num_attention_heads": 4,
            "num_key_value_heads": 2, "head_dim": if family == "qwen3" { hidden / 2 } else { hidden / 4 },
            "rms_norm_eps": 1e-5, "rope_theta": 500.0, "max_position_embeddings": 2048,
            "tie_word_embeddings": family == "qwen2" || family.starts_with("gemma"),
        });
        let own = match family {
            "llama" => json!({"rope_scaling": {
                "rope_type": "llama3", "factor": 8.0, "low_freq_factor": 1.0,
                "high_freq_factor": 4.0, "original_max_position_embeddings": 64,
            }}),
            "qwen3_moe" => json!({
                "num_experts": 4, "num_experts_per_tok": 2, "moe_intermediate_size": hidden,
                "norm_topk_prob": true,
            }),
            "mistral" => json!({"sliding_window": null}),
            "gemma2" => json!({
                "sliding_window": 16, "query_pre_attn_scalar": hidden / 4,
                "attn_logit_softcapping": 2.0, "final_logit_softcapping": 3.0,
            }),
            "gemma3_text" => json!({
                "sliding_window": 16, "query_pre_attn_scalar": hidden / 4, "num_hidden_layers": 6,
                "rope_scaling": {"rope_type": "linear", "factor": 8.0},
            }),
            _ => json!({}),
        };
        config.as_object_mut().unwrap().extend(own.as_object().unwrap().clone());
        Self(config)
    }

    pub(crate) fn write_folder(&self, folder: &Path, shards: usize) -> ModelFiles {
        fs::create_dir_all(folder).unwrap();
        let write =
            |name: &str, json: &Value| fs::write(folder.join(name), json.to_string()).unwrap();
        write("config.json", &self.0);
        write("tokenizer.json", &tokenizer_json());
        write("tokenizer_config.json", &json!({"chat_template": CHAT_ML}));
        let (tensors, mut index) = (self.tensors(), Map::new());
        for (shard, tensors) in tensors.chunks(tensors.len().div_ceil(shards)).enumerate() {
            let file = match shards {
                1 => "model.safetensors".to_owned(),
                _ => format!("model-{:05}-of-{shards:05}.safetensors", shard + 1),
            };
            let named: HashMap<_, _> =
                tensors.iter().map(|([name, _], values)| (name.clone(), values.clone())).collect();
            candle_core::safetensors::save(&named, folder.join(&file)).unwrap();
            index.extend(named.into_keys().map(|name| (name, file.clone().into())));
        }
        if shards > 1 {
            write("model.safetensors.index.json", &json!({"weight_map": index}));
        }
        ModelFiles::Folder(folder.into())
    }

    fn family(&self) -> &str {
        self.0["model_type"].as_str().unwrap()
    }

    fn size(&self, name: &str) -> usize {
        serde_json::from_value(self.0[name].clone()).unwrap_or(0)
    }

    fn tensors(&self) -> Tensors {
        let table = vec![self.size("vocab_size"), self.size("hidden_size")];
        let part = |names: [&str; 2], shape| (names.map(String::from), shape);
        let mut parts = vec![
            part(["model.embed_tokens.weight", "token_embd.weight"], table.clone()),
            part(["model.norm.weight", "output_norm.weight"], vec![table[1]]),
        ];
        if self.0["tie_word_embeddings"] == false {
            parts.push(part(["lm_head.weight", "output.weight"], table));
        }
        for layer in 0..self.size("num_hidden_layers") {
            parts.extend(self.layer().into_iter().map(|([ours, theirs], shape)| {
                ([format!("model.layers.{layer}.{ours}"), format!("blk.{layer}.{theirs}")], shape)
            }));
        }
        let mut noise = noise(1);
        let is_gemma = self.family().starts_with("gemma");
        let tensors = parts.into_iter().map(|(names, shape)| {
            let centre = if names[0].contains("norm") && !is_gemma { 1.0 } else { 0.0 };
            let spread =
                if let [_, columns] = shape[..] { 2.0 / (columns as f32).sqrt() } else { 0.5 };
            let values = noise.by_ref().take(shape.iter().product()).map(|x| centre + spread * x);
            (names, Tensor::from_vec(values.collect(), shape, &Device::Cpu).unwrap())
        });
        tensors.collect()
    }

    /// The names and shapes of one layer's tensors.
    fn layer(&self) -> Vec<([String; 2], Vec<usize>)> {
        let [hidden, wide, head, experts] =
            ["hidden_size", "intermediate_size", "head_dim", "num_experts"].map(|it| self.size(it));
        let (family, mut parts) = (self.family(), Vec::new());
        let mut add = |ours: &str, theirs: &str, ending: &str, shape: &[usize]| {
            parts.push(([ours, theirs].map(|stem| format!("{stem}.{ending}")), shape.into()));
        };
        add("input_layernorm", "attn_norm", "weight", &[hidden]);
        if ["gemma2", "gemma3_text"].contains(&family) {
            add("post_attention_layernorm", "post_attention_norm", "weight", &[hidden]);
            add("pre_feedforward_layernorm", "ffn_norm", "weight", &[hidden]);
            add("post_feedforward_layernorm", "post_ffw_norm", "weight", &[hidden]);
        } else {
            add("post_attention_layernorm", "ffn_norm", "weight", &[hidden]);
        }
        add("self_attn.o_proj", "attn_output", "weight", &[hidden, 4 * head]);
        let wide = if experts > 0 { self.size("moe_intermediate_size") } else { wide };
        for (part, shape) in
            [("gate", [wide, hidden]), ("up", [wide, hidden]), ("down", [hidden, wide])]
        {
            for expert in 0..experts {
                let ours = format!("mlp.experts.{expert}.{part}_proj");
                add(&ours, &format!("ffn_{part}_exps"), "weight", &shape);
            }
            if experts == 0 {
                add(&format!("mlp.{part}_proj"), &format!("ffn_{part}"), "weight", &shape);
            }
        }
        if experts > 0 {
            add("mlp.gate", "ffn_gate_inp", "weight", &[experts, hidden]);
        }
        for (part, rows) in [("q", 4 * head), ("k", 2 * head), ("v", 2 * head)] {
            let (ours, theirs) = (format!("self_attn.{part}"), format!("attn_{part}"));
            add(&format!("{ours}_proj"), &theirs, "weight", &[rows, hidden]);
            if family == "qwen2" {
                add(&format!("{ours}_proj"), &theirs, "bias", &[rows]);
            }
            if family.contains('3') && part != "v" {
                add(&format!("{ours}_norm"), &format!("{theirs}_norm"), "weight", &[head]);
            }
        }
        parts
    }
}

/// Numbers from -1 to 1.
pub(crate) fn noise(mut state: u64) -> impl Iterator<Item = f32> {
    std::iter::repeat_with(move || {
        state =
            state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let [high, low, ..] = state.to_be_bytes();
        f32::from(i16::from_be_bytes([high, low])) / 32768.0
    })
}

/// The logits after `tokens`, which are read `batch` at a time.
pub(crate) fn logits(files: &ModelFiles, tokens: &[u32], batch: usize) -> Vec<f32> {
    logits_on(&Backend::of_this_build().unwrap(), files, tokens, batch)
}

pub(crate) fn logits_on(
    backend: &Backend,
    files: &ModelFiles,
    tokens: &[u32],
    batch: usize,
) -> Vec<f32> {
    let architecture = files.architecture().unwrap();
    let mut model = files.load_on(backend.clone(), &architecture, &Cancel::new()).unwrap();
    tokens.chunks(batch).fold(Vec::new(), |_, batch| model.read(batch, &|| true).unwrap().unwrap())
}

/// This build's backend, and the one for GPUs on the processor.
pub(crate) fn backends() -> [Backend; 2] {
    [Backend::of_this_build().unwrap(), Backend::Candle(Device::Cpu)]
}

/// The largest difference between two lists of logits.
pub(crate) fn distance(ours: &[f32], theirs: &[f32]) -> f32 {
    assert!(ours.len() == theirs.len() && ours.iter().chain(theirs).all(|logit| logit.is_finite()));
    ours.iter().zip(theirs).map(|(a, b)| (a - b).abs()).fold(0.0, f32::max)
}
