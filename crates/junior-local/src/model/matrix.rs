//! Multiplying by a matrix of weights.

use std::sync::Arc;

use candle_core::quantized::QMatMul;
use candle_core::{Device, Result, Tensor};
use junior_kernels::Workers;

use super::pairwise;

/// A matrix with an optional bias.
pub(crate) struct Linear {
    pub(crate) matrix: Matrix,
    pub(crate) bias: Option<Tensor>,
}

impl Linear {
    pub(super) fn apply(&self, input: &Tensor) -> Result<Tensor> {
        let output = self.matrix.multiply(input)?;
        self.bias.as_ref().map_or(Ok(output.clone()), |bias| pairwise(&output, bias, Tensor::add))
    }
}

/// A matrix of weights, in the form that its [`super::Backend`] needs.
pub(crate) enum Matrix {
    Processor(junior_kernels::Matrix, Arc<Workers>),
    Candle(QMatMul),
}

impl Matrix {
    /// The rows with these numbers, as floats.
    pub(super) fn rows(&self, numbers: &[u32]) -> Result<Tensor> {
        match self {
            Self::Processor(weights, _) => {
                let floats = numbers.iter().flat_map(|&number| weights.row(number as usize));
                Tensor::from_vec(floats.collect(), (numbers.len(), ()), &Device::Cpu)
            }
            Self::Candle(weights) => weights.embedding(&Tensor::new(numbers, &Device::Cpu)?),
        }
    }

    /// Takes `[token, column]` and returns `[token, row]`.
    pub(super) fn multiply(&self, input: &Tensor) -> Result<Tensor> {
        match self {
            Self::Processor(weights, workers) => {
                let output = weights.multiply(&input.flatten_all()?.to_vec1()?, workers);
                Tensor::from_vec(output, (input.dim(0)?, ()), &Device::Cpu)
            }
            Self::Candle(weights) => input.apply(weights),
        }
    }
}
