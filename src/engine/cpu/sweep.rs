//! The update of one colour: neighbours to class planes, through the seam, to spins and counts.

use fearless_simd::prelude::*;

use super::neighbours::{Grid, Neighbours};
use super::seam::{Seam, Thresholds};
use super::vector::{MAX_LANES, Plane, Popcount, TILE, VectorLevel, vectors};
use crate::engine::colours::Counts;
use crate::engine::table::{Class, Entry, Table};
use crate::model::{Lattice, Update};
use crate::rng::Stream;

/// A [`Table`] made ready for the CPU.
pub(crate) struct Rule {
    flips: bool,
    /// The first class planes are always those of 1, 2, … unlike neighbours. These follow them.
    narrow_classes: Vec<Class>,
    thresholds: Thresholds,
}

impl Rule {
    pub(crate) fn new(update: &Update, lattice: &Lattice) -> Self {
        let table = Table::new(update, lattice);
        let (mut entries, mut narrow_classes) =
            (vec![Entry::ZERO; 2 * lattice.dimension()], Vec::new());
        for (class, entry) in table.classes {
            if class.edge || class.up {
                narrow_classes.push(class);
                entries.push(entry);
            } else {
                entries[class.unlike - 1] = entry;
            }
        }
        Self {
            flips: table.flips,
            narrow_classes,
            thresholds: Thresholds::new(table.base, &entries),
        }
    }
}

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
    /// Updates `own`, the words from `first` on.
    pub(crate) fn run(&self, workspace: &mut Workspace, first: usize, own: &mut [u32]) -> Counts {
        workspace.seam.prepare(2 * self.grid.dimension + self.rule.narrow_classes.len());
        let mut counts = Counts::default();
        for (first, own) in (first..).step_by(TILE).zip(own.chunks_mut(TILE)) {
            let (level, words) = (self.level.0, own.len());
            fearless_simd::dispatch!(level, simd => self.classify(simd, workspace, first, own));
            let (seam, thresholds) = (&mut workspace.seam, &self.rule.thresholds);
            fearless_simd::dispatch!(level, simd => seam.decide(simd, thresholds, self.stream, first, words));
            counts =
                counts + fearless_simd::dispatch!(level, simd => self.apply(simd, workspace, own));
        }
        counts
    }

    #[inline(always)]
    fn classify<S: Simd>(&self, simd: S, workspace: &mut Workspace, first: usize, own: &[u32]) {
        let Workspace { neighbours, seam, spins, zero } = workspace;
        let words = own.len();
        spins.0[..words].copy_from_slice(own);
        spins.0[words..words + MAX_LANES].fill(0);
        let like = if self.rule.flips { &*spins } else { &*zero };
        let tile = first..first + words;
        neighbours.gather(simd, self.grid, self.colour, self.other, tile, like, &mut seam.sites);
        let (counts, narrow) = seam.classes.split_at_mut(2 * self.grid.dimension);
        match self.grid.dimension {
            1 => sort::<S, 2>(simd, neighbours, like, &mut counts[..2], words, &[(0, 1)]),
            2 => sort::<S, 4>(simd, neighbours, like, &mut counts[..4], words, &SORT_4),
            _ => sort::<S, 6>(simd, neighbours, like, &mut counts[..6], words, &SORT_6),
        }
        for (class, plane) in self.rule.narrow_classes.iter().zip(narrow) {
            let unlike = class.unlike.checked_sub(1).map_or(&seam.sites, |n| &counts[n]);
            let edge = if class.edge { &neighbours.edge } else { unlike };
            let up = if class.up { &*spins } else { unlike };
            for at in vectors::<S>(words) {
                plane.store::<S>(
                    at,
                    unlike.load(simd, at) & edge.load(simd, at) & up.load(simd, at),
                );
            }
        }
    }

    #[inline(always)]
    fn apply<S: Simd>(&self, simd: S, workspace: &mut Workspace, own: &mut [u32]) -> Counts {
        let Workspace { neighbours, seam, spins, zero } = workspace;
        let like = if self.rule.flips { &*spins } else { &*zero };
        for ((own, like), hits) in own.iter_mut().zip(&like.0).zip(&seam.hits.0) {
            *own = like ^ hits;
        }
        if !self.measure {
            return Counts::default();
        }
        let (mut up, mut flips) = (Popcount::new(simd), Popcount::new(simd));
        for at in vectors::<S>(own.len()) {
            let new = like.load(simd, at) ^ seam.hits.load(simd, at);
            up.add(new);
            flips.add(new ^ spins.load(simd, at));
        }
        let broken =
            if self.colour == 1 { self.broken(simd, neighbours, seam, own.len()) } else { 0 };
        Counts { up: up.total(), flips: flips.total(), broken }
    }

    /// See [`Counts::broken`]. A hit turns like neighbours into unlike ones and back.
    #[inline(always)]
    fn broken<S: Simd>(&self, simd: S, neighbours: &Neighbours, seam: &Seam, words: usize) -> u64 {
        let mut unlike = Popcount::new(simd);
        for plane in &seam.classes[..2 * self.grid.dimension] {
            for at in vectors::<S>(words) {
                unlike.add(
                    (plane.load(simd, at) ^ seam.hits.load(simd, at)) & seam.sites.load(simd, at),
                );
            }
        }
        // An unpaired missing neighbour was counted as like, or after a hit as unlike.
        let (mut edges, mut hit_edges) = (Popcount::new(simd), Popcount::new(simd));
        for at in vectors::<S>(if self.grid.periodic { 0 } else { words }) {
            let edge = neighbours.edge.load(simd, at) & seam.sites.load(simd, at);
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

/// Sorts each site's bits "this neighbour is unlike" with a sorting network, set bits first.
/// Plane n then holds the sites with more than n unlike neighbours.
#[inline(always)]
fn sort<S: Simd, const N: usize>(
    simd: S,
    neighbours: &Neighbours,
    like: &Plane,
    sorted: &mut [Plane],
    words: usize,
    network: &[(usize, usize)],
) {
    for at in vectors::<S>(words) {
        let mut unlike = [like.load(simd, at); N];
        for (unlike, plane) in unlike.iter_mut().zip(&neighbours.planes) {
            *unlike ^= plane.load(simd, at);
        }
        for &(i, j) in network {
            (unlike[i], unlike[j]) = (unlike[i] | unlike[j], unlike[i] & unlike[j]);
        }
        for (unlike, plane) in unlike.into_iter().zip(&mut *sorted) {
            plane.store::<S>(at, unlike);
        }
    }
}
