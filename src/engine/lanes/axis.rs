//! How the coordinates along one side of a lattice fall into classes and strips.

use std::ops::Range;

use crate::engine::ranges::overlap;
use crate::engine::slab::Slab;
use crate::model::{Boundary, End};

/// Cells whose coordinates are equal modulo `period` are of one *class*. If the period does not
/// divide a side that wraps, each coordinate that is left over is a class of its own. So two cells of a
/// class are always at least a period apart.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Axis {
    side: usize,
    boundary: Boundary,
    period: usize,
    /// The coordinates before those that are left over.
    regular: usize,
    /// The coordinates in one strip, a multiple of the period. The last strip may have fewer.
    height: usize,
    pub strips: usize,
}

/// Where a coordinate is stored.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub class: usize,
    /// Its rank among the coordinates of that class in its strip.
    pub index: usize,
    pub strip: usize,
}

/// Consecutive indices of one class, whose neighbours lie at consecutive indices of another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Segment {
    pub first: usize,
    pub length: usize,
    /// The class and the index of the first one's neighbour.
    pub end: End<[usize; 2]>,
    /// Rotating a neighbour's word left by this puts each neighbour in the lane of its site.
    pub rotation: u8,
    /// A bit for each strip in which all that holds.
    pub strips: u32,
}

impl Axis {
    /// With strips as low as they can be if there are at most `most_strips`.
    pub(super) fn new(side: usize, boundary: Boundary, period: usize, most_strips: usize) -> Self {
        let regular = if boundary.wraps() { side - side % period } else { side };
        let height = regular.div_ceil(most_strips).next_multiple_of(period).max(period);
        Self { side, boundary, period, regular, height, strips: regular.div_ceil(height).max(1) }
    }

    fn regular_classes(&self) -> usize {
        self.period.min(self.regular)
    }

    pub(super) fn is_left_over(&self, class: usize) -> bool {
        class >= self.regular_classes()
    }

    pub(super) fn classes(&self) -> usize {
        self.regular_classes() + self.side - self.regular
    }

    /// The number of indices in `class`.
    pub(super) fn length(&self, class: usize) -> usize {
        match class < self.regular_classes() {
            true => (self.height.min(self.regular) - class).div_ceil(self.period),
            false => 1,
        }
    }

    /// The number of coordinates in `class` that have one of these `indices`, over all strips.
    pub(super) fn members(&self, class: usize, indices: &Range<usize>) -> usize {
        let within = |length| overlap(indices, &(0..length)).len();
        if self.is_left_over(class) {
            return within(1);
        }
        let last_strip = self.regular - (self.strips - 1) * self.height;
        (self.strips - 1) * within(self.length(class))
            + within(last_strip.saturating_sub(class).div_ceil(self.period))
    }

    /// The regular coordinates in a strip, and the index of the very last one.
    pub(super) fn strip_cells(&self) -> [usize; 2] {
        [self.height.min(self.regular), self.place(self.regular.saturating_sub(1)).index]
    }

    #[inline]
    pub(super) fn place(&self, coordinate: usize) -> Place {
        if coordinate >= self.regular {
            let class = self.regular_classes() + coordinate - self.regular;
            return Place { class, index: 0, strip: 0 };
        }
        let strip = if self.strips > 1 { coordinate / self.height } else { 0 };
        let within = coordinate - strip * self.height;
        Place { class: within % self.period, index: within / self.period, strip }
    }

    /// Calls `visit(first, count, place)` for stretches of one class within one strip, which
    /// together make up `coordinates`. The members of a stretch lie a period apart.
    #[inline]
    pub(super) fn for_stretches(
        &self,
        coordinates: Range<usize>,
        mut visit: impl FnMut(usize, usize, Place),
    ) {
        let mut start = coordinates.start;
        while start < coordinates.end {
            let strip_end = ((start / self.height + 1) * self.height).min(self.regular);
            let end = strip_end.max(start + 1).min(coordinates.end);
            for first in start..end.min(start + self.period) {
                visit(first, (end - first).div_ceil(self.period), self.place(first));
            }
            start = end;
        }
    }

