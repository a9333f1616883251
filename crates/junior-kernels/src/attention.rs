//! Attention over one layer's cache of keys and values.

use fearless_simd::prelude::*;
use fearless_simd::{Level, dispatch, f32x16};

use crate::Workers;
use crate::vector::{LANES, TILE, Tile, exp, round, step};

/// How a layer turns the match between a query and a key into an attention score.
#[derive(Debug, Clone, Copy)]
pub struct Scoring {
    /// What each match is multiplied by.
    pub scale: f32,
    /// The bound that scores are squeezed under, if there is one.
    pub cap: Option<f32>,
    /// How many tokens a query looks back, or `None` if it sees them all.
    pub window: Option<usize>,
}

/// One layer's keys and values of the tokens read so far.
pub struct AttentionCache {
    heads: Vec<HeadCache>,
    head_size: usize,
    scoring: Scoring,
}

/// One key-value head's keys and values. They are 16-bit integers with a scale for each token, which
/// takes half the memory of floats.
#[derive(Clone)]
struct HeadCache {
    /// For each sixteen tokens, one column per dimension.
    keys: Vec<[i16; LANES]>,
    /// For each sixteen dimensions, one column per token.
    values: Vec<Vec<[i16; LANES]>>,
    key_scales: Vec<[f32; LANES]>,
    value_scales: Vec<[f32; LANES]>,
}

impl HeadCache {
    fn new(head_size: usize) -> Self {
        Self {
            keys: Vec::new(),
            values: vec![Vec::new(); head_size / LANES],
            key_scales: Vec::new(),
            value_scales: Vec::new(),
        }
    }

    /// Remembers the token at `position`, and forgets any after it.
    fn write(&mut self, position: usize, key: &[f32], value: &[f32]) {
        let (panel, lane) = (position / LANES, position % LANES);
        self.keys.resize((panel + 1) * key.len(), [0; LANES]);
        self.key_scales.resize(panel + 1, [0.0; LANES]);
        self.value_scales.resize(panel + 1, [0.0; LANES]);

        let scale = step(key.iter().copied());
        self.key_scales[panel][lane] = scale;
        for (column, x) in self.keys[panel * key.len()..].iter_mut().zip(key) {
            column[lane] = round(x / scale);
        }
        let scale = step(value.iter().copied());
        self.value_scales[panel][lane] = scale;
        for (strip, part) in self.values.iter_mut().zip(value.as_chunks::<LANES>().0) {
            strip.truncate(position);
            strip.push(part.map(|x| round(x / scale)));
        }
    }

    /// Replaces each query by the mix of values that it attends to. Query `i` belongs to the token
    /// before position `visible[i]`.
    #[inline(always)]
    fn attend<S: Simd>(
        &self,
        simd: S,
        queries: &mut [f32],
        visible: &[usize],
        scoring: Scoring,
        scores: &mut Vec<[f32; LANES]>,
    ) {
        let (count, longest) = (visible.len(), visible[visible.len() - 1]);
        let oldest = |end: usize| scoring.window.map_or(0, |window| end.saturating_sub(window));
        // The scores start at the first panel of sixteen tokens that any of the queries sees.
        let skipped = oldest(visible[0]) / LANES;
        let (size, panels) = (queries.len() / count, longest.div_ceil(LANES) - skipped);
        let start = skipped * LANES;
        scores.resize(count * panels, [0.0; LANES]);

        let tile = Tile { values: queries, stride: size, count };
        for (panel, keys) in self.keys[skipped * size..].chunks_exact(size).take(panels).enumerate()
        {
            let scales =
                f32x16::load_array_ref(simd, &self.key_scales[skipped + panel]) * scoring.scale;
            tile.dots(
                simd,
                keys,
                #[inline(always)]
                |query, dots| (dots * scales).store_array(&mut scores[query * panels + panel]),
            );
        }
        if let Some(cap) = scoring.cap {
            for scores in &mut *scores {
                let growth = exp(simd, f32x16::load_array_ref(simd, scores) * (2.0 / cap));
                ((growth - 1.0) / (growth + 1.0) * cap).store_array(scores);
            }
        }

        let mut totals = [0.0; TILE];
        for (query, scores) in scores.chunks_exact_mut(panels).enumerate() {
            let hide = |scores: &mut [[f32; LANES]], with: f32| {
                scores.as_flattened_mut()[..oldest(visible[query]) - start].fill(with);
                scores.as_flattened_mut()[visible[query] - start..].fill(with);
            };
            hide(scores, f32::MIN);
            let mut highest = f32x16::splat(simd, f32::MIN);
            for scores in &*scores {
                highest = highest.max(f32x16::load_array_ref(simd, scores));
            }
            let highest = highest.reduce_max();
            let mut total = f32x16::splat(simd, 0.0);
            for (scores, scales) in scores.iter_mut().zip(&self.value_scales[skipped..]) {
                let weights = exp(simd, f32x16::load_array_ref(simd, scores) - highest);
                total += weights;
                (weights * f32x16::load_array_ref(simd, scales)).store_array(scores);
            }
            hide(scores, 0.0);
            totals[query] = total.reduce_sum();
        }

        let tile = Tile { values: scores.as_flattened(), stride: panels * LANES, count };
        for (strip, values) in self.values.iter().enumerate() {
            tile.dots(
                simd,
                &values[start..longest],
                #[inline(always)]
                |query, dots| {
                    let mixed = &mut queries[query * size + strip * LANES..][..LANES];
                    (dots / totals[query]).store_slice(mixed);
                },
            );
        }
    }
}

impl AttentionCache {
    /// `head_size` is a multiple of 16.
    pub fn new(kv_heads: usize, head_size: usize, scoring: Scoring) -> Self {
        Self { heads: vec![HeadCache::new(head_size); kv_heads], head_size, scoring }
    }

    /// Stores the keys and values of the tokens from position `first` on, and replaces those tokens'
    /// queries by what they attend to. All three are laid out as `[token, head, dimension]`.
    pub fn attend(
        &mut self,
        first: usize,
        queries: &mut [f32],
        [keys, values]: [&[f32]; 2],
        workers: &Workers,
    ) {
        let (size, kv_heads) = (self.head_size, self.heads.len());
        for (index, (key, value)) in
            keys.chunks_exact(size).zip(values.chunks_exact(size)).enumerate()
        {
            self.heads[index % kv_heads].write(first + index / kv_heads, key, value);
        }

        // The queries that share a key-value head are put side by side, so its cache is read once.
        let sharing = queries.len() / keys.len();
        let run = sharing * size;
        let mut by_head = vec![Vec::with_capacity(queries.len() / kv_heads); kv_heads];
        for (index, queries) in queries.chunks_exact(run).enumerate() {
            by_head[index % kv_heads].extend_from_slice(queries);
        }

        let each = (queries.len() / size).div_ceil(workers.count()).min(TILE);
        let tasks = self.heads.iter().zip(&mut by_head).flat_map(|(head, queries)| {
            queries.chunks_mut(each * size).enumerate().map(move |tile| (head, tile))
        });
        workers.share(tasks, |(head, (tile, queries)), scores| {
            let visible: [usize; TILE] =
                std::array::from_fn(|query| first + (tile * each + query) / sharing + 1);
            let visible = &visible[..queries.len() / size];
            dispatch!(Level::new(), simd => head.attend(simd, queries, visible, self.scoring, scores));
        });

        for (index, mixed) in queries.chunks_exact_mut(run).enumerate() {
            mixed.copy_from_slice(&by_head[index % kv_heads][index / kv_heads * run..][..run]);
        }
    }
}
