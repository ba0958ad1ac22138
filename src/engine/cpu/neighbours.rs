//! Gathers the neighbours of a tile of one colour from the other colour.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::vector::{MAX_LANES, Plane, TILE, Words, lane_numbers, load, vectors, within};
use crate::model::{Lattice, LatticeKind, Shape};

/// The most neighbours of a site of a hypercubic lattice.
pub(super) const MAX_NEIGHBOURS: usize = LatticeKind::Cubic.cell().coordination();

/// What the kernels need to know of a lattice.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub shape: Shape,
    pub dimension: usize,
    pub coordination: usize,
    pub periodic: bool,
}

impl From<&Lattice> for Grid {
    fn from(lattice: &Lattice) -> Self {
        Self {
            shape: lattice.shape(),
            dimension: lattice.dimension(),
            coordination: lattice.coordination(),
            periodic: lattice.is_periodic(),
        }
    }
}

impl Grid {
    /// The distance in words from a site to its next neighbour along the last axis, or 0 for a
    /// chain.
    pub(crate) fn reach(self) -> usize {
        self.shape.row_words() * [0, 1, self.shape.height][self.dimension - 1]
    }
}

/// Indices of the two neighbours along x. The *level* neighbour has the same word and lane as the
/// site, in the other colour. The *side* neighbour is one lane lower or higher.
const LEVEL: usize = 0;
const SIDE: usize = 1;

/// A tile of one colour, with the spins that are needed to find its neighbours.
pub(crate) struct Tile<'a> {
    pub grid: Grid,
    pub colour: usize,
    pub words: Range<usize>,
    /// All words of the other colour.
    pub other: &'a [u32],
    /// The spins that count as like. At an open edge, a site's first missing neighbour is given
    /// this spin and its second the opposite, so that the two cancel.
    pub like: &'a Words,
}

pub(crate) struct Neighbours {
    /// Buffers for the neighbour planes that cannot be read in place from the other colour.
    copies: [Plane; MAX_NEIGHBOURS],
    /// The sites that lack an odd number of neighbours, if the edges are open.
    pub edge: Plane,
    /// A copy of the level neighbours with room for one more word at each end, for tiles at the
    /// start or end of the lattice.
    padded: Plane,
}

impl Neighbours {
    pub(crate) fn new() -> Self {
        Self { copies: [Plane::ZERO; MAX_NEIGHBOURS], edge: Plane::ZERO, padded: Plane::ZERO }
    }

