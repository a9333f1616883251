//! The activation of a gated feed-forward network.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::vector::exp;

/// Replaces each gate `g` by `silu(g) * value`. The length is a multiple of 16.
pub fn silu_gate(gates: &mut [f32], values: &[f32]) {
    dispatch!(Level::new(), simd => silu_gate_with(simd, gates, values));
}

#[inline(always)]
fn silu_gate_with<S: Simd>(simd: S, gates: &mut [f32], values: &[f32]) {
    for (gates, values) in gates.as_chunks_mut().0.iter_mut().zip(values.as_chunks().0) {
        let open = f32x16::load_array_ref(simd, gates);
        (open / (exp(simd, -open) + 1.0) * f32x16::load_array_ref(simd, values)).store_array(gates);
    }
}
