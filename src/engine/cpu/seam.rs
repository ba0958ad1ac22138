//! From class planes, thresholds and counters to the mask of hits. Knows no geometry.

use fearless_simd::prelude::*;

use super::philox::VectorStream;
use super::vector::{Plane, TILE, vectors};
use crate::engine::table::{EAGER_DIGITS, Entry};
use crate::rng::Stream;

/// Where the bit "certain" follows the 64 digits.
const CERTAIN: usize = 64;

/// Table entries, rearranged for the lookup of one digit at a time.
///
/// The planes of a group are combined into all their XORs, and each digit then picks one.
pub(crate) struct Thresholds {
    planes: usize,
    /// Each digit of the base, spread over a word.
    base: [u32; 65],
    /// The planes in a group: 3 or 4.
    group: usize,
    /// For each group and digit, the planes whose entry has that digit.
    picks: Vec<[u8; 65]>,
}

impl Thresholds {
    pub(crate) fn new(base: Entry, entries: &[Entry]) -> Self {
        let bit = |entry: Entry, digit| {
            if digit == CERTAIN { entry.certain() } else { entry.digit(digit) }
        };
        let planes =
            entries.iter().rposition(|&entry| entry != Entry::ZERO).map_or(1, |last| last + 1);
        let group = if planes.div_ceil(3) == planes.div_ceil(4) { 3 } else { 4 };
        let picks = entries[..planes].chunks(group).map(|entries| {
            std::array::from_fn(|digit| {
                entries.iter().rfold(0, |pick, &entry| pick << 1 | u8::from(bit(entry, digit)))
            })
        });
        let base = std::array::from_fn(|digit| 0u32.wrapping_sub(bit(base, digit).into()));
        Self { planes, base, group, picks: picks.collect() }
    }

    /// The planes of the given digits of the thresholds, for the vector at `at`.
    #[inline(always)]
    fn digits<S: Simd, const GROUP: usize, const N: usize>(
        &self,
        simd: S,
        sums: &mut [S::u32s; 16],
        planes: &[Plane],
        at: usize,
        digits: [usize; N],
    ) -> [S::u32s; N] {
        let zero = S::u32s::simd_from(simd, 0);
        let mut result = [zero; N];
        for (result, digit) in result.iter_mut().zip(digits) {
            *result ^= self.base[digit];
        }
        for (group, picks) in planes.as_chunks::<GROUP>().0.iter().zip(&self.picks) {
            for (i, plane) in group.iter().enumerate() {
                let plane = plane.load(simd, at);
                for j in 0..1 << i {
                    sums[(1 << i) + j] = sums[j] ^ plane;
                }
            }
            for (result, digit) in result.iter_mut().zip(digits) {
                *result ^= sums[usize::from(picks[digit]) % (1 << GROUP)];
            }
        }
        result
    }
}

/// The workspace of the seam, for one tile.
pub(crate) struct Seam {
    /// In: one plane for each entry of the thresholds.
    pub classes: Vec<Plane>,
    /// In: the sites that take part.
    pub sites: Plane,
    /// Out: those of them whose uniform lies below their threshold.
    pub hits: Plane,
    open: Plane,
    /// The unfinished words: their places in the tile, their open lanes and their class planes.
    queue: Plane,
    queue_open: Plane,
    queue_classes: Vec<Plane>,
}

impl Seam {
    pub(crate) fn new() -> Self {
        let zero = Plane::ZERO;
        let (classes, queue_classes) = (Vec::new(), Vec::new());
        Self {
            classes,
            sites: zero,
            hits: zero,
            open: zero,
            queue: zero,
            queue_open: zero,
            queue_classes,
        }
    }

    /// Makes room for `planes` class planes, in whole groups.
    pub(crate) fn prepare(&mut self, planes: usize) {
        self.classes.resize(planes + 3, Plane::ZERO);
        self.queue_classes.resize(self.classes.len(), Plane::ZERO);
    }

