//! Reads an [`Architecture`] from a GGUF header, by giving its settings their `config.json` names.

use junior_kernels::Encoding;
use serde_json::json;

use super::{Architecture, Family, count, unsupported};
use crate::files::gguf::Header;
use crate::load_error::ModelLoadError;
use crate::model::encoding;

/// Each setting's name in `config.json`, and its name in a GGUF header.
pub(crate) const SETTINGS: [(&str, &str); 16] = [
    ("max_position_embeddings", "context_length"),
    ("hidden_size", "embedding_length"),
    ("intermediate_size", "feed_forward_length"),
    ("num_hidden_layers", "block_count"),
    ("num_attention_heads", "attention.head_count"),
    ("num_key_value_heads", "attention.head_count_kv"),
    ("head_dim", "attention.key_length"),
    ("rms_norm_eps", "attention.layer_norm_rms_epsilon"),
    ("sliding_window", "attention.sliding_window"),
    ("rope_theta", "rope.freq_base"),
    ("rope_local_base_freq", "rope.freq_base_swa"),
    ("attn_logit_softcapping", "attn_logit_softcapping"),
    ("final_logit_softcapping", "final_logit_softcapping"),
    ("num_experts", "expert_count"),
    ("num_experts_per_tok", "expert_used_count"),
    ("moe_intermediate_size", "expert_feed_forward_length"),
];

impl Architecture {
    pub(crate) fn from_gguf(header: &Header) -> Result<Self, ModelLoadError> {
        let name = header.text("general.architecture");
        let family = Family::named(name)?;
        let value = |key: &str| header.scalar(&format!("{}.{key}", name.unwrap_or_default()));
        let mut config = json!({
            "vocab_size": header.list("tokenizer.ggml.tokens").len(),
            "tie_word_embeddings": !header.0.tensor_infos.contains_key("output.weight"),
            "norm_topk_prob": true,
            "rope_scaling": {
                "rope_type": value("rope.scaling.type"),
                "factor": value("rope.scaling.factor"),
                "original_max_position_embeddings": value("rope.scaling.original_context_length"),
            },
        });
        for (name, key) in SETTINGS {
            config[name] = value(key);
        }
        if family != Family::Qwen3Experts && count(&config["num_experts"]).is_some() {
            return Err(unsupported("it is a mixture of experts, and not Qwen3's"));
        }
        let mut model = Self::new(family, &config)?;
        let shape = model.shape;
        if count(&value("rope.dimension_count")).is_some_and(|turned| turned != shape.head_size) {
            return Err(unsupported("it rotates only part of each head"));
        }
        // Conversion to GGUF reorders the query and key rows of these families, and of no other.
        model.positions.is_interleaved = matches!(family, Family::Llama | Family::Mistral);
        // GGUF does not store the attention scale. Only the 27B Gemmas have an unusual one, and
        // llama.cpp too recognises them by their number of layers.
        let is_27b = matches!((family, shape.layers), (Family::Gemma2, 46) | (Family::Gemma3, 62));
        let scalar = if is_27b { shape.hidden / shape.heads } else { shape.head_size };
        model.attention_scale = (scalar as f32).sqrt().recip();
        model.loaded_bits = loaded_bits(header);
        Ok(model)
    }
}

/// The average over the file's tensors. The first part of a split file may have none, and then the
/// usual quantisation is assumed.
fn loaded_bits(header: &Header) -> f64 {
    let (mut weights, mut bits) = (1.0, Encoding::Q4K.loaded_bits() as f64);
    for tensor in header.0.tensor_infos.values() {
        let count: f64 = tensor.shape.dims().iter().map(|&size| size as f64).product();
        weights += count;
        bits += count * encoding(tensor.ggml_dtype).map_or(0, Encoding::loaded_bits) as f64;
    }
    bits / weights
}