    pub(super) fn period(&self) -> usize {
        self.period
    }

    /// How far apart the coordinates of `class` with one index lie in neighbouring strips, or 0 if only
    /// one strip has any.
    pub(super) fn strip_pitch(&self, class: usize) -> usize {
        if self.strips > 1 && !self.is_left_over(class) { self.height } else { 0 }
    }

    /// The reverse of [`Self::place`]. `None` for a place that no coordinate has.
    pub(super) fn coordinate(&self, Place { class, index, strip }: Place) -> Option<usize> {
        match class.checked_sub(self.regular_classes()) {
            Some(left_over) => (strip == 0).then_some(self.regular + left_over),
            None => Some(strip * self.height + index * self.period + class)
                .filter(|&coordinate| coordinate < self.regular),
        }
    }

    /// What lies `offset` from the coordinate that is `via` from this one. Only the sign of the
    /// second step counts, and the first must lead to a site.
    pub(super) fn reach(&self, coordinate: usize, via: isize, offset: isize) -> Option<End<usize>> {
        let step = |from, offset| self.boundary.step(self.side, from, offset);
        step(step(coordinate, via)?.at?, offset)
    }

    /// The shortest side whose classes border on each other as this one's do.
    pub(super) fn shortened(&self) -> Self {
        let side = self.side.min(2 * self.period + self.side % self.period);
        Self::new(side, self.boundary, self.period, 1)
    }

    pub(super) fn side(&self) -> usize {
        self.side
    }

    /// Where the coordinates of `class` find what they [reach](Self::reach).
    pub(crate) fn segments(&self, class: usize, via: isize, offset: isize) -> Vec<Segment> {
        let (mut segments, mut here) = (Vec::<Segment>::new(), Vec::<Segment>::new());
        for index in 0..self.length(class) {
            for strip in 0..self.strips {
                let own = self.coordinate(Place { class, index, strip });
                let Some(end) = own.and_then(|own| self.reach(own, via, offset)) else { continue };
                let end = end.map(|other| self.place(other));
                let rotation = end.at.map_or(0, |other| strip.wrapping_sub(other.strip) as u8 % 32);
                let end = end.map(|other| [other.class, other.index]);
                match here.iter_mut().find(|known| (known.end, known.rotation) == (end, rotation)) {
                    Some(known) => known.strips |= 1 << strip,
                    None => here.push(Segment {
                        first: index,
                        length: 1,
                        end,
                        rotation,
                        strips: 1 << strip,
                    }),
                }
            }
            for new in here.drain(..) {
                match segments.iter_mut().find(|known| known.leads_to(&new)) {
                    Some(known) => known.length += 1,
                    None => segments.push(new),
                }
            }
        }
        segments
    }
}

impl Segment {
    /// The end that belongs to the index `step` places after the first.
    pub(super) fn end_after(&self, step: usize) -> End<[usize; 2]> {
        self.end.map(|[class, index]| [class, index + step])
    }

    /// Its pieces that have both ends in `slab`, with the indices at which those are stored.
    pub(super) fn within(self, slab: &Slab) -> impl Iterator<Item = Self> {
        slab.within(self.first..self.first + self.length).flat_map(move |own| {
            let end = self.end_after(own.whole.start - self.first);
            // A fixed spin is there wherever its neighbour is.
            let reached = end.at.map_or(own.whole.start, |[_, index]| index);
            slab.within(reached..reached + own.whole.len()).map(move |other| Self {
                first: own.first + (other.whole.start - reached),
                length: other.whole.len(),
                end: end.map(|[class, _]| [class, other.first]),
                ..self
            })
        })
    }

    fn leads_to(&self, next: &Self) -> bool {
        (self.first + self.length, self.end_after(self.length)) == (next.first, next.end)
            && (self.rotation, self.strips) == (next.rotation, next.strips)
    }
}
