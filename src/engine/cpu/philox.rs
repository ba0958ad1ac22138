//! Philox on vectors of words.

use fearless_simd::prelude::*;

use crate::rng::{MULTIPLIERS, ROUNDS, Stream, round_keys};

/// A [`Stream`] with its round keys in vectors.
///
/// Each 32-bit value sits in the low half of a 64-bit lane, where the widening multiply of every
/// instruction set finds it. What the high halves hold does not matter.
pub(crate) struct VectorStream<S: Simd> {
    simd: S,
    fixed: [u32; 2],
    keys: [[S::u64s; 2]; ROUNDS],
}

const LOW: u64 = 0xffff_ffff;

impl<S: Simd> VectorStream<S> {
    #[inline(always)]
    pub(crate) fn new(simd: S, stream: Stream) -> Self {
        let mut keys = [[S::u64s::simd_from(simd, 0); 2]; ROUNDS];
        for (vectors, key) in keys.iter_mut().zip(round_keys(stream.key)) {
            for i in 0..2 {
                vectors[i] = S::u32s::simd_from(simd, key[i]).bitcast();
            }
        }
        Self { simd, fixed: stream.fixed, keys }
    }

    /// [`Stream::digits`] of each of `words`, for `BLOCKS` blocks from `block` on.
    #[inline(always)]
    pub(crate) fn digits<const BLOCKS: usize>(
        &self,
        words: S::u32s,
        block: u32,
    ) -> [[S::u32s; 4]; BLOCKS] {
        let even = self.half::<BLOCKS>(words.bitcast(), block);
        let odd = self.half::<BLOCKS>(words.bitcast::<S::u64s>() >> 32, block);
        let mut digits = [[words; 4]; BLOCKS];
        for b in 0..BLOCKS {
            for i in 0..4 {
                digits[b][i] = ((even[b][i] & LOW) | (odd[b][i] << 32)).bitcast();
            }
        }
        digits
    }

    #[inline(always)]
    fn half<const BLOCKS: usize>(&self, words: S::u64s, block: u32) -> [[S::u64s; 4]; BLOCKS] {
        let mut states = [[words; 4]; BLOCKS];
        for (b, x) in states.iter_mut().enumerate() {
            x[0] = S::u64s::simd_from(self.simd, u64::from(self.fixed[0]));
            x[2] = S::u64s::simd_from(self.simd, u64::from(self.fixed[1]));
            x[3] = S::u64s::simd_from(self.simd, u64::from(block) + b as u64);
        }
        // Unrolled in the source, so that the compiler sees what the first rounds share.
        macro_rules! rounds {
            ($($round:literal)*) => {$(
                for x in &mut states {
                    let [k0, k1] = self.keys[$round];
                    let a = (x[0] & LOW) * u64::from(MULTIPLIERS[0]);
                    let b = (x[2] & LOW) * u64::from(MULTIPLIERS[1]);
                    *x = [(b >> 32) ^ (x[1] ^ k0), b, (a >> 32) ^ (x[3] ^ k1), a];
                }
            )*};
        }
        rounds!(0 1 2 3 4 5 6 7 8 9);
        states
    }
}
