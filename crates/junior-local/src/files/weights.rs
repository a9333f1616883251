//! Finds each weight under its format's name, checks its shape, and loads it.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use candle_core::Tensor;
use candle_core::quantized::gguf_file::TensorInfo;
use candle_core::quantized::{QMatMul, QTensor};
use candle_nn::Activation;
use junior_base::Cancel;

use super::{gguf, header, safetensors};
use crate::architecture::Architecture;
use crate::load_error::ModelLoadError;
use crate::model::{
    self, Attention, Backend, FeedForward, Layer, Linear, Matrix, Network, Norm, Transformer,
    Weights,
};

type Result<T> = std::result::Result<T, ModelLoadError>;

/// The format of a model's files. It is also an index into [`Names`].
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Format {
    Safetensors,
    Gguf,
}

/// A weight's name in safetensors, and its name in GGUF.
type Names<'a> = [&'a str; 2];

/// The files that hold one model's weights, with an index of their tensors.
pub(super) struct WeightFiles<'a> {
    format: Format,
    model: &'a Architecture,
    /// Each tensor's file, and its place from the start of that file.
    tensors: HashMap<String, (PathBuf, TensorInfo)>,
    backend: Backend,
    cancel: &'a Cancel,
}

impl<'a> WeightFiles<'a> {
    pub(super) fn open(
        format: Format,
        paths: Vec<PathBuf>,
        model: &'a Architecture,
        backend: Backend,
        cancel: &'a Cancel,
    ) -> Result<Self> {
        let mut tensors = HashMap::new();
        for path in paths {
            let (listed, start) = if format == Format::Gguf {
                let content = header(&path)?.0;
                (content.tensor_infos, content.tensor_data_offset)
            } else {
                let listed = File::open(&path).and_then(safetensors::tensors);
                (listed.map_err(|cause| ModelLoadError::reading(&path, cause))?, 0)
            };
            for (name, mut tensor) in listed {
                tensor.offset = tensor.offset.saturating_add(start);
                // A model that also reads images has its language model's weights under this name.
                tensors.insert(name.replacen("language_model.", "", 1), (path.clone(), tensor));
            }
        }
        Ok(Self { format, model, tensors, backend, cancel })
    }

    pub(super) fn load(self) -> Result<Transformer> {
        let shape = self.model.shape;
        let table = |names| self.matrix(self.name(names), [shape.vocabulary, shape.hidden]);
        let output = ["lm_head.weight", "output.weight"];
        // A GGUF file says that the output is tied only by lacking it, and may be one of several.
        let is_tied = match self.format {
            Format::Safetensors => self.model.is_tied,
            Format::Gguf => !self.tensors.contains_key(self.name(output)),
        };
        let weights = Weights {
            embedding: table(["model.embed_tokens.weight", "token_embd.weight"])?,
            layers: (0..shape.layers).map(|index| self.layer(index)).collect::<Result<_>>()?,
            norm: self.norm(self.name(["model.norm", "output_norm"]), shape.hidden)?,
            output: (!is_tied).then(|| table(output)).transpose()?,
        };
        // GGUF stores Llama 3's scaling of positions as a divisor for each frequency.
        let mut model = self.model.clone();
        if let Some(divisors) = self.optional_vector("rope_freqs.weight", shape.head_size / 2)? {
            let pairs = model.positions.frequencies.iter_mut().zip(divisors.to_vec1::<f32>()?);
            pairs.for_each(|(frequency, divisor)| *frequency /= divisor);
        }
        Ok(Transformer::new(model, weights, self.backend))
    }

