//! What kind of model it is and how large, from `config.json` or a GGUF header.

mod gguf;
mod positions;

use junior_base::text::excerpt;
use junior_kernels::Encoding;
use serde_json::{Value, json};

use crate::load_error::ModelLoadError;
#[cfg(test)]
pub(crate) use gguf::SETTINGS;
pub(crate) use positions::Positions;

/// No size of a real model comes near these, and below them no product of sizes overflows.
const MAX_WIDTH: usize = 1 << 20;
const MAX_COUNT: usize = 1 << 10;

/// The kinds of model that can run. They are one decoder with small differences.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Family {
    Llama,
    Mistral,
    Qwen2,
    Qwen3,
    Qwen3Experts,
    Gemma,
    Gemma2,
    Gemma3,
}

impl Family {
    /// Takes the name in `config.json` or the one in a GGUF header.
    fn named(name: Option<&str>) -> Result<Self, ModelLoadError> {
        Ok(match name.ok_or_else(|| unsupported("it does not name its architecture"))? {
            "llama" => Self::Llama,
            "mistral" | "mistral3" => Self::Mistral,
            "qwen2" => Self::Qwen2,
            "qwen3" => Self::Qwen3,
            "qwen3_moe" | "qwen3moe" => Self::Qwen3Experts,
            "gemma" => Self::Gemma,
            "gemma2" => Self::Gemma2,
            "gemma3" | "gemma3_text" => Self::Gemma3,
            other => {
                return Err(unsupported(&format!("its architecture is `{}`", excerpt(other, 40))));
            }
        })
    }

    pub(crate) fn is_gemma(self) -> bool {
        matches!(self, Self::Gemma | Self::Gemma2 | Self::Gemma3)
    }

    /// Whether each head's query and key are normalised.
    pub(crate) fn has_head_norms(self) -> bool {
        matches!(self, Self::Qwen3 | Self::Qwen3Experts | Self::Gemma3)
    }

    /// Whether the outputs of attention and of the feed-forward network are normalised too.
    pub(crate) fn has_output_norms(self) -> bool {
        matches!(self, Self::Gemma2 | Self::Gemma3)
    }

    /// The settings that a family's `config.json` may leave out. Gemma 3's leaves out most.
    fn defaults(self) -> Value {
        match self {
            Self::Gemma | Self::Gemma2 => json!({
                "tie_word_embeddings": true, "head_dim": 256, "sliding_window_pattern": 2,
            }),
            Self::Gemma3 => json!({
                "tie_word_embeddings": true, "head_dim": 256, "sliding_window_pattern": 6,
                "vocab_size": 262_208, "num_attention_heads": 8, "num_key_value_heads": 4,
                "max_position_embeddings": 131_072, "query_pre_attn_scalar": 256,
                "sliding_window": 4096, "rope_theta": 1e6, "rope_local_base_freq": 1e4,
            }),
            _ => json!({}),
        }
    }
}

/// Everything about a model that is known before its weights are read.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Architecture {
    pub(crate) family: Family,
    pub(crate) shape: Shape,
    pub(crate) experts: Option<Experts>,
    pub(crate) positions: Positions,
    pub(crate) norm_epsilon: f32,
    /// What attention scores are multiplied by.
    pub(crate) attention_scale: f32,
    /// Gemma 2 squeezes its attention scores and its logits under these bounds.
    pub(crate) attention_cap: Option<f32>,
    pub(crate) logit_cap: Option<f32>,
    /// Whether the embedding matrix also gives the logits.
    pub(crate) is_tied: bool,
    /// How many bits of memory a weight takes once it is loaded, on average.
    loaded_bits: f64,
}

/// The sizes of a model's parts.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Shape {
    pub(crate) vocabulary: usize,
    pub(crate) hidden: usize,
    pub(crate) feed_forward: usize,
    pub(crate) layers: usize,
    pub(crate) heads: usize,
    pub(crate) kv_heads: usize,
    pub(crate) head_size: usize,
}

/// A mixture of experts: a layer has `count` small networks, and each token goes to `used` of them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) struct Experts {
    pub(crate) count: usize,
    pub(crate) used: usize,
    pub(crate) width: usize,
    /// Whether the shares of the chosen experts are scaled to add up to one.
    pub(crate) is_normalised: bool,
}

impl Architecture {
    pub(crate) fn from_config(json: &[u8]) -> Result<Self, ModelLoadError> {
        let config: Value = crate::files::parse_json(json, crate::files::CONFIG)?;
        if !config["quantization_config"].is_null() {
            return Err(unsupported("its weights are quantised, which is read only from GGUF"));
        }
        // A model that also reads images keeps its language model's settings in a section.
        let text = config.get("text_config").unwrap_or(&config);
        let family = Family::named(text["model_type"].as_str().or(config["model_type"].as_str()))?;
        if !family.is_gemma() && text["hidden_act"].as_str().is_some_and(|name| name != "silu") {
            return Err(unsupported("its activation is not `silu`"));
        }
        Self::new(family, text)
    }

