//! A model cut into layers across one axis. The spins in each give the waves along that axis.

use super::cell::{AXES, Cell, box_of};
use super::sublattices::{OrderParameter, Sublattices};
use super::wave::Wave;
use super::{Lattice, Model, Shape};

/// The layout of one chain's counts: for each layer, one for each place in the cell and sublattice of
/// the order parameter. Those are its *parts*. A graph is one layer with one part.
#[derive(Clone, Debug)]
pub(crate) struct Layers {
    pub axis: usize,
    /// The cells along the axis.
    pub side: usize,
    /// A layer is 2^`shift` cells thick. The last may be thinner.
    pub shift: u32,
    /// The sites of a cell.
    pub places: usize,
    /// `None` if the order is uniform.
    sublattices: Option<Sublattices>,
    extent: Cell,
    pub shape: Shape,
}

impl Lattice {
    /// The last of those with the most cells.
    pub(crate) fn longest_axis(&self) -> usize {
        (0..self.dimension()).max_by_key(|&axis| self.sides()[axis]).unwrap_or(0)
    }
}

impl Model {
    /// In cells, or 1 for a graph.
    pub(crate) fn longest_side(&self) -> usize {
        self.lattice().map_or(1, |lattice| lattice.sides()[lattice.longest_axis()])
    }
}

impl Layers {
    /// At most `most` layers across the longest side.
    pub(crate) fn new(model: &Model, most: usize) -> Self {
        Self::across(model, model.lattice().map_or(1, Lattice::longest_axis), most)
    }

    /// The same across any axis.
    pub(crate) fn across(model: &Model, axis: usize, most: usize) -> Self {
        let extent = model.lattice().map_or([model.sites(), 1, 1, 1], Lattice::extent);
        let has_sublattices =
            model.lattice().is_some() && model.spatial_order() != OrderParameter::Uniform;
        Self {
            axis,
            side: extent[axis],
            shift: extent[axis].div_ceil(most).next_power_of_two().ilog2(),
            places: model.lattice().map_or(1, |lattice| lattice.cell().sites()),
            sublattices: has_sublattices.then(|| model.sublattices()),
            extent,
            shape: model.shape(),
        }
    }

    pub(crate) fn count(&self) -> usize {
        self.side.div_ceil(1 << self.shift)
    }

    pub(crate) fn parts(&self) -> usize {
        self.places * self.sublattices.as_ref().map_or(1, Sublattices::count)
    }

    /// The counts of one chain.
    pub(crate) fn counts(&self) -> usize {
        self.count() * self.parts()
    }

    /// The part of a site. Its place in the cell varies fastest.
    #[inline]
    pub(crate) fn part(&self, cell: Cell, within: usize) -> usize {
        self.sublattices.as_ref().map_or(0, |own| own.of(cell, within)) * self.places + within
    }

    /// Where the sites of `part` with this `coordinate` along the axis are counted.
    #[inline(always)]
    pub(crate) fn index(&self, coordinate: usize, part: usize) -> usize {
        (coordinate >> self.shift) * self.parts() + part
    }

    fn period(&self) -> usize {
        self.sublattices.as_ref().map_or(1, Sublattices::period)
    }

    /// Adds the set bits of a chain's packed `words` to its `counts`.
    pub(crate) fn add(&self, words: &[u64], counts: &mut [u64]) {
        // The parts of a row repeat after this many sites.
        let repeat = self.period() * self.places;
        let spaced: u64 = (0..64).step_by(repeat).map(|bit| 1 << bit).sum();
        let [_, height, depth, length] = self.extent;
        for (mut cell, row) in
            box_of([1, height, depth, length]).zip(words.chunks(self.shape.row_words()))
        {
            for first in 0..repeat {
                cell[0] = first / self.places;
                let (part, mut bit) = (self.part(cell, first % self.places), first);
                for (index, word) in row.iter().enumerate() {
                    let mut bits = word & spaced << bit;
                    bit = (bit + 64 * (repeat - 1)) % repeat;
                    if self.axis > 0 {
                        counts[self.index(cell[self.axis], part)] += u64::from(bits.count_ones());
                        continue;
                    }
                    while bits != 0 {
                        let site = 64 * index + bits.trailing_zeros() as usize;
                        counts[self.index(site / self.places, part)] += 1;
                        bits &= bits - 1;
                    }
                }
            }
        }
    }

    /// The sites behind each count, less the `vacancies`, which are packed words or empty.
    pub(crate) fn sites(&self, vacancies: &[u64]) -> Vec<u64> {
        let (mut sites, mut missing) = (vec![0; self.counts()], vec![0; self.counts()]);
        let (period, thickness) = (self.period(), 1 << self.shift);
        for start in (0..self.side).step_by(thickness) {
            let mut extent = self.extent;
            extent[self.axis] = thickness.min(self.side - start);
            for mut cell in box_of(extent.map(|side| side.min(period))) {
                let alike = |axis: usize| (extent[axis] - cell[axis]).div_ceil(period) as u64;
                let cells: u64 = (0..AXES).map(alike).product();
                cell[self.axis] += start;
                (0..self.places)
                    .for_each(|within| sites[self.index(start, self.part(cell, within))] += cells);
            }
        }
        self.add(vacancies, &mut missing);
        sites.iter().zip(missing).map(|(sites, missing)| sites - missing).collect()
    }

    /// For each component of the order parameter, the weight that the spins of each part have in it.
    pub(crate) fn components(&self) -> Vec<Vec<f64>> {
        let uniform = Sublattices::Waves(vec![Wave::UNIFORM]);
        let of_parts = |weights: Vec<f64>| {
            Vec::from_iter((0..self.parts()).map(|part| weights[part / self.places]))
        };
        self.sublattices
            .as_ref()
            .unwrap_or(&uniform)
            .components()
            .into_iter()
            .map(of_parts)
            .collect()
    }
}