    /// Returns one plane for each direction, with the spin of every site's neighbour there. It also
    /// marks the real sites, as opposed to padding, in `sites`.
    #[inline(always)]
    pub(crate) fn gather<'a, S: Simd>(
        &'a mut self,
        simd: S,
        tile: &Tile<'a>,
        sites: &mut Plane,
    ) -> [&'a Words; MAX_NEIGHBOURS] {
        let (Grid { shape, dimension, periodic, .. }, words) = (tile.grid, tile.words.len());
        let mut in_place = [None; MAX_NEIGHBOURS];
        in_place[LEVEL] = tile.other[tile.words.start..].first_chunk().filter(|_| periodic);
        if in_place[LEVEL].is_none() {
            self.copies[LEVEL].0[..words].copy_from_slice(&tile.other[tile.words.clone()]);
        }
        if !periodic {
            self.edge.0[..words].fill(0);
        }
        self.along_rows(simd, tile, sites);
        let mut stride = shape.row_words();
        for axis in 1..dimension {
            let period = stride * shape.sides()[axis];
            for plane in [2 * axis, 2 * axis + 1] {
                in_place[plane] = self.across(tile, plane, stride, period);
            }
            stride = period;
        }
        let mut planes = [tile.like; MAX_NEIGHBOURS];
        for ((plane, in_place), copy) in planes.iter_mut().zip(in_place).zip(&self.copies) {
            *plane = in_place.unwrap_or(&copy.0);
        }
        planes
    }

    /// Finds the neighbours along y or z, which lie `stride` words back for an even `plane` and
    /// `stride` words ahead for an odd one. If they are contiguous in the other colour, it returns
    /// them in place. Otherwise it fills `self.copies[plane]` and returns `None`.
    #[inline(always)]
    fn across<'a>(
        &mut self,
        tile: &Tile<'a>,
        plane: usize,
        stride: usize,
        period: usize,
    ) -> Option<&'a Words> {
        let (Range { start, end }, back) = (tile.words.clone(), plane.is_multiple_of(2));
        let outer = if back { 0..stride } else { period - stride..period };
        let (mut word, mut phase) = (start, if start < period { start } else { start % period });
        while word < end {
            let outside = outer.contains(&phase);
            let stop = [outer.start, outer.end].into_iter().find(|&stop| stop > phase);
            let (at, run) = (word - start, (stop.unwrap_or(period) - phase).min(end - word));
            if outside && !tile.grid.periodic {
                (at..at + run).for_each(|at| self.miss(plane, at, !0, tile.like));
            } else {
                let ahead = if back { word + period - stride } else { word + stride };
                let from = &tile.other[ahead - if outside == back { 0 } else { period }..];
                if let (Some(words), true) = (from.first_chunk(), run == end - start) {
                    return Some(words);
                }
                self.copies[plane].0[at..at + run].copy_from_slice(&from[..run]);
            }
            word += run;
            phase = if phase + run == period { 0 } else { phase + run };
        }
        None
    }

    /// Finds the side neighbours. A row's sites of one colour are at x = 2i + offset, and the
    /// offset alternates from row to row. With offset 0 the side neighbour is one lane lower, and
    /// with offset 1 one lane higher.
    #[inline(always)]
    fn along_rows<S: Simd>(&mut self, simd: S, tile: &Tile, sites: &mut Plane) {
        let (Grid { shape, periodic, .. }, other) = (tile.grid, tile.other);
        let (Range { start, end }, row_words) = (tile.words.clone(), shape.row_words());
        let last_places = shape.width - 64 * (row_words - 1);
        let last_lanes = |offset: usize| ((1u64 << ((last_places + 1 - offset) / 2)) - 1) as u32;
        let top = (last_places as u32 - 1) / 2;
        // A periodic row of one word wraps around within that word, so a rotation gives its side
        // neighbours. Other rows need their ends corrected after the shift.
        let ring = periodic && row_words == 1;
        for at in vectors::<S>(end - start) {
            sites.store::<S>(at, S::u32s::simd_from(simd, if ring { last_lanes(0) } else { !0 }));
        }
        sites.0[end - start..][..MAX_LANES].fill(0);

        let Self { copies, padded, .. } = self;
        let around = match start.checked_sub(1).and_then(|from| other[from..].first_chunk()) {
            Some(around) => around,
            None => {
                let from = start.saturating_sub(1);
                let around = &other[from..other.len().min(end + 1)];
                padded.0[from + 1 - start..][..around.len()].copy_from_slice(around);
                &padded.0
            }
        };
        for (words, phase) in layers(tile) {
            let side = &mut copies[SIDE];
            if ring {
                shift(simd, around, (1, 1, top), words, (phase, 1), side);
            } else {
                shift(simd, around, (0, 2, 31), words, (phase, row_words), side);
            }
        }

        for (words, phase) in layers(tile).filter(|_| !ring) {
            // The indices of the tile's words that lie `place` words into a pair of rows.
            let every = |place: usize| {
                let wait = if place >= phase { 0 } else { 2 * row_words } + place - phase;
                let mut next = words.start + wait;
                std::iter::from_fn(move || {
                    (next < words.end).then(|| {
                        next += 2 * row_words;
                        next - 2 * row_words
                    })
                })
            };
            let last = |offset| every((offset + 1) * row_words - 1);
            if periodic {
                let side = &mut self.copies[SIDE].0;
                for at in every(0) {
                    let row = &other[start + at..][..row_words];
                    side[at] = row[0] << 1 | row[row_words - 1] >> top;
                }
                for at in last(1) {
                    let row = &other[start + at + 1 - row_words..][..row_words];
                    side[at] = row[row_words - 1] >> 1 | row[0] << top;
                }
            } else {
                every(0).for_each(|at| self.miss(SIDE, at, 1, tile.like));
                let offset = 1 - shape.width % 2;
                last(offset)
                    .for_each(|at| self.miss([LEVEL, SIDE][offset], at, 1 << top, tile.like));
            }
            for offset in (0..2).filter(|_| last_places < 64) {
                last(offset).for_each(|at| sites.0[at] = last_lanes(offset));
            }
        }
    }

    #[inline(always)]
    fn miss(&mut self, plane: usize, at: usize, lanes: u32, like: &Words) {
        let word = &mut self.copies[plane].0[at];
        *word = *word & !lanes | (like[at] ^ self.edge.0[at]) & lanes;
        self.edge.0[at] ^= lanes;
    }
}

