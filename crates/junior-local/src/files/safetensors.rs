//! The header of a safetensors file, and the index of a model that has several.

use std::collections::{BTreeSet, HashMap};
use std::io::{self, ErrorKind, Read};

use candle_core::quantized::GgmlDType;
use candle_core::quantized::gguf_file::TensorInfo;
use safetensors::Dtype;
use safetensors::tensor::Metadata;
use serde::Deserialize;

use super::{MAX_HEADER_BYTES, parse_json};
use crate::load_error::ModelLoadError;

pub(crate) const SINGLE: &str = "model.safetensors";
pub(crate) const INDEX: &str = "model.safetensors.index.json";

/// The file's tensors of floats, described as GGUF describes its own, so that one loader reads both
/// formats. Offsets count from the start of the file.
pub(super) fn tensors(mut file: impl Read) -> io::Result<HashMap<String, TensorInfo>> {
    let mut length = [0; 8];
    file.read_exact(&mut length)?;
    let length = u64::from_le_bytes(length);
    if length > MAX_HEADER_BYTES {
        let why = "there is no safetensors header (a Git LFS pointer has none)";
        return Err(io::Error::new(ErrorKind::InvalidData, why));
    }
    let mut json = Vec::new();
    file.take(length).read_to_end(&mut json)?;
    let header: Metadata = serde_json::from_slice(&json)?;
    let tensors = header.tensors().into_iter().filter_map(|(name, tensor)| {
        let ggml_dtype = match tensor.dtype {
            Dtype::F32 => GgmlDType::F32,
            Dtype::F16 => GgmlDType::F16,
            Dtype::BF16 => GgmlDType::BF16,
            _ => return None,
        };
        let offset = (tensor.data_offsets.0 as u64).saturating_add(8 + length);
        Some((name, TensorInfo { ggml_dtype, shape: tensor.shape.clone().into(), offset }))
    });
    Ok(tensors.collect())
}

/// The files that an index names, which all lie beside it.
pub(crate) fn shards(index: &[u8]) -> Result<Vec<String>, ModelLoadError> {
    #[derive(Deserialize)]
    struct Index {
        weight_map: HashMap<String, String>,
    }

    let index: Index = parse_json(index, INDEX)?;
    let names: BTreeSet<String> = index.weight_map.into_values().collect();
    if names.iter().any(|name| name.contains(['/', '\\', ':'])) {
        return Err(ModelLoadError::Damaged(format!("`{INDEX}` names a file in another folder")));
    }
    Ok(names.into_iter().collect())
}
