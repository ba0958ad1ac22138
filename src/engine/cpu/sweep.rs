//! The update of one colour, in three steps: turn the neighbours into class planes, let the seam
//! find the hits, and apply the hits to the spins and the counts.

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::neighbours::{Grid, MAX_NEIGHBOURS, Neighbours, Tile};
use super::rule::Rule;
use super::seam::Seam;
use super::vector::{Plane, Popcount, TILE, Words, load, vectors};
use crate::engine::colours::Counts;
use crate::engine::level::VectorLevel;
use crate::rng::Stream;

/// The planes that one thread needs for one tile.
pub(crate) struct Workspace {
    neighbours: Neighbours,
    seam: Seam,
    spins: Plane,
    zero: Plane,
}

impl Workspace {
    pub(crate) fn new() -> Box<Self> {
        Box::new(Self {
            neighbours: Neighbours::new(),
            seam: Seam::new(),
            spins: Plane::ZERO,
            zero: Plane::ZERO,
        })
    }
}

/// The update of one colour of one chain.
pub(crate) struct HalfSweep<'a> {
    pub level: VectorLevel,
    pub grid: Grid,
    pub rule: &'a Rule,
    pub stream: Stream,
    pub colour: usize,
    pub other: &'a [u32],
    pub measure: bool,
}

impl HalfSweep<'_> {
    /// Updates `own`, which holds this colour's words from word `first` on. In the whole lattice, that word has the
    /// number `address`.
    pub(crate) fn run(
        &self,
        workspace: &mut Workspace,
        [first, address]: [usize; 2],
        own: &mut [u32],
    ) -> Counts {
        let (level, thresholds) = (self.level.0, &self.rule.thresholds);
        let mut counts = Counts::default();
        workspace.seam.prepare(thresholds);
        // The three stages are dispatched separately, since the compiler makes worse code of them
        // as one function.
        for at in (0..own.len()).step_by(TILE) {
            let (first, words) = (first + at, TILE.min(own.len() - at));
            dispatch!(level, simd => self.classify(simd, workspace, first..first + words, &own[at..]));
            let ahead = [(&*own, at), (self.other, first + self.grid.reach())]
                .map(|(words, at)| words.get(at + TILE..).unwrap_or_default());
            workspace.seam.decide(
                self.level,
                thresholds,
                self.stream,
                address + at..address + at + words,
                ahead,
            );
            let own = &mut own[at..at + words];
            dispatch!(level, simd => self.apply(simd, workspace, own, &mut counts));
        }
        counts
    }

    /// Computes the seam's inputs, the site mask and the class planes, for the words in `tile`.
    /// `own` starts at the tile's first word.
    #[inline(always)]
    fn classify<S: Simd>(
        &self,
        simd: S,
        workspace: &mut Workspace,
        tile: Range<usize>,
        own: &[u32],
    ) {
        let Workspace { neighbours, seam, spins, zero } = workspace;
        let (&Self { grid, colour, other, .. }, words) = (self, tile.len());
        let spins = own.first_chunk().unwrap_or_else(|| {
            spins.0[..words].copy_from_slice(&own[..words]);
            &spins.0
        });
        let like = if self.rule.flips { spins } else { &zero.0 };
        let (sites, classes) = seam.inputs();
        let planes =
            neighbours.gather(simd, &Tile { grid, colour, words: tile, other, like }, sites);
        let (counts, narrow) = classes.split_at_mut(grid.coordination);
        match grid.dimension {
            1 => sort::<S, 2>(simd, planes, like, &mut counts[..2], words, &[(0, 1)]),
            2 => sort::<S, 4>(simd, planes, like, &mut counts[..4], words, &SORT_4),
            _ => sort::<S, 6>(simd, planes, like, &mut counts[..6], words, &SORT_6),
        }
        self.rule.narrow(
            simd,
            counts,
            (std::slice::from_ref(&neighbours.edge), spins),
            narrow,
            words,
        );
    }

    #[inline(always)]
    fn apply<S: Simd>(
        &self,
        simd: S,
        workspace: &mut Workspace,
        own: &mut [u32],
        counts: &mut Counts,
    ) {
        let Workspace { neighbours, seam, spins, .. } = workspace;
        let (words, kept) = (own.len(), u32::from(self.rule.flips).wrapping_neg());
        if self.measure {
            // The last vector may reach beyond `own`, so it is read from a copy padded with zeros.
            let whole = words - words % S::u32s::LEN;
            spins.store::<S>(0, S::u32s::simd_from(simd, 0));
            spins.0.iter_mut().zip(&own[whole..]).for_each(|(to, &from)| *to = from);
            let (mut up, mut flips) = (Popcount::new(simd), Popcount::new(simd));
            for at in vectors::<S>(words) {
                let old = if at < whole { &own[at..] } else { &spins.0 };
                let old = S::u32s::from_slice(simd, &old[..S::u32s::LEN]);
                let new = old & kept ^ seam.hits.load(simd, at);
                up.add(new);
                flips.add(new ^ old);
            }
            let broken =
                if self.colour == 1 { self.broken(simd, neighbours, seam, words) } else { 0 };
            *counts = *counts + Counts { up: up.total(), flips: flips.total(), broken };
        }
        own.iter_mut().zip(&seam.hits.0).for_each(|(own, hits)| *own = *own & kept ^ hits);
    }

    /// Computes [`Counts::broken`] from the class planes of before the update. That works because a
    /// hit turns every like neighbour into an unlike one and the reverse.
    #[inline(always)]
    fn broken<S: Simd>(&self, simd: S, neighbours: &Neighbours, seam: &Seam, words: usize) -> u64 {
        let ((sites, classes), mut unlike) = (seam.given(), Popcount::new(simd));
        for plane in &classes[..self.grid.coordination] {
            for at in vectors::<S>(words) {
                unlike
                    .add((plane.load(simd, at) ^ seam.hits.load(simd, at)) & sites.load(simd, at));
            }
        }
        // A site that lacks an odd number of neighbours has one that no other cancels. It must add
        // 1, but the sum above gave it 0 (like), or 2 (unlike) after a hit.
        let (mut edges, mut hit_edges) = (Popcount::new(simd), Popcount::new(simd));
        for at in vectors::<S>(if self.grid.periodic { 0 } else { words }) {
            let edge = neighbours.edge.load(simd, at) & sites.load(simd, at);
            edges.add(edge);
            hit_edges.add(edge & seam.hits.load(simd, at));
        }
        2 * unlike.total() + edges.total() - 2 * hit_edges.total()
    }
}

