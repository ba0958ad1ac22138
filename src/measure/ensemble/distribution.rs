//! The bins of P(q). N spins allow N + 1 overlaps, and each bin but the last holds equally many.

const MAX_BINS: usize = 101;

#[derive(Clone, Copy)]
pub(crate) struct Bins {
    sites: usize,
    /// The overlaps in one bin.
    levels: usize,
}

impl Bins {
    pub(crate) fn new(sites: usize) -> Self {
        Self { sites, levels: (sites + 1).div_ceil(MAX_BINS) }
    }

    pub(crate) fn count(self) -> usize {
        (self.sites + 1).div_ceil(self.levels)
    }

    /// Missing sites can leave an overlap between two levels. It then counts as the lower, or else as the `higher`.
    #[inline(always)]
    pub(super) fn of(self, overlap: f64, higher: bool) -> usize {
        let offset = if higher { 1.5 } else { 0.5 };
        (((overlap + 1.0) * self.sites as f64 + offset) * (0.5 / self.levels as f64)) as u32
            as usize
    }

    /// The middle and the width of a bin, in q.
    pub(crate) fn extent(self, bin: usize) -> [f64; 2] {
        let (first, end) = (bin * self.levels, (self.sites + 1).min((bin + 1) * self.levels));
        [(first + end - 1) as f64 - self.sites as f64, 2.0 * (end - first) as f64]
            .map(|x| x / self.sites as f64)
    }
}
