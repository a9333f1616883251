//! One layer's keys and values of the tokens read so far, and attending to them.

use std::sync::Arc;

use candle_core::{DType, Device, Result, Tensor};
use junior_kernels::{AttentionCache, Scoring, Workers};

use super::{Backend, capped};
use crate::architecture::Architecture;

/// A cache of tensors grows by this many tokens at a time.
const CACHE_STEP: usize = 1024;

/// A layer's cache, in the form that its [`Backend`] needs.
pub(super) enum KeyValueCache {
    Processor(AttentionCache, Arc<Workers>),
    /// The keys and the values, each as `[head, token, dimension]`.
    Candle([Option<Tensor>; 2], Scoring),
}

impl KeyValueCache {
    pub(super) fn new(model: &Architecture, window: Option<usize>, backend: &Backend) -> Self {
        let scoring = Scoring { scale: model.attention_scale, cap: model.attention_cap, window };
        match backend {
            Backend::Processor(workers) => {
                let cache =
                    AttentionCache::new(model.shape.kv_heads, model.shape.head_size, scoring);
                Self::Processor(cache, workers.clone())
            }
            Backend::Candle(_) => Self::Candle([None, None], scoring),
        }
    }

    /// Stores the keys and values of the tokens from position `first` on, over any that were there,
    /// and returns what those tokens attend to. Every tensor is `[token, head, dimension]`.
    pub(super) fn attend(
        &mut self,
        first: usize,
        [queries, keys, values]: [&Tensor; 3],
    ) -> Result<Tensor> {
        match self {
            Self::Processor(cache, workers) => {
                let floats = |tensor: &Tensor| tensor.flatten_all()?.to_vec1();
                let mut mixed = floats(queries)?;
                cache.attend(first, &mut mixed, [&floats(keys)?, &floats(values)?], workers);
                Tensor::from_vec(mixed, queries.shape(), &Device::Cpu)
            }
            Self::Candle([stored_keys, stored_values], scoring) => {
                let keys = store(stored_keys, first, keys)?;
                let values = store(stored_values, first, values)?;
                mix(&queries.transpose(0, 1)?, [&keys, &values], *scoring)?.transpose(0, 1)
            }
        }
    }
}

/// Writes `new` into `stored` at position `first`, and returns what is stored up to its end.
fn store(stored: &mut Option<Tensor>, first: usize, new: &Tensor) -> Result<Tensor> {
    let (count, heads, size) = new.dims3()?;
    let whole = match stored.clone() {
        Some(whole) if whole.dim(1)? >= first + count => whole,
        shorter => {
            let length = (first + count).next_multiple_of(CACHE_STEP);
            let longer = Tensor::zeros((heads, length, size), DType::F32, new.device())?;
            shorter.map_or(Ok(()), |shorter| longer.slice_set(&shorter, 1, 0))?;
            stored.insert(longer).clone()
        }
    };
    whole.slice_set(&new.transpose(0, 1)?.contiguous()?, 1, first)?;
    whole.narrow(1, 0, first + count)?.contiguous()
}

/// Attention for the last tokens of `keys`. Every tensor is `[head, token, dimension]`.
fn mix(queries: &Tensor, [keys, values]: [&Tensor; 2], scoring: Scoring) -> Result<Tensor> {
    let ((kv_heads, total, size), count) = (keys.dims3()?, queries.dim(1)?);
    let mut mask = vec![f32::NEG_INFINITY; count * total];
    for (row, end) in mask.chunks_mut(total).zip(total - count + 1..) {
        row[scoring.window.map_or(0, |window| end.saturating_sub(window))..end].fill(0.0);
    }
    let mask = Tensor::from_vec(mask, (count, total), queries.device())?;

    // The queries that share a key-value head become the rows of one matrix.
    let grouped = (queries * f64::from(scoring.scale))?.reshape((kv_heads, (), size))?;
    let scores = capped(grouped.matmul(&keys.t()?)?, scoring.cap)?;
    let masked = scores.reshape(((), count, total))?.broadcast_add(&mask)?;
    let shares = candle_nn::ops::softmax_last_dim(&masked)?.reshape(scores.shape())?;
    shares.matmul(values)?.reshape(queries.shape())
}
