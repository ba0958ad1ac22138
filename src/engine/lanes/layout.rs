//! The word and the lane of each site of a lattice.

use std::array::from_fn;

use super::arrangement::Seats;
use super::axis::{Axis, Place};
use crate::engine::combs::{Comb, Steps};
use crate::model::{AXES, Cell, Lattice, Layers, box_of};

/// The sites that have one place in their cells, and whose cells are of one class along each axis.
/// Its words are stored together, x running fastest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub within: usize,
    pub classes: [usize; AXES],
    pub first_word: usize,
    /// The words along each axis.
    pub lengths: [usize; AXES],
}

impl Block {
    pub(super) fn words(&self) -> usize {
        self.lengths.iter().product()
    }

    /// The word at these indices, counted from the block's first.
    #[inline]
    pub(super) fn offset(&self, indices: [usize; AXES]) -> usize {
        (0..AXES).rfold(0, |offset, axis| offset * self.lengths[axis] + indices[axis])
    }
}

/// The longest side is cut into up to 32 strips, which lie in consecutive lanes.
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub axes: [Axis; AXES],
    pub blocks: Vec<Block>,
    cell_sites: usize,
}

impl Layout {
    pub(super) fn new(lattice: &Lattice, period: usize) -> Self {
        let sides = lattice.extent();
        let longest = (0..AXES).max_by_key(|&axis| sides[axis]).unwrap_or(0);
        let axis = |axis| {
            Axis::new(
                sides[axis],
                lattice.boundary(axis),
                period,
                if axis == longest { 32 } else { 1 },
            )
        };
        Self::of_axes(from_fn(axis), lattice.cell().sites())
    }

    fn of_axes(axes: [Axis; AXES], cell_sites: usize) -> Self {
        let (mut blocks, mut first_word) = (Vec::new(), 0);
        for within in 0..cell_sites {
            for classes in box_of(axes.map(|axis| axis.classes())) {
                let lengths = from_fn(|axis| axes[axis].length(classes[axis]));
                blocks.push(Block { within, classes, first_word, lengths });
                first_word += lengths.iter().product::<usize>();
            }
        }
        Self { axes, blocks, cell_sites }
    }

    /// A small lattice with the same blocks, which border on each other in the same ways.
    pub(super) fn shortened(&self) -> Self {
        Self::of_axes(self.axes.map(|axis| axis.shortened()), self.cell_sites)
    }

    pub(super) fn seats(&self) -> Seats {
        let strips = self.axes.iter().map(|axis| axis.strips).product();
        Seats { words: self.blocks.iter().map(Block::words).sum(), strips }
    }

    /// The rows of words along x, in all blocks.
    pub(super) fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.words() / block.lengths[0]).sum()
    }

    /// The number of the block with these classes.
    #[inline]
    pub(super) fn block_of(&self, within: usize, classes: [usize; AXES]) -> usize {
        (0..AXES).rfold(within, |number, axis| number * self.axes[axis].classes() + classes[axis])
    }

    /// The cells of a block, each with its word within the block and its strip.
    pub(super) fn cells(&self, block: &Block) -> impl Iterator<Item = (Cell, usize, usize)> {
        let strips = self.seats().strips;
        box_of(block.lengths).enumerate().flat_map(move |(word, indices)| {
            (0..strips).filter_map(move |strip| {
                let [x, y, z, w] = from_fn(|axis| {
                    let strip = if self.axes[axis].strips > 1 { strip } else { 0 };
                    self.axes[axis].coordinate(Place {
                        class: block.classes[axis],
                        index: indices[axis],
                        strip,
                    })
                });
                Some(([x?, y?, z?, w?], word, strip))
            })
        })
    }

    /// The words of a block, for counting `layers`. A lane that holds no site is clear.
    pub(super) fn combs(&self, block: &Block, layers: &Layers) -> Option<Comb> {
        let (along, class) = (&self.axes[layers.axis], block.classes[layers.axis]);
        let mut steps: [Steps; AXES] = from_fn(|axis| Steps {
            count: block.lengths[axis],
            stride: block.lengths[..axis].iter().product(),
        });
        steps[layers.axis..].rotate_left(1);
        let ([near, middle, far, teeth], (cell, ..)) = (steps, self.cells(block).next()?);
        Some(Comb {
            first_word: block.first_word,
            teeth,
            tooth: [near, middle, far],
            lanes: self.seats().lanes(0),
            origin: cell[layers.axis],
            pitch: along.period(),
            lane_pitch: along.strip_pitch(class),
            end: along.side(),
            part: layers.part(cell, block.within),
        })
    }

    /// See [`super::arrangement::Arrangement::places`].
    pub(super) fn places(&self, word: usize, places: &mut [(u32, u32); 64]) -> usize {
        let (along, sites) = (&self.axes[0], self.cell_sites);
        let row_words = (along.side() * sites).div_ceil(64);
        let (mut rest, start) = (word / row_words, word % row_words * 64);
        let end = (start + 64).min(along.side() * sites);
        let mut at: [Place; AXES] = from_fn(|axis| {
            let side = if axis == 0 { 1 } else { self.axes[axis].side() };
            let place = self.axes[axis].place(rest % side);
            rest /= side;
            place
        });
        for within in 0..sites {
            let [first, last] = [start, end].map(|site| (site + sites - 1 - within) / sites);
            along.for_stretches(first..last, |x, count, place| {
                at[0] = place;
                let block = &self.blocks[self.block_of(within, at.map(|place| place.class))];
                let word = block.first_word + block.offset(at.map(|place| place.index));
                let strip = at.iter().map(|place| place.strip as u32).sum();
                for step in 0..count {
                    places[(x + step * along.period()) * sites + within - start] =
                        ((word + step) as u32, strip);
                }
            });
        }
        end - start
    }
}
