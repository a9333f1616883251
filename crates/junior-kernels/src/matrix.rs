//! Weights in the one layout that the kernels read, and multiplying by them.
//!
//! Sixteen rows make a panel, one row to a vector lane, so no sum ever crosses lanes. For each
//! group of columns a panel has one word per row that holds the group's scale and offset, as
//! 16-bit multiples of the row's units, and then the words that hold the codes.

use std::io::{self, Read};
use std::sync::atomic::{AtomicBool, Ordering};

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16, i32x16, u32x16};
use parking_lot::Mutex;

use crate::encoding::{Affine, Packing};
use crate::vector::{Column, LANES, TILE, Tile, round, step};
use crate::{Encoding, Workers};

/// How many columns are turned into floats at a time, so that they stay in the core's own cache.
const SPAN: usize = 512;

/// Calls a function whose last two generic arguments are the packing.
macro_rules! packed {
    ($packing:expr, $function:ident $(::<$first:ty>)?($($argument:expr),*)) => {
        match ($packing.bits, $packing.group) {
            (4, 16) => $function::<$($first,)? 4, 16>($($argument),*),
            (4, _) => $function::<$($first,)? 4, 32>($($argument),*),
            (8, 16) => $function::<$($first,)? 8, 16>($($argument),*),
            (8, _) => $function::<$($first,)? 8, 32>($($argument),*),
            _ => $function::<$($first,)? 16, 32>($($argument),*),
        }
    };
}

/// A matrix of weights, packed for the kernels.
pub struct Matrix {
    rows: usize,
    columns: usize,
    packing: Packing,
    panels: Vec<Panel>,
}

/// Sixteen rows of a matrix.
#[derive(Clone, Default)]
struct Panel {
    scale_units: [f32; LANES],
    offset_units: [f32; LANES],
    words: Vec<Column<u32>>,
}

impl Matrix {
    /// Reads `rows` rows. `columns` is a multiple of 32 and of the encoding's block.
    pub fn read(
        source: &mut (dyn Read + Send),
        encoding: Encoding,
        (rows, columns): (usize, usize),
        workers: &Workers,
    ) -> io::Result<Self> {
        let invalid = |why: &str| io::Error::new(io::ErrorKind::InvalidData, why);
        let row_bytes = encoding.row_bytes(columns).filter(|_| columns > 0 && columns % 32 == 0);
        let row_bytes = row_bytes.ok_or_else(|| invalid("its rows are not whole blocks"))?;
        let packing = encoding.packing();
        let mut panels = vec![Panel::default(); rows.div_ceil(LANES)];
        let mut outcome = Ok(());
        let finite = AtomicBool::new(true);
        let tasks = panels.iter_mut().enumerate().map_while(|(index, panel)| {
            let mut bytes = vec![0; LANES.min(rows - index * LANES) * row_bytes];
            source.read_exact(&mut bytes).map_err(|cause| outcome = Err(cause)).ok()?;
            Some((panel, bytes))
        });
        workers.share(tasks, |(panel, bytes), (codes, groups): &mut (Vec<u16>, Vec<Affine>)| {
            codes.resize(columns, 0);
            groups.resize(columns / packing.group, Affine::default());
            panel.words = vec![Column::default(); groups.len() + columns * packing.bits / 32];
            for (lane, row) in bytes.chunks_exact(row_bytes).enumerate() {
                encoding.decode(row, codes, groups);
                packed!(packing, pack(panel, lane, codes, groups));
            }
            if !panel.scale_units.iter().chain(&panel.offset_units).all(|unit| unit.is_finite()) {
                finite.store(false, Ordering::Relaxed);
            }
        });
        outcome?;
        if !finite.into_inner() {
            return Err(invalid("it holds values that are not numbers"));
        }
        Ok(Self { rows, columns, packing, panels })
    }

    /// One row, as floats.
    pub fn row(&self, row: usize) -> impl Iterator<Item = f32> {
        let mut floats = vec![Column::default(); self.columns];
        self.expand(&self.panels[row / LANES], 0, &mut floats);
        floats.into_iter().map(move |column| column.0[row % LANES])
    }

    /// Each input's dot product with every row. Inputs lie end to end, and so do the results.
    pub fn multiply(&self, inputs: &[f32], workers: &Workers) -> Vec<f32> {
        if inputs.len() == self.columns {
            self.multiply_one(inputs, workers)
        } else {
            self.multiply_many(inputs, workers)
        }
    }

