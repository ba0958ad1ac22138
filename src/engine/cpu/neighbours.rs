//! Gathers the neighbours of a tile of one colour from the other colour.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::vector::{MAX_LANES, Plane, vectors};
use crate::model::{Lattice, MAX_NEIGHBOURS, Shape};

/// What the kernels need to know of a lattice.
#[derive(Clone, Copy)]
pub(crate) struct Grid {
    pub shape: Shape,
    pub dimension: usize,
    pub periodic: bool,
}

impl From<&Lattice> for Grid {
    fn from(lattice: &Lattice) -> Self {
        Self {
            shape: lattice.shape(),
            dimension: lattice.dimension(),
            periodic: lattice.is_periodic(),
        }
    }
}

/// The level neighbour shares a site's word and lane; the side neighbour is one lane off.
const LEVEL: usize = 0;
const SIDE: usize = 1;

pub(crate) struct Neighbours {
    pub planes: [Plane; MAX_NEIGHBOURS],
    /// The sites that lack an odd number of neighbours.
    pub edge: Plane,
    /// The level plane one word later, between the words before and after the tile.
    padded: Plane,
}

impl Neighbours {
    pub(crate) fn new() -> Self {
        Self { planes: [Plane::ZERO; MAX_NEIGHBOURS], edge: Plane::ZERO, padded: Plane::ZERO }
    }

    /// Fills the planes for the words `tile` of `colour`, and marks the real ones in `sites`.
    /// A missing neighbour is given the spin in `like`, and the next one the opposite.
    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "one call site; a struct would only rename them")]
    pub(crate) fn gather<S: Simd>(
        &mut self,
        simd: S,
        grid: Grid,
        colour: usize,
        other: &[u32],
        tile: Range<usize>,
        like: &Plane,
        sites: &mut Plane,
    ) {
        let words = tile.len();
        self.planes[LEVEL].0[..words].copy_from_slice(&other[tile.clone()]);
        for at in vectors::<S>(words) {
            sites.store::<S>(at, S::u32s::simd_from(simd, !0));
            self.edge.store::<S>(at, S::u32s::simd_from(simd, 0));
        }
        sites.0[words..words + MAX_LANES].fill(0);
        self.along_rows(simd, grid, colour, other, tile.clone(), like, sites);
        let mut stride = grid.shape.row_words();
        for axis in 1..grid.dimension {
            let period = stride * grid.shape.sides()[axis];
            // Each word looks `stride` back, unless it is in the first layer, and likewise ahead.
            for (plane, outer) in [(2 * axis, 0..stride), (2 * axis + 1, period - stride..period)] {
                let (mut word, mut phase) = (tile.start, tile.start % period);
                while word < tile.end {
                    let outside = outer.contains(&phase);
                    let end = [outer.start, outer.end, period].into_iter().find(|&end| end > phase);
                    let run = (end.unwrap_or(period) - phase).min(tile.end - word);
                    let at = word - tile.start;
                    if outside && !grid.periodic {
                        (at..at + run).for_each(|at| self.miss(plane, at, !0, like));
                    } else {
                        let ahead =
                            if plane % 2 == 0 { word + period - stride } else { word + stride };
                        let from = ahead - if outside == (plane % 2 == 0) { 0 } else { period };
                        self.planes[plane].0[at..at + run]
                            .copy_from_slice(&other[from..from + run]);
                    }
                    word += run;
                    phase = if phase + run == period { 0 } else { phase + run };
                }
            }
            stride = period;
        }
    }

    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "the arguments of `gather`")]
    fn along_rows<S: Simd>(
        &mut self,
        simd: S,
        grid: Grid,
        colour: usize,
        other: &[u32],
        tile: Range<usize>,
        like: &Plane,
        sites: &mut Plane,
    ) {
        let (shape, row_words) = (grid.shape, grid.shape.row_words());
        if row_words > 1 {
            let from = tile.start.saturating_sub(1);
            let around = &other[from..other.len().min(tile.end + 1)];
            self.padded.0[from + 1 - tile.start..][..around.len()].copy_from_slice(around);
        }
        // A row's sites of one colour are at x = 2i + offset. Its last word has these lanes.
        let last_places = shape.width - 64 * (row_words - 1);
        let last_lanes =
            [0, 1].map(|offset| ((1u64 << ((last_places + 1 - offset) / 2)) - 1) as u32);
        let top = (last_places - 1) / 2;
        let row = tile.start / row_words;
        let (mut y, mut offset) = (row % shape.height, shape.parity(row) ^ colour);
        let mut row_start = row * row_words;
        while row_start < tile.end {
            let row_end = row_start + row_words;
            let (start, end) =
                (row_start.max(tile.start) - tile.start, row_end.min(tile.end) - tile.start);
            if row_words > 1 {
                for at in vectors::<S>(end - start) {
                    let (at, padded) = (start + at, &self.padded);
                    let side = if offset == 0 {
                        (padded.load(simd, at + 1) << 1) | (padded.load(simd, at) >> 31)
                    } else {
                        (padded.load(simd, at + 1) >> 1) | (padded.load(simd, at + 2) << 31)
                    };
                    self.planes[SIDE].store::<S>(at, side);
                }
            }
            let (first, last) = (other[row_start], other[row_end - 1]);
            if offset == 0 && row_start >= tile.start {
                self.planes[SIDE].0[start] = first << 1 | last >> top & 1;
                if !grid.periodic {
                    self.miss(SIDE, start, 1, like);
                }
            }
            if row_end <= tile.end {
                sites.0[end - 1] = last_lanes[offset];
                if offset == 1 {
                    let wrapped = if grid.periodic { first & 1 } else { 0 };
                    self.planes[SIDE].0[end - 1] = last >> 1 | wrapped << top;
                }
                if !grid.periodic && offset != shape.width % 2 {
                    self.miss([LEVEL, SIDE][offset], end - 1, 1 << top, like);
                }
            }
            (row_start, y, offset) = (row_end, y + 1, offset ^ 1);
            if y == shape.height {
                (y, offset) = (0, offset ^ (shape.height + 1) & 1);
            }
        }
    }

    #[inline(always)]
    fn miss(&mut self, plane: usize, at: usize, lanes: u32, like: &Plane) {
        let word = &mut self.planes[plane].0[at];
        *word = *word & !lanes | (like.0[at] ^ self.edge.0[at]) & lanes;
        self.edge.0[at] ^= lanes;
    }
}
