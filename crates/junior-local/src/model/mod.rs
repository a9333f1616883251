//! The decoder that every supported family shares, built from candle's tensors.
//!
//! `candle-transformers` has a model for each family, but they fall short here: its GGUF Llama and
//! Mistral stop at 4,096 tokens, its GGUF mixture of experts runs only on CUDA, and none reads a
//! split GGUF file or can keep the start of an earlier prompt.

mod attention;
mod backend;
mod cache;
mod feed_forward;
mod matrix;

use candle_core::{Result, Tensor};
use rayon::prelude::*;

use crate::architecture::Architecture;
pub(crate) use attention::Attention;
use attention::Batch;
pub(crate) use backend::{Backend, encoding};
use cache::KeyValueCache;
pub(crate) use feed_forward::{FeedForward, Network};
pub(crate) use matrix::{Linear, Matrix};

/// A model's weights.
pub(crate) struct Weights {
    pub(crate) embedding: Matrix,
    pub(crate) layers: Vec<Layer>,
    pub(crate) norm: Norm,
    /// `None` where the embedding matrix also gives the logits.
    pub(crate) output: Option<Matrix>,
}

/// One layer: attention and then a feed-forward network, each with a norm before it.
pub(crate) struct Layer {
    pub(crate) attention_norm: Norm,
    pub(crate) attention: Attention,
    pub(crate) feed_forward_norm: Norm,
    pub(crate) feed_forward: FeedForward,
    /// Gemma's norms for the outputs of attention and of the feed-forward network.
    pub(crate) output_norms: Option<[Norm; 2]>,
}

/// A root-mean-square norm over the last dimension.
pub(crate) struct Norm {
    pub(crate) weights: Tensor,
    pub(crate) epsilon: f32,
}

impl Norm {
    fn apply(&self, input: &Tensor) -> Result<Tensor> {
        candle_nn::ops::rms_norm(input, &self.weights, self.epsilon)
    }
}

/// A loaded model, and the tokens that it has read so far.
pub struct Transformer {
    architecture: Architecture,
    weights: Weights,
    backend: Backend,
    tokens: Vec<u32>,
    /// One for each layer.
    caches: Vec<KeyValueCache>,
}

impl Transformer {
    /// How many tokens to give [`Self::read`] at a time, for the best speed.
    pub const BATCH: usize = 192;

    pub(crate) fn new(architecture: Architecture, weights: Weights, backend: Backend) -> Self {
        let cache =
            |layer: &Layer| KeyValueCache::new(&architecture, layer.attention.window, &backend);
        let caches = weights.layers.iter().map(cache).collect();
        Self { architecture, weights, backend, tokens: Vec::new(), caches }
    }

    pub fn tokens(&self) -> &[u32] {
        &self.tokens
    }

    /// Forgets all but the first `count` tokens.
    pub fn rewind(&mut self, count: usize) {
        self.tokens.truncate(count);
    }

    /// Reads one or more tokens, and returns the logits of the next one. It asks `proceed` before
    /// each layer. If that declines, it returns `None` and the tokens count as unread.
    pub fn read(
        &mut self,
        tokens: &[u32],
        proceed: &(dyn Fn() -> bool + Sync),
    ) -> Result<Option<Vec<f32>>> {
        let Self { architecture: model, weights, backend, caches, .. } = self;
        let first = self.tokens.len();
        let mut work = || {
            let batch = Batch::new(model, first..first + tokens.len(), backend.device())?;
            let mut state = weights.embedding.rows(tokens)?;
            if model.family.is_gemma() {
                state = (state * (model.shape.hidden as f64).sqrt())?;
            }
            for (layer, cache) in weights.layers.iter().zip(&mut *caches) {
                if !proceed() {
                    return Ok(None);
                }
                state = layer.apply(&state, &batch, cache)?;
            }
            let last = weights.norm.apply(&state.narrow(0, tokens.len() - 1, 1)?)?;
            let logits = weights.output.as_ref().unwrap_or(&weights.embedding).multiply(&last)?;
            capped(logits, model.logit_cap)?.flatten_all()?.to_vec1().map(Some)
        };
        let logits = match &*backend {
            Backend::Processor(workers) => workers.enter(work),
            Backend::Candle(_) => work(),
        }?;
        if logits.is_some() {
            self.tokens.extend_from_slice(tokens);
        }
        Ok(logits)
    }
}

impl Layer {
    fn apply(
        &self,
        state: &Tensor,
        batch: &Batch<'_>,
        cache: &mut KeyValueCache,
    ) -> Result<Tensor> {
        let finish = |output: Tensor, step: usize| match &self.output_norms {
            Some(norms) => norms[step].apply(&output),
            None => Ok(output),
        };
        let attended = self.attention.apply(&self.attention_norm.apply(state)?, batch, cache)?;
        let state = pairwise(state, &finish(attended, 0)?, Tensor::add)?;
        let fed = self.feed_forward.apply(&self.feed_forward_norm.apply(&state)?)?;
        pairwise(&state, &finish(fed, 1)?, Tensor::add)
    }
}

/// Combines two tensors element by element, after broadcasting `right` to `left`'s shape.
///
/// On the processor it works on a few rows at a time. candle would give a larger tensor to threads
/// of its own, which then spin and take the cores from the matrix products.
fn pairwise(
    left: &Tensor,
    right: &Tensor,
    combine: impl Fn(&Tensor, &Tensor) -> Result<Tensor> + Sync,
) -> Result<Tensor> {
    const MAX_ELEMENTS: usize = (1 << 16) - 1;
    let ((rows, columns), right) = (left.dims2()?, right.broadcast_as(left.shape())?);
    let step = (MAX_ELEMENTS / columns).max(1);
    if rows <= step || !left.device().is_cpu() {
        return combine(left, &right);
    }
    let parts = (0..rows).into_par_iter().step_by(step).map(|first| {
        let count = step.min(rows - first);
        combine(&left.narrow(0, first, count)?, &right.narrow(0, first, count)?)
    });
    Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 0)
}

/// Squeezes values smoothly to between `-cap` and `cap`.
fn capped(values: Tensor, cap: Option<f32>) -> Result<Tensor> {
    match cap.map(f64::from) {
        Some(cap) => (values / cap)?.tanh()? * cap,
        None => Ok(values),
    }
}
