//! The vector kernels that matrices and attention share.

use fearless_simd::prelude::*;
use fearless_simd::{f32x16, i16x16, i32x16};

/// How many rows of weights are worked on side by side.
pub(crate) const LANES: usize = 16;

/// How many inputs share one load of the weights. Six sums fill 12 of AVX2's 16 registers.
pub(crate) const TILE: usize = 6;

/// One column of sixteen rows, kept within a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(64))]
pub(crate) struct Column<T>(pub(crate) [T; LANES]);

/// Sixteen numbers that can be loaded as a vector of floats.
pub(crate) trait Load {
    fn load<S: Simd>(&self, simd: S) -> f32x16<S>;
}

impl Load for Column<f32> {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        f32x16::load_array_ref(simd, &self.0)
    }
}

impl Load for [i16; LANES] {
    #[inline(always)]
    fn load<S: Simd>(&self, simd: S) -> f32x16<S> {
        let (low, high) = i16x16::load_array_ref(simd, self).widen();
        low.combine(high).to_float()
    }
}

/// Up to [`TILE`] inputs that lie `stride` apart.
#[derive(Clone, Copy)]
pub(crate) struct Tile<'a> {
    pub(crate) values: &'a [f32],
    pub(crate) stride: usize,
    pub(crate) count: usize,
}

impl Tile<'_> {
    /// Gives `store` each input's index and its dot products with the sixteen rows of `columns`.
    #[inline(always)]
    pub(crate) fn dots<S: Simd>(
        self,
        simd: S,
        columns: &[impl Load],
        store: impl FnMut(usize, f32x16<S>),
    ) {
        match self.count {
            1 => self.dots_of::<S, 1>(simd, columns, store),
            2 => self.dots_of::<S, 2>(simd, columns, store),
            3 => self.dots_of::<S, 3>(simd, columns, store),
            4 => self.dots_of::<S, 4>(simd, columns, store),
            5 => self.dots_of::<S, 5>(simd, columns, store),
            _ => self.dots_of::<S, TILE>(simd, columns, store),
        }
    }

    #[inline(always)]
    #[expect(clippy::needless_range_loop, reason = "equal bounds let the checks be removed")]
    fn dots_of<S: Simd, const COUNT: usize>(
        self,
        simd: S,
        columns: &[impl Load],
        mut store: impl FnMut(usize, f32x16<S>),
    ) {
        let mut inputs: [&[f32]; COUNT] = [&[]; COUNT];
        for input in 0..COUNT {
            inputs[input] = &self.values[input * self.stride..][..columns.len()];
        }
        let mut sums = [f32x16::splat(simd, 0.0); COUNT];
        for column in 0..columns.len() {
            let weights = columns[column].load(simd);
            for input in 0..COUNT {
                sums[input] = weights.mul_add(inputs[input][column], sums[input]);
            }
        }
        for input in 0..COUNT {
            store(input, sums[input]);
        }
    }
}

/// `e^x` to within a few parts in ten million, for `x` clamped to where `f32` stays normal.
#[inline(always)]
pub(crate) fn exp<S: Simd>(simd: S, x: f32x16<S>) -> f32x16<S> {
    let x = x.max(-60.0).min(60.0);
    let twos = (x * std::f32::consts::LOG2_E).round_ties_even();
    let rest = twos.mul_add(-std::f32::consts::LN_2, x);
    let mut series = f32x16::splat(simd, 1.0 / 720.0);
    for term in [1.0 / 120.0, 1.0 / 24.0, 1.0 / 6.0, 0.5, 1.0, 1.0] {
        series = series.mul_add(rest, term);
    }
    series * ((twos.to_int::<i32x16<S>>() + 127) << 23).bitcast::<f32x16<S>>()
}

/// The unit in which the largest of `values` is `i16::MAX`. It is not finite if a value is not.
#[inline(always)]
pub(crate) fn step(values: impl Iterator<Item = f32>) -> f32 {
    // Comparing bits keeps a NaN as the largest value. `f32::max` would drop it.
    let largest = values.map(|value| value.abs().to_bits()).max().unwrap_or(0);
    f32::from_bits(largest.max(1e-30_f32.to_bits())) / f32::from(i16::MAX)
}

/// Rounds a number that is within an `i16`'s range, in a way that vectorises on any processor.
#[inline(always)]
#[expect(clippy::cast_possible_truncation, reason = "the low bits of the sum are the integer")]
pub(crate) fn round(value: f32) -> i16 {
    (value + 12_582_912.0).to_bits() as i16
}

#[cfg(test)]
mod tests {
    use fearless_simd::{Level, dispatch};

    use super::*;

    #[test]
    fn the_exponential_is_close() {
        for x in (-400..400_i16).map(|x| f32::from(x) / 7.0) {
            let got = dispatch!(Level::new(), simd => exp(simd, f32x16::splat(simd, x)).to_array());
            assert!((got[0] / x.exp() - 1.0).abs() < 1e-5, "{x}: {got:?}");
        }
    }

    #[test]
    fn rounding_covers_the_range() {
        assert_eq!([-32767.0, -1.6, -0.4, 2.6, 32767.2].map(round), [-32767, -2, 0, 3, 32767]);
        assert!(step([1.0, f32::NAN, 2.0].into_iter()).is_nan());
    }
}
