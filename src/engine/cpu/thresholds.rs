//! A table of thresholds, rearranged into one plane for each binary digit.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::vector::{Plane, vectors};
use crate::engine::table::{EAGER_DIGITS, Entry};

/// Where the planes lie: one of zeros, the sites that take part, the classes, then their XORs.
pub(crate) const ZERO: usize = 0;
pub(crate) const SITES: usize = 1;
pub(crate) const CLASSES: usize = 2;

/// An XOR of the planes up to the last class, with a bit for each of these 29 or fewer.
type Sum = u32;

/// Each digit of the sites' thresholds is an XOR of class planes. Many digits are the same XOR or
/// nearly so, and a short program makes the planes of all eager ones, once for a tile.
pub(crate) struct Thresholds {
    digits: [Sum; 64],
    /// Each step appends the XOR of two planes.
    program: Vec<[usize; 2]>,
    /// The planes before those that the program appends.
    inputs: usize,
    /// The plane of each eager digit.
    eager: [usize; EAGER_DIGITS],
    /// The plane of the sites whose event is certain.
    pub certain: usize,
    /// The blocks of four digits that are drawn only for words with an open site.
    pub lazy_blocks: Range<usize>,
    /// The class planes on which their digits depend.
    pub used: Vec<usize>,
}

impl Thresholds {
    /// `entries` has one entry for each class plane.
    pub(crate) fn new(base: Entry, entries: &[Entry]) -> Self {
        let inputs = CLASSES + entries.len();
        let (mut digits, mut certain) = ([0; 64], 0);
        for (plane, entry) in (SITES..).zip([&base].into_iter().chain(entries)) {
            certain |= Sum::from(entry.certain()) << plane;
            for (digit, sum) in digits.iter_mut().enumerate() {
                *sum |= Sum::from(entry.digit(digit)) << plane;
            }
        }
        // The digits of a certain event do not matter.
        for sum in &mut digits {
            if (*sum ^ certain).count_ones() < sum.count_ones() {
                *sum ^= certain;
            }
        }
        let mut sums: Vec<Sum> = (0..inputs).map(|plane| 1 << plane & !(1 << ZERO)).collect();
        let mut program = Vec::new();
        let mut plane_of = |wanted: Sum| {
            let nearest = |sums: &[Sum], wanted: Sum| {
                (0..sums.len()).min_by_key(|&i| (sums[i] ^ wanted).count_ones()).unwrap_or(ZERO)
            };
            let mut plane = nearest(&sums, wanted);
            while sums[plane] != wanted {
                let other = nearest(&sums, sums[plane] ^ wanted);
                program.push([plane, other]);
                sums.push(sums[plane] ^ sums[other]);
                plane = sums.len() - 1;
            }
            plane
        };
        let (certain, eager) = (plane_of(certain), std::array::from_fn(|k| plane_of(digits[k])));
        // A uniform that equals its threshold up to the last 1 is not below it.
        let blocks = digits.iter().rposition(|&sum| sum != 0).map_or(0, |last| last / 4 + 1);
        // At T = 0 only ties need a digit, and most words have none.
        let lazy_blocks = if blocks <= 1 { 0 } else { EAGER_DIGITS / 4 }..blocks;
        let any = digits[4 * lazy_blocks.start..].iter().fold(0, |any, sum| any | sum);
        let used = (CLASSES..inputs).filter(|plane| any >> plane & 1 == 1).collect();
        Self { digits, program, inputs, eager, certain, lazy_blocks, used }
    }

    /// How many planes it needs in all.
    pub(crate) fn planes(&self) -> usize {
        self.inputs + self.program.len()
    }

    /// Those that [`Self::expand`] has made.
    #[inline(always)]
    pub(crate) fn eager_planes<'a>(&self, planes: &'a [Plane]) -> [&'a Plane; EAGER_DIGITS] {
        let mut eager = [&planes[ZERO]; EAGER_DIGITS];
        for (plane, index) in eager.iter_mut().zip(self.eager) {
            *plane = &planes[index];
        }
        eager
    }

    /// Makes the planes of the eager digits.
    #[inline(always)]
    pub(crate) fn expand<S: Simd>(&self, simd: S, planes: &mut [Plane], words: usize) {
        for (plane, &[a, b]) in (self.inputs..).zip(&self.program) {
            let (before, rest) = planes.split_at_mut(plane);
            let (a, b, sum) = (&before[a], &before[b], &mut rest[0]);
            for at in vectors::<S>(words) {
                sum.store::<S>(at, a.load(simd, at) ^ b.load(simd, at));
            }
        }
    }

    /// The four digits of `block`, each spread over a word: of the base, and of each used plane.
    pub(crate) fn block(&self, block: usize) -> ([u32; 4], impl Iterator<Item = [u32; 4]>) {
        let sums = self.digits.as_chunks::<4>().0[block];
        let spread = move |plane: usize| sums.map(|sum| (sum >> plane & 1).wrapping_neg());
        (spread(SITES), self.used.iter().map(move |&plane| spread(plane)))
    }
}
