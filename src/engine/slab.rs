//! What one rank stores of a lattice: its own sheets, and its halos.
//!
//! A *sheet* is the thinnest slice that a layout can be cut into, such as two rows of a checkerboard.

use std::ops::Range;

use super::ranges::{overlap, scaled};

/// Consecutive sheets that are stored together. The same describes their rows or their words.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Stretch {
    /// Their numbers in the whole lattice, which address their random bits.
    pub whole: Range<usize>,
    /// Where the first is stored.
    pub first: usize,
    /// Halos are swept too, but not counted.
    pub is_own: bool,
}

impl Stretch {
    pub(crate) fn stored(&self) -> Range<usize> {
        self.first..self.first + self.whole.len()
    }
}

/// Stretches in the order of the whole lattice, which are stored without gaps. At most one is the rank's own.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Slab(Vec<Stretch>);

impl Slab {
    /// All of a lattice, however many sheets it has.
    pub(crate) fn whole() -> Self {
        Self::new([(0..usize::MAX, true)])
    }

    /// From ascending ranges, each with whether it is the rank's own.
    pub(crate) fn new(ranges: impl IntoIterator<Item = (Range<usize>, bool)>) -> Self {
        let ranges = ranges.into_iter().filter(|(whole, _)| !whole.is_empty());
        let stretches = ranges.scan(0, |end, (whole, is_own)| {
            *end += whole.len();
            Some(Stretch { first: *end - whole.len(), whole, is_own })
        });
        Self(stretches.collect())
    }

    pub(crate) fn is_whole(&self) -> bool {
        self.0.first().is_some_and(|first| first.whole.end == usize::MAX)
    }

    /// The same in a finer unit, of which a sheet has `each` and the lattice has `total`.
    pub(crate) fn scaled(&self, each: usize, total: usize) -> Self {
        Self::new(self.0.iter().map(|own| (scaled(&own.whole, each, total), own.is_own)))
    }

    pub(crate) fn stretches(&self) -> &[Stretch] {
        &self.0
    }

    /// The parts of the stretches that lie within `range`.
    #[inline]
    pub(crate) fn within(&self, range: Range<usize>) -> impl Iterator<Item = Stretch> + Clone {
        self.0.iter().filter_map(move |Stretch { whole, first, is_own }| {
            let common = overlap(whole, &range);
            let first = first + (common.start - whole.start);
            (!common.is_empty()).then_some(Stretch { whole: common, first, is_own: *is_own })
        })
    }

    /// It may be empty.
    pub(crate) fn own(&self) -> Stretch {
        let none = Stretch { whole: 0..0, first: 0, is_own: true };
        self.0.iter().find(|stretch| stretch.is_own).cloned().unwrap_or(none)
    }

    /// How many are stored.
    pub(crate) fn len(&self) -> usize {
        self.0.last().map_or(0, |last| last.stored().end)
    }
}
