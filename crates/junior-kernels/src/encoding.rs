//! The ways that files store weights, each read as `code * scale + offset`.

use crate::vector::{round, step};

/// Floating-point numbers, or one of GGUF's block quantisations.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Encoding {
    F32,
    F16,
    Bf16,
    Q8_0,
    Q4_0,
    Q4_1,
    Q5_0,
    Q5_1,
    Q2K,
    Q3K,
    Q4K,
    Q5K,
    Q6K,
}

/// How a row is kept in memory: the bits of one code, and how many codes share a scale.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Packing {
    pub(crate) bits: usize,
    pub(crate) group: usize,
}

/// What turns one group's codes into weights.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Affine {
    pub(crate) scale: f32,
    pub(crate) offset: f32,
}

impl Affine {
    /// For codes whose value `zero` stands for a weight of 0.
    fn centred(scale: f32, zero: f32) -> Self {
        Self { scale, offset: -zero * scale }
    }
}

impl Encoding {
    /// The size of a row of `columns` weights; `None` unless that is a whole number of blocks.
    pub(crate) fn row_bytes(self, columns: usize) -> Option<usize> {
        let (weights, bytes) = self.block();
        columns.is_multiple_of(weights).then(|| (columns / weights).checked_mul(bytes))?
    }

    /// The numbers in `bytes`, unless this is a quantisation.
    pub(crate) fn floats(self, bytes: &[u8]) -> Option<Vec<f32>> {
        let pairs = bytes.as_chunks().0.iter();
        match self {
            Self::F32 => Some(bytes.as_chunks().0.iter().map(|&b| f32::from_le_bytes(b)).collect()),
            Self::F16 => Some(pairs.map(|pair| half(pair)).collect()),
            Self::Bf16 => Some(
                pairs.map(|&b| f32::from_bits(u32::from(u16::from_le_bytes(b)) << 16)).collect(),
            ),
            _ => None,
        }
    }

    /// How many bits of memory a weight in this encoding takes once it is loaded.
    pub fn loaded_bits(self) -> usize {
        let Packing { bits, group } = self.packing();
        bits + 32 / group
    }

    pub(crate) fn packing(self) -> Packing {
        let (bits, group) = match self {
            Self::F32 | Self::F16 | Self::Bf16 => (16, 32),
            Self::Q8_0 | Self::Q5_0 | Self::Q5_1 | Self::Q5K => (8, 32),
            Self::Q6K => (8, 16),
            Self::Q4_0 | Self::Q4_1 | Self::Q4K => (4, 32),
            Self::Q2K | Self::Q3K => (4, 16),
        };
        Packing { bits, group }
    }

    /// Reads one row. Floats become 16-bit codes, which is finer than the formats they come in.
    pub(crate) fn decode(self, row: &[u8], codes: &mut [u16], groups: &mut [Affine]) {
        if let Some(floats) = self.floats(row) {
            let runs = floats.as_chunks::<32>().0.iter().zip(codes.as_chunks_mut::<32>().0);
            for ((floats, codes), group) in runs.zip(groups) {
                *group = Affine::centred(step(floats.iter().copied()), 32768.0);
                let inverse = group.scale.recip();
                *codes = floats.map(|value| round(value * inverse).cast_unsigned() ^ 0x8000);
            }
            return;
        }
        let (weights, bytes) = self.block();
        let groups = groups.chunks_exact_mut(weights / self.packing().group);
        for ((block, codes), groups) in
            row.chunks_exact(bytes).zip(codes.chunks_exact_mut(weights)).zip(groups)
        {
            codes.fill(0);
            if weights == 32 {
                groups[0] = self.small_block(block, codes);
            } else {
                self.large_block(block, codes, groups);
            }
        }
    }

    /// The weights in a block, and its bytes.
    fn block(self) -> (usize, usize) {
        match self {
            Self::F32 => (1, 4),
            Self::F16 | Self::Bf16 => (1, 2),
            Self::Q8_0 => (32, 34),
            Self::Q4_0 => (32, 18),
            Self::Q4_1 => (32, 20),
            Self::Q5_0 => (32, 22),
            Self::Q5_1 => (32, 24),
            Self::Q2K => (256, 84),
            Self::Q3K => (256, 110),
            Self::Q4K => (256, 144),
            Self::Q5K => (256, 176),
            Self::Q6K => (256, 210),
        }
    }

    /// A scale, perhaps a minimum, perhaps every code's fifth bit, then the codes.
    fn small_block(self, block: &[u8], codes: &mut [u16]) -> Affine {
        let scale = half(block);
        if self == Self::Q8_0 {
            for (code, byte) in codes.iter_mut().zip(&block[2..]) {
                *code = u16::from(byte ^ 0x80);
            }
            return Affine::centred(scale, 128.0);
        }
        let (head, nibbles) = block.split_at(block.len() - 16);
        spread::<4, 16>(nibbles, codes, 0);
        if matches!(self, Self::Q5_0 | Self::Q5_1) {
            spread::<1, 1>(&head[head.len() - 4..], codes, 4);
        }
        match self {
            Self::Q4_0 => Affine::centred(scale, 8.0),
            Self::Q5_0 => Affine::centred(scale, 16.0),
            _ => Affine { scale, offset: half(&block[2..]) },
        }
    }

