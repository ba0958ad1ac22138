//! The aligned tile of words that every CPU kernel works on.

use fearless_simd::prelude::*;

/// Words handled at a time: few enough that the planes of a usual rule stay in the L1 cache.
pub(crate) const TILE: usize = 512;
/// Lanes of the widest vector.
pub(crate) const MAX_LANES: usize = 16;

/// One bit for each site of a tile, with slack so that a last vector may run over.
pub(crate) type Words = [u32; TILE + 2 * MAX_LANES];

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, words: &Words, at: usize) -> S::u32s {
    S::u32s::from_slice(simd, &words[at..at + S::u32s::LEN])
}

/// Returns `at`, which must already be below `TILE`. The modulo shows that to the compiler, which
/// then drops the bounds check.
#[inline(always)]
pub(crate) fn within(at: usize) -> usize {
    at % TILE
}

/// An owned [`Words`], aligned to a cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Plane(pub Words);

impl Plane {
    pub(crate) const ZERO: Self = Self([0; TILE + 2 * MAX_LANES]);

    #[inline(always)]
    pub(crate) fn load<S: Simd>(&self, simd: S, at: usize) -> S::u32s {
        load(simd, &self.0, at)
    }

    #[inline(always)]
    pub(crate) fn store<S: Simd>(&mut self, at: usize, vector: S::u32s) {
        vector.store_slice(&mut self.0[at..at + S::u32s::LEN]);
    }
}

/// The offsets of the vectors that cover `words` words of a tile.
#[inline(always)]
pub(crate) fn vectors<S: Simd>(words: usize) -> impl Iterator<Item = usize> {
    // The bound lets the compiler drop every index check on a plane.
    (0..words.min(TILE).div_ceil(S::u32s::LEN)).map(|vector| vector * S::u32s::LEN)
}

/// Asks for a word to be brought into the cache, if it exists and the processor takes hints.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables, reason = "no stable intrinsic"))]
pub(crate) fn prefetch<S: Simd>(simd: S, words: &[u32], at: usize) {
    #[cfg(target_arch = "x86_64")]
    if let (Some(sse2), Some(word)) = (simd.level().as_sse2(), words.get(at)) {
        use std::arch::x86_64::{_MM_HINT_T0, _mm_prefetch};
        fearless_simd::kernel!(
            #[inline]
            fn hint(sse2: Sse2, word: &u32) {
                _mm_prefetch::<_MM_HINT_T0>(std::ptr::from_ref(word).cast());
            }
        );
        hint(sse2, word);
    }
}

/// The vector (0, 1, 2, …).
#[inline(always)]
pub(crate) fn lane_numbers<S: Simd>(simd: S) -> S::u32s {
    S::u32s::from_fn(simd, |lane| lane as u32)
}

/// Counts set bits across many vectors.
pub(crate) struct Popcount<S: Simd>(S::u64s);

impl<S: Simd> Popcount<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S) -> Self {
        Self(S::u64s::simd_from(simd, 0))
    }

    #[inline(always)]
    pub(crate) fn add(&mut self, bits: S::u32s) {
        self.0 += bits.bitcast::<S::u64s>().count_ones();
    }

    #[inline(always)]
    pub(crate) fn total(&self) -> u64 {
        self.0.as_slice().iter().sum()
    }
}