    /// Finds the hits of `words` words, of which the first is word `first` of the stream.
    #[inline(always)]
    pub(crate) fn decide<S: Simd>(
        &mut self,
        simd: S,
        thresholds: &Thresholds,
        stream: Stream,
        first: usize,
        words: usize,
    ) {
        match thresholds.group {
            3 => self.decide_in_groups::<S, 3>(simd, thresholds, stream, first, words),
            _ => self.decide_in_groups::<S, 4>(simd, thresholds, stream, first, words),
        }
    }

    #[inline(always)]
    fn decide_in_groups<S: Simd, const GROUP: usize>(
        &mut self,
        simd: S,
        thresholds: &Thresholds,
        stream: Stream,
        first: usize,
        words: usize,
    ) {
        let stream = VectorStream::new(simd, stream);
        let mut sums = [S::u32s::simd_from(simd, 0); 16];
        let lanes = S::u32s::from_fn(simd, |lane| lane as u32);
        let mut queued = 0;
        for at in vectors::<S>(words) {
            let random = stream.digits::<2>(lanes + (first + at) as u32, 0);
            let [certain, digits @ ..] = thresholds.digits::<S, GROUP, 9>(
                simd,
                &mut sums,
                &self.classes,
                at,
                [CERTAIN, 0, 1, 2, 3, 4, 5, 6, 7],
            );
            let sites = self.sites.load(simd, at);
            let (mut hits, mut open) = (sites & certain, sites & !certain);
            compare::<S>(random.as_flattened(), &digits, &mut hits, &mut open);
            self.hits.store::<S>(at, hits);
            self.open.store::<S>(at, open);
            let unfinished = open.simd_ne(0);
            self.queue.store::<S>(queued % TILE, (lanes + at as u32).compress(unfinished));
            queued += unfinished.to_bitmask().count_ones() as usize;
        }
        for block in EAGER_DIGITS / 4..16 {
            if queued == 0 {
                break;
            }
            queued = self.deepen::<S, GROUP>(simd, thresholds, &stream, first, block, queued);
        }
    }

    /// Draws one more block for the queued words, and returns how many stay in the queue.
    #[inline(always)]
    fn deepen<S: Simd, const GROUP: usize>(
        &mut self,
        simd: S,
        thresholds: &Thresholds,
        stream: &VectorStream<S>,
        first: usize,
        block: usize,
        queued: usize,
    ) -> usize {
        let gather = |to: &mut Plane, from: &Plane| {
            for (to, &place) in to.0.iter_mut().zip(&self.queue.0[..queued]) {
                *to = from.0[place as usize % TILE];
            }
        };
        let mut sums = [S::u32s::simd_from(simd, 0); 16];
        gather(&mut self.queue_open, &self.open);
        for (to, from) in self.queue_classes.iter_mut().zip(&self.classes[..thresholds.planes]) {
            gather(to, from);
        }
        for at in vectors::<S>(queued) {
            let [random] = stream.digits(self.queue.load(simd, at) + first as u32, block as u32);
            let wanted = [4 * block, 4 * block + 1, 4 * block + 2, 4 * block + 3];
            let digits =
                thresholds.digits::<S, GROUP, 4>(simd, &mut sums, &self.queue_classes, at, wanted);
            let (mut hits, mut open) =
                (S::u32s::simd_from(simd, 0), self.queue_open.load(simd, at));
            compare::<S>(&random, &digits, &mut hits, &mut open);
            self.queue_open.store::<S>(at, open);
            // This vector's classes are spent, so their first plane can carry its hits.
            self.queue_classes[0].store::<S>(at, hits);
        }
        let mut kept = 0;
        for i in 0..queued.min(TILE) {
            let (place, open) = (self.queue.0[i] as usize % TILE, self.queue_open.0[i]);
            self.hits.0[place] |= self.queue_classes[0].0[i];
            self.open.0[place] = open;
            self.queue.0[kept % TILE] = place as u32;
            kept += usize::from(open != 0);
        }
        kept
    }
}

/// A lane is settled at the first digit in which its uniform and its threshold differ.
#[inline(always)]
fn compare<S: Simd>(
    random: &[S::u32s],
    digits: &[S::u32s],
    hits: &mut S::u32s,
    open: &mut S::u32s,
) {
    for (&random, &digit) in random.iter().zip(digits) {
        let settled = *open & (random ^ digit);
        *hits |= settled & digit;
        *open ^= settled;
    }
}