/// Splits the tile by layers of constant z. Each piece comes with its *phase*: how many words into
/// a pair of rows it begins, where a pair is a row of offset 0 and then one of offset 1.
#[inline(always)]
fn layers(tile: &Tile) -> impl Iterator<Item = (Range<usize>, usize)> {
    let (Range { start, end }, shape) = (tile.words.clone(), tile.grid.shape);
    let (row_words, layer_words) = (shape.row_words(), shape.row_words() * shape.height);
    let (mut layer, mut word, colour) = (start / layer_words, start, tile.colour);
    let mut phase =
        (start - layer * layer_words + (layer + colour) % 2 * row_words) % (2 * row_words);
    std::iter::from_fn(move || {
        layer += 1;
        let part = (word - start..end.min(layer * layer_words) - start, phase);
        (word, phase) = (layer * layer_words, (layer + colour) % 2 * row_words);
        (!part.0.is_empty()).then_some(part)
    })
}

/// Makes the side neighbours of `words`, by shifting the level neighbours one lane up in rows of
/// offset 0 and one lane down in rows of offset 1. The bit that is shifted in comes from `around`:
/// lane `top` of the word at offset `before`, or lane 0 of the word at offset `after`.
#[inline(always)]
fn shift<S: Simd>(
    simd: S,
    around: &Words,
    (before, after, top): (usize, usize, u32),
    words: Range<usize>,
    (phase, row_words): (usize, usize),
    side: &mut Plane,
) {
    // Treat a very long row as a row of two tiles that ends at the same word. That keeps the phases
    // small and changes nothing, since a tile holds at most one end of such a row.
    let row = row_words.min(2 * TILE);
    let row_end = if phase < row_words { 1 } else { 2 };
    let phase = row_end * row - (row_end * row_words - phase).min(row);
    let (row, pair) = (row as u32, 2 * row as u32);
    let (mut phases, mut step) = (lane_numbers(simd) + phase as u32, S::u32s::LEN as u32);
    // Reduce modulo `pair` without dividing. If x < m, the unsigned x − m wraps to a huge number,
    // so min(x, x − m) subtracts m only where it fits.
    for multiple in [8, 4, 2, 1] {
        phases = phases.min(phases - multiple * pair);
        step = step.min(step.wrapping_sub(multiple * pair));
    }
    for at in vectors::<S>(words.len()) {
        let at = within(words.start + at);
        let level = load(simd, around, at + 1);
        let lower = level << 1 | load(simd, around, at + before) >> top;
        let higher = level >> 1 | load(simd, around, at + after) << top;
        let first_row = phases.bitcast::<S::i32s>().simd_lt(row as i32);
        side.store::<S>(at, first_row.select(lower, higher));
        phases = (phases + step).min(phases + step - pair);
    }
}