    /// `settings` has the names of `config.json`.
    fn new(family: Family, settings: &Value) -> Result<Self, ModelLoadError> {
        let mut config = family.defaults();
        for (name, value) in settings.as_object().into_iter().flatten() {
            if !value.is_null() {
                config[name] = value.clone();
            }
        }
        let optional = |name: &str| count(&config[name]);
        let size = |name: &str| optional(name).ok_or_else(|| missing(name));
        let (hidden, heads) = (size("hidden_size")?, size("num_attention_heads")?);
        let shape = Shape {
            vocabulary: size("vocab_size")?,
            hidden,
            feed_forward: size("intermediate_size")?,
            layers: size("num_hidden_layers")?,
            heads,
            kv_heads: optional("num_key_value_heads").unwrap_or(heads),
            head_size: optional("head_dim").unwrap_or(hidden / heads),
        };
        let experts = || {
            Ok::<_, ModelLoadError>(Experts {
                count: size("num_experts").or_else(|_| size("num_local_experts"))?,
                used: size("num_experts_per_tok")?,
                width: size("moe_intermediate_size")?,
                is_normalised: config["norm_topk_prob"] == true,
            })
        };
        let experts = (family == Family::Qwen3Experts).then(experts).transpose()?;
        check_sizes(shape, experts)?;
        let scalar = float(&config["query_pre_attn_scalar"]).unwrap_or(shape.head_size as f32);
        Ok(Self {
            family,
            shape,
            experts,
            positions: Positions::new(family, shape, &config)?,
            norm_epsilon: float(&config["rms_norm_eps"]).unwrap_or(1e-6),
            attention_scale: scalar.sqrt().recip(),
            attention_cap: float(&config["attn_logit_softcapping"]),
            logit_cap: float(&config["final_logit_softcapping"]),
            is_tied: config["tie_word_embeddings"] == true,
            loaded_bits: Encoding::F16.loaded_bits() as f64,
        })
    }

    /// The number of weights, without the norms and biases, which are very few.
    pub(crate) fn parameters(&self) -> u64 {
        let Shape { vocabulary, hidden, feed_forward, layers, heads, kv_heads, head_size } =
            self.shape;
        let wide = self.experts.map_or(feed_forward, |experts| experts.count * experts.width);
        let layer = 2 * (heads + kv_heads) * head_size + 3 * wide;
        let tables = if self.is_tied { vocabulary } else { 2 * vocabulary };
        (layers as u64 * layer as u64 + tables as u64) * hidden as u64
    }

    /// The memory that the weights take once they are loaded.
    #[expect(clippy::cast_possible_truncation, clippy::cast_sign_loss, reason = "an estimate")]
    pub(crate) fn loaded_bytes(&self) -> u64 {
        (self.parameters() as f64 * self.loaded_bits / 8.0) as u64
    }

    /// The memory that the keys and values of one token take, at 16 bits each.
    pub(crate) fn bytes_per_token(&self) -> u64 {
        let Shape { layers, kv_heads, head_size, .. } = self.shape;
        2 * 2 * (layers * kv_heads * head_size) as u64
    }
}

fn check_sizes(shape: Shape, experts: Option<Experts>) -> Result<(), ModelLoadError> {
    let Shape { vocabulary, hidden, feed_forward, layers, heads, kv_heads, head_size } = shape;
    let is_possible = [vocabulary, hidden, feed_forward].iter().all(|&size| size <= MAX_WIDTH)
        && [layers, heads, head_size].iter().all(|size| (1..=MAX_COUNT).contains(size))
        && heads.is_multiple_of(kv_heads)
        && experts
            .is_none_or(|it| it.width <= MAX_WIDTH && (it.used..=MAX_COUNT).contains(&it.count));
    if !is_possible {
        return Err(ModelLoadError::Damaged("its sizes are impossible".into()));
    }
    let wide = experts.map_or(feed_forward, |experts| experts.width);
    if [hidden, wide, heads * head_size, 2 * head_size].iter().any(|size| size % 32 != 0) {
        return Err(unsupported("its widths are not multiples of 32, or its heads' of 16"));
    }
    Ok(())
}

fn count(value: &Value) -> Option<usize> {
    usize::try_from(value.as_u64()?).ok().filter(|&count| count > 0)
}

#[expect(clippy::cast_possible_truncation, reason = "the model computes in `f32`")]
fn float(value: &Value) -> Option<f32> {
    Some(value.as_f64()? as f32).filter(|&number| number > 0.0)
}

fn missing(name: &str) -> ModelLoadError {
    ModelLoadError::Damaged(format!("it gives no usable `{name}`"))
}

fn unsupported(why: &str) -> ModelLoadError {
    ModelLoadError::Unsupported(why.into())
}