    fn multiply_one(&self, input: &[f32], workers: &Workers) -> Vec<f32> {
        let (scaled, totals) = packed!(self.packing, prepare(input));
        let mut output = vec![[0.0; LANES]; self.panels.len()];
        let each = self.panels.len().div_ceil(workers.count() * 8);
        workers.share(
            self.panels.chunks(each).zip(output.chunks_mut(each)),
            |task, (): &mut ()| {
                for (panel, sums) in task.0.iter().zip(task.1) {
                    *sums = dispatch!(Level::new(), simd => {
                        packed!(self.packing, dot::<_>(simd, panel, &scaled, &totals))
                    });
                }
            },
        );
        let mut output = output.into_flattened();
        output.truncate(self.rows);
        output
    }

    fn multiply_many(&self, inputs: &[f32], workers: &Workers) -> Vec<f32> {
        let count = inputs.len() / self.columns;
        let output = Mutex::new(vec![0.0; count * self.rows]);
        // The panels of one task share each fetch of the inputs.
        let each = (self.panels.len() / (workers.count() * 8)).clamp(1, 4);
        let tasks = self.panels.chunks(each).enumerate();
        workers.share(tasks, |(task, panels), (floats, sums): &mut (Vec<_>, Vec<_>)| {
            sums.clear();
            sums.resize(count * panels.len(), [0.0; LANES]);
            for start in (0..self.columns).step_by(SPAN) {
                let span = SPAN.min(self.columns - start);
                floats.resize(panels.len() * span, Column::default());
                for (panel, floats) in panels.iter().zip(floats.chunks_exact_mut(span)) {
                    self.expand(panel, start, floats);
                }
                dispatch!(Level::new(), simd => {
                    accumulate(simd, floats, span, &inputs[start..], self.columns, sums);
                });
            }
            let first = task * each * LANES;
            let width = (panels.len() * LANES).min(self.rows - first);
            let mut output = output.lock();
            for (row, sums) in output.chunks_mut(self.rows).zip(sums.chunks(panels.len())) {
                row[first..][..width].copy_from_slice(&sums.as_flattened()[..width]);
            }
        });
        output.into_inner()
    }

    fn expand(&self, panel: &Panel, start: usize, floats: &mut [Column<f32>]) {
        dispatch!(Level::new(), simd => {
            packed!(self.packing, expand::<_>(simd, panel, start, floats));
        });
    }
}

fn pack<const BITS: usize, const GROUP: usize>(
    panel: &mut Panel,
    lane: usize,
    codes: &[u16],
    groups: &[Affine],
) {
    let scale_unit = step(groups.iter().map(|group| group.scale));
    let offset_unit = step(groups.iter().map(|group| group.offset));
    (panel.scale_units[lane], panel.offset_units[lane]) = (scale_unit, offset_unit);
    let sixteen = |value| u32::from(round(value).cast_unsigned());
    let words = panel.words.chunks_exact_mut(1 + GROUP * BITS / 32);
    for ((words, codes), group) in words.zip(codes.as_chunks::<GROUP>().0).zip(groups) {
        words[0].0[lane] =
            sixteen(group.scale / scale_unit) << 16 | sixteen(group.offset / offset_unit);
        for (word, codes) in words[1..].iter_mut().zip(codes.chunks_exact(32 / BITS)) {
            word.0[lane] = codes.iter().rfold(0, |word, &code| word << BITS | u32::from(code));
        }
    }
}

/// A group's scale and offset, in the row's units.
#[inline(always)]
fn header<S: Simd>(simd: S, word: &Column<u32>) -> (f32x16<S>, f32x16<S>) {
    let word: i32x16<S> = u32x16::load_array_ref(simd, &word.0).bitcast();
    ((word >> 16).to_float(), ((word << 16) >> 16).to_float())
}

/// The code at index `field` of each word, masked but not shifted down, which saves an instruction.
/// Multiplying it by [`worth`] gives the code's true value.
#[inline(always)]
#[expect(clippy::cast_possible_truncation, reason = "a shift is under 32")]
fn code<S: Simd, const BITS: usize>(word: u32x16<S>, field: usize) -> f32x16<S> {
    let shift = field * BITS;
    let code =
        if shift + BITS == 32 { word >> shift as u32 } else { word & (((1 << BITS) - 1) << shift) };
    code.bitcast::<i32x16<S>>().to_float()
}