    /// A K-quantisation: each group has a small integer scale, under a float for the block.
    fn large_block(self, block: &[u8], codes: &mut [u16], groups: &mut [Affine]) {
        match self {
            Self::Q2K => {
                spread::<2, 32>(&block[16..80], codes, 0);
                let (scale, minimum) = (half(&block[80..]), half(&block[82..]));
                for (group, byte) in groups.iter_mut().zip(block) {
                    group.scale = scale * f32::from(byte & 15);
                    group.offset = -minimum * f32::from(byte >> 4);
                }
            }
            Self::Q3K => {
                spread::<1, 32>(&block[..32], codes, 2);
                spread::<2, 32>(&block[32..96], codes, 0);
                let mut scales = [0; 16];
                spread::<4, 8>(&block[96..104], &mut scales, 0);
                spread::<2, 4>(&block[104..108], &mut scales, 4);
                for (group, scale) in groups.iter_mut().zip(scales) {
                    *group = Affine::centred(half(&block[108..]) * (f32::from(scale) - 32.0), 4.0);
                }
            }
            Self::Q6K => {
                spread::<4, 64>(&block[..128], codes, 0);
                spread::<2, 32>(&block[128..192], codes, 4);
                let scale = half(&block[208..]);
                for (group, byte) in groups.iter_mut().zip(&block[192..]) {
                    *group = Affine::centred(scale * f32::from(byte.cast_signed()), 32.0);
                }
            }
            _ => {
                spread::<4, 32>(&block[block.len() - 128..], codes, 0);
                if self == Self::Q5K {
                    spread::<1, 32>(&block[16..48], codes, 4);
                }
                let (scale, minimum, six) = (half(block), half(&block[2..]), &block[4..16]);
                for (index, group) in groups.iter_mut().enumerate() {
                    // The last four groups keep their top two bits in the first four's bytes.
                    let (times, less) = if index < 4 {
                        (six[index] & 63, six[index + 4] & 63)
                    } else {
                        (
                            (six[index + 4] & 15) | (six[index - 4] >> 6 << 4),
                            (six[index + 4] >> 4) | (six[index] >> 6 << 4),
                        )
                    };
                    group.scale = scale * f32::from(times);
                    group.offset = -minimum * f32::from(less);
                }
            }
        }
    }
}

/// Puts fields of `BITS` bits into `codes`, at bit `at`. Each `RUN` bytes hold `RUN` codes in
/// their lowest field, the next `RUN` codes in the field above, and so on.
#[inline(always)]
fn spread<const BITS: usize, const RUN: usize>(bytes: &[u8], codes: &mut [u16], at: u32) {
    let runs = codes.as_chunks_mut::<RUN>().0.chunks_exact_mut(8 / BITS);
    for (bytes, runs) in bytes.as_chunks::<RUN>().0.iter().zip(runs) {
        for (field, run) in runs.iter_mut().enumerate() {
            for (code, &byte) in run.iter_mut().zip(bytes) {
                *code |= ((u16::from(byte) >> (field * BITS)) & ((1 << BITS) - 1)) << at;
            }
        }
    }
}

/// The half-precision number in the first two bytes.
#[inline(always)]
fn half(bytes: &[u8]) -> f32 {
    let bits = u32::from(u16::from_le_bytes([bytes[0], bytes[1]]));
    let magnitude = match bits & 0x7FFF {
        small @ ..0x400 => small.cast_signed() as f32 / 16_777_216.0,
        normal @ ..0x7C00 => f32::from_bits((normal << 13) + (112 << 23)),
        _ => f32::NAN,
    };
    f32::from_bits(magnitude.to_bits() | (bits >> 15 << 31))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_precision_is_read() {
        let bytes = [0x3C00, 0xC100, 0x0001, 0x7BFF, 0_u16].map(u16::to_le_bytes).concat();
        let expected = vec![1.0, -2.5, 2.0_f32.powi(-24), 65504.0, 0.0];
        assert_eq!(Encoding::F16.floats(&bytes), Some(expected));
        assert!(half(&[0, 0x7C]).is_nan());
    }

    #[test]
    fn a_row_is_whole_blocks() {
        assert_eq!(Encoding::Q4K.row_bytes(512), Some(288));
        assert_eq!(Encoding::Q4K.row_bytes(576), None);
        assert_eq!(Encoding::F32.row_bytes(usize::MAX), None);
    }
}
