//! The word and the lane of each site of a lattice.

use std::array::from_fn;
use std::ops::Range;

use super::arrangement::{Seats, Sites};
use super::axis::{Axis, Place};
use crate::engine::combs::{Comb, Steps};
use crate::engine::slab::{Slab, Stretch};
use crate::model::{AXES, Cell, Lattice, Layers, box_of};

/// The sites that have one place in their cells, and whose cells are of one class along each axis.
/// Its words are stored together, x running fastest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Block {
    pub within: usize,
    pub classes: [usize; AXES],
    pub first_word: usize,
    /// The stored words along each axis.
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

/// The longest side is cut into up to 32 strips, which lie in consecutive lanes. The words with one index along
/// an axis make a [sheet](crate::engine::slab).
#[derive(Clone, Debug)]
pub(super) struct Layout {
    pub axes: [Axis; AXES],
    /// The indices that are stored. Only those of one axis can be fewer than all.
    pub slabs: [Slab; AXES],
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
        Self::of_axes(from_fn(axis), from_fn(|_| Slab::whole()), lattice.cell().sites())
    }

    fn of_axes(axes: [Axis; AXES], slabs: [Slab; AXES], cell_sites: usize) -> Self {
        let (mut blocks, mut first_word) = (Vec::new(), 0);
        for within in 0..cell_sites {
            for classes in box_of(axes.map(|axis| axis.classes())) {
                let lengths =
                    from_fn(|axis| slabs[axis].scaled(1, axes[axis].length(classes[axis])).len());
                blocks.push(Block { within, classes, first_word, lengths });
                first_word += lengths.iter().product::<usize>();
            }
        }
        Self { axes, slabs, blocks, cell_sites }
    }

    /// The same with only the sheets of `slab` along `axis`.
    pub(super) fn sliced(mut self, axis: usize, slab: &Slab) -> Self {
        self.slabs[axis] = slab.clone();
        Self::of_axes(self.axes, self.slabs, self.cell_sites)
    }

    /// A small, whole lattice with the same blocks, which border on each other in the same ways.
    pub(super) fn shortened(&self) -> Self {
        let axes = self.axes.map(|axis| axis.shortened());
        Self::of_axes(axes, from_fn(|_| Slab::whole()), self.cell_sites)
    }

    /// The words that `block` has along each axis in the whole lattice.
    pub(super) fn whole_lengths(&self, block: &Block) -> [usize; AXES] {
        from_fn(|axis| self.axes[axis].length(block.classes[axis]))
    }

    /// The stored words of `block` within some `sheets`, counted from its first.
    pub(super) fn stretches(&self, block: &Block, sheets: Range<usize>) -> Vec<Stretch> {
        let axis = self.slabs.iter().position(|slab| !slab.is_whole()).unwrap_or(AXES - 1);
        let lengths = self.whole_lengths(block);
        let [inner, outer] =
            [&lengths[..axis], &lengths[axis + 1..]].map(|own| own.iter().product::<usize>());
        let sheets = self.slabs[axis].within(sheets.start..sheets.end.min(lengths[axis]));
        let of_line = |line: usize| {
            sheets.clone().map(move |Stretch { whole, first, is_own }| {
                let [start, end] =
                    [whole.start, whole.end].map(|index| (line * lengths[axis] + index) * inner);
                Stretch {
                    whole: start..end,
                    first: (line * block.lengths[axis] + first) * inner,
                    is_own,
                }
            })
        };
        (0..outer).flat_map(of_line).collect()
    }

    /// The indices of `block` along each axis that are not in a halo.
    pub(super) fn own(&self, block: &Block) -> [Stretch; AXES] {
        from_fn(|axis| {
            self.slabs[axis].scaled(1, self.axes[axis].length(block.classes[axis])).own()
        })
    }

    /// The first cell of `block` in the whole lattice.
    pub(super) fn first_cell(&self, block: &Block) -> Cell {
        let first = |axis: usize| Place { class: block.classes[axis], index: 0, strip: 0 };
        from_fn(|axis| self.axes[axis].coordinate(first(axis)).expect("no class is empty"))
    }

    pub(super) fn seats(&self) -> Seats {
        let strips = self.axes.iter().map(|axis| axis.strips).product();
        Seats { words: self.blocks.iter().map(Block::words).sum(), strips }
    }

    /// The rows of words along x, in all blocks of a whole lattice.
    pub(super) fn rows(&self) -> usize {
        self.blocks.iter().map(|block| block.words() / block.lengths[0]).sum()
    }

    /// The number of the block with these classes.
    #[inline]
    pub(super) fn block_of(&self, within: usize, classes: [usize; AXES]) -> usize {
        (0..AXES).rfold(within, |number, axis| number * self.axes[axis].classes() + classes[axis])
    }

    /// The cells of a block of a whole lattice, each with its word within the block and its strip.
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

    /// The own words of a block, for counting `layers`. A lane that holds no site is clear.
    pub(super) fn combs(&self, block: &Block, layers: &Layers) -> Option<Comb> {
        let (along, class) = (&self.axes[layers.axis], block.classes[layers.axis]);
        let (own, cell) = (self.own(block), self.first_cell(block));
        let mut steps: [Steps; AXES] = from_fn(|axis| Steps {
            count: own[axis].whole.len(),
            stride: block.lengths[..axis].iter().product(),
        });
        steps[layers.axis..].rotate_left(1);
        let [near, middle, far, teeth] = steps;
        steps.iter().all(|steps| steps.count > 0).then(|| Comb {
            first_word: block.first_word + block.offset(from_fn(|axis| own[axis].first)),
            teeth,
            tooth: [near, middle, far],
            lanes: self.seats().lanes(0),
            origin: cell[layers.axis] + own[layers.axis].whole.start * along.period(),
            pitch: along.period(),
            lane_pitch: along.strip_pitch(class),
            end: along.side(),
            part: layers.part(cell, block.within),
        })
    }

    /// See [`super::arrangement::Arrangement::find_sites`].
    pub(super) fn find_sites(
        &self,
        words: Range<usize>,
        with_halos: bool,
        visit: &mut dyn FnMut(Sites),
    ) {
        let (along, sites) = (&self.axes[0], self.cell_sites);
        let (width, gap) = (along.side() * sites, along.period() * sites);
        let stored = |axis: usize, indices| {
            self.slabs[axis].within(indices).filter(move |stretch| with_halos || stretch.is_own)
        };
        let stored_row = |mut rest: usize| {
            let mut at = [along.place(0); AXES];
            for (axis, at) in at.iter_mut().enumerate().skip(1) {
                let place = self.axes[axis].place(rest % self.axes[axis].side());
                *at = Place {
                    index: stored(axis, place.index..place.index + 1).next()?.first,
                    ..place
                };
                rest /= self.axes[axis].side();
            }
            Some(at)
        };
        let row_words = width.div_ceil(64);
        for row in words.start / row_words..words.end.div_ceil(row_words) {
            let Some(mut at) = stored_row(row) else { continue };
            let ends = [words.start, words.end]
                .map(|word| width.min(64 * word.saturating_sub(row * row_words)));
            for within in 0..sites {
                let [first, last] = ends.map(|site| (site + sites - 1 - within) / sites);
                along.for_stretches(first..last, |x, count, place| {
                    for stretch in stored(0, place.index..place.index + count) {
                        at[0] = Place { index: stretch.first, ..place };
                        let block =
                            &self.blocks[self.block_of(within, at.map(|place| place.class))];
                        let word = block.first_word + block.offset(at.map(|place| place.index));
                        let site = x * sites + within + (stretch.whole.start - place.index) * gap;
                        visit(Sites {
                            bit: 64 * row * row_words + site - 64 * words.start,
                            gap,
                            stored: word..word + stretch.whole.len(),
                            strip: at.iter().map(|place| place.strip).sum(),
                        });
                    }
                });
            }
        }
    }
}
