//! A sequence of random numbers for dynamics that go site by site, made in bulk with SIMD.

use fearless_simd::prelude::*;

use super::philox::{self, Scratch};
use super::vector::{MAX_LANES, lane_numbers};
use crate::engine::level::VectorLevel;
use crate::model::Chance;
use crate::rng::Stream;

pub(crate) const BULK: usize = 8 * MAX_LANES;

/// Draw n is output ⌊n / 16⌋ mod 4 of block ⌊n / 64⌋ mod 2 of word 16 ⌊n / 128⌋ + n mod 16.
pub(crate) struct Draws {
    level: VectorLevel,
    stream: Stream,
    word: u64,
    used: usize,
    buffer: [u32; BULK],
    scratch: Scratch<MAX_LANES>,
}

impl Draws {
    pub(crate) fn new(level: VectorLevel, stream: Stream) -> Self {
        Self { level, stream, word: 0, used: BULK, buffer: [0; BULK], scratch: Scratch::NEW }
    }

    #[cold]
    #[inline(never)]
    fn refill(&mut self) {
        #[inline(always)]
        fn fill<S: Simd>(simd: S, draws: &mut Draws) {
            let Draws { stream, word, scratch, buffer, .. } = draws;
            let words = lane_numbers(simd) + *word as u32;
            philox::draw::<S, 2, _>(
                simd,
                scratch,
                *stream,
                // The word counter has 32 bits, so its overflow goes into the block number.
                (2 * (*word >> 32) as u32, MAX_LANES),
                #[inline(always)]
                |at| words + at as u32,
                #[inline(always)]
                |at, outputs| {
                    let places = buffer.chunks_exact_mut(MAX_LANES);
                    for (output, place) in outputs.as_flattened().iter().zip(places) {
                        output.store_slice(&mut place[at..at + S::u32s::LEN]);
                    }
                },
            );
        }
        fearless_simd::dispatch!(self.level.0, simd => fill(simd, self));
        self.word += MAX_LANES as u64;
    }

    #[inline(always)]
    pub(crate) fn next(&mut self) -> u32 {
        let mut used = self.used;
        if used >= BULK {
            self.refill();
            used = 0;
        }
        self.used = used + 1;
        self.buffer[used]
    }

    /// Returns a whole fresh buffer of draws, which is cheaper than taking them one by one.
    #[inline(always)]
    pub(crate) fn bulk(&mut self) -> [u32; BULK] {
        self.refill();
        self.used = BULK;
        self.buffer
    }

    /// An integer that is exactly uniform in `0..bound`.
    #[inline(always)]
    pub(crate) fn below(&mut self, bound: u32) -> u32 {
        let first = self.next();
        self.scale(first, bound)
    }

    /// Turns `draw` into an exactly uniform integer in `0..bound`, by Lemire's method. In rare
    /// cases that rejects `draw` and takes further ones.
    #[inline(always)]
    pub(crate) fn scale(&mut self, mut draw: u32, bound: u32) -> u32 {
        loop {
            let product = u64::from(draw) * u64::from(bound);
            if product as u32 >= bound || product as u32 >= bound.wrapping_neg() % bound {
                return (product >> 32) as u32;
            }
            draw = self.rarely();
        }
    }

    #[inline(always)]
    pub(crate) fn happens(&mut self, odds: Odds) -> bool {
        let first = self.next();
        self.decide(first, odds)
    }

    /// Whether a 64-bit uniform is below the threshold. `first` is its high half. The low half is
    /// drawn only if `first` equals the high half of the threshold.
    #[inline(always)]
    pub(crate) fn decide(&self, first: u32, odds: Odds) -> bool {
        if u64::from(first) == odds.high {
            self.second_half(first) < odds.low
        } else {
            u64::from(first) < odds.high
        }
    }

    /// The low half of a uniform. It comes from a Philox counter outside the sequence, so that a
    /// tie does not shift the later draws: two coupled chains must go on seeing the same ones.
    #[cold]
    #[inline(never)]
    fn second_half(&self, first: u32) -> u32 {
        self.stream.digits(first, 1 << 31 | (self.word / MAX_LANES as u64) as u32)[0]
    }

    #[cold]
    #[inline(never)]
    fn rarely(&mut self) -> u32 {
        self.next()
    }
}

/// A [`Chance`] as the high and low half of its threshold. A certain event has `high` = 2^32, above
/// every draw, so it needs no branch of its own.
#[derive(Clone, Copy)]
pub(crate) struct Odds {
    high: u64,
    low: u32,
}

impl From<Chance> for Odds {
    #[inline(always)]
    fn from(chance: Chance) -> Self {
        match chance {
            Chance::Below(threshold) => Self { high: threshold >> 32, low: threshold as u32 },
            Chance::Certain => Self { high: 1 << 32, low: 0 },
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rng::Purpose;

    #[test]
    fn the_draws_are_as_documented_at_every_vector_level() {
        let stream = Stream::new(1, 2, 3, Purpose::Serial);
        for level in VectorLevel::available() {
            let mut draws = Draws::new(level, stream);
            for n in 0..1000 {
                assert_eq!(
                    draws.next(),
                    stream.digits(n / 128 * 16 + n % 16, n / 64 % 2)[n as usize / 16 % 4]
                );
            }
        }
    }
}
