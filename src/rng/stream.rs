//! How seed, chain, sweep and site are packed into a Philox key and counter.
//!
//! The packing is a promise to users: see `docs/reproducibility.md`.

use super::philox;

pub(crate) const MAX_SWEEPS: u64 = 1 << 40;
pub(crate) const MAX_CHAINS: usize = 1 << 20;
pub(crate) const MAX_WORDS: u64 = 1 << 32;

/// What random bits are drawn for. No two purposes share a counter.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Purpose {
    EvenSites = 0,
    OddSites = 1,
    Start = 2,
}

impl Purpose {
    pub(crate) fn colour(colour: usize) -> Self {
        [Self::EvenSites, Self::OddSites][colour]
    }
}

/// The random bits of one chain in one sweep for one purpose, addressed by word and block.
///
/// The first round of Philox multiplies counter words 0 and 2. Those are the same for the whole
/// stream, so that a quarter of all multiplications is hoisted out of the loop over words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Stream {
    pub key: [u32; 2],
    /// Counter words 0 and 2.
    pub fixed: [u32; 2],
}

impl Stream {
    pub(crate) fn new(seed: u64, chain: usize, sweep: u64, purpose: Purpose) -> Self {
        debug_assert!(sweep < MAX_SWEEPS && chain < MAX_CHAINS);
        let packed = (purpose as u32) << 28 | ((sweep >> 32) as u32) << 20 | chain as u32;
        Self { key: [seed as u32, (seed >> 32) as u32], fixed: [sweep as u32, packed] }
    }

    /// Digits `4 * block..4 * block + 4` of the uniforms of the 32 sites in `word`.
    #[inline(always)]
    pub(crate) fn digits(self, word: u32, block: u32) -> [u32; 4] {
        philox(self.key, [self.fixed[0], word, self.fixed[1], block])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_counter_is_packed_as_documented() {
        let stream = Stream::new(0x1111_2222_3333_4444, 0xABCDE, 0x12_3456_789A, Purpose::Start);
        let counter = [0x3456_789A, 77, 0x212A_BCDE, 15];
        assert_eq!(stream.digits(77, 15), philox([0x3333_4444, 0x1111_2222], counter));
    }
}
