//! Divides a lattice into one slab for each rank.
//!
//! Every random bit has an address, so a rank can sweep its halos as their owners do. Their outer
//! edges lack neighbours and go wrong, but that spreads only a few cells a sweep. So halos that are deep enough
//! need to be exchanged only now and then.

use std::ops::Range;

use super::slab::Slab;
use crate::model::Lattice;

/// The updates that take as long as an exchange of thin halos, on a CPU and on a GPU. The first allows for
/// ranks that drift apart.
const EXCHANGE_UPDATES: [f64; 2] = [4e6, 1e9];
/// A halo that serves several sweeps is at most one in this many of its slab's cells.
const HALO_SHARE: usize = 8;
/// The rows or planes in a sheet of a checkerboard, so that every slab starts with the same colour.
pub(crate) const SHEET_LAYERS: usize = 2;

/// One way to slice a lattice.
#[derive(Clone, Debug)]
pub(crate) struct Sheets {
    pub axis: usize,
    /// The cells across a sheet.
    pub thickness: usize,
    /// The cells across all sheets. The last sheet may be thinner.
    pub cells: usize,
    /// The sheet with the end of the lattice, which borders on sheet 0. So does the last sheet, since
    /// in the lanes it leads to the next strip.
    pub closing: usize,
    /// The most cells that the effect of a spin travels in a sweep, and that a measurement looks further.
    pub speed: usize,
    pub reach: usize,
}

impl Sheets {
    /// Across the last axis of a square or a cube.
    pub(crate) fn of_rows(lattice: &Lattice) -> Self {
        let axis = lattice.dimension() - 1;
        let cells = lattice.sides()[axis];
        let closing = (cells - 1) / SHEET_LAYERS;
        Self { axis, thickness: SHEET_LAYERS, cells, closing, speed: 2, reach: 0 }
    }

    fn count(&self) -> usize {
        self.cells.div_ceil(self.thickness)
    }

    /// The depth of halos that last for so many `sweeps`.
    pub(crate) fn depth(&self, sweeps: usize) -> usize {
        (sweeps * self.speed + self.reach).div_ceil(self.thickness)
    }

    /// Those that have their full thickness.
    pub(crate) fn full(&self) -> usize {
        self.cells / self.thickness
    }
}

/// The slabs of all ranks.
#[derive(Clone, Debug)]
pub(crate) struct Cut {
    pub sheets: Sheets,
    /// The ranks that have one. A small lattice leaves the others idle.
    pub slabs: usize,
    /// The sweeps between two exchanges.
    pub sweeps: u64,
}

impl Cut {
    /// For chains with this many `spins` in all.
    pub(crate) fn new(sheets: Sheets, ranks: usize, spins: f64, on_gpu: bool) -> Self {
        // An exchange every k sweeps costs 1 / k of its time a sweep, and k times the halos of one sweep.
        let halo_updates = 2.0 * sheets.speed as f64 * spins / sheets.cells as f64;
        let cheapest = (EXCHANGE_UPDATES[usize::from(on_gpu)] / halo_updates).sqrt().round();
        let slabs = ranks.min(sheets.full()).max(1);
        let most = sheets.cells / slabs / HALO_SHARE / sheets.speed;
        Self { sheets, slabs, sweeps: (cheapest as usize).min(most).max(1) as u64 }
    }

    /// The sheets of `rank`. The last rank also has a thin one.
    pub(crate) fn own(&self, rank: usize) -> Range<usize> {
        let start = |rank: usize| self.sheets.full() * rank / self.slabs;
        start(rank)..if rank + 1 == self.slabs { self.sheets.count() } else { start(rank + 1) }
    }

    /// Those with all that lie within the depth of a halo.
    pub(crate) fn slab(&self, rank: usize) -> Slab {
        let (own, count) = (self.own(rank), self.sheets.count());
        let (depth, closing) = (self.sheets.depth(self.sweeps as usize), self.sheets.closing);
        let around = |sheets: Range<usize>, depth: usize| {
            let (start, length) = (sheets.start + count - depth % count, sheets.len() + 2 * depth);
            let (start, end) = (start % count, start % count + length.min(count));
            [start..end.min(count), 0..end.saturating_sub(count)]
        };
        let distance = |sheet: usize| match own.contains(&sheet) {
            true => 0,
            false => {
                ((own.start + count - sheet) % count).min((sheet + count + 1 - own.end) % count)
            }
        };
        let across = [[0, closing], [closing, 0]].into_iter().filter_map(|[near, far]| {
            Some(around(far..far + 1, depth.checked_sub(distance(near) + 1)?))
        });
        let near = Vec::from_iter(across.flatten().chain(around(own.clone(), depth)));
        let mut edges =
            Vec::from_iter(near.iter().chain([&own]).flat_map(|own| [own.start, own.end]));
        edges.sort_unstable();
        let mut stretches = Vec::<(Range<usize>, bool)>::new();
        for pair in edges.windows(2).filter(|pair| near.iter().any(|own| own.contains(&pair[0]))) {
            let is_own = own.contains(&pair[0]);
            match stretches.last_mut().filter(|last| (last.0.end, last.1) == (pair[0], is_own)) {
                Some(last) => last.0.end = pair[1],
                None => stretches.push((pair[0]..pair[1], is_own)),
            }
        }
        Slab::new(stretches)
    }

    /// The share of the lattice that the rank with the most stores.
    pub(crate) fn largest_share(&self) -> f64 {
        let most = (0..self.slabs).map(|rank| self.slab(rank).len()).max().unwrap_or(0);
        most as f64 / self.sheets.count() as f64
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn stretches(cut: &Cut, rank: usize) -> Vec<Range<usize>> {
        cut.slab(rank).stretches().iter().map(|stretch| stretch.whole.clone()).collect()
    }

    #[test]
    fn a_slab_is_little_more_than_its_share() {
        let sheets = Sheets::of_rows(&Lattice::square(16_384).unwrap());
        let cut = Cut::new(sheets, 3, (1 << 28) as f64, false);
        assert_eq!(cut.sweeps, 8);
        assert_eq!(stretches(&cut, 0), [0..2730, 2730..2738, 8184..8192]);
        assert_eq!(stretches(&cut, 1), [2722..2730, 2730..5461, 5461..5469]);
        assert!(cut.largest_share() < 0.34);
    }

    #[test]
    fn a_low_last_strip_brings_its_end_next_to_the_first_sheet() {
        let sheets = Sheets { axis: 1, thickness: 2, cells: 200, closing: 70, speed: 4, reach: 0 };
        let cut = Cut { sheets, slabs: 4, sweeps: 1 };
        assert_eq!(stretches(&cut, 0), [0..25, 25..27, 69..72, 98..100]);
        assert_eq!(stretches(&cut, 1), [23..25, 25..50, 50..52]);
        assert_eq!(stretches(&cut, 2), [0..2, 48..50, 50..75, 75..77, 99..100]);
    }
}