#[inline(always)]
fn worth<const BITS: usize>(field: usize) -> f32 {
    if (field + 1) * BITS == 32 { 1.0 } else { 1.0 / (1_u32 << (field * BITS)) as f32 }
}

/// The input as [`dot`] wants it: each value times its code's [`worth`], and each group's total.
fn prepare<const BITS: usize, const GROUP: usize>(input: &[f32]) -> (Vec<f32>, Vec<f32>) {
    let worths: [f32; GROUP] = std::array::from_fn(|at| worth::<BITS>(at % (32 / BITS)));
    let groups = input.as_chunks::<GROUP>().0.iter();
    let scaled: Vec<[f32; GROUP]> =
        groups.clone().map(|group| std::array::from_fn(|at| group[at] * worths[at])).collect();
    (scaled.into_flattened(), groups.map(|group| group.iter().sum()).collect())
}

#[inline(always)]
fn dot<S: Simd, const BITS: usize, const GROUP: usize>(
    simd: S,
    panel: &Panel,
    scaled: &[f32],
    totals: &[f32],
) -> [f32; LANES] {
    let zero = f32x16::splat(simd, 0.0);
    let (mut by_scale, mut by_offset) = (zero, zero);
    let words = panel.words.chunks_exact(1 + GROUP * BITS / 32);
    for ((words, input), &total) in words.zip(scaled.as_chunks::<GROUP>().0).zip(totals) {
        // Two sums, so that one addition need not wait for the last.
        let (mut even, mut odd) = (zero, zero);
        for index in 0..GROUP * BITS / 32 {
            let word = u32x16::load_array_ref(simd, &words[1 + index].0);
            for pair in 0..16 / BITS {
                let at = index * 32 / BITS + 2 * pair;
                even = code::<S, BITS>(word, 2 * pair).mul_add(input[at], even);
                odd = code::<S, BITS>(word, 2 * pair + 1).mul_add(input[at + 1], odd);
            }
        }
        let (scale, offset) = header(simd, &words[0]);
        by_scale = (even + odd).mul_add(scale, by_scale);
        by_offset = offset.mul_add(total, by_offset);
    }
    (by_scale * f32x16::load_array_ref(simd, &panel.scale_units)
        + by_offset * f32x16::load_array_ref(simd, &panel.offset_units))
    .to_array()
}

/// Fills `floats` with the panel's columns from `start` on.
#[inline(always)]
fn expand<S: Simd, const BITS: usize, const GROUP: usize>(
    simd: S,
    panel: &Panel,
    start: usize,
    floats: &mut [Column<f32>],
) {
    let words = panel.words.chunks_exact(1 + GROUP * BITS / 32).skip(start / GROUP);
    for (words, floats) in words.zip(floats.as_chunks_mut::<GROUP>().0) {
        let (scale, offset) = header(simd, &words[0]);
        let scale = scale * f32x16::load_array_ref(simd, &panel.scale_units);
        let offset = offset * f32x16::load_array_ref(simd, &panel.offset_units);
        for (word, floats) in words[1..].iter().zip(floats.chunks_exact_mut(32 / BITS)) {
            let word = u32x16::load_array_ref(simd, &word.0);
            for (field, column) in floats.iter_mut().enumerate() {
                let code = code::<S, BITS>(word, field) * worth::<BITS>(field);
                code.mul_add(scale, offset).store_array(&mut column.0);
            }
        }
    }
}

/// Adds to `sums`, input by input and panel by panel, the dot products over one span of columns.
#[inline(always)]
fn accumulate<S: Simd>(
    simd: S,
    floats: &[Column<f32>],
    span: usize,
    inputs: &[f32],
    stride: usize,
    sums: &mut [[f32; LANES]],
) {
    let panels = floats.len() / span;
    for (values, sums) in inputs.chunks(TILE * stride).zip(sums.chunks_mut(TILE * panels)) {
        let tile = Tile { values, stride, count: sums.len() / panels };
        for (panel, columns) in floats.chunks_exact(span).enumerate() {
            tile.dots(
                simd,
                columns,
                #[inline(always)]
                |input, dots| {
                    let sum = &mut sums[input * panels + panel];
                    (dots + f32x16::load_array_ref(simd, sum)).store_array(sum);
                },
            );
        }
    }
}

#[cfg(test)]
mod tests;