    fn layer(&self, index: usize) -> Result<Layer> {
        let Architecture { family, shape, .. } = *self.model;
        let (hidden, head) = (shape.hidden, shape.head_size);
        let (queries, keys) = (shape.heads * head, shape.kv_heads * head);
        let norm = |names, size| self.norm(&self.in_layer(index, names), size);
        let linear = |names, shape| self.linear(&self.in_layer(index, names), shape);
        let two_norms = |first, second, size| Result::Ok([norm(first, size)?, norm(second, size)?]);
        let head_norms = || {
            two_norms(
                ["self_attn.q_norm", "attn_q_norm"],
                ["self_attn.k_norm", "attn_k_norm"],
                head,
            )
        };
        let output_norms = || {
            let after_attention = ["post_attention_layernorm", "post_attention_norm"];
            two_norms(after_attention, ["post_feedforward_layernorm", "post_ffw_norm"], hidden)
        };
        let before_feed_forward = if family.has_output_norms() {
            "pre_feedforward_layernorm"
        } else {
            "post_attention_layernorm"
        };
        Ok(Layer {
            attention_norm: norm(["input_layernorm", "attn_norm"], hidden)?,
            attention: Attention {
                query: linear(["self_attn.q_proj", "attn_q"], [queries, hidden])?,
                key: linear(["self_attn.k_proj", "attn_k"], [keys, hidden])?,
                value: linear(["self_attn.v_proj", "attn_v"], [keys, hidden])?,
                output: linear(["self_attn.o_proj", "attn_output"], [hidden, queries])?,
                head_norms: family.has_head_norms().then(head_norms).transpose()?,
                window: self.model.positions.windows[index],
            },
            feed_forward_norm: norm([before_feed_forward, "ffn_norm"], hidden)?,
            feed_forward: self.feed_forward(index)?,
            output_norms: family.has_output_norms().then(output_norms).transpose()?,
        })
    }

    fn feed_forward(&self, layer: usize) -> Result<FeedForward> {
        let router = self.in_layer(layer, ["mlp.gate", "ffn_gate_inp"]);
        // A mixture of experts may have some ordinary layers, which have no router.
        let has_router = self.tensors.contains_key(&format!("{router}.weight"));
        let Some(experts) = self.model.experts.filter(|_| has_router) else {
            let network = self.network(self.model.shape.feed_forward, |part, shape| {
                let names = [&*format!("mlp.{part}_proj"), &*format!("ffn_{part}")];
                self.linear(&self.in_layer(layer, names), shape)
            });
            return Ok(FeedForward::Dense(Box::new(network?)));
        };
        let networks = (0..experts.count).map(|expert| {
            self.network(experts.width, |part, shape| {
                let own = format!("mlp.experts.{expert}.{part}_proj");
                let name = self.in_layer(layer, [&own, &format!("ffn_{part}_exps")]);
                match self.format {
                    Format::Safetensors => self.linear(&name, shape),
                    Format::Gguf => self.stacked(&name, (expert, experts.count), shape),
                }
            })
        });
        let networks = networks.collect::<Result<_>>()?;
        let router = self.linear(&router, [experts.count, self.model.shape.hidden])?;
        Ok(FeedForward::Mixture { router, networks, experts })
    }

    /// `load` is given the name of each of the network's three parts, and its shape.
    fn network(
        &self,
        width: usize,
        load: impl Fn(&str, [usize; 2]) -> Result<Linear>,
    ) -> Result<Network> {
        let (hidden, is_gemma) = (self.model.shape.hidden, self.model.family.is_gemma());
        Ok(Network {
            gate: load("gate", [width, hidden])?,
            up: load("up", [width, hidden])?,
            down: load("down", [hidden, width])?,
            activation: if is_gemma { Activation::GeluPytorchTanh } else { Activation::Silu },
        })
    }

