//! Attention: each token mixes in the values of the earlier tokens whose keys match its query.

use std::ops::Range;

use candle_core::{Device, Result, Tensor};
use candle_nn::rotary_emb::{rope_i, rope_thd};

use super::cache::KeyValueCache;
use super::{Linear, Norm};
use crate::architecture::Architecture;

/// One layer's attention weights.
pub(crate) struct Attention {
    pub(crate) query: Linear,
    pub(crate) key: Linear,
    pub(crate) value: Linear,
    pub(crate) output: Linear,
    /// The norms for each head's query and key, in the families that have them.
    pub(crate) head_norms: Option<[Norm; 2]>,
    /// How many tokens the layer looks back, or `None` if it sees them all.
    pub(crate) window: Option<usize>,
}

/// What every layer needs to know about the tokens that are being read.
pub(super) struct Batch<'a> {
    model: &'a Architecture,
    positions: Range<usize>,
    /// The cosines and sines of each position's angles: for a layer without a window, and with one.
    rotations: [[Tensor; 2]; 2],
}

impl<'a> Batch<'a> {
    pub(super) fn new(
        model: &'a Architecture,
        positions: Range<usize>,
        device: &Device,
    ) -> Result<Self> {
        let rotation = |frequencies: &[f32]| -> Result<_> {
            let angles =
                positions.clone().flat_map(|at| frequencies.iter().map(move |it| at as f32 * it));
            let angles = Tensor::from_iter(angles, device)?.reshape((positions.len(), ()))?;
            Ok([angles.cos()?, angles.sin()?])
        };
        let full = rotation(&model.positions.frequencies)?;
        let windowed = model.positions.window_frequencies.as_deref();
        let windowed = windowed.map_or(Ok(full.clone()), rotation)?;
        Ok(Self { model, positions, rotations: [full, windowed] })
    }
}

impl Attention {
    /// Takes and returns `[token, hidden]`.
    pub(super) fn apply(
        &self,
        input: &Tensor,
        batch: &Batch<'_>,
        cache: &mut KeyValueCache,
    ) -> Result<Tensor> {
        let (Batch { model, positions, .. }, count) = (batch, batch.positions.len());
        let heads =
            |linear: &Linear| linear.apply(input)?.reshape((count, (), model.shape.head_size));
        let (mut queries, mut keys) = (heads(&self.query)?, heads(&self.key)?);
        if let Some([query_norm, key_norm]) = &self.head_norms {
            (queries, keys) = (query_norm.apply(&queries)?, key_norm.apply(&keys)?);
        }
        let (queries, keys) = (self.rotate(&queries, batch)?, self.rotate(&keys, batch)?);
        let mixed = cache.attend(positions.start, [&queries, &keys, &heads(&self.value)?])?;
        self.output.apply(&mixed.reshape((count, ()))?)
    }

    /// Encodes each token's position into its queries or keys, which are `[token, head, dimension]`.
    fn rotate(&self, values: &Tensor, batch: &Batch<'_>) -> Result<Tensor> {
        let [cos, sin] = &batch.rotations[usize::from(self.window.is_some())];
        if batch.model.positions.is_interleaved {
            // This kernel wants `[batch, head, token, dimension]`, so each token is its own batch.
            rope_i(&values.unsqueeze(2)?, &cos.unsqueeze(1)?, &sin.unsqueeze(1)?)?.squeeze(2)
        } else {
            rope_thd(&values.unsqueeze(0)?, cos, sin)?.squeeze(0)
        }
    }
}
