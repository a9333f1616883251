//! The operations that take most of a local model's time on a processor: multiplying by a matrix of
//! weights, attention, and the `silu` gate. The rest, and all the work on a GPU, is candle's.
//!
//! candle has these kernels too, but in a build that runs on any processor they are much slower.
//! `docs/performance.md` has the figures. This is a crate of its own so that a debug build
//! optimises it once and seldom rebuilds it.
//!
//! Weights in any [`Encoding`] are repacked on loading into one layout, [`Matrix`]. Two kernels
//! then serve them all: one for a single token and one for many. `fearless_simd` compiles each for
//! SSE, AVX2, AVX-512 and NEON, and picks one at run time.

// A kernel gets the vector instructions only if it is inlined into the function that enables them.
#![allow(clippy::inline_always)]

mod attention;
mod encoding;
mod gate;
mod matrix;
mod vector;
mod workers;

pub use attention::{AttentionCache, Scoring};
pub use encoding::Encoding;
pub use gate::silu_gate;
pub use matrix::Matrix;
pub use workers::Workers;