    fn name<'n>(&self, names: Names<'n>) -> &'n str {
        names[self.format as usize]
    }

    fn in_layer(&self, index: usize, names: Names<'_>) -> String {
        format!("{}.{index}.{}", self.name(["model.layers", "blk"]), self.name(names))
    }

    fn linear(&self, stem: &str, shape: [usize; 2]) -> Result<Linear> {
        Ok(Linear {
            matrix: self.matrix(&format!("{stem}.weight"), shape)?,
            bias: self.optional_vector(&format!("{stem}.bias"), shape[0])?,
        })
    }

    /// One expert's matrix, out of the tensor in which GGUF stacks those of all `count` experts.
    fn stacked(
        &self,
        stem: &str,
        (expert, count): (usize, usize),
        [rows, columns]: [usize; 2],
    ) -> Result<Linear> {
        let name = format!("{stem}.weight");
        let (path, all) = self.find(&name, &[count, rows, columns])?;
        let bytes = rows * columns / all.ggml_dtype.block_size() * all.ggml_dtype.type_size();
        let offset = all.offset.saturating_add((expert * bytes) as u64);
        let one = TensorInfo { ggml_dtype: all.ggml_dtype, shape: (rows, columns).into(), offset };
        Ok(Linear { matrix: self.read_matrix(&name, path, &one)?, bias: None })
    }

    fn matrix(&self, name: &str, shape: [usize; 2]) -> Result<Matrix> {
        let (path, tensor) = self.find(name, &shape)?;
        self.read_matrix(name, path, tensor)
    }

    fn read_matrix(&self, name: &str, path: &Path, tensor: &TensorInfo) -> Result<Matrix> {
        let Backend::Processor(workers) = &self.backend else {
            return Ok(Matrix::Candle(QMatMul::from_qtensor(self.read(path, tensor)?)?));
        };
        let encoding = model::encoding(tensor.ggml_dtype).ok_or_else(|| {
            ModelLoadError::Unsupported(format!("`{name}` is stored as {:?}", tensor.ggml_dtype))
        })?;
        let (mut file, shape) = (self.open_file(path)?, tensor.shape.dims2()?);
        let mut read = || {
            file.seek(SeekFrom::Start(tensor.offset.min(file.metadata()?.len())))?;
            junior_kernels::Matrix::read(&mut file, encoding, shape, workers)
        };
        let weights = read().map_err(|cause| ModelLoadError::reading(path, cause))?;
        Ok(Matrix::Processor(weights, workers.clone()))
    }

    fn norm(&self, stem: &str, size: usize) -> Result<Norm> {
        let mut weights = self.vector(&format!("{stem}.weight"), size)?;
        // Gemma stores each of these weights less one. Conversion to GGUF has added it back.
        if self.model.family.is_gemma() && self.format == Format::Safetensors {
            weights = (weights + 1.0)?;
        }
        Ok(Norm { weights, epsilon: self.model.norm_epsilon })
    }

    fn optional_vector(&self, name: &str, size: usize) -> Result<Option<Tensor>> {
        self.tensors.contains_key(name).then(|| self.vector(name, size)).transpose()
    }

    fn vector(&self, name: &str, size: usize) -> Result<Tensor> {
        let (path, tensor) = self.find(name, &[size])?;
        Ok(self.read(path, tensor)?.dequantize(self.backend.device())?)
    }

    fn find(&self, name: &str, shape: &[usize]) -> Result<(&Path, &TensorInfo)> {
        let damaged = |why: String| Err(ModelLoadError::Damaged(why));
        let Some((path, tensor)) = self.tensors.get(name) else {
            return damaged(format!("it has no tensor `{name}`"));
        };
        let found = tensor.shape.dims();
        if found != shape {
            return damaged(format!("`{name}` has the shape {found:?}, not {shape:?}"));
        } else if !shape[shape.len() - 1].is_multiple_of(tensor.ggml_dtype.block_size()) {
            return damaged(format!("the rows of `{name}` are not whole blocks"));
        }
        Ok((path, tensor))
    }

    /// Every tensor opens its file anew, so this is also where loading can be cancelled.
    fn open_file(&self, path: &Path) -> Result<File> {
        if self.cancel.is_cancelled() {
            return Err(ModelLoadError::Cancelled);
        }
        File::open(path).map_err(|cause| ModelLoadError::reading(path, cause))
    }

    fn read(&self, path: &Path, tensor: &TensorInfo) -> Result<QTensor> {
        let mut file = self.open_file(path)?;
        tensor.read(&mut file, 0, self.backend.device()).map_err(|cause| match cause {
            _ if gguf::is_cut_short(&cause) => {
                ModelLoadError::reading(path, io::ErrorKind::UnexpectedEof.into())
            }
            candle_core::Error::Io(cause) => ModelLoadError::reading(path, cause),
            cause => cause.into(),
        })
    }
}
