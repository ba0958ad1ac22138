//! Arithmetic on ranges of sheets, rows, words or chains.

use std::ops::Range;

/// What two ranges have in common. It may be empty.
#[inline]
pub(super) fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}

/// `range` in a finer unit, of which each of its members has `each`, and of which there are `total`.
pub(super) fn scaled(range: &Range<usize>, each: usize, total: usize) -> Range<usize> {
    range.start.saturating_mul(each).min(total)..range.end.saturating_mul(each).min(total)
}
