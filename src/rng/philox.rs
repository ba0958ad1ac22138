//! Philox4x32-10 (Salmon, Moraes, Dror and Shaw, SC11).

use std::convert::Infallible;

const ROUNDS: usize = 10;
pub(crate) const MULTIPLIERS: [u32; 2] = [0xD251_1F53, 0xCD9E_8D57];
const KEY_STEPS: [u32; 2] = [0x9E37_79B9, 0xBB67_AE85];

/// Counter, key and output, from `tests/kat_vectors` of Random123 (D. E. Shaw Research).
pub(crate) const KNOWN_ANSWERS: [([u32; 4], [u32; 2], [u32; 4]); 3] = [
    ([0; 4], [0; 2], [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]),
    ([!0; 4], [!0; 2], [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]),
    (
        [0x243f_6a88, 0x85a3_08d3, 0x1319_8a2e, 0x0370_7344],
        [0xa409_3822, 0x299f_31d0],
        [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1],
    ),
];

#[inline(always)]
pub(crate) fn round_keys(key: [u32; 2]) -> [[u32; 2]; ROUNDS] {
    let mut keys = [key; ROUNDS];
    for round in 1..ROUNDS {
        let [low, high] = keys[round - 1];
        keys[round] = [low.wrapping_add(KEY_STEPS[0]), high.wrapping_add(KEY_STEPS[1])];
    }
    keys
}

#[inline(always)]
pub(crate) fn philox(key: [u32; 2], counter: [u32; 4]) -> [u32; 4] {
    round_keys(key).into_iter().fold(counter, |x, key| {
        let a = u64::from(MULTIPLIERS[0]) * u64::from(x[0]);
        let b = u64::from(MULTIPLIERS[1]) * u64::from(x[2]);
        [(b >> 32) as u32 ^ x[1] ^ key[0], b as u32, (a >> 32) as u32 ^ x[3] ^ key[1], a as u32]
    })
}

/// Philox4x32-10 as a sequential generator for the `rand` crate.
///
/// ```
/// use rand::{Rng, SeedableRng};
///
/// let mut generator = isinglass::Philox::seed_from_u64(0);
/// assert_eq!(generator.next_u32(), 0x6627_e8d5);
/// ```
#[derive(Clone, Debug)]
pub struct Philox {
    key: [u32; 2],
    counter: [u32; 4],
    output: [u32; 4],
    used: usize,
}

impl Philox {
    /// A generator that starts at `counter`. Each call increments word 1 of the counter, and
    /// carries into word 3.
    pub(crate) fn starting_at(key: [u32; 2], counter: [u32; 4]) -> Self {
        Self { key, counter, output: [0; 4], used: 4 }
    }
}

impl rand::TryRng for Philox {
    type Error = Infallible;

    #[inline]
    fn try_next_u32(&mut self) -> Result<u32, Infallible> {
        if self.used == 4 {
            self.output = philox(self.key, self.counter);
            let (low, carry) = self.counter[1].overflowing_add(1);
            self.counter[1] = low;
            self.counter[3] = self.counter[3].wrapping_add(carry.into());
            self.used = 0;
        }
        self.used += 1;
        Ok(self.output[self.used - 1])
    }

    #[inline]
    fn try_next_u64(&mut self) -> Result<u64, Infallible> {
        rand::rand_core::utils::next_u64_via_u32(self)
    }

    fn try_fill_bytes(&mut self, bytes: &mut [u8]) -> Result<(), Infallible> {
        rand::rand_core::utils::fill_bytes_via_next_word(bytes, || self.try_next_u32())
    }
}

impl rand::SeedableRng for Philox {
    type Seed = [u8; 8];

    fn from_seed(seed: [u8; 8]) -> Self {
        Self::seed_from_u64(u64::from_le_bytes(seed))
    }

    fn seed_from_u64(seed: u64) -> Self {
        Self::starting_at([seed as u32, (seed >> 32) as u32], [0; 4])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use rand::{Rng, SeedableRng};

    #[test]
    fn philox_gives_the_known_answers() {
        for (counter, key, output) in KNOWN_ANSWERS {
            assert_eq!(philox(key, counter), output);
        }
    }

    #[test]
    fn the_generator_walks_through_consecutive_counters() {
        let mut generator = Philox::seed_from_u64(5 << 32 | 7);
        for call in 0..3 {
            assert_eq!([(); 4].map(|()| generator.next_u32()), philox([7, 5], [0, call, 0, 0]));
        }
    }
}
