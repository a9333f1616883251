//! The feed-forward half of a layer: one network, or a mixture of experts.

use candle_core::{Device, Result, Tensor};
use candle_nn::Activation;
use junior_kernels::Workers;

use super::{Linear, Matrix, pairwise};
use crate::architecture::Experts;

/// What a layer does to each token after attention.
pub(crate) enum FeedForward {
    Dense(Box<Network>),
    /// `router` scores the `networks` for each token, and the token goes to the best few.
    Mixture {
        router: Linear,
        networks: Vec<Network>,
        experts: Experts,
    },
}

/// A gated network with one hidden layer.
pub(crate) struct Network {
    pub(crate) gate: Linear,
    pub(crate) up: Linear,
    pub(crate) down: Linear,
    pub(crate) activation: Activation,
}

impl Network {
    fn apply(&self, input: &Tensor) -> Result<Tensor> {
        // Staying with plain floats saves several copies of the layer's widest values.
        if let (Activation::Silu, Some([gate, up, down])) = (self.activation, self.plain_matrices())
        {
            let floats = input.flatten_all()?.to_vec1()?;
            let mut gates = gate.0.multiply(&floats, gate.1);
            junior_kernels::silu_gate(&mut gates, &up.0.multiply(&floats, up.1));
            return Tensor::from_vec(down.0.multiply(&gates, down.1), input.shape(), &Device::Cpu);
        }
        let (gate, up) = (self.gate.apply(input)?, self.up.apply(input)?);
        self.down.apply(&pairwise(&gate, &up, |gate, up| gate.apply(&self.activation)? * up)?)
    }

    /// The three matrices with their threads, if they are on the processor and have no bias.
    fn plain_matrices(&self) -> Option<[(&junior_kernels::Matrix, &Workers); 3]> {
        let [gate, up, down] = [&self.gate, &self.up, &self.down].map(|linear| match linear {
            Linear { matrix: Matrix::Processor(weights, workers), bias: None } => {
                Some((weights, &**workers))
            }
            _ => None,
        });
        Some([gate?, up?, down?])
    }
}

impl FeedForward {
    /// Takes and returns `[token, hidden]`.
    pub(super) fn apply(&self, input: &Tensor) -> Result<Tensor> {
        match self {
            Self::Dense(network) => network.apply(input),
            Self::Mixture { router, networks, experts } => {
                let shares = candle_nn::ops::softmax_last_dim(&router.apply(input)?)?;
                let (mut all_tokens, mut outputs) = (Vec::new(), Vec::new());
                for (network, routed) in networks.iter().zip(route(&shares.to_vec2()?, *experts)) {
                    if routed.is_empty() {
                        continue;
                    }
                    let (tokens, shares): (Vec<u32>, Vec<f32>) = routed.into_iter().unzip();
                    let inputs = input.index_select(&Tensor::new(&*tokens, input.device())?, 0)?;
                    let shares = Tensor::new(shares, input.device())?.unsqueeze(1)?;
                    outputs.push(pairwise(&network.apply(&inputs)?, &shares, Tensor::mul)?);
                    all_tokens.extend(tokens);
                }
                let tokens = Tensor::new(all_tokens, input.device())?;
                input.zeros_like()?.index_add(&tokens, &Tensor::cat(&outputs, 0)?, 0)
            }
        }
    }
}

/// For each expert, the tokens that go to it and its share in each one's output.
fn route(shares: &[Vec<f32>], experts: Experts) -> Vec<Vec<(u32, f32)>> {
    let mut routed = vec![Vec::new(); experts.count];
    for (token, shares) in (0..).zip(shares) {
        let mut best: Vec<_> = shares.iter().copied().enumerate().collect();
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        best.truncate(experts.used);
        let total = if experts.is_normalised { best.iter().map(|it| it.1).sum() } else { 1.0 };
        for (expert, share) in best {
            routed[expert].push((token, share / total));
        }
    }
    routed
}
