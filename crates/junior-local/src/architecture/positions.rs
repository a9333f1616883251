//! How a model tells where each token is, and how far back each layer looks.

use std::f32::consts::TAU;

use junior_base::text::excerpt;
use serde_json::Value;

use super::{Family, Shape, count, float, missing, unsupported};
use crate::load_error::ModelLoadError;

/// A model's rotary position encoding and its attention windows.
#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Positions {
    /// How many tokens the model can read.
    pub(crate) context: usize,
    /// For each layer, how many tokens it looks back, or `None` if it sees them all.
    pub(crate) windows: Vec<Option<usize>>,
    /// Radians per position, for each pair of a head's dimensions.
    pub(crate) frequencies: Vec<f32>,
    /// Gemma 3's frequencies for the layers that have a window.
    pub(crate) window_frequencies: Option<Vec<f32>>,
    /// Whether a pair is two neighbouring dimensions, and not one from each half of the head.
    pub(crate) is_interleaved: bool,
}

impl Positions {
    pub(super) fn new(
        family: Family,
        shape: Shape,
        config: &Value,
    ) -> Result<Self, ModelLoadError> {
        // Newer files keep these settings in `rope_parameters`, with a section per kind of layer.
        let parameters = &config["rope_parameters"];
        let sections = [&config["rope_scaling"], &parameters["full_attention"], parameters];
        let scaling = sections.into_iter().find(|it| it.is_object()).unwrap_or(&Value::Null);
        let theta = float(&scaling["rope_theta"]).or(float(&config["rope_theta"]));
        let window_theta = float(&parameters["sliding_attention"]["rope_theta"])
            .or(float(&config["rope_local_base_freq"]))
            .filter(|_| family == Family::Gemma3);
        let pairs = shape.head_size / 2;
        let frequencies =
            |theta: f32| (0..pairs).map(|pair| theta.powf(-(pair as f32) / pairs as f32)).collect();

        let key = "max_position_embeddings";
        let mut context = count(&config[key]).ok_or_else(|| missing(key))?;
        // Qwen's window applies to some layers only. Within it, every layer sees every token.
        if config["use_sliding_window"] == true {
            context = context.min(count(&config["sliding_window"]).unwrap_or(context));
        }
        let positions = Self {
            context,
            windows: (0..shape.layers).map(|layer| window(family, config, layer)).collect(),
            frequencies: frequencies(theta.unwrap_or(10_000.0)),
            window_frequencies: window_theta.map(frequencies),
            is_interleaved: false,
        };
        positions.scaled(family, scaling)
    }

    /// Applies the scaling that stretches a model to a longer context than it was first trained on.
    fn scaled(mut self, family: Family, scaling: &Value) -> Result<Self, ModelLoadError> {
        let number = |name: &str| float(&scaling[name]).ok_or_else(|| missing(name));
        let original = "original_max_position_embeddings";
        let is_qwen = matches!(family, Family::Qwen2 | Family::Qwen3 | Family::Qwen3Experts);
        match scaling["rope_type"].as_str().or(scaling["type"].as_str()) {
            None | Some("default" | "none") => {}
            Some("linear") => {
                let factor = number("factor")?;
                self.frequencies.iter_mut().for_each(|frequency| *frequency /= factor);
            }
            // Slow rotations are slowed by the factor, fast ones kept, and those between blended.
            Some("llama3") => {
                let (low, high) = (number("low_freq_factor")?, number("high_freq_factor")?);
                let (factor, original) = (number("factor")?, number(original)?);
                for frequency in &mut self.frequencies {
                    let kept = ((original * *frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                    *frequency *= kept + (1.0 - kept) / factor;
                }
            }
            // Qwen is trained without this scaling, so it runs unscaled in its original context.
            Some("yarn") if is_qwen => {
                self.context = count(&scaling[original]).ok_or_else(|| missing(original))?;
            }
            Some(other) => {
                let other = excerpt(other, 40);
                return Err(unsupported(&format!("it scales positions by `{other}`")));
            }
        }
        Ok(self)
    }
}

fn window(family: Family, config: &Value, layer: usize) -> Option<usize> {
    let has_window = match family {
        Family::Mistral => true,
        Family::Gemma2 | Family::Gemma3 => match config["layer_types"][layer].as_str() {
            Some(kind) => kind == "sliding_attention",
            None => !(layer + 1).is_multiple_of(count(&config["sliding_window_pattern"])?),
        },
        _ => false,
    };
    count(&config["sliding_window"]).filter(|_| has_window)
}
