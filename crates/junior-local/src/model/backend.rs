//! Which kernels multiply by a model's weights and compute its attention.

use std::sync::Arc;

use candle_core::quantized::GgmlDType;
use candle_core::{Device, Result, utils};
use junior_kernels::{Encoding, Workers};

/// Where a model runs.
#[derive(Clone)]
pub(crate) enum Backend {
    /// The processor, with junior's own kernels.
    Processor(Arc<Workers>),
    /// A GPU, with candle's kernels. Tests run these on the processor.
    Candle(Device),
}

impl Backend {
    /// The GPU that this build was made for, or else the processor.
    pub(crate) fn of_this_build() -> Result<Self> {
        Ok(if utils::cuda_is_available() {
            Self::Candle(Device::new_cuda(0)?)
        } else if utils::metal_is_available() {
            Self::Candle(Device::new_metal(0)?)
        } else {
            Self::Processor(Arc::new(Workers::start()?))
        })
    }

    pub(crate) fn device(&self) -> &Device {
        match self {
            Self::Processor(_) => &Device::Cpu,
            Self::Candle(device) => device,
        }
    }
}

/// The kernels' name for one of candle's encodings. `None` for the two that no model is stored in.
pub(crate) fn encoding(stored: GgmlDType) -> Option<Encoding> {
    Some(match stored {
        GgmlDType::F32 => Encoding::F32,
        GgmlDType::F16 => Encoding::F16,
        GgmlDType::BF16 => Encoding::Bf16,
        GgmlDType::Q4_0 => Encoding::Q4_0,
        GgmlDType::Q4_1 => Encoding::Q4_1,
        GgmlDType::Q5_0 => Encoding::Q5_0,
        GgmlDType::Q5_1 => Encoding::Q5_1,
        GgmlDType::Q8_0 => Encoding::Q8_0,
        GgmlDType::Q2K => Encoding::Q2K,
        GgmlDType::Q3K => Encoding::Q3K,
        GgmlDType::Q4K => Encoding::Q4K,
        GgmlDType::Q5K => Encoding::Q5K,
        GgmlDType::Q6K => Encoding::Q6K,
        GgmlDType::Q8_1 | GgmlDType::Q8K => return None,
    })
}