const SORT_4: [(usize, usize); 5] = [(0, 1), (2, 3), (0, 2), (1, 3), (1, 2)];
#[rustfmt::skip]
const SORT_6: [(usize, usize); 12] = [
    (1, 2), (4, 5), (0, 2), (3, 5), (0, 1), (3, 4), (2, 5), (0, 3), (1, 4), (2, 4), (1, 3), (2, 3),
];

/// Counts each site's unlike neighbours by sorting its bits "this neighbour is unlike" with a
/// sorting network, set bits first. Plane n then marks the sites with more than n unlike
/// neighbours.
#[inline(always)]
fn sort<S: Simd, const N: usize>(
    simd: S,
    neighbours: [&Words; MAX_NEIGHBOURS],
    like: &Words,
    sorted: &mut [Plane],
    words: usize,
    network: &[(usize, usize)],
) {
    for at in vectors::<S>(words) {
        let mut unlike = [load(simd, like, at); N];
        for (unlike, plane) in unlike.iter_mut().zip(neighbours) {
            *unlike ^= load(simd, plane, at);
        }
        for &(i, j) in network {
            (unlike[i], unlike[j]) = (unlike[i] | unlike[j], unlike[i] & unlike[j]);
        }
        for (unlike, plane) in unlike.into_iter().zip(&mut *sorted) {
            plane.store::<S>(at, unlike);
        }
    }
}
