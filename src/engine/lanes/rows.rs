//! The runs through which the rows of a block reach their neighbours.

use std::array::from_fn;

use super::axis::Segment;
use super::layout::{Block, Layout};
use super::planes::Random;
use super::runs::{Role, Source, Tiler};
use crate::model::{AXES, End, Offset, box_of};

/// A spin as a move sees it: a site of the cell that lies `offset` from one of the move's ends. That
/// end's cell lies `via` from the move's own.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reach {
    pub within: usize,
    pub via: Offset,
    pub offset: Offset,
    /// Whether it counts with the opposite sign.
    pub negated: bool,
    /// Whether it is a fixed up spin instead, which stands for a field.
    pub fixed: bool,
    /// What disorder does to it.
    pub random: Random,
}

impl Reach {
    /// One of the ends themselves.
    pub(super) fn end(within: usize, via: Offset) -> Self {
        Self {
            within,
            via,
            offset: [0; AXES],
            negated: false,
            fixed: false,
            random: Random::default(),
        }
    }
}

impl Layout {
    /// Fills a slot of the newest words of `tiler`, which are those of `block`, with what they
    /// reach. It leaves out the runs whose source `keeps` refuses.
    pub(super) fn add_slot(
        &self,
        (tiler, slot): (&mut Tiler, usize),
        block: &Block,
        reach: Reach,
        keeps: fn(Source) -> bool,
    ) {
        let segments: [_; AXES] = from_fn(|axis| {
            let whole =
                self.axes[axis].segments(block.classes[axis], reach.via[axis], reach.offset[axis]);
            Vec::from_iter(whole.into_iter().flat_map(|segment| segment.within(&self.slabs[axis])))
        });
        let steps: [Vec<(&Segment, usize)>; AXES] = from_fn(|axis| {
            let length = |segment: &Segment| if axis == 0 { 1 } else { segment.length };
            segments[axis]
                .iter()
                .flat_map(|segment| (0..length(segment)).map(move |step| (segment, step)))
                .collect()
        });
        let cut = self.axes.iter().position(|axis| axis.strips > 1).unwrap_or(0);
        let repeater = self.seats().repeater();
        let Random { signs, presence } = reach.random;
        let role = if presence.is_some() { Role::Bits } else { Role::Spins };
        // The segment along x varies slowest, so that runs which span whole rows join.
        for [y, z, w, x] in box_of([1, 2, 3, 0].map(|axis| steps[axis].len())) {
            let along: [_; AXES] = from_fn(|axis| steps[axis][[x, y, z, w][axis]]);
            let at = block.offset(along.map(|(segment, step)| segment.first + step));
            let end = End::joined(along.map(|(segment, step)| segment.end_after(step)));
            let from = end.at.map_or(block.first_word + at, |places| {
                let other =
                    &self.blocks[self.block_of(reach.within, places.map(|[class, _]| class))];
                other.first_word + other.offset(places.map(|[_, index]| index))
            });
            let Segment { rotation, strips, .. } = *along[cut].0;
            let (fixed, negated) = (end.at.is_none() || reach.fixed, end.negated != reach.negated);
            let source = Source { lanes: strips * repeater, rotation, fixed, negated, role };
            if keeps(source) {
                tiler.add_run(slot, [at, from, along[0].0.length], source);
            }
        }
        for (plane, role) in [(signs, Role::Bits), (presence, Role::Presence)] {
            let Some(plane) = plane else { continue };
            let run = [0, plane * self.seats().words + block.first_word, block.words()];
            tiler.add_run(slot, run, Source { role, ..Source::PLAIN });
        }
    }
}
