//! The fast CPU backend: one bit a spin, SIMD chosen at run time, threads across or within chains.

mod checkerboard;
mod clusters;
mod draws;
mod lanes;
mod neighbours;
mod philox;
mod rule;
mod seam;
mod stack;
mod sweep;
mod thresholds;
mod vector;

use fearless_simd::prelude::*;

pub(crate) use self::checkerboard::Cpu;
pub(crate) use self::clusters::Clusters;
pub(crate) use self::draws::{BULK, Draws, Odds};
pub(crate) use self::lanes::Lanes;
use self::philox::Scratch;
pub(crate) use self::stack::StackKernels;
use self::vector::{TILE, lane_numbers};
use super::level::VectorLevel;
use super::table::EAGER_DIGITS;
use crate::rng::{Purpose, Stream};

/// One Philox call in every lane of a vector, for the known-answer test.
pub(crate) fn philox_lanes(level: VectorLevel, key: [u32; 2], counter: [u32; 4]) -> Vec<[u32; 4]> {
    #[inline(always)]
    fn lanes<S: Simd>(simd: S, stream: Stream, word: u32, block: u32) -> Vec<[u32; 4]> {
        let (mut outputs, mut scratch) = (Vec::new(), <Scratch>::NEW);
        let words = |_| S::u32s::simd_from(simd, word);
        philox::draw(simd, &mut scratch, stream, (block, 1), words, |_, [digits]| {
            outputs.extend((0..S::u32s::LEN).map(|lane| digits.map(|vector| vector[lane])));
        });
        outputs
    }
    let stream = Stream { key, fixed: [counter[0], counter[2]] };
    fearless_simd::dispatch!(level.0, simd => lanes(simd, stream, counter[1], counter[3]))
}

/// Draws the eager digits of `words` words and discards them, to time the generator alone.
pub(crate) fn draw_only(level: VectorLevel, sweep: u64, words: usize) {
    #[inline(always)]
    fn draw<S: Simd>(simd: S, stream: Stream, words: usize) {
        let mut scratch = <Scratch>::NEW;
        for first in (0..words).step_by(TILE) {
            let firsts = lane_numbers(simd) + first as u32;
            philox::draw::<S, { EAGER_DIGITS / 4 }, _>(
                simd,
                std::hint::black_box(&mut scratch),
                stream,
                (0, TILE),
                #[inline(always)]
                |at| firsts + at as u32,
                #[inline(always)]
                |_, _| std::hint::black_box(()),
            );
        }
    }
    let stream = std::hint::black_box(Stream::new(1, 0, sweep, Purpose::EvenSites));
    fearless_simd::dispatch!(level.0, simd => draw(simd, stream, words));
}
