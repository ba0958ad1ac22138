//! Counts unlike pairs of spins at given distances, from which correlations follow.

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use super::ranges::overlap;
use super::{VectorLevel, colours};
use crate::model::Shape;
use crate::rng::Stream;

/// The pairs of sites that lie `distance` apart along `axis`, without wrapping around.
///
/// At distance 0 each site is paired with its spin in the ordered state instead.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Probe {
    pub axis: usize,
    pub distance: usize,
}

/// Which pairs to count, and how to divide the counts.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Survey {
    pub shape: Shape,
    /// Whether the ordered state has its odd sites down.
    pub staggered: bool,
    /// For any other ordered state with down spins, its packed words. The spins are then counted
    /// relative to it.
    pub gauge: Option<Vec<u64>>,
    /// Chain c counts towards group `c % groups`.
    pub groups: usize,
    /// The bands that are counted separately, as ranges of rows. In three dimensions a band
    /// consists of whole planes. A pair belongs to the band of its first site.
    pub bands: Vec<Range<usize>>,
    pub probes: Vec<Probe>,
}

/// Consecutive rows of one chain, as the words of their two colours.
pub(super) struct Block<'a> {
    pub rows: Range<usize>,
    pub colours: [&'a [u32]; 2],
}

impl Survey {
    /// The number of counts: one for each group, band and probe, with the probe varying fastest.
    pub(crate) fn counts(&self) -> usize {
        self.groups * self.bands.len() * self.probes.len()
    }

    /// The row in which the pairs that start in `row` end, or `None` if that is beyond the lattice.
    fn partner(&self, probe: Probe, row: usize) -> Option<usize> {
        let Shape { height, depth, .. } = self.shape;
        match probe.axis {
            0 => Some(row),
            1 => (row % height + probe.distance < height).then_some(row + probe.distance),
            _ => (row / height + probe.distance < depth).then_some(row + probe.distance * height),
        }
    }

    /// Those of `rows` from which `probe` could lead into `partners`.
    pub(super) fn leading(
        &self,
        probe: Probe,
        rows: &Range<usize>,
        partners: &Range<usize>,
    ) -> Range<usize> {
        let step = probe.distance * [0, 1, self.shape.height][probe.axis];
        overlap(rows, &(partners.start.saturating_sub(step)..partners.end.saturating_sub(step)))
    }

    /// The same for one chain whose spins are [prepared](Self::prepare).
    pub(super) fn of_one_chain(&self) -> Self {
        let (bands, probes) = (self.bands.clone(), self.probes.clone());
        Self { gauge: None, groups: 1, bands, probes, ..*self }
    }

    /// The counts to which `chain` adds.
    pub(super) fn counts_of<'a>(&self, chain: usize, counts: &'a mut [u64]) -> &'a mut [u64] {
        let cells = self.bands.len() * self.probes.len();
        &mut counts[chain % self.groups * cells..][..cells]
    }

    /// The number of pairs that `probe` finds in one band of one chain.
    pub(crate) fn pairs(&self, probe: Probe, band: Range<usize>) -> u64 {
        let in_row = self.shape.width - if probe.axis == 0 { probe.distance } else { 0 };
        (band.filter(|&row| self.partner(probe, row).is_some()).count() * in_row) as u64
    }

    /// Takes packed words, from `first` on, relative to the gauge. Each of the `vacancies` gets one of the
    /// `coins`, which adds as little to a correlation as a spin of 0.
    pub(super) fn prepare(
        &self,
        first: usize,
        words: impl Iterator<Item = u64>,
        (vacancies, coins): (&[u64], Stream),
    ) -> impl Iterator<Item = u64> {
        (first..).zip(words).zip(self.shape.walk(first)).map(move |((index, word), (_, sites))| {
            let reversed = self.gauge.as_ref().map_or(0, |gauge| !gauge[index] & sites);
            let guessed = vacancies.get(index).map_or(0, |vacant| vacant & coins.coins(index));
            (word | guessed) ^ reversed
        })
    }

    /// Adds to `counts` the unlike pairs of one chain, given as its packed words. See [`Self::prepare`].
    pub(crate) fn count_packed(
        &self,
        chain: usize,
        words: &[u64],
        missing: (&[u64], Stream),
        counts: &mut [u64],
    ) {
        let rows = self.prepare(0, words.iter().copied(), missing).zip(self.shape.walk(0));
        let split = rows.map(|(word, (parity, _))| colours::split(word, parity));
        let (even, odd): (Vec<_>, Vec<_>) = split.map(|[even, odd]| (even, odd)).unzip();
        let whole = Block { rows: 0..self.shape.rows(), colours: [&even, &odd] };
        self.count(VectorLevel::best(), chain, [&whole; 2], counts);
    }

    /// Adds to `counts` the unlike pairs of one chain that start in the first of `blocks` and end in the second.
    pub(super) fn count(
        &self,
        level: VectorLevel,
        chain: usize,
        blocks: [&Block; 2],
        counts: &mut [u64],
    ) {
        let counts = self.counts_of(chain, counts).par_iter_mut().enumerate();
        counts.with_min_len((1 << 14) / self.shape.words() + 1).for_each(|(cell, count)| {
            let (band, probe) =
                (&self.bands[cell / self.probes.len()], self.probes[cell % self.probes.len()]);
            let rows = self.leading(probe, &overlap(band, &blocks[0].rows), &blocks[1].rows);
            *count +=
                fearless_simd::dispatch!(level.0, simd => self.unlike(simd, blocks, probe, rows));
        });
    }

    #[inline(always)]
    fn unlike<S: Simd>(&self, _: S, blocks: [&Block; 2], probe: Probe, rows: Range<usize>) -> u64 {
        let (shape, row_words) = (self.shape, self.shape.row_words());
        let along = if probe.axis == 0 { probe.distance } else { 0 };
        let words = |block: usize, colour: usize, row: usize| {
            let Block { rows, colours } = blocks[block];
            &colours[colour][(row - rows.start) * row_words..][..row_words]
        };
        let mut unlike = 0;
        for row in rows {
            let Some(partner) = self.partner(probe, row) else { continue };
            for colour in 0..2 {
                // The sites of this colour are at x = 2i + offset.
                let offset = shape.parity(row) ^ colour;
                let sites = (shape.width + 1 - offset - along) / 2;
                let (first, second) =
                    (words(0, colour, row), words(1, colour ^ probe.distance & 1, partner));
                unlike += if probe.distance > 0 {
                    differing(first, second, (offset + along) / 2, sites)
                } else {
                    let up = first.iter().map(|word| u64::from(word.count_ones())).sum();
                    if self.staggered && colour == 1 { up } else { sites as u64 - up }
                };
            }
        }
        unlike
    }
}

/// Counts the i below `bits` for which bit i of `first` differs from bit i + `shift` of `second`.
#[inline(always)]
fn differing(first: &[u32], second: &[u32], shift: usize, bits: usize) -> u64 {
    let Some(last) = bits.div_ceil(32).checked_sub(1) else { return 0 };
    let (second, shift) = (&second[shift / 32..], shift as u32 % 32);
    let unlike = |a: u32, low: u32, high: u32| a ^ (low >> shift | high << 1 << (31 - shift));
    let mut count = 0;
    for ((&a, &low), &high) in first[..last].iter().zip(second).zip(&second[1..]) {
        count += u64::from(unlike(a, low, high).count_ones());
    }
    let end = unlike(first[last], second[last], second.get(last + 1).copied().unwrap_or(0));
    count + u64::from((end << (32 * (last + 1) - bits)).count_ones())
}
