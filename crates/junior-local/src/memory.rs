//! Whether a model fits in this machine's memory, and with how long a request.

use junior_base::{Failure, Result};
use sysinfo::{MemoryRefreshKind, RefreshKind, System};

use crate::architecture::Architecture;
use crate::human_size;

/// The memory that is left to the system and to the model's intermediate results.
const RESERVED_BYTES: u64 = 500_000_000;

/// A model is of no use with room for fewer tokens than this.
const FEWEST_TOKENS: usize = 4096;

/// The memory that a model takes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Footprint {
    pub(crate) weight_bytes: u64,
    pub(crate) bytes_per_token: u64,
    /// How many tokens the model can read.
    pub(crate) context: usize,
}

/// This machine's memory, or its container's if that is less. `None` where it cannot be told.
///
/// It is the total and not what is free, so that a review is planned alike in every run.
pub(crate) fn total_bytes() -> Option<u64> {
    let wanted = RefreshKind::nothing().with_memory(MemoryRefreshKind::nothing().with_ram());
    let system = System::new_with_specifics(wanted);
    let container = system.cgroup_limits().map_or(u64::MAX, |limits| limits.total_memory);
    Some(system.total_memory().min(container)).filter(|&bytes| bytes > 0)
}

impl Footprint {
    /// `file_bytes` is the size of the model's files. No encoding loads in less than half of that.
    pub(crate) fn of(model: &Architecture, file_bytes: u64) -> Self {
        Self {
            weight_bytes: model.loaded_bytes().max(file_bytes / 2),
            bytes_per_token: model.bytes_per_token(),
            context: model.positions.context,
        }
    }

    /// How many tokens the model called `name` can hold in `total` bytes of memory.
    pub(crate) fn context_within(self, total: Option<u64>, name: &str) -> Result<usize> {
        let Some(total) = total else { return Ok(self.context) };
        let fixed = self.weight_bytes.saturating_add(RESERVED_BYTES);
        let fewest = self.context.min(FEWEST_TOKENS) as u64;
        let needed = fixed.saturating_add(fewest * self.bytes_per_token);
        if needed > total {
            let (needed, total) = (human_size(needed), human_size(total));
            return Err(Failure::usage(format!(
                "the model `{name}` needs {needed} of memory, and this machine has {total}"
            ))
            .hint(
                "choose a smaller model with `--model`, or a smaller quantisation such as `Q4_K_M`",
            ));
        }
        let tokens = usize::try_from((total - fixed) / self.bytes_per_token).unwrap_or(usize::MAX);
        Ok(self.context.min(tokens))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn less_memory_shortens_the_context_and_then_refuses_the_model() {
        let model =
            Footprint { weight_bytes: 2_500_000_000, bytes_per_token: 300_000, context: 32_768 };
        let within = |gigabytes: u64| model.context_within(Some(gigabytes * 1_000_000_000), "m");
        assert_eq!((within(16), within(6)), (Ok(32_768), Ok(10_000)));
        let refusal = "the model `m` needs 4.2 GB of memory, and this machine has 4.0 GB";
        assert_eq!(within(4).unwrap_err().message, refusal);
        assert_eq!(model.context_within(None, "m"), Ok(32_768));
    }
}
